"""A second opinion on the structure, by PC or FCI, and what it means in plain words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Real

import pandas as pd

from bnengine.blas import one_thread
from bnengine.data.dataset import Dataset
from bnengine.data.designs.tiers import describe_tiers, suggested_constraints
from bnengine.errors import InputError, count, require_type
from bnengine.graph.constraints import Constraints
from bnengine.graph.equivalence import undecided_arcs
from bnengine.graph.mixed import HEAD, OPEN, TAIL, MixedGraph
from bnengine.graph.network import Network
from bnengine.independence.discovery import Discovery
from bnengine.independence.p_values import Tests
from bnengine.scores.cache.score_cache import ScoreCache
from bnengine.scores.node_table import as_dataset
from bnengine.scores.registry import get_score
from bnengine.work import Progress, part, silent

READINGS = {
    "->": '"{a}" may cause "{b}", and not the reverse.',
    "--": '"{a}" and "{b}" are directly related, and the data do not say which way.',
}
HIDDEN_READINGS = {
    "->": '"{a}" seems a cause of "{b}": an unmeasured cause alone would not give this link.',
    "o->": '"{a}" may cause "{b}", or an unmeasured cause may affect both; not the reverse.',
    "o-o": '"{a}" and "{b}" are related: either may cause the other, or an unmeasured cause both.',
    "<->": '"{a}" and "{b}" behave as if an unmeasured cause of both made the link.',
}
AGREEMENTS = {
    "same": "Both methods find the link, and say the same of its direction.",
    "compatible": "Both find the link. Only one of them gives it a direction.",
    "opposite": "Both find the link, but the tests speak against the arc's direction.",
    "confounded": "Both find the link, but the tests put it down to an unmeasured cause.",
    "network only": "The tests found a set of variables that explains the link away.",
    "tests only": "The tests find a link that the network lacks.",
}
_KINDS = {(TAIL, HEAD): "->", (OPEN, HEAD): "o->", (HEAD, HEAD): "<->", (OPEN, OPEN): "o-o"}


@dataclass(frozen=True, eq=False)
class Pattern:
    """The links that tests of independence leave. It is plain data, and holds no rows.

    Attributes:
        edges: a, b and kind, which is one of `READINGS` or, if `hidden`, of `HIDDEN_READINGS`.
        notes: sentences on what could not be tested or settled.
    """

    nodes: tuple[str, ...]
    edges: pd.DataFrame
    alpha: float
    hidden: bool
    notes: tuple[str, ...] = ()

    @property
    def readings(self) -> pd.DataFrame:
        """The edges, with a `reading`, and whether an `unmeasured` cause may explain each."""
        words = HIDDEN_READINGS if self.hidden else READINGS
        return self.edges.assign(
            reading=[words[kind].format(a=a, b=b) for a, b, kind in self._rows()],
            unmeasured=(self.edges["kind"] != "->") & self.hidden,
        )

    def compare(self, network: Network, constraints: Constraints | None = None) -> pd.DataFrame:
        """Set these links beside a network's.

        Args:
            network: learned or drawn.
            constraints: those it was learned under, which may settle some of its directions.

        Returns:
            A row for each pair that either links: a, b, `network` ("->", "--" where the direction
            is undecided, or ""), `tests` (a kind, "<-" or "<-o" if it points from b to a, or "")
            and `agreement`, one of `AGREEMENTS`.
        """
        require_type(network, Network, "a Network, such as a result's .network")
        undecided, rows = undecided_arcs(network, constraints), []
        ours = {(a, b): kind for a, b, kind in self._rows()}
        for a, b in network.arcs:
            theirs = "--" if (a, b) in undecided else "->"
            backwards = ours.pop((b, a), "")
            kind = ours.pop((a, b), {"->": "<-", "o->": "<-o"}.get(backwards, backwards))
            rows.append((a, b, theirs, kind, _agreement(theirs, kind)))
        rows += [(a, b, "", kind, "tests only") for (a, b), kind in ours.items()]
        return pd.DataFrame(rows, columns=["a", "b", "network", "tests", "agreement"], dtype="str")

    def _rows(self) -> Iterator[tuple[str, str, str]]:
        return zip(self.edges["a"], self.edges["b"], self.edges["kind"], strict=True)


@one_thread()
def pc(
    data: Dataset | pd.DataFrame,
    constraints: Constraints | None = None,
    alpha: float = 0.01,
    hidden: bool = False,
    *,
    progress: Progress = silent,
) -> Pattern:
    """Find the links that no set of other variables explains away, and their directions.

    Args:
        data: a Dataset, or a table, which gets the suggested families.
        constraints: what is known beforehand; with None, `suggested_constraints`, as in `learn`.
            A parent limit only bounds the sets that PC tries.
        alpha: the level of each test. A smaller one leaves fewer links.
        hidden: allow for unmeasured common causes, by FCI in place of PC-stable. A forbidden arc
            then means that its first end does not cause its second, and may still leave a link.
        progress: told the share done and what is happening. Raise in it to cancel.

    Returns:
        The `edges`, with their `readings` and a way to `compare` them with a network.

    Raises:
        InputError: if alpha is no probability, or the constraints name unknown nodes or require
            an arc that the study's design rules out.
    """
    data = as_dataset(data)
    rules = suggested_constraints(data) if constraints is None else constraints
    require_type(rules, Constraints, "the constraints as Constraints(blacklist=...)")
    if not (isinstance(alpha, Real) and 0 < alpha < 1):
        raise InputError(f"alpha is a level between 0 and 1, such as 0.01, but got {alpha!r}.")
    space = ScoreCache(data, get_score("bic")).space(rules)
    tests = Tests(data, part(progress, 0, 0.1))
    found = Discovery(tests, space, alpha, bool(hidden), part(progress, 0.1, 1))
    edges = edge_table(found.graph, tests.nodes, bool(hidden))
    notes = *_notes(found, tests), describe_tiers(rules) if constraints is None else None
    return Pattern(data.nodes, edges, float(alpha), bool(hidden), tuple(filter(None, notes)))


def edge_table(graph: MixedGraph, nodes: Sequence[str], hidden: bool) -> pd.DataFrame:
    rows = []
    for a, b in graph.ends():
        marks = graph.marks[b][a], graph.marks[a][b]
        if marks in _KINDS and (a < b or marks[0] != marks[1]):
            kind = _KINDS[marks] if hidden or marks[1] == HEAD else "--"
            rows.append((nodes[a], nodes[b], kind))
    return pd.DataFrame(sorted(rows), columns=["a", "b", "kind"], dtype="str")


def _agreement(network: str, tests: str) -> str:
    if tests in ("", "<->"):
        return "confounded" if tests else "network only"
    undirected = network == "--", tests in ("--", "o-o")
    if any(undirected):
        return "same" if all(undirected) else "compatible"
    return "same" if tests in ("->", "o->") else "opposite"


def _notes(found: Discovery, tests: Tests) -> Iterator[str]:
    if found.untestable:
        a, b = (tests.nodes[end] for end in found.untestable[0])
        reasons = "; ".join(tests.reasons) or "a model needs more rows than parameters"
        yield (
            f'{count(len(found.untestable), "pair")}, such as "{a}" and "{b}", could not be tested '
            f"and got no link: {reasons}."
        )
    if found.stopped_at:
        yield (
            f"Sets of {found.stopped_at} or more variables were too many to try, so some links may "
            "be indirect. Tiers, fewer variables or a smaller alpha would leave fewer."
        )
    if any(
        found.graph.marks[a][b] == found.graph.marks[b][a] == HEAD for a, b in found.graph.links()
    ):
        yield (
            "A weak link that the tests missed leaves the same trace as an unmeasured cause. Take "
            "such a finding as a question to put to what you know, and not as proof."
        )
    if found.contradicted:
        yield (
            "Some tests contradict others or the constraints, and the stronger evidence was "
            "followed. Take the directions with caution."
        )
