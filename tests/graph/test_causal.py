from itertools import combinations, pairwise, permutations

import networkx as nx
import numpy as np
import pytest

from bnengine import InputError, Network
from bnengine.graph.causal import (
    MAX_SETS,
    adjustment_sets,
    back_door_arcs,
    causal_arcs,
    decisive_arcs,
)


def random_questions(count, size):
    rng = np.random.default_rng(size)
    for _ in range(count):
        names = [str(name) for name in rng.permutation(list("ABCDEFGHI"[:size]))]
        density = rng.uniform(0.2, 0.55)
        arcs = [arc for arc in combinations(names, 2) if rng.random() < density]
        exposure, outcome = map(str, rng.choice(names[size // 3 :], 2, replace=False))
        graph = nx.DiGraph(arcs)
        graph.add_nodes_from(names)
        yield Network(names, arcs), graph, exposure, outcome, rng


def paths(graph, exposure, outcome):
    return list(nx.all_simple_paths(graph.to_undirected(), exposure, outcome))


def is_open(graph, path, given):
    for before, node, after in zip(path, path[1:], path[2:], strict=False):
        if graph.has_edge(before, node) and graph.has_edge(after, node):
            if not given & (nx.descendants(graph, node) | {node}):
                return False
        elif node in given:
            return False
    return True


def arcs_on(graph, some_paths):
    steps = {step for path in some_paths for step in pairwise(path)}
    return {step if graph.has_edge(*step) else step[::-1] for step in steps}


@pytest.mark.parametrize("size", [4, 6, 8])
def test_adjustment_sets_equal_brute_force_over_paths(size):
    for network, graph, exposure, outcome, rng in random_questions(120, size):
        unavailable = [node for node in network.nodes if rng.random() < 0.15]
        candidates = set(graph) - nx.descendants(graph, exposure) - {exposure, outcome}
        back_doors = [p for p in paths(graph, exposure, outcome) if graph.has_edge(p[1], p[0])]
        minimal = []
        for count in range(size):
            for given in combinations(sorted(candidates - set(unavailable)), count):
                if not any(set(smaller) <= set(given) for smaller in minimal) and not any(
                    is_open(graph, path, set(given)) for path in back_doors
                ):
                    minimal.append(given)
        assert adjustment_sets(network, exposure, outcome, unavailable) == minimal


@pytest.mark.parametrize("size", [4, 6, 8])
def test_highlighted_arcs_equal_those_of_the_listed_paths(size):
    for network, graph, exposure, outcome, _ in random_questions(120, size):
        every = paths(graph, exposure, outcome)
        causal = [path for path in every if nx.is_path(graph, path)]
        back = [p for p in every if graph.has_edge(p[1], p[0]) and is_open(graph, p, set())]
        assert causal_arcs(network, exposure, outcome) == arcs_on(graph, causal)
        assert back_door_arcs(network, exposure, outcome) == arcs_on(graph, back)


def test_none_needed_differs_from_none_valid():
    network = Network.from_modelstring("[X][Y|X]")
    assert adjustment_sets(network, "X", "Y") == [()]
    assert adjustment_sets(network, "Y", "X") == []


def test_a_collider_is_left_alone():
    m_bias = Network.from_modelstring("[A][B][M|A:B][X|A][Y|B:X]")
    assert adjustment_sets(m_bias, "X", "Y") == [()]


def test_exponentially_many_sets_are_cut_short():
    arcs = [arc for i in range(30) for arc in [(f"a{i}", "X"), (f"a{i}", f"b{i}"), (f"b{i}", "Y")]]
    network = Network({name for arc in arcs for name in arc}, arcs)
    assert len(set(adjustment_sets(network, "X", "Y"))) == MAX_SETS


def test_an_arc_to_a_common_effect_is_decisive_but_a_dead_end_is_not():
    network = Network.from_modelstring("[X][Y|X][Z|X:Y][W|X]")
    assert decisive_arcs(network, "X", "Y") == {("X", "Y"), ("X", "Z")}


@pytest.mark.parametrize("question", [("X", "X"), *permutations(["X", "absent"])])
def test_a_question_needs_two_nodes_of_the_network(question):
    with pytest.raises(InputError):
        adjustment_sets(Network(["X", "Y"]), *question)


@pytest.mark.parametrize("seed", range(150))
def test_adjustment_with_selection_and_unmeasured_nodes_against_linear_algebra(seed):
    """A set is valid if the regression, given it and the selection, finds the true effect."""
    rng = np.random.default_rng(seed)
    names = list("abcdefg")
    slopes = np.triu(rng.uniform(0.5, 1.5, (7, 7)) * (rng.random((7, 7)) < 0.35), 1)
    x, y, hidden, selected, *free = rng.permutation(7)
    x, y = sorted([x, y])
    total = np.linalg.inv(np.eye(7) - slopes)
    covariance = total.T @ np.diag(rng.uniform(0.5, 2, 7)) @ total
    valid = []
    for size in range(4):
        for chosen in combinations(sorted(free), size):
            given = [x, selected, *chosen]
            slope = np.linalg.solve(covariance[np.ix_(given, given)], covariance[given, y])[0]
            if abs(slope - total[x, y]) < 1e-9 and not any(set(one) < set(chosen) for one in valid):
                valid.append(chosen)
    arcs = [(names[parent], names[child]) for parent, child in np.argwhere(slopes)]
    network = Network(names, arcs, unmeasured=[names[hidden]], selected=[names[selected]])
    expected = [tuple(names[at] for at in chosen) for chosen in valid]
    assert adjustment_sets(network, names[x], names[y]) == expected
