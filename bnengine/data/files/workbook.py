"""Excel and ODS workbooks."""

import io
import re
import zipfile
from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from bnengine.data import limits
from bnengine.data.files.header import HEAD_ROWS, count_footnotes, filled, find_header
from bnengine.data.files.options import Cells, Reading, choose_sheet
from bnengine.data.profiling.numbers import EITHER_WAY, spell
from bnengine.errors import InputError


def read_workbook(content: bytes, reading: Reading, cells: Cells) -> None:
    _check_extents(content)
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    tables = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = cells.sheets = [sheet.name for sheet in tables]
    shown = [sheet.name for sheet in tables if sheet.visible == SheetVisibleEnum.Visible]
    candidates = [choose_sheet(names, reading.sheet)] if reading.sheet else shown
    sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in candidates}
    sizes = [sheet.height * sheet.width for sheet in sheets.values()]
    sheet = sheets[choose_sheet(candidates, None, sizes)]
    cells.found = {"sheet": sheet.name, "header_row": None}
    limits.check_shape(sheet.height, sheet.width, limits.SHEET_CELLS)
    if not sheet.start:
        raise InputError(f'The sheet "{sheet.name}" is empty. Choose another.')
    rows = [[""] * sheet.width] * sheet.start[0] + sheet.to_python(preserve_errors=True)

    head = [list(map(_text, row)) for row in rows[: sheet.start[0] + HEAD_ROWS]]
    below = reading.header_row
    if below is None:
        below = find_header(head[sheet.start[0] :], sheet.start[0]) + 1
    tail = [list(map(_text, row)) for row in rows[below:][-20:]]
    remarks = count_footnotes(tail)
    body = rows[below : len(rows) - remarks]
    if not body:
        raise InputError(f'The sheet "{sheet.name}" has no rows of data below row {below}.')
    numbered = [f"column {position + 1}" for position in range(sheet.width)]
    cells.names = list(map(_text, rows[below - 1])) if below else numbered
    cells.columns = [_column(column) for column in zip(*body, strict=True)]
    cells.lines, cells.found["header_row"] = np.arange(len(body)) + below + 1, below
    if below and any(map(filled, head[: below - 1])):
        cells.notes.append(f"The text above the column names on row {below} was skipped.")
    if any(map(filled, tail[len(tail) - remarks :])):
        cells.notes.append("The remarks below the table were skipped.")


def _check_extents(content: bytes) -> None:
    """One stray cell in a far corner of an xlsx sheet would fill the memory as it is opened."""
    if not content.startswith(b"PK"):
        return
    archive = zipfile.ZipFile(io.BytesIO(content))
    for name in archive.namelist():
        if name.startswith("xl/worksheets/sheet"):
            start = archive.open(name).read(4096)
            if corner := re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d+)"', start):
                letters = enumerate(reversed(corner[1]))
                columns = sum((letter - 64) * 26**place for place, letter in letters)
                try:
                    limits.check_shape(int(corner[2]), columns, limits.SHEET_CELLS)
                except InputError as refusal:
                    cell = (corner[1] + corner[2]).decode()
                    raise InputError(f"A sheet reaches to cell {cell}. {refusal}") from None


def _text(value: object) -> str:
    if isinstance(value, CellError):
        return value.value
    text = spell(value)
    # A cell that holds the number 1.234 leaves no doubt, and one more zero keeps it so.
    return f"{text}0" if isinstance(value, float) and re.match(EITHER_WAY, text) else text


def _column(values: Sequence[Any]) -> "pa.Array | pd.Series[Any]":
    kinds = {type(value) for value in values if value != ""}
    if kinds and kinds <= {int, float}:
        numbers = np.array([np.nan if value == "" else value for value in values], float)
        return pd.Series(numbers)
    if kinds and all(issubclass(kind, date) for kind in kinds):
        return pd.Series([value or None for value in values], dtype="datetime64[us]")
    return pa.array(map(_text, values), pa.string())
