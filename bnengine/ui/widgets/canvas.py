"""A drawing in the app, which reports clicks and remembers where nodes were dragged."""

from collections.abc import Callable, Mapping

import streamlit as st

from bnengine.graph.network import Arc
from bnengine.share.drawing import Drawing
from bnengine.share.drawing.shapes import Point
from bnengine.share.interactive import scene, script, style_sheet

_BRIDGE = """
export default function ({ data, parentElement, setTriggerValue }) {
  const view = parentElement.querySelector(".bn-network")?.view ?? new NetworkView(parentElement);
  view.onSelect = (selection) => data.clicks && setTriggerValue("clicked", selection ?? {});
  view.onMove = (places) => data.moves && setTriggerValue("moved", places);
  // This also runs with the old data just after a click, and must not take the click back.
  const asked = JSON.stringify(data.selection);
  if (view.show(data.scene)) view.select(data.selection);
  else if (data.clicks && asked !== view.asked) view.reveal(data.selection);
  view.asked = asked;
}
"""


def show(
    drawing: Drawing,
    key: str,
    arrange: Callable[[Mapping[str, Point]], None] | None = None,
    clicks: bool = True,
    search: bool = True,
    on_click: Callable[[str | Arc | None], None] | None = None,
) -> str | Arc | None:
    """Show a drawing, and return the node or arc that is selected in it.

    The selection is `st.session_state[key]`, which a page may set or share with a widget. A drag
    gives the places of all nodes to `arrange`, so that the arrangement outlasts a new search.
    Without `clicks` a click stays in the browser and does not run the page again. A large drawing
    has a `search` box, unless the page has its own. `on_click` is told each new selection.
    """
    names = [node.name for node in drawing.nodes]
    arcs = [drawn.arc for drawn in drawing.arcs]
    element = f"canvas-{key}".replace("__", "-")

    def select() -> None:
        match st.session_state.get(element, {}).get("clicked"):
            case {"node": int(number)} if number < len(names):
                st.session_state[key] = names[number]
            case {"arc": int(number)} if number < len(arcs):
                st.session_state[key] = arcs[number]
            case _:
                st.session_state[key] = None
        if on_click:
            on_click(st.session_state[key])

    def remember() -> None:
        places = st.session_state.get(element, {}).get("moved")
        if arrange and len(places or ()) == len(names):
            arrange(
                {name: (float(x), float(y)) for name, (x, y) in zip(names, places, strict=True)}
            )

    chosen: str | Arc | None = st.session_state.get(key)
    selection = None
    if chosen in names:
        selection = {"node": names.index(chosen)}
    elif chosen in arcs:
        selection = {"arc": arcs.index(chosen)}
    mount = st.components.v2.component(
        "network", js=script() + _BRIDGE, css=style_sheet(), isolate_styles=False
    )
    mount(
        key=element,
        data={
            "scene": scene(drawing) | ({} if search else {"searchable": False}),
            "selection": selection,
            "clicks": clicks,
            "moves": arrange is not None,
        },
        on_clicked_change=select,
        on_moved_change=remember,
    )
    return chosen if selection else None
