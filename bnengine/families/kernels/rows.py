"""The one place where a solver's question is handed to a family's kernel.

numba cannot cache a kernel that takes a function, so a family is a number here.

Kernels take a block of rows at a time. Arrays have one line for each quantity and one entry for
each row, so that the loops vectorise. With k predictors, and each result already weighted:

    eta        k lines, with any offset added
    y          the response's lines, as `Family.prepare` makes them
    residual   first derivatives: by each predictor, then by each ancillary parameter
    curvature  minus the second: predictors a and b on line `pair(a, b)`; then two lines for each
               ancillary parameter, one across it and the predictor, and one by itself twice
"""

import math

from bnengine.arrays import Floats, Ints
from bnengine.compiled import inlined, inner, kernel
from bnengine.families.base import Traits
from bnengine.families.kernels import comparisons, counts, levels
from bnengine.families.kernels.names import (
    CONDITIONAL_LOGIT,
    COX,
    CUMULATIVE_LOGIT,
    NEGATIVE_BINOMIAL,
    ONE_CASE_LOGIT,
    POISSON,
    SOFTMAX,
)
from bnengine.families.kernels.vector_math import exp, pair

_UNKNOWN = "This family has no such kernel."


@kernel
def count_lines(traits: Traits) -> tuple[int, int]:
    """How many `residual` has, and how many `curvature`, with any that the kernel works in."""
    k, scratch = (
        traits.n_predictors,
        levels.ORDINAL_SCRATCH if traits.kernel == CUMULATIVE_LOGIT else 0,
    )
    return k + traits.n_ancillary, pair(k, 0) + 2 * traits.n_ancillary + scratch


@inner
def derivatives(
    family: int,
    eta: Floats,
    ancillary: Floats,
    y: Floats,
    weight: Floats,
    residual: Floats,
    curvature: Floats,
) -> float:
    """Fill `residual` and `curvature`, and return the block's log-likelihood.

    It lacks the constant of `Family.prepare`, and `tally_term`.
    """
    if family == SOFTMAX and len(eta) == 1:
        return levels.binomial(eta[0], y[0], weight, residual[0], curvature[0])
    if family == SOFTMAX:
        return levels.multinomial(eta, y, weight, residual, curvature)
    if family == POISSON:
        return counts.poisson(eta[0], y[0], y[2], weight, residual[0], curvature[0])
    if family == NEGATIVE_BINOMIAL:
        theta = math.exp(-ancillary[0])
        return counts.negative_binomial(eta[0], theta, y[0], y[2], weight, residual, curvature)
    if family == CUMULATIVE_LOGIT:
        return levels.cumulative_logit(eta[0], ancillary, y[0], weight, residual, curvature)
    raise ValueError(_UNKNOWN)


@inlined
def compare_rows(
    family: int,
    x: Floats,
    columns: Ints,
    response: int,
    weight: Floats,
    tally: Floats,
    lines: Floats,
    gradient: Floats,
    information: Floats,
) -> float:
    """In place of `derivatives`, for all blocks at once.

    `lines` is [block, row] three times: eta, and zeros for the residual and the curvature. What
    those two cannot express is added to `gradient` and `information`.
    """
    eta, residual, curvature = lines[0], lines[1], lines[2]
    if family == COX:
        return comparisons.cox(
            x, columns, response, weight, tally, eta, residual, curvature, information
        )
    if family == ONE_CASE_LOGIT:
        return comparisons.one_case_logit(
            x, columns, response, weight, eta, residual, curvature, information
        )
    if family == CONDITIONAL_LOGIT:
        return comparisons.conditional_logit(
            x, columns, response, weight, tally, eta, gradient, information
        )
    raise ValueError(_UNKNOWN)


@inner
def tally_term(
    family: int, tally: Floats, ancillary: Floats, gradient: Floats, information: Floats
) -> float:
    """The part of the log-likelihood that only the ancillary parameters enter.

    Its derivatives are added to the last entries of `gradient` and the lower `information`.
    """
    if family == NEGATIVE_BINOMIAL:
        value, first, second = counts.dispersion_term(tally, ancillary[0])
        gradient[-1] += first
        information[-1, -1] += second
        return value
    if family == CUMULATIVE_LOGIT:
        return levels.threshold_gaps(tally[1], ancillary, gradient, information)
    raise ValueError(_UNKNOWN)


@inner
def curvature_shares(
    family: int,
    eta: Floats,
    ancillary: Floats,
    y: Floats,
    weight: Floats,
    residual: Floats,
    shares: Floats,
) -> None:
    """Fill in the s that gives third derivatives, for a random intercept or Firth's penalty.

    A row's curvature W[a, b] changes with predictor c by W[a, c]·(δ(a, b) − s[b]) − s[a]·W[b, c].
    """
    if family == SOFTMAX:  # They are the probabilities.
        for a in range(len(shares)):
            for i in range(len(weight)):
                shares[a, i] = y[a, i] - residual[a, i] / max(weight[i], 1e-300)
    elif family == POISSON:
        shares[:] = 0.0
    elif family == NEGATIVE_BINOMIAL:
        for i in range(len(weight)):
            excess = y[2, i] * exp(eta[0, i] + ancillary[0])
            shares[0, i] = excess / (1 + excess)
    else:
        raise ValueError(_UNKNOWN)


@inner
def dispersion_effects(
    family: int,
    log_dispersion: float,
    y: Floats,
    shares: Floats,
    change: Floats,
    information: Floats,
) -> None:
    """For a random intercept beside an ancillary parameter, which is the log of a dispersion.

    Fills in, by row, the relative `change` of the curvature with it, and its `information`.
    """
    if family != NEGATIVE_BINOMIAL:
        raise ValueError(_UNKNOWN)
    theta = math.exp(-log_dispersion)
    for i in range(len(change)):
        change[i] = y[0, i] / (theta + y[0, i]) - 2 * shares[i]
        information[i] = shares[i] ** 2 / 2
