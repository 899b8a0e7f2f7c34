"""The one place where values are declared to mean missing."""

from functools import partial

import streamlit as st

from bnengine.data.clues.missing_codes import spellings
from bnengine.data.editing import Editor
from bnengine.errors import count, listing
from bnengine.study.study import Study
from bnengine.ui.data import data_file
from bnengine.ui.variables.edits import edit, editor
from bnengine.ui.widgets.bound import action
from bnengine.ui.widgets.text import plain

_CODES = "missing codes"


def cells_hit(current: Editor, name: str, codes: tuple[str, ...]) -> int:
    return int(current.catalogue.column(name).holds(codes).sum())


def show(study: Study) -> None:
    current = editor(study)
    _declare(study, current)
    _while_reading(study)
    columns: dict[str, list[str]] = {}
    for name, recode in current.variables.recodes.items():
        for code in recode.missing if name in current.catalogue.names else ():
            columns.setdefault(code, []).append(name)
    for code, names in columns.items():
        hits = {name: cells_hit(current, name, (code,)) for name in names}
        undo = partial(_without_code, code=code, names=names)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(plain(_in_words(code, hits)), width="content")
            action("Undo", edit, study, undo, key=f"undo code {code}", type="tertiary")


def _declare(study: Study, current: Editor) -> None:
    names = current.catalogue.names
    suggested = {
        code for name in names for code in current.preparation.suggestion(name).missing_codes
    }
    left, right = st.columns([1, 2])
    codes = left.multiselect(
        "Values that mean missing",
        sorted(suggested | set(st.session_state.get(_CODES, ()))),
        key=_CODES,
        accept_new_options=True,
        placeholder="Choose or type one, such as 99",
    )
    found = {
        name: own
        for name in names
        if (own := spellings(current.preparation.before_transform(name), codes))
    }
    if not found:
        if codes:
            right.info(plain(f"No cell holds {listing(codes)}."))
        return
    hits = {
        name: int(current.preparation.before_transform(name).holds(own).sum())
        for name, own in found.items()
    }
    # An age of 99 or a count of 9 may be real, so the columns where it looks like a code go first.
    likely = [
        name
        for name, own in found.items()
        if set(own) & set(current.preparation.suggestion(name).missing_codes)
    ]
    chosen = right.multiselect(
        "In these columns",
        list(found),
        likely or list(found),
        key=f"coded columns {codes} {list(found)}",
        format_func=lambda name: f"{name} ({hits[name]:,})",
    )
    if others := [name for name in found if name not in chosen]:
        right.caption(plain(f"It stays a real value in {listing(others, 6)}."))

    def declare() -> None:
        def change(now: Editor) -> Editor:
            for name in chosen:
                now = now.with_missing(name, found[name])
            return now

        edit(study, change)
        st.session_state[_CODES] = []

    label = f"Treat {count(sum(hits[name] for name in chosen), 'cell')} as missing"
    action(label, declare, type="primary", disabled=not chosen)


def _while_reading(study: Study) -> None:
    """The codes that were needed to read the file at all, or came with a project."""
    codes, arrival = study.analysis.variables.reading.missing, data_file.arrival()
    counted = study.catalogue().table.attrs.get("missing", {})
    for code in codes:
        words = _in_words(code, counted[code]) if code in counted else f'"{code}" is missing.'
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                plain(f"{words} This applies to every column, as the file is read."),
                width="content",
            )
            if arrival:
                others = tuple(one for one in codes if one != code)
                undo = partial(data_file.read_again, arrival, missing=others)
                action("Undo", undo, key=f"undo reading {code}", type="tertiary")


def _in_words(code: str, hits: dict[str, int]) -> str:
    columns = ", ".join(f'{cells:,} in "{name}"' for name, cells in list(hits.items())[:8])
    where = f": {columns}{', and more' * (len(hits) > 8)}" if hits else ""
    return f'"{code}" is missing in {count(sum(hits.values()), "cell")}{where}.'


def _without_code(current: Editor, code: str, names: list[str]) -> Editor:
    for name in names:
        others = [one for one in current.variables.recode(name).missing if one != code]
        current = current.with_recode(name, missing=others)
    return current
