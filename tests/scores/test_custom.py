import math
from collections import Counter

import pandas as pd
import pytest

import bnengine as bn
from bnengine.scores.registry import all_scores, load_scores
from tests.awkward import FAMILIES, mixed, mixed_frame

TWO = bn.Constraints(max_parents=2)


@pytest.mark.parametrize("search", ["exact", "hill-climbing", "tabu", "annealing", "auto"])
def test_a_function_that_calls_a_built_in_score_replicates_it_with_one_call_a_set(search):
    calls = Counter()

    def fun(node, parents, data, args):
        calls[node, frozenset(parents)] += 1
        return bn.local_score(data, node, parents, args["name"])

    result = bn.learn(mixed(0), TWO, bn.CustomScore(fun, {"name": "aic"}), search)
    assert result.score == pytest.approx(bn.learn(mixed(0), TWO, "aic", search).score)
    assert max(calls.values()) == 1


@pytest.mark.parametrize("answer", [math.nan, math.inf, None, "3", True, [1.0], KeyError("x")])
def test_a_bad_answer_is_reported_with_its_node_and_parents(answer):
    def fun(node, parents, data, args):
        if (node, parents) != ("m", ["b", "g"]):
            return 0.0
        if isinstance(answer, Exception):
            raise answer
        return answer

    with pytest.raises(bn.InputError, match='"m" with parents "b" and "g"'):
        bn.learn(mixed(0), TWO, bn.CustomScore(fun), "exact")


def test_minus_infinity_forbids_a_set_but_not_its_supersets():
    def fun(node, parents, data, args):
        return -math.inf if len(parents) == 1 else len(parents) * (node == "h") - len(parents) / 9

    result = bn.learn(mixed(0), TWO, bn.CustomScore(fun), "exact")
    assert [child for _, child in result.network.arcs] == ["h", "h"]


def test_the_function_sees_repeated_rows_and_cannot_spoil_them():
    def fun(node, parents, data, args):
        total = data.g.abs().sum()
        data["g"] = 0.0
        return total

    frame = mixed_frame(0).assign(times=3)
    data = bn.Dataset(frame, FAMILIES, frequencies="times")
    table = bn.score_network(data, bn.Network(data.nodes), bn.CustomScore(fun))
    assert table.score.tolist() == pytest.approx([3 * frame.g.abs().sum()] * 7)


def test_scores_load_from_a_file_with_their_arguments(tmp_path):
    file = tmp_path / "mine.py"
    file.write_text(
        "import bnengine as bn\n"
        "flat = bn.CustomScore(lambda node, parents, data, args: args['each'], {'each': 1.0})\n"
    )
    load_scores(file)
    try:
        assert bn.local_score(mixed(0), "g", [], bn.get_score("flat", each=2.5)) == 2.5
    finally:
        del all_scores()["flat"]
    file.write_text("1 / 0")
    with pytest.raises(bn.InputError, match="ZeroDivisionError"):
        load_scores(file)


def test_a_formula_replicates_mdl():
    text = "loglik - (parameters * log(rows) + (1 + parents) * log(nodes)) / 2^1"
    typed = bn.learn(mixed(1), score=bn.get_score("formula", formula=text))
    pd.testing.assert_frame_equal(typed.node_table, bn.learn(mixed(1), score="mdl").node_table)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "loglik +",
        "loglik; rows",
        "aic",
        "loglik.sum()",
        "__import__('os')",
        "'a' * 10",
        "[loglik]",
        "log(loglik, rows)",
        "log",
        "loglik > 1",
        "1j",
        "None",
        "-" * 400 + "1",
        "log(-rows)",
        "9^9^9^9",
    ],
)
def test_a_formula_is_arithmetic_with_a_finite_answer_or_is_refused(text):
    with pytest.raises(bn.InputError, match="formula"):
        bn.local_score(mixed(1), "g", [], bn.get_score("formula", formula=text))


def test_unknown_scores_and_options_are_refused_with_the_choices():
    with pytest.raises(bn.InputError, match="bic-firth"):
        bn.get_score("BIC")
    with pytest.raises(bn.InputError, match='no option "iss"'):
        bn.get_score("bic", iss=2)
