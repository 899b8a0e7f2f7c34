"""How well each node's model fits. Residuals are rows of the data: keep them out of reports."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtri

from bnengine.arrays import Floats
from bnengine.families import FAMILIES
from bnengine.inference.coefficients import METHODS
from bnengine.inference.fit import FittedNetwork
from bnengine.models.estimation.fitted_node import CONFIDENCE

MAX_POINTS = 2000
_GROUPS = 10
_ANCILLARIES = [one.ancillary_name for one in FAMILIES.values() if one.ancillary_name]


def diagnostics(fitted: FittedNetwork) -> pd.DataFrame:
    """By node: family, method, converged, remarks, and whichever of these apply to it.

    dispersion: a count's Pearson statistic over its degrees of freedom, near 1 if the family fits.
    overdispersed: whether it is well above 1, and by more than chance.
    events_per_term: rows in a category's rarest level, for each term but the intercept.
    residual_sd, theta: of a Gaussian and of a negative binomial.
    cluster_sd: the largest standard deviation of the node's random intercepts.
    """
    nodes = fitted.data.nodes
    return pd.DataFrame([_diagnose(fitted, node) for node in nodes], pd.Index(nodes, name="node"))


def residuals(fitted: FittedNetwork, node: str) -> pd.DataFrame:
    """Pearson residuals against fitted values. Of many rows, a sample and the most extreme."""
    mean = fitted.fits[node].predict(fitted.data)
    pearson, shown = _pearson(fitted, node), np.arange(len(mean))
    if len(shown) > MAX_POINTS:
        sample = np.random.default_rng(0).choice(shown, MAX_POINTS - 20, replace=False)
        shown = np.union1d(sample, np.argpartition(np.abs(pearson), -20)[-20:])
    return pd.DataFrame({"fitted": mean[shown, 0], "residual": pearson[shown]})


def calibration(fitted: FittedNetwork, node: str) -> pd.DataFrame:
    """Predicted against observed shares of each level, in up to ten groups of like risk.

    The limits are Wilson's, on the groups' effective sizes.
    """
    data, mean = fitted.data, fitted.fits[node].predict(fitted.data)
    weights, column = data.row_weights, data.columns[node]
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


def _diagnose(fitted: FittedNetwork, node: str) -> dict[str, object]:
    data, fit = fitted.data, fitted.fits[node]
    model, family = fit.model, FAMILIES[fit.model.family]
    terms = model.coefficients.shape[1]
    dispersion = events = np.nan
    overdispersed = False
    if family.count:
        statistic = float(data.row_weights @ _pearson(fitted, node) ** 2)
        df = max(data.n_rows - terms, 1)
        dispersion = statistic / df
        overdispersed = dispersion > 1.5 and float(chdtrc(df, statistic)) < 0.01
    if family.categorical and terms > 1:
        events = np.bincount(data.columns[node].codes, data.frequencies).min() / (terms - 1)
    advice = "look for outlying residuals"
    if family.overdispersed_family:
        advice = f"try the {FAMILIES[family.overdispersed_family].title.lower()} family"
    clusters = " Is it nearly constant within clusters?" if data.group else ""
    remarks = {
        f"The solver did not converge.{clusters}": not fit.converged,
        "Separation: the parents predict some rows perfectly.": fit.separated.any(),
        "Some parents are collinear.": fit.collinear.any(),
        f"Overdispersed: intervals are too narrow and false arcs likely; {advice}.": overdispersed,
        "Fewer than 10 events for each term: estimates are unsteady.": events < 10,
    }
    return {
        "family": family.title,
        "method": METHODS[fit.method],
        "converged": bool(fit.converged),
        "dispersion": dispersion,
        "overdispersed": overdispersed,
        "events_per_term": events,
        **{
            name: model.dispersion if name == family.ancillary_name else np.nan
            for name in _ANCILLARIES
        },
        "cluster_sd": np.max(model.group_sd) if data.group else np.nan,
        "remarks": " ".join(remark for remark, applies in remarks.items() if applies),
    }


def _pearson(fitted: FittedNetwork, node: str) -> Floats:
    data, fit = fitted.data, fitted.fits[node]
    return fit.family.pearson(fit.response(data), fit.predictors(data), fit.model.others)
