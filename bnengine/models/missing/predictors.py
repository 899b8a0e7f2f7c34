"""What each incomplete variable is imputed from."""

from collections.abc import Mapping

import numpy as np

from bnengine.arrays import Bools, Floats, Ints
from bnengine.data.dataset import Dataset
from bnengine.families import FAMILIES
from bnengine.terms import Extension, Product, Term

_MOST_COLUMNS = 60
_ROWS_FOR_A_COLUMN = 8
_WORTH_A_CURVE = 3.0
"""As a χ² for each of its columns: more than chance, but far less than an arc needs."""
_PARTNERS = 3


class Predictors:
    """The standardised columns of all the variables, which follow their `values` as these change.

    A variable is imputed from all the others or, in a wide or short table, from those most related
    to it. Curves join where they show, and declared interactions always.
    """

    def __init__(
        self, data: Dataset, values: Mapping[str, Floats], gaps: Mapping[str, Bools]
    ) -> None:
        self._data, self._values = data, values
        forms = [data.forms.by_variable[name] for name in values]
        lines = [own[0] for own in forms]
        curves = [Extension(own[1].name, own[1], own[0].width) for own in forms if len(own) > 1]
        fixed = np.vstack([np.ones(data.n_stored), *map(_standardised, _design_lines(data))])
        self._terms: list[Term] = []
        self._places: list[slice] = []
        self._scales: list[tuple[Floats, Floats]] = []
        self._x, self._n_fixed = fixed, len(fixed)
        self._add([*lines, *curves, *data.forms.products], gaps)
        self._chosen = {}
        for name, own in gaps.items():
            ranked = self._ranked(name, ~own, len(lines))
            self._chosen[name] = self._columns(name, ranked, ~own, len(lines), gaps)

    def of(self, name: str) -> Floats:
        """A predictor to a line. A cluster-level variable gets the clusters' means.

        Matched sets add their means, since slopes within sets differ from those between them.
        """
        x, clusters = self._x[self._chosen[name]], self._data.clusters
        if name in self._data.cluster_level and clusters is not None:
            return _means(clusters, x)
        sets = self._data.sets
        return np.asarray(x) if sets is None else np.vstack([x, _means(sets, x[1:])])

    def response(self, name: str) -> Floats:
        """A number's values, on the scale on which they are predicted."""
        column = self._data.columns[name]
        if FAMILIES[column.family].least_squares or column.levels:
            return np.array(self._x[self._places[list(self._values).index(name)].start])
        return np.sqrt(self._values[name])

    def scale(self, name: str) -> tuple[Floats, Floats]:
        """A measurement's observed values on that scale and on their own, both ascending."""
        observed = ~self._data.columns[name].missing
        return np.sort(self.response(name)[observed]), np.sort(self._values[name][observed])

    def update(self, name: str, rows: Ints) -> None:
        for term, place, (centre, scale) in zip(
            self._terms, self._places, self._scales, strict=True
        ):
            if name in term.variables:
                values = {one: self._values[one][rows] for one in term.variables}
                self._x[place, rows] = np.nan_to_num((term.columns(values).T - centre) / scale)

    def _add(self, terms: list[Term], gaps: Mapping[str, Bools]) -> None:
        """Gaps begin at the mean."""
        blocks, start = [self._x], len(self._x)
        for term in terms:
            seen = np.ones(self._data.n_stored, bool)
            for name in gaps.keys() & term.variables:
                seen &= ~gaps[name]
            lines = term.columns(self._values).T
            known = lines[:, seen] if seen.any() else np.zeros((term.width, 1))
            centre, scale = known.mean(axis=1, keepdims=True), known.std(axis=1, keepdims=True)
            scale[scale == 0] = 1.0
            blocks.append(np.where(seen, (lines - centre) / scale, 0.0))
            self._terms.append(term)
            self._places.append(slice(start, start + term.width))
            self._scales.append((centre, scale))
            start += term.width
        self._x = np.vstack(blocks)

    def _ranked(self, name: str, seen: Bools, n_lines: int) -> list[int]:
        """The terms of other variables, by their χ² with this one, less any idle curves."""
        own = self._x[self._places[list(self._values).index(name)]]
        squares = ((self._x @ own.T) ** 2).mean(axis=1) / seen.sum()
        worth = {}
        for number, (term, place) in enumerate(zip(self._terms, self._places, strict=True)):
            if term.width and name not in term.variables:
                each = round(float(squares[place].mean()), 6)
                if isinstance(term, Product):
                    worth[number] = np.inf
                elif number < n_lines or each > _WORTH_A_CURVE:
                    worth[number] = each
        return sorted(worth, key=lambda number: -worth[number])

    def _columns(
        self, name: str, ranked: list[int], seen: Bools, n_lines: int, gaps: Mapping[str, Bools]
    ) -> Ints:
        # If it interacts with another variable, its relation to their children depends on that one.
        for product in self._data.forms.products:
            if name in product.variables:
                other = product.second if product.first.name == name else product.first
                lines = [self._terms[number] for number in ranked if number < n_lines]
                partners = [term for term in lines if term.name != other.name][:_PARTNERS]
                ranked = [*range(len(self._terms), len(self._terms) + len(partners)), *ranked]
                self._add([Product.of(other, term) for term in partners], gaps)
        clusters = self._data.clusters
        by_cluster = name in self._data.cluster_level and clusters is not None
        rows = len(np.unique(np.asarray(clusters)[seen])) if by_cluster else seen.sum()
        room = min(_MOST_COLUMNS, max(rows // _ROWS_FOR_A_COLUMN, 2))
        columns: list[int] = []
        for place in map(self._places.__getitem__, ranked):
            if len(columns) + place.stop - place.start <= room:
                columns += range(place.start, place.stop)
        return np.array([*range(self._n_fixed), *columns])


def _means(groups: Ints, lines: Floats) -> Floats:
    sizes = np.bincount(groups)[groups]
    return np.reshape([np.bincount(groups, one)[groups] / sizes for one in lines], lines.shape)


def _design_lines(data: Dataset) -> list[Floats]:
    """What else bears on the values: follow-up, person-time and the sampling weight."""
    lines = [data.offsets[name] for name in sorted(data.offsets)]
    for name in sorted(data.columns):
        if data.columns[name].times is not None:
            family = FAMILIES[data.columns[name].family]
            lines += list(np.transpose(family.stand_in(data.response(name), data.row_weights)))  # type: ignore[arg-type]
    return lines if data.relative_weights is None else [*lines, np.log(data.relative_weights)]


def _standardised(line: Floats) -> Floats:
    return np.asarray((line - line.mean()) / (line.std() if np.ptp(line) > 1e-9 else np.inf))
