"""What the findings rest on: the data, the constraints, the methods and the scores."""

from collections.abc import Iterator
from datetime import date
from functools import partial

import pandas as pd

from bnengine.data.review.describe import WEIGHTED, laid_out
from bnengine.share.blocks import Block, Facts, Figure, Items, Table, Text, without_repeats
from bnengine.share.plots.flow import Stage, flow_diagram
from bnengine.share.report import tables, wording
from bnengine.share.report.score_table import as_text, score_table
from bnengine.study.privacy.private import FEW, UNDER_FEW
from bnengine.study.record import Record
from bnengine.study.run import Run

_MOST_REASONS = 8


def dateline(record: Record) -> str:
    run, today = record.shown(), date.today()
    parts = wording.source(record, run), run.label, f"{today.day} {today:%B %Y}"
    return " · ".join(filter(None, parts))


def opening(record: Record) -> Iterator[Block]:
    yield from (Text(warning, "warning") for warning in wording.warnings(record))
    if notes := record.notes.strip():
        yield Text(notes, "prose")


def flow(run: Run) -> Figure:
    def number(cell: float) -> str:
        return UNDER_FEW if pd.isna(cell) else f"{cell:,.0f}"

    read, *steps, used = run.result.row_flow.to_dict("records")
    losses = [
        f"{step['step']}: {number(step['lost'])}"
        for step in steps
        if step["kind"] != "imputed" and (pd.isna(step["lost"]) or step["lost"])
    ]
    if len(losses) > _MOST_REASONS:
        losses[_MOST_REASONS - 1 :] = [f"and {len(losses) - _MOST_REASONS + 1} other reasons"]
    masked = any(pd.isna(step["lost"]) for step in steps)
    left_out = "Left out" if masked else f"Left out: {read['left'] - used['left']:,}"
    imputed = [f"{s['step']}: {number(s['failing'])}" for s in steps if s["kind"] == "imputed"]
    stages = [
        Stage([f"Records read: {read['left']:,}"]),
        Stage([f"Analysed: {used['left']:,}", *imputed], [left_out, *losses] if losses else []),
    ]
    caption = "From the records read to those analysed."
    counted = " A record that is left out is counted under its first reason." * (len(losses) > 1)
    return Figure("Flow diagram", caption + counted, partial(flow_diagram, stages))


def flow_table(run: Run) -> Iterator[Table]:
    """Only where it says more than the diagram."""
    if run.result.row_flow["column"].count() > 1:
        cells = tables.readable_flow(run.result)
        yield Table("From the rows read to the rows used", cells, 1, totals=True)


def table_one(run: Run) -> Iterator[Table]:
    if (summaries := tables.summaries(run)) is not None:
        cells = laid_out(summaries, UNDER_FEW)
        if cells["Missing"].isin(["", "0"]).all():
            cells = cells.drop(columns="Missing")
        levels, statistics = cells.pop("Level"), cells.pop("Statistic")
        weighted = statistics.str.contains(WEIGHTED).any()
        statistics = statistics.str.replace(WEIGHTED, "")
        cells.insert(1, "Statistic", (levels + ", ").where(levels != "", "") + statistics)
        by = "".join(f", by {name}" for name in set(summaries["by"]) if name)
        unsplit = not by and any(isinstance(total.baseline, str) for total in run.totals)
        notes = {
            "Counts are of rows, and the other figures are weighted.": weighted,
            "Only observed values are described.": "Missing" in cells,
            f"Split by the exposure, too many cells would be of under {FEW} people.": unsplit,
        }
        shown = [note for note, applies in notes.items() if applies]
        yield Table(f"The observations analysed{by}", without_repeats(cells), 2, shown)


def variables(run: Run) -> Iterator[Block]:
    left_out = ", ".join(run.analysis.variables.exclude)
    yield Table(
        "Variables", tables.variables(run), notes=[f"Left out: {left_out}."] * bool(left_out)
    )
    cautions = run.description.cautions if run.description else ()
    if points := [one for one in cautions if one not in run.result.notes]:
        yield Text("The review of the data found these points to check.")
        yield Items(points)


def constraints(run: Run) -> Table:
    return Table("What was fixed before the search", tables.constraints(run))


def scores(run: Run) -> Iterator[Table]:
    note = (
        "The search maximises the total of the last column, which is on the scale of the "
        "log-likelihood: under plain BIC it is −BIC/2. For AIC, BIC and MDL, lower is better."
    )
    cells = as_text(score_table(run.result))
    yield Table("The model and score of each variable", cells, 3, [note], totals=True)
    if run.result.network.arcs:
        note = (
            "A direction is undecided if a network with the same independences, allowed by the "
            "constraints, reverses it. A blank means that the changed network has a cycle, breaks "
            "a constraint or cannot be scored."
        )
        cells = tables.readable_arcs(run.result)
        yield Table("What each arc contributes to the score", cells, 2, [note])


def provenance(record: Record) -> Iterator[Block]:
    run = record.shown()
    analysis, search, support = run.analysis, run.analysis.search, run.support
    settings = f"score {analysis.score}, prior {analysis.prior.kind}, search {search.method}"
    settings += f", {search.restarts} restarts" * bool(search.restarts)
    settings += f", time limit {search.time_limit:g} s" if search.time_limit else ""
    drawn = support and support.kind != "exact"
    second = f" for the search, {support.seed} for stability" if support and drawn else ""
    yield Facts(
        {
            "Software": ", ".join(map(" ".join, run.versions.items())),
            "Settings": settings,
            "Seed": f"{search.seed}{second}",
            "Data fingerprint": run.fingerprint,
            "Model string": run.result.network.modelstring,
        }
    )
    masked = (
        f" Any level or count of under {FEW} people is masked, with the estimates for such a level."
    )
    yield Text(
        "This report holds summaries and estimates, and no individual records."
        + masked * bool(record.masking and run.description),
        "aside",
    )
