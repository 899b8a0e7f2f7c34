"""Inside a run: the parent sets that were evaluated, and the steps of a heuristic search."""

import pandas as pd
import streamlit as st

from bnengine.errors import InputError, count
from bnengine.scores.cache.inspection import evaluated_sets
from bnengine.scores.cache.score_cache import ScoreCache
from bnengine.search.result import Result
from bnengine.study.run import Run
from bnengine.ui.fits import idle_problem
from bnengine.ui.widgets.download import download_csv
from bnengine.ui.widgets.tables import show_table
from bnengine.ui.widgets.text import plain

SHOWN_ROWS = 2_000
_COLUMNS = {
    "df": "Parameters",
    "score": st.column_config.NumberColumn("Score", format="%,.2f"),
}


def show(run: Run) -> None:
    label = plain(run.label)
    sets = st.expander(f"Parent sets evaluated for {label}", key="sets", on_change="rerun")
    if sets.open:
        with sets:
            _parent_sets(run.result)
    else:
        st.session_state.pop("evaluated", None)
    if len(run.result.steps):
        steps = st.expander(f"Steps of the search in {label}", key="steps", on_change="rerun")
        if steps.open:
            with steps:
                _steps(run.result.steps)


def _parent_sets(result: Result) -> None:
    if st.session_state.get("evaluated", [None])[0] is not result:
        try:
            problem = idle_problem(result)
        except InputError as refusal:
            st.info(plain(refusal))
            return
        with st.spinner("Listing them"):
            table = evaluated_sets(ScoreCache(problem.data, problem.score, problem.prior))
        st.session_state["evaluated"] = result, table
    found = everything = st.session_state["evaluated"][1]
    st.caption(
        "Every model fitted so far on these data, under this run's score, best first. A set is "
        "skipped where a bound shows that fewer parents do better."
    )
    with st.container(horizontal=True):
        node = st.selectbox("Node", result.network.nodes, None, key="sets node", placeholder="Any")
        text = st.text_input(
            "Parents contain",
            key="sets parents",
            type="search",
            placeholder="A name, or part of one",
        )
        flags = st.multiselect(
            "Flags",
            sorted(everything["flags"].unique()),
            placeholder="Any",
            format_func=lambda flags: flags or "none",
        )
    if node:
        found = found[found["node"] == node]
    if text:
        found = found[found["parents"].str.contains(text, case=False, regex=False)]
    if flags:
        found = found[found["flags"].isin(flags)]
    _table(found, "parent set", "parent-sets.csv")


def _steps(steps: pd.DataFrame) -> None:
    # Not st.line_chart, whose axis would start at zero and flatten the climb.
    encoding = {
        "x": {"field": "step", "type": "quantitative"},
        "y": {"field": "score", "type": "quantitative", "scale": {"zero": False}},
    }
    st.vega_lite_chart(steps[["step", "score"]], {"mark": "line", "encoding": encoding}, height=220)
    _table(steps, "step", "search-steps.csv")


def _table(table: pd.DataFrame, noun: str, file: str) -> None:
    headings = {name: name.capitalize() for name in table.columns}
    show_table(table.head(SHOWN_ROWS), headings | _COLUMNS)
    with st.container(horizontal=True, vertical_alignment="center"):
        download_csv(table, file, f"Download {count(len(table), noun)}")
        if len(table) > SHOWN_ROWS:
            st.caption(f"The first {SHOWN_ROWS:,} are shown.")
