"""Uploads, edits, undos, jobs, saves and restarts in random order, and what must always hold."""

import shutil
import tempfile
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import bnengine as bn
from bnengine.data.files.fingerprint import fingerprint
from bnengine.graph.edits import ruled
from bnengine.study.analysis import Effects, Stability
from bnengine.study.project.archive import write_project
from bnengine.study.workspace import intake
from bnengine.study.workspace.folder import Folder
from bnengine.study.workspace.shelf import Shelf
from tests.share import studies


def files():
    """Three versions each of two studies, whose columns begin with the study's letter."""
    for letter in "ab":
        steps = np.random.default_rng(ord(letter)).normal(size=(60, 4))
        table = pd.DataFrame(steps.cumsum(axis=1).round(3)).add_prefix(letter)
        table[f"{letter}4"] = ["ZQ", *["x", "y"] * 29, "x"]
        for number, version in enumerate([table, table[:50], table.drop(columns=f"{letter}3")]):
            yield f"{letter}{number}.csv", version.to_csv(index=False).encode()


FILES = dict(files())
numbers = st.integers(0, 11)
has_run = precondition(lambda self: self.study.run)
has_rows = precondition(lambda self: self.study.table is not None)


@cache
def tables():
    read = (intake.Upload(*file).read(intake.Reading()).catalogue.table for file in FILES.items())
    return {fingerprint(table): table for table in read}


def pick(items, number):
    return items[number % len(items)]


class CancelledError(Exception):
    pass


class Clicks(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Folder(Path(tempfile.mkdtemp()))
        self.shelf = Shelf(self.folder)
        self.arrival = None
        self.learned = {}  # By study, the runs that nothing but deleting may remove.
        self.checked = set()

    def teardown(self):
        shutil.rmtree(self.folder.path)

    @property
    def study(self):
        return self.shelf.study

    def job(self, work, meanwhile, number):
        """The user does something else once it has begun, or cancels it."""
        study, key, begun = self.study, self.shelf.key, []
        before = write_project(study.record())

        def progress(share, activity):
            if meanwhile == "cancel":
                raise CancelledError
            if meanwhile and not begun:
                begun.append(True)
                getattr(self, meanwhile)(number)

        try:
            with suppress(bn.InputError):
                work(progress=progress)
        except CancelledError:
            assert write_project(study.record()) == before
        self.learned.setdefault(key, set()).update(
            run.number for run in study.runs if run.origin == "learned"
        )

    meanwhile = st.sampled_from([None, None, "cancel", "upload", "edit_by_hand", "undo", "set"])

    @initialize(number=numbers)
    def start(self, number):
        self.upload(number)
        self.learn(None, 0)

    @rule(number=numbers)
    def upload(self, number):
        name = pick(list(FILES), number)
        own = next((one for one in self.shelf.in_use() if one.source[0] == name[0]), None)
        self.arrival = intake.receive(self.shelf, intake.Upload(name, FILES[name]))
        assert (self.arrival.revision is None) == (own is None)
        self.arrived_in = self.study
        if earlier := self.arrival.before:
            shared = set(earlier.columns) & set(self.study.columns)
            assert self.study.analysis.among(shared) == earlier.analysis.among(shared)

    @precondition(lambda self: self.arrival and self.arrival.before)
    @rule()
    def take_it_as_a_new_study(self):
        arrival, self.arrival = self.arrival, None
        if self.arrived_in is self.study and arrival.can_change(self.study):
            intake.take_the_other_way(self.shelf, self.study, arrival)
            assert self.arrived_in.analysis == arrival.before.analysis
            assert self.study.runs == ()

    @has_rows
    @rule(number=numbers)
    def set(self, number):
        old, name = self.study.analysis, pick(self.study.columns[:3], number)
        changes = [
            {"score": pick(["bic", "aic", "mdl"], number // 4)},
            {"constraints": bn.Constraints(no_parents=[name], max_parents=1 + number // 4)},
            {"variables": replace(old.variables, exclude=(name,))},
            {"effects": Effects(pick(["auto", "bayes"], number // 4), {name: bn.Step(2, "kg")})},
        ]
        self.study.edit(**pick(changes, number))

    @rule(name=st.sampled_from(["variables", "constraints"]))
    def undo_a_setting(self, name):
        self.study.undo_edit(name)

    @has_rows
    @rule(meanwhile=meanwhile, number=numbers)
    def learn(self, meanwhile, number):
        self.job(self.study.learn, meanwhile, number)

    @has_run
    @rule(
        stage=st.sampled_from(["stability", "effects", "rule"]), meanwhile=meanwhile, number=numbers
    )
    def work_on_a_run(self, stage, meanwhile, number):
        study = self.study
        study.edit(stability=Stability(replicates=2, seed=number))
        run = study.attach(pick(study.runs, number))
        study.show(run)
        arc = run.result.network.nodes[:2]
        work = {
            "stability": partial(study.measure_stability, run),
            "effects": partial(study.estimate_effects, run),
            "rule": partial(study.relearn, run, partial(ruled, rule="forbid", arc=arc), "forbid"),
        }
        self.job(work[stage], meanwhile, number)

    @rule(number=numbers)
    def edit_by_hand(self, number):
        if (run := self.study.run) and run.result.network.arcs:
            with suppress(bn.InputError):
                arc = pick(run.result.network.arcs, number)
                self.study.edit_network(run, pick(["remove", "reverse"], number), arc)

    @rule(number=numbers)
    def undo(self, number):
        for _ in range(1 + number % 2):
            self.study.undo()

    @has_run
    @rule()
    def adopt(self):
        with suppress(bn.InputError):
            self.study.adopt_consensus(self.study.run)

    @has_run
    @rule(number=numbers)
    def delete_a_run(self, number):
        self.study.delete(run := pick(self.study.runs, number))
        self.learned.get(self.shelf.key, set()).discard(run.number)

    @rule()
    def share(self):
        opened = studies.reopened(self.study)
        assert "ZQ" not in studies.text_of(self.study, ".bnproject")
        assert [run.label for run in opened.runs] == [run.label for run in self.study.runs]
        if opened.run:
            methods = partial(studies.text_of, suffix=".methods.txt")
            assert methods(opened) == methods(self.study)

    @rule(number=numbers, crash=st.booleans())
    def open_a_study(self, number, crash):
        self.shelf, self.arrival = Shelf(self.folder) if crash else self.shelf, None
        entries = sorted(self.shelf.entries(), key=lambda entry: (entry.source, entry.changed))
        self.shelf.open(pick(entries, number).key)

    @invariant()
    def the_disk_has_the_study_as_it_is(self):
        saved = self.folder.path / f"{self.shelf.key}.bnproject"
        assert saved.read_bytes() == write_project(self.study.record(), quick=True)

    @invariant()
    def no_learned_run_goes_unasked(self):
        assert self.learned.get(self.shelf.key, set()) <= {run.number for run in self.study.runs}
        assert (self.study.run is None) == (not self.study.runs)

    @invariant()
    def each_run_is_its_studys_and_is_what_its_own_settings_give(self):
        for run in set(self.study.runs) - self.checked:
            network, analysis = run.result.network, run.analysis
            assert {node[0] for node in network.nodes} == {self.study.source[0]}
            data = analysis.variables.dataset(tables()[run.fingerprint])
            if run.origin == "learned":
                expected = bn.learn(
                    data, analysis.constraints.among(data.nodes), analysis.score
                ).score
            else:
                expected = bn.score_network(data, network, analysis.score)["score"].sum()
            assert run.result.score == pytest.approx(expected)
            if run.support:
                assert run.support.seed == analysis.stability.seed
            if run.effects is not None:
                fitted = bn.fit_network(data, network, analysis.effects.estimator)
                steps = analysis.effects.steps_among(data.nodes)
                pd.testing.assert_frame_equal(
                    run.effects, bn.effects_table(fitted, run.support, steps)
                )
            self.checked.add(run)


TestClicks = Clicks.TestCase
TestClicks.settings = settings(
    max_examples=15,
    stateful_step_count=30,
    derandomize=True,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
