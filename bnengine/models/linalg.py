"""Dense linear algebra for matrices so small that calling LAPACK would cost more than the work."""

import math

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import inner, kernel

RANK_TOLERANCE = 1e-7
"""A column is dependent when less than this share of its length is new, as in R's `lm`."""

_SMALLEST_PIVOT = 2e-15


def empty_aligned(size: int) -> Floats:
    """An empty array that starts on a cache line, which doubles the speed of wide loads."""
    memory = np.empty(size + 7)
    start = -np.int64(memory.ctypes.data // 8) % 8
    return memory[start : start + size]


aligned = kernel(empty_aligned)
"""For kernels. Large arrays are better left to numpy, which asks for large pages of memory."""


@kernel
def dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def add_multiple(target: Floats, factor: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@kernel
def add_product(target: Floats, factor: float, first: Floats, second: Floats) -> None:
    for i in range(len(target)):
        target[i] += factor * first[i] * second[i]


@kernel
def assign(target: Floats, source: Floats) -> None:
    """`target[:] = source`, which numba compiles slowly and runs with a check for overlap."""
    for i in range(len(target)):
        target[i] = source[i]


@kernel
def cholesky(matrix: Floats) -> bool:
    """Factor the lower triangle in place, and say whether the matrix was positive definite.

    If not, the factor is that of a nearby matrix which is, so Newton steps still point uphill.
    """
    definite = True
    for j in range(len(matrix)):
        smallest = _SMALLEST_PIVOT * (abs(matrix[j, j]) + 1e-3)
        for i in range(j, len(matrix)):
            rest = matrix[i, j]
            for k in range(j):
                rest -= matrix[i, k] * matrix[j, k]
            if i > j:
                matrix[i, j] = rest / matrix[j, j]
            else:
                definite &= rest > smallest
                matrix[j, j] = np.sqrt(max(abs(rest), smallest))
    return definite


@kernel
def solve(factor: Floats, vector: Floats) -> None:
    """Multiply a vector in place by the inverse of the matrix that has this Cholesky factor."""
    for i in range(len(vector)):
        rest = vector[i]
        for k in range(i):
            rest -= factor[i, k] * vector[k]
        vector[i] = rest / factor[i, i]
    for i in range(len(vector) - 1, -1, -1):
        vector[i] /= factor[i, i]
        for k in range(i):
            vector[k] -= factor[i, k] * vector[i]


@kernel
def inverse(factor: Floats) -> Floats:
    result = np.zeros(factor.shape)
    for i in range(len(result)):
        result[i, i] = 1.0
        solve(factor, result[i])
    return result


@kernel
def log_determinant(factor: Floats) -> float:
    total = 0.0
    for i in range(len(factor)):
        total += 2 * np.log(factor[i, i])
    return total


@inner
def absorb_rows(root: Floats, block: Floats) -> None:
    """Add rows to a QR factor by Householder reflections. Both hold one column to a line."""
    for j in range(len(root)):
        below = dot(block[j], block[j])
        if below < 1e-200:
            continue
        length = np.sqrt(root[j, j] ** 2 + below)
        head = root[j, j] + length
        for k in range(j + 1, len(root)):
            factor = (head * root[k, j] + dot(block[j], block[k])) / (length * head)
            root[k, j] = factor * head - root[k, j]
            add_multiple(block[k], -factor, block[j])
        root[j, j] = length


@kernel
def independent_columns(
    root: Floats, columns: Ints, response: int | np.int64
) -> tuple[Ints, float]:
    """The columns that are not combinations of earlier ones, by Gram-Schmidt on a QR factor.

    Also the sum of squares that they leave unexplained in column `response`, unless that is -1.
    """
    lines = np.empty((len(columns) + 1 if response >= 0 else len(columns), root.shape[1]))
    for j in range(len(lines)):
        assign(lines[j], root[columns[j] if j < len(columns) else response])
    return orthogonalise(lines, columns)


@kernel
def orthogonalise(lines: Floats, columns: Ints) -> tuple[Ints, float]:
    """The same, given the columns' lines and then any response's, which it overwrites."""
    kept = np.empty(len(columns), np.int32)
    rank, left = _gram_schmidt(lines, columns, kept)
    return kept[:rank], left


@inner
def _gram_schmidt(lines: Floats, columns: Ints, kept: Ints) -> tuple[int, float]:
    rank, left = 0, 0.0
    for position in range(len(lines)):
        vector = lines[position]
        whole = dot(vector, vector)
        for earlier in range(rank):
            add_multiple(vector, -dot(vector, lines[earlier]), lines[earlier])
        left = dot(vector, vector)
        if left <= RANK_TOLERANCE**2 * whole:
            left = 0.0
        elif position < len(columns):
            scale, unit = 1 / np.sqrt(left), lines[rank]
            for i in range(len(vector)):
                unit[i] = scale * vector[i]
            kept[rank] = columns[position]
            rank += 1
    return rank, left


def root_of(lines: Floats, weights: Floats) -> Floats:
    """Short lines with the same cross-products as these have under the weights."""
    return np.asarray(np.linalg.qr((lines * np.sqrt(weights)).T, mode="r")).T.copy()


@kernel
def normal_loglik(rows: float, squares: float) -> float:
    """At the variance that maximises it."""
    return -rows / 2 * (math.log(2 * math.pi * squares / rows) + 1)
