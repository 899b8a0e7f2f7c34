"""The table of direct effects that goes into a paper. It holds estimates, and no rows of data."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bnengine.data.dataset import Dataset
from bnengine.errors import InputError, listing, require_type
from bnengine.families import MEASURES
from bnengine.inference import coefficients
from bnengine.inference.coefficients import METHODS
from bnengine.inference.fit import FittedNetwork
from bnengine.inference.stability.support import ArcSupport
from bnengine.models.estimation.fitted_node import CONFIDENCE
from bnengine.models.views import without_clusters
from bnengine.work import Progress, silent

INTERVAL = f"{CONFIDENCE:.0%} interval"
LIMITS = ["effect", "lower", "upper"]
UNADJUSTED = [f"unadjusted_{name}" for name in LIMITS]
MASKED = "masked"
"""The note of a row whose estimates were taken out of a shared table."""


class Step(NamedTuple):
    """The change in a numeric parent that an effect is given for: `Step(10, "years")`."""

    size: float = 1.0
    unit: str = ""


def effects_table(
    fitted: FittedNetwork,
    support: ArcSupport | None = None,
    steps: Mapping[str, Step] | None = None,
    *,
    progress: Progress = silent,
) -> pd.DataFrame:
    """A row for each arc, or for each level where an end of it has several.

    A numeric parent's effect is for its entry in `steps`, or else per unit, or per doubling if it
    was log-transformed. `outcome` and `comparison` spell out the levels and the step. With a
    cluster, the `unadjusted_` columns come from the same models without their random intercepts.
    """
    require_type(fitted, FittedNetwork, "the result of `fit_network`")
    data, table = fitted.data, fitted.coefficients
    numeric = sd_steps(fitted)
    if unknown := sorted(set(steps or ()) - set(data.nodes)):
        raise InputError(f"A step is given for {listing(unknown)}, not among the nodes.")
    for step in (steps or {}).values():
        require_type(step, Step, 'each step as in Step(10, "years")')
    logged = {name for name, recode in data.recodes.items() if recode.log}
    chosen = {parent: (steps or {}).get(parent, usual_step(data, parent)) for parent in numeric}
    words = {
        parent: _in_words(parent, step, numeric[parent].size, parent in logged)
        for parent, step in chosen.items()
    }
    is_arc = table["parent"].isin(fitted.network.nodes)
    arcs = table[is_arc]
    by_row = [chosen.get(parent, Step(np.nan)) for parent in arcs["parent"]]
    size = np.nan_to_num([step.size for step in by_row], nan=1.0)[:, None]

    def scaled(rows: pd.DataFrame) -> Any:
        values = rows.loc[is_arc, LIMITS].to_numpy()
        with np.errstate(over="ignore", invalid="ignore"):
            return np.where(is_ratio(arcs).to_numpy()[:, None], values**size, values * size)

    def compared(name: str, level: Any) -> str:
        levels = data.columns[name].levels
        return versus(levels[-1] if pd.isna(level) else level, levels[0]) if levels else ""

    effects = arcs.assign(
        outcome=[
            compared(node, level) or "log scale" * (node in logged)
            for node, level in zip(arcs["node"], arcs["outcome"], strict=True)
        ],
        comparison=[
            compared(parent, level) or words[parent]
            for parent, level in zip(arcs["parent"], arcs["level"], strict=True)
        ],
    )[["node", "outcome", "parent", "comparison", "measure", *LIMITS, "method", "note"]]
    effects[LIMITS] = scaled(table)
    effects["estimator"] = fitted.estimator
    effects["step"] = [float(step.size) for step in by_row]
    effects["unit"] = [step.unit for step in by_row]
    if data.adjust:
        effects["adjusted_for"] = ", ".join(data.adjust)
    if data.group:
        flat = without_clusters(data)
        unadjusted = fitted.refitted(flat, progress)
        effects[UNADJUSTED] = scaled(unadjusted.coefficients)
    return with_support(effects.reset_index(drop=True), support)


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
    return effects.assign(
        support=[own.get(arc, 0.0) for arc in wanted],
        either_direction=[own.get(arc, 0.0) + own.get(arc[::-1], 0.0) for arc in wanted],
    )


def usual_step(data: Dataset, name: str) -> Step:
    """One unit, or a doubling of a variable that was log-transformed."""
    return Step(math.log(2) if name in data.recodes and data.recodes[name].log else 1.0)


def sd_steps(fitted: FittedNetwork) -> dict[str, Step]:
    """A step of one standard deviation for each numeric parent."""
    data, steps = fitted.data, {}
    for node in data.nodes:
        if fitted.network.children(node) and not data.columns[node].levels:
            values, weights = data.columns[node].values, data.row_weights
            squares = weights @ (values - weights @ values / data.n_rows) ** 2
            steps[node] = Step(math.sqrt(squares / (data.n_rows - 1)))
    return steps


def versus(level: str, reference: str) -> str:
    return f"{level} vs {reference}"


def is_ratio(effects: pd.DataFrame) -> "pd.Series[bool]":
    return effects["measure"].isin([name for name, one in MEASURES.items() if one.is_ratio])


def effect_texts(effects: pd.DataFrame, columns: list[str] = LIMITS) -> list[str]:
    """Each row's estimate with its interval, from `LIMITS` or from `UNADJUSTED`."""
    rows = zip(effects[columns].to_numpy(float), is_ratio(effects), effects["note"], strict=True)
    return [
        MASKED if note == MASKED else format_interval(effect, low, high, ratio)
        for (effect, low, high), ratio, note in rows
    ]


def paper_table(effects: pd.DataFrame) -> pd.DataFrame:
    """The same rows as text, under headings for a reader."""
    rows = effects.to_dict("records")
    table = {
        "Outcome": [outcome_label(row["node"], row["outcome"]) for row in rows],
        "Parent": effects["parent"].tolist(),
        "Comparison": effects["comparison"].tolist(),
        "Measure": effects["measure"].tolist(),
        f"Effect ({INTERVAL})": effect_texts(effects),
    }
    if UNADJUSTED[0] in effects:
        table["Ignoring clusters"] = effect_texts(effects, UNADJUSTED)
    if "support" in effects:
        table["Support (either way)"] = [
            f"{row['support']:.0%} ({row['either_direction']:.0%})" for row in rows
        ]
    if any(notes := [_note(row["method"], row["note"]) for row in rows]):
        table["Note"] = notes
    return pd.DataFrame(table, dtype="str")


def footnotes(effects: pd.DataFrame) -> list[str]:
    """What a reader of this table must be told."""
    methods, notes = set(effects["method"]), set(effects["note"])
    clustered = UNADJUSTED[0] in effects
    covariates = "".join(f" and {names}" for names in set(effects.get("adjusted_for", ())))
    sentences = {
        "The intervals treat the network as given. They ignore its selection from the same "
        "data, so they are too narrow, and weak effects tend to be overstated.": True,
        f"Each effect is direct: it holds fixed the outcome's other parents{covariates}.": True,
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
        return f"{value:,.{min(decimals, 12)}f}"

    return [text(value).replace("-", "−") for value in (effect, lower, upper)]


def _note(method: str, note: str) -> str:
    remarks = [method if method != METHODS["ml"] else "", note]
    return "" if note == MASKED else "; ".join(filter(None, remarks))


def _in_words(parent: str, step: Step, sd: float, logged: bool) -> str:
    size, unit = step
    if not isinstance(size, Real) or not 0 < size < math.inf:
        raise InputError(f'The step for "{parent}" must be a number above 0, but is {size}.')
    if logged:
        if math.isclose(size, math.log(2)):
            return "per doubling"
        unit = "log unit" if size == 1 else "log units"
    if size != 1 and math.isclose(size, sd):
        amount = f"{float(f'{size:.3g}'):,.10g} {unit}"
        return f"per SD ({amount.strip()})"
    if size == 1:
        return f"per unit ({unit})" if unit.endswith("s") else f"per {unit or 'unit'}"
    return f"per {size:,.10g} {unit or 'units'}"
