"""The part of an analysis that turns a file into a Dataset."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, Self

import pandas as pd

from bnengine.data.dataset import Dataset
from bnengine.data.files.options import Reading
from bnengine.data.preparation import Preparation
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.profiling.derived import Derived
from bnengine.data.profiling.recode import Filter, Recode
from bnengine.families import FAMILIES


@dataclass(frozen=True)
class Variables:
    """The arguments of `read_table` and `Dataset`, as plain data that can be compared and saved."""

    families: Mapping[str, str] = field(default_factory=dict)
    exclude: tuple[str, ...] = ()
    adjust: tuple[str, ...] = ()
    group: str | None = None
    person_time: Mapping[str, str] = field(default_factory=dict)
    weights: str | None = None
    frequencies: str | None = None
    recodes: Mapping[str, Recode] = field(default_factory=dict)
    filters: tuple[Filter, ...] = ()
    # What reading did shows in the table, so two ways to the same table are the same analysis.
    reading: Reading = field(default_factory=Reading, compare=False)
    derived: Mapping[str, Derived] = field(default_factory=dict)
    natural_order: Mapping[str, bool] = field(default_factory=dict)
    follow_up: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    events: Mapping[str, str] = field(default_factory=dict)
    curves: str | tuple[str, ...] = "auto"
    interactions: tuple[tuple[str, str], ...] = ()
    missing: str = "impute"
    case_control: str | None = None
    matched: str | None = None
    strata: str | None = None
    psu: str | None = None
    design_corrections: bool = True

    @classmethod
    def of(cls, data: Dataset) -> Self:
        """The description that makes these data from their file."""
        return cls(**data.arguments, reading=Reading(**data.table.attrs.get("choices", {})))

    def arguments(self) -> dict[str, Any]:
        """Those of `Dataset`."""
        return {name: value for name, value in vars(self).items() if name != "reading"}

    def dataset(self, table: pd.DataFrame | Catalogue) -> Dataset:
        return Dataset(table, **self.arguments())

    def preparation(self, catalogue: Catalogue) -> Preparation:
        return Preparation(catalogue, **self.arguments())

    def columns(self, own: Collection[str]) -> list[str]:
        """A table's `own` columns, and those derived from them."""
        made = [name for name, rule in self.derived.items() if set(rule.sources) <= set(own)]
        return list(dict.fromkeys([*own, *made]))

    def among(self, columns: Collection[str]) -> Self:
        """These choices without the ones that mention other columns, or ones derived from those."""
        columns = set(self.columns(columns))

        def kept(name: str | None) -> str | None:
            return name if name in columns else None

        return replace(
            self,
            families={name: one for name, one in self.families.items() if kept(name)},
            exclude=tuple(filter(kept, self.exclude)),
            adjust=tuple(filter(kept, self.adjust)),
            group=kept(self.group),
            person_time={n: time for n, time in self.person_time.items() if kept(n) and kept(time)},
            weights=kept(self.weights),
            frequencies=kept(self.frequencies),
            recodes={name: one for name, one in self.recodes.items() if kept(name)},
            filters=tuple(rule for rule in self.filters if kept(rule.column)),
            derived={name: rule for name, rule in self.derived.items() if kept(name)},
            natural_order={name: is_so for name, is_so in self.natural_order.items() if kept(name)},
            follow_up={n: one for n, one in self.follow_up.items() if {n, *one} <= columns},
            events={name: one for name, one in self.events.items() if kept(name)},
            curves=self.curves if isinstance(self.curves, str) else (*filter(kept, self.curves),),
            interactions=tuple(pair for pair in self.interactions if set(pair) <= columns),
            case_control=kept(self.case_control),
            matched=kept(self.matched) if kept(self.case_control) else None,
            strata=kept(self.strata),
            psu=kept(self.psu),
        )

    def recode(self, column: str) -> Recode:
        return self.recodes.get(column, Recode())

    def with_family(self, column: str, family: str | None) -> Self:
        """None goes back to the suggestion. The order of the levels stays as it was."""
        others = {name: kept for name, kept in self.families.items() if name != column}
        families = others | ({column: family} if family else {})
        orders = {name: is_so for name, is_so in self.natural_order.items() if name != column}
        natural = self.natural_order.get(column, not _has_levels(self.families.get(column)))
        if natural == bool(family) and (family is None or _has_levels(family)):
            orders[column] = natural  # The opposite of what would hold without it.
        return replace(self, families=families, natural_order=orders)

    def pinned(self, families: Mapping[str, str], nodes: Iterable[str]) -> Self:
        """With these families, and without the other `nodes`, whatever is suggested."""
        pinned = reduce(lambda one, pair: one.with_family(*pair), families.items(), self)
        others = (node for node in nodes if node not in families)
        return replace(pinned, exclude=(*self.exclude, *others))

    def with_recode(self, column: str, **changes: Any) -> Self:
        recodes = {**self.recodes, column: replace(self.recode(column), **changes)}
        return replace(self, recodes={n: one for n, one in recodes.items() if one != Recode()})


def _has_levels(family: str | None) -> bool:
    return family in FAMILIES and FAMILIES[family].categorical
