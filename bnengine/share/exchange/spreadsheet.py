"""CSV files that a spreadsheet opens without running a name as a formula, and reading them back."""

import csv
import io
import re
from typing import Any

import pandas as pd

from bnengine.errors import InputError

# Apostrophes already in front are counted in, so that taking one off again is never ambiguous.
_FORMULA = re.compile(r"'*\s*[=+\-@\t\r]")
_HARMLESS = re.compile(r"[+-]+|[+-]\d*\.?\d+")
_SEPARATOR = re.compile(r'(?:"[^"]*"|[^",;\t\r\n])*([,;\t])')


def flat(frame: pd.DataFrame) -> pd.DataFrame:
    """A named index becomes columns, and a cell that holds several names becomes one text."""

    def joined(cell: Any) -> Any:
        return ", ".join(map(str, cell)) if isinstance(cell, tuple | list) else cell

    frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    return pd.DataFrame(frame.apply(lambda one: one.map(joined) if one.dtype == object else one))


def to_csv(frame: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front."""

    def guarded(column: "pd.Series[Any]") -> "pd.Series[Any]":
        return column if pd.api.types.is_numeric_dtype(column) else column.map(guard)

    safe = flat(frame).apply(guarded).rename(columns=guard)
    # Without the byte-order mark, Excel reads the file in the machine's legacy encoding.
    return safe.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")


def guard(cell: Any) -> Any:
    risky = isinstance(cell, str) and _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell)
    return f"'{cell}" if risky else cell


def read_cells(text: str) -> list[list[str]]:
    """The rows that are not blank, without `guard`'s apostrophes.

    The first line gives the separator; without a comma, semicolon or tab it is spaces, as R prints.
    """
    text = text.lstrip("\r\n")
    found = _SEPARATOR.match(text)
    lines = io.StringIO(text if found else re.sub(r"(?m) +(?=\r?$)", "", text), newline="")
    try:
        rows = list(csv.reader(lines, delimiter=found[1] if found else " ", skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"The text cannot be read as a table: {error}.") from None
    return [
        [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in row]
        for row in rows
        if any(row)
    ]
