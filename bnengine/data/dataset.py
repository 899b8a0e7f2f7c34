"""A table with its families and study design, validated once and encoded for the models."""

import copy
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from bnengine.arrays import Floats, Ints
from bnengine.data.column import Column
from bnengine.families import FAMILIES


class Dataset:
    """The rows that are complete in every column in use. Treat it as read-only.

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
        set_aside: columns left out, each with the reason.
        memo: where later stages keep work on these data, so that it goes when they go.
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        families: Mapping[str, str] | None = None,
        exclude: Iterable[str] = (),
        adjust: Iterable[str] = (),
        group: str | None = None,
        person_time: Mapping[str, str] | None = None,
        weights: str | None = None,
        frequencies: str | None = None,
    ) -> None:
        self.table_columns = tuple(frame.columns)
        self.row_flow = pd.DataFrame()
        self.adjust = tuple(adjust)
        self.group = group
        self.person_time = dict(person_time or {})
        self.set_aside: dict[str, str] = {}
        self.memo: dict[Hashable, Any] = {}
        frame = frame.drop(columns=list(exclude)).dropna()
        roles = {group, weights, frequencies, *self.person_time.values()}
        self.columns = {
            name: _encode(frame[name], (families or {}).get(name))
            for name in frame.columns
            if name not in roles
        }
        self.clusters: Ints | None = pd.factorize(frame[group], sort=True)[0] if group else None
        self.offsets: dict[str, Floats] = {
            node: np.log(frame[name].to_numpy(float)) for node, name in self.person_time.items()
        }
        self.frequencies: Floats | None = None
        if frequencies:
            self.frequencies = frame[frequencies].to_numpy(float)
        self.relative_weights = self._rescaled(frame[weights].to_numpy(float) if weights else None)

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

    def to_frame(self) -> pd.DataFrame:
        """The stored rows of the nodes and adjustment variables."""
        return pd.DataFrame({name: column.decoded() for name, column in self.columns.items()})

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

        new = copy.copy(self)
        new.memo, new.columns, new.set_aside = {}, {}, {}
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


def _encode(values: "pd.Series[Any]", family: str | None) -> Column:
    if family is None:
        numeric = pd.api.types.is_numeric_dtype(values)
        family = "binomial" if values.nunique() == 2 else "gaussian" if numeric else "multinomial"
    if not FAMILIES[family].categorical:
        return Column(family, values.to_numpy(float))
    codes, levels = pd.factorize(values, sort=True)
    return Column(family, codes.astype(float), tuple(map(str, levels)))
