"""A node's coefficients as rows of a table, with intervals, on the scale that readers use."""

import numpy as np
import pandas as pd

from bnengine.data.dataset import Dataset
from bnengine.models.estimation.fitted_node import FittedNode
from bnengine.terms import Spline

METHODS = {
    "ml": "maximum likelihood",
    "firth": "Firth",
    "padded": "approximate Firth",
    "bayes": "Bayesian",
}

COLLINEAR = "not estimable: collinear"
INFINITE = "not estimable: separation"
SEPARATION = "separation"
UNCONVERGED = "did not converge"

CURVE = "part of a curve"
INTERCEPT = "(Intercept)"


def coefficient_table(data: Dataset, fit: FittedNode) -> pd.DataFrame:
    model, family = fit.model, fit.family
    terms = [(INTERCEPT, None), *((one.name, label) for one in model.terms for label in one.labels)]
    curved = [False, *(isinstance(one, Spline) for one in model.terms for _ in one.labels)]
    outcomes = family.predictor_labels(model.levels)
    measures = family.predictor_measures(fit.response(data))
    on_link = np.array([model.coefficients.ravel(), fit.errors, *fit.intervals()])
    on_link[:, ~fit.estimable.ravel()] = np.nan
    with np.errstate(over="ignore"):
        is_ratio = np.repeat([measure.is_ratio for measure in measures], len(terms))
        effects = np.where(is_ratio, np.exp(on_link), on_link)
    effects[:, np.tile(curved, len(outcomes))] = np.nan
    notes = {
        COLLINEAR: fit.collinear,
        INFINITE: ~fit.estimable,
        UNCONVERGED: np.full(fit.collinear.shape, not fit.converged),
        SEPARATION: fit.separated,
        CURVE: np.broadcast_to(curved, fit.collinear.shape),
    }
    labels = [(fit.node, outcome, *term) for outcome in outcomes for term in terms]
    names = [name for one in measures for name in (one.baseline, *[one.name] * (len(terms) - 1))]
    texts = zip(("node", "outcome", "parent", "level"), zip(*labels, strict=True), strict=True)
    columns = {  # In one go: adding columns one by one takes longer than a small fit.
        **{name: pd.array(cells, dtype="str") for name, cells in texts},
        "estimate": on_link[0],
        "std_error": on_link[1],
        "measure": names,
        "effect": effects[0],
        "lower": effects[2],
        "upper": effects[3],
        "method": METHODS[fit.method],
        "note": np.select(list(notes.values()), list(notes), "").ravel(),
    }
    table = pd.DataFrame(columns, copy=False)
    if data.has_gaps:
        table["missing_information"] = (
            0.0 if fit.missing_information is None else fit.missing_information
        )
    return table if all(names) else table[table["measure"] != ""]
