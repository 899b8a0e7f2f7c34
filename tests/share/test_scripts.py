"""The scripts are run. Those for R need Rscript, with bnlearn, on the PATH."""

import io
import re
import runpy
import shutil
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import bnengine as bn
from bnengine.data.profiling.recode import Recode
from bnengine.data.variables import Variables
from bnengine.search.result import Search
from bnengine.share.scripts.python import python_script
from bnengine.share.scripts.r import r_script
from bnengine.study.project.archive import open_project, write_project
from tests.share import studies

HOSTILE = ['a"); quit(status = 3) #', "b'\\", '"""', "Größe {x}"]
R = shutil.which("Rscript")
needs_r = pytest.mark.skipif(
    not R or subprocess.run([R, "-e", "library(bnlearn)"], capture_output=True).returncode != 0,
    reason="R with bnlearn is not installed",
)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["script.py"])


def run_python(study, tmp_path):
    (tmp_path / "script.py").write_text(python_script(study), "utf-8")
    return runpy.run_path("script.py")


def run_r(code, tmp_path):
    (tmp_path / "script.R").write_text(code, "utf-8")
    done = subprocess.run(["Rscript", "script.R"], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("attached", [True, False])
def test_python_repeats_score_support_and_effects(full, tmp_path, attached):
    full.table.to_csv("clinic.csv", index=False)
    study = full if attached else open_project(io.BytesIO(write_project(full)))
    made = run_python(study, tmp_path)
    assert made["result"].network == full.run.result.network
    assert made["result"].score == pytest.approx(full.run.result.score, abs=1e-6)
    assert_frame_equal(made["support"].arc_table, full.run.support.arc_table)
    assert_frame_equal(made["effects"], full.run.effects[made["effects"].columns])


def test_python_quotes_every_name_and_keeps_every_choice(plain, tmp_path):
    plain.table.set_axis(HOSTILE, axis=1).to_csv("a'b.csv", index=False, sep=";", decimal=",")
    table = bn.read_table("a'b.csv", separator=";")
    study = studies.study_of(
        table,
        "a'b.csv",
        variables=Variables.of(bn.Dataset(table, recodes={HOSTILE[0]: Recode(log=True, shift=1)})),
        score="formula",
        score_options={"formula": "loglik - 3 * parameters"},
        search=Search("annealing", 5, bn.Network(HOSTILE, [HOSTILE[:2]]), restarts=1),
    )
    made = run_python(study, tmp_path)
    assert made["frame"].attrs["choices"] == {"separator": ";"}
    assert made["result"].search == study.analysis.search
    assert made["result"].score == pytest.approx(study.run.result.score, abs=1e-6)


def test_an_option_named_in_a_project_cannot_become_code(plain):
    analysis = replace(plain.analysis, score_options={"x=exit()#": 1})
    code = python_script(replace(plain, run=replace(plain.run, analysis=analysis)))
    assert 'bn.get_score("bic", **{"x=exit()#": 1})' in code


def test_r_says_what_has_no_counterpart(full, plain):
    def gaps(study, package):
        return " ".join(re.findall(r"^# [- ] (.*)", r_script(study, package), re.MULTILINE))

    assert not gaps(plain, "abn")
    assert re.search("single nodes.*Person-time.*single arcs", gaps(full, "abn"))
    assert re.search("local models.*Counts.*random intercept.*Person-time", gaps(full, "bnlearn"))
    assert "library(abn)" in r_script(plain)


@needs_r
def test_r_builds_the_same_rows_and_constraints(full, tmp_path):
    full.table.to_csv("clinic.csv", index=False)
    setup, search = r_script(full, "abn").split("library(abn)")
    export = 'write.csv(data, "rows.csv"); write.csv(banned, "ban.csv"); cat(levels(data$diet))\n'
    assert run_r(f"{setup}{export}if (FALSE) {{\n{search}}}", tmp_path) == "meat fish vegetarian"
    data, rows = full.dataset(), pd.read_csv("rows.csv", index_col=0).reset_index(drop=True)
    assert_frame_equal(rows[list(data.nodes)], data.to_frame().astype(rows.dtypes[:-1].to_dict()))
    assert rows["clinic"].nunique() == data.clusters.max() + 1
    space = full.analysis.constraints.space(data.nodes)
    banned = pd.read_csv("ban.csv", index_col=0).to_numpy() == 1
    assert (
        ~banned == space.allowed | (pd.DataFrame(banned).index.to_numpy()[:, None] == range(4))
    ).all()


@needs_r
@pytest.mark.parametrize(("score", "options"), [("bic-cg", {}), ("bdeu", {"iss": 10}), ("bds", {})])
def test_bnlearn_gives_the_same_score(plain, tmp_path, score, options):
    table = plain.table.set_axis(HOSTILE, axis=1).assign(n=[1, 2] * 149 + [0])
    table[HOSTILE[1]] = table[HOSTILE[1]].where(table.index % 7 > 0, table[HOSTILE[1]].str.upper())
    (tmp_path / "a.csv").write_bytes(
        b"A title\n" + table.to_csv(index=False, sep=";", decimal=",").encode("cp1252")
    )
    variables = Variables(
        frequencies="n", recodes={HOSTILE[0]: Recode(cuts=[45, 55]), HOSTILE[2]: Recode(cuts=[3])}
    )
    study = studies.study_of(
        bn.read_table("a.csv", encoding="cp1252", separator=";"),
        "a.csv",
        variables=variables,
        constraints=bn.Constraints(whitelist=[(HOSTILE[3], HOSTILE[0])], no_parents=HOSTILE[3:]),
        score=score,
        score_options=options,
    )
    theirs, ours = map(float, re.findall(r"network: (\S+)", run_r(r_script(study), tmp_path)))
    assert ours == pytest.approx(study.run.result.score, abs=1e-3)
    assert theirs <= ours + 1e-3
