"""A total effect's tables, as text."""

import math
from collections.abc import Iterable, Iterator

import pandas as pd

from bnengine.families import measures
from bnengine.inference.effects import INTERVAL, MASKED
from bnengine.inference.total.answer import OVERLAPPING, TotalEffect, main_rows
from bnengine.share.answers import words
from bnengine.share.blocks import Table

_MODELS = {
    "adjusted": ("Adjusted", ""),
    OVERLAPPING: (
        "Where groups overlap",
        "Where groups overlap: adjusted, in the rows that could have had either value.",
    ),
    "crude": ("Unadjusted", ""),
    "network-based": (
        "Network-based",
        "Network-based: adjusted only for what the network's arcs ask for, which leaves out any "
        "weak confounder that the search dropped.",
    ),
    "complete rows": (
        "Complete rows",
        "Complete rows: adjusted, in the rows without gaps. The others pool imputations.",
    ),
}
_CONDITIONAL = measures.ODDS_RATIO.name, measures.HAZARD_RATIO.name
_MOST_NETWORKS = 6


def estimates(total: TotalEffect, units: Iterable[str]) -> Table:
    """A column for each model, and for each level of the outcome its averages and measures."""
    models = {"adjusted": total.table}
    if not total.comparison.empty:  # An old project has none.
        models = {str(name): own for name, own in total.comparison.groupby("model")}
    models = {name: models[name] for name in _MODELS if name in models}
    columns = {_MODELS[name][0]: list(_lines(total, own)) for name, own in models.items()}
    stubs = [line[:2] for line in next(iter(columns.values()))]
    cells = pd.DataFrame(stubs, columns=["Outcome", "Measure"]).assign(
        **{heading: [line[2] for line in lines] for heading, lines in columns.items()}
    )
    headed = cells["Outcome"].nunique() > 1
    notes = [f"In brackets, the {INTERVAL}.", *filter(None, (_MODELS[name][1] for name in models))]
    notes += units
    if (cells == MASKED).any(axis=None):
        notes.append("Masked: it would give away a count of few people.")
    shown = cells if headed else cells.drop(columns="Outcome")
    return Table(f"The total effect of {words.title(total)}", shown, 1 + headed, notes, headed)


def _lines(total: TotalEffect, table: pd.DataFrame) -> Iterator[tuple[str, str, str]]:
    has_averages = not total.table["measure"].isin(_CONDITIONAL).all()
    for level, own in table.groupby("level", sort=False):
        event, rows = total.event(str(level)), own.to_dict("records")
        if has_averages:
            known = [total.averages(row) for row in rows if not math.isnan(row["at_value"])]
            ends = known[0] if known else [MASKED * total.masked] * 2
            for arm, text in zip(total.arms, ends, strict=True):
                kind = total.kind_of_average.capitalize()
                yield event, f"{kind}{total.until} with {total.exposure} = {arm}", text
        for row in rows:
            yield event, words.measure(row["measure"]), words.estimate(total, row)


def reasons(total: TotalEffect) -> Table:
    grouped = total.reasons.groupby(["adjusted", "reason"], sort=False)["variable"].agg(", ".join)
    rows = [
        (names, "yes" if adjusted else "no", reason)
        for adjusted, reason, names in grouped.reset_index().to_numpy()
    ]
    cells = pd.DataFrame(rows, columns=["Variables", "Adjusted for", "Because each"])
    cells = cells.sort_values("Adjusted for", ascending=False, kind="stable")
    return Table(f"What the effect of {words.title(total)} is adjusted for, and why", cells)


def balance(total: TotalEffect) -> Table:
    cells = pd.DataFrame(
        [
            (f"{name}: {level}" if level else name, *(_difference(one) for one in numbers))
            for name, level, *numbers in total.balance.to_numpy()
        ],
        columns=["Variable", "Before weighting", "After weighting"],
    )
    note = "Standardised differences. Within ±0.1 is usually taken for balance."
    note += " These are for all rows, not only those that overlap." * words.is_trimmed(total)
    return Table(f"How the two groups of {total.exposure} differ", cells, 1, [note])


def _difference(value: float) -> str:
    return MASKED if math.isnan(value) else f"{value:+z.2f}"


def networks(total: TotalEffect) -> Table:
    """Each open direction, and the commonest of the bootstrap's adjustments."""
    known = total.alternatives.dropna(subset="effect").groupby("source").head(_MOST_NETWORKS)
    rows = [
        (
            "An open direction, turned"
            if row["source"] == "direction"
            else f"{row['share']:.0%} of the bootstrap's",
            row["add"],
            row["drop"],
            words.estimate(total, row),
        )
        for row in known.to_dict("records")
    ]
    headings = ["Network", "Also adjusts for", "Leaves out", words.heading(words.main_row(total))]
    cells = pd.DataFrame(rows, columns=headings)
    return Table(f"The effect of {words.title(total)} under other networks", cells, 3)


def subgroups(total: TotalEffect) -> Table:
    rows, by = main_rows(total.subgroups).to_dict("records"), total.subgroups["by"].iloc[0]
    cells = pd.DataFrame(
        [
            (
                row["group"],
                MASKED if pd.isna(row["people"]) else f"{row['people']:,}",
                words.estimate(total, row),
            )
            for row in rows
        ],
        columns=["Subgroup", "Observations", words.heading(rows[0])],
    )
    cells["Subgroup"] = f"{by}: " + cells["Subgroup"]
    notes = list(filter(None, [words.heterogeneity(total)]))
    return Table(f"The total effect of {words.by_subgroup(total)}", cells, 1, notes)


def paths(total: TotalEffect) -> Table:
    rows = main_rows(total.paths).to_dict("records")
    names = {"direct": "Direct", "indirect": f"Through {', '.join(total.mediators)}"}
    cells = pd.DataFrame(
        [(names.get(row["path"], ""), words.estimate(total, row)) for row in rows],
        columns=["Path", words.heading(rows[0])],
    )
    note = (
        "Natural direct and indirect effects. They assume as well that no common cause of a "
        "mediator and the outcome is unmeasured, or is itself an effect of the exposure."
    )
    return Table(f"The effect of {words.title(total)}, by path", cells, 1, [note])
