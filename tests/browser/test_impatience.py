"""Clicks that do not wait for the page, a server that is killed, and a server for a class."""

import random
import time

import psutil
import pytest
from playwright.sync_api import expect

from bnengine.ui.server.launch import APP
from tests.browser.driver import choose, go, running, settle, upload
from tests.share import studies


@pytest.fixture
def file(tmp_path):
    studies.plain_study().table.to_csv(tmp_path / "clinic.csv", index=False)
    return tmp_path / "clinic.csv"


def learn(page, file):
    upload(page, file)
    go(page, "Learn")
    page.get_by_role("button", name="Learn", exact=True).click()
    page.locator(".bn-stage canvas").wait_for()
    settle(page)


def remove_an_arc(page):
    page.locator(".st-key-picked input").fill("→")
    page.get_by_role("option").first.click()
    page.get_by_text("Score change if removed").wait_for()
    page.get_by_role("button", name="Edit by hand").click()
    remove = page.locator(".st-key-edit-remove button").first
    remove.click()
    expect(page.get_by_text("Score change if removed")).to_have_count(0)
    page.keyboard.press("Escape")
    expect(remove).to_be_hidden()


def test_undo_twice_at_once_and_an_edit_during_a_bootstrap(page, file):
    sidebar, main = page.get_by_test_id("stSidebar"), page.get_by_test_id("stMain")
    learn(page, file)
    for pause in 0.1, 0.3:
        for _ in range(2):
            remove_an_arc(page)
            settle(page)
        expect(sidebar).to_contain_text("4 nodes, 1 arc")
        page.locator(".st-key-undo button").first.dblclick(delay=1000 * pause)
        settle(page)
        if page.locator(".st-key-undo").count():  # The browser may send two clicks as one.
            page.locator(".st-key-undo button").first.click()
        expect(sidebar).to_contain_text("4 nodes, 3 arcs")

    go(page, "Stability")
    page.get_by_role("spinbutton", name="Replicates").fill("1500")
    page.keyboard.press("Enter")
    settle(page)
    page.get_by_role("button", name="Measure stability").click()
    page.get_by_role("button", name="Cancel").wait_for()
    sidebar.get_by_role("link", name="Network").click()
    remove_an_arc(page)
    go(page, "Stability")
    expect(main).to_contain_text("Bootstrap of 1,500 resampled data sets")
    expect(sidebar).to_contain_text("edited")


_CLICK_ANYTHING = """(chance) => {
    const all = document.querySelectorAll(
        ".stSidebar a, .stMain :is([role=tab], .stButton button, .stRadio label, .stCheckbox label)"
    );
    const elsewhere = /Teach|Learn its|Open|Delete/;
    const harmless = [...all].filter(one => one.offsetParent && !elsewhere.test(one.innerText));
    harmless[Math.floor(chance * harmless.length)]?.click();
}"""


def test_sixty_clicks_that_never_wait_leave_a_working_study(page, file):
    """The driver fails the test on any error that a page shows."""
    learn(page, file)
    remove_an_arc(page)
    rng = random.Random(0)
    for _ in range(60):
        page.evaluate(_CLICK_ANYTHING, rng.random())
        time.sleep(rng.choice([0.02, 0.1, 0.3]))
    page.reload()
    go(page, "Share")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the report").click()
    assert "We analysed" in download.value.path().read_text("utf-8")


def test_a_study_outlasts_a_killed_server_and_a_closed_browser(visit, file, tmp_path):
    folder = {"BNENGINE_STUDIES": str(tmp_path / "studies")}
    with running(**folder) as address:
        page = visit(address)
        learn(page, file)
        go(page, "Constraints")
        choose(page, "uncaused", "age")
        expect(page.get_by_test_id("stSidebar")).to_contain_text("1 with no cause")
        page.close()
    with running(**folder) as address:
        page = visit(address)
        page.get_by_role("button", name="Open", exact=True).click()
        page.locator(".bn-stage canvas").wait_for()
        sidebar = page.get_by_test_id("stSidebar")
        expect(sidebar).to_contain_text("Rows not attached")
        go(page, "Data")
        upload(page, file)
        expect(page.get_by_test_id("stMain")).to_contain_text("holds this study's data")
        for words in "299 rows", "1 with no cause", "Run 1":
            expect(sidebar).to_contain_text(words)
        page.close()


def test_a_hosted_server_keeps_an_upload_off_the_disk_however_it_was_started(visit, tmp_path):
    file = tmp_path / "large.csv"
    studies.plain_study().table.sample(150_000, replace=True).to_csv(file, index=False)
    environment = {
        "STREAMLIT_SERVER_ALLOWED_HOSTS": "127.0.0.1 class.invalid",
        "BNENGINE_STUDIES": str(tmp_path / "studies"),
    }
    with running(command=("streamlit", "run", str(APP), "--server.port"), **environment) as address:
        page = visit(address)
        expect(page.get_by_test_id("stFileUploader").first).to_contain_text("20MB")
        (server,) = (one for one in psutil.Process().children() if str(APP) in one.cmdline())
        before = server.io_counters().write_chars
        upload(page, file)
        assert server.io_counters().write_chars - before < file.stat().st_size / 2
        page.close()
    assert not (tmp_path / "studies").exists()
