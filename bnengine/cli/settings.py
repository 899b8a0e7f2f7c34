"""The parts of an analysis, from the options that were typed."""

from argparse import Namespace
from collections.abc import Iterable
from dataclasses import fields, replace
from typing import Any

from bnengine.data.files.options import Reading
from bnengine.data.profiling.derived import Derived
from bnengine.data.profiling.recode import Filter, Recode
from bnengine.data.settings import MISSING
from bnengine.data.variables import Variables
from bnengine.errors import InputError, listing, require_choice
from bnengine.families import CLASSIC_FAMILIES, FAMILIES
from bnengine.graph.constraints import Constraints
from bnengine.scores.base import Option
from bnengine.scores.priors import StructurePrior
from bnengine.study.analysis import Stability

_NEW_FAMILIES = FAMILIES.keys() - {*CLASSIC_FAMILIES}
_NOT_CLASSIC = (
    "follow_up",
    "event",
    "case_control",
    "matched",
    "strata",
    "psu",
    "curve",
    "interaction",
)


def variables_of(given: Namespace) -> Variables:
    references = _once("--reference", given.reference)
    merges = _gathered((name, (old, new)) for name, old, new in given.merge)
    codes, cuts, kept = map(_gathered, (given.missing_code, given.cut, given.keep))
    lowest, highest = _once("--at-least", given.at_least), _once("--at-most", given.at_most)
    blanks = _once("--blank", given.blank)
    orders = _once("--order", ((name, tuple(levels)) for name, *levels in given.order))
    if short := [name for name, levels in orders.items() if len(levels) < 2]:
        raise InputError(f"--order needs the levels of {listing(short)}, from the lowest up.")
    if slips := set(given.missing) & MISSING.keys():
        raise InputError(
            f"--missing names a value that means missing. Did you mean --gaps {min(slips)}? "
            "If that word is such a value, give it with --missing-code."
        )
    variables = Variables(
        exclude=tuple(given.exclude),
        adjust=tuple(given.adjust),
        group=given.group,
        person_time=_once("--person-time", given.person_time),
        weights=given.weights,
        frequencies=given.frequencies,
        strata=given.strata,
        psu=given.psu,
        case_control=given.case_control,
        matched=given.matched,
        follow_up=_follow_up(given),
        events=_once("--event", given.event),
        suggest_design=not given.no_suggested_design,
        curves=tuple(dict.fromkeys(given.curve)) or given.curves or "auto",
        interactions=tuple(map(tuple, given.interaction)),
        missing=given.gaps or "impute",
        recodes={
            name: Recode(
                missing=codes.get(name, ()),
                merge=_once("--merge", merges.get(name, ())),
                log=name in given.log,
                cuts=cuts.get(name, ()),
                reference=references.get(name),
                blank=blanks.get(name),
                order=orders.get(name, ()),
            )
            for name in [*codes, *merges, *given.log, *cuts, *references, *blanks, *orders]
        },
        filters=tuple(
            Filter(name, kept.get(name, ()), lowest.get(name), highest.get(name))
            for name in kept | lowest | highest
        ),
        reading=Reading(
            **{one.name: vars(given)[one.name] for one in fields(Reading) if one.name != "edition"}
        ),
        derived=_derived(given),
    )
    variables = variables.pinned(_once("--family", given.family), ())  # Levels keep their order.
    return _classic(variables, given) if given.classic else variables


def _follow_up(given: Namespace) -> dict[str, tuple[str, ...]]:
    exits, entries = _once("--follow-up", given.follow_up), _once("--entry", given.entry)
    if lone := entries.keys() - exits.keys():
        raise InputError(f"--entry needs the end of follow-up: add --follow-up {min(lone)}=TIME.")
    return {n: (entries[n], time) if n in entries else (time,) for n, time in exits.items()}


def _classic(variables: Variables, given: Namespace) -> Variables:
    """The app sets aside what abn's model lacks. Typed here, it is a contradiction."""
    typed = {name.replace("_", "-"): vars(given)[name] for name in _NOT_CLASSIC}
    typed |= {"curves auto": given.curves == "auto", "gaps impute": given.gaps == "impute"}
    typed |= {f"family {n}={one}": one in _NEW_FAMILIES for n, one in variables.families.items()}
    if clash := next(filter(typed.get, typed), None):
        raise InputError(f"--classic is abn's model, which has no --{clash}. Leave one out.")
    return replace(
        variables,
        curves=given.curves or "none",
        missing=given.gaps or "complete",
        design_corrections=False,
    )


def _derived(given: Namespace) -> dict[str, Derived]:
    day_first = None if given.dates is None else given.dates == "day-first"
    rules = [(name, Derived.recorded(column)) for name, column in given.recorded]
    for words in given.time_between:
        if len(words) < 4:
            raise InputError("--time-between takes a name, a unit, a start and at least one end.")
        name, unit, start, *ends = words
        rules.append((name, Derived.time(start, ends, unit, day_first)))
    return _once("--time-between or --recorded", rules)


def constraints_of(given: Namespace) -> Constraints:
    limits = _once("--limit", given.limit) or given.max_parents
    return Constraints(
        given.forbid, given.require, given.tier, given.no_parents, limits, given.max_parents
    )


def prior_of(given: Namespace) -> StructurePrior:
    return StructurePrior(given.prior, tuple(map(_arc_prior, given.arc_prior)))


def score_of(given: Namespace) -> tuple[str, dict[str, Option]]:
    """Its name and its options."""
    options = _once("--option", given.option)
    if given.formula is None:
        return given.score, options
    return "formula", options | {"formula": given.formula}


def stability_of(given: Namespace) -> Stability | None:
    """None unless it is to be measured."""
    if given.bootstrap_kind and given.bootstrap is None:
        raise InputError("--bootstrap-kind needs a number of replicates: add --bootstrap 200.")
    if given.arc_probabilities:
        return Stability("posterior", seed=given.seed)
    if given.bootstrap is None:
        return None
    from bnengine.inference.stability.bootstrap import KINDS

    require_choice("kind of bootstrap", kind := given.bootstrap_kind or "rows", KINDS)
    return Stability(kind, given.bootstrap, given.seed)


def _arc_prior(words: list[str]) -> tuple[str, str, float]:
    parent, child, probability = words
    try:
        return parent, child, float(probability)
    except ValueError:
        raise InputError(f'--arc-prior ends in a probability, but got "{probability}".') from None


def _gathered(pairs: Iterable[tuple[str, Any]]) -> dict[str, tuple[Any, ...]]:
    values: dict[str, tuple[Any, ...]] = {}
    for name, value in pairs:
        values[name] = (*values.get(name, ()), value)
    return values


def _once(option: str, pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    values = _gathered(pairs)
    if torn := [name for name, given in values.items() if len(set(given)) > 1]:
        raise InputError(f"{option} gives {listing(torn)} more than one value. Keep one.")
    return {name: given[0] for name, given in values.items()}
