import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from bnengine.graph.equivalence import undecided_arcs
from bnengine.scores.cache.score_cache import ScoreCache
from bnengine.search.heuristic import wide
from bnengine.search.learn import assess, best_network, plan
from bnengine.search.result import Problem, Search
from bnengine.search.sweep import sweep
from tests.search import problems

every_search = pytest.mark.parametrize("search", problems.ALL_SEARCHES)


def problem(data, score="bic", **rules):
    return Problem(data, bn.Constraints(**rules), bn.get_score(score))


def collider():
    frame = problems.noise("ABC", 500)
    return frame.assign(A=frame["A"] + frame["B"] + frame["C"])


@every_search
def test_a_forbidden_arc_never_appears_and_its_reverse_stays_allowed(search):
    assert ("B", "A") in bn.learn(collider()).network.arcs
    result = bn.learn(collider(), bn.Constraints([("B", "A")]), search=search, restarts=3)
    assert ("B", "A") not in result.network.arcs
    assert ("A", "B") in result.network.arcs


@every_search
def test_limits_for_single_nodes_are_kept(search):
    rules = bn.Constraints(max_parents={"A": 0, "B": 1, "C": 2})
    network = bn.learn(collider(), rules, "loglik", search, restarts=5).network
    assert [len(network.parents(node)) for node in "ABC"] == [0, 1, 2]


@every_search
def test_independent_columns_give_lone_nodes_and_say_so(search):
    result = bn.learn(problems.noise("CAB", 2000), search=search)
    assert (result.network.nodes, result.network.arcs) == (("C", "A", "B"), ())
    assert list(result.node_table.index) == ["C", "A", "B"]
    assert result.arc_table.empty
    assert any("No arc was supported" in note for note in result.notes)


@every_search
def test_no_parents_allowed_at_all(search):
    result = bn.learn(collider(), bn.Constraints(max_parents=0), search=search, restarts=1)
    assert result.network.arcs == ()


@every_search
def test_unscorable_sets_are_counted_and_a_required_one_is_refused(search):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.permutation(list("xyz") * 4) for name in "ABC"})
    frame["D"] = list("ppppqqqqrrrs")
    data = bn.Dataset(frame, dict.fromkeys("ABCD", "multinomial"))
    result = bn.learn(data, score="loglik", search=search)
    assert np.isfinite(result.score)
    assert result.unscorable > 0
    with pytest.raises(bn.InputError, match='"D" with the required "A", "B" and "C"'):
        bn.learn(data, bn.Constraints(whitelist=[(name, "D") for name in "ABC"]), search=search)


@every_search
def test_derived_columns_are_named_and_get_no_infinite_score(search):
    frame = problems.noise(["cm", "other"])
    result = bn.learn(frame.assign(m=frame["cm"] / 100), search=search)
    assert np.isfinite(result.node_table["score"]).all()
    assert any('"cm"' in note and '"m"' in note for note in result.notes)


def test_separation_and_columns_set_aside_are_noted():
    result = bn.learn(pd.DataFrame({"x": [0, 1] * 5, "y": [0, 1] * 5, "site": "north"}))
    assert result.network.arcs == (("x", "y"),)
    assert any("separation" in note and '"y"' in note for note in result.notes)
    assert any('"site" was set aside' in note for note in result.notes)


@every_search
@pytest.mark.parametrize("families", [["gaussian"], ["binomial"], problems.MIXED])
def test_order_of_rows_and_columns_and_earlier_work_change_nothing(search, families):
    frame, families, _ = problems.simulated(9, families=families, arcs_per_node=1)
    first = bn.learn(bn.Dataset(frame, families), search=search, restarts=1)
    shuffled = bn.Dataset(frame.sample(frac=1, random_state=0).iloc[:, ::-1], families)
    bn.learn(shuffled, score="mdl")
    second = bn.learn(shuffled, search=search, restarts=1)
    assert second.network == first.network
    assert second.steps.iloc[:, :4].equals(first.steps.iloc[:, :4])


def test_the_arc_table_gives_the_change_of_rescoring_each_edit():
    data = problems.dataset(7, rows=1000)
    rules = bn.Constraints(whitelist=[("x1", "x2")])
    result = bn.learn(data, rules)
    table = result.arc_table.set_index(["parent", "child"])
    assert tuple(table.index) == result.network.arcs
    assert set(table.index[table["undecided"]]) == undecided_arcs(result.network, rules)
    assert list(table.index[table["required"]]) == [("x1", "x2")]

    def change(arc, added):
        try:
            network = result.network.changed(add=added, remove=[arc])
        except bn.InputError:
            return np.nan
        return bn.score_network(data, network, "auto")["score"].sum() - result.score

    for arc, row in table.iterrows():
        assert row["on_removal"] == pytest.approx(change(arc, []), abs=1e-5)
        expected = np.nan if row["required"] else change(arc, [arc[::-1]])
        assert row["on_reversal"] == pytest.approx(expected, abs=1e-5, nan_ok=True)


def test_a_given_network_is_assessed_even_against_the_rules():
    asked = problem(bn.Dataset(collider()), blacklist=[("B", "A")])
    result = assess(asked, bn.Network.from_modelstring("[C][B][A|B:C]"))
    assert (result.method, result.optimal, result.network.nodes) == ("", False, ("A", "B", "C"))
    assert result.score == pytest.approx(bn.learn(collider()).score)
    with pytest.raises(bn.InputError, match='"Z"'):
        assess(asked, bn.Network("ABCZ"))


@every_search
def test_the_lean_path_finds_the_same_network(search):
    data = problems.dataset(7)
    assert (
        best_network(problem(data), Search(search)) == bn.learn(data, None, "bic", search).network
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"search": "greedy"}, "hill-climbing"),
        ({"seed": -1}, "seed"),
        ({"restarts": 1.5}, "restarts"),
        ({"time_limit": 0}, "time limit"),
        ({"start": "[A]"}, "Network"),
        ({"constraints": [("A", "B")]}, "Constraints"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(bn.InputError, match=message):
        bn.learn(collider(), **options)


@pytest.mark.parametrize(("score", "limit"), [("bic", 12), ("loglik", 4)])
def test_an_exact_search_out_of_reach_is_refused_before_any_fit(score, limit):
    data, seen = bn.Dataset(problems.noise([f"x{number}" for number in range(35)])), []
    with pytest.raises(bn.InputError, match=r'"auto", lower the parent limit to \d'):
        bn.learn(data, bn.Constraints(max_parents=limit), score, "exact", on_evaluation=seen.append)
    assert not seen
    assert plan(problem(data, score, max_parents=limit), Search()).method != "exact search"


@every_search
def test_the_plan_counts_the_sets_within_a_factor_of_three(search):
    data, seen = problems.dataset(18), []
    planned = plan(problem(data), Search(search))
    result = bn.learn(data, search=search, on_evaluation=seen.append)
    assert planned.method == result.method
    assert len(seen) / 3 < planned.sets < len(seen) * 3
    assert plan(problem(data), Search(search)) == planned


@every_search
def test_an_expired_time_limit_still_gives_a_valid_network(search):
    rules = bn.Constraints(whitelist=[("x1", "x2")])
    result = bn.learn(problems.dataset(8), rules, search=search, time_limit=1e-9)
    assert problems.keeps(result.network.arcs, rules)
    assert not result.optimal
    assert any("time limit" in note for note in result.notes)


@pytest.mark.parametrize(("search", "nodes"), [("exact", 28), ("auto", 60), ("annealing", 9)])
def test_progress_rises_and_raising_in_it_cancels(search, nodes):
    data, shares = problems.dataset(nodes, families=["gaussian"]), []
    rules = bn.Constraints(max_parents=2 if search == "exact" else 4)

    def cancel(share, activity):
        if share > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        bn.learn(data, rules, search=search, progress=cancel)
    bn.learn(data, rules, search=search, progress=lambda share, _: shares.append(share))
    assert 0 <= shares[0] <= shares[-1] <= 1
    assert (np.diff(shares) > -1e-9).all()


@pytest.mark.parametrize("limit", [1, 2, 6])
def test_the_sweep_equals_separate_searches_and_goes_on_until_flat(limit):
    data = problems.dataset(8, rows=2000, arcs_per_node=2)
    table, flat_from = sweep(problem(data, max_parents=limit), Search())
    assert list(table["max_parents"]) == list(range(1, max(limit, 4) + 1))
    assert flat_from == 3
    for row in table.itertuples():
        alone = bn.learn(data, bn.Constraints(max_parents=row.max_parents), "bic")
        assert (row.score, row.arcs) == (pytest.approx(alone.score), len(alone.network.arcs))


def test_the_sweep_starts_at_the_lowest_limit_that_the_required_arcs_allow():
    asked = problem(bn.Dataset(collider()), whitelist=[("B", "A"), ("C", "A")])
    table, flat_from = sweep(asked, Search("tabu"))
    assert (list(table["max_parents"]), flat_from) == ([2], 2)


def test_a_search_that_ran_out_of_time_does_not_say_that_no_arc_is_supported():
    frame, families, _ = problems.simulated(6, seed=0)
    result = bn.learn(bn.Dataset(frame, families), time_limit=1e-9)
    assert not result.network.arcs
    assert [note[:14] for note in result.notes] == ["The time limit"]


def test_a_wide_search_offers_a_node_of_many_levels_smaller_sets():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(240, 12))).add_prefix("x")
    data = bn.Dataset(frame.assign(a=np.arange(240) % 12), {"a": "multinomial"})
    cache = ScoreCache(data, bn.get_score("bic"))
    nearby = wide.narrowed(cache, cache.space(bn.Constraints()), np.zeros((13, 13)), 10)
    assert nearby.limits.tolist() == [2] + [4] * 12


def test_a_result_says_when_the_parent_limit_binds():
    causes = np.random.default_rng(0).normal(size=(300, 4))
    frame = pd.DataFrame(causes, columns=list("abcd")).assign(y=lambda t: t.sum(axis=1))[[*"abcy"]]
    for limit, said in (2, True), (3, False):
        result = bn.learn(frame, bn.Constraints(no_parents=list("abc"), max_parents=limit))
        assert any(note.startswith('"y" is at the parent limit') for note in result.notes) == said


def test_the_plan_owns_up_to_a_proof_of_unknown_length():
    small, large = (problem(problems.dataset(size), max_parents=2) for size in (8, 30))
    assert (plan(small, Search()).hard_proof, plan(large, Search()).hard_proof) == (0, 45)
    limited = plan(large, Search(time_limit=20))
    assert limited.seconds + limited.hard_proof == pytest.approx(20)
