"""From the cells of any format to a DataFrame, with a note on everything that was changed."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bnengine.data.files.cells import Cleaner, sample, spelling_key, tidy
from bnengine.data.files.options import Cells, Labels, Reading, present, spelled
from bnengine.data.files.other_rows import drop_other_rows
from bnengine.data.files.records import carry_to_visits
from bnengine.data.profiling import numbers
from bnengine.errors import InputError, count, listing
from bnengine.work import by_column


def to_frame(cells: Cells, reading: Reading) -> pd.DataFrame:
    """Uses up `cells`, so that the text of a large file goes as its numbers come."""
    cells.names = [" ".join(tidy(name).splitlines()) for name in cells.names]
    n_rows = len(cells.columns[0]) if cells.columns else 0
    cells.columns = list(by_column(_trimmed, cells.columns, n_rows))
    if cells.lines is not None:
        drop_other_rows(cells, reading)
    if not cells.columns or not len(cells.columns[0]):
        raise InputError("The file has no rows of data.")
    _name_columns(cells)
    if unknown := [name for name in reading.as_text if name not in cells.names]:
        raise InputError(f"The file has no column {listing(unknown)} to keep as text.")
    decimal = reading.decimal or _file_decimal(cells, reading)
    if cells.lines is not None:
        cells.found["decimal"] = decimal

    def clean(position: int) -> tuple["pd.Series[Any]", Cleaner]:
        column, cells.columns[position] = cells.columns[position], None
        cleaner = Cleaner(cells.names[position], reading, decimal, cells.place)
        was_text = not isinstance(column, pd.Series)
        column = cleaner.clean(column) if was_text else column.reset_index(drop=True)
        if not (was_text and cleaner.name in reading.as_text):
            column = _without_codes(column, reading, was_text, cleaner.hits)
        return column, cleaner

    cleaned = list(by_column(clean, range(len(cells.names)), n_rows))
    pa.default_memory_pool().release_unused()  # Arrow would keep the memory of the text.
    frame = pd.DataFrame({cleaner.name: column for column, cleaner in cleaned}, copy=False)
    if reading.edition > 1:
        frame = carry_to_visits(frame, cells)
    hits = {
        code: {one.name: one.hits[code] for _, one in cleaned if one.hits[code]}
        for code in reading.missing
    }
    notes = [
        *cells.notes,
        *_describe_hits(hits),
        *_describe_worded_gaps([one for _, one in cleaned if one.worded_gaps]),
        *(note for _, one in cleaned for note in one.notes),
    ]
    frame.attrs = {
        "choices": reading.choices(),
        "found": cells.found,
        "sheets": cells.sheets,
        "labels": Labels(cells.labels),
        "missing": hits,
        "notes": _at_most(notes),
    }
    return frame


def _describe_worded_gaps(cleaners: list[Cleaner]) -> Iterator[str]:
    """Among words, "NA" could have been an answer."""
    if texts := sorted({text for one in cleaners for text in one.worded_gaps}):
        columns, verb = listing(one.name for one in cleaners), "were" if texts[1:] else "was"
        yield f"In {columns}, {listing(texts)} {verb} read as missing."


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


def _without_codes(
    column: "pd.Series[Any]", reading: Reading, was_text: bool, hits: Counter[str]
) -> "pd.Series[Any]":
    """Codes match by value and in any spelling, so that 99 is also 99,0 and 99.00."""
    if was_text and reading.edition == 1:
        return column
    for code in reading.missing:
        if column.dtype.kind in "fiu":
            found = column.isin(numbers.parse_levels([code])) & column.notna()
        else:
            levels = column.dropna().unique() if was_text else [code]
            found = column.isin([one for one in levels if spelling_key(one) == spelling_key(code)])
        hits[code] += int(found.sum())
        column = column.mask(found) if found.any() else column
    return column


def _describe_hits(hits: Mapping[str, Mapping[str, int]]) -> Iterator[str]:
    for code, columns in hits.items():
        where = f"{count(sum(columns.values()), 'cell')}, in {listing(columns, 5)}"
        yield f'"{code}" was read as missing in {where}.' if columns else f'No cell holds "{code}".'


def _number_repeats(cells: Cells) -> None:
    """Forms ask the same thing more than once. Two variables with one name are a slip."""
    repeated = [name for name, times in Counter(filter(None, cells.names)).items() if times > 1]
    from_a_form = any(name.endswith("?") for name in repeated)
    for name in repeated:
        positions = [at for at, other in enumerate(cells.names) if other == name]
        numbered = [f"{name} ({number})" for number in range(2, len(positions) + 1)]
        if not (from_a_form or name.count(" ") > 1 or "specify" in name) or set(numbered) & set(
            cells.names
        ):
            line = f" on line {row}" if (row := cells.found.get("header_row")) else ""
            raise InputError(
                f"Columns {' and '.join(str(at + 1) for at in positions[:8])}{line} are each "
                f'named "{name}". Give every column its own name.'
            )
        for position, new in zip(positions[1:], numbered, strict=True):
            cells.names[position] = new
    if repeated:
        cells.notes.append(f"Columns that are each named {listing(repeated, 4)} were numbered.")


def _name_columns(cells: Cells) -> None:
    """Of the unnamed columns, drop the empty ones and the row names."""
    _number_repeats(cells)
    named, leading = [], True
    for position, (name, column) in enumerate(zip(cells.names, cells.columns, strict=True), 1):
        if not name and not present(column).any():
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
    decimals = any("." in cell for cell in spelled(column, np.arange(min(len(column), 50))))
    return not decimals and bool(present(column).all()) and len(column.unique()) == len(column)


def _file_decimal(cells: Cells, reading: Reading) -> str | None:
    """The mark that the columns agree on, or else the point if that is safe to assume."""
    samples = [sample(one) for one in cells.columns if not isinstance(one, pd.Series)]
    if len(marks := set(map(numbers.evident_decimal, samples)) - {None}) == 1:
        return marks.pop()
    if reading.edition > 1 and any(map(_may_have_thousands_points, samples)):
        return None
    separator = cells.found.get("separator")
    doubtful = "".join(filter(re.compile(numbers.EITHER_WAY).match, chain(*samples)))
    return (
        None if separator != "," and ("," in doubtful or (doubtful and separator == ";")) else "."
    )


def _may_have_thousands_points(texts: list[str]) -> bool:
    """Beside 950, 3.250 is hardly a little over three. Beside 999 it may well be."""
    pointed = [text for text in texts if "." in text]
    if not pointed or not all(re.fullmatch(numbers.EITHER_WAY, text) for text in pointed):
        return False
    plain = [int(text) for text in texts if re.fullmatch(r"[0-9]{3}", text) and text[0] != text[1]]
    return bool(plain) and max(plain) > 10 * np.median(list(map(float, pointed)))
