"""The rows in use, and the columns and the design encoded for those rows."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from bnengine.arrays import Bools, Floats, Ints
from bnengine.data import limits, row_flow
from bnengine.data.column import Column
from bnengine.data.designs import roles
from bnengine.data.designs.follow_up import encode_follow_up
from bnengine.data.designs.sampling import Units, matched_sets, survey_units
from bnengine.data.forms import check_forms
from bnengine.data.preparing.casting import Casting
from bnengine.data.preparing.encode import encode_levels, encode_numbers, suited
from bnengine.data.profiling.profile import Profile
from bnengine.data.profiling.recode import UNCHANGED
from bnengine.data.row_flow import FlowLine, Hurdle, LostLevels
from bnengine.data.settings import HELD_BY_ONE
from bnengine.errors import InputError, listing
from bnengine.families import FAMILIES


class Encoded(NamedTuple):
    columns: dict[str, Column]
    clusters: Ints | None
    sets: Ints | None
    units: Units | None
    offsets: dict[str, Floats]


class Preparation(Casting):
    """`encoded` checks the values. It settles `rows` and `set_aside`, which the methods use."""

    rows: Bools
    set_aside: dict[str, str]
    _modelled: dict[str, tuple[Profile, str]]
    _steps: list[FlowLine]

    @cached_property
    def encoded(self) -> Encoded:
        """Raises InputError for a choice or a value that does not fit."""
        chosen = self.settings
        roles.refuse_combinations(set(self.roles.values()), chosen.case_control)
        self._choose_columns()
        self._categorical = [
            one for one, family in self._modelled.values() if FAMILIES[family].categorical
        ]
        self._choose_rows()
        if constant := [name for name in self._modelled if self._constant(name)]:
            for name in constant:
                self.set_aside[name] = "constant in the rows used"
                del self._modelled[name]
            self._choose_rows()
        for name, role in self.roles.items():
            if role in ("weight", "frequency"):
                roles.check_weights(self.column(name).as_numbers, role, self.rows)
        columns = dict(zip(self._modelled, self.each(self._encode, self._modelled), strict=True))
        if chosen.frequencies is None:
            roles.refuse_tallies(columns, {*chosen.families, *chosen.person_time})
        check_forms(columns, chosen.curves, chosen.interactions)
        offsets = {
            node: roles.offset(self.column(name).as_numbers, self.rows)
            for node, name in self.person_time().items()
        }
        return Encoded(columns, self._clusters(), self._sets(columns), self._units(), offsets)

    @cached_property
    def refusal(self) -> str:
        """Why the data cannot be encoded; empty if they can."""
        try:
            _ = self.encoded
        except InputError as error:
            return str(error)
        return ""

    def uses(self, name: str) -> bool:
        filtered = (rule.column for rule in self.settings.filters)
        return name in self._modelled or name in self._design_columns() or name in filtered

    def censored(self) -> dict[str, dict[str, float]]:
        """For each numeric column in use, the numbers that stand in for results such as "<5"."""
        numeric = [name for name, (column, _) in self._modelled.items() if column.kind == "number"]
        found = {name: self.before_transform(name).censored for name in numeric}
        return {name: numbers for name, numbers in found.items() if numbers}

    def lost_levels(self) -> list[LostLevels]:
        found = row_flow.lost_levels(self._categorical, self._required, self.eligible, self.rows)
        return [
            one._replace(named=one.column not in self.settings.adjust)
            for one in found
            if {*one.levels} - {*self.alone(one.column).missing_codes}
        ]

    def flow(self, incomplete: int) -> list[FlowLine]:
        return row_flow.with_incomplete(self._steps, incomplete)

    def followed(self) -> dict[str, tuple[str, ...]]:
        """The follow-up of the nodes. That of a column which is left out lies dormant."""
        return {n: times for n, times in self.settings.follow_up.items() if n in self._modelled}

    def person_time(self) -> dict[str, str]:
        return {n: time for n, time in self.settings.person_time.items() if n in self._modelled}

    def row_values(self, name: str | None) -> Floats | None:
        return None if name is None else self.column(name).as_numbers.values[self.rows]

    def _choose_columns(self) -> None:
        self._modelled, self.set_aside = {}, {}
        names = [n for n in self.catalogue.names if self.roles.get(n) in (None, "adjust for")]
        list(self.each(self.column, names))
        for name in names:
            if (family := self.family(name)) is None:
                self.set_aside[name] = self.suggestion(name).reason
            else:
                column, own = self.column(name), FAMILIES[family]
                numeric = not own.categorical and not own.followed_up
                self._modelled[name] = column.as_numbers if numeric else column, family
        for node in self.settings.person_time:
            family = self._modelled[node][1] if node in self._modelled else None
            roles.check_counted(node, self.roles.get(node), family)

    def _choose_rows(self) -> None:
        n_read = len(self.catalogue.table)
        limits.check_nodes(n_read, len(self._modelled.keys() - self.roles), self.set_aside)
        hurdles = self.filtering()
        for name in filter(None, (self.settings.weights, self.settings.frequencies)):
            if (zero := self.column(name).as_numbers.values == 0).any():
                hurdles.append(Hurdle(f'Zero "{name}"', name, zero, "zero"))
        for entry, exit in (times for times in self.followed().values() if len(times) == 2):
            instant = self.column(entry).as_numbers.values == self.column(exit).as_numbers.values
            if instant.any():
                hurdles.append(Hurdle(f'No time from "{entry}" to "{exit}"', exit, instant, "zero"))
        if self.settings.missing == "impute":
            hurdles += row_flow.blank_rows([column for column, _ in self._modelled.values()])
        self._required = self._without_gaps()
        hurdles += row_flow.missing_values(self._required)
        self.rows, self._steps = row_flow.follow_rows(n_read, hurdles)

    def _without_gaps(self) -> list[Profile]:
        """The columns in use, with gaps only where a gap costs its row."""
        chosen, required = self.settings, []
        for name, (column, family) in self._modelled.items():
            defining = FAMILIES[family].followed_up or name == chosen.case_control
            if chosen.missing == "complete" or defining:
                required.append(column)
            elif column.n_missing and (gate := self.gate(name)):  # Such values cannot exist.
                closed = column.missing & ~gate.recorded.passes(self.column(gate.column))
                required.append(replace(column, values=np.where(closed, np.nan, 0.0)))
        labels = chosen.group, chosen.matched, chosen.strata, chosen.psu
        for name in self._design_columns():
            required.append(self.column(name) if name in labels else self.column(name).as_numbers)
        return required

    def _design_columns(self) -> list[str]:
        named = [getattr(self.settings, setting) for setting in HELD_BY_ONE.values()]
        named += [*self.person_time().values(), *chain(*self.followed().values())]
        return [name for name in dict.fromkeys(named) if name is not None]

    def _constant(self, name: str) -> bool:
        column = self._modelled[name][0]
        for part in slice(100), slice(None):  # The first rows nearly always settle it.
            values = column.values[part][self.rows[part] & ~column.missing[part]]
            if (values != values[:1]).any():
                return False
        return name not in self.settings.follow_up

    def _encode(self, name: str) -> Column:
        chosen, (column, family) = self.settings, self._modelled[name]
        recode = chosen.recodes.get(name, UNCHANGED)
        if FAMILIES[family].followed_up:
            times = [self.column(one).as_numbers for one in chosen.follow_up[name]]
            return encode_follow_up(column, self.event(name), times, self.rows)
        if name not in chosen.families:
            family = suited(column, family, self.rows)
        if FAMILIES[family].categorical:
            natural, frequencies = self.is_natural(name), self.row_values(chosen.frequencies)
            event = chosen.events.get(name) if name == chosen.case_control else None
            return encode_levels(
                column, family, self.rows, recode.reference, natural, frequencies, event
            )
        if recode.reference is not None:
            raise InputError(
                f"{listing([name])} is {FAMILIES[family].title}, so it has no reference level. "
                "Make it categorical, or remove the reference level."
            )
        return encode_numbers(column, family, self.rows, recode.log)

    def _clusters(self) -> Ints | None:
        if (group := self.settings.group) is None:
            return None
        frequencies = self.row_values(self.settings.frequencies)
        n_rows = self.rows.sum() if frequencies is None else frequencies.sum()
        return roles.number_clusters(self.column(group), self.rows, round(n_rows))

    def _units(self) -> Units | None:
        names = self.settings.strata, self.settings.psu
        strata, psu = (self.column(name) if name else None for name in names)
        return survey_units(strata, psu, self.rows) if any(names) else None

    def _sets(self, columns: Mapping[str, Column]) -> Ints | None:
        """Checks the case column, and numbers any matched sets."""
        name, matched = self.settings.case_control, self.settings.matched
        if name is None:
            return None
        if name not in columns or name in self.roles or len(columns[name].levels) != 2:
            raise InputError(
                f'"{name}" tells cases from controls, so it has to be a node with two levels among '
                "the rows used. Include it and merge levels, or choose another column."
            )
        if matched is None:
            return None
        case = columns[name].levels[1]
        return matched_sets(self.column(matched), self.column(name), case, self.rows)
