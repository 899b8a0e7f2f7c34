"""The columns of a table as they are recoded, and what is suggested for each."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bnengine.arrays import Bools, Floats
from bnengine.data.clues.gaps import Gate
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.profiling.profile import Profile
from bnengine.data.profiling.recode import Filter, Recode
from bnengine.data.profiling.suggest import Suggestion
from bnengine.data.profiling.together import Overall, suggest_together
from bnengine.data.row_flow import (
    Hurdle,
)
from bnengine.errors import InputError
from bnengine.work import Answer, Item, by_column

_UNCHANGED = Recode()


@dataclass
class RecodedTable:
    """The choices that bear on suggestions. The others are added by `Preparation`."""

    catalogue: Catalogue
    recodes: Mapping[str, Recode]
    filters: tuple[Filter, ...]
    weights: str | None
    frequencies: str | None

    def column(self, name: str) -> Profile:
        return self.catalogue.column(name, self.recodes.get(name))

    def before_transform(self, name: str) -> Profile:
        """The column as filters see it."""
        recode = self.recodes.get(name, _UNCHANGED)
        if not recode.log and not recode.cuts:
            return self.column(name)
        return recode.before_transform().apply(self.catalogue.column(name))

    def suggestion(self, name: str) -> Suggestion:
        """For the column as it is recoded, in the light of the other columns and the filters."""
        return self._overall.suggestions.get(name) or self._alone(name)

    def gate(self, name: str) -> Gate | None:
        """Which column, at which levels, leaves this one without values; None if none does.

        Such values cannot exist, as a well person has no time of onset, and must not be imputed.
        """
        return self._overall.gates.get(name)

    @cached_property
    def eligible(self) -> Bools:
        """The rows that pass the filters, and count for something."""
        passing = (
            np.ones(len(self.catalogue.table), bool) if self._counts is None else self._counts > 0
        )
        for hurdle in self._filtering():
            passing &= ~hurdle.fails
        return passing

    def each(self, task: Callable[[Item], Answer], items: Iterable[Item]) -> Iterator[Answer]:
        return by_column(task, items, len(self.catalogue.table))

    def _alone(self, name: str) -> Suggestion:
        if self.recodes.get(name, _UNCHANGED).log and len(self.column(name).outline.values) > 1:
            return Suggestion("gaussian", "a logarithm")
        return self.catalogue.suggestion(self.column(name), self._counts, self._counted_by)

    @cached_property
    def _counted_by(self) -> object:
        counters = [one for one in (self.frequencies, self.weights) if one is not None]
        return None if self._counts is None else [(one, self.recodes.get(one)) for one in counters]

    @cached_property
    def _overall(self) -> Overall:
        def examined(name: str) -> Suggestion | None:
            with suppress(InputError):  # A faulty recode is refused where its column is used.
                return self._alone(name)
            return None

        key, names = (self.recodes, self.filters, self._counted_by), self.catalogue.names
        kept: tuple[object, Overall] | None = self.catalogue.memo.get("overall")
        if kept is None or kept[0] != key:
            found = zip(names, self.each(examined, names), strict=True)
            alone = {name: suggestion for name, suggestion in found if suggestion}
            rows = np.ones(len(self.catalogue.table), bool)
            with suppress(InputError):  # And a faulty filter where the rows are chosen.
                rows = self.eligible if self.eligible.any() else rows
            columns = {name: self.column(name) for name in alone}
            kept = self.catalogue.memo["overall"] = key, suggest_together(columns, alone, rows)
        return kept[1]

    def _filtering(self) -> list[Hurdle]:
        return [
            Hurdle(
                f'Filter on "{one.column}"',
                one.column,
                ~one.passes(self.before_transform(one.column)),
                "filter",
            )
            for one in self.filters
        ]

    @cached_property
    def _counts(self) -> Floats | None:
        """How often each row counts towards a suggestion; None if they all count once."""
        counts = None
        if self.frequencies is not None:
            given = self.column(self.frequencies).as_numbers.values
            counts = np.where(np.isfinite(given), np.abs(given), 0)
        if self.weights is not None:
            kept = self.column(self.weights).as_numbers.values != 0
            if not kept.all():
                counts = kept * (1.0 if counts is None else counts)
        return counts
