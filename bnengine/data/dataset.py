"""A table with its families and study design, validated once and encoded for the models."""

import copy
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from bnengine.arrays import Bools, Floats, Ints
from bnengine.data.designs.sampling import is_constant_within
from bnengine.data.forms import Forms, check_forms, learn_forms
from bnengine.data.preparation import Preparation
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.profiling.derived import Derived
from bnengine.data.profiling.numbers import describe_limits, spell
from bnengine.data.profiling.recode import Filter, Recode
from bnengine.data.row_flow import as_table, heavy_loss
from bnengine.errors import InputError
from bnengine.families.base import Response

_NO_TABLE = pd.DataFrame()


class Dataset:
    """The rows in use, with their families and the study's design. Treat it as read-only.

    Columns without a family get the suggested one, and identifiers, dates, free text and constants
    among them are set aside. A family given to a column that has another role lies dormant.

    Args:
        frame: the table, with a row for each person or animal.
        families: {column: family}, in place of the suggestions.
        exclude, adjust: columns to leave out, and covariates of every node's model.
        group, weights, frequencies: the columns with the cluster, the weight and the frequency.
            A file that was read as records with repeated visits has the record as its cluster.
        person_time: {count node: the column with its time at risk}.
        recodes, filters: {column: Recode}, and Filters that a row has to pass.
        derived: {name: Derived}, new columns that can be used like the table's own.
        natural_order: {column: whether its levels take the suggested order, and not code-point
            order}. Otherwise they do unless the column is given a family.
        follow_up: {status: time, or (entry, exit)}, which makes the status a time-to-event node.
        events: {status: the value that is the event}, if that is not the second of two.
        curves: "auto", "none", or the columns that are always curved, while the others never are.
        interactions: pairs of columns, whose product enters every model that has both.
        missing: "impute", or "complete" to leave out the rows that have a gap.
        case_control, matched: the column that tells cases from controls, and the matched set.
        strata, psu: a survey's stratum and primary sampling unit.
        design_corrections: if False, unequal weights do not raise the penalty, and a variable that
            is constant within clusters gets a random intercept like any other.

    Raises:
        InputError: a choice or a value does not fit, with the column and the row.

    Attributes:
        nodes: the variables of the network, in the table's order.
        columns: the encoded nodes and adjustment variables.
        adjust: covariates of every node's model.
        group, clusters: the cluster column's name, and each row's cluster numbered from 0.
        cluster_level: the variables that are constant within every cluster.
        sets, units: each row's matched set, and a survey's sampling units.
        follow_up, events: for time-to-event nodes, the names of the times and the event's value.
        person_time, offsets: for count nodes, the exposure column's name and its logarithm.
        relative_weights: rescaled so that the weighted rows number `n_rows`.
        frequencies: how many times each stored row counts.
        table_columns: the names of all the columns of the table, in use or not.
        row_flow: how the rows read became the rows used.
        recodes, filters: what was done to the columns in use, and which rows were kept.
        table, arguments: the table and the other arguments as given, which rebuild these data.
        set_aside: columns left out, each with the reason.
        censored: for each column with results such as "<5", the number that each stands for.
        lost_levels: the groups of people that missing values removed whole.
        design_effects: in a bootstrap replicate, the study's: overall, and by child and parent.
        memo: where later stages keep work on these data, so that it goes when they go.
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
    ) -> None:
        catalogue = frame if isinstance(frame, Catalogue) else Catalogue(frame)
        self.arguments: dict[str, Any] = {
            "families": _by_column(families, "families", '{"worms": "poisson"}'),
            "exclude": _names(exclude),
            "adjust": _names(adjust),
            "group": group,
            "person_time": _by_column(person_time, "person_time", '{"worms": "days"}'),
            "weights": weights,
            "frequencies": frequencies,
            "recodes": _by_column(recodes, "recodes", '{"age": Recode(missing=[999])}'),
            "filters": tuple(filters),
            "derived": _by_column(derived, "derived", '{"age": Derived.time("born", "seen")}'),
            "natural_order": _by_column(natural_order, "natural_order", '{"pain": True}'),
            "follow_up": _follow_up(follow_up),
            "events": {n: spell(v) for n, v in _by_column(events, "events", '{"died": 2}').items()},
            "curves": curves if isinstance(curves, str) else _names(curves),
            "interactions": _pairs(interactions),
            "missing": missing,
            "case_control": case_control,
            "matched": matched,
            "strata": strata,
            "psu": psu,
            "design_corrections": bool(design_corrections),
        }
        prepared = Preparation(catalogue, **self.arguments)
        self.table = catalogue.table.copy(deep=False)
        self.table_columns = prepared.catalogue.names
        self.columns, self.set_aside = prepared.encode()
        self.adjust = tuple(name for name in self.arguments["adjust"] if name in self.columns)
        self.group = prepared.group
        self.person_time = prepared.person_time
        self.recodes = {name: one for name, one in prepared.recodes.items() if prepared.uses(name)}
        self.filters = prepared.filters
        self.frequencies = prepared.row_values(frequencies)
        self.relative_weights = self._rescaled(prepared.row_values(weights))
        self.clusters = prepared.clusters(self.n_rows)
        self.offsets = prepared.offsets()
        self.follow_up = prepared.followed()
        self.events = {node: prepared.event(node) for node in self.follow_up}
        self.curves, self.interactions = prepared.curves, prepared.interactions
        check_forms(self.columns, self.curves, self.interactions)
        self.case_control, self.matched, self.sets = (
            case_control,
            matched,
            prepared.sets(self.columns),
        )
        self.strata, self.psu, self.units = strata, psu, prepared.units()
        self.design_corrections = prepared.design_corrections
        self.cluster_level = self._cluster_level()
        self.design_effects: tuple[float, pd.DataFrame] | None = None
        self._forms: Forms | None = None
        self.censored, self.lost_levels = prepared.censored(), prepared.lost_levels
        self.memo: dict[Hashable, Any] = {}
        self._steps = prepared.steps

    def __getstate__(self) -> dict[str, Any]:
        """Copies, such as those sent to other processes, go without the fits and unused cells."""
        return vars(self) | {"memo": {}, "table": _NO_TABLE}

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
        """What a reader of the result has to know about how values and people were treated."""
        limits = (describe_limits(*pair) for pair in self.censored.items())
        return [*(lost.describe() for lost in self.lost_levels), *limits]

    @property
    def nodes(self) -> tuple[str, ...]:
        return tuple(name for name in self.columns if name not in self.adjust)

    @property
    def families(self) -> dict[str, str]:
        return {node: self.columns[node].family for node in self.nodes}

    @property
    def n_stored(self) -> int:
        """The length of the arrays: `n_rows`, unless there are frequencies."""
        return len(next(iter(self.columns.values())).values)

    @property
    def n_rows(self) -> int:
        """The rows used, each counted as often as its frequency says: the n of the scores."""
        return self.n_stored if self.frequencies is None else round(self.frequencies.sum())

    @property
    def row_weights(self) -> Floats:
        """What each stored row's log-likelihood is multiplied by. They sum to `n_rows`."""
        weights = np.ones(self.n_stored) if self.frequencies is None else self.frequencies
        return weights if self.relative_weights is None else weights * self.relative_weights

    @property
    def has_gaps(self) -> bool:
        return any(column.n_missing for column in self.columns.values())

    @property
    def gaps(self) -> dict[str, int]:
        """For each variable with values to impute, in how many rows."""
        gaps = {name: one.missing for name, one in self.columns.items() if one.n_missing}
        return {name: self._count(rows) for name, rows in gaps.items()}

    @property
    def complete(self) -> Bools:
        """The stored rows that have no gap."""
        gaps = [one.missing for one in self.columns.values() if one.n_missing]
        return ~np.logical_or.reduce(gaps) if gaps else np.ones(self.n_stored, bool)

    @property
    def n_complete(self) -> int:
        return self._count(self.complete)

    @property
    def forms(self) -> Forms:
        """Learned once, and kept by `replace` and `take`, so that their terms mean the same."""
        if self._forms is None:
            self._forms = learn_forms(
                self.columns, self.curves, self.interactions, self.frequencies
            )
        return self._forms

    def response(self, node: str, rows: Ints | slice = slice(None)) -> Response:
        column = self.columns[node].take(rows)
        by_row = self.offsets.get(node), self.sets, self.frequencies
        offset, sets, frequencies = (_taken(one, rows) for one in by_row)
        return Response(column.values, column.levels, offset, column.times, sets, frequencies)

    def refuse_set_aside(self, names: Iterable[str]) -> None:
        """`names` are those that the constraints mention."""
        if name := min(self.set_aside.keys() & names, default=None):
            raise InputError(
                f'The constraints name "{name}", which was set aside: {self.set_aside[name]}. '
                "Remove that name or, if the column fits a family, give it one."
            )

    def to_frame(self) -> pd.DataFrame:
        """The stored rows of the nodes and adjustment variables."""
        return pd.DataFrame({name: column.decoded() for name, column in self.columns.items()})

    def replace(self, **attributes: Any) -> Self:
        """The same rows with other values for some attributes, and with nothing fitted yet."""
        new = copy.copy(self)
        vars(new).update(attributes)
        return new

    def take(self, rows: Ints, **attributes: Any) -> Self:
        """These stored rows, with the same levels and forms, and with `attributes` replaced."""
        own = {
            "columns": {name: column.take(rows) for name, column in self.columns.items()},
            "offsets": {node: offset[rows] for node, offset in self.offsets.items()},
            "units": self.units and self.units._replace(of_row=self.units.of_row[rows]),
        }
        by_row = "clusters", "sets", "frequencies", "relative_weights"
        new = self.replace(
            **own | {name: _taken(vars(self)[name], rows) for name in by_row} | attributes
        )
        new.clusters, new.sets = (
            None if one is None else np.unique(one, return_inverse=True)[1]
            for one in (new.clusters, new.sets)
        )
        new.relative_weights = new._rescaled(new.relative_weights)
        return new

    def resampled(
        self, rows: Ints, *, values: Mapping[str, Floats] | None = None, **attributes: Any
    ) -> Self:
        """A study of its own, made of these stored rows, with no second validation.

        `values` replace whole columns before rows are taken. Levels that are left without rows go,
        and columns that are left constant are set aside.
        """
        changed = {n: replace(self.columns[n], values=one) for n, one in (values or {}).items()}
        new = self.replace(columns=self.columns | changed).take(rows, _forms=None, **attributes)
        constant = [name for name, column in new.columns.items() if column.constant]
        new.set_aside = dict.fromkeys(constant, "constant in this sample")
        new.columns = {
            name: column.without_unused_levels()
            for name, column in new.columns.items()
            if name not in constant
        }
        new.adjust = tuple(name for name in self.adjust if name in new.columns)
        return new

    def _count(self, rows: Bools) -> int:
        return round(float((rows if self.frequencies is None else self.frequencies[rows]).sum()))

    def _cluster_level(self) -> frozenset[str]:
        if (clusters := self.clusters) is None or not self.design_corrections:
            return frozenset()
        constant = (n for n, one in self.columns.items() if is_constant_within(one, clusters))
        return frozenset(name for name in constant if name not in self.offsets)

    def _rescaled(self, weights: Floats | None) -> Floats | None:
        if weights is None:
            return None
        return weights / float(np.average(weights, weights=self.frequencies))


def _taken(by_row: Any, rows: Ints | slice) -> Any:
    return None if by_row is None else by_row[rows]


def _names(names: Iterable[str] | None) -> tuple[str, ...]:
    return (
        (names,) if isinstance(names, str) else tuple(dict.fromkeys(() if names is None else names))
    )


def _by_column(given: object, argument: str, example: str) -> dict[str, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise InputError(f"Give {argument} by column, as in {example}.")
    return dict(given or {})


def _follow_up(given: object) -> dict[str, tuple[str, ...]]:
    example = '{"died": "years"} or {"died": ("entry_age", "exit_age")}'
    times = {node: _names(one) for node, one in _by_column(given, "follow_up", example).items()}
    if any(len(one) not in (1, 2) for one in times.values()):
        raise InputError(f"Give follow_up one time or two for each status, as in {example}.")
    return times


def _pairs(given: Iterable[Sequence[str]] | None) -> tuple[tuple[str, str], ...]:
    pairs: dict[frozenset[str], tuple[str, str]] = {}
    for pair in given or ():
        match _names(pair):
            case (str(first), str(second)):
                pairs.setdefault(frozenset(pair), (first, second))
            case _:
                raise InputError('Give interactions as pairs of two columns, as in [("a", "b")].')
    return tuple(pairs.values())
