"""The estimate itself, for each family, against closed forms, statsmodels and known truths."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import special, stats
from statsmodels.duration.survfunc import SurvfuncRight

import bnengine as bn
from benchmarks.truth import designs
from benchmarks.truth.confounding import confounded, errors
from bnengine.examples import EXAMPLES
from tests.inference.known import TRUTH, fit_known, fit_star, measure, total

pytestmark = pytest.mark.filterwarnings("error")

LIMITS = ["effect", "lower", "upper"]
# Smoking raises pressure by 4, and by 2 for each extra visit; age is Normal(50, 10).
THROUGH_VISITS = 2 * np.exp(-0.5 + 0.02 * 50 + 0.2**2 / 2) * np.expm1(0.4)


@pytest.fixture(scope="module")
def fitted():
    return fit_known(TRUTH.simulate(5000, seed=2))


def agrees(row, truth, widest):
    """Within three standard errors, with an interval that is narrow enough to mean something."""
    width = row["upper"] - row["lower"]
    return abs(row["effect"] - truth) < 3 * width / 3.92 and width < widest


def test_a_mediated_effect_and_its_parts_match_the_known_ones(fitted):
    answer = bn.total_effect(fitted, "smoker", "pressure")
    assert agrees(measure(answer, "mean difference"), 4 + THROUGH_VISITS, 1.2)
    paths = answer.paths.set_index("path")
    assert answer.mediators == ("visits",)
    assert agrees(paths.loc["direct"], 4, 1.2)
    assert agrees(paths.loc["indirect"], THROUGH_VISITS, 0.7)
    assert paths["effect"].sum() == pytest.approx(answer.table["effect"][0])


def test_a_multinomial_outcomes_risk_differences_sum_to_zero(fitted):
    table = bn.total_effect(fitted, "smoker", "diet").table.query("measure == 'risk difference'")
    truth = special.softmax([0, 0.7, -0.3]) - special.softmax([0, 0, 0.2])
    assert table["level"].tolist() == ["fish", "meat", "vegan"]
    assert table["effect"].sum() == pytest.approx(0, abs=1e-12)
    assert ((table["lower"] < truth) & (truth < table["upper"])).all()


def test_with_one_categorical_confounder_it_is_direct_standardisation():
    rng = np.random.default_rng(0)
    c = rng.choice(list("abc"), 900)
    x = rng.random(900) < np.where(c == "a", 0.7, 0.3)
    frame = pd.DataFrame({"c": c, "x": x, "y": rng.random(900) < 0.2 + 0.5 * x * (c == "b")})
    risks = frame["c"].value_counts(normalize=True) @ frame.pivot_table("y", "c", "x")
    row = measure(total(frame), "risk ratio")
    assert [row["at_baseline"], row["at_value"]] == pytest.approx(risks.tolist(), abs=2e-6)


def test_the_crude_estimate_is_the_two_by_two_tables():
    frame = confounded("weak", "risk", 2000, 0)
    crude = total(frame).comparison.query("model == 'crude'").set_index("measure")
    (ill, all_), (ill_too, all_too) = frame.groupby("x")["y"].agg(["sum", "size"]).to_numpy()
    error = np.sqrt(1 / ill - 1 / all_ + 1 / ill_too - 1 / all_too)
    expected = ill_too / all_too / (ill / all_) * np.exp(error * np.array([0, -1.96, 1.96]))
    assert crude.loc["risk ratio", LIMITS].tolist() == pytest.approx(expected, 1e-3)


def test_a_numeric_exposures_effect_is_the_regressions_with_robust_errors():
    frame = confounded("weak", "mean", 800, 0, "numeric")
    answer = total(frame, 0, 2, curves="none")
    fit = smf.ols("y ~ " + " + ".join(frame.columns[:-1]), frame).fit(cov_type="HC2", use_t=True)
    expected = 2 * np.array([fit.params["x"], *fit.conf_int().loc["x"]])
    assert answer.table.loc[0, LIMITS].tolist() == pytest.approx(expected, 1e-4)


def test_the_dose_response_curve_bends_with_the_truth():
    frame = confounded("weak", "mean", 4000, 0, "numeric")
    frame["y"] += 0.5 * frame["x"] ** 2
    doses = total(frame, 0, 1).dose_response.query("abs(x) > 1e-9")  # The baseline has no interval.
    truths = 0.4 * doses["x"] + 0.5 * doses["x"] ** 2
    assert all(agrees(row, truths[at], 0.4) for at, row in doses.iterrows())


@pytest.mark.parametrize(("kind", "outcome"), [("weak", "mean"), ("curved", "risk")])
def test_it_is_unbiased_and_covers_with_a_learned_network(kind, outcome):
    error, covered = errors(kind, outcome, 400, 24)
    assert abs(stats.ttest_1samp(error, 0).statistic) < 2.5
    assert covered.mean() >= 0.875


@pytest.mark.parametrize("way", ["families", "recodes"])
def test_a_logged_outcome_and_exposure_are_in_the_users_units(way):
    frame = confounded("weak", "mean", 6000, 0, "numeric")
    arms = [np.exp(confounded("weak", "mean", 400_000, 1, do=do)["y"]).mean() for do in (0, 1)]
    choice = {way: dict.fromkeys("xy", "lognormal" if way == "families" else bn.Recode(log=True))}
    answer = total(frame.assign(x=np.exp(frame["x"]), y=np.exp(frame["y"])), 1, np.e, **choice)
    row = measure(answer, "mean difference")
    assert row["at_baseline"] == pytest.approx(arms[0], 0.08)
    assert agrees(row, arms[1] - arms[0], 0.6)
    assert agrees(measure(answer, "ratio of geometric means"), np.exp(0.4), 0.3)


@pytest.mark.parametrize("family", ["two_part", "negative_binomial", "ordinal"])
def test_other_families_give_the_known_means(family):
    def drawn(rows, do=None):
        frame, rng = confounded("skewed", "mean", rows, 0, do=do), np.random.default_rng(1)
        outcomes = {
            "two_part": np.exp(frame["y"] / 2) * (frame["y"] + rng.normal(size=rows) > 0),
            "negative_binomial": rng.poisson(np.exp(frame["y"] / 2)),
            "ordinal": np.digitize(frame["y"], [-1, 0, 1]),
        }
        return frame.assign(y=outcomes[family])

    table = total(drawn(4000), families={"y": family}).table
    row = table[table["measure"].str.endswith("difference")].iloc[-1]
    low, high = (drawn(400_000, do)["y"] for do in (0, 1))
    truth = np.mean(high == 3) - np.mean(low == 3) if family == "ordinal" else (high - low).mean()
    assert agrees(row, truth, truth)


def test_rates_are_averaged_over_person_time():
    rng = np.random.default_rng(0)
    x, years = rng.random(500) < 0.4, rng.uniform(1, 9, 500)
    frame = pd.DataFrame({"x": x, "years": years, "y": rng.poisson(years * (0.2 + 0.3 * x))})
    sums = frame.groupby("x").sum()
    row = measure(total(frame, families={"y": "poisson"}, person_time={"y": "years"}), "rate ratio")
    assert [row["at_baseline"], row["at_value"]] == pytest.approx(list(sums["y"] / sums["years"]))


def test_survival_curves_follow_hazards_that_cross():
    rng = np.random.default_rng(0)
    x, lost = rng.integers(0, 2, 3000), rng.uniform(0, 30, 3000)
    event = 10 * rng.weibull(np.where(x, 0.6, 2.0))
    frame = pd.DataFrame({"x": x, "y": event < lost, "time": np.minimum(event, lost)})
    answer = total(frame, follow_up={"y": "time"})
    for group, curve in answer.survival.groupby("group"):
        own = frame[frame["x"] == int(group)]
        product = SurvfuncRight(own["time"], own["y"])
        at = np.searchsorted(product.surv_times, curve["time"], side="right") - 1
        assert curve["survival"].tolist() == pytest.approx(product.surv_prob[at], abs=0.001)
    last = curve.iloc[-1]
    assert (last["upper"] - last["lower"]) / 3.92 == pytest.approx(
        product.surv_prob_se[at[-1]], 0.02
    )


def test_subgroups_show_an_effect_that_differs():
    frame = confounded("weak", "mean", 3000, 0)
    frame = frame.assign(c0=np.where(frame["c0"] > 0, "old", "young"))
    frame["y"] += frame["x"] * (frame["c0"] == "old")
    answer = total(frame, by="c0")
    groups = answer.subgroups.set_index("group")
    assert [agrees(groups.loc["old"], 1.4, 0.3), agrees(groups.loc["young"], 0.4, 0.3)] == [1, 1]
    assert answer.heterogeneity < 1e-6 < 0.01 < total(frame, by="c1").heterogeneity


def test_the_e_value_is_vanderweele_and_dings():
    answer = total(confounded("weak", "risk", 5000, 0))
    ratios = measure(answer, "risk ratio")[["effect", "lower"]].to_numpy(float)
    expected = ratios + np.sqrt(ratios * (ratios - 1))
    assert [answer.e_value, answer.e_value_limit] == pytest.approx(expected)


def test_quitting_smoking_agrees_with_hernan_and_robins():
    example = EXAMPLES["nhefs"]
    data = bn.Dataset(example.table(), exclude=["died", "systolic_bp"], missing="complete")
    rules = example.analysis.constraints.among(data.nodes)
    fitted = bn.fit_network(data, bn.learn(data, rules).network)
    answer = bn.total_effect(fitted, "quit_smoking", "weight_change", constraints=rules)
    assert answer.table.loc[0, LIMITS].tolist() == pytest.approx([3.45, 2.5, 4.45], abs=0.12)
    assert answer.balance["after"].abs().max() < 0.1 < answer.balance["before"].abs().max()


@pytest.mark.parametrize("exposure", ["binary", "numeric"])
def test_groups_that_do_not_overlap_give_no_number(exposure):
    frame = confounded("weak", "mean", 1000, 0, exposure)
    frame["x"] = frame["c0"] > 0 if exposure == "binary" else frame["c0"] + frame["x"] / 20
    answer = total(frame)
    assert answer.table[LIMITS].isna().all(axis=None)
    assert ("cannot give" in answer.sentence, "do not overlap" in answer.notes[0]) == (True, True)


def test_where_some_are_never_exposed_the_others_get_an_estimate():
    frame = confounded("weak", "mean", 4000, 0)
    frame["never"] = np.arange(4000) % 2
    frame["x"] *= 1 - frame["never"]
    answer = total(frame)
    assert answer.table[LIMITS].isna().all(axis=None)
    assert agrees(answer.comparison.set_index("model").loc["where groups overlap"], 0.4, 0.25)
    assert "only for the 50%" in answer.sentence
    assert 'most in "never"' in answer.notes[0]


def test_what_was_matched_on_does_not_hide_the_odds_ratio():
    frame, roles = designs.matched(np.random.default_rng(0), 800)
    frame = frame[["c", "y", "set"]].rename(columns={"c": "x"})
    plain, beside = (total(one, **roles) for one in (frame, frame.assign(on=frame["set"] ** 0.5)))
    assert beside.table.loc[0, LIMITS].tolist() == pytest.approx(
        plain.table.loc[0, LIMITS].tolist()
    )


def test_refusals(fitted):
    with pytest.raises(bn.InputError, match="Both values"):
        bn.total_effect(fitted, "smoker", "visits", "no", "no")
    with pytest.raises(bn.InputError, match="precedes the exposure"):
        bn.total_effect(fitted, "smoker", "pressure", by="visits")
    with pytest.raises(bn.InputError, match='no variable "sex"'):
        bn.total_effect(fitted, "smoker", "pressure", unavailable=["sex"])
    x, y = np.random.default_rng(0).normal(size=(2, 50))
    copies = fit_star(bn.Dataset(pd.DataFrame({"m": x, "cm": 100 * x, "y": y})), "y", ["m", "cm"])
    assert bn.total_effect(copies, "m", "y").table[LIMITS].isna().all(axis=None)


def test_adjusting_for_what_was_matched_on_changes_nothing():
    """With one control a case, the odds ratio is that of the discordant pairs."""
    pairs = [(1, 0)] * 30 + [(0, 1)] * 10 + [(1, 1), (0, 0)] * 15
    ages = np.random.default_rng(0).integers(20, 70, len(pairs))
    rows = [
        (number, case, pair[1 - case], ages[number])
        for number, pair in enumerate(pairs)
        for case in (1, 0)
    ]
    frame = pd.DataFrame(rows, columns=["set", "case", "drug", "age"])
    data = bn.Dataset(frame, {"age": "gaussian"}, case_control="case", matched="set")
    fitted = bn.fit_network(data, bn.Network(data.nodes, [("drug", "case")]))
    answer = bn.total_effect(fitted, "drug", "case")
    assert answer.adjusted_for == ("age",)
    assert answer.table["effect"].item() == pytest.approx(3)
    assert "matched on" in " ".join(bn.total_effect(fitted, "age", "case").notes)
