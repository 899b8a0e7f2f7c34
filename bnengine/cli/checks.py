"""The options that question a network once it is there."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pandas as pd

from bnengine.errors import InputError, listing
from bnengine.study import steps
from bnengine.study.questioning.checks import USUAL_ALPHA, USUAL_FOLDS
from bnengine.study.run import Run
from bnengine.study.study import Study
from bnengine.work import Progress

Part = str | pd.DataFrame

_NEEDS = {
    "alpha": ("pc", "fci"),
    "folds": ("cross_validate",),
    "given": ("query",),
    "do": ("query",),
    "at": ("query", "predict", "cross_validate"),
}


def refuse_slips(study: Study, given: Namespace) -> None:
    """Before the search, so that nobody waits for a refusal."""
    typed = vars(given)
    for option, needed in _NEEDS.items():
        if typed[option] not in (None, []) and not any(map(typed.get, needed)):
            flags = " or ".join(f"--{name.replace('_', '-')}" for name in needed)
            raise InputError(f"--{option} applies to {flags}, which is missing.")
    if given.json and (given.predict or given.query):
        raise InputError("--json prints the network alone. Leave it out to query or to predict.")
    nodes = study.dataset().nodes
    named = filter(None, [given.cross_validate, given.query, given.predict and given.predict[0]])
    if unknown := [name for name in named if name not in nodes]:
        raise InputError(f"There is no node {listing(unknown)}: they are {listing(nodes, 30)}.")


def check(study: Study, given: Namespace, progress: Progress) -> None:
    """Put the run on show to the tests that were asked for."""
    run = study.shown()
    if given.pc or given.fci:
        alpha = USUAL_ALPHA if given.alpha is None else given.alpha
        study.second_method(run, alpha, given.fci, progress)
    if given.check:
        study.test_network(run, progress)
    if node := given.cross_validate:
        folds = USUAL_FOLDS if given.folds is None else given.folds
        study.cross_validate(run, node, folds, run.analysis.search.seed, given.at, progress)


def findings(run: Run) -> Iterator[Part]:
    """Sentences, and tables of text."""
    checks = run.checks
    if not (checks.pattern or checks.independences or checks.validation):
        return
    from bnengine.share.questioning import words

    if pattern := checks.pattern:
        table = words.findings(run, pattern)
        yield " ".join([words.agreement(table, pattern), *pattern.notes])
        yield words.readable_findings(table[table["finding"] != "both"])
    if tests := checks.independences:
        yield " ".join(words.tested(run, tests))
        yield words.readable_tests(tests).head(min(tests.failed, 20))
    if found := checks.validation:
        yield " ".join([words.validated(found), *found.notes])
        yield words.readable_accuracy(found)


def query(study: Study, given: Namespace) -> Iterator[Part]:
    if not given.query:
        return
    run = study.shown()
    fitted = steps.fitted(run, run.analysis.effects.estimator)

    def typed(name: str, text: str) -> str | float:
        column = fitted.data.columns.get(name)
        if column and not column.levels:
            with suppress(ValueError):
                return float(text)
        return text

    seen, fixed = ({n: typed(n, text) for n, text in own} for own in (given.given, given.do))
    answer = fitted.query(given.query, seen, fixed, at=given.at)
    scenario = [f"{n} = {v} (seen)" for n, v in given.given]
    scenario += [f"{n} = {v} (set)" for n, v in given.do]
    where = f", where {', '.join(scenario)}" * bool(scenario)
    yield " ".join([f'"{given.query}"{where}, with 95% intervals.', *answer.notes])
    yield answer.table.map(lambda cell: cell if isinstance(cell, str) else f"{cell:.4g}")


def predictions(study: Study, given: Namespace, progress: Progress) -> pd.DataFrame:
    from bnengine.share.questioning.predictions import predict_file

    (node, file), run = given.predict, study.shown()
    fitted = steps.fitted(run, run.analysis.effects.estimator)
    return predict_file(run, fitted, Path(file), node, given.at, progress)
