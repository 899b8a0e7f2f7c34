"""A result as the command line prints it."""

import textwrap
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from bnengine.cli import checks
from bnengine.data.review.findings import Finding
from bnengine.errors import listing
from bnengine.families import FAMILIES
from bnengine.share.blocks import Block, Items, Table, Text
from bnengine.share.report import tables, wording
from bnengine.share.report.score_table import as_text as rounded
from bnengine.share.report.score_table import score_table
from bnengine.study.study import Study

# The option that carries out the remedy for a kind of finding.
_OPTIONS = {
    "missing code": "--missing-code",
    "tick": "--blank",
    "multiple choice": "--indicators",
    "detection limit": "--cut",
    "deleted records": "--keep",
    "dates": "--time-between, and --recorded for a date of death",
    "negative time": "--at-least",
}
# The result's notes tell of these already.
_NOTED = "gated", "lost level"


def as_text(study: Study, remarks: Sequence[str], answer: Sequence[checks.Part] = ()) -> str:
    run = study.shown()
    result = run.result
    parts = [
        _aligned(tables.readable_flow(result), words=1),
        _aligned(rounded(score_table(result)), words=3),
        _aligned(tables.readable_arcs(result), words=2) if result.network.arcs else "",
    ]
    if run.support:
        parts.append(f"{run.support.title}\n{_aligned(tables.readable_support(run), words=2)}")
    if run.effects is not None and len(run.effects):
        from bnengine.inference.effects import footnotes, paper_table

        parts.append(_aligned(paper_table(run.effects), words=9))
        parts.append("\n".join(map(_bullet, footnotes(run.effects))))
    if run.totals:
        from bnengine.share.answers import sections

        for total in run.totals:
            details = [block for part in sections.results(total) for block in part.blocks]
            parts += map(_printed, [*sections.headline(run, total), *details])
    for part in *checks.findings(run), *answer:
        if isinstance(part, str):
            parts.append(textwrap.fill(_printable(part), 100))
        elif len(part):
            parts.append(_aligned(part, words=9))
    score = f"Score ({run.analysis.score}, higher is better): {result.score:.4f}"
    proof = wording.proof(result)
    if result.method and not result.optimal and result.search.method == "auto":
        proof += " --search exact tries for a proof."
    parts.append(f"{_printable(result.network.modelstring)}\n{score}\n{proof}")
    return "\n\n".join(filter(None, [*parts, "\n".join(map(_bullet, remarks))]))


def _printed(block: Block) -> str:
    match block:
        case Text(text):
            return textwrap.fill(_printable(text), 100)
        case Items(items):
            return "\n".join(_bullet(_printable(item)) for item in items)
        case Table(caption, cells, words, notes):
            lines = _printable(caption), _aligned(cells, words or 9), _printed(Items(notes))
            return "\n".join(filter(None, lines))
    return ""


def remarks(study: Study) -> list[str]:
    """All that was skipped, tidied or left out on the way, and all that is worth a look."""
    run, data = study.shown(), study.dataset()
    read, *_, used = data.row_flow["left"]
    findings = [finding for finding in study.findings() if finding.kind not in _NOTED]
    said_below = {data.heavy_loss, *(finding.message for finding in findings)}
    found = [
        *data.table.attrs.get("notes", ()),
        *[f"Of {read:,} rows, {used:,} were used."] * (used < read),
        *(note for note in run.result.notes if note not in said_below),
        *(f"{line} --no-suggested-tiers lifts that." for line in wording.first_tier(run)),
        *wording.against_complete_rows(run),
        *wording.idle_interactions(run),
        *run.broken_rules,
        *_guesses(study),
        *map(_advice, findings),
        *(run.support.notes if run.support else ()),
    ]
    return list(map(_printable, dict.fromkeys(found)))


def _guesses(study: Study) -> list[str]:
    """The nodes whose suggested family is doubtful."""
    variables, guessed = study.analysis.variables, defaultdict(list)
    preparation = variables.preparation(study.catalogue())
    for node, family in study.dataset().families.items():
        if node not in variables.families and preparation.suggestion(node).doubtful:
            guessed[FAMILIES[family].title].append(node)
    return [
        f"Taken for {family} by a guess, which --family overrides: {listing(nodes)}."
        for family, nodes in sorted(guessed.items())
    ]


def _advice(finding: Finding) -> str:
    option = f" ({_OPTIONS[finding.kind]})" if finding.kind in _OPTIONS else ""
    remedies = finding.remedies[:1]
    return " ".join([finding.message, *(f"Remedy: {one.label}{option}." for one in remedies)])


def _aligned(table: pd.DataFrame, words: int) -> str:
    """The first `words` columns to the left, and the numbers to the right."""
    rows = [list(map(_printable, row)) for row in [table.columns, *table.to_numpy()]]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]

    def padded(at: int, cell: str) -> str:
        padding = " " * (widths[at] - _width(cell))
        return cell + padding if at < words else padding + cell

    return "\n".join("  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in rows)


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def _bullet(text: str) -> str:
    return textwrap.fill(text, 100, initial_indent="- ", subsequent_indent="  ")


def _printable(text: str) -> str:
    """A name must not be able to send the terminal commands."""
    return "".join(one if one.isprintable() else ascii(one)[1:-1] for one in text)
