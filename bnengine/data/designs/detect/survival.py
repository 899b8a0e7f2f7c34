"""Which column is a follow-up time, and which the status at its end."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnengine.data.designs.detect import statuses
from bnengine.data.designs.detect.evidence import Evidence, Groups, Scene
from bnengine.data.designs.detect.repeats import is_schedule
from bnengine.data.profiling import words
from bnengine.data.profiling.derived import Derived
from bnengine.data.settings import Design
from bnengine.families import FAMILIES

_UNIT = r"(?:days|weeks|wks|months|mos|years|yrs)"
_TIME = re.compile(
    rf"(?:(?:time|{_UNIT}|age) ?(?:to|until|at|of)?|tte?|t(?= ))? ?(?P<stem>.*?)"
    rf" ?(?:(?:time|tm|tte|duration|age)? ?(?:in )?{_UNIT}?)"
)
_FOLLOWED = re.compile(
    r"(len ?|length of )?(f ?u|fup|fol|follow(ed)?( ?up)?)|s|surv(ival)?|overall survival|os"
    r"|(disease|event|progression|relapse|recurrence) free( survival)?|[deprm]fs"
    r"|obs(ervation|erved)?|event|cens(or|oring)?|fail(ure)?|last (contact|follow ?up)|study"
    r"|t?stop|exit|end|out"
)
_AT_RISK = re.compile(r"(person|patient|p|(at )?risk|py(rs)?)")
_ENTRY = re.compile(r"t?start|entry|ent(er)?|enrol+(ment)?|in|begin|trunc(ation)?")
_WITHOUT_A_UNIT = re.compile(
    r"(len ?|length of )?(fu|fup|fol|follow ?up)|survival|[deprm]fs|os|t?st(art|op)|entry|enter"
    r"|exit|py(rs)?"
)
_NUMBERED_ENTRY = {"time2": "time1", "t1": "t0", "time_2": "time_1"}
_FEWEST_TIMES = 8
_SHARED_STEM, _SURE, _LIKELY, _POSSIBLE = 3, 2, 1, 0


class _Time(NamedTuple):
    """`stem` is its name without the words for time. `followed` says that it names follow-up.

    If it was made from dates, `ends` are the columns at which it stops.
    """

    name: str
    stem: str
    followed: bool
    ends: tuple[str, ...] = ()


def find_follow_up(scene: Scene, clusters: Sequence[Evidence]) -> list[Evidence]:
    """Each time goes with one status, the best-matched pairs first."""
    times = [one for name, phrase in scene.phrases() if (one := _as_time(scene, name, phrase))]
    entries = [time for time in times if _ENTRY.fullmatch(time.stem)]
    entries += [time for time in times if time.name.casefold() in _NUMBERED_ENTRY.values()]
    times = [
        time for time in times if len(scene.columns[time.name].outline.values) >= _FEWEST_TIMES
    ]
    candidates = [name for name in scene.columns if times and statuses.may_be_one(scene, name)]
    pairs = [
        (-strength, *_mismatch(scene, time, status), time.name, status, time)
        for time in times
        if not _ENTRY.fullmatch(time.stem)
        for status in candidates
        if (strength := _strength(scene, time, status)) is not None
    ]
    found: list[Evidence] = []
    taken: set[str] = set()
    for weakness, *_, status, time in sorted(pairs):
        if taken & {time.name, status} or _is_a_start(scene, time, times):
            continue
        if _is_a_duration(scene, time.name, status):
            continue
        entry = _entry(scene, time, entries)
        if entry or not _times_visits(scene, time.name, clusters):
            span = (entry, time.name) if entry else (time.name,)
            found.append(_evidence(scene, status, span, plain=-weakness > _POSSIBLE))
            taken |= {status, *span}
    plain = [one for one in found if one.plain]
    return plain or ([] if scene.given.follow_up else found[:1])


def _as_time(scene: Scene, name: str, phrase: str) -> _Time | None:
    column, found = scene.columns[name], _TIME.fullmatch(phrase)
    if column.kind != "number" or not found or name in scene.roles or not phrase:
        return None
    if (rule := scene.given.derived.get(name)) and rule.is_follow_up:
        return _Time(name, "exit", True, rule.sources[1:])
    # A whole "year" or "month" is more often one of the calendar.
    unit = phrase in ("year", "month", "week", "day") and not column.outline.whole
    stem = "" if phrase == "t" or unit else found["stem"]
    followed = bool(_FOLLOWED.fullmatch(stem))
    bare = bool(_WITHOUT_A_UNIT.fullmatch(stem))
    if (stem == phrase and not bare) or phrase == "age":
        return None
    values, cause = column.outline, scene.suggestions[name].cause
    # Days that happen never to repeat can pass for an identifier.
    if cause not in (None, "identifier") or values.quantile(0.1) < 0:
        return None
    is_calendar_year = values.values[0] > 1800 and values.values[-1] < 2100
    is_age = "age" in phrase.split() or phrase.endswith("age")
    if is_calendar_year or (
        is_age and not (followed or _ENTRY.fullmatch(stem) or statuses.names_one(stem))
    ):
        return None
    return _Time(name, stem, followed)


def _strength(scene: Scene, time: _Time, status: str) -> int | None:
    """How well the two go together; None if they do not."""
    if time.ends and (rule := scene.given.derived.get(status)):
        return _SHARED_STEM if rule == Derived.recorded(time.ends[0]) else None
    phrase = words.phrase(status)
    stem, at_risk = statuses.stem(phrase), bool(_AT_RISK.fullmatch(time.stem))
    own_event = time.stem and not time.followed and not at_risk
    if own_event and not stem.startswith(time.stem):
        return None
    adjacent = scene.distance(time.name, status) == 1
    named = statuses.is_named(scene.columns[status])
    binary = len(scene.columns[status].outline.values) == 2
    marked = (stem != phrase or _is_until(time)) and statuses.is_coded(scene.columns[status])
    if _same_stem(time, stem, named) and (named or (marked and stem not in words.CATEGORY)):
        return _SHARED_STEM
    if own_event:
        return None
    if named:
        if at_risk and _has_counts(scene):
            return _POSSIBLE if binary else None
        if time.followed or adjacent or "time" in time.name.casefold():
            return _SURE if time.followed or adjacent else _LIKELY
        return _LIKELY if statuses.names_death(phrase) else _POSSIBLE
    alike = not _mismatch(scene, time, status)[0]
    numbered = alike and any(map(str.isdigit, status))
    endpoint = not at_risk and statuses.suggests_one(scene.columns[status])
    if endpoint and ((adjacent and alike) or numbered or time.ends):
        return _LIKELY
    if not binary or words.telling_word(status) in words.CATEGORY - {"status"}:
        return None
    times, values = scene.values(time.name), scene.values(status)
    if statuses.closing_level(times, values) is not None:
        return _LIKELY
    earlier = statuses.lateness(times, values, scene.columns[status].outline.values[1]) < -4
    if words.phrase(time.name) == "time" and earlier and (endpoint or adjacent):
        return _LIKELY if endpoint else _POSSIBLE
    if not adjacent or not (time.followed or at_risk):
        return None
    return _LIKELY if earlier and time.followed and len(time.stem) > 1 else _POSSIBLE


def _mismatch(scene: Scene, time: _Time, status: str) -> tuple[bool, bool, int]:
    """Between pairs of equal strength, numbers in the names decide, and last of all position."""
    own, other = (re.findall(r"\d+", name) for name in (time.name, status))
    return own != other, not time.followed, scene.distance(time.name, status)


def _same_stem(time: _Time, stem: str, named: bool) -> bool:
    """As "os_months" and "os_status", "time2" and "status2", or "rtime" and "recur"."""
    return bool(time.stem) and (time.stem == stem or (named and stem.startswith(time.stem)))


def _is_until(time: _Time) -> bool:
    """Unlike "smoking_years" beside "smoking", which says for how long."""
    return bool(
        re.match(rf"(time|t(te?)? |{_UNIT} (to|until))|.*(time|tte)$", words.phrase(time.name))
    )


def _is_a_duration(scene: Scene, time: str, status: str) -> bool:
    """Those who never smoked have no years of smoking, whereas everybody has been followed."""
    values, timed = scene.values(status), scene.values(time) > 0
    groups = (timed[values == level] for level in scene.columns[status].outline.values)
    return any(len(own) >= _FEWEST_TIMES and own.mean() < 0.5 for own in groups)


def _has_counts(scene: Scene) -> bool:
    families = (one.family for one in scene.suggestions.values() if not one.aside)
    return any(FAMILIES[family].count for family in families if family)


def _is_a_start(scene: Scene, time: _Time, times: Sequence[_Time]) -> bool:
    ends = (
        one for one in times if _NUMBERED_ENTRY.get(one.name.casefold()) == time.name.casefold()
    )
    return any(_entry(scene, end, [time]) for end in ends)


def _entry(scene: Scene, time: _Time, entries: Sequence[_Time]) -> str | None:
    """A start on the same scale. An age at entry is no start for a number of days."""
    numbered = _NUMBERED_ENTRY.get(time.name.casefold())
    for entry in entries:
        if entry.name.casefold() != numbered and not _ENTRY.fullmatch(entry.stem):
            continue
        ages = {"age" in name.casefold() for name in (entry.name, time.name)}
        spans = scene.values(time.name) - scene.values(entry.name)
        if len(ages) == 1 and np.mean(spans > 0) > 0.9 and entry.name != time.name:
            return entry.name
    return None


def _times_visits(scene: Scene, name: str, clusters: Sequence[Evidence]) -> bool:
    for one in clusters:
        rule = one.design.derived.get(str(one.design.group))
        labels = map(scene.values, rule.sources if rule else one.columns)
        if one.plain and is_schedule(Groups.of(*labels), scene.values(name)):
            return True
    return False


def _evidence(scene: Scene, status: str, span: tuple[str, ...], plain: bool) -> Evidence:
    event, guessed = statuses.likely_event(scene, status, span[-1])
    event, guessed = (
        scene.given.events.get(status, event),
        guessed and status not in scene.given.events,
    )
    times = f'from "{span[0]}" to "{span[1]}"' if span[1:] else f'for "{span[0]}"'
    reason = f'"{status}" looks like the status after follow-up {times}.'
    effect = (
        f'It is taken as a time to event, with "{event}" as the event and all else as censored.'
    )
    design = Design(follow_up={status: span}, events={status: event})
    return Evidence("follow-up", design, reason, effect, plain, guessed=guessed)
