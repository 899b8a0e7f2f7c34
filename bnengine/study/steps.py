"""The stages of an analysis, each from a run and its settings to the run with the result.

The app, the command and `save` all come here through `Study`. The heavier libraries are imported
only when their stage is reached.
"""

from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from platform import python_version
from typing import TYPE_CHECKING

from bnengine import __version__
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.review.describe import summaries
from bnengine.errors import InputError
from bnengine.graph.network import Network
from bnengine.inference.stability.support import ArcSupport, problem_of
from bnengine.scores.cache.score_cache import TIE
from bnengine.search.learn import assess, prove, solve
from bnengine.search.result import Result
from bnengine.study.analysis import Analysis, Effects, Question, Stability
from bnengine.study.description import describe
from bnengine.study.implied import implied_by
from bnengine.study.loaded import LoadedTable
from bnengine.study.pinning import is_as_saved, pinned, score_now
from bnengine.study.privacy.private import find_private
from bnengine.study.questioning.checks import Checks
from bnengine.study.questioning.marks import with_marks
from bnengine.study.run import Origin, Run
from bnengine.work import Progress, part, silent

if TYPE_CHECKING:
    from bnengine.inference.fit import FittedNetwork

_LIBRARIES = "numpy", "scipy", "pandas", "numba"


def new_run(result: Result, analysis: Analysis, table: LoadedTable, source: str) -> Run:
    """It gets its number and its label when the study keeps it."""
    origin: Origin = "learned" if result.method else "given"
    run = Run(0, "", origin, analysis, table.fingerprint, result, _versions())
    return _described(with_result(run, result, origin), table.catalogue, source)


def with_result(run: Run, result: Result, origin: Origin) -> Run:
    """Another network for the same rows."""
    result = with_marks(result, run.analysis.diagram)
    run = replace(run.without_effects(), origin=origin, result=result, versions=_versions())
    run = replace(run, checks=Checks(None if origin == "learned" else run.checks.pattern))
    return replace(run, implied=implied_by(result, run.analysis), complete_rows=None)


def with_complete_rows(run: Run, progress: Progress) -> Run:
    """A learned run with what its search finds in the complete rows, if gaps were imputed."""

    def comparing(share: float, _: str) -> None:
        progress(share, "Comparing with the complete rows")

    if run.origin == "learned" and problem_of(run.result).data.has_gaps:
        from bnengine.inference.imputation import complete_row_network

        with suppress(InputError):  # They are too few, or do not allow a required arc.
            return replace(run, complete_rows=complete_row_network(run.result, progress=comparing))
    return run


def proved_later(run: Run, progress: Progress) -> Run | None:
    """With its proof, or else with the better network of an exact search; None if out of reach.

    The proof has fits of its own, so that nothing else waits for them and they go when it ends.
    """
    problem = problem_of(run.result)
    apart = replace(run.result, problem=replace(problem, data=problem.data.replace()))
    if (later := prove(apart, progress)) is apart:
        return None
    later = replace(later, problem=problem)
    if later.score <= run.result.score + TIE:
        return replace(run, result=with_marks(later, run.analysis.diagram))
    exact = replace(run.analysis.search, method="exact")
    better = replace(run, analysis=replace(run.analysis, search=exact), support=None)
    return with_complete_rows(
        with_result(better, replace(later, search=exact), "learned"), progress
    )


def rescored(run: Run, network: Network, origin: Origin) -> Run:
    """The run with another network. Its support was measured for the same search, and stays."""
    return with_result(run, assess(problem_of(run.result), network, run.analysis.search), origin)


def attached(run: Run, table: LoadedTable, source: str) -> Run:
    """The run with its rows again. Raises InputError if they no longer give it the same score."""
    analysis = pinned(run, table)
    problem = analysis.problem(table.dataset(analysis.variables))
    if not is_as_saved(now := score_now(run, analysis, table), run):
        raise InputError(
            f"{run.label} scored {run.result.score:,.2f}, and would now score {now:,.2f}: "
            "its score or the coding of a variable has changed. It can be viewed and shared. "
            "To go on, learn again."
        )
    result = replace(run.result, problem=problem, row_flow=problem.data.row_flow)
    run = replace(run, analysis=analysis, result=result)
    if run.masked:  # What was hidden is estimated again when it is next asked for.
        run = replace(run.without_effects(), masked=False)
    return _described(run, table.catalogue, source)


def repeated(
    run: Run,
    analysis: Analysis,
    table: LoadedTable,
    source: str,
    executor: Executor | None,
    progress: Progress,
) -> Run:
    """A search is run again. A network that was edited or adopted is scored as it stands."""
    problem, search = analysis.problem(table.dataset(analysis.variables)), analysis.search
    learned = run.origin == "learned"
    result = (
        solve(problem, search, progress) if learned else assess(problem, run.result.network, search)
    )
    fresh = replace(
        new_run(result, analysis, table, source), origin=run.origin, adoption=run.adoption
    )
    fresh = with_complete_rows(fresh, part(progress, 1, 1))
    if run.support is None:
        return fresh
    if not learned:  # A consensus has the support of the network that it came from.
        result = assess(problem, Network(run.support.nodes, run.support.learned), search)
    return replace(fresh, support=support(result, analysis.stability, executor, progress))


def stability_seconds(result: Result, settings: Stability) -> float:
    """Roughly how long `support` will take. Raises its refusal, if it has one."""
    from bnengine.inference.stability.bootstrap import bootstrap_seconds
    from bnengine.inference.stability.posterior import posterior_seconds

    if settings.method == "posterior":
        return posterior_seconds(result)
    return bootstrap_seconds(result, settings.replicates, settings.method)


def support(
    result: Result, settings: Stability, executor: Executor | None, progress: Progress
) -> ArcSupport:
    from bnengine.inference.stability.bootstrap import bootstrap
    from bnengine.inference.stability.posterior import arc_probabilities

    if settings.method == "posterior":
        return arc_probabilities(result, settings.seed, progress=progress)
    replicates, kind = settings.replicates, settings.method
    return bootstrap(result, replicates, kind, settings.seed, executor, progress)


def fitted(run: Run, estimator: str, progress: Progress = silent) -> "FittedNetwork":
    from bnengine.inference.fit import fit_network

    problem, network = problem_of(run.result), run.result.network
    return fit_network(problem.data, network, estimator, score=problem.score, progress=progress)


def with_effects(run: Run, settings: Effects, progress: Progress) -> Run:
    """A table that the run has under these settings stays, and gets what comes with it."""
    from bnengine.inference.diagnostics import diagnostics
    from bnengine.inference.direct.curves import effect_curves
    from bnengine.inference.effects import effects_table

    fit, table = fitted(run, settings.estimator, part(progress, 0, 0.5)), run.effects
    if table is None or settings != run.analysis.effects:
        steps = settings.steps_among(fit.network.nodes)
        table = effects_table(fit, run.support, steps, progress=part(progress, 0.5, 0.7))
    checked = diagnostics(fit, progress=part(progress, 0.7, 1)).reset_index()
    return replace(
        run,
        analysis=replace(run.analysis, effects=settings),
        effects=table,
        curves=effect_curves(fit),
        diagnostics=checked[["node", "family", "method", "remarks"]],
    )


def with_answer(run: Run, question: Question, progress: Progress) -> Run:
    from bnengine.inference.total_effect import total_effect

    if run.answer(question):
        return run
    fit = fitted(run, run.analysis.effects.estimator, part(progress, 0, 0))
    data, arc = fit.data, (question.exposure, question.outcome)
    if question.by in data.adjust:  # Its levels, which may name clusters, are never shared.
        raise InputError(f'Subgroups need a node, but "{question.by}" is only adjusted for.')
    idle = set(data.table_columns) - set(data.columns)
    total = total_effect(
        fit,
        *arc,
        question.baseline,
        question.value,
        constraints=run.constraints,
        unavailable=[name for name in question.unavailable if name not in idle],
        by=question.by,
        support=run.support,
        direct=not run.constraints.objection(arc),
        progress=progress,
    )
    if data.columns[question.exposure].levels and not data.case_control:
        total = replace(total, summaries=summaries(data, question.exposure))
    analysis = replace(run.analysis, questions=(*run.analysis.questions, question))
    return replace(run, analysis=analysis, totals=(*run.totals, total))


def _described(run: Run, catalogue: Catalogue, source: str) -> Run:
    data = problem_of(run.result).data
    private = find_private(run.analysis, catalogue, data)
    return replace(run, description=describe(data, catalogue, source), private=private)


@cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in _LIBRARIES}
    return {"bnengine": __version__, "Python": python_version(), **libraries}
