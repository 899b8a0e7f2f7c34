"""The families that are suggested beyond the classic five, and columns that follow from others."""

import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from bnengine.data.editing import Editor
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.variables import Variables
from bnengine.families import CLASSIC_FAMILIES

N = 2000
COUNT = {"poisson", "negative_binomial"}


def some(rng, share):
    return rng.random(N) < share


def limited(values, limit):
    return pd.Series(values.round(1)).astype(str).mask(values < limit, f"<{limit}")


SHAPES = [
    ("x", lambda r: r.lognormal(3, 0.35, N), {"lognormal"}),
    ("x", lambda r: r.lognormal(0, 1.5, N), {"lognormal"}),
    ("x", lambda r: r.exponential(1, N), {"lognormal"}),
    ("x", lambda r: r.lognormal(2 * some(r, 0.3), 0.5), {"lognormal"}),
    ("x", lambda r: r.lognormal(4, 0.6, N).round(), {"lognormal"}),
    ("x", lambda r: np.ceil(r.lognormal(2, 1, N)), {"lognormal"}),
    ("x", lambda r: limited(r.lognormal(2, 0.9, N), 5), {"lognormal"}),
    ("x", lambda r: np.where(some(r, 0.02), 9999, r.normal(50, 8, N)), {"gaussian"}),
    ("x", lambda r: r.normal(50, 12, N), {"gaussian"}),
    ("x", lambda r: r.random(N), {"gaussian"}),
    ("x", lambda r: r.normal(10, 1, N) + 5 * some(r, 0.2), {"gaussian"}),
    ("x", lambda r: r.normal(10, 1, N) + 8 * r.choice(3, N, p=[0.7, 0.2, 0.1]), {"gaussian"}),
    ("weight", lambda r: r.lognormal(4.3, 0.28, N), {"gaussian"}),
    ("age", lambda r: r.lognormal(1, 0.8, N), {"gaussian"}),
    ("x", lambda r: r.negative_binomial(2, 2 / 52, N), COUNT),
    ("x", lambda r: r.poisson(r.lognormal(2.5, 1, N)), COUNT),
    ("x", lambda r: r.poisson(4, N) * some(r, 0.6), COUNT),
    ("n_visits", lambda r: r.lognormal(3, 1, N).round(), COUNT),
    ("x", lambda r: r.lognormal(2, 0.8, N) * some(r, 0.6), {"two_part"}),
    ("x", lambda r: np.ceil(r.lognormal(3, 0.8, N)) * some(r, 0.6), {"two_part"}),
    ("x", lambda r: r.lognormal(0, 1.3, N).round(1), {"two_part"}),
    ("bmi", lambda r: r.normal(26, 4, N) * some(r, 0.9), {"gaussian"}),
    ("time", lambda r: r.uniform(1, 12, N) * some(r, 0.8), {"gaussian"}),
    ("stage", lambda r: r.integers(1, 5, N), {"ordinal"}),
    ("ph.ecog", lambda r: r.binomial(4, 0.2, N), {"ordinal"}),
    ("x", lambda r: r.choice([*range(10, 100, 10), 99], N, p=[0.11] * 9 + [0.01]), {"gaussian"}),
    ("x", lambda r: r.choice([0, 0.5, 1], N), {"ordinal"}),
    ("x", lambda r: r.choice(["low", "medium", "high"], N), {"ordinal"}),
    ("x", lambda r: pd.Categorical(r.choice([*"abc"], N), [*"cab"], ordered=True), {"ordinal"}),
    ("x", lambda r: r.choice(["low", "normal", "high"], N), {"multinomial"}),
    ("x", lambda r: r.choice(["never", "former", "current"], N), {"multinomial"}),
    ("type", lambda r: r.choice(["I", "II", "III"], N), {"multinomial"}),
    ("race", lambda r: r.integers(1, 6, N), {"multinomial"}),
    ("x", lambda r: r.integers(1, 6, N), {"multinomial"}),
]


@pytest.mark.parametrize(("name", "draw", "families"), SHAPES)
def test_the_family_follows_from_the_values_in_any_order_of_the_rows(name, draw, families):
    for seed in range(3):
        table = pd.DataFrame({name: draw(np.random.default_rng(seed))})
        assert bn.Dataset(table).families[name] in families
    assert bn.Dataset(table.sort_values(name)).families[name] in families
    assert bn.Dataset(table, design_corrections=False).families[name] in CLASSIC_FAMILIES


def test_frequencies_suggest_what_the_repeated_rows_do():
    values = np.random.default_rng(0).lognormal(2, 0.6, N).round(1)
    counted = pd.DataFrame({"x": values}).value_counts().rename("k").reset_index()
    assert bn.Dataset(counted, frequencies="k").families == {"x": "lognormal"}


def test_codes_are_a_scale_only_if_other_columns_follow_their_order():
    rng = np.random.default_rng(0)
    a, b = rng.integers(1, 6, (2, N))
    effects = 0.3 * a + np.array([0, 1, -1, 0.5, -0.5])[b - 1]
    data = bn.Dataset(pd.DataFrame({"a": a, "b": b, "y": rng.normal(effects)}))
    assert data.families == {"a": "ordinal", "b": "multinomial", "y": "gaussian"}


@pytest.mark.parametrize(
    ("rule", "families"),
    [
        (bn.Filter("dose", minimum=0.01), ("lognormal", "ordinal")),
        (bn.Filter("pain", keep=["mild", "none"]), ("two_part", "binomial")),
        (bn.Filter("few", keep=[True]), ("gaussian", "ordinal")),
    ],
)
def test_a_filter_never_leaves_a_suggested_family_without_the_values_it_needs(rule, families):
    rng = np.random.default_rng(0)
    dose = rng.lognormal(1, 1, N) * some(rng, 0.5)
    table = pd.DataFrame({"dose": dose, "pain": rng.choice(["none", "mild", "severe"], N)})
    data = bn.Dataset(table.assign(few=np.isin(dose, [0, dose.max()])), filters=[rule])
    assert (data.families["dose"], data.families["pain"]) == families


def test_an_order_makes_a_scale_and_a_reference_undoes_one():
    table = pd.DataFrame(
        {"x": ["bad", "awful", "fine", None] * 9, "y": ["low", "high", "mid"] * 12}
    )
    order = "fine", "bad", "awful"
    recodes = {"x": bn.Recode(order=order), "y": bn.Recode(reference="mid")}
    data = bn.Dataset(table, recodes=recodes)
    assert data.families == {"x": "ordinal", "y": "multinomial"}
    assert (data.columns["x"].levels, data.columns["x"].codes[:4].tolist()) == (
        order,
        [1, 2, 0, -1],
    )
    own_level = bn.Dataset(table, recodes={"x": bn.Recode(order=order, blank="missing")})
    assert own_level.families["x"] == "multinomial"
    assert own_level.columns["x"].levels == (*order, "missing")


def test_an_order_follows_the_edits_of_its_levels():
    table = pd.DataFrame({"x": list("dbca") * 9})
    scale = Editor(Catalogue(table), Variables()).with_order("x", [*"dcba"])

    def encoded(editor):
        column = editor.variables.dataset(table).columns["x"]
        return column.family, column.levels

    assert encoded(scale.with_merged("x", ["c", "b"], "m")) == ("ordinal", ("d", "m", "a"))
    assert encoded(scale.with_missing("x", ["c"])) == ("ordinal", ("d", "b", "a"))
    assert encoded(scale.with_merged("x", ["d", "a"], "m"))[0] == "multinomial"
    assert scale.with_recode("x", order=()).variables == Variables()


def body():
    rng = np.random.default_rng(0)
    return pd.DataFrame({"weight": rng.normal(70, 9, N), "height": rng.normal(170, 9, N)}).round(1)


@pytest.mark.parametrize(
    ("name", "make", "sources"),
    [
        ("bmi", lambda t: (1e4 * t.weight / t.height**2).round(1), '"height" and "weight"'),
        ("total", lambda t: t.weight + t.height, '"height" and "weight"'),
        ("lweight", lambda t: np.log(t.weight).round(4), '"weight"'),
        ("weight_group", lambda t: pd.cut(t.weight, [0, 60, 80, 999]).astype(str), '"weight"'),
        ("size.grp", lambda t: pd.qcut(t.weight + t.height, 10, False), '"height" and "weight"'),
    ],
)
def test_a_column_named_and_found_as_worked_out_stays_out_until_it_is_wanted(name, make, sources):
    table = body().assign(**{name: make})
    assert bn.Dataset(table).set_aside == {name: f"worked out from {sources}"}
    assert name in bn.Dataset(table, exclude=["weight"]).nodes
    assert name in bn.Dataset(table, design_corrections=False).nodes
    wanted = Editor(Catalogue(table), Variables()).with_role(name, "node")
    assert name in wanted.variables.dataset(table).nodes


@pytest.mark.parametrize("name", ["bmi", "weight_change", "z", "lage", "risk_group"])
def test_unrounded_values_are_no_grouping_of_the_only_other_number(name):
    age, own = np.random.default_rng(0).normal(50, 10, (2, 200))
    assert bn.Dataset(pd.DataFrame({"age": age, name: own})).set_aside == {}
    assert name in bn.Dataset(pd.DataFrame({"age": age, name: 1 / age})).set_aside


@pytest.mark.parametrize("name", ["bmi", "total", "risk_group"])
def test_a_column_that_is_only_closely_related_stays(name):
    related = body()["weight"] + np.random.default_rng(1).normal(0, 3, N)
    table = body().assign(**{name: pd.qcut(related, 3, False) if "group" in name else related})
    assert bn.Dataset(table).set_aside == {}
