"""New rows, written as the study's table was, encoded by the study's recodes and levels."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np
import pandas as pd

from bnengine.arrays import Floats
from bnengine.data.clues import choices
from bnengine.data.column import Column
from bnengine.data.dataset import Dataset
from bnengine.data.designs.roles import offset
from bnengine.data.preparing.encode import misfits, refuse_rows
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.profiling.derived import Derived
from bnengine.data.profiling.numbers import spell
from bnengine.data.profiling.profile import Profile
from bnengine.data.profiling.recode import Recode
from bnengine.errors import InputError, listing
from bnengine.families import FAMILIES

_ADVICE = "Correct that value, or leave it empty."


class Rows(NamedTuple):
    """Columns and the logs of person-time, with NaN where unknown. `absent` ones are left out."""

    size: int
    columns: Mapping[str, Column]
    offsets: Mapping[str, Floats]
    absent: tuple[str, ...] = ()


def encode_rows(data: Dataset, frame: pd.DataFrame, skipped: Collection[str] = ()) -> Rows:
    """Encode all of the data's variables but the `skipped` ones. Filters do not apply.

    Raises:
        InputError: a level is new, a number does not fit its family, a column seems misspelled,
            or no column is known at all.
    """
    table = _NewTable(data, frame)
    wanted = [name for name in data.columns if name not in skipped]
    columns = {name: one for name in wanted if (one := table.encoded(name))}
    offsets = {}
    for node, name in data.person_time.items():
        if time := table.column(name):
            offsets[node] = np.full(len(frame), np.nan)
            offsets[node][~time.missing] = offset(time.as_numbers, ~time.missing)
    strangers = {name.lower(): name for name in table.names if name not in data.table_columns}
    for name in table.absent:
        if similar := get_close_matches(name.lower(), strangers, 1, 0.8):
            raise InputError(
                f'The new rows have no column "{name}", but they have "{strangers[similar[0]]}". '
                "Rename that column or, if it is something else, leave it out."
            )
    if wanted and not columns:
        raise InputError(
            f"The new rows have none of the columns {listing(wanted)}, but only "
            f"{listing(table.names) or 'an index'}. Name them as in the study's table."
        )
    return Rows(len(frame), columns, offsets, tuple(table.absent))


class _NewTable:
    def __init__(self, data: Dataset, frame: pd.DataFrame) -> None:
        self._data, self._new, self._old = data, Catalogue(frame), Catalogue(data.table)
        self._recodes: Mapping[str, Recode] = data.arguments["recodes"]
        self.names = self._new.names
        self.absent: dict[str, None] = {}

    def encoded(self, name: str) -> Column | None:
        known, column = self._data.columns[name], self.column(name)
        family = FAMILIES[known.family]
        if column is None:
            return None
        if family.followed_up:
            return self._followed(column)
        if known.levels:
            return replace(known, values=_codes(column, known.levels))
        column = column.as_numbers
        rule = f"is {family.title}, which needs {family.needs or 'finite numbers'}"
        refuse_rows(column, misfits(column, known.family), rule, _ADVICE)
        return replace(known, values=column.values)

    def column(self, name: str) -> Profile | None:
        """Recoded, if the new rows have it or what it is derived from."""
        rule: Derived | None = self._data.arguments["derived"].get(name)
        if name in self.names:
            column = self._new.column(name)
        elif rule and set(rule.sources) <= set(self.names):
            column = self._derived(name, rule)
        else:
            self.absent[name] = None
            return None
        recode = self._recodes.get(name, Recode())
        # A result such as "<5" stands for the number that it did in the study.
        limits = {text: spell(one) for text, one in self._data.censored.get(name, {}).items()}
        merge = {old: new for old, new in recode.merge.items() if old != recode.blank}
        merge = {old: new for old, new in (limits | merge).items() if column.holds((old,)).any()}
        blank = recode.blank and recode.merge.get(recode.blank, recode.blank)
        return replace(recode, merge=merge, blank=blank, order=()).apply(column)

    def _derived(self, name: str, rule: Derived) -> Profile:
        def sources(table: Catalogue) -> list[Profile]:
            codes = (Recode(self._recodes.get(one, Recode()).missing) for one in rule.sources)
            return list(map(table.column, rule.sources, codes))

        new = sources(self._new)
        if rule.kind == "time" and self._old.names:
            rule = replace(rule, day_first=rule.reads_day_first(sources(self._old)))
        if rule.kind == "choice":
            listed = choices.split(new[0].as_levels).values()
            if not any(rule.option in options for options in listed):
                return Profile(name, "factor", np.where(new[0].missing, np.nan, 0.0), ("no",))
        return rule.apply(name, new)

    def _followed(self, status: Profile) -> Column | None:
        name = status.name
        found = [self.column(one) for one in self._data.follow_up[name]]
        times = [one.as_numbers for one in found if one]
        if len(times) < len(found):
            return None
        if name in self._old.names:  # Any other value would silently count as censored.
            old = self._old.column(name, self._recodes.get(name))
            _codes(status, tuple(old.spelled(old.tally.values)))
        entry = times[0].values if len(times) > 1 else np.zeros(len(status.values))
        rule = "is the end of follow-up, which cannot be before its start"
        refuse_rows(times[-1], times[-1].values < entry, rule, _ADVICE)
        unknown = status.missing | np.isnan(times[-1].values - entry)
        values = np.where(unknown, np.nan, status.holds((self._data.events[name],)))
        entry = entry if len(times) > 1 else entry - np.inf
        family = self._data.columns[name].family
        return Column(family, values, times=np.column_stack([entry, times[-1].values]))


def _codes(column: Profile, levels: tuple[str, ...]) -> Floats:
    codes = np.full(len(column.values), np.nan)
    for code, level in enumerate(levels):
        codes[column.holds((level,))] = code
    if (new := np.isnan(codes) & ~column.missing).any():
        row = int(new.argmax())
        raise InputError(
            f'"{column.name}" is {listing(column.spelled(column.values[[row]]))} in row {row + 1}, '
            f"but in the study it is only {listing(levels)}. Use one of those, or leave it empty."
        )
    return codes
