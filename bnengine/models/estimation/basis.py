"""The columns of a node's regression, and which can be told apart."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnengine.arrays import Bools, Floats
from bnengine.data.dataset import Dataset
from bnengine.terms import Term


def design_matrix(data: Dataset, terms: Sequence[Term]) -> Floats:
    values = {name: column.values for name, column in data.columns.items()}
    return np.column_stack([np.ones(data.n_stored), *(term.columns(values) for term in terms)])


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
