"""Tests of conditional independence that allow for the study's design and its gaps."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc

from bnengine.arrays import Bools, Floats, Ints
from bnengine.data.dataset import Dataset
from bnengine.independence.statistics import Ratios, Regressions, Tables
from bnengine.models.base import pack
from bnengine.models.inflation import design_effects
from bnengine.models.missing.tables import STACKED, completed, stacked
from bnengine.models.views import impossible_arcs
from bnengine.work import Progress, silent

_TREND_SHARE = 0.7
"""Of a test's level, what goes to the trend if there is also a curve or a table to look at."""
_MOST_CELLS = 1_000_000
_SMALLEST = 1e-300
_BATCH_SECONDS = 0.2
_FITS_FOR_A_TEST = 8
_TABLE_SECONDS = 1e-5, 1e-9
"""For a test, and for each of its rows."""


class Question(NamedTuple):
    """Are nodes `a` and `b` independent? If `directed`, only `b` may be regressed on `a`."""

    a: int
    b: int
    given: tuple[int, ...]
    directed: bool = False


class Tests:
    """The tests on one Dataset, whose nodes are numbered by name. None is done twice.

    Attributes:
        by_tables: all variables are categorical and the rows are a simple sample, so contingency
            tables serve wherever they have no more cells than there are rows.
        possible: [child, parent], whether the design allows that regression.
        reasons: why it does not allow the others.
    """

    def __init__(self, data: Dataset, progress: Progress = silent) -> None:
        self.nodes = sorted(data.nodes)
        designed = data.group or data.case_control or data.units
        plain = not designed and data.relative_weights is None
        self.by_tables = plain and all(column.levels for column in data.columns.values())
        self.possible, impossible = ~np.eye(len(self.nodes), dtype=bool), impossible_arcs(data)
        for arcs in impossible.values():
            self.possible &= ~arcs
        self.reasons = list(impossible)
        # A matched set already holds fixed what was matched on.
        self._adjustable = self.possible | np.array(
            [[data.sets is not None and node == data.case_control] for node in self.nodes]
        )
        self._rows = data.n_rows
        self._gaps = np.array([data.columns[node].n_missing > 0 for node in self.nodes] + [False])
        self._always_gaps = any(data.columns[name].n_missing for name in data.adjust)
        self._tables = [stacked(data, progress)]
        self._tables += completed(data, STACKED) if data.has_gaps else []
        corrected = data if data.design_corrections else data.replace(design_corrections=True)
        self._design_effects = design_effects(corrected).by_arc
        self._known: dict[Question, float] = {}

    def log_p(self, questions: Sequence[Question], progress: Progress = silent) -> Floats:
        """The logarithm of each p-value; NaN where no test is possible."""
        new = [one for one in dict.fromkeys(questions) if one not in self._known]
        if new:
            size = max(int(_BATCH_SECONDS / self.seconds(new[:: len(new) // 20 + 1])), 16)
            for start in range(0, len(new), size):
                progress(start / len(new), "Testing independences")
                batch = new[start : start + size]
                self._known.update(zip(batch, self._answer(batch).tolist(), strict=True))
        return np.array([self._known[one] for one in questions])

    def seconds(self, sample: Sequence[Question]) -> float:
        """What one such test takes on one core, from counts of work and not from a clock."""
        a, b, given, _ = _as_arrays(sample)
        seconds = np.full(len(a), _TABLE_SECONDS[0] + _TABLE_SECONDS[1] * self._rows)
        if (fitted := ~self._counted(a, b, given)).any():
            for child, parent in (a, b), (b, a):
                terms = np.column_stack([given, parent])[fitted]
                one_fit = self._regressions[0].seconds(child[fitted], terms)
                seconds[fitted] += _FITS_FOR_A_TEST / 2 * one_fit
        return float(seconds.mean()) * len(self._tables)

    def _answer(self, questions: Sequence[Question]) -> Floats:
        a, b, given, directed = _as_arrays(questions)
        gappy = self._gaps[np.column_stack([a, b, given])].any(axis=1) | self._always_gaps
        counted = self._counted(a, b, given)
        parts = np.full((2, len(a), 2), np.nan)  # [direction, test, part]
        if counted.any():
            parts[0, counted] = self._by_tables(
                a[counted], b[counted], given[counted], gappy[counted]
            )
        for found, child, parent, wanted in (parts[0], b, a, True), (parts[1], a, b, ~directed):
            adjustable = (self._adjustable[child[:, None], given] | (given < 0)).all(axis=1)
            rows = ~counted & wanted & self.possible[child, parent] & adjustable
            if rows.any():
                found[rows] = self._by_regressions(
                    *(x[rows] for x in (child, parent, given, gappy))
                )

        # Both regressions see a trend, and the one whose model is wrong may see too much of it.
        # A U-shape shows only in the regression that goes the right way.
        trend, curves = np.fmax.reduce(parts[:, :, 0]), parts[:, :, 1]
        tries = np.maximum(np.isfinite(curves).sum(axis=0), 1)
        rest = np.fmin.reduce(curves) + np.log(tries)
        shared = np.minimum(trend - np.log(_TREND_SHARE), rest - np.log1p(-_TREND_SHARE))
        return np.asarray(np.where(np.isnan(shared), np.fmin(trend, rest), shared).clip(max=0.0))

    def _counted(self, a: Ints, b: Ints, given: Ints) -> Bools:
        if not self.by_tables:
            return np.zeros(len(a), bool)
        return self._counts[0].cells(a, b, given) <= min(self._rows, _MOST_CELLS)

    def _by_tables(self, a: Ints, b: Ints, given: Ints, gappy: Bools) -> Floats:
        return self._pooled(
            lambda table, rows: self._counts[table].ratios(a[rows], b[rows], given[rows]), gappy
        )

    def _by_regressions(self, children: Ints, parents: Ints, given: Ints, gappy: Bools) -> Floats:
        forms = self._regressions[0].forms(children, given)

        def ratios(table: int, rows: Bools) -> Ratios:
            child, parent = children[rows], parents[rows]
            found = self._regressions[table].ratios(child, parent, given[rows], forms[rows])
            # Rao and Scott's first-order correction.
            return Ratios(found.deviance / self._design_effects[child, parent, None], found.df)

        return self._pooled(ratios, gappy)

    def _pooled(self, ratios: Callable[[int, Bools], Ratios], gappy: Bools) -> Floats:
        """Log p of each part. Imputations are pooled by the stacked test of Chan and Meng.

        How much the completed tables' own ratios exceed that of their stack shows how much of the
        information is missing.
        """
        deviance, df = ratios(0, np.ones(len(gappy), bool))
        odds = np.zeros_like(df)
        if gappy.any():
            apart = np.mean([ratios(table + 1, gappy) for table in range(STACKED)], axis=0)
            df[gappy] = np.where(df[gappy] > 0, apart[1], 0.0)
            excess = (apart[0] - deviance[gappy]).clip(0) / np.maximum(apart[1], 1)
            odds[gappy] = (STACKED + 1) / (STACKED - 1) * excess
        df, deviance = np.where(df > 0, df, np.nan), deviance.clip(0) / (1 + odds)
        p, imputed = chdtrc(df, deviance), odds > 1e-4
        own = df[imputed]
        further = own * (STACKED - 1) * (1 + 1 / odds[imputed]) ** 2
        p[imputed] = fdtrc(own, further, deviance[imputed] / own)
        # Beyond what a float can hold, larger ratios still have to come first.
        return np.asarray(np.log(np.maximum(p, _SMALLEST)) - (p < _SMALLEST) * (deviance - df) / 2)

    @cached_property
    def _regressions(self) -> list[Regressions]:
        return [Regressions(table) for table in self._tables]

    @cached_property
    def _counts(self) -> list[Tables]:
        return [Tables(table) for table in self._tables]


def _as_arrays(questions: Sequence[Question]) -> tuple[Ints, Ints, Ints, Bools]:
    a, b, given, directed = zip(*questions, strict=True)
    return np.array(a), np.array(b), pack(given), np.array(directed)
