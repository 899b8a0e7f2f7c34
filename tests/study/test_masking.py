import io
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest

import bnengine as bn
from bnengine.data.review.describe import laid_out, summaries
from bnengine.data.variables import Variables
from bnengine.share.outputs import OUTPUTS
from bnengine.study.analysis import Question, Stability
from bnengine.study.privacy.masking import Mask, without_counts
from bnengine.study.project.archive import open_project, write_project
from bnengine.study.study import Study
from tests.share import studies
from tests.share.studies import SEARCHABLE, reopened, text_of


def patients():
    """Each rare value holds ZQ. The one person with ZQ1 has a pressure of 211.5."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "diagnosis": rng.choice(["cold", "flu", "gout"], 200),
            "ward": rng.choice(["east", "west"], 200),
            "died": ["ZQ dead"] * 3 + ["alive"] * 197,
            "pressure": rng.normal(120, 10, 200).round(1),
        }
    )
    table.loc[10:15, "diagnosis"] = "ZQ1", "ZQ2", "ZQ3", "ZQ3", "ZQ4", "ZQ5"
    table.loc[10, "pressure"], table.loc[[20, 21], "pressure"] = 211.5, np.nan
    return table


@pytest.fixture(scope="module")
def study():
    """It names rare levels in every way that a setting can."""
    merge = {"ZQ2": "ZQ2 or flu", "flu": "ZQ2 or flu", "ZQ4": "ZQ renamed"}
    kept = ["cold", "gout", "ZQ1", "ZQ3", "ZQ2 or flu", "ZQ renamed"]
    variables = Variables(
        families={"diagnosis": "multinomial"},
        recodes={
            "diagnosis": bn.Recode(["ZQ5"], merge, reference="cold"),
            "died": bn.Recode(reference="alive"),
        },
        filters=(bn.Filter("diagnosis", kept),),
        missing="complete",
    )
    required = [("diagnosis", "pressure"), ("pressure", "died"), ("ward", "diagnosis")]
    rules = bn.Constraints(whitelist=required)
    study = studies.study_of(patients(), variables=variables, constraints=rules)
    study.edit(stability=Stability(replicates=2))
    study.measure_stability(study.run)
    study.ask(study.run, Question("diagnosis", "pressure", "cold", "ZQ1"))
    study.ask(study.run, Question("pressure", "died", 110.0, 130.0))
    return study


def sheet(study, name):
    book = openpyxl.load_workbook(io.BytesIO(OUTPUTS[".xlsx"].render(study)))
    return [["" if cell is None else cell for cell in row] for row in book[name].values]


@pytest.mark.parametrize("suffix", SEARCHABLE)
def test_no_output_names_a_level_of_under_five_people(study, suffix):
    assert "ZQ" not in text_of(study, suffix)


def test_nor_does_one_that_is_made_after_a_restart_or_by_a_collaborator(study):
    restarted = open_project(io.BytesIO(write_project(study.record())))
    resumed = reopened(study)
    resumed.load(study.table, "clinic.csv")
    for other in restarted, resumed:
        assert "ZQ" not in text_of(other, ".bnproject") + text_of(other, ".html")


def test_the_user_can_turn_it_off_and_a_recipient_on_again(study, tmp_path):
    bn.save(study, tmp_path / "a.bnproject", masking=False)
    opened = open_project(tmp_path / "a.bnproject")
    assert "ZQ1 vs cold" in text_of(opened, ".html")
    opened.set_masking(True)
    assert text_of(opened, ".html") == studies.without_what_if(text_of(study, ".html"))
    assert study.masking


def test_the_estimates_for_a_rare_level_go_and_the_others_stay(study):
    shared, own = reopened(study).run, study.run
    rare = own.effects[["outcome", "comparison"]].sum(axis=1).str.contains("ZQ(?!2)")
    assert 0 < rare.sum() < len(rare)
    assert shared.effects["effect"].isna().equals(rare)
    assert shared.effects["upper"][~rare].equals(own.effects["upper"][~rare])
    assert all(total.table["at_value"].isna().all() for total in shared.totals)
    assert own.totals[1].table["at_value"].notna().all()


def test_a_small_count_cannot_be_had_by_subtraction(study):
    rows = [row for row in sheet(study, "Table 1") if row[0] in ("died", "ward")]
    assert [row[3] for row in rows[2:]] == ["masked", "<5"]
    assert all(re.fullmatch(r"\d+ \([\d.]+\)", row[3]) for row in rows[:2])
    read, *steps, used = sheet(study, "Row flow")[1:]
    assert (read[4], used[4]) == (200, 197)
    assert {(row[2], row[4]) for row in steps} == {("<5", "")}
    assert "missing value were left out" in text_of(study, ".methods.txt")


def test_the_rows_bring_everything_back(study):
    opened = reopened(study)
    opened.load(study.table, "clinic.csv")
    effects = opened.estimate_effects(opened.run).effects
    # No row holds the name that the user gave to a rare level.
    expected = study.run.effects.replace("ZQ renamed", "‹renamed level 2›", regex=True)
    assert set(effects["comparison"]) == set(expected["comparison"])
    assert opened.is_current(opened.run)
    assert opened.run.result.row_flow.equals(study.run.result.row_flow)


@pytest.mark.parametrize(("people", "masked"), [(4, True), (5, False)])
def test_people_are_counted_with_their_frequencies(people, masked):
    table = pd.DataFrame({"a": ["x", "x", "y", "ZQ"], "b": list("pqpq"), "n": [30, 20, 25, people]})
    study = studies.study_of(table, variables=Variables(frequencies="n"))
    assert ("ZQ" not in text_of(study, ".html")) == masked


def test_a_split_table_masks_small_cells_and_small_groups():
    table = patients()[["ward", "died", "pressure"]].assign(
        smoker=lambda rows: np.where((rows["ward"] == "east") & (rows.index % 2), "yes", "no")
    )
    table.loc[table.index[table["ward"] == "west"][-2:], "smoker"] = "yes"
    study = Study.of(table, "a.csv")
    mask = Mask.for_download(study, study.dataset())
    by_ward = laid_out(mask(summaries(study.dataset(), "ward"))).set_index(["Variable", "Level"])
    assert list(by_ward.loc["smoker", "ward: west"]) == ["masked", "<5"]
    assert list(by_ward.loc["smoker", "ward: east"]) == ["masked", "masked"]
    assert by_ward.loc[("smoker", "yes"), "Overall"].endswith(")")
    by_death = laid_out(mask(summaries(study.dataset(), "died")))
    assert set(by_death["died: ‹rare level 1›"]) <= {"<5", "masked"}
    assert set(by_death["Overall"]) == {"masked"}


def test_coefficients_that_lean_on_a_rare_reference_and_simulated_rows_are_masked():
    variables = Variables(recodes={"diagnosis": bn.Recode(reference="ZQ1")})
    rules = bn.Constraints(whitelist=[("diagnosis", "pressure")])
    study = studies.study_of(patients().iloc[:, [0, 1, 3]], variables=variables, constraints=rules)
    fitted, mask = bn.fit_network(study.dataset(), study.run.result.network), Mask.of(study.run)
    assert 211.5 in fitted.coefficients["estimate"].round(1).tolist()
    assert set(mask(fitted.coefficients).dropna(subset="estimate")["node"]) == {"ward"}
    rows = fitted.simulate(2000)
    assert ("ZQ" in rows.to_csv(), "ZQ" in mask.rows(rows).to_csv()) == (True, False)


def test_only_whole_small_numbers_are_taken_out_of_a_sentence():
    sentence = '"q 1" is "2" in 3 of 1,204 rows (4%), skewness 2.1, in row 14 and 1 more.'
    expected = '"q 1" is "2" in <5 of 1,204 rows (4%), skewness 2.1, in row 14 and <5 more.'
    assert without_counts(sentence) == expected


@pytest.mark.parametrize("flaw", ["negative time", "one PSU", "lost farm"])
def test_notes_on_flaws_quote_no_cell_and_no_cluster(flaw):
    rng, row = np.random.default_rng(0), np.arange(120)
    table = pd.DataFrame({"x": rng.normal(size=120), "years": rng.exponential(5, 120)})
    table["died"], places = rng.integers(2, size=120), [f"ZQ{at % 6}" for at in row]
    if flaw == "negative time":
        table.loc[4, "years"] = -77.3125
    elif flaw == "one PSU":
        table = table.assign(stratum=places, psu=np.where(row % 6, row % 18, 0), svywt=1 + row % 7)
    else:
        table = table.assign(farm=places, years=table["years"].where(row % 6 > 0))
    variables = Variables()
    if "farm" in table:
        variables = Variables(adjust=("farm",), follow_up={"died": ("years",)})
    study = studies.study_of(table, "a.csv", variables=variables)
    text = text_of(study, ".bnproject")
    assert re.search("cannot be used|is left out", text)
    assert not re.search(r"ZQ|77\.3125", text)
