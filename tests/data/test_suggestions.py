import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from bnengine.data.editing import Editor
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.profiling.profile import profile
from bnengine.data.profiling.suggest import suggest
from bnengine.data.variables import Variables
from tests import reference

N = 600
rng = np.random.default_rng(0)
days = pd.Series(pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 30, N), "D"))


def suggestion(name, values):
    return suggest(profile(name, pd.Series(values)))


@pytest.mark.parametrize(
    ("name", "values", "family", "doubtful"),
    [
        ("age", rng.integers(18, 90, N), "gaussian", False),
        ("age_years", rng.poisson(3, N), "gaussian", False),
        ("x", rng.normal(130, 15, N).round(), "gaussian", False),
        ("x", rng.integers(-5, 6, N), "gaussian", False),
        ("region", rng.integers(1, 7, N), "multinomial", False),
        ("age_group", rng.integers(1, 6, N), "multinomial", False),
        ("x", rng.integers(1, 6, N), "multinomial", True),
        ("x", rng.integers(0, 3, N), "multinomial", True),
        ("x", rng.choice([101, 205, 310], N), "multinomial", True),
        ("x", rng.poisson(2, N), "poisson", False),
        ("x", rng.poisson(20, N), "poisson", True),
        ("x", rng.negative_binomial(1, 0.2, N), "negative_binomial", False),
        ("n_visits", rng.negative_binomial(9, 0.1, N), "negative_binomial", False),
        ("days_in_hospital", rng.integers(1, 30, N), "gaussian", False),
        ("herd_size", rng.integers(20, 200, N), "gaussian", False),
        ("weight", rng.normal(70, 9, N), "gaussian", False),
        (
            "x",
            np.repeat([0, 4, 6, *range(8, 18)], [2, 9, 20, 70, 30, 50, 40, 250, 30, 40, 20, 30, 9]),
            "gaussian",
            True,
        ),
        ("x", rng.normal(size=N).astype(str), "gaussian", False),
        ("band", rng.choice(["18-24", "25-34", "35-44"], N), "multinomial", False),
    ],
)
def test_families(name, values, family, doubtful):
    found = suggestion(name, values)
    assert (found.family, found.doubtful, found.aside) == (family, doubtful, False)


@pytest.mark.parametrize(
    ("name", "values", "reason", "role"),
    [
        ("x", [f"P{at}" for at in range(N)], "identifier", None),
        ("x", rng.permutation(N) + 1, "identifier", None),
        ("PatientID", rng.choice(10**6, N, replace=False), "identifier", None),
        ("x", days, "date", None),
        ("x", days.dt.strftime("%d/%m/%Y"), "date", None),
        ("x", days.dt.strftime("%d %b %Y"), "date", None),
        ("visit_date", days.dt.strftime("%Y%m%d").astype(int), "date", None),
        ("x", [f"seen again on day {at}" for at in range(N)], "free text", None),
        ("notes", ["fell", "moved", *[None] * N], "free text", None),
        ("x", [1] * N, "constant", None),
        ("x", [None] * N, "empty", None),
        ("x", [f"AB{at % 200}" for at in range(N)], "200 different values", "cluster"),
        ("postcode", [8000 + at % 200 for at in range(N)], "200 groups", "cluster"),
        ("farm_id", rng.integers(1, 16, N), "15 groups", "cluster"),
        ("sampling_weight", rng.uniform(1, 9, N), "weight", "weight"),
    ],
)
def test_what_is_set_aside(name, values, reason, role):
    found = suggestion(name, values)
    assert found.aside
    assert reason in found.reason
    assert found.role == role


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([*rng.integers(0, 2, N), 9, 9], ("9",)),
        ([*rng.integers(1, 6, N), 8, 9, 9], ("8", "9")),
        ([*rng.integers(18, 90, N), 999], ("999",)),
        ([*rng.integers(18, 90, N), *[99] * 40], ("99",)),
        ([*rng.normal(25, 3, N), -9, -99], ("-99", "-9")),
        (["yes", "no", "Don't know"], ("Don't know",)),
        (rng.integers(18, 100, N), ()),
        (rng.integers(1, 10, N), ()),
        (rng.integers(-9, 10, N), ()),
        (rng.integers(-2, 3, N), ()),
        (rng.poisson(3, N), ()),
    ],
)
def test_missing_codes_are_suggested_and_not_applied(values, codes):
    assert suggestion("x", values).missing_codes == codes
    assert bn.Dataset(pd.DataFrame({"x": values})).n_rows == len(values)


@pytest.mark.parametrize("name", reference.cases("datasets"))
def test_the_reference_data_need_no_edit(name):
    table = bn.read_table(reference.path(name))
    expected = dict(reference.cases("datasets")[name]["families"])
    for node, family in expected.items():
        if family == "poisson" and table[node].var() > 1.5 * table[node].mean():
            expected[node] = "negative_binomial"
    assert bn.Dataset(table, design_corrections=False).families == expected
    for node, family in bn.Dataset(table).families.items():
        assert family == expected[node] or (family, expected[node]) == ("ordinal", "multinomial")


def cohort(**sparse):
    table = pd.DataFrame(rng.normal(size=(N, 3)), columns=list("abc"))
    return table.assign(**{name: pd.Series(rng.normal(size=rows)) for name, rows in sparse.items()})


def test_a_column_that_is_missing_in_most_rows_is_a_node_only_if_asked_for():
    table = cohort(year_of_death=N // 5, income=N // 2)
    data = bn.Dataset(table)
    assert (data.set_aside, data.n_complete) == ({"year_of_death": "missing in most rows"}, N // 2)
    assert '"year_of_death" was set aside: missing in most rows.' in bn.learn(data).notes
    with pytest.raises(bn.InputError, match="set aside: missing in most rows"):
        bn.learn(data, bn.Constraints(no_parents=["year_of_death"]))
    recoded = Editor(Catalogue(table), Variables()).with_recode("year_of_death", log=True, shift=9)
    assert recoded.role("year_of_death") == "ignore"
    assert recoded.with_recode("year_of_death", **vars(bn.Recode())).variables == Variables()
    for wanted in {"families": {"year_of_death": "gaussian"}}, {"adjust": ["year_of_death"]}:
        assert bn.Dataset(table, **wanted).n_complete == N // 5


def test_a_substudy_keeps_its_columns():
    data = bn.Dataset(cohort(**dict.fromkeys("defg", N // 5)))
    assert (len(data.nodes), data.n_complete) == (7, N // 5)


@pytest.mark.parametrize("seed", range(20))
def test_the_outline_of_a_long_column_suggests_what_its_whole_tally_does(seed):
    rng = np.random.default_rng(seed)
    values = rng.gamma(3, 9, 20_000).round(rng.integers(1, 4)) - rng.choice([0, 0, 5])
    for code in rng.choice([-9, -1, 99, 999, 999.9, 9999, np.nan, np.inf], 2):
        values[rng.integers(0, len(values), rng.choice([1, 4, 400]))] = code
    column, whole = profile("x", pd.Series(values)), profile("x", pd.Series(values))
    vars(whole)["outline"] = whole.tally
    assert len(column.outline.values) < len(whole.outline.values)
    assert suggest(column) == suggest(whole)
    assert column.histogram == np.histogram(values[np.isfinite(values)], 16)[0].tolist()


def test_a_rare_minus_one_beside_zero_and_one_may_be_missing():
    found = suggestion("hiv", rng.choice([-1, 0, 1], N, p=[0.02, 0.9, 0.08]))
    assert (found.family, found.doubtful, found.missing_codes) == ("multinomial", True, ("-1",))
    assert suggestion("change", rng.choice([-1, 0, 1], N)).missing_codes == ()


@pytest.mark.parametrize(
    ("name", "label", "role"),
    [
        ("villnum", "Village ID", "cluster"),
        ("statefip", "State FIPS code", "cluster"),
        ("individual", "", "cluster"),
        ("school", "School attended", "cluster"),
        ("school", "Highest grade of regular school", None),
    ],
)
def test_a_label_helps_to_tell_clusters(name, label, role):
    found = suggest(profile(name, pd.Series(rng.integers(1, 18, N)), label))
    assert (found.role, found.aside) == (role, bool(role))


@pytest.mark.parametrize("name", ["name", "Last name", "surname", "owner_name"])
def test_the_names_of_people_seen_more_than_once_are_no_node(name):
    assert suggestion(name, [f"Person{at % 30}" for at in range(120)]).aside


@pytest.mark.parametrize(
    "levels", [("normal", "cancer"), ("well", "ill"), ("susceptible", "infected")]
)
def test_the_illness_is_the_event(levels):
    assert bn.Dataset(pd.DataFrame({"x": levels * 9})).columns["x"].levels == levels
