"""The order in which a person would list the levels of a variable, and the one to compare with."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from bnengine.data.profiling import words

# Rungs from the lowest up, each with its synonyms.
_SCALES = (
    "very low, low, normal, elevated|raised, high, very high",
    "none|no|nil|absent|normal|zero, trace|minimal|very low|lowest|very mild, "
    "low|lo|lower|mild|slight|light|little|a little|small|minor|few|poor, "
    "lower middle|low middle|poor middle, "
    "medium|moderate|middle|mid|intermediate|average|some|borderline, upper middle|high middle, "
    "high|hi|higher|upper|severe|heavy|large|major|marked|much|a lot|many|vigorous|rich, "
    "very high|highest|very severe|very heavy|very large|extreme|critical",
    "not at all|not, slightly|not too|not very|a little|a little bit, somewhat|moderately, "
    "quite a bit|quite, "
    "very|very much|a lot, extremely",
    "none, few, several|some, most|majority, almost all, all",
    "not at all, several days, more than half the days, nearly every day",
    "never|none|no, almost never|hardly ever, rarely|seldom, "
    "sometimes|some|occasionally|occasional, monthly, often|frequently|frequent|regularly|regular, "
    "weekly, usually|very often|most days, almost always, always|daily|every day",
    "strongly disagree, disagree, somewhat disagree|slightly disagree, "
    "neutral|undecided|neither|neither agree nor disagree, somewhat agree|slightly agree, agree, "
    "strongly agree",
    "very dissatisfied|very unsatisfied, dissatisfied|unsatisfied, somewhat dissatisfied, neutral, "
    "somewhat satisfied, satisfied, very satisfied",
    "very unlikely, unlikely, neutral, likely, very likely",
    "very poor|very bad, poor|bad, not good, fair|average|moderate, good, very good|vgood, "
    "excellent",
    "much worse, worse, same|unchanged|no change, better|improved, much better|much improved",
    "underweight, normal|normal weight|normweight|healthy weight, overweight, obese|obesity, "
    "severely obese|morbidly obese",
    "poorest, poorer|poor, middle, richer|rich, richest",
    "none|no education|no schooling|illiterate, primary|elementary|primary school|"
    "elementary school|8th grade, less than high school|some high school|9 11th grade, "
    "secondary|high school|secondary school|high school graduate, some college, "
    "tertiary|higher|college|university|college graduate|college grad|bachelor, "
    "postgraduate|master, doctorate",
    "infant, child, adolescent, young|young adult, adult|middle aged, old|elderly|older adult",
    "first, second, third, fourth, fifth",
)
# These have a customary order, but no level is more of something than the one before.
_SEQUENCES = (
    "never|no|non|nonsmoker|non smoker|never smoked|never smoker, "
    "former|ex|past|previous|ex smoker|former smoker, current|smoker|current smoker",
    "pre|before|baseline, during, post|after|follow up",
    "jan|january, feb|february, mar|march, apr|april, may, jun|june, jul|july, aug|august, "
    "sep|september, oct|october, nov|november, dec|december",
    "mon|monday, tue|tuesday, wed|wednesday, thu|thursday, fri|friday, sat|saturday, sun|sunday",
)
_LADDERS = [
    ({word: at for at, rung in enumerate(text.split(", ")) for word in rung.split("|")}, ranked)
    for texts, ranked in ((_SCALES, True), (_SEQUENCES, False))
    for text in texts
]
_ROMAN = ["0", "i", "ii", "iii", "iv", "v", "vi"]
_GRADED = r"(?:stage|grade|class|level|dose|tertile|quartile|quintile|decile|ecog|nyha|[qtng])"
_STAGE = re.compile(rf"(?:{_GRADED}[ ._]?)?(vi|iv|v|i{{1,3}}|\d\d?) ?([a-c]?)")
_INTERVAL = re.compile(r"[(\[] ?(-?(?:inf|[\d.]+(?:e[+-]?\d+)?)) ?,.*[)\]]")
_AMOUNT = re.compile(
    r"(?:aged? )?(?:(?P<under><=?|≤|under|below|less than|fewer than|up to)"
    r"|(?P<over>>=?|≥|over|above|more than|at least))? ?[$€£]? ?(?P<number>-?\d+(?:[.,]\d+)?)"
    r"(?P<rest>.*)"
)
_AMOUNT_REST = re.compile(r"(\d|\W|\b(to|or|and|under|over|more|less)\b)*[^\W\d]*( \w+){0,3}\W*")
_DAYS = {"hour": 1 / 24, "day": 1, "week": 7, "month": 30.4375, "year": 365.25}
_CODE = re.compile(r"\(?\d+ ?[.):=] ?(?=[^\W\d])")
_LEFTOVER = re.compile(r"others?( .*)?|not applicable|")

_UNEXPOSED = words.ABSENT | words.vocabulary(
    "recover recovered recovery discharged survivor living sham standard baseline nil f (-) нет "
    "tau observation conventional"
)
_EXPOSED = words.PRESENT | words.vocabulary(
    "oui ja si sí sim да deceased fatal relapse event active intervention treatment t (+)"
)
_NO_AND_YES = {"no", "yes"}, {"0", "1"}, {"false", "true"}
# These say "no" only beside a "yes": N may be north, and F female.
_INITIALS = words.vocabulary("n f t y")


class Order(NamedTuple):
    """`ranked` says that each level is more of something than the one before."""

    levels: list[str]
    ranked: bool


def found_order(levels: Sequence[str]) -> Order | None:
    """The order that these names have in themselves, if they have one.

    >>> found_order(["15-44", "45+", "5-14", "<5"])
    Order(levels=['<5', '5-14', '15-44', '45+'], ranked=True)
    """
    texts = [" ".join(level.casefold().split()) for level in levels]
    uncoded = [_CODE.sub("", text, count=1) if _CODE.match(text) else text for text in texts]
    attempts = [
        ([_amount(text) for text in texts] if uncoded == texts else [None], True),
        ([_stage(text) for text in uncoded], True),
        *(
            ([ladder.get(text) for text in form], ranked)
            for form in _wordings(uncoded)
            for ladder, ranked in _LADDERS
            if form and form[0] in ladder
        ),
        (_numbered(texts), False),
    ]
    for keys, ranked in attempts:
        if None not in keys and len(set(keys)) == len(levels) > 1:
            return Order([level for _, level in sorted(zip(keys, levels, strict=True))], ranked)
    return None


def natural_order(levels: Sequence[str], counts: Sequence[float]) -> list[str]:
    """The reference first: the unexposed level, or else the lowest, or else the commonest.

    Levels such as "other" and "unknown" come last.

    >>> natural_order(["current", "former", "never", "unknown"], [9, 5, 3, 20])
    ['never', 'former', 'current', 'unknown']
    """
    if len(levels) == 2 and {level.casefold() for level in levels} in _NO_AND_YES:
        return sorted(levels, key=str.casefold)
    last = [one for one in levels if words.is_no_answer(one) or _LEFTOVER.fullmatch(one.casefold())]
    proper = [level for level in levels if level not in last] or list(levels)
    found = found_order(proper)
    ordered = found.levels if found else proper
    rows = dict(zip(levels, counts, strict=True))
    first = unexposed(proper) or (ordered[0] if found else max(proper, key=rows.__getitem__))
    return list(dict.fromkeys([first, *ordered, *last]))


def unexposed(levels: Sequence[str]) -> str | None:
    """The one level that says "no", "never", "control" or "normal", or the opposite of "ill"."""
    texts = [_CODE.sub("", level.casefold()).strip() for level in levels]
    pair = len(texts) == 2

    def absence(text: str) -> int:
        stem = re.sub(r"^(not|non|no|never|un|without)[ _-]?", "", text)
        if (stem != text and stem in texts) or f"ab{text}" in texts:
            return 2
        if text in _INITIALS and not (pair and set(texts) in ({"n", "y"}, {"f", "t"}, {"n", "j"})):
            return 0
        negated = re.match(r"(no|not|non|never|without|normal)[ _-]", text)
        if text in _UNEXPOSED or negated or text.endswith("negative"):
            return 1
        return -1 if pair and (text in _EXPOSED or text.endswith("positive")) else 0

    scores = [absence(text) for text in texts]
    best = max(scores)
    return levels[scores.index(best)] if scores.count(best) == 1 and len(levels) > 1 else None


def _wordings(texts: list[str]) -> list[list[str]]:
    """As they are, and without the words that all share: "low income" is "low"."""
    split = [re.findall(r"[^\W_]+", text.partition(" or ")[0]) for text in texts]
    shared = set.intersection(*map(set, split)) if split else set()
    return [
        [" ".join(word for word in parts if word not in dropped) for parts in split]
        for dropped in ([set(), shared] if shared else [shared])
    ]


def _amount(text: str) -> tuple[float, int] | None:
    """Where a number, a range or an open end begins."""
    if text in ("none", "never", "no", "nil", "placebo", "control"):
        return -math.inf, 0
    if interval := _INTERVAL.fullmatch(text):
        return (float(interval[1]), 0) if interval[1].count(".") < 2 else None
    found = _AMOUNT.fullmatch(re.sub(r"(?<=\d),(?=\d{3}\b)", "", text))
    if not found or len(text) > 40 or not _AMOUNT_REST.fullmatch(found["rest"]):
        return None
    unit = re.search("|".join(_DAYS), re.split(r"\b(?:per|a)\b|/", found["rest"])[0])
    number = float(found["number"].replace(",", ".")) * (_DAYS[unit[0]] if unit else 1)
    return number, -1 if found["under"] else 1 if found["over"] else 0


def _stage(text: str) -> tuple[int, str] | None:
    if found := _STAGE.fullmatch(text):
        return int(found[1]) if found[1].isdigit() else _ROMAN.index(found[1]), found[2]
    return None


def _numbered(texts: list[str]) -> list[int | None]:
    """The numbers of "site 2" and "site 10", or the codes of "1. White" and "2. Black"."""
    numbers = [re.search(r"\d{1,9}", text) for text in texts]
    alike = len({re.sub(r"\d+", "", text) for text in texts}) == 1
    coded = all(map(_CODE.match, texts))
    return [int(found[0]) if found and (alike or coded) else None for found in numbers]
