"""How strongly each arc is supported, by the bootstrap or by its posterior probability."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bnengine.arrays import Floats
from bnengine.errors import InputError, require_type
from bnengine.graph.network import Arc
from bnengine.search.result import Problem, Result


@dataclass(frozen=True)
class Threshold:
    """The arguments of `consensus`."""

    share: float = 0.5
    by_direction: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.share <= 1:
            raise InputError(f"The threshold is a share from 0 to 1, not {self.share!r}.")

    def __str__(self) -> str:
        way = "in the direction drawn" if self.by_direction else "in either direction"
        return f"at least {self.share:.0%} {way}"


@dataclass(frozen=True, eq=False)
class ArcSupport:
    """Plain data. `arc_table` has parent, child, support and either_direction, for every pair.

    `kind` is "rows", "bayesian" or "parametric" for a bootstrap, and "exact" or "sampled" for
    posterior probabilities. `samples` counts the replicates or the networks drawn. `learned` holds
    the arcs of the network whose stability was asked about.
    `converged` is false if sampled chains differ. `networks` are a bootstrap's first few, as arcs.
    """

    kind: str
    nodes: tuple[str, ...]
    arc_table: pd.DataFrame
    samples: int = 0
    seed: int = 0
    notes: tuple[str, ...] = ()
    learned: tuple[Arc, ...] = ()
    converged: bool = True
    networks: tuple[tuple[Arc, ...], ...] = ()

    @property
    def posterior(self) -> bool:
        return self.kind in ("exact", "sampled")

    @property
    def title(self) -> str:
        return {
            "rows": f"Bootstrap of {self.samples:,} resampled data sets",
            "bayesian": f"Bayesian bootstrap of {self.samples:,} reweighted data sets",
            "parametric": f"Parametric bootstrap of {self.samples:,} simulated data sets",
            "exact": "Exact posterior probabilities",
            "sampled": f"Posterior probabilities from {self.samples:,} sampled networks",
        }[self.kind]


def arc_table(nodes: Sequence[str], shares: Floats) -> pd.DataFrame:
    """Shares indexed [child, parent] as a row for each ordered pair, the best supported first."""
    parents, children = np.nonzero(~np.eye(len(nodes), dtype=bool))
    names = np.array(list(nodes), dtype=object)
    table = pd.DataFrame(
        {
            "parent": names[parents],
            "child": names[children],
            "support": shares[children, parents],
            "either_direction": np.minimum(shares + shares.T, 1.0)[children, parents],
        }
    )
    return table.sort_values("support", ascending=False, kind="stable", ignore_index=True)


def problem_of(result: Result) -> Problem:
    require_type(result, Result, "the result of `learn`")
    if result.problem is None:
        raise InputError("This result was saved without its rows. Attach the data first.")
    return result.problem
