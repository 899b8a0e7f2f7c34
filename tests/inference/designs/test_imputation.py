"""Imputation against known truths, and what must not change its values."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bnengine as bn
from benchmarks.truth import designs, gaps
from bnengine.models.missing.tables import completed


def mixed(rows=400):
    rng = np.random.default_rng(0)
    z = rng.normal(size=(rows, 1)) + rng.normal(size=(rows, 6))
    frame = pd.DataFrame(
        {
            "gaussian": z[:, 0],
            "lognormal": np.exp(z[:, 1]),
            "two_part": np.exp(z[:, 2]) * (z[:, 2] > 0),
            "poisson": rng.poisson(np.exp(z[:, 3] / 2)),
            "ordinal": np.digitize(z[:, 4], [-1, 0, 1]),
            "multinomial": np.array(list("cab"))[np.digitize(z[:, 5], [-1, 1])],
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.15)


def first_table(frame, **design):
    data = bn.Dataset(frame, **design)
    columns = next(completed(data, 1)).columns
    return pd.DataFrame({name: one.values for name, one in columns.items()}, frame.index)


def test_imputed_values_keep_their_range_and_leave_the_observed_alone():
    frame = mixed()
    table = first_table(frame, families={name: name for name in frame})
    numbers = frame.drop(columns="multinomial")
    assert table.notna().all(axis=None)
    assert table[numbers.columns].where(numbers.notna()).equals(numbers)
    assert table[numbers.columns].agg(["min", "max"]).equals(numbers.agg(["min", "max"]))
    assert (table[["poisson", "ordinal", "multinomial"]] % 1 == 0).all(axis=None)
    assert 0.3 < (table["two_part"][frame["two_part"].isna()] == 0).mean() < 0.7


def test_the_order_of_rows_and_columns_changes_no_value():
    frame = mixed()
    families = {name: name for name in frame}
    shuffled = frame.sample(frac=1, random_state=0).iloc[:, ::-1]
    other = first_table(shuffled, families=families).loc[frame.index, frame.columns]
    assert other.equals(first_table(frame, families=families))


def test_a_complete_table_gives_the_same_either_way():
    results = [
        bn.learn(bn.Dataset(mixed().dropna(), missing=way)) for way in ("impute", "complete")
    ]
    assert results[0].node_table.equals(results[1].node_table)


def test_imputed_cells_add_no_false_arcs():
    """Complete tables give about 0.1 in the long run. One completed table, taken as real, more."""
    completed_once = (first_table(gaps.independent(seed, share=0.25)) for seed in range(10))
    naive = np.mean([len(bn.learn(bn.Dataset(one)).network.arcs) for one in completed_once])
    assert gaps.false_arcs(0.25, 10) <= 0.2 < 1 <= naive


def test_gaps_that_depend_on_the_outcome_bias_only_the_complete_rows():
    imputed, covered = gaps.errors("gaussian", 40)
    assert abs(stats.ttest_1samp(imputed, 0).statistic) < 2.5
    assert covered.mean() >= 0.875
    assert stats.ttest_1samp(gaps.errors("gaussian", 40, "complete")[0], 0).statistic < -5


def test_a_curve_is_imputed_along():
    rng = np.random.default_rng(0)
    x, lost = rng.uniform(-2, 2, 1000), rng.random(1000) < 0.3
    y = x**2 + rng.normal(0, 0.2, 1000)
    table = first_table(pd.DataFrame({"x": x, "y": np.where(lost, np.nan, y)}))
    assert (table["y"] - x**2)[lost].std() == pytest.approx(0.2, rel=0.2)


def test_what_is_constant_within_a_cluster_stays_so():
    rng = np.random.default_rng(0)
    frame, _ = designs.repeated(rng, 500)
    frame["a"] = frame["a"].mask((frame["patient"] % 4 == 0) | (rng.random(500) < 0.2))
    table = first_table(frame, families=designs.FAMILIES, group="patient")
    assert (table["a"].groupby(frame["patient"]).nunique() == 1).all()


def test_the_complete_rows_network_is_that_of_the_complete_rows():
    frame = mixed()
    families = {name: name for name in frame}
    found = bn.complete_row_network(bn.learn(bn.Dataset(frame, families, curves="none")))
    assert found == bn.learn(bn.Dataset(frame.dropna(), families, curves="none")).network


def test_imputed_values_differ_as_those_with_gaps_do():
    table = bn.imputed_values(bn.Dataset(gaps.by_outcome(0, "gaussian", 2000)))
    medians = table.query("statistic == 'median'")
    assert medians["variable"].tolist() == ["c", "x"]
    assert (medians["imputed"] - medians["observed"] > 0.3).all()


def test_dropping_out_after_a_high_value_leaves_the_trend_unbiased():
    rng, people = np.random.default_rng(0), 1500
    score = 3 * rng.normal(size=(people, 1)) - 0.2 * np.arange(4) + rng.normal(0, 1.5, (people, 4))
    leaves = rng.logistic(size=(people, 3)) < 0.3 * score[:, :3] - 1.8
    score[:, 1:][leaves.cumsum(axis=1) > 0] = np.nan
    patient, visit = np.indices(score.shape).reshape(2, -1)
    table = pd.DataFrame({"patient": patient, "visit": visit, "score": score.ravel()})
    data = bn.Dataset(table, {"visit": "gaussian"}, group="patient", curves="none")
    terms = bn.fit_network(data, bn.Network(data.nodes, [("visit", "score")])).coefficients
    trend = terms[terms["parent"] == "visit"].iloc[0]
    assert abs(trend["estimate"] + 0.2) < 2.5 * trend["std_error"] < 0.06


def slope(data, parent, child):
    arcs = [(name, child) for name in data.nodes if name != child]
    terms = bn.fit_network(data, bn.Network(data.nodes, arcs)).coefficients
    return terms.loc[(terms["node"] == child) & (terms["parent"] == parent), "estimate"].item()


def test_gaps_in_matched_sets_leave_the_odds_ratio_as_it_was():
    rng, shape = np.random.default_rng(0), (4000, 3)
    shared = rng.normal(size=(shape[0], 1))
    z = shared + rng.normal(size=shape)
    x = rng.logistic(size=shape) < 1.2 * shared + 0.5 * z
    risk = x + 0.5 * z + rng.gumbel(size=shape)
    case = risk == risk.max(axis=1, keepdims=True)
    columns = {"set": np.indices(shape)[0], "z": z, "x": 1.0 * x, "case": 1 * case}
    whole = pd.DataFrame({name: values.ravel() for name, values in columns.items()})
    gaps = rng.random(len(whole)) < 0.15 + 0.2 * whole["case"]
    complete, imputed = (
        slope(bn.Dataset(table, case_control="case", matched="set", curves="none"), "x", "case")
        for table in (whole, whole.assign(x=whole["x"].mask(gaps)))
    )
    assert imputed == pytest.approx(complete, abs=0.07)


def test_imputed_values_follow_the_population_and_not_the_oversampled():
    rng = np.random.default_rng(0)
    oversampled, x = rng.random(4000) < 0.5, rng.normal(size=4000)
    y = x * (1 + 2 * oversampled) + rng.normal(size=4000)
    y[rng.random(4000) < 0.3] = np.nan
    table = pd.DataFrame({"x": x, "y": y, "w": np.where(oversampled, 1, 9)})
    data = bn.Dataset(table, weights="w", curves="none")
    assert slope(data, "x", "y") == pytest.approx(1.2, abs=0.07)


def test_the_cause_of_a_u_shaped_effect_is_imputed_on_its_curve():
    cause, noise, chance = np.random.default_rng(0).normal(size=(3, 3000))
    effect, gaps = cause**2 + noise, chance > 0.7
    data = bn.Dataset(pd.DataFrame({"a": np.where(gaps, np.nan, cause), "b": effect}))
    drawn = next(completed(data, 1)).columns["a"].values[gaps]
    true, imputed = (np.corrcoef(one**2, effect[gaps])[0, 1] for one in (cause[gaps], drawn))
    assert imputed == pytest.approx(true, abs=0.15)
