from dataclasses import replace

import pandas as pd
import pytest

from bnengine import Constraints
from bnengine.inference import fit
from bnengine.inference.stability.support import ArcSupport
from bnengine.study.analysis import Analysis
from bnengine.ui.server import jobs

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


def button(app, label):
    return next(button for button in app.button if button.label == label)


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


def test_steps_and_estimator_are_stored_with_the_run(open_page, known_order):
    app = open_page("effects", known_order)
    button(app, "All per SD").click().run()
    app.radio(key="effects estimator").set_value("firth").run()
    table = open_page("effects", known_order).dataframe[-1].value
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
    known_order.run.support = ArcSupport("rows", known_order.run.result.network.nodes, arcs)
    assert set(app.run().dataframe[-1].value["Support (either way)"]) == {"80% (80%)"}


def test_a_saved_table_is_shown_without_the_data(open_page, known_order):
    before = open_page("effects", known_order).dataframe[-1].value
    known_order.table = None
    known_order.run.result = replace(known_order.run.result, problem=None)
    app = open_page("effects", known_order)
    pd.testing.assert_frame_equal(app.dataframe[-1].value, before)
    for tab in ("Forest plot", "On the network", "Total effect"):
        show(app, tab)
    assert "What to adjust for" in words(app.subheader)


def ask(app, exposure, outcome):
    show(app, "Total effect")
    use(app, app.selectbox(key="effects exposure").select(exposure))
    return use(app, app.selectbox(key="effects outcome").select(outcome))


def test_none_needed_and_none_valid_are_different_answers(open_page, known_order):
    app = open_page("effects", known_order)
    assert "No adjustment is needed" in words(ask(app, "age", "visits").success)
    assert "No adjustment set is valid" in words(ask(app, "visits", "age").error)
    assert '- "age"' in words(ask(app, "smoker", "visits").markdown)
    use(app, app.multiselect(key="effects unavailable").select("age"))
    assert "ruled out" in words(app.error)


def test_the_total_effect_comes_with_its_assumptions(open_page, known_order):
    app = ask(open_page("effects", known_order), "smoker", "visits")
    use(app, button(app, "Estimate").click())
    assert app.dataframe[0].value["Measure"].tolist() == ["Count difference", "Count ratio"]
    assert "only if the network is causal" in words(app.info)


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
def test_a_network_without_arcs_says_so_on_every_tab(open_page, study, table, nodes):
    study.load(table[nodes], "clinic.csv", Analysis(constraints=Constraints(max_parents=0)))
    study.learn()
    app = open_page("effects", study)
    assert "no arcs" in words(app.info)
    for tab in [tab.label for tab in app.tabs]:
        show(app, tab)


def test_the_negative_binomial_is_one_click_from_an_overdispersed_count(open_page, study, table):
    study.load(table.assign(visits=table["visits"] ** 2), "clinic.csv", study.analysis)
    study.learn()
    app = show(open_page("effects", study), "Diagnostics")
    assert "Overdispersed" in words(app.warning)
    button(app, "Learn again with the negative binomial").click()
    show(app, "Diagnostics")
    assert study.run.result.node_table.loc["visits", "family"] == "negative_binomial"
