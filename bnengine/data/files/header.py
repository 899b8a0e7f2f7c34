"""Finding the table among the titles, units and footnotes that people put around it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from bnengine.data.profiling.numbers import MISSING_NUMBER, is_number
from bnengine.errors import InputError

HEAD_ROWS = 100
Row = Sequence[str]
_UNIT = re.compile(r"[-–%$€£]|[(\[].*[)\]]|(m?mol|[kmµ]?g|[cm]m|i?u|mmHg|°[CF]|years|days)(/\w+)?")


def filled(row: Row) -> list[str]:
    return [cell for cell in row if cell.strip()]


def _is_text(cell: str) -> bool:
    return cell not in MISSING_NUMBER and not is_number(cell)


def _numeric_columns(rows: Sequence[Row]) -> list[int]:
    """Judged on the lower half, which lies below any titles."""
    body = [row for row in rows if len(filled(row)) > 1] or [row for row in rows if filled(row)]
    columns = zip_longest(*body[len(body) // 2 :][:20], fillvalue="")
    return [
        position
        for position, cells in enumerate(columns)
        if sum(is_number(cell) for cell in cells) > sum(_is_text(cell.strip()) for cell in cells)
    ]


def find_header(rows: Sequence[Row], above: int = 0) -> int:
    """Of the first rows of a file, the position of the one with the names.

    That is the row above the numbers with the most texts that do not recur further down.
    `above` empty rows come before these.
    """
    width = max(map(len, rows), default=0)
    rows = [[cell.strip() for cell in row] + [""] * (width - len(row)) for row in rows]
    if not any(map(any, rows)):
        raise InputError("The file is empty.")
    numeric = _numeric_columns(rows)
    occurrences = [Counter(cells) for cells in zip(*rows, strict=True)]
    used = sum(bool(seen.keys() - {""}) for seen in occurrences)
    merits = []
    for position, row in enumerate(rows[: HEAD_ROWS // 2]):
        numbers = [row[column] for column in numeric if row[column]]
        if len(numbers) > len(numeric) / 2 and not any(map(_is_text, numbers)):
            break
        alone = (cell for cell, seen in zip(row, occurrences, strict=True) if seen[cell] == 1)
        names = {cell for cell in alone if cell and not is_number(cell)}
        # A name may recur as a level of its column, as "case" does, so fullness counts too.
        worth = len(names) + len(filled(row))
        adjoins = any(map(any, rows[position + 1 : position + 2]))
        merits.append((worth, adjoins, -position))
        if adjoins and len(set(filled(row))) == used > 2:
            break
    if not merits or 2 * len(filled(rows[-max(merits)[2]])) < used:
        raise InputError(
            f"Line {above + len(merits) + 1} holds data, and no line above it has a name for each "
            "column. Add the names, or choose the header row (0 if there is none)."
        )
    return above - max(merits)[2]


def describes_columns(rows: Sequence[Row]) -> bool:
    """Whether the first of the rows below the header holds units or questions, and no data."""
    numeric = _numeric_columns(rows[1:])
    if not numeric or any(map(is_number, rows[0])):
        return False
    texts = [rows[0][column].strip() for column in numeric]
    worded = [text for text in texts if _is_text(text) and not re.match(r"[<>≤≥#]", text)]
    only_units = bool(worded) and all(map(_UNIT.fullmatch, filled(rows[0])))
    return only_units or len(worded) >= max(2, len(numeric) / 2)


def count_footnotes(rows: Sequence[Row]) -> int:
    """How many of the last rows of a file are remarks, each in one cell, after an empty row."""
    count = 0
    for position, row in enumerate(reversed(rows), 1):
        cells = filled(row)
        if len(cells) > 1 or (cells and is_number(cells[0])):
            break
        if not cells:
            count = position
    wide = any(len(filled(row)) > 1 for row in rows)
    return count if wide else 0
