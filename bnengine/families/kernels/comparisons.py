"""The kernels whose likelihood compares rows with each other, and so takes all blocks at once.

`x` is [block, line, row], and the other arrays over rows are [block, row]. Column 0 is all ones.
"""

import math

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import inner, kernel
from bnengine.families.kernels.vector_math import exp, log1p


@kernel
def cox(
    x: Floats,
    columns: Ints,
    response: int,
    weight: Floats,
    tally: Floats,
    eta: Floats,
    residual: Floats,
    curvature: Floats,
    information: Floats,
) -> float:
    """The partial likelihood with Efron's ties, in time linear in the rows.

    Given the baseline hazard the rows are Poisson counts, which gives `residual` and `curvature`.
    What is lost by not knowing that hazard is taken off `information`.
    """
    risk, value = curvature, 0.0
    for b in range(len(x)):
        for i in range(x.shape[2]):
            risk[b, i] = weight[b, i] * exp(eta[b, i])
            value += weight[b, i] * x[b, response, i] * eta[b, i]
    at_risk, failing = _sums_by_time(x, columns, response, risk, tally.shape[1])
    hazard, spared = np.zeros(len(at_risk)), np.zeros(len(at_risk))
    for t in range(1, len(at_risk)):
        term, step, spared[t] = _efron(
            tally[0, t - 1], tally[1, t - 1], at_risk[t], failing[t], information
        )
        value += term
        hazard[t] = hazard[t - 1] + step
    for b in range(len(x)):
        event, first, last = x[b, response], x[b, response + 1], x[b, response + 2]
        for i in range(x.shape[2]):
            exposure = (
                hazard[int(last[i])] - hazard[int(first[i])] - event[i] * spared[int(last[i])]
            )
            curvature[b, i] = risk[b, i] * exposure
            residual[b, i] = weight[b, i] * event[i] - curvature[b, i]
    return value


@kernel
def _sums_by_time(
    x: Floats, columns: Ints, response: int, risk: Floats, n_times: int
) -> tuple[Floats, Floats]:
    """Σ risk·column over those at risk, and over those who fail, at the times numbered from 1."""
    at_risk, failing = np.zeros((n_times + 1, len(columns))), np.zeros((n_times + 1, len(columns)))
    for b in range(len(x)):
        for i in range(x.shape[2]):
            first, last = int(x[b, response + 1, i]), int(x[b, response + 2, i])
            sums = failing if x[b, response, i] else at_risk
            for j in range(len(columns)):
                sums[last, j] += risk[b, i] * x[b, columns[j], i]
            if first:
                for j in range(len(columns)):
                    at_risk[first, j] -= risk[b, i] * x[b, columns[j], i]
    for t in range(n_times, 0, -1):
        for j in range(len(columns)):
            at_risk[t, j] += failing[t, j] + (at_risk[t + 1, j] if t < n_times else 0.0)
    return at_risk, failing


@kernel
def _efron(
    tied: float, weight: float, at_risk: Floats, failing: Floats, information: Floats
) -> tuple[float, float, float]:
    """One event time, at which those who fail leave the risk set in `tied` equal steps.

    Returns its term of the likelihood, its hazard, and how much of that the failing are spared.
    """
    value = hazard = spared = of_all = of_both = of_failing = 0.0
    for step in range(int(tied)):
        gone = step / tied
        total = at_risk[0] - gone * failing[0]
        share = weight / tied / total
        value -= weight / tied * math.log(total)
        hazard, spared = hazard + share, spared + share * gone
        of_all += share / total
        of_both += share / total * gone
        of_failing += share / total * gone**2
    for j in range(len(at_risk)):
        with_all = of_all * at_risk[j] - of_both * failing[j]
        with_failing = of_failing * failing[j] - of_both * at_risk[j]
        for m in range(j + 1):
            information[j, m] -= with_all * at_risk[m] + with_failing * failing[m]
    return value, hazard, spared


@kernel
def one_case_logit(
    x: Floats,
    columns: Ints,
    response: int,
    weight: Floats,
    eta: Floats,
    residual: Floats,
    curvature: Floats,
    information: Floats,
) -> float:
    """The conditional likelihood where each set has one case: a softmax within the set.

    It is the usual design, and three times as fast as `conditional_logit`. The lines after the
    response hold each row's set, from 1, and its case's row. The derivatives split as in `cox`.
    """
    n_sets, flat = int(x[:, response + 1].max()) + 1, eta.ravel()
    totals, own = np.zeros(n_sets), np.zeros(n_sets)
    for b in range(len(x)):
        sets, cases, odds = x[b, response + 1], x[b, response + 2], curvature[b]
        for i in range(len(odds)):
            odds[i] = eta[b, i] - flat[int(cases[i])]
        for i in range(len(odds)):
            odds[i] = exp(odds[i])
        for i in range(len(odds)):
            totals[int(sets[i])] += odds[i]
            own[int(sets[i])] = weight[b, i]
    means = np.zeros((len(columns), n_sets))
    for b in range(len(x)):
        sets, share = x[b, response + 1], residual[b]
        for i in range(len(share)):
            share[i] = curvature[b, i] / totals[int(sets[i])]
        for j in range(len(columns)):
            for i in range(len(share)):
                means[j, int(sets[i])] += share[i] * x[b, columns[j], i]
        for i in range(len(share)):
            curvature[b, i] = weight[b, i] * share[i]
            residual[b, i] = weight[b, i] * x[b, response, i] - curvature[b, i]
    for j in range(len(columns)):
        for m in range(j + 1):
            lost = 0.0
            for s in range(n_sets):
                lost += own[s] * means[j, s] * means[m, s]
            information[j, m] -= lost
    value = 0.0
    for s in range(1, n_sets):
        value -= own[s] * log1p(totals[s] - 1)
    return value


@kernel
def conditional_logit(
    x: Floats,
    columns: Ints,
    response: int,
    weight: Floats,
    tally: Floats,
    eta: Floats,
    gradient: Floats,
    information: Floats,
) -> float:
    """The exact conditional likelihood of matched sets, with its derivatives.

    For each number c of cases, `log_total`, `mean` and `covariance` describe the ways of choosing c
    among a set's rows so far, each way weighted by its odds.
    """
    rows, sets, p, block = tally[0], tally[1], len(columns), x.shape[2]
    log_total, mean, covariance = np.zeros(2), np.zeros((2, p)), np.zeros((2, p, p))
    row, value, start = np.empty(p), 0.0, 0
    while start < len(rows):
        stop, cases, b, i = start, 0, 0, 0
        while stop < len(rows) and sets[stop] == sets[start]:
            b, i = divmod(int(rows[stop]), block)
            cases, stop = cases + int(x[b, response, i]), stop + 1
        if cases >= len(log_total):
            size = 2 * cases
            log_total, mean, covariance = (
                np.zeros(size),
                np.zeros((size, p)),
                np.zeros((size, p, p)),
            )
        log_total[1:] = -np.inf
        own = weight[b, i]
        for seen in range(stop - start):
            b, i = divmod(int(rows[start + seen]), block)
            for j in range(p):
                row[j] = x[b, columns[j], i]
                gradient[j] += own * x[b, response, i] * row[j]
            value += own * x[b, response, i] * eta[b, i]
            for c in range(min(cases, seen + 1), 0, -1):
                _admit(row, eta[b, i], c, log_total, mean, covariance)
        value -= own * log_total[cases]
        for j in range(p):
            gradient[j] -= own * mean[cases, j]
            for m in range(j + 1):
                information[j, m] += own * covariance[cases, j, m]
        start = stop
    return value


@inner
def _admit(
    row: Floats, eta: float, c: int, log_total: Floats, mean: Floats, covariance: Floats
) -> None:
    """The ways of choosing c are now a mixture of those without this row and those with it."""
    without, within = log_total[c], log_total[c - 1] + eta
    lesser = math.exp(-abs(without - within))
    share = (1.0 if within > without else lesser) / (1 + lesser)
    rest = (lesser if within > without else 1.0) / (1 + lesser)
    log_total[c] = max(without, within) + math.log1p(lesser)
    for j in range(len(row)):
        gap = share * rest * (mean[c - 1, j] + row[j] - mean[c, j])
        for m in range(j + 1):
            mixed = rest * covariance[c, j, m] + share * covariance[c - 1, j, m]
            covariance[c, j, m] = mixed + gap * (mean[c - 1, m] + row[m] - mean[c, m])
    for j in range(len(row)):
        mean[c, j] = rest * mean[c, j] + share * (mean[c - 1, j] + row[j])
