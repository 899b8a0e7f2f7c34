"""The scripts are run. Those for R need Rscript, with bnlearn, haven and readxl."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from pandas.testing import assert_frame_equal

import bnengine as bn
from bnengine.data.profiling.recode import Recode
from bnengine.data.variables import Variables
from bnengine.graph.rules import broken_rules
from bnengine.search.result import Search
from tests.share import studies
from tests.share.studies import text_of

HOSTILE = ['a"); quit(status = 3) #', "b'\\", '"""', "Größe {x}"]
R = shutil.which("Rscript")
needs_r = pytest.mark.skipif(not R and not os.environ.get("CI"), reason="R is not installed")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["script.py"])


def run_python(study, tmp_path):
    (tmp_path / "script.py").write_text(text_of(study, ".py"), "utf-8")
    return runpy.run_path("script.py")


def run_r(code, tmp_path):
    (tmp_path / "script.R").write_text(code, "utf-8")
    done = subprocess.run(["Rscript", "script.R"], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("attached", [True, False])
def test_python_repeats_score_support_and_effects(full, tmp_path, attached):
    full.table.to_csv("clinic.csv", index=False)
    study = full if attached else studies.reopened(full)
    made = run_python(study, tmp_path)
    assert made["result"].network == full.run.result.network
    assert made["result"].score == pytest.approx(full.run.result.score, abs=1e-6)
    assert_frame_equal(made["support"].arc_table, full.run.support.arc_table)
    assert_frame_equal(made["effects"], full.run.effects[made["effects"].columns])
    for part in "comparison", "alternatives":
        assert_frame_equal(getattr(made["total"], part), getattr(full.run.totals[0], part))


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
    code = text_of(studies.altered(plain, analysis=analysis), ".py")
    assert 'bn.get_score("auto", **{"x=exit()#": 1})' in code


def test_r_says_what_has_no_counterpart(full, plain):
    def gaps(study, package):
        return " ".join(re.findall(r"^# [- ] (.*)", text_of(study, f".{package}.R"), re.MULTILINE))

    assert gaps(plain, "abn") == "Imputation: only the complete rows are used."
    assert re.search("single nodes.*Person-time.*single arcs", gaps(full, "abn"))
    assert re.search("local models.*Counts.*random intercept.*Person-time", gaps(full, "bnlearn"))
    assert "library(abn)" in text_of(plain, ".R")


@needs_r
def test_r_builds_the_same_rows_and_constraints(full, tmp_path):
    full.table.to_csv("clinic.csv", index=False)
    setup, search = text_of(full, ".abn.R").split("library(abn)")
    export = 'write.csv(data, "rows.csv"); write.csv(banned, "ban.csv"); cat(levels(data$diet))\n'
    assert run_r(f"{setup}{export}if (FALSE) {{\n{search}}}", tmp_path) == "meat fish vegetarian"
    data, rows = full.dataset(), pd.read_csv("rows.csv", index_col=0).reset_index(drop=True)
    assert_frame_equal(
        rows[list(data.nodes)],
        data.to_frame().dropna().reset_index(drop=True).astype(rows.dtypes[:-1].to_dict()),
    )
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
    ).classic()
    study = studies.study_of(
        bn.read_table("a.csv", encoding="cp1252", separator=";"),
        "a.csv",
        variables=variables,
        constraints=bn.Constraints(whitelist=[(HOSTILE[3], HOSTILE[0])], no_parents=HOSTILE[3:]),
        score=score,
        score_options=options,
    )
    theirs, ours = map(float, re.findall(r"network: (\S+)", run_r(text_of(study, ".R"), tmp_path)))
    assert ours == pytest.approx(study.run.result.score, abs=1e-3)
    assert theirs <= ours + 1e-3


def with_rare_levels(tmp_path):
    """One is merged under a name that gives it away, and another is left as it is."""
    table = studies.plain_study().table.copy()
    table.loc[[0, 1, 2], "diet"] = "ZQ one", "ZQ two", "ZQ two"
    table.to_csv(tmp_path / "clinic.csv", index=False)
    merge = dict.fromkeys(["ZQ one", "fish"], "ZQ one or fish")
    recodes = {"diet": Recode(merge=merge, reference="ZQ one or fish"), "age": Recode(cuts=[50])}
    variables = Variables(exclude=("visits",), recodes=recodes, missing="complete")
    return studies.study_of(table, variables=variables, score="bic-cg")


def test_python_looks_rare_levels_up_in_the_file(tmp_path):
    study = with_rare_levels(tmp_path)
    assert run_python(study, tmp_path)["data"].columns["diet"].levels == (
        study.dataset().columns["diet"].levels
    )


@needs_r
def test_r_needs_no_names_for_rare_levels(tmp_path):
    study = with_rare_levels(tmp_path)
    _, ours = re.findall(r"network: (\S+)", run_r(text_of(study, ".R"), tmp_path))
    assert float(ours) == pytest.approx(study.run.result.score, abs=1e-3)


def test_scripts_from_the_library_look_for_the_file_that_was_read(plain, tmp_path):
    plain.table.to_excel("my clinic.xlsx", index=False)
    result = bn.learn(bn.Dataset(bn.read_table(tmp_path / "my clinic.xlsx")))
    bn.save(result, "again.py")
    bn.save(result, "again.R")
    assert runpy.run_path("again.py")["result"].score == result.score
    assert re.search(
        '"my clinic.xlsx".*read_excel', (tmp_path / "again.R").read_text("utf-8"), re.S
    )


def write_awkwardly(table, name):
    if name.endswith((".sav", ".dta")):  # A number with one labelled value stays a number.
        coded = table.assign(sex=table["sex"].map({"weiblich": 1, "männlich": 2}))
        labels = {"sex": {1: "weiblich", 2: "männlich"}, "visits": {0: "none"}}
        write = pyreadstat.write_sav if name.endswith(".sav") else pyreadstat.write_dta
        write(coded, name, variable_value_labels=labels)
    elif name.endswith(".xlsx"):
        table.to_excel(name, index=False)
    elif name == "inches.csv":
        text = table.assign(note="tall").to_csv(index=False).replace("tall", '6" tall', 3)
        Path(name).write_text(text, "utf-8")
    else:
        encoding = name.partition(".")[0]
        mark = "\ufeff" * encoding.startswith("utf")
        text = mark + table.to_csv(index=False, sep="\t", na_rep="NULL") + "\t\t\t\n"
        Path(name).write_bytes(text.encode(encoding))


@needs_r
def test_r_finds_a_heading_of_two_lines(tmp_path):
    values = np.random.default_rng(0).normal(size=(40, 2))
    pd.DataFrame(values, columns=["weight\n(kg)", "age\xa0"]).to_csv("a.csv", index=False)
    study = studies.study_of(bn.read_table("a.csv"), "a.csv")
    assert "weight (kg)" in run_r(text_of(study, ".models.R") + "\ncat(used)", tmp_path)


@needs_r
@pytest.mark.parametrize(
    "name", ["a.sav", "a.dta", "a.xlsx", "inches.csv", "utf-16-le.txt", "utf-8.txt", "cp1252.txt"]
)
def test_r_reads_the_same_rows(tmp_path, name):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "age": rng.normal(50, 10, 2400).round(1),
            "visits": rng.poisson(3, 2400),
            "sex": rng.choice(["weiblich", "männlich"], 2400),
            "late": np.where(np.arange(2400) < 1100, np.nan, rng.normal(size=2400).round(2)),
        }
    )
    write_awkwardly(table, name)
    families = {"visits": "gaussian", "late": "gaussian"}
    study = studies.study_of(
        bn.read_table(name), name, variables=Variables(families).classic(), score="bic-cg"
    )
    assert (study.run.result.n_rows, len(study.run.result.families)) == (1300, 4)
    _, ours = re.findall(r"network: (\S+)", run_r(text_of(study, ".bnlearn.R"), tmp_path))
    # bnlearn divides a residual variance by its degrees of freedom, and not by the rows.
    assert float(ours) == pytest.approx(study.run.result.score, abs=0.05)


# abn is not on conda-forge. This makes a cache of the shape that its manual gives, by lm.
ABN_STAND_IN = """
buildScoreCache <- function(data.df, dag.banned, dag.retained, max.parents, ...) {
  n <- ncol(data.df)
  singles <- rbind(0, diag(n))
  cache <- list(children = rep(1:n, each = n + 1), node.defn = singles[rep(1:(n + 1), n), ])
  allowed <- rowSums(cache$node.defn * (dag.banned + diag(n))[cache$children, ]) == 0 &
    rowSums((1 - cache$node.defn) * dag.retained[cache$children, ]) == 0
  cache <- list(children = cache$children[allowed], node.defn = cache$node.defn[allowed, ])
  cache$bic <- sapply(seq_along(cache$children), function(row) {
    terms <- cbind(1, as.matrix(data.df)[, cache$node.defn[row, ] == 1])
    BIC(lm(data.df[[cache$children[row]]] ~ 0 + terms))
  })
  cache
}
fitAbn <- function(dag, ...) list(bic = sum(dag))
"""


@needs_r
def test_the_abn_script_keeps_its_constraints_above_twenty_nodes(tmp_path):
    chain = np.random.default_rng(0).normal(size=(200, 22)).cumsum(axis=1)
    table = pd.DataFrame(chain).add_prefix("x")
    table.to_csv("clinic.csv", index=False)
    forbidden = [("x3", "x4"), ("x4", "x3")]
    rules = bn.Constraints(forbidden, [("x20", "x0")], no_parents=["x9"], max_parents=1)
    code = text_of(studies.study_of(table, constraints=rules), ".abn.R")
    run_r(code.replace("library(abn)", ABN_STAND_IN) + 'write.csv(best, "best.csv")', tmp_path)
    best = pd.read_csv("best.csv", index_col=0).stack()
    network = bn.Network(table, [(parent, child) for child, parent in best[best == 1].index])
    assert len(network.arcs) > 15
    assert broken_rules(rules, network) == []
