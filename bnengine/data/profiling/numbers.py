"""Numbers as people write them, and the text that stands among them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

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
    lakhs = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if thousands == "," else ""  # As 3,06,000.
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{groups}){lakhs})"
    return rf"^[+-]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?$"


_WITH_POINT, _WITH_COMMA = _written_with(".", ","), _written_with(",", ".")
_NUMBER = re.compile(f"{_WITH_POINT}|{_WITH_COMMA}")
EITHER_WAY = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
"""1,234 and 1.234: a little over one, or over a thousand."""

_DIGITS = re.compile("[0-9]{1,15}")
_UNIT = re.compile(r"(?:^|(?<=^-))[$€£] ?| ?[%$€£]$")
_LEDGER_NEGATIVE = re.compile(r"\((.+)\)|(.*[.,].*)-")
_BAND = re.compile(r"[0-9]+ ?(\+|[a-cA-C]|or more|[-–] ?[0-9]+)|(>=?|≥) ?[0-9]+")
_LIMIT = re.compile(r"(<=?|≤|>=?|≥) ?(\d.*|[.,]\d+)")
_UNDETECTED = re.compile(
    r"(< ?|below (the )?)(l{1,2}o[dq]|m?dl|(detection|quantification)( limit)?|limit.*)"
    r"|lod|bdl|b?l{1,2}o?q|not detect(ed|able)|undetect(ed|able)|non-?detect(ed|able)?",
    re.IGNORECASE,
)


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


@lru_cache(4096)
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
    candidates = np.flatnonzero(matches(texts, r"^[0-9+.,-]"))  # Few, if they are names.
    for pattern, mark in readings if decimal == "." else reversed(readings):
        if not len(unread := candidates[np.isnan(values[candidates])]):
            break
        found = unread[matches(texts.take(unread), pattern)]
        digits = pc.replace_substring_regex(texts.take(found), rf"[^0-9eE+{mark}-]", "")
        values[found] = pc.replace_substring(digits, ",", ".").cast(pa.float64())
    return np.where(np.isinf(values), np.nan, values)


def parse_levels(levels: Iterable[str]) -> Floats:
    texts = list(levels)
    # A few names or plain whole numbers are not worth the calls that a long column needs.
    if len(texts) <= 50 and all(text[:1].isalpha() or _DIGITS.fullmatch(text) for text in texts):
        return np.array([np.nan if text[0].isalpha() else float(text) for text in texts])
    return parse(pc.utf8_trim_whitespace(pa.array(texts, pa.string())))


def parse_list(text: str) -> tuple[float, ...]:
    """Typed numbers. Commas part them, unless spaces or semicolons do: "1,5; 2,5" is two."""
    typed = text.strip(" ,;")
    if pair := re.fullmatch(r"(-?\d+),(\d+)", typed):
        raise InputError(
            f'"{typed}" may be one number or two. Type {pair[1]}.{pair[2]} for one, or '
            f"{pair[1]}, {pair[2]} for two."
        )
    parts = re.split(r",?[ ;]+" if re.search("[ ;]", typed) else ",", typed) if typed else []
    values = parse_levels(parts)
    if np.isnan(values).any():
        raise InputError(f'"{text}" is no list of numbers. Type them like 18, 40, 65.')
    return tuple(map(float, values))


def beyond_limits(texts: Sequence[str], lowest: float) -> dict[str, float]:
    """The number that stands in for each of these texts that is a result beyond a limit.

    Below a limit that is half of it, and above a limit the limit itself. "Not detected" is half
    the lowest limit that is named, or else half of `lowest`, the lowest result above zero.

    >>> beyond_limits(["<5", ">200", "BDL", "haemolysed"], 5.1)
    {'<5': 2.5, '>200': 200.0, 'BDL': 2.5}
    """
    found = [one for one in map(_LIMIT.fullmatch, texts) if one]
    limits = zip(found, parse_levels(one[2] for one in found).tolist(), strict=True)
    values = {
        one[0]: limit / 2 if one[1][0] in "<≤" else limit
        for one, limit in limits
        if not np.isnan(limit)
    }
    least = min((value for text, value in values.items() if text[0] in "<≤"), default=lowest / 2)
    return values | {text: least for text in texts if _UNDETECTED.fullmatch(text)}


def plain_limit(text: str, decimal: str) -> str:
    """A result beyond a limit in one spelling, which leaves no doubt about its decimal mark."""
    if found := _LIMIT.fullmatch(text):
        return found[1] + spell(parse(pa.array([found[2]]), decimal)[0])
    return text


def describe_limits(name: str, values: Mapping[str, float]) -> str:
    """The rule of `beyond_limits`, as it was applied to a column."""
    examples = [f'"{text}" as {spell(value)}' for text, value in list(values.items())[:3]]
    above = [text[0] in ">≥" for text in values]
    rules = ["below a limit of detection count as half of it"] * (not all(above))
    rules += ["above a limit count as that limit"] * any(above)
    return f'In "{name}", results {", and those ".join(rules)} ({", ".join(examples)}).'


def are_strays(texts: Sequence[str], text_counts: Ints | Floats, counts: Ints | Floats) -> bool:
    """Whether texts stand in a column of numbers, as "<0.5" does, and are no levels, as "3+" is.

    `counts` are those of the column's distinct numbers.
    """
    if len(counts) > 10:
        return len(texts) <= len(counts) or all(text[:1] in "<>≤≥" for text in texts)
    if len(counts) < 2 or all(map(_BAND.fullmatch, texts)):
        return False
    limits = all(text.startswith(("<", "≤", "#")) for text in texts) and len(counts) > len(texts)
    return limits or bool(text_counts.sum() <= max(1, 0.02 * counts.sum()))
