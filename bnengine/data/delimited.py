"""Text files: their encoding, their separator, and their lines split into columns."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.csv

from bnengine.arrays import Ints
from bnengine.data import limits
from bnengine.data.header import HEAD_ROWS, count_footnotes, filled, find_header
from bnengine.data.reading import SEPARATORS, Cells, Reading
from bnengine.errors import InputError

# Other single-byte code pages cannot be told from Windows-1252 by the few words of a table.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "gb18030", "cp932", "cp949", "big5"),
)
_BLOCK_BYTES = 2**23


def read_delimited(content: bytes, reading: Reading, cells: Cells) -> None:
    cells.found["encoding"] = None
    content, cells.found["encoding"] = _as_utf8(content, reading.encoding)
    head = list(islice(_lines(content), HEAD_ROWS + (reading.header_row or 0)))
    separator = reading.separator or _find_separator(head)
    cells.found |= {"separator": separator, "header_row": None}
    limits.check_shape(0, max((line.count(separator) for line in head[:3]), default=0))
    if separator == " " and len({len(row) for row in _split(head, " ") if row}) > 1:
        content = re.sub(rb"(?m)^ +| +(?=\r?$)|(?<= ) +", b"", content)  # Aligned columns.
    elif any(f'{separator} "' in line for line in head):
        content = content.replace(f'{separator} "'.encode(), f'{separator}"'.encode())
    head = list(islice(_lines(content), len(head)))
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
    cells.names = _names(rows[below - 1] if below else None, body)
    limits.check_shape(0, len(cells.names))

    start = sum(len(line.encode()) for line in head[: ends[below]])
    tail = content[max(start, len(content) - 2**18) :].splitlines(keepends=True)[-20:]
    remarks = count_footnotes(_split([line.decode(errors="ignore") for line in tail], separator))
    footnotes = b"".join(tail[len(tail) - remarks :])
    data = memoryview(content)[start : len(content) - len(footnotes)]
    cells.columns, cells.lines = _columns(data, separator, cells.names, ends[below])
    if below and any(map(filled, rows[: below - 1])):
        cells.notes.append(f"The text above the column names on line {header_row} was skipped.")
    if footnotes.strip(b" \r\n" + separator.encode()):
        cells.notes.append("The remarks below the table were skipped.")


def _as_utf8(content: bytes, encoding: str | None) -> tuple[bytes, str]:
    plain = content.isascii()
    encoding = (
        encoding
        or chardet.detect(
            content,
            include_encodings=_ENCODINGS,
            prefer_superset=True,
            # The only accent may be in the last line.
            max_bytes=200_000 if plain else len(content),
        )["encoding"]
    )
    if encoding is None:
        raise InputError(
            "The file is not text, or has control characters in it, and it is in none of the "
            "other formats that can be read: Excel, ODS, Stata, SPSS, SAS, R and Parquet. "
            "Save it again in one of those or as CSV, or choose its encoding."
        )
    try:
        if plain and "a,\n".encode(encoding) == b"a,\n" and b"\x1b" not in content:
            return content, "utf-8"
        return content.decode(encoding).removeprefix("\ufeff").encode(), codecs.lookup(
            encoding
        ).name
    except LookupError:
        raise InputError(f'There is no encoding "{encoding}". Try utf-8 or cp1252.') from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"Line {line} is not valid {encoding}. The file is cut short or in another encoding."
        ) from None


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")


def _split(lines: list[str], separator: str) -> list[list[str]]:
    return list(csv.reader(lines, delimiter=separator))


def _find_separator(head: list[str]) -> str:
    import clevercsv

    if head and (declared := re.match(r'"?sep=([,;\t|])', head[0])):
        return declared[1]
    sample = "".join(line[:2000].rstrip("\r\n") + "\n" for line in head[:30]).replace("\0", "")
    dialect = clevercsv.Detector().detect(sample, delimiters=list(SEPARATORS))
    return str(dialect.delimiter) if dialect and dialect.delimiter else ","


def _names(header: list[str] | None, body: list[list[str]]) -> list[str]:
    """One for each field of a row. Header and rows may each have separators to spare at the end."""
    usual = Counter(map(len, body)).most_common(1)[0][0]
    if header is None:
        return [f"column {position + 1}" for position in range(usual)]
    overflow = any(filled(row[len(header) :]) for row in body)
    one_short = all(len(row) == len(header) + 1 for row in body)
    if one_short and overflow and len({row[0] for row in body}) == len(body) > 1:
        return ["", *header]  # R's write.table gives the row names no heading.
    return header if overflow or filled(header[usual:]) else (header + [""] * usual)[:usual]


def _columns(
    data: memoryview, separator: str, names: list[str], lines_above: int
) -> tuple[list[pa.Array], Ints]:
    """The columns as text, and each row's line."""
    width = len(names)
    padded: dict[int, list[str]] = {}
    ragged: list[Any] = []

    def on_odd_row(row: Any) -> str:
        fields = _split([row.text], separator)[0] if len(row.text) < 2**17 else []
        spare = not filled(fields[width:]) and not filled(names[len(fields) :])
        if fields and (spare or not filled(fields)):
            padded[row.number - 1] = (fields + [""] * width)[:width]
            return "skip"
        ragged.append(row)
        return "error"

    keys = [str(position) for position in range(width)]
    batches, count = [], 0
    try:
        for batch in pyarrow.csv.open_csv(
            pa.BufferReader(pa.py_buffer(data)),
            pyarrow.csv.ReadOptions(column_names=keys, use_threads=False, block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_odd_row,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(keys, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        ):
            batches.append(batch)
            count += len(batch)
            limits.check_shape(count, width)
    except pa.ArrowInvalid:
        upto = ragged[0].number if ragged else None
        lines = _record_lines(data, separator, lines_above, upto)
        if not ragged:
            raise
        raise InputError(
            f"Line {lines[-1]} has {ragged[0].actual_columns} fields, but the table has {width} "
            f"columns, so column {min(ragged[0].actual_columns, width) + 1} is "
            f"{'missing' if ragged[0].actual_columns < width else 'one too many'}. Correct that "
            "line, or choose the separator and header row. A last line may be cut short."
        ) from None
    if padded:
        batches.append(pa.record_batch(list(map(list, zip(*padded.values(), strict=True))), keys))
    columns = pa.Table.from_batches(batches).columns
    records = np.arange(count + len(padded))
    if padded:
        order = np.argsort(np.append(np.delete(records, list(padded)), list(padded)))
        columns = [column.take(order) for column in columns]
    if any(map(_spans_lines, columns)):
        return columns, _record_lines(data, separator, lines_above, None)
    return columns, records + lines_above + 1


def _spans_lines(column: pa.ChunkedArray) -> bool:
    texts = (bytes(chunk.buffers()[2] or b"") for chunk in column.chunks)
    return any(b"\n" in text or b"\r" in text for text in texts)


def _record_lines(data: memoryview, separator: str, lines_above: int, upto: int | None) -> Ints:
    """The line on which each row starts, refusing a quotation mark that swallows other rows."""
    if b'"' not in (content := bytes(data)) and upto:
        return np.arange(upto) + lines_above + 1
    reader = csv.reader(_lines(content), delimiter=separator, strict=True)
    starts = [1]
    try:
        starts.extend(reader.line_num + 1 for _ in islice(reader, upto))
    except csv.Error:
        raise InputError(
            f"Line {starts[-1] + lines_above} has a quotation mark that is not closed at the end "
            "of its field. Correct that line. If it is the last, the file may be cut short."
        ) from None
    return np.array([start + lines_above for start in starts[:-1]])
