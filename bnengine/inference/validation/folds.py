"""Dealing the people of a study out into folds."""

from typing import NamedTuple

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.data.dataset import Dataset
from bnengine.errors import InputError


class Groups(NamedTuple):
    """Rows that belong together, and what one such group is called."""

    name: str
    of_row: Ints


def groups_of(data: Dataset) -> Groups | None:
    units = data.units.of_row if data.psu and data.units else None
    named = {"cluster": data.clusters, "matched set": data.sets, "PSU": units}
    return next((Groups(name, one) for name, one in named.items() if one is not None), None)


def deal(data: Dataset, node: str, folds: int, rng: np.random.Generator) -> Floats:
    """[fold, stored row]: how many of the row's people the fold holds.

    Single people are dealt out in turn by their outcome, so that the folds are alike in it.
    """
    column, groups = data.columns[node], groups_of(data)
    people = np.ones(data.n_stored) if data.frequencies is None else data.frequencies
    if groups:
        which = np.unique(groups.of_row, return_inverse=True)[1]
        # Those in which the node has values come first, so that each fold gets some.
        known = np.bincount(which, ~column.missing) > 0
        folds = min(folds, int(known.sum()))
        fold_of = np.argsort(np.lexsort([rng.random(len(known)), ~known])) % folds
        held = (fold_of[which] == np.arange(folds)[:, None]) * people
    else:
        folds = min(folds, round(people[~column.missing].sum()))
        kinds = column.values if column.levels or column.times is not None else column.missing
        order = np.lexsort([rng.random(len(people)), kinds])
        ends = people[order].cumsum()
        turns = np.arange(folds)[:, None]
        held = np.zeros((folds, len(people)))
        held[:, order] = np.diff((np.append(0, ends) - turns - 1) // folds, axis=1)
    if folds < 2:
        raise InputError(f'"{node}" has values in too few rows or clusters to cross-validate.')
    return np.asarray(held)
