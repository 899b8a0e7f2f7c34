"""Crossed random intercepts against the dense normal density, maximised by scipy."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import optimize

import bnengine as bn


def simulate(seed, spreads, n=70):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": rng.normal(100, 15, n)})
    frame["y"] = 0.2 * frame["x"] + rng.normal(size=n)
    for name, levels, spread in zip("abc", (3, 7, 2), spreads, strict=False):
        codes = rng.choice(levels, n, p=rng.dirichlet(np.full(levels, 2.0)))
        codes[:levels] = np.arange(levels)
        frame[name] = [f"level {code}" for code in codes]
        frame["y"] += spread * rng.normal(size=levels)[codes]
    return frame


def dense_maximum(frame, factors, reml):
    x, y = np.column_stack([np.ones(len(frame)), frame["x"]]), frame["y"].values
    shared = [np.equal.outer(*[pd.factorize(frame[name])[0]] * 2) for name in factors]
    n = len(y) - 2 * reml

    def deviance(ratios):
        covariance = np.eye(len(y)) + np.tensordot(np.sinh(ratios) ** 2, shared, 1)
        precision = np.linalg.inv(covariance)
        residual = y - x @ np.linalg.solve(x.T @ precision @ x, x.T @ precision @ y)
        total = n * (1 + np.log(2 * np.pi * (residual @ precision @ residual) / n))
        return (
            total
            + np.linalg.slogdet(covariance)[1]
            + reml * np.linalg.slogdet(x.T @ precision @ x)[1]
        )

    starts = np.outer([0.05, 1.5], np.ones(len(factors)))
    return -min(optimize.minimize(deviance, start).fun for start in starts) / 2


@pytest.mark.parametrize("reml", [False, True])
@pytest.mark.parametrize("spreads", [(0,), (1,), (0, 0), (0.4, 0.4), (30, 0), (1, 0.2, 5)])
def test_it_reaches_the_maximum_of_the_dense_likelihood(spreads, reml):
    frame, factors = simulate(len(spreads), spreads), list("abc"[: len(spreads)])
    network = bn.Network(list(frame), [(parent, "y") for parent in ["x", *factors]])
    row = bn.score_network(bn.Dataset(frame), network, "bic-mixed" + "-reml" * reml).loc["y"]
    assert row["loglik"] == pytest.approx(dense_maximum(frame, factors, reml), abs=1e-5)
    assert row["df"] == 3 + len(factors)


@pytest.mark.parametrize("reml", [False, True])
def test_one_intercept_agrees_with_statsmodels(reml):
    frame = simulate(5, (0, 2), n=200)
    expected = smf.mixedlm("y ~ x", frame, groups="b").fit(reml=reml).llf
    found = bn.local_score(bn.Dataset(frame), "y", ["x", "b"], "loglik-mixed" + "-reml" * reml)
    assert found == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("score", ["bic-mixed", "bic-mixed-reml"])
def test_without_a_random_intercept_it_is_the_conditional_model(score):
    data = bn.Dataset(simulate(0, (1, 1)))
    for node, parents in ("y", []), ("y", ["x"]), ("a", ["b"]):
        expected = bn.local_score(data, node, parents, "bic-cg")
        assert bn.local_score(data, node, parents, score) == pytest.approx(expected)


def test_a_node_that_its_levels_determine_has_no_score():
    frame = simulate(0, (1, 1))
    frame["y"] = frame.groupby("a")["x"].transform("mean") + frame.groupby("b")["x"].transform(
        "min"
    )
    data = bn.Dataset(frame, {"y": "gaussian"})
    assert np.isfinite(bn.local_score(data, "y", ["a"], "bic-mixed"))
    assert bn.local_score(data, "y", ["a", "b"], "bic-mixed") == -np.inf


def test_two_names_for_one_factor_fit_like_one():
    frame = simulate(1, (2,))
    data = bn.Dataset(frame.assign(twin=frame["a"].str.upper()))
    one, two = (bn.local_score(data, "y", p, "loglik-mixed") for p in (["a"], ["a", "twin"]))
    assert two == pytest.approx(one, abs=1e-6)
