"""The rows: which are kept, how the others were lost, and what those in use are like."""

from functools import partial
from typing import Any

import streamlit as st

from bnengine.data.dataset import Dataset
from bnengine.data.profiling.recode import Filter
from bnengine.data.review.describe import laid_out, summaries
from bnengine.errors import count
from bnengine.share.report.tables import row_flow
from bnengine.study.privacy.private import UNDER_FEW
from bnengine.study.study import Study
from bnengine.ui.variables.edits import edit, editor, numbers, optional_column
from bnengine.ui.variables.recodes import listed
from bnengine.ui.widgets.bound import attempt, explain
from bnengine.ui.widgets.download import download_csv
from bnengine.ui.widgets.tables import show_table
from bnengine.ui.widgets.text import plain


def stated(study: Study, data: Dataset) -> None:
    read = len(study.catalogue().table)
    used = f"{data.n_stored:,} of " * (data.n_stored < read) + count(read, "row")
    counted = f", which stand for {data.n_rows:,}" * (data.frequencies is not None)
    losses = data.row_flow[data.row_flow["lost"].fillna(0) > 0]
    reasons = zip(losses["step"], losses["lost"], strict=True)
    st.markdown(
        f"**{count(len(data.nodes), 'variable')} in {used}**{counted}.",
        width="content",
        help="\n".join(f"- {plain(step)}: {lost:,} left out" for step, lost in reasons) or None,
    )


def show(study: Study, data: Dataset | None) -> None:
    _filter(study)
    if data:
        _flow(data)
    _frequency(study)


def table_one(data: Dataset | None) -> None:
    if data is None:
        st.info("This appears once the problem above is put right.")
        return
    categorical = [name for name, column in data.columns.items() if column.levels]
    usual = data.case_control or "Nothing"
    by = st.selectbox("Split by", categorical, index=None, placeholder=usual, width=300)
    cells = summaries(data, by)
    show_table(laid_out(cells))
    masked = partial(laid_out, masked_count=UNDER_FEW)
    download_csv(cells, "table-1.csv", laid_out=masked, data=data)


def _filter(study: Study) -> None:
    current = editor(study)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Keep rows where", current.catalogue.names, key="filtered column")
        column = current.preparation.before_transform(name)
        if column.kind == "number" and len(column.tally.values) > 5:
            low = st.number_input("is at least", value=None, format="%g", key=f"least {name}")
            high = st.number_input("and at most", value=None, format="%g", key=f"most {name}")
            rule: dict[str, Any] = {"minimum": low, "maximum": high}
        else:
            values = listed(column)
            keep = st.multiselect(
                "is one of", values, key=f"keep {name}", accept_new_options=not values
            )
            rule = {"keep": keep}

        def add() -> None:
            edit(study, lambda it: it.with_filter(Filter(name, **rule)))

        clicked = st.button("Filter")
    if clicked:
        attempt("filter", add)
        st.rerun()
    explain("filter")


def _flow(data: Dataset) -> None:
    rows = partial(st.column_config.NumberColumn, format="localized")
    headings = {
        "step": "Step",
        "column": None,
        "kind": None,
        "failing": rows("Rows affected"),
        "lost": rows("Lost at this step", help="Those that no earlier step has taken."),
        "left": rows("Rows left"),
        "won_back": rows("Won back without it", help="The rows that this step alone costs."),
    }
    show_table(data.row_flow, headings)
    download_csv(data.row_flow, "row-flow.csv", laid_out=row_flow, data=data)


def _frequency(study: Study) -> None:
    current = editor(study)
    held = current.variables.frequencies

    def store(name: str | None) -> None:
        if column := name or held:
            edit(study, lambda it: it.with_role(column, "frequency" if name else "ignore"))

    optional_column(
        "Each row stands for",
        key="role frequency",
        value=held,
        store=store,
        names=numbers(current),
        unset="One observation",
        help="In a table of counts, the column that says how many.",
        width=300,
    )
