import math

import numpy as np
import pytest

import bnengine as bn
from bnengine.inference.averaging import sampler
from bnengine.inference.recovery import simulated_data
from bnengine.inference.stability import posterior
from bnengine.inference.truth import random_truth
from tests.inference.enumeration import enumerated_probabilities

MIXED = ("gaussian", "binomial", "poisson", "multinomial")


def matrix(support):
    table = support.arc_table.pivot(index="child", columns="parent", values="support")
    return table.fillna(0).to_numpy()


@pytest.mark.parametrize(
    ("n_nodes", "families", "rows", "score"),
    [
        (4, MIXED, 80, "bayes"),
        (5, MIXED, 80, "bic"),
        (5, MIXED, 20_000, "bic"),
        (5, ["gaussian"], 60, "bge"),
        (4, ["binomial", "multinomial"], 200, "bdeu"),
    ],
)
def test_probabilities_equal_enumeration_of_all_dags(n_nodes, families, rows, score):
    data = simulated_data(random_truth(n_nodes, 0.5, families, effect=0.8), rows)
    found = bn.arc_probabilities(bn.learn(data, score=score))
    nodes = data.nodes
    expected = enumerated_probabilities(
        n_nodes,
        lambda child, own: bn.local_score(data, nodes[child], [nodes[p] for p in own], score),
    )
    assert found.kind == "exact"
    assert matrix(found) == pytest.approx(expected, abs=1e-6)
    either = found.arc_table.pivot(index="child", columns="parent", values="either_direction")
    assert either.fillna(0).to_numpy() == pytest.approx(expected + expected.T, abs=1e-6)


def test_constraints_and_the_structure_prior_are_honoured():
    data = simulated_data(random_truth(5, 0.5, MIXED), 60)
    rules = bn.Constraints([("x2", "x3")], [("x4", "x5")], no_parents=["x1"], max_parents=2)
    prior = bn.StructurePrior("koivisto", (("x1", "x2", 0.9),))

    def local_score(child, own):
        node, parents = data.nodes[child], [data.nodes[parent] for parent in own]
        broken = any(rules.objection((parent, node)) for parent in parents)
        if broken or len(parents) > 2 or (node == "x5" and "x4" not in parents):
            return -np.inf
        belief = math.log(9) * (node == "x2" and "x1" in parents)
        return (
            bn.local_score(data, node, parents, "bic") + belief - math.log(math.comb(4, len(own)))
        )

    found = bn.arc_probabilities(bn.learn(data, rules, prior=prior))
    assert matrix(found) == pytest.approx(enumerated_probabilities(5, local_score), abs=1e-6)


def test_beyond_the_limit_it_samples_and_says_how_well(monkeypatch):
    data = simulated_data(random_truth(7, 0.3, MIXED), 150)
    result = bn.learn(data, bn.Constraints([("x2", "x3")], [("x4", "x5")], max_parents=2))
    exact = bn.arc_probabilities(result)
    monkeypatch.setattr(posterior, "MOST_EXACT_NODES", 5)
    monkeypatch.setattr(sampler, "_BLOCK", 4)
    sampled = bn.arc_probabilities(result)
    assert sampled.kind == "sampled"
    assert "chains agree" in sampled.notes[0]
    assert matrix(sampled) == pytest.approx(matrix(exact), abs=0.05)
    assert (matrix(sampled)[2, 1], matrix(sampled)[4, 3]) == (0, 1)
    assert sampled.arc_table.equals(bn.arc_probabilities(result).arc_table)

    monkeypatch.setattr(sampler, "_BLOCK", 1)
    monkeypatch.setattr(sampler, "_MOST_ROUNDS", 1)
    assert bn.arc_probabilities(result).notes[0].startswith("Not converged")


def test_refusals_say_what_to_do(monkeypatch):
    data = simulated_data(random_truth(4), 50)
    with pytest.raises(bn.InputError, match=r'"aic" does not measure.*"bayes"'):
        bn.arc_probabilities(bn.learn(data, score="aic"))
    monkeypatch.setattr(posterior, "MOST_SETS", 10)
    with pytest.raises(bn.InputError, match="Lower the parent limit"):
        bn.arc_probabilities(bn.learn(data))
