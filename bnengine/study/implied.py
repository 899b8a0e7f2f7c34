"""What a search took for granted or chose by itself, kept so that a report needs no rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bnengine.graph.network import Arc
from bnengine.inference.stability.support import problem_of
from bnengine.models.views import impossible_arcs
from bnengine.scores.additive.recipes import chosen_terms
from bnengine.search.result import Result
from bnengine.study.analysis import Analysis, Tiers


@dataclass(frozen=True)
class Implied:
    """
    Attributes:
        tiers: the suggested ones, if they were applied.
        limit: the parent limit that a score without a penalty gets where none is set.
        settled: by the reason, the arcs whose reverse the families or the design rule out.
        forms: by node and parent, the columns of a number that entered as a curve, and of a scale
            that entered level by level. Any other parent has its simplest form.
    """

    tiers: Tiers = ()
    limit: int | None = None
    settled: Mapping[str, tuple[Arc, ...]] = field(default_factory=dict)
    forms: Mapping[str, Mapping[str, int]] = field(default_factory=dict)


def implied_by(result: Result, analysis: Analysis) -> Implied:
    problem = problem_of(result)
    unlimited = analysis.constraints.default_limit is None
    return Implied(
        analysis.suggested_tiers(problem.data),
        problem.constraints.default_limit if unlimited else None,
        _settled(result),
        _forms(result),
    )


def _settled(result: Result) -> dict[str, tuple[Arc, ...]]:
    number = {node: at for at, node in enumerate(sorted(result.network.nodes))}
    found = {
        reason: tuple((a, b) for a, b in result.network.arcs if banned[number[a], number[b]])
        for reason, banned in impossible_arcs(problem_of(result).data).items()
    }
    return {reason: arcs for reason, arcs in found.items() if arcs}


def _forms(result: Result) -> dict[str, dict[str, int]]:
    problem, found = problem_of(result), {}
    if not problem.score.regressions:
        return {}
    data, recipe = problem.data, problem.score.likelihood(problem.data)
    for node in data.nodes:
        terms = chosen_terms(data, node, result.network.parents(node), recipe)
        wider = (one for one in terms if one in data.forms.by_variable.get(one.name, ())[1:])
        if own := {term.name: term.width for term in wider}:
            found[node] = own
    return found
