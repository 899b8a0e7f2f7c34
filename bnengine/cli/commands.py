"""`bnengine learn` and `bnengine run`: from the typed options to a study with a finished run."""

import math
from argparse import Namespace
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from bnengine.cli.arguments import as_text
from bnengine.cli.settings import constraints_of, prior_of, score_of, variables_of
from bnengine.data.files.options import StrayTextError
from bnengine.data.files.read import read_table
from bnengine.data.variables import Variables
from bnengine.errors import InputError, listing, require_choice
from bnengine.families import FAMILIES
from bnengine.graph.network import Network
from bnengine.inference.stability.support import ArcSupport
from bnengine.scores.registry import load_scores
from bnengine.search.learn import assess
from bnengine.search.result import Result, Search
from bnengine.share.saving import kind_of
from bnengine.study.analysis import Analysis
from bnengine.study.study import Run, Study
from bnengine.work import Progress

_POSTERIOR = "exact", "sampled"


def learn(given: Namespace, progress: Progress) -> tuple[Study, list[str]]:
    """The study, and remarks for the user."""
    _prepare(given, stability=given.bootstrap is not None or given.arc_probabilities)
    variables, constraints, prior = variables_of(given), constraints_of(given), prior_of(given)
    score, score_options = score_of(given)
    study = Study(title=given.title or "", notes=given.notes or "")
    table, variables = _read(given.file, variables)
    study.load(table, as_text(given.file.name), Analysis(variables))
    nodes = study.dataset().nodes
    # In the app a rule on a column that is no node lies dormant. Typed here, it is a slip.
    if idle := (constraints.names() | prior.names()) - set(nodes):
        raise InputError(
            f"A constraint or prior names {listing(sorted(idle))}, but the nodes are "
            f"{listing(nodes, 30)}. Correct the name, or make the column a node with --family."
        )
    start, network = (_network(path, nodes) for path in (given.start, given.network))
    study.edit(
        constraints=constraints,
        score=score,
        score_options=score_options,
        prior=prior,
        search=Search(given.search, given.seed, start, given.restarts, given.time_limit),
    )
    _check_inference(study, given)
    run = study.learn(progress) if network is None else _assess(study, network, "Given network")
    if given.bootstrap is not None or given.arc_probabilities:
        kind = "exact" if given.arc_probabilities else given.bootstrap_kind or "rows"
        run.support = _support(run.result, kind, given.bootstrap, given.seed, given, progress)
    if given.estimator:
        _estimate(study, run, given.estimator, {}, progress)
    return study, []


def run(given: Namespace, progress: Progress) -> tuple[Study, list[str]]:
    """Repeat the run that was on show when the project was saved, with what was added to it."""
    from bnengine.study.project.archive import attach_data, open_project

    saved = open_project(given.project)
    earlier = saved.run
    _prepare(given, stability=bool(earlier and earlier.support))
    study = Study(saved.analysis, fingerprint=saved.fingerprint, layout=saved.layout)
    study.title, study.notes = given.title or saved.title, given.notes or saved.notes
    if earlier:
        study.analysis, study.fingerprint = earlier.analysis, earlier.fingerprint
    own = study.fingerprint
    if given.data:
        table = read_table(given.data, **study.analysis.variables.reading.choices())
        advice = "Give the file it was made from, or add --other-data."
        attach_data(study, table, as_text(given.data.name), None if given.other_data else advice)
    elif saved.table is not None and saved.fingerprint == own:
        attach_data(study, saved.table, saved.source, None)
    else:
        raise InputError("The project was saved without its rows. Give them with --data FILE.")
    if earlier is None:
        study.learn(progress)
        return study, []
    earlier.analysis = study.analysis
    with suppress(InputError):  # A score that differs is reported below.
        study.attach(earlier)  # The repeat then has the nodes and families that the run had.
    repeat = _repeat(study, earlier, given, progress)
    if study.fingerprint != own:
        return study, ["These are other data than the project's own."]
    if math.isclose(repeat.result.score, earlier.result.score, rel_tol=1e-9, abs_tol=1e-4):
        return study, ["The score is the same as the saved one."]
    return study, [f"The score differs from the saved one, {earlier.result.score:.4f}."]


def _repeat(study: Study, earlier: Run, given: Namespace, progress: Progress) -> Run:
    if earlier.result.method:
        repeat = study.learn(progress)
    else:
        repeat = _assess(study, earlier.result.network, earlier.label)
        repeat.threshold = earlier.threshold
    if old := earlier.support:
        subject = repeat.result
        if not subject.method and subject.problem:  # A consensus has the support it came from.
            subject = assess(subject.problem, Network(old.nodes, old.learned), subject.search)
        repeat.support = _support(subject, old.kind, old.samples, old.seed, given, progress)
    if earlier.effects is not None and any(kind_of(path).effects for path in given.out):
        from bnengine.inference.effects import choices_in

        _estimate(study, repeat, *choices_in(earlier.effects), progress)
    return repeat


def _check_inference(study: Study, given: Namespace) -> None:
    """Raise now the refusals that would otherwise come only after the search."""
    if given.bootstrap_kind and given.bootstrap is None:
        raise InputError("--bootstrap-kind needs a number of replicates: add --bootstrap 200.")
    if given.estimator:
        from bnengine.inference.fit import ESTIMATORS

        require_choice("estimator", given.estimator, ESTIMATORS)
    if given.bootstrap is not None or given.arc_probabilities:
        from bnengine.inference.stability.bootstrap import bootstrap_seconds
        from bnengine.inference.stability.posterior import posterior_seconds

        problem = study.analysis.problem(study.dataset())
        empty = assess(problem, Network(problem.data.nodes), study.analysis.search)
        if given.arc_probabilities:
            posterior_seconds(empty)
        else:
            bootstrap_seconds(empty, given.bootstrap, given.bootstrap_kind or "rows")


def _prepare(given: Namespace, stability: bool) -> None:
    kinds = [kind_of(path) for path in given.out]
    if any(kind.stability for kind in kinds) and not stability:
        raise InputError("A table of stability needs --bootstrap N or --arc-probabilities.")
    if given.with_rows and not any(kind.rows for kind in kinds):
        raise InputError("--with-rows applies to a project file. Add --out NAME.bnproject.")
    if given.scores:
        load_scores(given.scores)


def _assess(study: Study, network: Network, label: str) -> Run:
    analysis = study.analysis
    result = assess(analysis.problem(study.dataset()), network, analysis.search)
    return study.keep(Run(label, analysis, study.fingerprint, result))


def _support(
    result: Result, kind: str, replicates: int, seed: int, given: Namespace, progress: Progress
) -> ArcSupport:
    if kind in _POSTERIOR:
        from bnengine.inference.stability.posterior import arc_probabilities

        return arc_probabilities(result, seed, progress=progress)
    from bnengine.inference.stability.bootstrap import bootstrap
    from bnengine.inference.stability.executors import connect

    executor = connect(given.scheduler) if given.scheduler else None
    return bootstrap(result, replicates, kind, seed, executor, progress)


def _estimate(study: Study, run: Run, estimator: str, steps: Any, progress: Progress) -> None:
    from bnengine.inference.effects import effects_table
    from bnengine.inference.fit import fit_network

    fitted = fit_network(study.dataset(), run.result.network, estimator, progress=progress)
    run.effects = effects_table(fitted, run.support, steps)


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
