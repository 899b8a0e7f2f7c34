"""Formats whose columns have types: Stata, SPSS, SAS, R and Parquet."""

import io
import math
import re
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa

from bnengine.data import limits
from bnengine.data.files.options import Cells, Reading, choose_sheet
from bnengine.data.profiling.numbers import spell
from bnengine.data.profiling.words import event_comes_first
from bnengine.errors import InputError, count, listing

# Seconds before 1970. Stata counts from the same day as SAS.
_SPSS_EPOCH, _SAS_EPOCH = 12_219_379_200, 315_619_200
_YEARS_1700_TO_2200 = -8.5e9, 7.3e9


def _read_with_readstat(format_name: str, content: bytes, reading: Reading, cells: Cells) -> None:
    import pyreadstat

    cells.found["encoding"] = None
    read = getattr(pyreadstat, f"read_{format_name}")
    if has_encoding := format_name != "por":
        read = partial(read, encoding=reading.encoding)
    _, about = read(io.BytesIO(content), metadataonly=True)
    limits.check_shape(about.number_rows or 0, about.number_columns)
    most = min(limits.ROWS, limits.CELLS // max(about.number_columns, 1))
    try:
        frame, about = read(io.BytesIO(content), dates_as_pandas_datetime=True, row_limit=most + 1)
    except (OverflowError, ValueError):  # A year past 9999, by a slip of the finger.
        frame, about = read(
            io.BytesIO(content), disable_datetime_conversion=True, row_limit=most + 1
        )
        cells.notes += _convert_dates(frame, about.original_variable_types, format_name)
    # A transport file does not say how many rows it has, but always comes in 80-byte cards.
    if format_name == "xport" and len(content) % 80:
        raise EOFError
    labels = {name: label for name, label in about.column_names_to_labels.items() if label}
    # Whole numbers with gaps come as objects.
    _fill(cells, frame.infer_objects(), labels, about.variable_value_labels)
    cells.found = (
        {"encoding": reading.encoding or about.file_encoding or "utf-8"} if has_encoding else {}
    )


def _convert_dates(frame: pd.DataFrame, formats: Mapping[str, str], format_name: str) -> list[str]:
    """In place, with a note on each column that has impossible ones, which become missing."""
    notes, is_spss = [], format_name in ("sav", "por")
    for name, form in formats.items():
        if not re.search(r"DATE|YY|^%-?(t[cd]|d)", form or "", re.IGNORECASE):
            continue
        ticks_a_second = (
            1000 if "%tc" in form.lower() else 1 if is_spss or "TIME" in form else 1 / 86_400
        )
        seconds = frame[name].astype(float) / ticks_a_second - (
            _SPSS_EPOCH if is_spss else _SAS_EPOCH
        )
        possible = seconds.between(*_YEARS_1700_TO_2200)
        frame[name] = pd.to_datetime(seconds.where(possible), unit="s")
        if (wrong := (seconds.notna() & ~possible).to_numpy()).any():
            notes.append(
                f'"{name}" has {count(int(wrong.sum()), "impossible date")}, first in row '
                f"{wrong.argmax() + 1}, read as missing."
            )
    return notes


def _labelled(column: "pd.Series[Any]", coding: Mapping[Any, str], seen: list[Any]) -> Any:
    """Levels in the order of their codes. Two codes with one label stay apart."""
    seen = [value for value in seen if value != ""]
    names = [coding.get(value, "").strip() or spell(value) for value in seen]
    uses = Counter(names)
    levels = [
        name if uses[name] == 1 else f"{name} ({spell(value)})"
        for name, value in zip(names, seen, strict=True)
    ]
    return pd.Categorical.from_codes(pd.Index(seen).get_indexer(pd.Index(column)), pd.Index(levels))


def _read_r(content: bytes, reading: Reading, cells: Cells) -> None:
    from bnengine.data.files.formats.r_objects import RFile

    file = RFile(content, reading)
    names = list(file.frames)
    name = choose_sheet(names, reading.sheet, [math.prod(file.shape(name)) for name in names])
    cells.sheets, cells.found = names, {"sheet": name, "encoding": file.encoding}
    limits.check_shape(*file.shape(name))
    _fill(cells, *file.read(name))


def _read_parquet(content: bytes, reading: Reading, cells: Cells) -> None:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
    about = file.metadata
    limits.check_shape(about.num_rows, about.num_columns)
    limits.check_bytes(
        sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
    )
    frame = pd.read_parquet(io.BytesIO(content))
    labels = frame.attrs.pop("labels", {})
    frame = frame.reset_index() if any(frame.index.names) else frame
    _fill(cells, frame, {str(name): str(label) for name, label in labels.items()}, {})


def _fill(
    cells: Cells,
    frame: pd.DataFrame,
    labels: dict[str, str],
    codings: Mapping[str, Mapping[Any, str]],
) -> None:
    """`codings` are the value labels. Where only a few values have one, the numbers stay."""
    limits.check_shape(*frame.shape)
    if frame.empty:
        raise InputError("The file has no rows of data.")
    reordered = []
    for name, coding in codings.items():
        seen = frame[name].dropna().unique()
        if sum(value in coding for value in seen) * 2 > len(seen):
            frame[name] = _labelled(frame[name], coding, sorted(seen))
            if event_comes_first(levels := list(frame[name].cat.categories)):
                frame[name] = frame[name].cat.reorder_categories(levels[::-1])
                reordered.append(name)
        else:
            legend = ", ".join(f"{spell(value)}: {label}" for value, label in coding.items())
            labels[name] = f"{labels.get(name, '')} ({legend})".strip()
    columns = [
        pa.array(column, pa.string(), from_pandas=True)
        if pd.api.types.infer_dtype(column) == "string"
        else column
        for _, column in frame.items()
    ]
    cells.names, cells.columns, cells.labels = list(map(str, frame.columns)), columns, labels
    if reordered:
        cells.notes.append(
            f"In {listing(reordered)}, the event has the lower code, as in 1 = yes and 2 = no. "
            "The other level is the reference."
        )


READERS: dict[str, Callable[[bytes, Reading, Cells], None]] = {
    "Stata": partial(_read_with_readstat, "dta"),
    "SPSS": partial(_read_with_readstat, "sav"),
    "SPSS portable": partial(_read_with_readstat, "por"),
    "SAS": partial(_read_with_readstat, "sas7bdat"),
    "SAS transport": partial(_read_with_readstat, "xport"),
    "R": _read_r,
    "Parquet": _read_parquet,
}
