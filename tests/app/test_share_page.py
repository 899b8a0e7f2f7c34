import io

import pytest

from bnengine.study.analysis import Analysis
from bnengine.study.project.archive import open_project, write_project
from bnengine.study.study import Study
from tests.share import studies


def downloads(app):
    return {one.proto.label: one.proto for one in app.main.get("download_button")}


def project_upload(app):
    return next(one for one in app.file_uploader if one.label == "Open a saved project")


def test_too_early_without_data(open_page):
    assert "No data" in open_page("share").info[0].value


def test_work_in_progress_can_be_saved_but_not_reported(open_page, study):
    buttons = downloads(open_page("share", study))
    assert buttons["Download the report"].disabled
    assert not buttons["Save the project"].disabled


def test_title_and_notes_are_kept_and_rows_need_a_tick(open_page, learned):
    app = open_page("share", learned)
    assert not app.checkbox(key="share rows").value
    next(one for one in app.button if one.label == "Edit title and notes").click().run()
    app.text_input(key="share title").set_value("My *study*").run()
    app.text_area(key="share notes").set_value("Draft").run()
    next(one for one in app.button if one.label == "Done").click().run()
    assert not app.text_area
    app.checkbox(key="share rows").check().run()
    assert "identifiers" in app.main.warning[0].value
    again = open_page("share", like=app)
    assert (learned.title, learned.notes) == ("My *study*", "Draft")
    assert "Draft" in [text.value for text in again.text]
    assert not again.checkbox(key="share rows").value


def test_the_chosen_format_is_shown(open_page, learned):
    app = open_page("share", learned)
    app.selectbox(key="share format").set_value("modelstring").run()
    assert app.code[0].value == learned.run.result.network.modelstring


@pytest.mark.parametrize("name", ["network", "stability", "effects", "share", "data"])
def test_a_project_without_rows_can_be_viewed(open_page, learned, name):
    app = open_page(name, open_project(io.BytesIO(write_project(learned))))
    assert app.main.title[0].value == name.title()


def test_a_fresh_app_opens_a_project_and_resumes_with_the_data(open_page, learned, table):
    app = open_page("data", Study())
    project_upload(app).set_value(("a.bnproject", write_project(learned), "")).run()
    assert app.main.title[0].value == "Network"
    app, opened = open_page("share", like=app), app.visitor.study
    assert downloads(app)["R, with abn"].disabled
    app = open_page("data", like=app)
    other = table[1:].to_csv(index=False).encode()
    app.file_uploader(key="data file").set_value(("b.csv", other, "")).run()
    assert "does not hold the data" in app.error[0].value
    assert opened.table is None
    own = table.to_csv(index=False).encode()
    app.file_uploader(key="data file").set_value(("b.csv", own, "")).run()
    assert opened.is_current(opened.run)
    assert not downloads(open_page("share", like=app))["R, with abn"].disabled


def test_the_open_analysis_outlasts_a_damaged_or_unconfirmed_project(open_page, learned):
    app, content = open_page("data", learned), write_project(learned)
    project_upload(app).set_value(("a.bnproject", content[: len(content) // 2], "")).run()
    assert "damaged" in app.error[0].value
    project_upload(app).set_value(("a.bnproject", content, "")).run()
    assert app.visitor.study is learned
    next(one for one in app.button if one.label.startswith("Replace")).click().run()
    assert app.visitor.study is not learned


@pytest.mark.parametrize("detour", [False, True])
def test_withheld_filters_come_back_with_the_rows(open_page, detour):
    saved = studies.full_study()
    app = open_page("data", open_project(io.BytesIO(write_project(saved))))
    if detour:
        app.visitor.study.load(studies.plain_study().table.add_prefix("other "), "b", Analysis())
    app.file_uploader[0].set_value(("a.csv", saved.table.to_csv(index=False).encode(), "")).run()
    study = app.visitor.study
    assert study.analysis == study.run.analysis == saved.analysis
    assert study.dataset().n_rows == saved.run.result.n_rows
