"""Whether maximum-likelihood estimates exist, decided by linear programming.

A row has a margin against each outcome that it did not have: how much more a direction of the
coefficients favours what happened. A direction with no negative margin and some positive one
raises the likelihood for ever, so the coefficients that it moves have no finite estimate.
"""

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import linprog

from bnengine.arrays import Bools, Floats, Ints
from bnengine.data.column import Column
from bnengine.families import FAMILIES
from bnengine.families.base import Margins, Response
from bnengine.models.estimation.basis import Basis
from bnengine.work import Progress, silent

# Margins are of the order of 1, and the solver keeps its constraints to within 1e-10.
_ZERO = 1e-8


def diverging(response: Column, basis: Basis, progress: Progress = silent) -> Bools:
    """Which coefficients, shaped (equations, terms), have no finite estimate."""
    rules = FAMILIES[response.family].margins(Response(response.values, response.levels))
    if rules is None:
        return np.zeros((1, len(basis.to_units)), bool)
    margins = _Margins(rules, basis.design)
    tight = np.ones(margins.shape, bool)
    while (opened := margins.open_some(tight, progress)).any():
        tight &= ~opened
    if tight.all():
        return np.zeros(margins.coefficient_shape, bool)
    # The directions of divergence span those that leave every tight margin at zero.
    free = null_space(margins.gram(tight), rcond=1e-12).T.reshape(-1, *margins.coefficient_shape)
    terms = basis.to_units / np.linalg.norm(basis.to_units, axis=1, keepdims=True)
    return np.asarray(np.linalg.norm(free @ terms.T, axis=0) > 1e-6)


class _Margins:
    """The linear map from coefficients to margins, which is too large to hold as a matrix."""

    def __init__(self, rules: Margins, design: Floats) -> None:
        self.rows = design / np.linalg.norm(design, axis=1, keepdims=True)
        self.kinds, self.contrasts = rules
        self.shape = len(design), self.contrasts.shape[1]
        self.coefficient_shape = self.contrasts.shape[2], design.shape[1]
        self.members = [np.flatnonzero(self.kinds == kind) for kind in range(len(self.contrasts))]

    def open_some(self, tight: Bools, progress: Progress) -> Bools:
        """Margins among `tight` that one direction makes positive while it makes none negative.

        Few constraints bind, so they join the programme only when a solution breaks them.
        """
        gain = sum(
            (tight[rows] @ contrast).T @ self.rows[rows]
            for rows, contrast in zip(self.members, self.contrasts, strict=True)
        )
        cost = -np.ravel(gain) / max(float(np.abs(gain).max()), 1.0)
        batch = 8 * cost.size
        held = np.unique(np.random.default_rng(0).integers(tight.size, size=4 * batch))
        while True:
            progress(0, "Looking for separation")
            direction = _cheapest(cost, self._constraints(held))
            margins = self._along(direction.reshape(self.coefficient_shape)).ravel()
            broken = np.setdiff1d(np.flatnonzero(margins < -_ZERO / 10), held)
            if not broken.size:
                return tight & (margins > _ZERO).reshape(self.shape)
            # Repeated rows have equal margins, and one of them is enough.
            worst = np.unique(margins[broken], return_index=True)[1][:batch]
            held = np.concatenate([held, broken[worst]])

    def gram(self, chosen: Bools) -> Floats:
        """The cross-products of the chosen margins' constraints."""
        total = np.zeros((np.prod(self.coefficient_shape),) * 2)
        for members, contrasts in zip(self.members, self.contrasts, strict=True):
            for rival, contrast in enumerate(contrasts):
                rows = self.rows[members[chosen[members, rival]]]
                total += np.kron(np.outer(contrast, contrast), rows.T @ rows)
        return total

    def _along(self, direction: Floats) -> Floats:
        predictors, margins = self.rows @ direction.T, np.empty(self.shape)
        for rows, contrast in zip(self.members, self.contrasts, strict=True):
            margins[rows] = predictors[rows] @ contrast.T
        return margins

    def _constraints(self, flat: Ints) -> Floats:
        rows, rivals = np.unravel_index(flat, self.shape)
        products = self.contrasts[self.kinds[rows], rivals, :, None] * self.rows[rows, None]
        return np.asarray(products.reshape(len(flat), -1))


def _cheapest(cost: Floats, constraints: Floats) -> Floats:
    """The direction in the unit box that makes no constraint negative.

    Zero is one, but with nearly parallel constraints the solver can miss its finest tolerance.
    """
    for tolerance in 1e-10, 1e-9, 1e-7:
        direction = linprog(
            cost,
            A_ub=-constraints,
            b_ub=np.zeros(len(constraints)),
            bounds=(-1, 1),
            options={"primal_feasibility_tolerance": tolerance, "presolve": False},
        ).x
        if direction is not None:
            return np.asarray(direction)
    return np.zeros(len(cost))
