"""A search over orderings of the nodes (Teyssier and Koller 2005).

Moving one node to another place can turn many arcs at once, which single-arc moves cannot. All
its places are valued together, and one is drawn at a temperature that falls.
"""

from contextlib import suppress

import numpy as np

from bnengine.arrays import Bools, Floats, Ints
from bnengine.compiled import kernel
from bnengine.scores.cache.score_cache import TIE
from bnengine.search.choices import Choices, last_place, places_in
from bnengine.search.common import OutOfTimeError
from bnengine.work import Progress

_HEATS = (0.01, 0.1, 0.03, 0.3, 0.003, 0.1)
"""Each cooling's first temperature, as a share of what an average node gains from its parents."""
_COLDEST = 0.2
_SWEEPS = 150
_SETS_PER_CALL = 2e7


def improve(choices: Choices, order: Ints, rng: np.random.Generator, progress: Progress) -> Ints:
    """The best ordering passed in several coolings, each from the best so far."""
    best = order.copy()
    worth = choices.scores[choices.starts[:-1]] - choices.scores[choices.starts[1:] - 1]
    reads = np.diff(choices.starts) @ (1 + choices.candidates.sum(axis=1)) + choices.size**2
    stride = max(int(_SETS_PER_CALL / reads), 1)
    with suppress(OutOfTimeError):
        for run, heat in enumerate(_HEATS):
            order, lead = best.copy(), 0.0
            temperatures = np.geomspace(max(heat * worth.mean(), _COLDEST), _COLDEST, _SWEEPS)
            for first in range(0, _SWEEPS, stride):
                progress((run + first / _SWEEPS) / len(_HEATS), "Searching over orderings")
                stage = temperatures[first : first + stride]
                draws = rng.random((len(stage), choices.size))
                lead = _sweep(*_arrays(choices), order, best, lead, stage, draws)
    return best


def settled(choices: Choices, order: Ints) -> Ints:
    """Break ties as dynamic programming does: each last place goes to the last name it can."""
    order, arrays = order.copy(), _arrays(choices)
    places, values = places_in(order), np.empty(choices.size)
    for place in range(choices.size - 1, 0, -1):
        for node in sorted(order[: place + 1].tolist(), reverse=True):
            _value_places(*arrays, places, node, values)
            if values[place] >= values[places[node]] - TIE:
                _move(order, places, node, place)
                break
    return order


def _arrays(choices: Choices) -> tuple[Ints, Ints, Floats, Bools]:
    return choices.starts, choices.parents, choices.scores, choices.candidates


@kernel
def _sweep(
    starts: Ints,
    parents: Ints,
    scores: Floats,
    candidates: Bools,
    order: Ints,
    best: Ints,
    lead: float,
    temperatures: Floats,
    draws: Floats,
) -> float:
    """Move each node once at each temperature. `lead` is how far `order` scores above `best`."""
    size = len(order)
    places, values, chances = places_in(order), np.empty(size), np.empty(size)
    for sweep in range(len(temperatures)):
        for node in range(size):
            _value_places(starts, parents, scores, candidates, places, node, values)
            top, total, chance = -np.inf, 0.0, 0.0
            for place in range(size):
                top = max(top, values[place])
            for place in range(size):
                if place == 0 or values[place] != values[place - 1]:
                    chance = np.exp((values[place] - top) / temperatures[sweep])
                total += chance
                chances[place] = total
            place = 0
            while chances[place] <= draws[sweep, node] * total and place < size - 1:
                place += 1
            lead += values[place] - values[places[node]]
            _move(order, places, node, place)
            if lead > TIE:
                lead = 0.0
                for place in range(size):
                    best[place] = order[place]
    return lead


@kernel
def _value_places(
    starts: Ints,
    parents: Ints,
    scores: Floats,
    candidates: Bools,
    places: Ints,
    node: int,
    values: Floats,
) -> None:
    """The total score, less a constant, with `node` moved to each place in turn."""
    size, home = len(values), places[node]
    filled = size
    for row in range(starts[node], starts[node + 1]):
        last = last_place(parents, row, places)
        earliest = last + 1 if last < home else last
        while filled > earliest:
            filled -= 1
            values[filled] = scores[row]
        if filled == 0:
            break
    values[:filled] = -np.inf

    # What each other node loses once `node` comes after it, and so cannot be its parent.
    for other in range(size):
        if candidates[other, node]:
            row, end, own = starts[other], starts[other + 1], places[other]
            places[node] = -1
            while last_place(parents, row, places) >= own:
                row += 1
            with_node = scores[row]
            places[node] = size
            while row < end and last_place(parents, row, places) >= own:
                row += 1
            loss = with_node - scores[row] if row < end else np.inf
            if loss > 0:
                for place in range(own + 1 if own < home else own, size):
                    values[place] -= loss
    places[node] = home


@kernel
def _move(order: Ints, places: Ints, node: int, place: int) -> None:
    step = 1 if place > places[node] else -1
    for vacant in range(places[node], place, step):
        order[vacant] = order[vacant + step]
        places[order[vacant]] = vacant
    order[place], places[node] = node, place
