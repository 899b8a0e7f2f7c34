"""Arc probabilities the slow way, by listing every DAG."""

from functools import cache
from itertools import combinations, product

import numpy as np
from scipy.special import softmax


@cache
def all_dags(n_nodes):
    """Adjacency matrices, indexed [DAG, child, parent]."""
    pairs = np.array(list(combinations(range(n_nodes), 2)))
    states = np.array(list(product(range(3), repeat=len(pairs))))
    graphs = np.zeros((len(states), n_nodes, n_nodes), int)
    graphs[:, pairs[:, 0], pairs[:, 1]] = states == 1
    graphs[:, pairs[:, 1], pairs[:, 0]] = states == 2
    return graphs[~np.linalg.matrix_power(graphs, n_nodes).any(axis=(1, 2))]


def enumerated_probabilities(n_nodes, local_score):
    """`local_score(child, parents)` takes node numbers."""
    dags = all_dags(n_nodes)
    masks = dags @ (1 << np.arange(n_nodes))
    totals = np.zeros(len(dags))
    for child in range(n_nodes):
        for mask in np.unique(masks[:, child]):
            parents = [node for node in range(n_nodes) if mask >> node & 1]
            totals[masks[:, child] == mask] += local_score(child, parents)
    return np.tensordot(softmax(totals), dags, axes=1)
