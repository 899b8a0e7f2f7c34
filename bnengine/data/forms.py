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
            forms[name] = line, *splines(line, column, frequencies)[: 1 if listed else 2]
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


def splines(
    line: Term, column: Column, frequencies: Floats | None, more: tuple[float, ...] = _MORE_KNOTS
) -> list[Spline]:
    """Natural cubic splines with knots at quantiles; fewer where the values are few or tied."""
    straight = line.columns({line.name: column.values})
    rows = ~column.missing
    if line.width > 1:  # The first column marks the rows that the last is about.
        rows &= straight[:, 0] > 0
    shares = np.concatenate([_KNOTS, more, _GRID])
    found = _quantiles(
        straight[:, -1][rows], shares, None if frequencies is None else frequencies[rows]
    )
    centre, scale = float(found.mean()), float(found.std()) or 1.0
    found = (found - centre) / scale
    few, knots, grid = (
        np.unique(found[: len(_KNOTS)]),
        np.unique(found[: -len(_GRID)]),
        found[-len(_GRID) :],
    )
    narrow, wide = _natural(few, knots), _natural(knots, knots)
    wide = wide[[knot not in few[:-2] for knot in knots[: len(wide)]]]  # The rest is in `narrow`.
    candidates = np.vstack([np.eye(2, 2 + len(knots)), narrow, wide])
    weights, kept = _orthonormal(candidates, truncated_powers(grid, knots))
    if kept[:2] != [0, 1]:
        return []
    ends = sorted({sum(number < 2 + len(narrow) for number in kept), len(kept)} - {2})
    return [Spline(line.name, line, centre, scale, knots, weights[2:end]) for end in ends]


def _natural(own: Floats, knots: Floats) -> Floats:
    """Weights on the truncated powers of `knots` that are straight beyond the last of `own`."""
    if len(own) < 3:
        return np.zeros((0, 2 + len(knots)))
    unit = np.eye(2 + len(knots))[2 + np.searchsorted(knots, own)]
    share = ((own[-1] - own[:-2]) / (own[-1] - own[-2]))[:, None]
    return np.asarray(unit[:-2] - share * unit[-2] + (share - 1) * unit[-1])


def _orthonormal(candidates: Floats, powers: Floats) -> tuple[Floats, list[int]]:
    """What each candidate adds to those before it, and the numbers of those that add anything.

    Uncorrelated columns of mean square 1 over the grid keep the solvers well conditioned.
    """
    kept = list(range(len(candidates)))
    while True:
        columns = (candidates[kept] @ powers).T / np.sqrt(powers.shape[1])
        factor = np.asarray(np.linalg.qr(columns, mode="r"))
        new = np.abs(factor.diagonal()) > _DEPENDENT * np.linalg.norm(factor, axis=0)
        if new.all():
            factor *= np.sign(factor.diagonal())[:, None]
            return np.linalg.solve(factor.T, candidates[kept]), kept
        del kept[new.argmin()]


def _quantiles(values: Floats, shares: Floats, frequencies: Floats | None) -> Floats:
    """As R gives them for the repeated rows."""
    if frequencies is None:
        values, (rest, below) = np.sort(values), np.modf(shares * (len(values) - 1))
        lower, upper = (values.take(below.astype(int) + up, mode="clip") for up in (0, 1))
        return np.asarray(lower + rest * (upper - lower))
    order = np.argsort(values)
    ends = frequencies[order].cumsum()
    places = np.column_stack([ends - frequencies[order], ends - 1]).ravel()
    return np.asarray(np.interp(shares * (ends[-1] - 1), places, values[order].repeat(2)))
