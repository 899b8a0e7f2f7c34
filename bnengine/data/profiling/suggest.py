"""A classic family for each column, from its values and its name, with the reason."""

import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from bnengine.arrays import Floats
from bnengine.data import limits
from bnengine.data.clues import identifiers
from bnengine.data.clues.choices import lists_choices
from bnengine.data.clues.dates import holds_dates
from bnengine.data.clues.missing_codes import likely_missing
from bnengine.data.profiling import words
from bnengine.data.profiling.numbers import are_strays, parse_levels
from bnengine.data.profiling.profile import Profile
from bnengine.data.profiling.tally import Tally, tally

_WITH_UNIT = re.compile(r"-?[\d.,]+ [^\d]{1,8}")
_FEW_CODES = 12
_MANY_CLUSTERS = 10

Cause = Literal[
    "empty",
    "constant",
    "tick",
    "date",
    "identifier",
    "bookkeeping",
    "text",
    "units",
    "stray text",
    "choices",
    "levels",
    "weight",
    "cluster",
    "gated",
    "sparse",
    "design",
    "outcome",
    "computed",
]


@dataclass(frozen=True)
class Suggestion:
    """What to make of a column.

    Attributes:
        family: the best one if the column is used, and None if none fits.
        reason: why, for the user.
        cause: why it is no node unless it is given a family; None for a node.
        doubtful: it deserves a look.
        role: a part in the study design that it seems to have.
        missing_codes: its values that may stand for missing.
        by_shape: it holds whole numbers, and only their distribution decided.
        several_choices: each cell lists all the options that applied.
    """

    family: str | None
    reason: str
    cause: Cause | None = None
    doubtful: bool = False
    role: str | None = None
    missing_codes: tuple[str, ...] = ()
    by_shape: bool = False
    several_choices: bool = False

    @property
    def aside(self) -> bool:
        return self.cause is not None


def suggest(column: Profile, counts: Floats | None = None) -> Suggestion:
    """From this column alone. `counts` says how many times each row counts."""
    found = column.outline if counts is None else tally(column.values, counts)
    if not len(found.values):
        return Suggestion(None, "empty", "empty")
    if len(found.values) == 1:
        if column.n_missing and not holds_dates(column):
            return Suggestion(None, "one value or blank, like a box to tick", "tick", True)
        return Suggestion(None, "constant", "constant")
    if holds_dates(column):
        return Suggestion(None, "a date or time", "date")
    if column.kind == "text" and not len(column.non_numbers):
        if not column.censored:
            return suggest(column.as_numbers, counts)
        return Suggestion("gaussian", "a measurement with a limit of detection")
    codes = likely_missing(column)
    if column.kind == "number":
        suggestion = _for_numbers(column, found, parse_levels(codes) if codes else np.empty(0))
    else:
        suggestion = _for_levels(column, found)
    if identifiers.keeps_books(column, found):
        return Suggestion(suggestion.family, "about the form and its entry", "bookkeeping")
    if what := identifiers.identifies(column, found):
        shared = _MANY_CLUSTERS <= len(found.values) <= found.rows / 2  # As an owner's animals are.
        return Suggestion(suggestion.family, what, "identifier", role="cluster" if shared else None)
    suggestion = _with_role(suggestion, column, found)
    if codes and suggestion.cause in (None, "stray text"):
        return replace(suggestion, missing_codes=codes, doubtful=True)
    return suggestion


def overdispersed(dispersion: float, rows: float) -> bool:
    """The variance over the mean is well above 1: by more than chance, or else above 2."""
    return bool(dispersion > np.clip(1 + 3 * np.sqrt(2 / rows), 1.2, 2))


def count_family(found: Tally) -> str:
    mean, variance, _ = found.moments()
    return "negative_binomial" if overdispersed(variance / mean, found.rows) else "poisson"


def categorical(distinct: int, reason: str, doubtful: bool = False) -> Suggestion:
    if distinct > limits.LEVELS:
        reason = f"{distinct:,} different values, more than the {limits.LEVELS} a node can have"
        return Suggestion(None, reason, "levels")
    return Suggestion("binomial" if distinct == 2 else "multinomial", reason, doubtful=doubtful)


def _for_levels(column: Profile, found: Tally) -> Suggestion:
    distinct = len(found.values)
    suggestion = categorical(distinct, f"{distinct} levels", doubtful=distinct > _FEW_CODES)
    if column.kind == "text":
        texts = np.isin(found.values.astype(np.intp), column.non_numbers)
        names = column.spelled(found.values[texts])
        coded = words.names_code(column.name)
        if not coded and are_strays(names, found.counts[texts], found.counts[~texts]):
            return Suggestion("gaussian", "numbers, with text among them", "stray text", True)
        if distinct > 2 and not texts.all() and not suggestion.aside:
            suggestion = replace(suggestion, reason="a mix of numbers and text", doubtful=True)
    if lists_choices(column):
        cause: Cause | None = "choices" if distinct > _FEW_CODES else None
        reason = "several choices in one cell"
        return Suggestion(suggestion.family, reason, cause, True, several_choices=True)
    levels = column.spelled(found.values[:100])
    wordy = np.mean([level.count(" ") for level in levels]) >= 2
    noted = words.NOTES.intersection(words.words(column.name)) and column.kind == "text"
    scattered = distinct > max(_FEW_CODES, found.rows / 2) or found.rows == distinct > 5
    if noted or (scattered and wordy):
        return Suggestion(suggestion.family, "free text", "text")
    if distinct > _FEW_CODES and all(map(_WITH_UNIT.fullmatch, levels)):
        reason = "numbers with a unit in each cell; remove the unit in the file"
        return Suggestion(suggestion.family, reason, "units", True)
    if scattered:
        reason = "an identifier, as most rows have their own value"
        return Suggestion(suggestion.family, reason, "identifier")
    return suggestion


def _for_numbers(column: Profile, found: Tally, missing_codes: Floats) -> Suggestion:
    distinct = len(found.values)
    if distinct == 2:
        return categorical(2, "two values")
    if not found.whole:
        return Suggestion("gaussian", "numbers with decimals")
    word = words.telling_word(column.name)
    if word in words.MEASURE:
        return Suggestion("gaussian", "a measurement, by its name")
    if word in ("education", "grade") and distinct > _FEW_CODES:
        return Suggestion("gaussian", "years of schooling, by its name", doubtful=True)
    if word in words.CATEGORY and (distinct <= limits.LEVELS or word in ("code", "icd")):
        return categorical(distinct, f"{distinct} codes, by its name", distinct > _FEW_CODES)
    real = ~np.isin(found.values, missing_codes)
    if word in words.COUNT and found.values[0] >= 0:
        return _count(found, "a count, by its name", doubtful=False)
    return replace(_by_shape(found, Tally(found.values[real], found.counts[real])), by_shape=True)


def _by_shape(found: Tally, real: Tally) -> Suggestion:
    """Whole numbers whose name says nothing. `real` leaves out the likely missing codes."""
    values, counts = real
    distinct = len(found.values)
    if len(values) > 3 and values[0] < 0:
        return Suggestion("gaussian", "whole numbers, some negative")
    if 5 < len(values) <= _FEW_CODES and (not (values % 5).any() or values[0] > 3 * np.ptp(values)):
        return Suggestion("gaussian", "whole numbers in steps, like a score", doubtful=True)
    tails_off = len(values) > 2 and counts[-1] <= np.clip(2, 0.15 * counts.max(), counts.max() / 3)
    if len(values) <= _FEW_CODES:
        # A rating from 1 may also have few at its top, but it does not lean as a count does.
        from_none = len(values) > 3 and values[1] == 1
        enough = from_none if values[0] == 0 else len(values) > 5 and real.moments()[2] > 0.4
        countable = tails_off and enough
        if not countable and (len(values) <= 2 or real.rows >= 3 * len(values)):
            return categorical(distinct, f"{distinct} whole numbers, perhaps codes", doubtful=True)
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
            return Suggestion("gaussian", "a sampling weight, by its name", "weight", True, role)
        if role == "person-time" or found.whole:
            return replace(suggestion, role=role, doubtful=True)
    if not 2 < distinct <= found.rows / 2 or suggestion.cause not in (None, "levels"):
        return suggestion
    if numeric and not found.whole:
        return suggestion
    if suggestion.family is None and words.telling_word(column.name) == "icd":
        return suggestion
    if suggestion.family is None:
        return replace(suggestion, reason=f"{suggestion.reason}; perhaps a cluster", role="cluster")
    named = words.names_cluster(column.name) and not words.labels_amount(column.label)
    named = named or words.names_identifier(column.name) or words.labels_identifier(column.label)
    if named or (numeric and identifiers.numbers_units(column, found)):
        reason = f"{distinct:,} groups of rows, perhaps a cluster"
        family = categorical(distinct, reason).family or suggestion.family
        cause: Cause | None = "cluster" if distinct >= _MANY_CLUSTERS else None
        return Suggestion(family, reason, cause, True, "cluster")
    return suggestion
