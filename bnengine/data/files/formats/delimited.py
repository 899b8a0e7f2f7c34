"""Text files: their encoding, their separator, and where the table lies in them."""

import csv
import re
from collections import Counter
from itertools import islice

import numpy as np

from bnengine.data import limits
from bnengine.data.files.decoding import as_utf8, describe_encoding
from bnengine.data.files.formats.fields import Body, lines
from bnengine.data.files.header import HEAD_ROWS, count_footnotes, filled, find_header
from bnengine.data.files.options import SEPARATORS, Cells, Reading
from bnengine.errors import InputError


def read_delimited(content: bytes, reading: Reading, cells: Cells) -> None:
    cells.found["encoding"] = None
    content, cells.found["encoding"] = as_utf8(content, reading.encoding, reading.edition == 1)
    cells.notes += describe_encoding(content, cells.found["encoding"])
    head = list(islice(lines(content), HEAD_ROWS + (reading.header_row or 0)))
    separator = reading.separator or _find_separator(head)
    cells.found |= {"separator": separator, "header_row": None}
    limits.check_shape(0, max((line.count(separator) for line in head[:3]), default=0))
    if separator == " " and len({len(row) for row in _split(head, " ") if row}) > 1:
        content = re.sub(rb"(?m)^ +| +(?=\r?$)|(?<= ) +", b"", content)  # Aligned columns.
    elif any(f'{separator} "' in line for line in head):
        content = content.replace(f'{separator} "'.encode(), f'{separator}"'.encode())
    head = list(islice(lines(content), len(head)))
    reader = csv.reader(head, delimiter=separator)
    rows, ends = [], [0]
    for row in reader:
        rows.append(row)
        ends.append(reader.line_num)
    if reading.header_row is None:
        below = find_header(rows) + 1
    elif (below := int(np.searchsorted(ends, reading.header_row))) > len(rows):
        raise InputError(f"The file ends before line {reading.header_row}, the header row.")
    header_row = cells.found["header_row"] = ends[below - 1] + 1 if below else 0
    body = [row for row in rows[below:] if filled(row)]
    if not body:
        raise InputError("The file has column names but no rows of data.")
    # Unquoted decimal commas also make rows longer than the header.
    row_names = separator != "," or head[ends[below]].startswith('"')
    cells.names = _names(rows[below - 1] if below else None, body, row_names)
    limits.check_shape(0, len(cells.names))

    start = sum(len(line.encode()) for line in head[: ends[below]])
    tail = content[max(start, len(content) - 2**18) :].splitlines(keepends=True)[-20:]
    remarks = count_footnotes(_split([line.decode(errors="ignore") for line in tail], separator))
    footnotes = b"".join(tail[len(tail) - remarks :])
    part = slice(start, len(content) - len(footnotes))
    cells.columns, cells.lines = Body(content, part, ends[below], separator, cells.names).columns()
    if below and any(map(filled, rows[: below - 1])):
        cells.notes.append(f"The text above the column names on line {header_row} was skipped.")
    if footnotes.strip(b" \r\n" + separator.encode()):
        cells.notes.append("The remarks below the table were skipped.")


def _split(lines: list[str], separator: str) -> list[list[str]]:
    return list(csv.reader(lines, delimiter=separator))


def _find_separator(head: list[str]) -> str:
    if head and (declared := re.match(r'"?sep=([,;\t|])', head[0])):
        return declared[1]
    sample = [line.rstrip("\r\n").replace("\0", "") for line in head if line.strip()][:30]
    # Commas can be as regular as the real separator: "dose, mg;size, cm" above "1,5;2,5".
    for separator in "\t;,":
        widths = {len(row) for row in _split(sample, separator)}
        if len(widths) == 1 and widths != {1}:
            return separator
    import clevercsv

    text = "".join(line[:2000] + "\n" for line in sample)
    dialect = clevercsv.Detector().detect(text, delimiters=list(SEPARATORS))
    return str(dialect.delimiter) if dialect and dialect.delimiter else ","


def _names(header: list[str] | None, body: list[list[str]], row_names: bool) -> list[str]:
    """One for each field of a row. Header and rows may each have separators to spare at the end."""
    usual = Counter(map(len, body)).most_common(1)[0][0]
    if header is None:
        return [f"column {position + 1}" for position in range(usual)]
    overflow = any(filled(row[len(header) :]) for row in body)
    one_short = all(len(row) == len(header) + 1 for row in body)
    if row_names and one_short and overflow and len({row[0] for row in body}) == len(body) > 1:
        return ["", *header]  # R's write.table gives the row names no heading.
    return header if overflow or filled(header[usual:]) else (header + [""] * usual)[:usual]
