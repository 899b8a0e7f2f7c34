"""The rows of the effects table: each comparison in each node's model, and beside other fits."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from bnengine.arrays import Floats
from bnengine.data.dataset import Dataset
from bnengine.errors import InputError
from bnengine.families.measures import Measure
from bnengine.inference import coefficients
from bnengine.inference.direct.comparisons import (
    NO_STEP,
    Comparison,
    Step,
    comparisons,
    settings,
    typical,
    versus,
)
from bnengine.inference.direct.units import Scale
from bnengine.models.estimation.combining import estimate_node
from bnengine.models.estimation.fitted_node import FittedNode
from bnengine.models.views import observed_rows, pieces
from bnengine.terms import Product, Spline, Term, Values

LIMITS = ["effect", "lower", "upper"]
CURVED = "curved"
INTERACTION = "interaction"


class Asked(NamedTuple):
    """One row to be. `by` and `group` name a modifier of the effect, and its value."""

    term: Term
    comparison: Comparison
    low: Values
    high: Values
    by: str = ""
    group: str = ""

    @property
    def product(self) -> Product | None:
        return self.term if isinstance(self.term, Product) else None


def to_ask(data: Dataset, fit: FittedNode, steps: Mapping[str, Step]) -> Iterator[Asked]:
    products = [term for term in fit.model.terms if isinstance(term, Product)]
    for term in fit.model.terms:
        if isinstance(term, Product):
            yield from _of_product(data, term, steps)
        elif term.name in data.nodes:
            name = term.name
            others = [
                v for one in products if name in one.variables for v in one.variables if v != name
            ]
            held = {other: np.array([typical(data, other)]) for other in others}
            cases = [
                (other, words, {other: np.array([value])})
                for other in others
                for words, value in settings(data, other)
            ]
            for one in comparisons(data, term, steps.get(name)):
                for by, group, modifier in cases or [("", "", {})]:
                    low, high = (
                        {**held, **modifier, name: np.array([float(end)])}
                        for end in (one.low, one.high)
                    )
                    yield Asked(term, one, low, high, by, group)


def estimates(fit: FittedNode | None, asked: Asked, measures: list[Measure]) -> Floats:
    """The effect and its limits, shaped (predictors, 3); missing without a fit."""
    if fit is None:
        return np.full((len(measures), 3), np.nan)
    found = fit.contrast(asked.low, asked.high, asked.product)
    on_link = np.hstack([found.estimate, found.lower, found.upper])
    with np.errstate(over="ignore"):
        return np.where([[measure.is_ratio] for measure in measures], np.exp(on_link), on_link)


def describe(data: Dataset, fit: FittedNode, asked: Asked, predictor: int) -> dict[str, Any]:
    """All of a row but its estimates."""
    term, label = asked.term, fit.family.predictor_labels(fit.model.levels)[predictor]
    used = fit.change(asked.low, asked.high, asked.product)[0] != 0
    remarks = {
        coefficients.COLLINEAR: fit.collinear[predictor, used].any(),
        coefficients.INFINITE: not fit.estimable[predictor, used].all(),
        coefficients.UNCONVERGED: not fit.converged,
        coefficients.SEPARATION: fit.separated[predictor, used].any(),
    }
    trouble = next((remark for remark, applies in remarks.items() if applies), "")
    shape = CURVED * isinstance(term, Spline) + INTERACTION * isinstance(term, Product)
    shares = (
        np.zeros(fit.model.coefficients.size)
        if fit.missing_information is None
        else fit.missing_information
    )
    return {
        "node": fit.node,
        "outcome": outcome_words(data, fit, label),
        "parent": term.name,
        "comparison": asked.comparison.words,
        "by": asked.by,
        "group": asked.group,
        "method": coefficients.METHODS[fit.method],
        "note": "; ".join(filter(None, [trouble, shape])),
        "step": float(asked.comparison.step.size),
        "unit": asked.comparison.step.unit,
        "missing_information": shares.reshape(fit.model.coefficients.shape)[predictor, used].max(
            initial=0
        ),
    }


def remarks_in(notes: Iterable[str]) -> set[str]:
    """A row's note can hold two remarks: what troubled its fit, and its shape."""
    return {remark for note in notes for remark in note.split("; ")}


def outcome_words(data: Dataset, fit: FittedNode, label: str | None) -> str:
    levels = fit.model.levels
    if fit.family.ordered:
        return "a higher level"
    if levels:
        return versus(label or levels[-1], levels[0])
    return label or ("log scale" if Scale.of(data, fit.node).logged else "")


def alone(data: Dataset, fit: FittedNode, term: Term, estimator: str) -> FittedNode | None:
    """The node on this parent only, in the rows that have both. None if there is no such fit."""
    if len(fit.model.terms) == 1:
        return fit
    if isinstance(term, Product):
        return None
    key = alone, fit.node, term.name, term.labels, estimator
    if key not in data.memo:
        data.memo[key] = _or_none(
            observed_rows(data, [fit.node, term.name]), fit.node, [term], estimator, False
        )
    found: FittedNode | None = data.memo[key]
    return found


def refitted(view: Dataset, fit: FittedNode, estimator: str) -> FittedNode | None:
    """The same model on a view of the data. None if that has too few rows for it."""
    key = refitted, fit.node, tuple((term.name, term.labels) for term in fit.model.terms), estimator
    if key not in view.memo:
        view.memo[key] = _or_none(view, fit.node, fit.model.terms, estimator, True)
    found: FittedNode | None = view.memo[key]
    return found


def _or_none(
    data: Dataset, node: str, terms: Sequence[Term], estimator: str, profile: bool
) -> FittedNode | None:
    if data.n_stored > 2 and not any(
        view.n_stored < 3 or view.columns[node].constant for view in pieces(data, node)
    ):
        with suppress(InputError):
            return estimate_node(data, node, terms, estimator, profile=profile)
    return None


def _of_product(data: Dataset, term: Product, steps: Mapping[str, Step]) -> Iterator[Asked]:
    """By how much one variable's effect changes between two values of the other."""
    for one in comparisons(data, term.first, steps.get(term.first.name)):
        for other in comparisons(data, term.second, steps.get(term.second.name)):
            both = Comparison(f"{one.words} × {other.words}", np.nan, np.nan, NO_STEP)
            ends = ((one.low, other.low), (one.high, other.high))
            low, high = (
                {n: np.array([float(v)]) for n, v in zip(term.variables, end, strict=True)}
                for end in ends
            )
            yield Asked(term, both, low, high)
