"""Whether the parent limit held the search back: a notice, and a sweep over the limits."""

from dataclasses import replace
from functools import partial

import streamlit as st

from bnengine.errors import count
from bnengine.graph.compare import compare
from bnengine.graph.rules import with_limit
from bnengine.search.summary import limit_note
from bnengine.search.sweep import Sweep, sweep
from bnengine.share.report import wording
from bnengine.study.analysis import NETWORK_SETTINGS
from bnengine.study.run import Run
from bnengine.study.study import Study
from bnengine.ui.fits import NEEDS_DATA
from bnengine.ui.network import actions
from bnengine.ui.server import jobs, visitor
from bnengine.ui.widgets.bound import action, remembered
from bnengine.ui.widgets.text import plain
from bnengine.work import Progress


def notes(run: Run) -> list[str]:
    """The result's notes in Markdown. The one on the limit goes once a sweep has answered it."""
    found, rules = _swept(run), run.constraints
    at_limit = limit_note(run.result.network, rules)
    others = [plain(note) for note in run.result.notes if note != at_limit]
    others += map(plain, wording.idle_interactions(run))
    if run.complete_rows is not None:
        differences = compare(run.result.network, run.complete_rows).edits
        verdict = f"differs in {count(differences, 'arc')}: see **Compare** below"
        others.append(
            "Gaps were imputed. From the complete rows alone, the network "
            f"{verdict if differences else 'is the same'}."
        )
    flat = found and found.flat_from is not None and found.flat_from <= (rules.default_limit or 0)
    if at_limit not in run.result.notes or (flat and not rules.node_limits):
        return others
    return [f"{plain(at_limit)} To find out, see **Parent limit** below.", *others]


def show(study: Study, run: Run) -> None:
    problem, memory, own = run.result.problem, visitor.shelf().scratch, run.constraints
    if problem is None:
        st.caption(NEEDS_DATA)
        return
    st.caption("Learn the network with at most 1, 2, 3 … parents a node, to see how many it needs.")
    most = max(len(run.result.network.nodes) - 1, 1)

    def work(progress: Progress) -> None:
        found = sweep(problem, run.analysis.search, progress, highest=highest)
        memory["sweep"] = _question(run), found
        memory.pop("swept limit", None)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        network = run.result.network
        needed = max(len(network.parents(node)) for node in network.nodes)
        usual = min((needed if own.default_limit is None else own.default_limit) + 2, most)
        highest = remembered(
            st.number_input, "Highest limit", "highest limit", usual, memory, min_value=1, width=150
        )
        pressed = st.button("Sweep the parent limit")
    if pressed:
        jobs.start("Sweeping the parent limit", work)
    if (found := _swept(run)) is None:
        return
    limits = found.table["max_parents"].tolist()
    best = limits[-1] if found.flat_from is None else found.flat_from
    verdict = f"flat from {count(best, 'parent')}:** no higher limit tried did better"
    if found.flat_from is None:
        verdict = f"still rising at {count(best, 'parent')}:** try a higher limit"
    had = "no limit" if own.default_limit is None else f"a limit of {own.default_limit}"
    st.markdown(f"**The score is {verdict}. This run had {had}.")
    _chart(found)
    if not found.table["optimal"].all():
        st.caption("Not every one of these scores is proved to be the best at its limit.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        limit = remembered(
            st.selectbox, "Limit to use", "swept limit", best, memory, options=limits, width=150
        )
        change = partial(with_limit, limit=limit)
        action(
            f"Learn again with a limit of {limit}",
            partial(actions.relearn, study, run, change, f"parent limit {limit}"),
            key="adopt limit",
            disabled=limit == own.default_limit,
        )


def _question(run: Run) -> object:
    """A sweep holds whatever the overall limit, so it stays when the user adopts another."""
    unlimited = replace(run.analysis, constraints=with_limit(run.analysis.constraints, 999))
    return run.fingerprint, [getattr(unlimited, name) for name in NETWORK_SETTINGS]


def _swept(run: Run) -> Sweep | None:
    asked, found = visitor.shelf().scratch.get("sweep", (None, None))
    return found if asked == _question(run) else None


def _chart(found: Sweep) -> None:
    limit = {"field": "max_parents", "type": "ordinal", "title": "Parent limit"}
    score = {"field": "score", "type": "quantitative", "title": "Best score"}
    exact = score | {"format": ",.2f"}
    st.vega_lite_chart(
        found.table,
        {
            "height": 280,
            "encoding": {
                "x": {**limit, "axis": {"labelAngle": 0}},
                "y": {**score, "scale": {"zero": False, "padding": 24}},
                "tooltip": [limit, exact, {"field": "arcs", "title": "Arcs"}],
            },
            "layer": [
                {"mark": {"type": "line", "point": {"size": 70}}},
                {
                    "mark": {"type": "text", "dy": -17, "color": "#808891", "fontSize": 13},
                    "encoding": {"text": exact},
                },
                {
                    "mark": {"type": "point", "size": 380, "filled": False},
                    "transform": [{"filter": {"field": "max_parents", "oneOf": [found.flat_from]}}],
                },
            ],
        },
    )
