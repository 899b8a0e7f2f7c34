"""The proved best network, given every parent set that could be in it.

Cycles can form only inside a strong component of the arcs that those sets hold, so each component
is solved alone: by dynamic programming if it is small, and by integer programming if not.
"""

import numpy as np

from bnengine.arrays import Bools, Ints
from bnengine.search.choices import Choices
from bnengine.search.common import OutOfTimeError, parents_first, strong_components
from bnengine.search.exact import dynamic
from bnengine.search.heuristic import orderings
from bnengine.work import Progress, part

_NOT_WORTH_SPLITTING = 12
_SLOW_SECONDS = 0.4
_FEW_SETS = 20_000


def best_arcs(
    choices: Choices, known: Bools, effort: float, progress: Progress
) -> tuple[Bools, float]:
    """The best network found, never worse than `known`, and how much higher the best could be.

    That gap is 0 unless time ran out, or integer programming needed over `effort` seconds' work.
    """
    everything = [np.arange(choices.size)]
    small = choices.size <= _NOT_WORTH_SPLITTING
    groups = everything if small else strong_components(choices.candidates)
    places = np.argsort(parents_first(known))
    orders, gap, done = [], 0.0, 0
    for group in groups:
        if len(group) > 1:
            step = part(progress, done / choices.size, (done + len(group)) / choices.size)
            own = choices if len(groups) == 1 else choices.among(group)
            order, own_gap = _best_order(own, np.argsort(places[group]), effort, step)
            group, gap = group[order], gap + own_gap
        orders.append(group)
        done += len(group)
    return choices.arcs(choices.chosen(np.concatenate(orders))), gap


def _best_order(
    choices: Choices, order: Ints, effort: float, progress: Progress
) -> tuple[Ints, float]:
    if choices.size > dynamic.MOST_NODES:
        return _by_integer_programming(choices, order, effort, progress)
    gap = np.inf
    seconds = dynamic.cost(choices.size)[0]
    if seconds > _SLOW_SECONDS and len(choices.scores) < _FEW_SETS:
        # Usually much quicker at this size, and little is lost if it is not.
        order, gap = _by_integer_programming(choices, order, seconds / 3, part(progress, 0, 0.3))
    try:
        return (dynamic.best_order(choices, part(progress, 0.3, 1)) if gap else order), 0.0
    except OutOfTimeError:
        return order, min(gap, choices.ceiling - choices.total(order))


def _by_integer_programming(
    choices: Choices, order: Ints, effort: float, progress: Progress
) -> tuple[Ints, float]:
    from bnengine.search.exact.integer import prove  # HiGHS is slow to import, and seldom needed.

    # The better the network to beat, the shorter the proof.
    order = orderings.improve(choices, order, np.random.default_rng(0), part(progress, 0, 0.05))
    order, gap = prove(choices, order, effort, part(progress, 0.05, 1))
    return orderings.settled(choices, order), gap
