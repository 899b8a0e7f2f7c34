"""The part of an analysis that turns a file into a Dataset."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, Self

import pandas as pd

from bnengine.data.dataset import Dataset
from bnengine.data.files.options import Reading
from bnengine.data.preparing.preparation import Preparation
from bnengine.data.preparing.suggested_design import prepare
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.profiling.recode import Recode
from bnengine.data.settings import HELD_BY_ONE, Design, Settings, checked
from bnengine.families import CLASSIC_FAMILIES, FAMILIES


@dataclass(frozen=True)
class Variables(Settings):
    """The arguments of `read_table` and `Dataset`, as plain data that can be compared and saved."""

    # What reading did shows in the table, so two ways to the same table are the same analysis.
    reading: Reading = field(default_factory=Reading, compare=False)

    @classmethod
    def of(cls, data: Dataset) -> Self:
        """The description that makes these data from their file."""
        return cls(**data.arguments, reading=Reading(**data.table.attrs.get("choices", {})))

    def dataset(self, table: pd.DataFrame | Catalogue) -> Dataset:
        return Dataset(table, **self.arguments())

    def preparation(self, catalogue: Catalogue) -> Preparation:
        return prepare(catalogue, checked(**self.arguments()))

    def columns(self, own: Collection[str]) -> list[str]:
        """A table's `own` columns, and those derived from them."""
        made = [name for name, rule in self.derived.items() if set(rule.sources) <= set(own)]
        return list(dict.fromkeys([*own, *made]))

    def among(self, columns: Collection[str]) -> Self:
        """These choices without the ones that mention other columns, or ones derived from those."""
        columns = set(self.columns(columns))

        def kept(name: str | None) -> str | None:
            return name if name in columns else None

        held: dict[str, Any] = {name: kept(getattr(self, name)) for name in HELD_BY_ONE.values()}
        held["matched"] = held["matched"] if kept(self.case_control) else None
        return replace(
            self,
            families={name: one for name, one in self.families.items() if kept(name)},
            exclude=tuple(filter(kept, self.exclude)),
            adjust=tuple(filter(kept, self.adjust)),
            person_time={n: time for n, time in self.person_time.items() if kept(n) and kept(time)},
            recodes={name: one for name, one in self.recodes.items() if kept(name)},
            filters=tuple(rule for rule in self.filters if kept(rule.column)),
            derived={name: rule for name, rule in self.derived.items() if kept(name)},
            natural_order={name: is_so for name, is_so in self.natural_order.items() if kept(name)},
            follow_up={n: one for n, one in self.follow_up.items() if {n, *one} <= columns},
            events={name: one for name, one in self.events.items() if kept(name)},
            curves=self.curves if isinstance(self.curves, str) else (*filter(kept, self.curves),),
            interactions=tuple(pair for pair in self.interactions if set(pair) <= columns),
            case_control=kept(self.case_control),
            **held,
        )

    def classic(self) -> Self:
        """abn's model: five families, straight lines, complete rows and no suggested design.

        Recodes, filters, the cluster and the weight stay. Other design columns are left out.
        """
        families = {name: one for name, one in self.families.items() if one in CLASSIC_FAMILIES}
        labels = filter(None, (self.matched, self.strata, self.psu))
        kept = Design(group=self.group, weights=self.weights, derived=self.derived)
        return replace(
            self,
            **vars(kept),
            families=families,
            exclude=(*self.exclude, *labels),
            curves="none",
            interactions=(),
            missing="complete",
            design_corrections=False,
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

    def with_design(self, design: Design) -> Self:
        """With just this design and follow-up, to which nothing is suggested any more."""
        return replace(self, **vars(design.design), suggest_design=False)

    def pinned(
        self, families: Mapping[str, str], nodes: Iterable[str], design: Design | None = None
    ) -> Self:
        """With these families, and without the other `nodes`, whatever is suggested.

        `design` is the `Dataset.design` of the data that had those families.
        """
        chosen = self if design is None else self.with_design(design)
        pinned = reduce(lambda one, pair: one.with_family(*pair), families.items(), chosen)
        others = (node for node in nodes if node not in families)
        return replace(pinned, exclude=(*self.exclude, *others))

    def with_recode(self, column: str, **changes: Any) -> Self:
        recodes = {**self.recodes, column: replace(self.recode(column), **changes)}
        return replace(self, recodes={n: one for n, one in recodes.items() if one != Recode()})


def _has_levels(family: str | None) -> bool:
    return family in FAMILIES and FAMILIES[family].categorical
