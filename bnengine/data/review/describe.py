"""Tables that describe the data: every column at a glance, and "Table 1"."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bnengine.arrays import Bools, Floats
from bnengine.data.column import Column
from bnengine.data.dataset import Dataset
from bnengine.data.editing import MODELLED, Editor
from bnengine.data.profiling.tally import tally
from bnengine.data.row_flow import missing_steps
from bnengine.errors import InputError, listing
from bnengine.families import FAMILIES


def overview(editor: Editor, data: Dataset | None) -> pd.DataFrame:
    """A row for each column of the table. `data` is None while the choices are refused."""
    rows = []
    for name in editor.catalogue.names:
        column, suggestion = editor.preparation.column(name), editor.preparation.suggestion(name)
        role, encoded = editor.role(name), data.columns.get(name) if data else None
        family = encoded.family if encoded else editor.family(name) if role in MODELLED else None
        levels = encoded.levels if encoded else ()
        chosen, reason = name in editor.variables.families, suggestion.reason
        settled = chosen or name in editor.preparation.roles
        if chosen and suggestion.family and family and family != suggestion.family:
            reason = f"chosen in place of {FAMILIES[suggestion.family].title} ({reason})"
        lost = data.set_aside.get(name) if data and role in MODELLED else None
        reason = f"set aside: {lost}" if lost else reason
        rows.append(
            {
                "include": role != "ignore",
                "column": name,
                "role": role,
                "family": FAMILIES[family].title if family else None,
                "reference": levels[0] if levels else "",
                "event": levels[1] if len(levels) == 2 else "",
                "missing": column.n_missing,
                "distribution": column.histogram,
                "reason": reason,
                "doubtful": bool(lost) or (suggestion.doubtful and not settled),
                "label": column.label,
            }
        )
    return pd.DataFrame(rows)


def table_one(data: Dataset, by: str | None = None) -> pd.DataFrame:
    """The rows used, overall and for each level of `by`.

    Under relative weights n counts rows, while percentages and the other figures are weighted.
    """
    groups = {"Overall": np.ones(data.n_stored, bool)}
    if by is not None:
        choices = [name for name, column in data.columns.items() if column.levels]
        if by not in choices:
            raise InputError(
                f'Table 1 is split by a categorical variable, which "{by}" is not. '
                f"There are {listing(choices) or 'none'}."
            )
        split = data.columns[by]
        groups |= {f"{by}: {level}": split.values == at for at, level in enumerate(split.levels)}
    gaps = missing_steps(data.row_flow)
    missing = dict(zip(gaps["column"], gaps["failing"], strict=True))
    sizes = [f"{_counts(data)[rows].sum():,.0f}" for rows in groups.values()]
    lines = [["Rows used", "", "n", *sizes, ""]]
    weighted = "" if data.relative_weights is None else ", weighted"
    for name, column in data.columns.items():
        if name == by:
            continue
        title = f"log({name})" if name in data.recodes and data.recodes[name].log else name
        summaries = zip(*(_summary(data, column, rows) for rows in groups.values()), strict=True)
        for position, cells in enumerate(summaries):
            level, statistic, _ = cells[0]
            gap = "" if position else f"{missing.get(name, 0):,}"
            lines.append([title, level, statistic + weighted, *(cell[2] for cell in cells), gap])
    return pd.DataFrame(lines, columns=["Variable", "Level", "Statistic", *groups, "Missing"])


def _counts(data: Dataset) -> Floats:
    return np.ones(data.n_stored) if data.frequencies is None else data.frequencies


def _summary(data: Dataset, column: Column, rows: Bools) -> Iterator[tuple[str, str, str]]:
    """Level, statistic and its value."""
    counts, weights = _counts(data)[rows], data.row_weights[rows]
    if column.levels:
        codes, size = column.codes[rows], len(column.levels)
        shares = np.bincount(codes, weights, size) / weights.sum()
        totals = np.bincount(codes, counts, size)
        for level, total, share in zip(column.levels, totals, shares, strict=True):
            yield level, "n (%)", f"{total:,.0f} ({100 * share:.1f})"
        return
    equal = data.frequencies is None and data.relative_weights is None
    found = tally(column.values[rows], None if equal else weights * counts.sum() / weights.sum())
    mean, variance, _ = found.moments()
    deviation = np.sqrt(variance * found.rows / (found.rows - 1)) if counts.sum() > 1 else np.nan
    # Three figures of the spread, and as many decimals in every cell of the row.
    decimals = int(np.clip(2 - np.floor(np.log10(max(column.values.std(), 1e-12))), 0, 12))
    yield "", "mean (SD)", f"{mean:,.{decimals}f} ({deviation:,.{decimals}f})".replace("nan", "–")
    quartiles = [round(found.quantile(share), decimals) for share in (0.5, 0.25, 0.75)]
    decimals *= not all(quartile.is_integer() for quartile in quartiles)
    median, lower, upper = (f"{quartile:,.{decimals}f}" for quartile in quartiles)
    yield "", "median [IQR]", f"{median} [{lower} to {upper}]"
