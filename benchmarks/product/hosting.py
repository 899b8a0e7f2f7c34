"""A class on one server, on loopback. `python -m benchmarks.product.hosting 4` is smaller."""

import sys
import time
from collections.abc import Iterator
from dataclasses import replace

from playwright.sync_api import Page

from benchmarks.harness import Row, duration
from bnengine.examples import EXAMPLES
from bnengine.search.learn import solve
from tests.browser import driver

SCORES = ("aic", "bic")


def rows(visitors: int = 30) -> Iterator[Row]:
    """All learn an example at once, then again under another score; the library has the answers."""
    if not driver.CHROMIUM:
        return
    tasks = [(list(EXAMPLES)[n % len(EXAMPLES)], SCORES[n % len(SCORES)]) for n in range(visitors)]
    wanted = {*tasks, *((key, "auto") for key, _ in tasks)}
    expected = {task: _score(*task) for task in wanted}
    faults: list[str] = []
    # A public name switches on the limits of hosting, though the server stays on loopback.
    names = {"STREAMLIT_SERVER_ALLOWED_HOSTS": "127.0.0.1 class.invalid"}
    with driver.running(**names) as address, driver.chromium() as browser:
        pages = [driver.new_visitor(browser, faults).new_page() for _ in tasks]
        for page in pages:
            page.goto(address)
            page.get_by_text("This is a shared server").wait_for()
        start = time.perf_counter()
        for page, (key, _) in zip(pages, tasks, strict=True):
            page.locator(f".st-key-example-{key} button").first.dispatch_event("click")
        first = [
            _shows(page, key, expected[key, "auto"])
            for page, (key, _) in zip(pages, tasks, strict=True)
        ]
        elapsed = time.perf_counter() - start
        for page, (_, score) in zip(pages, tasks, strict=True):
            page.get_by_test_id("stSidebar").get_by_role("link", name="Learn").click()
            page.get_by_test_id("stRadio").get_by_text(score.upper(), exact=True).click()
            page.get_by_text(f"Score: {score.upper()}").wait_for()
        for page in pages:
            page.get_by_role("button", name="Learn", exact=True).dispatch_event("click")
        second = [
            _shows(page, task[0], expected[task]) for page, task in zip(pages, tasks, strict=True)
        ]
    yield Row(
        f"{visitors} browsers at once each learn an example, twice",
        "no error, no mixed-up result",
        f"{len(faults)} errors, {(first + second).count(False)} wrong results; all the first "
        f"networks drawn in {duration(elapsed)}, with the browsers on the same cores",
    )


def _score(key: str, score: str) -> float:
    example = EXAMPLES[key]
    analysis = replace(example.analysis, score=score)
    return solve(
        analysis.problem(analysis.variables.dataset(example.table())), analysis.search
    ).score


def _shows(page: Page, key: str, score: float) -> bool:
    page.locator(".bn-stage canvas").wait_for()
    shown = page.get_by_test_id("stMetricValue").first.inner_text()
    sidebar = page.get_by_test_id("stSidebar").inner_text()
    return shown == f"{score:,.2f}" and EXAMPLES[key].title in sidebar


if __name__ == "__main__":
    print(*next(rows(int(sys.argv[1]))), sep=" | ")
