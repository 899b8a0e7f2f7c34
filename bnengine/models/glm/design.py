"""The columns of all additive models of a Dataset, laid out once for the kernels."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import kernel
from bnengine.data.column import Column
from bnengine.data.dataset import Dataset
from bnengine.errors import InputError
from bnengine.families import family_named
from bnengine.families.base import Prepared, Traits
from bnengine.families.kernels.names import NO_KERNEL
from bnengine.models.linalg import absorb_rows, aligned
from bnengine.terms import Term

BLOCK = 512
"""Rows handled at a time, so that a model's columns stay in the processor's fastest cache."""
LANES = 32
"""Blocks are padded to a multiple of this with rows of no weight, so no loop has a slow tail."""

MAX_COLUMNS = 5000
MAX_BYTES = 8e9
_MAX_CODE = 64


class Design(NamedTuple):
    """Column 0 is the intercept. Then come the terms that every model has, and then the others.

    Those others are numbered. Term v is node v's own, so that a parent set is a set of terms.

    Attributes:
        x: [block, line, row]: the design columns, then the response lines that are not among them.
        weight: [block, row].
        n: the number of rows, counting frequencies.
        first: term t has columns first[t] to first[t + 1].
        traits: by node, as numbers; `traits_of` reads them.
        response, constant, start, information: by node, its first response line and what
            `Family.prepare` gave.
        centre, scale, extent: by column; extent is the largest absolute value once standardised.
        own_units: by column, 1 where the prior is on its coefficient before standardising.
        root: the weighted design's QR factor, a column to a line. It gives every cross-product,
            and keeps the digits that forming them would lose.
        codes, n_codes: by numbered term, then by term of every model: its variable's values as
            small whole numbers, and their range, which is 0 where there are no such codes.
        tally, tally_first: the nodes' tallies, side by side.
    """

    x: Floats
    weight: Floats
    n: float
    first: Ints
    traits: Floats
    response: Ints
    constant: Floats
    start: Floats
    information: Floats
    centre: Floats
    scale: Floats
    extent: Floats
    own_units: Floats
    root: Floats
    codes: Ints
    n_codes: Ints
    tally: Floats
    tally_first: Ints


def own_terms(data: Dataset, names: Sequence[str]) -> list[Term]:
    return [data.columns[name].term(name) for name in names]


class Layout(NamedTuple):
    """What a Design holds.

    Attributes:
        nodes: their own terms are numbered first.
        children: those of them that will be fitted.
        further: terms that are numbered after the nodes' own.
        always: terms that are in every model.
    """

    nodes: Sequence[str]
    children: Collection[str]
    further: Sequence[Term] = ()
    always: Sequence[Term] = ()

    @classmethod
    def of_node(cls, node: str, terms: Sequence[Term] = ()) -> "Layout":
        return cls([node], [node], terms)


def make_design(data: Dataset, layout: Layout, order: Ints | None = None) -> Design:
    """Given an `order`, the rows come in it and none are merged."""
    nodes, children, further, always = layout
    numbered = [*own_terms(data, nodes), *further]
    terms = [*always, *numbered]
    bounds = np.cumsum([1, *(term.width for term in terms)])
    n_columns, first = int(bounds[-1]), bounds[len(always) :]
    columns = {name: data.columns[name] for term in terms for name in term.variables}
    rows, weight = (
        _distinct_rows(data, columns) if order is None else (order, data.row_weights[order])
    )
    values = {name: column.values[rows] for name, column in columns.items()}

    traits, prepared = [Traits(NO_KERNEL)] * len(nodes), [Prepared()] * len(nodes)
    for number, node in enumerate(nodes):
        if node in children:
            family, y = family_named(columns[node].family), data.response(node, rows)
            traits[number], prepared[number] = family.traits(y), family.prepare(y, weight)
    n_lines = n_columns + sum(len(one.lines) for one in prepared if one.lines is not None)
    _refuse_oversize(n_columns, n_lines, len(weight))

    blocks = _Blocks(n_lines, weight, data.n_rows)
    own_units, anchors = np.zeros(n_columns), _anchors(data, rows, traits)
    for term, start in zip(terms, bounds[:-1], strict=True):
        for line, column in enumerate(term.columns(values).T, start):
            blocks.fill(
                line, column if anchors is None else column - column[anchors], term.standardised
            )
            own_units[line] = term.prior_in_own_units
    response, line = first[: len(nodes)].copy(), n_columns
    for number, one in enumerate(prepared):
        if one.lines is not None:
            response[number] = line
            for column in one.lines:
                blocks.fill(line, column, standardise=False)
                line += 1

    codes, n_codes = _codes(terms, columns, values, blocks.weight.size)
    by_number = np.roll(np.arange(len(terms)), -len(always))
    return Design(
        x=blocks.x,
        weight=blocks.weight,
        n=float(data.n_rows),
        first=first,
        traits=np.array(traits, float),
        response=response,
        constant=np.array([one.constant for one in prepared]),
        start=_padded([one.start for one in prepared]),
        information=_padded([one.information for one in prepared]),
        centre=blocks.centre,
        scale=blocks.scale,
        extent=blocks.extent,
        own_units=own_units,
        root=_root(blocks.x, blocks.weight, n_columns),
        codes=codes[by_number] if always else codes,
        n_codes=n_codes[by_number],
        tally=np.concatenate([one.tally for one in prepared], axis=1),
        tally_first=np.cumsum([0, *(one.tally.shape[1] for one in prepared)]),
    )


class _Blocks:
    """`Design.x` while it is being filled."""

    def __init__(self, n_lines: int, weight: Floats, n: int) -> None:
        n_blocks = -(-len(weight) // BLOCK)
        block = -(-len(weight) // (n_blocks * LANES)) * LANES
        self.x = aligned(n_lines * n_blocks * block).reshape(n_blocks, n_lines, block)
        self.x[:, 0] = 1
        self.weight = aligned(n_blocks * block).reshape(n_blocks, block)
        self.weight[:] = 0
        self.weight.ravel()[: len(weight)] = weight
        self.centre, (self.scale, self.extent) = np.zeros(n_lines), np.ones((2, n_lines))
        self._rows, self._n, self._line = weight, n, np.zeros_like(self.weight)

    def fill(self, line: int, values: Floats, standardise: bool) -> None:
        if standardise:
            lowest, highest = values.min(), values.max()
            centre = lowest if lowest == highest else (self._rows * values).sum() / self._n
            values = values - centre
            scale = np.sqrt((self._rows * values**2).sum() / max(self._n - 1, 1)) or 1.0
            values /= scale
            self.centre[line], self.scale[line] = centre, scale
            self.extent[line] = max(highest - centre, centre - lowest) / scale
        self._line.ravel()[: len(values)] = values
        self.x[:, line] = self._line


@kernel
def traits_of(design: Design, child: int) -> Traits:
    own = design.traits[child]
    return Traits(
        int(own[0]),
        int(own[1]),
        int(own[2]),
        own[3],
        own[4],
        own[5] > 0,
        own[6] > 0,
        own[7] > 0,
        own[8] > 0,
        own[9] > 0,
        own[10] > 0,
        own[11] > 0,
    )


@kernel
def columns_of(design: Design, parents: Ints) -> Ints:
    """The design columns of a model: the intercept, the terms of every model, the parents'."""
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
            "levels, do without curves, or use a sample of the rows."
        )


def _anchors(data: Dataset, rows: Ints | slice, traits: Sequence[Traits]) -> Ints | None:
    """The first row of each row's matched set. Measured from it, what was matched on is zero."""
    if data.sets is None or not any(one.compares_rows for one in traits):
        return None
    _, first, which = np.unique(data.sets[rows], return_index=True, return_inverse=True)
    return first[which]


def _padded(vectors: Sequence[Floats]) -> Floats:
    table = np.zeros((len(vectors), max(map(len, vectors))))
    for row, vector in zip(table, vectors, strict=True):
        row[: len(vector)] = vector
    return table


def _codes(
    terms: Sequence[Term], columns: dict[str, Column], values: dict[str, Floats], size: int
) -> tuple[Ints, Ints]:
    """A term whose variables came earlier tells no more rows apart, and so has one code."""
    codes, n_codes = np.zeros((len(terms), size), np.uint8), np.ones(len(terms), np.int64)
    unseen = dict(columns)
    for position, term in enumerate(terms):
        if column := unseen.pop(term.name, None):
            n_codes[position] = _code_range(column)
            if n_codes[position]:
                codes[position, : len(values[term.name])] = values[term.name]
    return codes, n_codes


def _code_range(column: Column) -> int:
    if family_named(column.family).count and column.values.max() < _MAX_CODE:
        return int(column.values.max()) + 1
    return len(column.levels)


def _distinct_rows(data: Dataset, columns: dict[str, Column]) -> tuple[Ints | slice, Floats]:
    """One of each repeated row, with their total weight, where all the variables are discrete."""
    n_codes = [_code_range(column) for column in columns.values()]
    if data.offsets or data.sets is not None or not 0 < math.prod(n_codes) < 2**53:
        return slice(None), data.row_weights
    key = np.zeros(data.n_stored)
    for column, size in zip(columns.values(), n_codes, strict=True):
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
