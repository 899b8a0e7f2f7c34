"""Telling the status at the end of follow-up, and which of its values is the event."""

import re
from collections.abc import Mapping

import numpy as np

from bnengine.arrays import Floats
from bnengine.data.designs.detect.evidence import Scene
from bnengine.data.profiling import words
from bnengine.data.profiling.levels import natural_order
from bnengine.data.profiling.profile import Profile

_DEATH = r"death|dead|died|die|dth|deceased|mortality|mort|expired"
_EVENT = rf"{_DEATH}|fail(ure|ed)?|rel(apsed?)?|recur(rence|red)?|progress(ion|ed)"
_MARKER = r"status|stat|event|evt|cens(or|ored|oring)?|cnsr|delta|indicator|ind|flag"
_STATUS = re.compile(
    rf"(is |any |all cause )?({_EVENT}|alive|survived)( ?({_MARKER}))?"
    rf"|((vital|surv(ival)?|f ?u|follow ?up|final|patient|exit|os|[deprm]fs) ?)?({_MARKER})"
    rf"|({_MARKER}) ({_EVENT})"
)
_MARKED = re.compile(rf"(?:(?:{_MARKER}) )?(?P<stem>.*?) ?(?:{_MARKER})?")
_ENDPOINT = re.compile(
    r"d|cause|observed|endpoint|tumou?r|cancer|reject(ion|ed)|infect(ion|ed)?|stroke|mi|chd|cvd|mace"
    r"|arrest|fracture|readmi(ssion|tted)|culled|dementia"
)
_CENSORED = re.compile(r"(.* )?(cens\w*|alive|living|surviv\w+|lost|ongoing|event free)( .*)?")
_DIED = re.compile(rf"(?!.*\b(other|non|not?)\b)(.* )?({_DEATH})( .*)?")
_MOST_OUTCOMES = 5
_CLEAR = 3
"""A z-score beyond which the times tell the censored from the others."""


def may_be_one(scene: Scene, name: str) -> bool:
    free = name not in scene.roles and name not in scene.given.follow_up
    n_values = len(scene.columns[name].outline.values)
    return free and 2 <= n_values <= _MOST_OUTCOMES and not scene.suggestions[name].aside


def names_one(phrase: str) -> bool:
    """True of "status", "fustat" and "died", but not of "marital status"."""
    return bool(_STATUS.fullmatch(phrase))


def names_death(phrase: str) -> bool:
    return bool(_DIED.fullmatch(phrase))


def likely_statuses(columns: Mapping[str, Profile]) -> list[str]:
    few = (one for one in columns.values() if 2 <= len(one.outline.values) <= _MOST_OUTCOMES)
    return [column.name for column in few if is_named(column) or suggests_one(column)]


def is_named(column: Profile) -> bool:
    """By its name or its levels. A "status" of single, married and widowed is none."""
    levels = _phrases(column)
    if any(map(_CENSORED.fullmatch, levels)):
        return True
    told = any(re.search(rf"\b({_EVENT}|event)\b", level) for level in levels)
    return names_one(words.phrase(column.name)) and (told or is_coded(column))


def is_coded(column: Profile) -> bool:
    """In numbers, in letters or as yes and no, unlike never, former and current."""
    levels = _phrases(column)
    plain = len(levels) == 2 and not (words.ABSENT | words.PRESENT).isdisjoint(levels)
    return plain or all(len(level) <= 1 for level in levels)


def suggests_one(column: Profile) -> bool:
    """Whether it is named like an endpoint, which may also be a disease that people began with."""
    first = column.spelled(column.outline.values[:1])[0].casefold()
    return bool(_ENDPOINT.fullmatch(words.phrase(column.name))) and first in words.ABSENT


def stem(phrase: str) -> str:
    """Without the word that marks a status: "os status" and "pgstat" give "os" and "pg"."""
    found = _MARKED.fullmatch(phrase)
    return found["stem"] if found else phrase


def lateness(times: Floats, values: Floats, level: float) -> float:
    """A z-score: how much longer than the others the rows with this level were followed."""
    seen = ~np.isnan(times + values)
    times, own = times[seen], values[seen] == level
    spread = times.std() * own.std() if len(times) else 0
    return float(np.mean((times - times.mean()) * own) / spread * len(own) ** 0.5) if spread else 0


def closing_level(times: Floats, values: Floats) -> float | None:
    """The level of those who were still followed on the day that a study of fixed length ended."""
    known = ~np.isnan(times + values)
    times, values = times[known], values[known]
    last = times == times.max(initial=0)
    if last.sum() < max(10, 0.2 * len(times)) or last.mean() > 0.95:
        return None
    level = float(np.median(values[last]))
    closed = np.mean(values[last] == level) > 0.95 and np.mean(values[~last] == level) < 0.3
    return level if closed else None


def likely_event(scene: Scene, status: str, time: str) -> tuple[str, bool]:
    """The event, and whether that is a guess. Of several outcomes it is death or the commonest."""
    column, times, values = scene.columns[status], scene.values(time), scene.values(status)
    codes, counts = column.tally
    levels = column.spelled(codes)
    rows = dict(zip(levels, counts.tolist(), strict=True))
    censored = [level for level in levels if _CENSORED.fullmatch(words.phrase(level))]
    guessed = len(levels) - max(len(censored), 1) > 1
    if not censored or len(censored) == len(levels):
        first = natural_order(levels, counts.tolist())[0]
        worded = first == "0" or first.casefold() in words.ABSENT
        phrase = words.phrase(status)
        if len(levels) == 2 and re.search(r"alive|survived|censored|cnsr", phrase):
            first = levels[levels[0] == first]
        censored = [first]
        if not worded or re.search("cens|cnsr", phrase):
            late = [lateness(times, values, code) for code in codes]
            censored = [levels[int(np.argmax(late))]] if max(late) > _CLEAR else censored
            guessed = True
    outcomes = [level for level in levels if level not in censored]
    return max(outcomes, key=lambda one: (names_death(words.phrase(one)), rows[one])), guessed


def _phrases(column: Profile) -> list[str]:
    return [words.phrase(level) for level in column.spelled(column.outline.values)]
