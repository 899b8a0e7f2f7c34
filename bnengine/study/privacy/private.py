"""Finding the values that could single a person out, while the rows are there to tell."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np

from bnengine.arrays import Floats
from bnengine.data.dataset import Dataset
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.profiling.numbers import parse_levels, spell
from bnengine.data.profiling.profile import Profile
from bnengine.data.profiling.recode import Filter
from bnengine.data.variables import Variables
from bnengine.study.analysis import Analysis

FEW = 5
"""A level or a count of fewer people than this is masked."""
UNDER_FEW = f"<{FEW}"

Rows = Mapping[str, Mapping[str, int]]
"""By column and value, a row that has the value, counted from 1; 0 if none has it as it stands."""


@dataclass(frozen=True)
class Private:
    """`identifying` values are never shared, and `rare` ones only if the user says so."""

    identifying: Rows = field(default_factory=dict)
    rare: Rows = field(default_factory=dict)

    def __or__(self, other: "Private") -> "Private":
        return Private(joined(self.identifying, other.identifying), joined(self.rare, other.rare))


def joined(first: Rows, second: Rows) -> Rows:
    return {name: {**first.get(name, {}), **second.get(name, {})} for name in {**first, **second}}


def with_values(analysis: Analysis, swap: Callable[[str, str], str]) -> Analysis:
    """The analysis with `swap(column, value)` in the place of each value of the data that it names.

    A setting that can hold such a value has to be listed here.
    """

    def swapped(column: str, part: Any) -> Any:
        if isinstance(part, Mapping):
            return {swap(column, old): swap(column, new) for old, new in part.items()}
        if isinstance(part, tuple):
            return tuple(swapped(column, one) for one in part)
        return swap(column, part) if isinstance(part, str) else part

    def inside(setting: Any, column: str, names: Iterable[str]) -> Any:
        return replace(setting, **{name: swapped(column, vars(setting)[name]) for name in names})

    old = analysis.variables
    recodes = {name: inside(one, name, vars(one)) for name, one in old.recodes.items()}
    filters = tuple(inside(one, one.column, ["keep"]) for one in old.filters)
    questions = (inside(one, one.exposure, ["baseline", "value"]) for one in analysis.questions)
    events = {name: swap(name, value) for name, value in old.events.items()}
    variables = replace(old, recodes=recodes, filters=filters, events=events)
    return replace(analysis, variables=variables, questions=tuple(questions))


def find_private(analysis: Analysis, catalogue: Catalogue, data: Dataset | None = None) -> Private:
    """Among the values that the settings name and, given their `data`, the levels in use."""
    people = None
    if data:  # What was suggested is as private as what was given.
        analysis = replace(analysis, variables=analysis.variables.filled_in(data.design))
        if data.group and data.repeated_measures:
            whole = catalogue.with_derived(data.design.derived, analysis.variables.recodes)
            people = whole.column(data.group).values
    variables, identifying = analysis.variables, {}
    rare: dict[str, dict[str, int]] = {}
    for name, values in _mentioned(analysis).items():
        if name not in catalogue.names:
            continue
        column, recode = catalogue.column(name), variables.recode(name)
        held = _holders(column, values, people)
        # The names of merged levels, blanks and cut groups are the user's words, and in no row.
        own_words = {
            *recode.merge.values(),
            recode.blank,
            *([recode.reference] if recode.cuts else []),
        }
        held = {value: one for value, one in held.items() if one[0] or value not in own_words}
        if _is_private(name, variables, catalogue):
            identifying[name] = {value: row for value, (row, _) in held.items()}
        # Such as 999: a code that stands for no one's value, or one that no one has.
        codes = {one for one in recode.missing if column.kind == "number" or not held[one][0]}
        rare[name] = {v: row for v, (row, n) in held.items() if n < FEW and v not in codes}
    for rule in variables.filters:
        # A threshold on time at risk is a criterion of the study; one on an identifier is not.
        if rule.column in catalogue.names and _identifies(rule.column, variables, catalogue):
            own = identifying.setdefault(rule.column, {})
            own.update(_rows_at_bounds(rule, catalogue))
    for name, levels in _rare_levels(data).items() if data else ():
        held = _holders(catalogue.column(name), levels) if name in catalogue.names else {}
        rare.setdefault(name, {}).update({level: held.get(level, (0,))[0] for level in levels})
    for name, lost, *_ in data.lost_levels if data else ():  # A note names them.
        held = (
            _holders(catalogue.column(name), list(lost), people) if name in catalogue.names else {}
        )
        rare.setdefault(name, {}).update({v: row for v, (row, n) in held.items() if 0 < n < FEW})
    return Private(*({n: rows for n, rows in one.items() if rows} for one in (identifying, rare)))


def _mentioned(analysis: Analysis) -> dict[str, list[str]]:
    values = defaultdict(list)

    def note(column: str, value: str) -> str:
        values[column].append(value)
        return value

    # A question names only levels in use, and `_rare_levels` looks at those.
    with_values(replace(analysis, questions=()), note)
    return values


def _rows_at_bounds(rule: Filter, catalogue: Catalogue) -> dict[str, int]:
    """An identifier may have left the table. The nearest that is kept then draws the same line."""
    column, rows = catalogue.column(rule.column), {}
    for bound, inwards in (rule.minimum, 1), (rule.maximum, -1):
        if bound is None:
            continue
        row, _ = _holders(column, [spell(bound)])[spell(bound)]
        if (
            not row
            and column.kind == "number"
            and catalogue.suggestion(column).cause == "identifier"
        ):
            distances = inwards * (column.values - bound)
            row = int(np.where(distances >= 0, distances, np.inf).argmin()) + 1
        rows[spell(bound)] = row
    return rows


def _rare_levels(data: Dataset) -> dict[str, list[str]]:
    rare = {}
    for name, column in data.columns.items():
        if column.levels:
            people = (data.people_in(column.values == at) for at in range(len(column.levels)))
            rare[name] = [level for level, n in zip(column.levels, people, strict=True) if n < FEW]
    return {name: levels for name, levels in rare.items() if levels}


def _identifies(name: str, variables: Variables, catalogue: Catalogue) -> bool:
    suggestion = catalogue.suggestion(catalogue.column(name))
    named = suggestion.aside and suggestion.role != "weight"
    labels = variables.group, variables.matched, variables.psu
    return named or suggestion.role == "cluster" or name in labels


def _is_private(name: str, variables: Variables, catalogue: Catalogue) -> bool:
    """Whether no value of this column may be shared, however many have it."""
    sparse = catalogue.is_sparse(name) and name not in variables.families
    no_node = sparse or name in (*variables.exclude, *variables.adjust)
    unused_names = no_node and len(catalogue.column(name).levels) > 2
    times = *variables.person_time.values(), *chain(*variables.follow_up.values())
    design = name in (variables.weights, *times)
    return _identifies(name, variables, catalogue) or unused_names or design


def _holders(
    column: Profile, values: list[str], people: Floats | None = None
) -> dict[str, tuple[int, int]]:
    """For each value, the first row that has it and how many have it; (0, 0) if none does.

    Where rows repeat, `people` tells whose each is.
    """
    if not values:
        return {}
    code_of = {level: float(code) for code, level in enumerate(column.levels)}
    numeric = column.kind == "number"
    wanted = parse_levels(values).tolist() if numeric else [code_of.get(v, -1.0) for v in values]
    rows = np.flatnonzero(np.isin(column.values, wanted))
    codes, first, counts = np.unique(column.values[rows], return_index=True, return_counts=True)
    if people is not None:
        pairs = np.unique([column.values[rows], np.nan_to_num(people[rows], nan=-np.inf)], axis=1)
        counts = np.unique(pairs[0], return_counts=True)[1]
    holders = zip((rows[first] + 1).tolist(), counts.tolist(), strict=True)
    found = dict(zip(codes.tolist(), holders, strict=True))
    return {value: found.get(code, (0, 0)) for value, code in zip(values, wanted, strict=True)}
