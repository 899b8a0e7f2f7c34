"""From a classic family to one for skewed measurements or for scales, where the values say so."""

import re
from dataclasses import replace

from bnengine.arrays import Floats
from bnengine.data.clues.skew import CLEAR, MARGIN, counts_fit_better, is_log_normal
from bnengine.data.profiling import words
from bnengine.data.profiling.levels import unexposed
from bnengine.data.profiling.numbers import parse_levels
from bnengine.data.profiling.profile import Profile
from bnengine.data.profiling.suggest import Suggestion, count_family
from bnengine.data.profiling.tally import Tally, tally

MOST_STEPS = 7
"""A numeric scale with more is a score, and Gaussian."""

_SCALE = re.compile(
    r"(.* )?(stage|grade|ecog|ps|nyha|asa|score|scale|rating|severity|likert|level|education|educ?"
    r"|health|pain|satisfaction|agreement|tertile|quartile|quintile|differ(entiation)?|gleason"
    r"|risk|extent|income)"
    r"|.*(age|income|bmi|weight|dose|risk|size) ?(group|grp|gp|cat|category|band|class)"
)
# What sets the clock is read in its own units, and its zero is a moment like any other.
_CLOCK = re.compile(r"(.* )?(time|day|week|month|year|visit)|(days|weeks|months|years)")
_EVERYDAY = re.compile(
    r"(.* )?((body|birth)? ?weight|b?wt|wgt|height|ht|hgt|bmi|waist|[sd]?bp\w*|pressure|pulse)"
    r"( .*)?"
)
_ASSAYED = words.vocabulary(
    "crp alt ast ggt alp ldh ck ferritin troponin psa afp cea ige igg bnp dimer insulin pgr er "
    "trig triglycerides bilirubin titre titer conc concentration mg ng pg iu ml dl mmol umol"
)
_MOST_RANKS = 20
_FEWEST_AMOUNTS = 10
_SPIKE = 0.05
# Some parent would separate a zero or two. Only in a large study does the skew cost more than that.
_FEWEST_ZEROS, _LARGE = 3, 2000


def refined(column: Profile, classic: Suggestion, counts: Floats | None) -> Suggestion:
    """`classic` is what `suggest` gave. `counts` says how many times each row counts."""
    if classic.family in (None, "binomial") or classic.cause not in (None, "stray text"):
        return classic
    as_numbers = classic.family != "multinomial" and not classic.aside
    if column.kind != "number" and not as_numbers:
        return _for_levels(column, classic)
    numbers = column.as_numbers
    if len(numbers.outline.values) <= MOST_STEPS + len(classic.missing_codes):
        return _for_few_numbers(numbers, classic)
    values, rows = numbers.outline
    if classic.by_shape and classic.family == "multinomial" and not classic.role:
        in_steps = rows[values % 5 == 0].sum() > 0.9 * rows.sum()
        if in_steps or _names_scale(column):
            return replace(classic, family="gaussian", reason="whole numbers, like a score")
    if classic.family == "multinomial" or values[0] < 0:
        return classic
    if words.names_age(column.name) or _CLOCK.fullmatch(words.phrase(column.name)):
        return classic
    found = numbers.tally if counts is None else tally(numbers.values, counts)
    if classic.missing_codes:
        codes = parse_levels(classic.missing_codes)
        if (codes == 0).any():
            return classic
        found = found.without(codes)
    return _for_amounts(column, found, classic)


def _for_levels(column: Profile, classic: Suggestion) -> Suggestion:
    if classic.family != "multinomial" or classic.several_choices or column.ranking is None:
        return classic
    levels, source = column.ranking
    labels = words.telling_word(column.name) in words.CATEGORY or "block" in column.name.casefold()
    numbered = all(re.fullmatch(r"[a-z]?[\divx]+[a-c]?", level, re.IGNORECASE) for level in levels)
    coded = source == "found" and numbered and (labels or levels[0].isdigit())
    if coded and not _names_scale(column):  # Type II is no more than type I.
        return classic
    if classic.missing_codes or classic.role or len(levels) > _MOST_RANKS:
        return classic
    if source == "found" and unexposed(levels) in levels[1:-1]:
        return classic  # Too little and too much are both compared with normal.
    order = "declared" if source == "declared" else "natural"
    return replace(classic, family="ordinal", reason=f"{len(levels)} levels in a {order} order")


def _for_few_numbers(column: Profile, classic: Suggestion) -> Suggestion:
    values, counts = column.outline
    if classic.missing_codes or classic.role or counts.sum() < 3 * len(values):
        return classic
    on_the_clock = values[0] == 0 and _CLOCK.fullmatch(words.phrase(column.name))
    if on_the_clock and classic.family == "multinomial" and len(values) > 3:
        return replace(classic, family="gaussian", reason="times from a start", by_shape=False)
    halves = not column.outline.whole and len(values) <= 4 and not (2 * values % 1).any()
    if (_names_scale(column) and column.outline.whole) or halves:
        reason = f"a scale of {len(values)} steps"
        return replace(classic, family="ordinal", reason=reason, doubtful=False, by_shape=False)
    return classic


def _names_scale(column: Profile) -> bool:
    return bool(_SCALE.fullmatch(words.phrase(column.name)))


def _for_amounts(column: Profile, found: Tally, classic: Suggestion) -> Suggestion:
    zeros = float(found.counts[0]) if len(found.values) and found.values[0] == 0 else 0.0
    positive = Tally(*(part[int(zeros > 0) :] for part in found))
    if len(positive.values) < _FEWEST_AMOUNTS or positive.values[-1] > 1e100:
        return classic
    counted = classic.family != "gaussian"
    if counted and words.telling_word(column.name) in words.COUNT:
        return classic
    spike = zeros >= max(_SPIKE * found.rows, 5, 2 * positive.counts[:5].mean())
    if 0 < zeros < _FEWEST_ZEROS and found.rows < _LARGE:
        return classic
    limited = any(text[0] not in ">≥" for text in column.censored)
    # A weight or a blood pressure leans a little, and everybody reads it in its own units.
    margin = 0 if limited else CLEAR if _EVERYDAY.fullmatch(words.phrase(column.name)) else MARGIN
    if not spike and not is_log_normal(positive, margin):
        return classic
    assayed = not _ASSAYED.isdisjoint(words.words(f"{column.name} {column.label}"))
    if classic.by_shape and not (assayed and len(found.values) > 30):  # They may be counts.
        # A count is mostly small where it has zeros, and a log-normal is no model for small counts.
        if positive.quantile(0.5) < (10 if zeros else 4) or (zeros and not spike and counted):
            return classic
        if counts_fit_better(found):
            reason = "skewed whole numbers, which vary like a count"
            as_counts = replace(classic, family=count_family(found), reason=reason, doubtful=True)
            return classic if counted else as_counts
    if zeros:
        reason = "a measurement with " + ("a spike at zero" if spike else "a long tail and zeros")
        return replace(classic, family="two_part", reason=reason, by_shape=False)
    reason = f"{classic.reason}, and skewed" if limited else "a skewed measurement above zero"
    return replace(classic, family="lognormal", reason=reason, by_shape=False)
