"""Profile-likelihood limits: how far a coefficient can go before the best fit is clearly worse."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.optimize import Bounds, minimize

from bnengine.arrays import Floats
from bnengine.data.dataset import Dataset
from bnengine.models.estimation.fitted_node import FittedNode, matrix_root
from bnengine.models.glm.estimates import firth_objective
from bnengine.work import Progress

Objective = Callable[[Floats], tuple[float, Floats]]
"""From coefficients to a log-likelihood and its gradient."""

_MAX_STAGES = 25


def profile_limits(data: Dataset, fit: FittedNode, progress: Progress) -> Floats:
    """Of a Firth fit. Sampling widens them as it inflates the variances, after Rao and Scott."""
    penalised = firth_objective(data, fit.node, fit.model.terms)
    spread, size = np.sqrt(np.diag(fit.covariance)), fit.model.coefficients.size
    free = np.flatnonzero(spread > 0)
    best = np.append(fit.model.coefficients, fit.model.others)[free]
    widening = np.broadcast_to(np.sqrt(fit.inflation), spread.shape)[free]
    root = matrix_root(fit.covariance[np.ix_(free, free)]) / widening[:, None]
    limits = np.full((2, size), np.nan)
    for term in map(int, np.flatnonzero(fit.estimable.ravel()[free[free < size]])):
        for side, signed in enumerate(np.array([-1, 1]) * fit.quantile * widening[term]):
            progress((term + side / 2) / len(best), f'Profiling the intervals of "{fit.node}"')
            limits[side, free[term]] = profile_limit(penalised, best, root, term, signed)
    return limits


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
