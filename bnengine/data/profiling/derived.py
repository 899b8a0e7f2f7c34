"""New columns that are worked out from others, as plain data that can be saved and replayed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Literal, Self

import numpy as np

from bnengine.arrays import Floats
from bnengine.data.clues import choices, dates
from bnengine.data.profiling import words
from bnengine.data.profiling.profile import Profile
from bnengine.errors import InputError, listing, require_choice

UNITS = {
    "years": dates.DAYS_A_YEAR,
    "months": dates.DAYS_A_YEAR / 12,
    "weeks": 7,
    "days": 1,
    "hours": 1 / 24,
}
"""Each in days."""


class DayOrMonthError(InputError):
    """No date tells whether the day or the month comes first."""


@dataclass(frozen=True)
class Derived:
    """How a new column follows from the table's own. Make one with a class method.

    Its sources are seen without their missing codes, and before any other recode.
    """

    kind: Literal["time", "choice", "recorded", "combination"]
    sources: tuple[str, ...]
    unit: str = ""
    option: str = ""
    day_first: bool | None = None

    def __post_init__(self) -> None:
        vars(self).update(sources=tuple(self.sources))
        kinds = "time", "choice", "recorded", "combination"
        require_choice("kind of derived column", self.kind, kinds)
        if self.kind == "time":
            require_choice("unit", self.unit, UNITS)
            if len(set(self.sources)) < max(len(self.sources), 2):
                raise InputError("A time needs a start and an end, in different columns.")
        elif self.kind == "combination":
            if len(set(self.sources)) != 2 or len(self.sources) != 2:
                raise InputError("A combination is made from two different columns.")
        elif len(self.sources) != 1:
            raise InputError("An indicator is made from one column.")

    @classmethod
    def time(
        cls,
        start: str,
        end: str | Sequence[str],
        unit: str = "years",
        day_first: bool | None = None,
    ) -> Self:
        """The time between two dates: a follow-up time, a delay or an age.

        Args:
            start: the column with the earlier date.
            end: the column with the later one. Of several, each row takes the first that it has:
                name the date of death, and then that of the last contact.
            unit: "years" (of 365.25 days), "months", "weeks", "days" or "hours".
            day_first: whether 03/04/2021 is in April. Needed only if no other date tells.
        """
        ends = (end,) if isinstance(end, str) else tuple(end)
        return cls("time", (start, *ends), unit, day_first=day_first)

    @classmethod
    def choice(cls, column: str, option: str) -> Self:
        """Yes or no: whether a multiple-choice `column` lists `option`. A blank stays missing."""
        return cls("choice", (column,), option=option)

    @classmethod
    def recorded(cls, column: str) -> Self:
        """Yes or no: whether `column` has a value, as a date of death says who died."""
        return cls("recorded", (column,))

    @classmethod
    def combination(cls, outer: str, inner: str) -> Self:
        """A number for each pair of values, for patient numbers that restart in each centre."""
        return cls("combination", (outer, inner))

    def apply(self, name: str, sources: Sequence[Profile]) -> Profile:
        """Raises InputError for a value that is no date, or an option that no row has."""
        if self.kind == "time":
            return Profile(name, "number", self._time(sources), label=self.describe())
        if self.kind == "combination":
            outer, inner = (source.as_levels for source in sources)
            pairs = Profile(name, "number", outer.values * len(inner.levels) + inner.values)
            return Profile(name, "number", pairs.as_levels.values + 1, label=self.describe())
        source = sources[0]
        values = (
            self._ticks(source) if self.kind == "choice" else np.where(source.missing, 0.0, 1.0)
        )
        return Profile(name, "factor", values, ("no", "yes"), True, self.describe())

    @property
    def is_age(self) -> bool:
        return self.kind == "time" and words.names_birth(self.sources[0])

    @property
    def is_follow_up(self) -> bool:
        """Unlike a delay, such as that from onset to admission."""
        ended = len(self.sources) > 2 or words.names_exit(self.sources[-1])
        return self.kind == "time" and ended and not self.is_age

    @property
    def usual_name(self) -> str:
        first, *others = self.sources
        if self.kind == "time":
            return f"age at {others[0]}" if self.is_age else f"{self.unit} to {others[0]}"
        if self.kind == "combination":
            return f"{others[0]} within {first}"
        return f"{first}: {self.option}" if self.option else f"has {first}"

    def describe(self) -> str:
        """In words, to follow the column's name."""
        first, *others = self.sources
        if self.kind == "time":
            end = ", or else ".join(f'"{name}"' for name in others)
            return f'{self.unit} from "{first}" to {end}'
        if self.kind == "combination":
            return f'an identifier for each "{others[0]}" within "{first}"'
        return f'whether "{first}" ' + (f'lists "{self.option}"' if self.option else "has a value")

    def reads_day_first(self, sources: Sequence[Profile]) -> bool:
        """As given, or else as the dates show. Raises DayOrMonthError if none does."""
        if self.day_first is not None:
            return self.day_first
        parts = [pair for source in sources for pair in dates.in_figures(source)]
        day_first, month_first = (sum(pair[at] > 12 for pair in parts) for at in (0, 1))
        if day_first == month_first and any(first != second for first, second in parts):
            raise DayOrMonthError(
                f"The dates in {listing(self.sources)} do not tell whether the day or the month "
                "comes first. Say which."
            )
        return day_first >= month_first

    def _time(self, sources: Sequence[Profile]) -> Floats:
        day_first = self.reads_day_first(sources)
        start, *ends = (dates.as_days(source, day_first) for source in sources)
        days = reduce(lambda first, other: np.where(np.isnan(first), other, first), ends) - start
        # A year of two digits may be a century out. No slip of the pen is as large.
        if any(map(dates.has_short_years, sources)):
            century = 36_525
            days = np.where(days < -3650, days + century, days)
        return np.asarray(days / UNITS[self.unit])

    def _ticks(self, source: Profile) -> Floats:
        source = source.as_levels
        listed = choices.split(source)
        ticked = np.array([self.option in listed.get(level, ()) for level in source.levels], float)
        if not ticked.any():
            raise InputError(
                f'No row of "{source.name}" lists "{self.option}". Correct or remove that column.'
            )
        return source.mapped(ticked)
