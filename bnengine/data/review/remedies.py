"""A finding of the review, and the edits that mend one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

from bnengine.data.editing import Editor
from bnengine.errors import listing
from bnengine.families import FAMILIES


class Remedy(NamedTuple):
    label: str
    change: Callable[[Editor], Editor]


@dataclass(frozen=True)
class Finding:
    """`kind` is for programs and `message` for people. The first remedy is the advised one."""

    kind: str
    columns: tuple[str, ...]
    message: str
    remedies: tuple[Remedy, ...]

    def __repr__(self) -> str:
        return f"<{self.kind}: {self.message}>"


def for_each(label: str, names: Sequence[str], change: Callable[[Editor, str], Editor]) -> Remedy:
    return Remedy(label, lambda editor: reduce(change, names, editor))


def leave_out(names: Sequence[str], gain: str = "") -> Remedy:
    label = f"Leave out {listing(names, 4)}{gain}"
    return for_each(label, names, lambda editor, name: editor.with_role(name, "ignore"))


def keep_as_it_is(names: Sequence[str], label: str = "") -> Remedy:
    label = label or ("Keep it as it is" if len(names) == 1 else "Keep them as they are")
    return for_each(label, names, Editor.with_role_confirmed)


def give_role(name: str, role: str) -> Remedy:
    return Remedy(f"Make it the {role}", lambda editor: editor.with_role(name, role))


def give_family(name: str, family: str) -> Remedy:
    label = f"Make it {FAMILIES[family].title.lower()}"
    return Remedy(label, lambda editor: editor.with_family(name, family))


def recode(label: str, name: str, **changes: Any) -> Remedy:
    return Remedy(label, lambda editor: editor.with_recode(name, **changes))


def treat_as_missing(name: str, codes: Sequence[str], label: str = "Treat as missing") -> Remedy:
    return Remedy(label, lambda editor: editor.with_missing(name, codes))
