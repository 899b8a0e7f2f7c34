"""The part that each column plays: a role in the design, a node with a family, or none."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from bnengine.data.clues.computed import computed_columns
from bnengine.data.designs import roles
from bnengine.data.designs.detect.aftermath import after_entry
from bnengine.data.designs.detect.evidence import Evidence
from bnengine.data.designs.follow_up import event_value
from bnengine.data.preparing.encode import misfits
from bnengine.data.preparing.recoded_table import RecodedTable
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.profiling.recode import UNCHANGED
from bnengine.data.profiling.suggest import Cause, Suggestion, count_family
from bnengine.data.settings import Settings
from bnengine.errors import InputError
from bnengine.families import FAMILIES
from bnengine.families.survival import TimeToEvent


class Casting(RecodedTable):
    """Checks the names in the settings, and no values yet.

    Attributes:
        roles: {column: role}, for all but the nodes and the columns set aside.
        evidence: the designs that the table shows. `settings` include those that are applied.
    """

    def __init__(
        self, catalogue: Catalogue, settings: Settings, evidence: Sequence[Evidence] = ()
    ) -> None:
        super().__init__(catalogue, settings)
        self.evidence = evidence
        self.roles = roles.assign_roles(self.catalogue, settings.by_role())
        require = self.catalogue.require
        require([*settings.follow_up, *settings.events], "having follow-up")
        require(filter(None, [settings.case_control]), "the case")
        require(sorted(settings.shaped), "curved or interacting")
        require(settings.natural_order, "having a natural order")
        require(settings.families, "having a family")
        require(settings.person_time, "having person-time")
        require(settings.recodes, "having a recode")
        require([rule.column for rule in settings.filters], "having a filter")

    def suggestion(self, name: str) -> Suggestion:
        """Also in the light of the design, and of which other columns are in use."""
        suggestion = super().suggestion(name)
        if name in self.settings.follow_up:
            return Suggestion(TimeToEvent.name, "the status at the end of follow-up")
        if name in self._unfit:
            cause, reason = self._unfit[name]
            return replace(suggestion, cause=cause, reason=reason, doubtful=cause != "design")
        if suggestion.family == "ordinal" and self.settings.recodes.get(name, UNCHANGED).reference:
            return replace(suggestion, family="multinomial", reason="levels with a reference")
        return suggestion

    def is_natural(self, name: str) -> bool:
        """Whether its levels take the suggested order."""
        return self.settings.natural_order.get(name, name not in self.settings.families)

    def event(self, node: str) -> str:
        return event_value(self.column(node), self.settings.events.get(node))

    def family(self, name: str) -> str | None:
        """Of a column that has no role or is adjusted for. None if it is set aside."""
        chosen = self.settings
        column, given = self.column(name), chosen.families.get(name)
        if name in chosen.follow_up or (given and FAMILIES[given].followed_up):
            return self._followed_family(name)
        if column.n_missing and len(column.outline.values) < 2:
            return None
        if given:
            return given
        suggestion = self.suggestion(name)
        if suggestion.cause in ("constant", "empty"):
            return None
        if name in chosen.person_time and column.kind == "number":
            counted = not misfits(column, "poisson").any()
            return count_family(column.tally) if counted else suggestion.family
        if name in chosen.adjust and suggestion.family is None:
            raise InputError(
                f'"{name}" cannot be adjusted for: {suggestion.reason}. '
                "Recode it, make it the cluster, or leave it out."
            )
        return None if suggestion.aside and name not in chosen.adjust else suggestion.family

    def _followed_family(self, name: str) -> str:
        family = self.settings.families.get(name, TimeToEvent.name)
        adjusted = name in self.settings.adjust
        if name not in self.settings.follow_up:
            problem = "is a time to event, and so needs the column with its follow-up time. Name it"
        elif adjusted or not FAMILIES[family].followed_up:
            what = "adjusted for" if adjusted else FAMILIES[family].title
            problem = f"has a follow-up time, and so cannot be {what}. Remove one of the two"
        else:
            return family
        raise InputError(f'"{name}" {problem}.')

    @cached_property
    def _unfit(self) -> dict[str, tuple[Cause, str]]:
        """The columns that would be nodes but for the design, or for what they follow from."""
        chosen, suggested = self.settings, self.overall.suggestions
        if not chosen.design_corrections:
            return {}
        unfit: dict[str, tuple[Cause, str]] = {
            name: ("design", reason) for one in self.evidence for name, reason in one.aside.items()
        }
        in_use = {
            name: self.column(name)
            for name, one in suggested.items()
            if self.roles.get(name, "adjust for") == "adjust for"
            and name not in chosen.follow_up
            and (name in chosen.families or not (one.aside or name in unfit))
        }
        for node, times in chosen.follow_up.items():
            if node not in self.roles and {node, *times} <= suggested.keys():
                spans = [self.column(time) for time in times]
                for name, reason in after_entry(in_use, self.column(node), spans).items():
                    unfit[name] = "outcome", reason
                    del in_use[name]
        for name, reason in computed_columns(in_use).items():
            unfit[name] = "computed", reason
        wanted = {*chosen.shaped, *chosen.person_time, chosen.case_control}
        return {name: why for name, why in unfit.items() if name not in wanted}
