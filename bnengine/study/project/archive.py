"""A whole study as one file of plain data, and back."""

import io
import os
import weakref
import zipfile
import zlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

import msgspec
import pandas as pd
import pyarrow as pa

from bnengine import __version__
from bnengine.data import limits
from bnengine.errors import InputError
from bnengine.study.loaded import LoadedTable
from bnengine.study.project import packing
from bnengine.study.project import schema as stored
from bnengine.study.project.rows import pack_rows, unpack_rows
from bnengine.study.record import Record
from bnengine.study.run import Run
from bnengine.study.study import Study

DESCRIPTION, _ROWS = "project.json", "rows.parquet"
_MOST_DESCRIPTION_BYTES = 128 * 2**20
# zipfile has no one error for a damaged archive.
_ARCHIVE_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    OSError,
    EOFError,
    LookupError,
    RuntimeError,
    ValueError,
    TypeError,
    AttributeError,
)

# The app saves after every click, and most clicks change no run.
_encoded: weakref.WeakKeyDictionary[Run, msgspec.Raw] = weakref.WeakKeyDictionary()


def write_project(record: Record, table: pd.DataFrame | None = None, quick: bool = False) -> bytes:
    """The record just as it is, so for sharing give a `shareable` one. `quick` does not compress.

    A `table` goes in whole, the columns that the analysis leaves out included.
    """
    if record.empty:
        raise InputError("There is nothing to save yet. Load some data first.")
    about_rows, parquet = (None, b"") if table is None else pack_rows(table)
    try:  # Better to hear it now, while the study is still open.
        head = msgspec.convert(packing.pack(replace(record, runs=())), stored.Record)
        study = msgspec.structs.asdict(head) | {"runs": list(map(_encode, record.runs))}
    except ValueError as error:
        raise InputError(f"The project would not open again, so it is not saved: {error}") from None
    header = {"format": stored.FORMAT, "written_by": f"bnengine {__version__}"}
    description = msgspec.json.encode(header | {"study": study, "rows": about_rows})
    if len(description) > _MOST_DESCRIPTION_BYTES or len(parquet) > limits.FILE_BYTES:
        raise InputError(
            "The project would be too large to open. Save it with fewer runs or no rows."
        )
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        method = zipfile.ZIP_STORED if quick else zipfile.ZIP_DEFLATED
        archive.writestr(zipfile.ZipInfo(DESCRIPTION), description, method)
        if parquet:
            archive.writestr(zipfile.ZipInfo(_ROWS), parquet)
    return content.getvalue()


def open_project(source: str | os.PathLike[str] | IO[bytes]) -> Study:
    """A saved study, from a path or an open file. Without its rows it can be viewed and shared.

    Returns:
        The study, with its settings and runs, which `save` takes.

    Raises:
        InputError: if the file is no project, is damaged, or was saved by a newer version.
    """
    if isinstance(source, str | os.PathLike):
        try:
            file = Path(source).expanduser().open("rb")
        except OSError as error:
            raise InputError(f'"{source}" cannot be opened: {error.strerror}.') from None
        with file:
            return open_project(file)
    project, parquet = _read(source)
    try:
        record = packing.unpack(project.study)
        packing.check(record)
        study = Study(record)
        if project.rows:
            table = LoadedTable(unpack_rows(project.rows, parquet))
            if table.fingerprint != record.fingerprint:
                raise ValueError("its rows are not those that it was made from")
            study.load(table, record.source)
    except (ValueError, OSError, pa.ArrowException) as error:
        raise _damaged(str(error).rstrip(". ")) from None
    if study.run:
        with suppress(InputError):  # The pages that need its rows say what is wrong.
            study.attach(study.run)
    return study


def _encode(run: Run) -> msgspec.Raw:
    if run not in _encoded:
        packing.check_run(run)
        saved = msgspec.convert(packing.pack(run), stored.Run)
        _encoded[run] = msgspec.Raw(msgspec.json.encode(saved))
    return _encoded[run]


def _read(file: IO[bytes]) -> tuple[stored.Project, bytes]:
    file.seek(0)
    is_archive = file.read(2) == b"PK"
    try:
        archive = zipfile.ZipFile(file) if is_archive else None
        if archive is None or DESCRIPTION not in archive.namelist():
            raise InputError("This is no bnengine project. Those are saved on the Share page.")
        project = _decode(_member(archive, DESCRIPTION, _MOST_DESCRIPTION_BYTES))
        return project, _member(archive, _ROWS, limits.FILE_BYTES) if project.rows else b""
    except InputError:
        raise
    except msgspec.MsgspecError as error:
        raise _damaged(str(error)[:200]) from None
    except _ARCHIVE_ERRORS:
        raise _damaged("it is cut short or altered") from None


def _decode(description: bytes) -> stored.Project:
    header = msgspec.json.decode(description, type=stored.Header)
    if header.format > stored.FORMAT:
        raise InputError(
            f"The project was saved by a newer version ({header.written_by[:40]}, format "
            f"{header.format}), and this is {__version__}. Update bnengine to open it."
        )
    if header.format < stored.FORMAT:
        from bnengine.study.project.migration import upgraded

        return msgspec.convert(upgraded(msgspec.json.decode(description)), stored.Project)
    return msgspec.json.decode(description, type=stored.Project)


def _member(archive: zipfile.ZipFile, name: str, most: int) -> bytes:
    entry = archive.getinfo(name)
    if entry.file_size > most:
        raise InputError(f"The project's {name} is over {most // 2**20} MB, which is the limit.")
    # The other methods cannot be unpacked a bounded piece at a time.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile
    with archive.open(entry) as member:
        return member.read(entry.file_size + 1)


def _damaged(reason: str) -> InputError:
    return InputError(f"The project file is damaged: {reason}. Copy or save it again.")
