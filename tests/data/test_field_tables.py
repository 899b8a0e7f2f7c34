"""Skip questions, ticks, limits of detection and derived columns, with the remedies offered."""

import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from bnengine.data.editing import Editor
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.profiling.derived import DayOrMonthError
from bnengine.data.variables import Variables

N = 400
rng = np.random.default_rng(0)
OUTBREAK = pd.DataFrame({"age": rng.integers(1, 80, N), "egg": rng.choice(["no", "yes"], N)})
OUTBREAK["ill"] = np.where(
    rng.random(N) < np.where(OUTBREAK["egg"] == "yes", 0.9, 0.4), "yes", "no"
)
HOURS = pd.Series(rng.normal(9, 2, N).round(1))
ILL = OUTBREAK["ill"] == "yes"


def editor(table, **variables):
    return Editor(Catalogue(table), Variables(**variables))


def dataset(edited):
    return edited.variables.dataset(edited.catalogue)


def followed(table, kind, which=0, **variables):
    (finding,) = (one for one in bn.review(bn.Dataset(table, **variables)) if one.kind == kind)
    return dataset(finding.remedies[which].change(editor(table, **variables)))


@pytest.mark.parametrize("slips", [0, 3])
def test_a_column_recorded_only_for_cases_costs_no_rows(slips):
    table = OUTBREAK.assign(onset=HOURS.where(ILL | (ILL.eq(False).cumsum() <= slips)))
    data = bn.Dataset(table)
    assert (data.n_rows, data.set_aside) == (N, {"onset": 'recorded only where "ill" is "yes"'})
    assert {*bn.learn(data).network.arcs} & {("egg", "ill"), ("ill", "egg")}
    assert editor(table).preparation.gate("onset")[:2] == ("ill", ("no",))
    cases = followed(table, "gated", 1)
    assert (cases.n_rows, "onset" in cases.nodes) == (ILL.sum(), True)


def test_lines_that_were_numbered_and_never_filled_in_are_not_imputed():
    data = bn.Dataset(OUTBREAK.reindex(range(N + 150)).assign(id=range(N + 150)))
    assert (data.n_rows, data.gaps, bn.review(data)) == (N, {}, [])
    assert data.row_flow.set_index("kind").loc["blank", "lost"] == 150


def test_a_question_for_adults_removes_no_child():
    table = OUTBREAK.assign(drinks=HOURS.where(OUTBREAK["age"] >= 18))
    assert bn.Dataset(table).set_aside == {"drinks": 'recorded only where "age" is at least 18'}


@pytest.mark.parametrize("seed", range(20))
def test_gaps_that_only_depend_on_other_columns_are_no_gate(seed):
    risk = np.where(ILL, 0.1, 0.5) * (0.5 + OUTBREAK["age"] / 80)
    table = OUTBREAK.assign(x=HOURS.mask(np.random.default_rng(seed).random(N) < risk))
    assert bn.Dataset(table).set_aside == {}


def test_a_few_who_were_not_examined_do_not_cost_the_examination_and_are_named():
    seen = OUTBREAK.index >= 16
    measured = {name: pd.Series(rng.normal(size=N)).where(seen) for name in "abc"}
    table = OUTBREAK.assign(examined=np.where(seen, "yes", "no"), **measured)
    assert bn.Dataset(table).gaps == dict.fromkeys("abc", 16)
    data = bn.Dataset(table, missing="complete")
    assert set(data.nodes) >= set("abc")
    assert any('"examined" is "no" is left out' in note for note in bn.learn(data).notes)
    assert followed(table, "lost level", missing="complete").n_rows == N


def test_follow_up_questions_that_few_answer_are_set_aside():
    asked = {f"more_{at}": OUTBREAK["egg"].where(OUTBREAK.index % 6 == at) for at in range(6)}
    data = bn.Dataset(OUTBREAK.assign(**asked))
    assert (data.n_rows, data.nodes) == (N, tuple(OUTBREAK))


@pytest.mark.parametrize(("tick", "levels"), [("Rash", ("no", "Rash")), (1.0, ("0", "1"))])
def test_a_blank_beside_a_tick_is_one_click_from_no(tick, levels):
    table = OUTBREAK.assign(rash=pd.Series([tick] * N).where(HOURS > 9))
    rash = followed(table, "tick").columns["rash"]
    assert (rash.levels, rash.values.tolist()) == (levels, (HOURS > 9).tolist())


def test_blanks_can_be_a_group_beside_cuts():
    table = pd.DataFrame({"x": [1, None, 7, 9, 99]})
    data = bn.Dataset(table, recodes={"x": bn.Recode(missing=99, cuts=[5], blank="missing")})
    assert data.gaps == {"x": 1}
    assert data.to_frame()["x"].dropna().tolist() == [
        "under 5",
        "missing",
        "5 or more",
        "5 or more",
    ]


def test_a_result_below_a_limit_is_low_and_never_missing():
    table = OUTBREAK.assign(crp=HOURS.astype(str).mask(HOURS < 8, "<8").mask(HOURS > 13, ">13"))
    data = bn.Dataset(table)
    assert data.columns["crp"].values.tolist() == HOURS.mask(HOURS < 8, 4).clip(upper=13).tolist()
    assert any("half of it" in note and '"<8" as 4' in note for note in bn.learn(data).notes)
    assert [finding.kind for finding in bn.review(data)] == ["detection limit"]
    assert followed(table, "detection limit").columns["crp"].values.sum() == (HOURS >= 8).sum()
    own = bn.Dataset(table, recodes={"crp": bn.Recode(merge={"<8": 0})})
    assert own.columns["crp"].values.min() == 0


def test_shared_missing_codes_are_no_arithmetic():
    lacking = OUTBREAK.index < 100
    coded = {name: np.where(lacking, -9, rng.integers(1, 3, N)) for name in ("a", "b")}
    kinds = [finding.kind for finding in bn.review(bn.Dataset(OUTBREAK.assign(**coded)))]
    assert kinds == ["missing code"] * 2


def test_nobody_is_told_to_merge_a_refusal_into_an_answer():
    table = OUTBREAK.assign(smoked=[7, 9, 9, *rng.integers(1, 3, N - 3)])
    (finding,) = bn.review(bn.Dataset(table))
    assert [remedy.label for remedy in finding.remedies] == ["Treat as missing"]
    assert followed(table, "missing code").columns["smoked"].levels == ("1", "2")


@pytest.mark.parametrize(
    ("name", "order", "places"), [("bmi", [2, 0, 1], 1), ("q", [0, 2, 1], 9), ("q", [0, 1, 2], 2)]
)
@pytest.mark.parametrize("rounded_later", [False, True])
def test_the_derived_column_is_the_one_to_go(name, order, places, rounded_later):
    weight, height = rng.normal(70, 12, N).round(1), rng.normal(170, 9, N).round()
    index = (1e4 * weight / height**2).round(places)
    weight = weight.round() if rounded_later and name == "bmi" else weight
    table = pd.DataFrame({"weight": weight, "height": height, name: index}).iloc[:, order]
    assert list(bn.Dataset(table).set_aside) == ["bmi"] * (name == "bmi")
    (finding,) = bn.review(bn.Dataset(table, {name: "gaussian"}))
    assert [remedy.label for remedy in finding.remedies] == [f'Leave out "{name}"']


def test_a_rare_level_of_a_scale_joins_its_neighbour():
    pain = np.repeat(["none", "mild", "moderate", "severe"], [15, 200, 181, 4])
    merged = followed(OUTBREAK.assign(pain=rng.permutation(pain)), "rare level")
    assert merged.columns["pain"].levels == ("none", "mild", "moderate or severe")
    assert merged.families["pain"] == "ordinal"


@pytest.mark.parametrize("mark", [" ", ";", ", ", "|"])
def test_multiple_choice_becomes_indicators(mark):
    ticked = pd.DataFrame(rng.random((N, 3)) < 0.5, columns=["cough", "fever", "rash"])
    cells = ticked.apply(lambda row: mark.join(row.index[row]) or None, axis=1)
    data = followed(OUTBREAK.assign(signs=cells), "multiple choice")
    assert "signs" not in data.nodes
    for sign in ticked:
        assert (
            data.columns[f"signs: {sign}"].observed.tolist() == ticked[sign][cells.notna()].tolist()
        )


LINE_LIST = pd.DataFrame(
    {
        "entry": ["01/02/2020", "03/02/2020", "05/02/2020", "07/02/2020"],
        "died": ["11/02/2020", None, "06/02/2020", None],
        "seen": ["01/03/2020", "04/03/2020", "05/02/2020", "01/02/2020"],
    }
)


def test_follow_up_ends_at_the_first_of_its_dates_that_a_row_has():
    with pytest.raises(DayOrMonthError):
        editor(LINE_LIST).with_derived("days", bn.Derived.time("entry", "seen"))
    rule = bn.Derived.time("entry", ["died", "seen"], "days", day_first=True)
    edited = editor(LINE_LIST).with_derived("days", rule)
    edited = edited.with_derived("dead", bn.Derived.recorded("died"))
    data = dataset(edited)
    assert data.to_frame().to_dict("list") == {
        "days": [10, 30, 1, -6],
        "dead": ["yes", "no", "yes", "no"],
    }
    negative = next(one for one in bn.review(data) if one.kind == "negative time")
    mended = negative.remedies[0].change(edited)
    assert dataset(mended).n_rows == 3
    assert mended.without_derived("days").without_derived("dead").variables == Variables()
    assert list(data.table) == list(LINE_LIST)


@pytest.mark.parametrize("typo", ["31/02/2020", "13/13/2020", "soon", "01/02/0202"])
def test_a_date_that_cannot_be_is_named_and_can_be_declared_missing(typo):
    table = LINE_LIST.assign(seen=["21/03/2020", typo, "01/03/2020", "01/03/2020"])
    derived = {"days": bn.Derived.time("entry", "seen", "days")}
    with pytest.raises(bn.InputError, match=f'"seen" has to hold dates, but row 2 is "{typo}"'):
        bn.Dataset(table, derived=derived)
    declared = bn.Dataset(table, derived=derived, recodes={"seen": bn.Recode(missing=typo)})
    assert declared.gaps == {"days": 1}


def register():
    """The last visit of those who died came before their death."""
    rng = np.random.default_rng(1)
    treated = rng.random(N) < 0.5
    death, loss = rng.exponential(np.where(treated, 900, 300)), rng.uniform(100, 600, N)
    dead, days = death < loss, np.ceil(np.minimum(death, loss))
    entry = pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(0, 900, N), "D")
    after = {
        "born": -rng.integers(8000, 30_000, N),
        "diagnosed": -rng.integers(1, 900, N),
        "entered": np.zeros(N),
        "died": np.where(dead, days, np.nan),
        "last_seen": np.where(dead, days // 2, days),
        "exit": days,
    }
    table = pd.DataFrame({name: entry + pd.to_timedelta(own, "D") for name, own in after.items()})
    table = table.apply(lambda dates: dates.dt.strftime("%d/%m/%Y"))
    table = table.assign(treated=treated, status=dead * 1, cvd_death=dead & (rng.random(N) < 0.5))
    return table, days, dead, -after["born"] / 365.25


@pytest.mark.parametrize(
    ("ends", "node"), [(["died", "last_seen"], "has died"), (["exit", "status"], "status")]
)
def test_dates_are_one_click_from_a_time_to_event_and_an_age(ends, node):
    table, days, dead, age = register()
    edited = editor(table[["born", "diagnosed", "entered", "treated", "cvd_death", *ends]])
    for _ in "follow-up", "age":
        edited = bn.review(dataset(edited))[0].remedies[0].change(edited)
    data = dataset(edited)
    assert (bn.review(data), {*data.nodes}) == ([], {"treated", node, "age at entered"})
    assert data.columns[node].times[..., -1].tolist() == days.tolist()
    assert data.columns[node].values.tolist() == dead.tolist()
    assert data.columns["age at entered"].values == pytest.approx(age)
    assert bn.suggested_constraints(data).tiers[0] == ("age at entered",)
    assert {*bn.learn(data).network.arcs} == {("treated", node)}


def test_the_offer_of_a_follow_up_can_be_declined():
    table = register()[0][["entered", "treated", "died", "last_seen"]]
    assert bn.review(followed(table, "dates", 1)) == []


@pytest.mark.parametrize("end", ["died", "tested"])
def test_a_delay_or_a_time_that_survivors_lack_is_no_follow_up(end):
    table = register()[0].rename(columns={"exit": "tested"})[["entered", "treated", "status", end]]
    data = dataset(editor(table).with_column(bn.Derived.time("entered", end)))
    assert (data.follow_up, data.n_rows) == ({}, N)
    assert bn.review(bn.Dataset(table)) == []


def test_peoples_names_become_no_indicators():
    table = OUTBREAK.assign(owner=np.resize(["Ann Smith", "Bob Jones", "Eve Brown"], N))
    with pytest.raises(bn.InputError, match="names of people"):
        editor(table).with_indicators("owner")


def test_dose_and_duration_that_share_the_unexposed_are_no_copies():
    rng = np.random.default_rng(0)
    dose, duration = np.where(ILL, rng.choice([*"abc"], (2, N)), "never")
    assert bn.review(bn.Dataset(pd.DataFrame({"dose": dose, "duration": duration}))) == []


@pytest.mark.parametrize("given", [{}, {"x": "multinomial"}])
@pytest.mark.parametrize("chosen", [None, "medium"])
@pytest.mark.parametrize("others", [0, 1])
def test_renaming_or_merging_the_reference_keeps_it(given, chosen, others):
    table = pd.DataFrame({"x": ["low", "medium", "high", "very high"] * 9})
    before = editor(table, families=given).with_recode("x", reference=chosen)
    reference, *rest = dataset(before).columns["x"].levels
    renamed = before.with_merged("x", [reference, *rest[:others]], "zero hour")
    assert dataset(renamed).columns["x"].levels[0] == "zero hour"
    assert dataset(before.with_merged("x", rest[1:], "a few")).columns["x"].levels[0] == reference


def test_picking_a_family_keeps_the_suggested_order():
    table = pd.DataFrame({"x": ["<5", "5-14", "15-44"] * 9})
    picked = editor(table).with_family("x", "multinomial")
    assert dataset(picked).columns["x"].levels == ("<5", "5-14", "15-44")
