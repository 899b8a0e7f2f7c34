"""A test fails on any request that leaves loopback, and on any exception that a page shows."""

import os

import pytest

from tests.browser import driver


@pytest.fixture(scope="session")
def browser():
    if not driver.CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with driver.chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    """The address of `bnengine app`, started from an empty folder."""
    with driver.running(folder=tmp_path_factory.mktemp("elsewhere")) as address:
        yield address


@pytest.fixture
def visit(browser):
    """`visit(url)` opens a page as a new visitor; options go to Playwright's `new_context`."""
    faults, contexts = [], []

    def visit(url, **options):
        contexts.append(driver.new_visitor(browser, faults, **options))
        page = contexts[-1].new_page()
        page.goto(url)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def page(visit, server):
    """A new visitor on the first page."""
    page = visit(server)
    driver.settle(page)
    return page
