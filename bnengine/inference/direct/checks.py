"""Tests of what each node's model assumes, each with what to do if it fails."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from bnengine.arrays import Floats
from bnengine.data.dataset import Dataset
from bnengine.data.forms import learn_forms
from bnengine.families.categorical import Multinomial
from bnengine.families.survival import RiskSets, relative_risk
from bnengine.models.base import UNSCORABLE
from bnengine.models.estimation.basis import design_matrix
from bnengine.models.estimation.fitted_node import FittedNode
from bnengine.models.glm.estimates import estimate
from bnengine.models.inflation import design_effects
from bnengine.models.random_effects.estimates import estimate_clustered
from bnengine.models.views import observed_rows, pieces, sample_size, scope
from bnengine.terms import Product, Term

CURVATURE, INTERACTION = "curvature", "interaction"
PROPORTIONAL_ODDS, PROPORTIONAL_HAZARDS = "proportional odds", "proportional hazards"
_MOST_PAIRS = 15
_ROWS_FOR_A_PARAMETER = 5


class Test(NamedTuple):
    """`size` is its χ² less the degrees of freedom, for each row or event: how much it matters."""

    node: str
    kind: str
    variables: tuple[str, ...]
    p_value: float
    size: float


def tests_of(data: Dataset, fit: FittedNode) -> Iterator[Test]:
    """On the rows that have all of the model's variables, allowing for the design's effect."""
    node, terms = fit.node, fit.model.terms
    rows = observed_rows(data, [node, *fit.model.parents])
    if not terms or not rows.n_stored or any(v.columns[node].constant for v in pieces(rows, node)):
        return
    size, own = sample_size(rows, node), _likelihood(rows, node, terms)
    variables = [*sorted(data.nodes), *data.adjust]
    effects = design_effects(data).by_arc[variables.index(node)]

    def test(kind: str, names: Sequence[str], statistic: float, df: float) -> Iterator[Test]:
        statistic /= max(effects[variables.index(name)] for name in names)
        if df > 0 and np.isfinite(statistic) and (own[1] + df) * _ROWS_FOR_A_PARAMETER <= size:
            p_value = float(chdtrc(df, max(statistic, 0)))
            yield Test(node, kind, tuple(names), p_value, (statistic - df) / size)

    def against(
        kind: str, names: Sequence[str], other: Dataset, wider: Sequence[Term]
    ) -> Iterator[Test]:
        loglik, df = _likelihood(other, node, wider)
        return test(kind, names, 2 * (loglik - own[0]), df - own[1])

    single = [term for term in terms if not isinstance(term, Product)]
    for term in single:
        if wider := _wider(data, term):
            yield from against(
                CURVATURE, [term.name], rows, [wider if t is term else t for t in terms]
            )
    declared = [set(term.variables) for term in terms]
    lines = [data.forms.by_variable[term.name][0] for term in single]
    pairs = [pair for pair in combinations(lines, 2) if {one.name for one in pair} not in declared]
    for first, second in sorted(pairs, key=lambda pair: pair[0].width * pair[1].width)[
        :_MOST_PAIRS
    ]:
        if first.width * second.width * _ROWS_FOR_A_PARAMETER < size:
            yield from against(
                INTERACTION, [first.name, second.name], rows, [*terms, Product.of(first, second)]
            )
    if fit.family.ordered:
        view = scope(rows, node)
        free = view.replace(
            columns=view.columns | {node: replace(view.columns[node], family=Multinomial.name)}
        )
        yield from against(PROPORTIONAL_ODDS, fit.model.parents, free, terms)
    if fit.family.followed_up:
        for name, statistic, df in _drift_with_time(scope(rows, node), fit):
            yield from test(PROPORTIONAL_HAZARDS, [name], statistic, df)


def _wider(data: Dataset, term: Term) -> Term | None:
    """Its next form, whatever the setting for curves."""
    key = _wider, term.name
    if key not in data.memo:
        own = {term.name: data.columns[term.name]}
        data.memo[key] = learn_forms(own, "auto", (), data.frequencies).by_variable[term.name]
    return next((form for form in data.memo[key] if form.width > term.width), None)


def _likelihood(data: Dataset, node: str, terms: Sequence[Term]) -> tuple[float, int]:
    """Its maximum, and the number of parameters."""
    loglik, df = 0.0, 0
    for view in pieces(data, node):
        found = (
            estimate_clustered(view, node, terms)
            if view.group
            else estimate(view, node, terms, "ml")
        )
        loglik += math.nan if found.flags & UNSCORABLE else found.loglik
        df += int(np.isfinite(found.coefficients).sum()) + len(found.ancillary)
    return loglik, df


def _drift_with_time(data: Dataset, fit: FittedNode) -> Iterator[tuple[str, float, int]]:
    """Grambsch and Therneau's score test, by parent, of slopes that change with time's rank."""
    y, weights = data.response(fit.node), data.row_weights
    found = estimate(data, fit.node, fit.model.terms, "ml")
    kept = np.isfinite(found.coefficients[0])
    kept[0] = False
    x = design_matrix(data, fit.model.terms)[:, kept]
    x -= x.mean(axis=0)
    risk = weights * relative_risk(x @ found.coefficients[0, kept])
    x /= x.std(axis=0)
    sets = RiskSets.of(y)
    events, total = sets.at_exit(weights * y.values), sets.at_risk(risk)
    time = (events.cumsum() - events / 2) / events.sum() - 0.5
    means = np.array([sets.at_risk(risk * column) for column in x.T]).T / total[:, None]
    failing = np.array([sets.at_exit(weights * y.values * column) for column in x.T]).T
    residuals = failing - events[:, None] * means

    def information(by_time: Floats) -> Floats:
        by_row = risk * sets.while_at_risk(by_time * events / total)
        return np.asarray((x.T * by_row) @ x - (means.T * by_time * events) @ means)

    across = information(time)
    projection = np.linalg.lstsq(information(time**0), across)[0]
    score = time @ residuals - residuals.sum(axis=0) @ projection
    variance = information(time**2) - across @ projection
    owners = np.array([term.name for term in fit.model.terms for _ in term.labels])[kept[1:]]
    for name in fit.model.parents:
        if (own := owners == name).any():
            solved = np.linalg.lstsq(variance[np.ix_(own, own)], score[own])[0]
            yield name, float(score[own] @ solved), int(own.sum())
