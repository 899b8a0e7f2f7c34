"""From a table and the user's choices to the columns and rows that the models get."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from bnengine.arrays import Bools, Floats, Ints
from bnengine.data import limits
from bnengine.data.column import Column
from bnengine.data.designs import roles
from bnengine.data.designs.follow_up import encode_follow_up, event_value
from bnengine.data.designs.sampling import Units, matched_sets, survey_units
from bnengine.data.encode import encode_levels, encode_numbers, misfits
from bnengine.data.profiling.derived import Derived
from bnengine.data.profiling.profile import Profile
from bnengine.data.profiling.recode import Filter, Recode
from bnengine.data.profiling.suggest import count_family
from bnengine.data.recoded_table import RecodedTable
from bnengine.data.row_flow import (
    FlowLine,
    Hurdle,
    LostLevels,
    follow_rows,
    lost_levels,
    missing_values,
)
from bnengine.errors import InputError, listing, require_choice
from bnengine.families import FAMILIES
from bnengine.families.survival import TimeToEvent

MISSING = {
    "impute": "Uses every row, and imputes its gaps from the other variables.",
    "complete": "Leaves out the rows that have a gap in any column in use.",
}


@dataclass
class Preparation(RecodedTable):
    """The arguments of `Dataset` at work. `encode` settles `rows`, which the later steps use."""

    families: Mapping[str, str]
    exclude: tuple[str, ...]
    adjust: tuple[str, ...]
    group: str | None
    person_time: Mapping[str, str]
    derived: Mapping[str, Derived]
    natural_order: Mapping[str, bool]
    follow_up: Mapping[str, tuple[str, ...]]
    events: Mapping[str, str]
    missing: str
    case_control: str | None
    matched: str | None
    strata: str | None
    psu: str | None
    curves: str | tuple[str, ...]
    interactions: tuple[tuple[str, str], ...]
    design_corrections: bool

    def __post_init__(self) -> None:
        typed = (self.recodes.values(), Recode), (self.filters, Filter)
        for given, kind in (*typed, (self.derived.values(), Derived)):
            if not all(isinstance(one, kind) for one in given):
                raise InputError(f"Give each {kind.__name__.lower()} as a {kind.__name__}.")
        self.catalogue = self.catalogue.with_derived(self.derived, self.recodes)
        self.roles = roles.assign_roles(
            self.catalogue,
            {
                "ignore": self.exclude,
                "adjust for": self.adjust,
                "cluster": [self.group],
                "weight": [self.weights],
                "frequency": [self.frequencies],
                "person-time": self.person_time.values(),
                "follow-up": [name for times in self.follow_up.values() for name in times],
                "matched set": [self.matched],
                "stratum": [self.strata],
                "PSU": [self.psu],
            },
        )
        roles.refuse_combinations(set(self.roles.values()), self.case_control)
        require_choice("way to treat missing values", self.missing, MISSING)
        self.catalogue.require([*self.follow_up, *self.events], "having follow-up")
        self.catalogue.require(filter(None, [self.case_control]), "the case")
        self.catalogue.require(() if isinstance(self.curves, str) else self.curves, "curved")
        self.catalogue.require(chain(*self.interactions), "interacting")
        record = self.catalogue.table.attrs.get("found", {}).get("record")
        unclaimed = record not in self.roles and record not in self.families
        if self.group is None and record in self.catalogue.names and unclaimed:
            self.group, self.roles[record] = record, "cluster"
        self.catalogue.require(self.natural_order, "having a natural order")
        self.catalogue.require(self.families, "having a family")
        self.catalogue.require(self.person_time, "having person-time")
        self.catalogue.require(self.recodes, "having a recode")
        self.catalogue.require([rule.column for rule in self.filters], "having a filter")
        for family in self.families.values():
            require_choice("family", family, FAMILIES)
        self.rows: Bools = np.ones(len(self.catalogue.table), bool)
        self.steps: list[FlowLine] = []
        self.lost_levels: list[LostLevels] = []
        self._modelled: dict[str, tuple[Profile, str]] = {}

    def uses(self, name: str) -> bool:
        return (
            name in self._modelled
            or name in self._design_columns()
            or any(rule.column == name for rule in self.filters)
        )

    def is_natural(self, name: str) -> bool:
        """Whether its levels take the suggested order."""
        return self.natural_order.get(name, name not in self.families)

    def encode(self) -> tuple[dict[str, Column], dict[str, str]]:
        """The nodes and adjustment variables, and the columns set aside, with the reasons."""
        set_aside = self._choose_columns()
        categorical = [
            one for one, family in self._modelled.values() if FAMILIES[family].categorical
        ]
        self._choose_rows(set_aside)
        if constant := [name for name in self._modelled if self._constant(name)]:
            for name in constant:
                set_aside[name] = "constant in the rows used"
                del self._modelled[name]
            self.person_time = {n: t for n, t in self.person_time.items() if n not in constant}
            self._choose_rows(set_aside)
        for lost in lost_levels(categorical, self._required(), self.eligible, self.rows):
            if not set(lost.levels) <= set(self._alone(lost.column).missing_codes):
                self.lost_levels.append(lost)
        for name, role in self.roles.items():
            if role in ("weight", "frequency"):
                roles.check_weights(self.column(name).as_numbers, role, self.rows)
        encoded = dict(zip(self._modelled, self.each(self._encoded, self._modelled), strict=True))
        if self.frequencies is None:
            roles.refuse_tallies(encoded, {*self.families, *self.person_time})
        return encoded, set_aside

    def censored(self) -> dict[str, dict[str, float]]:
        """For each numeric column in use, the numbers that stand in for results such as "<5"."""
        numeric = [name for name, (column, _) in self._modelled.items() if column.kind == "number"]
        found = {name: self.before_transform(name).censored for name in numeric}
        return {name: numbers for name, numbers in found.items() if numbers}

    def followed(self) -> dict[str, tuple[str, ...]]:
        """The follow-up of the nodes. That of a column which is left out lies dormant."""
        return {node: times for node, times in self.follow_up.items() if node in self._modelled}

    def event(self, node: str) -> str:
        return event_value(self.column(node), self.events.get(node))

    def units(self) -> Units | None:
        if self.strata is None and self.psu is None:
            return None
        strata, psu = (self.column(name) if name else None for name in (self.strata, self.psu))
        return survey_units(strata, psu, self.rows)

    def sets(self, columns: Mapping[str, Column]) -> Ints | None:
        """Checks the case column, and numbers any matched sets."""
        name = self.case_control
        if name is None:
            return None
        if name not in columns or name in self.adjust or len(columns[name].levels) != 2:
            raise InputError(
                f'"{name}" tells cases from controls, so it has to be a node with two levels among '
                "the rows used. Include it and merge levels, or choose another column."
            )
        if self.matched is None:
            return None
        case = columns[name].levels[1]
        return matched_sets(self.column(self.matched), self.column(name), case, self.rows)

    def row_values(self, name: str | None) -> Floats | None:
        return None if name is None else self.column(name).as_numbers.values[self.rows]

    def clusters(self, n_rows: int) -> Ints | None:
        if self.group is None:
            return None
        return roles.number_clusters(self.column(self.group), self.rows, n_rows)

    def offsets(self) -> dict[str, Floats]:
        return {
            node: roles.offset(self.column(name).as_numbers, self.rows)
            for node, name in self.person_time.items()
        }

    def _choose_columns(self) -> dict[str, str]:
        set_aside = {}
        names = [one for one in self.catalogue.names if one in self.adjust or one not in self.roles]
        list(self.each(self.column, names))
        for name in names:
            if (family := self._family(name)) is None:
                set_aside[name] = self.suggestion(name).reason
            else:
                column, own = self.column(name), FAMILIES[family]
                numeric = not own.categorical and not own.followed_up
                self._modelled[name] = column.as_numbers if numeric else column, family
        for node in self.person_time:
            if node in self.roles or node not in self._modelled:
                what = roles.ROLE_PHRASES.get(self.roles.get(node, ""), "set aside")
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
        column, given = self.column(name), self.families.get(name)
        if name in self.follow_up or (given and FAMILIES[given].followed_up):
            return self._followed_family(name)
        if column.n_missing and len(column.outline.values) < 2:
            return None
        if name in self.families:
            return self.families[name]
        suggestion = self.suggestion(name)
        if suggestion.cause in ("constant", "empty"):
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

    def _followed_family(self, name: str) -> str:
        family = self.families.get(name, TimeToEvent.name)
        if name not in self.follow_up:
            problem = "is a time to event, and so needs the column with its follow-up time. Name it"
        elif name in self.adjust or not FAMILIES[family].followed_up:
            what = "adjusted for" if name in self.adjust else FAMILIES[family].title
            problem = f"has a follow-up time, and so cannot be {what}. Remove one of the two"
        else:
            return family
        raise InputError(f'"{name}" {problem}.')

    def _required(self) -> list[Profile]:
        """The columns in use, with gaps only where a gap costs its row."""
        required = []
        for name, (column, family) in self._modelled.items():
            defining = FAMILIES[family].followed_up or name == self.case_control
            if self.missing == "complete" or defining:
                required.append(column)
            elif column.n_missing and (gate := self.gate(name)):  # Such values cannot exist.
                closed = column.missing & ~gate.recorded.passes(self.column(gate.column))
                required.append(replace(column, values=np.where(closed, np.nan, 0.0)))
        labels = self.group, self.matched, self.strata, self.psu
        for name in self._design_columns():
            required.append(self.column(name) if name in labels else self.column(name).as_numbers)
        return required

    def _design_columns(self) -> list[str]:
        named = [self.group, self.weights, self.frequencies, self.matched, self.strata, self.psu]
        named += [*self.person_time.values(), *chain(*self.followed().values())]
        return [name for name in dict.fromkeys(named) if name is not None]

    def _choose_rows(self, set_aside: Mapping[str, str]) -> None:
        self._check_nodes(set_aside)
        hurdles = self._filtering()
        for name in filter(None, (self.weights, self.frequencies)):
            if (zero := self.column(name).as_numbers.values == 0).any():
                hurdles.append(Hurdle(f'Zero "{name}"', name, zero, "zero"))
        self.rows, self.steps = follow_rows(
            len(self.rows), hurdles + missing_values(self._required())
        )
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

    def _constant(self, name: str) -> bool:
        column = self._modelled[name][0]
        for part in slice(100), slice(None):  # The first rows nearly always settle it.
            values = column.values[part][self.rows[part] & ~column.missing[part]]
            if (values != values[:1]).any():
                return False
        return name not in self.follow_up

    def _encoded(self, name: str) -> Column:
        (column, family), recode = self._modelled[name], self.recodes.get(name, Recode())
        if FAMILIES[family].followed_up:
            times = [self.column(one).as_numbers for one in self.follow_up[name]]
            return encode_follow_up(column, self.event(name), times, self.rows)
        if FAMILIES[family].categorical:
            natural, frequencies = self.is_natural(name), self.row_values(self.frequencies)
            given = self.families.get(name, family if FAMILIES[family].ordered else "multinomial")
            found = encode_levels(column, given, self.rows, recode.reference, natural, frequencies)
            suggested_two = len(found.levels) == 2 and name not in self.families
            return replace(found, family="binomial") if suggested_two else found
        if recode.reference is not None:
            raise InputError(
                f"{listing([name])} is {FAMILIES[family].title}, so it has no reference level. "
                "Make it categorical, or remove the reference level."
            )
        return encode_numbers(column, family, self.rows, recode.log)
