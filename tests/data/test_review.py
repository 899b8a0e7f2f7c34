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
from bnengine.data.review.incomplete import compare_incomplete, gap_patterns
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
    ("missing code", {"x"}, lambda t: rng.choice([0, 1, 9], N, p=[0.5, 0.45, 0.05])),
]


def mended_by_each_remedy(table, variables):
    (finding,) = review(variables.dataset(table))
    assert finding.remedies
    for remedy in finding.remedies:
        mended = remedy.change(Editor(Catalogue(table), variables)).variables
        assert review(mended.dataset(table)) == []
    return finding


@pytest.mark.parametrize(("kind", "columns", "make"), FAULTS)
@pytest.mark.parametrize("setting", ["classic", "default", "gaps"])
def test_each_fault_is_found_and_each_remedy_mends_it(kind, columns, make, setting):
    table = make_table().assign(x=make)
    if setting == "gaps":
        lost = np.random.default_rng(0).random(table.shape) < 0.1
        table = table.mask(lost & (table.index % 200 > 0)[:, None])
    variables = Variables({"x": "gaussian"} if kind == "skew" else {})
    finding = mended_by_each_remedy(
        table, variables.classic() if setting == "classic" else variables
    )
    assert (finding.kind, set(finding.columns)) == (kind, columns)


@pytest.mark.parametrize(("lowest", "advice"), [(1, "log-normal"), (0, "two-part")])
def test_a_skewed_gaussian_is_one_click_from_a_family_that_suits_it(lowest, advice):
    table = make_table().assign(x=[lowest, *np.random.default_rng(5).lognormal(size=N - 1)])
    (finding,) = review(bn.Dataset(table, {"x": "gaussian"}))
    assert finding.remedies[0].label == f"Make it {advice}"


def test_sums_of_skewed_columns_are_found_in_their_own_units():
    a, b = np.random.default_rng(5).lognormal(size=(2, N))
    data = bn.Dataset(make_table().assign(a=a, b=b, c=a + b))
    assert data.families["c"] == "lognormal"
    assert [set(finding.columns) for finding in review(data)] == [set("abc")]


def test_a_sum_is_found_where_hardly_a_row_is_complete():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(N, 25))).add_prefix("x").mask(rng.random((N, 25)) < 0.15)
    data = bn.Dataset(table.assign(y=table["x3"] - table["x7"]))
    assert data.n_complete < 20
    assert [set(finding.columns) for finding in review(data)] == [{"x3", "x7", "y"}]


@pytest.mark.parametrize(
    ("values", "variables", "kind", "advice"),
    [
        ([1.5, 2.7, 0.3, 9.1, 4.4], Variables(missing="complete"), "lost rows", "Impute the gaps"),
        ([1.5, 2.7, 0.3, 9.1, 4.4], Variables().classic(), "lost rows", 'Leave out "x" (+180'),
        (["a", "b"], Variables(), "much missing", 'Make "missing" a level'),
    ],
)
def test_many_gaps_are_named_with_what_to_do(values, variables, kind, advice):
    rng = np.random.default_rng(0)
    table = make_table().assign(x=pd.Series(rng.choice(values, N)).mask(np.arange(N) % 20 < 9))
    (finding,) = review(variables.dataset(table))
    assert finding.kind == kind
    assert any(remedy.label.startswith(advice) for remedy in finding.remedies)
    for remedy in finding.remedies:
        mended = remedy.change(Editor(Catalogue(table), variables)).variables.dataset(table)
        assert mended.n_rows == N
        assert kind not in [one.kind for one in review(mended)]


def with_gaps():
    table = make_table()
    table.loc[table["height"] > 178, "mass"] = np.nan
    table.loc[:39, "diet"] = None
    table.loc[[50, 51], "visits"] = np.nan
    return table


@pytest.mark.parametrize("missing", ["impute", "complete"])
def test_the_pattern_of_gaps_against_pandas_and_with_no_pattern_of_a_few_people(missing):
    table = with_gaps()
    patterns = gap_patterns(bn.Dataset(table, missing=missing))
    counted = table[list(patterns)].isna().value_counts()
    assert list(patterns) == ["mass", "diet", "visits"]
    assert patterns.index.tolist() == [*counted[counted >= 5], counted[counted < 5].sum()]
    assert patterns[:-1].to_numpy().tolist() == [[*row] for row in counted[counted >= 5].index]
    assert patterns.iloc[-1].isna().all()


def test_incomplete_against_complete_rows_against_pandas():
    table = with_gaps()
    compared = compare_incomplete(bn.Dataset(table)).set_index(["variable", "level"])
    groups = table.groupby(table.isna().any(axis=1))
    means, variances = groups["height"].mean(), groups["height"].var(ddof=0)
    height, fish = compared.loc["height", ""], compared.loc["diet", "fish"]
    assert [height["complete"], height["incomplete"]] == pytest.approx(means.tolist())
    assert height["difference"] == pytest.approx(means.diff().iloc[1] / variances.mean() ** 0.5)
    assert fish["incomplete"] == groups["diet"].value_counts(normalize=True)[True, "fish"]
    assert compare_incomplete(bn.Dataset(make_table())).empty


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
                lambda it, name=name: it.with_recode(name, **vars(bn.Recode())),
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
    assert editor.with_recode("visits", cuts=[2]).with_recode("visits", cuts=()) == editor


def test_merged_levels_can_be_merged_again():
    editor = Editor(Catalogue(pd.DataFrame({"x": list("abcdabcd")})), Variables())
    merged = editor.with_merged("x", ["b"], "a").with_merged("x", ["a", "c"])
    assert merged.variables.dataset(editor.catalogue).columns["x"].levels == ("a or c", "d")


def test_table_one_against_pandas():
    table = make_table()
    table.loc[:4, "mass"] = np.nan
    summary = table_one(bn.Dataset(table, missing="complete"), by="ill")
    summary = summary.set_index(["Variable", "Level", "Statistic"])
    ill = table.dropna().query("ill == 'yes'")
    cells, mass = summary["ill: yes"], ill["mass"]
    lower, median, upper = mass.quantile([0.25, 0.5, 0.75])
    fish = ill["diet"] == "fish"
    assert cells["Rows used", "", "n"] == str(len(ill))
    assert cells["mass", "", "mean (SD)"] == f"{mass.mean():.2f} ({mass.std():.2f})"
    assert cells["mass", "", "median [IQR]"] == f"{median:.2f} [{lower:.2f} to {upper:.2f}]"
    assert cells["diet", "fish", "n (%)"] == f"{fish.sum()} ({100 * fish.mean():.1f})"
    assert summary.loc[("mass", "", "mean (SD)"), "Missing"] == "5"


def cells_of(data, by=None):
    return table_one(data, by).set_index(["Variable", "Level", "Statistic"]).sort_index()


def test_table_one_describes_what_was_observed_and_counts_the_rest():
    table = with_gaps()
    cells = cells_of(bn.Dataset(table), "diet")
    mass, unknown = table["mass"], table[table["diet"].isna()]
    line = cells.loc["mass", "", "mean (SD)"]
    assert line["Overall"] == f"{mass.mean():.2f} ({mass.std():.2f})"
    assert line["diet: (missing)"].startswith(f"{unknown['mass'].mean():.2f}")
    assert line["Missing"] == str(mass.isna().sum())
    fish = table["diet"].dropna() == "fish"
    overall = cells_of(bn.Dataset(table)).loc[("diet", "fish", "n (%)"), "Overall"]
    assert overall == f"{fish.sum()} ({100 * fish.mean():.1f})"


def test_table_one_gives_the_events_and_the_time_followed():
    days = pd.Series(np.random.default_rng(3).integers(1, 900, N))
    table = make_table().assign(
        start=days.index % 50, stop=days.index % 50 + days, died=(np.arange(N) % 4 == 0) * 1
    )
    cells = cells_of(bn.Dataset(table))["Overall"]
    assert cells["died", "event", "n (%)"] == "100 (25.0)"
    quartiles = (f"{days.quantile(share):.0f}" for share in (0.5, 0.25, 0.75))
    followed = cells["died", "", "follow-up (start to stop), median [IQR]"]
    assert followed == "{} [{} to {}]".format(*quartiles)


def test_table_one_counts_a_person_once_however_often_they_came():
    people = make_table(60)[["height", "ill"]].assign(id=range(60))
    visits = people.loc[people.index.repeat(np.where(people["height"] > 170, 6, 2))]
    cells = cells_of(bn.Dataset(visits.assign(x=np.random.default_rng(3).random(len(visits)))))
    once = cells_of(bn.Dataset(people))["Overall"]
    assert cells.loc[("Clusters", "", "n"), "Overall"] == "60"
    for name, level, statistic in ("height", "", "median [IQR]"), ("ill", "yes", "n (%)"):
        own = cells.loc[(name, level, f"{statistic}, per cluster"), "Overall"]
        assert own == once[name, level, statistic]


def test_table_one_sets_cases_beside_controls_and_weighs_a_survey():
    table = make_table().assign(w=np.arange(N) % 7 + 1, s=np.arange(N) % 5, p=np.arange(N) % 2)
    sampled = bn.Dataset(table, case_control="ill")
    assert list(cells_of(sampled)) == ["Overall", "ill: no", "ill: yes", "Missing"]
    assert list(cells_of(sampled, "")) == ["Overall", "Missing"]
    cells = cells_of(bn.Dataset(table, weights="w", strata="s", psu="p"))["Overall"]
    assert (cells["Strata", "", "n"], cells["PSUs", "", "n"]) == ("5", "10")
    mean = np.average(table["mass"], weights=table["w"])
    assert cells["mass", "", "mean (SD), weighted"].startswith(f"{mean:.2f}")


def test_table_one_counts_frequencies_as_repeated_rows():
    table = make_table(60).assign(k=np.arange(60) % 4 + 1)
    repeated = bn.Dataset(table.loc[table.index.repeat(table["k"])], exclude=["k"])
    pd.testing.assert_frame_equal(
        table_one(bn.Dataset(table, frequencies="k")), table_one(repeated)
    )


def test_a_few_groups_are_not_offered_as_clusters():
    assert review(bn.Dataset(make_table().assign(school=np.arange(N) % 4))) == []


def test_a_wrong_guess_at_a_cluster_can_be_dismissed():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"school": rng.integers(20, size=400), "x": rng.normal(size=400), "y": rng.random(400)}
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
    notes = bn.learn(bn.Dataset(frame, {"y": "gaussian"}, missing="complete")).notes
    assert any('cost 60 of 100 rows (60%), most of all in "y"' in note for note in notes)
