"""Tables, conditional Gaussians and BGe against their definitions, written out in pandas."""

import itertools
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special, stats

import bnengine as bn
from bnengine.models.base import COLLINEAR, PERFECT, TOO_FEW_ROWS, UNOBSERVED, pack
from bnengine.scores.cache.score_cache import ScoreCache
from tests import classic


def categorical_frame(n, levels, seed=0):
    """Skewed and chained, so that many configurations are never seen."""
    rng = np.random.default_rng(seed)
    columns, previous = {}, np.zeros(n, int)
    for position, size in enumerate(levels):
        drawn = np.minimum(rng.geometric(2 / (size + 1), n) - 1, size - 1)
        previous = np.where(rng.random(n) < 0.4, previous % size, drawn)
        previous[:size] = np.arange(size)
        columns[f"v{position:02}"] = [f"level {code}" for code in previous]
    return pd.DataFrame(columns)


def dataset(frame, **design):
    text = frame.select_dtypes(exclude="number")
    numeric = frame.columns.difference([*text, *design.values()])
    families = dict.fromkeys(text, "multinomial") | dict.fromkeys(numeric, "gaussian")
    return classic.Dataset(frame, families, **design)


def fit(data, node, parents, score="loglik-cg"):
    cache = ScoreCache(data, bn.get_score(score))
    numbers = pack([[cache.nodes.index(parent) for parent in parents]])
    return [each[0] for each in cache.fits(np.array([cache.nodes.index(node)]), numbers)]


def by_definition(frame, weights, node, parents):
    given = [frame[parent] for parent in parents] or [np.zeros(len(frame))]
    counts = pd.Series(weights).groupby([*given, frame[node]]).sum().unstack(fill_value=0).values
    observed, levels = counts.shape
    possible = frame[parents].nunique().astype(float).prod()

    def marginals(prior):
        return (
            special.gammaln(prior * levels)
            - special.gammaln(prior * levels + counts.sum(1))
            + (special.gammaln(prior + counts) - special.gammaln(prior)).sum(1)
        )

    averaged = [marginals(size / possible / levels) for size in (0.25, 0.5, 1, 2, 4)]
    scores = {
        "loglik-cg": special.xlogy(counts, counts / counts.sum(1, keepdims=True)).sum(),
        "bdeu": marginals(1 / possible / levels).sum(),
        "bds": marginals(1 / observed / levels).sum(),
        "k2": marginals(1.0).sum(),
        "bdla": special.logsumexp(averaged, axis=0, b=0.2).sum(),
    }
    return scores, possible * (levels - 1), observed < possible


@pytest.mark.parametrize("design", [None, "small counts", "large counts", "weights"])
def test_every_way_of_counting_gives_the_definition(design):
    rng = np.random.default_rng(1)
    frame = categorical_frame(700, [2, 3, 4, 2, 9, 14, 5])
    weights = {
        None: np.ones(700),
        "small counts": rng.integers(1, 4, 700),
        "large counts": rng.integers(1, 900, 700),
        "weights": rng.exponential(size=700),
    }[design]
    role = "weights" if design == "weights" else "frequencies"
    data = dataset(frame.assign(w=weights), **{role: "w"})
    weights = weights / weights.mean() if design == "weights" else weights
    for size in [0, 1, 2, 2, 3, 3, 4, 5, 6]:
        node, *parents = rng.choice(frame.columns, size + 1, replace=False)
        scores, df, unobserved = by_definition(frame, weights, node, parents)
        for score, expected in scores.items():
            if score == "loglik-cg" and df >= data.n_rows:
                assert fit(data, node, parents)[2] == TOO_FEW_ROWS
            else:
                answer = [pytest.approx(expected, rel=1e-10), df, UNOBSERVED * unobserved]
                assert fit(data, node, parents, score) == answer


def test_remembered_sums_are_never_those_of_another_set():
    frame = categorical_frame(400, [2, 3, 2, 2, 3, 2])
    cache = ScoreCache(dataset(frame), bn.get_score("loglik-cg"))
    scored = cache.enumerate(cache.space(bn.Constraints(max_parents=5)), prune=False)
    assert len(scored.scores) == 6 * 2**5
    for child, parents, score in zip(*scored, strict=True):
        expected = by_definition(frame, np.ones(400), cache.nodes[child], [*cache.names(parents)])
        assert score == pytest.approx(expected[0]["loglik-cg"])


def test_skipping_hopeless_tables_changes_no_candidate():
    frame = categorical_frame(150, [2, 3, 4, 2, 5, 3, 3])
    pruned, full = (ScoreCache(dataset(frame), bn.get_score("bic-cg")) for _ in range(2))
    space = full.space(bn.Constraints(max_parents=3))
    full.enumerate(space, prune=False)
    for found, expected in zip(pruned.enumerate(space), full.enumerate(space), strict=True):
        np.testing.assert_array_equal(found, expected)


def test_a_table_of_astronomical_size_needs_little_memory():
    frame = categorical_frame(500, [6] * 41)
    data, node, parents = dataset(frame), "v00", list(frame.columns[1:])
    fit(data, node, parents[:1], "bds")
    tracemalloc.start()
    value = fit(data, node, parents, "bds")[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert frame[parents].value_counts().max() == 1
    assert value == pytest.approx(-500 * np.log(6))
    assert peak < 2e7


def test_tuning_options():
    frame = categorical_frame(60, [2, 3])
    data, counts = dataset(frame), frame["v00"].value_counts().values
    ordered = stats.betabinom.logpmf(counts[0], 60, 5, 5) - np.log(special.comb(60, counts[0]))
    for score in bn.get_score("bdeu", iss=10), bn.get_score("bdla", iss=10, n_sizes=1):
        assert bn.local_score(data, "v00", [], score) == pytest.approx(ordered)


@pytest.mark.parametrize(
    ("score", "option", "value"),
    [
        *(("bdeu", "iss", value) for value in (0, -1, np.nan, np.inf, "ten", True, None)),
        ("bdla", "n_sizes", 2.5),
        ("bdla", "n_sizes", 1000),
        ("bge", "iss_mu", 0),
    ],
)
def test_an_option_out_of_range_is_named(score, option, value):
    with pytest.raises(bn.InputError, match=option):
        bn.get_score(score, **{option: value})


def mixed_frame(n=300):
    rng = np.random.default_rng(2)
    frame = categorical_frame(n, [2, 3]).assign(x=rng.normal(50, 9, n), z=rng.normal(size=n))
    slope = frame["v01"].str[-1].astype(int)
    return frame.assign(y=1e4 + slope * frame["x"] + (1 + slope) * rng.normal(size=n))


@pytest.mark.parametrize("numeric", [[], ["x"], ["x", "z"]])
@pytest.mark.parametrize("categorical", [[], ["v01"], ["v00", "v01"]])
def test_a_gaussian_node_has_a_regression_in_each_configuration(numeric, categorical):
    frame = mixed_frame()
    parts = [part for _, part in frame.groupby(categorical)] if categorical else [frame]
    expected = sum(sm.OLS(part["y"], part[numeric].assign(one=1.0)).fit().llf for part in parts)
    answer = [pytest.approx(expected, abs=1e-7), len(parts) * (len(numeric) + 2), 0]
    assert fit(dataset(frame), "y", numeric + categorical) == answer


def test_degenerate_configurations_are_flagged():
    frame = mixed_frame()
    cell = (frame["v00"] == "level 0") & (frame["v01"] == "level 2")
    assert fit(dataset(frame[~cell]), "y", ["v00", "v01"])[1:] == [12, UNOBSERVED]
    two_left = frame[~cell | (cell.cumsum() <= 2)]
    assert fit(dataset(two_left), "y", ["v00", "v01"])[2] == 0
    assert fit(dataset(two_left), "y", ["v00", "v01", "x"])[2] & PERFECT
    assert (
        fit(dataset(frame.assign(y=frame["y"].mask(cell, 0.1))), "y", ["v00", "v01"])[2] & PERFECT
    )

    derived = dataset(frame.assign(metres=frame["x"] / 100))
    assert fit(derived, "metres", ["x"])[2] & PERFECT
    value, df, _ = fit(derived, "y", ["x", "v01"])
    assert fit(derived, "y", ["x", "metres", "v01"]) == [pytest.approx(value), df, COLLINEAR]


def test_a_categorical_node_never_gets_a_numeric_parent():
    frame = mixed_frame()
    frame["high"] = np.where(frame["x"] + 3 * frame["z"] > 50, "yes", "no")
    result = bn.learn(dataset(frame), score="bic-cg")
    assert not {"x", "y", "z"} & set(result.network.parents("high"))
    with pytest.raises(bn.InputError, match="categorical parents"):
        bn.learn(dataset(frame), bn.Constraints(whitelist=[("x", "high")]), "bic-cg")


@pytest.mark.parametrize("score", ["loglik-cg", "loglik-mixed"])
def test_an_adjustment_variable_is_a_parent_of_every_node(score):
    frame = mixed_frame()
    adjusted = classic.Dataset(frame, {"v00": "binomial"}, adjust=["v01"])
    for node, parents in ("v00", []), ("y", ["x", "v00"]):
        expected = fit(dataset(frame), node, [*parents, "v01"], score)
        assert fit(adjusted, node, parents, score) == pytest.approx(expected)


@pytest.mark.parametrize(("iss_mu", "iss_w"), [(1, None), (3, 9.5)])
def test_bge_is_the_product_of_one_step_predictions(iss_mu, iss_w):
    """A complete network has the marginal likelihood of the joint normal-Wishart model."""
    frame = mixed_frame(25)[["x", "y", "z"]]
    size, degrees, mean = iss_mu, iss_w or 5, frame.mean().values
    scatter, expected = np.eye(3) * size * (degrees - 4) / (size + 1), 0.0
    for row in frame.values:
        shape = scatter * (size + 1) / size / (degrees - 2)
        expected += stats.multivariate_t.logpdf(row, mean, shape, degrees - 2)
        scatter = scatter + size / (size + 1) * np.outer(row - mean, row - mean)
        mean, size, degrees = (size * mean + row) / (size + 1), size + 1, degrees + 1
    score = bn.get_score("bge", iss_mu=iss_mu, iss_w=iss_w)
    network = bn.Network.from_modelstring("[x][y|x][z|x:y]")
    assert bn.score_network(dataset(frame), network, score)["score"].sum() == pytest.approx(
        expected
    )


def test_bge_needs_a_proper_prior():
    with pytest.raises(bn.InputError, match=r"iss_w.*above 4"):
        bn.learn(dataset(mixed_frame()[["x", "y", "z"]]), score=bn.get_score("bge", iss_w=4))


@pytest.mark.parametrize(
    ("score", "numeric"),
    [("bdeu", False), ("bic-cg", False), ("bge", True), ("bic-cg", True), ("bic", True)],
)
def test_equivalent_networks_tie(score, numeric):
    frame = mixed_frame()[["x", "y", "z"]] if numeric else categorical_frame(200, [2, 3, 4])
    data = dataset(frame.set_axis(["a", "b", "c"], axis=1))
    complete = [f"[{a}][{b}|{a}][{c}|{a}:{b}]" for a, b, c in itertools.permutations("abc")]
    for equivalent in complete, ["[a][b|a][c|b]", "[b][a|b][c|b]", "[c][b|c][a|b]"]:
        networks = map(bn.Network.from_modelstring, equivalent)
        totals = [bn.score_network(data, network, score)["score"].sum() for network in networks]
        assert np.ptp(totals) < 1e-8
