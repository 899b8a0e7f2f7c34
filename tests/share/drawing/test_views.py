import networkx as nx
import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from bnengine import Network, View
from bnengine.cli import main
from bnengine.share.drawing import draw_result
from bnengine.share.drawing.effect_styles import draw_effects
from tests.share.drawing.pictures import random_network
from tests.share.drawing.test_figures import texts


@pytest.fixture(scope="module")
def chain():
    """a → b → c → d → e, each arc weaker than the last."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.normal(size=800)})
    for parent, child, slope in zip("abcd", "bcde", (3, 1.5, 0.7, 0.3), strict=True):
        table[child] = slope * table[parent] / table[parent].std() + rng.normal(size=800)
    return bn.learn(table, constraints=bn.Constraints(tiers=[[name] for name in table]))


def drawn(file):
    return "".join(sorted(text for text in texts(file.read_bytes()) if len(text) == 1))


@pytest.mark.parametrize("steps", [1, 2, 10**9])
def test_a_neighbourhood_is_networkxs_ego_graph(steps):
    network, _ = random_network(30)
    node = network.arcs[0][0]
    ego = nx.ego_graph(nx.DiGraph(network.arcs), node, steps, undirected=True)
    assert View(node, steps).part(network) == Network(ego.nodes, ego.edges)


def test_the_paths_between_two_are_those_without_a_collider_or_else_the_shortest():
    def has_collider(path):
        triples = zip(path, path[1:], path[2:], strict=False)
        return any({(a, b), (c, b)} <= set(network.arcs) for a, b, c in triples)

    for seed in range(60):
        network, _ = random_network(list("abcdefgh"), seed)
        graph = nx.DiGraph(network.arcs).to_undirected()
        graph.add_nodes_from(network.nodes)
        paths = list(nx.all_simple_paths(graph, "e", "h"))
        shortest = [path for path in paths if len(path) == min(map(len, paths))]
        wanted = [path for path in paths if not has_collider(path)] or shortest
        links = {frozenset(link) for path in wanted for link in nx.utils.pairwise(path)}
        for ends in ("e", "h"), ("h", "e"):
            assert set(map(frozenset, View(ends).part(network).arcs)) == links


def test_hiding_weak_arcs_moves_no_node_and_is_owned_up_to(chain):
    whole, strong = draw_result(chain), draw_result(chain, view=View(strongest=2))
    assert [arc.arc for arc in strong.arcs] == [("a", "b"), ("b", "c")]
    assert strong.positions == whole.positions
    assert [node.name for node in strong.nodes if node.style.faded] == ["d", "e"]
    assert "2 of 4 arcs" in strong.caption
    assert whole.caption == draw_result(chain, view=View("gone", strongest=4)).caption == ""


def test_a_thinned_crowd_is_laid_out_afresh_without_its_stranded_nodes(chain, monkeypatch):
    monkeypatch.setattr("bnengine.graph.view.MANY_ARCS", 3)
    drawing = draw_result(chain, {"a": (900, 900)}, view=View(strongest=2))
    assert list(drawing.positions) == ["a", "b", "c"]
    assert drawing.positions["a"] != (900, 900)


def test_figures_the_report_and_the_project_keep_the_view(chain, tmp_path):
    view = View("b", layout={"b": (5.0, 300.0)})
    bn.save(chain, tmp_path / "study.bnproject", view=view)
    study = bn.open_project(tmp_path / "study.bnproject")
    assert study.view == view
    for name, choice in ("part.svg", None), ("whole.svg", View()), ("report.html", None):
        bn.save(study, tmp_path / name, view=choice)
    assert (drawn(tmp_path / "part.svg"), drawn(tmp_path / "whole.svg")) == ("abc", "abcde")
    for name in "part.svg", "report.html":
        assert "(2 of 4 arcs): within 1 step of b." in (tmp_path / name).read_text("utf-8")
    with pytest.raises(bn.InputError, match='no node "z"'):
        bn.save(chain, tmp_path / "part.svg", view=View("z"))


def test_the_command_draws_a_view_and_refuses_one_that_cannot_be(chain, tmp_path, capsys):
    chain.problem.data.table.to_csv(tmp_path / "chain.csv", index=False)
    command = ["learn", str(tmp_path / "chain.csv"), "--out", str(tmp_path / "part.svg")]
    assert main([*command, "--focus", "b", "--focus", "d"]) == 0
    assert drawn(tmp_path / "part.svg") == "bcd"
    for options in ["--focus", "z"], ["--strongest", "0"], ["--focus-steps", "2"]:
        assert main([*command, *options]) == 2
    assert "Traceback" not in capsys.readouterr().err


def test_a_curve_has_no_slope_and_an_interaction_and_a_two_part_node_have_their_own_lines():
    rng = np.random.default_rng(0)
    age, dose, noise = rng.normal(size=(3, 1500))
    male = rng.random(1500) < 0.5
    table = pd.DataFrame({"age": age, "dose": dose, "sex": np.where(male, "m", "f")})
    table["y"] = age**2 + np.where(male, 2, -1) * dose + noise / 5
    table["drinks"] = (rng.logistic(size=1500) < dose) * np.exp(rng.normal(size=1500) / 4 - dose)
    data = bn.Dataset(
        table,
        {"y": "gaussian", "drinks": "two_part"},
        curves=["age"],
        interactions=[("dose", "sex")],
    )
    network = Network.from_modelstring("[age][dose][sex][y|age:dose:sex][drinks|dose]")
    effects = bn.effects_table(bn.fit_network(data, network))
    drawing = draw_effects(bn.assess(bn.learn(data).problem, network), effects)
    labels = {arc.arc: arc.style.label.split() for arc in drawing.arcs}
    assert labels["age", "y"] == ["curved"]
    measure, low, _, high, *by = labels["dose", "y"]
    assert (measure, by) == ("MD", ["by", "sex"])
    assert [float(low.replace("−", "-")), float(high)] == pytest.approx([-1, 2], abs=0.05)
    assert labels["dose", "drinks"][::2] == ["OR", "GMR"]
    assert {"Curved: no one slope", "Raises and lowers"} <= set(drawing.legend)


def test_a_curved_arc_is_called_so_under_separation_too():
    age = np.linspace(-2, 2, 200)
    data = bn.Dataset(pd.DataFrame({"age": age, "ill": abs(age) > 1}), curves=["age"])
    network = Network.from_modelstring("[age][ill|age]")
    effects = bn.effects_table(bn.fit_network(data, network))
    assert all("separation" in note for note in effects["note"])
    (arc,) = draw_effects(bn.assess(bn.learn(data).problem, network), effects).arcs
    assert arc.style.label == "curved"
