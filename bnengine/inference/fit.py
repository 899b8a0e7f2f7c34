"""Fitting every node of a given network, and simulating from the fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from bnengine.blas import one_thread
from bnengine.data.dataset import Dataset
from bnengine.errors import InputError, require_choice
from bnengine.graph.network import Network
from bnengine.inference.coefficients import coefficient_table
from bnengine.inference.simulation.generator import Generator, PersonTime, Setting, draw_nodes
from bnengine.models.estimation.combining import estimate_node
from bnengine.models.estimation.fitted_node import FittedNode
from bnengine.models.estimation.node_model import NodeModel
from bnengine.models.glm.design import own_terms
from bnengine.models.inflation import inflation
from bnengine.models.missing.tables import completed, with_gaps
from bnengine.models.views import without_clusters
from bnengine.scores.additive.recipes import additive, chosen_terms
from bnengine.scores.base import Score
from bnengine.scores.cache.score_cache import ScoreCache
from bnengine.scores.node_table import as_dataset, match_nodes
from bnengine.scores.registry import get_score
from bnengine.terms import Term
from bnengine.work import Progress, part, silent

ESTIMATORS = {
    "auto": "Maximum likelihood, and Firth's estimates for a node that shows separation.",
    "ml": "Maximum likelihood throughout; under separation some effects are not estimable.",
    "firth": "Firth's bias-reduced estimates for every categorical node.",
    "bayes": "Posterior modes under the vague priors of the Bayesian score.",
}

MAX_REPLICATE_ROWS = 20_000_000


@dataclass(frozen=True, eq=False)
class FittedNetwork:
    """`fits` lists parents before children. `coefficients` has a row for each term of each node:

    node, parent: the parent may also be "(Intercept)" or an adjustment variable.
    outcome, level: the level of a multinomial node, and of a categorical parent.
    estimate, std_error: on the scale of the link.
    measure, effect, lower, upper: the ratio or the difference, with its 95% interval.
    method, note: the estimator used, and any separation or collinearity.
    missing_information: where values are imputed, the fraction of it.

    The columns of a curve have no effect of their own; `effect_curve` puts them together.
    """

    data: Dataset = field(repr=False)
    network: Network
    estimator: str
    fits: Mapping[str, FittedNode] = field(repr=False)
    coefficients: pd.DataFrame = field(repr=False)

    @property
    def models(self) -> dict[str, NodeModel]:
        return {node: fit.model for node, fit in self.fits.items()}

    def simulate(
        self, n: int, seed: int = 0, do: Mapping[str, object] | None = None
    ) -> pd.DataFrame:
        """`n` new rows, with `do` set by intervention.

        Adjustment variables, person-time and clusters are simulated too: no real row is reused.
        """
        return self.generator.simulate(n, seed, do)

    @cached_property
    def generator(self) -> Generator:
        data, times = self.data, {}
        for node, offset in data.offsets.items():
            mean = np.average(np.exp(offset), weights=data.row_weights)
            variance = np.average((np.exp(offset) - mean) ** 2, weights=data.row_weights)
            times[node] = PersonTime(data.person_time[node], float(mean), float(np.sqrt(variance)))
        clusters = 1 if data.clusters is None else int(data.clusters.max()) + 1
        models = _covariate_models(data) | self.models
        return Generator(
            self.network, models, data.group, data.n_rows / clusters, times, data.follow_up
        )

    def replicate(self, rng: np.random.Generator) -> Dataset:
        """The study run again, under coefficients drawn from their approximate posterior.

        Adjustment variables, person-time, weights, cluster sizes and gaps stay as they were.
        """
        data, filled = self._row_by_row
        covariates = {name: filled.columns[name] for name in data.adjust}
        models = {node: fit.plausible_model(rng) for node, fit in self.fits.items()}
        setting = Setting(data.n_stored, covariates, data.offsets, data.clusters)
        columns = data.columns | draw_nodes(rng, models, setting)
        for name in data.gaps:
            values = np.where(data.columns[name].missing, np.nan, columns[name].values)
            columns[name] = replace(columns[name], values=values)
        return data.replace(columns=columns).resampled(np.arange(data.n_stored))

    @cached_property
    def _row_by_row(self) -> tuple[Dataset, Dataset]:
        """With their gaps and completed. Each person behind a frequency is drawn apart."""
        data, filled = with_gaps(self.data), next(completed(self.data, 1))
        if data.frequencies is None:
            return data, filled
        if data.n_rows > MAX_REPLICATE_ROWS:
            raise InputError(
                f"The frequencies add up to {data.n_rows:,} rows, and a study of at most "
                f"{MAX_REPLICATE_ROWS:,} can be simulated. Resample the rows instead."
            )
        rows = np.arange(data.n_stored).repeat(data.frequencies.astype(np.intp))
        return data.take(rows, frequencies=None), filled.take(rows, frequencies=None)


@one_thread()
def fit_network(
    data: Dataset | pd.DataFrame,
    network: Network,
    estimator: str = "auto",
    *,
    score: str | Score = "auto",
    progress: Progress = silent,
) -> FittedNetwork:
    """Regress each node on its parents. The data remember each fit, so asking again is quick.

    Args:
        data: a Dataset, or a table, which gets the suggested families.
        network: over the same nodes.
        estimator: "auto" is maximum likelihood, with Firth's estimates for a separated node;
            "ml", "firth" and "bayes" insist on one.
        score: the one that the network was learned by, whose criterion chooses the curves.
        progress: told the share done and what is happening. Raise in it to cancel.

    Returns:
        The fits, with the table of `coefficients`, and `simulate`.

    Raises:
        InputError: if the nodes differ, or a node has too many parameters or a perfect fit.
    """
    require_choice("estimator", estimator, ESTIMATORS)
    data = as_dataset(data)
    match_nodes(data, network)
    scorer = get_score(score)
    ScoreCache(data, get_score("bic")).check_arcs(network)
    recipe = additive(data, "ml", scorer.strictness, plain=inflation(data) is not None)
    terms = {node: chosen_terms(data, node, network.parents(node), recipe) for node in data.nodes}
    return _fit(data, network, terms, estimator, progress)


@one_thread()
def _fit(
    data: Dataset,
    network: Network,
    terms: Mapping[str, Sequence[Term]],
    estimator: str,
    progress: Progress,
) -> FittedNetwork:
    fits, tables, order = {}, {}, network.order()
    sizes = [
        max(data.columns[node].width, 1) * (1 + sum(one.width for one in terms[node]))
        for node in order
    ]
    shares = np.cumsum(np.square([0, *sizes])) / np.square(sizes).sum()
    for done, node in enumerate(order):
        key = _fit, node, tuple((one.name, one.labels) for one in terms[node]), estimator
        if key not in data.memo:
            step = part(progress, shares[done], shares[done + 1])
            step(0, f'Fitting "{node}"')
            fit = estimate_node(data, node, terms[node], estimator, step)
            data.memo[key] = fit, coefficient_table(data, fit)
        fits[node], tables[node] = data.memo[key]
    coefficients = pd.concat([tables[node] for node in data.nodes], ignore_index=True)
    return FittedNetwork(data, network, estimator, fits, coefficients)


def _covariate_models(data: Dataset) -> dict[str, NodeModel]:
    """Each adjustment variable, regressed on those before it."""
    bare = without_clusters(next(completed(data, 1))).replace(case_control=None)
    models = {}
    for position, name in enumerate(data.adjust):
        by_cluster = name in data.cluster_level
        earlier = [
            one for one in data.adjust[:position] if one in data.cluster_level or not by_cluster
        ]
        model = estimate_node(bare, name, own_terms(data, earlier), "auto").model
        models[name] = replace(model, by_cluster=by_cluster)
    return models
