"""Annealing over orderings where each node has few candidate parents.

Only a node's place among its candidates, and among those that have it as one, matters. So nodes
have positions on a line, and a move costs the same however many other nodes there are.
"""

from typing import NamedTuple

import numpy as np

from bnengine.arrays import Bools, Floats, Ints
from bnengine.compiled import inner, kernel
from bnengine.scores.cache.score_cache import TIE
from bnengine.search.choices import Choices
from bnengine.search.common import component_leaders, parents_first
from bnengine.work import Progress

_HEATS = (0.1, 0.3, 0.03)
"""Each cooling's first temperature, as a share of what an average node gains from its parents."""
_COLDEST, _FROZEN = 0.3, 1e-5
_COOLING = np.linspace(0, 1, 24).reshape(3, 8)


class _Links(NamedTuple):
    """Node v's neighbours are `other[first[v] : first[v + 1]]`, and have its bits in that order.

    Attributes:
        own_bit: for each of those entries, v's bit among the neighbour's neighbours.
        starts, scores: as in `Choices`.
        masks: [set, word], its parents as bits.
    """

    first: Ints
    other: Ints
    own_bit: Ints
    starts: Ints
    scores: Floats
    masks: Ints


def anneal(choices: Choices, order: Ints, rng: np.random.Generator, progress: Progress) -> Bools:
    """The best network from several coolings, each from the best so far."""
    links, best = _links(choices), choices.chosen(order)
    worth = (choices.scores[choices.starts[:-1]] - choices.scores[choices.starts[1:] - 1]).mean()
    for run, heat in enumerate(_HEATS):
        progress(run / len(_HEATS), "Searching over orderings")
        order = parents_first(choices.arcs(best))
        hottest = max(heat * worth, _COLDEST)
        temperatures = hottest * (_COLDEST / hottest) ** _COOLING
        temperatures[-1, -3:] = _FROZEN
        for stage in temperatures:
            # Afresh, since each move halves a gap between positions.
            positions = np.argsort(order).astype(float)
            _sweep(links, positions, stage, rng.random((len(stage), choices.size, 2)))
            order = np.argsort(positions, kind="stable")
        best = _better_parts(choices, best, choices.chosen(order))
    return choices.arcs(best)


def _better_parts(choices: Choices, old: Ints, new: Ints) -> Ints:
    """A cooling gains in one part of a large network and loses in another, so take the gains.

    Only within a strong component of the two networks' arcs could a mixture have a cycle.
    """
    parts = component_leaders(choices.arcs(np.append(old, new)))
    gains = np.bincount(parts, choices.scores[new] - choices.scores[old])
    return np.where(gains[parts] > TIE, new, old)


def _links(choices: Choices) -> _Links:
    linked = choices.candidates | choices.candidates.T
    node, other = np.nonzero(linked)
    first = np.searchsorted(node, np.arange(choices.size + 1))
    bit = np.zeros(linked.shape, np.int64)
    bit[node, other] = np.arange(len(node)) - first[node]
    masks = np.zeros((len(choices.scores), 1 + bit.max() // 64), np.int64)
    for parents in choices.parents.T:
        rows = np.flatnonzero(parents >= 0)
        word, place = np.divmod(bit[choices.children[rows], parents[rows]], 64)
        masks[rows, word] |= 1 << place
    return _Links(first, other.copy(), bit[other, node], choices.starts, choices.scores, masks)


@kernel
def _sweep(links: _Links, positions: Floats, temperatures: Floats, draws: Floats) -> None:
    """Move each node once at each temperature. `later` marks each node's later neighbours."""
    size = len(positions)
    later = np.zeros((size, links.masks.shape[1]), np.int64)
    for node in range(size):
        for bit in range(links.first[node + 1] - links.first[node]):
            _mark(
                later[node], bit, positions[links.other[links.first[node] + bit]] > positions[node]
            )
    ranked, values = np.empty(size, np.int64), np.empty(size + 1)
    for sweep in range(len(temperatures)):
        for node in range(size):
            count = links.first[node + 1] - links.first[node]
            if count:
                bits, chances = ranked[:count], values[: count + 1]
                _rank(links.other[links.first[node] :], positions, bits)
                _value_ranks(links, later, node, bits, chances)
                rank = _draw(chances, temperatures[sweep], draws[sweep, node, 0])
                _place(links, later, positions, node, bits, rank, draws[sweep, node, 1])


@inner
def _rank(others: Ints, positions: Floats, bits: Ints) -> None:
    """Fill in a node's neighbours from first to last, by insertion."""
    for bit in range(len(bits)):
        rank = bit
        while rank and positions[others[bits[rank - 1]]] > positions[others[bit]]:
            bits[rank], rank = bits[rank - 1], rank - 1
        bits[rank] = bit


@inner
def _value_ranks(links: _Links, later: Ints, node: int, bits: Ints, values: Floats) -> None:
    """The total score, less a constant, with `node` after none, one or more of its neighbours.

    From last to first, it can only lose parents and they can only gain one.
    """
    for word in range(later.shape[1]):
        later[node, word] = 0
    row, gained = links.starts[node], 0.0
    values[-1] = links.scores[row]
    for rank in range(len(bits) - 1, -1, -1):
        link = links.first[node] + bits[rank]
        other, own_bit = links.other[link], links.own_bit[link]
        _mark(later[node], bits[rank], True)
        row = _first_possible(links, node, later[node], row) if row >= 0 else row
        _mark(later[other], own_bit, False)
        within = _first_possible(links, other, later[other], links.starts[other])
        _mark(later[other], own_bit, True)
        without = _first_possible(links, other, later[other], within)
        if without >= 0:
            gained += links.scores[within] - links.scores[without]
        else:  # It is a required parent of the other.
            for after in range(rank + 1, len(values)):
                values[after] = -np.inf
        values[rank] = links.scores[row] + gained if row >= 0 else -np.inf


@inner
def _draw(values: Floats, temperature: float, uniform: float) -> int:
    top, total, rank = -np.inf, 0.0, 0
    for i in range(len(values)):
        top = max(top, values[i])
    for i in range(len(values)):
        shortfall = (top - values[i]) / temperature
        values[i] = total = total + (np.exp(-shortfall) if shortfall < 20 else 0.0)
    while values[rank] <= uniform * total and rank < len(values) - 1:
        rank += 1
    return rank


@inner
def _place(
    links: _Links, later: Ints, positions: Floats, node: int, bits: Ints, rank: int, uniform: float
) -> None:
    """Put `node` after `rank` of its neighbours."""
    others, own_bits = links.other[links.first[node] :], links.own_bit[links.first[node] :]
    room = len(positions) / 4
    low = positions[others[bits[rank - 1]]] if rank else positions[others[bits[0]]] - room
    high = positions[others[bits[rank]]] if rank < len(bits) else low + room
    positions[node] = low + (0.25 + uniform / 2) * (high - low)
    for i in range(len(bits)):
        _mark(later[node], bits[i], i >= rank)
        _mark(later[others[bits[i]]], own_bits[bits[i]], i < rank)


@inner
def _mark(words: Ints, bit: int, on: bool) -> None:
    mask = 1 << (bit & 63)
    words[bit >> 6] = words[bit >> 6] | mask if on else words[bit >> 6] & ~mask


@inner
def _first_possible(links: _Links, node: int, later: Ints, start: int) -> int:
    """The node's best set from row `start` on that has no parent among the `later`, or -1."""
    for row in range(start, links.starts[node + 1]):
        clash = links.masks[row, 0] & later[0]
        if not clash:
            for word in range(1, len(later)):
                clash |= links.masks[row, word] & later[word]
            if not clash:
                return row
    return -1
