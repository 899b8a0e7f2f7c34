"""The published adg study (Kratzer et al. 2023), from the file to its report, by clicks alone."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from benchmarks.validation import PUBLISHED_SUPPORT
from tests import reference
from tests.browser.driver import choose, go, settle

pytestmark = reference.needs_reference


def test_the_adg_study_by_clicks(page):
    main = page.get_by_test_id("stMain")
    page.locator("input[type=file]").first.set_input_files(reference.path("adg"))
    page.get_by_role("link", name="Next: Variables").wait_for()
    go(page, "Variables")
    choose(page, "family-wormCount", "Count (Poisson)")
    go(page, "Constraints")
    choose(page, "uncaused", "female")
    go(page, "Learn")
    page.get_by_text("Classic model, as in").click()
    settle(page)
    page.get_by_test_id("stRadio").get_by_text("Marginal likelihood", exact=True).click()
    expect(page.get_by_test_id("stSidebar")).to_contain_text("Score: Marginal likelihood")
    page.get_by_role("button", name="Learn", exact=True).click()
    expect(main).to_contain_text("2,709.25")

    go(page, "Stability")
    choose(page, "stability-method", "Parametric bootstrap")
    page.get_by_role("spinbutton", name="Replicates").fill("1000")
    page.keyboard.press("Enter")
    settle(page)
    page.get_by_role("button", name="Measure stability").click()
    expect(main).to_contain_text("Parametric bootstrap of 1,000 simulated data sets")
    page.get_by_text("Count each direction separately").click()
    expect(main).to_contain_text(
        "has 9 arcs. Against the current network, 1 removed, 0 added, 0 reversed"
    )

    page.get_by_role("tab", name="Table").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download as CSV").click()
    table = pd.read_csv(download.value.path(), index_col=["parent", "child"])
    assert table["consensus"]["age", "pneumS"] == "below the threshold"
    for arc, published in PUBLISHED_SUPPORT.items():
        assert table["support"][arc] == pytest.approx(published, abs=0.1)

    page.get_by_role("button", name="Adopt the consensus").click()
    expect(page.get_by_test_id("stSidebar")).to_contain_text("8 nodes, 9 arcs")
    go(page, "Effects")
    expect(page.get_by_test_id("stSidebar")).to_contain_text("consensus at 50%")
    go(page, "Share")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the report").click()
    assert "consensus at 50%" in download.value.path().read_text("utf-8")
