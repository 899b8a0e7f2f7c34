"""From a DAG drawn by clicks to a what-if question on the picture."""

import numpy as np
from playwright.sync_api import expect

from tests.browser import driver, picture
from tests.independence.studies import people


def test_a_dag_is_drawn_mended_and_asked_what_if(page, tmp_path):
    people(np.random.default_rng(0), 800)[["a", "b", "e"]].to_csv(
        file := tmp_path / "a.csv", index=False
    )
    driver.upload(page, file)
    driver.go(page, "Constraints")
    page.get_by_role("tab", name="Draw your DAG").click()
    picture.positions(page)
    for name in "ab":
        driver.settle(page)
        picture.click(page, name)
    page.get_by_role("button", name="Use and test my DAG").click()
    page.get_by_role("button", name="Add b → e").click()
    expect(page.get_by_text("The data contradict none of")).to_be_visible()

    driver.go(page, "Effects")
    page.get_by_role("tab", name="What if").click()
    page.get_by_label("Value of b").wait_for()
    driver.settle(page)
    picture.click(page, "b")
    page.keyboard.type("2\n")
    page.get_by_label("Whether b is seen or set").select_option("set")
    a, b, e = picture.view(page, "view.scene.nodes.map(node => node.badge)")
    assert (a, b) == ("", "set: 2")
    assert abs(float(e.split(" → ")[1]) - np.exp(0.5 + 0.3 * 2)) < 0.25
