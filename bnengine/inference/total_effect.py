"""The total effect of an exposure on an outcome, by simulating the intervention."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bnengine.arrays import Floats
from bnengine.compiled import kernel
from bnengine.data.column import Column
from bnengine.data.dataset import Dataset
from bnengine.errors import InputError, listing
from bnengine.families import FAMILIES
from bnengine.graph.causal import ancestors, causal_arcs
from bnengine.inference.coefficients import CONFIDENCE
from bnengine.inference.fit import FittedNetwork
from bnengine.inference.simulation import NodeModel, Setting, draw_nodes, intervene, seeded
from bnengine.work import Progress, in_parallel, silent

# The estimate averages this many simulated populations.
_POPULATIONS = 100


@dataclass(frozen=True, eq=False)
class TotalEffect:
    """What would change if the whole population had the exposure at `value`, not at `baseline`.

    `table` has level (of a categorical outcome), measure, at_baseline, at_value (the mean, risk
    or rate under each), effect, lower and upper.
    """

    exposure: str
    outcome: str
    baseline: object
    value: object
    table: pd.DataFrame
    notes: tuple[str, ...]


def total_effect(
    fitted: FittedNetwork,
    exposure: str,
    outcome: str,
    baseline: object = None,
    value: object = None,
    *,
    draws: int = 1000,
    seed: int = 0,
    progress: Progress = silent,
) -> TotalEffect:
    """The effect along all causal paths, which holds only if the network is causal.

    It is averaged over the study's covariates and over clusters. The interval repeats the
    simulation under `draws` sets of coefficients from their approximate posterior.
    """
    paths = causal_arcs(fitted.network, exposure, outcome)
    _refuse_inestimable(fitted, paths)
    usual = usual_contrast(fitted.data, exposure)
    arms = usual[0] if baseline is None else baseline, usual[1] if value is None else value
    needed = {exposure, outcome} | ancestors(fitted.network, outcome)
    fits = {node: fit for node, fit in fitted.fits.items() if node in needed}
    models = {node: fit.model for node, fit in fits.items()}
    if len({models[exposure].encode(exposure, arm) for arm in arms}) == 1:
        raise InputError(f'Both values of "{exposure}" are "{arms[0]}". Choose two that differ.')

    # Every draw reuses the first population and its random numbers, so that draws differ by their
    # coefficients alone. What noise remains must shrink as the study grows and its errors do.
    rng = seeded(seed)
    size = int(np.clip(50 * math.sqrt(fitted.data.n_rows), 3000, 50_000))
    trials = [_Trial(fitted.data, exposure, outcome, arms, size, rng) for _ in range(_POPULATIONS)]
    shared = trials[0].population()

    def run(task: int | Mapping[str, NodeModel]) -> Floats:
        if isinstance(task, int):
            return trials[task].means(models, trials[task].population())
        return trials[0].means(task, shared)

    drawn = [{node: fit.draw(rng) for node, fit in fits.items()} for _ in range(draws)]
    tasks: list[int | Mapping[str, NodeModel]] = [*range(_POPULATIONS), *drawn]
    results: list[Floats] = []
    for means in in_parallel(run, tasks):
        progress(len(results) / len(tasks), "Simulating the intervention")
        results.append(means)
    repeats, posterior = np.split(np.array(results), [_POPULATIONS])
    table, noisy = _summary(models[outcome], outcome in fitted.data.offsets, repeats, posterior)

    column = fitted.data.columns[exposure]
    low, high = column.values.min(), column.values.max()
    outside = not all(low <= models[exposure].encode(exposure, arm) <= high for arm in arms)
    notes = {
        f'No causal path leads from "{exposure}" to "{outcome}", so the network assumes that '
        "there is no effect.": not paths,
        f'The data have "{exposure}" from {low:g} to {high:g} only, so this extrapolates.': outside,
        "A few extreme simulated rows dominate this result, so do not rely on it. A count that "
        "is the parent of another count can cause that.": noisy,
    }
    return TotalEffect(exposure, outcome, *arms, table, tuple(n for n in notes if notes[n]))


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


class _Trial:
    """One simulated population, given each value of the exposure under the same random numbers."""

    def __init__(
        self,
        data: Dataset,
        exposure: str,
        outcome: str,
        arms: tuple[object, object],
        size: int,
        rng: np.random.Generator,
    ) -> None:
        self.data, self.exposure, self.outcome, self.arms = data, exposure, outcome, arms
        self.size = size
        self.rows_seed, self.nodes_seed = rng.integers(2**63, size=2)

    def population(self) -> Setting:
        """Covariates and person-time of the study's rows; everyone is in a cluster of their own."""
        data, rng = self.data, np.random.default_rng(self.rows_seed)
        rows = rng.choice(data.n_stored, self.size, p=data.row_weights / data.row_weights.sum())
        covariates = {
            name: Column(column.family, column.values[rows], column.levels)
            for name, column in data.columns.items()
            if name in data.adjust
        }
        # Without its offset, the outcome's mean is a rate.
        offsets = {node: log[rows] for node, log in data.offsets.items() if node != self.outcome}
        return Setting(self.size, covariates, offsets, np.arange(self.size) if data.group else None)

    def means(self, models: Mapping[str, NodeModel], population: Setting) -> Floats:
        """The outcome's mean or probabilities in each arm. Not drawing it removes much noise."""
        causes = {node: model for node, model in models.items() if node != self.outcome}
        final, means = models[self.outcome], []
        for arm in self.arms:
            rng = _InStep(np.random.PCG64(self.nodes_seed))
            columns = draw_nodes(rng, causes, intervene(population, models, {self.exposure: arm}))
            expected = final.mean(columns, final.shift(rng, self.outcome, population))
            means.append(np.ones(self.size) @ expected / self.size)
        return np.array(means)


class _InStep(np.random.Generator):
    """numpy's Poisson draws use more or fewer random numbers by their means; these use the same."""

    def poisson(self, lam: Any = 1.0, size: Any = None) -> Any:
        return _poisson(lam, self.random(len(lam)), self.standard_normal(len(lam)))


@kernel
def _poisson(means: Floats, uniforms: Floats, normals: Floats) -> Floats:
    """By inversion, and for large means by the Cornish-Fisher expansion."""
    counts = np.zeros(len(means))
    for row, mean in enumerate(means):
        if mean > 200:
            normal = normals[row]
            counts[row] = np.rint(mean + np.sqrt(mean) * normal + (normal**2 - 1) / 6)
            continue
        mass = np.exp(-mean)
        left = uniforms[row] - mass
        while left > 0 and mass > 0:
            counts[row] += 1
            mass *= mean / counts[row]
            left -= mass
    return counts


def _summary(
    model: NodeModel, per_time: bool, repeats: Floats, posterior: Floats
) -> tuple[pd.DataFrame, bool]:
    """The table, from means shaped (runs, arms, levels), and whether simulation noise spoils it."""
    scales: dict[str, Any] = {"mean difference": np.asarray}
    if model.levels:
        scales = {"risk difference": np.asarray, "risk ratio": np.log}
    elif FAMILIES[model.family].count:
        noun = "rate" if per_time else "count"
        scales = {f"{noun} difference": np.asarray, f"{noun} ratio": np.log}
    if model.family == "binomial":
        scales["odds ratio"] = lambda risk: np.log(risk / (1 - risk))

    overall, rows, noisy = repeats.mean(axis=0), [], False
    levels = list(enumerate(model.levels or [""]))[model.family == "binomial" :]
    for position, level in levels:
        for measure, scale in scales.items():
            with np.errstate(all="ignore"):
                estimate, repeated, drawn = (
                    np.diff(scale(means[..., position]))[..., 0]
                    for means in (overall, repeats, posterior)
                )
                tails = np.quantile(
                    drawn - repeated[0], [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]
                )
                noisy |= bool(repeated.std() > 2 * np.ptp(tails) + 1e-9 * abs(estimate))
                limits = estimate + np.array([0, *tails])
                shown = limits if scale is np.asarray else np.exp(limits)
            rows.append((level, measure, *overall[:, position], *shown))
    columns = ["level", "measure", "at_baseline", "at_value", "effect", "lower", "upper"]
    return pd.DataFrame(rows, columns=columns), noisy


def _refuse_inestimable(fitted: FittedNetwork, paths: set[tuple[str, str]]) -> None:
    unknown = fitted.coefficients[fitted.coefficients["estimate"].isna()]
    for parent, node, note in unknown[["parent", "node", "note"]].itertuples(index=False):
        if (parent, node) in paths:
            raise InputError(
                f"The total effect needs the effect of {listing([parent])} on {listing([node])}, "
                f"which is {note}. Change the parents of {listing([node])}, or the estimator."
            )
