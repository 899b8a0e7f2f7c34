"""The package as users get it: installed into a clean environment, and run from another folder.

BNENGINE_INSTALLED names that environment's Python; `.ci/run` makes one.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser import driver

PYTHON = os.environ.get("BNENGINE_INSTALLED")
ELSEWHERE = {"PYTHONPATH": "", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
pytestmark = pytest.mark.skipif(not PYTHON, reason="BNENGINE_INSTALLED is not set")


def test_the_command_writes_a_report_without_a_utf8_locale(tmp_path):
    rows = [f"{i % 7 + i % 2 * 9}.5,{'ja' if i % 2 else 'nein'},{i % 5}" for i in range(80)]
    (tmp_path / "study.csv").write_text("\n".join(["Größe,krank,visits", *rows]), "utf-8")
    command = [Path(PYTHON).with_name("bnengine"), "learn", "study.csv", "--json"]
    done = subprocess.run(
        [*command, "--out", "report.html"],
        cwd=tmp_path,
        env=os.environ | ELSEWHERE,
        stdout=subprocess.PIPE,
        check=True,
    )
    assert json.loads(done.stdout)["nodes"] == ["Größe", "krank", "visits"]
    assert "Größe" in (tmp_path / "report.html").read_text("utf-8")


def test_the_app_learns_an_example(tmp_path, visit, monkeypatch):
    monkeypatch.setattr("sys.executable", PYTHON)
    with driver.running(folder=tmp_path, **ELSEWHERE) as address:
        page = visit(address)
        page.get_by_role("button", name="Learn its network").first.click()
        expect(page.locator(".bn-stage canvas")).to_be_visible()
