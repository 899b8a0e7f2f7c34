"""Validation, the study design, recodes and the flow of rows."""

import pickle

import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from bnengine.data.profiling.recode import Filter, Recode
from bnengine.data.variables import Variables


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "age": rng.integers(20, 80, 60),
            "ill": rng.choice(["no", "yes"], 60),
            "diet": rng.choice(["fish", "meat", "vegan"], 60),
            "visits": rng.poisson(3, 60).astype(float),
            "w": rng.uniform(0.5, 2, 60),
            "k": rng.integers(1, 4, 60),
        }
    )


def same(first, second):
    assert first.families == second.families
    pd.testing.assert_frame_equal(first.to_frame(), second.to_frame(), check_like=True)


@pytest.mark.parametrize("family", ["poisson", "negative_binomial"])
@pytest.mark.parametrize("value", [3.5, -1])
def test_a_count_holds_whole_numbers_from_zero(table, family, value):
    table.loc[6, "visits"] = value
    with pytest.raises(bn.InputError, match=f'"visits".*row 7 is {value}.*Gaussian'):
        bn.Dataset(table, {"visits": family})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"families": {"diet": "binomial"}}, '"diet".*"fish", "meat" and "vegan"'),
        ({"families": {"diet": "gaussian"}}, '"diet" has to hold numbers, but row 1'),
        ({"families": {"w": "multinomial"}}, '"w" has 60 levels'),
        ({"families": {"age": "normal"}}, 'no family "normal"'),
        ({"families": ["gaussian"]}, "by column"),
        ({"families": {"Age": "gaussian"}}, 'no column "Age"'),
        ({"exclude": ["x"]}, 'no column "x"'),
        ({"group": ["k", "diet"]}, "one column"),
        ({"exclude": ["age", "ill", "diet", "visits", "w", "k"]}, "No column is left"),
        ({"weights": "w", "adjust": ["w"]}, "one role"),
        ({"weights": "k", "frequencies": "k"}, "one role"),
        ({"group": "k", "exclude": "k"}, "one role"),
        ({"group": "w"}, "different value in every row"),
        ({"weights": "diet"}, "has to hold numbers"),
        ({"frequencies": "w"}, "whole number"),
        ({"person_time": {"ill": "w"}}, 'only to count nodes, but "ill" is Binomial'),
        ({"person_time": {"visits": "w"}, "families": {"visits": "gaussian"}}, "only to count"),
        ({"person_time": {"visits": "w"}, "adjust": ["visits"]}, "only to count"),
        ({"person_time": {"visits": "visits"}}, "only to count"),
        ({"recodes": {"ill": Recode(reference="maybe")}}, '"no" and "yes"'),
        ({"recodes": {"age": Recode(reference=30)}}, "no reference level"),
        ({"recodes": {"diet": Recode(merge={"fsh": "x"})}}, 'no value "fsh"'),
        ({"recodes": {"k": Recode(log=True, shift=-1)}}, "no logarithm"),
        ({"recodes": {"visits": {"log": True}}}, "Recode"),
        ({"filters": ["age > 3"]}, "Filter"),
        ({"filters": Filter("age", minimum=3)}, "list of Filters"),
        ({"exclude": 3}, "In exclude.*as text"),
        ({"follow_up": ["ill", "w"]}, "follow_up by column"),
        ({"follow_up": {"ill": 3}}, "In follow_up.*as text"),
        ({"follow_up": {"ill": ("w", "w")}}, "one time or two"),
        ({"follow_up": {"ill": ("w", "k", "age")}}, "one time or two"),
        ({"follow_up": {"ill": "days"}}, 'no column "days"'),
        ({"follow_up": {"ill": "diet"}}, '"diet" has to hold numbers, but row 1'),
        ({"follow_up": {"diet": "w"}}, '"diet".*Say which of them is the event'),
        ({"follow_up": {"diet": "w"}, "events": {"diet": ["fish", "meat"]}}, "one value"),
        ({"follow_up": {"ill": "w"}, "families": {"ill": "binomial"}}, "cannot be Binomial"),
        ({"families": {"ill": "time_to_event"}}, '"ill".*needs the column with its follow-up'),
        ({"families": {"diet": "ordinal"}}, r'"diet" is ordinal.*Recode\(order='),
        ({"recodes": {"diet": Recode(order=["fish", "meat"])}}, '"diet" lacks "vegan".*row 3'),
        ({"curves": True}, "Give curves as"),
        ({"curves": "age"}, 'no setting for curves "age"'),
        ({"curves": ["diet"]}, '"diet".*cannot be curved'),
        ({"interactions": ("age", "ill")}, "pairs of two columns"),
        ({"interactions": 2}, "In interactions"),
        ({"missing": None}, "no way to treat missing values"),
        ({"case_control": ["ill"]}, "one column's name"),
        ({"case_control": "diet"}, '"diet".*two levels'),
        ({"case_control": "ill", "events": {"ill": "maybe"}}, '"maybe" cannot be the case'),
        ({"matched": "k"}, "Matched sets need"),
        ({"group": "k", "psu": "diet"}, "cannot have both"),
        ({"suggest_design": "no"}, "True or False"),
        ({"filters": [Filter("diet", keep="fsh")]}, "which no row has"),
        ({"filters": [Filter("age", minimum=200)]}, "0 can be used"),
    ],
)
def test_refusals(table, arguments, message):
    with pytest.raises(bn.InputError, match=message):
        bn.Dataset(table, **arguments)


@pytest.mark.parametrize(
    ("design", "value"),
    [
        ({"weights": "k"}, -1),
        ({"frequencies": "k"}, -1),
        ({"weights": "k"}, np.inf),
        ({"person_time": {"visits": "k"}}, 0),
        ({"families": {"k": "gaussian"}}, np.inf),
        ({}, np.inf),
    ],
)
def test_impossible_values_are_named(table, design, value):
    table["k"] = table["k"].astype(float).mask(table.index == 4, value)
    with pytest.raises(bn.InputError, match=r'"k".*row 5'):
        bn.Dataset(table, **design)


@pytest.mark.parametrize("role", ["weights", "frequencies"])
def test_a_zero_drops_the_row(table, role):
    table.loc[table["diet"] == "vegan", "k"] = 0
    data = bn.Dataset(table, **{role: "k"})
    same(data, bn.Dataset(table[table["k"] > 0], **{role: "k"}))
    assert data.families["diet"] == "binomial"
    assert data.row_weights.sum() == pytest.approx(data.n_rows)


def test_frequencies_give_the_suggestions_of_repeated_rows():
    counted = pd.DataFrame({"x": range(7), "town": list("abcdefg"), "k": [99, 60, 30, 9, 4, 2, 1]})
    data = bn.Dataset(counted, frequencies="k")
    repeated = bn.Dataset(counted.loc[counted.index.repeat(counted["k"])], exclude=["k"])
    assert (data.families, data.n_rows) == (repeated.families, repeated.n_rows)
    assert data.families["town"] == "multinomial"


def test_the_design_columns_are_no_nodes(table):
    data = bn.Dataset(table, adjust=["diet"], group="k", person_time={"age": "w"})
    assert data.nodes == ("age", "ill", "visits")
    assert data.families["age"] == "negative_binomial"
    assert data.offsets["age"] == pytest.approx(np.log(table["w"]))
    assert data.clusters.tolist() == (table["k"] - 1).tolist()


def test_a_column_constant_among_complete_rows_is_set_aside_and_costs_no_rows(table):
    table["onset"] = table["w"].where(table["ill"] == "yes")
    table.loc[table["onset"].idxmax(), "ill"] = None
    data = bn.Dataset(table, {"onset": "gaussian"})
    assert data.set_aside == {"ill": "constant in the rows used"}
    assert data.n_rows == table["onset"].count()


def test_the_flow_of_rows_against_pandas(table):
    table["age"] = table["age"].mask(table.index % 5 == 0)
    table["diet"] = table["diet"].mask(table.index % 4 == 0)
    data = bn.Dataset(table, filters=[Filter("k", maximum=2)], missing="complete")
    kept = table[table["k"] <= 2]
    flow = data.row_flow.set_index("step")
    assert flow["left"].tolist() == [60, len(kept), kept["diet"].count(), *[len(kept.dropna())] * 2]
    for name in "age", "diet":
        without = len(kept.drop(columns=name).dropna())
        assert flow.loc[f'Missing "{name}"', "won_back"] == without - data.n_rows
    reordered = bn.Dataset(table[table.columns[::-1]], filters=data.filters, missing="complete")
    same(data, reordered)
    pd.testing.assert_frame_equal(data.row_flow, reordered.row_flow)


def test_the_flow_says_how_many_rows_used_are_incomplete(table):
    table["age"] = table["age"].mask(table.index % 5 == 0)
    table["diet"] = table["diet"].mask(table.index % 4 == 0)
    flow = bn.Dataset(table).row_flow.set_index("kind")
    assert flow["left"].to_dict() == {"read": 60, "imputed": 60, "used": 60}
    assert flow.loc["imputed", "failing"] == 60 - len(table.dropna())


def test_recodes_equal_the_same_done_by_hand(table):
    table.loc[:2, "age"] = 999
    variables = Variables(
        recodes={
            "age": Recode(missing=[999], cuts=[60, 40]),
            "diet": Recode(merge={"fish": "other", "vegan": "other"}, reference="meat"),
            "visits": Recode(log=True),
            "w": Recode(log=True, shift=1),
        },
        filters=(Filter("visits", minimum=1), Filter("age", minimum=25)),
    )
    kept = table.query("25 <= age < 999 and visits > 0")
    groups = ["under 40", "40 to under 60", "60 or more"]
    by_hand = kept.assign(
        age=pd.cut(kept["age"], [0, 40, 60, 99], right=False, labels=groups),
        diet=kept["diet"].where(kept["diet"] == "meat", "other"),
        visits=np.log(kept["visits"]),
        w=np.log1p(kept["w"]),
    )
    data = variables.dataset(table)
    same(data, bn.Dataset(by_hand))
    assert Variables.of(data) == variables


def test_text_among_numbers_is_no_node_until_it_is_recoded(table):
    table["w"] = table["w"].astype(str).mask(table.index == 9, "trace")
    assert bn.Dataset(table).set_aside == {"w": "numbers, with text among them"}
    with pytest.raises(bn.InputError, match=r'"w".*row 10 is "trace"'):
        bn.Dataset(table, {"w": "gaussian"})
    assert bn.Dataset(table, recodes={"w": Recode(missing="trace")}).gaps == {"w": 1}
    halved = bn.Dataset(table, recodes={"w": Recode(merge={"trace": 0.25})})
    assert halved.columns["w"].values[9] == 0.25


@pytest.mark.parametrize(
    "pair",
    [
        ("no", "yes"),
        ("No", "Ja"),
        ("no", "YES"),
        ("neg", "Pos"),
        ("control", "case"),
        ("false", "TRUE"),
        (False, True),
        (0, 1),
        (2, 10),
        ("unexposed", "exposed"),
        ("non-smoker", "Smoker"),
        ("normal", "abnormal"),
        ("-", "+"),
        ("B", "a"),
    ],
)
@pytest.mark.parametrize("dtype", [None, object, "category"])
def test_the_event_is_the_one_a_person_expects(pair, dtype):
    values = pd.Series([pair[1], pair[0], pair[0]], dtype=dtype)
    column = bn.Dataset(pd.DataFrame({"x": values})).columns["x"]
    assert (column.levels, column.values.tolist()) == (tuple(map(str, pair)), [1, 0, 0])


def test_a_chosen_order_is_kept_without_the_unused_levels():
    values = pd.Categorical(["no", "yes"], ["yes", "maybe", "no"])
    assert bn.Dataset(pd.DataFrame({"x": values})).columns["x"].levels == ("yes", "no")


@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow"])
def test_the_storage_type_changes_nothing(table, backend):
    table = table.assign(sure=table["w"] > 1).astype({"sure": object})
    table.iloc[0] = None
    same(bn.Dataset(table), bn.Dataset(table.convert_dtypes(dtype_backend=backend)))
    same(bn.Dataset(table), bn.Dataset(table.astype(object)))


def test_later_changes_to_the_table_do_not_reach_the_data(table):
    data, before = bn.Dataset(table), table.loc[0, "w"]
    table.loc[0, "w"] = 99
    assert data.columns["w"].values[0] == data.table.loc[0, "w"] == before


def test_a_copy_travels_without_fits_or_unused_columns(table):
    data = bn.Dataset(table.assign(name="a secret"))
    data.memo["fits"] = "a secret"
    assert b"a secret" not in pickle.dumps(data)


def test_limits_and_names():
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(3, 501)))
    with pytest.raises(bn.InputError, match="501 columns would be nodes"):
        bn.Dataset(wide)
    assert len(bn.Dataset(wide, exclude=["0"]).nodes) == 500
    with pytest.raises(bn.InputError, match='named "1"'):
        bn.Dataset(wide[[1, 1]])
    with pytest.raises(bn.InputError, match="fewer than two rows"):
        bn.Dataset(wide[:0])


@pytest.mark.parametrize("name", ["Freq", "n"])
def test_a_cross_table_is_not_learned_line_by_line(name):
    rows = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (500, 3)), columns=list("abc"))
    table = rows.value_counts().rename(name).reset_index()
    with pytest.raises(bn.InputError, match="Make it the frequency"):
        bn.Dataset(table)
    assert bn.Dataset(table, frequencies=name).n_rows == 500
    assert bn.Dataset(table, {name: "poisson"}).n_rows == 8
    assert name in bn.Dataset(rows.assign(**{name: rows.index % 7})).nodes
    wide = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (50, 30))).add_prefix("x")
    assert name in bn.Dataset(wide.assign(**{name: wide.index % 7})).nodes
