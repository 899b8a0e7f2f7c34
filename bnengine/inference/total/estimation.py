"""A total effect's tables for a given set of covariates, pooled over imputations."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from bnengine.arrays import Floats, Ints
from bnengine.data.dataset import Dataset
from bnengine.families import measures
from bnengine.inference.total.covariates import adjusting_terms
from bnengine.inference.total.outcomes import Contrast, Outcome
from bnengine.inference.total.standardise import Average, Standardiser
from bnengine.models.estimation.combining import estimate_node, pooled_df
from bnengine.models.estimation.fitted_node import CONFIDENCE
from bnengine.models.missing.tables import completed
from bnengine.models.views import scope
from bnengine.terms import Product, Term
from bnengine.work import Answer, Progress, in_parallel

COLUMNS = ["level", "measure", "at_baseline", "at_value", "effect", "lower", "upper"]
_TIMES = 24


class Estimates(NamedTuple):
    """Several at once, on scales on which they are about normal."""

    values: Floats
    variances: Floats
    df: Floats | float

    @classmethod
    def pooled(cls, each: Sequence["Estimates"]) -> "Estimates":
        """By Rubin's rules."""
        if len(each) == 1:
            return each[0]
        values = np.array([one.values for one in each])
        between = values.var(axis=0, ddof=1) * (1 + 1 / len(each))
        total = np.mean([one.variances for one in each], axis=0) + between
        share = np.divide(between, total, out=np.zeros_like(total), where=total > 0)
        return cls(
            values.mean(axis=0), total, pooled_df(share, len(each), float(np.min(each[0].df)))
        )

    def limits(self) -> Floats:
        """The values, then their lower and upper limits."""
        reach = stdtrit(self.df, (1 + CONFIDENCE) / 2) * np.sqrt(self.variances)
        return np.array([self.values, self.values - reach, self.values + reach])


@dataclass(frozen=True)
class Estimation:
    """`arms` are the baseline and the value as the models have them. `count` is of imputations."""

    data: Dataset
    exposure: str
    outcome: str
    arms: tuple[float, float]
    count: int
    progress: Progress

    @cached_property
    def conditional(self) -> measures.Measure | None:
        """The measure that comes from the regression's own coefficient, if there is one."""
        if self.outcome == self.data.case_control:
            return measures.ODDS_RATIO
        return measures.HAZARD_RATIO if self.outcome in self.data.follow_up else None

    @cached_property
    def has_averages(self) -> bool:
        """Case-control data give no risks. With late entry, nobody is followed from the start."""
        times = self.data.columns[self.outcome].times
        late = times is not None and np.ptp(np.maximum(times[:, 0], 0)) > 0
        return self.outcome != self.data.case_control and not late

    @cached_property
    def times(self) -> Floats | None:
        """Up to a round time at which a quarter of each group, or so, is still followed."""
        data = scope(self.data, self.outcome)
        if (times := data.columns[self.outcome].times) is None:
            return None
        exposure = data.columns[self.exposure]
        groups = [exposure.values == arm for arm in self.arms] if exposure.levels else [slice(None)]
        exits = [own for rows in groups if len(own := times[rows, 1])]
        longest = (
            min(float(np.quantile(own, 0.75)) for own in exits) or float(times[:, 1].max()) or 1.0
        )
        unit = 10.0 ** math.floor(math.log10(longest / 2))
        return np.linspace(0, math.floor(longest / unit) * unit, _TIMES + 1)[1:]

    def terms(self, names: Sequence[str], first: Sequence[str] = ()) -> list[Term]:
        """The exposure in a free form, the covariates that there is room for, and interactions."""
        forms = self.data.forms
        table = scope(next(completed(self.data, 1)), self.outcome).replace(_forms=forms)
        terms = adjusting_terms(table, (self.exposure, self.outcome), sorted(names), first)
        present = {term.name for term in terms}
        products = [one for one in forms.products if set(one.variables) <= present]
        return [*terms, *products]

    def has_gaps(self, terms: Sequence[Term]) -> bool:
        names = {self.outcome}.union(*(term.variables for term in terms))
        return bool(names & self.data.gaps.keys())

    def each(self, task: Callable[[Dataset], Answer], terms: Sequence[Term]) -> list[Answer]:
        """For each completed table, or for one if neither the terms nor the outcome have gaps."""
        count = self.count if self.has_gaps(terms) else 1
        answers = []
        for answer in in_parallel(task, completed(self.data, count, self.progress)):
            answers.append(answer)
            self.progress(len(answers) / count, "Estimating the total effect")
        return answers

    def table(self, terms: Sequence[Term], crude: bool = False) -> pd.DataFrame:
        rows = list(self._conditional_row(terms))
        if self.has_averages:

            def task(table: Dataset) -> tuple[Outcome, Floats, Estimates]:
                model = Standardiser(table, self.outcome, terms, self.times, crude)
                return compared(model, *map(model.average, self.arms))

            rows += as_rows(self.each(task, terms))
        return pd.DataFrame(rows, columns=COLUMNS)

    def among(self, rows: Ints) -> "Estimation":
        """For some of the rows, with the same forms and times."""
        other = replace(self, data=self.data.take(rows, _forms=self.data.forms))
        vars(other)["times"] = self.times
        return other

    def _conditional_row(self, terms: Sequence[Term]) -> Iterator[tuple[object, ...]]:
        if self.conditional:
            plain = [
                t for t in terms if not (isinstance(t, Product) and self.exposure in t.variables)
            ]
            fit = estimate_node(self.data, self.outcome, plain, "auto", self.progress)
            low, high = ({self.exposure: np.array([arm])} for arm in self.arms)
            found = fit.contrast(low, high)
            with np.errstate(over="ignore"):
                limits = np.exp([found.estimate[0, 0], found.lower[0, 0], found.upper[0, 0]])
            yield "", self.conditional.name, np.nan, np.nan, *limits


def compared(
    model: Standardiser, before: Average, after: Average
) -> tuple[Outcome, Floats, Estimates]:
    """For each of the outcome's measures, the two averages as shown, and their contrast."""
    outcome = model.outcome
    ends = [
        [_linked(outcome, one, average) for one in outcome.contrasts] for average in (before, after)
    ]
    shown = np.array([[one[0] for one in end] for end in ends])
    values = np.array([high[1] - low[1] for low, high in zip(*ends, strict=True)])
    influence = np.array([high[2] - low[2] for low, high in zip(*ends, strict=True)]).T
    return outcome, shown, Estimates(values, model.variances(influence), model.df)


def as_rows(answers: Sequence[tuple[Outcome, Floats, Estimates]]) -> Iterator[tuple[object, ...]]:
    shown = np.mean([answer[1] for answer in answers], axis=0)
    with np.errstate(all="ignore"):
        limits = Estimates.pooled([answer[2] for answer in answers]).limits()
        for at, (level, measure, _) in enumerate(answers[0][0].contrasts):
            own = np.exp(limits[:, at]) if measure.is_ratio else limits[:, at]
            yield (
                level,
                measure.name,
                *shown[:, at],
                *(own if np.isfinite(own).all() else own * np.nan),
            )


def _linked(outcome: Outcome, contrast: Contrast, average: Average) -> tuple[float, float, Floats]:
    """An average as it is shown, and with its influence on the scale of the measure's link."""
    _, measure, quantity = contrast
    mean, influence = average.values[quantity], average.influence[:, quantity]
    if measure == measures.GEOMETRIC_MEAN_RATIO:
        return np.exp(mean), mean, influence
    mean -= outcome.shift
    with np.errstate(all="ignore"):
        if measure == measures.ODDS_RATIO:
            return mean, np.log(mean / (1 - mean)), influence / (mean * (1 - mean))
        return (
            (mean, np.log(mean), influence / mean) if measure.is_ratio else (mean, mean, influence)
        )
