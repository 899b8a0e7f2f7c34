"""What the study's design means for each node: its rows, its possible parents and its n."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from bnengine.arrays import Bools
from bnengine.data.column import Column
from bnengine.data.dataset import Dataset
from bnengine.data.designs.sampling import Units, is_constant_within
from bnengine.families import family_named
from bnengine.families.categorical import Matched


def scope(data: Dataset, node: str) -> Dataset:
    """The rows that a node's model is about, with the design that it can honour."""
    family = family_named(data.columns[node].family)
    if node == data.case_control and data.sets is not None:
        return _remembered(data, _conditional)
    # Sampling on the outcome makes its causes look related, but not among the controls.
    if data.case_control in data.columns and node != data.case_control:
        data = _remembered(data, _controls)
    if node in data.cluster_level and data.clusters is not None:
        return _remembered(data, _by_cluster)
    if data.clusters is not None and not family.random_intercept:
        return _remembered(data, marginal)
    return data


def pieces(data: Dataset, node: str) -> list[Dataset]:
    """Data sets in which the node has a family that the solvers take, and whose fits add up."""
    own = scope(data, node)
    key = pieces, node
    if key not in own.memo:
        views = []
        for family, rows, values, levels in family_named(own.columns[node].family).pieces(
            own.response(node)
        ):
            view = own if rows is None else own.take(np.flatnonzero(rows))
            columns = view.columns | {node: Column(family, values, levels)}
            views.append(view.replace(columns=columns))
        own.memo.setdefault(key, views)
    return own.memo[key] or [own]


def sample_size(data: Dataset, node: str) -> float:
    """The n of BIC: the rows of its scope, or its events where rows are compared."""
    own = scope(data, node)
    column = own.columns[node]
    if column.times is None and column.family != Matched.name:
        return own.n_rows
    return max(
        float(
            column.values @ (np.ones(own.n_stored) if own.frequencies is None else own.frequencies)
        ),
        2.0,
    )


def impossible_arcs(data: Dataset) -> dict[str, Bools]:
    """Matrices indexed [child, parent], by name, under the reason that follows "the arc"."""
    nodes = sorted(data.nodes)

    def marked(test: Callable[[str], object]) -> Bools:
        return np.array([bool(test(node)) for node in nodes])

    anyone, case = np.ones(len(nodes), bool), marked(lambda node: node == data.case_control)
    constant, sets = marked(data.cluster_level.__contains__), data.sets
    matched_on = marked(
        lambda node: sets is not None and is_constant_within(data.columns[node], sets)
    )
    rules = {
        "a time to event is never a parent": (anyone, marked(data.follow_up.__contains__)),
        "in a case-control study the case is never a parent": (anyone, case),
        "what is constant within clusters can have only such parents": (constant, ~constant),
        "a matched study says nothing of the effect of what was matched on": (case, matched_on),
    }
    return {
        reason: np.outer(*ends) for reason, ends in rules.items() if ends[0].any() and ends[1].any()
    }


def complete_rows(data: Dataset) -> Dataset:
    """The rows without a gap, with the same levels and forms."""
    return _remembered(data, _complete) if data.has_gaps else data


def observed_rows(data: Dataset, names: Iterable[str]) -> Dataset:
    """The rows in which these variables have no gap, with the same levels and forms."""
    gaps = [data.columns[name].missing for name in names if data.columns[name].n_missing]
    return data.take(np.flatnonzero(~np.any(gaps, axis=0)), _forms=data.forms) if gaps else data


def without_clusters(data: Dataset) -> Dataset:
    """The same rows, taken as independent."""
    return _remembered(data, _independent) if data.group else data


def _complete(data: Dataset) -> Dataset:
    return observed_rows(data, data.columns)


def _independent(data: Dataset) -> Dataset:
    return data.replace(group=None, clusters=None, cluster_level=frozenset(), _forms=data.forms)


def _remembered(data: Dataset, make: Callable[[Dataset], Dataset]) -> Dataset:
    if make not in data.memo:
        data.memo.setdefault(make, make(data))
    view: Dataset = data.memo[make]
    return view


def _conditional(data: Dataset) -> Dataset:
    case = str(data.case_control)
    return data.replace(
        columns=data.columns | {case: replace(data.columns[case], family=Matched.name)}
    )


def _controls(data: Dataset) -> Dataset:
    rows = np.flatnonzero(data.columns[str(data.case_control)].values == 0)
    return data.take(rows, sets=None, case_control=None)


def marginal(data: Dataset) -> Dataset:
    """With no random intercept: the clusters become sampling units."""
    assert data.clusters is not None
    return data.replace(group=None, clusters=None, units=Units.unstratified(data.clusters))


def _by_cluster(data: Dataset) -> Dataset:
    """A row for each cluster, or one for each imputation of it, which share its count of 1."""
    assert data.clusters is not None
    values = [
        np.nan_to_num(data.columns[name].values)
        for name in sorted(data.cluster_level & data.columns.keys())
    ]
    _, first, which = np.unique(
        [data.clusters, *values], axis=1, return_index=True, return_inverse=True
    )
    people = np.ones(data.n_stored) if data.frequencies is None else data.frequencies
    totals = np.bincount(which, people)
    shares = totals / np.bincount(data.clusters, people)[data.clusters[first]]
    weighted = data.relative_weights is not None
    return data.take(
        first,
        group=None,
        clusters=None,
        adjust=tuple(name for name in data.adjust if name in data.cluster_level),
        frequencies=None if (shares == 1).all() else shares,
        relative_weights=np.bincount(which, data.row_weights) / totals if weighted else None,
    )
