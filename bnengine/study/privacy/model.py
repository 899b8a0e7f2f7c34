"""The copy of a fitted network that may leave the program: coefficients, and nobody's own value."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from bnengine.arrays import Bools, Floats
from bnengine.blas import one_thread
from bnengine.data.dataset import Dataset
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.variables import Variables
from bnengine.errors import InputError, listing, require_type
from bnengine.families import FAMILIES
from bnengine.graph.network import Network
from bnengine.inference.fit import FittedNetwork, fit_network
from bnengine.inference.prediction.building import as_predictor, round_step, table_fits
from bnengine.inference.prediction.description import as_data
from bnengine.inference.prediction.local import Local, Risk
from bnengine.inference.prediction.queries import Predictor
from bnengine.models.tables.fitted import FittedTable
from bnengine.study.analysis import Analysis
from bnengine.study.privacy.masking import Mask
from bnengine.study.privacy.private import FEW, find_private
from bnengine.terms import Spline, Term, truncated_powers
from bnengine.work import Progress, silent

_STEPS_IN_AN_SD = 5
_GRID = 400


def describe_model(fitted: FittedNetwork, masking: bool = True) -> dict[str, Any]:
    """A fitted network as plain data, from which a browser can answer what-if questions.

    The limits of curves and counts, and the knots of splines, are moved to round numbers. A time
    to event keeps its risk at one round time, and adjustment variables lose their levels' names.

    Args:
        fitted: of `fit_network`.
        masking: also leave out the people in levels of fewer than 5, and round the counts behind
            probability tables to multiples of 5.

    Returns:
        What `json.dumps` takes.

    Raises:
        InputError: if masking leaves nothing to describe.
    """
    return as_data(shareable_model(fitted, masking))


@one_thread()
def shareable_model(
    fitted: FittedNetwork, masking: bool = True, progress: Progress = silent
) -> Predictor:
    """What `describe_model` describes."""
    require_type(fitted, FittedNetwork, "the result of `fit_network`")
    whole, notes = fitted.data, []
    data = _without_few(whole) if masking else whole
    if data is not whole:
        if not data.nodes or (whole.case_control and whole.case_control not in data.nodes):
            raise InputError(f"Without its groups of under {FEW} people, no network is left.")
        network = Network(data.nodes, filter(set(data.nodes).issuperset, fitted.network.arcs))
        score = fitted.score or "auto"
        fitted = fit_network(data, network, fitted.estimator, score=score, progress=progress)
        lost = [node for node in whole.nodes if node not in data.nodes]
        notes.append(
            f"To protect groups of under {FEW} people, the models were fitted without a few rows"
            + (f" and without {listing(lost)}." if lost else ".")
        )
    tables = table_fits(data, fitted.network, fitted.score)
    for node, fit in tables.items():
        if masking and isinstance(fit, FittedTable):
            tables[node] = replace(fit, counts=FEW * np.round(fit.counts / FEW))
            notes.append(f"The counts behind the probability tables are rounded to {FEW}.")
    exact = as_predictor(data, {**fitted.fits, **tables}, {})
    mask = _mask(whole) if masking else Mask({}, Variables(), {})
    return replace(
        exact,
        locals={name: _coarse(data, name, local, mask) for name, local in exact.locals.items()},
        people=whole.n_rows,
        notes=(*exact.notes, *dict.fromkeys(notes)),
    )


def _without_few(data: Dataset) -> Dataset:
    """A coefficient for so few people would give their values away, and so would the difference
    between fits with and without them. So others, chosen at random, go with them."""
    rng = np.random.default_rng(0)
    while data.columns:
        people = _people(data)
        rare = np.any([_among_few(data, name) for name in data.columns], axis=0)
        if not rare.any():
            break
        left = np.where(rare, 0.0, people)
        others = min(2 * FEW - round(people[rare].sum()) % FEW, round(left.sum()))
        left -= rng.multivariate_hypergeometric(left.astype(np.int64), others)
        if not left.any():
            return data.replace(columns={})
        counted: dict[str, Any] = (
            {} if data.frequencies is None else {"frequencies": left[left > 0]}
        )
        data = data.resampled(np.flatnonzero(left), **counted)
    return data


def _among_few(data: Dataset, name: str) -> Bools:
    """The rows in a rare level or, of a number, the few that differ from all the others."""
    column, people = data.columns[name], _people(data) * ~data.columns[name].missing
    if column.levels:
        levels = range(len(column.levels))
        few = [at for at in levels if data.people_in(column.values == at) < FEW]
        return np.isin(column.values, few)
    which = np.unique(column.values, return_inverse=True)[1]
    sizes = np.bincount(which, people)
    unusual = column.values > 0 if column.times is not None else which != sizes.argmax()
    return np.asarray(unusual & ~column.missing & (data.people_in(unusual & ~column.missing) < FEW))


def _mask(data: Dataset) -> Mask:
    variables = Variables.of(data)
    rare = find_private(Analysis(variables), Catalogue(data.table), data).rare
    return Mask(rare, variables, {name: one.levels for name, one in data.columns.items()})


def _coarse(data: Dataset, name: str, local: Local, mask: Mask) -> Local:
    model = replace(local.model, levels=tuple(mask.name(name, one) for one in local.model.levels))
    if name in data.adjust:  # Its levels may be the names of clusters.
        model = replace(model, levels=tuple(f"level {n + 1}" for n in range(len(model.levels))))
    ranges = {parent: _round_range(data, parent) for parent in model.ranges}
    model = replace(
        model,
        terms=tuple(_round_knots(data, term, ranges) for term in model.terms),
        ranges=ranges,
        ceiling=float(np.ceil(model.ceiling)),
    )
    local = replace(local, baseline=None) if isinstance(local, Risk) else local
    return replace(local, model=model, meaning=mask(local.meaning))


def _round_range(data: Dataset, name: str) -> tuple[float, float]:
    column = data.columns[name]
    family, (low, high, step) = FAMILIES[column.family], _inner(data, column.values)
    step = max(step, 1.0) if family.count else step
    rounded = math.floor(low / step) * step
    if rounded < family.lowest:  # A logarithm needs a limit above zero.
        rounded = round_step(low)
    return float(f"{rounded:.12g}"), float(f"{math.ceil(high / step) * step:.12g}")


def _round_knots(data: Dataset, term: Term, ranges: dict[str, tuple[float, float]]) -> Term:
    """The spline on round knots that comes closest to it within its range."""
    if not isinstance(term, Spline):
        return term
    straight = term.line.columns({term.name: data.columns[term.name].values})
    values = (
        np.where(straight[:, 0] > 0, straight[:, -1], np.nan)
        if term.line.width > 1
        else straight[:, 0]
    )
    low, high, step = _inner(data, values)
    top = term.line.columns({term.name: np.array(ranges[term.name][1:])})[0, -1]
    grid = np.linspace(low - step, max(top, high), _GRID)
    knots = np.unique(np.round((term.centre + term.scale * term.knots).clip(low, high) / step))
    centre, scale = float(knots[len(knots) // 2] * step), _STEPS_IN_AN_SD * step
    knots = (knots * step - centre) / scale
    curves = term.weights @ truncated_powers((grid - term.centre) / term.scale, term.knots)
    weights = np.linalg.lstsq(truncated_powers((grid - centre) / scale, knots).T, curves.T)[0].T
    return replace(term, centre=centre, scale=scale, knots=knots, weights=weights.astype(float))


def _inner(data: Dataset, values: Floats) -> tuple[float, float, float]:
    """The values that `FEW` people reach at each end, and a round step that suits those between."""
    order = np.argsort(values)[: np.isfinite(values).sum()]
    reached = _people(data)[order].cumsum()
    depth = min(FEW, reached[-1] / 2)
    low, high = values[order[np.searchsorted(reached, [depth, reached[-1] - depth + 1])]]
    spread = float(values[order].clip(low, high).std()) or abs(float(low)) or 1.0
    return float(low), float(high), round_step(spread / _STEPS_IN_AN_SD)


def _people(data: Dataset) -> Floats:
    return np.ones(data.n_stored) if data.frequencies is None else data.frequencies
