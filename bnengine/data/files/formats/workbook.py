"""Excel and ODS workbooks."""

import io
import re
import zipfile
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from bnengine.data import limits
from bnengine.data.files.header import HEAD_ROWS, count_footnotes, filled, find_header
from bnengine.data.files.options import Cells, Reading, choose_sheet
from bnengine.data.profiling.numbers import EITHER_WAY, spell
from bnengine.errors import InputError, count

_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>(?!</c>)')


def read_workbook(content: bytes, reading: Reading, cells: Cells) -> None:
    _check_extents(content)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    except CalamineError as error:
        if isinstance(error, PasswordError) or "EncryptedPackage".encode("utf-16-le") in content:
            raise InputError(
                "The workbook is protected by a password. Save a copy without one."
            ) from None
        raise
    tables = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = cells.sheets = [sheet.name for sheet in tables]
    shown = [sheet.name for sheet in tables if sheet.visible == SheetVisibleEnum.Visible]
    candidates = [choose_sheet(names, reading.sheet)] if reading.sheet else shown
    sheets = {name: book.get_sheet_by_name(name, load_merged_cells=True) for name in candidates}
    sizes = [sheet.height * sheet.width for sheet in sheets.values()]
    sheet = sheets[choose_sheet(candidates, None, sizes)]
    cells.found = {"sheet": sheet.name, "header_row": None}
    limits.check_shape(sheet.height, sheet.width, limits.SHEET_CELLS)
    if not sheet.start:
        raise InputError(f'The sheet "{sheet.name}" is empty. Choose another.')
    rows: list[list[Any]] = [[""] * sheet.width] * sheet.start[0] + sheet.to_python(
        preserve_errors=True
    )

    head = [list(map(_text, row)) for row in rows[: sheet.start[0] + HEAD_ROWS]]
    below = reading.header_row
    if below is None:
        below = find_header(head[sheet.start[0] :], sheet.start[0]) + 1
    tail = [list(map(_text, row)) for row in rows[below:][-20:]]
    remarks = count_footnotes(tail)
    body = rows[below : len(rows) - remarks]
    if not body:
        raise InputError(f'The sheet "{sheet.name}" has no rows of data below row {below}.')
    if reading.edition > 1:
        cells.notes += _fill_merged(sheet, rows, below, content)
    numbered = [f"column {position + 1}" for position in range(sheet.width)]
    cells.names = list(map(_text, rows[below - 1])) if below else numbered
    cells.columns = [_column(column) for column in zip(*body, strict=True)]
    cells.lines, cells.found["header_row"] = np.arange(len(body)) + below + 1, below
    if below and any(map(filled, head[: below - 1])):
        cells.notes.append(f"The text above the column names on row {below} was skipped.")
    if any(map(filled, tail[len(tail) - remarks :])):
        cells.notes.append("The remarks below the table were skipped.")


def _fill_merged(
    sheet: CalamineSheet, rows: list[list[Any]], below: int, content: bytes
) -> list[str]:
    """A value that is merged down a column belongs to each of those rows. Returns the notes."""
    try:
        ranges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        spans = re.search(
            rb'rows-spanned="(?!1")', zipfile.ZipFile(io.BytesIO(content)).read("content.xml")
        )
        return [
            "Cells merged down a column fill only their first row. Save the file as xlsx."
        ] * bool(spans)
    left, filled_in = sheet.start[1] if sheet.start else 0, 0
    for (top, column), (bottom, _) in ranges:
        if 0 <= column - left < sheet.width and top < len(rows) and rows[top][column - left] != "":
            # A name that is merged down to the header row is no value of the rows below it.
            for row in rows[top + 1 : bottom + 1 if top >= below else min(bottom + 1, below)]:
                row[column - left] = rows[top][column - left]
                filled_in += top >= below
    return [f"Merged cells gave their value to {count(filled_in, 'more cell')}."] * bool(filled_in)


def _check_extents(content: bytes) -> None:
    """One stray cell in a far corner of an xlsx sheet would fill the memory as it is opened."""
    if not content.startswith(b"PK"):
        return
    archive = zipfile.ZipFile(io.BytesIO(content))
    for name in archive.namelist():
        if name.startswith("xl/worksheets/sheet"):
            claimed = re.findall(
                rb'dimension ref="\w+:([A-Z]{1,3})(\d+)"', archive.open(name).read(4096)
            )
            try:
                _check_corner(claimed)
            except (
                InputError
            ):  # The claim counts cells that are only formatted, which cost nothing.
                _check_corner(one.groups() for one in _FILLED_CELL.finditer(archive.read(name)))


def _check_corner(places: Iterable[tuple[bytes, ...]]) -> None:
    last_column, last_row = b"A", 1
    for letters, row in places:
        if int(row) <= last_row and (len(letters), letters) <= (len(last_column), last_column):
            continue
        last_column, last_row = (
            max(last_column, letters, key=lambda one: (len(one), one)),
            max(last_row, int(row)),
        )
        columns = sum((letter - 64) * 26**place for place, letter in enumerate(last_column[::-1]))
        try:
            limits.check_shape(last_row, columns, limits.SHEET_CELLS)
        except InputError as refusal:
            raise InputError(
                f"A sheet reaches to cell {(letters + row).decode()}. {refusal}"
            ) from None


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
