"""One node's regression with its parameters known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real

import numpy as np

from bnengine.arrays import Floats
from bnengine.data.column import Column
from bnengine.errors import InputError, listing
from bnengine.families import family_named
from bnengine.terms import Term


@dataclass(frozen=True, eq=False)
class NodeModel:
    """It holds no rows.

    Attributes:
        coefficients: a row for each linear predictor (each level but the first, or just one),
            holding the intercept and then those of the columns of `terms`.
        ancillary: the family's other parameters, such as a Gaussian's standard deviation.
        group_sd: the spread of the clusters' intercepts, for each predictor or for all.
        terms: by default each of `parents` in its simplest form.
        ranges: in the data, of the parents that are counts or curved. The model is flat beyond.
        ceiling: the highest predictor. With `ranges`, it keeps counts from running away.
        by_cluster: it has one value for each cluster.
    """

    family: str
    levels: tuple[str, ...]
    parents: tuple[str, ...]
    coefficients: Floats
    ancillary: Floats | float = 1.0
    group_sd: Floats | float = 0.0
    terms: Sequence[Term] = ()
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    ceiling: float = np.inf
    by_cluster: bool = False

    @property
    def dispersion(self) -> float:
        """A Gaussian's standard deviation or a negative binomial's θ, and otherwise NaN."""
        return float(self.others[0]) if family_named(self.family).ancillary_name else np.nan

    @property
    def others(self) -> Floats:
        return np.atleast_1d(np.asarray(self.ancillary, float))

    def predictors(self, columns: Mapping[str, Column], shift: Floats) -> Floats:
        """Shaped (rows, predictors). `shift`, for offsets and clusters, may have one column."""
        values = {name: columns[name].values for name in self.parents}
        values |= {name: values[name].clip(*limits) for name, limits in self.ranges.items()}
        # A predictor to a line, since numpy is slow on short rows.
        eta, start = np.zeros(len(shift)) + self.coefficients[:, :1], 1
        for term in self.terms or [columns[name].term(name) for name in self.parents]:
            eta += term.times(self.coefficients[:, start : start + term.width], values)
            start += term.width
        return (np.minimum(eta, self.ceiling, out=eta) + shift.T).T

    def mean(self, columns: Mapping[str, Column], shift: Floats) -> Floats:
        """A column of expected values, or each level's probability."""
        return family_named(self.family).mean(self.predictors(columns, shift), self.others)

    def draw(
        self, rng: np.random.Generator, columns: Mapping[str, Column], shift: Floats
    ) -> Column:
        eta = self.predictors(columns, shift)
        drawn = family_named(self.family).draw_response(rng, eta, self.others)
        return Column(self.family, drawn.values, self.levels, drawn.times)

    def encode(self, node: str, value: object) -> float:
        """A value that a user gave for this node, as the number that stands for it."""
        if self.levels:
            # A column of 0 and 1 has the levels "0" and "1", and may be set to either 1 or "1".
            spellings = [str(value), *([f"{value:g}"] if isinstance(value, Real) else [])]
            if found := [self.levels.index(text) for text in spellings if text in self.levels]:
                return float(found[0])
            expected = f"one of its levels, {listing(self.levels)}"
        else:
            number = float(value) if isinstance(value, Real) else np.nan
            family = family_named(self.family)
            whole = not family.count or (number % 1 == 0 and number < 2**53)
            if np.isfinite(number) and number >= family.lowest and whole and not family.followed_up:
                return number
            expected = f"one of the {family.needs}" if family.needs else "a number"
            expected = "values to its causes instead" if family.followed_up else expected
        raise InputError(f'"{node}" cannot be set to "{value}". Give {expected}.')
