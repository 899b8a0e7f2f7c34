"""A score of the user's own, written as a Python function."""

import math
import weakref
from collections.abc import Callable, Collection, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from bnengine.arrays import Floats, Ints
from bnengine.data.dataset import Dataset
from bnengine.errors import InputError, listing
from bnengine.families.base import Family
from bnengine.models.base import NOT_ALLOWED, Batch, Fits, Model
from bnengine.models.missing.tables import STACKED, completed
from bnengine.scores.additive.recipes import additive
from bnengine.scores.base import Description, Option, Recipe, Score
from bnengine.work import Progress

Function = Callable[[str, list[str], pd.DataFrame, dict[str, Any]], float]

_sources: "dict[int, weakref.ref[Dataset]]" = {}


class CustomScore(Score):
    """`fun(node, parents, data, args)` scores one node given its parents; higher is better.

    `data` is a DataFrame of the rows used, with rows repeated by their frequencies. Each parent
    set is evaluated once. Return minus infinity for a set that is not allowed. Where values
    are imputed, the score is the mean over several completed tables.

    Args:
        fun: the function.
        args: handed to it as they are. Plain values among them are the score's options.
        name: what results and reports call the score.

    Raises:
        InputError: if `fun` is no function or `args` no dictionary; and during a search, if `fun`
            raises or returns anything but a number.
    """

    def __init__(
        self, fun: Function, args: Mapping[str, Any] | None = None, name: str = "custom"
    ) -> None:
        if not callable(fun) or not isinstance(args, Mapping | None):
            raise InputError("CustomScore takes a function and a dictionary of its arguments.")
        self.fun, self.args, self.name = fun, dict(args or {}), name
        self.summary = (fun.__doc__ or "").strip().partition("\n")[0] or "A score of your own."
        self._variants: dict[str, CustomScore] = {}

    def recipe(self, data: Dataset) -> Recipe:
        return Recipe(_FunctionModel, (self,), takes_gaps=True)

    def describe(self, families: Collection[str]) -> Description:
        return Description(f'a function of the authors\' own, "{self.name}"')

    def likelihood(self, data: Dataset) -> Recipe:
        return additive(data, "ml", "bic", plain=True)

    def takes(self, family: Family) -> bool:
        return not family.followed_up

    def objection(self, data: Dataset) -> str | None:
        design = {
            "weights": data.relative_weights is not None,
            "adjustment variables": data.adjust,
            "a cluster": data.group,
            "person-time": data.offsets,
            "a survey design": data.units,
        }
        if used := [part for part, present in design.items() if present]:
            return (
                f"A custom score sees only the nodes and would ignore {' and '.join(used)}; "
                "pass what it needs in its args instead."
            )
        return None

    @property
    def options(self) -> Mapping[str, Any]:
        return {name: value for name, value in self.args.items() if isinstance(value, Option)}

    def with_options(self, options: Mapping[str, Option]) -> "CustomScore":
        # The same object for the same options, since evaluations are remembered by object.
        variant = CustomScore(self.fun, {**self.args, **options}, self.name)
        return self._variants.setdefault(repr(variant.options), variant)


def dataset_behind(frame: pd.DataFrame) -> Dataset | None:
    """The Dataset that a custom function was handed this very frame for."""
    return _sources[id(frame)]() if id(frame) in _sources else None


def _row_by_row(data: Dataset) -> pd.DataFrame:
    if data.frequencies is None:
        return data.to_frame()
    rows = np.repeat(np.arange(data.n_stored), data.frequencies.astype(int))
    return data.to_frame().iloc[rows].reset_index(drop=True)


class _FunctionModel(Model):
    threadsafe = False

    def __init__(self, data: Dataset, score: CustomScore, progress: Progress) -> None:
        self.score, self.nodes = score, sorted(data.nodes)
        tables = list(completed(data, STACKED, progress))
        self._kept = [table for table in tables if table is not data]  # That would be a cycle.
        self._frames = [(_row_by_row(table), weakref.ref(table)) for table in tables]

    def cost(self, children: Ints, parents: Ints) -> Floats:
        return np.full(len(children), sum(2e-3 + 2e-7 * len(frame) for frame, _ in self._frames))

    def fit(self, batch: Batch) -> Fits:
        fits = Fits.zeros(len(batch.children))
        for s, child in enumerate(batch.children):
            parents = [self.nodes[parent] for parent in batch.parents[s] if parent >= 0]
            values = [self._call(self.nodes[child], parents, *one) for one in self._frames]
            fits.value[s] = sum(values) / len(values)
        fits.flags[fits.value == -np.inf] = NOT_ALLOWED
        return fits

    def _call(
        self, node: str, parents: list[str], rows: pd.DataFrame, source: "weakref.ref[Dataset]"
    ) -> float:
        where = f'"{node}" with ' + (f"parents {listing(parents, 99)}" if parents else "no parents")
        frame = rows.copy(deep=False)  # What one call changes, the next must not see.
        _sources[id(frame)] = source
        try:
            value = self.score.fun(node, list(parents), frame, self.score.args)
        except Exception as error:
            raise InputError(f"The custom score failed on {where}: {error!r}") from error
        finally:
            del _sources[id(frame)]
        if isinstance(value, bool) or not isinstance(value, Real) or not float(value) < math.inf:
            found = value if isinstance(value, Real | None) else f"a {type(value).__name__}"
            raise InputError(
                f"The custom score returned {found} for {where}. It must return a number, or "
                "minus infinity for a parent set that is not allowed."
            )
        return float(value)
