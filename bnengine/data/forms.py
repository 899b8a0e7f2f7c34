"""The forms that each variable can take as a parent, and the declared interactions."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from bnengine.arrays import Floats
from bnengine.data.column import Column
from bnengine.errors import InputError, listing, require_choice
from bnengine.families import FAMILIES
from bnengine.terms import Product, Spline, Term, truncated_powers

CURVES = {
    "auto": "A number enters as a curve wherever the criterion pays for one.",
    "none": "Every number enters as a straight line.",
}
_KNOTS = (0.05, 0.35, 0.65, 0.95)
_MORE_KNOTS = (0.01, 0.15, 0.5, 0.8)
"""With these added the spline has seven columns, and still holds the one with three."""
_GRID = np.linspace(0, 1, 201)
_DEPENDENT = 1e-6

Curves = str | tuple[str, ...]


class Forms(NamedTuple):
    """Attributes:
    by_variable: each variable's forms, the simplest first. Each holds those before it.
    curved: the variables that always take their second form.
    products: each enters a model that has both of its variables.
    """

    by_variable: Mapping[str, tuple[Term, ...]]
    curved: Collection[str]
    products: tuple[Product, ...]

    @property
    def open(self) -> bool:
        """Whether the criterion has anything to choose."""
        several = {name for name, forms in self.by_variable.items() if len(forms) > 1}
        return bool(several - set(self.curved))

    def terms(self, chosen: Mapping[str, int]) -> list[Term]:
        """A model's terms, from the number of the form that each of its variables takes."""
        own = [self.by_variable[name][form] for name, form in chosen.items()]
        return own + [one for one in self.products if set(one.variables) <= chosen.keys()]


def learn_forms(
    columns: Mapping[str, Column],
    curves: Curves,
    interactions: Iterable[tuple[str, str]],
    frequencies: Floats | None,
) -> Forms:
    """Settings for a column that is not among `columns` lie dormant."""
    forms: dict[str, tuple[Term, ...]] = {}
    for name, column in columns.items():
        line, listed = column.term(name), not isinstance(curves, str) and name in curves
        if wider := FAMILIES[column.family].wider_term(name, column.levels):
            forms[name] = line, wider
        elif (listed or curves == "auto") and line.width and not column.levels:
            forms[name] = line, *_splines(line, column, frequencies)[: 1 if listed else 2]
        else:
            forms[name] = (line,)
    curved = [] if isinstance(curves, str) else [n for n in curves if len(forms.get(n, ())) > 1]
    pairs = [pair for pair in interactions if set(pair) <= forms.keys()]
    return Forms(forms, curved, tuple(Product.of(forms[a][0], forms[b][0]) for a, b in pairs))


def check_forms(
    columns: Mapping[str, Column], curves: Curves, interactions: Iterable[tuple[str, str]]
) -> None:
    if isinstance(curves, str):
        require_choice("setting for curves", curves, CURVES)
    listed = () if isinstance(curves, str) else curves
    for name in columns.keys() & {*listed, *(name for pair in interactions for name in pair)}:
        column = columns[name]
        family = FAMILIES[column.family]
        if family.followed_up:
            raise InputError(
                f'"{name}" is a time to event, which is never a parent, so it can have no curve '
                "and no interaction. Remove that setting."
            )
        if name in listed and column.levels and not family.ordered:
            raise InputError(
                f'"{name}" has the levels {listing(column.levels)}, and so cannot be curved. '
                "Take it off the list of curves."
            )


def _splines(line: Term, column: Column, frequencies: Floats | None) -> list[Spline]:
    """Natural cubic splines with knots at quantiles; fewer where the values are few or tied."""
    straight = line.columns({line.name: column.values})
    rows = ~column.missing
    if line.width > 1:  # The first column marks the rows that the last is about.
        rows &= straight[:, 0] > 0
    shares = np.concatenate([_KNOTS, _MORE_KNOTS, _GRID])
    found = _quantiles(
        straight[rows, -1], shares, None if frequencies is None else frequencies[rows]
    )
    centre, scale = float(found.mean()), float(found.std()) or 1.0
    few, more, grid = np.split((found - centre) / scale, [len(_KNOTS), -len(_GRID)])
    knots = np.unique([*few, *more])
    powers = truncated_powers(grid, knots)

    # Columns that are orthogonal over the grid keep the solvers' matrices well conditioned.
    weights, splines = _orthonormal(np.eye(2, len(powers)), np.zeros((0, len(powers))), powers), []
    for own in np.unique(few), knots:
        wider = _orthonormal(_natural(own, knots), weights, powers)
        if len(wider) > len(weights):
            weights = wider
            splines.append(Spline(line.name, line, centre, scale, knots, weights[2:]))
    return splines


def _natural(own: Floats, knots: Floats) -> Floats:
    """Weights on the truncated powers of `knots` that are straight beyond the last of `own`."""
    if len(own) < 3:
        return np.zeros((0, 2 + len(knots)))
    unit = np.eye(2 + len(knots))[2 + np.searchsorted(knots, own)]
    share = ((own[-1] - own[:-2]) / (own[-1] - own[-2]))[:, None]
    return np.asarray(unit[:-2] - share * unit[-2] + (share - 1) * unit[-1])


def _orthonormal(candidates: Floats, weights: Floats, powers: Floats) -> Floats:
    """`weights`, and what each of the `candidates` adds to them, by Gram-Schmidt."""
    for candidate in candidates:
        whole = np.linalg.norm(candidate @ powers)
        for _ in range(2):  # Twice, for the digits.
            candidate = candidate - (weights @ powers @ (candidate @ powers)) @ weights
        if (left := np.linalg.norm(candidate @ powers)) > _DEPENDENT * whole:
            weights = np.vstack([weights, candidate / left])
    return weights


def _quantiles(values: Floats, shares: Floats, frequencies: Floats | None) -> Floats:
    """As R gives them for the repeated rows."""
    if frequencies is None:
        return np.interp(shares * (len(values) - 1), np.arange(len(values)), np.sort(values))
    order = np.argsort(values)
    ends = frequencies[order].cumsum()
    places = np.column_stack([ends - frequencies[order], ends - 1]).ravel()
    return np.asarray(np.interp(shares * (ends[-1] - 1), places, values[order].repeat(2)))
