import itertools

import numpy as np
import pytest

import bnengine as bn
from bnengine.search.common import OutOfTimeError, ancestors, strong_components
from bnengine.search.exact import dynamic, proof
from bnengine.search.exact.integer import prove
from bnengine.search.heuristic import orderings
from bnengine.work import silent
from tests import reference
from tests.search import problems

NETWORKS = list(problems.all_networks("ABCD"))


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("most_nodes", [25, 0], ids=["dynamic", "integer"])
def test_exact_search_equals_enumeration_of_all_networks(seed, most_nodes, monkeypatch):
    monkeypatch.setattr(dynamic, "MOST_NODES", most_nodes)
    rules = problems.random_constraints(list("ABCD"), np.random.default_rng(seed))
    args = {"seed": seed}

    def total(network):
        return sum(problems.arbitrary(node, network.parents(node), None, args) for node in "ABCD")

    best = max((each for each in NETWORKS if problems.keeps(each.arcs, rules)), key=total)
    result = bn.learn(
        problems.noise("ABCD"), rules, bn.CustomScore(problems.arbitrary, args), "exact"
    )
    assert len(NETWORKS) == 543
    assert (result.network, result.optimal, result.gap) == (best, True, None)
    assert result.score == pytest.approx(total(best))


@pytest.mark.parametrize("size", [2, 3, 5, 7])
def test_dynamic_programming_equals_the_best_of_all_orderings(size):
    choices = problems.random_choices(size, np.random.default_rng(size))
    best = max(choices.total(np.array(order)) for order in itertools.permutations(range(size)))
    assert choices.total(dynamic.best_order(choices, silent)) == pytest.approx(best)


@pytest.mark.parametrize("size", [*range(8, 18), 21])
def test_integer_programming_from_a_poor_start_equals_dynamic_programming(size):
    choices = problems.random_choices(size, np.random.default_rng(size), sets=8)
    order, gap = prove(choices, np.arange(size), np.inf, silent)
    assert gap == 0
    assert choices.total(order) == pytest.approx(choices.total(dynamic.best_order(choices, silent)))


@pytest.mark.parametrize("effort", [0, 0.002, 0.02])
def test_an_unfinished_proof_brackets_the_optimum(effort):
    choices = problems.random_choices(16, np.random.default_rng(0), sets=40)
    order, gap = prove(choices, np.arange(16), effort, silent)
    best = choices.total(dynamic.best_order(choices, silent))
    assert gap > 0
    assert choices.total(order) - 1e-6 <= best <= choices.total(order) + gap + 1e-6


def test_out_of_time_the_known_network_stands_with_a_gap():
    def expired(share, activity):
        raise OutOfTimeError

    choices = problems.random_choices(16, np.random.default_rng(0))
    known = choices.arcs(choices.chosen(np.arange(16)))
    arcs, gap = proof.best_arcs(choices, known, np.inf, expired)
    assert gap > 0
    assert arcs.any()
    assert not ancestors(arcs).diagonal().any()


@pytest.mark.parametrize("seed", range(5))
def test_splitting_into_components_loses_nothing(seed):
    choices = problems.random_choices(15, np.random.default_rng(seed), sets=2)
    arcs, gap = proof.best_arcs(choices, np.zeros((15, 15), bool), np.inf, silent)
    assert len(strong_components(choices.candidates)) > 1
    assert gap == 0
    assert (arcs == choices.arcs(choices.chosen(dynamic.best_order(choices, silent)))).all()


@pytest.mark.parametrize("seed", range(4))
def test_both_exact_methods_break_ties_alike(seed, monkeypatch):
    data = problems.dataset(14, families=["gaussian"], seed=seed, arcs_per_node=1)
    by_dynamic = bn.learn(data, bn.Constraints(max_parents=3))
    monkeypatch.setattr(dynamic, "MOST_NODES", 0)
    assert by_dynamic.arc_table["undecided"].any()
    assert bn.learn(data, bn.Constraints(max_parents=3)).network == by_dynamic.network


def test_the_search_over_orderings_finds_small_optima():
    rng = np.random.default_rng(0)
    choices = problems.random_choices(12, rng)
    found = orderings.improve(choices, np.arange(12), rng, silent)
    assert choices.total(found) == pytest.approx(choices.total(dynamic.best_order(choices, silent)))


@pytest.mark.parametrize(
    "case",
    reference.cases("optima"),
    ids=lambda c: f"{c['dataset']}-{c['score']}-{c['max_parents']}",
)
def test_reference_optima(case):
    rules = bn.Constraints(max_parents=case["max_parents"], no_parents=case.get("no_parents", ()))
    result = bn.learn(reference.dataset(case["dataset"]), rules, case["score"])
    tolerance = 0.1 if case["score"] in ("bayes", "bic-cg") else 0.02
    assert problems.keeps(result.network.arcs, rules)
    assert result.score >= case["value"] - tolerance
    if case["kind"] == "optimum":
        assert result.optimal
        assert result.score <= case["value"] + tolerance


@pytest.mark.parametrize("sets", [3, 60], ids=["proved in the short try", "left to the subsets"])
def test_near_the_limit_of_dynamic_programming_either_method_may_finish(sets):
    choices = problems.random_choices(23, np.random.default_rng(1), sets)
    arcs, gap = proof.best_arcs(choices, np.zeros((23, 23), bool), np.inf, silent)
    assert gap == 0
    assert (arcs == choices.arcs(choices.chosen(dynamic.best_order(choices, silent)))).all()
