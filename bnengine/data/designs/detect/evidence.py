"""What a search for a design looks at, and what it finds."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np

from bnengine.arrays import Bools, Floats, Ints
from bnengine.data.profiling import words
from bnengine.data.profiling.profile import Profile
from bnengine.data.profiling.suggest import Suggestion
from bnengine.data.settings import HELD_BY_ONE, Design, Settings
from bnengine.families import FAMILIES

Kind = Literal[
    "follow-up", "repeated", "clustered", "case-control", "matched", "weighted", "survey"
]

HINDERED = "That cannot be used as it stands."
"""The refusal follows it, which may quote a cell or name a stratum."""

_UNHEEDED: dict[Kind, str] = {
    "follow-up": "Censoring is not allowed for, which biases effects on that outcome.",
    "repeated": "The rows are analysed as independent, which can give false arcs.",
    "clustered": "The rows are analysed as independent, which can give false arcs.",
    "case-control": "If people were sampled by it, risks and the arcs among its causes mislead.",
    "matched": "The matching is not allowed for, which biases odds ratios.",
    "weighted": "Without it, the network describes the sample and not the population.",
    "survey": "The rows are analysed as a simple random sample, which can give false arcs.",
}


class Scene(NamedTuple):
    """The recoded columns in the table's order, the `rows` that may be used, and what was given."""

    columns: Mapping[str, Profile]
    suggestions: Mapping[str, Suggestion]
    rows: Bools
    given: Settings
    roles: Mapping[str, str]

    def values(self, name: str) -> Floats:
        return self.columns[name].values[self.rows]

    def phrases(self) -> Iterator[tuple[str, str]]:
        """Each column's name, and the words of that name."""
        return ((name, words.phrase(name)) for name in self.columns)

    def distance(self, first: str, second: str) -> int:
        names = list(self.columns)
        return abs(names.index(first) - names.index(second))


@dataclass(frozen=True)
class Evidence:
    """A design that a table shows.

    Attributes:
        design: the settings that allow for it.
        reason, effect: a sentence on what was seen, and one on what those settings do.
        plain: it is clear enough to be applied unasked.
        aside: columns that belong to the design and so are no nodes, each with the reason.
        guessed: the value that is the event could be another.
        obstacle: the refusal that applying it met with.
    """

    kind: Kind
    design: Design
    reason: str
    effect: str
    plain: bool = True
    aside: Mapping[str, str] = field(default_factory=dict)
    guessed: bool = False
    obstacle: str = ""
    applied: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        """Those of the table's own that it gives a role, or else the case."""
        own = self.design
        named = filter(None, (own.group, own.weights, own.strata, own.psu, own.matched))
        sources = (own.derived[n].sources[-1] if n in own.derived else n for n in named)
        return (*sources, *chain(*own.follow_up.values())) or (str(own.case_control),)

    @property
    def warning(self) -> str:
        """For when it is not applied."""
        hindrance = f" {HINDERED} {self.obstacle}" if self.obstacle else ""
        if self.obstacle and self.design.follow_up:
            return f"{self.reason}{hindrance} Until then these columns are set aside."
        return f"{self.reason} {_UNHEEDED[self.kind]}{hindrance}"

    def hindered(self, obstacle: str) -> "Evidence":
        """A status without its time would mislead, so the two wait together."""
        waiting = (*self.design.follow_up, *self.columns) if self.design.follow_up else ()
        aside = dict.fromkeys(waiting, "part of a follow-up that cannot be used as it stands")
        return replace(self, obstacle=obstacle, aside={**self.aside, **aside})

    def is_claimed(self, settings: Settings) -> bool:
        """Whether the user has said what one of its columns is."""
        own = self.design
        with_role = {name for names in settings.by_role().values() for name in names}
        with_role |= {*settings.follow_up, *settings.person_time}
        columns = {*self.columns, *own.derived}
        if with_role & {*columns, *own.follow_up, own.case_control} - {None}:
            return True
        if columns & {*settings.families, *settings.shaped}:
            return True
        families = (settings.families.get(status) for status in own.follow_up)
        ordinary = any(family and not FAMILIES[family].followed_up for family in families)
        return ordinary or not {*settings.shaped, settings.case_control}.isdisjoint(own.follow_up)

    def is_free(self, settings: Settings) -> bool:
        """Whether it can be added without overruling anything."""
        for name in *HELD_BY_ONE.values(), "case_control":
            own, given = getattr(self.design, name, None), getattr(settings, name)
            if own and given and own != given:
                return False
        return not self.is_claimed(settings)

    def is_met(self, settings: Settings) -> bool:
        """Whether the settings allow for it, in this way or another."""
        grouping = settings.group or settings.psu or settings.matched
        match self.kind:
            case "follow-up":
                others = {*chain(*settings.follow_up.values()), *settings.person_time.values()}
                followed = settings.follow_up.keys() & self.design.follow_up.keys()
                return bool(followed or others.intersection(self.columns))
            case "repeated" | "clustered":  # Numbers that restart are no cluster by themselves.
                return bool(grouping) and not (self.design.derived and grouping in self.columns)
            case "case-control":
                return bool(settings.case_control)
            case "matched":
                return bool(settings.matched)
            case "weighted":
                return bool(settings.weights or settings.frequencies in self.columns)
        return bool(grouping if self.design.psu else settings.strata)

    def is_notable(self, settings: Settings, roles: Mapping[str, str]) -> bool:
        """Whether a reader has to be told that it is not applied. A doubt can be dismissed."""
        if self.is_met(settings) or not (self.plain or self.kind == "clustered"):
            return False
        if self.kind in ("follow-up", "case-control", "matched"):
            outcomes = {*self.design.follow_up, self.design.case_control}
            return roles.keys().isdisjoint(outcomes)
        return self.plain or not self.is_claimed(settings)


class Groups(NamedTuple):
    """The rows that share a label: each row's group, -1 if it has none, and the groups' sizes."""

    of_row: Ints
    sizes: Ints

    @classmethod
    def of(cls, *labels: Floats) -> "Groups":
        """By all of these labels at once."""
        known = ~np.isnan(np.sum(labels, axis=0))
        codes = np.unique(labels[0][known], return_inverse=True)[1]
        for label in labels[1:]:
            distinct, own = np.unique(label[known], return_inverse=True)
            codes = np.unique(codes * len(distinct) + own, return_inverse=True)[1]
        of_row = np.full(len(known), -1)
        of_row[known] = codes
        return cls(of_row, np.bincount(codes))

    def varying(self, values: Floats) -> float:
        """Among the groups with several rows, the share in which these values differ."""
        seen = (self.of_row >= 0) & ~np.isnan(values)
        groups, typical = self.of_row[seen], np.zeros(len(self.sizes))
        typical[groups] = values[seen]
        differing = np.count_nonzero(np.bincount(groups, typical[groups] != values[seen]))
        return int(differing) / max(int(np.count_nonzero(np.bincount(groups) > 1)), 1)

    def rising(self, values: Floats) -> float:
        """The share of steps from one row of a group to its next in which these values rise."""
        rows = np.flatnonzero((self.of_row >= 0) & ~np.isnan(values))
        rows = rows[np.argsort(self.of_row[rows], kind="stable")]
        steps = np.diff(values[rows])[np.diff(self.of_row[rows]) == 0]
        return float((steps > 0).mean()) if len(steps) else 0.0
