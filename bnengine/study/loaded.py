"""A table in memory, and the Datasets that have been made from it."""

import weakref
from functools import cached_property

import pandas as pd

from bnengine.data.dataset import Dataset
from bnengine.data.files.fingerprint import fingerprint
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.variables import Variables


class LoadedTable:
    """A job holds on to one of these, so its rows can never get another table's fingerprint."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.catalogue = Catalogue(table)
        self._made: list[tuple[Variables, weakref.ref[Dataset]]] = []
        self._latest: Dataset | None = None

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.catalogue.table)

    def dataset(self, variables: Variables) -> Dataset:
        """The same object while it is the latest or a run has it, so that its fits are reused."""
        if (data := self.made(variables)) is None:
            data = variables.dataset(self.catalogue)
            alive = [(asked, held) for asked, held in self._made if held()]
            self._made = [*alive, (variables, weakref.ref(data))]
        self._latest = data
        return data

    def made(self, variables: Variables) -> Dataset | None:
        """The Dataset, if it is there without any work."""
        return next(
            (data for asked, held in self._made if asked == variables and (data := held())), None
        )

    def forget_fits(self) -> None:
        for _, held in self._made:
            if data := held():
                data.memo = {}
