"""Identifiers, dates, missing codes, scales and orders, told from the values."""

import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from bnengine.data.profiling.profile import profile
from bnengine.data.profiling.suggest import suggest

N = 300
rng = np.random.default_rng(0)
DAYS = pd.Series(pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 300, N), "D"))


def suggestion(name, values):
    return suggest(profile(name, pd.Series(values)))


def some(*levels):
    return rng.choice(levels, N)


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("x", rng.integers(10**8, 10**9, N), "identifier"),
        ("x", np.repeat(rng.integers(4 * 10**9, 7 * 10**9, N // 3), 3), "identifier"),
        ("x", rng.integers(10**6, 10**7, N), "identifier"),
        ("x", rng.integers(1, 3, N).cumsum(), "identifier"),
        ("zip", rng.integers(10_000, 99_999, N), "identifier"),
        ("x", some("a@example.org", "b@example.org"), "identifier"),
        ("x", some("+44 20 7946 0001", "(020) 7946-0002", "020 7946 0003"), "identifier"),
        ("x", some("LAB\\ab1", "LAB\\cd2"), "identifier"),
        ("x", some("-1.29507 36.80518 1700 5", "-1.26854 36.80770 1650 4"), "identifier"),
        ("owner", some("Ann Ash", "Bo Birch", "Cy Cedar"), "identifier"),
        ("mother_name", some("ann", "bo", "cy"), "identifier"),
        ("_submitted_by", some("ann", "bo"), "identifier"),
        ("deviceid", some(11, 12, 13), "identifier"),
        ("_gps_latitude", rng.normal(-1.3, 0.01, N), "identifier"),
        ("lon", rng.normal(36.8, 0.01, N), "identifier"),
        ("x", np.repeat(np.arange(1, 76), 4), "cluster"),
        ("othercaseid", [*rng.integers(1000, 1025, N).astype(str), "1200-1201"], "cluster"),
        ("__version__", some("vA1", "vB2"), "bookkeeping"),
        ("redcap_repeat_instance", some(1, 2, 3), "bookkeeping"),
        ("baseline_complete", some(0, 2), "bookkeeping"),
        ("Complete?", some("Complete", "Incomplete"), "bookkeeping"),
        ("x", rng.lognormal(13, 1, N).round(), None),
        ("x", rng.normal(250, 40, N).round() * 1000, None),
        ("x", rng.normal(3300, 500, N).round(), None),
        ("x", np.sort(rng.normal(50, 9, N).round()), None),
        ("x", some("10000-19999", "20000-29999"), None),
        ("x", some("Mexican American", "Other Hispanic", "White"), None),
        ("owner", some("yes", "no"), None),
        ("drug_name", some("aspirin", "warfarin"), None),
        ("treatment_complete", some(0, 1), None),
        ("_BMI5", rng.normal(27, 4, N), None),
        ("covid", some(1, 2, 3), None),
        ("x", some("120/80", "130/85", "140/90"), None),
        ("x", some("6/6", "6/12", "6/18"), None),
        ("x", some("1:10", "1:20", "1:40"), None),
        ("x", rng.integers(1990, 2020, N), None),
    ],
)
def test_what_points_to_people_or_records_is_set_aside(name, values, cause):
    assert suggestion(name, values).cause == cause


SPELLINGS = [
    "%d%b%Y",
    "%Y%m%d",
    "%d %B %Y",
    "%Y年%m月%d日",
    "%A, %B %d, %Y",
    "%d. %m. %Y",
    "%m/%d/%y",
    "%d-%b-%y",
    "%Y-%m-%dT00:00:00.000+00:00",
    "%d%b%Y:00:00:00",
]


@pytest.mark.parametrize("spelling", [*SPELLINGS, "%Y-%m", "%b-%y", "%Y%m", "%Y-W%W", "%d:%m PM"])
def test_a_date_in_any_spelling_is_set_aside(spelling):
    assert suggestion("x", DAYS.dt.strftime(spelling)).cause == "date"


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_two_dates_in_any_spelling_become_a_time(spelling):
    born = DAYS - pd.to_timedelta(rng.integers(0, 30_000, N), "D")
    table = pd.DataFrame({"born": born.dt.strftime(spelling), "seen": DAYS.dt.strftime(spelling)})
    data = bn.Dataset(table, derived={"age": bn.Derived.time("born", "seen")})
    assert data.columns["age"].values == pytest.approx((DAYS - born).dt.days / 365.25)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([*rng.integers(1, 3, N), 7, 9, 9], ("7", "9")),
        ([*rng.integers(1, 6, N), 7, 9], ("7", "9")),
        ([*rng.integers(0, 30, N), 77, 99, 777], ("77", "99", "777")),
        ([*rng.choice([0, 0.5, 1, 2, 3], N), 80, 80, *[90] * 20], ("80", "90")),
        ([*rng.normal(27, 4, N).round(1), 0, 0, 0], ("0",)),
        ([*rng.normal(58, 5, N).round(1), *[99.9] * 5], ("99.9",)),
        ([*rng.normal(85, 15, N).round(1), *[99.9] * 20], ("99.9",)),
        ([*rng.normal(size=N), -999], ("-999",)),
        ([*rng.integers(0, 5, N), -1, -3], ("-3", "-1")),
        ([*rng.poisson(3, N), -1, -1], ("-1",)),
        (np.repeat([1, 2, 3, 4, 5, 6, 9], [80, 70, 40, 15, 12, 1, 25]), ("9",)),
        (np.repeat([0, 2, 3, 4, 5, 6, 7, 9], [1, 99, 30, 20, 25, 18, 18, 22]), ("9",)),
        (["(+)", "(-)", "(.)"], ("(.)",)),
        (["Yes", "No", "9. Don't know/refused"], ("9. Don't know/refused",)),
        (["+", "-", "++"], ()),
        (rng.normal(95, 9, 5000).round(), ()),
        (rng.choice([0, 5, 10, 15, 20, 30, 40, 60], N), ()),
        (rng.lognormal(size=N) * rng.integers(0, 2, N), ()),
        (np.repeat([0, 1, 2, 3, 4, 5, 7], [90, 99, 60, 30, 9, 3, 1]), ()),
    ],
)
def test_missing_codes(values, codes):
    assert suggestion("x", values).missing_codes == codes


def test_answers_on_one_scale_get_one_family():
    shares = {"tuna": [25, 30, 33, 12], "sauce": [50, 25, 18, 7], "bread": [6, 15, 44, 35]}
    table = pd.DataFrame({food: np.repeat(range(4), rows) for food, rows in shares.items()})
    assert bn.Dataset(table[["sauce"]]).families["sauce"] != "multinomial"
    assert set(bn.Dataset(table).families.values()) == {"ordinal"}
    assert set(bn.Dataset(table, design_corrections=False).families.values()) == {"multinomial"}


def test_questions_whose_lowest_answers_nobody_gave_stay_on_the_scale():
    table = pd.DataFrame({f"qa{at}": np.resize(range(1 + at % 3, 6), N) for at in range(6)})
    table = table.apply(np.random.default_rng(0).permutation)
    assert set(bn.Dataset(table).families.values()) == {"ordinal"}


def test_months_from_a_start_are_numbers_and_a_logarithm_is_no_node():
    thick = np.random.default_rng(0).lognormal(size=N)
    table = pd.DataFrame({"month": np.resize([0, 2, 6, 8, 10], N), "thick": thick})
    data = bn.Dataset(table.assign(logthick=np.log(thick)))
    assert data.families == {"month": "gaussian", "thick": "lognormal"}


SCALES = [
    ("<5", "5-14", "15-44", "45+"),
    ("under 6 months", "6-11 months", "1-4 years", "5 years or more"),
    ("none", "1-9 a day", "10 or more a day"),
    ("$5,000-$9,999", "$10,000-$19,999", "over $20,000"),
    ("(-Inf,2]", "(2,10]", "(10,200]"),
    ("low", "medium", "high"),
    ("No pain", "Mild pain", "Severe pain"),
    ("Strongly disagree", "Disagree", "Agree", "Strongly agree"),
    ("Stage I", "Stage IIa", "Stage IIb", "Stage IV"),
    ("Poor", "Fair", "Good", "Excellent"),
]
ORDERS = [
    ("never", "former", "current"),
    ("site 2", "site 10", "site 11"),
    ("Placebo", "Active", "Booster"),
    ("normal", "underweight", "overweight", "obese"),
    ("low", "high", "unknown"),
    ("Recover", "Death"),
    ("Survived", "Died"),
    ("unvaccinated", "vaccinated"),
    ("nein", "ja"),
    ("Not detected", "Detected"),
    ("Non-reactive", "Reactive"),
    ("Unchecked", "Checked"),
    ("2. No", "1. Yes"),
    ("not recovered", "recovered"),
]


@pytest.mark.parametrize("levels", SCALES + ORDERS)
def test_levels_take_their_natural_order_however_common_they_are(levels):
    table = pd.DataFrame({"x": np.repeat(levels, np.arange(len(levels)) + 9)})
    assert bn.Dataset(table).columns["x"].levels == levels


def test_without_an_order_the_commonest_is_the_reference():
    table = pd.DataFrame({"x": ["décédé", "guéri", "guéri"], "k": [5, 1, 2]})
    assert bn.Dataset(table, exclude="k").columns["x"].levels == ("guéri", "décédé")
    assert bn.Dataset(table, frequencies="k").columns["x"].levels == ("décédé", "guéri")


def test_a_given_family_keeps_code_point_order_unless_asked():
    table, given = pd.DataFrame({"x": ["low", "medium", "high"] * 3}), {"x": "multinomial"}
    assert bn.Dataset(table, given).columns["x"].levels == ("high", "low", "medium")
    assert bn.Dataset(table, given, natural_order={"x": True}).columns["x"].levels[0] == "low"


@pytest.mark.parametrize(
    ("values", "ranking"),
    [
        *((sorted(levels), (levels, "found")) for levels in SCALES),
        (pd.Categorical([*"abc"], [*"cab"], ordered=True), (("c", "a", "b"), "declared")),
        (pd.Categorical([*"abc"], [*"cab"]), None),
        (["never", "former", "current"], None),
        (["site 1", "site 2", "site 3"], None),
        (["1. White", "2. Black", "3. Asian"], None),
    ],
)
def test_a_scale_is_told_from_a_mere_order(values, ranking):
    assert profile("x", pd.Series(values)).ranking == ranking
