"""What was found: the answers, the network, its effects, and how far to trust them."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from bnengine.inference.consensus import consensus
from bnengine.inference.effects import COMPLETE, UNADJUSTED, footnotes, paper_table
from bnengine.share.answers import sections, words
from bnengine.share.blocks import Block, Figure, Html, Items, Section, Table, Text
from bnengine.share.drawing import draw_result
from bnengine.share.drawing.support import draw_consensus
from bnengine.share.figures import figure
from bnengine.share.forest import curve_panels, forest_plot
from bnengine.share.interactive import to_fragment
from bnengine.share.plots import lines
from bnengine.share.report import tables, wording
from bnengine.study.record import Record
from bnengine.study.run import Run

# A longer plot would be shrunk past reading to fit a page.
_FOREST_ROWS, _CURVES = 16, 4 * lines.ACROSS
_OTHER_FITS = ["Ignoring clusters", "Complete rows", "Missing information"]
_MOST_ROWS, _MOST_CURVES = 120, 36


def answers(record: Record) -> Iterator[Block]:
    run = record.shown()
    for total in run.totals:
        details = (block for part in sections.results(total) for block in part.blocks)
        yield Section(
            f"The effect of {words.title(total)}", [*sections.headline(run, total), *details]
        )
    for one in record.unanswered(run):
        yield Text(
            f"The question of {one.exposure} on {one.outcome} has no answer for this network: it "
            "needs the data, or no longer fits the variables.",
            "aside",
        )


def grounds(run: Run) -> Iterator[Block]:
    for total in run.totals:
        if blocks := [block for part in sections.grounds(total) for block in part.blocks]:
            yield Section(f"The effect of {words.title(total)}", blocks)


def network(record: Record) -> Iterator[Block]:
    result = record.shown().result
    drawing = draw_result(result, record.layout, view=record.view)
    meaning = (
        "An arc says that its parent improves the model of its child, given the child's other "
        "parents. It shows an association, and is causal only under assumptions that the data "
        "cannot check. "
    )
    caption = f"The network. {meaning * bool(result.network.arcs)}{wording.proof(result)}"
    yield Html(
        partial(to_fragment, drawing),
        Figure("Network", caption, partial(figure, drawing)),
        "Drag the nodes, click one to pick out its neighbours, or point at an arc.",
    )


def remarks(run: Run) -> Iterator[Block]:
    if notes := [*run.result.notes, *wording.first_tier(run), *wording.against_complete_rows(run)]:
        yield Items(notes)


def outcomes_first(run: Run, table: pd.DataFrame | None) -> pd.DataFrame | None:
    """A table by node, beginning with the outcomes of the questions and of the study."""
    if table is None:
        return None
    variables = run.variables
    first = [total.outcome for total in run.totals] + [*variables.follow_up, variables.case_control]
    places = [first.index(node) if node in first else len(first) for node in table["node"]]
    return table.iloc[np.argsort(places, kind="stable")].reset_index(drop=True)


def effects(run: Run) -> tuple[list[Block], list[Block]]:
    """The direct effects: what a paper has of them, and what its supplement has."""
    table = outcomes_first(run, run.effects)
    if table is None or table.empty:
        lacking = Text(
            "No effects are shown. They could not be estimated for this network, or need data "
            "that were not attached."
        )
        return [lacking] * bool(run.result.network.arcs), []
    main: list[Block] = [_direct_effects(table), *curves(outcomes_first(run, run.curves))]
    return main, [*forest(table), *_other_fits(table)]


def _direct_effects(effects: pd.DataFrame) -> Table:
    cells = _by_outcome(effects).drop(columns=_OTHER_FITS, errors="ignore")
    within = ", within clusters" * (UNADJUSTED[0] in effects)
    pooled = ", pooled over imputations" * (COMPLETE[0] in effects)
    caption = f"The direct effect of each parent{within}{pooled}"
    return Table(caption, cells, notes=_usual_notes(effects), headed=True)


def _usual_notes(effects: pd.DataFrame) -> list[str]:
    return footnotes(effects.drop(columns=[*UNADJUSTED, *COMPLETE], errors="ignore"))


def _other_fits(effects: pd.DataFrame) -> Iterator[Table]:
    """Beside the direct effects these would make too wide a table for a page."""
    cells = _by_outcome(effects)
    if others := [name for name in _OTHER_FITS if name in cells]:
        usual = _usual_notes(effects)
        notes = [note for note in footnotes(effects) if note not in usual]
        shown = cells[[*cells.columns[:4], *others]]
        yield Table(
            "The direct effects beside other fits of the same models", shown, None, notes, True
        )


def _by_outcome(effects: pd.DataFrame) -> pd.DataFrame:
    cells = paper_table(effects)
    cells["Outcome"] += ": " + cells.pop("Measure")
    return cells


def forest(effects: pd.DataFrame) -> Iterator[Figure]:
    """It comes in parts, each of whole outcomes, so that pages can break between."""
    starts, nodes = [0], effects["node"].tolist()[:_MOST_ROWS]
    for row in range(1, len(nodes)):
        too_long = row - starts[-1] + nodes.count(nodes[row]) > _FOREST_ROWS
        if nodes[row] != nodes[row - 1] and too_long:
            starts.append(row)
    parts = zip(starts, [*starts[1:], len(nodes)], strict=True)
    yield Figure(
        "Forest plot",
        "The direct effects with their intervals. Ratios are on a logarithmic scale."
        + _first(_MOST_ROWS, len(effects)),
        partial(forest_plot, effects[:_MOST_ROWS]),
        [partial(forest_plot, effects[start:stop]) for start, stop in parts],
    )


def curves(table: pd.DataFrame | None) -> Iterator[Figure]:
    if table is not None and (panels := curve_panels(table)):
        shown, small = panels[:_MOST_CURVES], len(panels) > 1
        pages = [shown[at : at + _CURVES] for at in range(0, len(shown), _CURVES)]
        yield Figure(
            "Curved effects",
            "The direct effects that are curved, with their intervals. Each value of the parent "
            "is compared with its median, at the ring." + _first(_MOST_CURVES, len(panels)),
            partial(lines.lines, shown, small=small),
            [partial(lines.lines, page, small=small) for page in pages],
        )


def _first(most: int, count: int) -> str:
    return f" These are the first {most} of {count:,}; the workbook has them all." * (count > most)


def stability(record: Record) -> Iterator[Block]:
    run = record.shown()
    if (support := run.support) is None:
        yield Text(
            "Stability was not measured. Another sample could give other arcs, above all in place "
            "of the weakest."
        )
        return
    threshold = run.adoption.threshold if run.adoption else record.analysis.threshold
    agreed = consensus(support, threshold.share, threshold.by_direction)
    places = draw_result(run.result, record.layout).positions
    picture = draw_consensus(support, agreed, run.result.families, places, threshold.by_direction)
    caption = f"The consensus network: arcs with support of {threshold}."
    if dropped := ", ".join(map(" → ".join, agreed.dropped)):
        caption += f" Dropped as the weakest arc of a cycle: {dropped}."
    yield Figure("Consensus network", caption, partial(figure, picture))
    least = (
        f"Arcs outside the network are listed if their support reaches {tables.LEAST_SUPPORT:.0%}."
    )
    cells = tables.readable_support(run)
    yield Table(support.title, cells, 2, [least, *support.notes], bars="Either direction")


def checks(run: Run) -> Iterator[Block]:
    if (table := outcomes_first(run, run.diagnostics)) is None:
        return
    yield Text(
        "Each variable's model was checked, as far as its family calls for it, for curvature that "
        "is left, omitted interactions, proportional odds and hazards, skewed or unequal "
        "residuals, overdispersion, separation and too few events."
    )
    flagged = table.loc[table["remarks"] != "", ["node", "family", "remarks"]]
    if flagged.empty:
        yield Text("None of these checks found a misfit.")
    else:
        cells = flagged.set_axis(["Variable", "Family", "Finding"], axis=1)
        yield Table(f"Where the models may not fit: {len(flagged)} of {len(table)}", cells)
