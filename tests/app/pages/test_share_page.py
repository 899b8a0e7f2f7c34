import pytest

from tests.app.controls import upload
from tests.share import studies


def downloads(app):
    return {one.proto.label: one.proto for one in app.main.get("download_button")}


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
    app = open_page(name, studies.reopened(learned))
    assert app.main.title[0].value == name.title()


def test_the_methods_on_screen_are_those_of_the_file(open_page, learned):
    shown = open_page("share", learned).text[-1].value
    assert "Direct effects were estimated" in shown
    assert shown.strip() == studies.text_of(learned, ".methods.txt").strip()


def test_masking_is_on_until_it_is_turned_off(open_page, learned):
    app = open_page("share", learned)
    assert learned.masking
    app.toggle(key="share masking").set_value(False).run()
    assert not learned.masking


def test_a_damaged_project_leaves_the_open_study(open_page, learned):
    app, content = open_page("data", learned), studies.project(learned)
    assert upload(app, content[: len(content) // 2], "a.bnproject") is learned
    assert "damaged" in app.error[0].value


def test_a_project_opens_and_its_withheld_filters_come_back_with_the_rows(open_page):
    saved, app = studies.full_study(), open_page("data")
    study = upload(app, studies.project(saved), "a.bnproject")
    assert app.main.title[0].value == "Network"
    assert upload(open_page("data", like=app), saved.table.to_csv(index=False)) is study
    assert study.analysis == study.run.analysis == saved.analysis
    assert study.dataset().n_rows == saved.run.result.n_rows
