"""Many variables or many rows, each beside the time that was estimated before the run."""

import multiprocessing
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

import bnengine as bn
from benchmarks.cases import REFERENCE, Case, reference, simulated
from benchmarks.harness import Row, duration, memory_watch, now
from bnengine.search.learn import plan
from bnengine.search.result import Problem, Result, Search


def rows() -> Iterator[Row]:
    simulated(30, 200).learn(2)  # Compiles the searches for large problems.
    if REFERENCE:
        yield _proof("var33", reference("var33"), "auto", "proved in about 2 s")
    name = "mixed variables, 2,000 rows"
    yield _proof(f"40 {name}", simulated(40, 2000), "auto", "proved in about a minute")
    yield _proof(f"60 {name}", simulated(60, 2000), "exact", "aim: proved in about a minute")

    case = simulated(200, 5000)
    result, timing = _timed(case, 4, "auto")
    lead = result.score - bn.score_network(case.dataset(), case.truth, "bic")["score"].sum()
    yield Row(
        "200 mixed variables, 5,000 rows, `auto`",
        "at least the true network's score in about a minute",
        f"{lead:+.1f} on the true network, in {timing}",
    )

    # In a process of its own, so that the peak memory is this case's alone.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield pool.submit(_million_rows).result()


def _timed(case: Case, limit: int, search: str) -> tuple[Result, str]:
    problem = Problem(case.dataset(), bn.Constraints(max_parents=limit), bn.get_score("bic"))
    estimate = plan(problem, Search(search)).seconds
    start = now()
    result = case.learn(limit, search=search)
    return result, f"{duration(now() - start)} (estimated {duration(estimate)})"


def _proof(name: str, case: Case, search: str, target: str) -> Row:
    result, timing = _timed(case, 3, search)
    verdict = "proved" if result.optimal else "not proved"
    return Row(f"{name}, 3 parents, `{search}`", target, f"{verdict} in {timing}")


def _million_rows() -> Row:
    simulated(15, 1000).learn(3)
    times = []
    for size in (100_000, 500_000, 1_000_000):
        case = simulated(15, size)
        start = now()
        with memory_watch() as sizes:
            case.learn(3, search="exact")
        times.append(now() - start)
    tenth, half, whole = times
    measured = (
        f"{duration(whole)}: {whole / half:.1f} times that for half the rows, and "
        f"{whole / tenth:.1f} times that for a tenth; {max(sizes) / 1e9:.2f} GB"
    )
    return Row("1 million rows, 15 mixed variables, 3 parents", "linear; under 2 GB", measured)
