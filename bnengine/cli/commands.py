"""`bnengine learn` and `bnengine run`: from the typed options to a study with a finished run."""

import math
from argparse import Namespace
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial, reduce
from pathlib import Path

import pandas as pd

from bnengine.cli import checks
from bnengine.cli.arguments import as_text
from bnengine.cli.questions import questions_of
from bnengine.cli.settings import constraints_of, prior_of, score_of, stability_of, variables_of
from bnengine.data.editing import Editor
from bnengine.data.files.options import Reading, StrayTextError
from bnengine.data.files.read import read_table
from bnengine.data.variables import Variables
from bnengine.errors import InputError, listing, require_choice
from bnengine.families import FAMILIES
from bnengine.graph.diagram import Diagram
from bnengine.graph.network import Network
from bnengine.graph.rules import forbid_within_tiers
from bnengine.graph.view import View
from bnengine.scores.registry import load_scores
from bnengine.search.learn import assess
from bnengine.search.result import Search
from bnengine.share.outputs import OUTPUTS
from bnengine.share.saving import kind_of
from bnengine.study.analysis import Analysis, Effects, Question, Stability
from bnengine.study.loaded import LoadedTable
from bnengine.study.steps import stability_seconds
from bnengine.study.study import Study
from bnengine.work import Progress


def learn(given: Namespace, progress: Progress) -> tuple[Study, list[str]]:
    """The study, and remarks for the user."""
    stability = stability_of(given)
    _prepare(given, stability=stability is not None)
    table, variables = _read(given.file, variables_of(given))
    study = Study.of(table, as_text(given.file.name), Analysis(variables))
    if given.indicators:
        study.catalogue().require(given.indicators, "multiple choice")
        editor = Editor(study.catalogue(), variables)
        study.edit(variables=reduce(Editor.with_indicators, given.indicators, editor).variables)
    _describe(study, given)
    nodes, constraints, prior = study.dataset().nodes, constraints_of(given), prior_of(given)
    # In the app a rule on a column that is no node lies dormant. Typed here, it is a slip.
    if idle := (constraints.names() | prior.names()) - set(nodes):
        raise InputError(
            f"A constraint or prior names {listing(sorted(idle))}, but the nodes are "
            f"{listing(nodes, 30)}. Correct the name, or make the column a node with --family."
        )
    start, network = (_network(path, nodes) for path in (given.start, given.network))
    score, score_options = score_of(given)
    study.edit(
        constraints=constraints,
        suggest_tiers=not given.no_suggested_tiers,
        score=score,
        score_options=score_options,
        prior=prior,
        search=Search(given.search, given.seed, start, given.restarts, given.time_limit),
        stability=stability or Stability(),
        effects=Effects(given.estimator or "auto"),
    )
    if given.dag:
        study.edit(diagram=Diagram.of(_network(given.dag, nodes) or Network(nodes)))
    if tiers := given.no_arcs_within:
        if not set(tiers) <= set(range(1, len(study.analysis.rules(study.dataset()).tiers) + 1)):
            raise InputError("--no-arcs-within takes the number of a --tier, counted from 1.")
        study.edit_rules(partial(forbid_within_tiers, positions=[tier - 1 for tier in tiers]))
    if given.classic:
        classic = study.analysis.classic()
        study.edit(constraints=classic.constraints, score=classic.score)
    _check_inference(study, given, stability)
    executor, questions = _executor(given, stability), questions_of(given, study.dataset())
    checks.refuse_slips(study, given)
    run = study.learn(progress) if network is None else study.add(network, "Given network")
    if stability:
        study.measure_stability(run, executor, progress)
    if given.estimator:
        study.estimate_effects(run, progress)
    _ask(study, questions, progress)
    return study, []


def run(given: Namespace, progress: Progress) -> tuple[Study, list[str]]:
    """Repeat the run that was on show when the project was saved, with what was added to it."""
    from bnengine.study.project.archive import open_project

    saved = open_project(given.project)
    earlier = saved.run
    stability = earlier.analysis.stability if earlier and earlier.support else None
    _prepare(given, stability=stability is not None)
    study = saved.as_for(earlier) if earlier else saved
    _describe(study, given)
    own = study.fingerprint
    if given.data:
        reading = study.analysis.variables.reading
        table = LoadedTable(read_table(given.data, **reading.choices()))
        if table.fingerprint != own and not given.other_data:
            raise InputError(
                f'"{given.data.name}" does not hold the data that the project was made from: a '
                "column, a value or the order of the rows differs. Give the file it was made "
                "from, or add --other-data."
            )
        if table.fingerprint != own and reading.edition != Reading().edition:
            reading = replace(reading, edition=Reading().edition)  # That was for its own file.
            table = LoadedTable(read_table(given.data, **reading.choices()))
        _require_columns(study, table)
        study.load(table, as_text(given.data.name), reading)
    elif study.table is None:
        raise InputError("The project was saved without its rows. Give them with --data FILE.")
    questions = questions_of(given, study.dataset())
    checks.refuse_slips(study, given)
    if earlier is None:
        study.learn(progress)
        _ask(study, [*study.analysis.questions, *questions], progress)
        return study, []
    score = study.repeat(earlier, _executor(given, stability), progress).result.score
    _ask(study, questions, progress)
    if study.fingerprint != own:
        return study, ["These are other data than the project's own."]
    if math.isclose(score, earlier.result.score, rel_tol=1e-9, abs_tol=1e-4):
        return study, ["The score is the same as the saved one."]
    return study, [f"The score differs from the saved one, {earlier.result.score:.4f}."]


def _ask(study: Study, questions: list[Question], progress: Progress) -> None:
    for question in questions:
        study.ask(study.shown(), question, progress)


def _require_columns(study: Study, table: LoadedTable) -> None:
    """The app drops the settings of a column that has gone, and says so. A script must stop."""
    if study.analysis.among(table.catalogue.names) != study.analysis:
        lacking = [name for name in study.columns if name not in table.catalogue.names]
        names = f": {listing(lacking)}" * bool(lacking)  # An old format does not list them.
        raise InputError(f"The project has settings for columns that these data lack{names}.")


def _describe(study: Study, given: Namespace) -> None:
    study.describe(given.title, given.notes)
    if given.no_masking:
        study.set_masking(False)
    if given.focus_steps is not None and len(given.focus) != 1:
        raise InputError("--focus-steps applies to a neighbourhood. Give one --focus NODE.")
    if given.focus or given.strongest is not None:
        steps = 1 if given.focus_steps is None else given.focus_steps
        study.set_view(View(given.focus, steps, given.strongest))
        study.view.check(study.run.result.network.nodes if study.run else study.dataset().nodes)


def _executor(given: Namespace, stability: Stability | None) -> Executor | None:
    if not given.scheduler or stability is None or stability.method == "posterior":
        return None
    from bnengine.inference.stability.executors import connect

    return connect(given.scheduler)


def _check_inference(study: Study, given: Namespace, stability: Stability | None) -> None:
    """Raise now the refusals that would otherwise come only after the search."""
    if given.estimator:
        from bnengine.inference.fit import ESTIMATORS

        require_choice("estimator", given.estimator, ESTIMATORS)
    if stability:
        problem = study.analysis.problem(study.dataset())
        empty = assess(problem, Network(problem.data.nodes), study.analysis.search)
        stability_seconds(empty, stability)


def _prepare(given: Namespace, stability: bool) -> None:
    kinds = [kind_of(path) for path in given.out]
    if any(kind.stability for kind in kinds) and not stability:
        raise InputError("A table of stability needs --bootstrap N or --arc-probabilities.")
    if given.command == "learn" and not given.effect and OUTPUTS[".total.csv"] in kinds:
        raise InputError("A table of total effects needs --effect EXPOSURE OUTCOME.")
    if given.with_rows and not any(kind.rows for kind in kinds):
        raise InputError("--with-rows applies to a project file. Add --out NAME.bnproject.")
    if given.scores:
        load_scores(given.scores)


def _read(path: Path, variables: Variables) -> tuple[pd.DataFrame, Variables]:
    """Text among numbers is no fault in a column that is left out or declared categorical."""
    try:
        return read_table(path, **variables.reading.choices()), variables
    except StrayTextError as error:
        family = FAMILIES.get(variables.families.get(error.column, ""))
        if error.column not in (*variables.exclude, variables.group) and not (
            family and family.categorical
        ):
            raise
        reading = replace(variables.reading, as_text=(*variables.reading.as_text, error.column))
    return _read(path, replace(variables, reading=reading))


def _network(path: Path | None, nodes: tuple[str, ...]) -> Network | None:
    if path is None:
        return None
    from bnengine.share.exchange.read import MOST_CHARACTERS, read_network

    try:
        with path.open("rb") as file:
            return read_network(file.read(MOST_CHARACTERS + 1), path.name, nodes)
    except OSError as error:
        raise InputError(f'"{path}" cannot be opened: {error.strerror}.') from None
