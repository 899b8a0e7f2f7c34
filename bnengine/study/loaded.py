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
        alive = [(asked, data) for asked, held in self._made if (data := held())]
        data = next((data for asked, data in alive if asked == variables), None)
        if data is None:
            data = variables.dataset(self.catalogue)
            self._made = [(asked, weakref.ref(one)) for asked, one in [*alive, (variables, data)]]
        self._latest = data
        return data

    def forget_fits(self) -> None:
        for _, held in self._made:
            if data := held():
                data.memo = {}
