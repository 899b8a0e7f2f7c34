"""Values that probably stand for "missing". They are only ever suggested."""

import re

import numpy as np

from bnengine.data.profiling.numbers import MISSING_NUMBER, are_strays, spell
from bnengine.data.profiling.profile import Profile
from bnengine.data.profiling.tally import Tally

_HIGH = [8, 9, 77, 88, 97, 98, 99, 99.9, 777, 888, 997, 998, 999, 999.9, 8888, 9998, 9999, 99999]
_LOW = [-1, -2, -7, -8, -9, -77, -88, -98, -99, -999, -9999]
_NO_ANSWER = (
    r"(missing|unknown|unk|not known|don.?t know|do not know|dk|refused|declined|no answer"
    r"|not (stated|recorded|reported|available|answered))"
)
_LABELLED = re.compile(rf"(-?\d+) ?[:=] ?{_NO_ANSWER}\b", re.IGNORECASE)
_LEVEL = re.compile(rf"{_NO_ANSWER}|\?+|-9+|99+", re.IGNORECASE)


def likely_missing(column: Profile) -> tuple[str, ...]:
    if column.kind == "number":
        declared = {float(match[1]) for match in _LABELLED.finditer(column.label)}
        used = {code for code in declared if (column.values == code).any()}
        return tuple(map(spell, sorted(_outlying_codes(column.outline) | used)))
    values, counts = column.tally
    texts = np.isin(values, column.non_numbers)
    if texts.any() and are_strays(column.spelled(values[texts]), counts[texts], counts[~texts]):
        return tuple(column.spelled(values[texts]))
    if len(values) > 1000:
        return ()
    levels = column.spelled(values)
    return tuple(level for level in levels if level in MISSING_NUMBER or _LEVEL.fullmatch(level))


def _outlying_codes(tally: Tally) -> set[float]:
    """The customary codes that lie apart from the other values, or pile up at their end."""
    values, counts = tally
    negative = values[: np.searchsorted(values, 0)]
    codes = set(negative) if np.isin(negative, _LOW).all() else set()
    around_zero = set(values[:4]) in ({-1, 1}, {-1, 0, 1}, {-2, -1, 0, 1})
    # Beside 0 and 1, a rare -1 is more likely "not known" than the end of a scale.
    rare = len(values) == 3 and counts[0] < 0.1 * tally.rows
    if len(codes) == len(values) or (around_zero and not rare):
        codes = set()
    for first in range(max(len(values) - 3, 2), len(values)):
        if np.isin(values[first:], _HIGH).all():
            apart = values[first] > 1.5 * values[first - 1]
            piled = counts[first:].max() >= max(3, 3 * counts[max(first - 3, 0) : first].max())
            if apart or (piled and values[first:].max() > values[first - 1] + 1):
                return codes | set(values[first:])
    return codes
