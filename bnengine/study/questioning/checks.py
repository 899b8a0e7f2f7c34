"""What a run keeps of the tests that it was put to. Each result has its own settings."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from bnengine.independence.pattern import Pattern
    from bnengine.inference.validation.cross_validation import CrossValidation

USUAL_ALPHA, USUAL_FOLDS = 0.01, 10


@dataclass(frozen=True, eq=False)
class Independences:
    """
    Attributes:
        implied, tested, failed: how many the network implies, the data could test, and they reject.
        table: the first rows of `check_network`'s.
        missing_arcs: as the function of that name gives them.
    """

    implied: int
    tested: int
    failed: int
    table: pd.DataFrame
    missing_arcs: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Checks:
    """The `pattern` is of the data and the constraints, and the others are of one network."""

    pattern: "Pattern | None" = None
    independences: Independences | None = None
    validation: "CrossValidation | None" = None

    def without_groups(self) -> "Checks":
        """For sharing. The points of a calibration plot are counts of events, and may be small."""
        if (found := self.validation) is None:
            return self
        return replace(self, validation=replace(found, calibration=found.calibration.head(0)))
