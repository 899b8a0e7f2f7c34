import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser import picture
from tests.browser.driver import go, settle

AGE, PRESSURE, VISITS = "age *at* <b>entry</b>", "![x](y.png) pressure", "A&E visits"


@pytest.fixture
def network_page(page, tmp_path):
    """The Network page for age → pressure → visits."""
    rng = np.random.default_rng(0)
    age = rng.normal(size=300)
    pressure = age + rng.normal(size=300)
    table = pd.DataFrame({AGE: age, PRESSURE: pressure, VISITS: rng.poisson(np.exp(pressure / 4))})
    table.to_csv(tmp_path / "clinic.csv", index=False)
    page.locator("input[type=file]").first.set_input_files(tmp_path / "clinic.csv")
    expect(page.get_by_test_id("stSidebar")).to_contain_text("300 rows")
    go(page, "Learn")
    page.get_by_role("button", name="Learn", exact=True).click()
    page.locator(".bn-stage canvas").wait_for()
    settle(page)
    return page


def arcs(page):
    ends = "view.scene.edges.map(arc => [arc.from, arc.to].map(id => view.scene.nodes[id].label))"
    return [tuple(arc) for arc in picture.view(page, ends)]


def press(page, label):
    page.get_by_role("button", name=label).first.click()
    settle(page)


def test_clicking_a_node_and_an_arc_and_learning_again(network_page):
    page, before = network_page, arcs(network_page)
    cells = page.get_by_test_id("stTable").locator("tbody td:first-child")
    assert cells.all_inner_texts() == [AGE, PRESSURE, VISITS, "Total"]

    parent, child = before[0]
    picture.click(page, child)
    assert page.get_by_test_id("stCode").inner_text().startswith(f"{child} ~ {parent}")
    picture.click(page, parent, child)
    press(page, "Forbid both ways")
    expect(page.get_by_text("Last change")).to_be_visible()
    assert {parent, child} not in map(set, arcs(page))
    press(page, "Undo")
    assert arcs(page) == before


def test_an_arrangement_outlasts_a_refresh_and_goes_into_the_download(
    network_page, visit, tmp_path
):
    page, before = network_page, picture.positions(network_page)
    picture.drag(page, PRESSURE, 170, 0)
    expect(page.get_by_role("button", name="Reset layout")).to_be_visible()
    after = picture.positions(page)
    assert after[PRESSURE][0] > before[PRESSURE][0] + 100
    assert after == before | {PRESSURE: after[PRESSURE]}

    page.reload()
    assert picture.positions(page) == after
    press(page, "Download")
    with page.expect_download() as download:
        page.get_by_role("button", name="Interactive page").click()
    download.value.save_as(tmp_path / "network.html")
    offline = visit((tmp_path / "network.html").as_uri(), offline=True)
    assert picture.positions(offline) == after
    expect(offline.locator("tbody tr").last).to_contain_text("Total")

    press(page, "Reset layout")
    assert picture.positions(page) == before
