"""Keeping identifiers and cluster names out of the filters and recodes that are shared.

Such a value is replaced by the number of a row that has it. That tells a reader nothing, and
whoever has the data gets the value back.
"""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.profiling.numbers import parse_levels, spell
from bnengine.data.profiling.profile import Profile
from bnengine.data.profiling.recode import Filter, Recode
from bnengine.data.variables import Variables
from bnengine.errors import InputError
from bnengine.study.analysis import Analysis
from bnengine.study.study import Study

STAND_IN = re.compile(r"‹(value|minimum|maximum) in row (\d{1,9})›")
_BOUNDS = "minimum", "maximum"
_Swap = Callable[[str, tuple[str, ...]], dict[str, str]]


def shareable(study: Study, analysis: Analysis, fingerprint: str) -> Analysis:
    """An analysis of the study, made for the table with this fingerprint, with values withheld."""
    variables = analysis.variables
    if fingerprint != study.fingerprint:
        tables = (
            run.result.problem.data.table
            for run in study.runs
            if run.fingerprint == fingerprint and run.result.problem
        )
        table = next(tables, None)
        hidden = _blanked(variables) if table is None else withhold(variables, Catalogue(table))
        return replace(analysis, variables=hidden)
    if study.table is None:  # Opened from a project without rows, where this was done already.
        return analysis
    return replace(analysis, variables=withhold(variables, study.catalogue()))


def withhold(variables: Variables, catalogue: Catalogue) -> Variables:
    def identifies(name: str) -> bool:
        suggestion = catalogue.suggestion(catalogue.column(name))
        named = suggestion.aside and suggestion.role != "weight"
        return named or suggestion.role == "cluster" or name == variables.group

    def swap(name: str, values: tuple[str, ...]) -> dict[str, str]:
        if name not in catalogue.names:
            return {}
        column = catalogue.column(name)
        sparse = catalogue.is_sparse(name) and name not in variables.families
        no_node = sparse or name in (*variables.exclude, *variables.adjust)
        unused_names = no_node and len(column.levels) > 2
        design = name in (variables.weights, *variables.person_time.values())
        rows = _first_rows(column, values) if identifies(name) or unused_names or design else {}
        return {value: f"‹value in row {row}›" for value, row in rows.items()}

    def bounds(rule: Filter) -> Filter:
        """A threshold on time at risk is a criterion of the study; one on an identifier is not."""
        for bound in _BOUNDS:
            value = getattr(rule, bound)
            if value is not None and rule.column in catalogue.names and identifies(rule.column):
                for row in _first_rows(catalogue.column(rule.column), (spell(value),)).values():
                    keep = *rule.keep, f"‹{bound} in row {row}›"
                    rule = _changed(rule, keep, bound, None)
        return rule

    hidden = _swapped(variables, swap)
    return replace(hidden, filters=tuple(map(bounds, hidden.filters)))


def restore(variables: Variables, catalogue: Catalogue) -> Variables:
    """Undo `withhold`, given the same table."""

    def cell(name: str, row: str) -> str:
        catalogue.require([name], "having a filter or a recode")
        values = catalogue.column(name).values[int(row) - 1 : int(row)]
        if not len(values) or np.isnan(values[0]):
            raise InputError(f'A value of "{name}" that the analysis needs was not saved.')
        return catalogue.column(name).spelled(values)[0]

    def swap(name: str, values: tuple[str, ...]) -> dict[str, str]:
        found = filter(None, map(STAND_IN.fullmatch, values))
        return {one[0]: cell(name, one[2]) for one in found if one[1] == "value"}

    def bounds(rule: Filter) -> Filter:
        for one in filter(None, map(STAND_IN.fullmatch, rule.keep)):
            value = float(parse_levels([cell(rule.column, one[2])])[0])
            keep = tuple(other for other in rule.keep if other != one[0])
            rule = _changed(rule, keep, one[1], value)
        return rule

    shown = _swapped(variables, swap)
    return replace(shown, filters=tuple(map(bounds, shown.filters)))


def is_withheld(description: object) -> bool:
    """Whether a filter, a recode or anything that holds them has a stand-in for a value."""
    return bool(STAND_IN.search(repr(description)))


def _changed(rule: Filter, keep: tuple[str, ...], bound: str, value: float | None) -> Filter:
    bounds = {"minimum": rule.minimum, "maximum": rule.maximum, bound: value}
    return Filter(rule.column, keep, **bounds)


def _blanked(variables: Variables) -> Variables:
    """Without the table there is no telling what identifies, nor in which row it stands."""

    def swap(name: str, values: tuple[str, ...]) -> dict[str, str]:
        return {value: "‹value in row 0›" for value in values if not STAND_IN.fullmatch(value)}

    filters = [
        Filter(rule.column, rule.keep if (rule.minimum, rule.maximum) == (None, None) else ("",))
        for rule in variables.filters
    ]
    return _swapped(replace(variables, filters=tuple(filters)), swap)


def _swapped(variables: Variables, swap: _Swap) -> Variables:
    def texts(name: str, *values: str) -> tuple[str, ...]:
        new = swap(name, values) if values else {}
        return tuple(new.get(value, value) for value in values)

    def recode(name: str, old: Recode) -> Recode:
        merge = zip(texts(name, *old.merge), texts(name, *old.merge.values()), strict=True)
        reference = old.reference and texts(name, old.reference)[0]
        return replace(
            old, missing=texts(name, *old.missing), merge=dict(merge), reference=reference
        )

    return replace(
        variables,
        recodes={name: recode(name, old) for name, old in variables.recodes.items()},
        filters=tuple(replace(one, keep=texts(one.column, *one.keep)) for one in variables.filters),
    )


def _first_rows(column: Profile, values: tuple[str, ...]) -> dict[str, int]:
    """For each of the values that occur, the first row with it, counted from 1."""
    codes, rows = np.unique(column.values, return_index=True)
    row_of = dict(zip(codes.tolist(), (rows + 1).tolist(), strict=True))
    code_of = {level: float(code) for code, level in enumerate(column.levels)}
    wanted = parse_levels(values) if column.kind == "number" else map(code_of.get, values)
    return {one: row_of[code] for one, code in zip(values, wanted, strict=True) if code in row_of}
