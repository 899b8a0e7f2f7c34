"""Multiple-choice columns, in which a cell lists all that applied."""

import re
from collections import Counter

from bnengine.data.profiling import words
from bnengine.data.profiling.levels import found_order
from bnengine.data.profiling.profile import Profile

MOST_OPTIONS = 50
# An option becomes the name of a column, which is shared, so a rare one could point to a person.
FEWEST_ROWS = 5
_MOST_COMBINATIONS = 5000
_MARKS = [re.compile(mark) for mark in (r"[;|]", ",", r"[+/]", " ")]
# With these, the words of a cell are one phrase: "some high school" is not three options.
_PHRASING = words.vocabulary(
    "no not non very some of and or to in the a with without than high low more less other"
)


def split(column: Profile) -> dict[str, list[str]]:
    """The options in each of its levels, parted by the first mark that any of them has."""
    seen = column.spelled(column.tally.values)
    whole = "\n".join(seen)
    mark = next((one for one in _MARKS if one.search(whole)), _MARKS[-1])
    return {level: [part.strip() for part in mark.split(level) if part.strip()] for level in seen}


def options(column: Profile) -> list[str]:
    """Those that enough rows list to deserve a column, in the order of their names."""
    rows: Counter[str] = Counter()
    for listed, times in zip(split(column).values(), column.tally.counts, strict=True):
        rows.update(dict.fromkeys(listed, int(times)))
    ticked = (option for option in rows if option.casefold() != "none")  # The others imply it.
    return sorted(option for option in ticked if rows[option] >= FEWEST_ROWS)


def lists_choices(column: Profile) -> bool:
    """Whether its levels are combinations of a few options, of which some also stand alone."""
    if column.kind == "number" or not 3 <= len(column.tally.values) <= _MOST_COMBINATIONS:
        return False
    listed = split(column)
    if len({len(parts) == 1 for parts in listed.values()}) == 1:
        return False
    uses = Counter(option for parts in listed.values() for option in set(parts))
    alone = {parts[0] for parts in listed.values() if len(parts) == 1}
    combined = [parts for parts in listed.values() if len(parts) > 1]
    recurring = [option for option, levels in uses.items() if levels > 1]
    if not alone.intersection(recurring) or len(uses) > min(len(listed), MOST_OPTIONS):
        return False
    spaced = not any(re.search("[;|,+/]", level) for level in listed)
    if spaced and _PHRASING.intersection(map(str.casefold, uses)) - {"other"}:
        return False
    is_scale = len(listed) <= MOST_OPTIONS and found_order(list(listed))
    return (
        len(recurring) >= 2
        and len(combined) >= 1 + spaced
        and not is_scale
        and len(options(column)) > 1
    )
