"""The table of direct effects that goes into a paper. It holds estimates, and no rows of data."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from bnengine.blas import one_thread
from bnengine.data.dataset import Dataset
from bnengine.errors import InputError, listing, require_type
from bnengine.families import MEASURES
from bnengine.families.measures import HAZARD_RATIO
from bnengine.inference import coefficients
from bnengine.inference.coefficients import METHODS
from bnengine.inference.direct import rows
from bnengine.inference.direct.comparisons import Step, sd_step, usual_step, versus
from bnengine.inference.direct.curves import effect_curve
from bnengine.inference.direct.rows import CURVED, INTERACTION, LIMITS
from bnengine.inference.fit import FittedNetwork
from bnengine.inference.stability.support import ArcSupport
from bnengine.models.estimation.fitted_node import CONFIDENCE
from bnengine.models.views import complete_rows, without_clusters
from bnengine.work import Progress, silent

__all__ = [
    "LIMITS",
    "Step",
    "effect_curve",
    "effects_table",
    "footnotes",
    "paper_table",
    "sd_steps",
    "usual_step",
    "versus",
]

INTERVAL = f"{CONFIDENCE:.0%} interval"
UNADJUSTED, CRUDE, COMPLETE = (
    [f"{fit}_{name}" for name in LIMITS] for fit in ("unadjusted", "crude", "complete")
)
MASKED = "masked"
"""The note of a row whose estimates were taken out of a shared table."""
_BESIDE = {"Unadjusted": CRUDE, "Ignoring clusters": UNADJUSTED, "Complete rows": COMPLETE}
_COLUMNS = ["node", "outcome", "parent", "comparison", "measure", *LIMITS, "method", "note"]


@one_thread()
def effects_table(
    fitted: FittedNetwork,
    support: ArcSupport | None = None,
    steps: Mapping[str, Step] | None = None,
    *,
    progress: Progress = silent,
) -> pd.DataFrame:
    """The direct effects: a row for each arc, or several where one number would mislead.

    A parent with levels has a row for each. A curved one has its 10th and 90th percentiles against
    its median. One that interacts has rows for each `group` of its modifier `by`.

    Args:
        fitted: from `fit_network`.
        support: of `bootstrap` or `arc_probabilities`, to show beside each arc.
        steps: {numeric parent: Step}. Otherwise the step is a power of ten near the parent's
            spread, or a doubling on a log scale.
        progress: told the share done and what is happening. Raise in it to cancel.

    Returns:
        node, outcome, parent, comparison, measure, effect, lower, upper, method and note. The same
        three numbers follow with `crude_`, for that parent alone; with a cluster `unadjusted_`,
        without the random intercept; and with imputation `complete_`, from the complete rows.

    Raises:
        InputError: if a step is not above 0, or is for no node.
    """
    require_type(fitted, FittedNetwork, "the result of `fit_network`")
    data, steps = fitted.data, steps or {}
    if unknown := sorted(set(steps) - set(data.nodes)):
        raise InputError(f"A step is given for {listing(unknown)}, not among the nodes.")
    for step in steps.values():
        require_type(step, Step, 'each step as in Step(10, "years")')
    views = [(UNADJUSTED, without_clusters(data)), (COMPLETE, complete_rows(data))]
    views = [(names, view) for names, view in views if view is not data]
    found: list[dict[str, Any]] = []
    for done, node in enumerate(data.nodes):
        progress(done / len(data.nodes), f'Comparing the effects on "{node}"')
        found += _rows(fitted, node, steps, views)
    columns = [*_COLUMNS, "estimator", "step", "unit", *CRUDE]
    columns += [name for names, _ in views for name in names]
    columns += ["missing_information"] if data.has_gaps else []
    columns += ["by", "group"] if any(row["by"] for row in found) else []
    effects = pd.DataFrame(found, columns=columns).assign(estimator=fitted.estimator)
    if data.adjust:
        effects["adjusted_for"] = ", ".join(data.adjust)
    return with_support(effects, support)


def _rows(
    fitted: FittedNetwork,
    node: str,
    steps: Mapping[str, Step],
    views: list[tuple[list[str], Dataset]],
) -> Iterator[dict[str, Any]]:
    data, fit = fitted.data, fitted.fits[node]
    if not fitted.network.parents(node):
        return
    measures = fit.family.predictor_measures(data.response(node))
    beside = [(names, rows.refitted(view, fit, fitted.estimator)) for names, view in views]
    asked = list(rows.to_ask(data, fit, steps))
    numbers = []
    for one in asked:
        crude = None if one.by else rows.alone(data, fit, one.term, fitted.estimator)
        fits = (LIMITS, fit), (CRUDE, crude), *beside
        numbers.append([(names, rows.estimates(other, one, measures)) for names, other in fits])
    for predictor, measure in enumerate(measures):
        for one, own in zip(asked, numbers, strict=True):
            row = rows.describe(data, fit, one, predictor) | {"measure": measure.name}
            for names, estimates in own:
                row |= dict(zip(names, estimates[predictor], strict=True))
            yield row


def with_support(effects: pd.DataFrame, support: ArcSupport | None) -> pd.DataFrame:
    """The table with each arc's support, in its direction and in either, in place of any it had."""
    effects = effects.drop(columns=["support", "either_direction"], errors="ignore")
    if support is None:
        return effects
    require_type(support, ArcSupport, "the result of `bootstrap` or `arc_probabilities`")
    table = support.arc_table
    arcs = list(zip(table["parent"], table["child"], strict=True))
    own = dict(zip(arcs, table["support"], strict=True))
    wanted = list(zip(effects["parent"], effects["node"], strict=True))
    absent = {
        arc: 0.0 if arc[0] in support.nodes else np.nan for arc in wanted
    }  # Or an interaction.
    return effects.assign(
        support=[own.get(arc, absent[arc]) for arc in wanted],
        either_direction=[own.get(arc, absent[arc]) + own.get(arc[::-1], 0.0) for arc in wanted],
    )


def sd_steps(fitted: FittedNetwork) -> dict[str, Step]:
    """A step of one standard deviation for each numeric parent."""
    data = fitted.data
    parents = (node for node in data.nodes if fitted.network.children(node))
    return {node: sd_step(data, node) for node in parents if not data.columns[node].levels}


def is_ratio(effects: pd.DataFrame) -> "pd.Series[bool]":
    return effects["measure"].isin([name for name, one in MEASURES.items() if one.is_ratio])


def effect_texts(effects: pd.DataFrame, columns: list[str] = LIMITS) -> list[str]:
    """Each row's estimate with its interval, from `LIMITS` or from another fit's columns."""
    cells = zip(effects[columns].to_numpy(float), is_ratio(effects), effects["note"], strict=True)
    return [
        MASKED if note == MASKED else format_interval(effect, low, high, ratio)
        for (effect, low, high), ratio, note in cells
    ]


def paper_table(effects: pd.DataFrame) -> pd.DataFrame:
    """The same rows as text, under headings for a reader."""
    records = effects.to_dict("records")
    table = {
        "Outcome": [outcome_label(row["node"], row["outcome"]) for row in records],
        "Parent": effects["parent"].tolist(),
        "Comparison": [comparison_label(row) for row in records],
        "Measure": effects["measure"].tolist(),
        f"Effect ({INTERVAL})": effect_texts(effects),
    }
    for heading, columns in _BESIDE.items():
        if columns[0] in effects:
            absent = effects[columns[0]].isna() & effects["effect"].notna()
            table[heading] = np.where(absent, "", effect_texts(effects, columns)).tolist()
    if "missing_information" in effects:
        table["Missing information"] = [_percent(row["missing_information"]) for row in records]
    if "support" in effects:
        table["Support (either way)"] = [
            f"{row['support']:.0%} ({row['either_direction']:.0%})"
            if _percent(row["support"])
            else ""
            for row in records
        ]
    if any(notes := [_note(row["method"], row["note"]) for row in records]):
        table["Note"] = notes
    return pd.DataFrame(table, dtype="str")


def footnotes(effects: pd.DataFrame) -> list[str]:
    """What a reader of this table must be told."""
    methods, notes = set(effects["method"]), rows.remarks_in(effects["note"])
    clustered = UNADJUSTED[0] in effects
    covariates = "".join(f" and {names}" for names in set(effects.get("adjusted_for", ())))
    sentences = {
        "The intervals treat the network as given. They ignore its selection from the same "
        "data, so they are too narrow, and weak effects tend to be overstated.": True,
        f"Each effect is direct: it holds fixed the outcome's other parents{covariates}.": True,
        "Unadjusted: that parent alone, in the rows that have both variables.": CRUDE[0] in effects,
        "Curved: no one slope describes this effect, so values are compared with the median. The "
        "plot shows the whole curve.": CURVED in notes,
        "Interaction: by how much the first variable's effect changes with the second; for a "
        "ratio, by what factor.": INTERACTION in notes,
        "Effects are pooled over imputed tables. Missing information is the share of an estimate's "
        "variance that is due to the gaps.": COMPLETE[0] in effects,
        "A hazard ratio treats other outcomes as censoring, and is an average over the "
        "follow-up.": HAZARD_RATIO.name in set(effects["measure"]),
        'Effects compare rows within a cluster. "Ignoring clusters" is the same model without '
        "its random intercept.": clustered,
        "Firth: bias-reduced, with penalised profile intervals.": METHODS["firth"] in methods,
        "Approximate Firth: fitted with the fractional observations that Firth's penalty adds in "
        "a simpler model, with Wald intervals.": METHODS["padded"] in methods,
        "Bayesian: posterior modes, with approximate credible intervals.": (
            METHODS["bayes"] in methods
        ),
        "Separation: the parents predict some rows perfectly, so maximum likelihood has no finite "
        "estimate.": bool(notes & {coefficients.SEPARATION, coefficients.INFINITE}),
        "Collinear: this parent is a combination of other terms, so the data cannot tell their "
        "effects apart.": coefficients.COLLINEAR in notes,
        "Masked: very few people have this level, so its name and its estimates are left out.": (
            MASKED in notes
        ),
        "Support: how strongly the stability analysis backs the arc as drawn and, in brackets, in "
        "either direction.": "support" in effects,
    }
    return [sentence for sentence, applies in sentences.items() if applies]


def outcome_label(node: str, outcome: str) -> str:
    return f"{node} ({outcome})" if outcome else node


def comparison_label(row: Mapping[Any, Any]) -> str:
    """With the value of any modifier."""
    where = f", where {row['by']} is {row['group']}" if row.get("by") else ""
    return f"{row['comparison']}{where}"


def _percent(share: float) -> str:
    return "" if math.isnan(share) else f"{share:.0%}"


def format_interval(effect: float, lower: float, upper: float, ratio: bool) -> str:
    if math.isnan(effect):
        return "not estimable"
    return "{} ({} to {})".format(*rounded(effect, lower, upper, ratio))


def rounded(effect: float, lower: float, upper: float, ratio: bool) -> list[str]:
    """With the digits that the interval's width justifies, and for a ratio at least the usual."""

    def places(value: float) -> int:
        """The decimals that show two digits of it."""
        return 1 - math.floor(math.log10(value)) if 0 < value < math.inf else 0

    def text(value: float) -> str:
        if not math.isfinite(value):
            return "?" if math.isnan(value) else "∞"
        usual = (min(places(value) + 1, 2) if value >= 1 else places(value)) if ratio else 0
        decimals = max(places((upper - lower) / 2), usual, 0)
        if abs(value) >= (1e6 if ratio else 1e12) or (decimals > 6 and 0 < abs(value) < 1e-4):
            return f"{value:.2e}"
        return f"{value:z,.{min(decimals, 12)}f}"

    return [text(value).replace("-", "−") for value in (effect, lower, upper)]


def _note(method: str, note: str) -> str:
    remarks = [method if method != METHODS["ml"] else "", note]
    return "" if note == MASKED else "; ".join(filter(None, remarks))
