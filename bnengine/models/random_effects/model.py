"""The additive local model with a random intercept for each cluster."""

from typing import cast

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import kernel
from bnengine.data.dataset import Dataset
from bnengine.errors import InputError
from bnengine.models.base import (
    COLLINEAR,
    FAILED,
    PERFECT,
    SEPARATED,
    TOO_FEW_ROWS,
    Batch,
    Fits,
    Model,
    flag_if,
)
from bnengine.models.glm.design import Design, Layout, columns_of, traits_of
from bnengine.models.glm.regression import count_parameters
from bnengine.models.glm.starts import load_start, save_start
from bnengine.models.linalg import RANK_TOLERANCE, dot, independent_columns
from bnengine.models.random_effects.fit import factor_of, fit, integrate
from bnengine.models.random_effects.problem import (
    ClusteredRegression,
    Clusters,
    clustered_design,
    count_cluster_cells,
    count_variances,
    problem_of,
)

_UNINFORMED = 0.01
"""Of the root of what a single unweighted row would tell about a coefficient."""
_RUNAWAY_VARIANCE = 100.0


class ClusteredModel(Model):
    """By maximum likelihood or, for Gaussian, binomial and Poisson nodes, the Bayesian score."""

    def __init__(self, data: Dataset, bayes: bool, layout: Layout) -> None:
        if Clusters not in data.memo:
            data.memo[Clusters] = clustered_design(data, layout)
        self.design, self.clusters = data.memo[Clusters]
        self.bayes = bayes
        intercept = np.zeros(1, np.int32)
        for child, node in enumerate(sorted(data.nodes)):
            gaussian = traits_of(self.design, child).least_squares
            if gaussian and fits_perfectly(self.design, self.clusters, as_child(child), intercept):
                raise InputError(
                    f'"{node}" never varies within a cluster of "{data.group}", so a random '
                    "intercept would fit it perfectly. Adjust for it, or leave it out."
                )

    def fit(self, batch: Batch) -> Fits:
        fits = Fits.zeros(len(batch.children))
        _fit_all(self.design, self.clusters, batch, self.bayes, fits)
        return fits

    def cost(self, children: Ints, parents: Ints) -> Floats:
        seconds = _measure(self.design, len(self.clusters.sizes), children, parents)[0]
        return seconds * (6 if self.bayes else 1)

    def state_size(self, children: Ints, parents: Ints) -> Ints:
        return _measure(self.design, len(self.clusters.sizes), children, parents)[1]


def as_child(number: int) -> int:
    """The type that it has in a batch, so that no kernel compiles twice."""
    return cast(int, np.int32(number))


@kernel
def _measure(design: Design, n_clusters: int, children: Ints, parents: Ints) -> tuple[Floats, Ints]:
    """Each set's typical seconds, from timings of the loops, and the size of its warm start."""
    seconds, sizes = np.empty(len(children)), np.zeros(len(children), np.int64)
    for s, child in enumerate(children):
        p, traits = len(columns_of(design, parents[s])), traits_of(design, child)
        k = traits.n_predictors
        if traits.least_squares:
            seconds[s] = 1e-9 * (5000 + p * p * 200 + n_clusters * (15 + p * p))
            continue
        sizes[s], rows = k * p + count_variances(traits), design.weight.size
        fitted = min(count_cluster_cells(design, n_clusters, child, parents[s]) or rows, rows)
        effort = count_variances(traits) * (1 + k * p * (p + 10) / 150)
        seconds[s] = 1e-9 * (3 * rows + effort * (20000 + 60 * fitted + 200 * k * n_clusters))
    return seconds, sizes


@kernel
def _fit_all(design: Design, clusters: Clusters, batch: Batch, bayesian: bool, fits: Fits) -> None:
    for s, child in enumerate(batch.children):
        every = columns_of(design, batch.parents[s])
        kept = independent_columns(design.root, every, np.int64(-1))[0]
        traits = traits_of(design, child)
        k, gaussian = traits.n_predictors, traits.least_squares
        fits.df[s] = count_parameters(traits, len(kept)) + k
        fits.flags[s] = flag_if(COLLINEAR, len(kept) < len(every))
        if fits.df[s] >= design.n:
            fits.flags[s] |= TOO_FEW_ROWS
            continue
        if gaussian and fits_perfectly(design, clusters, child, kept):
            fits.flags[s] |= PERFECT
            continue
        # A prior identifies dependent columns too, and they count in the marginal likelihood.
        columns = every if bayesian else kept
        problem = problem_of(design, clusters, child, batch.parents[s], columns, bayesian)
        x = np.zeros(k * len(columns) + len(problem.units))
        information = np.zeros((len(x), len(x)))
        whole = len(columns) == len(every)
        warm = whole and not gaussian and load_start(design, batch, s, every, k * len(every), x)
        value = fit(problem, x, warm, information)
        if not gaussian:
            save_start(batch.states, batch.save[s], x, whole)
        if bayesian:
            value = integrate(problem, x, information)[0]
        elif is_separated(design, problem, columns, x, information):
            fits.flags[s] |= SEPARATED
        fits.value[s] = value + problem.constant
        fits.flags[s] |= flag_if(FAILED, np.isnan(value))


@kernel
def fits_perfectly(design: Design, clusters: Clusters, child: int, columns: Ints) -> bool:
    """Whether the parents and the cluster leave nothing unexplained."""
    own, root = design.first[child], clusters.within
    if len(clusters.sizes) >= design.n:  # Clusters of one row explain anything, but to no gain.
        root = design.root
    return bool(independent_columns(root, columns, own)[1] <= RANK_TOLERANCE**2 * design.n)


@kernel
def is_separated(
    design: Design, problem: ClusteredRegression, columns: Ints, x: Floats, information: Floats
) -> bool:
    """Whether a coefficient has run off to where no row informs it, or the clusters' odds have."""
    k, p = len(problem.modes), len(columns)
    if problem.model.traits.least_squares:
        return False
    products = np.empty((p, p))
    for j in range(p):
        for m in range(j + 1):
            products[j, m] = dot(design.root[columns[j]], design.root[columns[m]]) / design.n
    plain, weighted, found = factor_of(products, p), factor_of(information, k * p), False
    for u in range(k * p):
        found |= weighted[u, u] < _UNINFORMED * plain[u % p, u % p]
    if problem.model.traits.log_odds:
        for a in range(k):
            found |= problem.units[a] * np.expm1(x[k * p + a]) > _RUNAWAY_VARIANCE
    return found
