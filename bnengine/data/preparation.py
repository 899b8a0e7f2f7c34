"""From a table and the user's choices to the columns and rows that the models get."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from bnengine.arrays import Bools, Floats, Ints
from bnengine.data import limits, study_design
from bnengine.data.column import Column
from bnengine.data.encode import encode_levels, encode_numbers, misfits
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.profiling.profile import Profile
from bnengine.data.profiling.recode import Filter, Recode
from bnengine.data.profiling.suggest import Suggestion, count_family
from bnengine.data.row_flow import FlowLine, Hurdle, follow_rows, missing_values
from bnengine.errors import InputError, listing, require_choice
from bnengine.families import FAMILIES
from bnengine.work import Answer, Item, by_column

_UNCHANGED = Recode()


@dataclass
class Preparation:
    """The arguments of `Dataset` at work. `encode` settles `rows`, which the later steps use."""

    catalogue: Catalogue
    families: Mapping[str, str]
    exclude: tuple[str, ...]
    adjust: tuple[str, ...]
    group: str | None
    person_time: Mapping[str, str]
    weights: str | None
    frequencies: str | None
    recodes: Mapping[str, Recode]
    filters: tuple[Filter, ...]

    def __post_init__(self) -> None:
        self.roles = study_design.assign_roles(
            self.catalogue,
            {
                "ignore": self.exclude,
                "adjust for": self.adjust,
                "cluster": [self.group],
                "weight": [self.weights],
                "frequency": [self.frequencies],
                "person-time": self.person_time.values(),
            },
        )
        for given, kind in (self.recodes.values(), Recode), (self.filters, Filter):
            if not all(isinstance(one, kind) for one in given):
                raise InputError(f"Give each {kind.__name__.lower()} as a {kind.__name__}.")
        self.catalogue.require(self.families, "having a family")
        self.catalogue.require(self.person_time, "having person-time")
        self.catalogue.require(self.recodes, "having a recode")
        self.catalogue.require([rule.column for rule in self.filters], "having a filter")
        for family in self.families.values():
            require_choice("family", family, FAMILIES)
        self.rows: Bools = np.ones(len(self.catalogue.table), bool)
        self.steps: list[FlowLine] = []
        self._modelled: dict[str, tuple[Profile, str]] = {}
        self._counts = self._row_counts()

    def column(self, name: str) -> Profile:
        return self.catalogue.column(name, self.recodes.get(name))

    def before_transform(self, name: str) -> Profile:
        """The column as filters see it."""
        recode = self.recodes.get(name, _UNCHANGED)
        if not recode.log and not recode.cuts:
            return self.column(name)
        return recode.before_transform().apply(self.catalogue.column(name))

    def uses(self, name: str) -> bool:
        return (
            name in self._modelled
            or name in self._design_columns()
            or any(rule.column == name for rule in self.filters)
        )

    def suggestion(self, name: str) -> Suggestion:
        if self.recodes.get(name, _UNCHANGED).log and len(self.column(name).outline.values) > 1:
            suggestion = Suggestion("gaussian", "a logarithm")
        else:
            counters = self.frequencies, self.weights
            counted_by = [(one, self.recodes.get(one)) for one in counters if one is not None]
            key = None if self._counts is None else counted_by
            suggestion = self.catalogue.suggestion(self.column(name), self._counts, key)
        if not suggestion.aside and self.catalogue.is_sparse(name):  # It would cost those rows.
            return replace(suggestion, reason="missing in most rows", aside=True, doubtful=True)
        return suggestion

    def encode(self) -> tuple[dict[str, Column], dict[str, str]]:
        """The nodes and adjustment variables, and the columns set aside, with the reasons."""
        set_aside = self._choose_columns()
        self._choose_rows(set_aside)
        if constant := [name for name, (one, _) in self._modelled.items() if self._constant(one)]:
            for name in constant:
                set_aside[name] = "constant in the rows used"
                del self._modelled[name]
            self.person_time = {n: t for n, t in self.person_time.items() if n not in constant}
            self._choose_rows(set_aside)
        for name, role in self.roles.items():
            if role in ("weight", "frequency"):
                study_design.check_weights(self.column(name).as_numbers, role, self.rows)
        encoded = dict(zip(self._modelled, self.each(self._encoded, self._modelled), strict=True))
        if self.frequencies is None:
            study_design.refuse_tallies(encoded, {*self.families, *self.person_time})
        return encoded, set_aside

    def row_values(self, name: str | None) -> Floats | None:
        return None if name is None else self.column(name).as_numbers.values[self.rows]

    def clusters(self, n_rows: int) -> Ints | None:
        if self.group is None:
            return None
        return study_design.number_clusters(self.column(self.group), self.rows, n_rows)

    def offsets(self) -> dict[str, Floats]:
        return {
            node: study_design.offset(self.column(name).as_numbers, self.rows)
            for node, name in self.person_time.items()
        }

    def each(self, task: Callable[[Item], Answer], items: Iterable[Item]) -> Iterator[Answer]:
        return by_column(task, items, len(self.rows))

    def _row_counts(self) -> Floats | None:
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

    def _choose_columns(self) -> dict[str, str]:
        set_aside = {}
        names = [one for one in self.catalogue.names if one in self.adjust or one not in self.roles]
        for name, family in zip(names, self.each(self._family, names), strict=True):
            if family is None:
                set_aside[name] = self.suggestion(name).reason
            else:
                column, numeric = self.column(name), not FAMILIES[family].categorical
                self._modelled[name] = column.as_numbers if numeric else column, family
        for node in self.person_time:
            if node in self.roles or node not in self._modelled:
                what = study_design.ROLE_PHRASES.get(self.roles.get(node, ""), "set aside")
            elif FAMILIES[self._modelled[node][1]].count:
                continue
            else:
                what = FAMILIES[self._modelled[node][1]].title
            raise InputError(
                f'Person-time applies only to count nodes, but "{node}" is {what}. '
                "Make it a Poisson or negative binomial node, or remove its person-time."
            )
        return set_aside

    def _family(self, name: str) -> str | None:
        """None for a column that is set aside."""
        column = self.column(name)
        if column.n_missing and len(column.outline.values) < 2:
            return None
        if name in self.families:
            return self.families[name]
        suggestion = self.suggestion(name)
        if suggestion.reason in ("constant", "empty"):
            return None
        if name in self.person_time and column.kind == "number":
            counted = not misfits(column, "poisson").any()
            return count_family(column.tally) if counted else suggestion.family
        if name in self.adjust and suggestion.family is None:
            raise InputError(
                f'"{name}" cannot be adjusted for: {suggestion.reason}. '
                "Recode it, make it the cluster, or leave it out."
            )
        return None if suggestion.aside and name not in self.adjust else suggestion.family

    def _design_columns(self) -> list[str]:
        named = self.group, self.weights, self.frequencies, *self.person_time.values()
        return [name for name in dict.fromkeys(named) if name is not None]

    def _choose_rows(self, set_aside: Mapping[str, str]) -> None:
        self._check_nodes(set_aside)
        hurdles = []
        for rule in self.filters:
            column = self.before_transform(rule.column)
            hurdles.append(Hurdle(f'Filter on "{rule.column}"', rule.column, ~rule.passes(column)))
        used = [column for column, _ in self._modelled.values()]
        for name in self._design_columns():
            used.append(self.column(name) if name == self.group else self.column(name).as_numbers)
            if name in (self.weights, self.frequencies) and (zero := used[-1].values == 0).any():
                hurdles.append(Hurdle(f'Zero "{name}"', name, zero))
        self.rows, self.steps = follow_rows(len(self.rows), hurdles + missing_values(used))
        if self.steps[-1].left < 2:
            worst = sorted(self.steps[1:-1], key=lambda step: -(step.failing or 0))[:4]
            losses = "; ".join(f"{step.step}: {step.failing:,} rows" for step in worst)
            advice = f" {losses}. Leave such columns out, or loosen the filters." if worst else ""
            raise InputError(
                f"Of {len(self.rows):,} rows, {self.steps[-1].left} can be used, which is too "
                f"few.{advice}"
            )

    def _check_nodes(self, set_aside: Mapping[str, str]) -> None:
        nodes = len(self._modelled.keys() - self.adjust)
        if len(self.rows) < 2:
            raise InputError("The table has fewer than two rows, which is too few to learn from.")
        if not nodes:
            reasons = "; ".join(f'"{name}": {why}' for name, why in list(set_aside.items())[:8])
            aside = f" Set aside are {reasons}." if reasons else ""
            raise InputError(f"No column is left to be a node.{aside} Include at least one.")
        if nodes > limits.NODES:
            raise InputError(
                f"{nodes:,} columns would be nodes, and the limit is {limits.NODES}. "
                "Leave some out."
            )

    def _constant(self, column: Profile) -> bool:
        first = column.values[self.rows.argmax()]
        parts = slice(100), slice(None)  # The first rows nearly always settle it.
        return not any(((column.values[at] != first) & self.rows[at]).any() for at in parts)

    def _encoded(self, name: str) -> Column:
        (column, family), recode = self._modelled[name], self.recodes.get(name) or _UNCHANGED
        if FAMILIES[family].categorical:
            return encode_levels(column, self.families.get(name), self.rows, recode.reference)
        if recode.reference is not None:
            raise InputError(
                f"{listing([name])} is {FAMILIES[family].title}, so it has no reference level. "
                "Make it categorical, or remove the reference level."
            )
        return encode_numbers(column, family, self.rows, recode.log)
