"""Columns of whole numbers that are answers on one scale, such as portions of each food."""

import re
from collections import defaultdict
from collections.abc import Mapping

from bnengine.arrays import Floats

_MOST_STEPS = 11
_MERELY_NUMBERED = re.compile(r"([a-pr-z]|var|col|column|node)[ ._]?#", re.IGNORECASE)


def shared_scales(values: Mapping[str, Floats]) -> list[list[str]]:
    """The groups of columns with one short range, or with like ranges and names such as q1 and q2.

    `values` are each column's distinct whole numbers in rising order, without missing codes.

    >>> import numpy as np
    >>> shared_scales({"q1": np.arange(5), "q2": np.arange(1, 5), "parity": np.arange(9)})
    [['q1', 'q2']]
    """
    ranges = {name: (seen[0], seen[-1]) for name, seen in values.items() if len(seen) > 2}
    series = defaultdict(list)
    for name in ranges:
        stem = re.sub(r"\d+", "#", name)
        series[name if _MERELY_NUMBERED.fullmatch(stem) else stem].append(name)
    scales: dict[object, list[str]] = defaultdict(list)
    for stem, names in series.items():
        low, high = min(ranges[name][0] for name in names), max(ranges[name][1] for name in names)
        for name in names:
            own_low, own_high = ranges[name]
            if high - low <= _MOST_STEPS:
                near = own_low - low <= 1 and high - own_high <= 1
                near = near or (len(names) > 4 and 2 * (own_high - own_low) >= high - low)
                scales[(low, high) if near else ranges[name]].append(name)
            elif 2 * (own_high - own_low) >= high - low:
                scales[stem].append(name)
    return [names for names in scales.values() if len(names) > 1]
