"""From the arcs that a search found to a Result, with its tables and notes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from bnengine.arrays import Bools, Floats
from bnengine.data.designs.tiers import describe_caused
from bnengine.errors import count, listing
from bnengine.graph.constraints import Constraints, Space
from bnengine.graph.edits import nodes_at_limit
from bnengine.graph.equivalence import undecided_arcs
from bnengine.graph.network import Network
from bnengine.models.base import SEPARATED
from bnengine.models.views import impossible_arcs
from bnengine.scores.cache.inspection import unscorable_sets
from bnengine.scores.cache.score_cache import TIE, ScoreCache
from bnengine.scores.node_table import node_table
from bnengine.search.common import ancestors, changed_sets, parent_sets, reversible
from bnengine.search.heuristic.walk import Move
from bnengine.search.result import Problem, Result, Search

OUT_OF_TIME = "The time limit was reached, so this is the best network found until then."
_NO_STEPS = pd.DataFrame(columns=["step", *Move._fields])


class Found(NamedTuple):
    """A search's answer. `gap` is 0 for a proof, and None where nothing bounds the best score.

    `limit` is the parent limit that the search set itself for the proof, if it did.
    """

    arcs: Bools
    method: str = ""
    gap: float | None = None
    steps: Sequence[Move] = ()
    notes: tuple[str, ...] = ()
    limit: int | None = None


def as_network(cache: ScoreCache, arcs: Bools) -> Network:
    names = cache.nodes
    pairs = np.argwhere(arcs).tolist()
    return Network(cache.data.nodes, [(names[parent], names[child]) for child, parent in pairs])


def summarise(
    problem: Problem, search: Search, cache: ScoreCache, space: Space, found: Found
) -> Result:
    network = as_network(cache, found.arcs)
    nodes = node_table(cache, network)
    unscorable, left_out = unscorable_sets(cache, space) if found.method else (0, ())
    fits = cache.fits(*parent_sets(found.arcs))
    scores = cache.finish(*parent_sets(found.arcs), fits)
    separated = [cache.nodes[node] for node in np.flatnonzero(fits.flags & SEPARATED)]
    steps = [(number, *step) for number, step in enumerate(found.steps)]
    return Result(
        network=network,
        score=float(scores.sum()),
        optimal=found.gap == 0,
        method=found.method,
        node_table=nodes,
        arc_table=_arc_table(problem, cache, space, network, found.arcs, scores),
        steps=pd.DataFrame(steps, columns=_NO_STEPS.columns) if steps else _NO_STEPS.copy(),
        row_flow=problem.data.row_flow,
        n_rows=problem.data.n_rows,
        gap=found.gap or None,
        unscorable=unscorable,
        notes=(*found.notes, *_notes(problem, network, found, separated), *left_out),
        proved_limit=found.limit,
        search=search,
        problem=problem,
    )


def _arc_table(
    problem: Problem, cache: ScoreCache, space: Space, network: Network, arcs: Bools, scores: Floats
) -> pd.DataFrame:
    room = space.allowed & (arcs.sum(axis=1) < space.limits)[:, None]
    changes = arcs | reversible(arcs, ancestors(arcs)).T & room
    children, parents = changed_sets(arcs, changes)
    gains = np.full(arcs.shape, np.nan)
    gains[changes] = cache.score(children, parents) - scores[children]
    gains[np.isinf(gains)] = np.nan
    undecided = undecided_arcs(network, design_rules(problem))
    parent, child = np.nonzero(arcs.T)  # By name, like the network's arcs.
    names = np.array(cache.nodes, dtype=object)
    on_reversal = gains[child, parent] + gains[parent, child]
    columns = {
        "parent": names[parent],
        "child": names[child],
        "required": space.required[child, parent],
        "undecided": np.array([arc in undecided for arc in network.arcs], dtype=bool),
        "on_removal": gains[child, parent],
        "on_reversal": np.where(np.abs(on_reversal) < TIE, 0.0, on_reversal),
    }
    return pd.DataFrame(columns, copy=False)


def design_rules(problem: Problem) -> Constraints:
    """The constraints, with the arcs that the families and the study's design rule out."""
    nodes, rules = sorted(problem.data.nodes), problem.constraints
    banned = [
        (nodes[parent], nodes[child])
        for arcs in impossible_arcs(problem.data).values()
        for child, parent in np.argwhere(arcs).tolist()
        if child != parent
    ]
    return replace(rules, blacklist=(*rules.blacklist, *banned)) if banned else rules


def limit_note(network: Network, constraints: Constraints) -> str | None:
    if not (full := nodes_at_limit(network, constraints)):
        return None
    return (
        f"{listing(full)} {'is' if len(full) == 1 else 'are'} at the parent limit, so a higher "
        "limit may give a better network."
    )


def _notes(problem: Problem, network: Network, found: Found, separated: list[str]) -> Iterator[str]:
    finished = found.method and OUT_OF_TIME not in found.notes
    if finished and not set(network.arcs) - set(problem.constraints.whitelist):
        beyond = " beyond the required ones" if network.arcs else ""
        yield f"No arc{beyond} was supported by the data under this score and these constraints."
    if found.method and (note := limit_note(network, problem.constraints)):
        yield note
    if found.method and (note := describe_caused(problem.data, network, problem.constraints)):
        yield note
    if found.limit is not None:
        yield (
            f"{'That bound' if found.gap else 'The proof'} covers all networks with at most "
            f"{count(found.limit, 'parent')} for each "
            "variable, and no single arc beyond that limit raises the score."
        )
    if separated:
        yield (
            f"There is separation in the model for {listing(separated)}: the parents predict some "
            "rows perfectly. The score is still valid, but ordinary coefficients would be infinite."
        )
    if loss := problem.data.heavy_loss:
        yield loss
    yield from problem.data.notes
    by_reason: dict[str, list[str]] = {}
    for name, reason in problem.data.set_aside.items():
        by_reason.setdefault(reason.rstrip("."), []).append(name)
    for reason, names in by_reason.items():
        yield f"{listing(names)} {'was' if len(names) == 1 else 'were'} set aside: {reason}."
