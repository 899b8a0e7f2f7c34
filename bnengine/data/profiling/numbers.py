"""Numbers as people write them, and the text that stands among them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bnengine.arrays import Bools, Floats, Ints
from bnengine.errors import InputError

MISSING = frozenset(["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "."])
"""What programs write for a missing value."""

MISSING_NUMBER = MISSING | {"na", "Na", "N/a", "N.A.", "n.a.", "NAN", "null", "-", "–", "—"}
"""These could be levels, so they are missing only among numbers."""


def _written_with(decimal: str, thousands: str) -> str:
    groups = "|".join(rf"(?:[{mark}][0-9]{{3}})+" for mark in (thousands, " ", "'’"))
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{groups}))"
    return rf"^[+-]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?$"


_WITH_POINT, _WITH_COMMA = _written_with(".", ","), _written_with(",", ".")
_NUMBER = re.compile(f"{_WITH_POINT}|{_WITH_COMMA}")
EITHER_WAY = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
"""1,234 and 1.234: a little over one, or over a thousand."""

_UNIT = re.compile(r"(?:^|(?<=^-))[$€£] ?| ?[%$€£]$")
_LEDGER_NEGATIVE = re.compile(r"\((.+)\)|(.*[.,].*)-")
_BAND = re.compile(r"[0-9]+ ?(\+|[a-cA-C]|or more|[-–] ?[0-9]+)|(>=?|≥) ?[0-9]+")


def spell(value: object) -> str:
    """A value as the name of a level: 2.0 is "2"."""
    if isinstance(value, float | np.floating) and value.is_integer() and abs(int(value)) < 1e16:
        return str(int(value))
    return str(value)


def bare(text: str) -> str:
    """Without a currency or percent sign, and with ordinary digits, spaces and minus."""
    text = unicodedata.normalize("NFKC", text).strip().replace("−", "-")
    if ledger := _LEDGER_NEGATIVE.fullmatch(text):
        text = f"-{ledger[1] or ledger[2]}"
    return _UNIT.sub("", text)


def is_number(text: str) -> bool:
    return bool(_NUMBER.match(text) or _NUMBER.match(bare(text)))


def matches(texts: pa.Array, pattern: str) -> Bools:
    return np.asarray(pc.match_substring_regex(texts, pattern).fill_null(False))


def evident_decimal(texts: Iterable[str]) -> str | None:
    """The decimal mark that these cells show, unless it rests on a slip or two."""
    point, comma = re.compile(_WITH_POINT).match, re.compile(_WITH_COMMA).match
    marked = (text for text in texts if "." in text or "," in text)
    readings = Counter((bool(point(text)), bool(comma(text))) for text in marked)
    points, commas, doubtful = readings[True, False], readings[False, True], readings[True, True]
    if max(points, commas) > max(doubtful / 50, 10 * min(points, commas)):
        return "." if points > commas else ","
    return None


def parse(texts: pa.Array, decimal: str = ".") -> Floats:
    """NaN for what is no finite number. `decimal` settles what could be read either way."""
    values = np.full(len(texts), np.nan)
    readings = [(_WITH_POINT, "."), (_WITH_COMMA, ",")]
    for pattern, mark in readings if decimal == "." else reversed(readings):
        unread = np.flatnonzero(np.isnan(values))
        found = unread[matches(texts.take(unread), pattern)]
        digits = pc.replace_substring_regex(texts.take(found), rf"[^0-9eE+{mark}-]", "")
        values[found] = pc.replace_substring(digits, ",", ".").cast(pa.float64())
    return np.where(np.isinf(values), np.nan, values)


def parse_levels(levels: Iterable[str]) -> Floats:
    return parse(pa.array([level.strip() for level in levels], pa.string()))


def parse_list(text: str) -> tuple[float, ...]:
    """Typed numbers. Commas part them, unless spaces or semicolons do: "1,5; 2,5" is two."""
    typed = text.strip(" ,;")
    parts = re.split(r",?[ ;]+" if re.search("[ ;]", typed) else ",", typed) if typed else []
    values = parse_levels(parts)
    if np.isnan(values).any():
        raise InputError(f'"{text}" is no list of numbers. Type them like 18, 40, 65.')
    return tuple(map(float, values))


def are_strays(texts: Sequence[str], text_counts: Ints | Floats, counts: Ints | Floats) -> bool:
    """Whether texts are faults in a column of numbers, as "<0.5" is, and not levels, as "3+" is.

    `counts` are those of the column's distinct numbers.
    """
    if len(counts) > 10:
        return len(texts) <= len(counts) or all(text[:1] in "<>≤≥" for text in texts)
    if len(counts) < 2 or all(map(_BAND.fullmatch, texts)):
        return False
    limits = all(text.startswith(("<", "≤", "#")) for text in texts) and len(counts) > len(texts)
    return limits or bool(text_counts.sum() <= max(1, 0.02 * counts.sum()))
