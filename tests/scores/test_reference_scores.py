"""The answers of lme4, MASS and bnlearn, and the figures in bnlearn's article on custom scores."""

from functools import cache

import numpy as np
import pytest
import statsmodels.formula.api as smf

import bnengine as bn
from tests import classic, reference
from tests.models.fitting import estimate_clustered

pytestmark = reference.needs_reference
dataset = cache(reference.dataset)

GAUSSIAN = bn.Network.from_modelstring("[A][B][E][G][C|A:B][D|B][F|A:D:E:G]")
DISCRETE = bn.Network.from_modelstring("[A][C][F][B|A][D|A:C][E|B:F]")
HYBRID = bn.Network.from_modelstring("[A][B][C][H][D|A:H][F|B:C][E|B:D][G|A:D:E:F]")


def by_node(data, network, score):
    return bn.score_network(data, network, score)["score"].sort_index().tolist()


def printed(*figures):
    return pytest.approx(list(figures), abs=0.00051, rel=0)


@pytest.mark.parametrize("case", reference.cases("special_fits"))
def test_special_fits(case):
    node, kind = case["node"], case["kind"]
    design = {
        "negative_binomial": {"families": {node: kind}},
        "offset": {"person_time": {node: case.get("person_time")}},
        "group": {"group": case.get("group")},
    }
    data = reference.dataset(case["dataset"], **design.get(kind, {}))
    network = bn.Network(data.nodes, [(parent, node) for parent in case["parents"]])
    row = bn.score_network(data, network, f"bic-{kind}" if "mixed" in kind else "bic").loc[node]
    assert (row["loglik"], row["df"]) == (
        pytest.approx(case["loglik"], abs=2.5e-4 if "group" in case else 1e-6),
        case["df"],
    )
    if kind == "group":
        found = estimate_clustered(data, node, case["parents"]).group_sd[0]
        assert found == pytest.approx(case["group_sd"], rel=1e-3)


@pytest.mark.parametrize("case", reference.cases("network_scores"))
def test_network_scores(case):
    network = bn.Network.from_modelstring(case["network"])
    table = bn.score_network(dataset(case["dataset"]), network, case["score"])
    for node, expected in case["by_node"].items():
        # bnlearn's likelihood plugs in the unbiased variance.
        plugged_in = table.loc[node, "family"] == "gaussian" and case["score"] != "bge"
        assert table.loc[node, "score"] == pytest.approx(expected, abs=0.03 if plugged_in else 1e-6)


def test_the_articles_gaussian_bic():
    def by_least_squares(node, parents, data, args):
        fit = smf.ols(f"{node} ~ {' + '.join(['1', *parents])}", data).fit()
        return fit.llf - (len(parents) + 2) / 2 * np.log(len(data))

    by_lm = printed(-7123.829, -12652.302, -3733.466, -1542.920, -10543.031, -7098.443, -10527.354)
    for score in bn.CustomScore(by_least_squares), "bic", "bic-cg":
        assert by_node(dataset("gaussian"), GAUSSIAN, score) == by_lm


def test_the_articles_gaussian_bic_with_the_unbiased_variance():
    def unbiased(node, parents, data, args):
        n, p = len(data), len(parents) + 1
        return bn.local_score(data, node, parents, "bic") + (n * np.log(1 - p / n) + p) / 2

    assert by_node(dataset("gaussian"), GAUSSIAN, bn.CustomScore(unbiased)) == printed(
        -7123.829, -12652.302, -3733.467, -1542.920, -10543.031, -7098.444, -10527.354
    )


def test_the_articles_discrete_bic():
    def by_counting(node, parents, data, args):
        cell = data.groupby([*parents, node])[node].transform("size")
        total = data.groupby(parents)[node].transform("size") if parents else len(data)
        size = data[parents].nunique().prod() * (data[node].nunique() - 1)
        return np.log(cell / total).sum() - size / 2 * np.log(len(data))

    def instrumented(node, parents, data, args):
        return bn.local_score(data, node, parents, "bic-cg")

    for score in bn.CustomScore(by_counting), bn.CustomScore(instrumented), "bic-cg":
        assert by_node(dataset("learning"), DISCRETE, score) == printed(
            -5501.568, -3686.922, -3501.199, -3544.561, -4302.522, -3469.962
        )


def test_the_articles_mixed_effects():
    assert by_node(dataset("clgaussian"), HYBRID, "bic-mixed-reml") == printed(
        -1571.783, -5239.826, -6474.286, -1606.884, -9504.812, -2957.185, -11875.395, 3439.182
    )


def test_the_articles_generalised_linear_models():
    frame = reference.frame("clgaussian")
    frame["C"] = frame["C"].replace({"c": "a", "d": "b"})
    data = classic.Dataset(frame)

    def as_glm_does(node, parents, data, args):
        """R's glm reads a response of three levels as the first against the rest."""
        if node == "B":
            data = data.assign(B=data["B"] != "a")[["B", *parents]]
        return bn.local_score(data, node, parents, "bic")

    score = bn.CustomScore(as_glm_does)
    rest = -3248.857, -1593.865, -9491.675, -3357.253, -11855.905, 3439.182
    assert by_node(data, HYBRID, score) == printed(-1571.783, -3388.187, *rest)
    assert by_node(data, HYBRID, "bic") == printed(-1571.783, -5239.826, *rest)

    additive = bn.Network.from_modelstring("[A][B][C][H][D|A:H][F|B][E|B:D][G|A:D:E:F]")
    for chosen, published in (score, additive), ("bic-cg", HYBRID):
        learnt = bn.learn(data, score=chosen, search="hill-climbing")
        assert learnt.score >= sum(by_node(data, published, chosen)) - 1e-6
        assert set(map(frozenset, learnt.network.arcs)) == set(map(frozenset, published.arcs))
