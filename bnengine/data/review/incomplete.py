"""Missing values: what they cost, where they lie, and who has them. No summary holds a row."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from bnengine.arrays import Bools, Floats
from bnengine.data.column import Column
from bnengine.data.dataset import Dataset
from bnengine.data.editing import Editor
from bnengine.data.review.remedies import Finding, Remedy, leave_out, recode
from bnengine.data.row_flow import HEAVY_LOSS, missing_steps
from bnengine.data.variables import Variables
from bnengine.errors import InputError

MUCH_MISSING = 0.4
_SMALLEST_GROUP = 5
"""A summary of fewer rows could point to a person."""


def lost_rows(data: Dataset, editor: Editor) -> Iterator[Finding]:
    if not (message := data.heavy_loss):
        return
    gaps = missing_steps(data.row_flow)
    eligible = int(gaps["lost"].sum()) + data.n_stored
    # Without its time, a status would be analysed as if nobody were censored.
    owners = {time: node for node, times in data.follow_up.items() for time in times}
    names = gaps["column"].map(lambda name: owners.get(name, name))
    worst = list(dict.fromkeys(names[gaps["failing"] > HEAVY_LOSS * eligible]))
    best = names[gaps[gaps["won_back"] > 0].nlargest(2, "won_back").index]
    options = [worst] * (1 < len(worst) < len(data.nodes)) + [[n] for n in dict.fromkeys(best)]
    offered = [leave_out(one) for one in options or [[names.iloc[0]]]]
    if editor.variables.missing == "complete" and data.design_corrections:
        offered.insert(0, Remedy("Impute the gaps", lambda edited: edited.with_gaps("impute")))
    remedies = []
    for label, change in offered:
        with suppress(InputError):  # The rows that return may hold a value that does not fit.
            gain = change(editor).variables.dataset(editor.catalogue).n_stored - data.n_stored
            if gain or len(offered) == 1:
                remedies.append(Remedy(f"{label} (+{gain:,} rows)" if gain else label, change))
    yield Finding("lost rows", tuple(gaps["column"]), message, tuple(remedies))


def much_missing(data: Dataset, editor: Editor) -> Iterator[Finding]:
    for name, rows in data.gaps.items():
        if rows <= MUCH_MISSING * data.n_rows:
            continue
        remedies = [leave_out([name])] if len(data.nodes) > 1 else []
        if data.columns[name].levels and editor.preparation.column(name).n_missing:
            remedies += _as_a_level(editor, name)
        yield Finding(
            "much missing",
            (name,),
            f'"{name}" is imputed in {rows / data.n_rows:.0%} of the rows. Its arcs rest on the '
            "remaining rows, and assume that the other variables explain who has a gap.",
            tuple(remedies),
        )


def gap_patterns(data: Dataset, most: int = 20) -> pd.DataFrame:
    """Which variables are missing together, among the rows that could be used.

    Args:
        data: with either treatment of missing values.
        most: how many patterns to list, the commonest first.

    Returns:
        A row for each pattern, indexed by its number of `rows`, and a column for each variable with
        gaps: 1 where it is missing and 0 where not. Rarer patterns, and those of under five rows,
        share a last row that has the share missing among them, or NaN if they are under five.
    """
    data = _with_gaps(data)
    names = sorted(data.gaps, key=lambda name: (-data.gaps[name], name))
    if not names:
        return pd.DataFrame(index=pd.Index([data.n_rows], name="rows"))
    gaps, people = np.array([data.columns[name].missing for name in names]).T, _people(data)
    packed = np.ascontiguousarray(np.packbits(gaps, axis=1))
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    sizes = np.bincount(which, people)
    listed = [at for at in np.argsort(-sizes, kind="stable")[:most] if sizes[at] >= _SMALLEST_GROUP]
    lines, rows = [*gaps[first[listed]].astype(float)], [*sizes[listed]]
    if rest := float((others := people * ~np.isin(which, listed)).sum()):
        lines.append(
            others @ gaps / rest if rest >= _SMALLEST_GROUP else np.full(len(names), np.nan)
        )
        rows.append(rest)
    return pd.DataFrame(lines, pd.Index(np.round(rows).astype(int), name="rows"), pd.Index(names))


def compare_incomplete(data: Dataset) -> pd.DataFrame:
    """How the rows with a gap differ from the complete ones, in what was observed of them.

    Args:
        data: with either treatment of missing values.

    Returns:
        A row for each number, level and event: `variable`, `level`, `statistic` ("mean" or
        "share"), its value among the `complete` and the `incomplete`, the `people` behind the
        smaller of those two, and their standardised `difference`. A mean of under five is NaN. It
        is empty if no row has a gap.
    """
    data = _with_gaps(data)
    complete, people, weights, lines = data.complete, _people(data), data.row_weights, []
    for name, column in data.columns.items() if data.has_gaps else ():
        groups = [rows & ~column.missing for rows in (complete, ~complete)]
        for level, statistic, values in _measures(column):
            (first, spread), (second, other) = (_moments(values, weights, one) for one in groups)
            counted = people * values if statistic == "share" else people
            behind = [float(counted[rows].sum()) for rows in groups]
            pooled = np.sqrt((spread + other) / 2)
            difference = (second - first) / pooled if pooled > 0 else np.nan
            lines.append((name, level, statistic, first, second, round(min(behind)), difference))
    headings = "variable", "level", "statistic", "complete", "incomplete", "people", "difference"
    return pd.DataFrame(lines, columns=[*headings])


def _as_a_level(editor: Editor, name: str) -> list[Remedy]:
    """Only blanks can be one. Values that were declared missing would stay gaps."""
    if editor.variables.recode(name).missing:
        return []
    return [recode('Make "missing" a level', name, blank="missing")]


def _with_gaps(data: Dataset) -> Dataset:
    if data.arguments["missing"] == "impute" or missing_steps(data.row_flow).empty:
        return data
    if _with_gaps not in data.memo:
        chosen = replace(Variables.of(data), missing="impute").with_design(data.design)
        data.memo[_with_gaps] = chosen.dataset(data.table)
    imputing: Dataset = data.memo[_with_gaps]
    return imputing


def _people(data: Dataset) -> Floats:
    return np.ones(data.n_stored) if data.frequencies is None else data.frequencies


def _measures(column: Column) -> Iterator[tuple[str, str, Floats]]:
    if column.times is not None:
        yield "event", "share", column.values
    elif not column.levels:
        yield "", "mean", column.values
    for at, level in enumerate(column.levels):
        if at or len(column.levels) > 2:
            yield level, "share", (column.values == at) * 1.0


def _moments(values: Floats, weights: Floats, rows: Bools) -> tuple[float, float]:
    if np.count_nonzero(rows) < _SMALLEST_GROUP:
        return np.nan, np.nan
    mean = float(np.average(values[rows], weights=weights[rows]))
    return mean, float(np.average((values[rows] - mean) ** 2, weights=weights[rows]))
