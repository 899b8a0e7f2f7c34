"""Checking that a column's values fit its family, and encoding them."""

import numpy as np

from bnengine.arrays import Bools, Floats
from bnengine.data import limits
from bnengine.data.column import Column
from bnengine.data.profiling.levels import natural_order
from bnengine.data.profiling.numbers import spell
from bnengine.data.profiling.profile import Profile
from bnengine.data.profiling.tally import Tally, tally
from bnengine.data.profiling.words import event_comes_first
from bnengine.errors import InputError, listing
from bnengine.families import FAMILIES
from bnengine.families.base import Response

# Sums of squares of anything larger overflow.
_LARGEST = 1e100


def refuse_rows(column: Profile, wrong: Bools, rule: str, advice: str) -> None:
    """Name the first of the rows that break a rule, counting from 1."""
    if wrong.any():
        row, others = int(wrong.argmax()), int(wrong.sum()) - 1
        more = f" ({others:,} more like it)" if others else ""
        value = spell(column.values[row])
        raise InputError(f'"{column.name}" {rule}, but row {row + 1} is {value}{more}. {advice}')


def misfits(column: Profile, family: str) -> Bools:
    """The rows whose number this family cannot take."""
    values = column.values
    wrong = (values > _LARGEST) | (values < max(FAMILIES[family].lowest, -_LARGEST))
    return wrong | (values > np.floor(values)) if FAMILIES[family].count else wrong


def suited(column: Profile, suggested: str, rows: Bools) -> str:
    """The suggested family or, if these rows lack the values that it needs, the nearest one."""
    own = FAMILIES[suggested]
    if not own.categorical and suggested not in ("lognormal", "two_part"):
        return suggested
    values = (column.tally if rows.all() else tally(column.values[rows])).values
    if own.categorical:
        return "binomial" if len(values) == 2 else suggested if own.ordered else "multinomial"
    if values[0] > 0:
        return "lognormal"
    return "two_part" if values[0] == 0 and len(values) > 2 else "gaussian"


def encode_numbers(column: Profile, family: str, rows: Bools, logged: bool) -> Column:
    values = _taken(column.values, rows)
    own = FAMILIES[family]
    lowest, highest = np.fmin.reduce(values), np.fmax.reduce(values)
    ordinary = lowest >= max(own.lowest, -_LARGEST) and highest <= _LARGEST
    if own.count or not ordinary:
        wrong = misfits(column, family) & rows
        infinite = wrong & misfits(column, "gaussian")
        if logged and infinite.any():
            raise InputError(
                f'"{column.name}" has no logarithm in row {infinite.argmax() + 1}, which is zero '
                "or less. Add a constant first, or filter such rows out."
            )
        advice = "Correct that value or declare it missing."
        refuse_rows(column, infinite, "has to hold finite numbers of ordinary size", advice)
        refuse_rows(column, wrong, f"is {own.title}, which needs {own.needs}", own.otherwise)
    for piece in own.pieces(Response(values[~np.isnan(values)] if column.n_missing else values)):
        if len(piece.values) < 2 or piece.values.min() == piece.values.max():
            raise InputError(
                f'"{column.name}" is {own.title}, which needs both zeros and different values '
                "above zero. With no zeros, make it log-normal; with two values, binomial."
            )
    return Column(family, values)


def order_levels(column: Profile, found: Tally, natural: bool) -> list[str]:
    """The levels in `found`, the reference first, when none has been named.

    Unless the order is to be `natural`, text keeps the order that R would give it, but for pairs
    such as yes and no.
    """
    names = column.spelled(found.values)
    if column.arranged or column.kind == "number" or (natural and column.declared_ordered):
        return names
    if natural:
        return natural_order(names, found.counts.tolist())
    return names[::-1] if event_comes_first(names) else names


def encode_levels(
    column: Profile,
    family: str,
    rows: Bools,
    reference: str | None,
    natural: bool,
    frequencies: Floats | None,
    event: str | None = None,
) -> Column:
    """Levels that these rows lack are dropped. An `event` comes last."""
    values = _taken(column.values, rows)
    seen, counts = column.tally if len(values) == len(rows) else tally(values)
    if counts.sum() < np.count_nonzero(~np.isnan(values)):
        advice = "Correct that value or declare it missing."
        refuse_rows(column, np.isinf(column.values) & rows, "has to hold finite numbers", advice)
    if len(seen) > (2 if family == "binomial" else limits.LEVELS):
        raise InputError(_too_many(column, family, seen))
    names = column.spelled(seen)
    counted = Tally(seen, counts) if frequencies is None else tally(values, frequencies)
    ordered = FAMILIES[family].ordered
    levels = _ranked(column, names) if ordered else order_levels(column, counted, natural)
    for level, what in (None if ordered else reference, "reference level"), (event, "case"):
        if level is not None and level not in levels:
            raise InputError(
                f'"{level}" cannot be the {what} of "{column.name}": the rows used have '
                f"{listing(levels)}. Choose one of those."
            )
    levels = sorted(levels, key=lambda one: (one == event, ordered or one != reference))
    if levels != names or seen.tolist() != [*range(len(seen))]:
        codes = np.array([*map(levels.index, names), np.nan])  # NaN sorts last.
        values = codes[np.searchsorted(seen, values)]
    return Column(family, values, (*levels,))


def _ranked(column: Profile, names: list[str]) -> list[str]:
    """From lowest to highest."""
    if column.arranged or column.declared_ordered or column.kind == "number":
        return names
    if column.ranking is None:
        raise InputError(
            f'"{column.name}" is ordinal, but the order of its levels {listing(names)} is not '
            "known. Give it, as in Recode(order=[...]), or make it multinomial."
        )
    return [level for level in column.ranking.levels if level in names]


def _taken(values: Floats, rows: Bools) -> Floats:
    return values.copy() if rows.all() else values[rows]


def _too_many(column: Profile, family: str, seen: Floats) -> str:
    if family == "binomial":
        return (
            f'"{column.name}" is binomial, which needs two levels, but has {len(seen):,}: '
            f"{listing(column.spelled(seen[:1000]))}. Make it multinomial, merge levels, "
            "or declare a level missing."
        )
    return (
        f'"{column.name}" has {len(seen):,} levels, and a categorical variable can have '
        f"{limits.LEVELS}. Merge levels, make it the cluster, or leave it out."
    )
