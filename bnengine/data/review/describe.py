"""Tables that describe the data: every column at a glance, and "Table 1"."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from bnengine.arrays import Bools, Floats, Ints
from bnengine.data.dataset import Dataset
from bnengine.data.editing import MODELLED, Editor
from bnengine.data.profiling.tally import tally
from bnengine.data.row_flow import missing_steps
from bnengine.errors import InputError, listing
from bnengine.families import FAMILIES

WEIGHTED = ", weighted"
_NO_LEVEL = "(missing)"


class _Cases(NamedTuple):
    """The rows that describe a variable: how many people each counts for, and what it weighs."""

    rows: Ints
    counts: Floats
    weights: Floats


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

    Only observed values are described. A variable that is constant within clusters counts once for
    each. Under relative weights n counts rows, while the other figures are weighted.

    Args:
        data: the data to describe.
        by: a categorical variable. None is the case in a case-control study, and "" is no split.

    Returns:
        A line for each level and statistic, with the number of values that are `Missing`.

    Raises:
        InputError: unless `by` is categorical.
    """
    return laid_out(summaries(data, by))


def summaries(data: Dataset, by: str | None = None) -> pd.DataFrame:
    """A row for each cell of `table_one`, with the number of `people` that it describes.

    `group` is a level of `by`, or empty for all the rows. `missing` is the variable's own count.
    """
    groups, by = {"": np.ones(data.n_stored, bool)}, data.case_control if by is None else by
    if by:
        choices = [name for name, column in data.columns.items() if column.levels]
        if by not in choices:
            raise InputError(
                f'Table 1 is split by a categorical variable, which "{by}" is not. '
                f"There are {listing(choices) or 'none'}."
            )
        split = data.columns[by]
        groups |= {level: split.values == at for at, level in enumerate(split.levels)}
        groups |= {_NO_LEVEL: split.missing} if split.n_missing else {}
    missing = _missing(data)
    weighted = "" if data.relative_weights is None else WEIGHTED
    cells = []
    for group, rows in groups.items():
        place = by or "", group
        cells += [
            ("", title, "", "n", *place, n, f"{size:,}", 0) for title, n, size in _sizes(data, rows)
        ]
        for name in (name for name in data.columns if name != by):
            title = f"log({name})" if name in data.recodes and data.recodes[name].log else name
            manner = weighted + ", per cluster" * (name in data.cluster_level)
            cells += [
                (name, title, level, statistic + manner, *place, n, text, missing.get(name, 0))
                for level, statistic, n, text in _summary(data, name, _cases(data, name, rows))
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


def _sizes(data: Dataset, rows: Bools) -> Iterator[tuple[str, int, int]]:
    """What is counted, the people that its count tells about, and the count."""
    size = round(_counts(data)[rows].sum())
    yield "Rows used", data.people_in(rows), size
    if data.clusters is not None:
        clusters = len(np.unique(data.clusters[rows]))
        yield "Clusters", clusters if data.cluster_level else data.people_in(rows), clusters
    if data.sets is not None:
        yield "Matched sets", size, len(np.unique(data.sets[rows]))
    if data.units is not None:
        units = np.unique(data.units.of_row[rows])
        if data.strata:
            yield "Strata", size, len(np.unique(data.units.strata[units]))
        if data.psu:
            yield "PSUs", size, len(units)


def _missing(data: Dataset) -> dict[str, int]:
    """The rows that each variable's gaps cost, and those in which it is imputed."""
    steps = missing_steps(data.row_flow)
    missing = data.gaps | dict(zip(steps["column"], steps["failing"], strict=True))
    if data.clusters is not None:
        for name in data.cluster_level & data.gaps.keys():
            known = np.bincount(data.clusters, ~data.columns[name].missing)
            missing[name] = int(np.count_nonzero(known == 0))
    return missing


def _cases(data: Dataset, name: str, group: Bools) -> _Cases:
    rows = np.flatnonzero(group & ~data.columns[name].missing)
    counts, weights = _counts(data)[rows], data.row_weights[rows]
    if data.clusters is None or name not in data.cluster_level:
        return _Cases(rows, counts, weights)
    _, first, which = np.unique(data.clusters[rows], return_index=True, return_inverse=True)
    means = np.bincount(which, weights) / np.bincount(which, counts)
    return _Cases(rows[first], np.ones(len(first)), means.astype(float))


def _summary(data: Dataset, name: str, cases: _Cases) -> Iterator[tuple[str, str, int, str]]:
    """Level, statistic, the people behind it, and its value."""
    column, people = data.columns[name], min(round(cases.counts.sum()), data.people_in(cases.rows))
    if levels := ("censored", "event") if column.times is not None else column.levels:
        codes = column.codes[cases.rows]
        shares = np.bincount(codes, cases.weights, len(levels)) / (cases.weights.sum() or 1)
        totals = np.bincount(codes, cases.counts, len(levels))
        for at, (level, total, share) in enumerate(zip(levels, totals, shares, strict=True)):
            yield (
                level,
                "n (%)",
                min(round(total), data.people_in(cases.rows[codes == at])),
                f"{total:,.0f} ({100 * share:.1f})" if people else "–",
            )
    if column.times is not None:
        entry, exit = column.times.T
        followed = exit - np.where(np.isfinite(entry), entry, 0)
        span = " to ".join(data.follow_up[name])
        yield "", f"follow-up ({span}), median [IQR]", people, _centres(followed, cases)[1]
    elif not levels:
        mean, median = _centres(column.values, cases)
        yield "", "mean (SD)", people, mean
        yield "", "median [IQR]", people, median


def _centres(values: Floats, cases: _Cases) -> tuple[str, str]:
    """The mean with the SD, and the median with the quartiles."""
    rows, counts, weights = cases
    if not len(rows):
        return "–", "–"
    found = tally(
        values[rows], None if (weights == 1).all() else weights * counts.sum() / weights.sum()
    )
    mean, variance, _ = found.moments()
    deviation = np.sqrt(variance * found.rows / (found.rows - 1)) if counts.sum() > 1 else np.nan
    # Three figures of the spread, and as many decimals in every cell of the row.
    decimals = int(np.clip(2 - np.floor(np.log10(max(float(np.nanstd(values)), 1e-12))), 0, 12))
    form = "," * bool(np.nanmax(np.abs(values)) >= 10_000)  # Or a year would be 1,988.
    with_spread = f"{mean:{form}.{decimals}f} ({deviation:{form}.{decimals}f})".replace("nan", "–")
    quartiles = [round(found.quantile(share), decimals) for share in (0.5, 0.25, 0.75)]
    decimals *= not all(quartile.is_integer() for quartile in quartiles)
    median, lower, upper = (f"{quartile:{form}.{decimals}f}" for quartile in quartiles)
    return with_spread, f"{median} [{lower} to {upper}]"
