"""A node's model in symbols and in words. It needs the run alone, and none of its rows."""

from bnengine.families import FAMILIES
from bnengine.graph.network import Arc
from bnengine.scores.registry import all_scores
from bnengine.study.run import Run

_MODELS = {
    "gaussian": "Linear regression",
    "binomial": "Logistic regression",
    "poisson": "Poisson regression",
    "multinomial": "Multinomial logistic regression",
    "negative_binomial": "Negative binomial regression",
    "lognormal": "Linear regression of the logarithm",
    "two_part": "Two parts: logistic for being above zero, and log-normal for the amount",
    "ordinal": "Proportional odds regression",
    "time_to_event": "Cox regression",
}


def name(run: Run, node: str) -> str:
    """Under a score of tables or of separate regressions, only the family is known."""
    family, variables = run.result.families[node], run.variables
    scorer = all_scores().get(run.analysis.score)
    if scorer is None or not scorer.regressions:
        return FAMILIES[family].title
    matched = variables.matched and node == variables.case_control
    return "Conditional logistic regression" if matched else _MODELS[family]


def formula(run: Run, node: str) -> str:
    """Much as in R."""
    variables = run.variables
    names = [*run.result.network.parents(node), *variables.adjust]
    terms = [f"curve({one})" if _is_curved(run, (one, node)) else one for one in names]
    terms += [" × ".join(pair) for pair in _interactions(run, node)]
    if node in variables.person_time:
        terms.append(f"offset(log({variables.person_time[node]}))")
    if variables.matched and node == variables.case_control:
        terms.append(f"strata({variables.matched})")
    if run.group and not (run.description and node in run.description.cluster_level):
        terms.append(f"(1 | {run.group})")
    response = f"log({node})" if run.result.families[node] == "lognormal" else node
    if times := variables.follow_up.get(node):
        response = f"Surv({', '.join(times)}, {node})"
    return f"{response} ~ {' + '.join(terms) or 1}"


def remarks(run: Run, arc: Arc) -> list[str]:
    """Why no one number describes an arc's effect."""
    pairs = (pair for pair in _interactions(run, arc[1]) if arc[0] in pair)
    return ["Its effect is curved: no one slope describes it."] * _is_curved(run, arc) + [
        f"Its effect varies with {other}." for pair in pairs for other in pair if other != arc[0]
    ]


def _is_curved(run: Run, arc: Arc) -> bool:
    columns = run.description.columns if run.description else {}
    return arc[0] in run.implied.forms.get(arc[1], ()) and not columns[arc[0]].levels


def _interactions(run: Run, node: str) -> list[tuple[str, str]]:
    present = {*run.result.network.parents(node), *run.variables.adjust}
    return [pair for pair in run.variables.interactions if present.issuperset(pair)]
