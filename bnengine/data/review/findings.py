"""What could mislead the search, found before the run, each finding with its remedies."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from bnengine.data.dataset import Dataset
from bnengine.data.editing import Editor
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.profiling.suggest import overdispersed
from bnengine.data.profiling.tally import Tally, tally
from bnengine.data.review.derived import derived_columns
from bnengine.data.row_flow import HEAVY_LOSS, missing_steps
from bnengine.data.variables import Variables
from bnengine.errors import InputError, count, listing

EVENTS_PER_PARAMETER = 10
STRONG_SKEW = 2


class Remedy(NamedTuple):
    label: str
    change: Callable[[Editor], Editor]


@dataclass(frozen=True)
class Finding:
    kind: str
    columns: tuple[str, ...]
    message: str
    remedies: tuple[Remedy, ...]

    def __repr__(self) -> str:
        return f"<{self.kind}: {self.message}>"


def review(data: Dataset, catalogue: Catalogue | None = None) -> list[Finding]:
    """The gravest kinds first. `catalogue` of the data's table save examining it again."""
    editor = Editor(catalogue or Catalogue(data.table), Variables.of(data))
    checks = [
        _lost_rows(data, editor),
        _missing_codes(data, editor),
        _derived(data),
        _unused_design(editor),
        _overdispersion(data),
        _rare_levels(data, editor),
        _skew(data),
    ]
    return list(chain(*editor.preparation.each(list, checks)))


def _leave_out(names: Sequence[str], gain: str = "") -> Remedy:
    def change(editor: Editor) -> Editor:
        return reduce(lambda edited, name: edited.with_role(name, "ignore"), names, editor)

    return Remedy(f"Leave out {listing(names, 4)}{gain}", change)


def _recode(label: str, name: str, **changes: Any) -> Remedy:
    return Remedy(label, lambda editor: editor.with_recode(name, **changes))


def _missing_codes(data: Dataset, editor: Editor) -> Iterator[Finding]:
    for name in data.columns:
        recode = editor.variables.recode(name)
        codes = editor.preparation.suggestion(name).missing_codes
        if codes and not recode.log and not set(codes) & set(recode.merge.values()):
            rows = int(editor.preparation.column(name).holds(codes).sum())
            yield Finding(
                "missing code",
                (name,),
                f'In "{name}", {listing(codes)} may stand for missing ({count(rows, "row")}).',
                (_recode("Treat as missing", name, missing=recode.missing + codes),),
            )


def _lost_rows(data: Dataset, editor: Editor) -> Iterator[Finding]:
    if not (message := data.heavy_loss):
        return
    gaps = missing_steps(data.row_flow)
    eligible = int(gaps["lost"].sum()) + data.n_stored
    remedies = []
    worst = gaps.loc[gaps["failing"] > HEAVY_LOSS * eligible, "column"].tolist()
    if 1 < len(worst) < len(data.nodes):
        with suppress(InputError):  # The rows that return may hold a value that does not fit.
            without = _leave_out(worst).change(editor).variables.dataset(editor.catalogue)
            remedies.append(_leave_out(worst, f" (+{without.n_stored - data.n_stored:,} rows)"))
    best = gaps[gaps["won_back"] > 0].nlargest(2, "won_back")
    for name, rows in zip(best["column"], best["won_back"], strict=True):
        remedies.append(_leave_out([name], f" (+{rows:,} rows)"))
    yield Finding(
        "lost rows",
        tuple(gaps["column"]),
        message,
        tuple(remedies) or (_leave_out(gaps["column"].tolist()[:1]),),
    )


def _derived(data: Dataset) -> Iterator[Finding]:
    for name, sources in derived_columns(data.columns):
        names = (*sources, name)
        yield Finding(
            "derived",
            names,
            f"One of {listing(names)} follows from the other{'s' * (len(sources) > 1)}. "
            "Arcs among them would show arithmetic, and crowd out real ones.",
            tuple(_leave_out([one]) for one in reversed(names[-4:])),
        )


def _unused_design(editor: Editor) -> Iterator[Finding]:
    chosen = editor.variables
    consequences = {
        "cluster": "Rows of one cluster tend to be alike, and ignoring that gives false arcs.",
        "weight": "Without it, the network describes the sample and not the population.",
        "frequency": "Without it, each line counts as one row.",
        "person-time": "With it, counts are modelled as rates.",
    }
    taken = set(editor.preparation.roles.values())
    for name in editor.catalogue.names:
        if name in editor.preparation.roles or name in chosen.families:
            continue
        role = editor.preparation.suggestion(name).role
        if role is None or role in taken:
            continue
        if role != "person-time" or set(editor.count_nodes()) - {name}:
            message = f'"{name}" looks like the {role}. {consequences[role]}'
            yield Finding("design", (name,), message, (_give_role(name, role), _deny_role(name)))


def _give_role(name: str, role: str) -> Remedy:
    return Remedy(f"Make it the {role}", lambda editor: editor.with_role(name, role))


def _deny_role(name: str) -> Remedy:
    return Remedy("Keep it as it is", lambda editor: editor.with_role_confirmed(name))


def _overdispersion(data: Dataset) -> Iterator[Finding]:
    for name in (node for node, family in data.families.items() if family == "poisson"):
        counts, weights = data.columns[name].values, data.row_weights
        mean, variance, _ = Tally(counts, weights).moments()
        dispersion = variance / mean
        if name in data.offsets:
            exposure = np.exp(data.offsets[name])
            expected = exposure * mean / np.average(exposure, weights=weights)
            dispersion = float(np.average((counts - expected) ** 2 / expected, weights=weights))
        if overdispersed(dispersion, data.n_rows):
            yield Finding(
                "overdispersion",
                (name,),
                f'"{name}" is overdispersed, with mean {mean:,.2f} and variance {variance:,.2f}. '
                "Unless its parents explain that, a Poisson node collects false arcs.",
                (_give_family(name, "negative_binomial"),),
            )


def _give_family(name: str, family: str) -> Remedy:
    label = f"Make it {family.replace('_', ' ')}"
    return Remedy(label, lambda editor: editor.with_family(name, family))


def _rare_levels(data: Dataset, editor: Editor) -> Iterator[Finding]:
    for name, column in data.columns.items():
        if not column.levels:
            continue
        counts = np.bincount(column.codes, data.frequencies)
        order = np.argsort(counts, kind="stable")
        fewest, level = int(counts[order[0]]), column.levels[order[0]]
        if len(counts) == 2 and fewest < 2 * EVENTS_PER_PARAMETER and name in data.nodes:
            yield Finding(
                "few events",
                (name,),
                f'"{name}" is "{level}" in only {fewest} of {data.n_rows:,} rows. At '
                f"{EVENTS_PER_PARAMETER} events per parameter, that supports "
                f"{'one parent' if fewest >= EVENTS_PER_PARAMETER else 'no parent'}, so its arcs "
                "will be unreliable.",
                (_leave_out([name]),),
            )
        elif len(counts) > 2 and fewest < EVENTS_PER_PARAMETER:
            rare = [column.levels[at] for at in order if counts[at] < EVENTS_PER_PARAMETER]
            joined = [column.levels[at] for at in order[: min(max(len(rare), 2), len(order) - 1)]]
            merge, cut = _merge(name, joined), editor.variables.recode(name).cuts
            yield Finding(
                "rare level",
                (name,),
                f'In "{name}", fewer than {EVENTS_PER_PARAMETER} rows have {listing(rare)}: too '
                "few events per parameter to estimate effects on or of such a level.",
                (_leave_out([name]),) if cut else (merge, _leave_out([name])),
            )


def _merge(name: str, levels: Sequence[str]) -> Remedy:
    return Remedy(f"Merge {listing(levels, 4)}", lambda editor: editor.with_merged(name, levels))


def _skew(data: Dataset) -> Iterator[Finding]:
    weights = data.row_weights
    for name, column in data.columns.items():
        if column.family != "gaussian":
            continue
        skewness = Tally(column.values, weights).moments()[2]
        if abs(skewness) <= STRONG_SKEW:
            continue
        remedies = []
        if name not in data.recodes or not data.recodes[name].log:
            found = tally(column.values, data.frequencies)
            if skewness > 0 and found.values[0] >= 0:
                shift = float(found.values[0] == 0)
                remedies.append(
                    _recode(f"Take log(x{' + 1' * bool(shift)})", name, log=True, shift=shift)
                )
            if cuts := found.quartile_cuts():
                remedies.append(_recode("Cut at its quartiles", name, cuts=cuts))
        yield Finding(
            "skew",
            (name,),
            f'"{name}" is strongly skewed (skewness {skewness:.1f}), so a few extreme rows can '
            "decide its arcs.",
            (*remedies, _leave_out([name])),
        )
