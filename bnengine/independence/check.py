"""Whether the data bear out the independences that a network implies."""

from itertools import combinations
from typing import TypeAlias

import networkx as nx
import numpy as np
import pandas as pd

from bnengine.arrays import Floats
from bnengine.blas import one_thread
from bnengine.data.dataset import Dataset
from bnengine.data.designs.tiers import suggested_constraints
from bnengine.errors import InputError, listing, require_type
from bnengine.graph.constraints import Constraints
from bnengine.graph.network import Network
from bnengine.independence.p_values import Question, Tests
from bnengine.scores.node_table import as_dataset
from bnengine.work import Progress, part, silent

_Graph: TypeAlias = "nx.DiGraph[int]"

LEVEL = 0.05
"""An adjusted p-value below this speaks against the network."""


@one_thread()
def check_network(
    data: Dataset | pd.DataFrame, network: Network, *, progress: Progress = silent
) -> pd.DataFrame:
    """Test each pair of nodes that the network says some others make independent.

    Args:
        data: a Dataset, or a table, which gets the suggested families.
        network: learned or drawn, over any of the data's nodes. Its unmeasured and selection
            nodes need not be in the data; it then implies fewer independences.
        progress: told the share done and what is happening. Raise in it to cancel.

    Returns:
        A row for each pair, the least plausible first: a, b, the tuple of names that is `given`,
        p_value, and p_adjusted by Holm's method. One of those below 0.05 rejects the network.
        Both are missing where the design or too few rows leave no test.

    Raises:
        InputError: if the network has a measured node that the data lack.
    """
    diagram = _Diagram(as_dataset(data), network, part(progress, 0, 0.1))
    return _tested(diagram, part(progress, 0.1, 1))


def _tested(diagram: "_Diagram", progress: Progress) -> pd.DataFrame:
    questions = diagram.implied()
    log_p, names = diagram.tests.log_p(questions, progress), diagram.tests.nodes
    table = pd.DataFrame(
        {
            "a": pd.Series([names[one.a] for one in questions], dtype="str"),
            "b": pd.Series([names[one.b] for one in questions], dtype="str"),
            "given": pd.Series([tuple(names[n] for n in q.given) for q in questions], dtype=object),
            "p_value": np.exp(log_p),
            "p_adjusted": holm(np.exp(log_p)),
        }
    )
    return table.take(np.argsort(log_p, kind="stable")).reset_index(drop=True)


def missing_arcs(
    data: Dataset | pd.DataFrame,
    network: Network,
    constraints: Constraints | None = None,
    *,
    progress: Progress = silent,
) -> pd.DataFrame:
    """The arcs that would mend a network which `check_network` rejects.

    One missing arc makes many tests fail. So the arc with the strongest evidence is added, and the
    failed tests are repeated, until none fails that an arc could mend.

    Args:
        data, network, progress: as for `check_network`.
        constraints: no arc is offered that these rule out, parent limits aside. With None,
            `suggested_constraints` apply.

    Returns:
        In that order: parent, child, p_adjusted when its turn came, and whether the reverse arc
        would have been allowed too (`either_way`). Any selection of them can be added.

    Raises:
        InputError: as `check_network` does.
    """
    data = as_dataset(data)
    constraints = suggested_constraints(data) if constraints is None else constraints
    require_type(constraints, Constraints, "the constraints as Constraints(blacklist=...)")
    return check_and_mend(data, network, constraints, progress)[1]


@one_thread()
def check_and_mend(
    data: Dataset, network: Network, constraints: Constraints, progress: Progress
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The answers of `check_network` and `missing_arcs`, from one set of tests."""
    diagram = _Diagram(data, network, part(progress, 0, 0.1))
    table = _tested(diagram, part(progress, 0.1, 0.7))
    tests, names, rows = diagram.tests, diagram.tests.nodes, []
    questions = diagram.implied()
    p = np.exp(tests.log_p(questions))
    failed = holm(p) < LEVEL
    # Holm's factor for the last test that failed.
    factor, first_failed = np.isfinite(p).sum() - failed.sum() + 1, failed.sum()
    questions = [one for one, fails in zip(questions, failed, strict=True) if fails]
    while questions:
        progress(1 - 0.3 * len(questions) / first_failed, "Looking for missing arcs")
        arcs = [
            Question(parent, child, diagram.parents(child), directed=True)
            for one in questions
            for parent, child in (one[:2], one[1::-1])
            if tests.possible[child, parent]
            and not constraints.objection((names[parent], names[child]))
            and not nx.has_path(diagram.graph, child, parent)
        ]
        if not np.isfinite(gains := tests.log_p(arcs)).any():
            break
        parent, child = arcs[np.nanargmin(gains)][:2]
        pair = next(one for one in questions if {parent, child} == set(one[:2]))
        either_way = any(one[:2] == (child, parent) for one in arcs)
        adjusted = float(np.exp(tests.log_p([pair])[0]) * factor)
        rows.append((names[parent], names[child], adjusted, either_way))
        diagram.graph.add_edge(parent, child)
        questions = diagram.implied([one[:2] for one in questions])
        fails = np.exp(tests.log_p(questions)) * factor < LEVEL
        questions = [one for one, still in zip(questions, fails, strict=True) if still]
    types = {"parent": "str", "child": "str", "p_adjusted": "float", "either_way": "bool"}
    return table, pd.DataFrame(rows, columns=list(types)).astype(types)


class _Diagram:
    """A network by node numbers. Those that the data lack follow the data's."""

    def __init__(self, data: Dataset, network: Network, progress: Progress) -> None:
        require_type(network, Network, "a Network, such as a result's .network")
        whole, outer = network.whole(), {*network.unmeasured, *network.selected}
        if lacking := [name for name in whole.nodes if name not in {*data.nodes, *outer}]:
            raise InputError(
                f"The network has {listing(lacking)}, but the data's nodes are "
                f"{listing(data.nodes)}. Correct the name, or mark the node as unmeasured."
            )
        self.tests = Tests(data, progress)
        names = [*self.tests.nodes, *sorted(set(whole.nodes) - set(data.nodes))]
        number = {name: position for position, name in enumerate(names)}
        self.graph: _Graph = nx.DiGraph([(number[a], number[b]) for a, b in whole.arcs])
        self.graph.add_nodes_from(number[name] for name in whole.nodes)
        measured = set(whole.nodes) & set(data.nodes) - set(network.unmeasured)
        self._measured = {number[name] for name in measured}
        self._usable = {node for node in self._measured if self.tests.possible[:, node].any()}
        # A measured variable that decided who is in the study still varies among those who are.
        # What is fixed is an effect of it.
        self._selection = {len(names) + n for n in range(len(network.selected))}
        chosen = (number[name] for name in network.selected)
        self.graph.add_edges_from(zip(chosen, sorted(self._selection), strict=True))

    def parents(self, node: int) -> tuple[int, ...]:
        return tuple(sorted(self._usable.intersection(self.graph.pred[node])))

    def implied(self, pairs: list[tuple[int, int]] | None = None) -> list[Question]:
        """A test for each of these pairs, or of all, that the network makes independent."""
        graph = self.graph
        above = {node: nx.ancestors(graph, node) for node in self._measured}
        plain = self._usable.issuperset(parent for parent, _ in graph.edges) and not self._selection
        questions = []
        for a, b in combinations(sorted(self._measured), 2) if pairs is None else pairs:
            if graph.has_edge(a, b) or graph.has_edge(b, a):
                continue
            a, b = (b, a) if b in above[a] else (a, b)
            ordered = a in above[b]
            given = self._given(a, b, ordered)
            if not plain and not nx.is_d_separator(graph, a, b, given | self._selection):
                found = nx.find_minimal_d_separator(
                    graph,
                    a,
                    b,
                    included=self._selection,
                    restricted=self._usable - {a, b} | self._selection,
                )
                if found is None:
                    continue
                given = found - self._selection
            directed = ordered and bool(self.tests.possible[b, a])
            questions.append(Question(a, b, tuple(sorted(given)), directed))
        return questions

    def _given(self, a: int, b: int, ordered: bool) -> set[int]:
        """The later node's parents, so that its own model is the one that is put to the test.

        If neither comes first, each is regressed on the other, given the parents of both. A table
        has no direction, and is best kept small.
        """
        of_a, of_b = set(self.parents(a)), set(self.parents(b))
        if ordered:
            return of_b
        return min(of_a, of_b, key=len) if self.tests.by_tables else of_a | of_b


def holm(p: Floats) -> Floats:
    """Adjusted p-values. statsmodels' takes a second to import, and collects all garbage."""
    order = np.argsort(p, kind="stable")[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted
