"""Merging the rows that agree in all of a model's parents, which leaves its likelihood as it is."""

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import inner, kernel
from bnengine.models.glm.blocks import LANES
from bnengine.models.glm.design import Design, traits_of

MAX_CELLS = 4096


@kernel
def possible_cells(design: Design, child: int, parents: Ints) -> float:
    """The number of parent configurations, or 0 where rows cannot be merged."""
    cells = 1.0 if traits_of(design, child).mergeable else 0.0
    for variable in range(len(design.first) - 1, len(design.n_codes)):
        cells *= design.n_codes[variable]
    for parent in parents:
        cells *= design.n_codes[parent] if parent >= 0 else 1
    return cells


@kernel
def count_cells(design: Design, child: int, parents: Ints) -> int:
    """As `possible_cells`, but 0 also where merging would not pay."""
    cells = possible_cells(design, child, parents)
    return int(cells) if cells <= min(MAX_CELLS, design.weight.size / 2) else 0


@kernel
def merged(
    design: Design, child: int, parents: Ints, columns: Ints, cell: Ints, n_cells: int
) -> tuple[Floats, Floats]:
    """One row for each configuration seen, with its total weight and its mean response.

    Rows that differ in `cell`, which is overwritten, stay apart; the highest come first.
    """
    n_terms, block = len(design.first) - 1, design.x.shape[2]
    categorical = traits_of(design, child).log_odds
    for position in range(len(parents) + len(design.n_codes) - n_terms):
        variable = (
            parents[position] if position < len(parents) else position - len(parents) + n_terms
        )
        if variable >= 0:
            codes, size = design.codes[variable], np.uint16(design.n_codes[variable])
            for i in range(len(cell)):
                cell[i] = cell[i] * size + codes[i]

    n_sums = design.n_codes[child] if categorical else 2
    sums = np.zeros((n_cells, n_sums))
    example = np.full(n_cells, -1)
    _add_up(design, child, categorical, cell, sums, example)

    totals, seen = np.zeros(n_cells), 0
    for c in range(n_cells):
        for line in range(n_sums if categorical else 1):
            totals[c] += sums[c, line]
        if totals[c] > 0:
            seen += 1
    x = np.zeros((1, len(columns) + max(n_sums - 1, 3), (seen + LANES - 1) // LANES * LANES))
    weight = np.zeros((1, x.shape[2]))
    for c in range(n_cells):
        if totals[c] > 0:
            seen -= 1
            weight[0, seen] = totals[c]
            b, i = divmod(example[c], block)
            for j in range(len(columns)):
                x[0, j, seen] = design.x[b, columns[j], i]
            x[0, len(columns) + 2, seen] = 1.0  # The base of a count's mean.
            for line in range(1, n_sums):
                x[0, len(columns) + line - 1, seen] = sums[c, line] / totals[c]
    return x, weight


@inner
def _add_up(
    design: Design, child: int, categorical: bool, cell: Ints, sums: Floats, example: Ints
) -> None:
    """Each cell's weight by level, or its weight and weighted count, and its first row."""
    block = design.x.shape[2]
    for b in range(len(design.x)):
        cells, levels = cell[b * block :], design.codes[child][b * block :]
        weights, counts = design.weight[b], design.x[b, design.response[child]]
        for i in range(block):
            if example[cells[i]] < 0:
                example[cells[i]] = b * block + i
            if categorical:
                sums[cells[i], levels[i]] += weights[i]
            else:
                sums[cells[i], 0] += weights[i]
                sums[cells[i], 1] += weights[i] * counts[i]
