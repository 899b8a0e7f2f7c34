"""A table's columns, each examined once however often the analysis is edited."""

import copy
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from bnengine.arrays import Floats
from bnengine.data import limits
from bnengine.data.profiling.derived import Derived
from bnengine.data.profiling.profile import Profile, profile
from bnengine.data.profiling.recode import UNCHANGED, Recode
from bnengine.data.profiling.refine import refined
from bnengine.data.profiling.suggest import Suggestion, suggest
from bnengine.errors import InputError, listing


class Catalogue:
    """Stands in for its table wherever a Dataset is made. The table must not change meanwhile.

    Attributes:
        names: the table's columns, and then any derived ones, which `table` never holds.
        memo: where work on the whole table is kept between edits.
    """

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
        # pandas would copy the attributes, with every column's label, into each column taken.
        self._bare = pd.DataFrame(table, copy=False) if table.attrs else table
        self._columns: dict[str, Profile] = {}
        # Only the latest for each column is kept, so that memory does not grow with the edits.
        self._recoded: dict[str, tuple[Recode, Profile]] = {}
        self._suggested: dict[str, tuple[Profile, object, Suggestion]] = {}
        self.memo: dict[str, Any] = {}
        self._derived: dict[str, tuple[object, Profile]] = {}
        self._plain = self._extended = self

    def with_derived(
        self, derived: Mapping[str, Derived], recodes: Mapping[str, Recode]
    ) -> "Catalogue":
        """The table's own columns and these. It shares what is known about them with this one."""
        plain = self._plain
        if not derived:
            return plain
        made = {}
        for name, rule in derived.items():
            if not isinstance(name, str) or not name.strip() or name in plain.names:
                raise InputError(
                    f'A derived column needs a name of its own, which "{name}" is not.'
                )
            plain.require(rule.sources, f'a source of "{name}"')
            codes = [recodes.get(one, Recode()).missing for one in rule.sources]
            kept = plain._extended._derived.get(name)
            if kept is None or kept[0] != (rule, codes):
                sources = [plain.source(one, recodes) for one in rule.sources]
                kept = (rule, codes), rule.apply(name, sources)
            made[name] = kept
        extended = plain._extended
        if list(made.items()) != list(extended._derived.items()):
            extended = copy.copy(plain)
            extended.names, extended._derived = (*plain.names, *made), made
            extended.memo, extended._recoded = {}, {}
            plain._extended = extended
        return extended

    def require(self, names: Iterable[str], argument: str) -> None:
        if unknown := [
            name for name in names if name not in self._keys and name not in self._derived
        ]:
            raise InputError(
                f"The data have no column {listing(unknown)}, named as {argument}. "
                f"The columns are {listing(self.names, most=30)}."
            )

    def column(self, name: str, recode: Recode | None = None) -> Profile:
        if name not in self._columns and name not in self._derived:
            label = self.table.attrs.get("labels", {}).get(name, "")
            self._columns[name] = profile(name, self._bare[self._keys[name]], label)
        original = self._derived[name][1] if name in self._derived else self._columns[name]
        if recode is None or (recode := replace(recode, reference=None)) == UNCHANGED:
            return original
        kept = self._recoded.get(name)
        if kept is None or kept[0] != recode:
            kept = self._recoded[name] = recode, recode.apply(original)
        return kept[1]

    def source(self, name: str, recodes: Mapping[str, Recode]) -> Profile:
        """A column as derived ones see it: without its missing codes, and otherwise as it is."""
        return Recode(recodes.get(name, Recode()).missing).apply(self.column(name))

    def is_sparse(self, name: str) -> bool:
        """Whether it has values in under half of the rows."""
        return 2 * self.column(name).n_missing > len(self.table)

    def suggestion(
        self,
        column: Profile,
        counts: Floats | None = None,
        counted_by: object = None,
        classic: bool = False,
    ) -> Suggestion:
        """`counted_by` tells one set of row `counts` from another."""
        kept = self._suggested.get(column.name)
        if kept is None or kept[:2] != (column, (counted_by, classic)):
            found = suggest(column, counts)
            found = found if classic else refined(column, found, counts)
            kept = self._suggested[column.name] = column, (counted_by, classic), found
        return kept[2]
