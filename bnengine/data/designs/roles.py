"""Checks on the columns that describe the study's design and are not nodes."""

import math
from collections.abc import Collection, Iterable, Mapping

import numpy as np

from bnengine.arrays import Bools, Floats, Ints
from bnengine.data.column import Column
from bnengine.data.preparing.encode import refuse_rows
from bnengine.data.profiling import words
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.profiling.profile import Profile
from bnengine.errors import InputError
from bnengine.families import FAMILIES

ROLE_PHRASES = {
    "ignore": "a column to leave out",
    "adjust for": "an adjustment variable",
    "cluster": "the cluster",
    "weight": "the weight",
    "frequency": "the frequency",
    "person-time": "person-time",
    "follow-up": "a follow-up time",
    "matched set": "the matched set",
    "stratum": "the survey's stratum",
    "PSU": "the survey's PSU",
}
_EXCLUSIVE = {
    "matched set": (
        ("cluster", "weight", "frequency", "stratum", "PSU"),
        "the conditional likelihood compares the rows of each set as they are",
    ),
    "cluster": (("stratum", "PSU"), "a survey's errors already allow for its clusters"),
    "frequency": (("stratum", "PSU"), "a survey needs a row for each person"),
}


def assign_roles(catalogue: Catalogue, named: Mapping[str, Iterable[str | None]]) -> dict[str, str]:
    """{column: role} from {role: columns}, refusing a column that has two."""
    roles: dict[str, str] = {}
    for role, names in named.items():
        for name in names:
            if name is None:
                continue
            if not isinstance(name, str):
                raise InputError(f"Name {ROLE_PHRASES[role]} by one column's name, as text.")
            catalogue.require([name], ROLE_PHRASES[role])
            if roles.setdefault(name, role) != role:
                raise InputError(
                    f'"{name}" is named as {ROLE_PHRASES[roles[name]]} and as '
                    f"{ROLE_PHRASES[role]}. A column has one role, so choose one."
                )
    return roles


def conflicts(roles: Collection[str]) -> list[tuple[str, str]]:
    """The pairs among these roles that one study cannot have."""
    pairs = ((role, other) for role, (others, _) in _EXCLUSIVE.items() for other in others)
    return [pair for pair in pairs if all(role in roles for role in pair)]


def refuse_combinations(roles: Collection[str], case_control: str | None) -> None:
    """`roles` are those that some column has."""
    if "matched set" in roles and case_control is None:
        raise InputError("Matched sets need the column that tells cases from controls. Name it.")
    if found := conflicts(roles):
        role, other = found[0]
        raise InputError(
            f"A study cannot have both {ROLE_PHRASES[role]} and {ROLE_PHRASES[other]}: "
            f"{_EXCLUSIVE[role][1]}. Choose one."
        )


def check_counted(node: str, role: str | None, family: str | None) -> None:
    """Of a column that is given person-time."""
    if role or family is None:
        what = ROLE_PHRASES.get(role or "", "set aside")
    elif FAMILIES[family].count:
        return
    else:
        what = FAMILIES[family].title
    raise InputError(
        f'Person-time applies only to count nodes, but "{node}" is {what}. '
        "Make it a Poisson or negative binomial node, or remove its person-time."
    )


def check_weights(column: Profile, role: str, rows: Bools) -> None:
    values = column.values
    wrong = ((values < 0) | np.isinf(values)) & rows
    advice = "Correct that value or declare it missing."
    refuse_rows(column, wrong, f"is the {role}, which has to be finite and not negative", advice)
    if role == "frequency":
        wrong = (values > np.floor(values)) & rows
        advice = "If it does not count rows, make it the weight."
        refuse_rows(column, wrong, "is the frequency, which has to be a whole number", advice)


def refuse_tallies(columns: Mapping[str, Column], chosen: Collection[str]) -> None:
    """A cross-table in long form, learned line by line, would give nonsense."""
    for name in sorted(filter(words.names_tally, columns.keys() - chosen)):
        counts, levels = columns[name].values, columns[name].levels
        others = [column for other, column in columns.items() if other != name]
        cells = math.prod(len(column.levels) for column in others)
        # Among many columns, the rows of individuals all differ too, but they fill few cells.
        if len(others) < 2 or not cells / 4 <= len(counts) <= cells:
            continue
        whole = all(map(str.isdigit, levels)) and (counts >= 0).all() and (counts % 1 == 0).all()
        patterns = np.unique([column.values for column in others], axis=1).shape[1]
        if whole and patterns == len(counts):
            raise InputError(
                f'Each combination of the other columns has one row, so "{name}" seems to count '
                "how often it occurs. Make it the frequency, or else give it a family."
            )


def offset(column: Profile, rows: Bools) -> Floats:
    wrong = ((column.values <= 0) | np.isinf(column.values)) & rows
    advice = "Correct that value or filter such rows out."
    refuse_rows(column, wrong, "is person-time, which has to be finite and above zero", advice)
    return np.log(column.values[rows])


def number_clusters(column: Profile, rows: Bools, n_rows: int) -> Ints:
    distinct, clusters = np.unique(column.values[rows], return_inverse=True)
    if len(distinct) in (1, n_rows):
        found = "one value" if len(distinct) == 1 else "a different value"
        raise InputError(
            f'"{column.name}" is the cluster, but has {found} in every row used, so differences '
            "between clusters cannot be estimated. Choose another column, or no cluster."
        )
    return clusters
