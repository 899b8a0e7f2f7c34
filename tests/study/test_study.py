import gc
import weakref
from dataclasses import FrozenInstanceError, replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from bnengine.data.variables import Variables
from bnengine.errors import InputError
from bnengine.graph.constraints import Constraints
from bnengine.graph.edits import ruled
from bnengine.graph.rules import with_arcs, with_uncaused
from bnengine.search.result import Search
from bnengine.study.analysis import Effects, Question, Stability
from bnengine.study.ledger import MOST_DATASETS
from bnengine.study.study import Study
from tests import reference
from tests.share import studies


def chain(seed=0):
    steps = np.random.default_rng(seed).normal(size=(100, 6))
    return pd.DataFrame(steps.cumsum(axis=1), columns=list("abcdef"))


@pytest.fixture
def study():
    study = Study.of(chain(), "chain")
    study.edit(stability=Stability(replicates=3))
    return study


def once(meddle):
    """A progress callback that does something in the middle of a job."""
    waiting = [meddle]
    return lambda share, activity: waiting and waiting.pop()()


def test_nothing_outside_can_assign_to_a_study_or_a_run(study):
    run = study.learn()
    for target, name in (study, "analysis"), (study, "runs"), (run, "support"):
        with pytest.raises(FrozenInstanceError):
            setattr(target, name, None)


def test_a_run_is_out_of_date_exactly_while_something_differs(study):
    run = study.learn()
    study.edit(score="aic")
    assert study.changes(run) == ["score"]
    study.edit(score="auto")
    assert study.is_current(run)
    study.load(chain(seed=1), "other")
    assert study.changes(run) == ["data"]
    study.load(chain(), "the first again")
    assert study.is_current(run)


def test_a_later_stage_is_out_of_date_on_its_own(study):
    run = study.estimate_effects(study.learn())
    study.edit(effects=Effects("bayes"))
    stages = [study.changes(run, stage) for stage in ("network", "stability", "effects")]
    assert stages == [[], [], ["effects"]]


@pytest.mark.parametrize("changed", ["score", "data"])
def test_a_change_during_a_run_leaves_its_result_right_and_out_of_date(study, changed):
    expected = study.copy().learn().result.score
    meddle = {"score": lambda: study.edit(score="aic"), "data": lambda: study.load(chain(1), "b")}
    run = study.learn(once(meddle[changed]))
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
    assert study.runs == (earlier,)


def test_learning_the_same_again_keeps_the_run_its_name_and_its_support(study):
    support = study.measure_stability(study.learn())
    study.rename(study.run, "Main")
    again = study.learn()
    assert (study.runs, again.label, again.support) == ((again,), "Main", support)


def test_no_run_goes_unless_it_is_deleted_and_numbers_never_repeat(study, monkeypatch):
    monkeypatch.setattr("bnengine.study.ledger.MOST_RUNS", 25)
    for seed in range(25):
        study.edit(search=Search(seed=seed))
        study.learn()
    study.edit(score="aic")
    with pytest.raises(InputError, match="Delete some"):
        study.learn()
    study.delete(study.run)
    assert study.run.label == "Run 24"
    assert [run.number for run in (*study.runs, study.learn())] == [*range(1, 25), 26]
    with pytest.raises(InputError, match="name of its own"):
        study.rename(study.run, "Run 1")


@reference.needs_reference
def test_a_rule_on_an_earlier_run_relearns_with_that_runs_score():
    study = Study.of(bn.read_table(reference.path("adg")), "adg.csv")
    first = study.learn()
    study.edit(score="bayes")
    study.learn()
    arc = tuple(first.result.arc_table.nlargest(1, "on_removal")[["parent", "child"]].iloc[0])
    after = study.relearn(first, partial(ruled, rule="forbid", arc=arc), "forbid")
    expected = bn.learn(study.dataset(), replace(first.constraints, blacklist=[arc]))
    assert (after.analysis.score, after.result.score) == ("auto", expected.score)
    assert (study.analysis.score, study.analysis.constraints.blacklist) == ("bayes", (arc,))


def test_edits_of_what_was_on_show_follow_one_another(study):
    learned = study.learn()
    first, second, *others = learned.result.network.arcs
    study.edit_network(learned, "remove", first)
    study.edit_network(learned, "remove", second)  # Clicked before the page was drawn again.
    assert (len(study.runs), study.run.result.network.arcs) == (2, tuple(others))
    for _ in range(3):
        study.undo()
    assert study.runs == (learned,) == (study.run,)


@pytest.mark.parametrize("meanwhile", ["edit", "undo"])
def test_a_bootstrap_reaches_the_run_on_show_whatever_was_edited_meanwhile(study, meanwhile):
    first, second, *_ = study.learn().result.network.arcs
    measured = study.edit_network(study.run, "remove", first)
    clicks = {"edit": lambda: study.edit_network(measured, "remove", second), "undo": study.undo}
    support = study.measure_stability(measured, progress=once(clicks[meanwhile]))
    assert study.run.support is support
    assert support.learned == measured.result.network.arcs


def test_effects_never_land_on_a_network_that_was_edited_meanwhile(study):
    first, second, *_ = study.learn().result.network.arcs
    run = study.edit_network(study.run, "remove", first)
    study.estimate_effects(run, once(lambda: study.edit_network(run, "remove", second)))
    assert study.run.effects is None


def test_estimator_units_and_questions_outlast_an_edit_and_a_new_run(study):
    study.edit(constraints=Constraints(no_parents=["a"]))
    study.edit(effects=Effects("bayes", {"a": bn.Step(10, "years")}))
    question = Question("a", "b", 0.0, 1.0)
    assert study.ask(study.learn(), question).answer(question).has_path
    edited = study.edit_network(study.run, "add", ("a", "f"))
    study.edit(score="aic")
    for run in edited, study.learn():
        effects = study.estimate_effects(run).effects
        assert set(effects["estimator"]) == {"bayes"}
        assert "per 10 years" in set(effects["comparison"])
        assert run.answer(question) is None
    assert study.analysis.questions == (question,)


def test_each_edit_of_a_setting_is_undone_on_its_own(study):
    for name in "ab":
        study.edit(variables=Variables(exclude=(name,)), score="aic")
    study.undo_edit("variables")
    assert (study.analysis.variables.exclude, study.analysis.score) == (("a",), "aic")
    for _ in range(2):
        study.undo_edit("variables")
    assert study.analysis.variables == Variables()


def test_a_resting_rule_gives_way_and_never_causes_a_refusal(study):
    required = [("a", "f"), ("f", "b"), ("f", "c")]
    study.edit(constraints=Constraints(whitelist=required), variables=Variables(exclude=("f",)))
    assert len(study.edit_rules(lambda old: with_arcs(old, "whitelist", [("b", "a")]))) == 1
    assert study.edit_rules(lambda old: with_uncaused(old, "abcde", ["c"])) == [("f", "c")]
    assert study.analysis.constraints.whitelist == (("a", "f"), ("b", "a"))


def test_only_a_few_copies_of_the_rows_stay_in_memory_and_old_runs_get_theirs_back(study):
    copies = []
    for name in "abcdef":
        study.edit(variables=Variables(exclude=(name,)))
        copies.append(weakref.ref(study.learn().result.problem.data))
    gc.collect()
    assert sum(copy() is not None for copy in copies) == MOST_DATASETS
    assert study.attach(study.runs[0]).result.problem.data.nodes == tuple("bcdef")


def test_a_run_is_never_given_other_rows(study):
    run = study.learn()
    study.release_rows()
    study.load(chain(seed=1), "other")
    assert study.attach(run).result.problem is None


def test_forgetting_fits_changes_no_result(study):
    score = study.learn().result.score
    study.forget_fits()
    assert not study.dataset().memo
    assert study.learn().result.score == score


def test_a_revised_file_loses_only_the_settings_of_columns_that_are_gone(study):
    study.describe("Chain")
    study.edit(
        variables=Variables({"a": "gaussian"}, exclude=("f",), adjust=("e",)),
        constraints=Constraints(blacklist=[("a", "b"), ("a", "c")]),
    )
    revised = chain().drop(columns="d").rename(columns={"c": "C"}).eval("b = 2 * b")
    found = study.load(revised, "revised")
    assert (found.added, found.removed) == (("C",), ("c", "d"))
    assert (found.altered, found.dropped) == (("b",), ("c",))
    assert study.analysis.constraints == Constraints(blacklist=[("a", "b")])
    assert (study.learn().result.network.nodes, study.title) == (("a", "b", "C"), "Chain")


def test_an_earlier_file_gets_back_what_was_dropped_and_keeps_what_is_newer(study):
    rules = Constraints([("a", "f")], max_parents={"f": 1})
    study.edit(variables=Variables(adjust=("f",)), constraints=rules)
    study.load(chain().drop(columns="f"), "revised")
    study.edit(constraints=Constraints([("a", "b")], no_parents=["c"]), score="aic")
    study.load(chain(), "chain")
    expected = Constraints([("a", "b"), ("a", "f")], no_parents=["c"], max_parents={"f": 1})
    assert (study.analysis.constraints, study.analysis.score) == (expected, "aic")
    assert study.analysis.variables.adjust == ("f",)


def test_a_run_that_would_score_otherwise_gets_no_rows(study):
    result = study.learn().result
    other = studies.altered(study, result=replace(result, problem=None, score=result.score + 1))
    other.load(chain(), "chain")
    with pytest.raises(InputError, match="would now score"):
        other.attach(other.run)
    assert other.run.result.problem is None
