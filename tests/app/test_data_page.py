import io

import pytest

from bnengine.examples import EXAMPLES
from bnengine.study.project.archive import open_project, write_project


def upload(app, text, name="clinic.csv"):
    app.file_uploader(key="data file").set_value((name, text.encode(), "text/csv")).run()
    assert not app.exception
    return app.visitor.study


def click(app, words):
    next(button for button in app.button if words in button.label).click().run()
    assert not app.exception


def test_the_choices_made_are_shown_and_can_be_changed(open_page, table):
    app = open_page("data")
    study = upload(app, "Clinic\n\n" + table.to_csv(index=False, sep=";", decimal=","))
    assert study.table["age"].equals(table["age"])
    assert app.selectbox(key="reading separator").value == ";"
    assert app.selectbox(key="reading decimal").value == ","
    assert app.number_input(key="reading header_row").value == 3
    assert "skipped" in app.info[0].value
    app.selectbox(key="reading encoding").select("cp1252").run()
    assert study.analysis.variables.reading.choices() == {"encoding": "cp1252"}


def test_a_refused_file_leaves_the_analysis_as_it_was(open_page, learned):
    table, analysis = learned.table, learned.analysis
    app = open_page("data", learned)
    upload(app, "a,b\n1,2\n3\n4,5\n", "other.csv")
    assert "Line 3" in app.error[0].value
    assert learned.table is table
    assert (learned.analysis, learned.source) == (analysis, "clinic.csv")
    click(app, "Dismiss")
    assert not app.error


@pytest.mark.parametrize(("remedy", "missing"), [("as missing", 1), ("as text", 0)])
def test_text_among_numbers_has_two_ways_out(open_page, table, remedy, missing):
    app = open_page("data")
    study = upload(app, table.to_csv(index=False) + "lost,no,1,fish\n")
    assert study.table is None
    click(app, remedy)
    assert (len(study.table), study.table["age"].isna().sum()) == (301, missing)


def test_a_corrected_file_keeps_the_analysis_and_another_study_does_not(open_page, study, table):
    analysis = study.analysis
    app = open_page("data", study)
    upload(app, table[1:].to_csv(index=False))
    assert (len(study.table), study.analysis) == (299, analysis)
    upload(app, table[["age", "diet"]].to_csv(index=False), "other.csv")
    assert study.analysis.variables.families == {}


def test_an_earlier_file_brings_its_analysis_back(open_page, learned, table):
    run, app = learned.run, open_page("data", learned)
    upload(app, "a,b\n1,2\n3,5\n4,4\n", "other.csv")
    assert not learned.is_current(run)
    upload(app, table.to_csv(index=False))
    assert learned.is_current(run)


def test_a_project_reads_its_file_with_the_choices_that_were_made(open_page, table):
    app, text = open_page("data"), table.to_csv(index=False) + "lost,no,1,fish\n"
    study = upload(app, text)
    click(app, "as missing")
    study.learn()
    app = open_page("data", open_project(io.BytesIO(write_project(study))))
    opened = upload(app, text)
    assert not app.error
    assert opened.is_current(opened.run)


def test_a_project_takes_other_rows_only_when_told_to(open_page, learned, table):
    app = open_page("data", open_project(io.BytesIO(write_project(learned))))
    opened = upload(app, table[1:].to_csv(index=False))
    assert opened.table is None
    click(app, "anyway")
    assert (len(opened.table), opened.changes(opened.run)) == (299, ["data"])


def test_one_click_learns_an_example(open_page):
    app = open_page("data")
    app.button(key="example nhefs").click().run()
    assert not app.exception
    study = app.visitor.study
    assert study.run.analysis == EXAMPLES["nhefs"].analysis
    assert ("quit_smoking", "weight_change") in study.run.result.network.arcs
    assert app.title[0].value == "Network"
