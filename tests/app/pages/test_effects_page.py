import pandas as pd
import pytest

from bnengine import Constraints
from bnengine.inference import fit
from bnengine.inference.stability.support import ArcSupport
from bnengine.study.analysis import Analysis, Question, Stability
from bnengine.study.study import Study
from bnengine.ui.server import jobs
from tests.app.controls import button, control
from tests.share import studies

ARCS = [("age", "smoker"), ("age", "visits"), ("smoker", "visits")]
DIRECT, TOTAL = "Direct effects", "Total effect"


@pytest.fixture
def known_order(study):
    study.edit(constraints=Constraints(whitelist=ARCS))
    study.learn()
    return study


def show(app, tab, *folds):
    app.session_state["effects tab"] = tab
    for fold in folds:
        app.session_state[f"effects {fold}"] = True
    app.run()
    assert not app.exception, app.exception[0].stack_trace
    return app


def use(app, changed_widget, *folds):
    """Run after a change. A browser would send the open tab along with it; AppTest does not."""
    return show(app, app.session_state["effects tab"], *folds)


def words(elements):
    return " ".join(element.value for element in elements)


def ask(app, exposure, outcome, *folds):
    show(app, TOTAL)
    use(app, control(app, "effects exposure").select(exposure))
    return use(app, control(app, "effects outcome").select(outcome), *folds)


def test_illness_is_taken_for_the_outcome_whichever_way_its_arc_points(open_page, table):
    rules = Constraints(whitelist=[("ILL", "visits")])
    study = Study.of(table.rename(columns={"smoker": "ILL"}), "x.csv", Analysis(constraints=rules))
    study.learn()
    assert control(show(open_page("effects", study), TOTAL), "effects outcome").value == "ILL"


def test_it_opens_on_a_likely_question_which_one_click_answers(open_page, known_order):
    app = show(open_page("effects", known_order), TOTAL)
    use(app, button(app, "Estimate").click())
    assert known_order.analysis.questions == (Question("smoker", "visits", "no", "yes"),)
    assert words(app.subheader).startswith("With smoker = yes instead of no, the mean of visits")
    assert "Adjusted for age" in words(app.markdown)
    assert "E-value" in words(app.markdown)
    assert list(app.dataframe[0].value) == ["Measure", "Adjusted", "Unadjusted", "Network-based"]
    show(app, TOTAL, *(fold.label for fold in app.expander))
    assert "Before weighting" in app.dataframe[2].value


def test_a_question_and_its_answer_are_kept_with_the_study(open_page, known_order):
    app = ask(open_page("effects", known_order), "smoker", "visits")
    use(app, control(app, "effects by").select("age"))
    answer = use(app, button(app, "Estimate").click()).dataframe[0].value
    app = show(open_page("effects", studies.reopened(known_order)), TOTAL)
    pd.testing.assert_frame_equal(app.dataframe[0].value, answer)
    assert len(app.dataframe[1].value["Subgroup"]) == 3
    use(app, control(app, "effects by").select(""))
    assert [frame.value.shape for frame in app.dataframe] == [answer.shape]
    use(app, button(app, "Remove").click())
    assert app.visitor.study.analysis.questions == app.visitor.study.run.totals == ()


def test_saved_questions_are_answered_for_a_new_network_unasked(open_page, known_order):
    known_order.ask(known_order.run, Question("smoker", "visits"))
    known_order.edit(questions=(*known_order.analysis.questions, Question("smoker", "age", "?")))
    known_order.edit_network(known_order.run, "remove", ("age", "visits"))
    app = open_page("effects", known_order)
    assert [total.outcome for total in known_order.run.totals] == ["visits"]
    use(show(app, TOTAL), button(app, "smoker (yes vs no) on visits").click())
    assert "With smoker = yes" in words(app.subheader)


def test_none_needed_and_none_valid_are_different_answers(open_page, known_order):
    app = open_page("effects", known_order)
    assert "no back-door path is open" in words(ask(app, "age", "visits", "paths").markdown)
    assert "No adjustment set is valid" in words(ask(app, "visits", "age", "paths").error)
    assert '- "age"' in words(ask(app, "smoker", "visits", "paths").markdown)
    use(app, control(app, "effects unavailable").select("age"), "paths")
    assert "ruled out" in words(app.error)
    use(app, button(app, "Estimate").click())
    assert "cannot give" in words(app.subheader)


def test_undecided_arcs_are_named(open_page, study):
    study.edit(suggest_tiers=False)
    study.learn()
    warning = words(ask(open_page("effects", study), "smoker", "visits", "paths").warning)
    assert "undecided" in warning
    assert '"smoker" → "visits"' in warning or '"visits" → "smoker"' in warning


def test_the_table_appears_unasked_and_is_kept_for_the_report(open_page, known_order):
    app = show(open_page("effects", known_order), DIRECT)
    assert app.dataframe[-1].value["Measure"].tolist() == ["odds ratio", *["count ratio"] * 2]
    assert "ignore its selection" in words(app.caption)
    assert len(known_order.run.effects) == 3


def test_no_tab_or_refresh_fits_again(open_page, known_order, monkeypatch):
    app = open_page("effects", known_order)
    monkeypatch.setattr(fit, "estimate_node", None)
    monkeypatch.setattr(jobs, "start", None)
    for tab in [tab.label for tab in app.tabs]:
        show(app, tab)
    assert len(open_page("effects", like=app).tabs) == 4


def test_steps_and_estimator_outlast_a_hand_edit(open_page, known_order):
    app = show(open_page("effects", known_order), DIRECT)
    use(app, button(app, "All per SD").click())
    use(app, control(app, "effects estimator").set_value("firth"))
    known_order.edit_network(known_order.run, "remove", ("age", "visits"))
    table = show(open_page("effects", like=app), DIRECT).dataframe[-1].value
    assert table.loc[0, "Comparison"].startswith("per SD")
    assert table.loc[0, "Note"] == "Firth"


def test_an_odds_ratio_per_five_years(open_page, known_order):
    app = show(open_page("effects", known_order), DIRECT)
    per_decade = known_order.run.effects.loc[0, "effect"]
    use(app, control(app, "effects step").set_value(5.0))
    use(app, control(app, "effects unit").set_value("years"))
    assert "above 0" in words(use(app, control(app, "effects step").set_value(0.0)).error)
    assert app.dataframe[-1].value.loc[0, "Comparison"] == "per 5 years"
    assert known_order.run.effects.loc[0, "effect"] == pytest.approx(per_decade**0.5)


def test_support_found_later_joins_the_table(open_page, known_order):
    app = open_page("effects", known_order)
    arcs = pd.DataFrame(ARCS, columns=["parent", "child"]).assign(support=0.8, either_direction=0.8)
    support = ArcSupport("rows", known_order.run.result.network.nodes, arcs)
    known_order.set_support(known_order.run, support, Stability())
    assert set(show(app, DIRECT).dataframe[-1].value["Support (either way)"]) == {"80% (80%)"}


def test_a_saved_table_is_shown_without_the_data(open_page, known_order):
    before = show(open_page("effects", known_order), DIRECT).dataframe[-1].value
    known_order.release_rows()
    app = show(open_page("effects", known_order), DIRECT)
    pd.testing.assert_frame_equal(app.dataframe[-1].value, before)
    for view in "Forest plot", "On the network":
        use(app, control(app, "effects view").set_value(view))
    assert "No answer to this question was saved" in words(show(app, TOTAL).caption)


def test_the_estimator_stays_as_chosen_during_a_slow_fit(open_page, known_order, slow):
    released = slow("estimate_effects")
    app = show(open_page("effects", known_order), DIRECT)
    use(app, control(app, "effects estimator").set_value("firth"))
    assert control(show(app, DIRECT), "effects estimator").value == "firth"
    released.set()
    assert app.visitor.jobs[-1].ended.wait(60)
    assert show(app, DIRECT).dataframe[-1].value.loc[0, "Note"] == "Firth"


def test_simulating_an_intervention(open_page, known_order):
    app = show(open_page("effects", known_order), "What if")
    use(app, control(app, "effects what if").set_value("Simulate rows"))
    use(app, app.multiselect(key="effects intervened").select("smoker"))
    use(app, button(app, "Simulate").click())
    assert set(app.dataframe[0].value["smoker"]) == {"yes"}


@pytest.mark.parametrize("nodes", [["age"], ["age", "diet"]])
def test_a_network_without_arcs_says_so(open_page, table, nodes):
    study = Study.of(table[nodes], "clinic.csv", Analysis(constraints=Constraints(max_parents=0)))
    study.learn()
    app = show(open_page("effects", study), DIRECT)
    assert "no arcs" in words(app.info)
    for tab in [tab.label for tab in app.tabs]:
        show(app, tab)


def test_a_misfit_has_no_green_message_and_one_click_mends_it(open_page, study, table):
    study.load(table.assign(visits=table["visits"] ** 2), "clinic.csv")
    study.edit(variables=study.analysis.variables.with_family("visits", "poisson"))
    study.learn()
    app = show(open_page("effects", study), "Diagnostics")
    assert "overdispersed" in words(app.warning)
    assert not app.success
    use(app, button(app, 'Make "visits" negative binomial').click())
    assert app.visitor.jobs[-1].ended.wait(60)
    assert study.run.result.families["visits"] == "negative_binomial"


def test_predicting_new_rows_and_cross_validating(open_page, known_order):
    app = show(open_page("effects", known_order), "What if")
    use(app, control(app, "effects what if").set_value("Predict new rows"))
    use(app, control(app, "effects predicted").set_value("smoker"))
    rows = "new.csv", b"age,visits\n30,\n70,9\n", "text/csv"
    use(app, app.file_uploader[0].set_value(rows))
    use(app, button(app, "Predict").click())
    young, old = app.dataframe[0].value["predicted smoker: yes"]
    assert young < 0.2 < 0.9 < old
    use(app, control(app, "effects what if").set_value("How well it predicts"))
    use(app, control(app, "effects folds").set_value(3))
    use(app, button(app, "Cross-validate").click())
    assert app.dataframe[0].value["Measure"][0] == "C statistic"
    assert known_order.run.checks.validation.node == "smoker"
