"""What the columns of a table say about one another: shared scales, skip questions, gaps."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bnengine.arrays import Bools, Floats
from bnengine.data.clues.gaps import Gate, gates, mostly_empty
from bnengine.data.clues.scales import shared_scales
from bnengine.data.clues.trends import trends
from bnengine.data.profiling.numbers import parse_levels
from bnengine.data.profiling.profile import Profile
from bnengine.data.profiling.refine import MOST_STEPS
from bnengine.data.profiling.suggest import Suggestion, categorical
from bnengine.families import FAMILIES


class Overall(NamedTuple):
    """Each column's suggestion in the light of the others, and the gates of those that have one."""

    suggestions: dict[str, Suggestion]
    gates: dict[str, Gate]


def suggest_together(
    columns: Mapping[str, Profile],
    alone: Mapping[str, Suggestion],
    rows: Bools,
    counts: Floats | None,
    classic: bool,
) -> Overall:
    """`alone` is what each column suggests by itself, and `rows` are those that may be used.

    `counts` says how many times each row counts, and `classic` keeps to the five classic families.
    """
    steps = _steps(columns, alone)
    scales = shared_scales(steps)
    suggestions = dict(alone) | _one_family_a_scale(columns, alone, steps, scales)
    if not classic:
        counted = np.where(rows, 1.0 if counts is None else counts, 0.0)
        suggestions |= _ordinal_codes(columns, suggestions, scales, counted)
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


def _steps(columns: Mapping[str, Profile], alone: Mapping[str, Suggestion]) -> dict[str, Floats]:
    """The values of the columns of whole numbers whose names say nothing."""
    steps = {}
    for name, suggestion in alone.items():
        if suggestion.by_shape and not suggestion.aside and columns[name].kind == "number":
            values = columns[name].outline.values
            codes = suggestion.missing_codes
            steps[name] = values[~np.isin(values, parse_levels(codes))] if codes else values
    return steps


def _one_family_a_scale(
    columns: Mapping[str, Profile],
    alone: Mapping[str, Suggestion],
    steps: Mapping[str, Floats],
    scales: list[list[str]],
) -> dict[str, Suggestion]:
    """A short scale has levels and a long one is a score, even where it tails off like a count."""
    changed = {}
    for names in scales:
        families = {alone[name].family or "gaussian" for name in names}
        if len(families) == 1 or all(FAMILIES[family].count for family in families):
            continue
        reason = f"on a scale that {len(names)} columns share"
        is_long = max(len(steps[name]) for name in names) > MOST_STEPS
        for name in names:
            levels = categorical(len(columns[name].outline.values), reason)
            family = "gaussian" if is_long else levels.family
            changed[name] = replace(alone[name], family=family, reason=reason, doubtful=True)
    return changed


def _ordinal_codes(
    columns: Mapping[str, Profile],
    suggestions: Mapping[str, Suggestion],
    scales: list[list[str]],
    counts: Floats,
) -> dict[str, Suggestion]:
    """Numbered levels are a scale if other columns follow their order, or if many share them."""
    usable = [columns[name] for name, one in suggestions.items() if not one.aside]
    coded = [
        column
        for column in usable
        if (one := suggestions[column.name]).by_shape and one.family == "multinomial"
        if column.kind == "number" and not one.missing_codes and not one.role
        if np.ptp(column.outline.values) <= len(column.outline.values)
    ]
    if not coded:
        return {}
    amounts = [one for one in usable if one.kind == "number" or one.declared_ordered]
    pairs = [one for one in usable if one not in amounts and len(one.outline.values) == 2]
    ordered = trends(coded, amounts + pairs, counts)
    reasons = {name: "other columns follow their order" for name in ordered if ordered[name]}
    for names in scales:
        verdicts = [ordered.get(name, False) for name in names]
        battery = len(names) > 2 and max(len(columns[name].outline.values) for name in names) > 3
        if 4 * verdicts.count(False) < len(names) and (battery or True in verdicts):
            reasons |= dict.fromkeys(names, f"on a scale that {len(names)} columns share")
    return {
        name: replace(suggestions[name], family="ordinal", reason=f"whole numbers; {reason}")
        for name, reason in reasons.items()
    }
