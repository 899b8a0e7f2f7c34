import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu, somersd

import bnengine as bn
from bnengine.inference.validation import accuracy, cross_validation
from bnengine.inference.validation.folds import deal, groups_of
from tests.independence import studies
from tests.inference.prediction.networks import made_up


def study(design, rows=400):
    return studies.DESIGNS[design](np.random.default_rng(0), rows)


def test_measures_match_their_definitions():
    data = study("simple")
    c, d, b = (data.columns[name].values for name in "cdb")
    risk = 1 / (1 + np.exp(-b.round(1)))
    found = accuracy.measures(data, "c", np.column_stack([1 - risk, risk]), None)
    area = mannwhitneyu(risk[c == 1], risk[c == 0]).statistic / (c.sum() * (1 - c).sum())
    assert found["c_statistic"] == pytest.approx(area)
    assert found["brier"] == pytest.approx(np.mean((c - risk) ** 2))
    shares = np.column_stack([1 - risk, 0 * risk, 0 * risk, risk])
    found = accuracy.measures(data, "d", shares, None)
    assert found["c_statistic"] == pytest.approx((1 + somersd(d, risk).statistic) / 2)
    found = accuracy.measures(data, "a", b[:, None], None)
    assert found["calibration_slope"] == pytest.approx(
        np.polyfit(b, data.columns["a"].values, 1)[0]
    )


def test_harrells_c_with_late_entry_and_ties():
    rng = np.random.default_rng(0)
    entry, risk, event = (
        rng.integers(3, size=80),
        rng.integers(1, 9, 80) / 10,
        rng.integers(2, size=80),
    )
    exit = entry + rng.integers(1, 5, 80)
    frame = pd.DataFrame({"in": entry, "out": exit, "died": event, "x": risk})
    data = bn.Dataset(frame, follow_up={"died": ("in", "out")})
    pairs = [
        (1 + np.sign(risk[i] - risk[j])) / 2
        for i in np.flatnonzero(event)
        for j in range(80)
        if entry[j] < exit[i] and (exit[j] > exit[i] or (exit[j] == exit[i] and not event[j]))
    ]
    assert accuracy.measures(data, "died", risk[:, None], 3)["c_statistic"] == pytest.approx(
        np.mean(pairs)
    )


@pytest.mark.parametrize("design", ["clustered", "survey", "matched"])
def test_groups_stay_whole(design):
    data = study(design)
    held = deal(data, "c", 5, np.random.default_rng(0))
    assert (held.sum(axis=0) == 1).all()
    assert pd.Series(held.argmax(axis=0)).groupby(groups_of(data).of_row).nunique().max() == 1


def test_the_people_behind_a_frequency_are_dealt_out_one_by_one():
    frame = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "n": [400, 101, 100, 402]})
    data = bn.Dataset(frame, frequencies="n")
    held = deal(data, "b", 10, np.random.default_rng(0))
    assert list(held.sum(axis=0)) == list(frame["n"]) and np.ptp(held, axis=0).max() == 1
    table = bn.cross_validate(bn.learn(data), "b").table
    assert table.at["c_statistic", "network"] == pytest.approx(0.8, abs=0.02)


@pytest.mark.parametrize("node", [f"x{number}" for number in range(1, 10)])
def test_a_true_model_is_calibrated_in_every_family(node):
    fitted = made_up(effect=0.4)[1]
    result = bn.assess(bn.learn(fitted.data).problem, fitted.network)
    found = bn.cross_validate(result, node, folds=3)
    assert found.table.notna().all(axis=None)
    assert found.table.at["calibration_slope", "network"] == pytest.approx(1, abs=0.35)
    assert set(found.calibration["model"]) == {"network", "regression"}
    assert "only refitted" in found.notes[0]


@pytest.mark.parametrize("design", studies.DESIGNS)
def test_every_design(design):
    score, rows = ("bic-cg", 1500) if design.startswith("tables") else ("auto", 600)
    found = bn.cross_validate(bn.learn(study(design, rows), score=score), "c", folds=3)
    assert found.table.at["c_statistic", "network"] > 0.6
    assert found.calibration.empty == (design in ("case_control", "matched"))


def test_arcs_found_by_chance_predict_nothing():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 30))).add_prefix("x")
    rules = bn.Constraints(no_parents=frame.columns[1:], max_parents=4)
    result = bn.learn(bn.Dataset(frame, curves="none"), rules, "aic", "hill-climbing")
    searched, refitted = (
        bn.cross_validate(one, "x0").table.at["r_squared", "network"]
        for one in (result, bn.assess(result.problem, result.network))
    )
    assert searched < 0 < refitted


def test_held_out_rows_reach_neither_imputations_nor_knots(monkeypatch):
    frame, seen = study("gaps").table, []
    predict = cross_validation._predict
    monkeypatch.setattr(
        cross_validation, "_predict", lambda *given: seen.append(predict(*given)) or seen[-1]
    )
    held = deal(bn.Dataset(frame, studies.FAMILIES), "c", 2, np.random.default_rng(0))[0] > 0
    changed = frame.copy()
    changed.loc[np.flatnonzero(held)[1:], ["a", "b"]] *= 3
    for table in frame, changed:
        bn.cross_validate(
            bn.learn(bn.Dataset(table, studies.FAMILIES, curves=["a", "b"])), "c", folds=2
        )
    assert seen[2][:, 0] == pytest.approx(seen[0][:, 0], abs=1e-9)


def test_rare_levels_and_columns_that_a_fold_leaves_constant():
    frame = studies.people(np.random.default_rng(0), 200)
    frame = frame.assign(once=1 * (frame.index == 0), d=frame["d"].mask(frame.index == 1, 4))
    result = bn.learn(bn.Dataset(frame, studies.FAMILIES | {"once": "binomial"}))
    for node in "cd":
        assert bn.cross_validate(result, node, folds=4).table["network"].notna().all()
    with pytest.raises(bn.InputError, match="too rare"):
        bn.cross_validate(result, "once", folds=4)
    with pytest.raises(bn.InputError, match="number of folds"):
        bn.cross_validate(result, "c", folds=1)
    with pytest.raises(bn.InputError, match="no follow-up"):
        bn.cross_validate(result, "c", at=2)
