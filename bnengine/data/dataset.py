"""A table with its families and study design, validated once and encoded for the models."""

import copy
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from bnengine.arrays import Floats, Ints
from bnengine.data.column import Column
from bnengine.data.preparation import Preparation
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.profiling.derived import Derived
from bnengine.data.profiling.numbers import describe_limits
from bnengine.data.profiling.recode import Filter, Recode
from bnengine.data.row_flow import as_table, heavy_loss
from bnengine.errors import InputError

_NO_TABLE = pd.DataFrame()


class Dataset:
    """The rows that are complete in every column in use. Treat it as read-only.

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

    Raises:
        InputError: a choice or a value does not fit, with the column and the row.

    Attributes:
        nodes: the variables of the network, in the table's order.
        columns: the encoded nodes and adjustment variables.
        adjust: covariates of every node's model.
        group, clusters: the cluster column's name, and each row's cluster numbered from 0.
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

    def refuse_set_aside(self, names: Iterable[str]) -> None:
        """`names` are those that the constraints mention."""
        for name in sorted(self.set_aside.keys() & names):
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

    def resampled(
        self,
        rows: Ints,
        *,
        frequencies: Floats | None = None,
        relative_weights: Floats | None = None,
        clusters: Ints | None = None,
        values: Mapping[str, Floats] | None = None,
    ) -> Self:
        """A replicate of these stored rows, with no second validation.

        `values` replaces whole columns before rows are taken; the other arguments have one entry
        for each of `rows` and replace what those rows had. Columns left constant are set aside.
        """

        def taken(given: Any, own: Any) -> Any:
            return own[rows] if given is None and own is not None else given

        new = self.replace(columns={}, set_aside={})
        for name, old in self.columns.items():
            column = Column(old.family, (values or {}).get(name, old.values), old.levels).take(rows)
            if column.constant:
                new.set_aside[name] = "constant in this sample"
            else:
                new.columns[name] = column
        new.adjust = tuple(name for name in self.adjust if name in new.columns)
        new.offsets = {node: offset[rows] for node, offset in self.offsets.items()}
        if self.clusters is not None:
            new.clusters = np.unique(taken(clusters, self.clusters), return_inverse=True)[1]
        new.frequencies = taken(frequencies, self.frequencies)
        new.relative_weights = new._rescaled(taken(relative_weights, self.relative_weights))
        return new

    def _rescaled(self, weights: Floats | None) -> Floats | None:
        if weights is None:
            return None
        return weights / float(np.average(weights, weights=self.frequencies))


def _names(names: Iterable[str] | None) -> tuple[str, ...]:
    return (
        (names,) if isinstance(names, str) else tuple(dict.fromkeys(() if names is None else names))
    )


def _by_column(given: object, argument: str, example: str) -> dict[str, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise InputError(f"Give {argument} by column, as in {example}.")
    return dict(given or {})
