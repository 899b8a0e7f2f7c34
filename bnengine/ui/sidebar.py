"""The steps, and where the analysis stands."""

import streamlit as st

from bnengine.study import Study
from bnengine.ui import launch, page


def show(study: Study) -> None:
    for name, icon in page.STEPS.items():
        if (launch.APP.parent / page.path(name)).exists():
            st.sidebar.page_link(page.path(name), label=name.title(), icon=icon)
