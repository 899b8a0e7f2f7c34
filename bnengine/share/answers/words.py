"""A total effect in phrases and sentences."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from bnengine.families import MEASURES, measures
from bnengine.inference.effects import INTERVAL, MASKED
from bnengine.inference.total.answer import OVERLAPPING, TotalEffect, effect_numbers, main_rows
from bnengine.share.report.wording import series

Row = Mapping[Any, Any]


def title(total: TotalEffect) -> str:
    baseline, value = total.arms
    return f"{total.exposure} ({value} vs {baseline}) on {total.outcome}"


def by_subgroup(total: TotalEffect) -> str:
    by = "" if total.subgroups.empty else f", by {total.subgroups['by'].iloc[0]}"
    return title(total) + by


def main_row(total: TotalEffect) -> Row:
    return main_rows(total.table).to_dict("records")[0]


def has_estimate(total: TotalEffect) -> bool:
    return total.has_path and bool(total.table["effect"].notna().any())


def is_trimmed(total: TotalEffect) -> bool:
    """Whether its estimate is only for the rows in which the groups overlap."""
    return len(total.comparison) > 0 and OVERLAPPING in set(total.comparison["model"])


def is_adjusted(total: TotalEffect) -> bool:
    """Whether it has an estimate, for everyone or for some, and says what that is adjusted for."""
    return (has_estimate(total) or is_trimmed(total)) and not total.reasons.empty


def measure(name: str) -> str:
    points = ", percentage points" * (name == measures.RISK_DIFFERENCE.name)
    return f"{name.capitalize()}{points}"


def heading(row: Row) -> str:
    return f"{measure(row['measure'])} ({INTERVAL})"


def estimate(total: TotalEffect, row: Row) -> str:
    if math.isnan(row["effect"]):
        return MASKED if total.masked else "not estimable"
    return "{} ({} to {})".format(*effect_numbers(row))


def adjusted_for(total: TotalEffect) -> str:
    if not total.adjusted_for:
        return f"Not adjusted: no variable that could be adjusted for precedes {total.exposure}."
    return f"Adjusted for {series(total.adjusted_for)}."


def hidden_causes(total: TotalEffect) -> str:
    """The assumption behind the estimate, and how far from true it would have to be."""
    assumption = "This is a causal effect only if no common cause of the two is unmeasured."
    if math.isnan(total.e_value):
        return assumption
    if total.e_value_limit <= 1:
        return f"{assumption} The data are compatible with no effect (E-value {total.e_value:.2f})."
    return (
        f"{assumption} Such a cause would need a risk ratio of {total.e_value:.2f} with both to "
        f"explain the estimate away (the E-value), and of {total.e_value_limit:.2f} for the "
        "interval to allow no effect."
    )


def over_networks(total: TotalEffect) -> Iterator[str]:
    """The spread over the bootstrap's networks, and over the directions that are left open."""
    own, others = main_row(total), total.alternatives
    name = own["measure"]

    def span(low: float, high: float) -> str:
        first, last = (effect_numbers({**own, "effect": end})[0] for end in (low, high))
        return f"stays at {first}" if first == last else f"runs from {first} to {last}"

    turned = others.loc[others["source"] == "direction", "effect"].dropna().tolist()
    if turned:
        every = [*turned, own["effect"]]
        yield (
            f"Over the readings below of directions that the data leave open, the {name} "
            f"{span(min(every), max(every))}."
        )
    else:
        yield "No direction that the data leave open was found to change what is adjusted for."
    drawn = others[others["source"] == "bootstrap"]
    if len(known := drawn.dropna(subset="effect")):
        low, high = np.quantile(
            known["effect"], [0.025, 0.975], weights=known["share"], method="inverted_cdf"
        )
        yield f"Over the middle 95% of the bootstrap's networks, the {name} {span(low, high)}."
    if (lacking := drawn.loc[drawn["effect"].isna(), "share"].sum()) > 0:
        yield (
            f"In {lacking:.0%} of the bootstrap's networks there is no estimate, as where "
            f"{total.outcome} comes before {total.exposure}."
        )


def heterogeneity(total: TotalEffect) -> str:
    if math.isnan(p := total.heterogeneity):
        return ""
    scale = "ratios" if MEASURES[main_row(total)["measure"]].is_ratio else "differences"
    return (
        f"Test of equal {scale} in all subgroups: {'p < 0.001' if p < 0.001 else f'p = {p:.2g}'}."
    )
