"""A categorical node with a full probability table: its likelihood, or a Dirichlet marginal."""

import math

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import kernel
from bnengine.data.dataset import Dataset
from bnengine.models.base import (
    BOUNDED,
    NOT_ALLOWED,
    TOO_FEW_ROWS,
    UNOBSERVED,
    Batch,
    Fits,
    Model,
    flag_if,
)
from bnengine.models.tables.counting import MOST_CELLS_BY_BITS, Factors, tabulate

# What the imaginary sample of a Dirichlet prior is spread over.
ALL_CELLS, OBSERVED_CELLS, EACH_CELL = range(3)
_MOST_REMEMBERED = 1 << 21


class Tabulated(Model):
    """What the table models share. Adjustment variables follow the nodes, as parents of all."""

    def __init__(self, data: Dataset) -> None:
        self.columns = [data.columns[name] for name in (*sorted(data.nodes), *data.adjust)]
        self.factors = Factors.of(self.columns, data.row_weights)
        self.adjusters = np.arange(len(data.nodes), len(self.columns), dtype=np.int32)

    def with_adjusters(self, parents: Ints) -> Ints:
        """Still ascending, but with the padding in the middle."""
        if not len(self.adjusters):
            return parents
        return np.hstack([parents, np.tile(self.adjusters, (len(parents), 1))])

    def cost(self, children: Ints, parents: Ints) -> Floats:
        levels = np.append(np.maximum(self.factors.levels, 1.0), 1.0)
        cells = levels[children] * levels[self.with_adjusters(parents)].prod(axis=1)
        words, rows = self.factors.bits.shape[1], len(self.factors.weights)
        by_bits = (cells <= MOST_CELLS_BY_BITS) & (words > 0)
        counting = np.where(by_bits, 1e-10 * cells * words, 2e-9 * rows)
        return np.asarray(5e-7 + counting + 1e-8 * np.minimum(cells, rows))


class TableModel(Tabulated):
    """The log-likelihood is Σ n log n over the cells of the family, less the same of the parents.

    Each sum belongs to a set of variables, whichever is the child, so it is counted once and
    remembered. This also makes equivalent networks tie to the last digit.
    """

    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        variables = len(self.factors.levels)
        sizes = range(min(variables, _MOST_REMEMBERED.bit_length()) + 1)
        self._choose = np.ones((variables + 1, len(sizes)))
        for size in sizes[1:]:
            self._choose[:, size] = np.append(0, self._choose[:-1, size - 1].cumsum())
        self._sums = np.zeros((min(2**variables, _MOST_REMEMBERED), 2))

    def fit(self, batch: Batch) -> Fits:
        fits = Fits.zeros(len(batch.children))
        sets = batch.children, self.with_adjusters(batch.parents)
        memory = self._choose, self._sums
        _fit_tables(self.factors, *sets, batch.floor, batch.price, *memory, fits)
        return fits

    def cost(self, children: Ints, parents: Ints) -> Floats:
        sharing = 1 + (parents >= 0).sum(axis=1)
        return np.asarray(2e-7 + super().cost(children, parents) / sharing)


class DirichletModel(Tabulated):
    """For each configuration, the mean marginal likelihood over the imaginary sample `sizes`."""

    def __init__(self, data: Dataset, spread: int, sizes: tuple[float, ...]) -> None:
        super().__init__(data)
        self._spread, self._sizes = spread, np.array(sizes, float)

    def fit(self, batch: Batch) -> Fits:
        fits = Fits.zeros(len(batch.children))
        parents = self.with_adjusters(batch.parents)
        _fit_dirichlet(self.factors, batch.children, parents, self._spread, self._sizes, fits)
        return fits


@kernel
def _gather(factors: Factors, parents: Ints, index: int, into: Ints) -> tuple[int, float]:
    """Copy a set's parents without the padding; return their number and their configurations'."""
    size, possible = 0, 1.0
    for position in range(parents.shape[1]):
        if parents[index, position] >= 0:
            into[size] = parents[index, position]
            possible *= factors.levels[into[size]]
            size += 1
    return size, possible


@kernel
def _fit_tables(
    factors: Factors,
    children: Ints,
    parents: Ints,
    floor: Floats,
    price: Floats,
    choose: Floats,
    sums: Floats,
    fits: Fits,
) -> None:
    family = np.empty(parents.shape[1] + 1, np.int64)
    rows = round(factors.total)
    for index, child in enumerate(children):
        if not factors.levels[child]:
            continue
        size, possible = _gather(factors, parents, index, family)
        fits.df[index] = possible * (factors.levels[child] - 1)
        if possible == 0:  # A numeric parent.
            fits.flags[index] = NOT_ALLOWED
        elif fits.df[index] >= rows:
            fits.flags[index] = TOO_FEW_ROWS
        elif -price[index] * fits.df[index] < floor[index]:
            fits.flags[index] = BOUNDED
        else:
            given, observed = _sum_n_log_n(factors, family[:size], choose, sums)
            position = size
            while position and family[position - 1] > child:
                family[position] = family[position - 1]
                position -= 1
            family[position] = child
            fits.value[index] = _sum_n_log_n(factors, family[: size + 1], choose, sums)[0] - given
            fits.flags[index] = flag_if(UNOBSERVED, observed < possible)


@kernel
def _sum_n_log_n(
    factors: Factors, variables: Ints, choose: Floats, sums: Floats
) -> tuple[float, float]:
    """Σ n log n and the number of observed cells, kept by the rank of the set, smallest first."""
    if not len(variables):
        return factors.total * math.log(factors.total), 1.0
    rank = float(len(sums))
    if len(variables) < choose.shape[1]:
        rank = 0.0
        for position, variable in enumerate(variables):
            rank += choose[-1, position] + choose[variable, position + 1]
    place = int(min(rank, len(sums)))
    # Threads may race here, but they write equal numbers, and an unwritten one is still zero.
    if place < len(sums) and sums[place, 0] != 0 and sums[place, 1] != 0:
        return sums[place, 0], sums[place, 1]
    counts, _ = tabulate(factors, variables)
    total = 0.0
    for count in counts:
        total += count * math.log(count)
    if place < len(sums):
        sums[place, 0], sums[place, 1] = total, len(counts)
    return total, float(len(counts))


@kernel
def _fit_dirichlet(
    factors: Factors, children: Ints, parents: Ints, spread: int, sizes: Floats, fits: Fits
) -> None:
    family = np.empty(parents.shape[1] + 1, np.int64)
    for index, child in enumerate(children):
        size, possible = _gather(factors, parents, index, family)
        family[size], levels = child, factors.levels[child]
        counts, owners = tabulate(factors, family[: size + 1])
        last_owner = observed = 0
        for owner in owners:
            last_owner = max(last_owner, owner)
        totals = np.zeros(last_owner + 1)
        for cell, owner in enumerate(owners):
            if totals[owner] == 0:
                observed += 1
            totals[owner] += counts[cell]
        cells = (possible * levels, float(observed * levels), 1.0)[spread]
        marginals = np.zeros((len(sizes), len(totals)))
        for which in range(len(sizes)):
            prior = sizes[which] / cells
            of_cell, of_configuration = math.lgamma(prior), math.lgamma(prior * levels)
            for cell, owner in enumerate(owners):
                marginals[which, owner] += math.lgamma(prior + counts[cell]) - of_cell
            for owner, total in enumerate(totals):
                if total > 0:
                    marginals[which, owner] -= (
                        math.lgamma(prior * levels + total) - of_configuration
                    )
        fits.value[index] = _sum_log_means(marginals)
        fits.df[index] = possible * (levels - 1)
        fits.flags[index] = flag_if(UNOBSERVED, observed < possible)


@kernel
def _sum_log_means(logs: Floats) -> float:
    """The sum over columns of log(mean(exp(column)))."""
    total = 0.0
    for column in range(logs.shape[1]):
        largest, scaled = -np.inf, 0.0
        for row in range(len(logs)):
            largest = max(largest, logs[row, column])
        for row in range(len(logs)):
            scaled += math.exp(logs[row, column] - largest)
        total += largest + math.log(scaled / len(logs))
    return total
