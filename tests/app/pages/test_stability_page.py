import numpy as np
import pytest

from bnengine.inference.stability.support import ArcSupport, arc_table
from bnengine.study.analysis import Stability
from tests.app.controls import click, control
from tests.inference.stability.test_consensus import support as made_up


@pytest.mark.parametrize(
    ("method", "kind"), [("rows", "rows"), ("parametric", "parametric"), ("posterior", "exact")]
)
def test_one_click_measures_and_every_view_shows_it(open_page, learned, method, kind):
    app = open_page("stability", learned)
    app.number_input(key="stability replicates").set_value(10).run()
    app.selectbox(key="stability method").set_value(method).run()
    click(app, "Measure stability")
    assert learned.run.support.kind == kind
    app.session_state["stability view"] = "Table"
    table = app.run().dataframe[0].value
    assert table["either_direction"].iloc[0] == pytest.approx(100)
    app.session_state["stability view"] = "Heat map"
    assert app.run().get("vega_lite_chart")


def test_the_slider_needs_no_new_run_and_the_consensus_is_adopted(open_page, learned):
    names = dict(zip("ABCD", ["age", "smoker", "visits", "diet"], strict=True))
    table = made_up(AB=0.70, BC=0.65, CA=0.60).arc_table.replace(names)
    first = learned.run
    support = ArcSupport("rows", tuple(names.values()), table, 100)
    learned.set_support(first, support, Stability())
    app = open_page("stability", learned)
    assert '"visits" → "age"' in app.warning[0].value
    app.slider(key="stability threshold").set_value(68).run()
    assert not app.warning
    click(app, "Adopt the consensus")
    assert [run.origin for run in learned.runs] == ["learned", "consensus"]
    assert learned.run.result.network.arcs == (("age", "smoker"),)
    assert learned.run.support is support
    assert learned.is_current(learned.run)
    assert open_page("stability", like=app).slider(key="stability threshold").value == 68


def test_the_heat_map_of_no_support_says_so(open_page, learned):
    nodes = learned.run.result.network.nodes
    learned.set_support(
        learned.run, ArcSupport("rows", nodes, arc_table(nodes, np.zeros((4, 4))), 9), Stability()
    )
    app = open_page("stability", learned)
    for view in "Table", "Heat map":
        app.session_state["stability view"] = view
        app.run()
    assert app.info[0].value == "No arc has any support."


def test_a_score_without_a_posterior_is_explained_before_any_click(open_page, study):
    study.edit(score="aic")
    study.learn()
    app = open_page("stability", study)
    app.selectbox(key="stability method").set_value("posterior").run()
    assert "Use a bootstrap" in app.error[0].value


def test_saved_supports_show_without_the_rows(open_page, learned):
    app = open_page("stability", learned)
    app.selectbox(key="stability method").set_value("posterior").run()
    click(app, "Measure stability")
    learned.release_rows()
    app = open_page("stability", like=app)
    assert app.subheader[0].value == "Exact posterior probabilities"


def test_the_second_method_is_laid_over_the_network(open_page, learned):
    app = open_page("stability", learned)
    control(app, "stability question").set_value("A second method").run()
    click(app, "Run the second method")
    assert set(app.dataframe[0].value["Finding"]) == {"Both methods"}
    control(app, "second method hidden").set_value(True).run()
    click(app, "Run it again")
    assert all("unmeasured cause" in text for text in app.dataframe[0].value.iloc[:, -1])


def test_a_missing_arc_is_one_click_from_being_added(open_page, learned):
    whole = learned.run.result.network
    learned.add(whole.changed(remove=[("age", "visits")]))
    app = open_page("stability", learned)
    control(app, "stability question").set_value("Missing arcs").run()
    click(app, "Test the network")
    assert "contradict 1 of" in app.warning[0].value
    click(app, "Add age → visits")
    assert learned.run.result.network == whole
    assert "contradict none" in app.success[0].value
