"""A family for each column, from its values and its name, with the reason."""

import re
from dataclasses import dataclass, replace

import numpy as np

from bnengine.arrays import Floats
from bnengine.data import limits
from bnengine.data.profiling import words
from bnengine.data.profiling.missing_codes import likely_missing
from bnengine.data.profiling.numbers import are_strays, parse_levels
from bnengine.data.profiling.profile import Profile
from bnengine.data.profiling.tally import Tally, tally

_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?"
    r"|\d\d?[- ]?[A-Za-z]{3,9}[- ]?\d\d(\d\d)?|[A-Za-z]{3,9}\.? \d\d?,? \d{4})([T ]\d\d?:.*)?"
    r"|\d\d?:\d\d:\d\d"
)
_MONTH_OR_DIGITS = re.compile(r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|^[^a-z]*(t\d.*)?$")
_WITH_UNIT = re.compile(r"-?[\d.,]+ [^\d]{1,8}")
_FEW_CODES = 12
_MANY_CLUSTERS = 10
_FREE_TEXT = "free text"
_WITH_UNITS = "numbers with a unit in each cell; remove the unit in the file"


@dataclass(frozen=True)
class Suggestion:
    """`family` is the best one if the column is used, and None if none fits.

    A column that is `aside` is no node unless it is given a family. `role` is a part in the study
    design that it seems to have, and `doubtful` asks for a look.
    """

    family: str | None
    reason: str
    aside: bool = False
    doubtful: bool = False
    role: str | None = None
    missing_codes: tuple[str, ...] = ()


def suggest(column: Profile, counts: Floats | None = None) -> Suggestion:
    """`counts` says how many times each row counts."""
    found = column.outline if counts is None else tally(column.values, counts)
    if len(found.values) < 2:
        return Suggestion(None, "constant" if len(found.values) else "empty", aside=True)
    if column.kind == "date" or _holds_dates(column, found):
        return Suggestion(None, "a date or time", aside=True)
    if column.kind == "text" and not len(column.non_numbers):
        return suggest(column.as_numbers, counts)
    codes = likely_missing(column)
    if column.kind == "number":
        suggestion = _for_numbers(column, found, parse_levels(codes) if codes else np.empty(0))
    else:
        suggestion = _for_levels(column, found)
    suggestion = _with_role(suggestion, column, found)
    if codes and not suggestion.aside:
        return replace(suggestion, missing_codes=codes, doubtful=True)
    return suggestion


def overdispersed(dispersion: float, rows: float) -> bool:
    """The variance over the mean is well above 1: by more than chance, or else above 2."""
    return bool(dispersion > np.clip(1 + 3 * np.sqrt(2 / rows), 1.2, 2))


def count_family(found: Tally) -> str:
    mean, variance, _ = found.moments()
    return "negative_binomial" if overdispersed(variance / mean, found.rows) else "poisson"


def _holds_dates(column: Profile, found: Tally) -> bool:
    if column.kind == "number":
        named = words.DATE.intersection(words.words(column.name))
        return bool(named) and found.values[0] > 10_000
    levels = column.spelled(found.values[:: len(found.values) // 50 + 1])
    dates = [_DATE.fullmatch(level) and _MONTH_OR_DIGITS.search(level.lower()) for level in levels]
    return sum(map(bool, dates)) > 0.8 * len(levels)


def _categorical(distinct: int, reason: str, doubtful: bool = False) -> Suggestion:
    if distinct > limits.LEVELS:
        reason = f"{distinct:,} different values, more than the {limits.LEVELS} a node can have"
        return Suggestion(None, reason, aside=True)
    return Suggestion("binomial" if distinct == 2 else "multinomial", reason, doubtful=doubtful)


def _for_levels(column: Profile, found: Tally) -> Suggestion:
    distinct = len(found.values)
    suggestion = _categorical(distinct, f"{distinct} levels", doubtful=distinct > _FEW_CODES)
    if column.kind == "text":
        texts = np.isin(found.values, column.non_numbers)
        names = column.spelled(found.values[texts])
        coded = words.names_code(column.name)
        if not coded and are_strays(names, found.counts[texts], found.counts[~texts]):
            return Suggestion("gaussian", f'numbers, with text such as "{names[0]}"', doubtful=True)
        if distinct > 2 and not texts.all() and not suggestion.aside:
            suggestion = replace(suggestion, reason="a mix of numbers and text", doubtful=True)
    levels = column.spelled(found.values[:100])
    wordy = np.mean([level.count(" ") for level in levels]) >= 2
    noted = words.NOTES.intersection(words.words(column.name)) and column.kind == "text"
    scattered = distinct > max(_FEW_CODES, found.rows / 2) or found.rows == distinct > 5
    if noted or (scattered and wordy):
        return replace(suggestion, reason=_FREE_TEXT, aside=True, doubtful=False)
    if distinct > _FEW_CODES and all(map(_WITH_UNIT.fullmatch, levels)):
        return replace(suggestion, reason=_WITH_UNITS, aside=True, doubtful=True)
    if scattered:
        reason = "an identifier, as most rows have their own value"
        return replace(suggestion, reason=reason, aside=True, doubtful=False)
    return suggestion


def _identifies(column: Profile) -> bool:
    return words.names_identifier(column.name) or words.labels_identifier(column.label)


def _for_numbers(column: Profile, found: Tally, missing_codes: Floats) -> Suggestion:
    distinct = len(found.values)
    if distinct == 2:
        return _categorical(2, "two values")
    if not found.whole:
        return Suggestion("gaussian", "numbers with decimals")
    parts = words.words(column.name)
    # The last telling word decides: "age group" is a category, and "group age" a measurement.
    telling = [part for part in parts if part in words.CATEGORY | words.COUNT | words.MEASURE]
    word = telling[-1] if telling and parts[-1] != "size" else ""
    if "n" in parts[:1] or parts[:2] == ["number", "of"]:
        word = "count"
    unique = distinct == found.rows
    numbered = unique and distinct >= 20 and np.ptp(found.values) == distinct - 1
    named = _identifies(column) or (unique and words.INDIVIDUAL.intersection(parts[-1:]))
    if (named and distinct > found.rows / 2) or (numbered and word not in words.MEASURE):
        return Suggestion("gaussian", "an identifier or row number", aside=True)
    if word in words.MEASURE:
        return Suggestion("gaussian", "a measurement, by its name")
    if word in words.CATEGORY and (distinct <= limits.LEVELS or word in ("code", "icd")):
        return _categorical(distinct, f"{distinct} codes, by its name", distinct > _FEW_CODES)
    real = ~np.isin(found.values, missing_codes)
    if word in words.COUNT and found.values[0] >= 0:
        return _count(found, "a count, by its name", doubtful=False)
    return _by_shape(found, Tally(found.values[real], found.counts[real]))


def _by_shape(found: Tally, real: Tally) -> Suggestion:
    """Whole numbers whose name says nothing. `real` leaves out the likely missing codes."""
    values, counts = real
    distinct = len(found.values)
    if len(values) > 3 and values[0] < 0:
        return Suggestion("gaussian", "whole numbers, some negative")
    tails_off = len(values) > 2 and counts[-1] <= np.clip(2, 0.15 * counts.max(), counts.max() / 3)
    if len(values) <= _FEW_CODES:
        countable = tails_off and len(values) > (3 if values[0] == 0 else 5)
        if not countable and (len(values) <= 2 or real.rows >= 3 * len(values)):
            return _categorical(distinct, f"{distinct} whole numbers, perhaps codes", doubtful=True)
    mean, variance, skewness = real.moments()
    if tails_off and found.values[0] >= 0 and skewness > -0.2:  # Unlike years of schooling.
        if values[0] <= 1 and (mean <= 12 or skewness > 1.5):
            return _count(found, "small whole numbers, like a count", doubtful=values[0] > 0)
        if mean <= 30 and 0.7 < variance / mean < 1.4:
            return _count(found, "whole numbers that vary like a count", doubtful=True)
    doubtful = 0 <= values[0] <= 1 or len(values) <= 20
    return Suggestion("gaussian", "whole numbers, spread like a measurement", doubtful=doubtful)


def _count(found: Tally, reason: str, doubtful: bool) -> Suggestion:
    if (family := count_family(found)) != "poisson":
        mean, variance, _ = found.moments()
        reason += f"; overdispersed (mean {mean:,.1f}, variance {variance:,.1f})"
    return Suggestion(family, reason, doubtful=bool(doubtful))


def _with_role(suggestion: Suggestion, column: Profile, found: Tally) -> Suggestion:
    distinct, numeric = len(found.values), column.kind == "number"
    if numeric and found.values[0] >= 0 and (role := words.design_role(column.name)):
        if role == "weight":
            return Suggestion("gaussian", "a sampling weight, by its name", True, True, role)
        if role == "person-time" or found.whole:
            return replace(suggestion, role=role, doubtful=True)
    if not 2 < distinct <= found.rows / 2 or suggestion.reason in (_FREE_TEXT, _WITH_UNITS):
        return suggestion
    if numeric and not found.whole:
        return suggestion
    if suggestion.family is None:
        return replace(suggestion, reason=f"{suggestion.reason}; perhaps a cluster", role="cluster")
    named = words.names_cluster(column.name) and not words.labels_amount(column.label)
    if named or _identifies(column):
        reason = f"{distinct:,} groups of rows, perhaps a cluster"
        many = distinct >= _MANY_CLUSTERS
        family = _categorical(distinct, reason).family
        return Suggestion(family or suggestion.family, reason, many, True, "cluster")
    return suggestion
