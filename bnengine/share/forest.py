"""The direct effects as plots, for the app, the report and a journal alike."""

from itertools import groupby

import numpy as np
import pandas as pd

from bnengine.families import MEASURES
from bnengine.inference.effects import (
    CRUDE,
    INTERVAL,
    LIMITS,
    UNADJUSTED,
    comparison_label,
    effect_texts,
    outcome_label,
)
from bnengine.share.plots import intervals, lines


def forest_plot(effects: pd.DataFrame, format: str = "svg") -> bytes:
    """A panel for each outcome, since units differ; ratios are on a logarithmic axis.

    Beside each effect stands the one that ignores any clusters, or else the unadjusted one.

    Args:
        effects: from `effects_table`.
        format: "svg", "pdf" or "png".

    Raises:
        InputError: for another format.
    """
    others, key = CRUDE, "Filled: direct effect. Open: unadjusted."
    if UNADJUSTED[0] in effects:
        others, key = UNADJUSTED, "Filled: within clusters. Open: ignoring clusters."
    records = effects.assign(text=effect_texts(effects)).to_dict("records")
    panels = []
    for (node, outcome, measure), own in groupby(
        records, lambda row: (row["node"], row["outcome"], row["measure"])
    ):
        rows = [
            intervals.Row(
                f"{row['parent']}, {comparison_label(row)}",
                row["text"],
                [row[name] for name in LIMITS],
                [row.get(name, np.nan) for name in others],
            )
            for row in own
        ]
        heading, ratio = f"{measure.capitalize()} ({INTERVAL})", MEASURES[measure].is_ratio
        panels.append(intervals.Panel(outcome_label(node, outcome), heading, ratio, rows))
    paired = any(row.paired for panel in panels for row in panel.rows)
    return intervals.intervals(panels, key * paired if panels else "No arcs.", format)


def curve_plot(curves: pd.DataFrame, format: str = "svg") -> bytes:
    """A panel for each curve, with its band and a ring at the value that it is compared with.

    Args:
        curves: from `effect_curve`, or several such tables joined.
        format: "svg", "pdf" or "png".

    Raises:
        InputError: for another format.
    """
    if not (panels := curve_panels(curves)):
        return intervals.intervals([], "No curves.", format)
    return lines.lines(panels, format, small=len(panels) != 1)


def curve_panels(curves: pd.DataFrame) -> list[lines.Panel]:
    """Without any that is masked, or could not be estimated."""
    panels = []
    names = ["node", "outcome", "parent", "measure"]
    for key, own in curves.dropna(subset="effect").groupby(names, sort=False):
        node, outcome, parent, measure = map(str, key)
        points, ratio = own[["x", *LIMITS]].to_numpy(float), MEASURES[measure].is_ratio
        steps = np.diff(points[:, 0])
        panels.append(
            lines.Panel(
                outcome_label(node, outcome),
                parent,
                measure.capitalize(),
                [lines.Curve(points)],
                (own["reference"].iloc[0], float(ratio)),
                log_x=len(steps) > 0 and steps[-1] > 10 * steps[0],  # Spaced by a factor.
                log_y=ratio,
            )
        )
    return panels
