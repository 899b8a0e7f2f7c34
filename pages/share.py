"""What do I send to a co-author or a journal?"""

from functools import partial
from typing import Any, Literal

import streamlit as st

from bnengine.share.charts import FORMATS as PICTURES
from bnengine.share.document import manuscript
from bnengine.share.exchange.spreadsheet import to_csv
from bnengine.share.exchange.write import FORMATS, TABLE_FORMATS, has_tables, write_network
from bnengine.share.outputs import OUTPUTS, Output, table_output
from bnengine.share.report import tables, wording
from bnengine.share.report.methods import methods_text
from bnengine.study.privacy.masking import shareable
from bnengine.study.privacy.private import FEW
from bnengine.study.record import Record
from bnengine.ui import page
from bnengine.ui.effects import blocks
from bnengine.ui.effects.state import ESTIMATING, workspace
from bnengine.ui.server import jobs, visitor
from bnengine.ui.widgets.bound import bound, remembered
from bnengine.ui.widgets.download import download, file_stem
from bnengine.ui.widgets.text import plain

# Work in progress can be saved before anything is learned.
opened = visitor.study()
needs: Literal["run", "data"] | None = "run" if opened.run else "data" if opened.empty else None
study = page.begin("Share", "What do I send to a co-author or a journal?", needs)
run = study.run
if run and (study.lacks_effects(run) or study.unanswered(run)):
    workspace(run).catch_up(study, run)
stem = file_stem(study)


def render(output: Output, **choices: bool) -> bytes:
    """For the run that was on show when the page was drawn."""
    own = study.copy()
    if run and own.numbered(run.number):
        own.show(run)
    return output.render(own, **choices)


def offer(
    label: str,
    suffix: str,
    kind: str = "",
    primary: bool = False,
    off: bool = False,
    **choices: bool,
) -> None:
    """`kind` goes into the name of a file whose suffix does not say what it is."""
    kind = "with-rows" if choices.get("rows") else kind
    download(
        label,
        partial(render, OUTPUTS[suffix], **choices),
        f"{stem}{'-' * bool(kind)}{kind}{suffix}",
        key=f"download {suffix}",
        type="primary" if primary else "secondary",
        disabled=off,
    )


@st.dialog("Title and notes", width="medium", dismissible=False)
def describe() -> None:
    """A dialog, because on the page a download would race the text typed just before it."""
    bound(
        st.text_input,
        "Title",
        key="share title",
        value=study.title,
        store=study.describe,
        placeholder=wording.title(Record()),
    )
    bound(
        st.text_area,
        "Notes",
        key="share notes",
        value=study.notes,
        store=lambda text: study.describe(notes=text),
        placeholder="The question, the population, what to look at",
    )
    if st.button("Done", type="primary"):
        st.session_state["describing"] = False
        st.rerun()


def show_report() -> None:
    st.subheader("Report", anchor=False)
    st.caption(
        "Your findings, the network as you arranged it, the tables and the methods: as a page that "
        "opens in any browser, or as a manuscript to edit in Word. Neither holds individual rows."
    )
    st.markdown(f"**{plain(wording.title(study))}**")
    if study.notes:
        st.text(study.notes)
    if st.button("Edit title and notes", icon=":material/edit:", type="tertiary"):
        st.session_state["describing"] = True
    if st.session_state.get("describing"):  # It stays open when a job ends and redraws the page.
        describe()
    st.space("stretch")
    with st.container(horizontal=True, vertical_alignment="center"):
        offer("Download the report", ".html", "report", primary=True, off=run is None)
        offer("Word document", ".docx", "manuscript", off=run is None)
        if run is None:
            st.page_link(
                page.path("learn"), label="Learn a network first", icon=page.STEPS["learn"]
            )
        elif run.result.problem and not study.analysis.questions:
            label = "Ask your question first, to include its answer"
            st.page_link(page.path("effects"), label=label, icon=page.STEPS["effects"])
        elif run.support is None and run.result.problem:
            st.page_link(
                page.path("stability"),
                label="Measure stability first, to include it",
                icon=page.STEPS["stability"],
            )


def show_figures() -> None:
    """Those of the report, masked as they will be in their files."""
    offered = manuscript.figures(shared)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        titles = {name: figure.name for name, figure in offered.items()}
        look: dict[str, Any] = {"options": list(offered), "format_func": titles.get, "width": 360}
        name = remembered(st.selectbox, "Figure", "share figure", "network", **look)
        buttons, draw = st.container(horizontal=True, width="content"), offered[name].draw
        if name == "network" and remembered(st.toggle, "Greyscale", "share greyscale", False):
            draw = partial(draw, greyscale=True)  # type: ignore[call-arg]
        with buttons:
            for kind in PICTURES:
                file = f"{stem}-{name}.{kind}"
                download(kind.upper(), partial(draw, kind), file, key=f"download .{kind}")
            offer("All figures", ".figures.zip")
    blocks.chart(draw, offered[name].name, as_printed=True)
    st.caption(plain(offered[name].caption))


def show_project() -> None:
    st.subheader("Project", anchor=False)
    st.caption(
        "The settings, runs, results and layout of this study, to carry on later or in a "
        "colleague's app. Open it on the Data page."
    )
    # Never remembered: each file with rows in it takes a tick of its own.
    rows = st.checkbox("Include the rows", key="share rows", disabled=study.table is None)
    if rows:
        st.warning("The file will hold the whole table, with any identifiers in it.")
    else:
        st.caption("Without them, whoever opens it sees the results, and needs the data to go on.")
    st.space("stretch")
    offer("Save the project", ".bnproject", rows=rows)


left, right = st.columns([3, 2], border=True)
with left:
    show_report()
with right:
    show_project()
bound(
    st.toggle,
    f"Mask levels and counts of under {FEW} people",
    key="share masking",
    value=study.masking,
    store=study.set_masking,
    help="In every file that you download, but for a project with its rows. The estimates for such "
    "a level are masked too. The pages themselves show everything.",
)
if run is None:
    st.stop()

shared = shareable(study.record(), every_run=False)
available = [name for name, make in tables.TABLES.items() if make(shared.shown()) is not None]
figures, sheets, text, exchange, scripts = st.tabs(
    ["Figures", "Tables", "Methods text", "Other programs", "Scripts"]
)

with figures:
    show_figures()

with sheets:
    offer("Excel workbook of all tables", ".xlsx", "tables")
    st.caption("Or one at a time, as CSV:")
    with st.container(horizontal=True):
        for name in available:
            file = f"{stem}-{name.lower().replace(' ', '-')}.csv"
            download(name, partial(render, table_output(name)), file)

with text:
    st.caption("Written from the settings of this run. Read it through, and make it your own.")
    if jobs.unfinished(ESTIMATING):
        st.info("It appears once the effects are estimated.")
    else:
        account = methods_text(shared)
        st.text(account)
        download("Download as text", lambda: account, f"{stem}.methods.txt")

with exchange:
    offered = {name: (one.title, one.suffix) for name, one in FORMATS.items()}
    if run.result.problem and has_tables(run.result.problem.data):
        offered |= {name: (title, f".{name}") for name, title in TABLE_FORMATS.items()}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = remembered(
            st.selectbox,
            "Format",
            "share format",
            "dagitty",
            options=offered,
            format_func=lambda name: offered[name][0],
            width=320,
        )
        offer("Download", offered[chosen][1], "network")
    if chosen in FORMATS:
        st.code(write_network(run.result.network, chosen), None, wrap_lines=True, height=220)
    else:
        st.caption("This format holds the probability tables as well as the arcs.")
    st.caption(
        "To bring a network in, use Network to score or compare it, Learn to start from it, or "
        "Constraints to require its arcs."
    )

with scripts:
    with st.container(horizontal=True):
        offer("Python", ".py")
        offer("R, each regression", ".models.R", off=run.description is None)
        offer("R, with abn", ".abn.R", off=run.description is None)
        offer("R, with bnlearn", ".bnlearn.R", off=run.description is None)
    source = wording.data_file(study, run)
    st.caption(
        f"Each reads {plain(source)} from the folder it is run in. Python repeats this run. "
        "The R scripts set up the same rows, types and constraints, and begin by listing the "
        "settings that have no counterpart."
    )
    own_rows = run.fingerprint == study.fingerprint
    if own_rows and source != study.source and study.table is not None:
        st.caption("These data came from no file, so the scripts need this one.")
        download("The rows, as data.csv", partial(to_csv, study.table), source)
