"""Uploading a file: how it was taken, or why it was refused."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from bnengine.data.files.options import DecimalMarkError, Reading, StrayTextError
from bnengine.data.variables import Variables
from bnengine.errors import InputError, count, listing
from bnengine.scores.titles import score_title
from bnengine.share.report import wording
from bnengine.study.privacy.stand_ins import WithheldError
from bnengine.study.revision import Revision
from bnengine.study.study import Study
from bnengine.study.workspace import intake
from bnengine.study.workspace.intake import Arrival, Upload
from bnengine.ui.data import reading_choices, studies
from bnengine.ui.server import jobs, visitor
from bnengine.ui.variables.edits import look_ahead
from bnengine.ui.widgets.bound import action, attempt, explain
from bnengine.ui.widgets.text import plain
from bnengine.work import Progress

_REFUSED = "refused upload"


def uploader(study: Study) -> None:
    key = visitor.uploader_key("data file")

    def take() -> None:
        if isinstance(file := st.session_state.get(key), UploadedFile):  # Not one that was let go.
            visitor.let_go_of(file)
            if file.name.endswith(".bnproject"):
                studies.add_project(file)
            else:
                _receive(Upload(file.name, file.getvalue()))

    if study.awaits_rows:
        st.info(
            f"**{plain(study.name)} is open without its rows.** Its results can be viewed and "
            f"shared. To carry on with the analysis, upload {plain(study.source or 'its data')}."
        )
    st.file_uploader(
        "Upload a table with a row for each person or animal, and a column for each variable",
        key=key,
        on_change=attempt,
        args=("upload", take),
        help="CSV and other text (also gzipped), Excel, ODS, Stata, SPSS, SAS, R or Parquet.",
    )
    explain("upload")


def arrival() -> Arrival | None:
    """That of the open study's file, for as long as the file is held."""
    return visitor.shelf().scratch.get("arrival")


def refusal(study: Study) -> None:
    """The upload that was refused last, with its own controls."""
    scratch = visitor.shelf().scratch
    if _REFUSED not in scratch:
        return
    upload, error, retry = scratch[_REFUSED]
    given: Reading = upload.given

    def again(**changes: Any) -> None:
        retry(Upload(upload.name, upload.content, reading_choices.changed(given, changes)))

    kept = "" if study.empty else " The open study is as it was."
    with st.container(border=True):
        st.error(f"**{plain(upload.name)} was not loaded.** {plain(error)}{kept}")
        with st.container(horizontal=True):
            if isinstance(error, StrayTextError):
                label = plain(f"Read {listing(error.texts, 4)} as missing")
                action(label, partial(again, missing=given.missing + error.texts), type="primary")
                label = plain(f'Keep "{error.column}" as text')
                action(label, partial(again, as_text=(*given.as_text, error.column)))
            if isinstance(error, DecimalMarkError):
                own, other = (".", ",") if "." in error.text else (",", ".")
                whole = plain(f"It is {error.text.replace(own, '')}")
                action(whole, partial(again, decimal=other))
                action(plain(f"{error.text} has decimals"), partial(again, decimal=own))
            if isinstance(error, WithheldError):
                action("Start a new study with it", _start_study, upload, type="primary")
            action("Dismiss", scratch.pop, _REFUSED, None, type="tertiary")
        reading_choices.of_the_file("refused", upload.cells, given, again)


def read_again(taken: Arrival, **changes: Any) -> None:
    """Read the open study's file with other choices."""
    shelf, study, upload = visitor.shelf(), visitor.study(), taken.upload

    def retry(again: Upload) -> None:
        _read(again, lambda _: intake.read_again(shelf, study, taken, again), retry)

    reading = reading_choices.changed(study.analysis.variables.reading, changes)
    retry(Upload(upload.name, upload.content, reading))


def notice(study: Study, taken: Arrival) -> None:
    """Whether the file revised a study or started one, and the way to have it otherwise."""
    name, found, shelf = plain(taken.upload.name), taken.revision, visitor.shelf()
    if found is None and not taken.alternative:
        return
    if found is None:
        head = f"**{name} starts a new study.**"
        other = taken.alternative and f"Take it as a revision of {plain(taken.alternative[1])}"
        lines = []
        if taken.alternative and taken.alternative[1] == taken.upload.name:
            head += " You also have an earlier study of a file with this name."
            other = "Carry on with that study"
    else:
        title = taken.before.name if taken.before else ""
        earlier = "this study" if title == taken.upload.name else plain(title)
        head = f"**{name} was taken as a revision of {earlier}.**"
        head = f"**{name} holds this study's data.**" if found.same_data else head
        other = "Take it as a new study"
        lines = [*_changes(found), *_carried_over(study, taken)]
    with st.container(horizontal=True, vertical_alignment="center"):
        box = st.warning if taken.lapsed or (found and found.dropped) else st.info
        box("\n".join([head, *(f"- {plain(line)}" for line in lines)]))
        if other and taken.can_change(study):
            work = partial(intake.take_the_other_way, shelf, study, taken)
            action(other, _read, taken.upload, work, _receive, key=f"other way {id(taken)}")


def _changes(found: Revision) -> list[str]:
    before, now = found.rows
    changes = {
        f"{before:,} rows became {now:,}": before and before != now,
        f"added: {listing(found.added)}": found.added,
        f"gone: {listing(found.removed)}": found.removed,
        f"values differ in {listing(found.altered)}": found.altered,
    }
    what = "; ".join(words for words, applies in changes.items() if applies) or "some values differ"
    lines = [] if found.same_data else [f"{what[0].upper()}{what[1:]}."]
    dropped = f"The settings for {listing(found.dropped)} are dropped, with their columns."
    return lines + [dropped] * bool(found.dropped)


def _carried_over(study: Study, taken: Arrival) -> list[str]:
    analysis, runs = taken.after.analysis, taken.after.runs
    rules = analysis.constraints
    kept = {
        "the choices on Variables": analysis.variables != Variables(),
        f"the constraints ({wording.constraints(rules)})": rules.names(),
        count(len(runs), "run"): runs,
        f"the score ({score_title(analysis.score)})": True,
        "all other settings": True,
    }
    lines = [f"Carried over: {wording.series(words for words, has in kept.items() if has)}."]
    if choices := reading_choices.in_words(analysis.variables.reading):
        lines.append(f"Read as before, with {choices}.")
    if taken.lapsed and taken.before:
        earlier = taken.before.analysis.variables.reading
        lines.append(
            f"It could not be read with {reading_choices.in_words(earlier, taken.lapsed)}."
        )
    if study.run and study.run.fingerprint != study.fingerprint:
        lines.append(f"{study.run.label} was made from the earlier data. Learn again to use these.")
    return lines


def _receive(upload: Upload) -> None:
    _read(upload, partial(intake.receive, visitor.shelf(), upload), _receive)


def _start_study(upload: Upload) -> None:
    shelf = visitor.shelf()
    _read(upload, lambda _: intake.start_study(shelf, upload), _start_study)


def _read(
    upload: Upload, take: Callable[[Progress], Arrival], retry: Callable[[Upload], None]
) -> None:
    """`retry` is for the same file with other choices, should this be refused."""
    shelf, scratch = visitor.shelf(), visitor.shelf().scratch

    def work(progress: Progress) -> None:
        try:
            taken = take(progress)
        except InputError as error:
            # Without the traceback, which holds the cells.
            scratch[_REFUSED] = upload, copy.copy(error), retry
            return
        scratch.pop(_REFUSED, None)
        shelf.scratch["arrival"] = taken
        look_ahead(shelf.study)

    jobs.submit("Reading the file", work)
