"""With an exact oracle, PC and FCI find the true equivalence class."""

import networkx as nx
import numpy as np
import pytest

from bnengine import Constraints, Network
from bnengine.graph.equivalence import undecided_arcs
from tests.independence.oracle import as_set, discovered, inseparable, random_dag, true_pag


def true_class(graph, constraints=None):
    undecided = undecided_arcs(Network(graph.nodes, graph.edges), constraints)
    return as_set((*arc, "--" if arc in undecided else "->") for arc in graph.edges)


def diagram(arcs, confounded=""):
    graph = nx.DiGraph([tuple(arc) for arc in arcs.split()])
    graph.add_edges_from((pair, end) for pair in confounded.split() for end in pair)
    return graph, sorted(node for node in graph if len(node) == 1)


@pytest.mark.parametrize("seed", range(30))
def test_pc_finds_the_class_in_any_order(seed):
    rng = np.random.default_rng(seed)
    graph, names = random_dag(rng, 8, rng.integers(5, 15))
    for order in names, list(rng.permutation(names)):
        assert discovered(graph, order, hidden=False) == true_class(graph)


@pytest.mark.parametrize("seed", range(40))
def test_pc_makes_the_most_of_true_constraints(seed):
    rng = np.random.default_rng(seed)
    graph, names = random_dag(rng, 7, rng.integers(6, 16))
    absent = [(a, b) for a in names for b in names if a != b and not graph.has_edge(a, b)]
    rules = Constraints(
        [arc for arc in absent if rng.random() < 0.15],
        [arc for arc in graph.edges if rng.random() < 0.1],
    )
    assert discovered(graph, names, False, rules) == true_class(graph, rules)


@pytest.mark.parametrize("seed", range(25))
def test_fci_finds_the_class_in_any_order(seed):
    rng = np.random.default_rng(seed)
    graph, names = random_dag(rng, 6, rng.integers(4, 7), rng.integers(1, 3))
    expected = true_pag(graph, names)
    for order in names, list(rng.permutation(names)):
        assert discovered(graph, order, hidden=True) == expected


NAMED = {
    "only distant nodes separate a and e": ("be da cb cd", "ab de"),
    "a discriminating path to a collider": ("ab bd", "bc cd"),
    "a discriminating path to a cause": ("ab bd cb cd", ""),
    "a tail by an uncovered path": ("ab ac bd cd", ""),
    "a tail by two uncovered paths": ("ab ac bd cd ad ed", ""),
}


@pytest.mark.parametrize("name", NAMED)
def test_fci_on_graphs_that_need_its_rarer_steps(name):
    graph, names = diagram(*NAMED[name])
    assert discovered(graph, names, hidden=True) == true_pag(graph, names)


@pytest.mark.parametrize("seed", range(8))
def test_fci_says_nothing_false_of_larger_graphs_with_tiers(seed):
    graph, names = random_dag(np.random.default_rng(seed), 10, 10, 5)
    order = [node for node in nx.topological_sort(graph) if node in names]
    edges = discovered(graph, names, True, Constraints(tiers=[order[:4], order[4:]]))
    assert {tuple(sorted(edge[:2])) for edge in edges} == set(inseparable(graph, names))
    for a, b, kind in edges:
        assert not (kind.endswith(">") and nx.has_path(graph, b, a))
        assert kind not in ("->", "<->") or nx.has_path(graph, a, b) == (kind == "->")
