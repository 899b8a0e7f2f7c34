"""Splitting the rows of a text file into columns, and naming the line where that fails."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from bnengine.arrays import Ints
from bnengine.data import limits
from bnengine.data.files.header import filled
from bnengine.errors import InputError

# No row may be longer than a block.
_BLOCK_BYTES = 2**21


def lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")


@dataclass
class Body:
    """The part of a UTF-8 file that holds the rows, with `lines_above` lines before it."""

    content: bytes
    part: slice
    lines_above: int
    separator: str
    names: list[str]
    _mended: dict[int, list[str]] = field(default_factory=dict)
    _ragged: Any = None

    @cached_property
    def _quoted(self) -> bool:
        """Only then can a cell span lines, and allowing for that slows Arrow by half."""
        return self.content.find(b'"', self.part.start, self.part.stop) >= 0

    def columns(self) -> tuple[list[pa.ChunkedArray], Ints]:
        """The columns as text, and each row's line."""
        table = None
        if self._is_within_limits():
            with suppress(pa.ArrowInvalid):
                table = pyarrow.csv.read_csv(*self._arguments(carefully=False))
        columns = (self._read_carefully() if table is None else table).columns
        if self._quoted and any(map(_spans_lines, columns)):
            return columns, self._starts(None)
        return columns, np.arange(len(columns[0])) + self.lines_above + 1

    def _is_within_limits(self) -> bool:
        letters = np.frombuffer(self.content, np.uint8)
        blocks = np.array_split(letters, len(letters) // _BLOCK_BYTES + 1)
        ends = (end for end in b"\n\r" if end in self.content)
        rows = max((sum(np.count_nonzero(one == end) for one in blocks) for end in ends), default=0)
        return bool(rows <= min(limits.ROWS, limits.CELLS // len(self.names)))

    def _arguments(self, carefully: bool) -> tuple[Any, ...]:
        """Arrow can number the rows that it rejects only when it keeps to one thread."""
        keys = list(map(str, range(len(self.names))))
        return (
            pa.BufferReader(pa.py_buffer(memoryview(self.content)[self.part])),
            pyarrow.csv.ReadOptions(
                column_names=keys, use_threads=not carefully, block_size=_BLOCK_BYTES
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=self._quoted,
                ignore_empty_lines=False,
                invalid_row_handler=self._on_odd_row if carefully else None,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(keys, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )

    def _read_carefully(self) -> pa.Table:
        batches, count = [], 0
        try:
            for batch in pyarrow.csv.open_csv(*self._arguments(carefully=True)):
                batches.append(batch)
                count += len(batch)
                limits.check_shape(count + len(self._mended), len(self.names))
        except pa.ArrowInvalid:
            starts = self._starts(self._ragged.number if self._ragged else None)
            if self._ragged is None:
                raise
            found, width = self._ragged.actual_columns, len(self.names)
            raise InputError(
                f"Line {starts[-1]} has {found} field{'s' * (found > 1)}, but the table has "
                f"{width} columns, so column {min(found, width) + 1} is "
                f"{'missing' if found < width else 'one too many'}. Correct that line, or choose "
                "the separator and header row. If it is the last, the file may be cut short."
            ) from None
        if not self._mended:
            return pa.Table.from_batches(batches)
        keys, positions = list(map(str, range(len(self.names)))), list(self._mended)
        mended = pa.record_batch(list(map(list, zip(*self._mended.values(), strict=True))), keys)
        whole = np.delete(np.arange(count + len(positions)), positions)
        return pa.Table.from_batches([*batches, mended]).take(
            np.argsort(np.append(whole, positions))
        )

    def _on_odd_row(self, row: Any) -> str:
        """A row of spaces, or one that differs only by separators at its end, is mended."""
        width = len(self.names)
        with suppress(csv.Error):
            fields = next(csv.reader([row.text], delimiter=self.separator))
            spare = not filled(fields[width:]) and not filled(self.names[len(fields) :])
            if spare or not filled(fields):
                self._mended[row.number - 1] = (fields + [""] * width)[:width]
                return "skip"
        self._ragged = row
        return "error"

    def _starts(self, rows: int | None) -> Ints:
        """The lines on which the first rows start, refusing a quotation mark that runs on."""
        if rows and not self._quoted:
            return np.arange(rows) + self.lines_above + 1
        reader = csv.reader(lines(self.content[self.part]), delimiter=self.separator, strict=True)
        starts = [self.lines_above + 1]
        try:
            starts.extend(self.lines_above + reader.line_num + 1 for _ in islice(reader, rows))
        except csv.Error:
            raise InputError(
                f"Line {starts[-1]} has a quotation mark that is not closed at the end of its "
                "field. Correct that line. If it is the last, the file may be cut short."
            ) from None
        return np.array(starts[:-1])


def _spans_lines(column: pa.ChunkedArray) -> bool:
    texts = (bytes(chunk.buffers()[2] or b"") for chunk in column.chunks)
    return any(b"\n" in text or b"\r" in text for text in texts)
