"""A table's columns, each examined once however often the analysis is edited."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import pandas as pd

from bnengine.arrays import Floats
from bnengine.data import limits
from bnengine.data.profiling.profile import Profile, profile
from bnengine.data.profiling.recode import Recode
from bnengine.data.profiling.suggest import Suggestion, suggest
from bnengine.errors import InputError, listing


class Catalogue:
    """Stands in for its table wherever a Dataset is made. The table must not change meanwhile."""

    def __init__(self, table: pd.DataFrame) -> None:
        if not isinstance(table, pd.DataFrame):
            raise InputError(
                f"The data have to be a pandas DataFrame, but got {type(table).__name__}. "
                "read_table gives one from a file."
            )
        limits.check_shape(*table.shape)
        self.table = table
        self.names = tuple(map(str, table.columns.tolist()))
        if repeated := [name for name, count in Counter(self.names).items() if count > 1]:
            raise InputError(f"More than one column is named {listing(repeated)}. Rename them.")
        if "" in self.names:
            raise InputError(f"Column {self.names.index('') + 1} has no name. Give it one.")
        self._keys = dict(zip(self.names, table.columns.tolist(), strict=True))
        self._columns: dict[str, Profile] = {}
        # Only the latest for each column is kept, so that memory does not grow with the edits.
        self._recoded: dict[str, tuple[Recode, Profile]] = {}
        self._suggested: dict[str, tuple[Profile, object, Suggestion]] = {}

    def require(self, names: Iterable[str], argument: str) -> None:
        if unknown := [name for name in names if name not in self._keys]:
            raise InputError(
                f"The data have no column {listing(unknown)}, named as {argument}. "
                f"The columns are {listing(self.names, most=30)}."
            )

    def column(self, name: str, recode: Recode | None = None) -> Profile:
        if name not in self._columns:
            label = self.table.attrs.get("labels", {}).get(name, "")
            self._columns[name] = profile(name, self.table[self._keys[name]], label)
        if recode is None or (recode := replace(recode, reference=None)) == Recode():
            return self._columns[name]
        kept = self._recoded.get(name)
        if kept is None or kept[0] != recode:
            kept = self._recoded[name] = recode, recode.apply(self._columns[name])
        return kept[1]

    def is_sparse(self, name: str) -> bool:
        """Whether it has values in under half as many rows as the table's median column has."""
        present = len(self.table) - self.column(name).n_missing
        return 2 * present < len(self.table) and 2 * present < self._usually_present

    @cached_property
    def _usually_present(self) -> float:
        present = self.table.count()
        return float(present[present > 0].median())

    def suggestion(
        self, column: Profile, counts: Floats | None = None, counted_by: object = None
    ) -> Suggestion:
        """`counted_by` tells one set of row `counts` from another."""
        kept = self._suggested.get(column.name)
        if kept is None or kept[:2] != (column, counted_by):
            kept = self._suggested[column.name] = column, counted_by, suggest(column, counts)
        return kept[2]
