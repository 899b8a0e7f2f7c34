"""One HTML file with the whole analysis, for a reader who has nothing installed."""

import base64
from collections.abc import Callable
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from bnengine.inference.prediction.queries import Predictor
from bnengine.share.blocks import Block, Draw, Items, Text, section
from bnengine.share.document import background, results
from bnengine.share.questioning import blocks as questioning
from bnengine.share.report import wording
from bnengine.share.report.methods import methods
from bnengine.study.record import Record


def report(record: Record, model: Callable[[], Predictor]) -> str:
    """The findings come first, and the scores last. The `model` is for the what-if panel."""
    run = record.shown()
    result = run.result
    paragraphs, references = methods(record)
    effects, more_effects = results.effects(run)
    rows: list[Block] = [background.flow(run), *background.flow_table(run)]
    account = [Text(paragraph, "prose") for paragraph in paragraphs]
    sections = [
        *section("Findings", results.answers(record)),
        *section(
            "Network",
            [*results.network(record), *results.remarks(run), *questioning.diagram(record)],
        ),
        *section("What if", questioning.panel(record, model)),
        *section("Effects", [*effects, *more_effects]),
        *section("Grounds", results.grounds(run)),
        *section("Stability", [*results.stability(record), *questioning.checks(record)]),
        *section("Model checks", results.checks(run)),
        *section("Data", [*rows, *background.table_one(run), *background.variables(run)]),
        *section("Constraints", [background.constraints(run)]),
        *section("Methods", [*account, *[Items(references, numbered=True)] * bool(references)]),
        *section("Scores", background.scores(run)),
        *section("Record", background.provenance(record)),
    ]
    search = "Proved best" if result.optimal else "Best found" if result.method else "Not searched"
    return _template().render(
        title=wording.title(record),
        dateline=background.dateline(record),
        opening=list(background.opening(record)),
        facts={
            "Observations": f"{result.n_rows:,}",
            "Variables": len(result.network.nodes),
            "Arcs": len(result.network.arcs),
            "Search": search,
        },
        sections=sections,
    )


@cache
def _template() -> Template:
    pages = Environment(
        loader=PackageLoader("bnengine.share"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"embedded": _embedded, "kind": lambda block: type(block).__name__}
    return pages.get_template("report.html")


def _embedded(draw: Draw) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(draw('svg')).decode()}"
