"""Completed tables: one by one for effects, and stacked for scores."""

import math
import threading
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from bnengine.arrays import Floats
from bnengine.blas import one_thread
from bnengine.data import limits
from bnengine.data.dataset import Dataset
from bnengine.errors import InputError
from bnengine.models.missing.chain import Chain
from bnengine.work import Progress, silent

STACKED = 5
"""How many completed tables a score sees."""
_FORGOTTEN = 0.03
"""The chain runs until this share of its random start is likely to be left."""
_FEW_GAPS = 0.1


def pooled_count(data: Dataset) -> int:
    """How many completed tables an effect is pooled over, so that their own noise is small."""
    if not data.has_gaps:
        return 0
    return 20 if data.n_complete > (1 - _FEW_GAPS) * data.n_rows else 40


def completed(
    data: Dataset, count: int, progress: Progress = silent, only: Collection[str] | None = None
) -> Iterator[Dataset]:
    """The first `count` completed tables, or the data themselves if they have no gap.

    A row that stands for several people and has a gap becomes a row for each of them. Given
    `only` some names, the other columns keep their gaps.
    """
    if not data.has_gaps:
        yield data
        return
    imputations = _Imputations.of(data)
    for number in range(count):
        yield imputations.table(
            number, only, partial(progress, number / count, "Imputing missing values")
        )


def with_gaps(data: Dataset) -> Dataset:
    """The rows of the completed tables, before they are completed."""
    return _Imputations.of(data).base if data.has_gaps else data


def stacked(data: Dataset, progress: Progress = silent) -> Dataset:
    """One table in which each incomplete row stands `STACKED` times, and counts once in all."""
    if stacked not in data.memo:
        if not data.has_gaps:
            return data
        base, tables = with_gaps(data), list(completed(data, STACKED, progress))
        repeated = ~base.complete
        if base.sets is not None:  # A matched set is compared whole.
            repeated = np.isin(base.sets, base.sets[repeated])
        again = np.flatnonzero(repeated)
        rows = np.concatenate([np.arange(base.n_stored), *[again] * (STACKED - 1)])
        people = np.ones(base.n_stored) if base.frequencies is None else base.frequencies
        sets = None
        if base.sets is not None:
            copy = np.arange(STACKED).repeat([base.n_stored, *[len(again)] * (STACKED - 1)])
            sets = base.sets[rows] * STACKED + copy
        table = base.take(
            rows, frequencies=(people / np.where(repeated, STACKED, 1))[rows], sets=sets
        )
        for name in data.gaps:
            first, *others = (one.columns[name].values for one in tables)
            values = np.concatenate([first, *(other[again] for other in others)])
            table.columns[name] = replace(table.columns[name], values=values)
        data.memo.setdefault(stacked, table)
    found: Dataset = data.memo[stacked]
    return found


class _Imputations:
    """The chain of one Dataset, and the cells that it has drawn so far."""

    def __init__(self, data: Dataset) -> None:
        self.base = _person_by_person(data)
        self._chain: Chain | None = None
        self._cells: list[dict[str, Floats]] = []
        self._lock = threading.Lock()
        worst = sum(sorted(data.gaps.values())[-2:]) / data.n_rows
        self._burn_in = math.ceil(math.log(_FORGOTTEN) / math.log(min(max(worst, 0.1), 0.75)))

    @staticmethod
    def of(data: Dataset) -> "_Imputations":
        if _Imputations not in data.memo:
            data.memo.setdefault(_Imputations, _Imputations(data))
        found: _Imputations = data.memo[_Imputations]
        return found

    @one_thread()
    def table(
        self, number: int, only: Collection[str] | None, check: Callable[[], None]
    ) -> Dataset:
        """`check` is called between sweeps, and may raise to cancel."""
        columns = self.base.columns
        with self._lock:
            while len(self._cells) <= number:
                check()
                chain = self._chain = self._chain or Chain(self.base)
                chain.sweep()
                self._burn_in -= 1
                if self._burn_in <= 0:
                    gaps = self.base.gaps
                    self._cells.append(
                        {name: chain.values(name)[columns[name].missing] for name in gaps}
                    )
        filled = {}
        for name, cells in self._cells[number].items():
            if only is None or name in only:
                values = columns[name].values.copy()
                values[columns[name].missing] = cells
                filled[name] = replace(columns[name], values=values)
        return self.base.replace(columns=columns | filled)


def _person_by_person(data: Dataset) -> Dataset:
    forms = data.forms  # Learned from the observed values, and so the same in every table.
    if data.frequencies is None:
        return data.replace(_forms=forms)
    repeats = np.where(data.complete, 1, data.frequencies).astype(np.intp)
    if repeats.sum() > limits.ROWS:
        raise InputError(
            f"The rows with gaps stand for over {limits.ROWS:,} people, which is too many to "
            "impute. Use the complete rows only."
        )
    rows = np.arange(data.n_stored).repeat(repeats)
    return data.take(rows, frequencies=(data.frequencies / repeats)[rows])
