"""A table, the analysis planned for it, and the runs so far: all that one user is working on."""

import copy
import math
import re
import threading
from dataclasses import dataclass, field, replace
from pathlib import PureWindowsPath
from typing import Any

import pandas as pd

from bnengine.data.dataset import Dataset
from bnengine.data.files.fingerprint import fingerprint
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.review.findings import Finding, review
from bnengine.data.variables import Variables
from bnengine.errors import InputError
from bnengine.graph.network import Network
from bnengine.inference.stability.support import ArcSupport, Threshold, problem_of
from bnengine.scores.node_table import score_network
from bnengine.search.learn import assess, solve
from bnengine.search.result import Result
from bnengine.study.analysis import Analysis
from bnengine.work import Progress, silent

MOST_RUNS = 20
MOST_DATASETS = 3

# Files are loaded in the background, and one table's rows must never get another's fingerprint.
_changing = threading.Lock()


@dataclass(eq=False)
class Run:
    """A network, learned or edited or adopted, and what has been worked out for it.

    `effects` is the table for a paper, as last shown. `fingerprint` identifies the table.
    `threshold` is that of the consensus, if the network was adopted from one.
    """

    label: str
    analysis: Analysis
    fingerprint: str
    result: Result
    support: ArcSupport | None = None
    effects: pd.DataFrame | None = None
    threshold: Threshold | None = None

    def with_network(self, network: Network, label: str) -> "Run":
        """Another network, scored as this one was."""
        result = assess(problem_of(self.result), network, self.analysis.search)
        return Run(label, self.analysis, self.fingerprint, result)


@dataclass(eq=False)
class Study:
    """`table` is None until data are loaded, and in a project that was saved without its rows.

    `run` is the one of `runs` on show. `layout` holds the nodes' places once the user has
    moved one.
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
    _put_aside: dict[str, tuple[Analysis, str, str, dict[str, tuple[float, float]]]] = field(
        default_factory=dict, repr=False
    )
    # For each table, the one that it is a revision of. Those of the first study have no entry.
    _origins: dict[str, str] = field(default_factory=dict, repr=False)
    _catalogue: Catalogue | None = field(default=None, repr=False)
    _prepared: tuple[str, Variables, Dataset] | None = field(default=None, repr=False)

    @property
    def empty(self) -> bool:
        return self.table is None and not self.runs

    @property
    def awaits_rows(self) -> bool:
        """Whether this is a project that was saved without them."""
        return self.table is None and bool(self.fingerprint)

    @property
    def file_name(self) -> str:
        """Without its folders, which may name a person or a server."""
        return PureWindowsPath(self.source).name

    def shown(self) -> Run:
        if self.run is None:
            raise InputError("No network has been learned yet.")
        return self.run

    def load(self, table: pd.DataFrame, source: str, analysis: Analysis) -> None:
        """Take other data. Earlier runs are kept, and are out of date unless the data match."""
        identity = fingerprint(table)
        with _changing:
            if self.fingerprint and identity != self.fingerprint:
                revised = self._is_revised_by(table)
                known = {*self._put_aside, *(run.fingerprint for run in self.runs)}
                if identity not in known:
                    self._origins[identity] = (
                        self._origin(self.fingerprint) if revised else identity
                    )
                work = self.analysis, self.title, self.notes, dict(self.layout)
                self._put_aside[self.fingerprint] = work
                if not revised:
                    self.layout, self.title, self.notes = {}, "", ""
            self._catalogue = self._prepared = None
            self.table, self.source, self.fingerprint = table, source, identity
            self.analysis = analysis

    def replace_table(self, table: pd.DataFrame, source: str) -> list[str]:
        """A revised file keeps the settings, and an earlier one gets its own back.

        Returns the columns whose settings were dropped, because the revised file lacks them.
        """
        old = [] if self.table is None else list(self.table.columns)
        gone = [name for name in old if name not in table.columns]
        before = (
            self.analysis if self.table is not None and self._is_revised_by(table) else Analysis()
        )
        self.load(table, source, before.among(table.columns) if gone else before)
        if set(old) != set(table.columns) and self.fingerprint in self._put_aside:
            self.analysis, self.title, self.notes, self.layout = self._put_aside[self.fingerprint]
            own = (run for run in reversed(self.runs) if run.fingerprint == self.fingerprint)
            self.run = next(own, self.run)
            return []
        if before == Analysis():
            return []
        return [name for name in gone if before.among(set(old) - {name}) != before]

    def related_runs(self) -> list[Run]:
        """Without those of another study that was open earlier, unless one of them is on show."""
        own = self._origin(self.fingerprint)
        return [run for run in self.runs if run is self.run or self._origin(run.fingerprint) == own]

    def edit(self, **settings: Any) -> None:
        """Change some fields of the analysis."""
        with _changing:
            self.analysis = replace(self.analysis, **settings)

    def catalogue(self) -> Catalogue:
        """The table's columns, examined once however often the variables are edited."""
        if self.table is None:
            raise InputError("No data are loaded.")
        if self._catalogue is None or self._catalogue.table is not self.table:
            self._catalogue = Catalogue(self.table)
        return self._catalogue

    def dataset(self, variables: Variables | None = None) -> Dataset:
        """The same object for as long as table and variables stand, so that its fits are reused."""
        catalogue, identity, analysis = self._now()
        return self._dataset(catalogue, identity, variables or analysis.variables)

    def findings(self, data: Dataset | None = None) -> list[Finding]:
        """The review of a run's `data`, or else of the variables as they stand."""
        own, data = data is None, data or self.dataset()
        if "review" not in data.memo:
            data.memo["review"] = review(data, self.catalogue() if own else None)
        return list(data.memo["review"])

    def changes(self, run: Run) -> list[str]:
        """What is no longer as it was for this run: "data", or fields of the analysis."""
        then, now = vars(run.analysis), vars(self.analysis)
        settings = [name for name in now if then[name] != now[name]]
        return settings if run.fingerprint == self.fingerprint else ["data", *settings]

    def is_current(self, run: Run) -> bool:
        return not self.changes(run)

    def attach(self, run: Run) -> None:
        """Give a run back its rows, if it is without them and they are the ones loaded."""
        if run.result.problem or self.table is None:
            return
        catalogue, identity, _ = self._now()
        if run.fingerprint != identity:
            return
        variables, families = run.analysis.variables, run.result.families
        data = self._dataset(catalogue, identity, variables)
        if data.families != families:  # It was saved by a version that suggested otherwise.
            pinned = variables.pinned(families, data.nodes)
            data = self._dataset(catalogue, identity, pinned)
            run.analysis = replace(run.analysis, variables=pinned)
            if self.analysis.variables == variables:
                self.edit(variables=replace(pinned, reading=self.analysis.variables.reading))
        problem = run.analysis.problem(data)
        # On a copy, whose fits are its own, so that a later search starts as the first one did.
        table = score_network(copy.copy(data), run.result.network, problem.score, problem.prior)
        now = table["score"].sum()
        if not math.isclose(now, run.result.score, rel_tol=1e-7, abs_tol=0.01):
            raise InputError(
                f"{run.label} scored {run.result.score:,.2f}, and would now score {now:,.2f}: "
                "its score or the coding of a variable has changed. It can be viewed and shared. "
                "To go on, learn again."
            )
        run.result = replace(run.result, problem=problem)
        self._release_old_rows()

    def keep(self, run: Run) -> Run:
        """Add a run and show it. Past the limit the oldest goes, sparing those with arc support."""
        runs = [other for other in self.runs if other is not run]
        if len(runs) >= MOST_RUNS:
            runs.remove(min(runs, key=lambda other: other.support is not None))
        self.runs, self.run = [*runs, run], run
        self._release_old_rows()
        return run

    def next_label(self) -> str:
        numbers = (re.match(r"Run (\d{1,9})", run.label) for run in self.runs)
        return f"Run {max((int(found[1]) for found in numbers if found), default=0) + 1}"

    def learn(self, progress: Progress = silent) -> Run:
        """Run the analysis as it stands now; it may be edited meanwhile."""
        catalogue, identity, analysis = self._now()
        problem = analysis.problem(self._dataset(catalogue, identity, analysis.variables))
        result = solve(problem, analysis.search, progress)
        progress(1, "Done")  # The last chance to cancel.
        for run in self.runs:
            same_question = run.analysis == analysis and run.fingerprint == identity
            if same_question and run.result.method and run.result.network == result.network:
                run.result = result  # A repeat keeps its name and its bootstrap.
                return self.keep(run)
        return self.keep(Run(self.next_label(), analysis, identity, result))

    def forget_fits(self) -> None:
        """Free memory at the price of fitting again; no result is lost."""
        for run in self.runs:
            if run.result.problem:
                run.result.problem.data.memo = {}
        if self._prepared:
            self._prepared[2].memo = {}

    def _is_revised_by(self, table: pd.DataFrame) -> bool:
        """Two studies may share a few names, such as age and sex."""
        old = set(() if self.table is None else self.table.columns)
        return not old or 2 * len(old & set(table.columns)) > len(old)

    def _origin(self, fingerprint: str) -> str:
        return self._origins.get(fingerprint, "")

    def _now(self) -> tuple[Catalogue, str, Analysis]:
        with _changing:
            return self.catalogue(), self.fingerprint, self.analysis

    def _dataset(self, catalogue: Catalogue, identity: str, variables: Variables) -> Dataset:
        prepared = self._prepared
        if prepared is None or prepared[:2] != (identity, variables):
            earlier = (
                problem.data
                for run in self.runs
                if (run.fingerprint, run.analysis.variables) == (identity, variables)
                and (problem := run.result.problem)
                and problem.data.table.dtypes.equals(catalogue.table.dtypes)
            )
            data = next(earlier, None) or variables.dataset(catalogue)
            self._prepared = prepared = identity, variables, data
        return prepared[2]

    def _release_old_rows(self) -> None:
        """Each choice of variables has its own copy of the rows and its own fits."""
        held: list[Dataset] = []
        for run in [self.run, *reversed(self.runs)]:
            if run and run.result.problem and run.result.problem.data not in held:
                if len(held) < MOST_DATASETS:
                    held.append(run.result.problem.data)
                else:
                    run.result = replace(run.result, problem=None)
