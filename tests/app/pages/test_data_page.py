import pytest

from bnengine.examples import EXAMPLES
from bnengine.graph.constraints import Constraints
from tests.app.controls import click, control, upload
from tests.share import studies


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


def test_a_refused_file_leaves_the_open_one_and_its_controls(open_page, table):
    app = open_page("data")
    study = upload(app, table.to_csv(index=False))
    assert upload(app, "a,b\n1,2\n3\n4,5\n", "other.csv") is study
    assert "Line 3" in app.error[0].value
    app.multiselect(key="reading as_text").set_value(["age"]).run()
    assert (study.source, study.table["age"].dtype) == ("clinic.csv", "str")
    upload(app, "a,b\n1,2\n3\n4,5\n", "other.csv")
    assert not click(app, "Dismiss").error


@pytest.mark.parametrize(("remedy", "missing"), [("as missing", 1), ("as text", 0)])
def test_text_among_numbers_has_two_ways_out(open_page, table, remedy, missing):
    app = open_page("data")
    study = upload(app, table.to_csv(index=False) + "lost,no,1,fish\n")
    assert study.table is None
    study = click(app, remedy).visitor.study
    assert (len(study.table), study.table["age"].isna().sum()) == (301, missing)


@pytest.mark.parametrize(("answer", "heaviest"), [("It is 3250", 3250), ("has decimals", 950)])
def test_a_doubtful_number_is_asked_about(open_page, answer, heaviest):
    upload(app := open_page("data"), "grams\till\n3.250\tno\n950\tyes\n")
    assert click(app, answer).visitor.study.table["grams"].max() == heaviest


def test_an_upload_says_how_it_was_taken_and_offers_the_other_reading(open_page, table):
    app = open_page("data")
    study = upload(app, table.to_csv(index=False))
    assert not app.info  # A first file could be nothing but a new study.
    app.multiselect(key="reading as_text").set_value(["age"]).run()
    study.edit(constraints=Constraints([("visits", "age")], no_parents=["age"]))
    study.learn()
    assert upload(app, table[1:].drop(columns="visits").to_csv(index=False), "v2.csv") is study
    for words in "a revision", "300 rows became 299", "1 with no cause", '"age" kept as written':
        assert words in app.warning[0].value
    assert 'settings for "visits" are dropped' in app.warning[0].value
    other = click(app, "Take it as a new study").visitor.study
    assert (other.source, other.runs, other.table["age"].dtype) == ("v2.csv", (), float)
    assert study.is_current(study.run)
    assert click(app, "Take it as a revision of clinic.csv").visitor.study is study


def test_studies_are_listed_by_name_reopened_after_a_restart_and_deleted(
    open_page, learned, table, tmp_path
):
    open_page("data", learned).text_input(key="name").set_value("Smoking").run()
    app = open_page("data")  # Another browser, or the same one after a restart.
    assert any("**Smoking** · clinic.csv" in line.value for line in app.markdown)
    assert click(app, "Open").title[0].value == "Network"
    app = open_page("data", like=app)
    assert "upload clinic.csv" in app.info[0].value
    study = upload(app, table.to_csv(index=False))
    assert study.is_current(study.run)
    control(app, "keep rows").check().run()
    assert click(open_page("data"), "Open").visitor.study.table is not None
    assert click(app, "Delete this study").visitor.study.empty
    assert list((tmp_path / "studies").iterdir()) == []


def test_a_project_reads_its_file_with_the_choices_that_were_made(open_page, table):
    app, text = open_page("data"), table.to_csv(index=False) + "lost,no,1,fish\n"
    upload(app, text)
    study = click(app, "as missing").visitor.study
    study.learn()
    app = open_page("data", studies.reopened(study))
    opened = upload(app, text)
    assert not app.error
    assert opened.is_current(opened.run)


def test_a_project_with_withheld_filters_refuses_other_rows_and_offers_a_new_study(open_page, full):
    app = open_page("data", opened := studies.reopened(full))
    assert upload(app, full.table[1:].to_csv(index=False)).table is None
    assert "only on its own data" in app.error[0].value
    assert click(app, "Start a new study").visitor.study is not opened


def test_a_project_opens_from_the_uploader_for_tables_too(open_page, full):
    app = open_page("data")
    app.file_uploader[0].set_value(("a.bnproject", studies.project(full), "application/zip")).run()
    assert app.visitor.study.run.result.network == full.run.result.network
    assert not app.error


def test_a_project_and_an_example_share_nothing(open_page, full):
    app = open_page("data")
    opened = upload(app, studies.project(full), "a.bnproject")
    app = open_page("data", like=app)
    app.button(key="example nhefs").click().run()
    example = app.visitor.study
    assert (example.title, example.notes, len(example.runs)) == ("", "", 1)
    assert [run.label for run in opened.runs] == [run.label for run in full.runs]
    app = click(open_page("data"), "Open")
    assert app.visitor.study.dataset().n_rows == example.run.result.n_rows


def test_one_click_learns_an_example(open_page):
    app = open_page("data")
    app.button(key="example nhefs").click().run()
    assert not app.exception
    study = app.visitor.study
    assert study.analysis == EXAMPLES["nhefs"].analysis
    assert ("quit_smoking", "weight_change") in study.run.result.network.arcs
    assert app.title[0].value == "Network"
