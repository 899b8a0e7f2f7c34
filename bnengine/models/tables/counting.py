"""Count the rows in each cell of a contingency table, in memory proportional to the rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import int64
from numba.extending import intrinsic
from numpy.typing import NDArray

from bnengine.arrays import Floats, Ints
from bnengine.compiled import kernel
from bnengine.data.column import Column
from bnengine.models.linalg import aligned

# Intersecting bit sets costs a little for each cell, and visiting rows the same for any table.
MOST_CELLS_BY_BITS = 1500
_MOST_REPEATS = 8


class Factors(NamedTuple):
    """Categorical variables, ready to count. A numeric variable has no levels.

    Row `first_level[variable] + level` of `bits` marks the rows with that level, each repeated as
    often as its weight says. It has no columns if the weights are fractional or large.
    """

    codes: Ints
    levels: Ints
    weights: Floats
    bits: NDArray[np.uint64]
    first_level: Ints
    total: float

    @classmethod
    def of(cls, columns: Sequence[Column], weights: Floats) -> "Factors":
        levels = np.array([len(column.levels) for column in columns], np.int64)
        codes = np.empty((len(columns), len(weights)), np.int32)
        for line, column in zip(codes, columns, strict=True):
            line[:] = column.values if column.levels else 0
        repeats = weights.astype(np.int64)
        if (repeats != weights).any() or weights.mean() > _MOST_REPEATS:
            repeats[:] = 0
        bits = _aligned(levels.sum(), -(-repeats.sum() // 512) * 8)
        bits[:] = 0
        first_level = levels.cumsum() - levels
        for variable in np.flatnonzero(levels):
            marked = np.repeat(codes[variable], repeats) if repeats.max() != 1 else codes[variable]
            for level in range(levels[variable]):
                packed = np.packbits(marked == level)
                bits[first_level[variable] + level].view(np.uint8)[: len(packed)] = packed
        return cls(codes, levels, weights, bits, first_level, float(weights.sum()))


@kernel
def tabulate(factors: Factors, variables: Ints) -> tuple[Floats, Ints]:
    """The count of each observed cell, and a number for its configuration of all but the last.

    The order of the cells depends on nothing but the data and `variables`, which is not empty.
    """
    cells = 1.0
    for variable in variables:
        cells *= factors.levels[variable]
    if factors.bits.shape[1] and cells <= MOST_CELLS_BY_BITS:
        counts, keys = _tabulate_bits(factors, variables, int(cells))
        for cell in range(len(keys)):
            keys[cell] //= factors.levels[variables[-1]]
        return counts, keys
    rows, keys = configurations(factors, variables)
    counts = np.zeros(len(keys))
    for row in range(len(rows)):
        counts[np.uint64(rows[row])] += factors.weights[row]
    seen = 0
    for cell in range(len(keys)):
        if counts[cell] > 0:
            counts[seen], keys[seen] = counts[cell], keys[cell] // factors.levels[variables[-1]]
            seen += 1
    return counts[:seen], keys[:seen]


@kernel
def whole_table(factors: Factors, variables: Ints) -> Floats:
    """The count of every cell, seen or not, with the last variable changing fastest."""
    cells = 1
    for variable in variables:
        cells *= factors.levels[variable]
    table = np.zeros(cells)
    if factors.bits.shape[1] and cells <= MOST_CELLS_BY_BITS:
        counts, keys = _tabulate_bits(factors, variables, cells)
    else:
        counts, keys = factors.weights, np.zeros(len(factors.weights), np.int64)
        for variable in variables:
            for row in range(len(keys)):
                keys[row] = keys[row] * factors.levels[variable] + factors.codes[variable, row]
    for position, key in enumerate(keys):
        table[key] += counts[position]
    return table


@kernel
def configurations(factors: Factors, variables: Ints) -> tuple[Ints, Ints]:
    """Number each row's configuration, using no more numbers than there are rows.

    Each number has a key: that of the variables before the last, times its levels, plus its level.
    """
    rows = np.zeros(factors.codes.shape[1], np.int64)
    keys: Ints = np.zeros(1, np.int64)
    for variable in variables:
        levels = factors.levels[variable]
        for row in range(len(rows)):
            rows[row] = rows[row] * levels + factors.codes[variable, row]
        size = len(keys) * levels
        keys = np.arange(size) if size <= len(rows) else _renumber(rows)
    return rows, keys


@kernel
def _renumber(rows: Ints) -> Ints:
    """Replace the values by 0, 1, ... in order of appearance, and return what those stand for."""
    shift = 63
    while 1 << (64 - shift) < 2 * len(rows):
        shift -= 1
    slots = np.zeros(1 << (64 - shift), np.int64)
    keys = np.zeros(len(rows), np.int64)
    seen = 0
    for row in range(len(rows)):
        # Fibonacci hashing, with linear probing.
        slot = np.int64(np.uint64(rows[row]) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(shift))
        while slots[slot] and keys[slots[slot] - 1] != rows[row]:
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot]:
            keys[seen] = rows[row]
            seen += 1
            slots[slot] = seen
        rows[row] = slots[slot] - 1
    return keys[:seen]


@kernel
def _tabulate_bits(factors: Factors, variables: Ints, cells: int) -> tuple[Floats, Ints]:
    """The count of each observed cell, and its place in the whole table.

    It walks the tree of configurations depth first, and leaves a branch as soon as it is empty.
    """
    bits, last = factors.bits, len(variables) - 1
    counts, keys = np.empty(cells), np.empty(cells, np.int64)
    # At each depth: the rows that match the levels above, how many of them no level has claimed
    # yet, and the next level to try.
    matching = _aligned(last + 1, bits.shape[1])
    unclaimed, next_level = np.empty(last + 1, np.int64), np.empty(last + 1, np.int64)
    for word in range(bits.shape[1]):
        matching[0, word] = ~np.uint64(0)
    unclaimed[0], next_level[0] = int(factors.total), 0
    depth = seen = 0
    while depth >= 0:
        if unclaimed[depth] == 0:
            depth -= 1
            continue
        marks = factors.first_level[variables[depth]] + next_level[depth]
        next_level[depth] += 1
        count = 0
        if depth < last:
            for word in range(bits.shape[1]):
                both = matching[depth, word] & bits[marks, word]
                matching[depth + 1, word] = both
                count += _count_ones(both)
            unclaimed[depth] -= count
            depth += 1
            unclaimed[depth], next_level[depth] = count, 0
            continue
        if next_level[depth] == factors.levels[variables[depth]]:
            count = unclaimed[depth]
        else:
            for word in range(bits.shape[1]):
                count += _count_ones(matching[depth, word] & bits[marks, word])
        unclaimed[depth] -= count
        if count:
            counts[seen], keys[seen] = count, 0
            for above in range(last + 1):
                keys[seen] = keys[seen] * factors.levels[variables[above]] + next_level[above] - 1
            seen += 1
    return counts[:seen], keys[:seen]


@kernel
def _aligned(lines: int, words: int) -> NDArray[np.uint64]:
    """Room for bit sets that start on cache lines, which makes counting a fifth faster."""
    return aligned(lines * words).view(np.uint64).reshape(lines, words)


@intrinsic  # type: ignore[untyped-decorator]
def _count_ones(typing_context: Any, word: Any) -> Any:
    return int64(word), lambda context, builder, signature, words: builder.ctpop(words[0])
