"""Users' text without the characters that XML refuses and that no font draws."""

import re

_UNWRITABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def one_line(text: str) -> str:
    """With a space for each such character.

    >>> one_line("bell\\x07and\\ttab")
    'bell and tab'
    """
    return _UNWRITABLE.sub(" ", text)


def with_lines(text: str) -> str:
    return "\n".join(map(one_line, text.splitlines()))


def file_name(text: str) -> str:
    return re.sub(r"\W+", "-", text).strip("-")[:60].lower()
