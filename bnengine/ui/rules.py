"""The changes that clicks make to a study's constraints. A contradiction changes nothing.

Rules on columns that are not nodes at present are left as they are.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

from bnengine.errors import InputError
from bnengine.graph.network import Arc, arrows
from bnengine.study.study import Study


def change(study: Study, **rules: Any) -> None:
    study.edit(constraints=replace(study.analysis.constraints, **rules))


def add_arcs(study: Study, kind: str, arcs: Iterable[Arc]) -> None:
    """`kind` is "blacklist" or "whitelist"."""
    change(study, **{kind: [*getattr(study.analysis.constraints, kind), *arcs]})


def remove_arc(study: Study, kind: str, arc: Arc) -> None:
    change(study, **{kind: set(getattr(study.analysis.constraints, kind)) - {arc}})


def tick_arc(study: Study, kind: str, arc: Arc, ticked: bool) -> None:
    """A click in the grid, whose forbidden cells include those that other rules imply."""
    rules = study.analysis.constraints
    if arc[0] == arc[1]:
        raise InputError("A variable is never its own parent.")
    if ticked:
        add_arcs(study, kind, [arc])
    elif kind == "blacklist" and (reason := replace(rules, blacklist=()).objection(arc)):
        raise InputError(f"The arc {arrows(arc)} is {reason}. Change that rule to allow it.")
    else:
        remove_arc(study, kind, arc)


def set_tier(study: Study, nodes: Collection[str], position: int, members: list[str]) -> None:
    """A variable that was in another tier moves; a tier left empty closes up."""
    tiers = [
        [name for name in tier if name not in members]
        for tier in [*study.analysis.constraints.tiers, ()]
    ]
    position = min(position, len(tiers) - 1)
    tiers[position] = members + [name for name in tiers[position] if name not in nodes]
    change(study, tiers=filter(None, tiers))


def set_uncaused(study: Study, nodes: Collection[str], names: list[str]) -> None:
    dormant = [name for name in study.analysis.constraints.no_parents if name not in nodes]
    change(study, no_parents=names + dormant)


def set_limit(study: Study, node: str | None, limit: int | None) -> None:
    """The parent limit of one node, which None takes away, or with no `node` the overall one."""
    rules = study.analysis.constraints
    overall = limit if node is None else rules.default_limit
    limits = rules.node_limits if node is None else {**rules.node_limits, node: limit}
    own = {name: value for name, value in limits.items() if value is not None}
    change(study, max_parents=own or overall, default_limit=overall)
