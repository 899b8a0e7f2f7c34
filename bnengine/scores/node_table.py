"""The scores of a given network, node by node."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from bnengine.arrays import Floats, Ints
from bnengine.blas import one_thread
from bnengine.data.dataset import Dataset
from bnengine.errors import InputError, listing, require_type
from bnengine.graph.network import Network, as_tuple
from bnengine.models.base import UNSCORABLE, describe_flags, pack
from bnengine.scores.base import Score
from bnengine.scores.cache.score_cache import ScoreCache
from bnengine.scores.cache.store import FitStore
from bnengine.scores.criteria import criterion_penalty
from bnengine.scores.custom import dataset_behind
from bnengine.scores.priors import UNIFORM, StructurePrior
from bnengine.scores.registry import get_score
from bnengine.work import silent


def score_network(
    data: Dataset | pd.DataFrame,
    network: Network,
    score: str | Score = "bic",
    prior: StructurePrior = UNIFORM,
) -> pd.DataFrame:
    """Score a given network, node by node.

    Args:
        data: a Dataset, or a table, which gets the suggested families.
        network: over the same nodes.
        score: a name or a Score.
        prior: adds to the column `score`.

    Returns:
        One row for each node: family, parents, loglik, df, aic, bic, mdl and score. `score` is
        higher for better models, and `aic`, `bic` and `mdl` are lower, as in R.

    Raises:
        InputError: if the nodes differ, the score does not suit the data, or a node has no score.
    """
    return node_table(ScoreCache(as_dataset(data), get_score(score), prior), network)


@one_thread()
def local_score(
    data: Dataset | pd.DataFrame, node: str, parents: Iterable[str], score: str | Score = "bic"
) -> float:
    """Score one node given its parents.

    Args:
        data: a Dataset or a table. A custom score can pass on the `data` that it was handed.
        node, parents: names of nodes.
        score: a name or a Score.

    Returns:
        The score, or minus infinity if this parent set has none.

    Raises:
        InputError: if a name is unknown or repeated, or the score does not suit the data.
    """
    cache = ScoreCache(as_dataset(data), get_score(score))
    parents = [parents] if isinstance(parents, str) else [*as_tuple(parents, "the parents")]
    if unknown := [name for name in [node, *parents] if name not in cache.nodes]:
        raise InputError(f"The data have no node {listing(unknown)}.")
    if len({node, *parents}) <= len(parents):
        raise InputError(f'The parents of "{node}" repeat a name or include the node itself.')
    child, numbers = cache.nodes.index(node), [cache.nodes.index(name) for name in parents]
    if any(
        arcs[child, numbers].any() for arcs in cache.scorer.impossible_arcs(cache.data).values()
    ):
        return -np.inf
    return float(cache.score(np.array([child]), pack([numbers]))[0])


def as_dataset(data: Dataset | pd.DataFrame) -> Dataset:
    """A plain table gets the suggested families."""
    return data if isinstance(data, Dataset) else dataset_behind(data) or Dataset(data)


@one_thread()
def node_table(cache: ScoreCache, network: Network) -> pd.DataFrame:
    data = cache.data
    match_nodes(data, network)
    number = {name: position for position, name in enumerate(cache.nodes)}
    children = np.array([number[node] for node in data.nodes], np.int32)
    names = [network.parents(node) for node in data.nodes]
    parents = pack([[number[parent] for parent in own] for own in names])
    cache.check_arcs(network)
    fits = cache.fits(children, parents)
    if (unscorable := fits.flags & UNSCORABLE > 0).any():
        s = unscorable.argmax()
        raise InputError(
            f'"{data.nodes[s]}" with {listing(names[s]) or "no parents"} is '
            f"{describe_flags(fits.flags[s] & UNSCORABLE)}. Remove an arc or one of the columns."
        )
    loglik, df = _likelihoods(cache, children, parents)
    sizes = (parents >= 0).sum(axis=1)
    criteria = {
        name: 2 * (criterion_penalty(name, data).of(children, df, sizes) - loglik)
        for name in ("aic", "bic", "mdl")
    }
    return pd.DataFrame(
        {
            "family": list(data.families.values()),
            "parents": names,
            "loglik": loglik,
            "df": df.astype(np.int64) if df.max() < 2**63 else df,
            **criteria,
            "score": cache.finish(children, parents, fits),
        },
        index=pd.Index(data.nodes, name="node"),
    )


def _likelihoods(cache: ScoreCache, children: Ints, parents: Ints) -> tuple[Floats, Floats]:
    """The log-likelihood is missing where a Bayesian or custom score accepts a set without one."""
    store = FitStore.of(cache.data, cache.scorer.likelihood(cache.data))
    with store.lock:
        fits = store.take(
            store.fit(
                children, parents, np.full(len(children), -np.inf), np.zeros(len(children)), silent
            )
        )
    return np.where(fits.flags & UNSCORABLE, np.nan, fits.value), fits.df


def match_nodes(data: Dataset, network: Network) -> None:
    require_type(network, Network, "a Network, such as a result's .network")
    nodes = data.nodes
    extra = [node for node in network.nodes if node not in nodes]
    missing = [node for node in nodes if node not in network.nodes]
    problems = [f"the data have no node {listing(extra)}"] if extra else []
    problems += [f"the network lacks {listing(missing)}"] if missing else []
    if problems:
        raise InputError(
            f"The network and the data must have the same nodes, but {', and '.join(problems)}."
        )
