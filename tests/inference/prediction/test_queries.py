import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import norm

import bnengine as bn
from bnengine.inference.prediction import queries
from tests.independence import studies
from tests.inference.prediction import networks
from tests.inference.prediction.networks import CATEGORICAL, closed_form, enumerated, made_up


def questions(fitted, count=6):
    rng = np.random.default_rng(0)
    for number, row in fitted.simulate(count).iterrows():
        node, *others = rng.permutation(fitted.data.nodes).tolist()
        yield node, dict(row[others[: number % 5]]), dict(row[others[5 : 5 + number % 3]])


@pytest.mark.parametrize("score", ["auto", "bic-cg"])
def test_categorical_networks_match_enumeration(score):
    fitted = made_up(CATEGORICAL, 8, score=score)[1]
    for node, given, do in questions(fitted):
        expected = enumerated(fitted.generator.models, node, given, do)
        table, every = fitted.query(node, given, do).table, fitted.what_if(given, do).table
        assert list(table) == ["level", "estimate", "lower", "upper"]
        assert list(table["estimate"]) == pytest.approx(expected, abs=1e-12)
        assert list(every["estimate"][every["node"] == node]) == pytest.approx(expected, abs=1e-12)


def test_configurations_that_are_too_many_are_thinned_without_bias(monkeypatch):
    fitted = made_up(("binomial",), 16)[1]
    monkeypatch.setattr(queries, "_PARTICLES", (4096,))
    given = {"x03": "yes", "x09": "no"}
    table = fitted.what_if(given).table.set_index(["node", "level"])
    for node in "x01", "x07", "x16":
        expected = enumerated(fitted.models, node, given)[1]
        assert table.at[(node, "yes"), "estimate"] == pytest.approx(expected, abs=0.01)


def test_gaussian_networks_match_the_closed_form():
    fitted = made_up(("gaussian",), 10, effect=1.5)[1]
    for node, given, do in questions(fitted, 10):
        mean, sd = closed_form(fitted.models, node, given, do)
        answer = fitted.query(node, given, do)
        assert answer.table["estimate"].item() == pytest.approx(mean, abs=1e-9)
        expected = norm.ppf(answer.quantiles["share"], mean, sd)
        assert list(answer.quantiles["value"]) == pytest.approx(expected, abs=0.04 * sd)


def test_every_family_matches_rejection_sampling():
    fitted = made_up(effect=0.4)[1]
    rows = fitted.simulate(400_000, do={"x4": "b"})
    rows = rows[(rows["x2"] == "yes") & (rows["x3"] == 4) & (rows["x7"] == 0)]
    table = fitted.what_if({"x2": "yes", "x3": 4, "x7": 0}, {"x4": "b"}).table
    for node, level, estimate in table[table["node"] != "x9"].iloc[:, :3].to_numpy():
        values = rows[node] if level == "mean" else rows[node] == level
        assert abs(estimate - values.mean()) <= 4 * values.std() / len(rows) ** 0.5 + 1e-12


def test_clusters_curves_and_covariates_match_simulation():
    fitted = networks.field_study()
    rows = fitted.simulate(300_000, do={"age": 75})
    rows = rows[rows["ill"] == "yes"]
    table = fitted.what_if({"ill": "yes"}, {"age": 75}).table.set_index(["node", "level"])[
        "estimate"
    ]
    assert table["smoker", "yes"] == pytest.approx((rows["smoker"] == "yes").mean(), abs=0.006)
    assert table["crp", "mean"] == pytest.approx(rows["crp"].mean(), rel=0.01)
    assert table["visits", "mean"] == pytest.approx(rows["visits"].mean(), rel=0.02)


def test_given_all_its_parents_a_node_has_its_regressions_interval():
    frame = studies.people(np.random.default_rng(0), 800)
    fitted = bn.fit_network(bn.Dataset(frame, studies.FAMILIES, curves="none"), studies.NETWORK)
    for node, parent, family in ("b", "a", None), ("e", "b", sm.families.Poisson()):
        x = sm.add_constant(frame[parent])
        theirs = sm.GLM(frame[node], x, family).fit().get_prediction([1, 1.5]).summary_frame()
        ours = fitted.query(node, {parent: 1.5}).table.iloc[0, 1:]
        expected = theirs[["mean", "mean_ci_lower", "mean_ci_upper"]].iloc[0]
        assert list(ours) == pytest.approx(list(expected), rel=5e-4)


def test_intervals_have_the_spread_of_repeated_studies():
    truth = made_up(("gaussian", "binomial", "ordinal", "lognormal"), 4)[0]
    tables = [
        bn.fit_network(networks.dataset(truth, 400, seed), truth.network).what_if({"x4": 1.5}).table
        for seed in range(40)
    ]
    limits = np.array([table[["estimate", "lower", "upper"]][:-1] for table in tables])
    errors = (limits[:, :, 2] - limits[:, :, 1]).mean(axis=0) / 2 / 1.96
    assert (errors / limits[:, :, 0].std(axis=0, ddof=1)).mean() == pytest.approx(1, abs=0.15)


def test_the_risk_of_an_event_is_that_of_rs_survfit():
    rng = np.random.default_rng(3)
    x, lost = rng.normal(size=300).round(2), rng.uniform(0, 2, 300)
    event = rng.exponential(np.exp(-0.7 * x))
    frame = pd.DataFrame({"x": x, "died": 1 * (event < lost), "t": np.minimum(event, lost)})
    data = bn.Dataset(frame, {"x": "gaussian"}, follow_up={"died": "t"}, curves="none")
    fitted = bn.fit_network(data, bn.Network.from_modelstring("[x][died|x]"))
    answer = fitted.query("died", {"x": 1}, at=0.5)
    # One less survfit(coxph(Surv(t, died) ~ x), data.frame(x = 1), conf.type = "log-log") at 0.5.
    assert answer.table["estimate"].item() == pytest.approx(0.6277, abs=1e-4)
    assert list(answer.table.iloc[0, 2:]) == pytest.approx([0.5509, 0.70464], abs=0.005)
    assert '"t" is 0.5' in answer.notes[0]
    assert fitted.query("x", {"died": "yes"}).table["estimate"].item() > 0.2
    with pytest.raises(bn.InputError, match="end of follow-up"):
        fitted.query("died", at=5)


def test_a_case_control_study_gives_odds_ratios_and_no_risks():
    data = studies.case_control(np.random.default_rng(0), 4000)
    fitted = bn.fit_network(data, studies.NETWORK)
    low, high = (fitted.query("c", do={"b": b, "d": "1"}) for b in (0, 1))
    ratio = (
        fitted.coefficients.set_index(["node", "parent"])
        .sort_index()
        .loc[("c", "b"), "effect"]
        .item()
    )
    assert high.table["estimate"].item() / low.table["estimate"].item() == pytest.approx(ratio)
    assert list(low.table["level"]) == ["relative odds"]
    assert any("no risks" in note for note in low.notes)
    assert fitted.query("c").table["estimate"].item() == pytest.approx(1, abs=0.05)
    for case, mean in data.table.groupby("c")["a"].mean().items():
        assert fitted.query("a", {"c": case}).table["estimate"].item() == pytest.approx(
            mean, abs=0.08
        )


def test_a_table_score_answers_and_simulates_with_tables():
    rng = np.random.default_rng(0)
    a, b = rng.integers(2, size=(2, 2000))
    frame = pd.DataFrame({"a": a, "b": b, "c": a ^ b ^ (rng.random(2000) < 0.1)})
    data, network = bn.Dataset(frame), bn.Network.from_modelstring("[a][b][c|a:b]")
    tables, lines = (bn.fit_network(data, network, score=score) for score in ("bic-cg", "bic"))
    share = frame.query("a == 1 and b == 0")["c"].mean()
    given = {"a": 1, "b": 0}
    assert tables.query("c", given).table["estimate"][1] == pytest.approx(share, abs=5e-4)
    assert tables.simulate(20_000, do=given)["c"].mean() == pytest.approx(share, abs=0.01)
    again = tables.replicate(rng).to_frame().query("a == '1' and b == '0'")
    assert (again["c"] == "1").mean() == pytest.approx(share, abs=0.06)
    assert lines.query("c", given).table["estimate"][1] < 0.6
    pd.testing.assert_frame_equal(tables.coefficients, lines.coefficients)


def test_conditional_gaussians_have_a_regression_for_each_group():
    fitted = networks.two_groups()
    for group, rows in fitted.data.table.groupby("group"):
        theirs = sm.OLS(rows["y"], sm.add_constant(rows["x"])).fit()
        expected = theirs.get_prediction([1, 1]).summary_frame().iloc[0, [0, 2, 3]]
        given = {"group": group, "x": 1}
        assert list(fitted.query("y", given).table.iloc[0, 1:]) == pytest.approx(
            list(expected), abs=5e-4
        )
        assert fitted.simulate(20_000, do=given)["y"].std() == pytest.approx(
            theirs.scale**0.5, rel=0.02
        )


def test_what_is_not_affected_keeps_its_baseline():
    table = networks.field_study().what_if(do={"ill": "yes"}).table
    same = table["estimate"] == table["baseline"]
    assert set(table["node"][same]) == {"age", "smoker", "crp"}


@pytest.mark.parametrize("score", ["auto", "bic-cg"])
def test_what_cannot_go_together_is_refused(score):
    rng = np.random.default_rng(0)
    sex = rng.choice(["female", "male"], 1000)
    pregnant = np.where((sex == "female") & (rng.random(1000) < 0.2), "yes", "no")
    frame = pd.DataFrame(
        {"sex": sex, "pregnant": pregnant, "tired": rng.choice(["no", "yes"], 1000)}
    )
    network = bn.Network.from_modelstring("[sex][pregnant|sex][tired|pregnant]")
    fitted = bn.fit_network(frame, network, score=score)
    with pytest.raises(bn.InputError, match="impossible"):
        fitted.query("tired", {"sex": "male", "pregnant": "yes"})
    assert (
        fitted.query("sex", {"pregnant": "yes"}).table.set_index("level")["estimate"]["female"]
        > 0.99
    )


def test_unusual_numbers_get_a_note_and_absurd_ones_a_refusal():
    fitted = bn.fit_network(studies.simple(np.random.default_rng(0), 500), studies.NETWORK)
    assert fitted.query("a", {"b": 2}).notes == ()
    assert "very unlikely" in fitted.query("a", {"b": 6}).notes[0]
    assert "extrapolation" in fitted.query("c", do={"b": 20}).notes[0]
    for given in {"b": 40}, {"b": 1e200}, {"e": 500}:
        with pytest.raises(bn.InputError, match="extremely unlikely"):
            fitted.query("a", given)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"node": "x0"}, 'no "x0"'),
        ({"given": {"y": 1}}, 'no "y"'),
        ({"given": "x2"}, "values by variable"),
        ({"given": {"x2": "maybe"}}, "one of its levels"),
        ({"given": {"x6": 0}}, "above zero"),
        ({"given": {"x3": 1}, "do": {"x3": 1}}, "both given and set"),
        ({"do": {"x9": "yes"}}, "never a parent"),
    ],
)
def test_slips_are_refused(arguments, words):
    with pytest.raises(bn.InputError, match=words):
        made_up()[1].query(**{"node": "x1"} | arguments)
