"""Columns that are only known once follow-up is under way, and would pass for its causes."""

import re
from collections.abc import Mapping, Sequence
from itertools import permutations

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.data.profiling import words
from bnengine.data.profiling.profile import Profile

_LATER_TIME = re.compile(r".*(time|exit|stop|follow ?up|to death|at death).*|time to .*")
_AGE = re.compile(r"\bage")
_KIND_OF_END = re.compile(r"death|died|dead|fatal|cause")
_ROWS = 500
_MOST_AGES = 6
_MOST_CAUSES = 30
_FEWEST_ROWS = 20


def after_entry(
    columns: Mapping[str, Profile], status: Profile, times: Sequence[Profile]
) -> dict[str, str]:
    """Those of `columns` that repeat the status or its time, or time a later event, with why."""
    if any(time.kind != "number" for time in times):
        return {}
    known = np.flatnonzero(~(status.missing | times[-1].missing))
    rows = known[:: len(known) // _ROWS + 1]
    if len(rows) < _FEWEST_ROWS or not columns:
        return {}
    names, exit = list(columns), times[-1].values[rows]
    values = np.array([column.values[rows] for column in columns.values()])
    found = {}
    for span in [exit, *(exit - entry.values[rows] for entry in times[:-1])]:
        for at in _in_proportion(values, span):
            found[names[at]] = f'it repeats the follow-up time of "{status.name}"'
    ages = [at for at, name in enumerate(names) if _AGE.search(words.phrase(name))]
    for later, earlier in permutations(ages[:_MOST_AGES], 2):
        aged = values[later] - values[earlier]
        if aged.mean() > 0 and len(_in_proportion(aged[None], exit, 0.9)):
            found[names[later]] = f'an age at the end of the follow-up of "{status.name}"'
    for name, own in zip(names, values, strict=True):
        column = columns[name]
        outcome = status.values[rows]
        if _settles(column, own, outcome) or _details(column, own, outcome):
            found[name] = f'it gives away "{status.name}"'
        elif column.kind == "number" and _LATER_TIME.fullmatch(words.phrase(name)):
            seen = ~np.isnan(own)
            within = np.mean(own[seen] <= exit[seen]) > 0.98 if seen.any() else False
            # What was measured at entry, such as a prothrombin time, is not on follow-up's scale.
            within = within and np.nanmax(own) > 0.25 * np.median(exit)
            if within or "exit" in words.words(name):
                found.setdefault(name, f'a time during the follow-up of "{status.name}"')
    return found


def _in_proportion(values: Floats, time: Floats, explained: float = 0.995) -> Ints:
    """The lines of `values` that are `time` in another unit, to within rounding."""
    with np.errstate(all="ignore"):
        centred, own = values - values.mean(axis=1, keepdims=True), time - time.mean()
        products = np.einsum("ir,r->i", centred, own)
        return np.flatnonzero(
            products**2 > explained * np.einsum("ir,ir->i", centred, centred) * (own @ own)
        )


def _details(column: Profile, own: Floats, outcome: Floats) -> bool:
    """Whether it is a kind of death, such as a cardiovascular one, which no survivor has."""
    if not _KIND_OF_END.search(words.phrase(column.name)):
        return False
    groups = (own[(outcome == level) & ~np.isnan(own)] for level in np.unique(outcome))
    return any(len(one) >= _FEWEST_ROWS and not np.ptp(one) for one in groups)


def _settles(column: Profile, own: Floats, outcome: Floats) -> bool:
    """Whether each of its few values goes with one status, as a cause of death does."""
    levels = column.outline.values
    if len(levels) > min(_MOST_CAUSES, len(own) / _FEWEST_ROWS * 2):
        return False
    seen = ~np.isnan(own)
    codes, typical = np.searchsorted(levels, own[seen]), np.zeros(len(levels) + 1)
    typical[codes] = outcome[seen]
    if (typical[codes] != outcome[seen]).any():
        return False
    return bool(
        np.sort(np.append(np.unique(outcome[seen], return_counts=True)[1], [0, 0]))[-2] >= 5
    )
