"""Opening a study: a recent one, an example, or a saved project."""

import io
from datetime import datetime
from functools import partial

import streamlit as st

from bnengine.errors import count
from bnengine.examples import EXAMPLES, Example
from bnengine.study.study import Study
from bnengine.study.workspace.folder import Entry
from bnengine.ui import page
from bnengine.ui.server import jobs, visitor
from bnengine.ui.widgets.bound import action, bound
from bnengine.ui.widgets.text import plain

_LISTED = 6


def recent() -> None:
    entries = visitor.shelf().entries()
    if not entries:
        return
    st.subheader("Your studies", anchor=False)
    for entry in entries[:_LISTED]:
        _line(entry)
    if older := entries[_LISTED:]:
        more = st.expander(f"{len(older)} older", key="older studies", on_change="rerun")
        if more.open:
            with more:
                for entry in older:
                    _line(entry)


def _line(entry: Entry) -> None:
    shelf, changed = visitor.shelf(), datetime.fromtimestamp(entry.changed)
    facts = [count(entry.runs, "run"), f"{changed.day} {changed:%b %Y, %H:%M}"]
    source = f" · {plain(entry.source)}" * (entry.source not in ("", entry.name))
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        st.markdown(
            f"**{plain(entry.name)}**{source} · :gray[{' · '.join(facts)}]", width="stretch"
        )
        if entry.key == shelf.key:
            st.badge("Open now", color="green")
        elif st.button("Open", key=f"open {entry.key}"):
            with page.refusals():
                with page.opening():
                    opened = _open(entry.key)
                _show(opened)
        with st.popover("Delete", type="tertiary", key=f"deleting {entry.key}"):
            st.markdown("This deletes its settings and runs for good. Your own files stay.")
            action("Delete this study", _delete, entry.key, key=f"delete {entry.key}")


def _open(key: str) -> Study:
    """An example's rows are always at hand."""
    study = visitor.shelf().open(key)
    for example in EXAMPLES.values():
        if study.awaits_rows and study.source == example.title:
            study.load(example.table(), example.title)
    return study


def _show(study: Study) -> None:
    page.go("network" if study.run else "data")


def _delete(key: str) -> None:
    if key == visitor.shelf().key:
        for job in jobs.unfinished():
            job.cancel()
    visitor.shelf().delete(key)


def keeping(study: Study) -> None:
    """The open study's name, and whether its rows are saved with it."""
    shelf = visitor.shelf()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        bound(
            st.text_input,
            "Name of the study",
            key="name",
            value=study.title,
            store=study.describe,
            placeholder=study.source,
            width=380,
        )
        if shelf.folder:
            bound(
                st.checkbox,
                "Keep the rows on this computer too",
                key="keep rows",
                value=shelf.keeps_rows,
                store=partial(shelf.keep_rows, study),
                help="Settings and results are always saved. With the rows, the study opens "
                "without its file. They are stored unencrypted, identifiers and all.",
            )


def examples() -> None:
    columns = [column for _ in range(0, len(EXAMPLES), 2) for column in st.columns(2, border=True)]
    for column, (key, example) in zip(columns, EXAMPLES.items(), strict=False):
        column.markdown(f"**{example.title}**\n\n{example.description}")
        column.caption(example.credit)
        column.space("stretch")
        if column.button("Learn its network", key=f"example {key}"):
            jobs.learn_now(_open_example(example))


def _open_example(example: Example) -> Study:
    """A study of its own, unless one in use is still just that example."""
    shelf = visitor.shelf()
    for study in shelf.in_use():
        if (study.source, study.analysis) == (
            example.title,
            example.analysis,
        ) and not study.awaits_rows:
            shelf.resume(study)
            return study
    shelf.add(study := Study.of(example.table(), example.title, example.analysis))
    return study


def project_input() -> None:
    """A project opens as a study of its own, so the open one is not touched."""
    upload = st.file_uploader(
        "Open a saved project",
        type="bnproject",
        key=visitor.uploader_key("project"),
        help="A file saved on the Share page, by you or by a colleague.",
    )
    if upload is None:
        return
    with page.refusals():
        opened = add_project(upload)
        visitor.let_go_of(upload)
        _show(opened)


def add_project(file: io.BytesIO) -> Study:
    from bnengine.study.project.archive import open_project  # Too slow for the first page.

    with page.opening():
        visitor.shelf().add(opened := open_project(file))
    return opened
