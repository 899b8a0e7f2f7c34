"""Taking out of a total effect what tells of few people, beyond what `Mask` finds by itself."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bnengine.families import measures
from bnengine.inference.total.answer import TotalEffect, main_rows
from bnengine.study.privacy.private import FEW

_ESTIMATES = "table", "comparison", "alternatives", "dose_response", "paths", "subgroups"
_MOST_MASKED = 0.15
_TABLES = *_ESTIMATES, "balance", "overlap", "summaries"


def without_covariate_levels(total: TotalEffect, covariates: Collection[str]) -> TotalEffect:
    """They may be the names of clusters. Of their balance, the worst level's stays."""
    balance, cells = total.balance, total.summaries
    if not balance.empty:
        balance = balance.assign(
            level=balance["level"].mask(balance["variable"].isin(covariates), "")
        )
        worst = balance.sort_values("after", key=abs, kind="stable")
        worst = worst.drop_duplicates(["variable", "level"], keep="last")
        balance = worst.sort_index().reset_index(drop=True)
    return replace(total, balance=balance, summaries=without_levels(cells, covariates))


def without_levels(summaries: pd.DataFrame, variables: Collection[str]) -> pd.DataFrame:
    if summaries.empty:
        return summaries
    kept = ~summaries["variable"].isin(variables) | (summaries["level"] == "")
    return summaries[kept].reset_index(drop=True)


def coarsened(total: TotalEffect) -> TotalEffect:
    """With no thin bin in its overlap, and no risk that gives a small count of events away."""
    if total.overlap.empty:
        return total
    sizes = total.overlap.groupby("group", sort=False)["people"].sum().to_numpy()
    bins = [row for _, own in total.overlap.groupby("group", sort=False) for row in _merged(own)]
    if sizes.min() < FEW:
        total = replace(total, overlap=pd.DataFrame())
    elif len(bins) < len(total.overlap):
        total = replace(total, overlap=pd.DataFrame(bins))
    if total.kind_of_average != "risk":
        return total
    crude = total.comparison[total.comparison["model"] == "crude"]
    risks = crude[["at_baseline", "at_value"]].to_numpy(float)
    rarer = np.minimum(risks, 1 - risks) * sizes
    if not ((rarer >= 0.5) & (rarer < FEW - 0.5)).any():
        return total
    # At every level, since the others' shares would give one by subtraction.
    tables: dict[str, Any] = {name: _only_ratios(vars(total)[name]) for name in _ESTIMATES}
    return replace(total, **tables, survival=pd.DataFrame(), masked=True)


def settled(before: TotalEffect, after: TotalEffect) -> TotalEffect:
    """Once `Mask` has hidden its main estimate, nothing that follows from that stays."""
    # A few people without the exposure can mask most of a split Table 1. The whole one then serves.
    if len(after.summaries) and after.summaries["people"].isna().mean() > _MOST_MASKED:
        after = replace(after, summaries=pd.DataFrame())
    if not differ(before, after, (*_ESTIMATES, "balance")):
        return after
    if differ(before, after, ("table", "comparison")) and main_rows(after.table)["effect"].hasnans:
        question = after.exposure, after.outcome, after.baseline, after.value
        return TotalEffect(*question, after.table, after.has_path, (), masked=True)
    return replace(after, masked=True)


def differ(before: TotalEffect, after: TotalEffect, tables: Collection[str] = _TABLES) -> bool:
    """Whether a cell has been taken out."""
    pairs = ((vars(before)[name], vars(after)[name]) for name in tables)
    return any(old.count().sum() != new.count().sum() for old, new in pairs)


def _only_ratios(table: pd.DataFrame) -> pd.DataFrame:
    if table.empty:
        return table
    table = table.assign(at_baseline=np.nan, at_value=np.nan)
    table.loc[table["measure"] == measures.RISK_DIFFERENCE.name, ["effect", "lower", "upper"]] = (
        np.nan
    )
    return table


def _merged(bins: pd.DataFrame) -> Iterator[dict[Any, Any]]:
    """A thin bin joins those after it and, at the end, those before."""
    kept: list[dict[Any, Any]] = []

    def join() -> None:
        last = kept.pop()
        kept[-1] |= {"chance_to": last["chance_to"], "people": kept[-1]["people"] + last["people"]}

    rows = bins.to_dict("records")
    filled = [at for at, row in enumerate(rows) if row["people"]]
    end = max(filled, default=0) + 1
    for row in rows[:end]:
        kept.append(row)
        if len(kept) > 1 and 0 < kept[-2]["people"] < FEW:
            join()
    while len(kept) > 1 and kept[-1]["people"] < FEW:
        join()
    yield from (*kept, *rows[end:])
