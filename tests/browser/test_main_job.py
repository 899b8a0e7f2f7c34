"""From an uploaded file to a drawn network, and what must hold on the way."""

import re

import numpy as np
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

import bnengine as bn
from bnengine.ui.server.launch import APP
from tests.browser.driver import choose, go, running, settle, upload

# If any page took these for Markdown, they would lose characters or fetch a picture.
AGE, SMOKER = "age*in*years", "![smoker](http://127.0.0.1:1/x.png) :smile:"


@pytest.fixture
def file(tmp_path):
    rng = np.random.default_rng(1)
    age = rng.normal(50, 10, 400).round(1)
    smoker = rng.random(400) < 1 / (1 + np.exp((50 - age) / 6))
    table = {
        AGE: age,
        SMOKER: np.where(smoker, "yes", "no"),
        "visits": rng.poisson(np.exp(0.3 + 0.5 * smoker)),
        "diet": rng.choice(["meat", "fish", "vegan"], 400),
    }
    pd.DataFrame(table).to_csv(tmp_path / "clinic.csv", index=False)
    return tmp_path / "clinic.csv"


def test_from_upload_to_a_drawn_network(page, visit, file):
    sidebar = page.get_by_test_id("stSidebar")
    upload(page, file)
    go(page, "Variables")
    go(page, "Constraints")
    for kind, verb, parent, child in [
        ("blacklist", "Forbid", SMOKER, AGE),
        ("blacklist", "Forbid", "diet", AGE),
        ("whitelist", "Require", "diet", "visits"),
    ]:
        choose(page, f"{kind}-from", parent)
        choose(page, f"{kind}-to", child)
        page.get_by_role("button", name=verb, exact=True).click()
        page.get_by_text(f"{parent} → {child}").wait_for()
    page.get_by_text(f"diet → {AGE}").click()
    expect(sidebar).to_contain_text("1 forbidden, 1 required")
    go(page, "Learn")
    page.get_by_test_id("stRadio").get_by_text("AIC", exact=True).click()
    expect(sidebar).to_contain_text("Score: AIC")
    page.get_by_role("button", name="Learn", exact=True).click()
    page.locator(".bn-stage canvas").wait_for()

    rules = bn.Constraints([(SMOKER, AGE)], [("diet", "visits")])
    expected = bn.learn(bn.Dataset(bn.read_table(file)), rules, "aic")
    expect(sidebar).to_contain_text(f"4 nodes, {len(expected.network.arcs)} arcs")
    expect(page.get_by_test_id("stMain")).to_contain_text(f"{abs(expected.score):,.2f}")

    go(page, "Learn")
    page.get_by_text("Parent sets evaluated for Run 1").click()
    with page.expect_download() as download:
        page.get_by_role("button", name=re.compile(r"Download \d+ parent sets")).click()
    assert set(pd.read_csv(download.value.path())["node"]) == set(expected.network.nodes)
    page.reload()
    expect(sidebar).to_contain_text("Up to date")
    assert page.url.endswith("/learn")
    expect(visit(page.url).get_by_test_id("stMain")).to_contain_text("No data are loaded")

    second_tab = page.context.new_page()
    second_tab.goto(page.url)
    second_tab.get_by_test_id("stRadio").get_by_text("BIC", exact=True).click()
    expect(second_tab.get_by_test_id("stSidebar")).to_contain_text("Out of date")
    go(page, "Network")
    expect(page.get_by_test_id("stMain")).to_contain_text("This result is out of date")


def test_a_slow_score_from_a_file_shows_progress_through_a_refresh_and_cancels(visit, file):
    scores = file.with_name("scores.py")
    scores.write_text(
        "import time, bnengine as bn\n"
        "def fun(node, parents, data, args): return time.sleep(args['pause']) or 0.0\n"
        "sluggish = bn.CustomScore(fun, {'pause': 5.0})\n"
    )
    with running("--scores", str(scores)) as address:
        page = visit(address)
        upload(page, file)
        go(page, "Learn")
        page.get_by_test_id("stRadio").get_by_text("sluggish", exact=True).click()
        expect(page.get_by_label("Pause")).to_have_value("5")
        page.get_by_role("button", name="Learn", exact=True).click()
        page.get_by_role("button", name="Cancel").wait_for()
        page.reload()
        page.get_by_role("button", name="Cancel").click()
        settle(page)
        expect(page.get_by_test_id("stSidebar")).to_contain_text("Not learned yet")


def test_streamlit_run_is_as_private_from_another_folder_and_takes_a_deep_link(visit, tmp_path):
    command = ("streamlit", "run", str(APP), "--server.port")
    with running(command=command, folder=tmp_path) as address:
        page = visit(f"{address}/learn")
        expect(page.get_by_test_id("stMain")).to_contain_text("No data are loaded")
        expect(page.get_by_role("button", name="Deploy")).to_have_count(0)
        listening = [
            connection.laddr.ip
            for child in psutil.Process().children()
            for connection in child.net_connections()
            if connection.status == "LISTEN"
        ]
        assert set(listening) == {"127.0.0.1"}
