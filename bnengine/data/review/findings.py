"""What could mislead the search, found before the run, each finding with its remedies."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import chain

import numpy as np

from bnengine.data.dataset import Dataset
from bnengine.data.editing import Editor
from bnengine.data.profiling import words
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.profiling.suggest import overdispersed
from bnengine.data.profiling.tally import Tally, tally
from bnengine.data.review import recording
from bnengine.data.review.redundancy import redundant_columns
from bnengine.data.review.remedies import (
    Finding,
    Remedy,
    keep_as_it_is,
    leave_out,
    recode,
    treat_as_missing,
)
from bnengine.data.row_flow import HEAVY_LOSS, missing_steps
from bnengine.data.variables import Variables
from bnengine.errors import InputError, listing

__all__ = ["Finding", "Remedy", "review"]

EVENTS_PER_PARAMETER = 10
STRONG_SKEW = 2


def review(data: Dataset, catalogue: Catalogue | None = None) -> list[Finding]:
    """What deserves a look before learning, the gravest kinds first.

    Args:
        data: the data to review.
        catalogue: that of the data's table, which saves examining it again.
    """
    editor = Editor(catalogue or Catalogue(data.table), Variables.of(data))
    # Until its codes are settled, advice on a column's shape would be advice about the codes.
    coded = recording.suspected_codes(data, editor)
    checks = [
        recording.lost_levels(data),
        recording.deleted_records(data, editor),
        _lost_rows(data, editor),
        recording.missing_codes(editor, coded),
        recording.negative_times(data, editor),
        recording.gated(data, editor),
        recording.ticks(data, editor),
        recording.multiple_choice(data, editor),
        _derived(data, editor, coded),
        _unused_design(editor),
        recording.detection_limits(data, editor),
        _overdispersion(data, coded),
        _rare_levels(data, editor, coded),
        _skew(data, {*coded, *data.censored}),
    ]
    return list(chain(*editor.preparation.each(list, checks)))


def _lost_rows(data: Dataset, editor: Editor) -> Iterator[Finding]:
    if not (message := data.heavy_loss):
        return
    gaps = missing_steps(data.row_flow)
    eligible = int(gaps["lost"].sum()) + data.n_stored
    remedies = []
    worst = gaps.loc[gaps["failing"] > HEAVY_LOSS * eligible, "column"].tolist()
    if 1 < len(worst) < len(data.nodes):
        with suppress(InputError):  # The rows that return may hold a value that does not fit.
            without = leave_out(worst).change(editor).variables.dataset(editor.catalogue)
            remedies.append(leave_out(worst, f" (+{without.n_stored - data.n_stored:,} rows)"))
    best = gaps[gaps["won_back"] > 0].nlargest(2, "won_back")
    for name, rows in zip(best["column"], best["won_back"], strict=True):
        remedies.append(leave_out([name], f" (+{rows:,} rows)"))
    yield Finding(
        "lost rows",
        tuple(gaps["column"]),
        message,
        tuple(remedies) or (leave_out(gaps["column"].tolist()[:1]),),
    )


def _derived(
    data: Dataset, editor: Editor, coded: Mapping[str, tuple[str, ...]]
) -> Iterator[Finding]:
    position = {name: at for at, name in enumerate(editor.catalogue.names)}
    for name, sources in redundant_columns(data.columns, position, coded):
        # Either birth weight or "low birth weight" may be the study's outcome.
        either = sources if len(sources) == 1 and data.columns[name].levels else ()
        yield Finding(
            "derived",
            (*sources, name),
            f'"{name}" follows from {listing(sources)}. Arcs among them would show arithmetic, and '
            "crowd out real ones.",
            tuple(leave_out([one]) for one in (name, *either)),
        )


def _unused_design(editor: Editor) -> Iterator[Finding]:
    chosen = editor.variables
    consequences = {
        "cluster": "Rows of one cluster tend to be alike, and ignoring that gives false arcs.",
        "weight": "Without it, the network describes the sample and not the population.",
        "frequency": "Without it, each line counts as one row.",
        "person-time": "With it, counts are modelled as rates.",
    }
    taken = set(editor.preparation.roles.values())
    for name in editor.catalogue.names:
        if name in editor.preparation.roles or name in chosen.families:
            continue
        role = editor.preparation.suggestion(name).role
        if role is None or role in taken:
            continue
        if role != "person-time" or set(editor.count_nodes()) - {name}:
            message = f'"{name}" looks like the {role}. {consequences[role]}'
            yield Finding(
                "design", (name,), message, (_give_role(name, role), keep_as_it_is([name]))
            )


def _give_role(name: str, role: str) -> Remedy:
    return Remedy(f"Make it the {role}", lambda editor: editor.with_role(name, role))


def _overdispersion(data: Dataset, skipped: Collection[str]) -> Iterator[Finding]:
    for name in (node for node, family in data.families.items() if family == "poisson"):
        counts, weights = data.columns[name].values, data.row_weights
        mean, variance, _ = Tally(counts, weights).moments()
        dispersion = variance / mean
        if name in data.offsets:
            exposure = np.exp(data.offsets[name])
            expected = exposure * mean / np.average(exposure, weights=weights)
            dispersion = float(np.average((counts - expected) ** 2 / expected, weights=weights))
        if name not in skipped and overdispersed(dispersion, data.n_rows):
            yield Finding(
                "overdispersion",
                (name,),
                f'"{name}" is overdispersed, with mean {mean:,.2f} and variance {variance:,.2f}. '
                "Unless its parents explain that, a Poisson node collects false arcs.",
                (_give_family(name, "negative_binomial"),),
            )


def _give_family(name: str, family: str) -> Remedy:
    label = f"Make it {family.replace('_', ' ')}"
    return Remedy(label, lambda editor: editor.with_family(name, family))


def _rare_levels(data: Dataset, editor: Editor, skipped: Collection[str]) -> Iterator[Finding]:
    for name, column in data.columns.items():
        if not column.levels or name in skipped:
            continue
        counts = np.bincount(column.codes, data.frequencies)
        order = np.argsort(counts, kind="stable")
        fewest, level = int(counts[order[0]]), column.levels[order[0]]
        if len(counts) == 2 and fewest < 2 * EVENTS_PER_PARAMETER and name in data.nodes:
            yield Finding(
                "few events",
                (name,),
                f'"{name}" is "{level}" in only {fewest} of {data.n_rows:,} rows. At '
                f"{EVENTS_PER_PARAMETER} events per parameter, that supports "
                f"{'one parent' if fewest >= EVENTS_PER_PARAMETER else 'no parent'}, so its arcs "
                "will be unreliable.",
                (leave_out([name]),),
            )
        elif len(counts) > 2 and fewest < EVENTS_PER_PARAMETER:
            rare = [column.levels[at] for at in order if counts[at] < EVENTS_PER_PARAMETER]
            yield Finding(
                "rare level",
                (name,),
                f'In "{name}", fewer than {EVENTS_PER_PARAMETER} rows have {listing(rare)}: too '
                "few events per parameter to estimate effects on or of such a level.",
                (
                    *_for_rare_levels(editor, name, dict(zip(column.levels, counts, strict=True))),
                    leave_out([name]),
                ),
            )


def _for_rare_levels(editor: Editor, name: str, rows: Mapping[str, float]) -> list[Remedy]:
    """On a scale a level joins its neighbour. Otherwise rare levels join only one another."""
    rare = [level for level in rows if rows[level] < EVENTS_PER_PARAMETER]
    ranking = editor.preparation.column(name).ranking
    if editor.variables.recode(name).cuts:
        return []
    if ranking and words.telling_word(name) not in words.CATEGORY - {"stage", "grade", "group"}:
        scale = [level for level in ranking.levels if level in rows]
        first = scale.index(min(rare, key=rows.__getitem__))
        last = first + 1
        while sum(map(rows.__getitem__, scale[first:last])) < EVENTS_PER_PARAMETER:
            if last - first == len(scale) - 1:
                return []
            upwards = first == 0 or (
                last < len(scale) and rows[scale[last]] <= rows[scale[first - 1]]
            )
            first, last = (first, last + 1) if upwards else (first - 1, last)
        joined = scale[first:last]
    elif len(rows) - len(rare) < 1:
        return []
    elif sum(map(rows.__getitem__, rare)) >= EVENTS_PER_PARAMETER:
        joined = rare
    else:
        label = f"Treat {listing(rare, 4)} as missing"
        return [treat_as_missing(name, rare, label)] if len(rows) - len(rare) > 1 else []
    return [Remedy(f"Merge {listing(joined, 4)}", lambda edited: edited.with_merged(name, joined))]


def _skew(data: Dataset, skipped: Collection[str]) -> Iterator[Finding]:
    weights = data.row_weights
    for name, column in data.columns.items():
        if column.family != "gaussian" or name in skipped:
            continue
        skewness = Tally(column.values, weights).moments()[2]
        if abs(skewness) <= STRONG_SKEW:
            continue
        remedies = []
        if name not in data.recodes or not data.recodes[name].log:
            found = tally(column.values, data.frequencies)
            if skewness > 0 and found.values[0] >= 0:
                shift = float(found.values[0] == 0)
                if abs(Tally(np.log(column.values + shift), weights).moments()[2]) <= STRONG_SKEW:
                    label = f"Take log(x{' + 1' * bool(shift)})"
                    remedies.append(recode(label, name, log=True, shift=shift))
            if cuts := found.quartile_cuts():
                remedies.append(recode("Cut at its quartiles", name, cuts=cuts))
        yield Finding(
            "skew",
            (name,),
            f'"{name}" is strongly skewed (skewness {skewness:.1f}), so a few extreme rows can '
            "decide its arcs.",
            (*remedies, leave_out([name])),
        )
