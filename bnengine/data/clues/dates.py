"""Telling dates and times of day from other values, and reading dates."""

import re

import numpy as np
import pandas as pd

from bnengine.arrays import Bools, Floats
from bnengine.data.profiling import words
from bnengine.data.profiling.numbers import MISSING_NUMBER
from bnengine.data.profiling.profile import Profile
from bnengine.errors import InputError

DAYS_A_YEAR = 365.25

_YEAR, _SMALL = r"(?:1[89]|2[015])\d\d", r"\d\d?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]\.?m\.?)?"
_IN_FIGURES = re.compile(rf"({_SMALL})([-/.]) ?({_SMALL})\2 ?(\d{{4}}|\d\d)\b")
_DAY = "|".join(
    [
        rf"\d{{4}}[-/.] ?{_SMALL}[-/.] ?{_SMALL}\.?",
        rf"{_SMALL}[-/.] ?{_SMALL}[-/.] ?\d\d(?:\d\d)?\.?",
        rf"{_SMALL}(?:st|nd|rd|th)?[-/ ]?{_MONTH},?[-/ ]?\d\d(?:\d\d)?",
        rf"{_SMALL}\.?[-/ ](?:de )?[^\W\d]{{3,10}}\.?[-/ ](?:de )?{_YEAR}",  # In any language.
        rf"{_MONTH}[- ]{_SMALL}(?:st|nd|rd|th)?,?[- ]\d{{4}}",
        rf"\d{{4}}[- ]?{_MONTH}[- ]?{_SMALL}",
        rf"\d{{4}}[年년] ?{_SMALL}[月월](?: ?{_SMALL}[日일])?",
    ]
)
_PERIOD = "|".join(
    [
        rf"{_YEAR}(?:[-/m](?:0?[1-9]|1[0-2])|[- ]?w{_SMALL}|[- ]?q[1-4])",
        rf"(?:0?[1-9]|1[0-2])[-/]{_YEAR}",
        rf"{_MONTH}[-/ ']?\d\d(?:\d\d)?|{_SMALL}[- ]{_MONTH}",
    ]
)
_DATE = re.compile(
    rf"(?:[^\W\d]{{2,10}}\.?,? )?(?:{_DAY})(?:(?:t|:|,? )\d\d?:.*)?|{_PERIOD}|{_CLOCK}"
)
# Also a blood pressure, a visual acuity or a range, so the column's name has to agree.
_DAY_AND_MONTH = re.compile(rf"{_SMALL}[-/.]{_SMALL}\.?")
_DIGIT = re.compile(r"\d")
_TITRE = re.compile(r"1:\d+")
_SHORT_YEAR = re.compile(r"(?!.*\d{4}).*\d.*")
_EXCEL_EPOCH = -25569  # Its day 0, in days from 1970.


def holds_dates(column: Profile) -> bool:
    """Dates, months, weeks or times of day, in any spelling. Whole years are no dates."""
    found = column.outline
    if column.kind == "date" or not len(found.values):
        return column.kind == "date"
    if column.kind == "number" and np.abs(found.values[[0, -1]]).max() < 1800:
        return False
    named = words.names_date(column.name)
    if column.kind == "number":
        values = found.values[~_are_codes(found.values)]
        if len(values) < 3:
            return False
        dated = _are_packed(values) or _are_packed(values * 100 + 1) or _are_decimal_years(values)
        stamps = values[0] > 1e9 and np.ptp(values) < 1e-4 * values[0] and not (values % 100).any()
        stamps = stamps or (_are_serial_days(values) and not words.names_amount(column.name))
        return dated or stamps or (named and _are_day_numbers(values))
    levels = [
        one.casefold() for one in column.spelled(found.values[:: len(found.values) // 50 + 1])
    ]
    if not any(map(_DIGIT.search, levels)):
        return False
    levels = [level for level in levels if not words.is_no_answer(level)]
    dates = [_DATE.fullmatch(one) or (named and _DAY_AND_MONTH.fullmatch(one)) for one in levels]
    return sum(map(bool, dates)) > 0.8 * len(levels) and not all(map(_TITRE.fullmatch, levels))


def in_figures(column: Profile) -> list[tuple[int, int]]:
    """The first two parts of its dates such as 03/04/2021, of which either may be the day."""
    seen = [] if column.kind == "number" else column.spelled(column.tally.values)
    return [(int(one[1]), int(one[3])) for one in map(_IN_FIGURES.match, seen) if one]


def has_short_years(column: Profile) -> bool:
    return column.kind != "number" and any(map(_SHORT_YEAR.fullmatch, column.levels[:100]))


def as_days(column: Profile, day_first: bool) -> Floats:
    """Each row's date in days from 1970. A value that is no date is refused, with its row."""
    if column.kind == "number" or not len(column.non_numbers):
        distinct = column.as_numbers.as_levels
        days = _from_numbers(column.as_numbers.tally.values)
    else:
        distinct, days = column, _from_text(column.levels, day_first)
    blank = [level.strip() in MISSING_NUMBER for level in distinct.levels]
    unread = np.isin(distinct.values, np.flatnonzero(np.isnan(days) & ~np.array(blank, bool)))
    if unread.any():
        row = int(unread.argmax())
        raise InputError(
            f'"{column.name}" has to hold dates, but row {row + 1} is '
            f'"{distinct.levels[int(distinct.values[row])]}". Correct that value, or declare it '
            "missing."
        )
    return distinct.mapped(days)


def _are_codes(values: Floats) -> Bools:
    return np.isin(values, [0, -1, -9, -99, -999, 9999, 999999, 99999999])


def _are_packed(values: Floats) -> bool:
    """As 20210922."""
    if values[0] < 1850_01_01 or values[-1] > 2100_12_31:
        return False
    month, day = values // 100 % 100, values % 100
    valid = (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31) & (values % 1 == 0)
    return bool(valid.mean() > 0.95)


def _are_serial_days(values: Floats) -> bool:
    """A spreadsheet's days since 1900, within ten years of each other, that lost their format."""
    recent = values[0] > 36_525 and values[-1] < 51_000 and np.ptp(values) < 3653
    return bool(recent and len(values) > 10 and not (values % 1).any() and (values % 10).any())


def _are_day_numbers(values: Floats) -> bool:
    """Unlike years. SAS and Stata count from 1960, so that many births are negative."""
    return bool(values[0] > 10_000 or (len(values) > 10 and np.abs(values).max() > 5000))


def _are_decimal_years(values: Floats) -> bool:
    """As 1998.92. Mid-years such as 1992.5 stand for periods."""
    return bool(values[0] > 1800 and values[-1] < 2100 and (values * 2 % 1 != 0).mean() > 0.5)


def _from_numbers(values: Floats) -> Floats:
    """Packed dates, years, or else the days that spreadsheets count."""
    middle = np.median(values) if len(values) else 0
    if middle > 1850_01_01:
        texts = pd.Series([f"{value:.0f}" for value in values])
        return _since_1970(pd.to_datetime(texts, format="%Y%m%d", errors="coerce", utc=True))
    if 1800 < middle < 2100:
        return np.where((values > 1800) & (values < 2200), (values - 1970) * DAYS_A_YEAR, np.nan)
    return np.where((values > 0) & (values < 80_000), values + _EXCEL_EPOCH, np.nan)


def _from_text(levels: tuple[str, ...], day_first: bool) -> Floats:
    def plain(level: str) -> str | None:
        """With the year first where there are only figures, so that no order is guessed."""
        level = re.sub(r"[年月년월] ?", "-", level.strip()).rstrip("日일-")
        level = re.sub(r"(?<=[a-zA-Z]\d{4}):", " ", level)  # SAS's 22SEP2021:10:00:00.
        if found := _IN_FIGURES.match(level):
            month, day = (found[3], found[1]) if day_first else (found[1], found[3])
            year = found[4] if len(found[4]) == 4 else f"20{found[4]}"
            return f"{year}-{month:0>2}-{day:0>2}{level[found.end() :].rstrip('.')}"
        has_year = re.search(r"\d{4}|\d\D+\d", level) and not re.fullmatch(_CLOCK, level.lower())
        return level if has_year and not _DAY_AND_MONTH.fullmatch(level) else None

    texts = pd.Series([plain(level) for level in levels], dtype="str")
    # The general parser would swap day and month to make 2021-13-01 a date.
    year_first = texts.str.match(r"\d{4}-\d\d-\d\d", na=False)
    days = texts.str[:10].where(year_first)
    valid = pd.to_datetime(days, format="%Y-%m-%d", errors="coerce").notna() | ~year_first
    moments = pd.to_datetime(texts.where(valid), format="mixed", errors="coerce", utc=True)
    return _since_1970(moments.where(moments.dt.year.between(1800, 2200)))


def _since_1970(moments: "pd.Series[pd.Timestamp]") -> Floats:
    return (moments - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy(float) / 86_400
