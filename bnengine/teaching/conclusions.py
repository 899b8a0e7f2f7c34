"""What an experiment showed, in sentences that are worked out from its table."""

from collections.abc import Iterable

import pandas as pd

from bnengine.scores.titles import score_title

_ALIKE = 0.05
"""Estimators whose errors differ by a smaller share count as equally good."""


def on_scores(table: pd.DataFrame) -> list[str]:
    """The conclusions from a table of `compare_scores`."""
    errors = table.assign(errors=table["false_positives"] + table["false_negatives"])
    means = errors.groupby(["rows", "score"], sort=False).mean(numeric_only=True).round(1)
    sizes = dict.fromkeys([table["rows"].min(), table["rows"].max()])
    sentences = []
    for rows in sizes:
        own = means.xs(rows)["errors"]
        best, worst = (own.index[own == extreme] for extreme in (own.min(), own.max()))
        sentences.append(
            f"With {rows:,} rows, the fewest errors are made by {_names(best)} ({own.min():g} on "
            f"average), and the most by {_names(worst)} ({own.max():g})."
            if own.min() < own.max()
            else f"With {rows:,} rows, every score makes {own.min():g} errors on average."
        )
    false = means.xs(max(sizes))["false_positives"]
    if len(lasting := false[false >= 1]):
        figures = ", ".join(
            f"{score_title(str(score))} ({arcs:g})" for score, arcs in lasting.items()
        )
        sentences.append(f"False arcs that even {max(sizes):,} rows do not remove: {figures}.")
    return sentences


def on_estimators(table: pd.DataFrame) -> list[str]:
    """The conclusions from a table of `compare_estimators`."""
    medians = table.groupby(["density", "rows", "estimator"])["error"].median().unstack()
    excess = medians.max(axis=1) / medians.min(axis=1) - 1
    widest = medians.reset_index().iloc[int(excess.to_numpy().argmax())]
    gap = max(excess.max(), 0.001)
    verdict = f"The two are equally good: their errors differ by {gap:.1%} at most."
    if excess.max() >= _ALIKE:
        worse = "Bayesian" if widest["bayes"] > widest["ml"] else "maximum-likelihood"
        verdict = (
            f"They differ most with {widest['rows']:,.0f} rows and {widest['density']:.0%} of "
            f"pairs joined, where the {worse} error is {excess.max():.0%} larger."
        )
    by_size = table.groupby("rows")["error"].median()
    if len(by_size) == 1:
        return [verdict]
    small, large = by_size.index[[0, -1]]
    return [
        verdict,
        f"From {small:,} to {large:,} rows the error goes from {by_size[small]:.2g} to "
        f"{by_size[large]:.2g}. By the square root of the sample size it would go to "
        f"{by_size[small] * (small / large) ** 0.5:.2g}.",
    ]


def _names(scores: Iterable[str]) -> str:
    *others, last = map(score_title, scores)
    return f"{', '.join(others)} and {last}" if others else last
