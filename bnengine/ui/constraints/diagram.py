"""The tab of the Constraints page on which users draw their own DAG."""

from dataclasses import dataclass
from functools import partial

import streamlit as st

from bnengine.data.dataset import Dataset
from bnengine.errors import count, listing
from bnengine.graph import rules
from bnengine.graph.diagram import MARKS, Diagram
from bnengine.graph.network import Arc
from bnengine.share.drawing import Drawing
from bnengine.share.drawing.questioning import draw_diagram
from bnengine.share.drawing.shapes import Point
from bnengine.share.exchange.write import write_network
from bnengine.study.study import Study
from bnengine.ui import page
from bnengine.ui.server import jobs, visitor
from bnengine.ui.widgets import canvas
from bnengine.ui.widgets.bound import action, attempt, explain
from bnengine.ui.widgets.download import download
from bnengine.ui.widgets.network_input import network_input
from bnengine.ui.widgets.text import plain
from bnengine.work import Progress, part

_PICKED, _FROM = "diagram picked", "diagram from"


@dataclass(frozen=True)
class _Editor:
    """Changes apply to the diagram as it stands then, which another tab may have changed."""

    study: Study
    nodes: tuple[str, ...]
    drawing: Drawing
    places: dict[str, Point]

    @property
    def diagram(self) -> Diagram:
        return self.study.analysis.diagram

    def store(self, diagram: Diagram) -> None:
        self.places.update(self.drawing.positions | self.places)  # Nothing moves under the mouse.
        self.study.edit(diagram=diagram)
        st.session_state[_PICKED] = st.session_state[_FROM] = None

    def join(self, parent: str, child: str) -> None:
        self.store(self.diagram.changed([(parent, child)], [(child, parent)]))

    def click(self, picked: str | Arc | None) -> None:
        """The first of two clicks on nodes picks the cause, and the second its effect."""
        first, st.session_state[_FROM] = st.session_state.get(_FROM), None
        if isinstance(picked, str):
            if first in self.drawing.positions:
                st.session_state[_PICKED] = None
                if first != picked:
                    attempt("diagram", self.join, first, picked)
            else:
                st.session_state[_FROM] = picked

    def add_variable(self) -> None:
        name, mark = st.session_state["diagram name"], st.session_state["diagram mark"]
        self.store(self.diagram.with_variable(name, mark, self.nodes))
        left, top, *_ = self.drawing.bounds
        self.places[" ".join(name.split())] = left + 170 * len(self.diagram.marked), top - 60

    def load(self, diagram: Diagram) -> None:
        self.store(diagram)
        self.places.clear()


def show(study: Study, data: Dataset) -> None:
    whole = study.analysis.diagram.whole(data.nodes)
    places = visitor.shelf().scratch.setdefault(f"diagram places {study.fingerprint}", {})
    drawing = draw_diagram(whole, data.families, places)
    editor = _Editor(study, data.nodes, drawing, places)
    picture, panel = st.columns([5, 2])
    with picture:
        picked = canvas.show(drawing, _PICKED, places.update, on_click=editor.click)
    with panel:
        _selection(editor, picked)
        explain("diagram")
        _additions(editor, whole.nodes)
        if editor.diagram:
            _uses(editor)
        with st.container(horizontal=True):
            page.undo(study, "diagram")
            if whole.arcs and places:
                action("Tidy the picture", places.clear, type="tertiary")
            if editor.diagram:
                action("Start again", editor.load, Diagram(), type="tertiary")
    with st.expander("From or to dagitty"):
        if found := network_input("diagram", data.nodes, as_written=True):
            action("Replace my DAG with this", editor.load, Diagram.of(found), type="primary")
        if editor.diagram:
            download(
                "Download as dagitty text",
                partial(write_network, whole, "dagitty"),
                "my-dag.dagitty",
            )
            st.code(write_network(whole, "dagitty"), language=None, height=180)


def _selection(editor: _Editor, picked: str | Arc | None) -> None:
    if picked is None:
        st.markdown("**Click a cause, and then its effect.** Click an arc to reverse or remove it.")
    elif isinstance(picked, str):
        st.markdown(f"**Now click an effect of {plain(picked)}.**")
        if picked in editor.diagram.marked or picked not in editor.nodes:
            label = "Take its mark away" if picked in editor.nodes else "Remove this variable"
            action(label, lambda: editor.store(editor.diagram.without(picked, editor.nodes)))
    else:
        st.markdown(f"**{plain(picked[0])} → {plain(picked[1])}**")
        with st.container(horizontal=True):
            action("Reverse", editor.join, picked[1], picked[0])
            action("Remove", lambda: editor.store(editor.diagram.changed(remove=[picked])))


def _additions(editor: _Editor, names: tuple[str, ...]) -> None:
    menu = st.popover("Add an unmeasured variable", width="stretch")
    with menu.form("diagram variable", clear_on_submit=True, border=False):
        st.text_input("Name", key="diagram name", placeholder="frailty")
        st.radio(
            "It is",
            MARKS,
            key="diagram mark",
            format_func=MARKS.__getitem__,
            captions=[
                "A cause that the data lack.",
                "Being in the study, or not lost from it.",
            ],
        )
        st.form_submit_button("Add it", on_click=attempt, args=["diagram", editor.add_variable])
    with st.popover("Choose arcs from lists", width="stretch"):
        parent = st.selectbox("Cause", names, index=None, key="diagram cause")
        child = st.selectbox("Effect", names, index=None, key="diagram effect")
        drawn = (parent, child) in editor.diagram.arcs
        if parent and child and drawn:
            removed = editor.diagram.changed(remove=[(parent, child)])
            action("Remove the arc", editor.store, removed)
        else:
            action("Add the arc", editor.join, parent, child, disabled=not (parent and child))


def _uses(editor: _Editor) -> None:
    study, network = editor.study, editor.diagram.over(editor.nodes)

    def test(progress: Progress) -> None:
        same = (one for one in study.runs if one.origin == "given" and study.is_current(one))
        run = next((one for one in same if one.result.network == network), None)
        study.show(run := run or study.add(network, _free_label(study)))
        study.test_network(run, part(progress, 0.1, 1))

    def use() -> None:
        visitor.scratch()["stability question"] = "Missing arcs"
        jobs.submit("Testing your DAG", test, then="stability")

    if network.arcs:
        tip = "Makes it the network that Effects and Share use, and tests it against the data."
        action("Use and test my DAG", use, type="primary", width="stretch", help=tip)
        if lone := [
            node for node in network.nodes if not any(node in arc for arc in editor.diagram.arcs)
        ]:
            st.caption(plain(f"Unrelated to all else, as drawn: {listing(lone, 3)}."))
    if fresh := set(network.arcs) - set(study.analysis.constraints.whitelist):
        action(
            f"Require its {count(len(fresh), 'arc')} in the search",
            study.edit_rules,
            partial(rules.with_arcs, kind="whitelist", arcs=fresh),
            width="stretch",
            help="Otherwise the search is free of your arcs, and can be compared with them.",
        )
    if editor.diagram.marked:
        st.caption(
            "Every network that you learn takes over the unmeasured and selection variables."
        )


def _free_label(study: Study) -> str:
    taken = {run.label for run in study.runs}
    return "My DAG" if "My DAG" not in taken else f"My DAG, run {study.last_number + 1}"
