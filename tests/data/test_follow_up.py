"""Pairing a time with its status, and what is wrong with either."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from bnengine.data.editing import Editor
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.variables import Variables
from tests import reference

N = 400
rng = np.random.default_rng(0)
UNTIL, LOST = rng.exponential(6, N), rng.uniform(5, 15, N)
TIME, EVENT = np.minimum(UNTIL, LOST).round(2) + 0.01, (UNTIL < LOST).astype(int)
OTHER = EVENT * (rng.random(N) < 0.2)
BASE = pd.DataFrame({"age": rng.normal(60, 9, N).round(1), "drug": rng.integers(0, 2, N)})
COHORT = BASE.assign(time=TIME, status=EVENT)


def editor(table, **variables):
    return Editor(Catalogue(table), Variables(**variables))


def dataset(edited):
    return edited.variables.dataset(edited.catalogue)


@pytest.mark.parametrize(
    ("time", "status", "values", "event"),
    [
        ("time", "status", EVENT, "1"),
        ("time", "status", EVENT + 1, "2"),
        ("time", "status", 2 - EVENT, "1"),
        ("time", "status", 2 * EVENT - OTHER, "2"),
        ("futime", "fustat", EVENT, "1"),
        ("years", "died", np.where(EVENT, "yes", "no"), "yes"),
        (
            "Follow-up (months)",
            "outcome",
            np.array(["alive", "moved", "dead"])[2 * EVENT - OTHER],
            "dead",
        ),
        ("os_months", "os_status", EVENT, "1"),
        ("time_to_stroke", "stroke", EVENT, "1"),
        ("survival_days", "censored", 1 - EVENT, "0"),
        ("time", "cens", EVENT, "1"),
        ("time169", "chd69", EVENT, "1"),
        ("time", "alive", 1 - EVENT, "0"),
    ],
)
def test_a_time_is_paired_with_its_status_in_any_order_and_that_is_stated(
    time, status, values, event
):
    table = BASE.assign(**{time: TIME, status: values})
    for order in [0, 1, 2, 3], [3, 0, 1, 2]:
        data = bn.Dataset(table.iloc[:, order])
        assert (data.follow_up, data.events) == ({status: (time,)}, {status: event})
        assert set(data.nodes) == {"age", "drug", status}
        assert f'with "{event}" as the event' in data.notes[0]


@pytest.mark.parametrize(("time", "status"), [("time", "back"), ("year", "status")])
def test_a_doubtful_pair_is_offered(time, status):
    table = pd.DataFrame({status: EVENT, **(BASE if time == "year" else {}), time: TIME})
    (finding,) = bn.review(bn.Dataset(table))
    assert dataset(finding.remedies[0].change(editor(table))).follow_up == {status: (time,)}


def test_a_study_of_fixed_length_shows_its_status_by_the_values():
    table = BASE.assign(weeks=np.minimum(UNTIL, 9).round(1), back=(UNTIL < 9).astype(int))
    assert bn.Dataset(table).follow_up == {"back": ("weeks",)}


def test_each_of_several_times_finds_its_own_status():
    table = BASE.assign(death=EVENT, recur=OTHER, rtime=TIME[::-1], dtime=TIME)
    assert bn.Dataset(table).follow_up == {"death": ("dtime",), "recur": ("rtime",)}


@pytest.mark.parametrize(("entry", "exit"), [("start", "stop"), ("entry_age", "exit_age")])
def test_entry_goes_with_exit_and_a_row_with_no_time_between_them_is_counted_out(entry, exit):
    table = pd.DataFrame({entry: BASE["age"], exit: BASE["age"] + TIME, "event": EVENT})
    table.loc[3, exit] = table.loc[3, entry]
    data = bn.Dataset(table)
    assert data.follow_up == {"event": (entry, exit)}
    assert data.row_flow.set_index("kind").loc["zero", "lost"] == 1


@pytest.mark.parametrize(
    "columns",
    [
        {"years_smoked": TIME, "died": EVENT},
        {"smoking_years": TIME, "smoking": EVENT},
        {"smoking_years": TIME * EVENT, "smoking_status": EVENT},
        {"smoking_years": TIME, "smoking_status": np.where(EVENT, "former", "current")},
        {"treatment_time": TIME, "treatment": EVENT},
        {"time": TIME, "marital_status": EVENT},
        {"time": TIME, "status": np.where(EVENT, "married", "single")},
        {"year": rng.integers(1990, 2020, N), "died": EVENT},
        {"time": TIME, "events": rng.poisson(0.3, N)},
        {"person_years": TIME, "falls": rng.poisson(TIME), "died": EVENT},
        {"id": np.arange(N) // 10, "time": np.arange(N) % 10, "status": EVENT},
        {"id": np.arange(N) // 10, "time": TIME.reshape(-1, 10).cumsum(1).ravel(), "status": EVENT},
    ],
)
def test_what_is_no_follow_up_is_not_paired(columns):
    assert bn.Dataset(BASE.assign(**columns)).follow_up == {}


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("cause", pd.Series(rng.choice(["heart", "cancer"], N)).where(EVENT == 1)),
        ("cause", np.where(EVENT, rng.choice(["heart", "cancer"], N), "none")),
        ("x", (365.25 * TIME).round()),
        ("age_then", BASE["age"] + TIME),
        ("surgery_time", (TIME * rng.random(N)).round(2)),
    ],
)
@pytest.mark.parametrize("given", [{}, {"follow_up": {"status": "time"}}])
def test_what_is_known_only_afterwards_stays_out(name, values, given):
    assert list(bn.Dataset(COHORT.assign(**{name: values}), **given).set_aside) == [name]


@pytest.mark.parametrize(
    "given",
    [
        {"families": {"time": "gaussian"}},
        {"families": {"status": "binomial"}},
        {"adjust": ["time"]},
        {"exclude": ["time"]},
        {"interactions": [("time", "drug")]},
        {"suggest_design": False},
        {"design_corrections": False},
    ],
)
def test_what_is_given_wins(given):
    data = bn.Dataset(COHORT, **given)
    assert (data.follow_up, data.families["status"]) == ({}, "binomial")


def test_the_pairing_is_undone_for_good_and_the_result_then_says_what_that_costs():
    undone = editor(COHORT).without_follow_up("status").with_role("age", "adjust for")
    data = dataset(undone)
    assert set(data.nodes) == {"drug", "time", "status"}
    assert "Censoring is not allowed for" in data.notes[0]
    for again in (
        undone.with_family("status", "time_to_event"),
        undone.with_role("time", "follow-up"),
    ):
        assert dataset(again).follow_up == {"status": ("time",)}


def test_a_status_that_is_left_out_takes_its_time_with_it_and_brings_it_back():
    without = editor(COHORT).with_role("status", "ignore")
    assert dataset(without).nodes == ("age", "drug")
    assert dataset(without.with_role("status", "node")).follow_up == {"status": ("time",)}


def test_a_guessed_event_is_one_click_from_another_and_follows_a_merge():
    table = COHORT.assign(status=2 * EVENT - OTHER)
    (finding,) = bn.review(bn.Dataset(table))
    for remedy, event in zip(finding.remedies, "201", strict=True):
        data = dataset(remedy.change(editor(table)))
        assert (data.events, bn.review(data)) == ({"status": event}, [])
    assert bn.Dataset(table, events={"status": 1}).columns["status"].values.sum() == OTHER.sum()
    merged = editor(table).with_event("status", "2").with_merged("status", ["1", "2"], "either")
    assert dataset(merged).columns["status"].values.tolist() == EVENT.tolist()


@pytest.mark.parametrize(
    ("changes", "times", "message"),
    [
        (
            {"time": np.where(np.arange(N) == 6, -9, TIME)},
            "time",
            '"time".*not negative.*row 7 is -9',
        ),
        (
            {"start": np.where(np.arange(N) == 6, 99, 0)},
            ("start", "time"),
            '"time".*after its start, "start".*row 7',
        ),
    ],
)
def test_an_impossible_time_is_named_and_never_analysed(changes, times, message):
    table = COHORT.assign(**changes)
    with pytest.raises(bn.InputError, match=message):
        bn.Dataset(table, follow_up={"status": times})
    for data in bn.Dataset(table), bn.Dataset(table, suggest_design=False):
        assert data.nodes == ("age", "drug")
        assert "row 7" in data.notes[0]


def test_a_negative_time_is_one_click_from_missing():
    table = COHORT.assign(time=np.where(np.arange(N) == 6, -9, TIME))
    (finding,) = bn.review(bn.Dataset(table))
    data = dataset(finding.remedies[0].change(editor(table)))
    assert (data.n_rows, data.follow_up) == (N - 1, {"status": ("time",)})


def test_no_events_are_refused_and_few_are_pointed_out():
    with pytest.raises(bn.InputError, match='"status" has no events: none of the 400 rows'):
        bn.Dataset(COHORT.assign(status=0), follow_up={"status": "time"})
    (finding,) = bn.review(bn.Dataset(COHORT.assign(status=(BASE.index < 12) * 1)))
    assert (finding.kind, "only 12 of 400" in finding.message) == ("few events", True)


def test_a_zero_in_a_log_normal_column_is_named():
    with pytest.raises(bn.InputError, match=r'"age" is Log-normal.*row 5 is 0.*two-part'):
        bn.Dataset(BASE.assign(age=BASE["age"].mask(BASE.index == 4, 0)), {"age": "lognormal"})


@reference.needs_reference
@pytest.mark.parametrize(
    ("name", "events", "aside"),
    [
        ("rotterdam", {"recur": "1", "death": "1"}, {"pid"}),
        ("flchain", {"death": "1"}, {"flc.grp", "chapter"}),
        ("pbc", {"status": "2"}, {"id"}),
        ("lung", {"status": "2"}, {"inst"}),
        ("boys", {}, {"bmi", "gen", "phb", "tv"}),
    ],
)
def test_public_cohorts_as_they_are(name, events, aside):
    data = bn.Dataset(bn.read_table(next(Path(reference.FOLDER, "data").glob(f"{name}.*"))))
    assert (data.events, set(data.set_aside)) == (events, aside)
