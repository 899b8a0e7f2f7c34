import itertools
import math
from functools import cache

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import optimize, special, stats
from statsmodels.tools.numdiff import approx_hess3

import bnengine as bn
from bnengine.families.kernels import vector_math
from bnengine.models.base import SEPARATED
from bnengine.models.glm.design import own_terms
from bnengine.models.glm.estimates import estimate
from tests import classic, reference
from tests.awkward import FAMILIES, mixed, mixed_frame, standard_design

reference_data = cache(reference.dataset)


def fit(data, node, parents, score="loglik"):
    network = bn.Network(data.nodes, [(parent, node) for parent in parents])
    return bn.score_network(data, network, score).loc[node]


@pytest.mark.parametrize("case", reference.cases("local_fits"))
def test_reference_fits(case):
    row = fit(reference_data(case["dataset"]), case["node"], case["parents"])
    assert row.loglik == pytest.approx(case["loglik"], abs=2e-6)
    assert row.df == case["df"]


@pytest.mark.parametrize("case", reference.cases("bayes_fits"))
def test_reference_marginal_likelihoods(case):
    row = fit(reference_data(case["dataset"]), case["node"], case["parents"], "bayes")
    assert row.score == pytest.approx(case["score"], abs=1e-6)


def test_vectorised_exp_and_log_are_as_exact_as_the_library_ones():
    for x in np.linspace(-40, 40, 801):
        assert vector_math.exp(x) == pytest.approx(math.exp(x), rel=5e-15, abs=0)
        assert vector_math.log1p(math.exp(x)) == pytest.approx(
            math.log1p(math.exp(x)), rel=1e-15, abs=0
        )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("node", ["g", "h", "b", "m", "p", "nb"])
def test_fits_equal_statsmodels(node):
    data = mixed(1, n=700)
    y = data.columns[node].values
    model = {
        "gaussian": sm.OLS,
        "binomial": sm.Logit,
        "multinomial": sm.MNLogit,
        "poisson": sm.Poisson,
        "negative_binomial": sm.NegativeBinomial,
    }[FAMILIES[node]]
    options = {} if model is sm.OLS else {"disp": 0, "method": "bfgs", "gtol": 1e-9, "maxiter": 500}
    others = [name for name in FAMILIES if name not in (node, "rare")]
    for parents in [(), *itertools.combinations(others, 2), others]:
        expected = model(y, standard_design(data, parents)).fit(**options)
        row = fit(data, node, parents)
        assert row.loglik == pytest.approx(expected.llf, abs=1e-6)
        assert row.df == expected.params.size + (model is sm.OLS)


def test_offsets_adjustment_and_weights_equal_statsmodels():
    frame = mixed_frame(2)
    rng = np.random.default_rng(0)
    frame["days"], frame["w"] = rng.uniform(1, 50, (2, len(frame)))
    design = {"adjust": ["m"], "person_time": {"p": "days"}, "weights": "w"}
    data = classic.Dataset(frame, FAMILIES, **design)
    expected = sm.GLM(
        frame.p,
        standard_design(data, ["m", "b"]),
        sm.families.Poisson(),
        exposure=frame.days,
        freq_weights=frame.w / frame.w.mean(),
    ).fit()
    row = fit(data, "p", ["b"])
    assert (row.loglik, row.df) == (pytest.approx(expected.llf, abs=1e-6), 4)
    assert row.mdl - row.bic == pytest.approx(2 * math.log(6))


def test_complete_separation_scores_the_supremum_and_firth_gives_odds_ratio_121():
    data = classic.Dataset(pd.DataFrame({"x": [0] * 5 + [1] * 5, "y": [0] * 5 + [1] * 5}))
    assert fit(data, "y", ["x"]).loglik == pytest.approx(0, abs=1e-7)
    assert estimate(data, "y", own_terms(data, ["x"]), "ml").flags & SEPARATED
    assert math.exp(
        estimate(data, "y", own_terms(data, ["x"]), "firth").coefficients[0, 1]
    ) == pytest.approx(121)
    assert fit(data, "y", ["x"], "loglik-firth").loglik == pytest.approx(10 * math.log(11 / 12))


@pytest.mark.parametrize("family", ["multinomial", "poisson"])
def test_empty_cells_score_the_saturated_table(family):
    table = np.array([[40, 0, 0], [7, 9, 0], [0, 1, 300]])
    x, y = np.repeat(np.indices(table.shape).reshape(2, -1), table.ravel(), axis=1)
    data = classic.Dataset(pd.DataFrame({"x": x, "y": y}), {"x": "multinomial", "y": family})
    if family == "poisson":
        expected = stats.poisson.logpmf(y, pd.Series(y).groupby(x).transform("mean")).sum()
    else:
        expected = special.xlogy(table, table / table.sum(axis=1, keepdims=True)).sum()
    assert fit(data, "y", ["x"]).loglik == pytest.approx(expected, abs=1e-7)


def test_separation_by_a_narrow_margin_of_a_number():
    x = np.append(np.linspace(-50, 0, 200), np.linspace(1e-3, 50, 200))
    data = classic.Dataset(pd.DataFrame({"x": x, "y": x > 0}))
    assert fit(data, "y", ["x"]).loglik == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("node", ["h", "b", "m", "p", "nb"])
@pytest.mark.parametrize(("noise", "counted"), [(0, False), (1e-9, False), (1e-5, True)])
def test_collinear_parents_count_by_rank(node, noise, counted):
    frame = mixed_frame(3)
    frame["z"] = np.random.default_rng(0).normal(size=len(frame))
    frame["twin"] = 1e4 * frame.g + noise * frame.z
    data = classic.Dataset(frame, FAMILIES)
    row, expected = fit(data, node, ["g", "twin"]), fit(data, node, ["g", "z"][: 1 + counted])
    assert (row.loglik, row.df) == (pytest.approx(expected.loglik, abs=1e-6), expected.df)


@pytest.mark.parametrize("mean", [3e4, 1e9])
def test_large_counts_keep_their_digits(mean):
    rng = np.random.default_rng(4)
    x = rng.integers(2, size=2000)
    y = rng.poisson(mean * (1 + x))
    data = classic.Dataset(pd.DataFrame({"x": x, "y": y}), {"y": "poisson"})
    fitted = pd.Series(y).groupby(x).transform("mean").to_numpy()
    deviance = y * np.log1p((y - fitted) / fitted) - (y - fitted)
    expected = -(deviance + np.log(2 * np.pi * y) / 2 + 1 / (12 * y)).sum()
    assert fit(data, "y", ["x"]).loglik == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("mean", "theta"), [(2, 0.05), (500, 3), (1e6, 40), (200, 1000)])
def test_negative_binomial_over_the_range_of_dispersion(mean, theta):
    rng = np.random.default_rng(5)
    y = rng.poisson(rng.gamma(theta, mean / theta, 2000))
    frame = pd.DataFrame({"y": y, "x": rng.normal(size=2000)})
    data = classic.Dataset(frame, {"y": "negative_binomial"})

    def deficit(log_theta):
        size = math.exp(log_theta)
        return -stats.nbinom.logpmf(y, size, size / (size + y.mean())).sum()

    best = optimize.minimize_scalar(deficit, bounds=(-8, 12), options={"xatol": 1e-9})
    assert fit(data, "y", []).loglik == pytest.approx(-best.fun, abs=1e-4)


def test_negative_binomial_becomes_poisson_without_overdispersion():
    rng = np.random.default_rng(6)
    frame = pd.DataFrame({"y": rng.binomial(6, 0.5, 400), "x": rng.normal(size=400)})
    wide, plain = (
        fit(classic.Dataset(frame, {"y": family}), "y", ["x"])
        for family in ["negative_binomial", "poisson"]
    )
    assert (wide.loglik, wide.df) == (pytest.approx(plain.loglik, abs=1e-6), plain.df + 1)


def log_likelihood(data, node, x, coefficients):
    y, family = data.columns[node].values, FAMILIES[node]
    if family == "negative_binomial":
        theta, mean = np.exp(coefficients[-1]), np.exp(x @ coefficients[:-1])
        return stats.nbinom.logpmf(y, theta, theta / (theta + mean)).sum()
    logits = np.pad(x @ coefficients.reshape(-1, x.shape[1]).T, ((0, 0), (1, 0)))
    return special.log_softmax(logits, axis=1)[np.arange(len(y)), y.astype(int)].sum()


@pytest.mark.parametrize(("node", "size"), [("m", 6), ("nb", 4)])
def test_bayes_equals_a_numerical_laplace_approximation(node, size):
    data = mixed(7)
    g = data.columns["g"].values
    x = np.column_stack([np.ones(len(g)), (g - g.mean()) / g.std(ddof=1), data.columns["p"].values])
    sd = np.full(size, 0.001**-0.5)
    sd[-1] = 0.1**-0.5 if node == "nb" else sd[-1]

    def deficit(b):
        return -log_likelihood(data, node, x, b) - stats.norm.logpdf(b, 0, sd).sum()

    mode = optimize.minimize(deficit, np.zeros(size), jac="3-point", tol=1e-10)
    curvature = approx_hess3(mode.x, deficit)
    expected = -mode.fun - np.linalg.slogdet(curvature / (2 * np.pi))[1] / 2
    assert fit(data, node, ["g", "p"], "bayes").score == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("node", ["rare", "m"])
def test_firth_maximises_the_jeffreys_penalised_likelihood(node):
    data = mixed(8, n=40, strength=3)
    x = standard_design(data, ["b", "g"])
    equations = len(data.columns[node].levels) - 1

    def deficit(b):
        logits = np.pad(x @ b.reshape(equations, -1).T, ((0, 0), (1, 0)))
        shares = special.softmax(logits, axis=1)[:, 1:]
        information = sum(
            np.kron(np.diag(s) - np.outer(s, s), np.outer(row, row))
            for s, row in zip(shares, x, strict=True)
        )
        return -log_likelihood(data, node, x, b) - np.linalg.slogdet(information)[1] / 2

    best = optimize.minimize(deficit, np.zeros(3 * equations), jac="3-point", tol=1e-10)
    expected = log_likelihood(data, node, x, best.x)
    assert fit(data, node, ["b", "g"], "loglik-firth").loglik == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("seed", [39, 67, 78])
def test_many_levels_that_a_parent_all_but_tells_apart(seed):
    """Each state sets a price, and some nearly the same. Rounding ends such a climb."""
    rng = np.random.default_rng(seed)
    state = rng.choice(49, 1000, p=rng.dirichlet(np.full(49, 0.7)))
    price = rng.normal(2, 0.2, 49).round(2)
    price[1:9:2] = price[0:8:2] + 0.0005
    frame = pd.DataFrame({"state": state, "price": price[state], "old": rng.random(1000) < 0.2})
    data = classic.Dataset(frame, {"state": "multinomial"})
    table = bn.score_network(data, bn.Network(data.nodes, [("price", "state"), ("old", "state")]))
    cells = frame.value_counts()
    saturated = (cells * np.log(cells / cells.groupby(["price", "old"]).transform("sum"))).sum()
    assert table.loc["state", "loglik"] == pytest.approx(saturated, abs=1e-5)
