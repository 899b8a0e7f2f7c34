"""Profile-likelihood limits: how far a coefficient can go before the best fit is clearly worse."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.optimize import Bounds, minimize

from bnengine.arrays import Floats

Objective = Callable[[Floats], tuple[float, Floats]]
"""From coefficients to a log-likelihood and its gradient."""

_MAX_STAGES = 25


def profile_limit(
    objective: Objective, best: Floats, root: Floats, term: int, reach: float
) -> float:
    """The furthest value of `term` at which the objective is within `reach`²/2 of its maximum.

    The sign of `reach` picks the side. `root @ root.T` is the covariance at `best`; in its units
    the region is nearly a ball, and the search starts at the Wald limit, on the ball's edge.
    """

    @lru_cache(maxsize=1)
    def evaluate(*position: float) -> tuple[float, Floats]:
        value, gradient = objective(best + root @ np.array(position))
        # Far out the information underflows, and the penalty with it.
        if not np.isfinite(value):
            return -1e10, -np.array(position)
        return value, gradient @ root

    lowest = objective(best)[0] - reach**2 / 2
    outwards = reach * root[term] / np.linalg.norm(root[term])

    def loss(position: Floats) -> tuple[float, Floats]:
        return float(-outwards @ position), -outwards

    inside: Any = {
        "type": "ineq",
        "fun": lambda position: evaluate(*position)[0] - lowest,
        "jac": lambda position: evaluate(*position)[1],
    }
    # Under separation the region has long arms, where an unbounded step would leap into underflow.
    reached, stride = outwards, 2 * abs(reach)
    for _ in range(_MAX_STAGES):
        found = minimize(
            loss,
            reached,
            jac=True,
            method="SLSQP",
            bounds=Bounds(reached - stride, reached + stride),
            constraints=inside,
            tol=1e-7,
            options={"maxiter": 300},
        )
        if not found.success or outwards @ found.x <= 0:
            reached, stride = reached / 2, stride / 2
        elif np.abs(found.x - reached).max() < 0.999 * stride:
            return float(best[term] + root[term] @ found.x)
        else:
            reached, stride = found.x, 1.5 * stride
    return np.nan
