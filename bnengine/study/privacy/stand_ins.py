"""Settings that work without naming a private value.

Such a value is replaced by the number of a row that has it. That tells a reader nothing, and
whoever has the data gets the value back.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.profiling.numbers import parse_levels, spell
from bnengine.data.profiling.recode import Filter
from bnengine.errors import InputError
from bnengine.study.analysis import Analysis
from bnengine.study.privacy.private import Private, Rows, joined, with_values

STAND_IN = re.compile(r"‹(value|minimum|maximum) in row (\d{1,9})›")
_BOUNDS = "minimum", "maximum"


class WithheldError(InputError):
    """Settings with stand-ins were given other rows than their own."""


def withhold(analysis: Analysis, private: Private) -> Analysis:
    """The analysis with a stand-in for each private value."""
    rows, variables = joined(private.rare, private.identifying), analysis.variables
    stand_ins = {}
    for name in rows.keys() - variables.derived.keys():  # Those have only yes and no.
        own = rows[name]
        known = {value: f"‹value in row {row}›" for value, row in own.items()}
        recode = variables.recode(name)
        if recode.cuts and recode.reference:  # It names a group, which the cuts show anyway.
            known.pop(recode.reference, None)
        merged = {}
        for number, level in enumerate(
            dict.fromkeys([*recode.merge.values(), recode.blank or ""]), 1
        ):
            if own.get(level) == 0:  # The user's name for a rare level: no row can give it back.
                merged[level] = f"‹renamed level {number}›"
            elif level not in own:
                merged[level] = in_merged_name(level, recode.merge, known)
        stand_ins[name] = known | merged

    def bounds(rule: Filter) -> Filter:
        own = private.identifying.get(rule.column, {})
        for bound in _BOUNDS:
            if row := own.get(spell(vars(rule)[bound])):
                rule = _changed(rule, (*rule.keep, f"‹{bound} in row {row}›"), bound, None)
        return rule

    hidden = with_values(analysis, lambda name, value: stand_ins.get(name, {}).get(value, value))
    filters = tuple(map(bounds, hidden.variables.filters))
    return replace(hidden, variables=replace(hidden.variables, filters=filters))


def in_merged_name(level: str, merge: Mapping[str, str], others: Mapping[str, str]) -> str:
    """A merged level is often named after its parts, as "a or b". Those in `others` are swapped."""
    parts = [old for old, new in merge.items() if new == level and old in others]
    if not parts:
        return level
    any_part = "|".join(map(re.escape, sorted(parts, key=len, reverse=True)))
    return re.sub(rf"(?<!\w)({any_part})(?!\w)", lambda found: others[found[0]], level)


def restore(analysis: Analysis, catalogue: Catalogue) -> tuple[Analysis, Rows]:
    """Undo `withhold`, given the same table. With the analysis come the values that were put in."""
    restored: dict[str, dict[str, int]] = defaultdict(dict)

    def cell(name: str, stand_in: re.Match[str]) -> str:
        row = int(stand_in[2])
        column = catalogue.column(name) if name in catalogue.names else None
        if column is None or not 0 < row <= len(column.values) or np.isnan(column.values[row - 1]):
            return stand_in[0]  # The variables are then refused, with the setting named.
        (value,) = column.spelled(column.values[row - 1 : row])
        restored[name][value] = row
        return value

    def bounds(rule: Filter) -> Filter:
        for found in filter(None, map(STAND_IN.fullmatch, rule.keep)):
            if found[1] in _BOUNDS:
                keep = tuple(other for other in rule.keep if other != found[0])
                value = float(parse_levels([cell(rule.column, found)])[0])
                rule = _changed(rule, keep, found[1], value)
        return rule

    filters = tuple(map(bounds, analysis.variables.filters))
    bounded = replace(analysis, variables=replace(analysis.variables, filters=filters))
    shown = with_values(bounded, lambda name, text: STAND_IN.sub(lambda one: cell(name, one), text))
    return shown, dict(restored)


def pieces(text: str) -> list[str | int]:
    """A text as its plain parts and, in the place of each stand-in, the number of the row."""
    parts = STAND_IN.split(text)
    return [int(one) if at % 3 else one for at, one in enumerate(parts) if one and at % 3 != 1]


def has_stand_ins(analysis: Analysis) -> set[str]:
    """The columns whose settings have one."""
    columns = set()

    def note(column: str, value: str) -> str:
        if STAND_IN.search(value):
            columns.add(column)
        return value

    with_values(analysis, note)
    return columns


def _changed(rule: Filter, keep: tuple[str, ...], bound: str, value: float | None) -> Filter:
    bounds = {"minimum": rule.minimum, "maximum": rule.maximum, bound: value}
    return Filter(rule.column, keep, **bounds)
