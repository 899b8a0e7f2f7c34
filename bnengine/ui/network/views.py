"""The Network page's views of nodes, arcs and the equivalence class."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import pandas as pd
import streamlit as st

from bnengine.errors import count
from bnengine.graph.constraints import Constraints
from bnengine.graph.equivalence import equivalent_networks, undecided_arcs
from bnengine.share.drawing import BLUE, ArcStyle, draw
from bnengine.share.report.score_table import FORMS, score_table
from bnengine.study.run import Run
from bnengine.study.study import Study
from bnengine.ui.network.arc import settled_by
from bnengine.ui.widgets import canvas
from bnengine.ui.widgets.download import download_csv
from bnengine.ui.widgets.tables import height, show_table
from bnengine.ui.widgets.text import plain

MOST_EQUIVALENTS = 100


def nodes(run: Run) -> None:
    """A static table, because it wraps long lists of parents and keeps the totals last."""
    table = score_table(run.result)
    shown = table.style.format({**FORMS}, na_rep="").format(plain, subset=["Node", "Parents"])
    shown = shown.map(lambda _: "font-weight: 600", subset=pd.IndexSlice[table.index[-1:], :])
    st.caption(_scales(run))
    st.table(shown, border="horizontal", hide_index=True, height=height(len(table)))
    download_csv(table, "node-scores.csv")


def _scales(run: Run) -> str:
    """Why the score and the criteria differ in sign and size."""
    score, totals = run.result.score, run.result.node_table[["aic", "bic", "mdl"]].sum(skipna=False)
    name = run.analysis.score
    criterion = "bic" if name == "auto" else name.partition("-")[0]
    usual = "A higher score is better. AIC, BIC and MDL are as in R, where lower is better."
    if not math.isfinite(total := totals.get(criterion, math.nan)):
        return f"{usual} They are given for comparison: the search used the score alone."
    sums = f"The total score, {score:,.2f}, is −½ × the {criterion.upper()} of {total:,.2f}"
    if abs(rest := score + total / 2) < 0.005:
        return f"{usual} {sums}."
    sign = "less" if rest < 0 else "plus"
    return (
        f"{usual} {sums}, {sign} {abs(rest):,.2f} for the prior and any allowance for the design."
    )


def arcs(run: Run) -> None:
    table = run.result.arc_table.sort_values("on_removal")
    change = partial(st.column_config.NumberColumn, format="%+,.2f")
    st.caption(
        "How the score would change, with the other arcs left as they are. A reversal has no "
        "value where it would close a cycle, break a constraint or have no score."
    )
    columns = {
        "parent": "From",
        "child": "To",
        "on_removal": change("If removed"),
        "on_reversal": change("If reversed"),
        "direction": "Direction",
    }
    directions = [_direction(run, row) for row in table.to_dict("records")]
    show_table(table.assign(direction=directions)[list(columns)], columns)
    download_csv(table, "arcs.csv")


def _direction(run: Run, row: Mapping[Any, Any]) -> str:
    if row["undecided"] or row["required"]:
        return "Undecided" if row["undecided"] else "Required"
    reason = settled_by(run, (row["parent"], row["child"])).partition(":")[0]
    return f"From {reason or 'the other arcs'}"


def equivalence_class(study: Study, run: Run) -> None:
    network = run.result.network
    keep = st.toggle("Keep to the constraints", value=True, key="class keeps constraints")
    against_design = [(b, a) for arcs in run.implied.settled.values() for a, b in arcs]
    own = run.constraints if keep else Constraints()
    constraints = replace(own, blacklist=(*own.blacklist, *against_design))
    undecided = undecided_arcs(network, constraints)
    if not undecided:
        st.markdown("No other network states the same independences: every direction is decided.")
        return
    members = list(islice(equivalent_networks(network, constraints), MOST_EQUIVALENTS + 1))
    size = f"More than {MOST_EQUIVALENTS}" if len(members) > MOST_EQUIVALENTS else len(members)
    st.markdown(
        f"**{size} networks** state the same independences, which leaves the direction of "
        f"{count(len(undecided), 'arc')} undecided. With mixed families their scores can differ, "
        "but that reflects the assumed distributions and is weak evidence of cause."
    )
    line = ArcStyle(colour=BLUE, width=2.6, dashed=True, arrow=False)
    legend = {"The same in all of them": ArcStyle(), "Points either way": line}
    styles = dict.fromkeys(undecided, line)
    drawing = draw(network, run.result.families, styles, study.layout, legend)
    canvas.show(drawing, "equivalence class", clicks=False)
    with st.expander("The other networks"):
        turned = [", ".join(f"{b} → {a}" for a, b in member) for member in members[1:]]
        table = {"Each has these arcs in place of their opposites": list(map(plain, turned))}
        st.table(table, border="horizontal", height=height(len(turned)))
