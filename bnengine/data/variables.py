"""The part of an analysis that turns a table into a Dataset."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from bnengine.data.dataset import Dataset


@dataclass(frozen=True)
class Variables:
    """The arguments of `Dataset`, as plain data that can be compared and saved."""

    families: Mapping[str, str] = field(default_factory=dict)
    exclude: tuple[str, ...] = ()
    adjust: tuple[str, ...] = ()
    group: str | None = None
    person_time: Mapping[str, str] = field(default_factory=dict)
    weights: str | None = None
    frequencies: str | None = None

    def dataset(self, table: pd.DataFrame) -> Dataset:
        return Dataset(table, **vars(self))
