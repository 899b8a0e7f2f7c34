import re

import pytest

from bnengine.data.variables import Variables
from bnengine.scores.registry import all_scores
from bnengine.search.result import Search
from bnengine.share.report.methods import as_text, methods
from tests.share import studies


def test_every_setting_is_told(full):
    text = as_text(*methods(full, full.run.effects))
    for phrase in [
        f"in {full.run.result.n_rows} observations",
        "Of 300 records",
        '"patient" is among the chosen values',
        '"age" is at least 25',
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
    text = " ".join(methods(plain, None)[0])
    assert "found by exact search" in text
    assert not re.search("bootstrap|random|offset|Firth|weight|tier|forbade|interval", text)
    heuristic = " ".join(methods(studies.plain_study(search=Search("tabu", seed=7)), None)[0])
    assert re.search(r"tabu search \[\d\] \(seed 7\), and is not proved", heuristic)


@pytest.mark.parametrize("score", ["aic", "mdl-cg", "bayes", "bdeu", "bge", "k2", "bic-firth"])
def test_each_reference_is_cited_in_order(plain, score):
    columns = {"bge": ["age", "visits"], "bdeu": ["smoker", "diet"], "k2": ["smoker", "diet"]}
    table = plain.table[columns.get(score, ["age", "smoker"])]
    families = {"visits": "gaussian"} if "visits" in table else {}
    study = studies.study_of(table, variables=Variables(families), score=score)
    paragraphs, references = methods(study, None)
    cited = dict.fromkeys(map(int, re.findall(r"\[(\d+)\]", " ".join(paragraphs))))
    assert list(cited) == list(range(1, len(references) + 1)) != []
    assert "authors' own" not in " ".join(paragraphs)
    assert score in all_scores()
