import math
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest

from bnengine import Network
from bnengine.families import FAMILIES
from bnengine.search.result import Result
from bnengine.share.drawing import THICKEST, THINNEST, ArcStyle, draw, draw_comparison, draw_result
from bnengine.share.drawing.labels import label_size
from bnengine.share.drawing.shapes import LOOKS, wrap
from tests.share.drawing.pictures import AWKWARD, random_network


def apart(centre, size, other_centre, other_size):
    return (abs(np.subtract(centre, other_centre)) >= np.add(size, other_size) / 2).any(axis=-1)


def assert_legible(drawing):
    """No node touches another, and each arc joins its two nodes and touches no other."""
    for first, second in combinations(drawing.nodes, 2):
        assert apart(first.centre, first.size, second.centre, second.size)
    for arc, path, _, _ in drawing.arcs:
        points = np.vstack([np.linspace(*ends, 40) for ends in pairwise(path)])
        for node in drawing.nodes:
            if node.name in arc:
                end = path[0] if node.name == arc[0] else path[-1]
                assert not apart(end, (6, 6), node.centre, node.size)
            else:
                assert apart(points, (0, 0), node.centre, node.size).all(), (arc, node.name)


@pytest.mark.parametrize(("size", "seeds"), [(3, 5), (15, 12), (60, 2), (AWKWARD, 4)])
def test_no_arc_runs_behind_a_node(size, seeds):
    for seed in range(seeds):
        assert_legible(draw(*random_network(size, seed)))


@pytest.mark.parametrize("moved", [1, 4, 15])
def test_nor_after_nodes_are_dropped_anywhere_even_on_each_other(moved):
    for seed in range(8):
        rng = random.Random(seed)
        network, families = random_network(15, seed)
        layout = draw(network, families).positions if seed % 2 else {}
        for name in rng.sample(network.nodes, moved):
            layout[name] = rng.randrange(600), -rng.randrange(400)
        drawing = draw(network, families, layout=layout)
        assert_legible(drawing)
        assert draw(network, families, layout=drawing.positions).positions == drawing.positions


def test_nor_in_a_large_network_after_a_drag():
    network, families = random_network(60)
    layout = draw(network, families).positions | dict.fromkeys(network.nodes[:3], (300, -500))
    assert_legible(draw(network, families, layout=layout))


def test_a_crowd_fits_a_screen_with_neighbours_close_and_without_graphviz(monkeypatch):
    monkeypatch.setattr("pygraphviz.AGraph", None)
    network, families = random_network([f"v{number}" for number in range(150)])
    drawing = draw(network, families, dict.fromkeys(network.arcs, ArcStyle("50%")))
    left, top, right, bottom = drawing.bounds
    assert 1 < (right - left) / (bottom - top) < 2
    places, nodes = drawing.positions, {node.name: node for node in drawing.nodes}
    joined, anyhow = (
        np.mean([math.dist(places[a], places[b]) for a, b in pairs])
        for pairs in (network.arcs, combinations(places, 2))
    )
    assert joined < anyhow / 2
    for (_, child), path, _, style in drawing.arcs:
        assert not apart(path[-1], (6, 6), nodes[child].centre, nodes[child].size)
        assert not style.label
    dragged = draw(network, families, layout=places | {"v1": places["v2"]})
    for first, second in combinations(dragged.nodes, 2):
        assert apart(first.centre, first.size, second.centre, second.size)


@pytest.mark.parametrize("size", [15, 60])
def test_a_scaffold_holds_the_nodes_whatever_arcs_are_drawn(size):
    network, families = random_network(size)
    other = Network(network.nodes, pairwise(random.Random(0).sample(network.nodes, size)))
    turned = Network(network.nodes, [arc[::-1] for arc in network.arcs])
    for shown in other, turned:
        labels = dict.fromkeys(shown.arcs, ArcStyle("50%"))
        drawing = draw(shown, families, labels, scaffold=network.arcs)
        assert drawing.positions == draw(network, families).positions
        assert_legible(drawing)


def test_a_moved_node_stays_where_it_was_put_and_the_rest_do_not_stir():
    network, families = random_network(15)
    layout = draw(network, families).positions | {network.nodes[3]: (-400.0, 33.0)}
    assert draw(network, families, layout=layout | {"gone": (0, 0)}).positions == layout


def test_parents_stand_in_earlier_layers():
    network, families = random_network(15)
    places = draw(network, families).positions
    steps = np.array([np.subtract(places[child], places[parent]) for parent, child in network.arcs])
    assert (steps > 0).all(axis=0).any()


def test_the_picture_depends_on_neither_node_order_nor_threads():
    cases = [random_network(12, seed) for seed in range(100, 140)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda case: draw(*case), cases))
    for (network, families), drawing in zip(cases, together, strict=True):
        assert draw(Network(network.nodes[::-1], network.arcs), families) == drawing


@pytest.mark.parametrize("count", [0, 1, 3, 60])
def test_nodes_without_arcs_are_drawn_in_a_compact_block(count):
    drawing = draw(Network([f"v{number}" for number in range(count)]), {})
    assert len(drawing.nodes) == count
    assert_legible(drawing)
    assert drawing.bounds[2] - drawing.bounds[0] < 800


@pytest.mark.parametrize("name", [*AWKWARD, "x" * 200, "a_" * 40, "two\nlines", "体重" * 20])
def test_names_are_wrapped_whole(name):
    lines = wrap(name)
    assert "".join("".join(lines).split()) == "".join(name.split())
    assert max(map(len, lines)) <= 41


def test_each_family_has_a_shape_and_a_colour_of_its_own():
    assert set(LOOKS) == set(FAMILIES)
    assert len({look.colour for look in LOOKS.values()}) == len(LOOKS)
    assert len({look.outline(80, 34) for look in LOOKS.values()}) == len(LOOKS)


def test_labels_hide_no_node_and_no_other_label():
    network = Network.from_modelstring("[age][sex][smoker|age:sex][bmi|age:smoker][death|age:bmi]")
    drawing = draw(network, {}, dict.fromkeys(network.arcs, ArcStyle("OR 2.31")))
    boxes = [(arc.label_at, label_size("OR 2.31")) for arc in drawing.arcs]
    boxes += [(node.centre, node.size) for node in drawing.nodes]
    assert all(apart(*first, *second) for first, second in combinations(boxes, 2))


def test_a_result_shows_strength_direction_and_requirement_within_bounded_widths():
    arcs = pd.DataFrame(
        [
            ("A", "B", False, True, -3e7),
            ("B", "C", False, False, -0.01),
            ("C", "D", True, False, 4.0),
            ("D", "E", False, False, np.nan),
            ("E", "F", False, False, -20.0),
        ],
        columns=["parent", "child", "required", "undecided", "on_removal"],
    )
    nodes = pd.DataFrame({"family": "gaussian"}, index=list("ABCDEF"))
    network = Network("ABCDEF", pairwise("ABCDEF"))
    drawing = draw_result(Result(network, 0, True, "", nodes, arcs, arcs[:0], arcs[:0], 9))
    huge, weak, required, unknown, middling = (arc.style for arc in drawing.arcs)
    assert THICKEST == huge.width > middling.width > weak.width >= THINNEST >= 1
    assert required.width == unknown.width == THINNEST
    assert [arc.arc for arc in drawing.arcs if arc.style.dashed] == [("A", "B")]
    assert [arc.arc for arc in drawing.arcs if arc.style.marked] == [("C", "D")]
    assert {"Direction undecided", "Required"} < set(drawing.legend)
    assert "nan" not in unknown.tooltip


def test_an_overlay_may_hold_a_cycle_and_its_kinds_differ_without_colour():
    ours = Network.from_modelstring("[A][B|A][C|B][D|A]")
    theirs = Network.from_modelstring("[C][D][A|C:D][B|A][E]")
    drawing = draw_comparison(ours, theirs, {})
    assert_legible(drawing)
    assert {"".join(arc.arc): arc.style.tooltip for arc in drawing.arcs} == {
        "AB": "Shared",
        "BC": "Extra",
        "CA": "Missing",
        "AD": "Reversed",
    }
    assert len({(s.dashed, s.dotted, s.width > 3) for s in drawing.legend.values()}) == 4
    assert len(drawing.nodes) == 5


def test_arcs_that_pass_the_same_node_do_not_merge():
    layout = {
        "A": (0, 0),
        "B": (0, 90),
        "a wide obstacle": (-20, 220),
        "C": (0, 350),
        "D": (0, 440),
    }
    drawing = draw(Network(layout, [("A", "D"), ("B", "C")]), {}, layout=layout)
    first, second = (np.interp(220, *np.transpose(arc.path)[::-1]) for arc in drawing.arcs)
    assert abs(first - second) > 5
