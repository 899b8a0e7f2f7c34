"""The columns of many terms, in blocks of rows, and their cross-products."""

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import kernel
from bnengine.models.linalg import add_multiple, empty_aligned
from bnengine.terms import Extension, Spline, Term, Values
from bnengine.work import Progress

BLOCK = 512
"""Rows handled at a time, so that a model's columns stay in the processor's fastest cache."""
LANES = 32
"""Blocks are padded to a multiple of this with rows of no weight, so no loop has a slow tail."""


def block_shape(rows: int) -> tuple[int, int]:
    """How many blocks these rows make, and how long each is."""
    n_blocks = -(-rows // BLOCK)
    return n_blocks, -(-rows // (n_blocks * LANES)) * LANES


class Blocks:
    """Lines of values, added one after another. The first is all ones.

    Attributes:
        x: [block, line, row].
        weight: [block, row].
        centre, scale, extent: by line; extent is the largest absolute value once standardised.
    """

    def __init__(self, n_lines: int, weight: Floats, n: float) -> None:
        n_blocks, block = block_shape(len(weight))
        self.x = empty_aligned(n_lines * n_blocks * block).reshape(n_blocks, n_lines, block)
        self.x[:, 0] = 1
        self.weight = empty_aligned(n_blocks * block).reshape(n_blocks, block)
        self.weight[:] = 0
        self.weight.ravel()[: len(weight)] = weight
        self.centre, (self.scale, self.extent) = np.zeros(n_lines), np.ones((2, n_lines))
        self.filled, self._n = 1, float(n)

    def add_term(self, term: Term, values: Values, anchors: Ints | None = None) -> None:
        """Given `anchors`, each row is measured from the row that they name."""
        if anchors is None and isinstance(term, Extension) and isinstance(term.wider, Spline):
            self._add_curve(term.wider, term.width, values)
        else:
            lines = term.columns(values).T
            self.add(lines if anchors is None else lines - lines[:, anchors], term.standardised)

    def add(self, lines: Floats, standardise: bool) -> None:
        for values in lines:
            line, own = self.filled, np.require(values, float, ["C", "W"])
            if standardise:
                self.centre[line], self.scale[line], self.extent[line] = _moments(
                    own, self.weight.ravel(), self._n
                )
            _write(self.x, line, own, self.centre[line], self.scale[line])
            self.filled += 1

    def products(self, n_lines: int, progress: Progress) -> Floats:
        """The weighted cross-products of the first lines."""
        total, scale = np.zeros((n_lines, n_lines)), np.sqrt(self.weight)
        stride = 1 + n_lines // 128  # Or adding up would take as long as multiplying.
        for first in range(0, len(self.x), stride):
            progress(first / len(self.x), "Preparing the models")
            some = slice(first, first + stride)
            lines = np.multiply(self.x[some, :n_lines].transpose(1, 0, 2), scale[some], order="C")
            lines = lines.reshape(n_lines, -1)
            total += lines @ lines.T
        return total

    def _add_curve(self, spline: Spline, width: int, values: Values) -> None:
        """Its last columns, in one pass. They are standardised as they are."""
        line = spline.line.columns(values)[:, -1]
        u, weights = (line - spline.centre) / spline.scale, spline.weights[-width:].copy()
        _write_curve(self.x, self.filled, u, spline.knots, weights, self.extent)
        self.filled += width


@kernel
def _moments(values: Floats, weight: Floats, n: float) -> tuple[float, float, float]:
    """The centre, scale and extent. A constant becomes exactly zero."""
    total = squares = 0.0
    for i in range(len(values)):
        total += weight[i] * (values[i] - values[0])
    centre = values[0] + total / n
    for i in range(len(values)):
        squares += weight[i] * (values[i] - centre) ** 2
    scale = np.sqrt(squares / max(n - 1, 1.0)) if squares else 1.0
    return centre, scale, _furthest(values, centre) / scale


@kernel
def _furthest(values: Floats, centre: float) -> float:
    """Positive numbers rank as their bits do, and a maximum of whole numbers vectorises."""
    bits = np.int64(0)
    for i in range(len(values)):
        bits = max(bits, np.float64(abs(values[i] - centre)).view(np.int64))
    return float(np.int64(bits).view(np.float64))


@kernel
def _write(x: Floats, line: int, values: Floats, centre: float, scale: float) -> None:
    for b in range(len(x)):
        own, source = x[b, line], values[b * x.shape[2] : (b + 1) * x.shape[2]]
        for i in range(len(source)):
            own[i] = (source[i] - centre) / scale
        own[len(source) :] = 0.0


@kernel
def _write_curve(
    x: Floats, first: int, u: Floats, knots: Floats, weights: Floats, extent: Floats
) -> None:
    """As `Spline.columns`, which would pass over a long column thirty times."""
    cubes = np.empty((len(knots), x.shape[2]))
    for b in range(len(x)):
        source = u[b * x.shape[2] : (b + 1) * x.shape[2]]
        for k in range(len(knots)):
            knot, cube = knots[k], cubes[k]
            for i in range(len(source)):
                cube[i] = max(source[i] - knot, 0.0) ** 3
        for j in range(len(weights)):
            own, intercept, slope = x[b, first + j], weights[j, 0], weights[j, 1]
            for i in range(len(source)):
                own[i] = intercept + slope * source[i]
            own[len(source) :] = 0.0
            for k in range(len(knots)):
                if weights[j, 2 + k]:
                    add_multiple(own[: len(source)], weights[j, 2 + k], cubes[k])
            extent[first + j] = max(extent[first + j], _furthest(own, 0.0))
