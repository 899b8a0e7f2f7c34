"""The total effect of an exposure on an outcome, by simulating the intervention."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bnengine.arrays import Floats
from bnengine.data.dataset import Dataset
from bnengine.errors import InputError, listing
from bnengine.families.measures import ODDS_RATIO, Measure
from bnengine.graph.causal import ancestors, causal_arcs
from bnengine.inference.fit import FittedNetwork, fit_network
from bnengine.inference.simulation.generator import seeded
from bnengine.inference.simulation.trial import Trial
from bnengine.models.estimation.fitted_node import CONFIDENCE, FittedNode
from bnengine.models.estimation.node_model import NodeModel
from bnengine.work import Progress, in_parallel, part, silent

# The estimate averages this many simulated populations.
_POPULATIONS = 100


@dataclass(frozen=True, eq=False)
class TotalEffect:
    """What would change if the whole population had the exposure at `value`, not at `baseline`.

    `table` has level (of a categorical outcome), measure, at_baseline, at_value (the mean, risk
    or rate under each), effect, lower and upper. Without a causal path there is no interval.
    """

    exposure: str
    outcome: str
    baseline: object
    value: object
    table: pd.DataFrame
    has_path: bool
    notes: tuple[str, ...]


def total_effect(
    fitted: FittedNetwork,
    exposure: str,
    outcome: str,
    baseline: object = None,
    value: object = None,
    *,
    direct: bool = True,
    draws: int = 1000,
    seed: int = 0,
    progress: Progress = silent,
) -> TotalEffect:
    """The effect along all causal paths, which holds only if the network is causal.

    It is averaged over the study's covariates and over clusters. The interval repeats the
    simulation under `draws` sets of coefficients from their approximate posterior.

    A search drops weak arcs, and an interval that took the direct one for exactly zero would be far
    too narrow. So that arc is fitted even if the network lacks it, unless it would close a cycle,
    cannot be estimated, or is ruled out with `direct=False`.
    """
    given = fitted
    if refusal := _inestimable(fitted, exposure, outcome):
        raise InputError(refusal)
    if direct:
        fitted = _with_direct_arc(fitted, exposure, outcome, part(progress, 0, 0))
    network, added = fitted.network, fitted is not given
    paths = causal_arcs(network, exposure, outcome)
    usual = usual_contrast(fitted.data, exposure)
    arms = usual[0] if baseline is None else baseline, usual[1] if value is None else value
    intervened = network.changed(remove=[(one, exposure) for one in network.parents(exposure)])
    needed = {exposure, outcome} | ancestors(intervened, outcome)
    fits = {node: fit for node, fit in fitted.fits.items() if node in needed}
    models = {node: fit.model for node, fit in fits.items()}
    if len({models[exposure].encode(exposure, arm) for arm in arms}) == 1:
        raise InputError(f'Both values of "{exposure}" are "{arms[0]}". Choose two that differ.')

    # Every draw reuses the first population and its random numbers, so that draws differ by their
    # coefficients alone. What noise remains must shrink as the study grows and its errors do.
    rng = seeded(seed)
    size = int(np.clip(50 * math.sqrt(fitted.data.n_rows), 3000, 50_000))
    mediators = {child for _, child in paths} - {outcome}
    trial = Trial(fitted.data, exposure, outcome, mediators, arms, size)
    seeds = rng.integers(2**63, size=_POPULATIONS).tolist()
    shared = trial.population(seeds[0])

    def run(task: int | Mapping[str, NodeModel]) -> Floats:
        if isinstance(task, int):
            return trial.means(models, trial.population(task), task)
        return trial.means(task, shared, seeds[0])

    drawn = [{node: fit.plausible_model(rng) for node, fit in fits.items()} for _ in range(draws)]
    tasks: list[int | Mapping[str, NodeModel]] = [*seeds, *drawn]
    results: list[Floats] = []
    for means in in_parallel(run, tasks):
        progress(len(results) / len(tasks), "Simulating the intervention")
        results.append(means)
    repeats, posterior = np.split(np.array(results), [_POPULATIONS])
    table, noisy = _summary(fits[outcome], fitted.data, repeats, posterior)
    if not paths:
        table[["lower", "upper"]] = np.nan

    column = fitted.data.columns[exposure]
    low, high = column.values.min(), column.values.max()
    outside = not all(low <= models[exposure].encode(exposure, arm) <= high for arm in arms)
    notes = {
        f'The interval takes "{exposure}" to have no direct effect on "{outcome}".': (
            paths and (exposure, outcome) not in paths
        ),
        f'The network has no arc from "{exposure}" to "{outcome}". It was fitted all the same, '
        "since an arc that was not found need not be exactly zero.": added,
        f'No causal path leads from "{exposure}" to "{outcome}", so the network assumes that '
        "there is no effect.": not paths,
        f'A value of "{exposure}" is outside its range in the data, so this extrapolates.': outside,
        "A few extreme simulated rows dominate this result, so do not rely on it.": noisy,
    }
    applying = tuple(note for note, applies in notes.items() if applies)
    return TotalEffect(exposure, outcome, *arms, table, bool(paths), applying)


def usual_contrast(data: Dataset, exposure: str) -> tuple[Any, Any]:
    """The reference level and the next; for a number, its rounded quartiles, or else one unit."""
    column = data.columns[exposure]
    if column.levels:
        return column.levels[0], column.levels[1]
    low, high = np.quantile(
        column.values, [0.25, 0.75], weights=data.row_weights, method="inverted_cdf"
    ).tolist()
    if high == low:
        return low, low + 1
    decimals = max(1 - math.floor(math.log10(high - low)), 0)
    return round(low, decimals), round(high, decimals)


def _summary(
    fit: FittedNode, data: Dataset, repeats: Floats, posterior: Floats
) -> tuple[pd.DataFrame, bool]:
    """The table, from means shaped (runs, arms, levels), and whether simulation noise spoils it."""
    overall, rows, noisy = repeats.mean(axis=0), [], False
    for position in fit.family.reported_levels(fit.model.levels):
        level = (fit.model.levels or [""])[position]
        for measure in fit.family.marginal_measures(fit.response(data)):
            with np.errstate(all="ignore"):
                estimate, repeated, drawn = (
                    np.diff(_on_scale(measure, means[..., position]))[..., 0]
                    for means in (overall, repeats, posterior)
                )
                tails = np.quantile(
                    drawn - repeated[0], [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]
                )
                noisy |= bool(repeated.std() > 2 * np.ptp(tails) + 1e-9 * abs(estimate))
                limits = estimate + np.array([0, *tails])
                shown = np.exp(limits) if measure.is_ratio else limits
            rows.append((level, measure.name, *overall[:, position], *shown))
    columns = ["level", "measure", "at_baseline", "at_value", "effect", "lower", "upper"]
    return pd.DataFrame(rows, columns=columns), noisy


def _on_scale(measure: Measure, means: Floats) -> Floats:
    """The scale on which the measure is a difference."""
    if measure == ODDS_RATIO:
        return np.log(means / (1 - means))
    return np.log(means) if measure.is_ratio else means


def _with_direct_arc(
    fitted: FittedNetwork, exposure: str, outcome: str, progress: Progress
) -> FittedNetwork:
    """The same fit, where the arc is there, closes a cycle or cannot be told from the others."""
    if (exposure, outcome) in fitted.network.arcs:
        return fitted
    try:
        network = fitted.network.changed(add=[(exposure, outcome)])
        fuller = fit_network(fitted.data, network, fitted.estimator, progress=progress)
    except InputError:
        return fitted
    return fitted if _inestimable(fuller, exposure, outcome) else fuller


def _inestimable(fitted: FittedNetwork, exposure: str, outcome: str) -> str | None:
    paths = causal_arcs(fitted.network, exposure, outcome)
    unknown = fitted.coefficients[fitted.coefficients["estimate"].isna()]
    for parent, node, note in unknown[["parent", "node", "note"]].itertuples(index=False):
        if (parent, node) in paths:
            return (
                f"The total effect needs the effect of {listing([parent])} on {listing([node])}, "
                f"which is {note}. Change the parents of {listing([node])}, or the estimator."
            )
    return None
