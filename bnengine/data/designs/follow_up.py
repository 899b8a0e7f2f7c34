"""A status and its follow-up times, as one time-to-event variable."""

from collections.abc import Sequence

import numpy as np

from bnengine.arrays import Bools, Floats
from bnengine.data.column import Column
from bnengine.data.preparing.encode import order_levels, refuse_rows
from bnengine.data.profiling.profile import Profile
from bnengine.data.profiling.tally import tally
from bnengine.errors import InputError, count, listing
from bnengine.families.survival import TimeToEvent

_DIGITS = 10
"""Times that agree so far are tied, as when two sums give the same age in different ways."""


def event_value(status: Profile, given: str | None) -> str:
    """The one given, or else the second of two. Where nobody is censored, 1 or True will do."""
    levels = order_levels(status, status.tally, natural=True)
    if given is not None or len(levels) == 2:
        return levels[1] if given is None else given
    if len(levels) == 1:
        return levels[0] if levels[0] in ("1", "True") else "1"
    raise InputError(
        f'"{status.name}" is the status at the end of follow-up, and has the values '
        f"{listing(levels)}. Say which of them is the event; the others then censor."
    )


def encode_follow_up(status: Profile, event: str, times: Sequence[Profile], rows: Bools) -> Column:
    """`times` are the exit, or the entry and the exit."""
    advice = "Correct that value or declare it missing."
    for time in times:
        wrong = ((time.values < 0) | np.isinf(time.values)) & rows
        refuse_rows(
            time, wrong, "is a follow-up time, which has to be finite and not negative", advice
        )
    *late, exit = (_rounded(time.values, times[-1].values[rows].max()) for time in times)
    if late and (wrong := (exit <= late[0]) & rows).any():
        raise InputError(
            f'"{times[1].name}" is the end of follow-up, which has to be after its start, '
            f'"{times[0].name}", but in row {wrong.argmax() + 1} it is not '
            f"({count(wrong.sum(), 'such row')}). {advice}"
        )
    happened = status.holds((event,))[rows]
    if not happened.any():
        found = listing(status.spelled(tally(status.values[rows]).values))
        raise InputError(
            f'"{status.name}" has no events: none of the {rows.sum():,} rows used is "{event}", '
            f"only {found}. Choose the value that is the event, or leave it out."
        )
    entry = late[0][rows] if late else np.full(len(happened), -np.inf)
    return Column(TimeToEvent.name, happened.astype(float), times=np.array([entry, exit[rows]]).T)


def _rounded(times: Floats, longest: float) -> Floats:
    return times.round(_DIGITS - int(np.ceil(np.log10(longest or 1.0))))
