"""The bootstrap's ways of drawing another data set from the one at hand."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.data.dataset import Dataset


def resample(data: Dataset, rng: np.random.Generator) -> Dataset:
    """Draw with replacement what the study drew: people, clusters, matched sets or PSUs."""
    if data.units:
        return _of_sampling_units(data, rng)
    if data.clusters is not None or data.sets is not None:
        return _of_groups(data, lambda count: rng.integers(count, size=count))
    people = np.ones(data.n_stored) if data.frequencies is None else data.frequencies
    # The numbers of cases and of controls were chosen, and stay.
    kinds = (
        data.columns[data.case_control].codes if data.case_control else np.zeros(len(people), int)
    )
    drawn = np.zeros(len(people))
    for kind in range(kinds.max() + 1):
        own = people[kinds == kind]
        drawn[kinds == kind] = rng.multinomial(round(own.sum()), own / own.sum())
    return _counted(data, drawn)


def reweight(data: Dataset, rng: np.random.Generator) -> Dataset:
    grouped = data.clusters is not None or data.sets is not None
    return reweight_groups(data, rng) if grouped else reweight_rows(data, rng)


def reweight_rows(data: Dataset, rng: np.random.Generator) -> Dataset:
    """Rubin's Bayesian bootstrap: a flat Dirichlet weight for each person."""
    people = np.ones(data.n_stored) if data.frequencies is None else data.frequencies
    weights = rng.gamma(people) / people
    if data.relative_weights is not None:
        weights *= data.relative_weights
    return data.resampled(np.arange(data.n_stored), relative_weights=weights)


def reweight_groups(data: Dataset, rng: np.random.Generator) -> Dataset:
    """A flat Dirichlet weight for each cluster or set, rounded at random to a number of copies.

    Weights on its rows would leave each cluster one intercept, and so its full say in comparisons
    between clusters: arcs that rest on those would seem far surer than they are.
    """

    def draw(count: int) -> Ints:
        edges = count * rng.dirichlet(np.ones(count)).cumsum()[:-1]
        return np.searchsorted(edges, np.arange(count) + rng.random())

    return _of_groups(data, draw)


def _of_groups(data: Dataset, draw: Callable[[int], Ints]) -> Dataset:
    """A cluster or set that is drawn twice is two of them, each with an intercept of its own."""
    name = "sets" if data.clusters is None else "clusters"
    groups: Ints = getattr(data, name)
    sizes = np.bincount(groups)
    members = np.split(np.argsort(groups, kind="stable"), sizes.cumsum()[:-1])
    drawn = draw(len(sizes))
    rows = np.concatenate([members[group] for group in drawn])
    renumbered: dict[str, Any] = {name: np.arange(len(drawn)).repeat(sizes[drawn])}
    return data.resampled(rows, **renumbered)


def _of_sampling_units(data: Dataset, rng: np.random.Generator) -> Dataset:
    """In each stratum, one PSU fewer than it has, as Rao and Wu do, and one of those once more.

    Drawing them all would halve the variance of a stratum with two.
    """
    assert data.units is not None
    strata = data.units.strata
    counts = np.zeros(len(strata))
    for members in np.split(np.argsort(strata, kind="stable"), np.bincount(strata).cumsum()[:-1]):
        drawn = rng.choice(members, max(len(members) - 1, 1))
        np.add.at(counts, [*drawn, drawn[0]][: len(members)], 1)
    return _counted(data, counts[data.units.of_row])


def _counted(data: Dataset, counts: Floats) -> Dataset:
    """Repeats become frequencies, which leaves a third fewer rows to fit."""
    rows = np.flatnonzero(counts)
    return data.resampled(rows, frequencies=counts[rows])
