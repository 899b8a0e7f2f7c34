"""The part of a study that holds its table and its settings."""

import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import PureWindowsPath
from typing import Any, Self

import pandas as pd

from bnengine.data.dataset import Dataset
from bnengine.data.designs.tiers import suggested_constraints
from bnengine.data.files.options import Reading
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.review.findings import Finding
from bnengine.data.variables import Variables
from bnengine.errors import InputError, listing
from bnengine.graph.network import Arc
from bnengine.graph.rules import Change
from bnengine.graph.view import View
from bnengine.study import revision
from bnengine.study.analysis import NETWORK_SETTINGS, Analysis, Tiers
from bnengine.study.description import findings
from bnengine.study.history import History
from bnengine.study.loaded import LoadedTable
from bnengine.study.privacy.private import Private, find_private
from bnengine.study.privacy.stand_ins import WithheldError, has_stand_ins, restore
from bnengine.study.record import Record
from bnengine.study.run import Run

_CLASSIC_SETTINGS = "variables", "constraints", "score"


class Keeper(Record):
    """The fields of the record can be read, and are changed only by the study's own methods.

    Each change is made whole or not at all, from any thread, and is followed by `on_change`.
    """

    def __init__(self, record: Record | None = None) -> None:
        vars(self).update(vars(record or Record()))
        self.on_change: Callable[[], None] | None = None
        self._lock = threading.RLock()
        self._loaded: LoadedTable | None = None
        self._history = History()
        # The settings before and after a table lacked some of their columns.
        self._trimmed: list[tuple[Analysis, Analysis]] = []

    @property
    def table(self) -> pd.DataFrame | None:
        """None until data are loaded, and in a study that was reopened without its rows."""
        return loaded.catalogue.table if (loaded := self._loaded) else None

    @property
    def awaits_rows(self) -> bool:
        return self._loaded is None and not self.empty

    def record(self) -> Record:
        with self._lock:
            return Record(**{one.name: getattr(self, one.name) for one in fields(Record)})

    def copy(self) -> Self:
        """A study on the same rows, whose changes are its own and are not saved."""
        with self._lock:
            twin = type(self)(self.record())
            twin._loaded, twin._trimmed = self._loaded, list(self._trimmed)
            return twin

    def stop_reporting(self) -> None:
        """Once this returns, `on_change` is not running and is never called again."""
        with self._lock:
            self.on_change = None

    def go_back_to(self, earlier: "Keeper") -> None:
        """Become as this `copy` is."""
        with self._lock:
            self._loaded, self._trimmed = earlier._loaded, list(earlier._trimmed)
            self._history = History()
            self._set(**vars(earlier.record()))

    def load(
        self, table: pd.DataFrame | LoadedTable, source: str, reading: Reading | None = None
    ) -> revision.Revision:
        """Take the study's first table, its own again, or a revised one, read with `reading`.

        The runs stay. So do the settings, but for those of columns that the table lacks, which
        come back if a later one has them. Raises InputError, and changes nothing, if settings
        that were withheld from a shared project need the very rows that it was made from.
        """
        loaded = table if isinstance(table, LoadedTable) else LoadedTable(table)
        catalogue, identity = loaded.catalogue, loaded.fingerprint
        altered = revision.altered_columns(self.table, catalogue.table)
        with self._lock:
            same, names = identity == self.fingerprint, catalogue.names
            analysis, private = self._for_table(loaded)
            if reading is not None:
                analysis = _read_with(analysis, reading)
            removed = [name for name in self.columns if name not in names]
            found = revision.Revision(
                same,
                (self.n_rows, len(catalogue.table)),
                tuple(name for name in names if self.columns and name not in self.columns),
                tuple(removed),
                altered,
                revision.with_settings(self.analysis, self.columns, removed),
            )
            self._loaded = loaded
            self._history = self._history if same else History()
            self._set(
                source=PureWindowsPath(source).name,  # Folders may name a person or a server.
                fingerprint=identity,
                columns=names,
                n_rows=len(catalogue.table),
                analysis=analysis,
                private=private | find_private(analysis, catalogue),
                runs=tuple(_with_its_values(run, loaded) for run in self.runs),
            )
            return found

    def release_rows(self) -> None:
        """Free the table. The results stay, as in a study that was reopened without it."""
        with self._lock:
            self._loaded, self._history = None, History()
            vars(self).update(runs=tuple(run.without_rows() for run in self.runs))

    def forget_fits(self) -> None:
        """Free memory at the price of fitting again; no result is lost."""
        for run in self.runs:
            if run.result.problem:
                run.result.problem.data.memo = {}
        if loaded := self._loaded:
            loaded.forget_fits()

    def catalogue(self) -> Catalogue:
        """The table's columns, examined once however often the variables are edited."""
        return self._table().catalogue

    def dataset(self, variables: Variables | None = None) -> Dataset:
        """The same object for as long as table and variables stand, so that its fits are reused."""
        with self._lock:
            table, chosen = self._table(), variables or self.analysis.variables
        return table.dataset(chosen)

    def ready_dataset(self) -> Dataset | None:
        """`dataset()`, if that has been worked out already."""
        return loaded.made(self.analysis.variables) if (loaded := self._loaded) else None

    def findings(self) -> list[Finding]:
        """The review of the variables as they stand."""
        with self._lock:
            table, variables = self._table(), self.analysis.variables
        return findings(table.dataset(variables), table.catalogue)

    def edit(self, **settings: Any) -> None:
        """Change some fields of the analysis. How the file is read changes only with `load`."""
        with self._lock:
            old = self.analysis
            self._set_analysis(replace(old, **settings))
            for name in settings:
                if getattr(old, name) != getattr(self.analysis, name):
                    self._history.settings[name].append(getattr(old, name))

    def edit_rules(self, change: Change) -> list[Arc]:
        """Change the constraints. Returns the resting required arcs that had to give way."""
        data = self.dataset()
        with self._lock:
            old, new = self.analysis, self.analysis.with_rule(data, change)
            self.edit(constraints=new.constraints, suggest_tiers=new.suggest_tiers)
        gone = set(old.constraints.whitelist) - set(new.constraints.whitelist)
        return [arc for arc in gone if set(arc) - set(data.nodes)]

    def set_classic(self, on: bool) -> None:
        """Turn to abn's model, or back. What it had replaced returns, unless changed since."""
        suggested: Tiers = ()
        with suppress(InputError):
            suggested = suggested_constraints(self.dataset()).tiers
        with self._lock:
            now, (before, after) = self.analysis, self._history.classic
            if on == now.is_classic:
                return
            new = now.classic() if on else now.without_classic()
            if on and now.constraints.tiers == suggested:  # They came along with another rule.
                new = replace(new, constraints=replace(new.constraints, tiers=()))
            changes = {name: getattr(new, name) for name in _CLASSIC_SETTINGS}
            for name in () if on or not after.is_classic else changes:
                if getattr(now, name) == getattr(after, name):
                    changes[name] = getattr(before, name)
            self._history.classic = now, new
            self._set_analysis(replace(now, **changes))
            for name in changes:  # Undoing one part would leave a mixture.
                self._history.settings[name].clear()

    def can_undo_edit(self, name: str) -> bool:
        return bool(self._history.settings[name])

    def undo_edit(self, name: str) -> None:
        """Take back the last `edit` of this field, if there is one."""
        with self._lock:
            if earlier := self._history.settings[name]:
                self._set_analysis(replace(self.analysis, **{name: earlier.pop()}))

    def use_settings_of(self, run: Run) -> None:
        """Go back to the settings that decided its network, for the columns that are left."""
        theirs = run.analysis.among(self.columns) if self.columns else run.analysis
        self.edit(**{name: getattr(theirs, name) for name in NETWORK_SETTINGS})

    def describe(self, title: str | None = None, notes: str | None = None) -> None:
        texts = {"title": title, "notes": notes}
        self._set(**{name: text for name, text in texts.items() if text is not None})

    def arrange(self, places: Mapping[str, tuple[float, float]] | None) -> None:
        """Move some nodes, or with None let all go back to the automatic layout."""
        with self._lock:
            self._set(layout={} if places is None else {**self.layout, **places})

    def set_view(self, view: View) -> None:
        self._set(view=view)

    def arrange_view(self, places: Mapping[str, tuple[float, float]] | None) -> None:
        """A view may have places of its own, so that the whole keeps its arrangement."""
        with self._lock:
            network = self.shown().result.network
            if self.view.among(network.nodes).rearranges(network):
                self.set_view(replace(self.view, layout=places or {}))
            else:
                self.arrange(places)

    def set_masking(self, on: bool) -> None:
        self._set(masking=on)

    def _table(self) -> LoadedTable:
        if (loaded := self._loaded) is None:
            raise InputError("No data are loaded.")
        return loaded

    def _set(self, **changes: Any) -> None:
        with self._lock:
            vars(self).update(changes)
            if self.on_change:
                self.on_change()

    def _set_analysis(self, analysis: Analysis) -> None:
        private = self.private
        if self._loaded:
            analysis = _read_with(analysis, self.analysis.variables.reading)
            if analysis.variables != self.analysis.variables:
                private = find_private(analysis, self._loaded.catalogue)
        self._set(analysis=analysis, private=private)

    def _for_table(self, table: LoadedTable) -> tuple[Analysis, Private]:
        """The settings as they apply to a table, and the withheld values that it gave back."""
        if self.empty:
            return self.analysis, Private()
        if table.fingerprint == self.fingerprint:
            analysis, restored = restore(self.analysis, table.catalogue)
            return analysis, Private(rare=restored)
        if self._loaded is None and (columns := has_stand_ins(self.analysis)):
            raise WithheldError(
                f"The settings for {listing(sorted(columns))} refer to values that were withheld "
                "from this project, so it works only on its own data. Load those first."
            )
        whole = self.analysis
        for earlier in reversed(self._trimmed):
            whole = revision.put_back(*earlier, whole)
        whole = _read_with(whole, self.analysis.variables.reading)
        fitting = whole.among(table.catalogue.names)
        self._trimmed = [(whole, fitting)] * (fitting != whole)
        return fitting, Private()


def _read_with(analysis: Analysis, reading: Reading) -> Analysis:
    return replace(analysis, variables=replace(analysis.variables, reading=reading))


def _with_its_values(run: Run, table: LoadedTable) -> Run:
    """A run from a shared project gets back the values that were withheld from its settings."""
    if run.fingerprint != table.fingerprint or not has_stand_ins(run.analysis):
        return run
    analysis, restored = restore(run.analysis, table.catalogue)
    private = run.private | Private(rare=restored) | find_private(analysis, table.catalogue)
    return replace(run, analysis=analysis, private=private)
