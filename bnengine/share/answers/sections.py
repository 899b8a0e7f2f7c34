"""What is said of a total effect, and in what order."""

from collections.abc import Iterator

from bnengine.errors import listing
from bnengine.inference.total.adjustment import REASONS
from bnengine.inference.total.answer import TotalEffect
from bnengine.share.answers import plots, tables, words
from bnengine.share.blocks import Block, Items, Section, Text, section
from bnengine.study.run import Run

SUBGROUPS, NETWORKS = "Subgroups", "How far it depends on the network"


def headline(run: Run, total: TotalEffect) -> Iterator[Block]:
    """The answer, and what nobody should read it without."""
    yield Text(total.sentence, "finding")
    if words.is_adjusted(total):
        yield Text(f"{words.adjusted_for(total)} {words.hidden_causes(total)}")
    if notes := [*total.notes, *_left_to_the_search(run, total)]:
        yield Items(notes)
    crude = len(total.comparison) and total.comparison["effect"].notna().any()
    if words.has_estimate(total) or (total.has_path and crude):
        yield tables.estimates(total, _units(run, total))


def _left_to_the_search(run: Run, total: TotalEffect) -> Iterator[str]:
    """Learned directions can be wrong, and then a confounder passes for a mediator."""
    if not words.is_adjusted(total):
        return
    reasons, ends = total.reasons, (total.exposure, total.outcome)
    later = reasons.loc[
        reasons["reason"].isin([REASONS["mediator"], REASONS["effect"]]), "variable"
    ]
    rules, last = run.constraints, (*run.variables.follow_up, run.variables.case_control)
    if unsure := [
        name
        for name in later
        if name not in last
        and not rules.objection((name, total.exposure))
        and not any((end, name) in rules.whitelist for end in ends)
    ]:
        yield (
            f"It is not adjusted for {listing(unsure)}, which only the learned arcs place after "
            "the exposure. If one comes first, put it in an earlier tier and learn again."
        )


def _units(run: Run, total: TotalEffect) -> Iterator[str]:
    """The labels of the columns, which is where a file keeps its units."""
    columns, outcome = run.description.columns if run.description else {}, total.outcome
    per = tuple(filter(None, [run.variables.person_time.get(outcome)]))
    yield from (f"Rates are per unit of {name}." for name in per)
    for name in total.exposure, outcome, total.clock, *per:
        if name in columns and columns[name].label:
            yield f"{name}: {columns[name].label.rstrip('.')}."


def results(total: TotalEffect) -> list[Section]:
    """The effect in more detail, as far as its kind has any."""
    found: list[Section] = []
    if not total.subgroups.empty:
        found += section(SUBGROUPS, [tables.subgroups(total), plots.subgroups(total)])
    if not total.survival.empty:
        found += section("Survival curves", [plots.survival(total)])
    if not total.dose_response.empty and total.dose_response["effect"].notna().any():
        found += section("Dose and response", [plots.dose_response(total)])
    if not total.paths.empty:
        found += section("Direct and indirect effect", [tables.paths(total)])
    return found


def grounds(total: TotalEffect) -> list[Section]:
    """What a reviewer asks for."""
    return [
        *section(
            "What was adjusted for, and why", [] if total.reasons.empty else [tables.reasons(total)]
        ),
        *section("Overlap and balance", _overlap(total)),
        *section(NETWORKS, _networks(total)),
    ]


def _overlap(total: TotalEffect) -> Iterator[Block]:
    if not total.adjusted_for:
        return
    if not total.overlap.empty:
        yield plots.overlap(total)
    elif total.unmatched >= 0:
        yield Text(
            f"Given their covariates, {total.unmatched:.0%} of the rows could hardly have had one "
            f"of the two values of {total.exposure}."
        )
    if not total.balance.empty:
        yield tables.balance(total)


def _networks(total: TotalEffect) -> Iterator[Block]:
    if words.has_estimate(total) and "source" in total.alternatives:
        yield Text(" ".join(words.over_networks(total)))
        if (total.alternatives.dropna(subset="effect")[["add", "drop"]] != "").any(axis=None):
            yield tables.networks(total)
