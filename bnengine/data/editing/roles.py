"""Edits of the role and the family of a column."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from bnengine.data.designs.detect.evidence import Scene
from bnengine.data.designs.detect.statuses import likely_event, likely_statuses
from bnengine.data.designs.roles import conflicts
from bnengine.data.preparing.preparation import Preparation
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.settings import HELD_BY_ONE, Design
from bnengine.data.variables import Variables
from bnengine.errors import InputError, require_choice
from bnengine.families import FAMILIES

ROLES = (
    *("node", "adjust for", "cluster", "weight", "frequency", "person-time", "follow-up"),
    *("matched set", "stratum", "PSU", "ignore"),
)
MODELLED = ROLES[:2]


@dataclass(frozen=True)
class RoleEditor:
    """The first edit that touches a suggested design makes all of it the user's own."""

    catalogue: Catalogue
    variables: Variables

    def __post_init__(self) -> None:
        with suppress(InputError):  # The preparation refuses it, and the column can still go.
            extended = self.catalogue.with_derived(self.variables.derived, self.variables.recodes)
            vars(self)["catalogue"] = extended

    @cached_property
    def preparation(self) -> Preparation:
        return self.variables.preparation(self.catalogue)

    @property
    def design(self) -> Design:
        """The one in force, whether given or suggested."""
        return self.preparation.settings.design

    def role(self, column: str) -> str:
        if role := self.preparation.roles.get(column):
            return role
        chosen = column in self.variables.families or column in self.variables.person_time
        return "node" if chosen or not self.preparation.suggestion(column).aside else "ignore"

    def family(self, column: str) -> str | None:
        return self.variables.families.get(column) or self.preparation.suggestion(column).family

    def count_nodes(self) -> list[str]:
        nodes = [name for name in self.catalogue.names if self.role(name) == "node"]
        return [name for name in nodes if FAMILIES[self.family(name) or "gaussian"].count]

    def with_role(self, column: str, role: str) -> Self:
        """A column that loses its role to this one, or cannot go with it, is left out."""
        require_choice("role", role, ROLES)
        if role == self.role(column):
            return self
        if role == "follow-up":
            return self.with_follow_up(self._likely_status(column), [column])
        new = self._without_role(column, stays=role == "ignore")
        if role != "node":
            new = new._without_person_time(column)
        if role in MODELLED:
            suggestion = new.preparation.suggestion(column)
            if (family := new.family(column)) is None:
                raise InputError(f'"{column}" fits no family as it is: {suggestion.reason}.')
            if suggestion.aside or new.role(column) != "node":
                new = new._with(new.variables.with_family(column, family))
            return new._set(adjust=(*new.variables.adjust, column)) if role != "node" else new
        if role == "person-time":
            taken = {column, *new.variables.person_time}
            return new.with_person_time(column, [n for n in new.count_nodes() if n not in taken])
        return new._leaving_out(column) if role == "ignore" else new._holding(column, role)

    def with_role_confirmed(self, column: str) -> Self:
        """Make a suggested role the user's own choice."""
        if self.role(column) == "node":
            return self._with(self.variables.with_family(column, self.family(column)))
        return self._leaving_out(column) if self.role(column) == "ignore" else self._settled()

    def with_person_time(self, column: str, nodes: list[str]) -> Self:
        """Make `column` the person-time of these nodes and no others."""
        if not nodes:
            raise InputError(
                f'"{column}" can be person-time only for a count node that has '
                "none yet. Make a node Poisson or negative binomial, or change this column's role."
            )
        new = self._without_role(column)
        for node in nodes:
            new = new._without_person_time(node)
        return new._set(person_time={**new.variables.person_time, **dict.fromkeys(nodes, column)})

    def with_family(self, column: str, family: str) -> Self:
        """A column that was left out becomes a node. A time to event needs its follow-up first."""
        require_choice("family", family, FAMILIES)
        own = FAMILIES[family]
        if own.followed_up and column not in self.design.follow_up:
            offered = (one.design.follow_up.get(column) for one in self.preparation.evidence)
            if times := next(filter(None, offered), None):
                return self.with_follow_up(column, times)
            raise InputError(f'To make "{column}" a time to event, choose its follow-up time.')
        new = self if self.role(column) in MODELLED else self._without_role(column)
        new = new if own.followed_up else new.without_follow_up(column)
        if column == new.design.case_control:
            new = new._settled() if family == "binomial" else new._without_cases()
        chosen = new.variables.with_family(column, family)
        if own.ordered or not own.categorical:
            chosen = chosen.with_recode(column, reference=None)
        new = self._with(chosen)._with_possible_forms(column)
        return new if own.count else new._without_person_time(column)

    def with_follow_up(self, status: str, times: Sequence[str], event: str | None = None) -> Self:
        """Make `status` a time to event. `times` are the exit, or the entry and the exit.

        Without an `event` it keeps the one that it had, or else gets the likely one.
        """
        if len({status, *times}) != len(times) + 1 or len(times) not in (1, 2):
            raise InputError("Follow-up needs a status and one or two times, in different columns.")
        self.catalogue.require([status, *times], "part of follow-up")
        event = event or self.design.events.get(status)
        former = self.design.follow_up.get(status, ())
        new = self._settled()._without_role(status)._without_person_time(status)
        for time in times:
            if new.role(time) != "follow-up":
                new = new._without_role(time)._without_person_time(time)
        if event is None:
            columns = {name: new.preparation.column(name) for name in (status, times[-1])}
            if len(columns[status].tally.values) < 2:
                raise InputError(f'"{status}" has one value, so it cannot tell who had the event.')
            scene = Scene(columns, {}, new.preparation.eligible, new.variables, {})
            event = likely_event(scene, status, times[-1])[0]
        chosen = new.variables.with_family(status, None).with_recode(status, reference=None)
        new = self._with(chosen)._set(
            follow_up={**chosen.follow_up, status: tuple(times)},
            events={**chosen.events, status: event},
        )
        unused = [time for time in former if new.role(time) != "follow-up"]
        return new._leaving_out(*unused)._with_possible_forms(status)

    def without_follow_up(self, status: str) -> Self:
        """It and its times become ordinary columns, and are not paired again."""
        if status not in self.design.follow_up:
            return self
        chosen = self._settled().variables
        return self._with(chosen.with_family(status, None))._set(
            follow_up={node: times for node, times in chosen.follow_up.items() if node != status},
            events={node: event for node, event in chosen.events.items() if node != status},
        )

    def _with(self, variables: Variables) -> Self:
        return type(self)(self.catalogue, variables)

    def _set(self, **settings: Any) -> Self:
        return self._with(replace(self.variables, **settings))

    def _settled(self) -> Self:
        return self._with(self.variables.with_design(self.design))

    def _leaving_out(self, *columns: str) -> Self:
        return self._set(exclude=tuple(sorted({*self.variables.exclude, *columns})))

    def _likely_status(self, time: str) -> str:
        nodes = [name for name in self.catalogue.names if self.role(name) == "node"]
        free = {n: self.preparation.column(n) for n in nodes if n not in self.design.follow_up}
        pairs = (pair for one in self.preparation.evidence for pair in one.design.follow_up.items())
        offered = [status for status, times in pairs if time in times]
        if status := next((n for n in [*offered, *likely_statuses(free)] if n != time), None):
            return status
        raise InputError(f'To make "{time}" a follow-up time, choose the status at its end.')

    def _holding(self, column: str, role: str) -> Self:
        new = self if self.design == self.variables.design else self._settled()
        if role == "matched set" and new.design.case_control is None:
            offered = (one.design for one in self.preparation.evidence)
            if (own := next((one for one in offered if one.matched == column), None)) is None:
                raise InputError("Choose the column that tells cases from controls first.")
            new = new._without_role(str(own.case_control))
            new = new._with(new.variables.filled_in(replace(own, matched=None)))
        for other, setting in HELD_BY_ONE.items():
            holder = getattr(new.variables, setting)
            if holder and (other == role or conflicts({role, other})):
                new = new._set(**{setting: None})._leaving_out(holder)
        return new._set(**{HELD_BY_ONE[role]: column})

    def _without_role(self, column: str, stays: bool = False) -> Self:
        """A status `stays` one while it is merely left out, so that its time is no node."""
        design = self.design
        suggested = self.preparation.roles.get(column) and design != self.variables.design
        part = column in design.follow_up or column == design.case_control
        combined = design.derived.get(design.group or "")
        inside = combined is not None and column == combined.sources[-1]
        new = self._settled() if suggested or part or inside else self
        for status, times in design.follow_up.items():
            if column in times or (
                column == status and not stays and self.role(column) != "ignore"
            ):
                new = new.without_follow_up(status)
        new = new._without_cases() if column == design.case_control else new
        old = new.variables
        return new._set(
            exclude=tuple(name for name in old.exclude if name != column),
            adjust=tuple(name for name in old.adjust if name != column),
            person_time={node: at for node, at in old.person_time.items() if at != column},
            **{name: None for name in HELD_BY_ONE.values() if getattr(old, name) == column},
        )

    def _without_cases(self) -> Self:
        design = self.design
        events = {node: one for node, one in design.events.items() if node != design.case_control}
        new = self._settled()._set(case_control=None, matched=None, events=events)
        return new._leaving_out(*filter(None, [design.matched]))

    def _without_person_time(self, node: str) -> Self:
        """A person-time column that no node has any more is left out, and does not become one."""
        kept = dict(self.variables.person_time)
        if (column := kept.pop(node, None)) is None:
            return self
        new = self._set(person_time=kept)
        return new if column in kept.values() else new._leaving_out(column)

    def _with_possible_forms(self, column: str) -> Self:
        """Without a curve or an interaction that its family cannot have."""
        chosen = self.variables
        if column not in chosen.shaped:
            return self
        own = FAMILIES[self.family(column) or "gaussian"]
        straight = own.followed_up or (own.categorical and not own.ordered)
        curves = chosen.curves
        if straight and not isinstance(curves, str):
            curves = tuple(name for name in curves if name != column)
        pairs = (pair for pair in chosen.interactions if not (own.followed_up and column in pair))
        return self._set(curves=curves, interactions=tuple(pairs))
