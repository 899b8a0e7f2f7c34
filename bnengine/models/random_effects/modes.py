"""Newton steps towards the likeliest intercepts of all clusters at once.

A cluster has intercepts u = V b, with V the diagonal of `variances` and b called `scaled`. W, or
`summed`, is the curvature of its rows by u, and N is the `inverse` of I + V W. Nothing divides by
V, which may be zero. Arrays have the clusters or the rows last, so that the loops vectorise.
"""

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import kernel
from bnengine.families.kernels.vector_math import log1p, pair
from bnengine.models.linalg import add_multiple, add_product, assign, dot


@kernel
def sum_by_cluster(starts: Ints, values: Floats, totals: Floats) -> None:
    for c in range(len(totals)):
        total = 0.0
        for i in range(starts[c], starts[c + 1]):
            total += values[i]
        totals[c] = total


@kernel
def add_by_cluster(starts: Ints, base: Floats, factor: float, values: Floats, rows: Floats) -> None:
    """Each row gets its `base` plus a multiple of its cluster's value."""
    for c in range(len(values)):
        value = factor * values[c]
        for i in range(starts[c], starts[c + 1]):
            rows[i] = base[i] + value


@kernel
def times_transpose(inverse: Floats, vectors: Floats, a: int, result: Floats) -> None:
    """Entry `a` of N' times each cluster's vector."""
    result[:] = 0.0
    for b in range(len(inverse)):
        add_product(result, 1.0, inverse[b, a], vectors[b])


@kernel
def invert(variances: Floats, summed: Floats, inverse: Floats) -> float:
    """Fill in each cluster's N by Gauss-Jordan steps, and return Σ log |I + V W|."""
    k, total, line = len(variances), 0.0, np.empty(summed.shape[1])
    for a in range(k):
        for b in range(k):
            inverse[a, b][:] = 1.0 if a == b else 0.0
            add_multiple(inverse[a, b], variances[a], summed[pair(a, b)])
    for pivot in range(k):
        for c in range(len(line)):
            total += log1p(inverse[pivot, pivot, c] - 1)
            line[c], inverse[pivot, pivot, c] = 1 / inverse[pivot, pivot, c], 1.0
        for b in range(k):
            for c in range(len(line)):
                inverse[pivot, b, c] *= line[c]
        for a in range(k):
            if a != pivot:
                assign(line, inverse[a, pivot])
                inverse[a, pivot][:] = 0.0
                for b in range(k):
                    add_product(inverse[a, b], -1.0, line, inverse[pivot, b])
    return total


@kernel
def step_modes(
    starts: Ints,
    variances: Floats,
    residual: Floats,
    summed: Floats,
    inverse: Floats,
    scaled: Floats,
    step: Floats,
) -> tuple[float, float]:
    """Take a Newton step in b. Returns what it gains less the old penalty, and the error left."""
    k, n_clusters = scaled.shape
    gradient, length = np.empty((k, n_clusters)), np.zeros(n_clusters)
    gain = error = 0.0
    for a in range(k):
        sum_by_cluster(starts, residual[a], gradient[a])
        add_multiple(gradient[a], -1.0, scaled[a])
    for a in range(k):
        times_transpose(inverse, gradient, a, step[a])
        gain += variances[a] * (dot(step[a], gradient[a]) - dot(scaled[a], scaled[a])) / 2
        curvature = summed[pair(a, a)]
        for c in range(n_clusters):
            length[c] += abs(variances[a] * step[a, c])
            error += (variances[a] * step[a, c]) ** 2 * (1 + curvature[c])
    for c in range(n_clusters):
        # No curvature changes faster than exp(step), so a step shortened like this always gains.
        length[c] = log1p(length[c]) / length[c] if length[c] > 0.5 else 1.0
    for a in range(k):
        add_product(scaled[a], 1.0, length, step[a])
    return gain, error
