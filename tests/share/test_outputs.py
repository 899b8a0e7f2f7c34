import io
import re

import openpyxl
import pytest

import bnengine as bn
from bnengine.data.profiling.recode import Filter
from bnengine.data.variables import Variables
from bnengine.share.outputs import OUTPUTS
from tests.share import studies
from tests.share.studies import SEARCHABLE, reopened, text_of


def leaks(text):
    # Estimates have digits of their own, so numbers count only in the form that the cells have.
    return re.findall(r"ZQ|\b\d{3}\.7391\b|\b91827\d{3}\b", text)


@pytest.mark.parametrize("suffix", SEARCHABLE)
def test_nothing_shared_holds_an_identifier_a_cluster_or_a_folder_even_unmasked(full, suffix):
    unmasked = full.copy()
    unmasked.set_masking(False)
    assert not leaks(text_of(unmasked, suffix))


def test_the_markers_would_be_noticed(full):
    found = leaks(full.table.head(1).to_csv())
    assert len(set(found)) == 3


def test_runs_on_replaced_data_leak_nothing_either(full):
    study = full.copy()
    study.load(full.table[:200], "clinic.csv")
    for _ in "with rows", "without":
        for suffix in ".bnproject", ".py", ".methods.txt", ".R":
            assert not leaks(text_of(study, suffix))
        study.release_rows()


def test_clusters_that_are_adjusted_for_are_not_named():
    table = studies.clinic_table()[["age", "smoker", "visited"]]
    study = studies.study_of(table, variables=Variables(adjust=("visited",)))
    for suffix in ".html", ".bnproject", ".xlsx", ".abn.R":
        assert not leaks(text_of(study, suffix))


def test_ordinary_criteria_are_still_reported():
    filters = (
        Filter("smoker", keep="yes"),
        Filter("days", minimum=250),
        Filter("diet", ["meat", "fish"]),
    )
    table = studies.clinic_table()[[*studies.FAMILIES, "days"]]
    study = studies.study_of(table, variables=Variables(exclude=("days",), filters=filters))
    assert (
        'eligible if "smoker" is "yes", "days" is at least 250 and "diet" is "meat" or "fish".'
        in OUTPUTS[".methods.txt"].render(study).decode()
    )


@pytest.mark.parametrize("suffix", [".html", ".methods.txt", ".csv", ".effects.csv", ".svg", ".R"])
def test_a_collaborator_without_the_rows_gets_what_the_author_does(full, suffix):
    table = studies.clinic_table()[list(studies.FAMILIES)]  # With a code that the review finds.
    straight_to_share = studies.study_of(table, constraints=bn.Constraints(no_parents=["age"]))
    for study in full, straight_to_share:
        assert text_of(reopened(study), suffix) == studies.without_what_if(text_of(study, suffix))


def test_an_out_of_date_result_says_so_wherever_it_is_described(plain):
    study = plain.copy()
    for suffix in ".html", ".methods.txt", ".xlsx":
        assert "out of date" not in text_of(study, suffix)
    study.edit(score="aic")
    for suffix in ".html", ".methods.txt", ".xlsx":
        assert re.search("out of date.*Changed since: the score", text_of(study, suffix))
    first = study.run
    study.learn()
    study.show(first)
    text = text_of(study, ".methods.txt")
    assert ("an earlier run" in text, "out of date" in text) == (True, False)


def test_the_workbook_keeps_names_as_text():
    names = ["=1+1", "{=SUM(A1)}", "http://example.org", "<r>a&b</r>"]
    table = studies.plain_study().table.set_axis(names, axis=1)
    study = studies.study_of(table)
    book = openpyxl.load_workbook(io.BytesIO(OUTPUTS[".xlsx"].render(study)))
    assert book.sheetnames[0] == "Effects"
    headings = [cell.value for sheet in book for cell in sheet[1]]
    assert "Score change if removed" in headings
    assert not [one for one in headings if "_" in one or one.islower()]
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    *nodes, total = list(book["Node scores"].values)[1:]
    assert [row[0] for row in nodes] == names
    assert total[-1] == pytest.approx(study.run.result.score, abs=1e-9)


def test_the_report_passes_on_what_the_review_found():
    table = studies.clinic_table()[list(studies.FAMILIES)]
    table["visits"] **= 2
    report = OUTPUTS[".html"].render(studies.study_of(table, variables=Variables(studies.FAMILIES)))
    assert b"is overdispersed" in report
    assert b"may stand for missing" in report


def test_a_filter_on_a_mostly_missing_column_of_names_is_withheld():
    table = studies.clinic_table()[[*studies.FAMILIES, "visited"]]
    table.loc[120:, "visited"] = None
    rule = bn.Filter("visited", ["ZQ North"])
    study = studies.study_of(table, variables=Variables(filters=(rule,)))
    assert not any(b"ZQ" in OUTPUTS[suffix].render(study) for suffix in (".py", ".methods.txt"))
