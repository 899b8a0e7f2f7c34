"""A node's coefficients as rows of a table, with intervals, on the scale that readers use."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from bnengine.arrays import Floats
from bnengine.data.dataset import Dataset
from bnengine.models.estimation.fitted_node import FittedNode, matrix_root
from bnengine.models.glm.estimates import firth_objective
from bnengine.work import Progress

CONFIDENCE = 0.95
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

INTERCEPT = "(Intercept)"


def coefficient_table(
    data: Dataset, node: str, fit: FittedNode, progress: Progress
) -> pd.DataFrame:
    model = fit.model
    estimates, errors = model.coefficients.ravel(), np.sqrt(np.diag(fit.covariance))
    reach = float(stdtrit(fit.df, (1 + CONFIDENCE) / 2))
    limits = estimates + np.outer([-reach, reach], errors)
    if fit.method == "firth":
        limits = _profile_limits(data, node, fit, reach, progress)
    on_link = np.where(fit.estimable.ravel(), [estimates, errors, *limits], np.nan)
    measure = fit.family.measure(fit.response(data))
    with np.errstate(over="ignore"):
        effects = np.exp(on_link) if measure.is_ratio else on_link

    terms = [(INTERCEPT, None), *((one.name, label) for one in model.terms for label in one.labels)]
    outcomes = fit.family.predictor_labels(model.levels)
    labels = [(node, outcome, *term) for outcome in outcomes for term in terms]
    notes = {
        COLLINEAR: fit.collinear,
        INFINITE: ~fit.estimable,
        UNCONVERGED: np.full(fit.collinear.shape, not fit.converged),
        SEPARATION: fit.separated,
    }
    return pd.DataFrame(labels, columns=["node", "outcome", "parent", "level"], dtype="str").assign(
        estimate=on_link[0],
        std_error=on_link[1],
        measure=[measure.baseline, *[measure.name] * (len(terms) - 1)] * len(outcomes),
        effect=effects[0],
        lower=effects[2],
        upper=effects[3],
        method=METHODS[fit.method],
        note=np.select(list(notes.values()), list(notes), "").ravel(),
    )


def _profile_limits(
    data: Dataset, node: str, fit: FittedNode, reach: float, progress: Progress
) -> Floats:
    """Relative weights widen the limits as they inflate the variances, after Rao and Scott."""
    from bnengine.models.estimation.profile import profile_limit  # Slow to import.

    penalised = firth_objective(data, node, fit.model.terms)
    spread = np.sqrt(np.diag(fit.covariance))
    free = np.flatnonzero(spread > 0)
    best = fit.model.coefficients.ravel()[free]
    widening = np.broadcast_to(np.sqrt(fit.inflation), spread.shape)[free]
    root = matrix_root(fit.covariance[np.ix_(free, free)]) / widening[:, None]
    limits = np.full((2, len(spread)), np.nan)
    for term in map(int, np.flatnonzero(fit.estimable.ravel()[free])):
        for side, signed in enumerate(np.array([-reach, reach]) * widening[term]):
            progress((term + side / 2) / len(best), f'Profiling the intervals of "{node}"')
            limits[side, free[term]] = profile_limit(penalised, best, root, term, signed)
    return limits
