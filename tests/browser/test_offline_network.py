import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from bnengine import Network
from bnengine.share.drawing import ArcStyle, draw
from bnengine.share.interactive import to_html
from tests.browser import picture
from tests.share.drawing.pictures import AWKWARD, random_network

_INK = """{
    const canvas = view.stage.querySelector("canvas");
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    let dark = 0, light = 0;
    for (let at = 0; at < data.length; at += 4) {
        if (data[at + 3] < 250) continue;
        dark += data[at] + data[at + 1] + data[at + 2] < 60;
        light += data[at] + data[at + 1] + data[at + 2] > 720;
    }
    return { dark, light };
}"""


@pytest.fixture
def open_file(visit, tmp_path):
    """Opens HTML from disk, offline. Any other request, dialog or script error fails the test."""
    events = []

    def open_file(html):
        file = tmp_path / "network.html"
        file.write_text(html, "utf-8")
        page = visit("about:blank", offline=True)
        page.on("request", lambda request: request.url == file.as_uri() or events.append(request))
        page.on("dialog", lambda dialog: (events.append(dialog), dialog.dismiss()))
        page.on("pageerror", lambda error: events.append(error))
        page.goto(file.as_uri())
        return page

    yield open_file
    assert not events


def test_the_page_draws_requests_nothing_and_shows_names_as_text(open_file):
    network, families = random_network(AWKWARD)
    hostile = "</title></script><img src=x onerror=alert(1)>"
    drawing = draw(network, families, legend={hostile: ArcStyle()})
    page = open_file(to_html(drawing, hostile, pd.DataFrame({"Node": AWKWARD})))
    assert picture.positions(page) == drawing.positions
    assert page.title() == page.locator("h1").inner_text() == hostile
    assert page.locator("td").all_inner_texts() == AWKWARD
    expect(page.locator(".bn-legend")).to_contain_text(hostile)
    for name in AWKWARD[7:9]:
        page.mouse.move(*picture.place(page, name), steps=3)
        expect(page.locator(".vis-tooltip")).to_contain_text(name)
    assert page.locator("img:not(.bn-still), b").count() == 0


def test_it_follows_the_theme_and_prints_as_a_still_figure(open_file):
    page = open_file(to_html(draw(*random_network(6)), "Theme"))
    ink = picture.view(page, _INK)
    assert ink["dark"] > 100 > ink["light"]
    expect(page.locator(".bn-still")).to_be_hidden()
    page.emulate_media(color_scheme="dark")
    page.locator(".bn-dark").wait_for()
    ink = picture.view(page, _INK)
    assert ink["light"] > 100 > ink["dark"]
    page.emulate_media(media="print")
    expect(page.locator(".bn-network")).to_be_hidden()
    assert page.locator(".bn-still").evaluate("image => image.width * image.naturalWidth") > 0


def test_clicks_find_bent_arcs_and_the_ends_of_wide_nodes(open_file):
    wide = "a rather wide name"
    network = Network(["A", wide, "C"], [("A", wide), (wide, "C"), ("A", "C")])
    layout = {"A": (0, 0), wide: (0, 100), "C": (0, 200)}
    page = open_file(to_html(draw(network, {}, layout=layout), "Clicks"))
    picture.click(page, "A", "C")
    assert picture.view(page, "view.scene.edges[view.selection.arc].title") == "A → C"
    x, y = picture.place(page, wide)
    page.mouse.click(x + 75, y)
    assert picture.view(page, "view.scene.nodes[view.selection.node].label") == wide
    page.mouse.click(x + 300, y)
    assert picture.view(page, "view.selection") is None


def test_an_arc_bends_round_a_node_that_is_dragged_onto_it(open_file):
    layout = {"A": (0, 0), "B": (0, 240), "C": (150, 120)}
    page = open_file(to_html(draw(Network("ABC", [("A", "B")]), {}, layout=layout), "Drag"))
    picture.drag(page, "C", -150 * picture.view(page, "view.network.getScale()"), 0)
    centre = picture.positions(page)["C"]
    assert centre == pytest.approx((0, 120), abs=20)
    path = np.array(picture.view(page, "view.paths[0]"))
    assert len(path) > 20
    assert (abs(path - centre) > (28, 17)).any(axis=1).all()


def test_a_large_network_fits_the_window_and_is_searched_with_the_keyboard(open_file):
    page = open_file(to_html(draw(*random_network([f"v{n}" for n in range(150)])), "Large"))
    stage = page.locator(".bn-stage").bounding_box()
    assert stage["y"] + stage["height"] < page.viewport_size["height"]
    for name in "v0", "v75", "v149":
        assert stage["y"] < picture.place(page, name)[1] < stage["y"] + stage["height"]
    whole = picture.view(page, "view.network.getScale()")
    page.keyboard.press("Tab")
    page.keyboard.type("V12")
    assert picture.view(page, "view.scene.nodes[view.selection.node].label") == "v12"
    assert picture.view(page, "view.network.getScale()") > 0.8 > whole
    middle = stage["x"] + stage["width"] / 2, stage["y"] + stage["height"] / 2
    assert picture.place(page, "v12") == pytest.approx(middle, abs=3)
