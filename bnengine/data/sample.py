"""Encoded rows with their study design: what the models read, and the variants that they make."""

import copy
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from bnengine.arrays import Bools, Floats, Ints
from bnengine.data.column import Column
from bnengine.data.designs.sampling import Units
from bnengine.data.forms import Curves, Forms, learn_forms
from bnengine.families.base import Response


class Sample:
    """The part of a `Dataset` that owes nothing to its table.

    Attributes:
        columns: the encoded nodes and adjustment variables.
        adjust: covariates of every node's model.
        set_aside: columns left out, each with the reason.
        clusters, sets, units: each row's cluster and matched set, numbered from 0, and a survey's
            sampling units.
        offsets: for count nodes, the logarithm of their person-time.
        relative_weights: rescaled so that the weighted rows number `n_rows`.
        frequencies: how many times each stored row counts.
        memo: where later stages keep work on these data, so that it goes when they go.
    """

    columns: dict[str, Column]
    adjust: tuple[str, ...]
    set_aside: dict[str, str]
    clusters: Ints | None
    sets: Ints | None
    units: Units | None
    offsets: dict[str, Floats]
    relative_weights: Floats | None
    frequencies: Floats | None
    curves: Curves
    interactions: tuple[tuple[str, str], ...]
    memo: dict[Hashable, Any]
    _forms: Forms | None = None

    def __getstate__(self) -> dict[str, Any]:
        """Copies, such as those sent to other processes, go without the fits."""
        return vars(self) | {"memo": {}}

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

    def _rescaled(self, weights: Floats | None) -> Floats | None:
        if weights is None:
            return None
        return weights / float(np.average(weights, weights=self.frequencies))


def _taken(by_row: Any, rows: Ints | slice) -> Any:
    return None if by_row is None else by_row[rows]
