import io
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from bnengine import InputError, Network
from bnengine.share.drawing import ORANGE, ArcStyle, NodeStyle, draw
from bnengine.share.figures import figure
from tests.share.drawing.pictures import AWKWARD, random_network


def texts(svg):
    return {
        text.text.replace("\xa0", " "): (float(text.get("x")), float(text.get("y")))
        for text in ElementTree.fromstring(svg).iterfind(".//{*}text")
    }


def test_names_labels_and_legend_are_text_in_the_svg():
    network, families = random_network(
        [*AWKWARD, "<table>", "ends in \\", "bell\x07", "$a$ or $b$"]
    )
    styles = {network.arcs[0]: ArcStyle("<i>OR</i> 2\\n")}
    badge = {"a:b": NodeStyle("exposure")}
    drawing = draw(network, families, styles, legend={"A & B": ArcStyle()}, node_styles=badge)
    lines = {line for node in drawing.nodes for line in node.lines}
    others = {"<i>OR</i> 2\\n", "exposure", "A & B", *drawing.families}
    assert set(texts(figure(drawing, "svg"))) == lines | others


def test_the_figure_keeps_the_users_arrangement():
    layout = {"A": (300, 200), "B": (0, 0), "C": (100, 400)}
    places = texts(figure(draw(Network("ABC", [("A", "B")]), {}, layout=layout)))
    for name in "AC":
        assert np.subtract(places[name], places["B"]) == pytest.approx(layout[name], abs=3)


def test_greyscale_has_no_colour_and_png_is_at_print_resolution():
    network, families = random_network(6)
    drawing = draw(network, families, dict.fromkeys(network.arcs, ArcStyle(colour=ORANGE)))
    for greyscale in (True, False):
        image = Image.open(io.BytesIO(figure(drawing, "png", greyscale)))
        pixels = np.asarray(image.convert("RGB"))
        assert (np.ptp(pixels, axis=2).max() == 0) == greyscale
        assert pixels.min() < 40
        assert image.width > 4 * (drawing.bounds[2] - drawing.bounds[0])


def test_a_sprawling_arrangement_gives_a_png_of_bounded_size():
    drawing = draw(Network("AB", [("A", "B")]), {}, layout={"A": (0, 0), "B": (30_000, 10)})
    image = Image.open(io.BytesIO(figure(drawing, "png")))
    assert image.width * image.height < 26e6
    assert image.width < 32_768


def test_pdf_embeds_its_font_and_other_formats_are_refused():
    drawing = draw(Network("ABC"), {})
    document = figure(drawing, "pdf")
    assert document.startswith(b"%PDF")
    assert b"/FontFile" in document
    with pytest.raises(InputError, match="svg, pdf, png"):
        figure(drawing, "gif")
