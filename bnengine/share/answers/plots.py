"""A total effect's plots."""

from functools import partial

import numpy as np

from bnengine.families import MEASURES
from bnengine.inference.effects import INTERVAL, LIMITS
from bnengine.inference.total.answer import TotalEffect, main_rows
from bnengine.share.answers import words
from bnengine.share.blocks import Figure
from bnengine.share.plots import histograms, intervals, lines


def overlap(total: TotalEffect) -> Figure:
    groups = {
        f"{total.exposure} = {group}": own[["chance_from", "chance_to", "people"]].to_numpy(float)
        for group, own in total.overlap.groupby("group", sort=False)
    }
    axis = f"Chance of {total.exposure} = {total.arms[1]}, given the covariates"
    return Figure(
        f"Overlap: {words.title(total)}",
        f"Overlap of the two groups of {total.exposure}. They can be compared where both have "
        "people with the same chance of exposure.",
        partial(histograms.back_to_back, groups, axis),
    )


def survival(total: TotalEffect) -> Figure:
    start = [[0, 1, 1, 1]]
    curves = [
        lines.Curve(
            np.vstack([start, own[["time", "survival", "lower", "upper"]].to_numpy(float)]),
            f"{total.exposure} = {group}",
        )
        for group, own in total.survival.groupby("group", sort=False)
    ]
    panel = lines.Panel(total.outcome, total.clock, "Share without the event", curves, percent=True)
    return Figure(
        f"Survival curves: {words.title(total)}",
        f"Adjusted survival curves for {total.outcome}, had everyone had each value of "
        f"{total.exposure}, with {INTERVAL}s.",
        partial(lines.lines, [panel]),
    )


def dose_response(total: TotalEffect) -> Figure:
    rows = main_rows(total.dose_response)
    measure, level = MEASURES[rows["measure"].iloc[0]], rows["level"].iloc[0]
    panel = lines.Panel(
        f"{total.event(level)}{total.until}",
        total.exposure,
        measure.name.capitalize(),
        [lines.Curve(rows[["x", *LIMITS]].to_numpy(float))],
        (float(total.baseline), float(measure.is_ratio)),
        log_y=measure.is_ratio,
    )
    return Figure(
        f"Dose and response: {words.title(total)}",
        f"The total effect on {total.outcome} of each value of {total.exposure} against "
        f"{total.arms[0]}, from its 5th to its 95th percentile, with the {INTERVAL}.",
        partial(lines.lines, [panel]),
    )


def subgroups(total: TotalEffect) -> Figure:
    whole = words.main_row(total)
    labelled = [("All", whole)] + [
        (f"{row['by']}: {row['group']}", row)
        for row in main_rows(total.subgroups).to_dict("records")
    ]
    rows = [
        intervals.Row(label, words.estimate(total, row), [row[name] for name in LIMITS])
        for label, row in labelled
    ]
    ratio = MEASURES[whole["measure"]].is_ratio
    panel = intervals.Panel(total.event(whole["level"]), words.heading(whole), ratio, rows)
    return Figure(
        f"Subgroups: {words.by_subgroup(total)}",
        f"The total effect of {words.by_subgroup(total)}.",
        partial(intervals.intervals, [panel], ""),
    )
