"""Putting users' text and quantities into words on a page."""

import math
import re

import pandas as pd

from bnengine.errors import count

# A word to which neither Markdown nor Streamlit's additions (emoji, icons, arrows) give a meaning.
_HARMLESS = re.compile(r"""(?:[^\W_]|[^\x00-\x7f]|[.,;'"()?!%/=+-]|(?<=[^\W_])[_&](?=[^\W_]))+:?""")
_SPECIAL = re.compile(r"www\.|--|&.*;", re.IGNORECASE)
_LIST_MARKER = re.compile(r"^(\d*)((?<=\d)[.)](?= |$)|(?<!\d)[+-](?= |$))")


def plain(text: object) -> str:
    """Markdown that shows `text` as it is, on one line. Keep it out of `:colour[...]` brackets.

    Backslashes do not stop every substitution, so a word that could be markup goes in a code span.
    """
    return _LIST_MARKER.sub(r"\1\\\2", " ".join(map(_literal, str(text).split())))


def _literal(word: str) -> str:
    if _HARMLESS.fullmatch(word) and not _SPECIAL.search(word):
        return word
    fence = "`" * (max(map(len, re.findall("`+", word)), default=0) + 1)
    return f"{fence} {word} {fence}" if "`" in word else f"`{word}`"


def by_remark(remarks: pd.Series) -> str:
    """A Markdown list that gives each remark once, after the names in the index that share it."""
    return "\n".join(
        f"- **{plain(', '.join(shared.index))}**: {plain(remark)}"
        for remark, shared in remarks.groupby(remarks, sort=False)
    )


def duration(seconds: float) -> str:
    """An estimate, no more precise than it deserves."""
    if seconds < 1:
        return "under a second"
    for size, unit in ((86_400, "day"), (3_600, "hour"), (60, "minute")):
        if seconds >= 1.5 * size:
            return f"about {count(float(f'{round(seconds / size):.2g}'), unit)}"
    return f"about {count(round(seconds), 'second')}"


def signed(change: float) -> str:
    """A change in score, which is missing where the move is not allowed."""
    return "not allowed" if math.isnan(change) else f"{change:+z,.2f}".replace("-", "−")
