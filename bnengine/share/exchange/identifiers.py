"""Names as the formats of Hugin, GeNIe and their like allow them: letters, digits and `_`."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

_WORDS = {
    "<=": "at most",
    ">=": "at least",
    "≤": "at most",
    "≥": "at least",
    "<": "under",
    ">": "over",
    "+": "plus",
}
_RESERVED = re.compile(
    "network|variable|probability|property|type|discrete|table|default"
    "|net|node|potential|data|states|label|class|continuous|decision|utility|function|instance"
)


def identifiers(names: Sequence[str], prefix: str, numbers: bool = False) -> list[str]:
    """All different. A name that is allowed as it is, as whole `numbers` may be, stays."""
    plain = [
        name if numbers and re.fullmatch("[0-9]+", name) else _plain(name, prefix) for name in names
    ]
    taken, found = {name for name, own in zip(names, plain, strict=True) if name == own}, []
    for name, own in zip(names, plain, strict=True):
        candidate, number = own, 1
        while name != own and candidate in taken:
            number += 1
            candidate = f"{own}_{number}"
        taken.add(candidate)
        found.append(candidate)
    return found


def restored(labels: Mapping[str, str]) -> dict[str, str]:
    """{identifier: name}. A label is the name only if the identifier was made from it."""
    return {
        own: label if re.fullmatch(rf"{_plain(label, 'v')}(_\d+)?", own) and label else own
        for own, label in labels.items()
    }


def _plain(name: str, prefix: str) -> str:
    text = re.sub("|".join(map(re.escape, _WORDS)), lambda sign: f" {_WORDS[sign[0]]} ", name)
    text = unicodedata.normalize("NFKD", re.sub(r"^-(?=\d)", "minus ", text))
    text = re.sub(r"\W+", "_", text.encode("ascii", "ignore").decode().strip())
    text = text if text == name else text.strip("_")
    return (text if text[:1].isalpha() else prefix + text) + "_" * bool(_RESERVED.fullmatch(text))
