"""Which values of a parent an effect compares, and in what words."""

import math
from collections.abc import Iterator
from numbers import Real
from typing import NamedTuple

import numpy as np

from bnengine.data.dataset import Dataset
from bnengine.errors import InputError
from bnengine.families import FAMILIES
from bnengine.inference.direct.units import Scale, number, percentiles
from bnengine.terms import Indicators, Logarithm, Spline, Term, ZeroAndLogarithm

FOLD = "fold"


class Step(NamedTuple):
    """The change in a numeric parent that an effect is given for.

    >>> Step(10, "years")
    Step(size=10, unit='years')

    Args:
        size: in the variable's own units, or in log units after a log recode.
        unit: its name. For a log-normal or two-part variable, "fold" makes `size` a factor.
    """

    size: float = 1.0
    unit: str = ""


NO_STEP = Step(np.nan)


class Comparison(NamedTuple):
    """`low` and `high` are as the models have them."""

    words: str
    low: float
    high: float
    step: Step = NO_STEP


def versus(level: str, reference: str) -> str:
    return f"{level} vs {reference}"


def is_multiplied(data: Dataset, name: str) -> bool:
    """Whether its family makes it a parent by its logarithm."""
    return isinstance(data.columns[name].term(name), Logarithm | ZeroAndLogarithm)


def standard_deviation(data: Dataset, name: str) -> float:
    """On the scale on which it is a parent."""
    values, multiplied = data.columns[name].values, is_multiplied(data, name)
    rows = values > (0 if multiplied else -np.inf)
    values, weights = np.log(values[rows]) if multiplied else values[rows], data.row_weights[rows]
    squares = weights @ (values - np.average(values, weights=weights)) ** 2
    return math.sqrt(squares / max(weights.sum() - 1, 1))


def usual_step(data: Dataset, name: str) -> Step:
    """A doubling on a log scale, and otherwise the power of ten that is nearest the spread."""
    if Scale.of(data, name).logged:
        return Step(math.log(2))
    if is_multiplied(data, name):
        return Step(2.0, FOLD)
    size = 10.0 ** math.floor(math.log10(2 * standard_deviation(data, name) or 1))
    return Step(max(size, 1.0) if FAMILIES[data.columns[name].family].count else size)


def sd_step(data: Dataset, name: str) -> Step:
    size = standard_deviation(data, name)
    return Step(math.exp(size), FOLD) if is_multiplied(data, name) else Step(size)


def comparisons(data: Dataset, term: Term, step: Step | None) -> Iterator[Comparison]:
    name, levels = term.name, data.columns[term.name].levels
    if isinstance(term, Indicators):
        yield from (
            Comparison(versus(one, levels[0]), 0, code) for code, one in enumerate(levels) if code
        )
    elif levels:
        yield Comparison("per level", 0, 1)
    else:
        yield from _of_number(data, name, isinstance(term, Spline), step)


def settings(data: Dataset, name: str) -> list[tuple[str, float]]:
    """The values of a variable at which an effect that it modifies is given, in words and coded."""
    if levels := data.columns[name].levels:
        return [(level, float(code)) for code, level in enumerate(levels)]
    values = np.unique(percentiles(data, name, [0.25, 0.75]))
    return list(
        zip(map(number, values), Scale.of(data, name).to_model(values).tolist(), strict=True)
    )


def typical(data: Dataset, name: str) -> float:
    """The reference level, or the median."""
    if data.columns[name].levels:
        return 0.0
    return float(Scale.of(data, name).to_model(percentiles(data, name, [0.5]))[0])


def _of_number(data: Dataset, name: str, curved: bool, step: Step | None) -> Iterator[Comparison]:
    if step and (not isinstance(step.size, Real) or not 0 < step.size < math.inf):
        raise InputError(f'The step for "{name}" must be a number above 0, but is {step.size}.')
    scale, multiplied = Scale.of(data, name), is_multiplied(data, name)
    chosen = step or usual_step(data, name)
    if not curved and not multiplied:
        yield Comparison(
            _per(chosen, standard_deviation(data, name), scale.logged), 0, chosen.size, chosen
        )
        return
    low, middle, high = percentiles(data, name, [0.1, 0.5, 0.9], 0 if multiplied else -np.inf)
    unit = f" {chosen.unit}" if chosen.unit not in ("", FOLD) and not scale.logged else ""
    if data.columns[name].width > 1:
        yield Comparison(versus(number(middle), "0") + unit, 0, middle)
    if not curved and chosen.unit == FOLD:
        words = "per doubling" if chosen.size == 2 else f"per {chosen.size:.3g}-fold rise"
        yield Comparison(words, 1, chosen.size, chosen)
        return
    if step and (step.unit == FOLD or scale.logged):
        factor = math.exp(step.size) if scale.logged else step.size
        low, high = (float(f"{value:.3g}") for value in (middle / factor, middle * factor))
    elif step:
        low, high = middle - step.size, middle + step.size
    lowest = scale.to_user(data.columns[name].observed.min())
    for value in low, high:
        if value != middle and (
            value > middle or (curved and value >= lowest and (value > 0 or not multiplied))
        ):
            coded = scale.to_model(np.array([middle, value])).tolist()
            yield Comparison(
                versus(number(value), number(middle)) + unit, coded[0], coded[1], step or NO_STEP
            )


def _per(step: Step, sd: float, logged: bool) -> str:
    size, unit = step
    if logged:
        if math.isclose(size, math.log(2)):
            return "per doubling"
        unit = "log unit" if size == 1 else "log units"
    if size != 1 and math.isclose(size, sd):
        amount = f"{float(f'{size:.3g}'):,.10g} {unit}"
        return f"per SD ({amount.strip()})"
    if size == 1:
        return f"per unit ({unit})" if unit.endswith("s") else f"per {unit or 'unit'}"
    return f"per {size:,.10g} {unit or 'units'}"
