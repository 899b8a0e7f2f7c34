"""Line lists and registers hold follow-up and age as dates, which are no nodes by themselves."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from bnengine.arrays import Floats
from bnengine.data.clues import dates
from bnengine.data.dataset import Dataset
from bnengine.data.designs.detect.statuses import likely_statuses
from bnengine.data.editing import Editor
from bnengine.data.profiling import words
from bnengine.data.profiling.derived import Derived
from bnengine.data.review.remedies import Finding, Remedy, keep_as_it_is
from bnengine.errors import InputError

_MOST_DATES = 12
_ROWS = 1000
_NEARLY_ALL = 0.9
_SLIPS = 0.05


class _Span(NamedTuple):
    """`ends` are as `Derived.time` takes them. Of two, the first is the date of the event."""

    start: str
    ends: tuple[str, ...]


def times_in_dates(data: Dataset, editor: Editor) -> Iterator[Finding]:
    """Only ever offered: which date starts the clock is for the study's protocol to say."""
    days = _days(data, editor)
    births = [name for name in days if words.names_birth(name)]
    later = {name: own for name, own in days.items() if name not in births}
    if (entry := _entry(later)) is None:
        return
    made = [rule.sources[0] for rule in editor.variables.derived.values() if rule.kind == "time"]
    span = None if data.follow_up or entry in made else _follow_up(data, editor, later, entry)
    if span and data.design_corrections:
        length = np.nanmax([later[end] - later[entry] for end in span.ends])
        rule = Derived.time(*span, "years" if length > 2 * dates.DAYS_A_YEAR else "days")
        if rule.usual_name not in editor.catalogue.names:
            yield Finding(
                "dates",
                rule.sources,
                f"People seem to be followed for the {rule.describe()}. Dates are set aside, so as "
                "yet time and censoring are not allowed for.",
                _remedies("Make it a time to event", rule, span.ends),
            )
    aged = any(map(words.names_age, editor.catalogue.names))
    wanted = births and births[0] not in made and not aged
    if wanted and np.mean(days[births[0]] <= days[entry]) >= _NEARLY_ALL:
        rule = Derived.time(births[0], entry)
        message = f'There is no age, but "{births[0]}" and "{entry}" give one.'
        yield Finding("dates", rule.sources, message, _remedies("Add the age", rule, births[:1]))


def _remedies(label: str, rule: Derived, dismissed: Sequence[str]) -> tuple[Remedy, ...]:
    return Remedy(label, partial(Editor.with_column, rule=rule)), keep_as_it_is(dismissed)


def _days(data: Dataset, editor: Editor) -> dict[str, Floats]:
    """Some rows of each column of dates that can be read as it stands."""
    names = [n for n in data.set_aside if editor.preparation.suggestion(n).cause == "date"]
    if not 2 <= len(names) <= _MOST_DATES:
        return {}
    sources = [editor.catalogue.source(name, editor.variables.recodes) for name in names]
    rows = np.flatnonzero(editor.preparation.eligible)
    rows = rows[:: len(rows) // _ROWS + 1]
    days = {}
    with suppress(InputError):
        day_first = Derived.time(names[0], names[1:]).reads_day_first(sources)
        for source in sources:
            with suppress(InputError):
                days[source.name] = dates.as_days(source, day_first)[rows]
    return {name: own for name, own in days.items() if np.isfinite(own).any()}


def _entry(days: Mapping[str, Floats]) -> str | None:
    """The last date that everybody has before their exit: until then, nobody could have left."""
    exits = [name for name in days if words.names_exit(name) or words.names_death_date(name)]
    starts = [
        name
        for name, own in days.items()
        if name not in exits and np.isfinite(own).mean() >= _NEARLY_ALL
        if all(np.mean(days[end] < own) <= _SLIPS for end in exits)
    ]
    choose = max if exits else min
    return choose(starts, key=lambda name: np.nanmedian(days[name]), default=None)


def _follow_up(
    data: Dataset, editor: Editor, days: Mapping[str, Floats], entry: str
) -> _Span | None:
    after = {
        name: own
        for name, own in days.items()
        if np.sum(own > days[entry]) > _NEARLY_ALL * np.isfinite(own + days[entry]).sum()
    }
    known = {name: np.isfinite(own) for name, own in after.items()}
    exits = [name for name in after if words.names_exit(name)]
    for last in sorted(exits, key=lambda name: -known[name].sum()):
        for event in after:
            both = known[event] & known[last]
            closes = both.any() and np.mean(after[event][both] == after[last][both]) > _NEARLY_ALL
            timed = np.mean(known[event] | known[last]) >= _NEARLY_ALL
            some = event != last and known[event].mean() < _NEARLY_ALL
            if some and timed and (closes or words.names_death_date(event)):
                return _Span(entry, (event, last))
        statuses = likely_statuses({name: editor.preparation.column(name) for name in data.nodes})
        if statuses and known[last].mean() >= _NEARLY_ALL:
            return _Span(entry, (last,))
    return None
