"""What is said of a total effect, and in what order."""

from collections.abc import Iterator

from bnengine.inference.total.answer import TotalEffect
from bnengine.share.answers import plots, tables, words
from bnengine.share.blocks import Block, Items, Section, Text, section
from bnengine.study.run import Run

SUBGROUPS, NETWORKS = "Subgroups", "How far it depends on the network"


def headline(run: Run, total: TotalEffect) -> Iterator[Block]:
    """The answer, and what nobody should read it without."""
    yield Text(total.sentence, "finding")
    if words.has_estimate(total) and not total.reasons.empty:
        yield Text(f"{words.adjusted_for(total)} {words.hidden_causes(total)}")
    if total.notes:
        yield Items(total.notes)
    if words.has_estimate(total) or (total.has_path and len(total.comparison)):
        yield tables.estimates(total, _units(run, total))


def _units(run: Run, total: TotalEffect) -> Iterator[str]:
    """The labels of the columns, which is where a file keeps its units."""
    columns, outcome = run.description.columns if run.description else {}, total.outcome
    clock = run.variables.follow_up.get(outcome, ())[-1:] if total.until else ()
    per = tuple(filter(None, [run.variables.person_time.get(outcome)]))
    yield from (f"Time is in the units of {name}." for name in clock)
    yield from (f"Rates are per unit of {name}." for name in per)
    for name in total.exposure, outcome, *clock, *per:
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
