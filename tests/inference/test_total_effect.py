import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import bnengine as bn
from bnengine.inference.simulation.generator import Generator
from bnengine.inference.simulation.trial import _InStep
from bnengine.inference.total_effect import total_effect
from bnengine.models.estimation.node_model import NodeModel
from tests.inference import known
from tests.inference.known import TRUTH, fit_known, fit_star, rows_of

pytestmark = pytest.mark.filterwarnings("error")

# Smoking raises pressure by 4, and by 2 for each extra visit; age is Normal(50, 10).
SMOKING_ON_PRESSURE = 4 + 2 * np.exp(-0.5 + 0.02 * 50 + 0.2**2 / 2) * np.expm1(0.4)


def measure(total, name):
    return total.table.set_index("measure").loc[name]


@pytest.fixture(scope="module")
def fitted():
    return fit_known(TRUTH.simulate(5000, seed=2))


def test_a_mediated_effect_matches_the_known_one(fitted):
    row = measure(total_effect(fitted, "smoker", "pressure", draws=200), "mean difference")
    assert row["lower"] < SMOKING_ON_PRESSURE < row["upper"] < row["lower"] + 1.2
    assert row["lower"] > rows_of(fitted, "pressure").set_index("parent").loc["smoker", "upper"]


def test_an_effect_through_a_category_matches_the_closed_form(fitted):
    diet, days = fitted.models["diet"].coefficients, fitted.models["days"].coefficients[0]
    means = np.exp(days[0] + np.array([0, *days[1:]]))
    never, always = (special.softmax([0, *diet @ [1, smokes]]) @ means for smokes in (0, 1))
    row = measure(total_effect(fitted, "smoker", "days", direct=False, draws=20), "count ratio")
    assert row[["at_baseline", "effect"]].tolist() == pytest.approx([never, always / never], 2e-3)


@pytest.mark.parametrize(
    ("exposure", "outcome", "values", "name"),
    [("age", "smoker", (50, 51), "odds ratio"), ("smoker", "visits", ("no", "yes"), "rate ratio")],
)
def test_with_no_mediator_it_is_the_regressions_own_effect(exposure, outcome, values, name):
    fitted = fit_known(known.WITH_TIME.simulate(500), person_time={"visits": "years"})
    row = measure(total_effect(fitted, exposure, outcome, *values), name)
    direct = rows_of(fitted, outcome).set_index("parent").loc[exposure]
    assert row["effect"] == pytest.approx(direct["effect"])
    for limit in ("lower", "upper"):
        assert abs(np.log(row[limit] / direct[limit])) < 0.3 * direct["std_error"]


def test_intervals_cover_the_known_effect():
    scores = []
    for seed in range(40):
        fitted = fit_known(TRUTH.simulate(200, seed))
        row = measure(total_effect(fitted, "smoker", "pressure", draws=100), "mean difference")
        scores.append((row["effect"] - SMOKING_ON_PRESSURE) / (row["upper"] - row["lower"]) * 3.92)
    assert np.mean(np.abs(scores) < 1.96) >= 0.85
    assert 0.7 < np.std(scores) < 1.35


def test_risks_are_averaged_over_clusters_and_weighted_covariates():
    coin = NodeModel("binomial", ("no", "yes"), (), np.zeros((1, 1)))
    ill = NodeModel("binomial", ("no", "yes"), ("c", "x"), np.array([[-2.0, 2, 1]]), group_sd=1.5)
    truth = Generator(
        bn.Network.from_modelstring("[x][y|x]"), {"c": coin, "x": coin, "y": ill}, "farm"
    )
    frame = truth.simulate(1000)
    frame["w"] = np.where(frame["c"] == "yes", 4.0, 1.0)
    fitted = fit_star(bn.Dataset(frame, adjust=["c"], group="farm", weights="w"), "y", ["x"])
    model, share = fitted.models["y"], np.average(frame["c"] == "yes", weights=frame["w"])
    intercepts = stats.norm.ppf(np.arange(0.0005, 1, 0.001)) * model.group_sd
    risks = [special.expit(model.coefficients[0] @ [1, c, 1] + intercepts).mean() for c in (0, 1)]
    row = measure(total_effect(fitted, "x", "y", draws=20), "risk ratio")
    assert row["at_value"] == pytest.approx(np.dot([1 - share, share], risks), abs=0.002)


def test_a_multinomial_outcomes_risk_differences_sum_to_zero(fitted):
    table = total_effect(fitted, "age", "diet", draws=20).table.query(
        "measure == 'risk difference'"
    )
    assert table["level"].tolist() == ["fish", "meat", "vegan"]
    assert table["effect"].sum() == pytest.approx(0, abs=1e-12)
    assert table["effect"].iloc[1] > 0 > table["effect"].iloc[2]


def test_without_a_causal_path_there_is_no_effect_and_a_note(fitted):
    total = total_effect(fitted, "pressure", "smoker", 0, 1000, draws=20)
    row = measure(total, "risk difference")
    assert (row["effect"], row[["lower", "upper"]].isna().all()) == (0, True)
    assert ["No causal path" in total.notes[0], "extrapolates" in total.notes[1]] == [True, True]


def test_an_arc_that_the_network_lacks_is_not_taken_for_zero():
    rng = np.random.default_rng(0)
    x = rng.normal(size=400)
    m = 0.3 * x + rng.normal(size=400)
    data = bn.Dataset(pd.DataFrame({"x": x, "m": m, "y": 0.1 * m + rng.normal(size=400)}))
    chain = bn.fit_network(data, bn.Network.from_modelstring("[x][m|x][y|m]"))
    total = total_effect(chain, "x", "y", 0, 1)
    crude = stats.linregress(x, data.columns["y"].values)
    expected = crude.slope + crude.stderr * np.array([0, -1.96, 1.96])
    limits = total.table.loc[0, ["effect", "lower", "upper"]].tolist()
    assert limits == pytest.approx(expected, abs=0.3 * crude.stderr)
    assert "fitted all the same" in total.notes[0]
    mediated = total_effect(chain, "x", "y", 0, 1, direct=False).table.loc[0]
    assert mediated["upper"] - mediated["lower"] < (limits[2] - limits[1]) / 2


def test_a_mediator_that_gives_away_the_exposure_leaves_no_room_for_a_direct_arc():
    rng = np.random.default_rng(0)
    dose = rng.integers(0, 3, 300)
    frame = pd.DataFrame({"smoker": dose > 0, "dose": dose, "y": dose + rng.normal(size=300)})
    network = bn.Network.from_modelstring("[smoker][dose|smoker][y|dose]")
    data = bn.Dataset(frame, {"dose": "multinomial"})
    total = total_effect(bn.fit_network(data, network), "smoker", "y", draws=50)
    means = frame.groupby("smoker")["y"].mean()
    assert total.table.loc[0, "effect"] == pytest.approx(means[True] - means[False], abs=0.03)
    assert "no direct effect" in total.notes[0]


def test_refusals(fitted):
    with pytest.raises(bn.InputError, match="Both values"):
        total_effect(fitted, "smoker", "visits", "no", "no")
    x, y = np.random.default_rng(0).normal(size=(2, 50))
    copies = fit_star(bn.Dataset(pd.DataFrame({"m": x, "cm": 100 * x, "y": y})), "y", ["m", "cm"])
    with pytest.raises(bn.InputError, match="collinear"):
        total_effect(copies, "m", "y")


@pytest.mark.parametrize("mean", [0.01, 3, 39, 41, 250])
def test_paired_counts_are_poisson(mean):
    counts = _InStep(np.random.PCG64(0)).poisson(np.full(100_000, float(mean)))
    values = np.unique(counts)
    observed = np.searchsorted(np.sort(counts), values, side="right") / len(counts)
    assert observed == pytest.approx(stats.poisson.cdf(values, mean), abs=0.005)
