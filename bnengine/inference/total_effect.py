"""The total effect of an exposure on an outcome."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from bnengine.arrays import Bools
from bnengine.blas import one_thread
from bnengine.data.dataset import Dataset
from bnengine.errors import InputError, listing, require_type
from bnengine.families import MEASURES
from bnengine.graph.causal import ancestors, causal_arcs
from bnengine.graph.constraints import Constraints
from bnengine.graph.network import Network
from bnengine.inference.direct.units import Scale, number, percentiles
from bnengine.inference.fit import FittedNetwork
from bnengine.inference.stability.support import ArcSupport
from bnengine.inference.total import details, notes
from bnengine.inference.total.adjustment import ADJUSTED, REASONS, Query
from bnengine.inference.total.alternatives import alternatives, forwards
from bnengine.inference.total.answer import OVERLAPPING, TotalEffect, main_rows
from bnengine.inference.total.credibility import e_values, overlap
from bnengine.inference.total.estimation import Estimation
from bnengine.models.missing.tables import STACKED, pooled_count
from bnengine.models.views import scope
from bnengine.terms import Term
from bnengine.work import Progress, part, silent

__all__ = ["TotalEffect", "total_effect", "usual_contrast"]

_NUMBERS = ["at_baseline", "at_value", "effect", "lower", "upper"]
_RARE_EVENT = 0.15
_MOST_TO_LEAVE_OUT = 0.75


@one_thread()
def total_effect(
    fitted: FittedNetwork,
    exposure: str,
    outcome: str,
    baseline: object = None,
    value: object = None,
    *,
    constraints: Constraints | None = None,
    unavailable: Iterable[str] = (),
    by: str | None = None,
    support: ArcSupport | None = None,
    direct: bool = True,
    progress: Progress = silent,
) -> TotalEffect:
    """The effect along all causal paths, which holds only if no common cause is unmeasured.

    It adjusts for every variable that may precede the exposure, whichever arcs the search kept, and
    is standardised over the observed rows. For a categorical exposure it is doubly robust.

    Args:
        fitted: from `fit_network`. Its network says which variables follow the exposure.
        exposure, outcome: two of its nodes.
        baseline, value: what is compared, in the user's units. By default the first two levels, or
            the quartiles.
        constraints: those of the search, whose tiers say what precedes the exposure. If they
            allow it, the exposure is taken to come before the outcome, whatever the network says.
        unavailable: variables that cannot be adjusted for.
        by: a variable that precedes the exposure, to estimate the effect in its subgroups.
        support: of a bootstrap, to show how the answer varies over its networks.
        direct: False if the exposure can have no direct effect. With no other path it has none.
        progress: told the share done and what is happening. Raise in it to cancel.

    Returns:
        The estimate, with what stands beside it. Where the groups do not overlap, or no valid
        adjustment exists, its numbers are missing and its notes say why.

    Raises:
        InputError: if a name or a value does not fit.
    """
    require_type(fitted, FittedNetwork, "the result of `fit_network`")
    data, given = fitted.data, fitted.network
    rules = Constraints() if constraints is None else constraints
    require_type(rules, Constraints, "the constraints as Constraints(tiers=...)")
    barred = (unavailable,) if isinstance(unavailable, str) else tuple(unavailable)
    if unknown := [name for name in (*barred, by) if name is not None and name not in data.columns]:
        raise InputError(f"The data have no variable {listing(unknown)}.")
    barred += tuple(name for name in given.unmeasured if name in data.nodes and name not in barred)
    has_path = bool(causal_arcs(given, exposure, outcome))
    if exposure in data.follow_up or exposure == data.case_control:
        raise InputError(
            f'"{exposure}" is an outcome of this study, and so cannot be the exposure.'
        )
    arms, coded = _arms(fitted, exposure, baseline, value)
    query = Query(data, exposure, outcome, rules.among(data.nodes), barred, constraints is None)
    estimation = Estimation(
        data, exposure, outcome, coded, pooled_count(data), part(progress, 0, 0.3)
    )
    rough = replace(
        estimation, count=min(estimation.count, STACKED), progress=part(progress, 0.7, 0.7)
    )
    crude = estimation.table(estimation.terms(()), crude=True)
    blank = crude.assign(**dict.fromkeys(_NUMBERS, np.nan))
    remarks = tuple(notes.on_question(estimation))
    times = estimation.times
    answer = TotalEffect(
        exposure,
        outcome,
        *arms,
        blank,
        True,
        remarks,
        comparison=_stacked("model", {"crude": crude}),
        horizon=float(times[-1]) if times is not None and estimation.has_averages else np.nan,
        clock=data.follow_up.get(outcome, [""])[-1],
    )

    network = forwards(query, given) if direct or has_path else None
    if network is None:
        none = [float(MEASURES[name].is_ratio) for name in blank["measure"]]
        remarks = notes.no_path(query), *remarks
        return replace(answer, table=blank.assign(effect=none), has_path=False, notes=remarks)
    if (roles := query.roles(network)) is None:
        return replace(answer, notes=(notes.no_valid_set(query, network), *remarks))

    minimal = query.minimal(network) or ()
    wanted = [name for name, role in roles.items() if role in ADJUSTED]
    terms = estimation.terms(wanted, minimal)
    kept = {term.name for term in terms}
    roles |= {name: "too many" for name in wanted if name not in kept}
    found = overlap(estimation, terms)
    answer = replace(
        answer,
        adjusted_for=tuple(name for name in wanted if name in kept),
        reasons=pd.DataFrame(
            [(name, role in ADJUSTED, REASONS[role]) for name, role in roles.items()],
            columns=["variable", "adjusted", "reason"],
        ),
        unmatched=found.unmatched,
        overlap=found.chances,
        balance=found.balance,
        notes=(*notes.on_adjustment(query, given, roles, found), *remarks),
    )
    if notes.lacks_overlap(found, data, outcome):
        if found.matched is None or found.unmatched > _MOST_TO_LEAVE_OUT:
            return answer
        inside = _in_rows(estimation, found.matched, wanted, minimal, blank, trimmed=True)
        tables = {"crude": crude} | ({} if inside is blank else {OVERLAPPING: inside})
        return replace(answer, comparison=_stacked("model", tables))

    estimation = replace(estimation, progress=part(progress, 0.3, 0.7))
    table = estimation.table(terms)

    @cache
    def adjusted_for(names: frozenset[str]) -> pd.DataFrame:
        return table if names == set(wanted) else rough.table(rough.terms(list(names), minimal))

    tables = {"crude": crude, "adjusted": table, "network-based": adjusted_for(frozenset(minimal))}
    if data.has_gaps:
        tables["complete rows"] = _in_rows(estimation, data.complete, wanted, minimal, blank)
    answer = replace(
        answer,
        table=table,
        comparison=_stacked("model", tables),
        alternatives=alternatives(query, network, support, adjusted_for),
        **_e_values(data, outcome, table),
        **_details(replace(rough, count=estimation.count), answer, network, roles, terms, minimal),
    )
    if by is not None:
        answer = replace(answer, **_subgroups(estimation, by, roles, minimal, blank))
    return replace(answer, notes=(*notes.on_answer(answer), *answer.notes))


def usual_contrast(data: Dataset, exposure: str) -> tuple[Any, Any]:
    """The reference level and the next; for a number, its rounded quartiles, or else one unit."""
    if levels := data.columns[exposure].levels:
        return levels[0], levels[1]
    for shares in [0.25, 0.75], [0.1, 0.9]:
        low, high = percentiles(data, exposure, shares).tolist()
        if high > low:
            return low, high
    return low, low + 1


def _arms(
    fitted: FittedNetwork, exposure: str, *given: object
) -> tuple[tuple[Any, Any], tuple[float, float]]:
    """The baseline and the value as the user has them, and as the models do."""
    data, model = fitted.data, fitted.models[exposure]
    usual, scale = usual_contrast(data, exposure), Scale.of(data, exposure)
    arms = [own if one is None else one for one, own in zip(given, usual, strict=True)]
    codes = np.array([model.encode(exposure, arm) for arm in arms])
    if codes[0] == codes[1]:
        raise InputError(f'Both values of "{exposure}" are "{arms[0]}". Choose two that differ.')
    low, high = scale.to_model(codes).tolist()
    if not np.isfinite([low, high]).all():
        raise InputError(
            f'"{exposure}" is modelled by its logarithm, so give values above '
            f"{number(0 - scale.shift)}."
        )
    shown = [model.levels[int(code)] for code in codes] if model.levels else codes.tolist()
    return (shown[0], shown[1]), (low, high)


def _stacked(column: str, tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=[column]).reset_index(level=0).reset_index(drop=True)


def _in_rows(
    estimation: Estimation,
    rows: Bools,
    names: list[str],
    first: tuple[str, ...],
    blank: pd.DataFrame,
    trimmed: bool = False,
) -> pd.DataFrame:
    """The estimate in some rows alone; `blank` if they cannot bear one.

    Rows that were `trimmed` to where the groups overlap are not judged on that again.
    """
    if rows.sum() < notes.FEWEST_ROWS:
        return blank
    own = estimation.among(np.flatnonzero(rows))
    columns = scope(own.data, own.outcome).columns
    if not (columns[own.outcome].constant or columns[own.exposure].constant):
        with suppress(InputError):
            terms = own.terms([name for name in names if not columns[name].constant], first)
            found = overlap(own, terms)
            found = found._replace(unmatched=0.0) if trimmed else found
            lacking = notes.lacks_overlap(found, own.data, own.outcome)
            return blank if lacking else own.table(terms)
    return blank


def _e_values(data: Dataset, outcome: str, table: pd.DataFrame) -> dict[str, Any]:
    values = Scale.of(data, outcome).to_user(data.columns[outcome].observed)
    estimate, limit = e_values(table, float(values.std()), values.mean() < _RARE_EVENT)
    return {"e_value": estimate, "e_value_limit": limit}


def _details(
    estimation: Estimation,
    answer: TotalEffect,
    network: Network,
    roles: dict[str, str],
    terms: list[Term],
    minimal: tuple[str, ...],
) -> dict[str, Any]:
    data = estimation.data
    mediators = tuple(name for name, role in roles.items() if role == "mediator")
    if not estimation.has_averages:
        return {"mediators": mediators}
    found: dict[str, Any] = {"mediators": mediators}
    if estimation.times is not None:
        found["survival"] = details.survival_curves(estimation, terms, answer.arms)
    if not data.columns[estimation.exposure].levels:
        found["dose_response"] = details.dose_response(estimation, terms)
    if mediators:
        # Later causes of the outcome may confound the mediators' effects.
        causes = ancestors(network, estimation.outcome)
        later = [name for name, role in roles.items() if role == "placed after" and name in causes]
        fuller = estimation.terms(
            [*answer.adjusted_for, *mediators, *later], (*minimal, *mediators)
        )
        found["paths"] = details.by_path(estimation, terms, fuller)
    return found


def _subgroups(
    estimation: Estimation,
    by: str,
    roles: dict[str, str],
    minimal: tuple[str, ...],
    blank: pd.DataFrame,
) -> dict[str, Any]:
    if roles.get(by) not in (*ADJUSTED, "too many"):
        reason = REASONS[roles[by]] if by in roles else "is the exposure or the outcome"
        raise InputError(
            f'Subgroups need a variable that precedes the exposure, but "{by}" {reason}.'
        )
    names = [name for name, role in roles.items() if role in (*ADJUSTED, "too many")]
    data = estimation.data
    people = np.ones(data.n_stored) if data.frequencies is None else data.frequencies
    tables = {
        group: _in_rows(estimation, rows, names, minimal, blank).assign(
            by=by, people=people[rows].sum().round().astype(int)
        )
        for group, rows in details.groups_of(estimation.data, by)
    }
    subgroups = _stacked("group", tables)
    return {"subgroups": subgroups, "heterogeneity": details.heterogeneity(main_rows(subgroups))}
