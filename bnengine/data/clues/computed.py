"""Columns that are named as worked out from others, and whose values bear that out."""

import re
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from bnengine.arrays import Floats
from bnengine.data.profiling import words
from bnengine.data.profiling.profile import Profile
from bnengine.errors import listing

UNEXPLAINED = 1e-4
"""The share of a column's variance that rounding may leave unexplained."""

_GROUPING = re.compile(
    r".+(group|grp?|gp|cat|category|band|class|tertile|quartile|quintile|decile)"
)
_TRANSFORMED = re.compile(r"(?:log|ln|l|sqrt|c|z)[ ._]?(.{3,})", re.IGNORECASE)
_ROWS = 500
_MOST_SOURCES = 50
_MOST_SUMMED = 20
_MISPLACED = 0.01
_IN_A_GROUP = 3


def computed_columns(columns: Mapping[str, Profile]) -> dict[str, str]:
    """Each with the reason. Only a name can tell a sum from its terms, so others are not tried."""
    found: dict[str, str] = {}
    for name in sorted(columns):
        grouping = _GROUPING.fullmatch(words.phrase(name))
        transformed = _TRANSFORMED.fullmatch(name)
        origin = transformed[1] if transformed and transformed[1] in columns else None
        if not (grouping or origin or words.names_computed(name)):
            continue
        known = np.flatnonzero(~columns[name].missing)
        rows = known[:: len(known) // _ROWS + 1]
        numbers = {
            other: column.values[rows]
            for other, column in columns.items()
            if column.kind == "number" and other != name and other not in found
            if origin in (None, other) and (origin or len(columns) <= 4 * _MOST_SOURCES)
        }
        if sources := _sources(columns[name], columns[name].values[rows], numbers, bool(grouping)):
            found[name] = f"worked out from {listing(sources)}"
    return found


def whole_powers(logarithm: Floats, others: Floats) -> Floats | None:
    """The power of each of `others` in a product of several, from the logarithms of them all.

    A body mass index may be worked out before weight and height are rounded. The fit is then less
    than perfect, but the powers are whole numbers.
    """
    products = _products(logarithm, others)
    powers = np.linalg.lstsq(products[1:, 1:], products[0, 1:])[0].round().astype(float)
    recipe = np.append(1, -powers)
    fits = np.count_nonzero(powers) > 1 and recipe @ products @ recipe < 0.03 * products[0, 0]
    return powers if fits else None


def _sources(
    column: Profile, own: Floats, numbers: Mapping[str, Floats], grouping: bool
) -> Sequence[str]:
    # What was worked out is known only where its sources are.
    names = sorted(name for name, one in numbers.items() if np.isfinite(one).mean() > 0.98)
    if not names or len(own) < 20:
        return ()
    values = np.array([numbers[name] for name in names])
    complete = np.isfinite(values).all(axis=0) & np.isfinite(own)
    own, values = own[complete], values[:, complete]
    if len(own) < 20 or not np.ptp(own) or np.abs(values).max() > 1e100:
        return ()
    used = _grouped(own, values) if grouping or len(names) == 1 else []
    if not used and column.kind == "number" and len(names) <= min(_MOST_SOURCES, len(own) / 3):
        used = _summed(own, values) or _multiplied(own, values)
    return [names[at] for at in used]


def _products(own: Floats, others: Floats) -> Floats:
    terms = np.vstack([own, others])
    terms -= terms.mean(axis=1, keepdims=True)
    return np.asarray(np.einsum("ir,jr->ij", terms, terms))


def _summed(own: Floats, values: Floats) -> list[int]:
    products = _products(own, values)
    scale = np.sqrt(products.diagonal()) + 1e-150
    related = products / np.outer(scale, scale)
    slopes = np.linalg.lstsq(related[1:, 1:], related[0, 1:])[0]
    fits = 1 - slopes @ related[0, 1:] < UNEXPLAINED
    return np.flatnonzero(np.abs(slopes) > 0.01).tolist() if fits else []


def _multiplied(own: Floats, values: Floats) -> list[int]:
    positive = np.flatnonzero(values.min(axis=1) > 0)
    logs = np.log(values[positive])
    if len(positive) and (logged := _summed(own, logs)):
        return [int(positive[at]) for at in logged]
    powers = whole_powers(np.log(own), logs) if len(positive) > 1 and own.min() > 0 else None
    return [] if powers is None else positive[powers != 0].tolist()


def _grouped(own: Floats, values: Floats) -> list[int]:
    """The column, or else the two that are added, along which each of its values is one run."""
    order = np.argsort(own, kind="stable")
    starts = np.append(0, np.flatnonzero(np.diff(own[order])) + 1)
    pairs = combinations(range(len(values)) if len(values) <= _MOST_SUMMED else (), 2)
    options = [[at] for at in range(len(values))] + [list(pair) for pair in pairs]
    first, last = np.array([(one[0], one[-1]) for one in options]).T
    lines = (values[first] + values[last])[:, order]
    sizes = np.diff(starts, append=len(own))
    centres = np.add.reduceat(lines, starts, axis=1) / sizes
    between = (centres - lines.mean(axis=1, keepdims=True)) ** 2 @ sizes
    for at in np.flatnonzero(between > 0.4 * lines.var(axis=1) * len(own) + 1e-100):
        ranks = np.argsort(np.argsort(centres[at])).repeat(sizes)
        if len(own) < _IN_A_GROUP * len(sizes):  # Groups this small are runs along any column.
            rising = centres[at, -1] >= centres[at, 0]
            ranks = np.arange(len(sizes))[:: 1 if rising else -1].repeat(sizes)
        # Ties in the source go against the groups, so that a coarser column is no source.
        placed = ranks[np.lexsort((-ranks, lines[at]))]
        if np.mean(placed != np.sort(ranks)) <= _MISPLACED * len(options[at]) ** 3:
            return options[at]
    return []
