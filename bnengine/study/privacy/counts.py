"""Taking counts of few people out of tables and sentences."""

import re

import pandas as pd

from bnengine.inference.effects import MASKED
from bnengine.study.privacy.private import FEW, UNDER_FEW

# The names of the columns that count people, in any table.
_PEOPLE = "people", "missing", "failing", "lost", "won_back"
_QUOTED_OR_FEW = re.compile(rf'("[^"]*")|(?<![\w.,])[1-{FEW - 1}](?![\w%]|[.,]\d)')


def without_counts(sentence: str) -> str:
    """Whatever a small number counts, the sentence stays true with a bound in its place."""
    return _QUOTED_OR_FEW.sub(lambda found: found[1] or UNDER_FEW, sentence)


def without_small_counts(table: pd.DataFrame) -> pd.DataFrame:
    """A masked count is missing. So are its neighbours, where subtraction would give it back."""
    masked = table.copy()
    small = {
        name: table[name].between(1, FEW - 1).fillna(False) for name in _PEOPLE if name in table
    }
    for name, rows in small.items():
        if rows.any():
            masked[name] = table[name].astype("Int64").mask(rows)
    if "lost" in small and small["lost"].any():
        masked["left"] = table["left"].astype("Int64").mask(table["lost"].notna())
    if "people" in small and small["people"].any() and "summary" not in table:
        masked["people"] = masked["people"].mask(table["people"] > 0)
    elif "people" in small and small["people"].any():
        beside = _telling_cells(table, small["people"])
        masked["people"] = masked["people"].mask(beside)
        masked["summary"] = table["summary"].mask(beside, MASKED).mask(small["people"], UNDER_FEW)
    return masked


def _telling_cells(summaries: pd.DataFrame, small: "pd.Series[bool]") -> "pd.Series[bool]":
    """Of Table 1, the cells of each level that has a small one, and if need be of another."""
    overall, levelled = summaries["group"] == "", summaries["level"] != ""
    telling = overall & bool((small & ~levelled).any())  # A small group is the rest of the whole.
    for _, cells in summaries[levelled].groupby("variable", sort=False):
        few = cells[small[cells.index]]
        levels = set(few["level"])
        if len(levels) == 1:
            others = cells[~cells["level"].isin(levels)].groupby("level")["people"].sum()
            levels |= set(others.nsmallest(1).index)
        spared = overall & ("" not in set(few["group"]))
        telling |= summaries.index.isin(cells.index) & summaries["level"].isin(levels) & ~spared
    return telling
