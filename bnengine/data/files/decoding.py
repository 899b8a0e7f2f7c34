"""Turning bytes into text, for tables and networks alike."""

import codecs
import re

import chardet

from bnengine.errors import InputError

_WESTERN = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_SCRIPTS = ("cp1251", "cp1253", "cp1255", "cp1256", "cp874", "gb18030", "cp932", "cp949", "big5")
# From the few words of a table, "año" passes for Cyrillic and "µg/l" for Korean. So other scripts
# are candidates only if a word begins with two bytes outside ASCII, as no Western word does.
_OTHER_SCRIPT = re.compile(rb"(?<![A-Za-z\x80-\xff])[\x81-\x9f\xa1-\xff][\x80-\x9f\xa1-\xff]")


def as_utf8(content: bytes, encoding: str | None, western: bool = False) -> tuple[bytes, str]:
    """The text in UTF-8, and the encoding that it had. Unless that is given, it is detected.

    Raises InputError if it is no text, or not in that encoding.
    """
    plain = content.isascii()
    scripts = () if plain or western or not _OTHER_SCRIPT.search(content) else _SCRIPTS
    encoding = (
        encoding
        or chardet.detect(
            content,
            include_encodings=_WESTERN + scripts,
            prefer_superset=True,
            # The only accent may be in the last line.
            max_bytes=200_000 if plain else len(content),
        )["encoding"]
    )
    if encoding is None:
        raise InputError(
            "The file is not text, or has control characters in it, and it is in none of the "
            "other formats that can be read. Save it again as CSV, or choose its encoding."
        )
    try:
        if plain and "a,\n".encode(encoding) == b"a,\n" and b"\x1b" not in content:
            return content, "utf-8"
        text = content.decode(encoding).removeprefix("\ufeff")
        return text.encode(), codecs.lookup(encoding).name
    except LookupError:
        raise InputError(f'There is no encoding "{encoding}". Try utf-8 or cp1252.') from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"Line {line} is not valid {encoding}. The file is cut short or in another encoding."
        ) from None


def describe_encoding(utf8: bytes, encoding: str) -> list[str]:
    """A note by which a wrong guess shows, with the first word that depends on it."""
    first = None if encoding.startswith("utf") else re.search(rb"[\x80-\xff]", utf8)
    if first is None:
        return []
    around = utf8[max(first.start() - 12, 0) : first.start() + 36].decode(errors="ignore")
    word = re.findall(r"[A-Za-z]*[^\x00-\x7f]\w*", around)[0]
    return [
        f'The text was read as {encoding}, giving "{word}". If that is wrong, choose the encoding.'
    ]
