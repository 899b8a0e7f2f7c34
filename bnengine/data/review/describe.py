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
    """The rows used, overall and for each level of `by`, as text. Nothing in it is masked.

    Under relative weights n counts rows, while percentages and the other figures are weighted.
    Raises InputError unless `by` is categorical.
    """
    return laid_out(summaries(data, by))


def summaries(data: Dataset, by: str | None = None) -> pd.DataFrame:
    """A row for each cell of `table_one`, with the number of `people` that it describes.

    `group` is a level of `by`, or empty for all the rows. `missing` is the variable's own count.
    """
    groups = {"": np.ones(data.n_stored, bool)}
    if by is not None:
        choices = [name for name, column in data.columns.items() if column.levels]
        if by not in choices:
            raise InputError(
                f'Table 1 is split by a categorical variable, which "{by}" is not. '
                f"There are {listing(choices) or 'none'}."
            )
        split = data.columns[by]
        groups |= {level: split.values == at for at, level in enumerate(split.levels)}
    gaps = missing_steps(data.row_flow)
    missing = dict(zip(gaps["column"], gaps["failing"], strict=True))
    weighted = "" if data.relative_weights is None else ", weighted"
    cells = []
    for group, rows in groups.items():
        size, place = round(_counts(data)[rows].sum()), (by or "", group)
        cells.append(("", "Rows used", "", "n", *place, size, f"{size:,}", 0))
        for name, column in data.columns.items():
            title = f"log({name})" if name in data.recodes and data.recodes[name].log else name
            cells += [
                (name, title, level, statistic + weighted, *place, n, text, missing.get(name, 0))
                for level, statistic, n, text in (
                    _summary(data, column, rows) if name != by else ()
                )
            ]
    words = "variable", "title", "level", "statistic", "by", "group"
    return pd.DataFrame(cells, columns=[*words, "people", "summary", "missing"])


def laid_out(cells: pd.DataFrame, masked_count: str = "") -> pd.DataFrame:
    """`summaries` as a table with a column for each group."""
    lines = cells[cells["group"] == ""].reset_index(drop=True)
    table = lines[["title", "level", "statistic"]].set_axis(
        ["Variable", "Level", "Statistic"], axis=1
    )
    for (by, group), own in cells.groupby(["by", "group"], sort=False):
        table[f"{by}: {group}" if group else "Overall"] = own["summary"].to_numpy()
    gaps = [masked_count if pd.isna(gap) else f"{gap:,}" for gap in lines["missing"]]
    first = ~lines["variable"].duplicated() & (lines["variable"] != "")
    return table.assign(Missing=pd.Series(gaps).where(first, ""))


def _counts(data: Dataset) -> Floats:
    return np.ones(data.n_stored) if data.frequencies is None else data.frequencies


def _summary(data: Dataset, column: Column, rows: Bools) -> Iterator[tuple[str, str, int, str]]:
    """Level, statistic, the people behind it, and its value."""
    counts, weights = _counts(data)[rows], data.row_weights[rows]
    if column.levels:
        codes, size = column.codes[rows], len(column.levels)
        shares = np.bincount(codes, weights, size) / weights.sum()
        totals = np.bincount(codes, counts, size)
        for level, total, share in zip(column.levels, totals, shares, strict=True):
            yield level, "n (%)", round(total), f"{total:,.0f} ({100 * share:.1f})"
        return
    equal = data.frequencies is None and data.relative_weights is None
    found = tally(column.values[rows], None if equal else weights * counts.sum() / weights.sum())
    mean, variance, _ = found.moments()
    deviation = np.sqrt(variance * found.rows / (found.rows - 1)) if counts.sum() > 1 else np.nan
    # Three figures of the spread, and as many decimals in every cell of the row.
    decimals = int(np.clip(2 - np.floor(np.log10(max(column.values.std(), 1e-12))), 0, 12))
    people, spread = round(counts.sum()), f"{deviation:,.{decimals}f}".replace("nan", "–")
    yield "", "mean (SD)", people, f"{mean:,.{decimals}f} ({spread})"
    quartiles = [round(found.quantile(share), decimals) for share in (0.5, 0.25, 0.75)]
    decimals *= not all(quartile.is_integer() for quartile in quartiles)
    median, lower, upper = (f"{quartile:,.{decimals}f}" for quartile in quartiles)
    yield "", "median [IQR]", people, f"{median} [{lower} to {upper}]"
