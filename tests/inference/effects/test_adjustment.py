"""What a total effect adjusts for."""

import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from benchmarks.truth.confounding import confounded
from tests.inference.known import total

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(RNG.normal(size=(600, 5)), columns=["a", "b", "m", "x", "y"])
FRAME["x"] += 0.7 * FRAME["a"]
FRAME["m"] += FRAME["x"]
FRAME["y"] += FRAME["a"] + FRAME["m"]


def ask(model, **options):
    network = bn.Network.from_modelstring(model) if isinstance(model, str) else model
    data = bn.Dataset(FRAME[list(network.nodes)])
    return bn.total_effect(bn.fit_network(data, network), "x", "y", 0, 1, **options)


def test_what_may_precede_the_exposure_is_adjusted_for_though_it_has_no_arc():
    answer = ask("[a][b][x][m|x][y|m]")
    assert answer.adjusted_for == ("a", "b")
    effects = answer.comparison.set_index("model")["effect"]
    assert effects["network-based"] == pytest.approx(effects["crude"])
    assert abs(effects["adjusted"] - 1) < 0.2 < effects["crude"] - 1


def test_a_later_tier_is_not_adjusted_for_though_it_has_no_arc():
    rules = bn.Constraints(tiers=[["a"], ["x"], ["m"], ["y"]])
    answer = ask("[a][b][x][m][y|m]", constraints=rules)
    assert answer.adjusted_for == ("a", "b")
    assert "after the exposure" in answer.reasons.set_index("variable").loc["m", "reason"]


def test_an_open_direction_between_confounder_and_mediator_gives_both():
    answer = ask("[a][x|a][y|a:x]")
    other = answer.alternatives.iloc[0]
    assert (other["source"], other["drop"]) == ("direction", "a")
    assert other["effect"] == pytest.approx(answer.comparison["effect"][0])
    assert "does not adjust for a" in answer.notes[0]
    settled = ask("[a][x|a][y|a:x]", constraints=bn.Constraints(tiers=[["a"], ["x"], ["y"]]))
    assert settled.alternatives.empty


def test_the_bootstraps_networks_give_a_spread():
    result = bn.learn(bn.Dataset(FRAME))
    answer = ask(result.network, support=bn.bootstrap(result, 8))
    assert answer.alternatives["share"].sum() == pytest.approx(1)


def test_a_confounder_that_cannot_be_adjusted_for_leaves_no_number():
    answer = ask("[a][x|a][y|a:x]", unavailable=["a"])
    assert answer.table["effect"].isna().all()
    assert 'Without "a", no set' in answer.notes[0]
    assert ask("[a][b][x|a][y|a:x]", unavailable=["b"]).adjusted_for == ("a",)


def test_unmeasured_causes_are_respected():
    def diagram(arcs):
        text = f"dag {{ u [latent] v [latent] a b x y x -> y {arcs} }}"
        return bn.read_network(text, nodes=list("abxy"))

    assert ask(diagram("u -> x u -> y")).table["effect"].isna().all()
    collider = ask(diagram("u -> x u -> b v -> b v -> y"))
    assert collider.adjusted_for == ("a",)
    assert "open a path" in collider.reasons.set_index("variable").loc["b", "reason"]


def test_an_outcome_that_comes_first_has_no_effect_and_a_note():
    answer = ask("[a][y][x|a:y]")
    assert (answer.has_path, answer.table["effect"][0]) == (False, 0)
    assert "No causal path" in answer.notes[0]


def test_a_direction_that_was_only_learned_gives_way_to_the_question():
    answer = ask("[b][y][a|b:y][x|a]", constraints=bn.Constraints())
    assert (answer.adjusted_for, answer.table["effect"][0]) == (("b", "a"), pytest.approx(1, 0.2))
    assert "takes the exposure to come first" in answer.notes[-1]
    assert not ask("[y][x|y]", constraints=bn.Constraints(tiers=[["y"], ["x"]])).has_path


def test_age_is_no_effect_of_sex_whichever_way_their_arc_points():
    frame = FRAME.assign(sex=FRAME["x"] > 0, age=50 + 10 * FRAME["a"])[["sex", "age", "y"]]
    network = bn.Network.from_modelstring("[sex][age|sex][y|age:sex]")
    answer = bn.total_effect(bn.fit_network(bn.Dataset(frame), network), "sex", "y")
    assert (answer.adjusted_for, answer.alternatives.empty, answer.notes) == (("age",), True, ())


def test_few_rows_keep_the_strongest_confounders():
    frame = confounded("many", "mean", 50, 0, "numeric")
    frame[["x", "y"]] += 2 * frame[["c7"]].to_numpy()
    answer = total(frame)
    assert "c7" in answer.adjusted_for
    assert len(answer.adjusted_for) <= 10
    assert any("too few rows" in note for note in answer.notes)
