"""How well each node's model fits. Residuals are rows of the data: keep them out of reports."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from bnengine.data.review.remedies import Finding
from bnengine.errors import InputError
from bnengine.families import FAMILIES
from bnengine.inference.coefficients import METHODS
from bnengine.inference.direct.misfits import check_models, dispersion, own_rows
from bnengine.inference.fit import FittedNetwork
from bnengine.models.estimation.fitted_node import CONFIDENCE
from bnengine.work import Progress, silent

MAX_POINTS = 2000
_GROUPS = 10
_ANCILLARIES = {one.ancillary_name: None for one in FAMILIES.values() if one.ancillary_name}


def diagnostics(fitted: FittedNetwork, *, progress: Progress = silent) -> pd.DataFrame:
    """By node: family, method, converged, remarks, and whichever of these apply to it.

    remarks: among them the messages of `check_models`.
    dispersion: a count's Pearson statistic over its degrees of freedom, near 1 if the family fits.
    overdispersed: whether it is well above 1, and by more than chance.
    events_per_term: events, or rows in a category's rarest level, for each term but the intercept.
    residual_sd, theta: of a Gaussian and of a negative binomial.
    cluster_sd: the largest standard deviation of the node's random intercepts.
    """
    nodes, misfits = fitted.data.nodes, check_models(fitted, progress=progress)
    return pd.DataFrame(
        [_diagnose(fitted, node, misfits) for node in nodes], pd.Index(nodes, name="node")
    )


def residuals(fitted: FittedNetwork, node: str) -> pd.DataFrame:
    """Pearson residuals against fitted values. Of many rows, a sample and the most extreme."""
    fit, (rows, weights) = fitted.fits[node], own_rows(fitted.data, node)
    pearson = fit.family.pearson(fit.response(rows), fit.predictors(rows), fit.model.others)
    used = (weights > 0) & np.isfinite(pearson)
    mean, pearson, shown = fit.predict(rows)[used], pearson[used], np.arange(used.sum())
    if len(shown) > MAX_POINTS:
        sample = np.random.default_rng(0).choice(shown, MAX_POINTS - 20, replace=False)
        shown = np.union1d(sample, np.argpartition(np.abs(pearson), -20)[-20:])
    return pd.DataFrame({"fitted": mean[shown, 0], "residual": pearson[shown]})


def calibration(fitted: FittedNetwork, node: str) -> pd.DataFrame:
    """Predicted against observed shares of each level, in up to ten groups of like risk.

    The limits are Wilson's, on the groups' effective sizes.
    """
    data, weights = own_rows(fitted.data, node)
    if data.columns[node].family not in FAMILIES or not data.columns[node].levels:
        raise InputError(f'The model of "{node}" gives no probabilities of levels to calibrate.')
    mean, column = fitted.fits[node].predict(data), data.columns[node]
    if not weights.all():
        used = np.flatnonzero(weights)
        mean, column, weights, data = mean[used], column.take(used), weights[used], data.take(used)
    squares = weights * (1.0 if data.relative_weights is None else data.relative_weights)
    tables, z = [], ndtri((1 + CONFIDENCE) / 2)
    for code in FAMILIES[column.family].reported_levels(column.levels):
        risks, group = np.unique(mean[:, code].round(10), return_inverse=True)
        if len(risks) > _GROUPS:
            mass = np.bincount(group, weights)
            tenth = ((mass.cumsum() - mass / 2) / mass.sum() * _GROUPS).astype(int)
            group = np.unique(tenth, return_inverse=True)[1][group]
        total = np.bincount(group, weights)
        observed = np.bincount(group, weights * (column.values == code)) / total
        extra = z**2 * np.bincount(group, squares) / total**2
        margin = np.sqrt(extra * np.abs(observed * (1 - observed)) + extra**2 / 4)
        table = {
            "level": column.levels[code],
            "predicted": np.bincount(group, weights * mean[:, code]) / total,
            "observed": observed,
            "lower": (observed + extra / 2 - margin) / (1 + extra),
            "upper": (observed + extra / 2 + margin) / (1 + extra),
            "rows": total,
        }
        tables.append(pd.DataFrame(table))
    return pd.concat(tables, ignore_index=True)


def _diagnose(fitted: FittedNetwork, node: str, misfits: list[Finding]) -> dict[str, object]:
    data, fit = fitted.data, fitted.fits[node]
    model, family, rows = fit.model, fit.family, own_rows(data, node)[0]
    slopes, column = model.coefficients.shape[1] - 1, rows.columns[node]
    ratio, overdispersed = dispersion(data, fit) if family.count else (np.nan, False)
    events = np.nan
    if slopes and (family.categorical or family.followed_up):
        totals = np.bincount(column.codes, rows.frequencies, 2)
        if family.ordered:  # Its slopes rest on the split into low and high that is most even.
            totals = np.minimum(totals.cumsum(), totals.sum() - totals.cumsum()).max(keepdims=True)
        events = (totals[1] if family.followed_up else totals.min()) / slopes
    clusters = " Is it nearly constant within clusters?" if data.group else ""
    remarks = {
        f"The solver did not converge.{clusters}": not fit.converged,
        "Separation: the parents predict some rows perfectly.": fit.separated.any(),
        "Some parents are collinear.": fit.collinear.any(),
        **{one.message: True for one in misfits if one.columns[0] == node},
        "Fewer than 10 events for each term: estimates are unsteady.": events < 10,
    }
    return {
        "family": FAMILIES[data.families[node]].title,
        "method": METHODS[fit.method],
        "converged": bool(fit.converged),
        "dispersion": ratio,
        "overdispersed": overdispersed,
        "events_per_term": events,
        **{
            name: model.dispersion if name == family.ancillary_name else np.nan
            for name in _ANCILLARIES
        },
        "cluster_sd": np.nan if fit.group_effects is None else np.max(model.group_sd),
        "remarks": " ".join(remark for remark, applies in remarks.items() if applies),
    }
