"""Whatever a page offers for download is masked."""

import pytest
import streamlit as st

import bnengine as bn
from tests.app.controls import button, control
from tests.share import studies
from tests.study.test_masking import patients

TABS = {
    "variables": ("variables tab", ["Rows", "Table 1"]),
    "network": ("network tab", ["Arcs"]),
    "effects": ("effects tab", ["Direct effects", "What if"]),
    "share": ("no tab", [""]),
}


@pytest.mark.parametrize("masking", [True, False])
def test_no_download_names_a_rare_level(open_page, monkeypatch, masking):
    files, offer = {}, st.download_button

    def noting(label, make, name, *arguments, **options):
        files[name] = make
        return offer(label, make, name, *arguments, **options)

    monkeypatch.setattr(st, "download_button", noting)
    rules = bn.Constraints(whitelist=[("diagnosis", "pressure")])
    study = studies.study_of(patients(), constraints=rules)
    study.set_masking(masking)
    for page, (key, tabs) in TABS.items():
        app = open_page(page, study)
        for tab in tabs:
            app.session_state[key] = tab
            app.run()
            if tab == "Direct effects":
                app.session_state[key] = tab
                control(app, "effects view").set_value("Forest plot").run()
            if tab == "What if":
                app.session_state[key] = tab
                control(app, "effects what if").set_value("Simulate rows").run()
                app.session_state[key] = tab
                button(app, "Simulate").click().run()
    texts = {name: make() for name, make in files.items() if name.endswith((".csv", ".svg", ".R"))}
    naming = {name for name, text in texts.items() if b"ZQ" in text}
    expected = {
        "table-1.csv",
        "effects.csv",
        "coefficients.csv",
        "forest-plot.svg",
        "simulated.csv",
    }
    assert naming == set() if masking else naming > expected
    assert (b"<5" in texts["row-flow.csv"]) == masking
