"""Random intercepts against a plain Laplace approximation, statsmodels and quadrature."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import special, stats

import bnengine as bn
from bnengine.models.base import COLLINEAR, FAILED, PERFECT, SEPARATED, UNSCORABLE
from bnengine.scores.cache.score_cache import ScoreCache
from tests import classic
from tests.models.fitting import estimate_clustered

FAMILIES = ["gaussian", "binomial", "poisson", "multinomial", "negative_binomial"]


def simulate(family, n_clusters=15, n=240, spread=0.9, seed=0):
    rng = np.random.default_rng(seed)
    farm = rng.permutation(np.arange(n) % n_clusters)
    x, treated, days = rng.normal(3, 2, n), rng.integers(2, size=n), rng.uniform(0.5, 2, n)
    eta = (0.3 * x - 0.6 * treated - 0.5)[:, None] + spread * rng.normal(size=(n_clusters, 2))[farm]
    mean = np.exp(eta[:, 0]) * days
    y = {
        "gaussian": 50 + 4 * (eta[:, 0] + rng.normal(size=n)),
        "binomial": 1 * (eta[:, 0] + rng.logistic(size=n) > 0),
        "poisson": rng.poisson(mean),
        "multinomial": (np.pad(eta, ((0, 0), (1, 0))) + rng.gumbel(size=(n, 3))).argmax(axis=1),
        "negative_binomial": rng.poisson(rng.gamma(2, mean / 2)),
    }[family]
    return pd.DataFrame({"y": y, "x": x, "treated": treated, "days": days, "farm": farm})


def dataset(frame, family, **design):
    return classic.Dataset(frame, {"y": family}, group="farm", **design)


def row_logliks(family, y, eta, theta):
    if family == "poisson":
        return y * eta[0] - np.exp(eta[0]) - special.gammaln(y + 1)
    if family == "negative_binomial":
        constant = special.gammaln(y + theta) - special.gammaln(theta) - special.gammaln(y + 1)
        return (
            constant
            + y * eta[0]
            + theta * np.log(theta)
            - (y + theta) * np.log(theta + np.exp(eta[0]))
        )
    chosen = sum((y == level + 1) * line for level, line in enumerate(eta))
    return chosen - np.log1p(np.exp(eta).sum(axis=0))


def plain_laplace(family, y, fixed, farm, sd, theta, weights):
    """The value and the modes, by Newton's method on central differences."""
    k, h = len(sd), 1e-3

    def joint(standard):
        rows = row_logliks(family, y, fixed + (standard * sd).T[:, farm], theta)
        return np.bincount(farm, weights * rows) - (standard**2).sum(axis=1) / 2

    def slope(standard):
        return np.array([joint(standard + e) - joint(standard - e) for e in h * np.eye(k)]) / (
            2 * h
        )

    modes = np.zeros((farm.max() + 1, k))
    for _ in range(9):
        bend = np.array([slope(modes - e) - slope(modes + e) for e in h * np.eye(k)]).T / (2 * h)
        modes += np.linalg.solve(bend, slope(modes).T[..., None])[..., 0].clip(-1, 1)
    return (joint(modes) - np.linalg.slogdet(bend)[1] / 2).sum(), modes * sd


@pytest.mark.parametrize("family", FAMILIES[1:])
@pytest.mark.parametrize("parents", [["treated"], ["x", "treated"]], ids=["merged", "row by row"])
def test_estimates_are_the_peak_of_laplaces_approximation(family, parents):
    frame = simulate(family)
    weights = np.random.default_rng(1).uniform(0.5, 1.5, len(frame))
    timed = "x" in parents and family in ("poisson", "negative_binomial")
    design = {"weights": "w", "person_time": {"y": "days"} if timed else None}
    data = dataset(frame.assign(w=weights), family, **design)
    found = estimate_clustered(data, "y", parents)
    columns = np.array([np.ones(len(frame)), *frame[parents].values.T])
    k, slopes = len(found.group_sd), found.coefficients.size
    y, farm, offset = frame["y"].values, frame["farm"].values, timed * np.log(frame["days"].values)

    def approximation(point):
        fixed = point[:slopes].reshape(k, -1) @ columns + offset
        sd = point[slopes : slopes + k]
        return plain_laplace(family, y, fixed, farm, sd, point[-1], weights / weights.mean())

    theta = found.ancillary.tolist() if family == "negative_binomial" else []
    peak = np.array([*found.coefficients.ravel(), *found.group_sd, *theta])
    value, modes = approximation(peak)
    assert found.loglik == pytest.approx(value, abs=1e-4)
    assert bn.local_score(data, "y", parents, "aic") == pytest.approx(value - len(peak), abs=1e-4)
    np.testing.assert_allclose(found.group_effects, modes, atol=1e-4)

    moves = 0.01 * np.eye(len(peak))
    up, down = (np.array([approximation(peak + s * move)[0] for move in moves]) for s in (1, -1))
    bends = 2 * value - up - down
    assert ((up - down) ** 2 / (8 * bends) < 1e-4).all()  # What a step in any one would gain.
    if k == 1:
        both = [
            [approximation(peak + a + b)[0] + approximation(peak - a - b)[0] for a in moves]
            for b in moves
        ]
        information = (2 * value - np.array(both) - bends - bends[:, None]) / (2 * 0.01**2)
        errors = np.sqrt(np.diag(np.linalg.inv(information))[:slopes])
        np.testing.assert_allclose(np.sqrt(np.diag(found.covariance)), errors, rtol=0.01)


def test_a_gaussian_node_agrees_with_statsmodels():
    frame = simulate("gaussian", n=233)
    expected = smf.mixedlm("y ~ treated + x", frame, groups="farm").fit(reml=False, gtol=1e-9)
    data = dataset(frame, "gaussian", adjust=["treated"])
    found = estimate_clustered(data, "y", ["x"])
    assert bn.local_score(data, "y", ["x"], "aic") == pytest.approx(expected.llf - 5, abs=1e-6)
    np.testing.assert_allclose(found.coefficients[0], expected.fe_params, rtol=1e-5)
    np.testing.assert_allclose(np.sqrt(np.diag(found.covariance)), expected.bse_fe, rtol=5e-3)
    variances = [expected.cov_re.iloc[0, 0], expected.scale]
    assert [found.group_sd[0] ** 2, found.ancillary[0] ** 2] == pytest.approx(variances, rel=1e-3)
    effects = [expected.random_effects[farm].iloc[0] for farm in range(15)]
    np.testing.assert_allclose(found.group_effects[:, 0], effects, atol=1e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_identical_clusters_give_the_plain_model_with_one_more_parameter(family):
    one = simulate(family, n=60, spread=0)
    frame = pd.concat([one.assign(farm=farm) for farm in range(5)])
    data, plain = dataset(frame, family), classic.Dataset(frame.drop(columns="farm"), {"y": family})
    found = estimate_clustered(data, "y", ["x"])
    assert not found.group_sd.any()
    assert not found.group_effects.any()
    expected = bn.local_score(plain, "y", ["x"], "aic") - len(found.group_sd)
    assert bn.local_score(data, "y", ["x"], "aic") == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("family", FAMILIES)
def test_forty_clusters_of_two_without_an_effect(family):
    gains = []
    for seed in range(12):
        frame = simulate(family, n_clusters=40, n=80, spread=0, seed=seed)
        found = estimate_clustered(dataset(frame, family), "y", ["x", "treated"])
        plain = classic.Dataset(frame.drop(columns="farm"), {"y": family})
        gains.append(found.loglik - bn.local_score(plain, "y", ["x", "treated"], "loglik"))
        assert not found.flags
        assert (gains[-1] > 1e-5) == (found.group_sd.max() > 0.05)
    assert min(gains) == pytest.approx(0, abs=1e-5)
    assert np.median(gains) < 0.7


@pytest.mark.parametrize("family", FAMILIES[1:])
def test_separation_gives_the_supremum(family):
    """Rows that a parent predicts perfectly add nothing to the likelihood of the others."""
    frame = simulate(family)
    frame.loc[frame["treated"] == 1, "y"] = 0
    found = estimate_clustered(dataset(frame, family), "y", ["treated", "x"])
    rest = estimate_clustered(dataset(frame[frame["treated"] == 0], family), "y", ["x"])
    assert (found.flags, rest.flags) == (SEPARATED, 0)
    assert found.loglik == pytest.approx(rest.loglik, abs=1e-5)


def test_complete_separation_reaches_certainty():
    frame = simulate("binomial")
    found = estimate_clustered(dataset(frame.assign(y=frame["x"] > 3), "binomial"), "y", ["x"])
    assert (found.flags, found.loglik) == (SEPARATED, pytest.approx(0, abs=1e-5))


def test_a_property_of_the_cluster_itself():
    frame = simulate("gaussian")
    frame["y"] = frame.groupby("farm")["x"].transform("mean")
    assert estimate_clustered(dataset(frame, "gaussian"), "y", ["x"]).flags & PERFECT
    with pytest.raises(bn.InputError, match='"y" never varies within a cluster of "farm"'):
        bn.learn(dataset(frame, "gaussian"))
    assert bn.learn(dataset(frame, "gaussian", adjust=["y"])).optimal
    found = estimate_clustered(dataset(frame.assign(y=frame["y"] > 3), "binomial"), "y", ["x"])
    assert found.flags == SEPARATED
    assert -15 < found.loglik < 0


@pytest.mark.parametrize("family", FAMILIES)
def test_a_collinear_parent_changes_nothing(family):
    frame = simulate(family)
    data = dataset(frame.assign(z=100 * frame["x"]), family)
    found = estimate_clustered(data, "y", ["x", "z"])
    assert found.flags == COLLINEAR
    assert np.isnan(found.coefficients[:, 2]).all()
    assert bn.local_score(data, "y", ["x", "z"]) == pytest.approx(bn.local_score(data, "y", ["x"]))


@pytest.mark.parametrize("family", FAMILIES)
def test_warm_starts_find_what_cold_ones_do(family):
    frame = simulate(family, seed=3)
    warm, cold = (ScoreCache(dataset(frame, family), bn.get_score("loglik")) for _ in range(2))
    children, parents, scores = warm.enumerate(warm.space(bn.Constraints()), prune=False)
    assert len(scores) == 4 * 2**3
    np.testing.assert_allclose(cold.score(children, parents), scores, atol=1e-5, rtol=0)


@pytest.mark.parametrize("family", FAMILIES)
def test_thousands_of_clusters_recover_the_truth(family):
    frame = simulate(family, n_clusters=2000, n=40_000, spread=0.6)
    timed = {"y": "days"} if family in ("poisson", "negative_binomial") else None
    found = estimate_clustered(dataset(frame, family, person_time=timed), "y", ["x", "treated"])
    unit = 4 if family == "gaussian" else 1
    assert not found.flags & (UNSCORABLE | SEPARATED)
    np.testing.assert_allclose(found.group_sd / unit, 0.6, atol=0.05)
    np.testing.assert_allclose(found.coefficients[0, 1:] / unit, [0.3, -0.6], atol=0.06)


def test_counts_in_the_millions():
    frame = simulate("poisson")
    effects = np.random.default_rng(0).normal(size=15)
    mean = np.exp(15 + 0.1 * frame["x"] + effects[frame["farm"]])
    frame["y"] = np.random.default_rng(1).poisson(mean)
    for family in "poisson", "negative_binomial":
        found = estimate_clustered(dataset(frame, family), "y", ["x"])
        assert not found.flags & FAILED
        assert found.coefficients[0, 1] == pytest.approx(0.1, abs=1e-4)
        assert found.group_sd[0] == pytest.approx(effects.std(), abs=1e-3)


def log_precision_prior(log_precision):
    return np.log(5e-5) + log_precision - 5e-5 * np.exp(log_precision)


# The middle spread gives a posterior with two peaks of like mass.
@pytest.mark.parametrize("spread", [0, 0.55, 2])
def test_the_gaussian_marginal_likelihood_agrees_with_quadrature(spread):
    frame = simulate("gaussian", n_clusters=10, n=120, spread=spread)
    y, x = (stats.zscore(frame[name].values, ddof=1) for name in "yx")
    columns = np.column_stack([np.ones(len(y)), x, frame["treated"]])
    shared = np.equal.outer(*[frame["farm"].values] * 2)
    residual, between, heights = np.arange(-1.5, 4, 0.05), np.arange(-5, 14, 0.25), []
    for log_precision in between:
        values, vectors = np.linalg.eigh(
            1000 * columns @ columns.T + shared / np.exp(log_precision)
        )
        spreads = np.sqrt(values + np.exp(-residual)[:, None])
        height = stats.norm.logpdf(y @ vectors, scale=spreads).sum(axis=1)
        heights.append(height + log_precision_prior(residual) + log_precision_prior(log_precision))
    found = bn.local_score(dataset(frame, "gaussian"), "y", ["x", "treated"], "bayes")
    assert found == pytest.approx(special.logsumexp(heights, b=0.05 * 0.25), abs=0.005)


@pytest.mark.parametrize(
    ("family", "spread"), [("binomial", 0), ("binomial", 0.6), ("poisson", 0.2), ("poisson", 1)]
)
def test_other_marginal_likelihoods_agree_with_quadrature(family, spread):
    """Every integral is done by brute force; the gap is the error of Laplace's method."""
    frame = simulate(family, n_clusters=8, n=800, spread=spread)
    y, farm = frame["y"].values, frame["farm"].values
    level, intercept = np.arange(-5, 6, 0.004), np.arange(-3, 4, 0.02)
    tally = pd.crosstab(farm, y)
    rows = row_logliks(family, tally.columns.values[:, None], level[None, None], None)
    by_farm = tally.values @ rows
    likelihoods, heights = np.exp(by_farm - by_farm.max(axis=1, keepdims=True)), []
    for log_precision in np.arange(-4, 13, 0.5):
        shares = special.softmax(-np.exp(log_precision) / 2 * (level - intercept[:, None]) ** 2, 1)
        height = np.log(likelihoods @ shares.T + 1e-300).sum(axis=0) + by_farm.max(axis=1).sum()
        prior = stats.norm.logpdf(intercept, scale=1000**0.5) + log_precision_prior(log_precision)
        heights.append(height + prior)
    found = bn.local_score(dataset(frame, family), "y", [], "bayes")
    assert found == pytest.approx(special.logsumexp(heights, b=0.02 * 0.5), abs=0.03)


@pytest.mark.parametrize("family", FAMILIES[:3])
def test_with_many_clusters_bayesian_estimates_near_the_likeliest(family):
    data = dataset(simulate(family, n_clusters=150, n=4500), family)
    likeliest, bayesian = (estimate_clustered(data, "y", ["x"], bayes) for bayes in (False, True))
    errors = np.sqrt(np.diag(likeliest.covariance))
    assert (abs(bayesian.coefficients - likeliest.coefficients) < 0.1 * errors).all()
    np.testing.assert_allclose(np.sqrt(np.diag(bayesian.covariance)), errors, rtol=0.04)
    np.testing.assert_allclose(bayesian.group_sd, likeliest.group_sd, rtol=0.02)
    assert 0 < likeliest.loglik - bayesian.loglik < 0.05
