from dataclasses import replace

import numpy as np
import pytest

from bnengine.data.profiling import catalogue
from bnengine.data.profiling.recode import Filter, Recode
from bnengine.data.variables import Variables
from tests.app.controls import button, click, control, upload
from tests.share import field_study


def choose(app, key, value, tab="Columns"):
    control(app, key).set_value(value)
    return on_tab(app, tab)


def text(app):
    return "\n".join(element.value for element in [*app.markdown, *app.caption])


def on_tab(app, name):
    """AppTest forgets the open tab at every run."""
    app.session_state["variables tab"] = name
    app.run()
    assert not app.exception
    return app


def test_a_family_that_does_not_fit_is_refused_on_the_spot(open_page, study):
    app, before = open_page("variables", study), study.analysis
    choose(app, "family age", "poisson")
    assert "row 1" in app.error[0].value
    assert study.analysis == before


def test_roles_families_and_levels_are_edited_without_profiling_again(
    open_page, study, monkeypatch
):
    app = open_page("variables", study)
    monkeypatch.setattr(catalogue, "profile", None)
    monkeypatch.setattr(catalogue, "suggest", None)
    choose(app, "family visits", "negative_binomial")
    choose(app, "reference smoker", "yes")
    choose(app, "use diet", False, "Follow-up")
    choose(app, "person-time visits", "age", "Follow-up")
    data = study.dataset()
    assert data.families == {"smoker": "binomial", "visits": "negative_binomial"}
    assert data.columns["smoker"].levels == ("yes", "no")
    assert data.person_time == {"visits": "age"}


def test_a_missing_code_is_applied_on_a_click_and_can_be_undone(open_page, study, table):
    table = table.assign(age=table["age"].mask(table.index < 3, 999))
    study.load(table, "clinic.csv")
    app = open_page("variables", study)
    assert "imputed in 3 rows" in text(click(app, "Treat as missing"))
    assert "297 of 300 rows" in text(click(app, "Use complete rows only"))
    assert "297 of 300 rows used" in app.sidebar.markdown[0].value
    app.button(key="undo age missing").click().run()
    assert study.dataset().n_rows == 300


def test_cutting_merging_and_filtering(open_page, study):
    app = on_tab(open_page("variables", study), "Recode")
    app.text_input(key="cuts age").input("45, 55")
    on_tab(app, "Recode").selectbox(key="recoded column").select("diet")
    on_tab(app, "Recode").multiselect(key="merged").set_value(["fish", "meat"])
    next(button for button in app.button if button.label == "Merge").click()
    on_tab(app, "Recode")
    on_tab(app, "Rows").number_input(key="least age").set_value(40)
    next(button for button in app.button if button.label == "Filter").click()
    on_tab(app, "Rows")
    data = study.dataset()
    assert data.columns["age"].levels == ("under 45", "45 to under 55", "55 or more")
    assert data.columns["diet"].levels == ("fish or meat", "vegan")
    assert data.families["diet"] == "binomial"
    assert data.filters == (Filter("age", minimum=40),)


@pytest.mark.parametrize(("tab", "first"), [("Rows", "Rows read"), ("Table 1", "Rows used")])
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
    app = on_tab(open_page("variables", study), "Recode")
    app.text_input(key="cuts age").input("45,5")
    assert on_tab(app, "Recode").error
    assert study.analysis.variables.recodes == {}


def test_a_wide_table_can_be_searched_and_cut_down_to_a_few_columns(open_page, study, table):
    study.load(
        table.assign(
            **{f"x{n}": table["age"].sample(frac=1, random_state=n).values for n in range(30)}
        ),
        "wide",
    )
    app = open_page("variables", study)
    assert len(app.checkbox) == 30
    assert [box.label for box in app.text_input(key="find column").input("X19").run().checkbox] == [
        "x19"
    ]
    app.multiselect(key="shortlist").set_value(["age", "diet"]).run()
    next(button for button in app.button if button.label == "Use only these").click().run()
    assert set(study.dataset().nodes) == {"age", "diet"}


def uploaded(open_page, text):
    return open_page("variables", upload(open_page("data"), text))


def test_missing_codes_are_declared_in_one_place_and_counted(open_page):
    app = on_tab(uploaded(open_page, field_study.line_list()), "Missing values")
    study = app.visitor.study
    coded = int((study.table["kg"] == 999).sum())
    app.multiselect(key="missing codes").set_value(["999"])
    button(on_tab(app, "Missing values"), f"Treat {coded} cells as missing").click()
    on_tab(app, "Missing values")
    assert study.analysis.variables.recodes == {"kg": Recode(missing=["999"])}
    assert any(f"missing in {coded} cells" in one.value for one in app.markdown)
    app.button(key="undo code 999").click()
    on_tab(app, "Missing values")
    assert study.analysis.variables.recodes == {}


def test_two_dates_become_an_age_by_clicks(open_page):
    app = on_tab(uploaded(open_page, field_study.line_list()), "New column")
    app.selectbox(key="time from").select("born")
    on_tab(app, "New column").multiselect(key="time to").select("seen")
    button(on_tab(app, "New column"), "Add the column").click()
    study = on_tab(app, "New column").visitor.study
    assert study.dataset().families["age at seen"] == "gaussian"
    app.button(key="undo column age at seen").click()
    assert on_tab(app, "Columns").visitor.study.analysis.variables.derived == {}


def test_the_design_question_shows_only_what_its_answer_needs(open_page, study, table):
    def asked():
        return [
            one.label
            for one in app.selectbox
            if "What" not in one.label and "level" not in one.label
        ][1:]

    study.load(table.assign(q=table.index // 3, z=(table.index % 3 == 0) * 1), "sets.csv")
    app = open_page("variables", study)
    assert asked() == []
    choose(app, "design", "survey")
    assert (asked(), "Until then" in text(app)) == (
        ["Weight", "Stratum", "Sampling unit (PSU)"],
        True,
    )
    choose(app, "design", "clustered")
    assert asked() == ["Person or cluster", "Weight"]
    choose(app, "role cluster", "q")
    assert (study.dataset().group, "Until then" in text(app)) == ("q", False)
    choose(app, "design", "matched")
    choose(app, "case", "z")
    choose(app, "role matched set", "q")
    data = study.dataset()
    assert (data.group, data.case_control, data.matched) == (None, "z", "q")
    choose(app, "design", "case-control")
    assert (study.dataset().case_control, study.dataset().matched) == ("z", None)
    choose(app, "design", "independent")
    assert (asked(), study.dataset().case_control) == ([], None)


def test_a_suggested_design_is_stated_and_returns_after_another_answer(open_page, study, table):
    study.load(table.assign(subject=table.index // 3), "visits.csv")
    app = open_page("variables", study)
    assert (control(app, "design").value, '"subject"' in text(app)) == ("clustered", True)
    choose(app, "design", "independent")
    assert (study.dataset().group, "subject" in study.dataset().nodes) == (None, False)
    choose(app, "design", "clustered")
    assert study.dataset().group == "subject"


def test_a_survey_gets_its_weight_back_with_its_units(open_page, study, table):
    at = table.index
    study.load(table.assign(survey_weight=900 + at * 7.5, stratum=at % 15, psu=at // 15 % 2), "s")
    app, suggested = open_page("variables", study), study.dataset().design
    assert suggested.weights and suggested.psu
    assert choose(app, "design", "independent").visitor.study.dataset().weights is None
    assert choose(app, "design", "survey").visitor.study.dataset().design == suggested


def test_a_time_to_event_asks_for_its_time(open_page, study, table):
    span = np.random.default_rng(0).uniform(1, 9, 300)
    study.load(table.assign(span=span, until=table["age"] + span), "cohort.csv")
    app = open_page("variables", study)
    control(app, "family smoker").set_value("time_to_event").run()
    choose(app, "exit smoker", "until", "Follow-up")
    choose(app, "entry smoker", "age", "Follow-up")
    choose(app, "event smoker", "no", "Follow-up")
    data = study.dataset()
    assert (data.follow_up, data.events) == ({"smoker": ("age", "until")}, {"smoker": "no"})
    button(app, "Not a time to event").click()
    assert on_tab(app, "Columns").visitor.study.dataset().families["smoker"] == "binomial"


def test_curves_interactions_adjustment_and_the_order_of_a_scale(open_page, study):
    app = on_tab(open_page("variables", study), "Model")
    choose(app, "curves", "listed", "Model")
    choose(app, "curved", ["age"], "Model")
    app.multiselect(key="interaction").set_value(["smoker", "age"])
    choose(on_tab(app, "Model"), "outcome ('smoker', 'age')", "visits", "Model")
    assert set(study.analysis.constraints.whitelist) == {("smoker", "visits"), ("age", "visits")}
    choose(app, "adjust", ["smoker"], "Recode")
    app.selectbox(key="recoded column").select("diet")
    (order,) = (one for one in on_tab(app, "Recode").multiselect if "scale" in one.label)
    order.set_value(["vegan", "fish", "meat"])
    data = on_tab(app, "Columns").visitor.study.dataset()
    assert (data.curves, data.interactions, data.adjust) == (
        ("age",),
        (("smoker", "age"),),
        ("smoker",),
    )
    assert (data.families["diet"], data.columns["diet"].levels) == (
        "ordinal",
        ("vegan", "fish", "meat"),
    )


def test_the_gaps_are_pictured_compared_and_can_be_a_level(open_page, study, table):
    old = (table["age"] > 50) & (table.index % 2 == 0)
    study.load(table.assign(diet=table["diet"].mask(old)), "gaps.csv")
    app = on_tab(open_page("variables", study), "Missing values")
    assert len(app.get("vega_lite_chart")) == 1
    app.session_state["gap view"] = "Who has them"
    most = on_tab(app, "Missing values").dataframe[0].value.iloc[0]
    assert (most["Variable"], most["Rows with a gap"]) == ("age", f"{table['age'][old].mean():.3g}")
    app.session_state["gap view"] = "Imputed beside observed"
    button(on_tab(app, "Missing values"), "Impute and compare").click()
    on_tab(app, "Missing values").session_state["gap view"] = "Imputed beside observed"
    assert set(on_tab(app, "Missing values").dataframe[0].value["Rows imputed"]) == {old.sum()}
    choose(app, "missing as a level", ["diet"])
    assert ("missing" in study.dataset().columns["diet"].levels, study.dataset().gaps) == (True, {})
