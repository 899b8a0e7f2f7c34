"""Surveys, matched sets and clusters: which rows belong together."""

from typing import NamedTuple

import numpy as np

from bnengine.arrays import Bools, Ints
from bnengine.data.column import Column
from bnengine.data.profiling.profile import Profile
from bnengine.errors import InputError, count, listing


class Units(NamedTuple):
    """What was sampled independently, within strata.

    Attributes:
        of_row: each row's unit.
        strata: each unit's stratum. Units that no row is left in are here too.
    """

    of_row: Ints
    strata: Ints

    @classmethod
    def unstratified(cls, of_row: Ints) -> "Units":
        return cls(of_row, np.zeros(of_row.max() + 1, np.intp))

    @property
    def df(self) -> int:
        """The units with rows, less their strata."""
        present = np.unique(self.of_row)
        return max(len(present) - len(np.unique(self.strata[present])), 1)


def survey_units(strata: Profile | None, psu: Profile | None, rows: Bools) -> Units:
    """Rows that are not used stay in the design. Numbers of PSUs may restart in each stratum."""
    size = len(rows)
    stratum = np.zeros(size) if strata is None else strata.values
    unit = np.arange(size, dtype=float) if psu is None else psu.values
    known = ~np.isnan(stratum) & ~np.isnan(unit)
    labels, stratum_of = np.unique(stratum[known], return_inverse=True)
    within = np.unique(unit[known], return_inverse=True)[1]
    keys, of_row = np.unique(stratum_of * size + within, return_inverse=True)
    units = Units(of_row[rows[known]], keys // size)
    in_use = np.unique(units.strata[units.of_row])
    if len(lonely := in_use[np.bincount(units.strata)[in_use] < 2]):
        what = "one row" if psu is None else f'one PSU of "{psu.name}"'
        where = (
            "The survey"
            if strata is None
            else (f'In "{strata.name}", the stratum {listing(strata.spelled(labels[lonely]))}')
        )
        raise InputError(
            f"{where} has only {what}, so its sampling variance cannot be estimated. Merge it "
            "with a neighbouring stratum, or choose other columns."
        )
    return units


def matched_sets(sets: Profile, case: Profile, case_level: str, rows: Bools) -> Ints:
    """Each row's set, numbered from 0. One whose case is merely not among the rows used is kept."""
    used, numbers = np.unique(sets.values[rows], return_inverse=True)
    if len(lacking := np.setdiff1d(used, sets.values[case.holds((case_level,))])):
        row = int(np.isin(sets.values, lacking).argmax()) + 1
        raise InputError(
            f'In "{sets.name}", {count(len(lacking), "matched set")} of {len(used):,} '
            f"{'has' if len(lacking) == 1 else 'have'} no case, that is no row in which "
            f'"{case.name}" is "{case_level}". The first is the set of row {row}. Correct or '
            "remove such sets, or check which level is the case."
        )
    is_case = case.holds((case_level,))[rows]
    if not np.intersect1d(numbers[is_case], numbers[~is_case]).size:
        raise InputError(
            f'No set of "{sets.name}" has both a case and a control among the rows used. '
            "Choose the column that numbers the matched sets."
        )
    return numbers


def is_constant_within(column: Column, groups: Ints) -> bool:
    """Gaps aside."""
    seen = ~column.missing
    lines = [column.values] if column.times is None else [column.values, *column.times.T]
    for values in lines:
        typical = np.zeros(groups.max() + 1)
        typical[groups[seen]] = values[seen]
        if (typical[groups[seen]] != values[seen]).any():
            return False
    return True
