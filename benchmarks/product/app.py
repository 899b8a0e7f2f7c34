"""The app as a user feels it, in Chromium: the first page, relearning, and clicks on large data."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from playwright.sync_api import Locator, Page

from benchmarks.harness import Row, duration
from tests import reference
from tests.browser import driver

# Timed inside the browser, from the click to the frame after the server's answer has been drawn.
_CLICK = """async (target, until) => {
    const frame = () => new Promise(requestAnimationFrame);
    const app = document.querySelector("[data-testid=stApp]");
    let ran = false;
    const watch = new MutationObserver(() => ran = true);
    watch.observe(app, {attributeFilter: ["data-test-script-state"]});
    const shown = () => until == "answer" ? ran : until == "picture"
        ? app.querySelector(".bn-network")?.view?.shown
        : app.querySelector("h1")?.textContent + app.querySelector(".stSidebar").textContent;
    const idle = () => until == "picture" || app.dataset.testScriptState == "notRunning";
    const before = shown(), start = performance.now();
    target.click();
    while (!(shown() && shown() != before && idle())) {
        if (performance.now() - start > 180000) throw new Error("The click changed nothing.");
        await frame();
    }
    await frame();
    watch.disconnect();
    return (performance.now() - start) / 1000;
}"""


def rows() -> Iterator[Row]:
    if not driver.CHROMIUM:
        return
    faults: list[str] = []
    with driver.chromium() as browser:
        page = driver.new_visitor(browser, faults).new_page()
        start = time.perf_counter()
        with driver.running() as address:
            page.goto(address)
            page.get_by_role("button", name="Learn its network").first.wait_for()
            elapsed = time.perf_counter() - start
            yield Row("App: from the command to the first page", "3 s", duration(elapsed))
            if reference.FOLDER:
                yield from _relearning(page)
            yield from _large_data(page)
    assert not faults, faults


def _click(target: Locator, until: str = "idle") -> float:
    seconds = target.evaluate(_CLICK, until)
    driver.settle(target.page)
    return float(seconds)


def _summary(times: list[float]) -> str:
    return f"median {duration(median(times))}, slowest {duration(max(times))}"


def _relearning(page: Page) -> Iterator[Row]:
    learn = page.get_by_role("button", name="Learn", exact=True)
    driver.upload(page, reference.path("fcv"))
    driver.go(page, "Learn")
    _click(learn, "picture")
    times = []
    for _ in range(5):
        page.locator(".st-key-picked input").fill("→")
        page.get_by_role("option").first.click()
        driver.settle(page)
        times.append(_click(page.get_by_role("button", name="Forbid").first, "picture"))
    yield Row("App: fcv redrawn after forbidding an arc", "0.5 s", _summary(times))
    times = []
    for score in ("AIC", "Marginal likelihood", "BIC"):
        driver.go(page, "Learn")
        _click(page.get_by_test_id("stRadio").get_by_text(score, exact=True))
        times.append(_click(learn, "picture"))
    yield Row("App: fcv redrawn after changing the criterion", "0.5 s", _summary(times))


def _large_data(page: Page) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    latent = rng.normal(size=(100_000, 15)).cumsum(axis=1) / np.sqrt(np.arange(1, 16))
    makers = [
        lambda x: x.round(3),
        lambda x: np.where(x > 0, "yes", "no"),
        lambda x: rng.poisson(np.exp(x / 4)),
        lambda x: np.array(["low", "middle", "high"])[np.digitize(x, [-0.5, 0.5])],
    ]
    table = pd.DataFrame({f"v{j}": makers[j % 4](x) for j, x in enumerate(latent.T)})
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(file := Path(folder, "large.csv"), index=False)
        driver.go(page, "Data")
        driver.upload(page, file)
    sidebar = page.get_by_test_id("stSidebar")
    for step in ("Variables", "Constraints", "Learn"):
        seconds = _click(sidebar.get_by_role("link", name=step))
        yield Row(f"App, 100,000 rows: opening {step}", "300 ms", duration(seconds))
    scores = page.get_by_test_id("stRadio")
    times = [
        _click(scores.get_by_text(name, exact=True))
        for name in ("AIC", "Marginal likelihood", "BIC")
    ]
    yield Row("App, 100,000 rows: choosing a score", "300 ms", _summary(times))

    _click(page.get_by_role("button", name="Learn", exact=True), "picture")
    driver.go(page, "Stability")
    page.get_by_label("Replicates", exact=True).fill("2")
    page.keyboard.press("Enter")
    driver.settle(page)
    page.get_by_role("button", name="Measure stability").click()
    page.get_by_role("tab", name="Heat map").wait_for()
    driver.go(page, "Effects")  # Its first visit starts a job.
    tabs = []
    for step in ("Variables", "Network", "Stability", "Effects", "Share"):
        seconds = _click(sidebar.get_by_role("link", name=step))
        if step != "Variables":
            yield Row(f"App, 100,000 rows: opening {step}", "300 ms", duration(seconds))
        if step != "Share":  # Its tabs change without the server.
            tabs += [_click(tab, "answer") for tab in page.get_by_role("tab").all()[1:]]
    yield Row(f"App, 100,000 rows: each of {len(tabs)} tabs", "300 ms", _summary(tabs))
