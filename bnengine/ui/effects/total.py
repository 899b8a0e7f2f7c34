"""The view that the Effects page opens on: the user's question, and its answer."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from bnengine.data.dataset import Dataset
from bnengine.data.profiling.words import phrase, vocabulary
from bnengine.graph.causal import ancestors
from bnengine.inference.total_effect import TotalEffect, usual_contrast
from bnengine.share.answers import sections, words
from bnengine.study.analysis import Question
from bnengine.study.run import Run
from bnengine.study.study import Study
from bnengine.ui import page
from bnengine.ui.effects import blocks, paths
from bnengine.ui.effects.state import Workspace
from bnengine.ui.server import jobs
from bnengine.ui.variables import edits
from bnengine.ui.widgets.bound import action
from bnengine.ui.widgets.text import plain

ASKING = "Estimating the total effect"
_OUTCOME_NAMES = vocabulary("outcome ill illness sick disease diseased case dead died death")


def show(study: Study, run: Run, space: Workspace) -> None:
    nodes, saved = run.result.network.nodes, study.analysis.questions
    if len(nodes) < 2:
        st.info("An exposure and an outcome need two nodes, and the network has one.")
        return
    if "effects exposure" not in space.answers and (own := [q for q in saved if q.is_about(nodes)]):
        _recall(space, _explicit(run, own[-1]))
    question = _form(run, space)
    question = next((one for one in saved if _explicit(run, one) == question), question)
    with st.container():  # Always there, so that what follows is not redrawn.
        if total := run.answer(question) or _from_subgroups(run, question):
            _answer(run, total)
        elif run.result.problem is None:
            st.caption("No answer to this question was saved.")
        elif not jobs.unfinished(ASKING):
            work = partial(study.ask, run, question)
            with st.container(horizontal=True, vertical_alignment="center"):
                action("Estimate", jobs.submit, ASKING, work, type="primary", key="estimate")
                st.caption("The answer is kept with the study, and goes into the report.")
    fold = st.expander("Paths in the network", key="effects paths", on_change="rerun")
    if fold.open:
        with fold:
            paths.show(study, run, question)
    if saved:
        _saved(study, run, space)


def _form(run: Run, space: Workspace) -> Question:
    nodes, variables = run.result.network.nodes, run.variables
    data = run.result.problem.data if run.result.problem else None
    last = [node for node in nodes if node in (*variables.follow_up, variables.case_control)]
    causes = [node for node in nodes if node not in last] or list(nodes)
    usual = _likely(run, causes, last)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        choose = partial(space.ask, st.selectbox, width=180)
        exposure = choose("Exposure", "exposure", usual[0], options=causes)
        arms = _arms(space, data, exposure)
        others = [node for node in nodes if node != exposure]
        outcome = choose("Outcome", "outcome", usual[usual[1] != exposure], options=others)
        others.remove(outcome)
        with st.popover("More", key="effects more"):
            earlier = [
                n for n in others if n not in last and _may_precede(run, n, exposure, outcome)
            ]
            by = space.ask(
                st.selectbox,
                "In subgroups of",
                "by",
                "",
                options=["", *earlier],
                format_func=lambda name: name or "Nothing",
                help="A variable that comes before the exposure. A number is cut into thirds.",
            )
            unavailable = space.ask(
                st.multiselect,
                "Cannot be adjusted for",
                "unavailable",
                [],
                options=[*others, *variables.adjust],
                placeholder="Nothing",
                help="Such as a variable that you know to follow the exposure, or that a new "
                "study would not measure.",
            )
    extras = [f"in subgroups of {by}"] * bool(by)
    extras += [f"without adjusting for {', '.join(unavailable)}"] * bool(unavailable)
    if extras:
        st.caption(plain(f"Under More: {'; '.join(extras)}."))
    return Question(exposure, outcome, *arms, tuple(unavailable), by or None)


def _likely(run: Run, causes: list[str], last: list[str]) -> tuple[str, str]:
    """A first guess: the study's outcome, and a late yes or no that comes before it."""
    network, families = run.result.network, run.result.families
    tier = {name: at for at, names in enumerate(run.constraints.tiers) for name in names}
    outcome = max(
        last or reversed(network.nodes),
        key=lambda node: (
            tier.get(node, 0),
            phrase(node) in _OUTCOME_NAMES,
            not network.children(node),
            bool(network.parents(node)),
        ),
    )
    # An outcome that is known by its name may have been drawn as the parent.
    parents = network.parents(outcome) or network.children(outcome)
    before = ancestors(network, outcome)

    def promise(node: str) -> tuple[bool, bool, bool, int]:
        modifiable = tier.get(node, 1) > 0
        two_groups = modifiable and families[node] == "binomial"
        direct = modifiable and node in parents
        return two_groups and direct, direct, modifiable and node in before, tier.get(node, 0)

    others = [node for node in causes if node != outcome]
    return (max(others, key=promise), outcome) if others else (outcome, network.nodes[0])


def _may_precede(run: Run, node: str, *ends: str) -> bool:
    follows = set(ends) & ancestors(run.result.network, node)
    tier = {name: at for at, names in enumerate(run.constraints.tiers) for name in names}
    return not follows and tier.get(node, 0) <= tier.get(ends[0], len(run.constraints.tiers))


def _arms(space: Workspace, data: Dataset | None, exposure: str) -> tuple[Any, Any]:
    """Without the data, only those of a saved question can be shown."""
    if data is None:
        first, second = (space.answers.get(f"effects {end} {exposure}") for end in ("From", "To"))
        return first, second
    usual = usual_contrast(data, exposure)
    baseline = space.ask_value(data, "From", exposure, usual[0])
    return baseline, space.ask_value(data, "To", exposure, usual[1])


def _explicit(run: Run, question: Question) -> Question:
    """With the values that were compared, where they were left to the defaults."""
    if (total := run.answer(question)) and None in (question.baseline, question.value):
        return replace(question, baseline=total.baseline, value=total.value)
    return question


def _from_subgroups(run: Run, question: Question) -> TotalEffect | None:
    """A question by subgroup holds the answer for everyone."""
    for one, total in zip(run.analysis.questions, run.totals, strict=True):
        if replace(_explicit(run, one), by=None) == question:
            return replace(total, subgroups=pd.DataFrame())
    return None


def _answer(run: Run, total: TotalEffect) -> None:
    blocks.show(sections.headline(run, total))
    lacks_overlap = total.has_path and not words.has_estimate(total) and total.unmatched > 0
    if lacks_overlap and st.button("Filter the rows", icon=page.STEPS["variables"]):
        edits.open_tab("Rows")
        page.go("variables")
    for part in *sections.results(total), *sections.grounds(total):
        is_asked = part.title == sections.SUBGROUPS
        fold = st.expander(part.title, is_asked, key=f"effects {part.title}", on_change="rerun")
        if fold.open:
            with fold:
                blocks.show(part.blocks)
                if part.title == sections.NETWORKS and not (run.support and run.support.networks):
                    label = "Run a bootstrap to see its spread over other samples' networks"
                    st.page_link(page.path("stability"), label=label, icon=page.STEPS["stability"])


def _recall(space: Workspace, question: Question) -> None:
    """Fill the form in with a question."""
    fields = {
        "exposure": question.exposure,
        "outcome": question.outcome,
        "unavailable": list(question.unavailable),
        "by": question.by or "",
        f"From {question.exposure}": question.baseline,
        f"To {question.exposure}": question.value,
    }
    for name, value in fields.items():
        space.answers[f"effects {name}"] = value
        if value is None:
            del space.answers[f"effects {name}"]


def _saved(study: Study, run: Run, space: Workspace) -> None:
    st.markdown("**Your questions**, which go into the report")
    for number, one in enumerate(study.analysis.questions):
        total = run.answer(one)
        title = (
            words.by_subgroup(total)
            if total
            else f"{one.exposure} on {one.outcome} (no answer yet)"
        )
        title += f", without {', '.join(one.unavailable)}" * bool(one.unavailable)
        with st.container(horizontal=True, vertical_alignment="center"):
            fits = one.is_about(run.result.network.nodes)
            key = f"question {number} {title}"
            action(plain(title), _recall, space, _explicit(run, one), key=key, disabled=not fits)
            action("Remove", study.forget, one, key=f"forget {key}", type="tertiary")
