"""Saving a whole study as one file of plain data, and opening it again."""

import io
import os
import zipfile
import zlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import msgspec
import pandas as pd
import pyarrow as pa

from bnengine import __version__
from bnengine.data import limits
from bnengine.data.files.fingerprint import fingerprint
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.errors import InputError
from bnengine.study.analysis import Analysis
from bnengine.study.project import schema as stored
from bnengine.study.project.runs import from_format_1, pack_run, unpack_analysis, unpack_run
from bnengine.study.project.tables import pack_rows, unpack_rows
from bnengine.study.project.withheld import is_withheld, restore, shareable
from bnengine.study.study import Study

_DESCRIPTION, _ROWS = "project.json", "rows.parquet"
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
)


def write_project(study: Study, rows: bool = False) -> bytes:
    """With `rows` the whole table goes in, the columns that the analysis leaves out included."""
    if not study.fingerprint:
        raise InputError("There is nothing to save yet. Load some data first.")
    if rows and study.table is None:
        raise InputError("The rows cannot be saved, since they are not attached.")
    about_rows, parquet = (
        pack_rows(study.table) if rows and study.table is not None else (None, b"")
    )
    runs = study.related_runs()
    analysis: Any = shareable(study, study.analysis, study.fingerprint)
    project = stored.Project(
        format=stored.FORMAT,
        written_by=f"bnengine {__version__}",
        title=study.title,
        notes=study.notes,
        source=study.file_name,
        fingerprint=study.fingerprint,
        analysis=analysis,
        runs=[pack_run(study, run) for run in runs],
        shown=runs.index(study.run) if study.run in runs else None,
        layout=dict(study.layout),
        rows=about_rows,
    )
    description = msgspec.json.encode(project, enc_hook=_number)
    if len(description) > _MOST_DESCRIPTION_BYTES or len(parquet) > limits.FILE_BYTES:
        raise InputError(
            "The project would be too large to open. Save it with fewer runs or no rows."
        )
    try:  # Better to hear it now, while the study is still open.
        project = msgspec.json.decode(description, type=stored.Project)
        _study(project)
    except ValueError as error:
        raise InputError(f"The project would not open again, so it is not saved: {error}") from None
    description, content = msgspec.json.encode(project), io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_DESCRIPTION), description, zipfile.ZIP_DEFLATED)
        if parquet:
            archive.writestr(zipfile.ZipInfo(_ROWS), parquet)
    return content.getvalue()


def open_project(source: str | os.PathLike[str] | IO[bytes]) -> Study:
    """A saved study, from a path or an open file. Without its rows it can be viewed and shared."""
    if isinstance(source, str | os.PathLike):
        try:
            file = Path(source).expanduser().open("rb")
        except OSError as error:
            raise InputError(f'"{source}" cannot be opened: {error.strerror}.') from None
        with file:
            return open_project(file)
    project, parquet = _read(source)
    try:
        study = _study(project)
        if project.rows:
            attach_data(study, unpack_rows(project.rows, parquet), project.source, "")
    except (ValueError, OSError, pa.ArrowException) as error:
        raise _damaged(str(error).rstrip(". ")) from None
    return study


def attach_data(study: Study, table: pd.DataFrame, source: str, advice: str | None = None) -> None:
    """Resume a project that has no rows. Given `advice`, other data than its own are refused."""
    catalogue, identity = Catalogue(table), fingerprint(table)
    if identity != study.fingerprint:
        if advice is not None:
            raise InputError(
                f'"{source}" does not hold the data that the project was made from: a column, a '
                f"value or the order of the rows differs. {advice}"
            )
        if is_withheld(study.analysis.variables):
            raise InputError(
                "A filter or recode of this project refers to identifiers or clusters that were "
                "not saved, so it works only on its own data."
            )

    def restored(analysis: Analysis) -> Analysis:
        return replace(analysis, variables=restore(analysis.variables, catalogue))

    # Worked out before anything changes, so that a refusal leaves the study as it was.
    analysis, layout = restored(study.analysis), study.layout
    resumed = [(run, restored(run.analysis)) for run in study.runs if run.fingerprint == identity]
    study.load(table, source, analysis)
    study.layout = layout
    for run, own in resumed:
        run.analysis = own
    if study.run:
        with suppress(InputError):  # The pages that need its rows say what is wrong.
            study.attach(study.run)


def _study(project: stored.Project) -> Study:
    runs = list(map(unpack_run, project.runs))
    for run in runs if project.format == 1 else ():
        from_format_1(run)
    if project.shown is not None and project.shown >= len(runs):
        raise ValueError("the run on show is not among its runs")
    return Study(
        unpack_analysis(project.analysis),
        source=project.source,
        fingerprint=project.fingerprint,
        runs=runs,
        run=runs[project.shown or 0] if runs else None,
        layout=project.layout,
        title=project.title,
        notes=project.notes,
    )


def _read(file: IO[bytes]) -> tuple[stored.Project, bytes]:
    file.seek(0)
    is_archive = file.read(2) == b"PK"
    try:
        archive = zipfile.ZipFile(file) if is_archive else None
        if archive is None or _DESCRIPTION not in archive.namelist():
            raise InputError("This is no bnengine project. Those are saved on the Share page.")
        description = _member(archive, _DESCRIPTION, _MOST_DESCRIPTION_BYTES)
        header = msgspec.json.decode(description, type=stored.Header)
        if header.format > stored.FORMAT:
            raise InputError(
                f"The project was saved by a newer version ({header.written_by[:40]}, format "
                f"{header.format}), and this is {__version__}. Update bnengine to open it."
            )
        project = msgspec.json.decode(description, type=stored.Project)
        return project, _member(archive, _ROWS, limits.FILE_BYTES) if project.rows else b""
    except InputError:
        raise
    except msgspec.MsgspecError as error:
        raise _damaged(str(error)[:200]) from None
    except _ARCHIVE_ERRORS:
        raise _damaged("it is cut short or altered") from None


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


def _number(value: Any) -> Any:
    """numpy's numbers as Python's."""
    return value.item()
