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
    """The rows whose number a count, or else a Gaussian variable, cannot take."""
    values = column.values
    wrong = (values > _LARGEST) | (values < -_LARGEST)
    return wrong | (values < 0) | (values > np.floor(values)) if FAMILIES[family].count else wrong


def encode_numbers(column: Profile, family: str, rows: Bools, logged: bool) -> Column:
    values = _taken(column.values, rows)
    ordinary = values.min() >= -_LARGEST and values.max() <= _LARGEST
    if FAMILIES[family].count or not ordinary:
        wrong = misfits(column, family) & rows
        infinite = wrong & misfits(column, "gaussian")
        if logged and infinite.any():
            raise InputError(
                f'"{column.name}" has no logarithm in row {infinite.argmax() + 1}, which is zero '
                "or less. Add a constant first, or filter such rows out."
            )
        advice = "Correct that value or declare it missing."
        refuse_rows(column, infinite, "has to hold finite numbers of ordinary size", advice)
        rule = f"is {FAMILIES[family].title}, which needs whole numbers from 0"
        refuse_rows(column, wrong, rule, "Make it Gaussian, or correct that value.")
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
    family: str | None,
    rows: Bools,
    reference: str | None,
    natural: bool,
    frequencies: Floats | None,
) -> Column:
    """Levels that these rows lack are dropped. Without a family, their number decides it."""
    values = _taken(column.values, rows)
    seen, counts = tally(values)
    if counts.sum() < len(values):
        advice = "Correct that value or declare it missing."
        refuse_rows(column, np.isinf(column.values) & rows, "has to hold finite numbers", advice)
    if len(seen) > (2 if family == "binomial" else limits.LEVELS):
        raise InputError(_too_many(column, family, seen))
    names = column.spelled(seen)
    counted = Tally(seen, counts) if frequencies is None else tally(values, frequencies)
    levels = order_levels(column, counted, natural)
    if reference is not None:
        if reference not in levels:
            raise InputError(
                f'"{reference}" cannot be the reference level of "{column.name}": the rows used '
                f"have {listing(levels)}. Choose one of those."
            )
        levels = [reference, *(level for level in levels if level != reference)]
    if levels != names or not np.array_equal(seen, np.arange(len(seen))):
        codes = np.array([levels.index(name) for name in names], float)
        values = codes[np.searchsorted(seen, values)]
    return Column(family or ("binomial" if len(seen) == 2 else "multinomial"), values, (*levels,))


def _taken(values: Floats, rows: Bools) -> Floats:
    return values.copy() if rows.all() else values[rows]


def _too_many(column: Profile, family: str | None, seen: Floats) -> str:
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
