"""A curved effect over the range of its parent, with its band."""

import numpy as np
import pandas as pd

from bnengine.errors import InputError, require_type
from bnengine.inference.direct.comparisons import is_multiplied, typical
from bnengine.inference.direct.rows import LIMITS, outcome_words
from bnengine.inference.direct.units import Scale, percentiles
from bnengine.inference.fit import FittedNetwork
from bnengine.terms import Spline

COLUMNS = ["node", "outcome", "parent", "x", "reference", "measure", *LIMITS]
_POINTS = 41
_FEWEST_BEYOND = 5


def effect_curve(fitted: FittedNetwork, parent: str, node: str) -> pd.DataFrame:
    """The direct effect of a numeric parent at each of its values, against its median.

    Args:
        fitted: from `fit_network`.
        parent, node: the ends of one of its arcs. The effect need not be curved.

    Returns:
        node, outcome, parent, x, reference, measure, effect, lower and upper. `x` is in the user's
        units, and leaves out the ends of the range, where few people are.

    Raises:
        InputError: if there is no such arc, or the parent has levels.
    """
    require_type(fitted, FittedNetwork, "the result of `fit_network`")
    data = fitted.data
    if (parent, node) not in fitted.network.arcs or data.columns[parent].levels:
        raise InputError(f'A curve needs an arc from a number, and "{parent}" → "{node}" is none.')
    fit, scale, multiplied = fitted.fits[node], Scale.of(data, parent), is_multiplied(data, parent)
    tail = min(max(0.02, _FEWEST_BEYOND / len(data.columns[parent].observed)), 0.25)
    low, middle, high = percentiles(
        data, parent, [tail, 0.5, 1 - tail], 0 if multiplied else -np.inf
    )
    by_factor = (multiplied or scale.logged) and low > 0
    x = (np.geomspace if by_factor else np.linspace)(low, high, _POINTS)
    partners = {
        name for term in fit.model.terms if parent in term.variables for name in term.variables
    }
    held = {name: np.full(_POINTS, typical(data, name)) for name in partners}
    median, each = (held | {parent: scale.to_model(v)} for v in (np.full(_POINTS, middle), x))
    found, tables = fit.contrast(median, each), []
    labels = fit.family.predictor_labels(fit.model.levels)
    for a, measure in enumerate(fit.family.predictor_measures(data.response(node))):
        on_link = np.array([found.estimate[a], found.lower[a], found.upper[a]])
        with np.errstate(over="ignore"):
            limits = np.exp(on_link) if measure.is_ratio else on_link
        cells = node, outcome_words(data, fit, labels[a]), parent, x, middle, measure.name, *limits
        tables.append(pd.DataFrame(dict(zip(COLUMNS, cells, strict=True))))
    return pd.concat(tables, ignore_index=True)


def effect_curves(fitted: FittedNetwork) -> pd.DataFrame:
    """Those of all the arcs that are curved, in one table."""
    curves = [
        effect_curve(fitted, term.name, node)
        for node in fitted.data.nodes
        for term in fitted.fits[node].model.terms
        if isinstance(term, Spline) and term.name in fitted.data.nodes
    ]
    return pd.concat(curves, ignore_index=True) if curves else pd.DataFrame(columns=COLUMNS)
