"""The numeric variables of the conditional Gaussian scores, and least squares on their sums."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import kernel
from bnengine.data.column import Column
from bnengine.families import FAMILIES
from bnengine.families.base import Response
from bnengine.models.linalg import root_of

# Cross-products keep only half the digits of a QR factor.
_ROUNDING = 1e-12


class Numerics(NamedTuple):
    """Variable v is line `lines[v]` of `values`, centred and divided by that entry of `scales`.

    `root` is their weighted QR factor, a variable to a line. A log-normal variable is here as its
    logarithm, and `constants` takes the likelihood back to its own units.
    """

    values: Floats
    lines: Ints
    scales: Floats
    root: Floats
    constants: Floats

    @classmethod
    def of(cls, columns: Sequence[Column], weights: Floats) -> "Numerics":
        numeric = [not column.levels for column in columns]
        values = np.array([column.design()[:, 0] for column in columns if not column.levels], float)
        values = values.reshape(sum(numeric), len(weights))
        values -= np.average(values, axis=1, weights=weights)[:, None]
        scales = np.sqrt(np.average(values**2, axis=1, weights=weights))
        values /= scales[:, None]
        constants = [
            family.prepare(Response(column.values), weights).constant if family.least_squares else 0
            for column in columns
            if not (family := FAMILIES[column.family]).categorical
        ]
        root = root_of(values, weights)
        return cls(values, np.cumsum(numeric) - 1, scales, root, np.array(constants, float))


@kernel
def unexplained(products: Floats) -> float:
    """The residual sum of squares of the last variable on the others, or 0 for a perfect fit.

    It reads and overwrites the lower triangle, and passes over collinear variables.
    """
    size = len(products)
    smallest = np.empty(size)
    for k in range(size):
        smallest[k] = _ROUNDING * products[k, k]
    for k in range(size - 1):
        if products[k, k] > smallest[k]:
            for i in range(k + 1, size):
                factor = products[i, k] / products[k, k]
                if factor:
                    for j in range(k + 1, i + 1):
                        products[i, j] -= factor * products[j, k]
    return float(products[-1, -1]) if products[-1, -1] > smallest[-1] else 0.0
