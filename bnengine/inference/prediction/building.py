"""From fitted nodes to the distributions that predictions need."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Real

import numpy as np
from scipy.special import ndtri

from bnengine.arrays import Floats
from bnengine.blas import one_thread
from bnengine.data.dataset import Dataset
from bnengine.errors import InputError, listing
from bnengine.families.categorical import Binomial
from bnengine.families.survival import Baseline, RiskSets
from bnengine.graph.network import Network
from bnengine.inference.prediction.local import Local, Odds, Risk
from bnengine.inference.prediction.queries import Predictor
from bnengine.models.estimation.basis import design_matrix
from bnengine.models.estimation.combining import estimate_node
from bnengine.models.estimation.fitted_node import CONFIDENCE, FittedNode
from bnengine.models.estimation.node_model import NodeModel
from bnengine.models.glm.design import own_terms
from bnengine.models.inflation import between_units, inflation, unit_totals
from bnengine.models.missing.tables import completed
from bnengine.models.tables.fitted import FittedGroups, FittedTable, fit_grouped
from bnengine.models.views import pieces, scope, without_clusters
from bnengine.scores.additive.recipes import additive, chosen_terms
from bnengine.scores.base import Score
from bnengine.scores.builtin.conditional import Conditional, Mixed
from bnengine.scores.builtin.conjugate import Conjugate
from bnengine.terms import Term

Fit = FittedNode | FittedTable | FittedGroups
_NORMAL_REACH = float(ndtri((1 + CONFIDENCE) / 2))


def table_fits(
    data: Dataset, network: Network, score: Score | None
) -> dict[str, FittedTable | FittedGroups]:
    """The nodes for which the score's own model is no additive regression.

    A mixed score shrinks a Gaussian node's groups towards each other, and so keeps the regression.
    """
    if not isinstance(score, Conditional | Conjugate) or score.refusal(data):
        return {}
    nodes = [n for n in data.nodes if data.columns[n].levels or not isinstance(score, Mixed)]
    imaginary = score.options.get("iss", 1.0)
    fits = {node: fit_grouped(data, node, network.parents(node), imaginary) for node in nodes}
    return {node: fit for node, fit in fits.items() if fit}


def regression_terms(
    data: Dataset, network: Network, score: Score, skipped: Collection[str] = ()
) -> dict[str, list[Term]]:
    """Each node's parents, in the forms that the score's criterion chooses."""
    recipe = additive(data, "ml", score.strictness, plain=inflation(data) is not None)
    nodes = (node for node in data.nodes if node not in skipped)
    return {node: chosen_terms(data, node, network.parents(node), recipe) for node in nodes}


def covariate_fits(data: Dataset) -> dict[str, FittedNode]:
    """Each adjustment variable, regressed on those before it."""
    fits = {}
    for position, name in enumerate(data.adjust):
        bare = without_clusters(next(completed(data, 1))).replace(case_control=None)
        by_cluster = name in data.cluster_level
        earlier = [
            one for one in data.adjust[:position] if one in data.cluster_level or not by_cluster
        ]
        fit = estimate_node(bare, name, own_terms(data, earlier), "auto")
        fits[name] = replace(fit, model=replace(fit.model, by_cluster=by_cluster))
    return fits


@one_thread()
def as_predictor(
    data: Dataset, fits: Mapping[str, Fit], at: Mapping[str, float | None]
) -> Predictor:
    """`fits` lists the nodes parents first, and `at` any times by which risks are wanted."""
    found: dict[str, Local] = {}
    for node, fit in {**covariate_fits(data), **fits}.items():
        if not isinstance(fit, FittedNode):
            found[node] = Local(fit.model, fit.covariance)
        elif fit.family.followed_up:
            found[node] = _risk(data, fit, at.get(node) or horizon(data, node))
        else:
            found[node] = (_odds if node == data.case_control else _regression)(data, fit)
    regressions = [fit for fit in fits.values() if isinstance(fit, FittedNode)]
    # A few clusters say little of what is constant within them, which should not widen all else.
    reaches = [fit.quantile for fit in regressions if not fit.model.by_cluster]
    notes = tuple(_notes(data, regressions))
    return Predictor(found, data.nodes, data.n_rows, max(reaches, default=_NORMAL_REACH), notes)


def _notes(data: Dataset, fits: Sequence[FittedNode]) -> Iterator[str]:
    if data.case_control:
        yield (
            "A case-control study chose how many cases it has, so it gives no risks and no risk "
            f'differences, only relative odds. Unless "{data.case_control}" is given, the other '
            "variables are those of the controls, who resemble the population if cases are rare."
        )
    if data.matched:
        yield "The odds leave out the effect of whatever cases and controls were matched on."
    if data.group:
        yield f'The answers are for a new cluster, averaged over the values of "{data.group}".'
    if unknown := [fit.node for fit in fits if not fit.estimable.all()]:
        yield (
            f"Some coefficients of {listing(unknown)} cannot be estimated, and the intervals do "
            "not show that."
        )


def horizon(data: Dataset, node: str, at: float | None = None) -> float:
    """The time that was asked for, if the follow-up reaches it, or else a round one by which about
    three quarters of the events have happened. That says more to a reader, and is nobody's own."""
    times = data.columns[node].times
    if times is None:
        raise InputError(
            f'"at" is the time for the risk of an event, but "{node}" has no follow-up.'
        )
    events = times[data.columns[node].values > 0, 1]
    if at is None:
        step = round_step(float(events.std()) / 2 or float(events[0]) or 1.0)
        steps = max(round(np.quantile(events, 0.75) / step), math.ceil(events.min() / step))
        return float(f"{steps * step:.12g}")
    if not (isinstance(at, Real) and events.min() <= at <= times[:, 1].max()):
        raise InputError(
            f'The risk of "{node}" cannot be given at {at!r}. Give a value of '
            f'"{data.follow_up[node][-1]}" from the first event to the end of follow-up.'
        )
    return float(at)


def round_step(spread: float) -> float:
    """The largest of ..., 0.5, 1, 2, 5, 10, ... that is no more than `spread`."""
    power = 10.0 ** math.floor(math.log10(spread))
    return max(one * power for one in (1, 2, 5) if one * power <= spread * (1 + 1e-9))


def _regression(data: Dataset, fit: FittedNode) -> Local:
    model, covariance, node = fit.model, fit.covariance, fit.node
    if fit.family.least_squares:  # A new cluster's intercept is just more noise.
        total = np.hypot(model.others, model.group_sd)
        model = replace(model, ancillary=total, group_sd=0.0)
    if not (model.levels or fit.family.count):  # Its standard deviation is uncertain too.
        covariance = np.pad(covariance, (0, 1))
        covariance[-1, -1] = model.others[0] ** 2 / (2 * pieces(data, node)[-1].n_rows)
    if node not in data.offsets:
        return Local(model, covariance[None])
    usual = float(f"{np.average(np.exp(data.offsets[node]), weights=data.row_weights):.3g}")
    meaning = f'the count when "{data.person_time[node]}" is {usual:g}'
    return Local(model, covariance[None], math.log(usual), meaning)


def _risk(data: Dataset, fit: FittedNode, at: float) -> Risk:
    baseline, time = Baseline(*fit.model.others), data.follow_up[fit.node][-1]
    table = scope(next(completed(data, 1)), fit.node)
    y, weights = fit.response(table), table.row_weights
    sets = RiskSets.of(y)
    risk, early = np.exp(fit.predictors(table)[:, 0]), sets.times <= at
    hazards, at_risk = sets.hazards(y, risk, weights) * early, sets.at_risk(weights * risk)
    total, exposure = hazards.sum(), risk * sets.while_at_risk(hazards / at_risk)
    # Each row's influence on Breslow's estimate, were the coefficients known.
    influence = weights * (y.values * (early / at_risk)[sets.last - 1] - exposure) / total
    if table.units:
        influence = between_units(unit_totals(influence[:, None], table.units), table.units)
    elif table.frequencies is not None:
        influence /= np.sqrt(table.frequencies)
    model, covariance = _with_intercept(table, fit, math.log(total), weights * exposure)
    covariance[0, 0] += (influence**2).sum()
    return Risk(
        replace(model, levels=("no", "yes")),
        covariance[None],
        meaning=f'the risk of the event by the time that "{time}" is {at:g}',
        baseline=baseline._replace(hazard=baseline.hazard / total),
    )


def _odds(data: Dataset, fit: FittedNode) -> Odds:
    table = next(completed(data, 1))
    weights = table.row_weights * (table.columns[fit.node].values == 0)
    eta = fit.model.predictors(table.columns, np.zeros((table.n_stored, 1)))[:, 0]
    shares = weights * np.exp(eta - eta.max())
    change = -eta.max() - math.log(shares.sum() / weights.sum())
    model, covariance = _with_intercept(table, fit, change, shares)
    meaning = f'the odds of "{model.levels[1]}", as a multiple of those of the average control'
    return Odds(model, covariance[None], meaning=meaning)


def _with_intercept(
    table: Dataset, fit: FittedNode, change: float, shares: Floats
) -> tuple[NodeModel, Floats]:
    """An intercept that scales a sum over rows, and so falls as their mean predictor rises."""
    model = fit.model
    coefficients = model.coefficients.copy()
    coefficients[0, 0] += change
    jacobian = np.eye(coefficients.size)
    jacobian[0] -= shares @ design_matrix(table, model.terms) / shares.sum()
    model = replace(
        model, family=Binomial.name, coefficients=coefficients, ancillary=np.zeros(0), group_sd=0.0
    )
    return model, jacobian @ fit.covariance @ jacobian.T
