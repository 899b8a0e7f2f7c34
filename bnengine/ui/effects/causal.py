"""The Total effect tab of the Effects page, which reads the network as causal."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from bnengine.data.dataset import Dataset
from bnengine.data.profiling.numbers import spell
from bnengine.errors import count, listing
from bnengine.graph.causal import MAX_SETS, adjustment_sets, decisive_arcs
from bnengine.graph.network import arrows
from bnengine.inference.effects import INTERVAL, format_interval, is_ratio, rounded
from bnengine.inference.total_effect import TotalEffect, usual_contrast
from bnengine.search.result import Result
from bnengine.share.drawing import MANY_NODES
from bnengine.share.drawing.effect_styles import draw_paths
from bnengine.study.analysis import Question
from bnengine.study.run import Run
from bnengine.study.study import Study
from bnengine.ui.effects.state import Workspace
from bnengine.ui.server import jobs
from bnengine.ui.widgets import canvas
from bnengine.ui.widgets.bound import action
from bnengine.ui.widgets.tables import show_table
from bnengine.ui.widgets.text import plain

_BACK_DOOR = (
    "A back-door path joins exposure and outcome through a common cause, and confounds them while "
    "it is open. Adjusting for a minimal set closes all such paths, with no variable to spare."
)


def show(study: Study, run: Run, space: Workspace) -> None:
    """Paths and adjustment sets need only the network; the effect itself needs the fit."""
    result = run.result
    nodes = list(result.network.nodes)
    if len(nodes) < 2:
        st.info("An exposure and an outcome need two nodes, and the network has one.")
        return
    saved = [one for one in study.analysis.questions if {one.exposure, one.outcome} <= set(nodes)]
    if saved and "effects exposure" not in space.answers:
        _recall(space, saved[-1])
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
        drawing = draw_paths(result, exposure, outcome, study.layout)
        canvas.show(drawing, "paths", study.arrange, clicks=False)
    with answers:
        st.subheader("What to adjust for", anchor=False, help=_BACK_DOOR)
        _adjustment(run, exposure, outcome, unavailable)
        data = result.problem.data if result.problem else None
        network = result.network
        marked = network.unmeasured or network.selected
        if (data or run.totals) and (not marked or adjustment_sets(network, exposure, outcome)):
            st.subheader("Total effect", anchor=False)
            arms = _arms(space, data, exposure)
            _total(study, run, Question(exposure, outcome, *arms, tuple(unavailable)))
        _assumptions(result, exposure, outcome)
    if saved:
        _saved_questions(study, space, saved)


def _recall(space: Workspace, question: Question) -> None:
    """Fill the form in with a question."""
    fields = {
        "exposure": question.exposure,
        "outcome": question.outcome,
        "unavailable": list(question.unavailable),
        f"From {question.exposure}": question.baseline,
        f"To {question.exposure}": question.value,
    }
    space.answers.update({f"effects {name}": value for name, value in fields.items()})


def _saved_questions(study: Study, space: Workspace, saved: list[Question]) -> None:
    def forget(question: Question) -> None:
        study.edit(questions=tuple(one for one in study.analysis.questions if one != question))

    st.markdown("**Your questions**, which are kept with the study")
    for number, one in enumerate(saved):
        words = f"{one.exposure} ({spell(one.baseline)} to {spell(one.value)}) on {one.outcome}"
        with st.container(horizontal=True, vertical_alignment="center"):
            action(plain(words), _recall, space, one, key=f"question {number} {words}")
            action("Remove", forget, one, key=f"forget {number} {words}", type="tertiary")


def _adjustment(run: Run, exposure: str, outcome: str, unavailable: list[str]) -> None:
    network = run.result.network
    sets = adjustment_sets(network, exposure, outcome, unavailable)
    if sets == [()]:
        st.success("**No adjustment is needed**: no back-door path is open.")
    elif not sets:
        reason = "every set that closes the back-door paths has a variable that you ruled out."
        if not adjustment_sets(network, exposure, outcome):
            causes = [
                f"{listing(names)} {what}"
                for names, what in (
                    (network.unmeasured, "unmeasured"),
                    (network.selected, "deciding who was selected"),
                )
                if names
            ]
            reason = f"with {' and '.join(causes)}, a biasing path stays open."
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
    marks = {"unmeasured": network.unmeasured, "selected on": network.selected}
    if sets and (said := [f"{listing(names)} as {mark}" for mark, names in marks.items() if names]):
        st.caption(plain(f"This allows for {' and '.join(said)}, from the imported diagram."))
    variables = run.analysis.variables
    if sets and (always := [*variables.adjust, *filter(None, [run.group])]):
        st.caption(plain(f"This is in addition to {listing(always)}, as in every model here."))


def _arms(space: Workspace, data: Dataset | None, exposure: str) -> tuple[Any, Any]:
    """Without the data, only those of a saved question can be shown."""
    if data is None:
        first, second = (space.answers.get(f"effects {end} {exposure}") for end in ("From", "To"))
        return first, second
    usual = usual_contrast(data, exposure)
    with st.container(horizontal=True):
        baseline = space.ask_value(data, "From", exposure, usual[0])
        return baseline, space.ask_value(data, "To", exposure, usual[1])


def _total(study: Study, run: Run, question: Question) -> None:
    same_estimator = run.analysis.effects.estimator == study.analysis.effects.estimator
    total = run.answer(question) if same_estimator or not run.result.problem else None
    if total:
        _show_total(total, question.outcome in run.analysis.variables.person_time)
    elif run.result.problem is None:
        st.caption("No answer to this question was saved.")
    else:
        work = partial(study.ask, run, question)
        action("Estimate", jobs.submit, "Simulating the intervention", work, type="primary")
        st.caption(plain(f'Simulates setting "{question.exposure}" to each value for everyone.'))


def _show_total(total: TotalEffect, per_time: bool) -> None:
    rows = total.table.assign(ratio=is_ratio(total.table)).to_dict("records")
    for level in total.table["level"].unique() if total.has_path else ():
        own = [row for row in rows if row["level"] == level]
        arms = own[0]["at_baseline"], own[0]["at_value"]
        if pd.isna(arms[0]):
            st.caption("An estimate for very few people is masked.")
            continue
        before, after = (
            f"{100 * arm:.3g}%" if level else rounded(arm, min(arms), max(arms), ratio=True)[0]
            for arm in arms
        )
        subject = f'{"rate" if per_time else "mean"} of "{total.outcome}"'
        subject = f'risk that "{total.outcome}" is "{level}"' if level else subject
        st.markdown(plain(f"The {subject} goes from {before} to {after}."))
        effects = {
            row["measure"].capitalize(): format_interval(
                row["effect"], row["lower"], row["upper"], row["ratio"]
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
