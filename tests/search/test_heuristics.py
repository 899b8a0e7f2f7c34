import itertools

import numpy as np
import pytest

import bnengine as bn
from bnengine.search import planning
from tests.search import problems

HEURISTICS = ["hill-climbing", "tabu", "annealing"]


@pytest.fixture
def unprovable(monkeypatch):
    """Makes `auto` treat a small problem as a large one."""
    monkeypatch.setattr(
        "bnengine.search.running.choose",
        lambda cache, space, search: (
            "wide" if search.method == "auto" else planning.choose(cache, space, search)
        ),
    )


def neighbours(network):
    for arc in itertools.permutations(network.nodes, 2):
        try:
            if arc in network.arcs:
                yield network.changed(remove=[arc])
            else:
                yield network.changed(add=[arc], remove=[arc[::-1]])
        except bn.InputError:
            continue


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("search", [*HEURISTICS, "auto"])
def test_constraints_hold_from_any_start_and_no_single_move_improves(search, seed, unprovable):
    frame, families, truth = problems.simulated(6, seed=seed)
    data = bn.Dataset(frame, families)
    rules = problems.random_constraints(data.nodes, np.random.default_rng(seed))
    result = bn.learn(data, rules, search=search, seed=seed, start=truth, restarts=seed % 3)
    assert problems.keeps(result.network.arcs, rules)
    assert not result.optimal
    assert result.score <= bn.learn(data, rules, search="exact").score + 1e-6
    assert result.steps["score"].iloc[-1] == pytest.approx(result.score)
    for other in neighbours(result.network):
        if problems.keeps(other.arcs, rules):
            assert bn.score_network(data, other, "auto")["score"].sum() <= result.score + 1e-5


@pytest.mark.parametrize("seed", range(3))
def test_nothing_is_worse_than_hill_climbing(seed, unprovable):
    data = problems.dataset(14, seed=seed, arcs_per_node=2)
    climbed = bn.learn(data, search="hill-climbing").score
    for search in ("tabu", "annealing", "auto"):
        assert bn.learn(data, search=search).score >= climbed - 1e-6
    assert bn.learn(data, search="hill-climbing", restarts=5).score >= climbed - 1e-6


def test_a_large_problem_gets_at_least_the_true_networks_score():
    frame, families, truth = problems.simulated(70, 1000, ["gaussian"], arcs_per_node=2)
    data = bn.Dataset(frame, families)
    result = bn.learn(data)
    assert (result.method, result.optimal) == ("search over orderings", False)
    assert result.score >= bn.score_network(data, truth, "auto")["score"].sum()
    assert result.score > bn.learn(data, search="hill-climbing").score


def test_the_steps_of_a_climb_replay_to_its_network():
    data = problems.dataset(8, rows=1000)
    result = bn.learn(data, search="hill-climbing")
    network = bn.Network(data.nodes)
    for step in result.steps.iloc[1:].itertuples():
        arc = step.parent, step.child
        added = {"add": [arc], "reverse": [arc[::-1]], "remove": []}[step.move]
        network = network.changed(add=added, remove=[arc])
        assert bn.score_network(data, network, "auto")["score"].sum() == pytest.approx(step.score)
    assert network == result.network
    assert result.steps["score"].is_monotonic_increasing


def test_a_climb_scores_only_the_sets_it_visits():
    seen = []
    bn.learn(problems.dataset(20), search="hill-climbing", on_evaluation=seen.append)
    assert 20 * 19 < len(seen) < 2000  # Of 100,720 allowed.


def test_a_start_at_the_best_network_stays_there():
    data = problems.dataset(8)
    best = bn.learn(data)
    result = bn.learn(data, search="hill-climbing", start=best.network)
    assert (result.network, list(result.steps["move"])) == (best.network, ["start"])


def test_a_start_is_told_what_it_lost_and_matched_by_name():
    frame = problems.noise("ABC")
    start = bn.Network.from_modelstring("[B][A|B]")
    result = bn.learn(frame, bn.Constraints([("B", "A")]), search="tabu", start=start)
    assert any('without "B" → "A"' in note for note in result.notes)
    for search in problems.ALL_SEARCHES:
        with pytest.raises(bn.InputError, match='"Z"'):
            bn.learn(frame, search=search, start=bn.Network(["A", "Z"]))
