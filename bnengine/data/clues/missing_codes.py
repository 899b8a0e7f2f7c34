"""Values that probably stand for "missing". They are only ever suggested."""

import re
from collections.abc import Sequence

import numpy as np

from bnengine.arrays import Floats
from bnengine.data.profiling import words
from bnengine.data.profiling.numbers import MISSING_NUMBER, are_strays, parse_levels, spell
from bnengine.data.profiling.profile import Profile
from bnengine.data.profiling.tally import Tally, tally

# One digit again and again, or nines with another last digit: 7, 88, 997, 99.9.
_CUSTOMARY = re.compile(r"[789]|([5-9])\1+|9+[5-8]|9+\.9*[89]|88+\.8+|77+\.7+")
_AMID_VALUES = 99.0, 99.9, 999.0, 999.9, 9999.0
_LABELLED = re.compile(rf"(-?\d+) ?[:=] ?(?:{words.NO_ANSWER})\b", re.IGNORECASE)
_MOST_CODES = 4
_SHORT_SCALE = 12


def likely_missing(column: Profile) -> tuple[str, ...]:
    """Those of its values that look like codes, unless that would leave it with only one."""
    if column.kind == "number":
        declared = {float(match[1]) for match in _LABELLED.finditer(column.label)}
        used = {code for code in declared if (column.values == code).any()}
        return tuple(map(spell, sorted(used | _number_codes(column))))
    values, counts = column.tally
    texts = np.isin(values.astype(np.intp), column.non_numbers)
    if (
        texts.any()
        and not texts.all()
        and are_strays(column.spelled(values[texts]), counts[texts], counts[~texts])
    ):
        return tuple(column.spelled(values[texts]))
    if len(values) > 1000:
        return ()
    levels = column.spelled(values)
    signs = "+" in levels  # Then a dash is a negative result.
    codes = [one for one in levels if words.is_no_answer(one) or one in MISSING_NUMBER]
    codes = [code for code in codes if not (signs and code in "-–—" and code)]
    return tuple(codes) if len(levels) - len(codes) > 1 else ()


def spellings(column: Profile, typed: Sequence[str]) -> tuple[str, ...]:
    """Its values that these codes mean: 99 is also 99.0, and "unknown" is also "Unknown"."""
    if not typed:
        return ()
    numbers = parse_levels(typed)
    if column.kind == "number":
        return tuple(spell(one) for one in np.unique(numbers) if (column.values == one).any())
    texts, seen = {code.strip().casefold() for code in typed}, column.tally.values
    is_number = np.isin(column.level_numbers[seen.astype(np.intp)], numbers)
    return tuple(
        level
        for level, same in zip(column.spelled(seen), is_number, strict=True)
        if level.casefold() in texts or (same and level not in column.censored)
    )


def _number_codes(column: Profile) -> set[float]:
    found = column.outline
    if len(found.values) < 3:
        return set()
    codes = _below(found)
    codes |= _above(found.without([*codes]))
    rest = found.without([*codes])
    if len(rest.values) > 15:
        inside = (code for code in _AMID_VALUES if rest.values[0] < code <= rest.values[-1])
        codes |= {code for code in inside if _is_spike(column.values, code)}
        codes |= {0.0} if rest.values[0] == 0 and _is_impossible_zero(column, codes) else set()
    return codes


def _is_customary(value: float) -> bool:
    return bool(_CUSTOMARY.fullmatch(spell(value)))


def _below(found: Tally) -> set[float]:
    """A few negative codes under values that are never negative, or one far under any values."""
    values, counts = found
    if values[0] >= 0:
        return set()
    negative = values[: np.searchsorted(values, 0)]
    if len(negative) > _MOST_CODES:
        far = values[0] < 3 * values[1] and values[0] <= -9 and _is_customary(-values[0])
        return {values[0]} if far else set()
    if len(values) - len(negative) < 2:
        return set()
    codes = all(value in range(-9, 0) or _is_customary(-value) for value in negative)
    # A scale runs through zero, but beside 0 and 1 a rare -1 is more likely "not known".
    through_zero = {-2, -1, 0} <= set(values[:8]) or (values[0] == -1 and values[-1] == 1)
    rare = len(values) == 3 and counts[0] < 0.1 * found.rows
    return set(negative) if codes and (rare or not through_zero) else set()


def _above(found: Tally) -> set[float]:
    """The highest values, if they lie apart from the others or pile up at their end."""
    values, counts = found
    if not len(values) or (values[-1] % 10 and not _is_customary(values[-1])):
        return set()
    for first in range(max(len(values) - _MOST_CODES, 2), len(values)):
        top, last = values[first:], values[first - 1]
        below = counts[max(first - 3, 0) : first]
        if all(map(_is_customary, top)):
            apart = top[0] > 1.5 * last
            piled = counts[first:].max() >= max(3, 3 * below.max()) and top[-1] > last + 1
            piled = piled and spell(top[-1])[-1] in "789"  # 96 months is where a form ends.
            # A count thins out before its first gap and stays thin, and a scale just ends.
            full = counts[first - 1] >= max(5, 0.05 * found.rows)
            ended = first <= _SHORT_SCALE and (full or counts[-1] >= max(10, 5 * counts[first - 1]))
            if apart or piled or (ended and top[0] > last + 1 and last - values[0] <= first):
                return set(top)
        round_ones = all(value % 10 == 0 or _is_customary(value) for value in top)
        heaped = counts[first:].sum() >= max(3, 3 * below.max())
        far = top[0] > (3 if heaped else 8) * last > 0
        if round_ones and far and first > 3 and counts[first:].sum() >= 3:
            return set(top)
    return set()


def _is_spike(values: Floats, code: float) -> bool:
    """Far more rows have it than any value near it, and people round to 100, not to 99."""
    if np.count_nonzero(values == code) < 4:
        return False
    near, counts = tally(values[np.abs(values - code) <= 0.05 * code])
    others = counts[(near != code) & (near % 5 != 0)]
    return bool(counts[near == code].sum() >= max(4, 5 * others.max(initial=0)))


def _is_impossible_zero(column: Profile, codes: set[float]) -> bool:
    """Zero lies far below a measurement such as a body mass index, and nothing lies between."""
    measured = column.outline.without([*codes, 0.0])
    lower, median, upper = map(measured.quantile, (0.25, 0.5, 0.75))
    spread = upper - lower
    apart = median > 2 * spread and measured.values[0] > 0.75 * spread
    apart = apart and measured.counts[0] < 0.05 * measured.rows  # Or it is a step of a scale.
    return bool(apart and 2 * np.count_nonzero(column.values == 0) < len(column.values))
