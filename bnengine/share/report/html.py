"""One HTML file with the whole analysis, for a reader who has nothing installed."""

import base64
from datetime import date

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from bnengine.errors import InputError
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
from bnengine.study.project.versions import versions
from bnengine.study.study import Run, Study

# A longer forest plot would be shrunk past reading to fit a page.
_FOREST_ROWS = 16


def report(study: Study) -> str:
    run = study.shown()
    result = run.result
    try:
        effects, no_effects = tables.effects(study), "They need the data, which were not attached."
    except InputError:  # Its message could quote a cell.
        effects, no_effects = None, "They could not be estimated for this network."
    drawing = draw_result(result, study.layout)
    paragraphs, references = methods(study, effects)
    today = date.today()
    pages = Environment(
        loader=PackageLoader("bnengine.share"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return pages.get_template("report.html").render(
        title=wording.title(study),
        date=f"{today.day} {today:%B %Y}",
        source=study.file_name if run.fingerprint == study.fingerprint else "",
        notes=study.notes.strip(),
        run=run,
        result=result,
        proof=wording.proof(result),
        network=to_fragment(drawing),
        scores=as_text(score_table(result)),
        arcs=tables.readable_arcs(result),
        effects=None if effects is None or effects.empty else _effects(effects),
        no_effects=no_effects,
        stability=run.support and _stability(run, drawing),
        cautions=_cautions(study, run),
        flow=tables.readable_flow(result),
        variables=tables.variables(study),
        description=result.problem and _grouped(tables.description(study).drop(columns="Missing")),
        constraints=tables.constraints(study),
        paragraphs=paragraphs,
        references=references,
        versions=versions(run.result),
    )


def _cautions(study: Study, run: Run) -> list[str]:
    """The review's findings. Those on other columns than nodes could quote a cluster's name."""
    if run.result.problem is None:
        return []
    data = run.result.problem.data
    return [
        finding.message
        for finding in study.findings(data)
        if finding.message not in run.result.notes
        and (finding.kind == "design" or set(finding.columns) <= set(data.nodes))
    ]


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


def _stability(run: Run, drawing: Drawing) -> dict[str, object]:
    assert run.support is not None
    threshold = run.threshold or Threshold()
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
