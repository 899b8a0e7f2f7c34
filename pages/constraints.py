"""Tiers, forbidden and required arcs, and parent limits."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from bnengine.arrays import Bools
from bnengine.data.designs.tiers import describe_tiers
from bnengine.errors import count, listing
from bnengine.graph import rules
from bnengine.graph.constraints import Constraints
from bnengine.graph.network import arrows
from bnengine.models.views import impossible_arcs
from bnengine.share.exchange.constraints import ArcListError, read_constraints, write_constraints
from bnengine.share.exchange.read import decode
from bnengine.ui import page
from bnengine.ui.constraints import diagram
from bnengine.ui.widgets.bound import action, attempt, bound, bound_table, explain
from bnengine.ui.widgets.download import download
from bnengine.ui.widgets.tables import ROW_PIXELS, height
from bnengine.ui.widgets.text import plain

MOST_UNFOLDED = 20
KINDS = {
    "blacklist": ("Forbidden arcs (blacklist)", "Forbid"),
    "whitelist": ("Required arcs (whitelist)", "Require"),
}

study = page.begin("Constraints", "What do I already know?", needs="data")
data = page.dataset(study)
nodes, in_force = list(data.nodes), study.analysis.rules(data)
known = in_force.among(nodes)


def change(rule: Callable[..., Constraints], *arguments: Any) -> None:
    """`rule` is one of those in `graph.rules`."""
    for arc in study.edit_rules(lambda old: rule(old, *arguments)):
        st.toast(plain(f"The resting rule that required {arrows(arc)} gave way."))


def open_arcs(under: Constraints) -> Bools:
    """[child, parent]: those that neither these rules nor the design close."""
    allowed, rank = under.space(nodes).allowed, [sorted(nodes).index(node) for node in nodes]
    for impossible in impossible_arcs(data).values():
        allowed &= ~impossible[np.ix_(rank, rank)]
    return allowed


def tiers() -> None:
    st.subheader("Order in time (tiers)", anchor=False)
    st.caption(
        "Put what is settled first, such as sex or age, in tier 1, and what follows in later "
        "tiers. No arc may point into an earlier tier. Variables in no tier stay free."
    )
    if study.analysis.suggested_tiers(data):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.markdown(f"**Suggested:** {plain(describe_tiers(known))}")
            action("Remove", adopt, replace(known, tiers=()), type="tertiary")
    for position, members in enumerate([*known.tiers, ()]):
        bound(
            st.multiselect,
            f"Tier {position + 1}" + " (earliest)" * (position == 0),
            key=f"tier {position}",
            value=list(members),
            store=partial(change, rules.with_tier, nodes, position),
            options=nodes,
            wrap=True,
            placeholder="Add a later tier" if position else "Choose variables",
        )
        if len(members) > 1:
            bound(
                st.checkbox,
                f"No arcs within tier {position + 1}",
                key=f"within tier {position}",
                value=rules.forbidden_within(known, position),
                store=partial(change, rules.forbid_within_tiers, [position]),
                help="For variables that cannot cause each other, such as those of one visit.",
            )
    bound(
        st.multiselect,
        "Nothing causes these",
        key="uncaused",
        value=list(known.no_parents),
        store=partial(change, rules.with_uncaused, nodes),
        options=nodes,
        wrap=True,
        placeholder="Choose variables",
        help="They get no parents at all, as suits sex or a randomised treatment.",
    )


def outcomes_left_behind() -> None:
    """Moving an exposure to a later tier can pass the outcome, and so rule out its effect."""
    outcomes = {*data.follow_up, data.case_control}
    last = max((at for at, tier in enumerate(known.tiers) if set(tier) - outcomes), default=0)
    if early := [name for tier in known.tiers[:last] for name in tier if name in outcomes]:
        later = [name for name in known.tiers[last] if name not in outcomes]
        st.warning(plain(f"In these tiers, {listing(later)} cannot affect {listing(early)}."))
        action("Put the outcomes last", change, rules.with_tier, nodes, len(known.tiers), early)


def arc_list(kind: str) -> None:
    title, verb = KINDS[kind]
    shut = [set(tier) for at, tier in enumerate(known.tiers) if rules.forbidden_within(known, at)]
    arcs = [arc for arc in getattr(known, kind) if not any(set(arc) <= tier for tier in shut)]

    def add() -> None:
        pairs = product(st.session_state[f"{kind} from"], st.session_state[f"{kind} to"])
        change(rules.with_arcs, kind, [pair for pair in pairs if pair[0] != pair[1]])
        st.session_state[f"{kind} from"] = st.session_state[f"{kind} to"] = []

    st.markdown(f"**{title}**")
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        parents = st.multiselect("From", nodes, key=f"{kind} from", placeholder="Parent")
        children = st.multiselect("To", nodes, key=f"{kind} to", placeholder="Child")
        ready = parents and children and len({*parents, *children}) > 1
        st.button(verb, on_click=attempt, args=[kind, add], disabled=not ready, width=90)
    explain(kind)
    if not arcs:
        return
    with st.container(height=220 if len(arcs) > MOST_UNFOLDED else "content"):
        bound(
            st.pills,
            f"{title}: click one to remove it",
            key=f"{kind} arcs",
            value=None,
            store=partial(change, rules.without_arc, kind),
            options=arcs,
            format_func=lambda arc: f":material/close: {plain(arc[0])} → {plain(arc[1])}",
            label_visibility="collapsed",
            wrap=True,
        )


def grid() -> None:
    kind = st.radio(
        "Grid of",
        KINDS,
        format_func=lambda kind: KINDS[kind][0],
        horizontal=True,
        label_visibility="collapsed",
    )
    own = set(getattr(known, kind))
    ticks = np.array([[(parent, child) in own for child in nodes] for parent in nodes])
    closed = ~open_arcs(replace(known, whitelist=(), blacklist=())).T & ~ticks
    columns = [str(n) for n in range(len(nodes))]
    st.caption(
        "A row is the parent (from) and a column the child (to). A tick is a rule of your own. "
        "A cell with no box is closed already, by the tiers, the design or another rule."
    )
    bound_table(
        pd.DataFrame(ticks, pd.Index(nodes, name="from"), columns, "boolean").mask(closed),
        key=f"{kind} grid",
        store=lambda row, column, ticked: change(
            rules.with_tick, kind, (nodes[row], nodes[int(column)]), ticked
        ),
        column_config={"_index": st.column_config.TextColumn("From ↓  To →", disabled=True)}
        | {str(position): st.column_config.CheckboxColumn(n) for position, n in enumerate(nodes)},
        height=height(len(nodes), 27),
        width="content",
        row_height=27,
        placeholder="",
    )


def limits() -> None:
    limit = known.default_limit
    most = "as many parents as the data support" if limit is None else count(limit, "parent")
    st.caption(
        f"A variable with no limit of its own may have {most}, "
        "as set on the Learn page. Double-click an empty cell to give it one."
    )
    own = pd.array([known.node_limits.get(node) for node in nodes], dtype="Int64")
    bound_table(
        pd.DataFrame({"Variable": nodes, "Own limit": own}),
        key="limits",
        store=lambda row, _, limit: change(rules.with_node_limit, nodes[row], limit),
        column_config={"Own limit": st.column_config.NumberColumn(min_value=0, step=1)},
        disabled=["Variable"],
        hide_index=True,
        placeholder="",
        width=480,
        height=height(len(nodes)),
        row_height=ROW_PIXELS,
    )


def adopt(found: Constraints) -> None:
    study.edit(constraints=found, suggest_tiers=False)


def files() -> None:
    everything = partial(write_constraints, in_force)
    download("Download as CSV", everything, "constraints.csv")
    upload = st.file_uploader(
        "Upload constraints, or a list of arcs with the columns from and to", max_upload_size=5
    )
    if upload is None:
        return
    with page.refusals():
        text = decode(upload.getvalue())
        try:
            action(
                "Replace the constraints",
                adopt,
                read_constraints(text, study.analysis.variables.columns(study.columns)),
            )
        except ArcListError:
            arcs = read_constraints(
                text, study.analysis.variables.columns(study.columns), arcs_are="forbid"
            ).blacklist
            with st.container(horizontal=True):
                for kind, (_, verb) in KINDS.items():
                    label = f"{verb} {count(len(arcs), 'arc')}"
                    action(label, change, rules.with_arcs, kind, arcs)


st.markdown(
    "This step is optional, but data alone often cannot tell which way an arc points. "
    f"**{open_arcs(known).sum():,}** of "
    f"{count(Constraints().space(nodes).allowed.sum(), 'possible arc')} remain open."
)
with st.container(horizontal=True, vertical_alignment="center"):
    outcomes_left_behind()
names = ["Tiers and lists", "Draw your DAG", "From/to grid", "Parent limits", "Download or upload"]
tabs = st.tabs(names, key="constraints tab", on_change="rerun")
left, right = tabs[0].columns([2, 3], gap="large")
with left:
    tiers()
with right:
    st.subheader("Single arcs", anchor=False)
    st.caption("An arc runs from a parent to a child. Forbidding it leaves its reverse allowed.")
    arc_list("blacklist")
    arc_list("whitelist")
if tabs[1].open:
    with tabs[1]:
        diagram.show(study, data)
    page.next_step("learn")
    st.stop()
with tabs[2]:
    grid()
with tabs[3]:
    limits()
with tabs[4]:
    files()

if resting := rules.resting_rules(study.analysis.constraints, nodes):
    with st.container(border=True):
        st.markdown("**Resting rules.** They apply once their columns are nodes again.")
        st.markdown("\n".join(f"- {plain(sentence)}" for sentence in resting))
        action("Remove those rules", adopt, known, type="tertiary")
with st.container(horizontal=True, vertical_alignment="center"):
    page.undo(study, "constraints")
    if study.analysis.constraints.names():
        cleared = Constraints(max_parents=known.default_limit)
        action("Remove all constraints", adopt, cleared, type="tertiary")

page.next_step("learn")
