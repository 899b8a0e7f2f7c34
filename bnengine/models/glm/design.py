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
from bnengine.models.glm.blocks import Blocks
from bnengine.models.linalg import absorb_rows, assign, cholesky, orthogonalise
from bnengine.terms import Term
from bnengine.work import Progress, part, silent

MAX_COLUMNS = 5000
"""Of the variables themselves. With their curves there may be twice as many."""
MAX_BYTES = 8e9
_MAX_CODE = 64
_PREPARING = "Preparing the models"
_DOUBTFUL = 1e-9
"""Times the rows: with less than this share of a column new, products would blur a score's ties."""


class Design(NamedTuple):
    """Column 0 is the intercept. Then come the terms that every model has, and then the others.

    Those others are numbered. Term v is node v's own, so that a parent set is a set of terms.

    Attributes:
        x, weight, centre, scale, extent: as in `Blocks`. The lines are the design columns, then
            the response lines that are not among them.
        n: the number of rows, counting frequencies.
        first: term t has columns first[t] to first[t + 1].
        traits: by node, as numbers; `traits_of` reads them.
        response, constant, start, information: by node, its first response line and what
            `Family.prepare` gave.
        own_units: by column, 1 where the prior is on its coefficient before standardising.
        root: the weighted design's QR factor, a column to a line. It gives every cross-product,
            and keeps the digits that forming them would lose. It is slow to make, and so ends
            with the nodes' own terms if there are several nodes.
        products: the weighted cross-products of all the columns, where `root` ends early.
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
    products: Floats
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


def make_design(
    data: Dataset, layout: Layout, order: Ints | None = None, progress: Progress = silent
) -> Design:
    """Given an `order`, the rows come in it and none are merged."""
    nodes, children, further, always = layout
    numbered = [*own_terms(data, nodes), *further]
    terms = [*always, *numbered]
    bounds = np.cumsum([1, *(term.width for term in terms)])
    n_columns, first = int(bounds[-1]), bounds[len(always) :]
    columns = {name: data.columns[name] for term in terms for name in term.variables}
    rows, weight = (
        distinct_rows(data, columns) if order is None else (order, data.row_weights[order])
    )
    values = {name: column.values[rows] for name, column in columns.items()}

    traits, prepared = [Traits(NO_KERNEL)] * len(nodes), [Prepared()] * len(nodes)
    for number, node in enumerate(nodes):
        if node in children:
            progress(0.0, _PREPARING)
            family, y = family_named(columns[node].family), data.response(node, rows)
            traits[number], prepared[number] = family.traits(y), family.prepare(y, weight)
    n_lines = n_columns + sum(len(one.lines) for one in prepared if one.lines is not None)
    n_rooted = int(first[len(nodes)]) if len(nodes) > 1 else n_columns
    refuse_oversize(n_rooted, n_columns, n_lines * len(weight))

    blocks = Blocks(n_lines, weight, data.n_rows)
    own_units, anchors = np.zeros(n_columns), _anchors(data, rows, traits)
    for term, start, stop in zip(terms, bounds[:-1], bounds[1:], strict=True):
        progress(0.4 * start / n_columns, _PREPARING)
        blocks.add_term(term, values, anchors)
        own_units[start:stop] = term.prior_in_own_units
    response = first[: len(nodes)].copy()
    for number, one in enumerate(prepared):
        if one.lines is not None:
            response[number] = blocks.filled
            blocks.add(one.lines, standardise=False)
    root = _root(blocks.x, blocks.weight, n_rooted, part(progress, 0.4, 0.6))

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
        root=root,
        products=blocks.products(n_columns, part(progress, 0.6, 1))
        if n_rooted < n_columns
        else root,
        codes=codes[by_number] if always else codes,
        n_codes=n_codes[by_number],
        tally=np.concatenate([one.tally for one in prepared], axis=1),
        tally_first=np.cumsum([0, *(one.tally.shape[1] for one in prepared)]),
    )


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


@kernel
def short_lines(design: Design, columns: Ints, response: int) -> Floats:
    """Short lines with the weighted cross-products of these columns and, unless -1, one more."""
    size = len(columns) + 1 if response >= 0 else len(columns)
    wanted, last = np.empty(size, np.int32), 0
    for j in range(size):
        wanted[j] = columns[j] if j < len(columns) else response
        last = max(last, wanted[j])
    if last < len(design.root):
        lines = np.empty((size, last + 1))
        for j in range(size):
            assign(lines[j], design.root[wanted[j]])
        return lines
    lines, sound = np.zeros((size, size)), True
    for j in range(size):
        for k in range(j + 1):
            lines[j, k] = design.products[wanted[j], wanted[k]]
    cholesky(lines)
    for j in range(size):
        whole = design.products[wanted[j], wanted[j]]
        sound &= lines[j, j] ** 2 > _DOUBTFUL * min(design.n, 1e6) * whole > 0
    if not sound:
        lines[:] = 0.0
        _absorb_blocks(lines, design.x, design.weight, wanted)
    return lines


@kernel
def kept_columns(design: Design, columns: Ints, response: int) -> tuple[Ints, float]:
    """As `linalg.independent_columns`."""
    return orthogonalise(short_lines(design, columns, response), columns)


def refuse_oversize(n_rooted: int, n_columns: int, cells: int) -> None:
    if n_rooted > MAX_COLUMNS or n_columns > 2 * MAX_COLUMNS or 8 * cells > MAX_BYTES:
        raise InputError(
            f"The regressions would need {n_columns:,} columns and {8 * cells / 1e9:.1f} GB, and "
            f"the limits are {MAX_COLUMNS:,} columns, twice that with curves, and "
            f"{MAX_BYTES / 1e9:.0f} GB. Leave variables out, merge levels, do without curves, or "
            "use a sample of the rows."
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
            n_codes[position] = code_range(column)
            if n_codes[position]:
                codes[position, : len(values[term.name])] = values[term.name]
    return codes, n_codes


def code_range(column: Column) -> int:
    if family_named(column.family).count and column.observed.max() < _MAX_CODE:
        return int(column.observed.max()) + 1
    return len(column.levels)


def distinct_rows(data: Dataset, columns: dict[str, Column]) -> tuple[Ints | slice, Floats]:
    """One of each repeated row, with their total weight, where all the variables are discrete."""
    n_codes = [code_range(column) for column in columns.values()]
    if data.offsets or data.sets is not None or not 0 < math.prod(n_codes) < 2**53:
        return slice(None), data.row_weights
    key = np.zeros(data.n_stored)
    for column, size in zip(columns.values(), n_codes, strict=True):
        key = key * size + column.values
    distinct, which = np.unique(key, return_inverse=True)
    rows = np.empty(len(distinct), np.intp)
    rows[which] = np.arange(len(which))
    return rows, np.bincount(which, data.row_weights).astype(float)


def _root(x: Floats, weight: Floats, n_columns: int, progress: Progress) -> Floats:
    root, columns = np.zeros((n_columns, n_columns)), np.arange(n_columns, dtype=np.int32)
    stride = 1 + 2_000_000 // n_columns**2  # About a tenth of a second.
    for first in range(0, len(x), stride):
        progress(first / len(x), _PREPARING)
        _absorb_blocks(root, x[first : first + stride], weight[first : first + stride], columns)
    return root


@kernel
def _absorb_blocks(root: Floats, x: Floats, weight: Floats, columns: Ints) -> None:
    block = np.empty((len(columns), x.shape[2]))
    for b in range(len(x)):
        for i in range(x.shape[2]):
            block[0, i] = np.sqrt(weight[b, i])  # The first column is the intercept.
        for j in range(1, len(columns)):
            own, scale, source = block[j], block[0], x[b, columns[j]]
            for i in range(len(own)):
                own[i] = scale[i] * source[i]
        absorb_rows(root, block)
