"""What the reader of a total effect has to be told."""

from collections.abc import Iterator, Mapping

from bnengine.data.dataset import Dataset
from bnengine.data.designs.sampling import is_constant_within
from bnengine.errors import listing
from bnengine.families import MEASURES
from bnengine.graph.network import Network
from bnengine.inference.effects import format_interval
from bnengine.inference.total.adjustment import Query
from bnengine.inference.total.answer import TotalEffect
from bnengine.inference.total.credibility import Overlap
from bnengine.inference.total.estimation import Estimation

FEWEST_ROWS = 10
_TOO_MANY_UNMATCHED = 0.1
_TOO_MANY_FOR_AN_ODDS_RATIO = 0.5
"""It compares rows at equal covariates, and is no average over those that have no match."""
_SOME_UNMATCHED = 0.02
_FEWEST_IN_A_GROUP = 4.5
_IMBALANCE = 0.25


def lacks_overlap(found: Overlap, data: Dataset, outcome: str) -> bool:
    most = _TOO_MANY_FOR_AN_ODDS_RATIO if outcome == data.case_control else _TOO_MANY_UNMATCHED
    return found.unmatched > most or found.fewest < _FEWEST_IN_A_GROUP


def no_path(query: Query) -> str:
    return (
        f'No causal path leads from "{query.exposure}" to "{query.outcome}", so the network '
        "assumes that there is no effect. If the exposure comes first, put it in an earlier tier "
        "and learn again."
    )


def no_valid_set(query: Query, network: Network) -> str:
    missing = dict.fromkeys([*query.unavailable, *network.unmeasured])
    cause = f"Without {listing(missing)}, no" if missing else "No"
    return (
        f"{cause} set of variables closes every biasing path between "
        f'"{query.exposure}" and "{query.outcome}", so adjustment cannot give this effect.'
    )


def on_question(estimation: Estimation) -> Iterator[str]:
    data, exposure, outcome = estimation.data, estimation.exposure, estimation.outcome
    observed = data.columns[exposure].observed
    if not all(observed.min() <= arm <= observed.max() for arm in estimation.arms):
        yield f'A value of "{exposure}" is outside its range in the data, so this extrapolates.'
    matched_on = data.sets is not None and is_constant_within(data.columns[exposure], data.sets)
    if outcome == data.case_control and matched_on:
        yield f'"{exposure}" was matched on, so this study says nothing of its effect.'
    elif outcome == data.case_control:
        yield "Case-control data give an odds ratio at equal covariates, and no risks."
    elif data.case_control:
        yield "The estimate is from the controls alone."
    if outcome in data.follow_up and not estimation.has_averages:
        yield "People entered follow-up at different times, so only the hazard ratio is given."
    elif outcome in data.follow_up and outcome in data.table and data.table[outcome].nunique() > 2:
        yield "Risks take other outcomes for censoring, and so are those if there were no other."


def on_adjustment(
    query: Query, given: Network, roles: Mapping[str, str], found: Overlap
) -> Iterator[str]:
    lacking = lacks_overlap(found, query.data, query.outcome)
    if lacking and found.unmatched > _TOO_MANY_UNMATCHED:
        which = f'They differ from the rest most in "{found.apart}". ' * bool(found.apart)
        closer = ", or compare closer values" * (
            len(query.data.columns[query.exposure].levels) != 2
        )
        yield (
            f"The groups do not overlap: given their covariates, {found.unmatched:.0%} of the "
            f'rows could hardly have had one of the two values of "{query.exposure}". {which}'
            "Any estimate for everyone would be a guess. Filter the rows to those that could have "
            f"had either{closer}."
        )
    elif lacking:
        yield "One of the two groups has too few comparable rows for an estimate."
    elif found.unmatched > _SOME_UNMATCHED:
        yield (
            f"Overlap is poor for {found.unmatched:.0%} of the rows, which could hardly have had "
            "one of the two values. For them the estimate rests on the outcome's model alone."
        )
    is_weighted = query.outcome != query.data.case_control  # That odds ratio is a regression's.
    if not found.balance.empty and not lacking and is_weighted:
        uneven = found.balance.loc[found.balance["after"].abs() > _IMBALANCE, "variable"]
        if len(uneven):
            yield f"Even after weighting, the groups differ in {listing(dict.fromkeys(uneven))}."
    if query.is_backwards(given):
        yield (
            f'The network has "{query.outcome}" before "{query.exposure}", but data seldom '
            "settle that. As you ask, the estimate takes the exposure to come first. Put the "
            "variables in order of time (tiers), lest a confounder be taken for a mediator."
        )
    if barred := [name for name, role in roles.items() if role == "unavailable"]:
        yield (
            f"{listing(barred)} may precede the exposure but cannot be adjusted for, so some "
            "confounding may remain."
        )
    if dropped := [name for name, role in roles.items() if role == "too many"]:
        yield f"With too few rows to adjust for everything, this leaves out {listing(dropped)}."


def on_answer(answer: TotalEffect) -> Iterator[str]:
    """The other reading, where an open direction decides between confounder and mediator."""
    for row in answer.alternatives.query("source == 'direction'").head(1).to_dict("records"):
        changes = [f"also adjusts for {row['add']}"] if row["add"] else []
        changes += [f"does not adjust for {row['drop']}"] if row["drop"] else []
        limits = format_interval(
            row["effect"], row["lower"], row["upper"], MEASURES[row["measure"]].is_ratio
        )
        yield (
            "The data leave open the direction of an arc that decides what is a confounder. The "
            f"other reading {' and '.join(changes)}, and its {row['measure']} is {limits}. "
            "Tiers would settle it."
        )
