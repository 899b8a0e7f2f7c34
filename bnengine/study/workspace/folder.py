"""The private folder in which the app keeps each study, as a project file under a random key."""

import os
import zipfile
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import pandas as pd
from platformdirs import user_data_path

from bnengine.errors import InputError
from bnengine.study.project.writing import write_whole
from bnengine.study.record import Record
from bnengine.study.study import Study

Stamp = tuple[int, int, int]
"""Differs once a file has been written again."""


class Entry(NamedTuple):
    """A study as a list shows it. `changed` is in seconds since 1970."""

    key: str
    name: str
    source: str
    columns: tuple[str, ...]
    runs: int
    changed: float


class _Outline(msgspec.Struct):
    title: str
    source: str
    columns: tuple[str, ...]
    runs: list[msgspec.Raw]


class _Listed(msgspec.Struct):
    study: _Outline


def usual_folder() -> Path:
    return Path(os.environ.get("BNENGINE_STUDIES") or user_data_path("bnengine", False) / "studies")


class Folder:
    """The rows, where they are kept, are in a file of their own, so that saving stays quick.

    The project format is imported only when it is needed, since the first page lists the studies.
    """

    def __init__(self, path: Path) -> None:
        self.path = path

    def entries(self) -> list[Entry]:
        keys = (path.stem for path in self.path.glob("*.bnproject"))
        return [_entry(self._file(key), stamp) for key in keys if (stamp := self.stamp(key))]

    def stamp(self, key: str) -> Stamp | None:
        with suppress(OSError):
            facts = self._file(key).stat()
            return facts.st_mtime_ns, facts.st_size, facts.st_ino
        return None

    def keeps_rows(self, key: str) -> bool:
        return self._file(key, "rows").exists()

    def read(self, key: str) -> Study:
        """Without its rows. Raises InputError if it cannot be opened."""
        from bnengine.study.project.archive import open_project

        return open_project(self._file(key))

    def read_rows(self, key: str, fingerprint: str) -> pd.DataFrame | None:
        """None unless they were kept, are whole, and are the ones asked for."""
        from bnengine.study.project.archive import open_project

        with suppress(InputError):
            rows = open_project(self._file(key, "rows"))
            return rows.table if rows.fingerprint == fingerprint else None
        return None

    def write(self, key: str, record: Record) -> None:
        from bnengine.study.project.archive import write_project

        self._write(self._file(key), write_project(record, quick=True))

    def write_rows(self, key: str, fingerprint: str, table: pd.DataFrame) -> None:
        from bnengine.study.project.archive import write_project

        self._write(self._file(key, "rows"), write_project(Record(fingerprint=fingerprint), table))

    def delete_rows(self, key: str) -> None:
        self._file(key, "rows").unlink(missing_ok=True)

    def delete(self, key: str) -> None:
        self.delete_rows(key)
        self._file(key).unlink(missing_ok=True)

    def _file(self, key: str, suffix: str = "bnproject") -> Path:
        return self.path / f"{key}.{suffix}"

    def _write(self, path: Path, content: bytes) -> None:
        for folder in self.path.parent, self.path:
            folder.mkdir(0o700, parents=True, exist_ok=True)
        write_whole(path, content, private=True)


@lru_cache(1000)
def _entry(path: Path, stamp: Stamp) -> Entry:
    """A file that cannot be read is listed too, so that it can be deleted."""
    changed = stamp[0] / 1e9
    try:
        with zipfile.ZipFile(path) as archive:
            saved = msgspec.json.decode(archive.read("project.json"), type=_Listed).study
    except (OSError, LookupError, ValueError, zipfile.BadZipFile):
        return Entry(path.stem, "A study that cannot be read", "", (), 0, changed)
    name = Record(title=saved.title, source=saved.source).name
    return Entry(path.stem, name, saved.source, saved.columns, len(saved.runs), changed)
