import gc
import weakref
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bnengine.data.variables import Variables
from bnengine.errors import InputError
from bnengine.graph.constraints import Constraints
from bnengine.inference.stability.support import ArcSupport
from bnengine.search.result import Search
from bnengine.study.analysis import Analysis
from bnengine.study.study import MOST_DATASETS, MOST_RUNS, Study


def chain(seed=0):
    steps = np.random.default_rng(seed).normal(size=(100, 6))
    return pd.DataFrame(steps.cumsum(axis=1), columns=list("abcdef"))


@pytest.fixture
def study():
    study = Study()
    study.load(chain(), "chain", Analysis())
    return study


def test_a_run_is_out_of_date_exactly_while_something_differs(study):
    run = study.learn()
    study.edit(score="aic")
    assert study.changes(run) == ["score"]
    study.edit(score="bic")
    assert study.is_current(run)
    study.load(chain(seed=1), "other", study.analysis)
    assert study.changes(run) == ["data"]
    study.load(chain(), "the first again", study.analysis)
    assert study.is_current(run)


@pytest.mark.parametrize("changed", ["score", "data"])
def test_a_change_during_a_run_leaves_its_result_right_and_out_of_date(study, changed):
    expected = study.learn().result.score
    study.runs.clear()

    def meddle(share, activity):
        if changed == "score":
            study.edit(score="aic")
        else:
            study.load(chain(seed=1), "other", study.analysis)

    run = study.learn(meddle)
    assert run.result.score == expected
    assert study.changes(run) == [changed]


def test_a_run_cancelled_at_the_last_moment_keeps_the_earlier_one(study):
    def cancel(share, activity):
        if activity == "Done":
            raise KeyboardInterrupt

    earlier = study.learn()
    study.edit(score="aic")
    with pytest.raises(KeyboardInterrupt):
        study.learn(cancel)
    assert study.runs == [earlier]


def test_learning_the_same_again_keeps_the_run_and_its_support(study):
    run = study.learn()
    run.support = support = ArcSupport("rows", (), pd.DataFrame())
    assert study.learn() is run
    assert study.runs == [run]
    assert run.support is support


def test_old_runs_go_but_not_those_with_support_and_labels_never_repeat(study):
    first = study.learn()
    first.support = ArcSupport("rows", (), pd.DataFrame())
    for seed in range(1, MOST_RUNS + 3):
        study.edit(search=Search(seed=seed))
        study.learn()
    assert [run.label for run in study.runs] == [f"Run {n}" for n in [1, *range(5, MOST_RUNS + 4)]]


def test_only_a_few_copies_of_the_rows_stay_in_memory_and_old_runs_get_theirs_back(study):
    copies = []
    for name in "abcdef":
        study.edit(variables=Variables(exclude=(name,)))
        copies.append(weakref.ref(study.learn().result.problem.data))
    gc.collect()
    assert sum(copy() is not None for copy in copies) == MOST_DATASETS
    study.run = oldest = study.runs[0]
    study.attach(oldest)
    assert oldest.result.problem.data.nodes == tuple("bcdef")


def test_a_run_is_never_given_other_rows(study):
    run = study.learn()
    run.result = replace(run.result, problem=None)
    study.load(chain(seed=1), "other", study.analysis)
    study.attach(run)
    assert run.result.problem is None


def test_forgetting_fits_changes_no_result(study):
    score = study.learn().result.score
    study.forget_fits()
    assert not study.dataset().memo
    assert study.learn().result.score == score


def test_a_revised_file_loses_only_the_settings_of_columns_that_are_gone(study):
    study.title = "Chain"
    study.edit(
        variables=Variables({"a": "gaussian"}, exclude=("f",), adjust=("e",)),
        constraints=Constraints(blacklist=[("a", "b"), ("a", "c")]),
    )
    revised = chain().drop(columns="d").rename(columns={"c": "C"})
    assert study.replace_table(revised, "revised") == ["c"]
    assert study.analysis.constraints == Constraints(blacklist=[("a", "b")])
    assert (study.learn().result.network.nodes, study.title) == (("a", "b", "C"), "Chain")


def test_an_earlier_file_gets_back_the_settings_that_a_revision_dropped(study):
    study.edit(variables=Variables(adjust=("f",)))
    assert study.replace_table(chain().drop(columns="f"), "revised") == ["f"]
    study.replace_table(chain(), "chain")
    assert study.analysis.variables.adjust == ("f",)


def test_runs_are_related_through_their_tables_and_not_their_nodes(study):
    study.edit(variables=Variables(exclude=tuple("cdef")))
    first = study.learn()
    study.replace_table(chain().rename(columns={"a": "A", "b": "B"}), "revised")
    second = study.learn()
    assert study.related_runs() == [first, second]
    study.replace_table(chain(seed=1).set_axis(list("ABuvwx"), axis=1), "another study")
    third = study.learn()
    assert study.related_runs() == [third]


def test_a_run_that_would_score_otherwise_gets_no_rows(study):
    run = study.learn()
    run.result = replace(run.result, problem=None, score=run.result.score + 1)
    with pytest.raises(InputError, match="would now score"):
        study.attach(run)
    assert run.result.problem is None
