"""An R script that sets a run up in abn or bnlearn, and says which settings have no counterpart."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from bnengine.data.dataset import Dataset
from bnengine.errors import InputError
from bnengine.families import FAMILIES
from bnengine.share.report import wording
from bnengine.share.scripts.r_data import comment, literal, preparation, read_call, vector
from bnengine.study.project.withheld import shareable
from bnengine.study.study import Run, Study

_BNLEARN_SCORES = {"bdeu": "bde", "bds": "bds", "bdla": "bdla", "k2": "k2", "bge": "bge"}
_BNLEARN_OPTIONS = {"iss": "iss", "iss_mu": "iss.mu", "iss_w": "iss.w", "n_sizes": "l"}
_ABN_SCORES = {"loglik": "mlik", "aic": "aic", "bic": "bic", "mdl": "mdl", "bayes": "mlik"}
# abn's manual gives this as about the most that its exact search can do.
_ABN_EXACT_NODES = 20

_ONE_LIMIT = "Parent limits of single nodes: the highest applies to all."
_CLASSIC_MODELS = (
    "The local models: a categorical node gets a probability table, and can have only categorical "
    "parents; a Gaussian one gets a regression for each of their configurations."
)

_Setup = tuple[dict[str, Any], dict[str, object]]
"""The template's values, and sentences on differences, each with whether it applies."""


def r_script(study: Study, package: str | None = None) -> str:
    run = study.shown()
    if run.result.problem is None:
        raise InputError("The R script needs the data, for their levels. Attach them first.")
    data, score = run.result.problem.data, run.analysis.score
    if package is None:
        classic = score in _BNLEARN_SCORES or "-cg" in score or "-mixed" in score
        package = "bnlearn" if classic else "abn"
    variables = shareable(study, run.analysis, run.fingerprint).variables
    values, gaps = (_abn if package == "abn" else _bnlearn)(run, data)
    gaps |= {
        "Relative weights: every row counts the same.": variables.weights,
        "Person-time: counts get no offset.": data.person_time,
        "The prior probabilities of single arcs are left out.": run.analysis.prior.arcs,
        "The starting network is left out.": run.analysis.search.start,
    }
    found = data.table.attrs.get("found", {})
    levels = {level for column in data.columns.values() for level in column.levels}
    source = wording.data_file(study, run)
    pages = Environment(
        loader=PackageLoader("bnengine.share"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    pages.filters |= {"r": literal, "comment": comment, "vector": vector}
    return pages.get_template("script.R.jinja").render(
        package=package,
        gaps=[sentence for sentence, applies in gaps.items() if applies],
        source=source,
        read=read_call(source, found),
        decimal=found.get("decimal", "."),
        missing=["", *sorted({"NA", "N/A", "."} - levels), *variables.reading.missing],
        preparation=list(preparation(data, variables)),
        data=data,
        rules=run.result.problem.constraints,
        run=run,
        **values,
    )


def _abn(run: Run, data: Dataset) -> _Setup:
    name, rules = run.analysis.score, run.analysis.constraints
    criterion, _, suffix = name.partition("-")
    families = {node: column.family for node, column in data.columns.items()}
    multinomial = "multinomial" in families.values()
    same = criterion in _ABN_SCORES and not (name == "bayes" and multinomial)
    bayes, exact = same and name == "bayes", len(families) <= _ABN_EXACT_NODES
    limits = _limits(run, data)
    values = {
        "distributions": [
            family.replace("negative_binomial", "poisson") for family in families.values()
        ],
        "method": "bayes" if bayes else "mle",
        "score": _ABN_SCORES[criterion] if same else "bic",
        "limits": limits if bayes and len(set(limits)) > 1 else [max(limits)],
        "exact": exact,
        "algorithm": {"tabu": "tabu", "annealing": "sa"}.get(run.analysis.search.method, "hc"),
    }
    other_model = same and suffix not in ("", "firth")
    overdispersed = "negative_binomial" in families.values()
    unproved = run.result.optimal and not exact
    koivisto = run.analysis.prior.kind == "koivisto"
    where = " of a multinomial node" * (name == "bayes")
    return values, {
        f"The score {literal(name)}{where}: BIC is used.": not same,
        f"The local model of {literal(name)}: abn's regressions are used.": other_model,
        "Negative binomial counts: they are Poisson here, and may get more arcs.": overdispersed,
        _ONE_LIMIT: not bayes and any(rules.node_limits.values()),
        f"An exact search of over {_ABN_EXACT_NODES} nodes: a heuristic one is used.": unproved,
        "Koivisto's prior, in a heuristic search.": koivisto and not exact,
    }


def _bnlearn(run: Run, data: Dataset) -> _Setup:
    analysis = run.analysis
    name, method = analysis.score, analysis.search.method
    criterion, _, suffix = name.partition("-")
    families = [FAMILIES[column.family] for column in data.columns.values()]
    kinds = {family.categorical for family in families}
    known = criterion in ("loglik", "aic", "bic")
    ending = "-cg" if len(kinds) > 1 else "" if True in kinds else "-g"
    options = {key: value for key, value in analysis.score_options.items() if value is not None}
    off_centre = name == "bdla" and options.pop("iss", 1) != 1
    values = {
        "score": _BNLEARN_SCORES.get(name, (criterion if known else "bic") + ending),
        "options": "".join(
            f", {_BNLEARN_OPTIONS[key]} = {literal(value)}"
            for key, value in options.items()
            if name in _BNLEARN_SCORES and key in _BNLEARN_OPTIONS
        ),
        "limits": [max(_limits(run, data))],
        "algorithm": "hc" if method == "hill-climbing" else "tabu",
    }
    classic = name in _BNLEARN_SCORES or suffix == "cg" or True not in kinds
    other_search = run.result.method and method not in ("hill-climbing", "tabu")
    return values, {
        f"The score {literal(name)}: BIC is used.": not known and name not in _BNLEARN_SCORES,
        _CLASSIC_MODELS: not classic,
        "The option iss of bdla: the sizes lie around 1.": off_centre,
        "Counts: they are Gaussian here.": any(family.count for family in families),
        "The random intercept for the cluster is left out.": data.group,
        _ONE_LIMIT: any(analysis.constraints.node_limits.values()),
        "The search: tabu search is used, and may stop at a lower score.": other_search,
        "Koivisto's structure prior is left out.": analysis.prior.kind == "koivisto",
    }


def _limits(run: Run, data: Dataset) -> list[int]:
    """Adjustment variables become required parents, and so need room."""
    rules, others = run.analysis.constraints, len(data.nodes) - 1
    return [
        0 if name in data.adjust else max(min(rules.limit(name), others), 1) + len(data.adjust)
        for name in data.columns
    ]
