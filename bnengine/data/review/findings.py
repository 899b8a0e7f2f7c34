"""What could mislead the search, found before the run, each finding with its remedies."""

from collections.abc import Collection, Iterator, Mapping
from itertools import chain

import numpy as np

from bnengine.data.dataset import Dataset
from bnengine.data.editing import Editor
from bnengine.data.profiling import words
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.profiling.suggest import overdispersed
from bnengine.data.profiling.tally import Tally, tally
from bnengine.data.review import dated, design, incomplete, recording
from bnengine.data.review.redundancy import redundant_columns
from bnengine.data.review.remedies import (
    Finding,
    Remedy,
    give_family,
    leave_out,
    recode,
    treat_as_missing,
)
from bnengine.data.variables import Variables
from bnengine.errors import listing, require_type

__all__ = ["Finding", "Remedy", "review"]

EVENTS_PER_PARAMETER = 10
STRONG_SKEW = 2


def review(data: Dataset, catalogue: Catalogue | None = None) -> list[Finding]:
    """What deserves a look before learning, the gravest kinds first.

    Args:
        data: the data to review.
        catalogue: that of the data's table, which saves examining it again.

    Returns:
        Findings, each with its `kind`, `columns`, `message` and `remedies`.

    Raises:
        InputError: if `data` is no Dataset.
    """
    require_type(data, Dataset, "the data as a Dataset")
    editor = Editor(catalogue or Catalogue(data.table), Variables.of(data))
    # Until its codes are settled, advice on a column's shape would be advice about the codes.
    coded = recording.suspected_codes(data, editor)
    checks = [
        recording.lost_levels(data),
        recording.deleted_records(data, editor),
        incomplete.lost_rows(data, editor),
        design.guessed_events(editor),
        recording.missing_codes(editor, coded),
        recording.negative_times(data, editor),
        recording.gated(data, editor),
        recording.ticks(data, editor),
        recording.multiple_choice(data, editor),
        _derived(data, editor, coded),
        design.unused_designs(data, editor),
        dated.times_in_dates(data, editor),
        design.few_units(data),
        incomplete.much_missing(data, editor),
        recording.detection_limits(data, editor),
        _overdispersion(data, coded),
        _few_events(data),
        _rare_levels(data, editor, coded),
        _skew(data, {*coded, *data.censored}),
    ]
    return list(chain(*editor.preparation.each(list, checks)))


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


def _overdispersion(data: Dataset, skipped: Collection[str]) -> Iterator[Finding]:
    for name in (node for node, family in data.families.items() if family == "poisson"):
        seen = ~data.columns[name].missing
        counts, weights = data.columns[name].values[seen], data.row_weights[seen]
        mean, variance, _ = Tally(counts, weights).moments()
        dispersion = variance / mean
        if name in data.offsets:
            exposure = np.exp(data.offsets[name][seen])
            expected = exposure * mean / np.average(exposure, weights=weights)
            dispersion = float(np.average((counts - expected) ** 2 / expected, weights=weights))
        if name not in skipped and overdispersed(dispersion, data.n_rows):
            yield Finding(
                "overdispersion",
                (name,),
                f'"{name}" is overdispersed, with mean {mean:,.2f} and variance {variance:,.2f}. '
                "Unless its parents explain that, a Poisson node collects false arcs.",
                (give_family(name, "negative_binomial"),),
            )


def _few_events(data: Dataset) -> Iterator[Finding]:
    for name in data.follow_up:
        values = data.columns[name].values
        events = round(
            float(np.sum(values if data.frequencies is None else values * data.frequencies))
        )
        if events < 2 * EVENTS_PER_PARAMETER:
            yield _too_few(data, name, data.events[name], events)


def _too_few(data: Dataset, name: str, level: str, rows: int) -> Finding:
    return Finding(
        "few events",
        (name,),
        f'"{name}" is "{level}" in only {rows} of {data.n_rows:,} rows. At '
        f"{EVENTS_PER_PARAMETER} events per parameter, that supports "
        f"{'one parent' if rows >= EVENTS_PER_PARAMETER else 'no parent'}, so its arcs "
        "will be unreliable.",
        (leave_out([name]),),
    )


def _rare_levels(data: Dataset, editor: Editor, skipped: Collection[str]) -> Iterator[Finding]:
    for name, column in data.columns.items():
        if not column.levels or name in skipped:
            continue
        counts = np.bincount(column.codes + 1, data.frequencies)[1:]
        order = np.argsort(counts, kind="stable")
        fewest, level = int(counts[order[0]]), column.levels[order[0]]
        if len(counts) == 2 and fewest < 2 * EVENTS_PER_PARAMETER and name in data.nodes:
            yield _too_few(data, name, level, fewest)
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
    labels = words.telling_word(name) in words.CATEGORY - {"stage", "grade", "group"}
    if ranking and (not labels or editor.family(name) == "ordinal"):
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
        seen = Tally(column.observed, weights[~column.missing])
        if abs(skewness := seen.moments()[2]) <= STRONG_SKEW:
            continue
        remedies = []
        if name not in data.recodes or not data.recodes[name].log:
            found = tally(column.values, data.frequencies)
            if skewness > 0 and found.values[0] >= 0:
                remedies += _on_the_log_scale(name, seen, classic=not data.design_corrections)
            if cuts := found.quartile_cuts():
                remedies.append(recode("Cut at its quartiles", name, cuts=cuts))
        yield Finding(
            "skew",
            (name,),
            f'"{name}" is strongly skewed (skewness {skewness:.1f}), so a few extreme rows can '
            "decide its arcs.",
            (*remedies, leave_out([name])),
        )


def _on_the_log_scale(name: str, seen: Tally, classic: bool) -> list[Remedy]:
    """If that mends the skew of values from zero up."""
    zeros = bool(seen.values.min() == 0)
    kept = np.ones(len(seen.values), bool) if classic else seen.values > 0
    logs = Tally(np.log(seen.values[kept] + (zeros and classic)), seen.counts[kept])
    if not np.ptp(logs.values) or abs(logs.moments()[2]) > STRONG_SKEW:
        return []
    if classic:
        return [recode(f"Take log(x{' + 1' * zeros})", name, log=True, shift=float(zeros))]
    return [give_family(name, "two_part" if zeros else "lognormal")]
