"""The options that question a network, and what the files then say of them."""

import io
import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from bnengine.cli import main
from tests.independence.studies import people

LEARN = "learn a.csv --tier a d --tier b --tier c e"


@pytest.fixture(autouse=True)
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (frame := people(np.random.default_rng(0), 600)).to_csv("a.csv", index=False)
    return frame


@pytest.fixture
def bnengine(capsys):
    def call(line, status=0):
        assert main(line.split()) == status, capsys.readouterr().err
        return capsys.readouterr()[bool(status)]

    return call


def test_checks_reach_the_text_the_report_the_script_and_a_repeat(bnengine, monkeypatch):
    Path("dag.txt").write_text("dag { u [latent]; c <- u -> e }")
    outs = "--out r.html --out p.bnproject --out s.py --out m.methods.txt"
    text = bnengine(f"{LEARN} --dag dag.txt --fci --check --cross-validate c --folds 3 {outs}")
    for words in "FCI finds 4 of", "contradict none of", "C statistic", "unmeasured":
        assert words in text and words in Path("r.html").read_text("utf-8")
    for words in "FCI algorithm", "Holm S.", "3-fold", 'unmeasured "u"':
        assert words in Path("m.methods.txt").read_text("utf-8")
    again = json.loads(bnengine("run p.bnproject --data a.csv --json"))
    monkeypatch.setattr("sys.argv", ["s.py"])
    script = runpy.run_path("s.py")
    assert script["result"].network.unmeasured == ("u",)
    assert again["second_method"] == script["pattern"].edges.to_dict("records")
    expected = script["validation"].table["network"].iloc[0]
    assert again["cross_validation"][0]["network"] == pytest.approx(expected)


def test_a_query_and_predictions_match_the_library(bnengine, frame):
    data = bn.Dataset(frame)
    rules = bn.Constraints(tiers=[["a", "d"], ["b"], ["c", "e"]])
    fitted = bn.fit_network(data, bn.learn(data, rules).network)
    risk = fitted.query("c", {"e": 3}, {"d": "2"}).table["estimate"][1]
    assert f"{risk:.4g}" in bnengine(f"{LEARN} --query c --given e=3 --do d=2")
    frame.head(5).drop(columns="b").to_csv("new.csv", index=False)
    printed = pd.read_csv(io.StringIO(bnengine(f"{LEARN} --predict c new.csv")))
    expected = fitted.predict(frame.head(5).drop(columns="b"), "c")["1"]
    assert list(printed["predicted c: 1"]) == pytest.approx(list(expected))


def test_a_tier_is_closed_within(bnengine):
    arcs = json.loads(bnengine("learn a.csv --tier a b --tier c --no-arcs-within 1 --json"))["arcs"]
    assert ["a", "b"] not in arcs and ["b", "a"] not in arcs


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--alpha 0.05", "--pc or --fci"),
        ("--query z", 'no node "z"'),
        ("--query c --given a=tall", "Give a number"),
        ("--no-arcs-within 4", "counted from 1"),
        ("--predict c none.csv", "none.csv"),
        ("--out n.bif", "none for"),
    ],
)
def test_refusals(bnengine, options, words):
    assert words in bnengine(f"{LEARN} {options}", status=2)


@pytest.mark.parametrize("suffix", [".bif", ".net", ".xdsl", ".html"])
def test_probabilities_leave_out_a_rare_level_unless_told_otherwise(bnengine, frame, suffix):
    kind = np.where(frame.index < 3, "ZQ", np.where(frame["b"] > 0, "high", "low"))
    frame[["c", "d"]].assign(kind=kind).to_csv("a.csv", index=False)
    bnengine(f"learn a.csv --out masked{suffix}")
    bnengine(f"learn a.csv --out whole{suffix} --no-masking")
    masked, whole = (Path(name + suffix).read_text("utf-8") for name in ("masked", "whole"))
    assert "high" in masked and '"ZQ' not in masked and " ZQ" not in masked
    assert '"ZQ' in whole or " ZQ" in whole
