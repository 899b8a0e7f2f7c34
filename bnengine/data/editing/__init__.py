"""One change to one column, with whatever else has to change for the whole to stay consistent."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from bnengine.data.clues import choices, identifiers
from bnengine.data.editing.designs import DesignEditor
from bnengine.data.editing.roles import MODELLED, ROLES
from bnengine.data.profiling.derived import Derived
from bnengine.data.profiling.recode import Filter, Recode
from bnengine.errors import InputError
from bnengine.families import FAMILIES

__all__ = ["MODELLED", "ROLES", "Editor"]


class Editor(DesignEditor):
    """Each `with_` method gives another Editor. Making the Dataset is what checks the values.

    Here are the edits of values. Its bases have those of roles, families and the study's design.
    """

    def with_recode(self, column: str, **changes: Any) -> "Editor":
        """A family or reference level that was chosen for the old values follows the new ones."""
        old = self.variables.recode(column)
        if changes.get("log") or changes.get("cuts"):
            changes = {"order": ()} | changes
        elif old.order and {"merge", "missing"} & changes.keys():
            changes = {"order": self._order_after(column, changes)} | changes
        new = self._with(self.variables.with_recode(column, **changes))
        recode, values = new.variables.recode(column), new.preparation.column(column)
        if recode.reference is not None and "reference" not in changes:
            gone = recode.log or not values.holds((recode.reference,)).any()
            new = self._with(new.variables.with_recode(column, reference=None)) if gone else new
        if self.role(column) not in MODELLED or column in self.design.follow_up:
            return new._with_event_kept(column)
        family, suggestion = self.variables.families.get(column), new.preparation.suggestion(column)
        if (recode.log, recode.cuts, bool(recode.order)) != (old.log, old.cuts, bool(old.order)):
            family = None
        if family is None:
            family = suggestion.family
        if family is None:
            return new
        if FAMILIES[family].categorical or (values.kind == "factor" and len(values.non_numbers)):
            scale = FAMILIES[family].ordered and values.ranking and recode.reference is None
            several = "ordinal" if scale else "multinomial"
            family = "binomial" if len(values.tally.values) == 2 else several
        if not FAMILIES[family].count:
            new = new._without_person_time(column)
        implied = family == suggestion.family and not suggestion.aside
        new = self._with(new.variables.with_family(column, None if implied else family))
        return new._with_event_kept(column)._with_possible_forms(column)

    def with_order(self, column: str, levels: Sequence[str]) -> "Editor":
        """Make it a scale with these levels, from the lowest to the highest."""
        return self.with_recode(column, order=levels, reference=None, log=False, shift=0, cuts=())

    def with_merged(self, column: str, levels: Sequence[str], name: str = "") -> "Editor":
        """Make one level of several, which may themselves be merged ones, or rename one.

        The reference stays the reference, under its new name if it is among `levels`.
        """
        name = name or (" or ".join(sorted(levels)) if len(levels) <= 3 else "other levels")
        old = self.variables.recode(column)
        original = self.catalogue.column(column, Recode(blank=old.before_transform().blank))
        merge = {level: name for level in levels if original.holds((level,)).any()}
        merge |= {before: name if after in levels else after for before, after in old.merge.items()}
        if self.family(column) == "ordinal" and (scale := self._scale(column)):
            places = [at for at, level in enumerate(scale) if level in {*levels, name}]
            if places and places[-1] - places[0] < len(places):  # Neighbours leave it a scale.
                order = dict.fromkeys(name if level in levels else level for level in scale)
                return self.with_recode(column, merge=merge, order=order)
        new = self.with_recode(column, merge=merge, **({"order": ()} if old.order else {}))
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
            encoded = self.preparation.encoded.columns.get(column)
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

    def with_column(self, rule: Derived, name: str = "") -> "Editor":
        """Add a column, by default under its usual name.

        A follow-up with several ends gets its status as well: whether a row has the first of
        them. The two then make a time to event.
        """
        new = self.with_derived(name or rule.usual_name, rule)
        if not rule.is_follow_up or len(rule.sources) < 3:
            return new
        status = Derived.recorded(rule.sources[1])
        known = status in self.variables.derived.values()
        return new if known else new.with_derived(status.usual_name, status)

    def with_indicators(self, column: str) -> "Editor":
        """A column of yes and no for each option of a multiple-choice one, which is left out."""
        source = self.catalogue.source(column, self.variables.recodes)
        if source.kind != "number" and (what := identifiers.identifies(source, source.outline)):
            raise InputError(
                f'"{column}" holds {what}, which the names of its indicators would give away. '
                "Choose another."
            )
        options = choices.options(source.as_levels)
        if not 2 <= len(options) <= choices.MOST_OPTIONS:
            raise InputError(
                f'"{column}" lists {len(options):,} options in {choices.FEWEST_ROWS} rows or '
                f"more, and indicators are made for 2 to {choices.MOST_OPTIONS}. Choose another."
            )
        new = self.with_role(column, "ignore")._leaving_out(column)
        for option in options:
            if (rule := Derived.choice(column, option)) not in new.variables.derived.values():
                new = new.with_derived(rule.usual_name, rule)
        return new

    def without_derived(self, name: str) -> "Editor":
        """Remove a derived column, with all that was chosen for it."""
        others = {one: rule for one, rule in self.variables.derived.items() if one != name}
        own = self.catalogue.with_derived({}, {}).names
        return self._with(replace(self.variables, derived=others).among(own))

    def _scale(self, column: str) -> tuple[str, ...]:
        ranking = self.preparation.column(column).ranking
        return ranking.levels if ranking and not self.variables.recode(column).cuts else ()

    def _order_after(self, column: str, changes: dict[str, Any]) -> tuple[str, ...]:
        """The order that was given, unless these changes bring back a level that it lacks."""
        old = self.variables.recode(column)
        values = self.catalogue.column(column, replace(replace(old, order=()), **changes))
        return old.order if {*values.spelled(values.tally.values)} <= {*old.order} else ()
