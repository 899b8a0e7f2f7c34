"""How a table differs from the one before it, and what becomes of the settings."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, is_dataclass, replace
from typing import Any

import pandas as pd

from bnengine.errors import InputError
from bnengine.study.analysis import Analysis


@dataclass(frozen=True)
class Revision:
    """`altered` columns have other values; that is known only of two tables of one length.

    `dropped` are those of the `removed` columns that had settings.
    """

    same_data: bool
    rows: tuple[int, int]
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    altered: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()


def resembles(old: Collection[str], new: Collection[str]) -> bool:
    """Whether columns could be a revision's. Two studies may share a few, such as age and sex."""
    return 2 * len(set(old) & set(new)) > len(old)


def altered_columns(old: pd.DataFrame | None, new: pd.DataFrame) -> tuple[str, ...]:
    if old is None or len(old) != len(new):
        return ()

    def differs(name: str) -> bool:
        before, after = (table[name].reset_index(drop=True) for table in (old, new))
        return not before.equals(after) and not before.astype(object).equals(after.astype(object))

    return tuple(str(name) for name in new if name in old and differs(str(name)))


def with_settings(analysis: Analysis, columns: Collection[str], some: list[str]) -> tuple[str, ...]:
    """Those of `some` of the columns that the analysis mentions."""
    whole = analysis.among(columns)
    return tuple(name for name in some if analysis.among(set(columns) - {name}) != whole)


def put_back(whole: Any, trimmed: Any, now: Any) -> Any:
    """Settings as they are `now`, with what was once taken from `whole` to leave `trimmed`.

    Where the two cannot both hold, the newer choice wins.
    """
    if now == trimmed:
        return whole
    if is_dataclass(now) and not isinstance(now, type) and is_dataclass(whole) and trimmed:
        parts = (vars(one) for one in (whole, trimmed))
        pairs = zip(vars(now).items(), *(own.values() for own in parts), strict=True)
        try:
            return replace(now, **{name: put_back(a, b, part) for (name, part), a, b in pairs})
        except InputError:
            return now
    if isinstance(now, Mapping) and isinstance(whole, Mapping):
        kept = trimmed if isinstance(trimmed, Mapping) else {}
        return {name: one for name, one in whole.items() if name not in kept} | dict(now)
    if isinstance(now, tuple) and all(one in whole for one in trimmed):
        return (*now, *(one for one in whole if one not in trimmed and one not in now))
    return now
