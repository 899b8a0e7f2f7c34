"""How well the whole procedure, the search included, predicts rows that it has not seen."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from bnengine.arrays import Floats, Ints
from bnengine.blas import one_thread
from bnengine.data.dataset import Dataset
from bnengine.errors import InputError, count, listing, whole_number
from bnengine.graph.network import Network
from bnengine.inference.prediction.building import (
    Fit,
    as_predictor,
    horizon,
    regression_terms,
    table_fits,
)
from bnengine.inference.prediction.encoding import Rows
from bnengine.inference.prediction.local import MEAN, RELATIVE_ODDS
from bnengine.inference.prediction.rows import predict_rows
from bnengine.inference.simulation.generator import seeded
from bnengine.inference.stability.support import problem_of
from bnengine.inference.validation import accuracy
from bnengine.inference.validation.folds import deal, groups_of
from bnengine.models.estimation.combining import estimate_node
from bnengine.models.estimation.fitted_node import CONFIDENCE
from bnengine.models.glm.design import own_terms
from bnengine.models.missing.tables import stacked
from bnengine.models.views import impossible_arcs, scope
from bnengine.search.learn import best_network
from bnengine.search.result import Problem, Result
from bnengine.terms import Term
from bnengine.work import Progress, part, silent

MOST_FOLDS = 100
MODELS = "network", "regression"
_POINT = {
    "model": "str",
    "level": "str",
    "rows": "int64",
    "predicted": "float",
    "observed": "float",
}


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """It is plain data, and holds no rows.

    Attributes:
        table: by `measure`, the `network`'s value, the `regression`'s and their `difference`, each
            with the limits of a 95% interval, as in `network_lower`. `accuracy.MEASURES` explains.
        calibration: model, level, and for each group of `rows` what was `predicted` and `observed`.
            A case-control study has none.
        notes: sentences on what was done, and on what could not be.
        at: the time by which the risk of an event was predicted.
    """

    node: str
    folds: int
    seed: int
    table: pd.DataFrame
    calibration: pd.DataFrame = field(repr=False)
    notes: tuple[str, ...] = ()
    at: float | None = None


@one_thread()
def cross_validate(
    result: Result,
    node: str,
    folds: int = 10,
    seed: int = 0,
    *,
    at: float | None = None,
    progress: Progress = silent,
) -> CrossValidation:
    """Impute, search and fit without each fold in turn, and predict a node in that fold.

    A row's prediction uses all its other values. Beside the network stands a plain regression of
    the node on all other variables. Clusters, matched sets and PSUs stay whole.

    Args:
        result: of `learn`, with its data. A network that was given or edited is only refitted.
        node: the one to predict.
        folds: their number, or that of the clusters if it is smaller.
        seed: for dealing the rows out.
        at: the time by which the risk of an event is predicted.
        progress: told the share done and what is happening. Raise in it to cancel.

    Returns:
        The `table` of discrimination and calibration, and the points of a `calibration` plot.

    Raises:
        InputError: if there is no such node, or the rows without a fold cannot be learned from.
    """
    data = problem_of(result).data
    if node not in data.nodes:
        raise InputError(f'The network has no "{node}": it has {listing(data.nodes)}.')
    whole_number("The number of folds", folds, 2, MOST_FOLDS)
    at = horizon(data, node, at) if node in data.follow_up or at is not None else None
    held = deal(data, node, folds, seeded(seed))
    labels = data.columns[node].levels or (MEAN,)
    labels = (RELATIVE_ODDS,) if node == data.case_control else labels
    rows, predicted = [], []
    for fold, people in enumerate(held):
        step = part(progress, fold / len(held), (fold + 1) / len(held))
        rest = held.sum(axis=0) - people
        counted = {} if data.frequencies is None else {"frequencies": rest[rest > 0]}
        training = data.resampled(np.flatnonzero(rest), **counted)
        rows.append(np.flatnonzero((people > 0) & ~data.columns[node].missing))
        try:
            predicted.append(_predict(result, training, data.take(rows[-1]), node, at, step))
        except InputError as refusal:
            raise InputError(f"Without fold {fold + 1} of {len(held)}: {refusal}") from None
    fold_of, every = np.repeat(range(len(held)), list(map(len, rows))), np.concatenate(rows)
    counted = {} if data.frequencies is None else {"frequencies": held[fold_of, every]}
    tested, by_model = data.take(every, **counted), np.concatenate(predicted, axis=1)
    points = [
        (model, labels[label], *numbers)
        for model, own in zip(MODELS, by_model, strict=True)
        if node != data.case_control and np.isfinite(own).all()
        for label, *numbers in accuracy.calibration(tested, node, own, at)
    ]
    return CrossValidation(
        node,
        len(held),
        seed,
        _table(tested, node, by_model, fold_of, at),
        pd.DataFrame(points, columns=list(_POINT)).astype(_POINT),
        tuple(_notes(result, node, len(held), at, bool(np.isnan(by_model[1]).any()))),
        at,
    )


def _predict(
    result: Result, training: Dataset, held: Dataset, node: str, at: float | None, step: Progress
) -> Floats:
    """[model, row, label]. The regression's are NaN if it has too many parameters."""
    if node not in training.nodes:
        raise InputError(f'"{node}" no longer varies, so it is too rare to cross-validate.')
    whole, nodes = problem_of(result), training.nodes
    problem = Problem(
        training, whole.constraints.among(nodes), whole.score, whole.prior.among(nodes)
    )

    def among(network: Network) -> Network:
        return Network(nodes, filter(set(nodes).issuperset, network.arcs))

    network, start = among(result.network), result.search.start
    if result.method:
        search = replace(result.search, start=start and among(start))
        network = best_network(problem, search, part(step, 0, 0.7))
    rows, levels = _as_trained(held, training), training.columns[node].levels
    width = 1 if node == held.case_control else max(len(held.columns[node].levels), 1)
    places = [held.columns[node].levels.index(one) for one in levels] if width > 1 else [0]

    def predict(
        network: Network, terms: Mapping[str, list[Term]], tables: Mapping[str, Fit]
    ) -> Floats:
        # The stack of completed tables gives the estimates, whose errors nobody will read.
        fits = {
            name: tables.get(name) or estimate_node(stacked(training), name, terms[name], "auto")
            for name in network.order()
        }
        locals = as_predictor(training, fits, {node: at}).locals
        found = np.zeros((rows.size, width))
        found[:, places] = predict_rows(locals, rows, node, part(step, 0.8, 0.8))
        return found

    found = np.full((len(MODELS), rows.size, width), np.nan)
    tables = table_fits(training, network, whole.score)
    found[0] = predict(network, regression_terms(training, network, whole.score, tables), tables)
    # With no arcs among the other nodes, a gap is averaged over that variable's own distribution.
    star = Network(nodes, [(other, node) for other in _possible_parents(training, node)])
    lines = {n: own_terms(training, [*scope(training, n).adjust, *star.parents(n)]) for n in nodes}
    with suppress(InputError):
        found[1] = predict(star, lines, {})
    return found


def _possible_parents(data: Dataset, node: str) -> list[str]:
    nodes = sorted(data.nodes)
    barred = [arcs[nodes.index(node)] for arcs in impossible_arcs(data).values()]
    return [
        name for at, name in enumerate(nodes) if name != node and not any(b[at] for b in barred)
    ]


def _as_trained(held: Dataset, training: Dataset) -> Rows:
    """A level that only the held-out rows have is unknown to the models, and so is a gap."""
    columns = {}
    for name, known in training.columns.items():
        column = columns[name] = held.columns[name]
        if column.levels != known.levels:
            codes = [known.levels.index(n) if n in known.levels else np.nan for n in column.levels]
            columns[name] = replace(known, values=np.append(codes, np.nan)[column.codes])
    offsets = {name: one for name, one in held.offsets.items() if name in columns}
    return Rows(held.n_stored, columns, offsets)


def _table(
    data: Dataset, node: str, by_model: Floats, fold_of: Ints, at: float | None
) -> pd.DataFrame:
    """The intervals are by the jackknife, which leaves out one fold's predictions at a time."""

    def measured(rows: Ints) -> pd.DataFrame:
        own = data.take(rows)
        table = pd.DataFrame(
            {
                model: accuracy.measures(own, node, one[rows], at)
                if np.isfinite(one).all()
                else np.nan
                for model, one in zip(MODELS, by_model, strict=True)
            }
        )
        return table.assign(difference=table[MODELS[0]] - table[MODELS[1]])

    table, folds = measured(np.arange(len(fold_of))), np.unique(fold_of)
    apart = np.array([measured(np.flatnonzero(fold_of != fold)) for fold in folds])
    errors = apart.std(axis=0) * np.sqrt(len(folds) - 1)
    reaches = stdtrit(len(folds) - 1, (1 + CONFIDENCE) / 2) * errors
    for name, reach in zip(list(table), reaches.T, strict=True):
        table[f"{name}_lower"], table[f"{name}_upper"] = table[name] - reach, table[name] + reach
    return table.rename_axis("measure")


def _notes(
    result: Result, node: str, folds: int, at: float | None, unfitted: bool
) -> Iterator[str]:
    data = problem_of(result).data
    if groups := groups_of(data):
        yield f"Each {groups.name} was kept whole, in one of {count(folds, 'fold')}."
    if not result.method:
        yield (
            "This network was given or edited, so each fold only refitted it. If these data helped "
            "to draw it, the figures are too good."
        )
    if at is not None:
        yield f'Risks are of the event by the time that "{data.follow_up[node][-1]}" is {at:g}.'
    if node == data.case_control:
        yield (
            "A case-control study gives no risks, so only the ranking of cases and controls and "
            "the size of the odds ratios can be judged."
        )
    if unfitted:
        yield "The regression on all other variables could not be fitted: it has too few rows."
