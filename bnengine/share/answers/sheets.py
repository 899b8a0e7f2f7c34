"""The answers to a run's questions as tables of exact numbers, for files."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from bnengine.study.run import Run

if TYPE_CHECKING:  # It brings all the estimators, which a search has no need of.
    from bnengine.inference.total.answer import TotalEffect

_QUESTION = "exposure", "baseline", "value", "outcome"


def _estimates(total: "TotalEffect") -> pd.DataFrame:
    """Every model's. What belongs to the adjusted one alone stands in its rows."""
    own = total.table.assign(
        adjusted_for=", ".join(total.adjusted_for),
        horizon=total.horizon,
        e_value=total.e_value,
        e_value_limit=total.e_value_limit,
        note=" ".join(total.notes),
    )
    own.insert(0, "model", "adjusted")
    others = [total.comparison.query("model != 'adjusted'")] if len(total.comparison) else []
    return pd.concat([own, *others])


def _stacked(part: str, run: Run) -> pd.DataFrame | None:
    tables = []
    for total in run.totals:
        if len(table := _estimates(total) if part == "table" else vars(total)[part]):
            question = {name: vars(total)[name] for name in _QUESTION}
            tables.append(table.assign(**question)[[*_QUESTION, *table.columns]])
    return pd.concat(tables, ignore_index=True) if tables else None


_PARTS = {
    "Total effects": "table",
    "Subgroups": "subgroups",
    "Survival curves": "survival",
    "Dose and response": "dose_response",
    "Paths": "paths",
    "Adjustment": "reasons",
    "Balance": "balance",
    "Other networks": "alternatives",
}
SHEETS: dict[str, Callable[[Run], pd.DataFrame | None]] = {
    name: partial(_stacked, part) for name, part in _PARTS.items()
}
