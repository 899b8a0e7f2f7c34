"""How far a total effect depends on the network."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import pandas as pd

from bnengine.graph.network import Network
from bnengine.inference.stability.support import ArcSupport
from bnengine.inference.total.adjustment import ADJUSTED, Query
from bnengine.inference.total.answer import main_rows
from bnengine.inference.total.estimation import COLUMNS

_MOST_DIRECTIONS = 4

Names = frozenset[str]


def alternatives(
    query: Query,
    network: Network,
    support: ArcSupport | None,
    estimate: Callable[[Names], pd.DataFrame],
) -> pd.DataFrame:
    """The main row for each other set that these networks would adjust for.

    Those in which the outcome comes first, or no set is valid, give a row with no estimate.
    """
    own = _adjusted(query, network) or frozenset()
    found = dict.fromkeys(_adjusted(query, other) for other in query.turned(network))
    others = [names for names in found if names != own and names is not None]
    # The nearest reading, and those that go furthest each way.
    chosen = [*others[:1], *sorted(others, key=len)[:1], *sorted(others, key=len)[-1:], *others]
    cases = [
        ("direction", float("nan"), names)
        for names in list(dict.fromkeys(chosen))[:_MOST_DIRECTIONS]
    ]
    replicates = Counter(_adjusted(query, other) for other in _replicates(query, network, support))
    shares = (
        ("bootstrap", count / replicates.total(), names)
        for names, count in replicates.most_common()
    )
    rows = []
    for source, share, names in [*cases, *shares]:
        row = {} if names is None else main_rows(estimate(names)).iloc[0].to_dict()
        add, drop = ("", "") if names is None else (_listed(names - own), _listed(own - names))
        rows.append({"source": source, "share": share, "add": add, "drop": drop, **row})
    return pd.DataFrame(rows, columns=["source", "share", "add", "drop", *COLUMNS])


def forwards(query: Query, network: Network) -> Network | None:
    """This network or, if the outcome comes first in it, the nearest one in which it does not."""
    network = query.with_fixed_first(network)
    if not query.is_backwards(network):
        return network
    candidates = chain(
        query.turned(network),
        () if query.trusts_directions else [query.with_outcome_after(network)],
    )
    return next((other for other in candidates if not query.is_backwards(other)), None)


def _adjusted(query: Query, network: Network) -> Names | None:
    roles = None if query.is_backwards(network) else query.roles(network)
    return (
        None
        if roles is None
        else frozenset(name for name, role in roles.items() if role in ADJUSTED)
    )


def _replicates(query: Query, network: Network, support: ArcSupport | None) -> Iterator[Network]:
    for arcs in support.networks if support else ():
        plain = Network(network.nodes, [arc for arc in arcs if set(arc) <= set(network.nodes)])
        yield forwards(query, plain) or plain


def _listed(names: Iterable[str]) -> str:
    return ", ".join(sorted(names))
