"""The uploaded file, and the choices with which it is read."""

import copy
import io
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
import streamlit as st

from bnengine.data.files.fingerprint import fingerprint
from bnengine.data.files.options import SEPARATORS, Cells, Reading, StrayTextError
from bnengine.data.files.read import read_cells
from bnengine.errors import InputError, listing
from bnengine.study.project.withheld import is_withheld
from bnengine.study.study import Study
from bnengine.ui.server import jobs, visitor
from bnengine.ui.variables.edits import look_ahead
from bnengine.ui.widgets.bound import bound
from bnengine.ui.widgets.text import plain
from bnengine.work import Progress

ENCODINGS = ["utf-8", "cp1252", "utf-16", "cp1250", "cp1251", "mac-roman", "gb18030", "shift_jis"]


@dataclass
class Upload:
    """Kept so that it can be read again. `found` and `sheets` are from the latest attempt.

    `foreign` says that a project awaits other rows than these, and `anyway` to take them still.
    `dropped` are the columns that had settings, and that this file lacks.
    """

    name: str
    content: bytes
    reading: Reading = field(default_factory=Reading)
    found: dict[str, Any] = field(default_factory=dict)
    sheets: list[str] = field(default_factory=list)
    refusal: InputError | None = None
    table: pd.DataFrame | None = None
    foreign: bool = False
    anyway: bool = False
    dropped: list[str] = field(default_factory=list)


def uploader(study: Study) -> None:
    def take() -> None:
        if (file := st.session_state["data file"]) is not None:
            reading = study.analysis.variables.reading if study.awaits_rows else Reading()
            _read(study, Upload(file.name, file.getvalue(), reading))

    if study.awaits_rows:
        st.info(
            "**This project was saved without its rows.** Its results can be viewed and shared. "
            f"To carry on with the analysis, upload {plain(study.source or 'its data')} here."
        )
    st.file_uploader(
        "Upload a table with a row for each person or animal, and a column for each variable",
        key="data file",
        on_change=take,
        help="CSV and other text (also gzipped), Excel, ODS, Stata, SPSS, SAS, R or Parquet.",
    )


def current(study: Study) -> Upload | None:
    """The upload that was refused last, or else the one whose table is open."""
    upload: Upload | None = visitor.scratch().get("upload")
    if upload and not upload.refusal and upload.table is not study.table:
        del visitor.scratch()["upload"]
        return None
    return upload


def refusal(study: Study, upload: Upload) -> None:
    kept = " The open analysis is as it was." if study.table is not None else ""
    st.error(f"**{plain(upload.name)} was not loaded.** {plain(upload.refusal)}{kept}")
    reading, error = upload.reading, upload.refusal
    with st.container(horizontal=True):
        if isinstance(error, StrayTextError):
            if st.button(plain(f"Read {listing(error.texts, 4)} as missing"), type="primary"):
                _read(study, upload, missing=reading.missing + error.texts)
            if st.button(plain(f'Keep "{error.column}" as text')):
                _read(study, upload, as_text=(*reading.as_text, error.column))
        tip = "The saved results are then out of date."
        if upload.foreign and not upload.anyway and st.button("Use these data anyway", help=tip):
            _read(study, replace(upload, anyway=True))
        if st.button("Dismiss", type="tertiary"):
            del visitor.scratch()["upload"]
            st.rerun()


def choices(study: Study, upload: Upload) -> None:
    """Each choice that applies to the file's format, as it was made."""
    made = upload.found | upload.reading.choices()

    def choice(widget: Any, label: str, name: str, **options: Any) -> None:
        def store(value: Any) -> None:
            _read(study, upload, **{name: value})

        if name in made:
            bound(widget, label, key=f"reading {name}", value=made[name], store=store, **options)

    with st.container(horizontal=True):
        if len(upload.sheets) > 1:
            choice(st.selectbox, "Sheet or object", "sheet", options=upload.sheets)
        encodings = list(dict.fromkeys([made.get("encoding") or "utf-8", *ENCODINGS]))
        choice(st.selectbox, "Encoding", "encoding", options=encodings, width=170)
        names = SEPARATORS.__getitem__
        choice(
            st.selectbox, "Separator", "separator", options=SEPARATORS, format_func=names, width=170
        )
        marks = {".": "point (1,234.5)", ",": "comma (1.234,5)"}
        choice(
            st.selectbox, "Decimal mark", "decimal", options=marks, format_func=marks.get, width=170
        )
        none = "The line that holds the column names; 0 if there is none."
        choice(st.number_input, "Header row", "header_row", min_value=0, help=none, width=170)


def cell_choices(study: Study, upload: Upload) -> None:
    reading = upload.reading
    names = [] if upload.table is None else list(upload.table.columns)
    bound(
        st.multiselect,
        "Also read as missing, in every column",
        key="reading missing",
        value=list(reading.missing),
        store=lambda values: _read(study, upload, missing=values),
        options=list(reading.missing),
        accept_new_options=True,
        placeholder="Type a value, such as -999",
    )
    bound(
        st.multiselect,
        "Keep exactly as written",
        key="reading as_text",
        value=list(reading.as_text),
        store=lambda columns: _read(study, upload, as_text=columns),
        options=list(dict.fromkeys([*names, *reading.as_text])),
        placeholder="Choose columns",
        help='In these columns "NA" stays a level, spellings stay apart, and numbers stay text.',
    )


def _read(study: Study, upload: Upload, **changes: Any) -> None:
    reading = Reading(**changes) if "sheet" in changes else replace(upload.reading, **changes)
    attempt = replace(upload, reading=reading, refusal=None, foreign=False)
    scratch = visitor.scratch()

    def work(progress: Progress) -> None:
        progress(0, upload.name)
        file = io.BytesIO(upload.content)
        file.name = upload.name
        cells = Cells()
        try:
            table = attempt.table = read_cells(file, reading, cells)
            progress(0.7, "Looking at the columns")
            attempt.foreign = study.awaits_rows and fingerprint(table) != study.fingerprint
            _take(study, table, attempt)
        except InputError as error:
            attempt.refusal = copy.copy(error)  # Without the traceback, which holds the cells.
        attempt.found, attempt.sheets = cells.found, cells.sheets
        scratch["upload"] = attempt

    jobs.start("Reading the file", work)


def _take(study: Study, table: pd.DataFrame, upload: Upload) -> None:
    from bnengine.study.project.archive import attach_data  # Too slow to import for the first page.

    if study.awaits_rows:
        advice = "Upload the file that it was made from, or choose Start over for a new study."
        attach_data(study, table, upload.name, None if upload.anyway else advice)
    else:
        upload.dropped = study.replace_table(table, upload.name)
        own = [run.analysis for run in study.runs if run.fingerprint == study.fingerprint]
        if is_withheld([analysis.variables for analysis in (study.analysis, *own)]):
            attach_data(study, table, upload.name)  # A project's rows, after other data.
    study.edit(variables=replace(study.analysis.variables, reading=upload.reading))
    look_ahead(study)
