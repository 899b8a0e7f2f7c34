"""Run the real server and drive it in Chromium; shared by the tests and the benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
TIMEOUT = 180_000  # Milliseconds. The first job may have to wait for compilation.


@contextmanager
def running(*arguments, command=("bnengine", "app", "--port"), folder=None, **environment):
    """Start `python -m COMMAND PORT ARGUMENTS` on a free loopback port, and give its address."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    studies = tempfile.TemporaryDirectory()  # Not those of whoever runs the benchmarks.
    paths = str(ROOT), os.environ.get("PYTHONPATH")
    process = subprocess.Popen(
        [sys.executable, "-m", *command, str(port), *arguments],
        cwd=folder,
        env=os.environ
        | {"PYTHONPATH": os.pathsep.join(filter(None, paths)), "STREAMLIT_SERVER_HEADLESS": "true"}
        | {"BNENGINE_STUDIES": studies.name}
        | environment,
        stdout=subprocess.DEVNULL,
    )
    try:
        while True:
            assert process.poll() is None, "The server stopped as it started."
            with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.02)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()
        studies.cleanup()


@contextmanager
def chromium():
    expect.set_options(timeout=TIMEOUT)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


def new_visitor(browser, faults, **options):
    """A browser profile of its own. Outside requests and exceptions shown go into `faults`."""
    context = browser.new_context(**{"viewport": {"width": 1366, "height": 800}} | options)
    context.set_default_timeout(TIMEOUT)

    def leaves_loopback(url):
        parts = urlsplit(url)
        return parts.scheme in {"http", "https"} and parts.hostname not in {
            "127.0.0.1",
            "localhost",
        }

    def block(route):
        faults.append(f"Requested {route.request.url}")
        route.abort()

    context.route(leaves_loopback, block)
    context.expose_function("reportFault", lambda fault: faults.append(fault))
    context.add_init_script("""
        addEventListener("securitypolicyviolation", e => reportFault("Blocked " + e.blockedURI));
        new MutationObserver(() => {
            const alerts = document.querySelectorAll(".stAlert:not([data-seen])");
            const shown = document.querySelector("[data-testid=stException]:not([data-seen])")
                ?? [...alerts].find(one => one.textContent.includes("A fault in bnengine"));
            if (shown) { shown.dataset.seen = true; reportFault(shown.textContent); }
        }).observe(document, {childList: true, subtree: true});
    """)
    return context


def settle(page):
    """Wait until the page has been drawn and no job is running."""
    page.wait_for_function("""() => {
        const shown = document.querySelector("[data-testid=stException], .st-key-fault");
        if (shown) throw new Error(shown.textContent);
        const app = document.querySelector("[data-testid=stApp]");
        const busy = app?.dataset.testScriptState != "notRunning" || !document.querySelector("h1")
            || document.querySelector("[data-testid=stBottom] [class*=st-key-cancel]");
        window.calmFrames = busy ? 0 : (window.calmFrames ?? 0) + 1;
        return window.calmFrames > 15 && !(window.calmFrames = 0);
    }""")


def go(page, step):
    """Click a step in the sidebar, such as "Learn"."""
    page.get_by_test_id("stSidebar").get_by_role("link", name=step).click()
    page.get_by_role("heading", name=step, level=1).wait_for()
    settle(page)


def choose(page, key, option):
    """Pick an option in the selectbox or multiselect with this key, hyphens standing for spaces."""
    page.locator(f"[class*=st-key-{key}] input").click()
    page.keyboard.type(option)  # A long list draws only the options in view.
    page.get_by_role("option", name=option, exact=True).click()
    page.keyboard.press("Escape")
    settle(page)


def upload(page, file):
    """Upload a table on the Data page."""
    page.locator("input[type=file]").first.set_input_files(file)
    page.get_by_test_id("stSidebar").get_by_text(file.name).first.wait_for()
    settle(page)
