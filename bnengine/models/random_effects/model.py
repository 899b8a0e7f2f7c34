"""The additive local model with a random intercept for each cluster."""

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
from bnengine.models.glm.design import (
    Design,
    Layout,
    columns_of,
    kept_columns,
    short_lines,
    traits_of,
)
from bnengine.models.glm.regression import count_parameters
from bnengine.models.glm.starts import load_start, save_start
from bnengine.models.linalg import RANK_TOLERANCE, dot, independent_columns
from bnengine.models.random_effects.fit import factor_of, fit, integrate
from bnengine.models.random_effects.problem import (
    ClusteredRegression,
    Clusters,
    clustered_design,
    problem_of,
)
from bnengine.models.timing import Timing
from bnengine.work import Progress

_UNINFORMED = 0.01
"""Of the root of what a single unweighted row would tell about a coefficient."""
_RUNAWAY_VARIANCE = 100.0


class ClusteredModel(Model):
    """By maximum likelihood or, for Gaussian, binomial and Poisson nodes, the Bayesian score."""

    def __init__(self, data: Dataset, bayes: bool, layout: Layout, progress: Progress) -> None:
        if Clusters not in data.memo:
            data.memo[Clusters] = clustered_design(data, layout, progress)
        self.design, self.clusters = data.memo[Clusters]
        self.bayes, self._timing = bayes, Timing(data, layout)
        intercept = np.zeros(1, np.int32)
        for child, node in enumerate(sorted(data.nodes)):
            gaussian = traits_of(self.design, child).least_squares
            if gaussian and fits_perfectly(self.design, self.clusters, child, intercept):
                raise InputError(
                    f'"{node}" never varies within a cluster of "{data.group}", so a random '
                    "intercept would fit it perfectly. Adjust for it, or leave it out."
                )

    def fit(self, batch: Batch) -> Fits:
        fits = Fits.zeros(len(batch.children))
        _fit_all(self.design, self.clusters, batch, self.bayes, fits)
        return fits

    def cost(self, children: Ints, parents: Ints) -> Floats:
        return self._timing.seconds(children, parents) * (6 if self.bayes else 1)

    def state_size(self, children: Ints, parents: Ints) -> Ints:
        return self._timing.parameters(children, parents)


@kernel
def _fit_all(design: Design, clusters: Clusters, batch: Batch, bayesian: bool, fits: Fits) -> None:
    for s, child in enumerate(batch.children):
        every = columns_of(design, batch.parents[s])
        kept = kept_columns(design, every, -1)[0]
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
    if len(clusters.sizes) >= design.n:  # Clusters of one row explain anything, but to no gain.
        left = kept_columns(design, columns, design.first[child])[1]
    else:
        left = independent_columns(clusters.within, columns, design.first[child])[1]
    return bool(left <= RANK_TOLERANCE**2 * design.n)


@kernel
def is_separated(
    design: Design, problem: ClusteredRegression, columns: Ints, x: Floats, information: Floats
) -> bool:
    """Whether a coefficient has run off to where no row informs it, or the clusters' odds have."""
    k, p = len(problem.modes), len(columns)
    if problem.model.traits.least_squares:
        return False
    products, lines = np.empty((p, p)), short_lines(design, columns, -1)
    for j in range(p):
        for m in range(j + 1):
            products[j, m] = dot(lines[j], lines[m]) / design.n
    plain, weighted, found = factor_of(products, p), factor_of(information, k * p), False
    for u in range(k * p):
        found |= weighted[u, u] < _UNINFORMED * plain[u % p, u % p]
    if problem.model.traits.log_odds:
        for a in range(k):
            found |= problem.units[a] * np.expm1(x[k * p + a]) > _RUNAWAY_VARIANCE
    return found
