"""Rows that belong together: the visits of a person, or the animals of a farm."""

import re
from collections.abc import Iterator

import numpy as np

from bnengine.arrays import Floats
from bnengine.data.designs.detect.evidence import Evidence, Groups, Kind, Scene
from bnengine.data.profiling import words
from bnengine.data.profiling.derived import Derived
from bnengine.data.settings import Design

_LABEL = r"(id|ids|no|nr|num|number|code|identifier)"
_INDIVIDUAL = (
    r"(patient|pat|pt|subject|subj|participant|person|individual|respondent|child|infant|woman"
    r"|animal|cow|calf|dog|horse|pig|rat|mouse|worker|household|hh|family|fam|litter|twin|pair|couple)"
)
_NAMES_ONE = re.compile(
    rf"(unique |study )?({_INDIVIDUAL}( ?{_LABEL})?|(p|u|usubj|record ?|study ?)?id( ?{_LABEL})?"
    rf"|id ?{_INDIVIDUAL}|mrn|seqn|eartag)"
)
_OCCASION = re.compile(
    r"(.* )?(visit|wave|occasion|occ|period|round|session|time ?point|times?|days?|weeks?|months?"
    rf"|years?|age|date)( {_LABEL})?"
)
_SITE = re.compile(
    rf"(.* )?(study|trial|cohort|country|region|city|town|site|cent(re|er))( ?{_LABEL})?"
)
_FEWEST = 5
_MANY = 10
_STRAY = 0.05
"""Up to this share, rows that repeat or lack a label, or values that differ, may be slips."""


def find_clusters(scene: Scene, record: str | None) -> list[Evidence]:
    """The plain ones first, and of those the finest. `record` is one that the file declares."""
    occasions = [name for name, phrase in scene.phrases() if _OCCASION.fullmatch(phrase)]
    found: list[tuple[int, Evidence]] = []
    for name, phrase in scene.phrases():
        named = name == record or bool(_NAMES_ONE.fullmatch(phrase))
        rule = scene.given.derived.get(name)
        if rule and rule.kind == "combination":  # It is found through its sources.
            continue
        if name not in occasions and _may_label(scene, name, named, bool(occasions)):
            found += _examined(scene, name, named, occasions)
    found.sort(key=lambda one: (not one[1].plain, record not in one[1].columns, -one[0]))
    return [evidence for _, evidence in found]


def is_schedule(groups: Groups, values: Floats) -> bool:
    """Whether these values say when each of a group's rows was recorded."""
    seen = (groups.of_row >= 0) & ~np.isnan(values)
    if not seen.any() or groups.varying(values) < 1 - _STRAY:
        return False
    first = np.count_nonzero(np.bincount(groups.of_row[seen], values[seen] == values[seen].min()))
    once_each = len(Groups.of(groups.of_row.astype(float), values).sizes) >= (1 - _STRAY) * len(
        values
    )
    steps = groups.sizes.sum() - len(groups.sizes)
    in_turn = steps >= 4 * _FEWEST and groups.rising(values) >= 1 - _STRAY
    return bool(in_turn or (once_each and first > len(groups.sizes) / 2))


def _may_label(scene: Scene, name: str, named: bool, has_occasions: bool) -> bool:
    column, suggestion = scene.columns[name], scene.suggestions[name]
    if not (named or suggestion.role == "cluster" or has_occasions):
        return False
    found = column.outline
    if len(found.values) < _FEWEST or not found.whole or found.counts.max() < 2:
        return False
    if suggestion.role == "cluster":
        return True
    if named:  # The rows of a file that was joined to itself share a number as well.
        return suggestion.cause == "identifier" or column.kind != "number" or found.counts.min() > 1
    return len(found.values) >= _MANY and column.kind != "date" and not words.telling_word(name)


def _examined(
    scene: Scene, name: str, named: bool, occasions: list[str]
) -> Iterator[tuple[int, Evidence]]:
    """The number of its groups and the evidence, if there is any."""
    labels, suggestion = scene.values(name), scene.suggestions[name]
    hinted = named or suggestion.role == "cluster"
    if not hinted and np.count_nonzero(np.diff(labels)) >= len(scene.columns[name].outline.values):
        return  # Without a name to go by, each has to be one run of rows.
    groups, centre = Groups.of(labels), None
    if len(groups.sizes) < _FEWEST or groups.sizes.max() < 2:
        return
    if named and (restart := _restart(scene, name, groups)):
        centre, groups = restart
    n_groups, labelled = len(groups.sizes), groups.sizes.sum()
    if n_groups == labelled:
        return
    usable = labelled - n_groups > _STRAY * labelled and labelled > (1 - 2 * _STRAY) * len(labels)
    site = not named and words.names_cluster(name)
    plain = usable and not site
    plain = plain and (named or any(is_schedule(groups, scene.values(one)) for one in occasions))
    if not plain and not (hinted and (n_groups >= _MANY or named)):
        return
    label = f'"{name}" within "{centre}"' if centre else f'"{name}"'
    if usable:
        reason = f"{label} sorts the rows into {n_groups:,} groups."
    else:
        reason = f"{label} has the same value in some rows, and is no identifier of single ones."
    reason += f' Its numbers start again in each "{centre}".' if centre else ""
    cluster = name if centre is None else Derived.combination(centre, name).usual_name
    derived = {} if centre is None else {cluster: Derived.combination(centre, name)}
    if derived and cluster in scene.columns and cluster not in scene.given.derived:
        return  # The table has that column already.
    effect = f"Rows of a group tend to be alike, so {label} is taken as the cluster."
    aside = {name: "it says whose row it is"} if plain and not suggestion.aside else {}
    design = Design(group=cluster, derived=derived)
    kind: Kind = "repeated" if plain else "clustered"
    yield n_groups, Evidence(kind, design, reason, effect, plain, aside)


def _restart(scene: Scene, name: str, groups: Groups) -> tuple[str, Groups] | None:
    """The centre in each of which the numbers start again, and the groups that the two make.

    Somebody who is seen in two centres keeps their sex and age. Two who share a number do not.
    """
    for centre, phrase in scene.phrases():
        is_site = words.names_cluster(centre) or _SITE.fullmatch(phrase)
        if centre == name or not is_site or groups.varying(scene.values(centre)) < 0.25:
            continue
        finer = Groups.of(scene.values(centre), scene.values(name))
        if len(scene.columns[centre].outline.values) > len(finer.sizes) / _FEWEST:
            continue
        traits = [
            scene.values(other)
            for other, suggestion in scene.suggestions.items()
            if other not in (name, centre) and not suggestion.aside
        ]
        fixed = [groups.varying(one) for one in traits if finer.varying(one) <= _STRAY]
        mixed = not fixed or np.mean(np.greater(fixed, 2 * _STRAY)) >= 0.5
        if mixed and (finer.sizes.max() > 1 or min(fixed, default=1) > _STRAY):
            return centre, finer
    return None
