"""What the columns of a table say about one another: shared scales, skip questions, gaps."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bnengine.arrays import Bools
from bnengine.data.clues.gaps import Gate, gates, mostly_empty
from bnengine.data.clues.scales import shared_scales
from bnengine.data.profiling.numbers import parse_levels
from bnengine.data.profiling.profile import Profile
from bnengine.data.profiling.suggest import Suggestion, categorical
from bnengine.families import FAMILIES

_MOST_LEVELS = 7


class Overall(NamedTuple):
    """Each column's suggestion in the light of the others, and the gates of those that have one."""

    suggestions: dict[str, Suggestion]
    gates: dict[str, Gate]


def suggest_together(
    columns: Mapping[str, Profile], alone: Mapping[str, Suggestion], rows: Bools
) -> Overall:
    """`alone` is what each column suggests by itself, and `rows` are those that may be used."""
    suggestions = dict(alone) | _one_family_a_scale(columns, alone)
    usable = [columns[name] for name, one in alone.items() if not one.aside]
    questions = [columns[name] for name, one in alone.items() if one.cause in (None, "bookkeeping")]
    codes = {name: one.missing_codes for name, one in alone.items()}
    found = gates(list(columns.values()), questions, rows, codes)
    for name in mostly_empty(usable, rows):
        reason = "missing in most rows"
        suggestions[name] = replace(suggestions[name], reason=reason, cause="sparse", doubtful=True)
    for name in found.keys() & {column.name for column in usable}:
        reason = f"recorded only where {found[name].describe()}"
        suggestions[name] = replace(suggestions[name], reason=reason, cause="gated", doubtful=True)
    return Overall(suggestions, found)


def _one_family_a_scale(
    columns: Mapping[str, Profile], alone: Mapping[str, Suggestion]
) -> dict[str, Suggestion]:
    """A short scale has levels and a long one is a score, even where it tails off like a count."""
    steps = {}
    for name, suggestion in alone.items():
        if suggestion.by_shape and not suggestion.aside and columns[name].kind == "number":
            values = columns[name].outline.values
            codes = suggestion.missing_codes
            steps[name] = values[~np.isin(values, parse_levels(codes))] if codes else values
    changed = {}
    for names in shared_scales(steps):
        families = {alone[name].family or "gaussian" for name in names}
        if len(families) == 1 or all(FAMILIES[family].count for family in families):
            continue
        reason = f"on a scale that {len(names)} columns share"
        is_long = max(len(steps[name]) for name in names) > _MOST_LEVELS
        for name in names:
            levels = categorical(len(columns[name].outline.values), reason)
            family = "gaussian" if is_long else levels.family
            changed[name] = replace(alone[name], family=family, reason=reason, doubtful=True)
    return changed
