"""One node with a random intercept, laid out for the kernels.

The parameters `x` are the coefficients, equation after equation; then each equation's variance (for
a Gaussian node, its ratio to the residual variance); then any dispersion, such as 1/θ. These last
are on the scale of `quasi_newton.py`: `unit * expm1(x)`.
"""

from typing import NamedTuple

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import kernel
from bnengine.data.dataset import Dataset
from bnengine.families.base import Traits
from bnengine.families.kernels.vector_math import pair
from bnengine.models.glm.design import Design, Layout, make_design, traits_of
from bnengine.models.glm.merging import merged, possible_cells
from bnengine.models.glm.prior import coefficient_prior
from bnengine.models.glm.regression import Regression, tally_of
from bnengine.models.linalg import root_of
from bnengine.work import Progress, silent

MAX_CLUSTER_CELLS = 1 << 16


class Clusters(NamedTuple):
    """Each cluster's weight; the design columns' means in each; and the QR factor of the rest."""

    sizes: Floats
    means: Floats
    within: Floats


class ClusteredRegression(NamedTuple):
    """Attributes:
    starts: the rows from one entry to the next are a cluster.
    prior: the precision matrix of the coefficients, empty for maximum likelihood.
    constant: what the likelihood and the prior lack.
    modes: [equation, cluster], the intercepts at the last evaluation.
    summed, coupling, working: the clusters' quadratic models there, which start the next.
    """

    model: Regression
    clusters: Clusters
    starts: Ints
    units: Floats
    prior: Floats
    constant: float
    modes: Floats
    summed: Floats
    coupling: Floats
    working: Floats


def clustered_design(
    data: Dataset, layout: Layout, progress: Progress = silent
) -> tuple[Design, Clusters]:
    """The Design has one block, sorted by cluster, with the clusters' numbers as its last line.

    They descend, as they do once rows are merged, so that the padding belongs to cluster 0.
    """
    assert data.clusters is not None
    order = np.argsort(-data.clusters, kind="stable")
    design = make_design(data, layout, order, progress)
    numbers, weight = data.clusters[order], design.weight.reshape(1, -1)
    x = np.zeros((1, design.x.shape[1] + 1, weight.size))
    x[0, :-1].reshape(-1, *design.weight.shape)[:] = design.x.transpose(1, 0, 2)
    x[0, -1, : len(order)] = numbers

    needed = any(traits_of(design, child).least_squares for child in range(len(layout.nodes)))
    columns, weights = (
        x[0, : len(design.products) if needed else 0, : len(order)],
        weight[0, : len(order)],
    )
    starts = np.flatnonzero(np.diff(numbers, prepend=-1))
    sizes = np.add.reduceat(weights, starts)
    means = np.add.reduceat(columns * weights, starts, axis=1) / sizes
    within = root_of(columns - means[:, numbers[0] - numbers], weights)
    return design._replace(x=x, weight=weight), Clusters(sizes, means, within)


@kernel
def count_variances(traits: Traits) -> int:
    """A Gaussian node's own variance is profiled out; other ancillaries count as variances."""
    return traits.n_predictors + (0 if traits.least_squares else traits.n_ancillary)


@kernel
def count_cluster_cells(design: Design, n_clusters: int, child: int, parents: Ints) -> int:
    """The number of configurations of cluster and parents, or 0 where merging would not pay."""
    cells = n_clusters * possible_cells(design, child, parents)
    return int(cells) if cells <= min(MAX_CLUSTER_CELLS, 2 * design.weight.size) else 0


@kernel
def problem_of(
    design: Design, clusters: Clusters, child: int, parents: Ints, columns: Ints, bayesian: bool
) -> ClusteredRegression:
    traits, p = traits_of(design, child), len(columns)
    k = traits.n_predictors
    n_clusters = len(clusters.sizes)
    prior, constant = coefficient_prior(design, columns, k, p if bayesian else 0)
    constant += design.constant[child]
    if traits.least_squares and not bayesian:
        constant -= design.n * np.log(design.scale[design.first[child]])
    tally = tally_of(design, child)

    x, weight, response = design.x, design.weight, design.response[child]
    numbers = x[0, -1]
    n_cells = count_cluster_cells(design, n_clusters, child, parents)
    if n_cells:
        cell, lines = np.empty(len(numbers), np.uint16), np.empty(p + 1, np.int32)
        for i in range(len(cell)):
            cell[i] = numbers[i]
        for j in range(p + 1):
            lines[j] = columns[j] if j < p else x.shape[1] - 1
        x, weight = merged(design, child, parents, lines, cell, n_cells)
        for j in range(p):
            lines[j] = j
        columns, numbers, response = lines[:p], x[0, p], p + 1

    starts, cluster = np.zeros(n_clusters + 1, np.uint64), 1
    if not traits.least_squares:
        for i in range(1, len(numbers)):
            if numbers[i] != numbers[i - 1]:
                starts[cluster] = i
                cluster += 1
        starts[-1] = len(numbers)
    units = np.empty(count_variances(traits))
    for u in range(len(units)):
        units[u] = (n_clusters / design.n if u < k else 1.0) / design.information[child, u]
    start = design.start[child]
    model = Regression(traits, x, weight, columns, response, design.extent, start, tally)
    modes, working = np.zeros((k, n_clusters)), np.zeros((k, n_clusters))
    summed = np.zeros((pair(k, 0), n_clusters))
    coupling = np.zeros((k * p, k, n_clusters))
    return ClusteredRegression(
        model, clusters, starts, units, prior, constant, modes, summed, coupling, working
    )
