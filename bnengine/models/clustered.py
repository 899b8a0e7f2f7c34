"""The additive local model with a random intercept for each cluster."""

from collections.abc import Sequence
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
)
from bnengine.models.clustered_fit import evidence, factor_of, fit, integrate
from bnengine.models.clustered_gaussian import gaussian_evidence, gaussian_profile, least_squares
from bnengine.models.clustered_laplace import laplace
from bnengine.models.clustered_problem import (
    Clusters,
    Problem,
    clustered_design,
    count_cluster_cells,
    count_variances,
    problem_of,
)
from bnengine.models.design import Design, columns_of
from bnengine.models.estimates import Estimates, Layout
from bnengine.models.linalg import RANK_TOLERANCE, assign, dot, independent_columns
from bnengine.models.regression import equations_of
from bnengine.models.rows import CATEGORICAL, GAUSSIAN, NEGATIVE_BINOMIAL


class ClusteredModel(Model):
    """By maximum likelihood or, for Gaussian, binomial and Poisson nodes, the Bayesian score."""

    def __init__(self, data: Dataset, bayes: bool) -> None:
        if Clusters not in data.memo:
            data.memo[Clusters] = clustered_design(data, sorted(data.nodes))
        self.design, self.clusters = data.memo[Clusters]
        self.bayes = bayes
        intercept = np.zeros(1, np.int32)
        for child, node in enumerate(sorted(data.nodes)):
            gaussian = self.design.kind[child] == GAUSSIAN
            if gaussian and _perfect(self.design, self.clusters, _as_child(child), intercept):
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


def _as_child(number: int) -> int:
    """The type that it has in a batch, so that no kernel compiles twice."""
    return cast(int, np.int32(number))


@kernel
def _measure(design: Design, n_clusters: int, children: Ints, parents: Ints) -> tuple[Floats, Ints]:
    """Each set's typical seconds, from timings of the loops, and the size of its warm start."""
    seconds, sizes = np.empty(len(children)), np.zeros(len(children), np.int64)
    for s, child in enumerate(children):
        p, k = len(columns_of(design, parents[s])), count_variances(design, child)
        if design.kind[child] == GAUSSIAN:
            seconds[s] = 1e-9 * (5000 + p * p * 200 + n_clusters * (15 + p * p))
            continue
        sizes[s], rows = k * p + equations_of(design, child), design.weight.size
        fitted = min(count_cluster_cells(design, n_clusters, child, parents[s]) or rows, rows)
        effort = equations_of(design, child) * (1 + k * p * (p + 10) / 150)
        seconds[s] = 1e-9 * (3 * rows + effort * (20000 + 60 * fitted + 200 * k * n_clusters))
    return seconds, sizes


@kernel
def _fit_all(design: Design, clusters: Clusters, batch: Batch, bayesian: bool, fits: Fits) -> None:
    for s, child in enumerate(batch.children):
        every = columns_of(design, batch.parents[s])
        kept = independent_columns(design.root, every, np.int64(-1))[0]
        k, gaussian = count_variances(design, child), design.kind[child] == GAUSSIAN
        fits.df[s] = k * len(kept) + equations_of(design, child) + gaussian
        fits.flags[s] = COLLINEAR * (len(kept) < len(every))
        if fits.df[s] >= design.n:
            fits.flags[s] |= TOO_FEW_ROWS
            continue
        if gaussian and _perfect(design, clusters, child, kept):
            fits.flags[s] |= PERFECT
            continue
        # A prior identifies dependent columns too, and they count in the marginal likelihood.
        columns = every if bayesian else kept
        problem = problem_of(design, clusters, child, batch.parents[s], columns, bayesian)
        x = np.zeros(k * len(columns) + len(problem.units))
        information = np.zeros((len(x), len(x)))
        warm = not gaussian and len(columns) == len(every)
        value = fit(problem, x, warm and _warm_start(design, batch, s, every, x), information)
        if not gaussian:
            assign(batch.states[batch.save[s] : batch.save[s] + len(x)], x)
            if len(columns) < len(every):
                batch.states[batch.save[s]] = np.nan  # Its layout differs from the supersets'.
        if bayesian:
            value = integrate(problem, x, information)[0]
        elif _separated(design, problem, columns, x, information):
            fits.flags[s] |= SEPARATED
        fits.value[s] = value + problem.constant
        fits.flags[s] |= FAILED * np.isnan(value)


@kernel
def _perfect(design: Design, clusters: Clusters, child: int, columns: Ints) -> bool:
    """Whether the parents and the cluster leave nothing unexplained."""
    own, root = design.first[child], clusters.within
    if len(clusters.sizes) >= design.n:  # Clusters of one row explain anything, but to no gain.
        root = design.root
    return bool(independent_columns(root, columns, own)[1] <= RANK_TOLERANCE**2 * design.n)


@kernel
def _warm_start(design: Design, batch: Batch, s: int, columns: Ints, x: Floats) -> bool:
    """Copy the best subset's parameters, leaving zeros for the added parent."""
    source, added, p = batch.start[s], batch.added[s], len(columns)
    if source < 0 or np.isnan(batch.states[source]):
        return False
    slopes = p * count_variances(design, batch.children[s])
    for u in range(len(x)):
        if u >= slopes or not design.first[added] <= columns[u % p] < design.first[added + 1]:
            x[u] = batch.states[source]
            source += 1
    return True


@kernel
def _separated(
    design: Design, problem: Problem, columns: Ints, x: Floats, information: Floats
) -> bool:
    """Whether a coefficient has run off to where no row informs it, or the clusters' odds have."""
    k, p = len(problem.modes), len(columns)
    if problem.model.kind == GAUSSIAN:
        return False
    products = np.empty((p, p))
    for j in range(p):
        for m in range(j + 1):
            products[j, m] = dot(design.root[columns[j]], design.root[columns[m]]) / design.n
    plain, weighted, found = factor_of(products, p), factor_of(information, k * p), False
    for u in range(k * p):
        found |= weighted[u, u] < 0.01 * plain[u % p, u % p]
    for a in range(k * (problem.model.kind == CATEGORICAL)):
        found |= problem.units[a] * np.expm1(x[k * p + a]) > 100
    return found


def estimate_clustered(
    data: Dataset, node: str, parents: Sequence[str], bayes: bool = False
) -> Estimates:
    """By maximum likelihood; or the posterior mode, at the posterior mean of the log variance."""
    design, clusters = clustered_design(data, [*parents, node])
    layout = Layout(design, keep_all=bayes)
    child, columns, kind = _as_child(layout.child), layout.columns, design.kind[-1]
    problem = problem_of(design, clusters, child, layout.parents, columns, bayes)
    slopes = len(problem.modes) * len(columns)
    x = np.zeros(slopes + len(problem.units))
    information = np.zeros((len(x), len(x)))
    loglik = fit(problem, x, False, information) + problem.constant
    flags = layout.flags | FAILED * bool(np.isnan(loglik))
    if bayes:
        evidence(problem, x, integrate(problem, x, information)[1], information)
        unpenalised = problem_of(design, clusters, child, layout.parents, columns, False)
        evaluate = gaussian_profile if kind == GAUSSIAN else laplace
        loglik = evaluate(unpenalised, x.copy(), x.copy(), information.copy())
        loglik += unpenalised.constant
    else:
        flags |= SEPARATED * _separated(design, problem, columns, x, information)

    scale, dispersion = 1.0, np.nan
    variances = problem.units * np.expm1(x[slopes:])
    if kind == GAUSSIAN:
        flags |= PERFECT * _perfect(design, clusters, child, columns)
        if bayes:
            precision = gaussian_evidence(problem, x, information)[1]
        else:
            precision = design.n / max(least_squares(problem, x, 0.0, information)[0], 1e-30)
            information *= precision
        scale = design.scale[design.first[child]]
        dispersion, variances = scale / np.sqrt(precision), variances / precision
    elif not bayes:
        laplace(problem, x, x.copy(), information)  # The last point tried may not be the best.
        if not flags & (SEPARATED | FAILED):
            information = _observed_information(problem, x, slopes, information)
    if kind == NEGATIVE_BINOMIAL:
        dispersion = 1 / variances[1] if variances[1] else np.inf
    if bayes or kind == GAUSSIAN:
        information = information[:slopes, :slopes]
    covariance = np.linalg.pinv(information, rcond=0, hermitian=True)[:slopes, :slopes]
    values, spread = layout.in_units(scale * x[:slopes], scale**2 * covariance)
    values[0, 0] += design.centre[design.first[child]] if kind == GAUSSIAN else 0
    group_sd = scale * np.sqrt(variances[: len(problem.modes)])
    effects = scale * problem.modes.T[::-1]
    return Estimates(values, spread, float(dispersion), float(loglik), flags, group_sd, effects)


def _observed_information(problem: Problem, x: Floats, slopes: int, rough: Floats) -> Floats:
    """By differences of the gradient, so that it allows for the variances that are not zero."""

    def gradient_at(point: Floats) -> Floats:
        gradient = np.zeros(len(x))
        for _ in range(2):  # The first evaluation settles the modes.
            laplace(problem, point, gradient, np.zeros_like(rough))
        return gradient

    free = np.flatnonzero((np.arange(len(x)) < slopes) | (x > 1e-3))
    steps = np.minimum(1e-2 / np.sqrt(np.diag(rough)[free]), 1e-3)
    moves = np.eye(len(x))[free] * steps[:, None]
    changes = np.array([gradient_at(x - move) - gradient_at(x + move) for move in moves])
    gradient_at(x)
    observed = changes[:, free] / (2 * steps[:, None])
    observed = (observed + observed.T) / 2
    return observed if np.linalg.eigvalsh(observed)[0] > 0 else rough[:slopes, :slopes]
