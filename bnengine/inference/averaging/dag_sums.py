"""Sums over all DAGs in 3^n steps, by inclusion and exclusion on the sinks (Tian and He 2009).

Sets of nodes are bit masks. `sums[within, node]` is the log of the total weight of the node's
parent sets inside `within`. Weights span far more than a float can hold, so each is split into a
mantissa and a power of two. Every term of the alternating sums counts a subset of the DAGs that
the sum itself counts, so cancellation costs at most 3^n roundings of a probability.
"""

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import kernel
from bnengine.models.base import bit_masks
from bnengine.work import Progress, silent

_NO_WEIGHT = -(2**55)  # The exponent of zero. Many of them can be added without overflow.
_HEADROOM = 64  # Rounding can lift a term's exponent a little above that of its sum.
_POWERS = np.append(2.0 ** np.arange(_HEADROOM, -500, -1), 0.0)
_STRIDE = 256


def exact_probabilities(
    n_nodes: int, children: Ints, parents: Ints, scores: Floats, progress: Progress = silent
) -> Floats:
    """P(parent → child), indexed [child, parent], where a DAG weighs exp(sum of its scores)."""
    masks = bit_masks(parents)
    best = np.full(n_nodes, -np.inf)
    np.maximum.at(best, children, scores)
    sums = np.full((1 << n_nodes, n_nodes), -np.inf)
    sums[masks, children] = scores - best[children]
    for bit in range(n_nodes):
        progress(0.1 * bit / n_nodes, "Adding up parent sets")
        add_subsets(sums, bit)

    scale = scales(sums)
    inner, outer, chances = np.zeros(len(sums)), np.zeros(len(sums)), np.zeros_like(sums)
    starts = range(0, len(sums), _STRIDE)
    work = 0.5 ** np.bitwise_count(np.array(starts)).astype(float)
    done = work.cumsum() / work.sum()
    for start, share in zip(starts, done, strict=True):
        progress(0.1 + 0.4 * share, "Summing over all networks")
        sum_upwards(sums, scale, inner, start, start + _STRIDE)
    for start, share in zip(starts[::-1], done[::-1], strict=True):
        progress(1.0 - 0.5 * share, "Summing over all networks")
        sum_downwards(sums, scale, inner, outer, chances, start, start + _STRIDE)
    return _arc_chances(sums, chances).clip(0.0, 1.0)


@kernel
def add_subsets(sums: Floats, bit: int) -> None:
    """One step of the zeta transform, in logarithms."""
    for within in range(len(sums)):
        if within >> bit & 1:
            for node in range(sums.shape[1]):
                if not within >> node & 1:
                    without = sums[within ^ 1 << bit, node]
                    sums[within, node] = np.logaddexp(sums[within, node], without)


@kernel
def _exponent(log_weight: float) -> int:
    return int(np.floor(log_weight / np.log(2.0))) if log_weight > -np.inf else _NO_WEIGHT


@kernel
def scales(sums: Floats) -> Ints:
    """For each set of nodes, a power of two near the total weight of the DAGs on it."""
    scale = np.full(len(sums), 64 * _NO_WEIGHT)
    scale[0] = 0
    for nodes in range(1, len(sums)):
        for sink in range(sums.shape[1]):
            if nodes >> sink & 1:
                rest = nodes ^ 1 << sink
                scale[nodes] = max(scale[nodes], scale[rest] + _exponent(sums[rest, sink]))
    return scale


@kernel
def _sink_terms(
    sums: Floats, scale: Ints, base: int, terms: Floats, powers: Ints, unions: Ints
) -> int:
    """The signed, scaled weight of each set of sinks that can be put on top of the set `base`.

    Bit i of a position stands for the i-th node outside `base`. Returns how many there are.
    """
    terms[0], powers[0], unions[0] = -1.0, scale[base], base
    count = 1
    for node in range(sums.shape[1]):
        if not base >> node & 1:
            power = _exponent(sums[base, node])
            mantissa = np.exp(sums[base, node] - power * np.log(2.0))
            more_terms, more_powers, more_unions = terms[count:], powers[count:], unions[count:]
            for position in range(count):
                more_terms[position] = -mantissa * terms[position]
                more_powers[position] = powers[position] + power
                more_unions[position] = unions[position] | 1 << node
            count *= 2
    for position in range(count):
        drop = scale[unions[position]] - powers[position] + _HEADROOM
        terms[position] *= _POWERS[min(drop, len(_POWERS) - 1)]
    return count


@kernel
def sum_upwards(sums: Floats, scale: Ints, inner: Floats, start: int, stop: int) -> None:
    """`inner[nodes]` becomes the scaled weight of all DAGs on `nodes`. Call from 0 upwards."""
    terms, powers, unions = np.empty(len(sums)), np.empty_like(scale), np.empty_like(scale)
    inner[0] = 1.0
    for base in range(start, min(stop, len(sums))):
        weight = inner[base]
        if weight > 0:
            for position in range(1, _sink_terms(sums, scale, base, terms, powers, unions)):
                inner[unions[position]] += weight * terms[position]


@kernel
def sum_downwards(
    sums: Floats, scale: Ints, inner: Floats, outer: Floats, chances: Floats, start: int, stop: int
) -> None:
    """`chances[nodes, node]` becomes P(`nodes` are exactly the non-descendants of `node`).

    `inner * outer` is the probability that no arc enters a set. Call from the top downwards.
    """
    terms, powers, unions = np.empty(len(sums)), np.empty_like(scale), np.empty_like(scale)
    outer[-1] = 1.0 / inner[-1]
    for base in range(min(stop, len(sums) - 1) - 1, start - 1, -1):
        if inner[base] <= 0:
            continue
        count = _sink_terms(sums, scale, base, terms, powers, unions)
        terms[0] = 0.0
        for position in range(1, count):
            terms[position] *= outer[unions[position]]
        # The upper half are the terms with the last node among the sinks. Fold it onto the lower.
        for node in range(sums.shape[1] - 1, -1, -1):
            if not base >> node & 1:
                count //= 2
                upper, total = terms[count:], 0.0
                for position in range(count):
                    total += upper[position]
                    terms[position] += upper[position]
                chances[base, node] = inner[base] * total
        outer[base] = terms[0]


@kernel
def _arc_chances(sums: Floats, chances: Floats) -> Floats:
    """Given its non-descendants, a node picks its parents among them regardless of the rest."""
    n_nodes = sums.shape[1]
    arcs = np.zeros((n_nodes, n_nodes))
    for within in range(len(sums)):
        for child in range(n_nodes):
            if chances[within, child] > 0:
                for parent in range(n_nodes):
                    if within >> parent & 1:
                        absent = sums[within ^ 1 << parent, child] - sums[within, child]
                        arcs[child, parent] -= chances[within, child] * np.expm1(absent)
    return arcs
