"""Rows below the header that hold no person: labels, repeated names, totals and means."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bnengine.arrays import Floats, Ints
from bnengine.data.files.header import Row, describes_columns
from bnengine.data.files.options import Cells, Reading, present, spelled
from bnengine.data.profiling import numbers
from bnengine.errors import InputError, listing

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|mean:?|average:?", re.IGNORECASE)
_SUMMARY = re.compile(
    r"((grand|overall|column) |sub-? ?)?(totals?|sum|mean|average|avg|median)( ?[(±].*)?:?"
    r"|summe|gesamt|mittelwert|moyenne|promedio|média|totale|totaal|итого|всего|合计|合計",
    re.IGNORECASE,
)
# These are also a dog, a state or an answer, so they count only below another summary.
_STATISTIC = re.compile(
    r"(s\.?[de]\.?m?|st(an)?d(ard)?\.? ?(dev|err)?\w*\.?|var(iance)?|m(in|ax)(imum)?\.?|range|iqr"
    r"|q[13]|n|count|missing|%|percent|cv)( ?\(.*\))?:?",
    re.IGNORECASE,
)
_MOST_SUMMARIES = 12
_LOOKED_AT = 20


def drop_other_rows(cells: Cells, reading: Reading) -> None:
    """Remove them, and the empty rows, with a note on each kind."""
    assert cells.lines is not None
    kept = np.zeros(len(cells.lines), bool)
    for column in cells.columns:
        if not kept.all():
            kept |= present(column)
    rows = np.flatnonzero(kept)
    if not len(rows):
        raise InputError("The file has column names but no rows of data.")
    if empty := int(rows[-1] + 1 - len(rows)):
        cells.notes.append(f"{empty:,} empty {'row was' if empty == 1 else 'rows were'} skipped.")
    head = _texts(cells, rows[:30])
    if described := _describing_rows(head, reading):
        kept[rows[:described]] = False
        cells.found["label_rows"] = described
        cells.labels = {
            name: text for name, text in zip(cells.names, head[0], strict=True) if text.strip("-")
        }
        cells.notes.append(f"The text on {cells.place(rows[0])} was read as the columns' labels.")
    if len(repeats := _repeated_names(cells)):
        kept[repeats] = False
        cells.notes.append(f"The names come again on {cells.place(repeats[0])}, and were skipped.")
    find = _last_total if reading.edition == 1 else _summaries
    if kept.any() and len(summaries := find(cells, np.flatnonzero(kept))):
        kept[summaries] = False
        cells.found["summary_rows"] = int(
            np.count_nonzero(summaries > np.flatnonzero(kept).max(initial=-1))
        )
        cells.notes.append(_describe_summaries(cells, summaries))
    if not kept.all():
        cells.lines = cells.lines[kept]
        for position, one in enumerate(cells.columns):
            cells.columns[position] = one[kept] if isinstance(one, pd.Series) else one.filter(kept)


def _texts(cells: Cells, rows: Ints) -> list[Row]:
    return list(zip(*(spelled(column, rows) for column in cells.columns), strict=True))


def _describing_rows(head: list[Row], reading: Reading) -> int:
    """How many of the first rows hold questions, units, or a program's own names for columns."""
    if reading.edition == 1:
        return int(describes_columns(head))
    for at, row in enumerate(head[:2]):
        if all(cell.startswith('{"') or not cell.strip("-") for cell in row):
            return at + 1
    return next(
        at for at in range(3) if at == 2 or not (head[at:] and describes_columns(head[at:]))
    )


def _repeated_names(cells: Cells) -> Ints:
    """The rows that hold the names again, as where two files were joined."""
    named = [(name, one) for name, one in zip(cells.names, cells.columns, strict=True) if name]
    if len(named) < 3 or any(isinstance(column, pd.Series) for _, column in named):
        return np.empty(0, int)
    repeats = np.bool_(True)
    for name, column in named:
        repeats = repeats & np.asarray(pc.equal(column, name).fill_null(False))
        if not repeats.any():
            break
    return np.flatnonzero(repeats)


def _last_total(cells: Cells, rows: Ints) -> Ints:
    label, *others = filter(None, _texts(cells, rows[-1:])[0])
    totals = _TOTAL.fullmatch(label) and others and all(map(numbers.is_number, others))
    return rows[-1:] if totals and _occurs_once(cells, label) else rows[:0]


def _occurs_once(cells: Cells, text: str) -> bool:
    texts = [column for column in cells.columns if not isinstance(column, pd.Series)]
    return bool(sum(pc.sum(pc.equal(column, text)).as_py() or 0 for column in texts) == 1)


def _summaries(cells: Cells, rows: Ints) -> Ints:
    """Subtotals anywhere, and the last rows if their labels or their values sum up the others."""
    subtotals, tail = _subtotals(cells), _texts(cells, rows[-100:])
    labels = [next(filter(None, row), "") for row in tail]
    flat = numbers.parse_levels(cell for row in tail for cell in row[:_LOOKED_AT])
    grid, found = flat.reshape(len(tail), -1), 0
    for size in range(min(_MOST_SUMMARIES, len(tail) - 2), 0, -1):
        block = range(len(tail) - size, len(tail))
        if all(
            rows[at - len(tail)] in subtotals
            or _is_labelled(cells, tail[at], labels[at], at > block[0])
            or _sums_up(
                cells,
                rows[:-size],
                tail[at],
                _stands_out(tail[at], tail[:-size], grid[at], grid[:-size]),
            )
            for at in block
        ):
            found = size
            break
    return np.union1d(subtotals, rows[len(rows) - found :])


def _subtotals(cells: Cells) -> Ints:
    """Such labels in a first column that otherwise numbers the rows, and "Subtotal" in any."""
    first = cells.columns[0]
    if isinstance(first, pd.Series):
        return np.empty(0, int)
    labels = ["Subtotal", "Sub-total", "Sub total"]
    some = [text for text in first[:50].to_pylist() if text]
    if sum(map(numbers.is_number, some)) > 0.7 * len(some):
        labels += ["Total", "Mean", "Average"]
    spellings = pa.array([case(one) for one in labels for case in (str, str.lower, str.upper)])
    return np.flatnonzero(pc.is_in(first, spellings))


def _is_labelled(cells: Cells, row: Row, label: str, follows: bool) -> bool:
    if not (_SUMMARY.fullmatch(label) or (follows and _STATISTIC.fullmatch(label))):
        return False
    others = [cell for cell in row if cell and cell not in numbers.MISSING_NUMBER][1:]
    figures = all(re.search(r"\d", cell) or cell.startswith("#") for cell in others)
    return figures and (follows or (bool(others) and _occurs_once(cells, label)))


def _stands_out(row: Row, above: list[Row], own: Floats, others: Floats) -> tuple[bool, bool]:
    """A quick look that spares adding up a large file, with the rows as text and as numbers.

    First, whether it lacks the name or number that the rows above begin with. Second, whether it
    is far above them, as a total is.
    """
    numbered = not np.isnan(others[:, 0]).any()
    unnamed = all(one[0] for one in above) and (not row[0] or (numbered and np.isnan(own[0])))
    higher = np.count_nonzero(own > 1.5 * np.fmax.reduce(others))
    return bool(unnamed), bool(higher > np.count_nonzero(~np.isnan(own)) / 3)


def _sums_up(cells: Cells, body: Ints, row: Row, signs: tuple[bool, bool]) -> bool:
    """Whether most of its numbers are sums of the `body`, or its means or deviations.

    A person can be average, so those count only in a row that has no name.
    """
    if len(body) < 4 or not any(signs):
        return False
    numeric = [at for at, cell in enumerate(row) if cell and numbers.is_number(cell)][:_LOOKED_AT]
    agreeing = 0
    for at in numeric:
        values, text = _numbers(cells.columns[at])[body], numbers.bare(row[at])
        if len(values := values[~np.isnan(values)]) > 3:
            places = len(re.split("[.,]", text)[-1]) if re.search("[.,]", text) else 0
            agreeing += any(
                abs(numbers.parse_levels([text])[0] - one) <= 0.51 * 10.0**-places + 1e-9 * abs(one)
                for one in _statistics(values, signs[0] and places > 0)
            )
    return agreeing > len(numeric) / 2 or agreeing >= 3


def _statistics(values: Floats, averages_too: bool) -> Iterator[float]:
    if values.sum() > 1.5 * np.abs(values).max():
        yield float(values.sum())
    if averages_too:
        yield from map(float, (values.mean(), values.std(ddof=1), values.std()))


def _numbers(column: "pa.ChunkedArray | pd.Series[float]") -> Floats:
    if not isinstance(column, pd.Series):
        return numbers.parse(column.combine_chunks())
    return np.asarray(column if column.dtype.kind == "f" else np.full(len(column), np.nan), float)


def _describe_summaries(cells: Cells, rows: Ints) -> str:
    firsts = (
        next(filter(None, _texts(cells, rows[at : at + 1])[0])) for at in range(len(rows[:8]))
    )
    labels = dict.fromkeys(label for label in firsts if not numbers.is_number(label))
    named = f" ({listing(labels, 4)})" if labels else ""
    first = cells.place(rows[0])
    if len(rows) == 1:
        return f"The row of totals or means on {first}{named} was skipped."
    return f"{len(rows):,} rows of summaries{named}, the first on {first}, were skipped."
