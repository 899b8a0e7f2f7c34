"""The columns of a table as they are recoded, and what is suggested for each."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property

import numpy as np

from bnengine.arrays import Bools, Floats
from bnengine.data.clues.gaps import Gate
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.profiling.profile import Profile
from bnengine.data.profiling.recode import UNCHANGED
from bnengine.data.profiling.suggest import Suggestion
from bnengine.data.profiling.together import Overall, suggest_together
from bnengine.data.row_flow import Hurdle
from bnengine.data.settings import Settings
from bnengine.errors import InputError
from bnengine.work import Answer, Item, by_column


class RecodedTable:
    """It heeds only the settings that bear on values and rows: no role and no family."""

    def __init__(self, catalogue: Catalogue, settings: Settings) -> None:
        self.catalogue = catalogue.with_derived(settings.derived, settings.recodes)
        self.settings = settings

    def column(self, name: str) -> Profile:
        return self.catalogue.column(name, self.settings.recodes.get(name))

    def before_transform(self, name: str) -> Profile:
        """The column as filters see it."""
        recode = self.settings.recodes.get(name, UNCHANGED)
        if not recode.log and not recode.cuts:
            return self.column(name)
        return recode.before_transform().apply(self.catalogue.column(name))

    def suggestion(self, name: str) -> Suggestion:
        """For the column as it is recoded, in the light of the other columns and the filters."""
        return self.overall.suggestions.get(name) or self.alone(name)

    def alone(self, name: str) -> Suggestion:
        """What the recoded column suggests by itself."""
        column = self.column(name)
        if self.settings.recodes.get(name, UNCHANGED).log and len(column.outline.values) > 1:
            return Suggestion("gaussian", "a logarithm")
        classic = not self.settings.design_corrections
        return self.catalogue.suggestion(column, self._counts, self._counted_by, classic)

    def gate(self, name: str) -> Gate | None:
        """Which column, at which levels, leaves this one without values; None if none does.

        Such values cannot exist, as a well person has no time of onset, and must not be imputed.
        """
        return self.overall.gates.get(name)

    @cached_property
    def eligible(self) -> Bools:
        """The rows that pass the filters, and count for something."""
        passing = (
            np.ones(len(self.catalogue.table), bool) if self._counts is None else self._counts > 0
        )
        for hurdle in self.filtering():
            passing &= ~hurdle.fails
        return passing

    @cached_property
    def overall(self) -> Overall:
        """It lacks the columns whose recode is faulty, which is refused where they are used."""

        def examined(name: str) -> Suggestion | None:
            with suppress(InputError):
                return self.alone(name)
            return None

        chosen, names = self.settings, self.catalogue.names
        key = chosen.recodes, chosen.filters, self._counted_by, chosen.design_corrections
        kept: tuple[object, Overall] | None = self.catalogue.memo.get("overall")
        if kept is None or kept[0] != key:
            found = zip(names, self.each(examined, names), strict=True)
            alone = {name: suggestion for name, suggestion in found if suggestion}
            rows = np.ones(len(self.catalogue.table), bool)
            with suppress(InputError):  # A faulty filter is refused where the rows are chosen.
                rows = self.eligible if self.eligible.any() else rows
            columns = {name: self.column(name) for name in alone}
            classic = not chosen.design_corrections
            overall = suggest_together(columns, alone, rows, self._counts, classic)
            kept = self.catalogue.memo["overall"] = key, overall
        return kept[1]

    def each(self, task: Callable[[Item], Answer], items: Iterable[Item]) -> Iterator[Answer]:
        return by_column(task, items, len(self.catalogue.table))

    def filtering(self) -> list[Hurdle]:
        return [
            Hurdle(
                f'Filter on "{one.column}"',
                one.column,
                ~one.passes(self.before_transform(one.column)),
                "filter",
            )
            for one in self.settings.filters
        ]

    @cached_property
    def _counted_by(self) -> object:
        chosen = self.settings
        counters = filter(None, (chosen.frequencies, chosen.weights))
        return None if self._counts is None else [(n, chosen.recodes.get(n)) for n in counters]

    @cached_property
    def _counts(self) -> Floats | None:
        """How often each row counts towards a suggestion; None if they all count once."""
        counts = None
        if (frequencies := self.settings.frequencies) is not None:
            given = self.column(frequencies).as_numbers.values
            counts = np.where(np.isfinite(given), np.abs(given), 0)
        if (weights := self.settings.weights) is not None:
            kept = self.column(weights).as_numbers.values != 0
            if not kept.all():
                counts = kept * (1.0 if counts is None else counts)
        return counts
