"""The bootstrap's ways of drawing another data set from the one at hand."""

import numpy as np

from bnengine.data.dataset import Dataset


def resample_rows(data: Dataset, rng: np.random.Generator) -> Dataset:
    """Draw people with replacement. Repeats become frequencies, so a third fewer rows are fitted."""
    counts = np.ones(data.n_stored) if data.frequencies is None else data.frequencies
    drawn = rng.multinomial(data.n_rows, counts / counts.sum())
    rows = np.flatnonzero(drawn)
    return data.resampled(rows, frequencies=drawn[rows].astype(float))


def resample_clusters(data: Dataset, rng: np.random.Generator) -> Dataset:
    """Draw whole clusters. One drawn twice is two clusters, each with an intercept of its own."""
    assert data.clusters is not None
    sizes = np.bincount(data.clusters)
    members = np.split(np.argsort(data.clusters, kind="stable"), sizes.cumsum()[:-1])
    drawn = rng.integers(len(sizes), size=len(sizes))
    rows = np.concatenate([members[cluster] for cluster in drawn])
    return data.resampled(rows, clusters=np.arange(len(drawn)).repeat(sizes[drawn]))


def reweight(data: Dataset, rng: np.random.Generator) -> Dataset:
    """Rubin's Bayesian bootstrap: a flat Dirichlet weight for each person, or for each cluster."""
    if data.clusters is not None:
        weights = rng.exponential(size=data.clusters.max() + 1)[data.clusters]
    else:
        people = np.ones(data.n_stored) if data.frequencies is None else data.frequencies
        weights = rng.gamma(people) / people
    if data.relative_weights is not None:
        weights *= data.relative_weights
    return data.resampled(np.arange(data.n_stored), relative_weights=weights)
