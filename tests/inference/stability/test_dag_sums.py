"""The exact sums and the sampler, on made-up scores."""

from itertools import combinations

import numpy as np
import pytest

from bnengine.inference.averaging import sampler
from bnengine.inference.averaging.dag_sums import exact_probabilities
from bnengine.models.base import pack
from tests.inference.enumeration import all_dags, enumerated_probabilities


def parent_sets(n_nodes, limit):
    sets = [
        (child, parents)
        for child in range(n_nodes)
        for size in range(limit + 1)
        for parents in combinations(set(range(n_nodes)) - {child}, size)
    ]
    return np.array([child for child, _ in sets], np.int32), pack([own for _, own in sets])


def as_function(children, parents, scores):
    keys = zip(children, (frozenset(row[row >= 0]) for row in parents), strict=True)
    table = dict(zip(keys, scores, strict=True))
    return lambda child, own: table.get((child, frozenset(own)), -np.inf)


def test_the_enumeration_finds_the_known_numbers_of_dags():
    assert [len(all_dags(n)) for n in (2, 3, 4, 5)] == [3, 25, 543, 29_281]


@pytest.mark.parametrize("n_nodes", [4, 5])
@pytest.mark.parametrize(("spread", "offset"), [(0, 0), (2, -1e6), (5000, 0), (1e7, 1e9)])
def test_exact_equals_enumeration_however_far_apart_the_scores(n_nodes, spread, offset):
    rng = np.random.default_rng(n_nodes)
    children, parents = parent_sets(n_nodes, n_nodes - 1)
    # Whole multiples of the spread leave near-ties among networks far below the nodes' best sets.
    scores = offset + spread * rng.integers(3, size=len(children)) + rng.normal(size=len(children))
    expected = enumerated_probabilities(n_nodes, as_function(children, parents, scores))
    found = exact_probabilities(n_nodes, children, parents, scores)
    assert found == pytest.approx(expected, abs=1e-6 if offset > 1e6 else 1e-9)


def test_missing_sets_have_no_weight():
    children, parents = parent_sets(5, 2)
    required, forbidden = (parents == 3).any(axis=1), (parents == 1).any(axis=1)
    kept = ((children != 0) | required) & ((children != 2) | ~forbidden)
    scored = children[kept], parents[kept], np.random.default_rng(0).normal(size=kept.sum())
    found = exact_probabilities(5, *scored)
    assert found == pytest.approx(enumerated_probabilities(5, as_function(*scored)), abs=1e-12)
    assert found[2, 1] == 0
    assert found[0, 3] == pytest.approx(1)


def test_cancellation_is_harmless_where_it_is_worst():
    """With one parent at most the DAGs are rooted forests, whose number is known: (n + 1)^(n - 1).
    In them an arc has probability 1 / (n + 1); nearly empty DAGs cancel the most."""
    children, parents = parent_sets(15, 1)
    for log_weight in (0.0, -8.0):
        found = exact_probabilities(15, children, parents, log_weight * (parents[:, 0] >= 0))
        expected = 1 / (15 + np.exp(-log_weight))
        assert found[~np.eye(15, dtype=bool)] == pytest.approx(expected, rel=1e-7)


def chain_scores(n_nodes, strength):
    """A chain of overwhelming arcs that can be rooted anywhere, with weak arcs on top."""
    children, parents = parent_sets(n_nodes, 2)
    neighbour = ((parents >= 0) & (abs(parents - children[:, None]) == 1)).any(axis=1)
    noise = np.random.default_rng(1).normal(size=len(children))
    return children, parents, strength * neighbour - 3.0 * (parents >= 0).sum(axis=1) + noise


@pytest.mark.parametrize("strength", [3, 2000])
def test_the_sampler_agrees_with_the_exact_sums(strength, monkeypatch):
    monkeypatch.setattr(sampler, "_BLOCK", 5)
    scored = chain_scores(10, strength)
    sample = sampler.sample_probabilities(10, *scored, np.random.default_rng(0))
    assert sample.errors.max() <= sampler.TARGET_ERROR
    assert sample.probabilities == pytest.approx(exact_probabilities(10, *scored), abs=0.05)


def test_the_sampler_owns_up_to_chains_that_are_stuck(monkeypatch):
    monkeypatch.setattr(sampler, "_BLOCK", 1)
    sample = sampler.sample_probabilities(6, *chain_scores(6, 2000), np.random.default_rng(0))
    assert sample.errors.max() > 5 * sampler.TARGET_ERROR
