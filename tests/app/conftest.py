"""Open any page of the app, without a browser, on a study prepared by the test."""

import secrets
import threading

import numpy as np
import pandas as pd
import pytest
from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest

from bnengine.data.variables import Variables
from bnengine.study.analysis import Analysis
from bnengine.study.study import Study
from bnengine.ui import page
from bnengine.ui.server import jobs, launch, proofs, visitor

FAMILIES = {"age": "gaussian", "smoker": "binomial", "visits": "poisson", "diet": "multinomial"}


@pytest.fixture
def table():
    """300 rows of four families, from age → smoker → visits ← age; diet stands alone."""
    rng = np.random.default_rng(0)
    age = rng.normal(50, 10, 300)
    smoker = rng.random(300) < 1 / (1 + np.exp((50 - age) / 6))
    return pd.DataFrame(
        {
            "age": age.round(1),
            "smoker": np.where(smoker, "yes", "no"),
            "visits": rng.poisson(np.exp(0.8 + 0.9 * smoker + 0.02 * (age - 50))),
            "diet": rng.choice(["meat", "fish", "vegan"], 300),
        }
    )


@pytest.fixture
def study(table):
    """Data loaded, nothing learned."""
    return Study.of(table, "clinic.csv", Analysis(Variables(families=FAMILIES)))


@pytest.fixture
def learned(study):
    study.learn()
    return study


@pytest.fixture
def faults(caplog):
    """The app catches unforeseen errors. One fails the test, unless the test takes it from here."""
    seen = []
    caplog.handler.addFilter(note := lambda record: seen.extend([record] * bool(record.exc_info)))
    yield seen
    caplog.handler.removeFilter(note)
    for record in seen:
        raise record.exc_info[1]


@pytest.fixture
def open_page(monkeypatch, tmp_path, faults):
    """`open_page("learn", study)` gives the AppTest after its first run.

    A job finishes within the `run()` that starts it. `app.visitor` holds the study, scratch and
    jobs; pass `like=app` for another tab of the same browser, or the same tab after a refresh.
    """
    # The server always goes through app.py; AppTest would run a script in pages/ on its own.
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)
    monkeypatch.setenv("BNENGINE_STUDIES", str(tmp_path / "studies"))
    monkeypatch.setattr(jobs, "PATIENCE", 300)
    monkeypatch.setattr(proofs, "PATIENCE", 300)
    monkeypatch.setattr(visitor, "registry", visitor.Registry())

    def open_page(name, study=None, like=None):
        app = AppTest.from_file(launch.APP, default_timeout=300)
        key = like.session_state["visitor"] if like else secrets.token_urlsafe()
        app.session_state["visitor"] = key
        app.visitor = visitor.registry.admit(key)
        if study:
            app.visitor.shelf.add(study)
        app.switch_page(page.path(name)).run()
        assert not app.exception, app.exception[0].stack_trace
        return app

    return open_page


@pytest.fixture
def slow(monkeypatch, open_page):
    """`slow("learn")` holds that method of Study until the event is set; no page waits for it."""
    released = threading.Event()

    def slow(name):
        method = getattr(Study, name)

        def slowly(*arguments):
            *others, progress = arguments

            def held(share, activity):
                while not released.wait(0.005):
                    progress(share, activity)
                progress(share, activity)

            return method(*others, held)

        monkeypatch.setattr(Study, name, slowly)
        monkeypatch.setattr(jobs, "PATIENCE", 0)
        return released

    yield slow
    released.set()
