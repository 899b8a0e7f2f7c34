from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from bnengine.data.variables import Variables
from bnengine.inference.effects import paper_table
from bnengine.study.analysis import Analysis
from bnengine.study.study import Study
from bnengine.ui.network import node
from tests.app.controls import button, control
from tests.app.controls import click as press

ARC = ("smoker", "visits")


@pytest.fixture
def tiered(study):
    """Learned with every direction known: age → smoker → visits ← age."""
    study.edit(constraints=bn.Constraints(tiers=[["age"], ["smoker"], ["visits"]]))
    study.learn()
    return study


def pick(app, choice):
    app.selectbox(key="picked").set_value(choice).run()
    assert not app.exception


def edit(app, move, parent, child):
    app.selectbox(key="edit from").set_value(parent)
    app.selectbox(key="edit to").set_value(child).run()
    app.button(key=f"edit {move}").click().run()
    assert not app.exception


def open_tab(app, label):
    app.session_state["network tab"] = label
    app.run()
    assert not app.exception


def words(app):
    return " ".join(item.value for item in [*app.markdown, *app.caption, *app.info, *app.error])


def metrics(app):
    return {metric.label: metric.value for metric in app.metric}


def rules(app):
    return [one.label for one in app.button if (one.key or "").startswith("rule ")]


def total(study, network):
    return bn.score_network(study.dataset(), network, "auto")["score"].sum()


def test_the_score_table_has_each_node_and_totals(open_page, tiered):
    app = open_page("network", tiered)
    table = app.table[0].value.set_index("Node")
    assert list(table.index) == ["age", "smoker", "visits", "diet", "Total"]
    assert list(table.loc["visits"])[:2] == ["Poisson", "age, smoker"]
    assert table.loc["Total", "Parameters"] == 2 + 2 + 3 + 2
    assert table.loc["Total", "Score"] == pytest.approx(tiered.run.result.score)
    assert "Proved best" in words(app)
    assert "parent limit" not in words(app)


def test_a_node_shows_the_effects_that_the_effects_page_gives(open_page, tiered):
    app = open_page("network", tiered)
    app.selectbox(key="picked").set_value("smoker").run()
    shown = " ".join(text.value for text in app.main.markdown).replace("\N{NO-BREAK SPACE}", " ")
    table = paper_table(tiered.estimate_effects(tiered.run).effects).set_index(
        ["Outcome", "Parent"]
    )
    assert table["Effect (95% interval)"]["smoker (yes vs no)", "age"] in shown


def test_a_node_shows_its_model_blanket_and_runners_up(open_page, tiered):
    app = open_page("network", tiered)
    pick(app, "smoker")
    assert app.code[0].value == "smoker ~ age"
    assert "**Markov blanket:** age, visits" in words(app)
    assert set(app.table[0].value["Parents"]) == {"− age", r"\+ diet", "− age  \n\\+ diet"}


@pytest.mark.parametrize(
    ("label", "present"),
    [("Forbid both ways", []), ("Require", [ARC]), ("Require the reverse", [ARC[::-1]])],
)
def test_a_rule_on_an_arc_relearns_and_can_be_undone(open_page, study, label, present):
    study.edit(constraints=bn.Constraints(whitelist=[("age", "visits")], no_parents=["age"]))
    first = study.learn()
    app = open_page("network", study)
    pick(app, ARC)
    press(app, label)
    assert study.run is not first
    assert study.is_current(study.run)
    assert [arc for arc in study.run.result.network.arcs if set(arc) == set(ARC)] == present
    press(app, "Undo")
    assert study.run is first
    assert study.is_current(first)
    assert len(study.runs) == 2


def test_undo_spares_constraints_that_were_changed_since(open_page, tiered):
    first = tiered.run
    app = open_page("network", tiered)
    pick(app, ARC)
    press(app, "Forbid")
    assert ARC not in tiered.run.result.network.arcs
    tiered.edit(constraints=bn.Constraints(no_parents=["diet"]))
    press(app, "Undo")
    assert tiered.run is first
    assert tiered.analysis.constraints.no_parents == ("diet",)


def test_no_rule_is_offered_that_contradicts_the_tiers(open_page, tiered):
    app = open_page("network", tiered)
    pick(app, ARC)
    assert "earlier tier" in words(app)
    assert rules(app) == ["Forbid", "Require"]


def test_the_score_is_related_to_bic(open_page, tiered):
    for name in "auto", "bic":
        tiered.edit(score=name)
        result = tiered.learn().result
        bic = result.node_table["bic"].sum()
        prior = f", less {-result.score - bic / 2:.2f} for the prior" if name == "auto" else "."
        said = words(open_page("network", tiered))
        assert f"{result.score:,.2f}, is −½ × the BIC of {bic:,.2f}{prior}" in said


def test_an_earlier_run_is_not_called_out_of_date(open_page, tiered):
    first = tiered.run
    tiered.edit(score="aic")
    tiered.learn()
    tiered.show(first)
    app = open_page("network", tiered)
    assert "earlier run" in words(app)
    assert not app.warning
    assert "Earlier run" in app.sidebar.markdown[0].value
    press(app, "Use its settings")
    assert tiered.is_current(first)


def test_no_runner_up_closes_a_cycle(open_page, study):
    study.edit(constraints=bn.Constraints(whitelist=[("age", "smoker"), ARC]))
    study.learn()
    app = open_page("network", study)
    pick(app, "age")
    assert list(app.table[0].value["Parents"]) == [r"\+ diet"]


def test_each_new_family_has_its_model_and_measure_and_the_design_settles_directions(open_page):
    rng = np.random.default_rng(0)
    x, noise = rng.uniform(-2, 2, 600), rng.normal(size=600)
    time = rng.exponential(np.exp(-x))
    table = {
        "x": x,
        "crp": np.exp(x**2 + noise / 2),
        "drinks": (rng.logistic(size=600) < x) * np.exp(x + rng.normal(size=600)),
        "health": np.digitize(2 * x + rng.logistic(size=600), [-2, 0, 2]),
        "years": np.minimum(time, 2),
        "died": (time < 2).astype(int),
    }
    families = {"x": "gaussian", "crp": "lognormal", "drinks": "two_part", "health": "ordinal"}
    variables = Variables(families=families, follow_up={"died": ("years",)})
    study = Study.of(pd.DataFrame(table), "cohort.csv", Analysis(variables))
    nodes = study.dataset().nodes
    study.add(bn.Network(nodes, [("x", node) for node in nodes if node != "x"]))
    app = open_page("network", study)
    for name, formula, *phrases in [
        ("crp", "log(crp) ~ curve(x)", "Ratio of geometric means", "curved"),
        ("drinks", "drinks ~ x", "Odds ratio", "Ratio of geometric means"),
        ("health", "health ~ x", "Proportional odds ratio"),
        ("died", "Surv(years, died) ~ x", "Cox", "Hazard ratio"),
    ]:
        pick(app, name)
        assert app.code[0].value == formula
        assert all(phrase in words(app) for phrase in phrases)
    pick(app, ("x", "died"))
    assert "a time to event is never a parent" in words(app)
    assert rules(app) == ["Forbid", "Require"]
    open_tab(app, "Equivalence class")
    assert "**4 networks**" in words(app)  # Any node but "died" can be the root.


def test_only_a_large_network_has_a_focus_and_a_slider(open_page, tiered):
    assert not open_page("network", tiered).slider
    names = [f"v{number}" for number in range(30)]
    walk = np.random.default_rng(0).normal(size=(200, 30)).cumsum(axis=1)
    study = Study.of(pd.DataFrame(walk, columns=names), "wide.csv")
    study.add(bn.Network(names, pairwise(names)))
    app = open_page("network", study)
    pick(app, "v5")
    press(app, "Focus on it")
    control(app, "focus steps").set_value(2).run()
    assert app.slider[0].max == 4
    app.slider[0].set_value(3).run()
    assert study.view == bn.View("v5", steps=2, strongest=3)
    assert len(app.selectbox(key="picked").options) == 30 + 3
    study.arrange_view({"v5": (1, 2)})
    assert (study.view.layout, study.layout) == ({"v5": (1, 2)}, {})
    press(app, "Show all")
    assert app.slider[0].value == 29


def test_edits_make_one_new_run_and_undo_retraces_them(open_page, tiered):
    learned = tiered.run
    app = open_page("network", tiered)
    edit(app, "add", "diet", "visits")
    edit(app, "remove", "age", "visits")
    expected = bn.Network.from_modelstring("[age][diet][smoker|age][visits|diet:smoker]")
    assert tiered.run.result.network == expected
    assert metrics(app)["Score (higher is better)"] == f"{total(tiered, expected):,.2f}"
    assert "Proved best" not in words(app)
    assert [run.label for run in tiered.runs] == ["Run 1", "Run 2, edited"]

    app = open_page("network", like=app)
    press(app, "Undo")
    assert tiered.run.result.network == learned.result.network.changed(add=[("diet", "visits")])
    press(app, "Undo")
    assert tiered.runs == (learned,) == (tiered.run,)
    assert "Undo" not in [button.label for button in app.button]


def test_an_edit_that_closes_a_cycle_is_refused(open_page, tiered):
    app = open_page("network", tiered)
    edit(app, "reverse", "age", "visits")
    assert "cycle" in app.error[0].value
    assert len(tiered.runs) == 1


def test_runs_with_other_scores_are_compared_on_one_scale(open_page, tiered):
    first = tiered.run
    tiered.edit(score="loglik")
    second = tiered.learn()
    app = open_page("network", tiered)
    app.selectbox(key="run on show").set_value(first.number).run()
    assert tiered.run is first
    open_tab(app, "Compare")
    difference = first.result.score - total(tiered, second.result.network)
    assert metrics(app)["Score difference"] == f"{difference:+,.2f}"
    assert metrics(app)["Arcs that differ"] == "3"


def test_comparison_with_the_users_own_network(open_page, tiered):
    app = open_page("network", tiered)
    open_tab(app, "Compare")
    app.text_area(key="own-text").set_value("smoker -> age\nsmoker -> visits\ndiet -> age")
    open_tab(app, "Compare")
    assert app.dataframe[0].value.to_numpy().tolist() == [
        ["Extra", "age", "visits"],
        ["Missing", "diet", "age"],
        ["Reversed", "age", "smoker"],
    ]
    assert metrics(app)["Structural Hamming distance"] == "3"


def test_an_imputed_run_is_compared_with_its_complete_rows(open_page, table):
    table["visits"] = table["visits"].mask(table.index % 3 == 0)
    study = Study.of(table, "gaps.csv", Analysis(Variables(families={"visits": "poisson"})))
    run = study.learn()
    app = open_page("network", study)
    assert "Gaps were imputed" in words(app)
    open_tab(app, "Compare")
    differences = bn.compare(run.result.network, run.complete_rows).edits
    assert metrics(app)["Arcs that differ"] == str(differences)


def test_the_parent_limit_is_pointed_out_swept_and_raised(open_page, tiered):
    tiered.edit(constraints=replace(tiered.analysis.constraints, max_parents=1))
    tiered.learn()
    app = open_page("network", tiered)
    assert '"visits" are at the parent limit' in words(app)
    for label in ("Sweep the parent limit", "Learn again with a limit of 2"):
        open_tab(app, "Parent limit")
        app.session_state["network tab"] = "Parent limit"
        press(app, label)
    open_tab(app, "Parent limit")
    assert "flat from 2 parents" in words(app)
    assert tiered.run.result.network.parents("visits") == ("age", "smoker")


def test_the_sweep_stops_at_the_highest_limit_and_any_limit_can_be_adopted(open_page, tiered):
    first = tiered.run
    tiered.edit(score="aic")
    tiered.learn()
    tiered.show(first)
    app = open_page("network", tiered)
    open_tab(app, "Parent limit")
    app.number_input(key="highest limit").set_value(2)
    button(app, "Sweep the parent limit").click()
    open_tab(app, "Parent limit")
    assert control(app, "swept limit").options == ["1", "2"]
    control(app, "swept limit").set_value(1)
    open_tab(app, "Parent limit")
    press(app, "Learn again with a limit of 1")
    assert (tiered.run.analysis.score, tiered.run.analysis.constraints.default_limit) == ("auto", 1)


def test_the_runs_are_listed_and_deleted_and_a_broken_rule_is_flagged(open_page, tiered):
    app = open_page("network", tiered)
    edit(app, "reverse", *ARC)
    assert "earlier tier" in app.warning[0].value
    open_tab(app, "Runs")
    assert app.dataframe[0].value[
        ["Origin", "Scored by", "Limit", "Constraints"]
    ].to_numpy().tolist() == [
        ["Learned, proved best", "BIC with a sparsity prior", "none", "3 tiers"],
        ["Edited by hand", "BIC with a sparsity prior", "none", "3 tiers (not kept)"],
    ]
    press(app, "Delete")
    assert [run.label for run in tiered.runs] == ["Run 1"] == [tiered.run.label]


def test_quick_edits_wait_their_turn_and_undo_takes_back_the_last(open_page, tiered, slow):
    released, app = slow("edit_network"), open_page("network", tiered)
    for parent, child in tiered.run.result.network.arcs[:2]:
        edit(app, "remove", parent, child)
    released.set()
    assert app.visitor.jobs[-1].ended.wait(60)
    assert (len(tiered.runs), len(tiered.run.result.network.arcs)) == (2, 1)
    released.clear()
    edit(app.run(), "remove", *tiered.run.result.network.arcs[0])
    press(app, "Undo")
    assert app.visitor.jobs[-1].ended.wait(60)
    assert len(tiered.run.result.network.arcs) == 1


def test_the_equivalence_class_with_and_without_constraints(open_page, tiered):
    app = open_page("network", tiered)
    open_tab(app, "Equivalence class")
    assert "every direction is decided" in words(app)
    app.toggle(key="class keeps constraints").set_value(False)
    open_tab(app, "Equivalence class")
    assert "**6 networks**" in words(app)


def test_a_project_without_its_data_can_be_explored(open_page, tiered):
    tiered.edit(score="aic")
    tiered.learn()
    tiered.release_rows()
    app = open_page("network", tiered)
    assert len(app.table[0].value) == 5
    for choice in ("visits", ARC):
        pick(app, choice)
        assert "needs the data" in words(app)
    assert "Forbid" not in [button.label for button in app.button]
    for tab in ("Arcs", "Runs", "Parent limit", "Equivalence class", "Compare"):
        open_tab(app, tab)
    assert "Structural Hamming distance" in metrics(app)
    assert "No score difference" in words(app)


def test_independent_columns_are_shown_with_a_sentence(open_page, table):
    shuffled = table.apply(
        lambda column: column.sample(frac=1, random_state=len(column.name)).array
    )
    study = Study.of(shuffled[["age", "smoker", "diet"]], "noise.csv")
    study.learn()
    app = open_page("network", study)
    assert "no arc" in words(app).lower()
    assert app.selectbox(key="picked").options == ["age", "diet", "smoker"]
    for tab in ("Parent limit", "Equivalence class", "Compare"):
        open_tab(app, tab)


def test_a_large_model_is_fitted_in_a_job_and_only_once(open_page, tiered, monkeypatch):
    monkeypatch.setattr(node, "_QUICK", 0)
    app = open_page("network", tiered)
    pick(app, "visits")
    (job,) = app.visitor.jobs
    assert "Count ratio" in words(app)
    app.run()
    assert app.visitor.jobs == [job]
    tiered.forget_fits()  # As after Cancel, it does not start again by itself.
    app.run()
    assert "Count ratio" not in words(app)
    press(app, "Work out its details")
    assert "Count ratio" in words(app)
