"""The bootstrap's ways of drawing another data set from the one at hand."""

from collections.abc import Callable

import numpy as np

from bnengine.arrays import Ints
from bnengine.data.dataset import Dataset


def resample_rows(data: Dataset, rng: np.random.Generator) -> Dataset:
    """Draw people with replacement. Repeats become frequencies: a third fewer rows to fit."""
    counts = np.ones(data.n_stored) if data.frequencies is None else data.frequencies
    drawn = rng.multinomial(data.n_rows, counts / counts.sum())
    rows = np.flatnonzero(drawn)
    return data.resampled(rows, frequencies=drawn[rows].astype(float))


def reweight_rows(data: Dataset, rng: np.random.Generator) -> Dataset:
    """Rubin's Bayesian bootstrap: a flat Dirichlet weight for each person."""
    people = np.ones(data.n_stored) if data.frequencies is None else data.frequencies
    weights = rng.gamma(people) / people
    if data.relative_weights is not None:
        weights *= data.relative_weights
    return data.resampled(np.arange(data.n_stored), relative_weights=weights)


def resample_clusters(data: Dataset, rng: np.random.Generator) -> Dataset:
    """Draw whole clusters with replacement."""
    return _of_clusters(data, lambda count: rng.integers(count, size=count))


def reweight_clusters(data: Dataset, rng: np.random.Generator) -> Dataset:
    """A flat Dirichlet weight for each cluster, rounded at random to a number of copies.

    Weights on its rows would leave each cluster one intercept, and so its full say in comparisons
    between clusters: arcs that rest on those would seem far surer than they are.
    """

    def draw(count: int) -> Ints:
        edges = count * rng.dirichlet(np.ones(count)).cumsum()[:-1]
        return np.searchsorted(edges, np.arange(count) + rng.random())

    return _of_clusters(data, draw)


def _of_clusters(data: Dataset, draw: Callable[[int], Ints]) -> Dataset:
    """A cluster that is drawn twice is two clusters, each with an intercept of its own."""
    assert data.clusters is not None
    sizes = np.bincount(data.clusters)
    members = np.split(np.argsort(data.clusters, kind="stable"), sizes.cumsum()[:-1])
    drawn = draw(len(sizes))
    rows = np.concatenate([members[cluster] for cluster in drawn])
    return data.resampled(rows, clusters=np.arange(len(drawn)).repeat(sizes[drawn]))
