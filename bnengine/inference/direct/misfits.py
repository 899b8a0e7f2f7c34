"""Where a fitted network's models do not fit, in words and with remedies."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import chdtrc

from bnengine.arrays import Floats
from bnengine.blas import one_thread
from bnengine.data.dataset import Dataset
from bnengine.data.editing import Editor
from bnengine.data.review.remedies import Finding, Remedy
from bnengine.errors import listing, require_type
from bnengine.families import FAMILIES
from bnengine.families.base import Response
from bnengine.families.categorical import Multinomial
from bnengine.families.continuous import Gaussian, Lognormal, TwoPart
from bnengine.independence.check import holm
from bnengine.inference.direct import checks
from bnengine.inference.direct.checks import Test, tests_of
from bnengine.inference.fit import FittedNetwork
from bnengine.models.estimation.fitted_node import FittedNode
from bnengine.models.missing.tables import completed, with_gaps
from bnengine.models.views import scope
from bnengine.terms import Spline
from bnengine.work import Progress, silent

_LEVEL = 0.05
_MATTERS = 0.004
"""The least `size` of a test that is worth a word: a large study can show any trifle."""
_STRONG_SKEW = 1.0
_UNEQUAL_SPREAD = 2.0
_OVERDISPERSED = 1.5


@one_thread()
def check_models(fitted: FittedNetwork, *, progress: Progress = silent) -> list[Finding]:
    """Test what each node's model assumes.

    The tests are of curvature that is left, omitted interactions, proportional odds and
    proportional hazards, with Holm's correction over the whole network. Residuals are checked for
    skew, unequal spread, overdispersion and excess zeros.

    Args:
        fitted: from `fit_network`.
        progress: told the share done and what is happening. Raise in it to cancel.

    Returns:
        What failed, as `review` gives its findings. The first of its `columns` is the node.

    Raises:
        InputError: if `fitted` is something else.
    """
    require_type(fitted, FittedNetwork, "the result of `fit_network`")
    data = fitted.data
    tests: list[Test] = []
    found: list[Finding] = []
    for done, node in enumerate(data.nodes):
        progress(done / len(data.nodes), f'Checking the model of "{node}"')
        fit = fitted.fits[node]
        key = check_models, node, tuple((term.name, term.labels) for term in fit.model.terms)
        if key not in data.memo:
            data.memo[key] = list(tests_of(data, fit))
        tests += data.memo[key]
        found += _of_residuals(data, fit)
    if tests:
        rejected = holm(np.array([test.p_value for test in tests])) <= _LEVEL
        failed = (
            test for test, so in zip(tests, rejected, strict=True) if so and test.size > _MATTERS
        )
        found += [_in_words(fitted, test) for test in failed]
    return sorted(found, key=lambda finding: data.nodes.index(finding.columns[0]))


def own_rows(data: Dataset, node: str) -> tuple[Dataset, Floats]:
    """The rows of a node's model, completed, with weights that are 0 where it was imputed."""
    key = own_rows, node
    if key not in data.memo:
        table = next(completed(data, 1))
        marked = with_gaps(data).columns[node].missing
        view = scope(table, node)
        imputed = marked if view.n_stored == len(marked) else np.zeros(view.n_stored, bool)
        if view is data:  # Remembering it would be a cycle.
            return view, view.row_weights
        data.memo[key] = view, view.row_weights * ~imputed
    found: tuple[Dataset, Floats] = data.memo[key]
    return found


def dispersion(data: Dataset, fit: FittedNode) -> tuple[float, bool]:
    """A count's Pearson statistic over its degrees of freedom, and whether that is too high."""
    rows, weights = own_rows(data, fit.node)
    pearson = fit.family.pearson(fit.response(rows), fit.predictors(rows), fit.model.others)
    statistic, df = float(weights @ pearson**2), max(weights.sum() - fit.model.coefficients.size, 1)
    return statistic / df, bool(statistic / df > _OVERDISPERSED and chdtrc(df, statistic) < 0.01)


def _of_residuals(data: Dataset, fit: FittedNode) -> Iterator[Finding]:
    node, family = fit.node, fit.family
    rows, weights = own_rows(data, node)
    y, eta = fit.response(rows), fit.predictors(rows)
    if family.count:
        if dispersion(data, fit)[1]:
            other = family.overdispersed_family
            advice = (
                f"try the {FAMILIES[other].title.lower()} family"
                if other
                else "look for outlying residuals"
            )
            message = f'"{node}" is overdispersed, so intervals are narrow and false arcs likely'
            yield Finding(
                "overdispersion", (node,), f"{message}; {advice}.", _as_family(node, other)
            )
            return
        expected = np.exp(family.logpdf(Response(np.zeros(len(eta))), eta, fit.model.others))
        excess, variance = (
            weights @ ((y.values == 0) - expected),
            weights**2 @ (expected * (1 - expected)),
        )
        if excess > max(4 * np.sqrt(variance), 0.05 * weights.sum()):
            other = family.overdispersed_family or TwoPart.name
            title = FAMILIES[other].title.lower()
            message = f'"{node}" has more zeros than its model allows; try the {title} family.'
            yield Finding("zeros", (node,), message, _as_family(node, other))
    elif family.ancillary_name:
        yield from _of_measurement(
            data, fit, family.pearson(y, eta, fit.model.others), eta[:, -1], weights
        )


def _of_measurement(
    data: Dataset, fit: FittedNode, residuals: Floats, fitted: Floats, weights: Floats
) -> Iterator[Finding]:
    used = np.isfinite(residuals) & (weights > 0)
    residuals, fitted, weights = residuals[used], fitted[used], weights[used]
    size, node, values = len(residuals), fit.node, data.columns[fit.node].observed
    squares = np.average(residuals**2, weights=weights)
    skewness = np.average(residuals**3, weights=weights) / squares**1.5
    low, high = np.quantile(fitted, [1 / 3, 2 / 3])
    spreads = [
        np.sqrt(np.average(residuals[own] ** 2, weights=weights[own]))
        for own in (fitted <= low, fitted >= high)
    ]
    rises = spreads[1] > spreads[0]
    if skewed := abs(skewness) > max(_STRONG_SKEW, 4 * np.sqrt(6 / size)):
        problem, rises = f"are skewed (skewness {skewness:.1f})", skewness > 0
    elif max(spreads) > max(_UNEQUAL_SPREAD, np.exp(4 * np.sqrt(3 / size))) * min(spreads):
        problem = f"spread {'more' if rises else 'less'} as the fitted value grows"
    else:
        return
    other = None
    if fit.family.name == Gaussian.name and rises and values.min() >= 0:
        other = Lognormal.name if values.min() > 0 else TwoPart.name
    elif fit.family.name == Lognormal.name and not rises:
        other = Gaussian.name
    advice = (
        f"try the {FAMILIES[other].title.lower()} family"
        if other
        else "check the extreme values, or cut it into ordered groups"
    )
    message = f'The residuals of "{node}" {problem}, so intervals and weak arcs are unreliable'
    yield Finding(
        "skew" if skewed else "spread", (node,), f"{message}; {advice}.", _as_family(node, other)
    )


def _in_words(fitted: FittedNetwork, test: Test) -> Finding:
    node, kind, names, _, _ = test
    data, effect = fitted.data, f'The effect of "{names[0]}" on "{node}"'
    remedies: tuple[Remedy, ...] = ()
    if kind == checks.INTERACTION:
        message = f'{effect} depends on "{names[1]}"; declare their interaction.'
        remedies = (_setting("Add the interaction", "interactions", (*data.interactions, names)),)
    elif kind == checks.PROPORTIONAL_ODDS:
        message = f'The odds of "{node}" are not proportional over its levels; make it multinomial.'
        remedies, names = _as_family(node, Multinomial.name), ()
    elif kind == checks.PROPORTIONAL_HAZARDS:
        message = (
            f"{effect} changes over the follow-up, so read its hazard ratio as an average; ask for "
            "its total effect, whose survival curves do not assume proportional hazards."
        )
    elif data.columns[names[0]].levels:
        message = f"{effect} is not a steady trend; make {listing(names)} multinomial."
        remedies = _as_family(names[0], Multinomial.name)
    elif data.curves != "auto":
        message = f"{effect} is more curved than its model; allow curves."
        remedies = (_setting("Let the criterion choose curves", "curves", "auto"),)
    else:
        curved = sorted(
            {
                t.name
                for fit in fitted.fits.values()
                for t in fit.model.terms
                if isinstance(t, Spline)
            }
        )
        message = f"{effect} may be more curved than its model allows"
        if names[0] in curved:
            message += "; cut it into groups to compare."
        else:
            message += "; make it always curved."
            remedies = (_setting(f"Always curve {listing(names)}", "curves", (*curved, *names)),)
    return Finding(kind, (node, *names), message, remedies)


def _as_family(name: str, family: str | None) -> tuple[Remedy, ...]:
    if family is None:
        return ()
    label = f'Make "{name}" {FAMILIES[family].title.lower()}'.replace("gaussian", "Gaussian")
    return (Remedy(label, lambda editor: editor.with_family(name, family)),)


def _setting(label: str, name: str, value: Any) -> Remedy:
    def change(editor: Editor) -> Editor:
        return Editor(editor.catalogue, replace(editor.variables, **{name: value}))

    return Remedy(label, change)
