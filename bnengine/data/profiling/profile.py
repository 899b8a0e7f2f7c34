"""One column of a table before it is given a family."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bnengine.arrays import Bools, Floats, Ints
from bnengine.data import limits
from bnengine.data.profiling.levels import found_order
from bnengine.data.profiling.numbers import (
    MISSING_NUMBER,
    are_strays,
    beyond_limits,
    parse_levels,
    spell,
)
from bnengine.data.profiling.tally import Tally, tally
from bnengine.errors import InputError

_SAMPLE = 2000
# Distinct values at each end: more than a column has codes for missing.
_END = 12


class Ranking(NamedTuple):
    """The levels that occur, from the lowest to the highest, and where that order comes from."""

    levels: tuple[str, ...]
    source: Literal["declared", "found"]


@dataclass(frozen=True, eq=False)
class Profile:
    """`values` are numbers, or else codes into `levels`, with NaN where missing.

    Text may turn out to hold numbers, whereas a factor was declared categorical. `arranged` says
    that somebody chose the order of the levels, if only to put a reference first, and
    `declared_ordered` that they called it a scale, as in R's ordered factors.
    """

    name: str
    kind: Literal["number", "text", "factor", "date"]
    values: Floats
    levels: tuple[str, ...] = ()
    arranged: bool = False
    label: str = ""
    declared_ordered: bool = False

    @cached_property
    def missing(self) -> Bools:
        return np.isnan(self.values)

    @cached_property
    def n_missing(self) -> int:
        return int(np.count_nonzero(self.missing))

    @cached_property
    def tally(self) -> Tally:
        return tally(self.values)

    @cached_property
    def outline(self) -> Tally:
        """The tally, but of many numbers with decimals only the ends and a sample of the rest.

        That is all that a suggestion needs, and spares sorting them.
        """
        if len(self.values) < 5 * _SAMPLE:  # Sorting them all is as quick.
            return self.tally
        sample = tally(self.values[:: len(self.values) // _SAMPLE + 1])
        if len(sample.values) < 2 * _END or sample.whole:
            return self.tally
        ends = (self.values <= sample.values[_END - 1]) | (self.values >= sample.values[-_END])
        return tally(np.append(self.values[ends], sample.values[_END:-_END]))

    @cached_property
    def histogram(self) -> list[float]:
        if self.kind == "text" and not len(self.non_numbers):
            return self.as_numbers.histogram
        values, counts = self.outline
        if len(values) > 16:
            counts = np.histogram(self.values, 16, (values[0], values[-1]))[0]
        return list(map(float, counts))

    @cached_property
    def ranking(self) -> Ranking | None:
        """None unless its levels are a scale: declared so, or by their names.

        Numbers, ranges, stages and words such as low, medium and high are; an order that is merely
        not alphabetical is not. Numbers may still be codes, which only the column's name tells.
        """
        if self.kind == "date" or not 2 <= len(self.outline.values) <= limits.LEVELS:
            return None
        seen = self.spelled(self.tally.values)
        if self.declared_ordered or self.kind == "number":
            return Ranking(tuple(seen), "declared" if self.declared_ordered else "found")
        found = found_order(seen)
        return Ranking(tuple(found.levels), "found") if found and found.ranked else None

    @cached_property
    def censored(self) -> dict[str, float]:
        """Its results beyond a limit of detection, such as "<5", with the number that each gets."""
        if self.kind == "number":
            return {}
        codes, counts = self.tally
        numbers = self._written_numbers[codes.astype(np.intp)]
        measured = ~np.isnan(numbers)
        if not (numbers > 0).any():
            return {}
        texts = self.spelled(codes[~measured])
        found = beyond_limits(texts, float(numbers[numbers > 0].min()))
        rows = counts[~measured][[text in found for text in texts]]
        return found if found and are_strays(list(found), rows, counts[measured]) else {}

    @cached_property
    def level_numbers(self) -> Floats:
        """The number that each level stands for, or NaN."""
        numbers = self._written_numbers.copy()
        for level, number in self.censored.items():
            numbers[self.levels.index(level)] = number
        return numbers

    @cached_property
    def _written_numbers(self) -> Floats:
        return parse_levels(self.levels)

    @cached_property
    def non_numbers(self) -> Ints:
        """The codes of the levels that occur and are neither a number nor a sign for missing."""
        seen = self.tally.values.astype(np.intp)
        texts = seen[np.isnan(self.level_numbers[seen])].tolist()
        return np.array([at for at in texts if self.levels[at].strip() not in MISSING_NUMBER], int)

    def spelled(self, values: Floats) -> list[str]:
        """These values as the user sees them."""
        if self.kind == "number":
            return [spell(value) for value in values]
        return list(map(self.levels.__getitem__, values.astype(np.intp).tolist()))

    def holds(self, names: tuple[str, ...]) -> Bools:
        """The rows with one of the values that are spelled so."""
        if self.kind == "number":
            return np.isin(self.values, parse_levels(names))
        return np.isin(self.values, [code for code, at in enumerate(self.levels) if at in names])

    def mapped(self, by_code: Floats) -> Floats:
        """Each row's entry in a list that has one for every level."""
        codes = np.where(self.missing, -1, self.values) if self.n_missing else self.values
        return np.append(by_code, np.nan)[codes.astype(np.intp)]

    @cached_property
    def as_numbers(self) -> "Profile":
        if self.kind == "number":
            return self
        if len(self.non_numbers):
            row = int(np.isin(self.values, self.non_numbers).argmax())
            raise InputError(
                f'"{self.name}" has to hold numbers, but row {row + 1} is '
                f'"{self.levels[int(self.values[row])]}". Correct that value, declare it missing, '
                "or make the column categorical."
            )
        return replace(self, kind="number", values=self.mapped(self.level_numbers), levels=())

    @cached_property
    def as_levels(self) -> "Profile":
        if self.kind != "number":
            return self
        distinct = self.tally.values
        codes = np.where(np.isfinite(self.values), np.searchsorted(distinct, self.values), np.nan)
        levels = tuple(self.spelled(distinct))
        return replace(self, kind="factor", values=codes, levels=levels, arranged=True)


def profile(name: str, series: "pd.Series[Any]", label: str = "") -> Profile:
    dtype = series.dtype
    if dtype.kind in "fiu":
        masked = not isinstance(dtype, np.dtype)
        values = (
            series.to_numpy(float, na_value=np.nan) if masked else np.asarray(series.values, float)
        )
        # Long identifiers, which may name clusters, would fall together as floats.
        if dtype.kind == "f" or not (np.abs(values) > 2**53).any():
            return Profile(name, "number", values, label=label)
    if isinstance(dtype, np.dtype) and dtype.kind == "b":
        return Profile(name, "factor", series.to_numpy(float), ("False", "True"), True, label)
    if isinstance(dtype, pd.CategoricalDtype):
        codes, names = (
            cast("pd.Categorical[Any]", series.array).codes,
            [*map(spell, dtype.categories.tolist())],
        )
        # Alphabetical order is what pandas and R give when nobody has chosen one.
        declared = bool(dtype.ordered)
        arranged = declared or names not in (sorted(names), sorted(names, key=str.lower))
        values = np.where(codes < 0, np.nan, codes.astype(float))
        return Profile(name, "factor", values, tuple(names), arranged, label, declared)
    if dtype.kind in "mM":
        return replace(profile(name, series.astype("str"), label), kind="date")
    is_text = isinstance(dtype, pd.StringDtype)
    try:
        codes, distinct = series.array.factorize()
    except (TypeError, NotImplementedError):  # Lists and the like have no hash.
        codes, distinct = series.map(str, na_action="ignore").array.factorize()
    held = "string" if is_text else pd.api.types.infer_dtype(np.asarray(distinct, object))
    if held == "integer" and max(map(abs, distinct.tolist()), default=0) <= 2**53:
        held = "floating"
    if held in ("floating", "mixed-integer-float", "decimal"):
        return Profile(name, "number", series.to_numpy(float, na_value=np.nan), label=label)
    names = pa.array(
        distinct if is_text else list(map(spell, distinct.tolist())), pa.large_string()
    )
    levels = names.unique() if not is_text else names
    levels = levels.filter(pc.not_equal(levels, "")).sort()  # By bytes, which is by code points.
    positions = pc.index_in(names, levels).cast(pa.float64()).to_numpy(zero_copy_only=False)
    values = np.append(positions, np.nan).take(codes)
    dated = held.startswith(("date", "time", "period"))
    return Profile(
        name, "date" if dated else "text", values, tuple(levels.to_pylist()), label=label
    )
