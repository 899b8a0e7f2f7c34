"""Studies with the newer families and designs, through the project, the scripts and the methods."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from bnengine.data.variables import Variables
from tests.share import studies
from tests.share.studies import text_of
from tests.share.test_scripts import elsewhere, needs_r, run_python, run_r  # noqa: F401


def people(n=600):
    rng = np.random.default_rng(0)
    age, drug = rng.uniform(30, 80, n).round(1), rng.integers(0, 2, n)
    crp = np.exp(((age - 55) / 15) ** 2 * 0.6 + rng.normal(size=n) * 0.7)
    pain = np.digitize(np.log(crp) + 1.5 * drug + rng.logistic(size=n), [0.5, 2, 3])
    table = {"age": age, "drug`); (": drug, "crp": crp.round(4), "pain": pain}
    return pd.DataFrame(table), rng


def cohort():
    table, rng = people()
    death, end = rng.exponential(np.exp(2 - 0.6 * table["pain"])), rng.uniform(1, 9, len(table))
    drinks = rng.lognormal(table["age"] / 20) * (rng.random(len(table)) < table["age"] / 100)
    status = np.where(death < end, "dead", "alive")
    return table.assign(drinks=drinks.round(3), years=np.minimum(death, end), status=status)


def matched():
    table, rng = people()
    risk = (1.5 * table.iloc[:, 1] + rng.gumbel(size=len(table))).groupby(table.index // 3)
    return table.assign(set=table.index // 3, case=(risk.rank() == 3) * 1)


def visits():
    table, rng = people(100)
    table = table.assign(patient=table.index, own=rng.normal(size=100)).loc[table.index.repeat(4)]
    week = np.tile([0, 1, 2, 5], 100)
    pressure = table.pop("own") + week * table.iloc[:, 1] + rng.normal(size=400)
    return table.assign(week=week, pressure=pressure).reset_index(drop=True)


def survey():
    table, rng = people()
    weight = rng.uniform(500, 3000, len(table))
    return table.assign(stratum=table.index % 15, psu=table.index // 15 % 2, survey_weight=weight)


FAMILIES = {"crp": "lognormal", "pain": "ordinal"}
STUDIES = {
    cohort: ({}, ["Cox regression", '"dead" as the event', '"age" on "crp"', "in two parts"]),
    matched: ({}, ['conditional on the matched sets ("set")', "learned from the controls"]),
    visits: (
        {"interactions": (("drug`); (", "week"),)},
        [
            'For "pressure", we included the interaction',
            "one record for each",
            "Every other regression had a random",
        ],
    ),
    survey: (
        {"filters": (bn.Filter("age", minimum=35),)},
        ['sampling units ("psu") within strata ("stratum")', "design effect"],
    ),
}


@cache
def learned(make):
    return studies.study_of(make(), variables=Variables(FAMILIES, **STUDIES[make][0]))


@pytest.mark.parametrize("make", STUDIES)
def test_a_suggested_design_is_told_saved_and_repeated(make, tmp_path):
    study = learned(make)
    opened = studies.reopened(study)
    for phrase in STUDIES[make][1]:
        assert phrase in text_of(opened, ".methods.txt")
    study.table.to_csv("clinic.csv", index=False)
    made = run_python(opened, tmp_path)
    assert made["data"].design == study.dataset().design
    assert made["result"].score == pytest.approx(study.run.result.score, abs=1e-6)
    opened.load(study.table, "clinic.csv")
    assert opened.is_current(opened.attach(opened.run))


@needs_r
@pytest.mark.parametrize("make", [cohort, matched, visits])
def test_r_fits_the_same_regressions(make, tmp_path):
    study = learned(make)
    study.table.to_csv("clinic.csv", index=False)
    export = 'write.csv(data.frame(node = names(fits), r = sapply(fits, logLik)), "fits.csv")'
    run_r(text_of(study, ".R") + export, tmp_path)
    theirs = pd.read_csv("fits.csv").groupby("node")["r"].sum()
    data = study.dataset()
    assert len(theirs) >= 3
    for node, loglik in theirs.items():
        if data.families[node] in ("lognormal", "two_part"):  # R's is that of the logarithm.
            rows = data.to_frame()[node]
            rows = rows[study.table["case"] == 0] if make is matched else rows
            rows = rows[::4] if make is visits else rows
            loglik -= np.log(rows[rows > 0]).sum()
        assert study.run.result.node_table.loc[node, "loglik"] == pytest.approx(loglik, abs=0.01)


@needs_r
def test_r_gives_a_survey_the_same_standard_errors(tmp_path):
    study = learned(survey)
    study.table.to_csv("clinic.csv", index=False)
    export = (
        'stopifnot(length(coef(fits$crp)) > 3); write.csv(coef(summary(fits$pain)), "pain.csv")'
    )
    run_r(text_of(study, ".R") + export, tmp_path)
    theirs = pd.read_csv("pain.csv", index_col=0).loc["log(crp)"]
    ours = bn.fit_network(study.dataset(), study.run.result.network).coefficients
    ours = ours.query("node == 'pain' and parent == 'crp'").iloc[0]
    assert [ours["estimate"], ours["std_error"]] == pytest.approx(list(theirs[:2]), rel=0.02)


def test_imputation_is_told_and_compared_with_the_complete_rows():
    table, rng = people()
    table = table.assign(crp=table["crp"].mask(rng.random(600) < 0.3))
    study = studies.study_of(table, variables=Variables(FAMILIES))
    study.estimate_effects(study.run)
    opened, gaps = studies.reopened(study), table["crp"].isna().sum()
    alone = bn.learn(bn.Dataset(table, FAMILIES, missing="complete"))
    assert opened.run.complete_rows == alone.network
    for phrase in f"missing values ({gaps}) were kept", "at random", "over 40 imputations":
        assert phrase in text_of(opened, ".methods.txt")


def test_a_level_of_few_patients_is_masked_however_many_rows_they_have():
    table = visits()[["patient", "week", "pressure"]]
    diet = np.select([table["patient"] < 2, table["patient"] < 4], ["ZQ1", "ZQ2"], "meat")
    table = table.assign(diet=np.where(table["patient"] > 50, "fish", diet))
    recodes = {"diet": bn.Recode(merge={"ZQ2": "meat"})}
    study = studies.study_of(table, variables=Variables(recodes=recodes))
    for suffix in ".bnproject", ".py", ".R", ".methods.txt", ".xlsx":
        assert "ZQ" not in text_of(study, suffix)
    cells = studies.reopened(study).run.description.summaries
    assert list(cells.loc[cells["level"].str.contains("rare"), "summary"]) == ["<5"]


def test_a_rare_event_that_was_suggested_is_withheld_and_comes_back(tmp_path):
    table = cohort()[["age", "years"]].assign(status=["dead"] * 3 + ["alive"] * 597)
    study = studies.study_of(table)
    assert study.dataset().events == {"status": "dead"}
    for suffix in ".bnproject", ".py", ".R", ".methods.txt":
        assert "dead" not in text_of(study, suffix)
    opened = studies.reopened(study)
    table.to_csv("clinic.csv", index=False)
    assert run_python(opened, tmp_path)["data"].events == {"status": "dead"}
    opened.load(table, "clinic.csv")
    assert opened.is_current(opened.attach(opened.run))
