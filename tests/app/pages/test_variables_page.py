import json
from dataclasses import replace

import pytest

from bnengine.data.profiling import catalogue
from bnengine.data.profiling.recode import Filter, Recode
from bnengine.data.variables import Variables
from tests.app.controls import button, upload
from tests.share import field_study


def edit(app, column, **cells):
    study = app.visitor.study
    key = f"variables {study.fingerprint}"
    key = f"{key} {app.session_state[f'{key} edition']}"
    edits = {"edited_rows": {list(study.table).index(column): cells}}
    states = app._tree.get_widget_states()
    (grid,) = (one for one in app.dataframe if one.proto.id.endswith(key))
    states.widgets.add(id=grid.proto.id, string_value=json.dumps(edits | _NO_NEW_ROWS))
    app._run(states)
    assert not app.exception


_NO_NEW_ROWS = {"added_rows": [], "deleted_rows": []}


def on_tab(app, name):
    """AppTest forgets the open tab at every run."""
    app.session_state["variables tab"] = name
    app.run()
    assert not app.exception
    return app


def test_a_family_that_does_not_fit_is_refused_on_the_spot(open_page, study):
    app, before = open_page("variables", study), study.analysis
    edit(app, "age", family="Poisson")
    assert "row 1" in app.error[0].value
    assert study.analysis == before


def test_roles_families_and_levels_are_edited_without_profiling_again(
    open_page, study, monkeypatch
):
    app = open_page("variables", study)
    monkeypatch.setattr(catalogue, "profile", None)
    monkeypatch.setattr(catalogue, "suggest", None)
    edit(app, "visits", family="Negative binomial")
    edit(app, "smoker", reference="yes")
    edit(app, "diet", include=False)
    edit(app, "age", role="person-time")
    data = study.dataset()
    assert data.families == {"smoker": "binomial", "visits": "negative_binomial"}
    assert data.columns["smoker"].levels == ("yes", "no")
    assert data.person_time == {"visits": "age"}


def test_a_missing_code_is_applied_on_a_click_and_can_be_undone(open_page, study, table):
    table = table.assign(age=table["age"].mask(table.index < 3, 999))
    study.load(table, "clinic.csv")
    app = open_page("variables", study)
    assert study.dataset().n_rows == 300
    next(button for button in app.button if button.label == "Treat as missing").click().run()
    assert "297 of 300 rows" in "".join(box.value for box in [*app.success, *app.warning])
    app.button(key="undo age missing").click().run()
    assert study.dataset().n_rows == 300


def test_cutting_merging_and_filtering(open_page, study):
    app = on_tab(open_page("variables", study), "Recode a column")
    app.text_input(key="cuts age").input("45, 55")
    on_tab(app, "Recode a column").selectbox(key="recoded column").select("diet")
    on_tab(app, "Recode a column").multiselect(key="merged").set_value(["fish", "meat"])
    next(button for button in app.button if button.label == "Merge").click()
    on_tab(app, "Recode a column")
    on_tab(app, "Filter rows").number_input(key="least age").set_value(40)
    next(button for button in app.button if button.label == "Filter").click()
    on_tab(app, "Filter rows")
    data = study.dataset()
    assert data.columns["age"].levels == ("under 45", "45 to under 55", "55 or more")
    assert data.columns["diet"].levels == ("fish or meat", "vegan")
    assert data.families["diet"] == "binomial"
    assert data.filters == (Filter("age", minimum=40),)


@pytest.mark.parametrize(("tab", "first"), [("Row flow", "Rows read"), ("Table 1", "Rows used")])
def test_the_summaries(open_page, study, tab, first):
    assert on_tab(open_page("variables", study), tab).dataframe[-1].value.iloc[0, 0] == first


def test_choices_made_for_other_data_can_be_taken_back(open_page, study):
    recodes = {"diet": Recode(merge={"eggs": "other"})}
    study.edit(variables=replace(study.analysis.variables, recodes=recodes))
    app = open_page("variables", study)
    assert "eggs" in app.error[0].value
    assert not app.button(key="undo diet merge other").click().run().error
    study.edit(variables=Variables(exclude=("weight",)))
    next(one for one in app.run().button if "suggestions" in one.label).click().run()
    assert not app.error
    assert app.button(key="undo last variables").click().run().error


def test_each_recode_of_a_column_is_undone_on_its_own(open_page, study):
    merge = {"fish": "sea", "meat": "land"}
    recodes = {"age": Recode(missing=[50], log=True, shift=1), "diet": Recode(merge=merge)}
    study.edit(variables=Variables(recodes=recodes))
    app = open_page("variables", study)
    app.button(key="undo age log").click().run()
    app.button(key="undo diet merge sea").click().run()
    left = {"age": Recode(missing=[50]), "diet": Recode(merge={"meat": "land"})}
    assert study.analysis.variables.recodes == left


def test_a_cut_with_a_decimal_comma_is_asked_about(open_page, study):
    app = on_tab(open_page("variables", study), "Recode a column")
    app.text_input(key="cuts age").input("45,5")
    assert on_tab(app, "Recode a column").error
    assert study.analysis.variables.recodes == {}


def test_a_few_columns_can_be_picked_from_a_list(open_page, study):
    app = open_page("variables", study)
    app.multiselect(key="shortlist").set_value(["age", "diet"]).run()
    next(button for button in app.button if button.label == "Use only these").click().run()
    assert set(study.dataset().nodes) == {"age", "diet"}


def uploaded(open_page, text):
    return open_page("variables", upload(open_page("data"), text))


def test_missing_codes_are_declared_in_one_place_and_counted(open_page):
    app = on_tab(uploaded(open_page, field_study.line_list()), "Missing codes")
    study = app.visitor.study
    coded = int((study.table["kg"] == 999).sum())
    app.multiselect(key="missing codes").set_value(["999"])
    button(on_tab(app, "Missing codes"), f"Treat {coded} cells as missing").click()
    on_tab(app, "Missing codes")
    assert study.analysis.variables.recodes == {"kg": Recode(missing=["999"])}
    assert any(f"missing in {coded} cells" in one.value for one in app.markdown)
    app.button(key="undo code 999").click()
    on_tab(app, "Missing codes")
    assert study.analysis.variables.recodes == {}


def test_two_dates_become_an_age_by_clicks(open_page):
    app = on_tab(uploaded(open_page, field_study.line_list()), "New column")
    app.selectbox(key="time from").select("born")
    on_tab(app, "New column").multiselect(key="time to").select("seen")
    button(on_tab(app, "New column"), "Add the column").click()
    study = on_tab(app, "New column").visitor.study
    assert study.dataset().families["age at seen"] == "gaussian"
    app.button(key="undo column age at seen").click()
    assert on_tab(app, "Review").visitor.study.analysis.variables.derived == {}
