from dataclasses import replace

import pytest

from bnengine import Constraints, InputError
from bnengine.data.variables import Variables
from bnengine.graph import rules
from bnengine.share.exchange.constraints import write_constraints
from tests.app.controls import button, control


def add(app, kind, parents, children):
    app.multiselect(f"{kind} from").set_value(parents)
    app.multiselect(f"{kind} to").set_value(children).run()
    button(app, {"blacklist": "Forbid", "whitelist": "Require"}[kind]).click().run()


def upload(app, text):
    app.file_uploader[0].set_value(("rules.csv", text.encode(), "text/csv")).run()


def test_arcs_are_added_several_at_a_time_and_removed_by_a_click(open_page, study):
    app = open_page("constraints", study)
    add(app, "blacklist", ["visits", "age"], ["age", "diet"])
    expected = (("age", "diet"), ("visits", "age"), ("visits", "diet"))
    assert study.analysis.constraints.blacklist == expected
    assert "**7** of 12" in app.markdown[1].value  # Age is suggested to come first.
    app.pills("blacklist arcs").set_value(("age", "diet")).run()
    assert study.analysis.constraints.blacklist == expected[1:]


def test_a_contradiction_is_shown_at_once_and_changes_nothing(open_page, study):
    study.edit(constraints=(before := Constraints(whitelist=[("age", "smoker")])))
    app = open_page("constraints", study)
    add(app, "whitelist", ["smoker"], ["age"])
    assert "cycle" in app.error[0].value
    app.multiselect("uncaused").set_value(["smoker"]).run()
    assert 'nothing causes "smoker"' in app.error[0].value
    assert app.multiselect("uncaused").value == []
    assert study.analysis.constraints == before


def test_a_variable_moves_between_tiers_and_empty_tiers_close_up(open_page, study):
    app = open_page("constraints", study)
    app.multiselect("tier 0").set_value(["age"]).run()
    app.multiselect("tier 1").set_value(["smoker", "diet"]).run()
    app.multiselect("tier 2").set_value(["age"]).run()
    assert study.analysis.constraints.tiers == (("smoker", "diet"), ("age",))
    assert control(app, "tier 0").value == ["smoker", "diet"]


def test_rules_on_a_column_left_out_survive_other_edits(open_page, study):
    known = Constraints([("diet", "age")], tiers=[["age", "diet"]], no_parents=["diet"])
    study.edit(constraints=known, variables=Variables(exclude=("diet",)))
    app = open_page("constraints", study)
    app.multiselect("tier 0").set_value(["smoker"]).run()
    app.multiselect("uncaused").set_value(["age"]).run()
    assert study.analysis.constraints == Constraints(
        [("diet", "age")], tiers=[["smoker", "diet"]], no_parents=["age", "diet"]
    )


def test_the_grid_has_parents_in_rows_and_explains_what_a_tier_rules_out(open_page, study):
    study.edit(constraints=Constraints([("age", "diet")], tiers=[["age"], ["smoker"]]))
    grid = open_page("constraints", study).dataframe[0].value
    assert list(grid.loc["smoker"].isna()) == [True, True, False, False]
    assert list(grid.loc["age"].dropna()) == [False, False, True]
    with pytest.raises(InputError, match="earlier tier"):
        rules.with_tick(study.analysis.constraints, "blacklist", ("smoker", "age"), True)


def test_limits_leave_no_trace_once_taken_back():
    limited = rules.with_limit(rules.with_node_limit(Constraints(), "age", 0), 2)
    assert [limited.limit(node) for node in ("age", "diet")] == [0, 2]
    assert rules.with_node_limit(limited, "age", None) == Constraints(max_parents=2)


def test_resting_rules_are_shown_and_give_way_to_new_ones(open_page, study):
    known = Constraints([("diet", "visits")], [("diet", "age")])
    study.edit(constraints=known, variables=Variables(exclude=("diet",)))
    app = open_page("constraints", study)
    assert '"diet" → "age" is required' in app.main.markdown[-1].value
    app.multiselect("uncaused").set_value(["age"]).run()
    assert "gave way" in app.toast[0].value
    assert study.analysis.constraints == Constraints([("diet", "visits")], no_parents=["age"])
    button(app, "Undo the last change").click().run()
    assert study.analysis.constraints == known
    button(app, "Remove all constraints").click().run()
    upload(app, write_constraints(known).decode())
    button(app, "Replace the constraints").click().run()
    assert study.analysis.constraints == known


def test_uploads(open_page, study):
    app = open_page("constraints", study)
    upload(app, "rule,from,to,number\nno_parents,,age,\n")
    button(app, "Replace the constraints").click().run()
    upload(app, "from,to\nage,visits\n")
    button(app, "Require 1 arc").click().run()
    expected = Constraints(whitelist=[("age", "visits")], no_parents=["age"])
    assert study.analysis.constraints == expected
    upload(app, "from,to\nage,height\n")
    assert '"height"' in app.error[0].value


def test_arcs_within_a_tier_are_forbidden_by_one_tick(open_page, study):
    study.edit(constraints=Constraints(tiers=[["age", "diet"], ["smoker"]]))
    app = open_page("constraints", study)
    control(app, "within tier 0").check().run()
    assert study.analysis.constraints.blacklist == (("age", "diet"), ("diet", "age"))
    assert not app.pills
    control(app, "within tier 0").uncheck().run()
    assert not study.analysis.constraints.blacklist


def test_a_dag_comes_from_dagitty_and_is_required_or_tested(open_page, study):
    def use(element):
        app.session_state["constraints tab"] = "Draw your DAG"
        element.run()

    app = open_page("constraints", study)
    use(app)
    use(
        app.text_area("diagram-text").set_value("dag { u [latent]; age -> u -> diet; u -> visits }")
    )
    use(button(app, "Replace my DAG").click())
    assert study.analysis.diagram.arcs == (("age", "u"), ("u", "diet"), ("u", "visits"))
    assert '"u" [latent]' in app.code[0].value
    app.selectbox("diagram cause").set_value("diet")
    use(app.selectbox("diagram effect").set_value("age"))
    use(button(app, "Add the arc").click())
    assert "cycle" in app.error[0].value
    use(button(app, "Require its 2 arcs").click())
    assert study.analysis.constraints.whitelist == (("age", "diet"), ("age", "visits"))
    use(button(app, "Use and test").click())
    assert study.run.result.network.unmeasured == ("u",)
    assert study.run.checks.independences.failed


def test_an_exposure_that_passes_the_outcome_is_pointed_out(open_page, study):
    study.edit(variables=replace(study.analysis.variables, case_control="smoker"))
    app = open_page("constraints", study)
    assert not app.warning
    app.multiselect("tier 2").set_value(["diet"]).run()
    assert '"diet" cannot affect "smoker"' in app.warning[0].value
    button(app, "Put the outcomes last").click().run()
    assert study.analysis.constraints.tiers[-2:] == (("diet",), ("smoker",))
    assert not app.warning
