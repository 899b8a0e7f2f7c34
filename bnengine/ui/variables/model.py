"""What goes into every regression: curves, interactions and adjustment."""

from dataclasses import replace
from functools import partial

import streamlit as st

from bnengine.data.editing import Editor
from bnengine.graph.constraints import Constraints
from bnengine.study.study import Study
from bnengine.ui.variables.edits import dataset_if_valid, edit, editor, optional_column
from bnengine.ui.widgets.bound import action, attempt, bound, explain
from bnengine.ui.widgets.text import plain

_CURVES = {
    "auto": "Curves wherever the data call for one",
    "none": "Straight lines",
    "listed": "Curves for the variables that I choose",
}


def show(study: Study) -> None:
    current = editor(study)
    left, right = st.columns(2, gap="large")
    with left:
        if study.analysis.is_classic:
            st.info("The classic model has straight lines and no interactions.")
        else:
            _curves(study, current)
    with right:
        if not study.analysis.is_classic:
            _interactions(study, current)
        _adjustment(study, current)


def _curves(study: Study, current: Editor) -> None:
    def store(curves: str | list[str]) -> None:
        edit(study, lambda it: it.with_curves(() if curves == "listed" else curves))

    curves = current.variables.curves
    bound(
        st.radio,
        "Numbers act through",
        key="curves",
        value=curves if isinstance(curves, str) else "listed",
        store=store,
        options=list(_CURVES),
        format_func=_CURVES.get,
    )
    if not isinstance(curves, str):
        offered = current.curvable()
        bound(
            st.multiselect,
            "Always curved",
            key="curved",
            value=[name for name in curves if name in offered],
            store=store,
            options=offered,
            placeholder="Choose variables",
        )


def _interactions(study: Study, current: Editor) -> None:
    key = "interaction"

    def add() -> None:
        if len(pair := st.session_state.get(key, ())) == 2:
            st.session_state[key] = []
            edit(study, lambda it: it.with_interaction(*pair))

    st.multiselect(
        "Add an interaction",
        current.parents(),
        key=key,
        on_change=attempt,
        args=(key, add),
        placeholder="Choose two, such as treatment and time",
        help="The effect of each may then depend on the other, in every model that has both.",
        select_all=False,
    )
    explain(key)
    for first, second in current.variables.interactions:
        remove = partial(Editor.without_interaction, first=first, second=second)
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            st.markdown(f"**{plain(first)} × {plain(second)}**", width="content")
            _outcome(study, (first, second))
            action("Remove", edit, study, remove, key=f"remove {first, second}", type="tertiary")


def _outcome(study: Study, pair: tuple[str, str]) -> None:
    """The search may choose both as parents nowhere, and the interaction then has no estimate."""
    if (data := dataset_if_valid(study)) is None or not (
        own := [n for n in pair if n in data.nodes]
    ):
        return
    others, required = (
        [n for n in data.nodes if n not in pair],
        study.analysis.constraints.whitelist,
    )
    held = next((node for node in others if all((one, node) in required for one in own)), None)

    def change(rules: Constraints, outcome: str | None) -> Constraints:
        kept = [arc for arc in rules.whitelist if arc not in [(one, held) for one in own]]
        return replace(rules, whitelist=(*kept, *((one, outcome) for one in own if outcome)))

    optional_column(
        "Always in the model of",
        key=f"outcome {pair}",
        value=held,
        store=lambda outcome: study.edit_rules(partial(change, outcome=outcome)),
        names=others,
        unset="Left to the search",
        help="Choosing an outcome requires the arcs from both variables to it.",
        width=200,
    )


def _adjustment(study: Study, current: Editor) -> None:
    chosen = list(current.variables.adjust)

    def change(it: Editor, names: list[str]) -> Editor:
        for name in (one for one in (*names, *chosen) if (one in names) != (one in chosen)):
            it = it.with_role(name, "adjust for" if name in names else "node")
        return it

    bound(
        st.multiselect,
        "Adjust every model for",
        key="adjust",
        value=chosen,
        store=lambda names: edit(study, partial(change, names=names)),
        options=list(dict.fromkeys([*current.parents(), *chosen])),
        placeholder="Nothing",
        help="These are in every variable's model, and are not drawn.",
    )
