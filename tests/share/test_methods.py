import re

import numpy as np
import pytest

import bnengine as bn
from bnengine.data.variables import Variables
from bnengine.scores.registry import all_scores
from bnengine.search.result import Search
from bnengine.share.report.methods import methods
from bnengine.study.analysis import Effects, Stability
from tests.share import studies
from tests.share.studies import text_of


def test_every_setting_is_told(full):
    text = text_of(full, ".methods.txt")
    for phrase in [
        f"in {full.run.result.n_rows} observations",
        "Of 300 records",
        '"patient" is among the chosen values',
        '"age" is at least 25',
        "then edited by hand",
        '"vegan" recoded as "vegetarian"',
        'random intercept for "clinic"',
        'logarithm of "days" as an offset',
        "Bayesian information criterion",
        "each number of parents equally likely",
        'at most 2 parents (1 for "diet")',
        '3 tiers with no arc into an earlier one, allowed no parents for "age", forbade 1 arc',
        "4 bootstrap resamples of the clusters",
        "support of at least 25%",
        "rate ratios",
    ]:
        assert phrase in text


def test_nothing_is_claimed_that_was_not_done(plain):
    text = " ".join(methods(plain)[0])
    assert "found by exact search" in text
    assert not re.search(
        "bootstrap|intercept|offset|Firth|weight|tier|forbade|interval|Cox|matched sets|strata",
        text,
    )
    heuristic = " ".join(methods(studies.plain_study(search=Search("tabu", seed=7)))[0])
    assert re.search(r"tabu search \[\d\] \(seed 7\), and is not proved", heuristic)


@pytest.mark.parametrize("score", ["aic", "mdl-cg", "bayes", "bdeu", "bge", "k2", "bic-firth"])
def test_each_reference_is_cited_in_order(plain, score):
    columns = {"bge": ["age", "visits"], "bdeu": ["smoker", "diet"], "k2": ["smoker", "diet"]}
    table = plain.table[columns.get(score, ["age", "smoker"])]
    families = {"visits": "gaussian"} if "visits" in table else {}
    study = studies.study_of(table, variables=Variables(families), score=score)
    paragraphs, references = methods(study)
    cited = dict.fromkeys(map(int, re.findall(r"\[(\d+)\]", " ".join(paragraphs))))
    assert list(cited) == list(range(1, len(references) + 1)) != []
    assert "authors' own" not in " ".join(paragraphs)
    assert score in all_scores()


def test_a_consensus_is_credited_to_the_method_that_it_came_from(plain):
    study = plain.copy()
    study.edit(stability=Stability("rows", 7))
    study.measure_stability(study.run)
    study.adopt_consensus(study.run)
    study.edit(stability=Stability("posterior"))
    study.measure_stability(study.run)
    for one in study, studies.reopened(study):
        order = "7 bootstrap resamples.*report the consensus.*assessed again.*posterior probability"
        assert re.search(order, text_of(one, ".methods.txt"), re.S)


def test_approximate_firth_is_not_called_maximum_likelihood():
    table = studies.clinic_table()[["age", "clinic"]].drop([3, 5])
    table["old"] = np.where(table["age"] > 50, "yes", "no")
    rules = bn.Constraints(whitelist=[("age", "old")])
    study = studies.study_of(table, variables=Variables(group="clinic"), constraints=rules)
    text = text_of(study, ".methods.txt")
    assert "estimated with an approximation to Firth's bias reduction" in text
    assert "by maximum likelihood" not in text


def test_each_estimator_is_named_with_its_nodes(plain):
    study = studies.plain_study(constraints=bn.Constraints(tiers=[["age"], ["smoker"], ["visits"]]))
    study.edit(effects=Effects("firth"))
    text = text_of(study, ".methods.txt")
    assert re.search(
        'Firth.s bias reduction \\[\\d\\], but for "visits" by maximum likelihood', text
    )


@pytest.mark.parametrize(
    ("move", "arc", "sentence"),
    [
        ("add", ("diet", "age"), "is in the network, but is forbidden"),
        ("remove", ("age", "smoker"), "is required, but is not in the network"),
        ("add", ("diet", "visits"), "has 3 parents, but its limit is 2"),
    ],
)
def test_a_constraint_that_an_edit_breaks_is_flagged(move, arc, sentence):
    required = [("age", "smoker"), ("age", "visits"), ("smoker", "visits")]
    study = studies.plain_study(
        constraints=bn.Constraints([("diet", "age")], required, max_parents=2)
    )
    assert "not keep" not in text_of(study, ".methods.txt")
    study.edit_network(study.run, move, arc)
    for suffix in ".methods.txt", ".html", ".xlsx":
        assert sentence in text_of(study, suffix)
