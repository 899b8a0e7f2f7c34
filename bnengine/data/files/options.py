"""The choices in reading a file, and what the readers of all formats share."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from bnengine.arrays import Bools, Ints
from bnengine.data.profiling.numbers import spell
from bnengine.errors import InputError, listing

SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}


@dataclass(frozen=True)
class Reading:
    """The keyword arguments of `read_table`. What is None is detected.

    Attributes:
        sheet: the sheet of a workbook, or the object of an RData file.
        encoding: such as "utf-8" or "cp1252".
        separator: one character.
        decimal: "." or ",", for numbers such as 1,234 that can be read either way.
        header_row: the line with the column names, from 1; 0 if there is none.
        missing: further cell values that mean missing, in every column.
        as_text: columns to keep as they are written, with only blank cells missing.
        edition: 1 reads a file into just the table that version 0.1.0 made of it, which is what
            a project saved by that version needs.
    """

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    missing: tuple[str, ...] = ()
    as_text: tuple[str, ...] = ()
    edition: int = 2

    def __post_init__(self) -> None:
        for name in "missing", "as_text":
            given = vars(self)[name]
            vars(self)[name] = (given,) if isinstance(given, str) else tuple(map(spell, given))
        if self.decimal not in (None, ".", ","):
            raise InputError(f'The decimal mark is "." or ",", but got "{self.decimal}".')
        if self.edition not in (1, 2):
            raise InputError(
                f"The edition of the reading rules is 1 or 2, but got {self.edition!r}."
            )
        mark = self.separator
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise InputError(f'The separator is one character, such as ";", but got "{mark}".')
        row = self.header_row
        if row is not None and (not isinstance(row, int) or row < 0):
            raise InputError(f"The header row counts from 1, with 0 for none, but got {row!r}.")

    def choices(self) -> dict[str, Any]:
        """The arguments that were given: `read_table(path, **reading.choices())`."""
        return {
            one.name: value
            for one in fields(self)
            if (value := getattr(self, one.name)) != one.default
        }


class StrayTextError(InputError):
    """Text among numbers. It carries what a page needs to offer the two ways out."""

    def __init__(self, message: str, column: str = "", texts: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.column, self.texts = column, texts


class DecimalMarkError(InputError):
    """Only the user can tell what a number such as 3.250 is. `text` is that number."""

    def __init__(self, message: str, text: str = "") -> None:
        super().__init__(message)
        self.text = text


class Labels(dict[str, str]):
    """pandas copies `attrs` deeply for every column taken, which is quadratic on a wide table."""

    def __deepcopy__(self, memo: object) -> Self:
        return self


@dataclass
class Cells:
    """A table as a format's reader fills it in: columns of text are still to be cleaned and typed.

    `lines` gives each row's line in the file, and is None in formats that have no lines.
    `found` holds the choices that apply to this format, as they were detected or given. It is
    filled in step by step, so that after a refusal a page can show what there is to change.
    """

    names: list[str] = field(default_factory=list)
    columns: "list[pa.Array | pd.Series[Any]]" = field(default_factory=list)
    lines: Ints | None = None
    found: dict[str, Any] = field(default_factory=dict)
    sheets: list[str] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def place(self, row: int) -> str:
        if self.lines is None:
            return f"row {row + 1}"
        return f"{'row' if self.sheets else 'line'} {self.lines[row]}"


def present(column: "pa.Array | pd.Series[Any]") -> Bools:
    return np.asarray(column.notna() if isinstance(column, pd.Series) else column.is_valid())


def spelled(column: "pa.Array | pd.Series[Any]", rows: Ints) -> list[str]:
    """These cells, which lie close together, as text. A blank is ""."""
    if isinstance(column, pd.Series):
        return ["" if pd.isna(value) else spell(value) for value in column.iloc[rows]]
    stretch = column[rows[0] : rows[-1] + 1].to_pylist()
    return [stretch[row] or "" for row in rows - rows[0]]


def choose_sheet(names: Sequence[str], sheet: str | None, sizes: Sequence[int] = ()) -> str:
    """The one asked for, or else the first that is not far smaller than the largest."""
    if not names:
        raise InputError("The file holds no table. Save the data as a sheet or a data frame.")
    if sheet is None:
        large = [name for name, size in zip(names, sizes, strict=True) if size * 5 >= max(sizes)]
        return large[0]
    if sheet not in names:
        raise InputError(f'The file has no table "{sheet}". Choose from {listing(names, 30)}.')
    return sheet
