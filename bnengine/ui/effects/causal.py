"""The tabs of the Effects page that read the network as causal: total effect and simulation."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from bnengine.data.dataset import Dataset
from bnengine.errors import count, listing
from bnengine.families import FAMILIES
from bnengine.graph.causal import MAX_SETS, adjustment_sets, decisive_arcs
from bnengine.graph.network import arrows
from bnengine.inference.effects import INTERVAL, format_interval, rounded
from bnengine.inference.total_effect import TotalEffect, total_effect, usual_contrast
from bnengine.search.result import Result
from bnengine.share.drawing import MANY_NODES
from bnengine.share.drawing.effect_styles import draw_paths
from bnengine.share.drawing.shapes import Point
from bnengine.ui.effects.state import Fit, Workspace
from bnengine.ui.server import jobs
from bnengine.ui.widgets import canvas
from bnengine.ui.widgets.download import download_csv
from bnengine.ui.widgets.tables import show_table
from bnengine.ui.widgets.text import plain
from bnengine.work import Progress

MAX_SIMULATED_ROWS = 200_000
_BACK_DOOR = (
    "A back-door path joins exposure and outcome through a common cause, and confounds them while "
    "it is open. Adjusting for a minimal set closes all such paths, with no variable to spare."
)


def question(space: Workspace, layout: dict[str, Point]) -> None:
    """Paths and adjustment sets need only the network; the effect itself needs the fit."""
    result = space.result
    nodes = list(result.network.nodes)
    if len(nodes) < 2:
        st.info("An exposure and an outcome need two nodes, and the network has one.")
        return
    arcs = result.arc_table.sort_values(["undecided", "on_removal"])
    usual = arcs[["parent", "child"]].iloc[0].tolist() if len(arcs) else nodes[:2]
    left, middle, right = st.columns(3)
    with left:
        exposure = space.ask(st.selectbox, "Exposure", "exposure", usual[0], options=nodes)
    others = [node for node in nodes if node != exposure]
    with middle:
        default = usual[1] if usual[1] in others else others[0]
        outcome = space.ask(st.selectbox, "Outcome", "outcome", default, options=others)
    with right:
        unavailable = space.ask(
            st.multiselect,
            "Cannot be adjusted for",
            "unavailable",
            [],
            options=[node for node in others if node != outcome],
            placeholder="Optional",
            help="Variables to keep out of the adjustment sets, such as those that a new study "
            "would not measure.",
        )
    if len(nodes) > MANY_NODES:
        answers, picture = st.container(), st.container()
    else:
        picture, answers = st.columns([4, 3], gap="medium")
    with picture:
        canvas.show(draw_paths(result, exposure, outcome, layout), "paths", layout, clicks=False)
    with answers:
        st.subheader("What to adjust for", anchor=False, help=_BACK_DOOR)
        _adjustment(space, exposure, outcome, unavailable)
        if space.fit:
            st.subheader("Total effect", anchor=False)
            _total(space, space.fit, exposure, outcome)
        _assumptions(result, exposure, outcome)


def _adjustment(space: Workspace, exposure: str, outcome: str, unavailable: list[str]) -> None:
    network = space.result.network
    sets = adjustment_sets(network, exposure, outcome, unavailable)
    if sets == [()]:
        st.success("**No adjustment is needed**: no back-door path is open.")
    elif not sets:
        reason = "every set that closes the back-door paths has a variable that you ruled out."
        if (outcome, exposure) in network.arcs:
            reason = f"the network has the arc {arrows((outcome, exposure))}, the other way."
        st.error(f"**No adjustment set is valid**: {plain(reason)}")
    else:
        many = f"Any one of these {count(len(sets), 'minimal set')} closes"
        st.markdown(f"{many if len(sets) > 1 else 'This minimal set closes'} every back-door path:")
        with st.container(height=200 if len(sets) > 6 else "content", border=False):
            st.markdown("\n".join(f"- {plain(listing(names, len(names)))}" for names in sets))
        if len(sets) == MAX_SETS:
            st.caption("There may be more.")
    variables = space.run.analysis.variables
    if sets and (always := [*variables.adjust, *filter(None, [variables.group])]):
        st.caption(plain(f"This is in addition to {listing(always)}, as in every model here."))


def _total(space: Workspace, fit: Fit, exposure: str, outcome: str) -> None:
    data = fit.fitted.data
    usual = usual_contrast(data, exposure)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        baseline = _ask_value(space, data, "From", exposure, usual[0])
        value = _ask_value(space, data, "To", exposure, usual[1])
        asked = exposure, outcome, baseline, value

        def work(progress: Progress) -> None:
            direct = not space.run.analysis.constraints.objection((exposure, outcome))
            fit.totals[asked] = total_effect(fit.fitted, *asked, direct=direct, progress=progress)

        if st.button("Estimate", type="primary", disabled=asked in fit.totals):
            jobs.start("Simulating the intervention", work)
    if asked in fit.totals:
        _show_total(fit.totals[asked])
    else:
        st.caption(plain(f'Simulates setting "{exposure}" to each value for everyone.'))


def _show_total(total: TotalEffect) -> None:
    rows = total.table.to_dict("records")
    for level in total.table["level"].unique() if total.has_path else ():
        own = [row for row in rows if row["level"] == level]
        kind = own[0]["measure"].split()[0]
        what = {
            "risk": f'risk that "{total.outcome}" is "{level}"',
            "rate": f'rate of "{total.outcome}"',
        }
        arms = own[0]["at_baseline"], own[0]["at_value"]
        before, after = (
            f"{100 * arm:.3g}%" if level else rounded(arm, min(arms), max(arms), ratio=True)[0]
            for arm in arms
        )
        subject = what.get(kind, f'mean of "{total.outcome}"')
        st.markdown(plain(f"The {subject} goes from {before} to {after}."))
        effects = {
            row["measure"].capitalize(): format_interval(
                row["effect"], row["lower"], row["upper"], row["measure"].endswith("ratio")
            )
            for row in own
        }
        table = pd.DataFrame(effects.items(), columns=["Measure", f"Effect ({INTERVAL})"])
        show_table(table)
    for note in total.notes:
        st.info(plain(note))


def _assumptions(result: Result, exposure: str, outcome: str) -> None:
    table = result.arc_table
    undecided = table.loc[table["undecided"].astype(bool), ["parent", "child"]].to_numpy()
    doubtful = decisive_arcs(result.network, exposure, outcome) & set(map(tuple, undecided))
    text = (
        "**These answers hold only if the network is causal**: its arcs point the right way and "
        "no common cause is missing. The interval ignores the selection of the network."
    )
    if doubtful:
        names = plain(", ".join(map(arrows, sorted(doubtful))))
        text += (
            f"\n\nThey depend on the direction of {names}, which the data leave **undecided**. "
            "If you know it, say so under Constraints."
        )
    (st.warning if doubtful else st.info)(text)


def simulation(space: Workspace, fit: Fit) -> None:
    st.markdown("Draw new data from the fitted network. They hold none of your rows.")
    data = fit.fitted.data
    rows = min(data.n_rows, MAX_SIMULATED_ROWS)
    with st.container(horizontal=True):
        limits = {"min_value": 1, "max_value": MAX_SIMULATED_ROWS, "step": 100}
        n = space.ask(st.number_input, "Rows", "rows", rows, width=160, **limits)
        seed = space.ask(st.number_input, "Seed", "seed", 0, min_value=0, width=160)
        fixed = space.ask(
            st.multiselect,
            "Intervene on",
            "intervened",
            [],
            options=data.nodes,
            placeholder="Nothing",
            help="Gives everyone the same value. Only the variable's descendants respond, which "
            "is right only if the network is causal.",
        )
    with st.container(horizontal=True):
        do = {
            node: _ask_value(
                space, data, f"Set {plain(node)} to", node, usual_contrast(data, node)[1]
            )
            for node in fixed
        }

    def work(progress: Progress) -> None:
        progress(0, "Drawing rows")
        fit.simulated = (n, seed, do), fit.fitted.simulate(n, seed, do)

    if st.button("Simulate", type="primary"):
        jobs.start("Simulating data", work)
    if fit.simulated and fit.simulated[0] == (n, seed, do):
        table = fit.simulated[1]
        st.dataframe(table.head(100), hide_index=True, width="content", height=280)
        download_csv(table, "simulated.csv", f"{count(n, 'simulated row')} (CSV)")


def _ask_value(space: Workspace, data: Dataset, label: str, node: str, default: Any) -> Any:
    column = data.columns[node]
    ask = partial(space.ask, label=label, name=f"{label} {node}", width=140)
    if column.levels:
        return ask(st.selectbox, default=default, options=column.levels)
    if FAMILIES[column.family].count:
        return ask(st.number_input, default=int(default), min_value=0, step=1)
    return ask(st.number_input, default=float(default), step=1.0, format="%g")
