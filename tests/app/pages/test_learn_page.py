from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from bnengine.scores.priors import StructurePrior
from bnengine.scores.registry import all_scores, load_scores
from bnengine.scores.titles import score_title
from bnengine.study.analysis import Analysis
from bnengine.study.study import Study
from tests.app.controls import button, click, control


def text(app):
    return "\n".join(element.value for element in [*app.markdown, *app.caption])


def test_the_defaults_learn_the_librarys_network_and_show_it(open_page, study):
    app = open_page("learn", study)
    assert "**25 models**" in text(app)  # 2³ parent sets for each node but age, which comes first.
    assert "Recommended" in app.radio("score").options[0]
    button(app, "Learn").click().run()
    assert app.title[0].value == "Network"
    assert study.run.result.network == bn.learn(study.dataset()).network


def test_the_first_tier_is_stated_and_can_be_removed_and_restored(open_page, study):
    app = open_page("learn", study)
    assert '"age" was put in a first tier' in text(app)
    assert "**32 models**" in text(click(app, "Remove the tier"))
    assert study.learn().constraints.tiers == ()
    click(app, "Use the suggested")
    assert study.learn().constraints.tiers[0] == ("age",)


def test_classic_is_one_click_there_and_one_back(open_page, study, table):
    app, before = open_page("learn", study), study.analysis
    control(app, "classic").set_value(True).run()
    data = bn.Dataset(table, study.dataset().families, curves="none", missing="complete")
    expected = bn.learn(data, bn.Constraints(max_parents=4), "bic")
    assert (study.learn().result.score, "first tier" in text(app)) == (expected.score, False)
    control(app, "classic").set_value(False).run()
    assert study.analysis == before


def test_classic_drops_suggested_tiers_that_came_along_with_a_rule(study):
    study.edit_rules(lambda rules: replace(rules, no_parents=["diet"]))
    before = study.analysis.constraints
    study.set_classic(True)
    assert before.tiers
    assert study.analysis.constraints == bn.Constraints(no_parents=["diet"], max_parents=4)
    study.set_classic(False)
    assert study.analysis.constraints == before


def test_every_score_is_either_offered_or_explained(open_page, study):
    app = open_page("learn", study)
    usual, others = " ".join(app.radio("score").options), app.selectbox("another score").options
    for name, score in all_scores().items():
        offered = f"**{(title := score_title(name))}**" in usual or title in others
        assert offered != bool(score.refusal(study.dataset()))
        assert offered or title in text(app)


def test_a_typed_formula_is_kept_even_while_wrong_and_then_used(open_page, study):
    study.set_classic(True)  # Otherwise AIC would choose other curves.
    app = open_page("learn", study)
    app.selectbox("another score").set_value("formula").run()
    app.text_input("formula formula").set_value("loglik - paramters").run()
    assert "cannot be read" in app.error[0].value
    assert button(app, "Learn").disabled
    app.text_input("formula formula").set_value("loglik - parameters").run()
    control(app, "score").set_value("bic").run()
    app.selectbox("another score").set_value("formula").run()
    button(app, "Learn").click().run()
    assert study.run.result.score == pytest.approx(bn.learn(study.dataset(), score="aic").score)


def test_a_score_from_a_file_appears_with_its_arguments(open_page, study, tmp_path):
    file = tmp_path / "mine.py"
    file.write_text(
        "import bnengine as bn\n"
        "def fun(node, parents, data, args): return args['bonus'] * len(parents)\n"
        "generous = bn.CustomScore(fun, {'bonus': 1.0})\n"
    )
    load_scores(file)
    try:
        app = open_page("learn", study)
        app.radio("score").set_value("generous").run()
        app.number_input("generous bonus").set_value(2.5).run()
        button(app, "Learn").click().run()
    finally:
        del all_scores()["generous"]
    assert study.run.result.score == 2.5 * 6


def test_search_settings_and_priors_reach_the_analysis(open_page, learned):
    app = open_page("learn", learned)
    app.selectbox("method").set_value("tabu").run()
    for key, value in {"max parents": 2, "restarts": 3, "seed": 7, "time_limit": 30.0}.items():
        app.number_input(key).set_value(value).run()
    button(app, "Start from Run 1").click().run()
    app.radio("prior kind").set_value("koivisto").run()
    app.selectbox("prior from").set_value("diet")
    app.selectbox("prior to").set_value("age").run()
    button(app, "Add").click().run()
    search = learned.analysis.search
    assert (search.method, search.restarts, search.seed, search.time_limit) == ("tabu", 3, 7, 30)
    assert search.start == learned.run.result.network
    assert learned.analysis.constraints.default_limit == 2
    assert learned.analysis.prior == StructurePrior("koivisto", [("diet", "age", 0.9)])


def test_a_time_limit_can_be_cleared(open_page, study):
    app = open_page("learn", study)
    app.number_input("time_limit").set_value(30.0).run()
    assert not app.number_input("time_limit").proto.HasField("default")  # It would come back.
    app.number_input("time_limit").set_value(None).run()
    assert study.analysis.search.time_limit is None


def test_an_exact_search_that_cannot_fit_is_refused_before_the_click(open_page):
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 35))).add_prefix("x")
    study = Study.of(wide, "wide", Analysis(constraints=bn.Constraints(max_parents=20)))
    app = open_page("learn", study)
    app.selectbox("method").set_value("exact").run()
    assert "parent limit" in app.error[0].value
    assert button(app, "Learn").disabled


def test_a_rare_outcome_is_pointed_out_before_the_run(open_page, study, table):
    study.load(table.assign(died=["yes"] * 2 + ["no"] * 298), "rare")
    assert any(
        "to check" in link.proto.label for link in open_page("learn", study).get("page_link")
    )


def test_the_evaluated_sets_can_be_searched_and_the_steps_are_listed(open_page, study):
    study.edit(score="bic")
    app = open_page("learn", study)
    app.selectbox("method").set_value("hill-climbing").run()
    study.learn()
    app.session_state["sets"] = app.session_state["steps"] = True
    app.session_state["sets node"], app.session_state["sets parents"] = "visits", "SMOK"
    sets, steps = (frame.value for frame in app.run().dataframe)
    assert set(sets["node"]) == {"visits"}
    assert sets["parents"].str.contains("smoker").all()
    expected = bn.local_score(study.dataset(), "visits", ["smoker"], "bic")
    assert sets.set_index("parents").loc["smoker", "score"] == pytest.approx(expected)
    assert steps["score"].iloc[-1] == pytest.approx(study.run.result.score)
