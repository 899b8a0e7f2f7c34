"""One change to one column, with whatever else has to change for the whole to stay consistent."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from bnengine.data.clues import choices
from bnengine.data.preparation import Preparation
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.profiling.derived import Derived
from bnengine.data.profiling.recode import Filter, Recode
from bnengine.data.variables import Variables
from bnengine.errors import InputError, require_choice
from bnengine.families import FAMILIES

ROLES = ("node", "adjust for", "cluster", "weight", "frequency", "person-time", "ignore")
MODELLED = ROLES[:2]
_HELD_BY_ONE = {"cluster": "group", "weight": "weights", "frequency": "frequencies"}


@dataclass(frozen=True)
class Editor:
    """Each `with_` method gives another Editor. Making the Dataset is what checks the values."""

    catalogue: Catalogue
    variables: Variables

    def __post_init__(self) -> None:
        with suppress(
            InputError
        ):  # The preparation refuses it, and the column can still be removed.
            extended = self.catalogue.with_derived(self.variables.derived, self.variables.recodes)
            vars(self)["catalogue"] = extended

    @cached_property
    def preparation(self) -> Preparation:
        return self.variables.preparation(self.catalogue)

    def role(self, column: str) -> str:
        if role := self.preparation.roles.get(column):
            return role
        chosen = column in self.variables.families or column in self.variables.person_time
        return "node" if chosen or not self.preparation.suggestion(column).aside else "ignore"

    def family(self, column: str) -> str | None:
        return self.variables.families.get(column) or self.preparation.suggestion(column).family

    def count_nodes(self) -> list[str]:
        nodes = [name for name in self.catalogue.names if self.role(name) == "node"]
        return [name for name in nodes if FAMILIES[self.family(name) or "gaussian"].count]

    def with_role(self, column: str, role: str) -> "Editor":
        require_choice("role", role, ROLES)
        if role == self.role(column):
            return self
        new = self._without_role(column)
        if role != "node":
            new = new._without_person_time(column)
        chosen = new.variables
        if role in MODELLED:
            if (family := self.family(column)) is None:
                reason = self.preparation.suggestion(column).reason
                raise InputError(f'"{column}" fits no family as it is: {reason}.')
            if self.preparation.suggestion(column).aside:
                chosen = chosen.with_family(column, family)
            adjust = (*chosen.adjust, column) if role == "adjust for" else chosen.adjust
            return self._with(replace(chosen, adjust=adjust))
        if role == "person-time":
            nodes = [node for node in new.count_nodes() if node != column]
            return new.with_person_time(column, [n for n in nodes if n not in chosen.person_time])
        if role == "ignore":
            return new._leaving_out(column)
        holder: dict[str, Any] = {_HELD_BY_ONE[role]: column}
        previous = getattr(chosen, _HELD_BY_ONE[role])
        new = self._with(replace(chosen, **holder))
        return new._leaving_out(previous) if previous else new

    def with_role_confirmed(self, column: str) -> "Editor":
        """Make a suggested role the user's own choice."""
        if self.role(column) == "node":
            return self._with(self.variables.with_family(column, self.family(column)))
        return self._with(replace(self.variables, exclude=(*self.variables.exclude, column)))

    def with_person_time(self, column: str, nodes: list[str]) -> "Editor":
        """Make `column` the person-time of these nodes and no others."""
        if not nodes:
            raise InputError(
                f'"{column}" can be person-time only for a count node that has '
                "none yet. Make a node Poisson or negative binomial, or change this column's role."
            )
        new = self._without_role(column)
        for node in nodes:
            new = new._without_person_time(node)
        person_time = {**new.variables.person_time, **dict.fromkeys(nodes, column)}
        return self._with(replace(new.variables, person_time=person_time))

    def with_family(self, column: str, family: str) -> "Editor":
        """A column that was left out becomes a node."""
        require_choice("family", family, FAMILIES)
        chosen = self.variables.with_family(column, family)
        if not FAMILIES[family].categorical:
            chosen = chosen.with_recode(column, reference=None)
        new = self._with(chosen)
        new = new if self.role(column) in MODELLED else new._without_role(column)
        return new if FAMILIES[family].count else new._without_person_time(column)

    def with_recode(self, column: str, **changes: Any) -> "Editor":
        """A family or reference level that was chosen for the old values follows the new ones."""
        old = self.variables.recode(column)
        new = self._with(self.variables.with_recode(column, **changes))
        recode, values = new.variables.recode(column), new.preparation.column(column)
        if recode.reference is not None and "reference" not in changes:
            gone = recode.log or not values.holds((recode.reference,)).any()
            new = self._with(new.variables.with_recode(column, reference=None)) if gone else new
        if self.role(column) not in MODELLED:
            return new
        family, suggestion = self.variables.families.get(column), new.preparation.suggestion(column)
        if (recode.log, recode.cuts) != (old.log, old.cuts) or family is None:
            family = suggestion.family
        if family is None:
            return new
        if FAMILIES[family].categorical or (values.kind == "factor" and len(values.non_numbers)):
            family = "binomial" if len(values.tally.values) == 2 else "multinomial"
        if not FAMILIES[family].count:
            new = new._without_person_time(column)
        implied = family == suggestion.family and not suggestion.aside
        return self._with(new.variables.with_family(column, None if implied else family))

    def with_merged(self, column: str, levels: Sequence[str], name: str = "") -> "Editor":
        """Make one level of several, which may themselves be merged ones, or rename one.

        The reference stays the reference, under its new name if it is among `levels`.
        """
        name = name or (" or ".join(sorted(levels)) if len(levels) <= 3 else "other levels")
        old = self.variables.recode(column)
        original = self.catalogue.column(column, Recode(blank=old.before_transform().blank))
        merge = {level: name for level in levels if original.holds((level,)).any()}
        merge |= {before: name if after in levels else after for before, after in old.merge.items()}
        new = self.with_recode(column, merge=merge)
        reference = self.reference(column)
        reference = name if reference in levels else reference
        if reference is None or new.reference(column) in (None, reference):
            return new
        return new.with_recode(column, reference=reference)

    def reference(self, column: str) -> str | None:
        """The level that the others are compared with, chosen or not. None for a number."""
        if (chosen := self.variables.recode(column).reference) is not None:
            return chosen
        with suppress(InputError):
            encoded = self.variables.preparation(self.catalogue).encode()[0].get(column)
            return encoded.levels[0] if encoded and encoded.levels else None
        return None

    def with_missing(self, column: str, values: Sequence[str]) -> "Editor":
        """Add missing codes. A merged level among them stands for all that went into it."""
        old = self.variables.recode(column)
        merged = [before for before, after in old.merge.items() if after in values]
        own = [value for value in values if self.catalogue.column(column).holds((value,)).any()]
        return self.with_recode(
            column,
            missing=dict.fromkeys([*old.missing, *own, *merged]),
            blank=None if old.blank in (*values, *merged) else old.blank,
            merge={before: after for before, after in old.merge.items() if before not in merged},
        )

    def with_filter(self, rule: Filter) -> "Editor":
        """It takes the place of any other on its column."""
        others = (one for one in self.variables.filters if one.column != rule.column)
        return self._with(replace(self.variables, filters=(*others, rule)))

    def with_derived(self, name: str, rule: Derived) -> "Editor":
        """Add a column. Raises InputError if the name is taken, or the sources do not allow it."""
        if name in self.catalogue.names:
            raise InputError(f'There is a column "{name}" already. Choose another name.')
        variables = replace(self.variables, derived={**self.variables.derived, name: rule})
        return Editor(self.catalogue.with_derived(variables.derived, variables.recodes), variables)

    def with_indicators(self, column: str) -> "Editor":
        """A column of yes and no for each option of a multiple-choice one, which is left out."""
        source = self.catalogue.column(column, Recode(self.variables.recode(column).missing))
        options = choices.options(source.as_levels)
        if not 2 <= len(options) <= choices.MOST_OPTIONS:
            raise InputError(
                f'"{column}" lists {len(options):,} different options, and indicators are made for '
                f"2 to {choices.MOST_OPTIONS}. Choose another column."
            )
        new = self.with_role(column, "ignore")._leaving_out(column)
        for option in options:
            if Derived.choice(column, option) not in new.variables.derived.values():
                new = new.with_derived(f"{column}: {option}", Derived.choice(column, option))
        return new

    def without_derived(self, name: str) -> "Editor":
        """Remove a derived column, with all that was chosen for it."""
        others = {one: rule for one, rule in self.variables.derived.items() if one != name}
        own = self.catalogue.with_derived({}, {}).names
        return self._with(replace(self.variables, derived=others).among(own))

    def without_recode(self, column: str) -> "Editor":
        try:
            return self.with_recode(column, **vars(Recode()))
        except InputError:  # The recode was made for other data, and names values that these lack.
            return self._with(self.variables.with_recode(column, **vars(Recode())))

    def _with(self, variables: Variables) -> "Editor":
        return Editor(self.catalogue, variables)

    def _leaving_out(self, column: str) -> "Editor":
        exclude = tuple(sorted({*self.variables.exclude, column}))
        return self._with(replace(self.variables, exclude=exclude))

    def _without_role(self, column: str) -> "Editor":
        old = self.variables
        held: dict[str, Any] = {
            name: None for name in _HELD_BY_ONE.values() if getattr(old, name) == column
        }
        return self._with(
            replace(
                old,
                exclude=tuple(name for name in old.exclude if name != column),
                adjust=tuple(name for name in old.adjust if name != column),
                person_time={node: at for node, at in old.person_time.items() if at != column},
                **held,
            )
        )

    def _without_person_time(self, node: str) -> "Editor":
        """A person-time column that no node has any more is left out, and does not become one."""
        kept = dict(self.variables.person_time)
        column = kept.pop(node, None)
        new = self._with(replace(self.variables, person_time=kept))
        return new._leaving_out(column) if column and column not in kept.values() else new
