"""A paper's methods and results, and its supplement."""

import io
import zipfile

from bnengine.share.blocks import Block, Figure, Items, Section, Text, figures_in, section
from bnengine.share.document import background, results, strobe
from bnengine.share.legible import file_name
from bnengine.share.questioning import blocks as questioning
from bnengine.share.report.methods import methods
from bnengine.study.record import Record


def manuscript(record: Record) -> tuple[list[Block], Section]:
    run = record.shown()
    paragraphs, references = methods(record)
    effects, more_effects = results.effects(run)
    findings = [
        Section("Participants", [background.flow(run), *background.table_one(run)]),
        *section("Network", [*results.network(record), *questioning.diagram(record)]),
        *section("Total effects", results.answers(record)),
        *section("Direct effects", effects),
    ]
    paper = [
        *background.opening(record),
        Section("Methods", [Text(paragraph, "prose") for paragraph in paragraphs]),
        Section("Results", findings),
        *section("References", [Items(references, numbered=True)] * bool(references)),
    ]
    supplement = [
        *section("Grounds for the total effects", results.grounds(run)),
        *section("Remarks on the network", results.remarks(run)),
        *section("Stability", [*results.stability(record), *questioning.checks(record)]),
        *section("Model checks", results.checks(run)),
        *section("Direct effects", more_effects),
        Section("Variables", [*background.variables(run), *background.flow_table(run)]),
        Section("Constraints and scores", [background.constraints(run), *background.scores(run)]),
        Section("STROBE checklist", [strobe.checklist(run)]),
        *section("Record", background.provenance(record)),
    ]
    return paper, Section("Supplement", supplement)


def figures(record: Record) -> dict[str, Figure]:
    """All of them, by a name that suits a file."""
    paper, supplement = manuscript(record)
    found: dict[str, Figure] = {}
    for figure in figures_in([*paper, supplement]):
        name = file_name(figure.name)
        found[f"{name}-{len(found) + 1}" if name in found else name] = figure
    return found


def figures_archive(record: Record) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, figure in figures(record).items():
            for format in "pdf", "svg":
                archive.writestr(f"{name}.{format}", figure.draw(format))
    return content.getvalue()
