"""Reading a file of any supported format into a DataFrame."""

import bz2
import csv
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path, PurePath, PureWindowsPath
from typing import IO, Any

import pandas as pd

from bnengine.data import limits
from bnengine.data.files.assemble import to_frame
from bnengine.data.files.options import Cells, Reading
from bnengine.errors import InputError, listing, require_choice

Source = str | os.PathLike[str] | IO[Any]

_COMPRESSED: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
}
# Each format's suffixes, and how its files begin.
_FORMATS: dict[str, tuple[tuple[str, ...], tuple[bytes, ...]]] = {
    "Excel or ODS": (("xlsx", "xlsm", "xlsb", "xls", "ods"), (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")),
    "Stata": (
        ("dta",),
        (b"<stata_dta>", *(bytes([v, order, 1]) for v in range(104, 116) for order in (1, 2))),
    ),
    "SPSS": (("sav", "zsav"), (b"$FL2", b"$FL3")),
    "SPSS portable": (("por",), ()),
    "SAS": (("sas7bdat",), (bytes(12) + b"\xc2\xea\x81\x60",)),
    "SAS transport": (("xpt",), (b"HEADER RECORD*******LIB",)),
    "R": (
        ("rdata", "rda", "rds"),
        (b"RDX2\n", b"RDX3\n", b"RDA2\n", b"RDA3\n", b"X\n\0\0", b"A\n2\n", b"A\n3\n"),
    ),
    "Parquet": (("parquet", "pq"), (b"PAR1",)),
}
# Files that are whole, but cannot be read: how they begin, and what to do.
_EXPORT = "Export the table from its program as CSV."
_OTHERS = {
    rb"(?s).{8}ENCRYPTEDSAV": "protected by a password. Save a copy without one.",
    rb"\*\*COMPRESSED\*\*": "a SAS CPORT file. In SAS, save the table as sas7bdat, XPORT or CSV.",
    rb"(?s).{4}Standard (Jet|ACE) DB": f"an Access database, as Epi Info keeps. {_EXPORT}",
    rb"SQLite format 3": f"an SQLite database. {_EXPORT}",
    rb"ARROW1|FEA1": "a Feather file. Save the table as Parquet or CSV.",
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": "an archive. Unpack it and open the file inside.",
}


def read_table(source: Source, **choices: Any) -> pd.DataFrame:
    """Read a path or an open file. The format is told from the content.

    Args:
        source: the file.
        choices: the fields of `Reading`: sheet, encoding, separator, decimal, header_row, missing,
            as_text and edition.

    Returns:
        The table. Its `attrs` hold "notes" on all that was skipped or tidied, the columns'
        "labels", the "choices" given, those "found", the file's "name" and "sheets", and under
        "missing" the cells that each missing code hit in each column.

    Raises:
        InputError: the file cannot be read, or is ambiguous. It names the place and the remedy.
    """
    for choice in choices:
        require_choice("reading choice", choice, [one.name for one in fields(Reading)])
    return read_cells(source, Reading(**choices), Cells())


def read_cells(source: Source, reading: Reading, cells: Cells) -> pd.DataFrame:
    """As `read_table`. Whether or not the file is refused, `cells` then holds what was found."""
    content, name = _content(source)
    kind = "compressed"
    try:
        content = _decompressed(content)
        kind = _format(content, name)
        _reader(kind)(content, reading, cells)
    except (InputError, MemoryError):
        raise
    except csv.Error:
        raise InputError(
            f"A cell is longer than {csv.field_size_limit():,} characters, or a quotation mark is "
            "not closed. Correct the file."
        ) from None
    except (gzip.BadGzipFile, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(
            f"This {kind} file is damaged or cut short. Save or copy it again."
        ) from error
    except Exception as error:  # Each library has its own errors, and few tell the cause.
        encoding = ", or choose its encoding" if "encoding" in cells.found else ""
        raise InputError(
            f"This {kind} file cannot be read. It may be cut short, so copy it again. If it opens "
            f"in the program that wrote it, save the table from there as CSV{encoding}."
        ) from error
    del content
    applicable = {*cells.found, "decimal", "missing", "as_text", "edition"}
    if idle := sorted(reading.choices().keys() - applicable):
        raise InputError(f"This {kind} file has no {listing(idle)} to choose. Leave that out.")
    frame = to_frame(cells, reading)
    frame.attrs["name"] = PureWindowsPath(name).name
    return frame


def _content(source: Source) -> tuple[bytes, str]:
    if isinstance(source, str | os.PathLike):
        try:
            limits.check_bytes(Path(source).expanduser().stat().st_size)
            with Path(source).expanduser().open("rb") as file:
                return _content(file)
        except OSError as error:
            raise InputError(f'"{source}" cannot be opened: {error.strerror}.') from None
    if not hasattr(source, "read"):
        raise InputError(f"Give a path or an open file to read, not {type(source).__name__}.")
    if source.seekable():
        source.seek(0)
    content = source.read(limits.FILE_BYTES + 1)
    limits.check_bytes(len(content))
    name = str(getattr(source, "name", ""))
    return content.encode() if isinstance(content, str) else content, name


def _decompressed(content: bytes) -> bytes:
    for start, opener in _COMPRESSED.items():
        if content.startswith(start):
            content = opener(io.BytesIO(content)).read(limits.FILE_BYTES + 1)
            break
    limits.check_bytes(len(content))
    if content.startswith(b"PK\x03\x04"):
        parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
        limits.check_bytes(sum(part.file_size for part in parts))
        if any(part.filename == "project.json" for part in parts):
            raise InputError("The file is a saved project, and no table. Open it as a project.")
        if not {"[Content_Types].xml", "mimetype"} & {part.filename for part in parts}:
            raise InputError("The file is a zip archive. Unpack it and open the data file inside.")
        if any(part.filename.startswith(("word/", "ppt/")) for part in parts):
            raise InputError("The file is a Word document or slides. Copy its table to a workbook.")
    return content


def _format(content: bytes, name: str) -> str:
    if not content:
        raise InputError("The file is empty.")
    suffix = PurePath(name).suffix.lower()[1:]
    for start, what in _OTHERS.items():
        if re.match(start, content[:100]):
            raise InputError(f"The file is {what}")
    if b"SPSSPORT" in re.sub(rb"[\r\n]", b"", content[:600]):
        return "SPSS portable"
    for kind, (_, starts) in _FORMATS.items():
        # A column named A is no R file.
        if content.startswith(starts) and (content[:2] != b"A\n" or suffix == "rds"):
            return kind
    opening = content[:100].lstrip(b"\xef\xbb\xbf \r\n\t").lower()
    if opening.startswith((b"<!doctype", b"<html", b"<?xml", b"<table", b"%pdf", b'{"', b"[{")):
        raise InputError(
            "The file is a web page, XML, JSON or PDF, and no table that can be read. "
            "Save the data as CSV or as an Excel workbook."
        )
    for kind, (suffixes, _) in _FORMATS.items():
        if suffix in suffixes:
            raise InputError(
                f"The file's name ends in .{suffix}, but it is no {kind} file. "
                "If it is text, rename it to end in .csv; otherwise save it again."
            )
    return "text"


def _reader(kind: str) -> Callable[[bytes, Reading, Cells], None]:
    """Imported when needed, since each brings its own library."""
    if kind == "text":
        from bnengine.data.files.formats.delimited import read_delimited

        return read_delimited
    if kind == "Excel or ODS":
        from bnengine.data.files.formats.workbook import read_workbook

        return read_workbook
    from bnengine.data.files.formats.typed_formats import READERS

    return READERS[kind]
