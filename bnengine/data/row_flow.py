"""How the rows read become the rows used."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from bnengine.arrays import Bools
from bnengine.data.profiling.profile import Profile
from bnengine.data.profiling.tally import tally
from bnengine.errors import InputError, listing

HEAVY_LOSS = 0.1
_NOTABLE_LEVEL = 5

Kind = Literal["read", "filter", "zero", "blank", "missing", "imputed", "used"]


class FlowLine(NamedTuple):
    """A line of the row-flow table.

    `failing` rows do not pass this step, and `lost` of them had passed all the steps above.
    `won_back` fail no other step, and so would return if this one went. `step` is for people, and
    `kind` for programs.
    """

    step: str
    column: str | None
    failing: int | None
    lost: int | None
    left: int
    won_back: int | None
    kind: Kind


class Hurdle(NamedTuple):
    step: str
    column: str | None
    fails: Bools
    kind: Kind


class LostLevels(NamedTuple):
    """Levels of a column that no complete row has, and columns whose gaps cost those rows.

    Those of an adjustment variable are not `named`, since they may be the names of clusters.
    """

    column: str
    levels: tuple[str, ...]
    culprits: tuple[str, ...]
    named: bool = True

    def describe(self) -> str:
        which = listing(self.levels) if self.named else f"at {len(self.levels)} of its levels"
        return (
            f'Every row in which "{self.column}" is {which} is left out, for gaps '
            f"in {listing(self.culprits)}. The network says nothing about those people."
        )


def missing_values(columns: Iterable[Profile]) -> list[Hurdle]:
    """The most incomplete column first, so that the order of the columns does not matter."""
    incomplete = [column for column in columns if column.n_missing]
    incomplete.sort(key=lambda column: (-column.n_missing, column.name))
    return [Hurdle(f'Missing "{one.name}"', one.name, one.missing, "missing") for one in incomplete]


def blank_rows(columns: list[Profile]) -> list[Hurdle]:
    """Lines that were numbered and never filled in would be imputed whole, and count as people."""
    if len(columns) < 2 or not all(column.n_missing for column in columns):
        return []
    blank = np.all([column.missing for column in columns], axis=0)
    return [Hurdle("No value in any variable", None, blank, "blank")] if blank.any() else []


def follow_rows(n_rows: int, hurdles: list[Hurdle]) -> tuple[Bools, list[FlowLine]]:
    """The rows that pass every hurdle, and the account of the others."""
    failures = np.zeros(n_rows, np.int16)
    left = [n_rows]
    for hurdle in hurdles:
        failures += hurdle.fails
        left.append(n_rows - int(np.count_nonzero(failures)))
    once = failures == 1
    steps = [FlowLine("Rows read", None, None, None, n_rows, None, "read")]
    for (step, column, fails, kind), before, after in zip(hurdles, left, left[1:], strict=False):
        failing, won_back = int(np.count_nonzero(fails)), int(np.count_nonzero(fails & once))
        steps.append(FlowLine(step, column, failing, before - after, after, won_back, kind))
    if left[-1] < 2:
        worst = sorted(steps[1:], key=lambda step: -(step.failing or 0))[:4]
        losses = "; ".join(f"{step.step}: {step.failing:,} rows" for step in worst)
        raise InputError(
            f"Of {n_rows:,} rows, {left[-1]} can be used, which is too few. {losses}. "
            "Leave such columns out, or loosen the filters."
        )
    return failures == 0, [*steps, FlowLine("Rows used", None, None, None, left[-1], None, "used")]


def with_incomplete(steps: list[FlowLine], incomplete: int) -> list[FlowLine]:
    """With a line for the rows used that have gaps to impute, if there are any."""
    *before, used = steps
    line = FlowLine("Incomplete, kept and imputed", None, incomplete, 0, used.left, None, "imputed")
    return [*before, line, used] if incomplete else steps


def lost_levels(
    categorical: Iterable[Profile], used: list[Profile], eligible: Bools, rows: Bools
) -> list[LostLevels]:
    """The groups that gaps in the `used` columns remove whole from the `eligible` rows."""
    dropped, found = np.flatnonzero(eligible & ~rows), []
    for column in categorical if len(dropped) else ():
        levels, counts = tally(column.values[dropped])
        if rows[:1000].any():  # The first rows nearly always have every level.
            unseen = ~np.isin(levels, column.values[:1000][rows[:1000]])
            levels, counts = levels[unseen], counts[unseen]
        kept = tally(column.values[rows]).values if len(levels) else levels
        lost = levels[~np.isin(levels, kept) & ((counts >= _NOTABLE_LEVEL) | (len(kept) == 1))]
        if len(left := dropped[np.isin(column.values[dropped], lost)]):
            # The fewest columns without which one of these rows would be complete.
            gaps = np.array([one.missing[left] for one in used])
            culprits = [used[at].name for at in np.flatnonzero(gaps[:, gaps.sum(axis=0).argmin()])]
            if culprits:
                found.append(LostLevels(column.name, tuple(column.spelled(lost)), tuple(culprits)))
    return found


def heavy_loss(steps: list[FlowLine]) -> str | None:
    gaps = [step for step in steps if step.kind == "missing"]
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
    return flow[flow["kind"] == "missing"]


def as_table(steps: list[FlowLine]) -> pd.DataFrame:
    types: tuple[Any, ...] = "str", "str", "Int64", "Int64", "int64", "Int64", "str"
    columns = zip(FlowLine._fields, zip(*steps, strict=True), types, strict=True)
    return pd.DataFrame({name: pd.array(cells, kind) for name, cells, kind in columns}, copy=False)
