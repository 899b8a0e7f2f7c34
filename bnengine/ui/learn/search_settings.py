"""The search, its expert settings and the structure prior."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from bnengine.errors import count
from bnengine.graph.rules import with_limit
from bnengine.scores.priors import PRIORS
from bnengine.search.result import SEARCHES
from bnengine.share.report.wording import NO_LIMIT
from bnengine.study.study import Study
from bnengine.ui.widgets.bound import action, attempt, bound, explain
from bnengine.ui.widgets.network_input import network_input
from bnengine.ui.widgets.text import plain

_TITLES = {"auto": "Automatic", "tabu": "Tabu search", "annealing": "Simulated annealing"}


def _set(study: Study, field: str, value: Any) -> None:
    study.edit(search=replace(study.analysis.search, **{field: value}))


def choose_search(study: Study) -> None:
    method = study.analysis.search.method
    bound(
        st.selectbox,
        "Search",
        key="method",
        value=method,
        store=partial(_set, study, "method"),
        options=list(SEARCHES),
        format_func=lambda name: _TITLES.get(name, name.replace("-", " ").capitalize()),
        label_visibility="collapsed",
    )
    st.caption(SEARCHES[method])
    bound(
        st.number_input,
        "Most parents for a variable",
        key="max parents",
        value=study.analysis.constraints.default_limit,
        store=lambda limit: study.edit_rules(partial(with_limit, limit=limit)),
        min_value=0,
        placeholder=NO_LIMIT,
        clearable=True,
        help="Leave it empty for no limit. The result says when a variable has reached one.",
    )


def expert_search(study: Study, nodes: Sequence[str]) -> None:
    search = study.analysis.search

    def number(label: str, field: str, **options: Any) -> None:
        store = partial(_set, study, field)
        value = getattr(search, field)
        bound(st.number_input, label, key=field, value=value, store=store, **options)

    with st.container(horizontal=True):
        number(
            "Time limit in seconds",
            "time_limit",
            min_value=0.1,
            step=10.0,
            format="%g",
            placeholder="None",
            clearable=True,
            help="When it is reached, the best network found so far is returned.",
        )
        number(
            "Random restarts",
            "restarts",
            min_value=0,
            disabled=search.method == "exact",
            help="Each restart shakes the best network so far and searches again from there.",
        )
        number("Seed", "seed", min_value=0, help="The same seed repeats a search.")
    st.markdown("**Start network**")
    with st.container(horizontal=True, vertical_alignment="center"):
        if search.start is None:
            st.caption("Heuristic searches start from the required arcs alone.")
        else:
            st.caption(f"They start from a network of {count(len(search.start.arcs), 'arc')}.")
            action("Start from nothing", _set, study, "start", None)
        shown = study.run.result.network if study.run else None
        if study.run and shown and shown != search.start and set(shown.nodes) == set(nodes):
            label = f"Start from {plain(study.run.label)}"
            action(label, _set, study, "start", shown)
    given = network_input("start", nodes)
    if given is not None and given != search.start:
        action("Start from this network", _set, study, "start", given)


def structure_prior(study: Study, nodes: Sequence[str]) -> None:
    prior = study.analysis.prior

    def change(**fields: Any) -> None:
        study.edit(prior=replace(study.analysis.prior, **fields))

    def without(arc: tuple[str, str]) -> list[tuple[str, str, float]]:
        return [entry for entry in study.analysis.prior.arcs if entry[:2] != arc]

    def add() -> None:
        parent, child, chance = (st.session_state[f"prior {part}"] for part in ("from", "to", "p"))
        if parent and child:
            change(arcs=sorted([*without((parent, child)), (parent, child, chance)]))

    bound(
        st.radio,
        "Before seeing the data",
        key="prior kind",
        value=prior.kind,
        store=lambda kind: change(kind=kind),
        options=list(PRIORS),
        format_func=str.capitalize,
        captions=list(PRIORS.values()),
    )
    st.markdown("**Arcs that you think likely or unlikely**")
    st.caption("A softer rule than requiring or forbidding. A probability of 0.5 is neutral.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        parent = st.selectbox("From", nodes, None, key="prior from", placeholder="Parent")
        child = st.selectbox("To", nodes, None, key="prior to", placeholder="Child")
        st.number_input("Probability", 0.0, 1.0, 0.9, 0.05, "%g", key="prior p")
        ready = parent != child and None not in (parent, child)
        st.button("Add", on_click=attempt, args=["prior", add], disabled=not ready)
    explain("prior")
    if prior.arcs:
        bound(
            st.pills,
            "Click an arc to remove it",
            key="prior arcs",
            value=None,
            store=lambda entry: change(arcs=without(entry[:2])),
            options=prior.arcs,
            format_func=lambda e: f":material/close: {plain(e[0])} → {plain(e[1])} ({e[2]:g})",
            label_visibility="collapsed",
        )
