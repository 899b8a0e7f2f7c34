"""The columns of all additive models of a Dataset, laid out once for the kernels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import kernel
from bnengine.data.column import Column
from bnengine.data.dataset import Dataset
from bnengine.errors import InputError
from bnengine.families import FAMILIES
from bnengine.families.kernels.rows import KIND, LARGE_COUNT, count_response
from bnengine.models.linalg import absorb_rows, aligned

BLOCK = 512
"""Rows handled at a time, so that a model's columns stay in the processor's fastest cache."""
LANES = 32
"""Blocks are padded to a multiple of this with rows of no weight, so no loop has a slow tail."""

MAX_COLUMNS = 3000
MAX_BYTES = 8e9
_MAX_CODE = 64


class Design(NamedTuple):
    """Column 0 is the intercept, then come the adjustment variables, then the nodes.

    Numeric columns are standardised; indicators are left as they are and double as responses.

    Attributes:
        x: [block, line, row]: the design columns, then the response lines of the count nodes.
        weight: [block, row].
        n: the number of rows, counting frequencies.
        first: node v has columns first[v] to first[v + 1].
        kind, response, constant: by node, its kind and first response line, as in `rows.py`, and
            the constant of its log-likelihood.
        centre, scale, extent, is_count: by column; extent is the largest absolute value.
        root: the weighted design's QR factor, a column to a line. It gives every cross-product,
            and keeps the digits that forming them would lose.
        codes, n_codes: by node, then adjustment variable: its values as small whole numbers, and
            their range, which is 0 where there are no such codes.
        mergeable: by node, whether rows with equal parents can be merged into one.
        tally, tally_first: each count node's distinct values and their weights, side by side.
    """

    x: Floats
    weight: Floats
    n: float
    first: Ints
    kind: Ints
    response: Ints
    constant: Floats
    centre: Floats
    scale: Floats
    extent: Floats
    is_count: Floats
    root: Floats
    codes: Ints
    n_codes: Ints
    mergeable: Ints
    tally: Floats
    tally_first: Ints


def make_design(data: Dataset, nodes: Sequence[str], order: Ints | None = None) -> Design:
    """Given an `order`, the rows come in it and none are merged."""
    columns = [data.columns[name] for name in (*nodes, *data.adjust)]
    widths = [column.width for column in columns]
    counts = [FAMILIES[column.family].count for column in columns[: len(nodes)]]
    n_columns = 1 + sum(widths)
    n_lines = n_columns + 3 * sum(counts)
    _refuse_oversize(n_columns, n_lines, data.n_stored)
    n_codes = np.array([_code_range(column) for column in columns])
    if order is None:
        rows, weight = _distinct_rows(data, columns, n_codes)
    else:
        rows, weight = order, data.row_weights[order]
    n = data.n_rows

    n_blocks = -(-len(weight) // BLOCK)
    block = -(-len(weight) // (n_blocks * LANES)) * LANES
    padded = aligned(n_blocks * block)
    padded[:] = 0

    def blocked(values: Floats) -> Floats:
        padded[: len(values)] = values
        return padded.reshape(n_blocks, block)

    x = aligned(n_lines * len(padded)).reshape(n_blocks, n_lines, block)
    x[:, 0] = 1
    (centre, is_count), (scale, extent) = np.zeros((2, n_columns)), np.ones((2, n_columns))
    first = 1 + sum(widths[len(nodes) :]) + np.cumsum([0, *widths[: len(nodes)]])
    starts = [*first[:-1], *(1 + np.cumsum([0, *widths[len(nodes) :]]))]
    codes = np.zeros((len(columns), len(padded)), np.uint8)
    for position, column in enumerate(columns):
        values, start = column.values[rows], starts[position]
        if n_codes[position]:
            codes[position, : len(values)] = values
        for level in range(1, len(column.levels)):
            x[:, start + level - 1] = codes[position].reshape(n_blocks, block) == level
        if not column.levels:
            centre[start] = (weight * values).sum() / n
            values = values - centre[start]
            scale[start] = np.sqrt((weight * values**2).sum() / (n - 1))
            x[:, start] = blocked(values / scale[start])
            extent[start] = np.abs(values).max() / scale[start]
            is_count[start] = FAMILIES[column.family].count

    response, constant = first[:-1].copy(), np.zeros(len(nodes))
    mergeable = np.ones(len(nodes), np.int64)
    tallies = [np.zeros((2, 0))] * len(nodes)
    for position, node in enumerate(np.flatnonzero(counts).tolist()):
        values = columns[node].values[rows]
        offset = data.offsets.get(nodes[node], np.zeros(data.n_stored))[rows]
        lines, constant[node] = count_response(values, offset, weight)
        response[node] = n_columns + 3 * position
        for line in range(3):
            x[:, response[node] + line] = blocked(lines[line])
        mergeable[node] = not lines[2].any() and values.max() <= LARGE_COUNT
        if columns[node].family == "negative_binomial":
            distinct, which = np.unique(values, return_inverse=True)
            tallies[node] = np.array([distinct, np.bincount(which, weight)])

    weight = blocked(weight)
    return Design(
        x=x,
        weight=weight,
        n=float(n),
        first=first,
        kind=np.array([KIND[column.family] for column in columns[: len(nodes)]]),
        response=response,
        constant=constant,
        centre=centre,
        scale=scale,
        extent=extent,
        is_count=is_count,
        root=_root(x, weight, n_columns),
        codes=codes,
        n_codes=n_codes,
        mergeable=mergeable,
        tally=np.concatenate(tallies, axis=1),
        tally_first=np.cumsum([0, *(tally.shape[1] for tally in tallies)]),
    )


@kernel
def columns_of(design: Design, parents: Ints) -> Ints:
    """The design columns of a model: the intercept, the adjustment variables, the parents."""
    first = design.first
    size = first[0]
    for parent in parents:
        size += first[parent + 1] - first[parent] if parent >= 0 else 0
    columns = np.empty(size, np.int32)
    for size in range(first[0]):
        columns[size] = size
    for parent in parents:
        if parent >= 0:
            for column in range(first[parent], first[parent + 1]):
                size += 1
                columns[size] = column
    return columns


def _refuse_oversize(n_columns: int, n_lines: int, n_rows: int) -> None:
    if n_columns > MAX_COLUMNS or 8 * n_lines * n_rows > MAX_BYTES:
        raise InputError(
            f"The regressions would need {n_columns:,} columns of {n_rows:,} rows, and the limits "
            f"are {MAX_COLUMNS:,} columns and {MAX_BYTES / 1e9:.0f} GB. Leave variables out, merge "
            "levels, or use a sample of the rows."
        )


def _code_range(column: Column) -> int:
    if FAMILIES[column.family].count and column.values.max() < _MAX_CODE:
        return int(column.values.max()) + 1
    return len(column.levels)


def _distinct_rows(
    data: Dataset, columns: Sequence[Column], n_codes: Ints
) -> tuple[Ints | slice, Floats]:
    """One of each repeated row, with their total weight, where all the variables are discrete."""
    if data.offsets or not 0 < n_codes.prod(dtype=float) < 2**53:
        return slice(None), data.row_weights
    key = np.zeros(data.n_stored)
    for column, size in zip(columns, n_codes, strict=True):
        key = key * size + column.values
    distinct, which = np.unique(key, return_inverse=True)
    rows = np.empty(len(distinct), np.intp)
    rows[which] = np.arange(len(which))
    return rows, np.bincount(which, data.row_weights).astype(float)


@kernel
def _root(x: Floats, weight: Floats, n_columns: int) -> Floats:
    root = np.zeros((n_columns, n_columns))
    block = np.empty((n_columns, x.shape[2]))
    for b in range(len(x)):
        for i in range(x.shape[2]):
            block[0, i] = np.sqrt(weight[b, i])
        for j in range(1, n_columns):
            for i in range(x.shape[2]):
                block[j, i] = block[0, i] * x[b, j, i]
        absorb_rows(root, block)
    return root
