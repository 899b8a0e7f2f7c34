"""The parts of the report and of the manuscript that question the network."""

from collections.abc import Callable, Iterator
from functools import partial

from bnengine.errors import InputError
from bnengine.inference.prediction.description import as_data
from bnengine.inference.prediction.queries import Predictor
from bnengine.share.blocks import Block, Figure, Html, Section, Table, Text
from bnengine.share.drawing.questioning import draw_diagram, draw_findings
from bnengine.share.figures import figure
from bnengine.share.questioning import what_if, words
from bnengine.study.record import Record

_MOST_ROWS, _MOST_TESTS = 60, 10


def checks(record: Record) -> Iterator[Block]:
    run = record.shown()
    if pattern := run.checks.pattern:
        table = words.findings(run, pattern)
        drawing = draw_findings(run.result, table, record.layout)
        caption = f"The links of {words.method_name(pattern)}, over those of the network."
        blocks: list[Block] = [
            Text(words.agreement(table, pattern)),
            Figure("Second method", caption, partial(figure, drawing)),
        ]
        if len(notable := table[~table["finding"].isin(["both", "open"])]):
            cells = words.readable_findings(notable.head(_MOST_ROWS))
            first = f": the first {_MOST_ROWS}" * (len(notable) > _MOST_ROWS)
            blocks.append(Table(f"Where the second method differs or says more{first}", cells))
        yield Section("A second method", [*blocks, *(Text(one, "aside") for one in pattern.notes)])
    if tests := run.checks.independences:
        blocks = [Text(" ".join(words.tested(run, tests)))]
        if tests.implied:
            cells = words.readable_tests(tests).head(_MOST_TESTS)
            blocks.append(Table("The least plausible of the implied independences", cells))
        yield Section("Missing arcs", blocks)
    if found := run.checks.validation:
        notes = [*found.notes, *words.glossary(found)]
        accuracy = Table(words.validated(found), words.readable_accuracy(found), 1, notes)
        yield Section("Cross-validation", [accuracy])


def diagram(record: Record) -> Iterator[Block]:
    """Only if it says more than the picture of the network does."""
    result = record.shown().result
    if result.network.unmeasured or result.network.selected:
        drawing = draw_diagram(result.network, result.families, {})
        caption = "The network with the unmeasured and selection variables that were assumed."
        yield Figure("Causal diagram", caption, partial(figure, drawing))


def panel(record: Record, shareable: Callable[[], Predictor]) -> Iterator[Block]:
    """None for a network that is too large for it, or that cannot be fitted for want of rows."""
    network = record.shown().result.network
    if not network.arcs or len(network.nodes) > what_if.MOST_NODES:
        return
    try:
        model = shareable()
    except InputError:
        return
    yield Html(partial(what_if.panel_fragment, as_data(model), what_if.picture_of(record, model)))
