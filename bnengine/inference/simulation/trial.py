"""A simulated trial: one population under each value of an exposure, on the same draws."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri

from bnengine.arrays import Floats
from bnengine.compiled import kernel
from bnengine.data.column import Column
from bnengine.data.dataset import Dataset
from bnengine.inference.simulation.generator import Setting, draw_nodes, intervene, shift_of
from bnengine.models.estimation.node_model import NodeModel

_LARGE_MEAN = 40


@dataclass(frozen=True, eq=False)
class Trial:
    """`mediators` are the nodes between the exposure and the outcome."""

    data: Dataset
    exposure: str
    outcome: str
    mediators: Collection[str]
    arms: tuple[object, object]
    size: int

    @cached_property
    def _cumulative_weights(self) -> Floats:
        return np.cumsum(self.data.row_weights)

    def population(self, seed: int) -> Setting:
        """Covariates and person-time of the study's rows; everyone is in a cluster of their own."""
        data, weights = self.data, self._cumulative_weights
        places = np.sort(np.random.default_rng([seed, 0]).random(self.size)) * weights[-1]
        rows = np.searchsorted(weights, places)
        covariates = {
            name: Column(column.family, column.values[rows], column.levels)
            for name, column in data.columns.items()
            if name in data.adjust
        }
        # Without its offset, the outcome's mean is a rate.
        offsets = {node: log[rows] for node, log in data.offsets.items() if node != self.outcome}
        return Setting(self.size, covariates, offsets, np.arange(self.size) if data.group else None)

    def means(self, models: Mapping[str, NodeModel], population: Setting, seed: int) -> Floats:
        """The outcome's mean or probabilities in each arm. Not drawing it removes much noise."""
        rng, final = _InStep(np.random.PCG64([seed, 1])), models[self.outcome]
        affected = {self.exposure, self.outcome, *self.mediators}
        unaffected = {node: model for node, model in models.items() if node not in affected}
        mediators = {node: model for node, model in models.items() if node in self.mediators}
        population = population._replace(columns=draw_nodes(rng, unaffected, population))
        shift = shift_of(rng, self.outcome, final, population)
        state, means = rng.bit_generator.state, []
        for arm in self.arms:
            rng.bit_generator.state = state
            treated = intervene(population, models, {self.exposure: arm})
            expected = final.mean(draw_nodes(rng, mediators, treated), shift)
            means.append([level.mean() for level in expected.T])
        return np.array(means)


class _InStep(np.random.Generator):
    """numpy's Poisson draws use more or fewer random numbers by their means; these use the same."""

    def poisson(self, lam: Any = 1.0, size: Any = None) -> Any:
        uniforms, large = self.random(len(lam)), np.flatnonzero(lam > _LARGE_MEAN)
        counts = _by_inversion(lam, uniforms)
        # The Cornish-Fisher expansion.
        mean, normal = lam[large], ndtri(np.maximum(uniforms[large], 1e-9))
        counts[large] = np.rint(mean + np.sqrt(mean) * normal + (normal**2 - 1) / 6)
        return counts


@kernel
def _by_inversion(means: Floats, uniforms: Floats) -> Floats:
    counts = np.zeros(len(means))
    for row, mean in enumerate(means):
        mass = np.exp(-mean) if mean <= _LARGE_MEAN else 0.0
        left, count = uniforms[row] - mass, 0.0
        while left > 0 and mass > 0:
            count += 1
            mass *= mean / count
            left -= mass
        counts[row] = count
    return counts
