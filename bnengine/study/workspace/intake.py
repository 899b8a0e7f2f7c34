"""Deciding whether an uploaded file revises a study or starts one, and changing that decision."""

import io
from contextlib import suppress
from dataclasses import dataclass, replace

from bnengine.data.files.options import Cells, Reading
from bnengine.data.files.read import read_cells
from bnengine.errors import InputError
from bnengine.study.keeper import Keeper
from bnengine.study.loaded import LoadedTable
from bnengine.study.revision import Revision, resembles
from bnengine.study.study import Study
from bnengine.study.workspace.shelf import Shelf
from bnengine.work import Progress, silent


class Upload:
    """A file, kept so that it can be read in other ways. `cells` are from the latest attempt.

    `given` are the choices that the user made for this very file.
    """

    def __init__(self, name: str, content: bytes, given: Reading | None = None) -> None:
        self.name, self.content, self.given = name, content, given or Reading()
        self.cells = Cells()

    def read(self, reading: Reading) -> LoadedTable:
        file, cells = io.BytesIO(self.content), Cells()
        file.name = self.name
        try:
            return LoadedTable(read_cells(file, reading, cells))
        finally:
            self.cells = Cells(found=cells.found, sheets=cells.sheets)


@dataclass(frozen=True)
class Arrival:
    """How a file was taken: as a `revision` of the study `before`, or with neither as a new one.

    `alternative` is the key and the name of a study that a new one could have revised.
    `after` is the study as the file left it, and `lapsed` the reading choices that did not fit.
    """

    upload: Upload
    after: Keeper
    revision: Revision | None = None
    before: Keeper | None = None
    alternative: tuple[str, str] | None = None
    lapsed: tuple[str, ...] = ()

    def can_change(self, study: Study) -> bool:
        """Whether the file can be taken the other way, which is so until work is done on it."""

        def work(one: Keeper) -> object:
            runs = [
                (run.number, run.label, run.support, run.analysis.questions) for run in one.runs
            ]
            return one.analysis, one.title, one.notes, one.layout, one.view, one.masking, runs

        return work(study) == work(self.after)


def receive(shelf: Shelf, upload: Upload, progress: Progress = silent) -> Arrival:
    """Open the study that the file belongs to, or a new one.

    It belongs to a study in use that has most of its columns, when it is read as that study's file
    was. A study that is only on disk is offered, and never assumed. Raises InputError, and changes
    nothing, if the file cannot be read.
    """
    attempts = _Attempts(upload, progress)
    fitting: list[tuple[bool, int, Study, tuple[LoadedTable, Reading]]] = []
    for study in shelf.in_use():
        if found := attempts.fitting(study):
            fitting.append((found[0].fingerprint != study.fingerprint, len(fitting), study, found))
    if fitting:
        *_, study, (table, reading) = min(fitting)
        progress(0.9, "Looking at the columns")
        return _revise(shelf, study, attempts, table, reading)
    return start_study(shelf, upload, attempts.table(upload.given))


def start_study(shelf: Shelf, upload: Upload, table: LoadedTable | None = None) -> Arrival:
    table, study = table or upload.read(upload.given), Study()
    study.load(table, upload.name, upload.given)
    entries = shelf.entries()
    alike = [one for one in entries if resembles(one.columns, table.catalogue.names)]
    others = [(one.key, one.name) for one in alike or entries if alike or one.key == shelf.key]
    shelf.add(study)
    return Arrival(upload, study.copy(), alternative=next(iter(others), None))


def read_again(shelf: Shelf, study: Study, arrival: Arrival, upload: Upload) -> Arrival:
    """A study's own file, with other choices. It stays that study's, whatever columns result."""
    table, untouched = upload.read(upload.given), arrival.can_change(study)
    shelf.resume(study)
    study.load(table, upload.name, upload.given)
    if not untouched:
        return replace(arrival, upload=upload, lapsed=())
    revision = arrival.before.copy().load(table, upload.name) if arrival.before else None
    return replace(arrival, upload=upload, after=study.copy(), revision=revision, lapsed=())


def take_the_other_way(
    shelf: Shelf, study: Study, arrival: Arrival, progress: Progress = silent
) -> Arrival:
    """Make a new study of a revision, or a revision of a new study."""
    shelf.resume(study)
    key, upload = shelf.key, arrival.upload
    if not arrival.can_change(study):
        raise InputError("Work has been done on these data since. Upload the file again.")
    if arrival.before:
        taken = start_study(shelf, upload)
        study.go_back_to(arrival.before)
        return replace(taken, alternative=(key, study.name))
    if arrival.alternative is None:
        raise InputError("There is no other study that this file could revise.")
    attempts = _Attempts(upload, progress)
    try:
        found = attempts.fitting(other := shelf.open(arrival.alternative[0]))
        table, reading = found or (attempts.table(upload.given), upload.given)
        taken = _revise(shelf, other, attempts, table, reading)
    except BaseException:  # A refusal, or Cancel.
        shelf.resume(study)
        raise
    shelf.delete(key)
    return taken


def _revise(
    shelf: Shelf, study: Study, attempts: "_Attempts", table: LoadedTable, reading: Reading
) -> Arrival:
    before, upload = study.copy(), attempts.upload
    revision = study.load(table, upload.name, reading)
    if reading.edition == 1 and study.run:  # Or Variables and Learn would show today's suggestions.
        with suppress(InputError):  # The pages that need its rows say what is wrong.
            study.attach(study.run)
    shelf.resume(study)
    upload.cells = attempts.cells[reading]
    lapsed = before.analysis.variables.reading.choices().keys() - reading.choices().keys()
    return Arrival(
        upload, study.copy(), revision, before, lapsed=tuple(sorted(lapsed - {"edition"}))
    )


class _Attempts:
    """Reads a file at most once in each way."""

    def __init__(self, upload: Upload, progress: Progress) -> None:
        self.upload, self.progress = upload, progress
        self.cells: dict[Reading, Cells] = {}
        self._tables: dict[Reading, LoadedTable | InputError] = {}

    def table(self, reading: Reading) -> LoadedTable:
        if reading not in self._tables:
            self.progress(0, self.upload.name)
            try:
                self._tables[reading] = self.upload.read(reading)
            except InputError as refusal:
                self._tables[reading] = refusal
            self.cells[reading] = self.upload.cells
        self.upload.cells = self.cells[reading]
        if isinstance(table := self._tables[reading], InputError):
            raise table
        return table

    def fitting(self, study: Study) -> tuple[LoadedTable, Reading] | None:
        """The file as a revision of this study, read with as many of its choices as fit."""
        columns = study.columns or (study.run.result.network.nodes if study.run else ())
        saved = study.analysis.variables.reading
        if saved.edition != self.upload.given.edition:  # Earlier rules are only for their own file.
            with suppress(InputError):
                if self.table(saved).fingerprint == study.fingerprint:
                    return self.table(saved), saved
        for reading in self._readings(replace(saved, edition=self.upload.given.edition)):
            try:
                table = self.table(reading)
            except InputError:
                continue
            if not columns or resembles(columns, table.catalogue.names):
                return table, reading
        return None

    def _readings(self, saved: Reading) -> list[Reading]:
        """A revised file may be in another format, or lack a column that was kept as text."""
        given = self.upload.given
        missing = tuple(dict.fromkeys((*saved.missing, *given.missing)))
        as_text = tuple(dict.fromkeys((*saved.as_text, *given.as_text)))
        own = replace(saved, **given.choices())
        return [
            replace(layout, missing=missing, as_text=columns)
            for layout in (own, given)
            for columns in (as_text, given.as_text)
        ]
