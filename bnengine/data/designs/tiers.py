"""The variables that nothing in a study can cause."""

import re

import numpy as np

from bnengine.data.dataset import Dataset
from bnengine.data.designs.detect.evidence import Groups
from bnengine.data.designs.detect.repeats import is_schedule
from bnengine.data.profiling import words
from bnengine.data.profiling.numbers import parse_levels
from bnengine.errors import listing, require_type
from bnengine.graph.constraints import Constraints
from bnengine.graph.network import Network

_WHOSE = r"((patient|pt|child|infant|maternal|mother|paternal|father|respondent)( s)? )?"
_GROUPED = r"( ?(group|grp|gp|cat|category|band|class|code))?"
_WHEN = r"(baseline|base|bl|entry|enrol+ment|recruitment|inclusion|randomi[sz]ation|interview)"
_AGE = re.compile(
    rf"{_WHOSE}({_WHEN} ?)?(age|edad|idade|âge|alter|ridage)( ?(at )?{_WHEN})?"
    rf"( ?(in )?(years?|yrs?|y|months?|mos?|weeks|days))?{_GROUPED}"
)
_FROM_BIRTH = re.compile(
    rf"{_WHOSE}(is )?(sex|sexe|sexo|geschlecht|gender|male|female|riagendr|race|ethnicity|ridreth"
    r"|ethnic|race ethnicity|ancestry|breed|birth ?(year|cohort|place|country)|yob"
    rf"|(year|country|place) of birth)( at birth)?{_GROUPED}"
)
_CLOCK = re.compile(r"(.* )?(time|visit|wave|days?|weeks?|months?|years?|period|occasion)")
_START = rf"({_WHEN}|sample|survey|study|calendar|diagnosis|dx|diag|surgery|operation)"
_CALENDAR = re.compile(rf"({_START} ?)?(year|yr)( (of )?{_START})?")
_OUTCOME = re.compile(r"death|died|exit|end|last|event|onset|diagnos")


def suggested_constraints(data: Dataset) -> Constraints:
    """Age, sex, ethnicity and the like in a first tier, and all other nodes in a second.

    The calendar year of entry and the time of a planned visit come first as well.
    `learn` uses them where it is given no constraints. `Constraints()` is the way to have none.

    Args:
        data: whose nodes are judged by their names.

    Returns:
        The two tiers. No constraints if either would be empty, or for the classic model.

    Raises:
        InputError: if `data` is no Dataset.
    """
    require_type(data, Dataset, "the data as a Dataset")
    first = uncaused(data)
    others = [node for node in data.nodes if node not in first]
    return Constraints(tiers=[first, others]) if first and others else Constraints()


def uncaused(data: Dataset) -> list[str]:
    """The nodes of that first tier."""
    visits = _visits(data)
    first = (node for node in data.nodes if node in visits or _comes_first(data, node, visits))
    return list(first) if data.design_corrections else []


def describe_tiers(suggested: Constraints) -> str | None:
    """The line that states what `suggested_constraints` gave; None if it gave nothing."""
    if not suggested.tiers:
        return None
    first = suggested.tiers[0]
    verb, them = ("was", "it") if len(first) == 1 else ("were", "them")
    return f"{listing(first)} {verb} put in a first tier, so no other variable can cause {them}."


def describe_caused(data: Dataset, network: Network, constraints: Constraints) -> str | None:
    """Any rule of the user's lifts the first tier, which they may not have meant."""
    first = set() if constraints.tiers else set(uncaused(data))
    learned = set(network.arcs).difference(constraints.whitelist)
    caused = {child for parent, child in learned if child in first and parent not in first}
    if not caused:
        return None
    return (
        f"Other variables cause {listing(sorted(caused))} in this network, as there is no first "
        "tier. If they cannot, give tiers: a total effect does not adjust for what follows the "
        "exposure."
    )


def _visits(data: Dataset) -> list[str]:
    """The nodes that say when each row of a cluster was recorded."""
    if data.clusters is None:
        return []
    groups = Groups(data.clusters, np.bincount(data.clusters))
    clocks = (node for node in data.nodes if _CLOCK.fullmatch(words.phrase(node)))
    return [node for node in clocks if is_schedule(groups, data.columns[node].values)]


def _comes_first(data: Dataset, node: str, visits: list[str]) -> bool:
    phrase, column = words.phrase(node), data.columns[node]
    if node in data.follow_up or node == data.case_control:
        return False
    if _CALENDAR.fullmatch(phrase):
        years = parse_levels(column.levels) if column.levels else column.observed
        return bool(years.min() > 1800 and years.max() < 2100)
    rule, rules = data.design.derived.get(node), data.design.derived.values()
    entries = [one.sources[:1] for one in rules if one.is_follow_up]
    if rule and rule.is_age and rule.sources[1:] in entries:
        return not visits  # The age at entry, whatever its date is called.
    if not _AGE.fullmatch(phrase):
        return bool(_FROM_BIRTH.fullmatch(phrase))
    if rule and _OUTCOME.search(" ".join(rule.sources).lower()):
        return False
    # An age that grows with the visits is made of an age at entry and the time since then.
    return not visits or node in data.cluster_level
