import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from tests.inference import known
from tests.inference.known import TRUTH, fit_known, fit_star, rows_of


def test_a_fit_of_many_simulated_rows_recovers_the_parameters():
    fitted = fit_known(known.WITH_TIME.simulate(20_000), person_time={"visits": "years"})
    table = fitted.coefficients
    assert (abs(table["estimate"] - known.COEFFICIENTS) < 3.5 * table["std_error"]).all()
    assert fitted.models["days"].dispersion == pytest.approx(2, rel=0.06)
    assert fitted.models["pressure"].dispersion == pytest.approx(8, rel=0.02)


def test_a_seed_fixes_the_rows():
    pd.testing.assert_frame_equal(TRUTH.simulate(50, seed=3), TRUTH.simulate(50, seed=3))
    assert not TRUTH.simulate(50, seed=3).equals(TRUTH.simulate(50, seed=4))


def test_an_intervention_moves_descendants_and_leaves_causes_alone():
    table = TRUTH.simulate(50_000, do={"smoker": "yes"})
    assert set(table["smoker"]) == {"yes"}
    assert table["age"].mean() == pytest.approx(50, abs=0.2)
    assert table["visits"].mean() == pytest.approx(np.exp(-0.5 + 1 + 0.02 + 0.4), rel=0.02)


@pytest.mark.parametrize("value", [1, "1", 1.0])
def test_a_column_of_zeros_and_ones_is_set_and_returned_as_it_was_read(value):
    frame = pd.DataFrame({"x": [0, 1, 1, 0, 1], "y": [1.2, 3.4, 2.2, 0.1, 2.9]})
    table = fit_star(bn.Dataset(frame), "y", ["x"]).simulate(3, do={"x": value})
    assert table["x"].tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"do": {"smoker": "maybe"}}, '"no" and "yes"'),
        ({"do": {"height": 1}}, '"height"'),
        ({"do": {"visits": 1.5}}, "whole number"),
        ({"do": {"visits": -1}}, "whole number"),
        ({"do": {"age": "old"}}, "a number"),
        ({"do": {"age": float("nan")}}, "a number"),
        ({"n": 0}, "number of rows"),
        ({"n": 10**12}, "number of rows"),
        ({"seed": -1}, "seed"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(bn.InputError, match=message):
        TRUTH.simulate(**{"n": 10} | arguments)


@pytest.fixture(scope="module")
def designed():
    rng = np.random.default_rng(0)
    frame = known.WITH_TIME.simulate(600).assign(
        farm=[f"SECRET {row // 20}" for row in range(600)],
        season=rng.choice(["summer", "winter"], 600),
    )
    frame["height"] = rng.normal(170, 5, 600) + 10 * (frame["season"] == "winter")
    design = {"group": "farm", "adjust": ["season", "height"], "person_time": {"visits": "years"}}
    return frame, design, fit_known(frame, **design)


def test_simulated_rows_follow_the_design_but_hold_nothing_real(designed):
    frame, design, fitted = designed
    table = fitted.simulate(4000)
    assert set(table) == set(frame)
    assert "SECRET" not in table.to_csv()
    assert not any(table[name].isin(frame[name]).any() for name in ("age", "height", "years"))
    assert set(table["farm"].value_counts()) == {20}
    for statistic in (
        lambda rows: rows.groupby(rows["season"].astype(str))["height"].mean().diff().iloc[1],
        lambda rows: rows["visits"].mean(),
        lambda rows: rows["years"].std(),
    ):
        assert statistic(table) == pytest.approx(statistic(frame), rel=0.08)
    assert bn.Dataset(table, known.FAMILIES, **design).families == fitted.data.families


def test_a_replicate_keeps_the_design(designed):
    data, again = designed[2].data, designed[2].replicate(np.random.default_rng(0))
    assert np.array_equal(again.clusters, data.clusters)
    assert np.array_equal(again.offsets["visits"], data.offsets["visits"])
    assert np.array_equal(again.columns["height"].values, data.columns["height"].values)
    assert not np.isin(again.columns["age"].values, data.columns["age"].values).any()


def test_replicates_vary_by_sampling_and_by_the_uncertainty_of_the_coefficients():
    frame = TRUTH.simulate(50)[["age", "smoker"]].assign(times=4)
    fitted = fit_star(bn.Dataset(frame, frequencies="times"), "smoker", ["age"])
    rng = np.random.default_rng(0)
    replicates = [fitted.replicate(rng) for _ in range(1000)]
    assert {(data.n_stored, data.n_rows) for data in replicates} == {(200, 200)}
    spread = np.std([data.columns["age"].values.mean() for data in replicates])
    assert spread == pytest.approx(2**0.5 * rows_of(fitted, "age")["std_error"][0], rel=0.08)
