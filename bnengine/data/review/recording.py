"""Findings about the way in which columns were recorded: codes, blanks, skips and limits."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from bnengine.data.clues import choices
from bnengine.data.clues.gaps import Gate
from bnengine.data.dataset import Dataset
from bnengine.data.editing import Editor
from bnengine.data.profiling import words
from bnengine.data.profiling.levels import unexposed
from bnengine.data.profiling.recode import Filter
from bnengine.data.review.remedies import (
    Finding,
    Remedy,
    for_each,
    keep_as_it_is,
    leave_out,
    recode,
    treat_as_missing,
)
from bnengine.errors import count, listing


def suspected_codes(data: Dataset, editor: Editor) -> dict[str, tuple[str, ...]]:
    """For the columns in use, and those that text keeps from use, what may stand for missing."""
    found = {}
    for name in [*data.columns, *_set_aside(data, editor, "stray text")]:
        chosen = editor.variables.recode(name)
        own = {*chosen.merge.values(), chosen.blank}  # The user made these levels.
        codes = () if chosen.log else editor.preparation.suggestion(name).missing_codes
        if codes := tuple(code for code in codes if code not in own):
            found[name] = codes
    return found


def missing_codes(editor: Editor, suspected: dict[str, tuple[str, ...]]) -> Iterator[Finding]:
    for name, codes in suspected.items():
        rows = count(int(editor.preparation.column(name).holds(codes).sum()), "row")
        message = f'In "{name}", {listing(codes)} may stand for missing ({rows}).'
        if editor.role(name) == "ignore":
            message += " Its other values are numbers, so for now it is set aside."
        yield Finding("missing code", (name,), message, (treat_as_missing(name, codes),))


def ticks(data: Dataset, editor: Editor) -> Iterator[Finding]:
    def read_as_no(edited: Editor, name: str) -> Editor:
        column = edited.preparation.column(name)
        is_one = column.kind == "number" and column.tally.values[0] == 1
        return edited.with_recode(name, blank="0" if is_one else "no")

    names = [name for name in _set_aside(data, editor, "tick") if _is_a_tick(editor, name)]
    if names:
        subject = "has" if len(names) == 1 else "each have"
        yield Finding(
            "tick",
            tuple(names),
            f"{listing(names)} {subject} one value and blanks, as a box does that is ticked or "
            "left empty. Such a column is set aside until its blanks are given a meaning.",
            (for_each('Read blanks as "no"', names, read_as_no), keep_as_it_is(names)),
        )


def gated(data: Dataset, editor: Editor) -> Iterator[Finding]:
    behind: dict[Gate, list[str]] = defaultdict(list)
    for name in _set_aside(data, editor, "gated"):
        if gate := editor.preparation.gate(name):
            behind[gate].append(name)
    for gate, names in behind.items():
        rule, where = gate.recorded, gate.describe()
        verb, them = ("is", "it") if len(names) == 1 else ("are", "them")
        yield Finding(
            "gated",
            (*names, rule.column),
            f"{listing(names)} {verb} recorded only where {where}. Using {them} would "
            f"remove everyone else, so {'it' if len(names) == 1 else 'they'} {verb} set aside.",
            (
                keep_as_it_is(names, "Leave aside"),
                _only_rows(f"Study only rows where {where}", rule),
            ),
        )


def lost_levels(data: Dataset) -> Iterator[Finding]:
    for lost in data.lost_levels:
        culprits = [name for name in lost.culprits if name in data.columns]
        remedies = (leave_out(culprits),) if culprits else ()
        yield Finding("lost level", (lost.column, *lost.culprits), lost.describe(), remedies)


def detection_limits(data: Dataset, editor: Editor) -> Iterator[Finding]:
    """The rule itself is in the data's notes. With many such rows it starts to decide arcs."""
    for name in data.censored:
        column = editor.preparation.before_transform(name)
        lowest = min(column.censored.values())
        low = column.as_numbers.values == lowest
        share = np.count_nonzero(low) / (len(low) - column.n_missing)
        if share > 0.15 and lowest == column.as_numbers.tally.values[0]:
            cuts = (float(min(2 * lowest, column.as_numbers.tally.values[1])),)
            yield Finding(
                "detection limit",
                (name,),
                f'In "{name}", {share:.0%} of the results are below the limit of detection. They '
                "count as half the limit, which with so many understates their spread.",
                (recode("Cut it at the limit", name, cuts=cuts, log=False, shift=0),),
            )


def multiple_choice(data: Dataset, editor: Editor) -> Iterator[Finding]:
    for name in editor.catalogue.names:
        settled = name in editor.preparation.roles or name in editor.variables.families
        if settled or not editor.preparation.suggestion(name).several_choices:
            continue
        options = choices.options(editor.catalogue.column(name))
        split = for_each("Make a column for each", [name], Editor.with_indicators)
        yield Finding(
            "multiple choice",
            (name,),
            f'"{name}" seems to list several of {listing(options, 5)} in one cell.',
            (split, keep_as_it_is([name])),
        )


def negative_times(data: Dataset, editor: Editor) -> Iterator[Finding]:
    for name, rule in editor.variables.derived.items():
        if rule.kind != "time" or name not in data.columns:
            continue
        column = editor.preparation.before_transform(name)
        if column.kind != "number":
            continue
        wrong = (column.values < 0) & editor.preparation.eligible
        if wrong.any():
            message = (
                f'"{name}" is negative in {count(int(wrong.sum()), "row")}, first in row '
                f'{wrong.argmax() + 1}: the end comes before "{rule.sources[0]}".'
            )
            possible = (column.values >= 0).sum() > wrong.sum()
            remedy = _only_rows("Leave those rows out", Filter(name, minimum=0))
            yield Finding(
                "negative time", (name,), message, (remedy if possible else leave_out([name]),)
            )


def deleted_records(data: Dataset, editor: Editor) -> Iterator[Finding]:
    """Epi Info keeps a deleted record in its table, with the status 0."""
    for name in _set_aside(data, editor, "bookkeeping"):
        column = editor.preparation.column(name)
        deleted = int((column.holds(("0",)) & editor.preparation.eligible).sum())
        if "".join(words.words(name)) == "recstatus" and deleted and column.holds(("1",)).any():
            message = (
                f'"{name}" marks {count(deleted, "record")} as deleted, and they are still in use.'
            )
            remedy = _only_rows("Leave them out", Filter(name, keep=("1",)))
            yield Finding("deleted records", (name,), message, (remedy, keep_as_it_is([name])))


def _set_aside(data: Dataset, editor: Editor, cause: str) -> list[str]:
    return [name for name in data.set_aside if editor.preparation.suggestion(name).cause == cause]


def _is_a_tick(editor: Editor, name: str) -> bool:
    """Not where the one value is itself a "no", or the blanks were codes."""
    column = editor.preparation.column(name)
    value = column.spelled(column.tally.values)[0]
    says_no = unexposed([value, "?"]) == value or words.is_no_answer(value)
    marked = column.kind != "number" or value == "1"
    return marked and not says_no and not editor.variables.recode(name).missing


def _only_rows(label: str, rule: Filter) -> Remedy:
    return Remedy(label, lambda editor: editor.with_filter(rule))
