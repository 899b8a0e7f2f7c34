"""How the rows read become the rows used."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bnengine.arrays import Bools
from bnengine.data.profiling.profile import Profile
from bnengine.errors import listing

HEAVY_LOSS = 0.1
_MISSING = "Missing"


class FlowLine(NamedTuple):
    """A line of the row-flow table.

    `failing` rows do not pass this step, and `lost` of them had passed all the steps above.
    `won_back` fail no other step, and so would return if this one went.
    """

    step: str
    column: str | None
    failing: int | None
    lost: int | None
    left: int
    won_back: int | None


class Hurdle(NamedTuple):
    step: str
    column: str
    fails: Bools


def missing_values(columns: Iterable[Profile]) -> list[Hurdle]:
    """The most incomplete column first, so that the order of the columns does not matter."""
    incomplete = [column for column in columns if column.n_missing]
    incomplete.sort(key=lambda column: (-column.n_missing, column.name))
    return [Hurdle(f'{_MISSING} "{one.name}"', one.name, one.missing) for one in incomplete]


def follow_rows(n_rows: int, hurdles: list[Hurdle]) -> tuple[Bools, list[FlowLine]]:
    """The rows that pass every hurdle, and the account of the others."""
    failures = np.zeros(n_rows, np.int16)
    left = [n_rows]
    for hurdle in hurdles:
        failures += hurdle.fails
        left.append(n_rows - int(np.count_nonzero(failures)))
    once = failures == 1
    steps = [FlowLine("Rows read", None, None, None, n_rows, None)]
    for (step, column, fails), before, after in zip(hurdles, left, left[1:], strict=False):
        failing, won_back = int(np.count_nonzero(fails)), int(np.count_nonzero(fails & once))
        steps.append(FlowLine(step, column, failing, before - after, after, won_back))
    return failures == 0, [*steps, FlowLine("Rows used", None, None, None, left[-1], None)]


def heavy_loss(steps: list[FlowLine]) -> str | None:
    gaps = [step for step in steps if step.step.startswith(_MISSING)]
    lost = sum(step.lost or 0 for step in gaps)
    eligible = lost + steps[-1].left
    if lost <= HEAVY_LOSS * eligible:
        return None
    worst = listing(step.column for step in gaps[:3])
    return (
        f"Missing values cost {lost:,} of {eligible:,} rows ({lost / eligible:.0%}), most of all "
        f"in {worst}. The complete rows may differ from the others."
    )


def missing_steps(flow: pd.DataFrame) -> pd.DataFrame:
    """The lines of a row-flow table that are about missing values."""
    return flow[flow["step"].str.startswith(_MISSING)]


def as_table(steps: list[FlowLine]) -> pd.DataFrame:
    types: tuple[Any, ...] = "str", "str", "Int64", "Int64", "int64", "Int64"
    columns = zip(FlowLine._fields, zip(*steps, strict=True), types, strict=True)
    return pd.DataFrame({name: pd.array(cells, kind) for name, cells, kind in columns}, copy=False)
