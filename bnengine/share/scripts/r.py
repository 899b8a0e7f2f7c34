"""An R script for abn, for bnlearn or for each regression, which says where R's model differs."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from bnengine.data.profiling.numbers import MISSING
from bnengine.errors import InputError
from bnengine.families import CLASSIC_FAMILIES, FAMILIES
from bnengine.graph.constraints import CLASSIC_MAX_PARENTS
from bnengine.graph.network import Network
from bnengine.share.report import wording
from bnengine.share.report.tables import covariates
from bnengine.share.scripts import r_data, r_models
from bnengine.share.scripts.r_data import literal
from bnengine.study.record import Record
from bnengine.study.run import Run

_BNLEARN_OPTIONS = {"iss": "iss", "iss_mu": "iss.mu", "iss_w": "iss.w", "n_sizes": "l"}
# These take an ending for the kind of network, and the other scores take options.
_BNLEARN_CRITERIA = "loglik", "aic", "bic"
_ABN_FAMILIES = "gaussian", "binomial", "poisson", "multinomial"
# abn's manual gives this as about the most that its exact search can do.
_ABN_EXACT_NODES = 20

_ONE_LIMIT = "Parent limits of single nodes: the highest applies to all."
_CLASSIC_MODELS = (
    "The local models: a categorical node gets a probability table, and can have only categorical "
    "parents; a Gaussian one gets a regression for each of their configurations."
)

_Setup = tuple[dict[str, Any], dict[str, object]]
"""The template's values, and sentences on differences, each with whether it applies."""


def r_script(record: Record, package: str | None = None) -> str:
    run = record.shown()
    if run.description is None:
        raise InputError("The R script needs the data, for their levels. Attach them first.")
    columns, found = run.description.columns, run.description.found
    variables, nodes = run.variables, run.result.network.nodes
    score = wording.score(run)
    if package is None and r_models.needs_them(run) and score.abn_model:
        package = "models"
    elif package is None:
        package = "bnlearn" if (score.abn or score.bnlearn) and not score.abn_model else "abn"
    families = {name: coding.family for name, coding in columns.items() if coding.family}
    names = r_models.plain_names(r_data.used_columns(run, columns))
    if package == "models":
        values, gaps = _models(run, names)
    else:
        values, gaps = (_abn if package == "abn" else _bnlearn)(run, families)
        gaps |= _beyond_both(run)
    levels = {level for coding in columns.values() for level in coding.levels}
    source, rules = wording.data_file(record, run), run.constraints.among(nodes)
    start = Network(nodes, rules.whitelist) if run.broken_rules else run.result.network
    pages = Environment(
        loader=PackageLoader("bnengine.share"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    pages.filters |= {"r": literal, "comment": r_data.comment, "in_r": names.get}
    return pages.get_template("models.R.jinja" if package == "models" else "script.R.jinja").render(
        package=package,
        gaps=[sentence for sentence, applies in gaps.items() if applies],
        source=source,
        read=r_data.read_call(source, found),
        encoding=r_data.iconv_name(str(found.get("encoding") or "utf-8")),
        separator=found.get("separator") or ",",
        header=r_data.header(found),
        label_rows=found.get("label_rows"),
        summary_rows=found.get("summary_rows"),
        record=found.get("record"),
        derived={rule.kind for name, rule in variables.derived.items() if name in columns},
        blank_groups=any(one.blank and one.cuts for one in variables.recodes.values()),
        decimal=found.get("decimal", "."),
        missing=[*sorted(MISSING - levels), *variables.reading.missing],
        preparation=list(r_data.preparation(run, columns)),
        complete_rows=r_data.complete_rows(run),
        modelled=list(families),
        adjust=covariates(run),
        order=[*covariates(run), *start.order()],
        group=run.group,
        rules=rules,
        run=run,
        **values,
    )


def _models(run: Run, names: dict[str, str]) -> _Setup:
    variables, models = run.variables, r_models.Models(run, names)
    survey = {name: getattr(variables, name) for name in ("weights", "strata", "psu")}
    values = {
        "names": names,
        "fits": list(models),
        "samples": models.samples(),
        "survey": survey if models.survey else None,
    }
    return values, {
        "Only complete rows are used, so compare with bnengine's estimates for those.": _imputes(
            run
        ),
        "These are maximum likelihood fits. Where events are few, bnengine's are Firth's.": True,
    }


def _beyond_both(run: Run) -> dict[str, object]:
    variables, description = run.variables, run.description
    return {
        "Imputation: only the complete rows are used.": _imputes(run),
        "Curves and interactions: every effect is a straight line.": variables.interactions
        or run.implied.forms,
        "Follow-up: a status has two levels here, and censoring is ignored.": "time_to_event"
        in run.result.families.values(),
        "Sampling by case and control, and any matching, are ignored.": variables.case_control,
        "The survey's strata and sampling units are ignored.": variables.strata or variables.psu,
        "What is constant within clusters is modelled row by row.": description
        and description.cluster_level,
        "Relative weights: every row counts the same.": variables.weights,
        "Person-time: counts get no offset.": r_data.person_time(run),
        "The prior probabilities of single arcs are left out.": run.analysis.prior.arcs,
        "The starting network is left out.": run.analysis.search.start,
    }


def _imputes(run: Run) -> bool:
    return bool((run.result.row_flow["kind"] == "imputed").any())


def _koivisto(run: Run) -> bool:
    return "koivisto" in (run.analysis.prior.kind, wording.scorer(run).structure_prior)


def _abn(run: Run, families: dict[str, str]) -> _Setup:
    name, rules, score = run.analysis.score, run.analysis.constraints, wording.score(run)
    bayes, exact = score.abn == "mlik" and name == "bayes", len(families) <= _ABN_EXACT_NODES
    limits = _limits(run, list(families))
    in_abn = {family: _abn_family(family) for family in families.values()}
    values = {
        "distributions": [in_abn[family] for family in families.values()],
        "method": "bayes" if bayes else "mle",
        "score": score.abn or "bic",
        "limits": limits if bayes and len(set(limits)) > 1 else [max(limits)],
        "exact": exact,
        "koivisto": _koivisto(run),
    }
    other_families = {
        f"{FAMILIES[ours].title} nodes: they are {FAMILIES[theirs].title} here, and may get more "
        "arcs.": ours != theirs and not FAMILIES[ours].followed_up
        for ours, theirs in in_abn.items()
    }
    other_model = score.abn and not score.abn_model
    return values, {
        f"The score {literal(name)}, for these nodes: BIC is used.": not score.abn,
        f"The local model of {literal(name)}: abn's regressions are used.": other_model,
        **other_families,
        _ONE_LIMIT: not bayes and any(rules.node_limits.values()),
        f"The search, with over {_ABN_EXACT_NODES} nodes: this script's own is used.": not exact,
        "Koivisto's prior, in a heuristic search.": _koivisto(run) and not exact,
    }


def _abn_family(name: str) -> str:
    """The nearest of those that abn has."""
    family = FAMILIES[name]
    if family.followed_up:
        return "binomial"
    nearest = "multinomial" if family.categorical else "poisson" if family.count else "gaussian"
    return name if name in _ABN_FAMILIES else nearest


def _bnlearn(run: Run, families: dict[str, str]) -> _Setup:
    analysis, score = run.analysis, wording.score(run)
    name, method = analysis.score, analysis.search.method
    used = [FAMILIES[family] for family in families.values()]
    kinds = {family.categorical or family.followed_up for family in used}
    ending = "-cg" if len(kinds) > 1 else "" if True in kinds else "-g"
    theirs = score.bnlearn or "bic"
    criterion = theirs in _BNLEARN_CRITERIA
    options = {key: value for key, value in analysis.score_options.items() if value is not None}
    off_centre = theirs == "bdla" and options.pop("iss", 1) != 1
    values = {
        "score": theirs + ending * criterion,
        "options": "".join(
            f", {_BNLEARN_OPTIONS[key]} = {literal(value)}"
            for key, value in options.items()
            if not criterion and key in _BNLEARN_OPTIONS
        ),
        "limits": [max(_limits(run, list(families)))],
        "algorithm": "hc" if method == "hill-climbing" else "tabu",
    }
    other_search = run.origin == "learned" and method not in ("hill-climbing", "tabu")
    return values, {
        f"The score {literal(name)}: BIC is used.": not score.bnlearn,
        _CLASSIC_MODELS: not score.bnlearn_model and True in kinds,
        "The option iss of bdla: the sizes lie around 1.": off_centre,
        "The score bdla: bnlearn has it only up to version 5.1.": theirs == "bdla",
        "Counts: they are Gaussian here.": any(family.count for family in used),
        "Skewed variables and scales: they are Gaussian, and unordered.": not {*families.values()}
        <= {*CLASSIC_FAMILIES, "time_to_event"},
        "The random intercept for the cluster is left out.": run.group,
        _ONE_LIMIT: any(analysis.constraints.node_limits.values()),
        "The search: tabu search is used, and may stop at a lower score.": other_search,
        "Koivisto's structure prior is left out.": _koivisto(run),
    }


def _limits(run: Run, modelled: list[str]) -> list[int]:
    """Adjustment variables become required parents, and so need room."""
    rules, adjust, network = run.constraints, covariates(run), run.result.network
    needed = max(CLASSIC_MAX_PARENTS, *(len(network.parents(node)) for node in network.nodes))
    limits = (needed if (own := rules.limit(name)) is None else own for name in modelled)
    return [
        0 if name in adjust else max(min(limit, len(network.nodes) - 1), 1) + len(adjust)
        for name, limit in zip(modelled, limits, strict=True)
    ]
