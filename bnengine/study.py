"""A table, the analysis planned for it, and the runs so far: all that one user is working on."""

import hashlib
from dataclasses import dataclass, field

import pandas as pd

from bnengine.analysis import Analysis
from bnengine.data.dataset import Dataset
from bnengine.data.variables import Variables
from bnengine.errors import InputError
from bnengine.inference.support import ArcSupport
from bnengine.search.learn import solve
from bnengine.search.result import Result
from bnengine.work import Progress, silent


@dataclass(eq=False)
class Run:
    """A network, learned or edited or adopted, and what has been worked out for it.

    `effects` is the table for a paper, as last shown. `fingerprint` identifies the table.
    """

    label: str
    analysis: Analysis
    fingerprint: str
    result: Result
    support: ArcSupport | None = None
    effects: pd.DataFrame | None = None


@dataclass(eq=False)
class Study:
    """`table` is None until data are loaded, and in a project that was saved without its rows.

    `run` is the one of `runs` on show. `layout` holds the nodes that the user has moved.
    """

    analysis: Analysis = field(default_factory=Analysis)
    table: pd.DataFrame | None = None
    source: str = ""
    fingerprint: str = ""
    runs: list[Run] = field(default_factory=list)
    run: Run | None = None
    layout: dict[str, tuple[float, float]] = field(default_factory=dict)
    title: str = ""
    notes: str = ""
    _prepared: tuple[str, Variables, Dataset] | None = field(default=None, repr=False)

    def load(self, table: pd.DataFrame, source: str, analysis: Analysis) -> None:
        """Take other data. Earlier runs are kept, and are out of date unless the data match."""
        self.table, self.source, self.fingerprint = table, source, fingerprint(table)
        self.analysis = analysis

    def dataset(self) -> Dataset:
        """The same object for as long as table and variables stand, so that its fits are reused."""
        if self.table is None:
            raise InputError("No data are loaded.")
        key = self.fingerprint, self.analysis.variables
        if self._prepared is None or self._prepared[:2] != key:
            self._prepared = *key, self.analysis.variables.dataset(self.table)
        return self._prepared[2]

    def is_current(self, run: Run) -> bool:
        return run.analysis == self.analysis and run.fingerprint == self.fingerprint

    def keep(self, run: Run) -> Run:
        self.runs.append(run)
        self.run = run
        return run

    def learn(self, progress: Progress = silent) -> Run:
        """Run the analysis as it stands now; it may be edited meanwhile."""
        analysis, identity, data = self.analysis, self.fingerprint, self.dataset()
        result = solve(analysis.problem(data), analysis.search, progress)
        return self.keep(Run(f"Run {len(self.runs) + 1}", analysis, identity, result))


def fingerprint(table: pd.DataFrame) -> str:
    """One hash of the whole table, from which no row can be recovered."""
    rows = pd.util.hash_pandas_object(table, index=False).to_numpy()
    return hashlib.sha256(repr(list(table.columns)).encode() + rows.tobytes()).hexdigest()
