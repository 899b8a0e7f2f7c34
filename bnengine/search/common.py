"""What the searches share: the time limit, and graphs as matrices indexed [child, parent]."""

import time
from collections.abc import Sequence

import numpy as np

from bnengine.arrays import Bools, Ints
from bnengine.compiled import kernel
from bnengine.graph.network import Network
from bnengine.work import Progress


class OutOfTimeError(Exception):
    """Raised through the progress callback. A search catches it and gives its best so far."""


def with_time_limit(progress: Progress, seconds: float | None) -> Progress:
    if seconds is None:
        return progress
    deadline = time.monotonic() + seconds

    def report(share: float, activity: str) -> None:
        progress(share, activity)
        if time.monotonic() > deadline:
            raise OutOfTimeError

    return report


def as_matrix(network: Network, nodes: Sequence[str]) -> Bools:
    """The network's arcs among `nodes`."""
    number = {name: position for position, name in enumerate(nodes)}
    arcs = np.zeros((len(nodes), len(nodes)), dtype=bool)
    for parent, child in network.arcs:
        if parent in number and child in number:
            arcs[number[child], number[parent]] = True
    return arcs


@kernel
def ancestors(arcs: Bools) -> Bools:
    """[child, ancestor], by Warshall's algorithm. A node on a cycle is its own ancestor."""
    found = arcs.copy()
    size = len(arcs)
    for via in range(size):
        inherited = found[via]
        for child in range(size):
            if found[child, via] and child != via:
                own = found[child]
                for node in range(size):
                    own[node] |= inherited[node]
    return found


@kernel
def reversible(arcs: Bools, lineage: Bools) -> Bools:
    """The arcs that are the only path between their ends, given `lineage = ancestors(arcs)`."""
    found = arcs.copy()
    size = len(arcs)
    for child in range(size):
        own = found[child]
        for parent in range(size):
            if arcs[child, parent]:
                further = lineage[parent]
                for node in range(size):
                    own[node] &= not further[node]
    return found


@kernel
def toggled_sets(arcs: Bools, children: Ints, toggled: Ints) -> Ints:
    """Each child's parents as a padded row, with its `toggled` node added or removed (-1: none)."""
    size = len(arcs)
    counts = np.empty(size, np.int32)
    for child in range(size):
        counts[child] = 0
        for node in range(size):
            counts[child] += arcs[child, node]
    width = 0
    for row in range(len(children)):
        change = 0 if toggled[row] < 0 else -1 if arcs[children[row], toggled[row]] else 1
        width = max(width, counts[children[row]] + change)
    rows = np.empty((len(children), width), np.int32)
    for row in range(len(children)):
        count = 0
        for node in range(size):
            if arcs[children[row], node] != (node == toggled[row]):
                rows[row, count] = node
                count += 1
        rows[row, count:] = -1
    return rows


def parent_sets(arcs: Bools) -> tuple[Ints, Ints]:
    """Every node with its parents, as the score cache takes them."""
    children = np.arange(len(arcs), dtype=np.int32)
    return children, toggled_sets(arcs, children, np.full_like(children, -1))


def changed_sets(arcs: Bools, changes: Bools) -> tuple[Ints, Ints]:
    """The parent set that results from each of the `changes` alone, in row-major order."""
    children, toggled = np.divmod(np.flatnonzero(changes).astype(np.int32), len(arcs))
    return children, toggled_sets(arcs, children, toggled)


def parents_first(arcs: Bools) -> Ints:
    """A topological order of an acyclic graph."""
    return np.argsort(ancestors(arcs).sum(axis=1), kind="stable")


def component_leaders(arcs: Bools) -> Ints:
    """For each node, the first of those that it can both reach and be reached from."""
    lineage = ancestors(arcs) | np.eye(len(arcs), dtype=bool)
    return np.asarray((lineage & lineage.T).argmax(axis=1))


def strong_components(arcs: Bools) -> list[Ints]:
    """The groups of nodes that can all reach each other, with ancestors' groups first."""
    leaders = component_leaders(arcs)
    ranked = leaders[
        np.argsort((ancestors(arcs) | np.eye(len(arcs), dtype=bool)).sum(axis=1), kind="stable")
    ]
    return [np.flatnonzero(leaders == leader) for leader in dict.fromkeys(ranked.tolist())]
