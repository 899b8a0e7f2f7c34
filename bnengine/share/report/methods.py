"""The methods section of a paper, written from the settings of a run."""

from collections import Counter
from collections.abc import Iterator

from bnengine.data.profiling.numbers import describe_limits
from bnengine.errors import count
from bnengine.families import FAMILIES
from bnengine.inference.coefficients import METHODS
from bnengine.inference.stability.support import ArcSupport
from bnengine.models.estimation.fitted_node import CONFIDENCE
from bnengine.share.answers.methods import total_effects
from bnengine.share.questioning.methods import questioning
from bnengine.share.report import methods_design, wording
from bnengine.share.report.references import Citations
from bnengine.share.report.tables import covariates
from bnengine.share.report.wording import names, series
from bnengine.study.record import Record
from bnengine.study.run import Run

# How each `method` of the effects table estimates, and the source to cite.
_ESTIMATORS = {
    METHODS["firth"]: ("with Firth's bias reduction", "firth"),
    METHODS["padded"]: ("with an approximation to Firth's bias reduction", "firth"),
    METHODS["bayes"]: ("as posterior modes", ""),
}
_SEARCH_SOURCES = "ordering", "tabu", "annealing"


def methods(record: Record) -> tuple[list[str], list[str]]:
    """The paragraphs on the run on show, and the references that they cite by number."""
    run, cite = record.shown(), Citations()
    software = f"The analysis used bnengine {run.versions['bnengine']}."
    paragraphs = [
        [*_data(run, cite)],
        [*_model(run, cite), *methods_design.sampling(run, cite)],
        [*_score(run, cite), *_constraints(run), *_search(run, cite), *_complete_rows(run)],
        [*total_effects(run, cite)],
        [*_stability(run, cite), *questioning(run, cite), *_effects(run, cite), software],
    ]
    return list(map(" ".join, filter(None, paragraphs))), list(cite)


def methods_text(record: Record) -> str:
    """With its references, and headed by a warning if it is out of date."""
    paragraphs, references = methods(record)
    numbered = "".join(f"{number}. {text}\n" for number, text in enumerate(references, 1))
    outdated = [f"[{warning}]" for warning in wording.out_of_date(record)]
    return "\n\n".join([*outdated, *paragraphs, numbered])


def _data(run: Run, cite: Citations) -> Iterator[str]:
    result, variables = run.result, run.variables
    read, *_, used = result.row_flow["left"]
    families = Counter(FAMILIES[family].title for family in result.node_table["family"])
    kinds = series(
        f"{count} {title if title in ('Gaussian', 'Poisson') else title.lower()}"
        for title, count in families.items()
    )
    nodes = count(len(result.network.nodes), "variable")
    yield f"We analysed {nodes} ({kinds}) in {count(result.n_rows, 'observation')}."
    if variables.filters:
        yield f"Records were eligible if {series(map(wording.condition, variables.filters))}."
    yield from methods_design.losses(run)
    if used < read:
        yield f"Of {read:,} records, {used:,} remained."
    yield from methods_design.imputation(run, cite)
    yield from _new_columns(run)
    for name, coding in run.description.columns.items() if run.description else ():
        if coding.censored:
            yield describe_limits(name, coding.censored)
    for name, recode in variables.recodes.items():
        if name in (*result.network.nodes, *variables.adjust) and (
            recode.log or recode.cuts or recode.merge or recode.order or recode.blank is not None
        ):
            yield f'"{name}": {wording.recode(recode)}.'


def _new_columns(run: Run) -> Iterator[str]:
    variables = run.variables
    used = run.description.columns if run.description else run.result.network.nodes
    made = {name: rule for name, rule in variables.derived.items() if name in used}
    for name, rule in made.items():
        if rule.kind != "choice":
            yield f'"{name}" is {"the " * (rule.kind == "time")}{rule.describe()}.'
    for source in dict.fromkeys(rule.sources[0] for rule in made.values() if rule.kind == "choice"):
        yield f'The options of "{source}" were analysed as separate yes-or-no variables.'


def _model(run: Run, cite: Citations) -> Iterator[str]:
    score, variables = wording.score(run), run.variables
    yield f"We learned {score.network}{cite(score.network_source)}."
    if score.remark:
        yield f"{score.remark}{cite(score.remark_source)}."
    yield from methods_design.families(run, cite)
    yield from methods_design.forms(run, cite)
    if adjust := covariates(run):
        yield f"Every regression was adjusted for {names(adjust)}."
    for node, time in variables.person_time.items():
        if node in run.result.network.nodes:
            yield f'The model of "{node}" had the logarithm of "{time}" as an offset.'


def _score(run: Run, cite: Citations) -> Iterator[str]:
    analysis = run.analysis
    score = wording.score(run)
    options = ", ".join(
        f"{value}" if name == "formula" else f"{name} = {value}"
        for name, value in analysis.score_options.items()
        if value is not None
    )
    given = f" ({options})" * bool(options)
    yield f"Networks were scored by {score.criterion}{given}{cite(score.criterion_source)}."
    if "koivisto" in (analysis.prior.kind, wording.scorer(run).structure_prior):
        yield f"The structure prior made each number of parents equally likely{cite('koivisto')}."
    if analysis.prior.arcs:
        yield f"We gave {count(len(analysis.prior.arcs), 'arc')} a prior probability."


def _constraints(run: Run) -> Iterator[str]:
    rules = run.constraints.among(run.result.network.nodes)
    limits = ", ".join(f'{limit} for "{node}"' for node, limit in rules.node_limits.items())
    if rules.default_limit is None:
        yield f"We set no limit on the number of parents{f' (but {limits})' * bool(limits)}."
    else:
        most = count(rules.default_limit, "parent")
        yield f"A variable could have at most {most}{f' ({limits})' * bool(limits)}."
    if run.implied.tiers:
        yield f"No other variable could be a parent of {names(run.implied.tiers[0])}."
    tiers = 0 if run.implied.tiers else sum(map(bool, rules.tiers))
    beliefs = {
        f"ordered the variables in {tiers} tiers with no arc into an earlier one": tiers > 1,
        f"allowed no parents for {names(rules.no_parents or ('',))}": rules.no_parents,
        f"forbade {count(len(rules.blacklist), 'arc')}": rules.blacklist,
        f"required {count(len(rules.whitelist), 'arc')}": rules.whitelist,
    }
    if held := [words for words, applies in beliefs.items() if applies]:
        yield f"Before the search we {series(held)}."


def _search(run: Run, cite: Citations) -> Iterator[str]:
    result, search = run.result, run.analysis.search
    if run.origin != "learned":
        yield from _not_searched(run, cite)
        return
    how = result.method + "".join(cite(key) for key in _SEARCH_SOURCES if key in result.method)
    if result.optimal:
        if result.proved_limit is None:
            yield f"The best-scoring network under the constraints was found by {how}."
        else:
            yield f"By {how}, the network was proved best {wording.proved_among(result)}."
        return
    start = ", from a given network" if search.start else ""
    yield f"The network was found by {how}{start} (seed {search.seed}), and is not proved best."
    if result.gap is not None:
        among = wording.proved_among(result)
        yield f"No network {among} scores more than {result.gap:,.2f} higher."


def _complete_rows(run: Run) -> Iterator[str]:
    if run.complete_rows is not None:
        yield "As a sensitivity analysis, we repeated the search in the complete records."


def _not_searched(run: Run, cite: Citations) -> Iterator[str]:
    edited = run.origin == "edited"
    if run.adoption:
        yield from _measuring(run, run.adoption.support, cite)
        yield (
            f"We report the consensus network of the arcs with such support of "
            f"{run.adoption.threshold}{', which was then edited by hand' * edited}."
        )
    elif run.origin == "consensus":
        yield f"We report a consensus of the arcs with support of {run.analysis.threshold}."
    else:
        yield f"The network reported was {'edited' if edited else 'specified'} by hand, and scored."
    if broken := run.broken_rules:
        yield " ".join(["It does not keep all the constraints above.", *broken])


def _stability(run: Run, cite: Citations) -> Iterator[str]:
    def how(support: ArcSupport) -> object:
        return support.kind, support.samples, support.seed, support.learned

    if run.support is None or (run.adoption and how(run.adoption.support) == how(run.support)):
        return
    if run.adoption:
        yield "Stability was then assessed again, which did not change the network."
    yield from _measuring(run, run.support, cite)


def _measuring(run: Run, support: ArcSupport, cite: Citations) -> Iterator[str]:
    samples = f"{support.samples:,}"
    if support.kind == "exact":
        yield f"An arc's support is its posterior probability, computed exactly{cite('posterior')}."
    elif support.kind == "sampled":
        yield (
            f"An arc's support is its posterior probability, estimated from {samples} networks "
            f"drawn by a Gibbs sampler{cite('gibbs')} (seed {support.seed})."
        )
    else:
        own = support.learned == run.result.network.arcs
        network = "the fitted network" if own else "the network before its arcs were changed"
        drawn = {
            "rows": f"resamples of the {methods_design.resampled(run)}",
            "bayesian": "random reweightings of the records",
            "parametric": f"data sets simulated from {network}, with coefficients drawn from "
            "their approximate posterior",
        }[support.kind]
        source = cite("rubin" if support.kind == "bayesian" else "bootstrap")
        yield (
            f"To assess stability we repeated the search on {samples} bootstrap {drawn}{source} "
            f"(seed {support.seed}); an arc's support is the share in which it was found, with "
            "tied directions counting half each."
        )
        if run.description and run.description.imputations and support.kind != "parametric":
            yield "Missing values were imputed anew in each."
    if not support.converged:
        yield "The chains did not converge."


def _plural(measure: str) -> str:
    head, of, rest = measure.partition(" of ")
    return f"{head}s{of}{rest}"


def _effects(run: Run, cite: Citations) -> Iterator[str]:
    """Each estimator that was used is named with its nodes, the commonest for all the others."""
    effects = run.effects
    if effects is None or effects.empty:
        return
    nodes = effects.groupby("method", sort=False)["node"].unique()
    usual, *others = sorted(nodes.index, key=lambda method: -len(nodes[method]))

    def words(method: str) -> str:
        phrase, source = _ESTIMATORS.get(method, (f"by {method}", ""))
        return phrase + cite(source)

    how = words(usual) + "".join(f", but for {names(nodes[one])} {words(one)}" for one in others)
    measures = series(_plural(measure) for measure in effects["measure"].unique())
    yield f"Direct effects were estimated {how}, and are given as {measures}."
    yield from methods_design.pooling(run, cite)
    robust = " use sandwich standard errors and" * bool(run.variables.weights)
    yield f"Their {CONFIDENCE:.0%} intervals{robust} do not allow for the selection of the network."
