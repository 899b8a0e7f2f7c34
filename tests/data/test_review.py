"""The review and its remedies, edits, and Table 1."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from bnengine.data.editing import ROLES, Editor
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.review.describe import overview, table_one
from bnengine.data.review.findings import review
from bnengine.data.variables import Variables
from bnengine.families import FAMILIES

N = 400


def make_table(n=N):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "height": rng.normal(170, 9, n).round(1),
            "mass": rng.normal(70, 9, n).round(1),
            "ill": rng.choice(["no", "yes"], n),
            "diet": rng.choice(["fish", "meat", "vegan"], n),
            "visits": rng.poisson(3, n),
        }
    )


def test_sound_data_give_no_finding():
    assert review(bn.Dataset(make_table())) == []


rng = np.random.default_rng(1)
FAULTS = [
    ("derived", {"x", "height"}, lambda t: (t["height"] / 100).round(3)),
    ("derived", {"x", "height", "mass"}, lambda t: t["height"] + t["mass"]),
    ("derived", {"x", "height", "mass"}, lambda t: (1e4 * t["mass"] / t["height"] ** 2).round(2)),
    ("derived", {"x", "mass"}, lambda t: np.exp(t["mass"] / 30)),
    (
        "derived",
        {"x", "mass"},
        lambda t: pd.cut(t["mass"], [0, 65, 75, 999], labels=[*"cab"]).astype(str),
    ),
    ("derived", {"x", "diet"}, lambda t: t["diet"] == "fish"),
    ("few events", {"x"}, lambda t: t.index % 200 == 0),
    ("rare level", {"x"}, lambda t: ["z", *rng.choice(["a", "b"], N - 1)]),
    ("skew", {"x"}, lambda t: rng.lognormal(size=N)),
    ("skew", {"x"}, lambda t: [0, *rng.lognormal(size=N - 1)]),
    ("lost rows", {"x"}, lambda t: np.where(t.index % 2, rng.normal(size=N), np.nan)),
    ("missing code", {"x"}, lambda t: rng.choice([0, 1, 9], N, p=[0.5, 0.45, 0.05])),
]


@pytest.mark.parametrize(("kind", "columns", "make"), FAULTS)
def test_each_fault_is_found_and_each_remedy_mends_it(kind, columns, make):
    table = make_table().assign(x=make)
    (finding,) = review(bn.Dataset(table))
    assert (finding.kind, set(finding.columns)) == (kind, columns)
    assert finding.remedies
    for remedy in finding.remedies:
        mended = remedy.change(Editor(Catalogue(table), Variables())).variables
        assert review(mended.dataset(table)) == []


def test_an_overdispersed_poisson_node_is_one_click_from_negative_binomial():
    table = make_table().assign(x=np.random.default_rng(0).negative_binomial(0.1, 0.03, N))
    variables = Variables({"x": "poisson"})
    (finding,) = review(variables.dataset(table))
    assert "overdispersed" in finding.message
    mended = finding.remedies[0].change(Editor(Catalogue(table), variables))
    assert mended.family("x") == "negative_binomial"


def test_person_time_that_explains_the_spread_is_no_overdispersion():
    rng = np.random.default_rng(0)
    days = rng.uniform(1, 30, N)
    table = make_table().assign(days=days, visits=rng.poisson(days))
    assert review(bn.Dataset(table, {"visits": "poisson"}, person_time={"visits": "days"})) == []


def test_a_likely_cluster_is_offered():
    table = make_table().assign(farm=np.arange(N) % 20)
    (finding,) = review(bn.Dataset(table))
    assert (
        finding.remedies[0].change(Editor(Catalogue(table), Variables())).variables.group == "farm"
    )


def test_rare_events_that_agree_only_in_part_of_a_large_table_are_no_copies():
    table = make_table(20_000).assign(x=lambda t: t.index % 40 == 0)
    table["y"] = table["x"] | table.index.isin([1, 2, 5, 6])
    assert review(bn.Dataset(table)) == []


def test_any_run_of_edits_stays_consistent():
    rng = np.random.default_rng(0)
    editor = Editor(Catalogue(make_table(60).assign(k=np.arange(60) % 4 + 1)), Variables())
    accepted = 0
    for _ in range(400):
        name = str(rng.choice(editor.catalogue.names))
        role, family = str(rng.choice(ROLES)), str(rng.choice(list(FAMILIES)))
        with suppress(bn.InputError):
            step = rng.integers(5)
            edited = [
                lambda it, name=name, role=role: it.with_role(name, role),
                lambda it, name=name, family=family: it.with_family(name, family),
                lambda it, name=name: it.with_recode(name, cuts=[2, 70, 170], log=False),
                lambda it, name=name: it.with_recode(name, cuts=(), log=True),
                lambda it, name=name: it.without_recode(name),
            ][step](editor)
            data = edited.variables.dataset(editor.catalogue)
            editor, accepted = edited, accepted + 1
            assert step != 0 or editor.role(name) == role
            rows = overview(editor, data)
            assert set(rows.query("role == 'node'")["column"]) >= set(data.nodes)
            assert not set(rows.query("role != 'node'")["column"]) & set(data.nodes)
    assert accepted > 200


def test_undoing_an_edit_restores_the_analysis():
    editor = Editor(Catalogue(make_table()), Variables())
    assert editor.with_role("ill", "ignore").with_role("ill", "node") == editor
    assert editor.with_recode("visits", cuts=[2]).without_recode("visits") == editor


def test_merged_levels_can_be_merged_again():
    editor = Editor(Catalogue(pd.DataFrame({"x": list("abcdabcd")})), Variables())
    merged = editor.with_merged("x", ["b"], "a").with_merged("x", ["a", "c"])
    assert merged.variables.dataset(editor.catalogue).columns["x"].levels == ("a or c", "d")


def test_table_one_against_pandas():
    table = make_table()
    table.loc[:4, "mass"] = np.nan
    summary = table_one(bn.Dataset(table), by="ill").set_index(["Variable", "Level", "Statistic"])
    ill = table.dropna().query("ill == 'yes'")
    cells, mass = summary["ill: yes"], ill["mass"]
    lower, median, upper = mass.quantile([0.25, 0.5, 0.75])
    fish = ill["diet"] == "fish"
    assert cells["Rows used", "", "n"] == str(len(ill))
    assert cells["mass", "", "mean (SD)"] == f"{mass.mean():.2f} ({mass.std():.2f})"
    assert cells["mass", "", "median [IQR]"] == f"{median:.2f} [{lower:.2f} to {upper:.2f}]"
    assert cells["diet", "fish", "n (%)"] == f"{fish.sum()} ({100 * fish.mean():.1f})"
    assert summary.loc[("mass", "", "mean (SD)"), "Missing"] == "5"


def test_table_one_counts_frequencies_as_repeated_rows():
    table = make_table(60).assign(k=np.arange(60) % 4 + 1)
    repeated = bn.Dataset(table.loc[table.index.repeat(table["k"])], exclude=["k"])
    pd.testing.assert_frame_equal(
        table_one(bn.Dataset(table, frequencies="k")), table_one(repeated)
    )


@pytest.mark.parametrize("groups", [4, 20])
def test_a_wrong_guess_at_a_cluster_can_be_dismissed(groups):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"school": rng.integers(groups, size=400), "x": rng.normal(size=400), "y": rng.random(400)}
    )
    data = bn.Dataset(frame)
    (finding,) = bn.review(data)
    editor = finding.remedies[1].change(Editor(Catalogue(frame), Variables()))
    settled = editor.variables.dataset(frame)
    assert bn.review(settled) == []
    assert settled.families == data.families


def test_a_result_says_so_when_missing_values_cost_many_rows():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 3)), columns=["x", "y", "z"])
    frame.loc[:59, "y"] = np.nan
    notes = bn.learn(bn.Dataset(frame, {"y": "gaussian"})).notes
    assert any('cost 60 of 100 rows (60%), most of all in "y"' in note for note in notes)
