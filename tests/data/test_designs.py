"""The design that a table shows, its edits, and the first tier."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from bnengine.data.editing import ROLES, Editor
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.settings import Design
from bnengine.data.variables import Variables
from bnengine.families import CLASSIC_FAMILIES, FAMILIES
from tests import reference

N = 240
ROW = np.arange(N)
rng = np.random.default_rng(0)
BASE = pd.DataFrame({"x": rng.lognormal(size=N), "ill": rng.integers(0, 2, N)})
AGES = rng.integers(20, 80, N // 4).repeat(4)
VISITS = BASE.assign(id=ROW // 4 + 1, visit=ROW % 4, age=AGES)
CENTRES = VISITS.assign(id=ROW // 4 % 20 + 1, centre=ROW // 80)
MATCHED = BASE.assign(stratum=ROW // 3, case=(ROW % 3 == 0) * 1)
SURVEY = BASE.assign(WTMEC2YR=rng.lognormal(9, 1, N), SDMVSTRA=ROW // 24, SDMVPSU=ROW % 2 + 1)
SAMPLING = {"weights": "WTMEC2YR", "strata": "SDMVSTRA", "psu": "SDMVPSU"}
COMBINED = {"id within centre": bn.Derived.combination("centre", "id")}
DESIGNS = [
    ("independent", BASE, Design()),
    ("clustered", VISITS, Design(group="id")),
    ("clustered", VISITS.rename(columns={"id": "chick"}), Design(group="chick")),
    ("clustered", CENTRES, Design(group="id within centre", derived=COMBINED)),
    ("case-control", BASE.assign(g=np.where(ROW % 3, "control", "case")), Design(case_control="g")),
    ("matched", MATCHED, Design(case_control="case", matched="stratum", events={"case": "1"})),
    ("survey", SURVEY, Design(**SAMPLING)),
    ("survey", BASE.assign(sampling_weight=SURVEY["WTMEC2YR"]), Design(weights="sampling_weight")),
]


def editor(table, **variables):
    return Editor(Catalogue(table), Variables(**variables))


def dataset(edited):
    return edited.variables.dataset(edited.catalogue)


@pytest.mark.parametrize(("kind", "table", "design"), DESIGNS)
def test_a_plain_design_is_applied_stated_and_can_be_undone(kind, table, design):
    data, answer = bn.Dataset(table), editor(table).study_design()
    assert data.design == design == bn.Dataset(table[table.columns[::-1]]).design
    assert (answer.kind, answer.suggested) == (kind, True)
    assert bool(data.notes) == (kind != "independent")
    undone = editor(table).with_independent_rows()
    plain = dataset(undone)
    assert (plain.clusters, plain.case_control, plain.units, plain.weights) == (None,) * 4
    assert set(plain.nodes) == set(data.nodes)
    assert len(plain.notes) == len(data.notes)  # Never silently.
    for offer in undone.study_design().offers:
        undone = undone.with_evidence(offer)
    assert dataset(undone).design == design


@pytest.mark.parametrize(("kind", "table", "design"), DESIGNS)
def test_pinned_choices_repeat_without_any_suggestion(kind, table, design):
    data = bn.Dataset(table)
    pinned = Variables().pinned(data.families, data.nodes, data.design)
    again = pinned.dataset(table)
    assert not any(one.applied for one in editor(table, **vars(pinned)).preparation.evidence)
    assert again.design == design
    pd.testing.assert_frame_equal(again.to_frame(), data.to_frame())


@pytest.mark.parametrize(("kind", "table", "design"), DESIGNS)
def test_classic_has_five_families_and_no_design(kind, table, design):
    data = (
        Variables(interactions=(("x", "ill"),), families={"x": "lognormal"})
        .classic()
        .dataset(table)
    )
    assert (data.design, data.notes, data.interactions) == (Design(), [], ())
    assert set(data.families.values()) <= set(CLASSIC_FAMILIES)
    assert bn.suggested_constraints(data) == bn.Constraints()
    spelled_out = bn.Dataset(table, data.families, curves="none", missing="complete")
    assert spelled_out.design == Design()


def test_patients_whose_numbers_restart_are_told_apart():
    data = bn.Dataset(CENTRES)
    assert (data.clusters.tolist(), data.cluster_level) == ((ROW // 4).tolist(), {"age", "centre"})
    (finding,) = bn.review(bn.Dataset(CENTRES, group="id"))
    mended = dataset(finding.remedies[0].change(editor(CENTRES, group="id")))
    assert mended.clusters.tolist() == data.clusters.tolist()


@pytest.mark.parametrize(
    ("table", "group"),
    [
        (VISITS.assign(centre=ROW % 2), "id"),
        (BASE.assign(id=ROW % 80, centre=ROW // 80), None),
        (BASE.assign(region_id=ROW // 20), None),
        (BASE.assign(stratum=ROW % 4, weight=rng.normal(70, 9, N)), None),
    ],
)
def test_what_only_resembles_a_design(table, group):
    assert bn.Dataset(table).design == Design(group=group)


def test_one_visit_of_each_person_needs_no_cluster():
    data = bn.Dataset(VISITS, filters=[bn.Filter("visit", keep=[0])])
    assert (data.group, data.notes, bn.review(data)) == (None, [], [])


def test_farms_are_offered_and_noted_until_the_user_decides():
    table = BASE.assign(farm=ROW % 20)
    data = bn.Dataset(table)
    assert (data.group, "analysed as independent" in data.notes[0]) == (None, True)
    for remedy in bn.review(data)[0].remedies:
        assert dataset(remedy.change(editor(table))).notes == []


@pytest.mark.parametrize(
    ("table", "given", "expected"),
    [
        (SURVEY, {"weights": "WTMEC2YR"}, SAMPLING),
        (SURVEY, {"weights": "x"}, SAMPLING | {"weights": "x"}),
        (SURVEY, {"psu": "SDMVPSU"}, SAMPLING),
        (SURVEY, {"group": "SDMVSTRA"}, {"group": "SDMVSTRA", "weights": "WTMEC2YR"}),
        (SURVEY, {"families": {"WTMEC2YR": "gaussian"}}, SAMPLING | {"weights": None}),
        (VISITS, {"families": {"id": "gaussian"}}, {}),
        (VISITS, {"exclude": ["id"]}, {}),
        (VISITS, {"group": "visit"}, {"group": "visit"}),
        (MATCHED, {"weights": "x"}, {"weights": "x"}),
        (MATCHED, {"group": "stratum"}, {"group": "stratum"}),
    ],
)
def test_what_is_given_wins_and_nothing_is_added_that_would_be_refused(table, given, expected):
    assert bn.Dataset(table, **given).design == Design(**expected)


def test_the_case_is_the_level_of_which_each_set_has_one():
    data = bn.Dataset(MATCHED.assign(case=2 - MATCHED["case"]))
    assert data.columns["case"].values.tolist() == MATCHED["case"].tolist()


@pytest.mark.parametrize(
    ("table", "given", "message"),
    [
        (
            SURVEY.assign(SDMVPSU=np.where(ROW // 24 == 3, 1, SURVEY["SDMVPSU"])),
            SAMPLING,
            'In "SDMVSTRA", the stratum "3" has only one PSU of "SDMVPSU"',
        ),
        (
            MATCHED.assign(case=MATCHED["case"].mask(ROW == 6, 0)),
            {"case_control": "case", "matched": "stratum"},
            'In "stratum", 1 matched set of 80 has no case.*row 7',
        ),
    ],
)
def test_a_flaw_in_a_design_is_refused_if_given_and_otherwise_named_and_mended(
    table, given, message
):
    with pytest.raises(bn.InputError, match=message):
        bn.Dataset(table, **given)
    data = bn.Dataset(table)
    assert set(data.nodes) <= {"x", "ill", "case"}
    assert pd.Series(data.notes).str.contains(message).any()
    (finding,) = bn.review(data)
    mended = dataset(finding.remedies[0].change(editor(table)))
    assert {name: getattr(mended, name) for name in given} == given


@pytest.mark.parametrize("given", [{"group": "k"}, {"psu": "k"}])
def test_too_few_clusters_are_pointed_out(given):
    table = BASE.assign(k=ROW % 4)
    (finding,) = bn.review(bn.Dataset(table, **given))
    assert finding.kind == "few clusters"
    assert bn.review(dataset(finding.remedies[0].change(editor(table, **given)))) == []


def test_a_role_that_cannot_go_with_another_takes_its_place():
    clustered = editor(SURVEY).with_role("SDMVSTRA", "cluster")
    assert dataset(clustered).design == Design(group="SDMVSTRA", weights="WTMEC2YR")
    assert dataset(clustered).nodes == ("x", "ill")


def test_any_run_of_edits_of_the_design_is_refused_only_for_its_values():
    rng = np.random.default_rng(0)
    table = MATCHED.assign(time=rng.random(N), died=rng.integers(0, 2, N), k=ROW % 12 + 1)
    edited, accepted = editor(table), 0
    for _ in range(300):
        a, b = map(str, rng.choice(list(table), 2))
        role, family, new = str(rng.choice(ROLES)), str(rng.choice(list(FAMILIES))), None
        method, *arguments = [
            ("with_role", a, role),
            ("with_role", a, "node"),
            ("with_family", a, family),
            ("with_follow_up", a, [b]),
            ("with_cases", a),
            ("with_interaction", a, b),
            ("with_curves", [a]),
            ("with_gaps", str(rng.choice(["impute", "complete"]))),
        ][rng.integers(8)]
        with suppress(bn.InputError):
            new = getattr(edited, method)(*arguments)
        if new is None:
            continue
        assert method != "with_role" or new.role(a) == arguments[1]
        if refusal := new.preparation.refusal:
            assert any(
                word in refusal for word in ("row", "levels,", "needs", "PSU of", "No column")
            )
            continue
        edited, accepted = new, accepted + 1
        assert {n for n in table if edited.role(n) == "node"} >= set(dataset(edited).nodes)
    assert accepted > 100


@pytest.mark.parametrize(
    ("name", "first"),
    [
        *((name, True) for name in ("Age", "age_years", "agegrp", "baseline age", "SEX", "Race1")),
        *((name, False) for name in ("age_at_death", "gestational_age", "sex_partners", "stage")),
    ],
)
def test_what_nothing_causes_comes_first(name, first):
    data = bn.Dataset(BASE.assign(**{name: ROW % 2}))
    assert bn.suggested_constraints(data).tiers == (((name,), ("x", "ill")) if first else ())


def test_an_age_that_grows_with_the_visits_comes_after_them():
    table = VISITS.rename(columns={"age": "base_age"}).assign(age=AGES + ROW % 4)
    assert bn.suggested_constraints(bn.Dataset(table)).tiers[0] == ("visit", "base_age")


def test_the_first_tier_holds_and_is_stated_only_where_no_constraints_are_given():
    a, b = np.random.default_rng(0).normal(size=(2, N))
    data = bn.Dataset(pd.DataFrame({"a": a, "b": b, "age": 50 + a + b + rng.normal(size=N)}))
    tiered, free = bn.learn(data), bn.learn(data, bn.Constraints())
    assert (tiered.network.parents("age"), free.network.parents("age")) == ((), ("a", "b"))
    assert ["put in a first" in " ".join(one.notes) for one in (tiered, free)] == [True, False]
    assert ['cause "age" in' in " ".join(one.notes) for one in (tiered, free)] == [False, True]


def test_a_constraint_on_a_column_of_the_design_says_what_that_is():
    with pytest.raises(bn.InputError, match='"id", which is the cluster'):
        bn.learn(bn.Dataset(VISITS), bn.Constraints(no_parents=["id"]))


@reference.needs_reference
@pytest.mark.parametrize(
    ("name", "roles"),
    [
        ("toenail", {"patientID": "cluster"}),
        ("epil", {"subject": "cluster"}),
        ("respiratory", {"id within center": "cluster"}),
        ("infert", {"stratum": "matched set"}),
        ("nhanes", {"WTMEC2YR": "weight", "SDMVSTRA": "stratum", "SDMVPSU": "PSU"}),
    ],
)
def test_public_studies_as_they_are(name, roles):
    assert (
        bn.Dataset(bn.read_table(next(Path(reference.FOLDER, "data").glob(f"{name}.*")))).roles
        == roles
    )
