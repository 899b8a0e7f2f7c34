"""A table with its families and study design, validated once and encoded for the models."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bnengine.arrays import Bools, Ints
from bnengine.data.designs.roles import ROLE_PHRASES
from bnengine.data.designs.sampling import is_constant_within
from bnengine.data.preparing.suggested_design import design_notes, prepare
from bnengine.data.profiling import words
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.profiling.derived import Derived
from bnengine.data.profiling.numbers import describe_limits
from bnengine.data.profiling.recode import Filter, Recode
from bnengine.data.row_flow import as_table, heavy_loss
from bnengine.data.sample import Sample
from bnengine.data.settings import checked
from bnengine.errors import InputError

_NO_TABLE = pd.DataFrame()
_FEWEST_PEOPLE = 10


class Dataset(Sample):
    """The rows in use, with their families and the study's design. Treat it as read-only.

    Columns without a family get the suggested one, and identifiers, dates, free text and constants
    among them are set aside. A design or a follow-up time that the table plainly shows is applied,
    and `notes` says so, unless its columns are given a family or a role. A family given to a column
    that has another role lies dormant.

    Args:
        frame: the table, with a row for each person or animal.
        families: {column: family}, in place of the suggestions.
        exclude, adjust: columns to leave out, and covariates of every node's model.
        group, weights, frequencies: the columns with the cluster, the weight and the frequency.
        person_time: {count node: the column with its time at risk}.
        recodes, filters: {column: Recode}, and Filters that a row has to pass.
        derived: {name: Derived}, new columns that can be used like the table's own.
        natural_order: {column: whether its levels take the suggested order, and not code-point
            order}. Otherwise they do unless the column is given a family.
        follow_up: {status: time, or (entry, exit)}, which makes the status a time-to-event node.
        events: {status or case: the value that is the event}, if that is not the second of two.
        curves: "auto", "none", or the columns that are always curved, while the others never are.
        interactions: pairs of columns, whose product enters every model that has both.
        missing: "impute", or "complete" to leave out the rows that have a gap.
        case_control, matched: the column that tells cases from controls, and the matched set.
        strata, psu: a survey's stratum and primary sampling unit.
        design_corrections: False is the classic model. Only its five families are suggested, and
            no design. Unequal weights do not raise the penalty, and a variable that is constant
            within clusters gets a random intercept like any other.
        suggest_design: if False, the design and the follow-up are only those that are given.

    Raises:
        InputError: a choice or a value does not fit, with the column and the row.

    Attributes:
        nodes: the variables of the network, in the table's order. `Sample` has their values.
        design: the design and the follow-up in force, whether given or suggested.
        roles: {column: role}, for all but the nodes and the columns set aside.
        group, weights, case_control, matched, strata, psu: the names of those columns.
        repeated_measures: whether the clusters are taken for people.
        cluster_level: the variables that are constant within every cluster.
        follow_up, events: for time-to-event nodes, the names of the times and the event's value.
        person_time: for count nodes, the name of the column with their time at risk.
        table_columns: the names of all the columns of the table, in use or not.
        row_flow: how the rows read became the rows used.
        recodes, filters: what was done to the columns in use, and which rows were kept.
        table, arguments: the table and the other arguments as given, which rebuild these data.
        censored: for each column with results such as "<5", the number that each stands for.
        lost_levels: the groups of people that missing values removed whole.
        design_effects: in a bootstrap replicate, the study's: overall, and by child and parent.
    """

    def __init__(
        self,
        frame: pd.DataFrame | Catalogue,
        families: Mapping[str, str] | None = None,
        exclude: Iterable[str] = (),
        adjust: Iterable[str] = (),
        group: str | None = None,
        person_time: Mapping[str, str] | None = None,
        weights: str | None = None,
        frequencies: str | None = None,
        *,
        recodes: Mapping[str, Recode] | None = None,
        filters: Iterable[Filter] = (),
        derived: Mapping[str, Derived] | None = None,
        natural_order: Mapping[str, bool] | None = None,
        follow_up: Mapping[str, str | Sequence[str]] | None = None,
        events: Mapping[str, object] | None = None,
        curves: str | Iterable[str] = "auto",
        interactions: Iterable[Sequence[str]] = (),
        missing: str = "impute",
        case_control: str | None = None,
        matched: str | None = None,
        strata: str | None = None,
        psu: str | None = None,
        design_corrections: bool = True,
        suggest_design: bool = True,
    ) -> None:
        catalogue = frame if isinstance(frame, Catalogue) else Catalogue(frame)
        given = checked(
            families=families,
            exclude=exclude,
            adjust=adjust,
            group=group,
            person_time=person_time,
            weights=weights,
            frequencies=frequencies,
            recodes=recodes,
            filters=filters,
            derived=derived,
            natural_order=natural_order,
            follow_up=follow_up,
            events=events,
            curves=curves,
            interactions=interactions,
            missing=missing,
            case_control=case_control,
            matched=matched,
            strata=strata,
            psu=psu,
            design_corrections=design_corrections,
            suggest_design=suggest_design,
        )
        prepared = prepare(catalogue, given)
        settings, encoded = prepared.settings, prepared.encoded
        self.table, self.arguments = catalogue.table.copy(deep=False), given.arguments()
        self.table_columns, self.roles = prepared.catalogue.names, prepared.roles
        self.columns, self.set_aside = encoded.columns, prepared.set_aside
        self.adjust = tuple(name for name in settings.adjust if name in self.columns)
        self.recodes = {name: one for name, one in settings.recodes.items() if prepared.uses(name)}
        self.filters, self.design = settings.filters, settings.design
        self.curves, self.interactions = settings.curves, settings.interactions
        self.design_corrections = settings.design_corrections

        self.group, self.clusters = settings.group, encoded.clusters
        self.repeated_measures = self._clusters_are_people()
        self.cluster_level = self._cluster_level(encoded.offsets)
        self.weights, self.frequencies = settings.weights, prepared.row_values(frequencies)
        self.relative_weights = self._rescaled(prepared.row_values(settings.weights))
        self.strata, self.psu, self.units = settings.strata, settings.psu, encoded.units
        self.case_control, self.matched = settings.case_control, settings.matched
        self.sets = encoded.sets
        self.person_time, self.offsets = prepared.person_time(), encoded.offsets
        self.follow_up = prepared.followed()
        self.events = {node: prepared.event(node) for node in self.follow_up}
        self.design_effects: tuple[float, pd.DataFrame] | None = None

        self.censored, self.lost_levels = prepared.censored(), prepared.lost_levels()
        self._design_notes = list(design_notes(prepared))
        self._steps = prepared.flow(self.n_stored - int(self.complete.sum()))
        self.memo = {}

    def __getstate__(self) -> dict[str, Any]:
        """Nor do copies take the cells that are not in use."""
        return super().__getstate__() | {"table": _NO_TABLE}

    def __repr__(self) -> str:
        return f"<Dataset: {self.n_rows:,} rows, {len(self.nodes)} nodes>"

    @property
    def row_flow(self) -> pd.DataFrame:
        return as_table(self._steps)

    @property
    def heavy_loss(self) -> str | None:
        """A sentence for the result, if missing values cost more than a tenth of the rows."""
        return heavy_loss(self._steps)

    @property
    def notes(self) -> list[str]:
        """What a reader of the result has to know about the design, the values and the people."""
        limits = (describe_limits(*pair) for pair in self.censored.items())
        return [*self._design_notes, *(lost.describe() for lost in self.lost_levels), *limits]

    def people_in(self, rows: Bools | Ints) -> int:
        """How many people these stored rows are about: under repeated measures, not one each.

        Clusters are taken for people unless they are few, or named for a place such as a farm.
        """
        if (clusters := self.clusters) is not None and self.repeated_measures:
            return len(np.unique(clusters[rows]))
        counts = np.ones(self.n_stored) if self.frequencies is None else self.frequencies
        return round(float(counts[rows].sum()))

    def refuse_set_aside(self, names: Iterable[str]) -> None:
        """`names` are those that the constraints mention."""
        names = set(names)
        if name := min(self.set_aside.keys() & names, default=None):
            raise InputError(
                f'The constraints name "{name}", which was set aside: {self.set_aside[name]}. '
                "Remove that name or, if the column fits a family, give it one."
            )
        if name := min((self.roles.keys() & names) - {*self.arguments["exclude"]}, default=None):
            raise InputError(
                f'The constraints name "{name}", which is {ROLE_PHRASES[self.roles[name]]} and no '
                "node. Remove that name, or make the column a node."
            )

    def _clusters_are_people(self) -> bool:
        if self.group is None or self.clusters is None:
            return False
        combined = self.design.derived.get(self.group)
        name = combined.sources[-1] if combined else self.group
        place = words.CLUSTER.intersection(words.words(name))
        return bool(self.clusters.max() + 1 >= _FEWEST_PEOPLE and not place)

    def _cluster_level(self, counted: Iterable[str]) -> frozenset[str]:
        """A count with person-time is about its row, even if it never varies within a cluster."""
        if (clusters := self.clusters) is None or not self.design_corrections:
            return frozenset()
        constant = (n for n, one in self.columns.items() if is_constant_within(one, clusters))
        return frozenset(constant).difference(counted)
