"""From the cells of any format to a DataFrame, with a note on everything that was changed."""

import re
from collections import Counter
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bnengine.arrays import Bools, Ints
from bnengine.data.files.cells import Cleaner, sample, tidy
from bnengine.data.files.header import describes_columns, is_total
from bnengine.data.files.options import Cells, Labels, Reading
from bnengine.data.profiling import numbers
from bnengine.errors import InputError, listing
from bnengine.work import by_column


def to_frame(cells: Cells, reading: Reading) -> pd.DataFrame:
    """Uses up `cells`, so that the text of a large file goes as its numbers come."""
    cells.names = [" ".join(tidy(name).splitlines()) for name in cells.names]
    n_rows = len(cells.columns[0]) if cells.columns else 0
    cells.columns = list(by_column(_trimmed, cells.columns, n_rows))
    if cells.lines is not None:
        _drop_other_rows(cells)
    if not cells.columns or not len(cells.columns[0]):
        raise InputError("The file has no rows of data.")
    _name_columns(cells)
    if unknown := [name for name in reading.as_text if name not in cells.names]:
        raise InputError(f"The file has no column {listing(unknown)} to keep as text.")
    decimal = reading.decimal or _file_decimal(cells)
    if cells.lines is not None:
        cells.found["decimal"] = decimal

    def clean(position: int) -> tuple["pd.Series[Any]", list[str]]:
        column, cells.columns[position] = cells.columns[position], None
        if isinstance(column, pd.Series):
            return _without_codes(column.reset_index(drop=True), reading.missing), []
        cleaner = Cleaner(cells.names[position], reading, decimal, cells.place)
        return cleaner.clean(column), cleaner.notes

    cleaned = dict(zip(cells.names, by_column(clean, range(len(cells.names)), n_rows), strict=True))
    pa.default_memory_pool().release_unused()  # Arrow would keep the memory of the text.
    frame = pd.DataFrame({name: column for name, (column, _) in cleaned.items()}, copy=False)
    frame.attrs = {
        "choices": reading.choices(),
        "found": cells.found,
        "sheets": cells.sheets,
        "labels": Labels(cells.labels),
        "notes": _at_most(cells.notes + [note for _, notes in cleaned.values() for note in notes]),
    }
    return frame


def _at_most(notes: list[str], most: int = 40) -> list[str]:
    return notes if len(notes) <= most else [*notes[:most], f"And {len(notes) - most} more."]


def _trimmed(column: "pa.Array | pd.Series[Any]") -> "pa.ChunkedArray | pd.Series[Any]":
    """Text without padding, and null where blank."""
    if isinstance(column, pd.Series):
        return column
    column = column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])
    # As signed bytes, every kind of space begins with one of at most 32.
    letters = (np.frombuffer(chunk.buffers()[2] or b"", np.int8) for chunk in column.chunks)
    if any(chunk.min(initial=33) <= 32 for chunk in letters):
        column = pc.utf8_trim_whitespace(column)
    blank = pc.equal(column, "")
    return pc.if_else(blank, None, column) if pc.any(blank).as_py() else column


def _without_codes(column: "pd.Series[Any]", missing: tuple[str, ...]) -> "pd.Series[Any]":
    if not missing:
        return column
    codes = numbers.parse_levels(missing) if column.dtype.kind in "fiu" else missing
    return column.mask(column.isin(codes))


def _present(column: "pa.Array | pd.Series[Any]") -> Bools:
    return np.asarray(column.notna() if isinstance(column, pd.Series) else column.is_valid())


def _drop_other_rows(cells: Cells) -> None:
    """Empty rows, a row of units, the names once more, and a last row of totals."""
    assert cells.lines is not None
    kept = np.zeros(len(cells.lines), bool)
    for column in cells.columns:
        if not kept.all():
            kept |= _present(column)
    rows = np.flatnonzero(kept)
    if not len(rows):
        raise InputError("The file has column names but no rows of data.")
    if empty := int(rows[-1] + 1 - len(rows)):
        cells.notes.append(f"{empty:,} empty {'row was' if empty == 1 else 'rows were'} skipped.")
    head = list(zip(*(_spelled(column, rows[:30]) for column in cells.columns), strict=True))
    if describes_columns(head):
        kept[rows[0]] = False
        cells.labels = {name: text for name, text in zip(cells.names, head[0], strict=True) if text}
        cells.notes.append(f"The text on {cells.place(rows[0])} was read as the columns' labels.")
    last = [cell for column in cells.columns for cell in _spelled(column, rows[-1:]) if cell]
    if is_total(last[0]) and len(last) > 1 and all(map(numbers.is_number, last[1:])):
        texts = [column for column in cells.columns if not isinstance(column, pd.Series)]
        if sum(pc.sum(pc.equal(column, last[0])).as_py() or 0 for column in texts) == 1:
            kept[rows[-1]] = False
            cells.notes.append(f'The "{last[0]}" on {cells.place(rows[-1])} was skipped.')
    repeats = _repeated_names(cells)
    if len(repeats):
        kept[repeats] = False
        cells.notes.append(f"The names come again on {cells.place(repeats[0])}, and were skipped.")
    if not kept.all():
        cells.lines = cells.lines[kept]
        for position, one in enumerate(cells.columns):
            cells.columns[position] = one[kept] if isinstance(one, pd.Series) else one.filter(kept)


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


def _spelled(column: "pa.Array | pd.Series[Any]", rows: Ints) -> list[str]:
    if isinstance(column, pd.Series):
        return ["" if pd.isna(value) else numbers.spell(value) for value in column.iloc[rows]]
    stretch = column[rows[0] : rows[-1] + 1].to_pylist()
    return [stretch[row] or "" for row in rows - rows[0]]


def _name_columns(cells: Cells) -> None:
    """Refuse repeated names. Of the unnamed columns, drop the empty ones and the row names."""
    for name, count in Counter(filter(None, cells.names)).items():
        if count > 1:
            positions = [str(at + 1) for at, other in enumerate(cells.names) if other == name]
            line = f" on line {row}" if (row := cells.found.get("header_row")) else ""
            raise InputError(
                f'Columns {" and ".join(positions[:8])}{line} are each named "{name}". '
                "Give every column its own name."
            )
    named, leading = [], True
    for position, (name, column) in enumerate(zip(cells.names, cells.columns, strict=True), 1):
        if not name and not _present(column).any():
            continue
        if not name and leading and _holds_row_names(column):
            cells.notes.append(
                "The unnamed first column numbers or names the rows, and was dropped."
            )
        elif not name:
            name = f"column {position}"
            while name in cells.names:
                name += "'"
            cells.notes.append(f'Column {position} has no name, so it is called "{name}".')
        leading = False
        if name:
            named.append((name, column))
    cells.names, cells.columns = [name for name, _ in named], [column for _, column in named]


def _holds_row_names(column: "pa.Array | pd.Series[Any]") -> bool:
    decimals = any("." in cell for cell in _spelled(column, np.arange(min(len(column), 50))))
    return not decimals and bool(_present(column).all()) and len(column.unique()) == len(column)


def _file_decimal(cells: Cells) -> str | None:
    """The mark that the columns agree on, or else the point if that is safe to assume."""
    samples = [sample(one) for one in cells.columns if not isinstance(one, pd.Series)]
    if len(marks := set(map(numbers.evident_decimal, samples)) - {None}) == 1:
        return marks.pop()
    separator = cells.found.get("separator")
    doubtful = "".join(filter(re.compile(numbers.EITHER_WAY).match, chain(*samples)))
    return (
        None if separator != "," and ("," in doubtful or (doubtful and separator == ";")) else "."
    )
