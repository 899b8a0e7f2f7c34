"""The Network page's views of nodes, arcs and the equivalence class."""

from functools import partial
from itertools import islice

import pandas as pd
import streamlit as st

from bnengine.errors import count
from bnengine.graph.equivalence import equivalent_networks, undecided_arcs
from bnengine.share.drawing import BLUE, ArcStyle, draw
from bnengine.share.report.score_table import FORMS, score_table
from bnengine.study.run import Run
from bnengine.study.study import Study
from bnengine.ui.widgets import canvas
from bnengine.ui.widgets.download import download_csv
from bnengine.ui.widgets.tables import show_table
from bnengine.ui.widgets.text import plain

MOST_EQUIVALENTS = 500


def nodes(run: Run) -> None:
    """A static table, because it wraps long lists of parents and keeps the totals last."""
    table = score_table(run.result)
    shown = table.style.format({**FORMS}, na_rep="").format(plain, subset=["Node", "Parents"])
    shown = shown.map(lambda _: "font-weight: 600", subset=pd.IndexSlice[table.index[-1:], :])
    st.table(shown, border="horizontal", hide_index=True)
    st.caption(
        "Log-likelihood and score are higher for a better model; AIC, BIC and MDL are lower, as in "
        "R. The search maximises the total score."
    )
    download_csv(table, "node-scores.csv")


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
        "undecided": "Direction undecided",
        "required": "Required",
    }
    shown = table[list(columns)]
    for name in "undecided", "required":  # Tick boxes would invite a click.
        shown[name] = table[name].map({True: "yes", False: "no"})
    show_table(shown, columns)
    download_csv(table, "arcs.csv")


def equivalence_class(study: Study, run: Run) -> None:
    network = run.result.network
    keep = st.toggle("Keep to the constraints", value=True, key="class keeps constraints")
    constraints = run.analysis.constraints if keep else None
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
        st.dataframe({"Each has these arcs in place of their opposites": turned})
