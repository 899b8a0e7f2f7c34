"""One HTML file with the whole analysis, for a reader who has nothing installed."""

import base64
from datetime import date

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from bnengine.inference.consensus import consensus
from bnengine.inference.effects import footnotes, paper_table
from bnengine.inference.stability.support import Threshold
from bnengine.share.drawing import Drawing, draw_result
from bnengine.share.drawing.support import draw_consensus
from bnengine.share.figures import figure
from bnengine.share.forest import forest_plot
from bnengine.share.interactive import to_fragment
from bnengine.share.report import tables, wording
from bnengine.share.report.methods import methods
from bnengine.share.report.score_table import as_text, score_table
from bnengine.study.privacy.private import FEW
from bnengine.study.record import Record
from bnengine.study.run import Run

# A longer forest plot would be shrunk past reading to fit a page.
_FOREST_ROWS = 16


def report(record: Record) -> str:
    run = record.shown()
    result, effects, description = run.result, run.effects, run.description
    drawing = draw_result(result, record.layout)
    paragraphs, references = methods(record)
    table_one = tables.table_one(run)
    today = date.today()
    pages = Environment(
        loader=PackageLoader("bnengine.share"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return pages.get_template("report.html").render(
        title=wording.title(record),
        date=f"{today.day} {today:%B %Y}",
        source=wording.source(record, run),
        notes=record.notes.strip(),
        warnings=wording.warnings(record),
        few=FEW if record.masking and description else 0,
        run=run,
        result=result,
        proof=wording.proof(result),
        network=to_fragment(draw_result(result, record.layout, view=record.view)),
        scores=as_text(score_table(result)),
        arcs=tables.readable_arcs(result),
        effects=None if effects is None or effects.empty else _effects(effects),
        stability=run.support and _stability(run, record.analysis.threshold, drawing),
        cautions=[one for one in description.cautions if one not in result.notes]
        if description
        else [],
        flow=tables.readable_flow(result),
        variables=tables.variables(run),
        description=None if table_one is None else _grouped(table_one.drop(columns="Missing")),
        constraints=tables.constraints(run),
        paragraphs=paragraphs,
        references=references,
        versions=run.versions,
    )


def _effects(effects: pd.DataFrame) -> dict[str, object]:
    """The forest plot comes in parts, each of whole outcomes, so that pages can break between."""
    starts = [0]
    nodes = effects["node"].tolist()
    for row in range(1, len(nodes)):
        if (
            nodes[row] != nodes[row - 1]
            and row - starts[-1] + nodes.count(nodes[row]) > _FOREST_ROWS
        ):
            starts.append(row)
    parts = zip(starts, [*starts[1:], None], strict=True)
    return {
        "table": _grouped(paper_table(effects)),
        "footnotes": footnotes(effects),
        "plots": [_embedded(forest_plot(effects[start:stop])) for start, stop in parts],
    }


def _stability(run: Run, chosen: Threshold, drawing: Drawing) -> dict[str, object]:
    assert run.support is not None
    threshold = run.adoption.threshold if run.adoption else chosen
    agreed = consensus(run.support, threshold.share, threshold.by_direction)
    picture = draw_consensus(
        run.support, agreed, run.result.families, drawing.positions, threshold.by_direction
    )
    return {
        "table": tables.readable_support(run),
        "least": f"{tables.LEAST_SUPPORT:.0%}",
        "threshold": threshold,
        "picture": _embedded(figure(picture, "svg")),
        "dropped": ", ".join(map(" → ".join, agreed.dropped)),
    }


def _grouped(table: pd.DataFrame) -> pd.DataFrame:
    """A name in the first column is not repeated in the rows below it."""
    first = table.iloc[:, 0]
    return table.assign(**{str(first.name): first.mask(first == first.shift(), "")})


def _embedded(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
