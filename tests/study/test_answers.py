"""Questions are kept with a study, and their answers are masked."""

import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from bnengine.data.variables import Variables
from bnengine.study.analysis import Question, Stability
from tests.share import studies
from tests.share.studies import reopened, text_of

ORDER = bn.Constraints(tiers=[["age", "ward"], ["drug"], ["ill", "pressure"]])


def trial(n=400):
    """Three people are in the ward ZQ, and three of the treated are ill."""
    rng = np.random.default_rng(1)
    age = rng.normal(50, 10, n)
    drug = rng.random(n) < 1 / (1 + np.exp((55 - age) / 10))
    ill = ~drug & (rng.random(n) < 0.3)
    ill[np.flatnonzero(drug)[:3]] = True
    ward = np.where(np.arange(n) < 3, "ZQ", rng.choice(["east", "west"], n))
    table = {"age": age, "ward": ward, "drug": drug, "ill": ill}
    table["pressure"] = age - 5 * drug + 200 * (ward == "ZQ") + rng.normal(0, 5, n)
    yes_or_no = {True: "yes", False: "no"}
    return (
        pd.DataFrame(table)
        .astype(object)
        .replace({"drug": yes_or_no, "ill": yes_or_no})
        .infer_objects()
    )


@pytest.fixture(scope="module")
def study():
    variables = Variables({"ward": "multinomial"}, interactions=(("ward", "age"),))
    rules = bn.Constraints(tiers=ORDER.tiers, whitelist=[("ward", "pressure"), ("age", "pressure")])
    study = studies.study_of(trial(), variables=variables, constraints=rules)
    for question in [
        Question("drug", "pressure", by="ward"),
        Question("drug", "ill"),
        Question("ward", "pressure", "east", "ZQ"),
    ]:
        study.ask(study.run, question)
    return study


@pytest.fixture(scope="module")
def shared(study):
    return reopened(study).run


def test_an_answer_is_the_librarys(study):
    fitted = bn.fit_network(study.dataset(), study.run.result.network)
    own = bn.total_effect(fitted, "drug", "ill", constraints=ORDER)
    pd.testing.assert_frame_equal(study.run.totals[1].comparison, own.comparison)


@pytest.mark.parametrize("suffix", [".html", ".docx", ".xlsx", ".bnproject", ".py", ".total.csv"])
def test_no_subgroup_balance_or_interaction_names_a_rare_level(study, suffix):
    assert study.run.effects["comparison"].str.contains("ZQ.* × | × ZQ").any()
    assert "ZQ" not in text_of(study, suffix)


def test_not_even_the_unadjusted_estimate_for_a_rare_level_is_shared(study, shared):
    assert study.run.totals[2].comparison["at_value"].iloc[0] > 200
    assert shared.totals[2].comparison.empty
    assert "masked" in shared.totals[2].sentence
    rare = study.run.effects["comparison"].str.contains("ZQ")
    assert shared.effects.loc[rare, ["effect", "crude_effect"]].isna().all(axis=None)


def test_thin_bins_of_the_overlap_are_merged_and_nobody_is_lost(study, shared):
    own, merged = study.run.totals[0].overlap, shared.totals[0].overlap
    assert own["people"].between(1, 4).any()
    assert not merged["people"].between(1, 4).any()
    assert merged.groupby("group")["people"].sum().equals(own.groupby("group")["people"].sum())
    assert (merged["chance_to"] - merged["chance_from"]).sum() == pytest.approx(2)


def test_a_small_subgroup_cannot_be_had_by_subtraction(study, shared):
    assert 3 in set(study.run.totals[0].subgroups["people"])
    assert shared.totals[0].subgroups["people"].isna().all()
    assert shared.totals[0].table.equals(study.run.totals[0].table)


def test_risks_that_give_away_a_few_events_go_and_the_ratios_stay(study, shared):
    own, hidden = study.run.totals[1].comparison, shared.totals[1].comparison
    assert hidden[["at_baseline", "at_value"]].isna().all(axis=None)
    ratios = own["measure"] != "risk difference"
    assert hidden["effect"].equals(own["effect"].where(ratios))


def test_an_answer_is_worked_out_again_after_a_bootstrap(study):
    own = study.copy()
    own.edit(stability=Stability(replicates=2), questions=(Question("drug", "ill"),))
    own.measure_stability(own.run)
    own.complete()
    (total,) = own.run.totals
    assert total.alternatives.query("source == 'bootstrap'")["share"].sum() == pytest.approx(1)


def test_a_question_by_subgroup_takes_the_place_of_the_plain_one(study):
    own = study.copy()
    own.ask(own.run, Question("drug", "ill", by="age"))
    assert Question("drug", "ill") not in own.analysis.questions
    assert own.run.analysis.questions == own.analysis.questions


def test_the_levels_of_a_covariate_are_in_no_answer():
    table = studies.clinic_table()[["age", "smoker", "visits", "visited"]]
    study = studies.study_of(table, variables=Variables(adjust=("visited",)))
    study.ask(study.run, Question("smoker", "visits"))
    assert "visited" in set(reopened(study).run.totals[0].balance["variable"])
    assert "ZQ" not in text_of(study, ".bnproject")
    with pytest.raises(bn.InputError, match="only adjusted for"):
        study.ask(study.run, Question("smoker", "visits", by="visited"))
