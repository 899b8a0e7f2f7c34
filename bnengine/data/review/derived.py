"""Columns that repeat others, or are worked out from them."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.data.column import Column

# Enough to tell; what shows among them is then confirmed on all the rows.
_ROWS = 5000
_UNEXPLAINED = 1e-4
_MOST_TERMS = 600


class Derived(NamedTuple):
    column: str
    sources: tuple[str, ...]


def derived_columns(columns: Mapping[str, Column]) -> list[Derived]:
    """Sums and copies, products and ratios, and rescalings or groupings that keep the order."""
    columns = dict(sorted(columns.items()))
    n_rows = len(next(iter(columns.values())).values)
    rows = np.linspace(0, n_rows - 1, min(n_rows, _ROWS)).astype(np.intp)
    some = {name: column.take(rows) for name, column in columns.items()}
    found: dict[frozenset[str], Derived] = {}
    for search in _sums, _products, _rankings:
        for suspect in search(some):
            names = frozenset([suspect.column, *suspect.sources])
            if any(known <= names for known in found):
                continue
            whole = {name: column for name, column in columns.items() if name in names}
            if n_rows <= _ROWS or any(search(whole)):
                found[names] = suspect
    return list(found.values())


def _sums(columns: Mapping[str, Column]) -> Iterator[Derived]:
    terms = sum(column.width for column in columns.values())
    designs = {
        name: column.design()
        for name, column in columns.items()
        if terms <= _MOST_TERMS or len(column.levels) <= 2
    }
    return _dependent(designs)


def _products(columns: Mapping[str, Column]) -> Iterator[Derived]:
    positive = {name: one for name, one in columns.items() if one.values.min() > 0}
    return _dependent({name: np.log(one.design()) for name, one in positive.items()})


def _dependent(designs: Mapping[str, Floats]) -> Iterator[Derived]:
    """The columns with a term that the terms before it all but determine."""
    owners = np.array([name for name, design in designs.items() for _ in design.T], object)
    if len(designs) < 2:
        return
    terms = np.hstack(list(designs.values()))
    varies = np.ptp(terms, axis=0) > 1e-100
    if varies.sum() < 2:
        return
    owners, centred = owners[varies], (terms - terms.mean(axis=0)).T[varies]
    unit = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    # einsum, because the threads that BLAS would wake spin on and hold up the other checks.
    # Gaussian elimination in order: each row ends as the term's regression on those before it.
    residual, recipe = np.einsum("ir,jr->ij", unit, unit), np.eye(len(owners))
    for term, owner in enumerate(owners):
        if residual[term, term] > _UNEXPLAINED:
            slopes = residual[term + 1 :, term] / residual[term, term]
            residual[term + 1 :, term:] -= np.outer(slopes, residual[term, term:])
            recipe[term + 1 :, : term + 1] -= np.outer(slopes, recipe[term, : term + 1])
            continue
        used = np.abs(recipe[term]) > 0.01
        sources = tuple(name for name in dict.fromkeys(owners[used]) if name != owner)
        # With few rows to a term, some combination fits by chance.
        if sources and len(terms) >= 3 * used.sum():
            yield Derived(owner, sources)


def _rankings(columns: Mapping[str, Column]) -> Iterator[Derived]:
    """A column that never falls, or never rises, along another; or its levels are runs of it."""
    names = [name for name, column in columns.items() if not column.constant]
    values = np.array([columns[name].values for name in names])
    sizes = np.array([len(columns[name].levels) for name in names])
    for position, source in enumerate(names):
        if sizes[position]:
            continue
        order = np.argsort(values[position])
        for other in _in_step(values, position, order, sizes):
            yield Derived(names[other], (source,))


def _in_step(values: Floats, source: int, order: Ints, sizes: Ints) -> list[int]:
    suspects = np.delete(np.arange(len(values)), source)
    for rows in order[:: len(order) // 50 + 1], order:
        steps = np.diff(values[np.ix_(suspects, rows)])
        tied = np.diff(values[source, rows]) == 0
        monotone = (steps >= 0).all(axis=1) | (steps <= 0).all(axis=1)
        in_runs = np.count_nonzero(steps, axis=1) < sizes[suspects]
        suspects = suspects[(monotone | in_runs) & ~steps[:, tied].any(axis=1)]
    # A handful of events can fall at one end by chance.
    commonest = [np.unique(values[other], return_counts=True)[1].max() for other in suspects]
    return [
        int(one) for one, most in zip(suspects, commonest, strict=True) if len(order) - most > 5
    ]
