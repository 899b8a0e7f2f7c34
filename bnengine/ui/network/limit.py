"""Whether the parent limit held the search back: a notice, and a sweep over the limits."""

from dataclasses import replace

import streamlit as st

from bnengine.errors import count
from bnengine.graph.constraints import Constraints
from bnengine.search.summary import limit_note
from bnengine.search.sweep import Sweep, sweep
from bnengine.study.study import Run, Study
from bnengine.ui import page
from bnengine.ui.fits import NEEDS_DATA
from bnengine.ui.network import edits
from bnengine.ui.server import jobs, visitor
from bnengine.ui.widgets.text import plain
from bnengine.work import Progress


def notes(run: Run) -> list[str]:
    """The result's notes in Markdown. The one on the limit goes once a sweep has answered it."""
    found, rules = _swept(run), run.analysis.constraints
    at_limit = limit_note(run.result.network, rules)
    others = [plain(note) for note in run.result.notes if note != at_limit]
    flat = found and found.flat_from is not None and found.flat_from <= rules.default_limit
    if at_limit not in run.result.notes or (flat and not rules.node_limits):
        return others
    return [f"{plain(at_limit)} To find out, see **Parent limit** below.", *others]


def show(study: Study, run: Run) -> None:
    problem, memory, rules = run.result.problem, visitor.scratch(), run.analysis.constraints
    if problem is None:
        st.caption(NEEDS_DATA)
        return
    st.caption("Learn the network with at most 1, 2, 3 … parents a node, to see how many it needs.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        lowest = max(1, rules.default_limit)
        highest = st.number_input("Highest limit", lowest, value=lowest + 2, width=150)
        pressed = st.button("Sweep the parent limit")

    def work(progress: Progress) -> None:
        widest = replace(problem, constraints=_limited(problem.constraints, highest))
        memory["sweep"] = _question(run), sweep(widest, run.analysis.search, progress)

    if pressed:
        jobs.start("Sweeping the parent limit", work)
    if (found := _swept(run)) is None:
        return
    limit = int(found.table["max_parents"].max()) if found.flat_from is None else found.flat_from
    verdict = f"flat from {count(limit, 'parent')}:** no higher limit tried did better"
    if found.flat_from is None:
        verdict = f"still rising at {count(limit, 'parent')}:** try a higher limit"
    st.markdown(f"**The score is {verdict}. This run had a limit of {rules.default_limit}.")
    _chart(found)
    if not found.table["optimal"].all():
        st.caption("Not every one of these scores is proved to be the best at its limit.")
    if limit > rules.default_limit and st.button(f"Learn again with a limit of {limit}"):
        with page.refusals():
            raised = _limited(study.analysis.constraints, limit)
            edits.relearn(study, run, f"parent limit {limit}", raised)


def _question(run: Run) -> object:
    """A sweep holds whatever the overall limit, so it stays when the user adopts another."""
    unlimited = _limited(run.analysis.constraints, 999)
    return run.fingerprint, replace(run.analysis, constraints=unlimited)


def _swept(run: Run) -> Sweep | None:
    asked, found = visitor.scratch().get("sweep", (None, None))
    return found if asked == _question(run) else None


def _limited(rules: Constraints, limit: int) -> Constraints:
    return replace(rules, max_parents=rules.node_limits or limit, default_limit=limit)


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
