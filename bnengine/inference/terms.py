"""The columns of a node's regression: their names, their values, and which can be told apart."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnengine.arrays import Bools, Floats
from bnengine.data.dataset import Dataset

INTERCEPT = "(Intercept)"


def term_names(data: Dataset, predictors: Sequence[str]) -> list[tuple[str, str | None]]:
    """(variable, level) for each column of the design; a number has no level."""
    levels = [(name, data.columns[name].levels[1:] or (None,)) for name in predictors]
    return [(INTERCEPT, None), *((name, level) for name, own in levels for level in own)]


def design_matrix(data: Dataset, predictors: Sequence[str]) -> Floats:
    columns = (data.columns[name].design() for name in predictors)
    return np.column_stack([np.ones(data.n_stored), *columns])


class Basis(NamedTuple):
    """A design of full rank, rotated and scaled so that no choice of units can upset a solver.

    Its coefficients, multiplied by `to_units`, are those of the original columns.
    """

    design: Floats
    to_units: Floats

    @classmethod
    def of(cls, design: Floats) -> "Basis":
        centring = np.eye(design.shape[1])
        centring[0, 1:] = -design[:, 1:].mean(axis=0)
        centred = design @ centring
        rotation = np.linalg.inv(np.linalg.qr(centred, mode="r")) * np.sqrt(len(design))
        return cls(centred @ rotation, centring @ rotation)


def entangled(design: Floats, kept: Bools) -> Bools:
    """The columns left out as collinear, and the kept ones whose coefficients stand in for them.

    Of two copies of a variable a solver keeps one, but the data say nothing of either's effect.
    """
    involved = ~kept
    if involved.any():
        basis = Basis.of(design[:, kept])
        shares = basis.to_units @ basis.design.T @ design[:, ~kept] / len(design)
        scales = design.std(axis=0)
        scales[0] = 1.0
        noticed = np.abs(shares) * scales[kept, None] > 1e-4 * scales[~kept]
        involved[kept] = noticed.any(axis=1)
    return involved
