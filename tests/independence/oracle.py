"""Exact independences of a known graph, and its equivalence class by brute force."""

from itertools import combinations, product

import networkx as nx
import numpy as np

from bnengine import Constraints
from bnengine.independence.discovery import Discovery
from bnengine.independence.pattern import edge_table


class Oracle:
    def __init__(self, graph, names):
        self.graph, self.names = graph, names

    def log_p(self, questions, progress=None):
        named = (
            (self.names[q.a], self.names[q.b], {self.names[n] for n in q.given}) for q in questions
        )
        return np.array([0.0 if nx.is_d_separator(self.graph, *one) else -99.0 for one in named])

    def seconds(self, sample):
        return 0.0


def discovered(graph, names, hidden, constraints=None):
    """The edges, when the nodes are numbered as in `names`."""
    space = (constraints or Constraints()).space(names)
    found = Discovery(Oracle(graph, names), space, 0.01, hidden)
    assert not found.contradicted
    return as_set(edge_table(found.graph, names, hidden).itertuples(index=False))


def as_set(edges):
    return {(*(sorted([a, b]) if k in ("--", "o-o", "<->") else [a, b]), k) for a, b, k in edges}


def random_dag(rng, size, arcs, hidden=0):
    """Nodes v0, v1, ... in a random causal order, and unmeasured causes of two of them each."""
    names = [f"v{number}" for number in rng.permutation(size)]
    pairs = list(combinations(names, 2))
    chosen = [pairs[number] for number in rng.permutation(len(pairs))]
    graph = nx.DiGraph(chosen[:arcs])
    graph.add_nodes_from(names)
    for number, pair in enumerate(chosen[arcs : arcs + hidden]):
        graph.add_edges_from((f"u{number}", end) for end in pair)
    return graph, sorted(names)


def inseparable(graph, names):
    """A pair that its measured ancestors do not separate cannot be separated at all."""
    for a, b in combinations(names, 2):
        if not nx.is_d_separator(graph, a, b, _ancestors(graph, names, a, b)):
            yield a, b


def _ancestors(graph, names, a, b):
    return (nx.ancestors(graph, a) | nx.ancestors(graph, b)) & set(names) - {a, b}


def true_pag(graph, names):
    """The marks that all equivalent ancestral graphs share. Those have the same links, and a set
    that separates a pair in one does so in all."""
    links = list(inseparable(graph, names))
    separator = {
        (a, b): _ancestors(graph, names, a, b)
        for a, b in combinations(names, 2)
        if (a, b) not in links
    }
    members = []
    for marks in _with_colliders(links, separator, ()):
        dag = nx.DiGraph()
        dag.add_nodes_from(names)
        for (a, b), kind in zip(links, marks, strict=True):
            arcs = {"->": [(a, b)], "<-": [(b, a)], "<>": [((a, b), a), ((a, b), b)]}
            dag.add_edges_from(arcs[kind])
        both = [link for link, kind in zip(links, marks, strict=True) if kind == "<>"]
        if (
            nx.is_directed_acyclic_graph(dag)
            and not any(nx.has_path(dag, a, b) or nx.has_path(dag, b, a) for a, b in both)
            and all(nx.is_d_separator(dag, *pair, given) for pair, given in separator.items())
        ):
            members.append(marks)
    edges = []
    for (a, b), kinds in zip(links, zip(*members, strict=True), strict=True):
        ends = ({kind[end] for kind in kinds} for end in range(2))
        at_a, at_b = (one.pop() if len(one) == 1 else "o" for one in ends)
        if at_a == "<" and at_b != ">":
            a, b, at_a, at_b = b, a, at_b, ">"
        edges.append((a, b, "->" if at_a == "-" else f"{at_a}-{at_b}"))
    return as_set(edges)


def _with_colliders(links, separator, marks):
    """All ways to mark the links that keep the unshielded colliders; that saves work."""
    heads = {}
    for (a, b), kind in zip(links, marks, strict=False):
        heads[a, b], heads[b, a] = kind[1] == ">", kind[0] == "<"
    for (a, middle), (b, other) in product(heads, heads):
        unshielded = middle == other and (a, b) in separator
        if unshielded and (heads[a, middle] and heads[b, middle]) == (middle in separator[a, b]):
            return
    if len(marks) == len(links):
        yield marks
        return
    for kind in "->", "<-", "<>":
        yield from _with_colliders(links, separator, (*marks, kind))
