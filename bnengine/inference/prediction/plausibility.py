"""Whether the network has anything to say about people with these values."""

import math
from collections.abc import Iterator, Mapping

from bnengine.errors import InputError, listing
from bnengine.inference.prediction.local import Local
from bnengine.inference.prediction.particles import Evidence, in_order, weigh
from bnengine.inference.prediction.summaries import quantiles

_PARTICLES = 4096
_UNUSUAL, _ABSURD = 6.0, 20.0
"""How far the log-likelihood may fall below a typical one: 3.7 and 6.5 SDs of one measurement."""
_EXPECTED_TOGETHER = 10
_USUAL = 0.001, 0.999


def too_unlikely(names: object) -> InputError:
    return InputError(
        f"The values given for {names} are impossible or extremely unlikely in this network, so "
        "it has no answer. Check their units, or give fewer or less extreme ones."
    )


def cautions(
    locals: Mapping[str, Local],
    people: int,
    given: Mapping[str, float],
    do: Mapping[str, float],
    log_likelihood: float,
) -> Iterator[str]:
    """`log_likelihood` is that of the `given` values, and `people` the size of the study.

    Raises:
        InputError: the values are beyond anything that the study can speak for.
    """
    numbers = [name for name in do if not locals[name].model.levels]
    order = in_order(locals, [*given, *numbers])
    if not order:
        return
    finals = [name for name in order if locals[name].final]
    usual = weigh(locals, order, Evidence(1, {}, (), {}), _PARTICLES, finals)
    weights = usual.weights()[0]
    typical = apart = 0.0
    for name in given.keys() - finals:
        local, state = locals[name], usual.state(name)
        typical += float(weights @ local.logpdf(usual.columns[name].values, state))
        if local.model.levels:
            apart += math.log(max(float(weights @ local.mean(state)[:, int(given[name])]), 1e-300))

    surprise, names = typical - log_likelihood, listing(given)
    if not surprise < _ABSURD + len(given):
        raise too_unlikely(names)
    counted = all(locals[name].model.levels for name in given) and not finals
    nobody = counted and log_likelihood < -math.log(people)
    if nobody and people * math.exp(apart) > _EXPECTED_TOGETHER:
        raise InputError(
            f"The values given for {names} are impossible, or nearly so, in this network: each is "
            "common enough, but not even one person in the study would have them together with "
            "the rest of what is set. Change or remove one."
        )
    if nobody or surprise > _UNUSUAL + len(given) / 2:
        yield (
            f"The values given for {names} are very unlikely, so the answer rests on the form of "
            "the models more than on people who had them."
        )
    for name in numbers:
        low, high = quantiles(usual.columns[name].values, weights, _USUAL)
        if not low <= do[name] <= high:
            yield f'"{name}" is set beyond its usual range, so the answer is an extrapolation.'
