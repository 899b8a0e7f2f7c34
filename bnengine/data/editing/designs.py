"""Edits of the study's design as a whole, and of how gaps, curves and interactions are treated."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple, Self

from bnengine.data.designs.detect.evidence import Evidence
from bnengine.data.editing.roles import MODELLED, RoleEditor
from bnengine.data.forms import CURVES
from bnengine.data.settings import HELD_BY_ONE, MISSING
from bnengine.errors import InputError, listing, require_choice
from bnengine.families import FAMILIES

DesignKind = Literal["independent", "clustered", "case-control", "matched", "survey"]


class StudyDesign(NamedTuple):
    """The answer to "How was the study designed?".

    Attributes:
        kind: the design in force. Repeated measures are "clustered", and a weight is a "survey".
        reason: why, in a sentence or two.
        suggested: it was found in the table, and the user has not yet chosen.
        offers: designs that the table also shows, for `with_evidence`. Each has a `warning`.
    """

    kind: DesignKind
    reason: str
    suggested: bool
    offers: tuple[Evidence, ...]


class DesignEditor(RoleEditor):
    def study_design(self) -> StudyDesign:
        """Which design is in force, and why. Follow-up goes with any, and is in `design`."""
        design, settings = self.design, self.preparation.settings
        seen = [one for one in self.preparation.evidence if one.kind != "follow-up"]
        offers = tuple(one for one in seen if not one.is_met(settings))
        kinds: dict[DesignKind, list[str | None]] = {
            "matched": [design.matched and design.case_control, design.matched],
            "case-control": [design.case_control],
            "survey": [design.weights, design.strata, design.psu],
            "clustered": [design.group],
        }
        held = [kind for kind, names in kinds.items() if any(names)]
        kind: DesignKind = held[0] if held else "independent"
        if applied := [one.reason for one in seen if one.applied]:
            return StudyDesign(kind, " ".join(applied), True, offers)
        if kind != "independent":
            return StudyDesign(
                kind, f"Chosen, with {listing(filter(None, kinds[kind]))}.", False, offers
            )
        looked = settings.design_corrections and settings.suggest_design
        reason = "No column plainly shows another design." if looked else "No design is chosen."
        return StudyDesign(kind, reason, looked, offers)

    def with_evidence(self, evidence: Evidence) -> Self:
        """Apply a design that the table shows, in place of whatever cannot go with it."""
        offered, new = evidence.design, self._settled()
        for status, times in offered.follow_up.items():
            new = new.with_follow_up(status, times, offered.events[status])
        if offered.case_control:
            new = new.with_cases(offered.case_control, offered.events.get(offered.case_control))
        new = new._set(derived={**new.variables.derived, **offered.derived})
        for role, setting in HELD_BY_ONE.items():
            if column := getattr(offered, setting, None):
                new = new.with_role(column, role)
        return new

    def with_independent_rows(self) -> Self:
        """No cluster, cases, sets or survey, and none suggested. Their columns are left out."""
        design, new = self.design, self._without_cases()
        labels = filter(None, (design.group, design.weights, design.strata, design.psu))
        return new._set(group=None, weights=None, strata=None, psu=None)._leaving_out(*labels)

    def with_cases(self, column: str | None, case: str | None = None) -> Self:
        """Make it a case-control study on `column`, whose level `case` marks the cases.

        None ends that design, and any matching with it.
        """
        if column is None:
            return self._without_cases()
        self.catalogue.require([column], "the case")
        if len(self.preparation.column(column).tally.values) != 2:
            raise InputError(
                f'"{column}" needs two values to tell cases from controls. Merge levels, or choose '
                "another column."
            )
        matched = self.design.matched if self.design.matched != column else None
        new = self._without_cases().without_follow_up(column).with_role(column, "node")
        new = new if new.family(column) == "binomial" else new.with_family(column, "binomial")
        new = new._set(case_control=column)
        new = new if case is None else new.with_event(column, case)
        return new.with_role(matched, "matched set") if matched else new

    def with_event(self, column: str, value: str) -> Self:
        """Choose the value of a status that is the event, or the level that marks the cases."""
        if column not in self.design.follow_up and column != self.design.case_control:
            raise InputError(
                f'"{column}" has no follow-up and is not the case, so it has no event.'
            )
        if not self.preparation.column(column).holds((value,)).any():
            raise InputError(f'No row of "{column}" is "{value}". Choose one of its values.')
        return self._settled()._set(events={**self.design.events, column: value})

    def with_gaps(self, treatment: str) -> Self:
        """Set `missing`: "impute" or "complete"."""
        require_choice("way to treat missing values", treatment, MISSING)
        return self._keeping_design(self._set(missing=treatment))

    def with_curves(self, curves: str | Sequence[str]) -> Self:
        """ "auto", "none", or the columns that are always curved, while the others never are."""
        if isinstance(curves, str):
            require_choice("setting for curves", curves, CURVES)
            return self._keeping_design(self._set(curves=curves))
        self._require_among(curves, self.curvable(), "be curved")
        return self._set(curves=tuple(dict.fromkeys(curves)))

    def with_interaction(self, first: str, second: str) -> Self:
        """Their product enters every model that has both."""
        if first == second:
            raise InputError("An interaction needs two different variables.")
        self._require_among([first, second], self.parents(), "be in an interaction")
        others = self.without_interaction(first, second).variables.interactions
        return self._set(interactions=(*others, (first, second)))

    def without_interaction(self, first: str, second: str) -> Self:
        others = (pair for pair in self.variables.interactions if {*pair} != {first, second})
        return self._set(interactions=tuple(others))

    def parents(self) -> list[str]:
        """The columns in use that can be a parent."""
        ends = {*self.design.follow_up, self.design.case_control}
        return [n for n in self.catalogue.names if n not in ends and self.role(n) in MODELLED]

    def curvable(self) -> list[str]:
        families = {name: FAMILIES[self.family(name) or "gaussian"] for name in self.parents()}
        return [name for name, own in families.items() if own.ordered or not own.categorical]

    def _require_among(self, names: Sequence[str], allowed: Sequence[str], what: str) -> None:
        if wrong := [name for name in names if name not in allowed]:
            raise InputError(f"{listing(wrong)} cannot {what}. Choose from {listing(allowed)}.")

    def _keeping_design(self, edited: Self) -> Self:
        """Settings that come to spell out the classic model would end a suggested design."""
        if edited.design == self.design:
            return edited
        return self._with(edited.variables.with_design(self.design))

    def _with_event_kept(self, column: str) -> Self:
        """After a recode, an event that was merged has its new name, and one that is gone goes."""
        if (event := self.variables.events.get(column)) is None:
            return self
        events = dict(self.variables.events)
        events[column] = self.variables.recode(column).merge.get(event, event)
        if not self.preparation.column(column).holds((events[column],)).any():
            del events[column]
        return self._with(replace(self.variables, events=events))
