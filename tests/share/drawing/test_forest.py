import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from bnengine.inference.effects import effects_table, paper_table
from bnengine.share.drawing import BLUE, GREEN, ORANGE, PURPLE
from bnengine.share.drawing.effect_styles import draw_effects, draw_paths
from bnengine.share.forest import forest_plot
from tests.inference import known

SVG = "{http://www.w3.org/2000/svg}"


def texts(svg):
    return {text.text: text for text in ElementTree.fromstring(svg).iter(f"{SVG}text")}


def default_effects(result):
    return effects_table(bn.fit_network(result.problem.data, result.network))


@pytest.fixture(scope="module")
def result():
    data = bn.Dataset(known.TRUTH.simulate(1000), known.FAMILIES)
    return bn.learn(data, bn.Constraints(whitelist=known.NETWORK.arcs))


def test_every_row_is_plotted_in_every_format(result):
    effects = default_effects(result)
    assert set(paper_table(effects)["Effect (95% interval)"]) <= set(texts(forest_plot(effects)))
    assert forest_plot(effects, "pdf").startswith(b"%PDF")
    assert forest_plot(effects, "png").startswith(b"\x89PNG")
    assert "No arcs." in texts(forest_plot(effects[:0]))


def test_an_interval_ends_at_its_ticks(result):
    svg = forest_plot(default_effects(result)[:1].assign(effect=1.5, lower=0.5, upper=5.0))
    paths = ElementTree.fromstring(svg).iter(f"{SVG}path")
    line = next(path for path in paths if "stroke-width: 1.3" in path.get("style", ""))
    ends = list(map(float, line.get("d").split()[1::3]))
    assert ends == pytest.approx([float(texts(svg)[tick].get("x")) for tick in ("0.5", "5")], abs=1)


@pytest.mark.parametrize("upper", [1.0001, 1e5, 1e300, np.inf])
def test_any_ratio_has_a_readable_axis(result, upper):
    svg = forest_plot(default_effects(result)[:1].assign(effect=1.0, lower=1 / upper, upper=upper))
    ticks = [text for text in texts(svg) if re.fullmatch(r"[\d.,e+−]+", text)]
    assert 2 <= len(ticks) <= 9


def test_names_stay_text_and_inestimable_rows_stay_listed():
    names = ["<script>&amp;", r"a\nb\G $x^2$", "Größe"]
    x, y = np.random.default_rng(0).normal(size=(2, 40))
    data = bn.Dataset(pd.DataFrame(dict(zip(names, [x, 2 * x, y], strict=True))))
    shown = texts(forest_plot(effects_table(known.fit_star(data, names[2], names[:2]))))
    assert {f"{names[0]}, per unit", f"{names[1]}, per unit", names[2], "not estimable"} <= set(
        shown
    )


def test_arcs_are_coloured_by_sign(result):
    effects = default_effects(result)
    styles = {arc.arc: arc.style for arc in draw_effects(result, effects).arcs}
    assert styles["age", "smoker"].label.startswith("OR 1.6")
    assert (styles["age", "smoker"].colour, styles["smoker", "diet"].colour) == (ORANGE, PURPLE)
    assert {arc.style.colour for arc in draw_effects(result, effects.assign(effect=-1.0)).arcs} == {
        BLUE
    }


def test_paths_are_highlighted(result):
    styles = {arc.arc: arc.style for arc in draw_paths(result, "smoker", "visits").arcs}
    assert (styles["smoker", "visits"].colour, styles["age", "smoker"].colour) == (GREEN, ORANGE)
    assert styles["diet", "days"].faded
