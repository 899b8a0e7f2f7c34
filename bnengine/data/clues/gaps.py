"""Gaps that are no accident: values that cannot exist, and columns that are mostly empty."""

from collections.abc import Iterator, Mapping, Sequence
from math import exp, lgamma
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from bnengine.arrays import Bools, Floats, Ints
from bnengine.data.profiling import words
from bnengine.data.profiling.profile import Profile
from bnengine.data.profiling.recode import Filter

# With more levels it is a list of farms or patients, and one of them may well lack a value.
_MOST_LEVELS = 12
_STRAY_ENTRIES = 0.05
_CHANCE = 1e-4
_FEW_ROWS = 0.1
_MOST_ROWS, _MOST_CELLS = 20_000, 10_000_000


class Gate(NamedTuple):
    """The question that decides whether another column is filled in.

    Attributes:
        column: the name of that question.
        closed: its levels for which there is no value; empty if it is an age or an amount.
        recorded: the filter that keeps the rows which can have a value.
    """

    column: str
    closed: tuple[str, ...]
    recorded: Filter

    def describe(self) -> str:
        """In words, to follow "recorded only where"."""
        if self.closed and not 0 < len(self.recorded.keep) <= len(self.closed):
            return f'"{self.column}" is not ' + " or ".join(f'"{one}"' for one in self.closed)
        return self.recorded.describe()


class _Group(NamedTuple):
    column: Profile
    level: float
    rows: Bools


def gates(
    columns: Sequence[Profile],
    questions: Sequence[Profile],
    rows: Bools,
    no_answers: Mapping[str, tuple[str, ...]],
) -> dict[str, Gate]:
    """For each of `columns` that is recorded only for cases or behind a skip question, its gate.

    A gate is a level of one of `questions`, or a range of ages, in which at most one row in
    twenty has a value, which is far fewer than chance would leave. Only `rows` are looked at.
    A few rows that lack many columns are taken for non-response, and are no gate.
    `no_answers` are each question's missing codes: who skips one question may skip the next.
    """
    columns = [column for column in columns if column.n_missing]
    if not columns:
        return {}
    some = _sample(rows, len(columns) + 3 * len(questions))
    groups = [
        group
        for question in sorted(questions, key=lambda one: (one.n_missing, one.name))
        for group in _groups(question, some, no_answers.get(question.name, ()))
    ]
    present = np.array([~column.missing[some] for column in columns])
    members = _as_bits(np.array([group.rows for group in groups], bool).reshape(-1, len(some)))
    words_first = np.ascontiguousarray(members.T)  # Long lines are summed more quickly.
    filled = np.array(
        [
            np.bitwise_count(words_first & one[:, None]).sum(axis=0, dtype=np.int16)
            for one in _as_bits(present)
        ]
    )
    sizes = np.bitwise_count(members).sum(axis=1)
    ages = [one for one in questions if one.kind == "number" and words.names_age(one.name)]
    empty = filled <= _STRAY_ENTRIES * sizes
    # A few people who lack much of the study did not turn up, and their values do exist.
    absent = (sizes < _FEW_ROWS * len(some)) & (empty.sum(axis=0) >= max(3, len(questions) / 4))
    found = {}
    for column, has_value, counts, lacking in zip(
        columns, present, filled, empty & ~absent, strict=True
    ):
        closed: dict[str, list[_Group]] = {}
        for at in np.flatnonzero(lacking):
            chance = _chance(has_value, sizes[at], counts[at]) * len(groups)
            if groups[at].column.name != column.name and chance < _CHANCE:
                closed.setdefault(groups[at].column.name, []).append(groups[at])
        candidates = [one for same in closed.values() for one in _by_level(same, some, has_value)]
        candidates += [one for age in ages for one in _by_age(age, column, some, has_value)]
        if candidates:
            found[column.name] = max(candidates, key=lambda one: one[0])[1]
    return found


def mostly_empty(columns: Sequence[Profile], rows: Bools) -> set[str]:
    """The columns with values in under half of these rows, and of those that other columns fill.

    Where most columns are filled in for the same few rows, those rows are the study.
    """
    everyone = rows.all()
    present = {
        one.name: len(rows) - one.n_missing if everyone else np.count_nonzero(rows & ~one.missing)
        for one in columns
    }
    fullest = sorted(present.values())[-2:][0] if present else 0
    sparse = [one for one in columns if 2 * present[one.name] < fullest]
    usual = np.median(list(present.values())) if sparse else 0
    substudy = [one for one in sparse if 2 * present[one.name] >= usual]
    if 2 * usual < fullest and substudy:
        complete = rows & ~np.any([one.missing for one in substudy], axis=0)
        if np.count_nonzero(complete) >= 0.8 * usual:
            return {one.name for one in sparse} - {one.name for one in substudy}
    return {one.name for one in sparse}


def _as_bits(sets: Bools) -> npt.NDArray[np.uint64]:
    """Rows packed 64 to a word, so that a wide table's many overlaps are counted quickly."""
    padded = np.hstack([sets, np.zeros((len(sets), -sets.shape[1] % 64), bool)])
    return np.packbits(padded, axis=1).view(np.uint64)


def _sample(rows: Bools, width: int) -> Ints:
    chosen, most = np.flatnonzero(rows), int(np.clip(_MOST_CELLS // width, 2000, _MOST_ROWS))
    if len(chosen) <= most:
        return chosen
    # At random, since every fourth row may be a fourth visit.
    return chosen[np.unique(np.random.default_rng(0).integers(0, len(chosen), most))]


def _groups(question: Profile, some: Ints, no_answers: tuple[str, ...]) -> Iterator[_Group]:
    levels = question.outline.values
    if (
        is_amount := len(levels) > _MOST_LEVELS
    ):  # Of an amount, only "none" is an answer that skips.
        levels = levels[:1] if question.kind == "number" and levels[0] == 0 else levels[:0]
    values = question.values[some] if len(levels) else levels
    if no_answers:
        levels = levels[[name not in no_answers for name in question.spelled(levels)]]
    for level in levels.tolist():
        rows = values == level
        if not is_amount or rows.mean() >= _FEW_ROWS:
            yield _Group(question, level, rows)


def _chance(has_value: Bools, size: float, filled: float) -> float:
    """That a group of this size, drawn at random, has just so few values."""

    def log_choose(n: float, k: float) -> float:
        return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)

    rows, values = len(has_value), int(np.count_nonzero(has_value))
    size, filled = float(size), float(filled)
    if filled >= 0.2 * size * values / rows:  # Then the column is about as empty elsewhere.
        return 1.0
    ways = log_choose(values, filled) + log_choose(rows - values, size - filled)
    return exp(ways - log_choose(rows, size))


def _by_level(closed: list[_Group], some: Ints, has_value: Bools) -> Iterator[tuple[int, Gate]]:
    """The gaps that it accounts for, and the gate."""
    question, shut = closed[0].column, np.any([group.rows for group in closed], axis=0)
    others: Floats = question.values[some][has_value & ~shut]
    if not len(others := np.unique(others[~np.isnan(others)])):
        return
    if len(question.outline.values) > _MOST_LEVELS:
        recorded = Filter(question.name, minimum=float(question.outline.values[1]))
    else:
        recorded = Filter(question.name, tuple(question.spelled(others)))
    levels = tuple(question.spelled(np.array([group.level for group in closed])))
    yield int(np.count_nonzero(shut & ~has_value)), Gate(question.name, levels, recorded)


def _by_age(
    age: Profile, column: Profile, some: Ints, has_value: Bools
) -> Iterator[tuple[int, Gate]]:
    """Surveys put some questions only to adults, and others only to children."""
    years = age.values[some]
    asked = years[has_value & ~np.isnan(years)]
    if age.name == column.name or not len(asked):
        return
    young, old = years < asked.min(), years > asked.max()
    shut = [
        rows.mean() >= _STRAY_ENTRIES and _chance(has_value, rows.sum(), 0) < _CHANCE**2
        for rows in (young, old)
    ]
    if any(shut):
        ends = float(np.floor(asked.min())), float(np.ceil(asked.max()))  # No one's exact age.
        low, high = (end if closed else None for end, closed in zip(ends, shut, strict=True))
        gaps = np.count_nonzero((young & shut[0]) | (old & shut[1]))
        yield int(gaps), Gate(age.name, (), Filter(age.name, minimum=low, maximum=high))
