"""Fitting one node, by whichever estimator was asked for and the data allow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bnengine.arrays import Bools, Floats
from bnengine.data.dataset import Dataset
from bnengine.errors import InputError, listing
from bnengine.families import family_named
from bnengine.families.categorical import Matched
from bnengine.models.base import FAILED, PERFECT, SEPARATED
from bnengine.models.estimation import sandwich
from bnengine.models.estimation.basis import Basis, design_matrix, entangled
from bnengine.models.estimation.fitted_node import FittedNode
from bnengine.models.estimation.node_model import NodeModel
from bnengine.models.glm.estimates import Estimates, estimate
from bnengine.models.random_effects.estimates import estimate_clustered
from bnengine.terms import Spline, Term
from bnengine.work import Progress, silent

_LOST = 100.0
"""Where no linear programme decides, a standard error of this for one SD marks separation."""


def fit_node(
    data: Dataset, node: str, terms: Sequence[Term], estimator: str, progress: Progress = silent
) -> FittedNode:
    """Unless "ml" or "bayes" is insisted on, a separated node gets Firth's estimates.

    The data are one of the node's `pieces`, with no gap in its model.
    """
    family = family_named(data.columns[node].family)
    problem = _Estimation(data, node, terms, progress)
    separated = problem.separated.any()
    if estimator == "bayes" and (family.bayes_with_clusters or not data.group):
        fit = problem.fitted(_estimate(data, node, terms, "bayes"), "bayes")
    elif (separated and estimator != "ml") or (estimator == "firth" and family.categorical):
        fit = problem.by_firth()
    else:
        fit = problem.by_likelihood()
    if family.least_squares and not data.group:
        fit = replace(fit, df=data.n_rows - int(problem.kept.sum()))
    if data.relative_weights is None and data.units is None:
        return fit
    return sandwich.allowing_for_sampling(fit, data, problem.design)


def _estimate(data: Dataset, node: str, terms: Sequence[Term], estimator: str) -> Estimates:
    if data.group:
        return estimate_clustered(data, node, terms, bayes=estimator == "bayes")
    return estimate(data, node, terms, estimator)


@dataclass
class _Estimation:
    """What the ordinary fit, without clusters, shows about a model, and the ways on from there."""

    data: Dataset
    node: str
    terms: Sequence[Term]
    progress: Progress

    def __post_init__(self) -> None:
        self.column = self.data.columns[self.node]
        self.family = family_named(self.column.family)
        self.parents = tuple(dict.fromkeys(name for term in self.terms for name in term.variables))
        self.ordinary = estimate(self.data, self.node, self.terms, "ml")
        self.kept: Bools = ~np.isnan(self.ordinary.coefficients[0])
        too_few = self.kept.sum() * len(self.ordinary.coefficients) >= self.data.n_rows
        if too_few or self.ordinary.flags & PERFECT:
            reason = "there are no more rows than parameters" if too_few else "the fit is perfect"
            raise InputError(
                f'"{self.node}" cannot be fitted on {listing(self.parents) or "these rows"}: '
                f"{reason}. Remove an arc into it, or leave a variable out."
            )

    @cached_property
    def design(self) -> Floats:
        return design_matrix(self.data, self.terms)

    @cached_property
    def separated(self) -> Bools:
        """Where Newton's method ends with a short step, the maximum is known to exist."""
        found = np.zeros(self.ordinary.coefficients.shape, bool)
        if not self.ordinary.flags & (SEPARATED | FAILED):
            return found
        if self.family.margins(self.data.response(self.node)) is None:
            errors = np.sqrt(np.abs(np.diag(self.ordinary.covariance)[: found.size]))
            found[0] = (
                errors * np.maximum(self.design.std(axis=0), np.arange(found.size) == 0) > _LOST
            )
        else:
            from bnengine.models.estimation.separation import diverging  # Slow to import.

            basis = Basis.of(self.design[:, self.kept])
            found[:, self.kept] = diverging(self.column, basis, self.progress)
        return found

    def by_likelihood(self) -> FittedNode:
        data = self.data
        found = _estimate(data, self.node, self.terms, "ml") if data.group else self.ordinary
        fit = self.fitted(found, "ml")
        if self.separated.any():
            finite = np.ones(len(fit.covariance), bool)
            finite[: self.separated.size] = ~self.separated.ravel()
            return replace(fit, covariance=fit.covariance * np.outer(finite, finite))
        if self.family.expected_information and not data.group:
            return sandwich.with_expected_information(fit, data, self.design, self.kept)
        return fit

    def by_firth(self) -> FittedNode:
        """A model with no penalty of its own takes that of the nearest one that has."""
        data, node, simpler = self.data, self.node, self.family.firth_family
        assert simpler is not None
        if simpler == self.family.name and not data.group:
            return self.fitted(estimate(data, node, self.terms, "firth"), "firth")
        plain = data.replace(columns=data.columns | {node: replace(self.column, family=simpler)})
        fit = self.fitted(estimate(plain, node, self.terms, "firth"), "firth", simpler)
        padded = sandwich.with_firth_rows(fit, data, self.design)
        return self.fitted(_estimate(padded, node, self.terms, "ml"), "padded")

    def fitted(self, found: Estimates, method: str, family: str | None = None) -> FittedNode:
        node, shape = self.node, found.coefficients.shape
        if found.flags & PERFECT:
            raise InputError(
                f'"{node}" does not vary within the clusters of "{self.data.group}", given its '
                "parents. Make it an adjustment variable, or leave it out."
            )
        free = np.flatnonzero(self.kept & ~self.separated)
        if not np.isfinite(found.covariance[np.ix_(free, free)]).all():
            raise InputError(
                f'The solver failed for "{node}" on {listing(self.parents) or "these rows"}. '
                "Try another estimator, or remove an arc into it."
            )
        model = NodeModel(
            family or self.family.name,
            self.column.levels,
            self.parents,
            np.nan_to_num(found.coefficients),
            found.ancillary,
            0.0 if found.group_sd is None else found.group_sd,
            tuple(self.terms),
        )
        collinear = ~self.kept if self.kept.all() else entangled(self._compared(), self.kept)
        # Clusters that predict a node perfectly leave their variance with no finite estimate.
        runaway = self.data.group and found.flags & SEPARATED and not self.separated.any()
        return FittedNode(
            node,
            self._completed(model),
            np.nan_to_num(found.covariance),
            method,
            np.broadcast_to(collinear, shape),
            self.separated,
            converged=not (found.flags & FAILED or runaway),
            group_effects=found.group_effects,
        )

    def _compared(self) -> Floats:
        """The design as the likelihood sees it. Within matched sets only differences count."""
        if self.family.name != Matched.name or self.data.sets is None:
            return self.design
        _, first, which = np.unique(self.data.sets, return_index=True, return_inverse=True)
        return np.column_stack(
            [self.design[:, 0], (self.design - self.design[first[which]])[:, 1:]]
        )

    def _completed(self, model: NodeModel) -> NodeModel:
        """With what simulation needs beyond the coefficients."""
        data, columns = self.data, self.data.columns
        curved = [term.name for term in self.terms if isinstance(term, Spline)]
        ranges = {
            name: (float(columns[name].values.min()), float(columns[name].values.max()))
            for name in self.parents
            if name in curved or family_named(columns[name].family).count
        }
        model = replace(model, ranges=ranges)
        if not (self.family.followed_up or (self.family.count and ranges)):
            return model
        eta = model.predictors(columns, np.zeros((data.n_stored, 1)))
        ancillary = self.family.after_fit(
            data.response(self.node), eta, data.row_weights, model.others
        )
        ceiling = float(eta.max()) + np.log(2) if self.family.count else np.inf
        return replace(model, ancillary=ancillary, ceiling=ceiling)
