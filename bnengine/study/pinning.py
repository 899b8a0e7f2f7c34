"""Holding a saved run to the variables that it had, whatever would be suggested today."""

import copy
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product

from bnengine.data import limits
from bnengine.data.editing import Editor
from bnengine.data.variables import Variables
from bnengine.errors import InputError
from bnengine.families import FAMILIES
from bnengine.scores.node_table import score_network
from bnengine.study.analysis import Analysis
from bnengine.study.loaded import LoadedTable
from bnengine.study.privacy.stand_ins import restore
from bnengine.study.run import Run

_MOST_TRIES = 64


def pinned(run: Run, table: LoadedTable) -> Analysis:
    """Its analysis, with nodes, families and design spelled out if they would now be others."""
    variables, families = run.analysis.variables, run.result.families
    whole, _ = restore(replace(run.analysis, variables=run.variables), table.catalogue)
    design, unchanged = whole.variables.design, False
    with suppress(InputError):  # A column that has become a number has no reference level, say.
        data = table.dataset(variables)
        unchanged = data.families == families and data.design == design
    if not unchanged:
        variables = variables.with_design(design) if variables.design_corrections else variables
        editor = Editor(table.catalogue, variables.pinned(families, ()))
        nodes = [name for name in editor.catalogue.names if editor.role(name) == "node"]
        variables = variables.pinned(families, nodes)
    if variables.adjust and variables.reading.edition == 1:
        for tried in islice(_adjustments(variables, table), _MOST_TRIES):
            with suppress(InputError):
                if is_as_saved(score_now(run, replace(run.analysis, variables=tried), table), run):
                    return replace(run.analysis, variables=tried)
    return replace(run.analysis, variables=variables)


def score_now(run: Run, analysis: Analysis, table: LoadedTable) -> float:
    problem = analysis.problem(table.dataset(analysis.variables))
    # On a copy, whose fits are its own, so that a later search starts as the first one did.
    nodes = score_network(copy.copy(problem.data), run.result.network, problem.score, problem.prior)
    return float(nodes["score"].sum())


def is_as_saved(score: float, run: Run) -> bool:
    return math.isclose(score, run.result.score, rel_tol=1e-7, abs_tol=0.01)


def _adjustments(variables: Variables, table: LoadedTable) -> Iterator[Variables]:
    """These, and then each way of taking the numbers among the covariates as levels or as lines.

    Formats 1 and 2 did not store the families of adjustment variables, so only the score tells.
    """
    yield variables
    editor, ways = Editor(table.catalogue, variables), {}
    for name in variables.adjust:
        column = editor.preparation.column(name)
        if name not in variables.families and not len(column.non_numbers if column.levels else ()):
            distinct, family = len(column.tally.values), editor.family(name)
            both = ["gaussian", "multinomial"] if 2 < distinct <= limits.LEVELS else ["gaussian"]
            if distinct > 2:
                ways[name] = both[::-1] if family and FAMILIES[family].categorical else both
    for families in product(*ways.values()):
        yield variables.pinned(dict(zip(ways, families, strict=True)), ())
