"""Missing values: how they are treated, where they lie, who has them, and what is imputed."""

from functools import partial

import pandas as pd
import streamlit as st

from bnengine.data.dataset import Dataset
from bnengine.data.editing import Editor
from bnengine.data.review.incomplete import compare_incomplete, gap_patterns
from bnengine.data.row_flow import missing_steps
from bnengine.errors import count
from bnengine.study.privacy.private import FEW
from bnengine.study.study import Study
from bnengine.ui.decided import decided
from bnengine.ui.server import jobs
from bnengine.ui.variables.edits import edit, editor
from bnengine.ui.widgets.bound import bound
from bnengine.ui.widgets.tables import show_table
from bnengine.work import Progress

_PATTERNS = 12
_IMPUTING = "Imputing missing values"
_VIEWS = "Where the gaps are", "Who has them", "Imputed beside observed"


def stated(study: Study, data: Dataset) -> None:
    """One line on what becomes of the rows with gaps, if there are any."""
    lost = int(missing_steps(data.row_flow)["lost"].sum())
    if data.has_gaps:
        words = f"imputed in {count(data.n_rows - data.n_complete, 'row')}"
        label, other = "Use complete rows only", "complete"
    elif lost:
        words, label, other = f"{count(lost, 'row')} left out", "Impute them", "impute"
    else:
        return
    line = f"**Missing values:** {words}."
    if other == study.analysis.variables.missing or study.analysis.is_classic:
        st.markdown(line, width="content")
    else:
        decided(line, label, edit, study, partial(Editor.with_gaps, treatment=other))


def show(study: Study, data: Dataset) -> None:
    patterns = gap_patterns(data, _PATTERNS)
    if not len(patterns.columns):
        return
    views = _VIEWS if data.has_gaps else _VIEWS[:2]
    view = st.segmented_control(
        "Show", views, default=views[0], required=True, key="gap view", label_visibility="collapsed"
    )
    if view == views[0]:
        _picture(patterns)
    elif view == views[1]:
        _who(data)
    else:
        _imputed(data)
    _as_a_level(study, data)
    st.divider()


def _picture(patterns: pd.DataFrame) -> None:
    """The names are values, and never fields, in which Vega would read dots and brackets."""
    lines = [count(rows, "row") if rows >= FEW else "few rows" for rows in patterns.index]
    if not patterns.iloc[-1].isin([0, 1]).all():
        lines[-1] = f"the other {lines[-1]}"
    cells = pd.DataFrame(
        {"pattern": f"{at:02} {line}", "variable": name, "missing": share}
        for at, (line, shares) in enumerate(zip(lines, patterns.to_numpy(), strict=True))
        for name, share in zip(patterns.columns, shares, strict=True)
    )
    names = {"orient": "top", "labelAngle": -40, "labelOverlap": False, "title": None}
    rows = {"labelExpr": "slice(datum.label, 3)", "labelOverlap": False, "title": None}
    colours = {"domain": [0, 1], "range": ["#BFDDE8", "#D55E00"], "interpolate": "rgb"}
    encoding = {
        "x": {"field": "variable", "type": "nominal", "sort": None, "axis": names},
        "y": {"field": "pattern", "type": "nominal", "axis": rows},
        "color": {"field": "missing", "type": "quantitative", "scale": colours, "legend": None},
        "tooltip": [{"field": "variable"}, {"field": "missing", "format": ".0%"}],
    }
    chart = {
        "mark": {"type": "rect", "stroke": "white"},
        "encoding": encoding,
        "padding": {"right": 40},
    }
    size = {"width": min(210 + 44 * len(patterns.columns), 1000), "height": 90 + 22 * len(lines)}
    st.vega_lite_chart(cells, chart, width=size["width"], height=size["height"])
    st.caption("Each line is a pattern of gaps, the commonest first. Orange is missing.")


def _who(data: Dataset) -> None:
    found = compare_incomplete(data).sort_values("difference", key=abs, ascending=False)
    table = _readable(found, {"complete": "Complete rows", "incomplete": "Rows with a gap"})
    difference = st.column_config.NumberColumn("Difference in SDs", format="%+.2f")
    show_table(table.assign(difference=found["difference"]), {"difference": difference})
    st.caption("Where the two differ by 0.1 SD or more, the complete rows alone are not typical.")


def _imputed(data: Dataset) -> None:
    def work(progress: Progress) -> None:
        from bnengine.inference.imputation import imputed_values

        data.memo[_imputed] = imputed_values(data, progress=progress)

    if (found := data.memo.get(_imputed)) is None:
        if st.button("Impute and compare", disabled=bool(jobs.unfinished(_IMPUTING))):
            jobs.start(_IMPUTING, work)
        return
    table = _readable(found, {"observed": "Observed", "imputed": "Imputed"})
    show_table(table.assign(**{"Rows imputed": found["missing"]}))
    st.caption(
        "They need not agree: people with gaps often differ, and imputation allows for that."
    )


def _readable(found: pd.DataFrame, figures: dict[str, str]) -> pd.DataFrame:
    def spelled(value: float, share: bool) -> str:
        number = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
        return "" if pd.isna(value) else f"{value:.1%}" if share else number

    shares = found["statistic"] == "share"
    what = found["statistic"].mask(shares, "share " + found["level"])
    columns = {title: [*map(spelled, found[name], shares)] for name, title in figures.items()}
    return pd.DataFrame({"Variable": found["variable"], "Statistic": what, **columns})


def _as_a_level(study: Study, data: Dataset) -> None:
    current = editor(study)
    chosen = [name for name, one in current.variables.recodes.items() if one.blank == "missing"]
    offered = [
        name
        for name, column in data.columns.items()
        if column.levels
        and name in current.catalogue.names
        and current.catalogue.column(name).n_missing
    ]

    def change(it: Editor, names: list[str]) -> Editor:
        for name in {*names} ^ {*chosen}:
            it = it.with_recode(name, blank="missing" if name in names else None)
        return it

    if offered or chosen:
        bound(
            st.multiselect,
            'Make "missing" a level of',
            key="missing as a level",
            value=chosen,
            store=lambda names: edit(study, partial(change, names=names)),
            options=list(dict.fromkeys([*offered, *chosen])),
            placeholder="No variable",
            help="For a gap that means something, such as a test that was not ordered.",
            width=500,
        )
