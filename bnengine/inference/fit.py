"""Fitting every node of a given network, and asking questions of the fit."""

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
from bnengine.inference.prediction.building import (
    Fit,
    as_predictor,
    covariate_fits,
    horizon,
    regression_terms,
    table_fits,
)
from bnengine.inference.prediction.queries import Answer, Predictor, Values
from bnengine.inference.prediction.rows import predict_table
from bnengine.inference.simulation.generator import Generator, PersonTime, Setting, draw_nodes
from bnengine.models.estimation.combining import estimate_node
from bnengine.models.estimation.fitted_node import FittedNode
from bnengine.models.estimation.node_model import NodeModel
from bnengine.models.missing.tables import completed, with_gaps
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

    Under a `score` of probability tables, it is those that simulate and predict.
    """

    data: Dataset = field(repr=False)
    network: Network
    estimator: str
    fits: Mapping[str, FittedNode] = field(repr=False)
    coefficients: pd.DataFrame = field(repr=False)
    score: Score | None = field(default=None, repr=False)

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

    def query(
        self, node: str, given: Values = None, do: Values = None, *, at: float | None = None
    ) -> Answer:
        """One node's distribution, when other variables are seen or set.

        Args:
            node: the one in question.
            given: {variable: value} as observed, which also tells of its causes. Values are those
                of the node, after any recode; a time to event is "yes" or "no".
            do: {variable: value} by intervention, which only its descendants feel.
            at: for a time to event, the time by which its risk is wanted.

        Returns:
            Its `table` of level, estimate, lower and upper, with `quantiles` and `notes`.

        Raises:
            InputError: if a name or value is unknown, or the values are all but impossible.
        """
        return self._for(node, at).query(node, given, do)

    def what_if(
        self, given: Values = None, do: Values = None, *, at: float | None = None
    ) -> Answer:
        """As `query`, for all nodes at once, each beside its baseline."""
        return self.predictor(at).what_if(given, do)

    def predict(
        self,
        new_rows: pd.DataFrame,
        node: str,
        *,
        at: float | None = None,
        progress: Progress = silent,
    ) -> pd.DataFrame:
        """One node for each new row, from all its other values, those of the node's effects too.

        Args:
            new_rows: written as the study's table was. Gaps and absent columns are averaged over.
            node, at: as for `query`.
            progress: told the share done and what is happening. Raise in it to cancel.

        Returns:
            With the rows' index, each level's probability, or else the "mean": of a time to event
            its risk. The case of a case-control study has "relative odds". See `attrs["notes"]`.

        Raises:
            InputError: if a level is new, a number does not fit, or a column seems misspelled.
        """
        return predict_table(self._for(node, at), self.data, new_rows, node, progress)

    def predictor(self, at: float | Mapping[str, float | None] | None = None) -> Predictor:
        """The parameters behind those three, with no rows. `at` may give each event its time."""
        if at is None:
            return self._predictor
        own = at if isinstance(at, Mapping) else dict.fromkeys(self.data.follow_up or self.fits, at)
        times = {node: horizon(self.data, node, time) for node, time in own.items()}
        return as_predictor(self.data, self._own_fits, times)

    def _for(self, node: str, at: float | None) -> Predictor:
        """Another event's follow-up need not reach the time that is asked of this one."""
        return self.predictor({node: at} if at is not None and node in self.data.follow_up else at)

    @cached_property
    def _predictor(self) -> Predictor:
        return as_predictor(self.data, self._own_fits, {})

    @cached_property
    def _own_fits(self) -> dict[str, Fit]:
        return {**self.fits, **table_fits(self.data, self.network, self.score)}

    @cached_property
    def generator(self) -> Generator:
        data, times = self.data, {}
        for node, offset in data.offsets.items():
            mean = np.average(np.exp(offset), weights=data.row_weights)
            variance = np.average((np.exp(offset) - mean) ** 2, weights=data.row_weights)
            times[node] = PersonTime(data.person_time[node], float(mean), float(np.sqrt(variance)))
        clusters = 1 if data.clusters is None else int(data.clusters.max()) + 1
        models = {
            name: fit.model for name, fit in {**covariate_fits(data), **self._own_fits}.items()
        }
        return Generator(
            self.network, models, data.group, data.n_rows / clusters, times, data.follow_up
        )

    def replicate(self, rng: np.random.Generator) -> Dataset:
        """The study run again, under coefficients drawn from their approximate posterior.

        Adjustment variables, person-time, weights, cluster sizes and gaps stay as they were.
        """
        data, filled = self._row_by_row
        covariates = {name: filled.columns[name] for name in data.adjust}
        models = {node: fit.plausible_model(rng) for node, fit in self._own_fits.items()}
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
            If it is a score of tables, such as bic-cg or bdeu, tables simulate and predict.
        progress: told the share done and what is happening. Raise in it to cancel.

    Returns:
        The fits, with their `coefficients`, and `query`, `what_if`, `predict` and `simulate`.

    Raises:
        InputError: if the nodes differ, or a node has too many parameters or a perfect fit.
    """
    require_choice("estimator", estimator, ESTIMATORS)
    data = as_dataset(data)
    match_nodes(data, network)
    scorer = get_score(score)
    ScoreCache(data, get_score("bic")).check_arcs(network)
    terms = regression_terms(data, network, scorer)
    return replace(_fit(data, network, terms, estimator, progress), score=scorer)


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
