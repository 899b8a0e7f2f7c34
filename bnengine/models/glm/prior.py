"""The priors of the `bayes` score, which are abn's, on the solver's standardised coefficients."""

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import kernel
from bnengine.models.glm.design import Design

COEFFICIENT_PRECISION = 0.001
PRECISION_RATE = 5e-5
"""A precision is Gamma with shape 1 and this rate."""
ANCILLARY_PRECISION = 0.1
"""Normal around 0. For a negative binomial's log θ, that puts 95% of θ between 0.002 and 500."""


@kernel
def coefficient_prior(
    design: Design, columns: Ints, equations: int, size: int
) -> tuple[Floats, float]:
    """The precision matrix of `size` coefficients, and half its log-determinant.

    The prior is stated for counts as they are, so their standardisation is undone here. What is
    left over after the whole equations is ancillary.
    """
    p = len(columns)
    precision, half_log_determinant = np.zeros((size, size)), 0.0
    shift = np.ones(p)
    for j in range(1, p):
        shift[j] = (
            -design.own_units[columns[j]] * design.centre[columns[j]] / design.scale[columns[j]]
        )
    for u in range(size):
        start, j = u - u % p, u % p
        unit = design.scale[columns[j]] if design.own_units[columns[j]] else 1.0
        own = COEFFICIENT_PRECISION / unit**2
        if u >= equations * p:
            own = precision[u, u] = ANCILLARY_PRECISION
        else:
            for k in range(p):
                precision[u, start + k] = COEFFICIENT_PRECISION * shift[j] * shift[k]
            precision[u, u] += own if j else 0.0
        half_log_determinant += np.log(own) / 2
    return precision, half_log_determinant
