"""The terms by which a set of variables is adjusted for."""

from collections.abc import Collection, Sequence

import numpy as np

from bnengine.arrays import Floats
from bnengine.data.dataset import Dataset
from bnengine.data.forms import splines
from bnengine.families import family_named
from bnengine.models.estimation.basis import design_matrix
from bnengine.terms import Term

_ROWS_FOR_A_COLUMN = 5
_AIC = 2.0
_FOR_THE_EXPOSURE = 3.5
"""A curve that chance has widened is chosen for its error, and covers too seldom."""
_EXPOSURE_KNOTS = (0.01, 0.2, 0.5, 0.8, 0.99)
"""Beside the usual four. They reach past both ends of the doses that are reported."""


def adjusting_terms(
    data: Dataset, ends: Sequence[str], names: Sequence[str], first: Collection[str]
) -> list[Term]:
    """The exposure's, and as many of `names` as the rows can bear, `first` ones and strong
    confounders before the rest.

    A covariate takes a wider form if AIC pays for it in the regression of either of the `ends`,
    the exposure and the outcome: an idle curve costs little, and a missing one is bias. For that
    reason the exposure is curved from the start.
    """
    forms, root = data.forms.by_variable, np.sqrt(data.row_weights)[:, None]
    responses = [_response(data, name) * root for name in ends]
    room = _effective_rows(data, ends) / _ROWS_FOR_A_COLUMN
    chosen = {name: forms[name][int(name in data.forms.curved)] for name in names}
    if sum(term.width for term in chosen.values()) > room:
        bias = {
            name: np.prod([_explained(y, design_matrix(data, [term]) * root) for y in responses])
            for name, term in chosen.items()
        }
        ranked, used = (
            sorted(names, key=lambda name: (name not in first, -round(bias[name], 12), name)),
            0,
        )
        for name in ranked:
            used += chosen[name].width
            if used > room and name not in first:
                del chosen[name]
    room -= sum(term.width for term in chosen.values())
    for _ in range(2):
        wider = {
            name: forms[name][step + 1]
            for name, term in chosen.items()
            if (step := forms[name].index(term)) + 1 < len(forms[name])
        }
        gains = _gains(data, root, responses, forms[ends[0]][0], chosen, wider) if wider else {}
        for name in sorted(gains, key=lambda name: (-round(gains[name], 6), name)):
            if gains[name] > 0 and (extra := wider[name].width - chosen[name].width) <= room:
                chosen[name], room = wider[name], room - extra
    *_, own = forms[ends[0]][:2]
    if len(forms[ends[0]]) > 2:
        *_, widest = splines(
            forms[ends[0]][0], data.columns[ends[0]], data.frequencies, _EXPOSURE_KNOTS
        )
        around = chosen | {ends[0]: own}
        gain = _gains(data, root, responses[1:], None, around, {ends[0]: widest})[ends[0]]
        gain -= (_FOR_THE_EXPOSURE - _AIC) * (widest.width - own.width)
        own = widest if gain > 0 and widest.width <= room else own
    return [own, *chosen.values()]


def _effective_rows(data: Dataset, ends: Sequence[str]) -> float:
    """A variable with a rare value tells little more than twice the rows that have it."""
    sizes = [float(data.n_rows)]
    for name in ends:
        column = data.columns[name]
        if column.levels or column.times is not None:
            counts = np.bincount(column.codes, data.frequencies, 2)
            sizes.append(
                2 * (counts[1] if column.times is not None else counts.sum() - counts.max())
            )
    return min(sizes)


def _response(data: Dataset, name: str) -> Floats:
    column = data.columns[name]
    own = family_named(column.family).stand_in(data.response(name), data.row_weights)
    values = column.design() if own is None else own[:, :1]
    return np.asarray(values - np.average(values, axis=0, weights=data.row_weights))


def _explained(y: Floats, design: Floats) -> float:
    basis = orthonormal(design)
    return float(((basis.T @ y) ** 2).sum() / max((y**2).sum(), 1e-300))


def _gains(
    data: Dataset,
    root: Floats,
    responses: list[Floats],
    exposure: Term | None,
    chosen: dict[str, Term],
    wider: dict[str, Term],
) -> dict[str, float]:
    """Each wider form's χ² beyond AIC's price, for the end that it helps most."""
    basis = orthonormal(design_matrix(data, list(chosen.values())) * root)
    residuals = [y - basis @ (basis.T @ y) for y in responses]
    if exposure:
        own = design_matrix(data, [exposure])[:, 1:] * root
        along = orthonormal(own - basis @ (basis.T @ own))
        residuals[1] -= along @ (along.T @ residuals[1])
    spreads = [np.maximum((y**2).sum(axis=0), 1e-300) / data.n_rows for y in residuals]
    gains = {}
    for name, term in wider.items():
        extra = design_matrix(data, [term])[:, 1 + chosen[name].width :] * root
        extra = orthonormal(extra - basis @ (basis.T @ extra))
        gains[name] = max(
            float(((extra.T @ y) ** 2 / variances - _AIC).sum())
            for y, variances in zip(residuals, spreads, strict=True)
        )
    return gains


def orthonormal(columns: Floats) -> Floats:
    """Columns with the same span."""
    scaled = columns / np.maximum(np.linalg.norm(columns, axis=0), 1e-9)
    values, vectors = np.linalg.eigh(scaled.T @ scaled)
    kept = values > 1e-10
    return np.asarray(scaled @ (vectors[:, kept] / np.sqrt(values[kept])))
