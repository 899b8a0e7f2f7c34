"""What stands around every page: the navigation, the sidebar and the running jobs."""

import streamlit as st

from bnengine.ui import job_panel, page, sidebar
from bnengine.ui.server import visitor
from bnengine.ui.server.queue import report_fault
from bnengine.ui.widgets.bound import action
from bnengine.ui.widgets.text import plain

ICON = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32" fill="#1D84A3">
<path d="M7 8 16 24 25 8" fill="none" stroke="#1D84A3" stroke-width="3"/>
<circle cx="7" cy="8" r="6"/><circle cx="25" cy="8" r="6"/><circle cx="16" cy="24" r="7"/></svg>"""
LOGO = ICON.replace("0 0 32 32", "0 0 140 32").replace(
    "</svg>", '<text x="40" y="23" font-family="sans-serif" font-size="20">bnengine</text></svg>'
)
# Streamlit's margins leave a laptop too little room for a network.
STYLE = """<style>
@media (min-width: 768px) {
  .stMainBlockContainer, [data-testid=stBottomBlockContainer] {
    padding-inline: clamp(1.25rem, 8vw - 4rem, 3rem);
  }
}
.stMainBlockContainer { padding-top: 2.5rem; }
.stAppHeader { background: none; pointer-events: none; }
.stAppHeader button { pointer-events: auto; }
.stAppToolbar { pointer-events: none; }
[data-testid=stBottomBlockContainer] { padding-block: 0.5rem 1rem; }
[data-testid=stCaptionContainer] { opacity: 0.75; }
/* A table's own export would let a spreadsheet run a name as a formula; pages offer safe ones. */
.stDataFrame button[aria-label="Download as CSV"] { display: none; }
@media (max-width: 1200px) {
  .stTable :is(th, td) { padding-inline: 0.2rem; }
  .stTable :is(th, td, p) { font-size: 0.78rem; }
}
[data-testid=stSidebarContent] { padding-inline: 0.25rem; }
.st-key-heading { align-items: baseline; }
</style>"""


def show() -> None:
    pages = [
        st.Page(page.path(name), title=name.title(), default=name == "data") for name in page.STEPS
    ]
    chosen = st.navigation(pages, position="hidden")
    st.set_page_config(f"{chosen.title} · bnengine", ICON, "wide", initial_sidebar_state=200)
    st.logo(LOGO, icon_image=ICON)
    st.html(STYLE)
    with page.refusals(stop=True):
        visitor.arrive(chosen.title.lower())
    try:
        job_panel.show()
        standing = sidebar.show()
        standing.markdown(sidebar.standing(visitor.study()))
        with page.refusals():
            chosen.run()
        standing.markdown(sidebar.standing(visitor.study()))  # The page may have changed it.
    except Exception as fault:
        _way_back(fault)


def _way_back(fault: Exception) -> None:
    with st.container(key="fault"):
        st.error(plain(report_fault(fault)), title="This page could not be shown")
        with st.container(horizontal=True, vertical_alignment="center"):
            action("Try again", _afresh, type="primary")
            for name in "data", "share":
                st.page_link(page.path(name), label=f"Go to {name.title()}", icon=page.STEPS[name])


def _afresh() -> None:
    """Forget what was picked or opened on the page. The study is not touched."""
    visitor.forget_widgets()
    visitor.scratch().clear()
    visitor.shelf().scratch.clear()
