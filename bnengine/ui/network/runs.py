"""The study's runs side by side, to compare, rename and delete."""

import pandas as pd
import streamlit as st

from bnengine.scores.titles import score_title
from bnengine.share.report import wording
from bnengine.study.run import Run
from bnengine.study.study import Study
from bnengine.ui.server import visitor
from bnengine.ui.widgets.bound import action, bound_table, remembered
from bnengine.ui.widgets.tables import ROW_PIXELS, height, width
from bnengine.ui.widgets.text import plain


def show(study: Study, shown: Run) -> None:
    runs = study.runs
    table = pd.DataFrame([_row(study, run) for run in runs])
    column = st.column_config
    words = [name for name, cell in _row(study, shown).items() if isinstance(cell, str)]
    bound_table(
        table,
        key=f"runs {[run.number for run in runs]}",
        store=lambda row, _, label: study.rename(runs[row], label or ""),
        disabled=[name for name in table if name != "Name"],
        column_config={name: column.TextColumn(width=width(name, table[name])) for name in words}
        | {"Score": column.NumberColumn(format="%,.2f")},
        hide_index=True,
        width="content",
        height=height(len(runs)),
        row_height=ROW_PIXELS,
    )
    st.caption(
        "Double-click a name to change it. Scores can be compared only if they are of one kind, "
        "on the same data and variables; **Compare** scores any two runs on one scale."
    )
    by_number = {run.number: run for run in runs}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        number = remembered(
            st.selectbox,
            "Run",
            "listed run",
            shown.number,
            visitor.shelf().scratch,
            options=by_number,
            format_func=lambda number: by_number[number].label,
            width=290,
        )
        run = by_number[number]
        action("Show it", study.show, run, disabled=run.number == shown.number)
        # Keyed by the run, so that a second click cannot delete the next one.
        with st.popover("Delete it", key=f"deleting run {number}"):
            st.markdown(f"This deletes **{plain(run.label)}** with its results, for good.")
            action("Delete", study.delete, run, key=f"delete run {number}", type="primary")


def _row(study: Study, run: Run) -> dict[str, object]:
    result, analysis, rules = run.result, run.analysis, run.constraints
    changed = wording.changed_since(study, run)
    return {
        "Name": run.label,
        "Origin": wording.origin(run),
        "Scored by": score_title(analysis.score),
        "Score": result.score,
        "Arcs": len(result.network.arcs),
        "Limit": "none" if rules.default_limit is None else str(rules.default_limit),
        "Constraints": wording.constraints(rules) + " (not kept)" * bool(run.broken_rules),
        "Nodes": len(result.network.nodes),
        "Rows": result.n_rows,
        "Stability": run.support.title if run.support else "",
        "Other settings": changed,
    }
