from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import optimize, special, stats

import bnengine as bn
from bnengine.inference.simulation.generator import Generator
from tests import reference
from tests.inference import known
from tests.inference.known import TRUTH, fit_known, fit_star, rows_of

pytestmark = pytest.mark.filterwarnings("error")

NUMBERS = ["estimate", "std_error", "effect", "lower", "upper"]


def regress(estimator="auto", family="binomial", design=None, **columns):
    """The rows of y on all the other nodes."""
    families = {"y": family} | {name: "gaussian" for name in columns if name.startswith("z")}
    data = bn.Dataset(pd.DataFrame(columns), families=families, **(design or {}))
    return rows_of(fit_star(data, "y", set(data.nodes) - {"y"}, estimator), "y")


@pytest.mark.parametrize("case", reference.cases("coefficients"), ids=lambda case: case["node"])
def test_reference_coefficients(case):
    data = reference.dataset(case["dataset"])
    rows = rows_of(fit_star(data, case["node"], case["parents"], case["estimator"]), case["node"])
    rows.index = (rows["outcome"] + ":").fillna("") + rows["parent"] + rows["level"].fillna("")
    assert sorted(rows.index) == sorted(case["terms"])
    for column in ("estimate", "std_error"):
        found = rows.loc[case["terms"], column].tolist()
        assert found == pytest.approx(case[column], rel=2e-6, abs=1e-7)


def test_every_family_agrees_with_a_plain_statsmodels_fit():
    frame = known.WITH_TIME.simulate(400, seed=1)
    fitted = fit_known(frame, person_time={"visits": "years"})
    terms = sm.add_constant(pd.get_dummies(frame, drop_first=True, dtype=float))
    age_smoker = terms[["const", "age", "smoker_yes"]]
    answers = {
        "pressure": sm.OLS(frame["pressure"], age_smoker.join(frame["visits"])).fit(),
        "smoker": sm.Logit(terms["smoker_yes"], terms[["const", "age"]]).fit(disp=0),
        "visits": sm.Poisson(frame["visits"], age_smoker, exposure=frame["years"]).fit(disp=0),
        "diet": sm.MNLogit(frame["diet"].cat.codes, terms[["const", "smoker_yes"]]).fit(disp=0),
        "days": sm.NegativeBinomial(frame["days"], terms[["const", "diet_meat", "diet_vegan"]]).fit(
            disp=0, gtol=1e-8, maxiter=200
        ),
    }
    for node, answer in answers.items():
        rows = rows_of(fitted, node)
        limits = np.asarray(answer.conf_int())[: len(rows)]
        assert rows[["lower", "upper"]].to_numpy() == pytest.approx(
            limits if node == "pressure" else np.exp(limits), rel=1e-5
        )
    measures = fitted.coefficients.groupby("node")["measure"].last().to_dict()
    assert measures == {
        "age": "baseline mean",
        "pressure": "mean difference",
        "smoker": "odds ratio",
        "visits": "rate ratio",
        "diet": "relative risk ratio",
        "days": "count ratio",
    }


def test_separation_gives_firths_odds_ratio_of_121_with_profile_limits():
    x = np.repeat([0, 1], 5)
    row = regress(x=x, y=x).iloc[1]
    assert row["effect"] == pytest.approx(121, rel=1e-5)
    assert (row["method"], row["note"]) == ("Firth", "separation")

    # In a 2 x 2 table Jeffreys's penalty is half an observation in each cell.
    def deficit(slope):
        def loss(intercept):
            logits = np.array([intercept, intercept + slope])
            return -special.log_expit(logits) @ [0.5, 5.5] - special.log_expit(-logits) @ [5.5, 0.5]

        return optimize.minimize_scalar(loss).fun

    limit = deficit(np.log(121)) + stats.chi2.ppf(0.95, 1) / 2
    sides = [optimize.brentq(lambda b: deficit(b) - limit, np.log(121), end) for end in (-5, 30)]
    assert row[["lower", "upper"]].tolist() == pytest.approx(np.exp(sides), rel=1e-4)


def test_plain_maximum_likelihood_reports_only_the_finite_estimates():
    rng = np.random.default_rng(0)
    z, x = rng.normal(size=80), np.arange(80) < 6
    y = (rng.random(80) < special.expit(z)) | x
    rows = regress("ml", x=x, y=y, z=z).set_index("parent")
    assert rows.loc["x", NUMBERS].isna().all()
    assert rows.loc["x", "note"] == "not estimable: separation"
    rest = sm.Logit(y[~x], sm.add_constant(z[~x])).fit(disp=0)
    assert rows.loc["z", NUMBERS[:2]].tolist() == pytest.approx([rest.params[1], rest.bse[1]], 1e-4)


@pytest.mark.parametrize("family", ["poisson", "negative_binomial"])
def test_a_count_with_an_all_zero_level_gets_a_finite_marked_ratio(family):
    row = regress(family=family, x=np.repeat(["a", "b"], 6), y=[2, 3, 2, 3, 2, 3, *[0] * 6]).iloc[1]
    assert row["effect"] == pytest.approx(0.5 / 15.5, rel=1e-4)
    assert 0 < row["lower"] < row["effect"] < row["upper"] < 1
    assert (row["method"][-5:], row["note"]) == ("Firth", "separation")


@pytest.mark.parametrize("estimator", ["auto", "firth", "bayes"])
@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
def test_near_copies_are_both_not_estimable_and_spare_the_rest(family, estimator):
    z1, z3, noise, error = np.random.default_rng(0).normal(size=(4, 200))
    y = z1 + z3 + error
    y = {"gaussian": y, "binomial": y > 0, "poisson": np.exp(y / 2).round()}[family]
    rows = regress(estimator, family, y=y, z1=z1, z2=z1 + 1e-9 * noise, z3=z3).set_index("parent")
    assert rows.loc[["z1", "z2"], NUMBERS].isna().all(axis=None)
    assert set(rows.loc[["z1", "z2"], "note"]) == {"not estimable: collinear"}
    alone = regress(estimator, family, y=y, z1=z1, z3=z3).set_index("parent")
    assert rows.loc["z3", NUMBERS].tolist() == pytest.approx(
        alone.loc["z3", NUMBERS].tolist(), 1e-3
    )


def test_a_perfect_fit_is_refused_by_name():
    z1, z2 = np.random.default_rng(0).normal(size=(2, 30))
    with pytest.raises(bn.InputError, match=r'"y".*"z1" and "z2".*perfect'):
        regress(family="gaussian", y=z1 + z2, z1=z1, z2=z2)


def test_a_change_of_units_only_rescales():
    frame = TRUTH.simulate(300)
    plain = fit_known(frame).coefficients.query("parent == 'age'")
    odd = fit_known(frame.assign(age=1e12 + 1e6 * frame["age"])).coefficients.loc[plain.index]
    assert odd[NUMBERS[:2]].to_numpy() * 1e6 == pytest.approx(plain[NUMBERS[:2]].to_numpy(), 1e-5)


@pytest.mark.parametrize("estimator", ["auto", "firth", "bayes"])
@pytest.mark.parametrize("weights", [None, "w"])
def test_frequencies_equal_repeated_rows(estimator, weights):
    rng = np.random.default_rng(0)
    frame = TRUTH.simulate(120).assign(**({"w": rng.uniform(0.5, 3, 120)} if weights else {}))
    times = rng.integers(1, 4, 120)
    counted = fit_known(frame.assign(times=times), estimator, frequencies="times", weights=weights)
    repeated = fit_known(frame.loc[frame.index.repeat(times)], estimator, weights=weights)
    pd.testing.assert_frame_equal(counted.coefficients, repeated.coefficients, rtol=1e-4, atol=1e-6)


def test_relative_weights_get_sandwich_errors_whatever_their_scale():
    frame, weights = TRUTH.simulate(300), np.random.default_rng(0).lognormal(size=300)
    fitted = fit_known(frame.assign(w=1000 * weights), weights="w")
    terms = sm.add_constant(pd.get_dummies(frame, drop_first=True, dtype=float))
    for node, response, columns, family in [
        ("smoker", "smoker_yes", ["age"], sm.families.Binomial()),
        ("visits", "visits", ["age", "smoker_yes"], sm.families.Poisson()),
        ("pressure", "pressure", ["age", "smoker_yes", "visits"], sm.families.Gaussian()),
    ]:
        model = sm.GLM(terms[response], terms[["const", *columns]], family, var_weights=weights)
        answer, rows = model.fit(), rows_of(fitted, node)
        pulls = model.score_obs(answer.params) @ answer.cov_params().to_numpy()
        assert rows["estimate"].tolist() == pytest.approx(answer.params.tolist(), 1e-6)
        assert rows["std_error"].tolist() == pytest.approx(
            np.sqrt(300 * pulls.var(0, ddof=1)), 1e-5
        )


def test_weights_do_not_make_separated_rows_look_certain():
    x = np.repeat([0, 1], 5)
    weighted = regress(design={"weights": "w"}, x=x, y=x, w=np.tile([1, 1.001], 5))
    assert weighted[NUMBERS].to_numpy() == pytest.approx(
        regress(x=x, y=x)[NUMBERS].to_numpy(), 0.01
    )


def test_an_adjustment_variable_is_a_term_of_every_model():
    frame = TRUTH.simulate(200)[["age", "smoker", "visits"]]
    families = {"visits": "poisson"}
    adjusted = fit_star(bn.Dataset(frame, families, adjust=["age"]), "visits", ["smoker"])
    as_parent = fit_star(bn.Dataset(frame, families), "visits", ["age", "smoker"])
    pd.testing.assert_frame_equal(rows_of(adjusted, "visits"), rows_of(as_parent, "visits"))
    assert rows_of(adjusted, "smoker")["parent"].tolist() == ["(Intercept)", "age"]


def clustered_truth():
    models = {node: replace(model, group_sd=0.5) for node, model in known.MODELS.items()}
    return Generator(known.NETWORK, models, group="farm", cluster_size=10)


def test_a_clustered_gaussian_node_agrees_with_a_mixed_model():
    rng = np.random.default_rng(0)
    farm, z = np.arange(200) // 10, rng.normal(size=200)
    y = z + 2 * rng.normal(size=20)[farm] + rng.normal(size=200)
    rows = regress(family="gaussian", design={"group": "farm"}, y=y, z=z, farm=farm)
    answer = sm.MixedLM(y, sm.add_constant(z), farm).fit(reml=False)
    assert rows["estimate"].tolist() == pytest.approx(answer.fe_params, abs=1e-4)
    assert rows["std_error"].tolist() == pytest.approx(answer.bse_fe, rel=1e-2)


@pytest.mark.parametrize("family", ["binomial", "multinomial", "poisson"])
def test_separation_in_identical_clusters_gives_firths_estimates(family):
    y = {"binomial": [0, 1, 0, 1], "multinomial": [0, 1, 2, 1], "poisson": [1, 3, 2, 2]}[family]
    columns = {"x": np.tile(list("aaaabb"), 6), "y": np.tile([*y, 0, 0], 6)}
    clustered = regress("auto", family, {"group": "farm"}, farm=np.arange(36) // 6, **columns)
    assert set(clustered["method"]) == {"approximate Firth"}
    plain = regress("auto", family, **columns)
    assert clustered["estimate"].tolist() == pytest.approx(plain["estimate"].tolist(), abs=2e-3)


@pytest.mark.parametrize("design", [{}, {"weights": "w"}, {"group": "farm"}], ids=str)
def test_intervals_cover_at_their_nominal_rate(design):
    truth, covered = clustered_truth() if "group" in design else TRUTH, []
    for seed in range(60):
        frame = truth.simulate(400, seed)
        if "weights" in design:
            frame["w"] = np.random.default_rng(seed + 1000).uniform(0.1, 3, 400)
        table = fit_known(frame, **design).coefficients
        gaussian = table["node"].isin(["age", "pressure"])
        true = np.where(gaussian, known.COEFFICIENTS, np.exp(known.COEFFICIENTS))
        covered.append((table["lower"] < true) & (true < table["upper"]))
    # 1,020 intervals, correlated within a node: one standard error is about 0.009.
    assert np.mean(covered) == pytest.approx(0.95, abs=0.025)


def test_fits_are_remembered_and_shared_between_networks():
    fitted = fit_known(TRUTH.simulate(100))
    edited = bn.fit_network(fitted.data, known.NETWORK.changed(remove=[("age", "smoker")]))
    assert [node for node in fitted.fits if edited.fits[node] is not fitted.fits[node]] == [
        "smoker"
    ]


@pytest.mark.parametrize(
    ("network", "estimator", "message"),
    [
        (known.NETWORK, "ols", "no estimator"),
        (bn.Network([*known.MODELS, "height"]), "ml", '"height"'),
        (bn.Network(["age"]), "ml", 'lacks "smoker"'),
    ],
)
def test_refusals(network, estimator, message):
    with pytest.raises(bn.InputError, match=message):
        bn.fit_network(bn.Dataset(TRUTH.simulate(50)), network, estimator)


@pytest.mark.parametrize("family", ["multinomial", "negative_binomial", "poisson", "binomial"])
def test_a_far_row_that_fits_perfectly_changes_nothing(family):
    rng = np.random.default_rng(0)
    z = rng.normal(size=200)
    if family in ("multinomial", "binomial"):
        y = np.digitize(z + rng.normal(size=200), [0, 1][: 1 + (family == "multinomial")])
        extreme = y.max()
    else:
        y, extreme = rng.negative_binomial(2, 2 / (2 + np.exp(1 - z))), 0
    usual = regress(family=family, y=y, z=z)
    found = regress(family=family, y=np.append(y, extreme), z=np.append(z, 5000))
    assert found["estimate"].tolist() == pytest.approx(usual["estimate"].tolist(), rel=1e-6)
    assert found["std_error"].tolist() == pytest.approx(usual["std_error"].tolist(), rel=1e-6)
    assert set(found["note"]) == {""}
