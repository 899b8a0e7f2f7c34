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


@pytest.fixture
def known_order(study):
    study.edit(constraints=Constraints(whitelist=ARCS))
    study.learn()
    return study


def show(app, tab):
    app.session_state["effects tab"] = tab
    app.run()
    assert not app.exception, app.exception[0].stack_trace
    return app


def use(app, changed_widget):
    """Run after a change. A browser would send the open tab along with it; AppTest does not."""
    return show(app, app.session_state["effects tab"])


def words(elements):
    return " ".join(element.value for element in elements)


def test_the_table_appears_unasked_and_is_kept_for_the_report(open_page, known_order):
    app = open_page("effects", known_order)
    assert app.dataframe[-1].value["Measure"].tolist() == ["odds ratio", *["count ratio"] * 2]
    assert "ignore its selection" in words(app.caption)
    assert len(known_order.run.effects) == 3


def test_no_tab_or_refresh_fits_again(open_page, known_order, monkeypatch):
    app = open_page("effects", known_order)
    monkeypatch.setattr(fit, "fit_node", None)
    monkeypatch.setattr(jobs, "start", None)
    for tab in [tab.label for tab in app.tabs]:
        show(app, tab)
    assert len(open_page("effects", like=app).tabs) == 6


def test_steps_and_estimator_outlast_a_hand_edit(open_page, known_order):
    app = open_page("effects", known_order)
    button(app, "All per SD").click().run()
    app.radio(key="effects estimator").set_value("firth").run()
    known_order.edit_network(known_order.run, "remove", ("age", "visits"))
    table = open_page("effects", like=app).dataframe[-1].value
    assert table.loc[0, "Comparison"].startswith("per SD")
    assert table.loc[0, "Note"] == "Firth"


def test_an_odds_ratio_per_ten_years(open_page, known_order):
    app = open_page("effects", known_order)
    per_year = known_order.run.effects.loc[0, "effect"]
    app.number_input(key="effects step").set_value(10.0).run()
    app.text_input(key="effects unit").set_value("years").run()
    assert "above 0" in words(app.number_input(key="effects step").set_value(0.0).run().error)
    assert app.dataframe[-1].value.loc[0, "Comparison"] == "per 10 years"
    assert known_order.run.effects.loc[0, "effect"] == pytest.approx(per_year**10)


def test_support_found_later_joins_the_table(open_page, known_order):
    app = open_page("effects", known_order)
    arcs = pd.DataFrame(ARCS, columns=["parent", "child"]).assign(support=0.8, either_direction=0.8)
    support = ArcSupport("rows", known_order.run.result.network.nodes, arcs)
    known_order.set_support(known_order.run, support, Stability())
    assert set(app.run().dataframe[-1].value["Support (either way)"]) == {"80% (80%)"}


def test_a_saved_table_is_shown_without_the_data(open_page, known_order):
    before = open_page("effects", known_order).dataframe[-1].value
    known_order.release_rows()
    app = open_page("effects", known_order)
    pd.testing.assert_frame_equal(app.dataframe[-1].value, before)
    for tab in ("Forest plot", "On the network", "Total effect"):
        show(app, tab)
    assert "What to adjust for" in words(app.subheader)


def ask(app, exposure, outcome):
    show(app, "Total effect")
    use(app, control(app, "effects exposure").select(exposure))
    return use(app, control(app, "effects outcome").select(outcome))


def test_none_needed_and_none_valid_are_different_answers(open_page, known_order):
    app = open_page("effects", known_order)
    assert "No adjustment is needed" in words(ask(app, "age", "visits").success)
    assert "No adjustment set is valid" in words(ask(app, "visits", "age").error)
    assert '- "age"' in words(ask(app, "smoker", "visits").markdown)
    use(app, control(app, "effects unavailable").select("age"))
    assert "ruled out" in words(app.error)


def test_the_total_effect_comes_with_its_assumptions(open_page, known_order):
    app = ask(open_page("effects", known_order), "smoker", "visits")
    use(app, button(app, "Estimate").click())
    assert app.dataframe[0].value["Measure"].tolist() == ["Count difference", "Count ratio"]
    assert "only if the network is causal" in words(app.info)


def test_a_question_and_its_answer_are_kept_with_the_study(open_page, known_order):
    app = ask(open_page("effects", known_order), "smoker", "visits")
    answer = use(app, button(app, "Estimate").click()).dataframe[0].value
    assert known_order.analysis.questions == (Question("smoker", "visits", "no", "yes"),)
    app = show(open_page("effects", studies.reopened(known_order)), "Total effect")
    pd.testing.assert_frame_equal(app.dataframe[0].value, answer)
    use(app, button(app, "Remove").click())
    assert app.visitor.study.analysis.questions == ()


def test_the_estimator_stays_as_chosen_during_a_slow_fit(open_page, known_order, slow):
    released = slow("estimate_effects")
    app = open_page("effects", known_order)
    app.radio(key="effects estimator").set_value("firth").run()
    assert app.run().radio(key="effects estimator").value == "firth"
    released.set()
    assert app.visitor.jobs[-1].ended.wait(60)
    assert app.run().dataframe[-1].value.loc[0, "Note"] == "Firth"


def test_undecided_arcs_are_named(open_page, learned):
    warning = words(ask(open_page("effects", learned), "smoker", "visits").warning)
    assert "undecided" in warning
    assert '"smoker" → "visits"' in warning or '"visits" → "smoker"' in warning


def test_simulating_an_intervention(open_page, known_order):
    app = show(open_page("effects", known_order), "Simulate")
    use(app, app.multiselect(key="effects intervened").select("smoker"))
    use(app, button(app, "Simulate").click())
    assert set(app.dataframe[0].value["smoker"]) == {"yes"}


@pytest.mark.parametrize("nodes", [["age"], ["age", "diet"]])
def test_a_network_without_arcs_says_so_on_every_tab(open_page, table, nodes):
    study = Study.of(table[nodes], "clinic.csv", Analysis(constraints=Constraints(max_parents=0)))
    study.learn()
    app = open_page("effects", study)
    assert "no arcs" in words(app.info)
    for tab in [tab.label for tab in app.tabs]:
        show(app, tab)


def test_the_negative_binomial_is_one_click_from_an_overdispersed_count(open_page, study, table):
    study.load(table.assign(visits=table["visits"] ** 2), "clinic.csv")
    study.learn()
    app = show(open_page("effects", study), "Diagnostics")
    assert "Overdispersed" in words(app.warning)
    button(app, "Learn again with the negative binomial").click()
    show(app, "Diagnostics")
    assert study.run.result.node_table.loc["visits", "family"] == "negative_binomial"
