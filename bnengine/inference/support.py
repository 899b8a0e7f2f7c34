"""How strongly each arc is supported, by the bootstrap or by its posterior probability."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True, eq=False)
class ArcSupport:
    """Plain data. `arc_table` has parent, child, support and either_direction.

    `kind` is "rows", "bayesian" or "parametric" for a bootstrap, and "exact" or "sampled" for
    posterior probabilities. `samples` counts the replicates or the networks drawn.
    """

    kind: str
    nodes: tuple[str, ...]
    arc_table: pd.DataFrame
    samples: int = 0
    seed: int = 0
    notes: tuple[str, ...] = ()
