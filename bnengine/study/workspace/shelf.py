"""One user's studies: the one that is open, the recent ones, and saving each as it changes."""

import secrets
import threading
import time
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from bnengine.errors import InputError
from bnengine.study.study import Study
from bnengine.study.workspace.folder import Entry, Folder, Stamp

# Of the studies that were open last, so many hold on to their rows.
MOST_WITH_ROWS = 3
MOST_UNSAVED = 20


@dataclass(eq=False)
class _Held:
    """`kept` names the file whose rows the user chose to keep, and `rows_saved` identifies them."""

    study: Study
    key: str = field(default_factory=partial(secrets.token_hex, 8))
    stamp: Stamp | None = None
    changed: float = field(default_factory=time.time)
    kept: str | None = None
    rows_saved: str = ""
    trouble: str = ""
    scratch: dict[str, Any] = field(default_factory=dict)


class Shelf:
    """Without a `folder` nothing is written, and the studies last as long as this object.

    Two shelves, in two browsers or two servers, may share a folder. If both change one study, the
    later saves its version beside the other's.
    """

    def __init__(self, folder: Folder | None = None) -> None:
        self.folder = folder
        self._open = _Held(Study())
        self._held: list[_Held] = []  # The one that was open last comes first.
        self._lock = threading.RLock()

    @property
    def study(self) -> Study:
        """The open one; an empty study, which is on no shelf, if none is."""
        return self._open.study

    @property
    def key(self) -> str:
        return self._open.key

    @property
    def scratch(self) -> dict[str, Any]:
        """For what belongs to the open study and is not saved. It goes when its rows go."""
        return self._open.scratch

    @property
    def trouble(self) -> str:
        """Why the open study's last change was not saved, if it was not."""
        return self._open.trouble

    @property
    def keeps_rows(self) -> bool:
        return self._open.kept is not None

    def in_use(self) -> list[Study]:
        """The open study, and then the others that still have their rows."""
        return [one.study for one in self._held if one is self._open or one.study.table is not None]

    def resume(self, study: Study) -> None:
        """Open one of those `in_use`."""
        self._take(self._holder(study))

    def entries(self) -> list[Entry]:
        """The latest first."""
        entries = {entry.key: entry for entry in self.folder.entries()} if self.folder else {}
        for held in list(self._held):
            if held.stamp is None or held.trouble:
                study = held.study
                facts = study.name, study.source, study.columns, len(study.runs), held.changed
                entries[held.key] = Entry(held.key, *facts)
        return sorted(entries.values(), key=lambda entry: -entry.changed)

    def add(self, study: Study, keep_rows: bool = False) -> None:
        """Open a study that has data, as a new one."""
        if self.folder is None and len(self._held) >= MOST_UNSAVED:
            raise InputError(f"This server holds {MOST_UNSAVED} studies for you. Delete one first.")
        held = _Held(study, kept=study.source if keep_rows else None)
        self._save(held)
        self._take(held)

    def open(self, key: str) -> Study:
        """Raises InputError if it is gone or cannot be read."""
        held, folder = self._find(key), self.folder
        stamp = folder.stamp(key) if folder else None
        if folder and stamp and not (held and (held.stamp == stamp or held.trouble)):
            self._drop(held)  # Another shelf has saved a later version.
            held = _Held(folder.read(key), key, stamp)
            held.kept = held.study.source if folder.keeps_rows(key) else None
        if held is None:
            raise InputError("That study has been deleted.")
        if folder and held.kept and held.study.awaits_rows:
            table = folder.read_rows(key, held.study.fingerprint)
            if table is not None:
                held.rows_saved = held.study.fingerprint
                held.study.load(table, held.study.source)
        self._take(held)
        return held.study

    def close(self) -> None:
        """Leave no study open, and no rows in memory."""
        with self._lock:
            self._open = _Held(Study())
            self._release(0)

    def delete(self, key: str) -> None:
        """From memory and from the disk. Raises InputError if the disk refuses."""
        self._drop(self._find(key))
        try:
            if self.folder:
                self.folder.delete(key)
        except OSError as error:
            raise InputError(f"The study cannot be deleted: {error.strerror}.") from None

    def keep_rows(self, study: Study, keep: bool) -> None:
        """The choice holds until the study gets a file of another name."""
        self._holder(study).kept = study.source if keep else None
        study.describe()  # A change of nothing, so that saving takes its turn among changes.

    def _holder(self, study: Study) -> _Held:
        held = next((held for held in self._held if held.study is study), None)
        if held is None:
            raise InputError("That study has been deleted.")
        return held

    def _find(self, key: str) -> _Held | None:
        return next((held for held in self._held if held.key == key), None)

    def _take(self, held: _Held) -> None:
        held.study.on_change = partial(self._save, held)
        with self._lock:
            self._open = held
            self._held = [held, *(other for other in self._held if other is not held)]
            self._release(MOST_WITH_ROWS)

    def _drop(self, held: _Held | None) -> None:
        if held is None:
            return
        held.study.stop_reporting()
        with self._lock:
            self._held = [other for other in self._held if other is not held]
            if held is self._open:
                self._open = _Held(Study())

    def _release(self, spared: int) -> None:
        for held in self._held[spared:]:
            held.study.release_rows()
            held.scratch = {}

    def _save(self, held: _Held) -> None:
        """Called with the study's lock, so that saves come in the order of the changes."""
        held.changed, folder, study = time.time(), self.folder, held.study
        if folder is None:
            return
        if folder.stamp(held.key) not in (None, held.stamp):
            held.key, held.rows_saved = secrets.token_hex(8), ""
        if held.kept != study.source:
            held.kept = None
        try:
            if held.kept is None:
                held.rows_saved = ""
                folder.delete_rows(held.key)
            folder.write(held.key, study.record())
            held.stamp = folder.stamp(held.key)
            if held.kept and study.table is not None and held.rows_saved != study.fingerprint:
                folder.write_rows(held.key, study.fingerprint, study.table)
                held.rows_saved = study.fingerprint
            held.trouble = ""
        except OSError as error:
            held.trouble = f'"{folder.path}" cannot be written: {error.strerror}.'
        except InputError as refusal:
            held.trouble = str(refusal)
