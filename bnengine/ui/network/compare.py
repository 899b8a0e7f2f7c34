"""Two runs, or a run and the user's own network, in one picture."""

import pandas as pd
import streamlit as st

from bnengine.errors import InputError
from bnengine.graph.compare import Comparison, compare
from bnengine.graph.network import Network
from bnengine.scores.node_table import score_network
from bnengine.share.drawing import draw_comparison
from bnengine.study.run import Run
from bnengine.study.study import Study
from bnengine.ui.fits import idle_problem
from bnengine.ui.network.toolbar import describe
from bnengine.ui.widgets import canvas
from bnengine.ui.widgets.network_input import network_input
from bnengine.ui.widgets.tables import show_table
from bnengine.ui.widgets.text import plain

_OWN, _DRAWN = "My own network", "The DAG that I drew"


def show(study: Study, shown: Run) -> None:
    runs = {describe(run): run for run in [shown, *reversed(study.runs)]}
    left, right = st.columns(2)
    name = left.selectbox("Network", runs)
    run, network, diagram = runs[name], runs[name].result.network, study.analysis.diagram
    offered = {
        _DRAWN: diagram.over(network.nodes) if diagram.arcs else None,
        "From the complete rows alone": run.complete_rows,
        **{label: other.result.network for label, other in runs.items() if label != name},
    }
    other = right.selectbox("Reference", [*filter(offered.get, offered), _OWN])
    other_run = runs.get(other)
    reference = offered.get(other) or network_input("own", network.nodes)
    if reference is None:
        return

    found = compare(network, reference)
    distance, edits, score = st.columns(3)
    distance.metric(
        "Structural Hamming distance",
        found.shd,
        help="Between the two equivalence classes, as in bnlearn: the pairs of variables that "
        "differ in being joined or in their decided direction. Equivalent networks are 0 apart.",
    )
    edits.metric("Arcs that differ", found.edits, help="Missing, extra and reversed arcs.")
    try:
        difference = run.result.score - _score_like(run, reference, other_run)
        score.metric(
            "Score difference",
            f"{difference:+z,.2f}",
            help="The network's score less the reference's, both on the network's data and with "
            "its score. Above 0 the network is the better one.",
        )
    except InputError as refusal:
        score.caption(plain(f"No score difference. {refusal}"))

    families = (other_run or run).result.families | run.result.families
    drawing = draw_comparison(network, reference, families, study.layout)
    canvas.show(drawing, "comparison", clicks=False)
    st.caption(
        "Extra arcs are only in the network and missing arcs only in the reference. "
        "Reversed arcs point as they do in the network."
    )
    if found.edits:
        show_table(_differences(found))


def _score_like(run: Run, reference: Network, other: Run | None) -> float:
    """Scores can be subtracted only if they are the same score on the same rows."""

    def basis(run: Run) -> tuple[object, ...]:
        plan = run.analysis
        return run.fingerprint, plan.variables, plan.score, plan.score_options, plan.prior

    if other and basis(other) == basis(run):
        return other.result.score
    problem = idle_problem(run.result)
    with st.spinner("Scoring the reference"):
        table = score_network(problem.data, reference, problem.score, problem.prior)
    return float(table["score"].sum())


def _differences(found: Comparison) -> pd.DataFrame:
    kinds = {"Extra": found.extra, "Missing": found.missing, "Reversed": found.reversed}
    rows = [(kind, *arc) for kind, arcs in kinds.items() for arc in arcs]
    return pd.DataFrame(rows, columns=["Difference", "From", "To"])
