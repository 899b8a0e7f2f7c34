"""What a search is asked, and what it answers."""

from dataclasses import dataclass, field, replace
from numbers import Real

import pandas as pd

from bnengine.data.dataset import Dataset
from bnengine.errors import InputError, require_choice, require_type, whole_number
from bnengine.graph.constraints import CLASSIC_MAX_PARENTS, Constraints
from bnengine.graph.network import Network
from bnengine.scores.base import Score
from bnengine.scores.priors import StructurePrior

SEARCHES = {
    "auto": "Proves the best network where that is affordable, and otherwise searches widely.",
    "exact": "Finds the best network and proves it.",
    "hill-climbing": "Adds, removes or reverses one arc at a time while the score improves.",
    "tabu": "Climbs, then walks on past the top without retracing its recent steps.",
    "annealing": "Accepts worse networks at random, less and less often.",
}


@dataclass(frozen=True)
class Search:
    """How to search. `start` and `restarts` serve the heuristics, `time_limit` is in seconds."""

    method: str = "auto"
    seed: int = 0
    start: Network | None = None
    restarts: int = 0
    time_limit: float | None = None

    def __post_init__(self) -> None:
        require_choice("search", self.method, SEARCHES)
        whole_number("The seed", self.seed)
        whole_number("The number of restarts", self.restarts)
        limit = self.time_limit
        if limit is not None and not (isinstance(limit, Real) and limit > 0):
            raise InputError(f"The time limit is a number of seconds above 0, but got {limit!r}.")
        if self.start is not None:
            require_type(self.start, Network, "the start as a Network")


@dataclass(frozen=True)
class Problem:
    """All that defines the best network."""

    data: Dataset
    constraints: Constraints
    score: Score
    prior: StructurePrior = field(default_factory=StructurePrior)

    def __post_init__(self) -> None:
        rules = self.constraints
        if rules.default_limit is None and not self.score.penalised:  # It would take every arc.
            vars(self)["constraints"] = replace(rules, default_limit=CLASSIC_MAX_PARENTS)


@dataclass(frozen=True, eq=False)
class Result:
    """A scored network. Apart from `problem` it is plain data and holds no rows.

    Attributes:
        optimal: proved best under the constraints.
        method: the search that ran, in words; empty for a network that was given.
        node_table: by node: family, parents, loglik, df, aic, bic, mdl, score.
        arc_table: parent, child, required, undecided, and the score change on_removal and
            on_reversal (missing where that makes a cycle, breaks a constraint or has no score).
        steps: what a heuristic search did: step, move, parent, child, score.
        row_flow: how the rows read became the `n_rows` used.
        gap: how much higher the best score could be, where a proof was begun and not finished.
        unscorable: how many parent sets were left out because they could not be scored.
        notes: sentences on what the reader should know, naming the columns concerned.
        proved_limit: where the constraints set no parent limit, the one that `optimal` or `gap`
            holds under; None if they hold for any number of parents.
        problem: None in a project that was opened without its data.
    """

    network: Network
    score: float
    optimal: bool
    method: str
    node_table: pd.DataFrame = field(repr=False)
    arc_table: pd.DataFrame = field(repr=False)
    steps: pd.DataFrame = field(repr=False)
    row_flow: pd.DataFrame = field(repr=False)
    n_rows: int
    gap: float | None = None
    unscorable: int = 0
    notes: tuple[str, ...] = ()
    proved_limit: int | None = None
    search: Search = field(default_factory=Search, repr=False)
    problem: Problem | None = field(default=None, repr=False)

    @property
    def families(self) -> dict[str, str]:
        return dict(zip(self.node_table.index, self.node_table["family"], strict=True))
