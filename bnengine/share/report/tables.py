"""The tables of a run: with exact numbers for files, and as text for readers. None holds a row."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from bnengine.data.review.describe import laid_out
from bnengine.errors import InputError
from bnengine.families import FAMILIES
from bnengine.search.result import Result
from bnengine.share.answers.sheets import SHEETS
from bnengine.share.exchange.spreadsheet import to_csv
from bnengine.share.report import wording
from bnengine.share.report.score_table import score_table
from bnengine.study.privacy.private import UNDER_FEW
from bnengine.study.record import Record
from bnengine.study.run import Run

# Below this, an arc that is not in the network is left out of what people read.
LEAST_SUPPORT = 0.1
_LACKING = {
    "Total effects": "No total effect was asked for, or none could be estimated.",
    "Effects": "No effects could be estimated. Attach the data, or see the Effects page for why.",
    "Stability": "Stability has not been measured. Run a bootstrap first.",
    "Table 1": "Table 1 needs the data. Attach them to the project first.",
}


def table(record: Record, name: str) -> pd.DataFrame:
    """One of `TABLES`, for the run on show. Raises InputError if the run lacks it."""
    if (found := TABLES[name](record.shown())) is None:
        raise InputError(_LACKING.get(name, f'This run has no table "{name}".'))
    return found


def table_csv(record: Record, name: str) -> bytes:
    return to_csv(table(record, name))


def variables(run: Run) -> pd.DataFrame:
    chosen, description = run.variables, run.description
    columns = description.columns if description else {}
    timed = {node: time for node, time in chosen.person_time.items() if node in run.result.families}

    def row(name: str, role: str, family: str = "", *details: str) -> list[str]:
        recode = wording.recode(chosen.recode(name)) if name in chosen.recodes else ""
        label = columns[name].label if name in columns else ""
        title = FAMILIES[family].title if family in FAMILIES else ""
        return [name, label, role, title, "; ".join(filter(None, [*details, recode]))]

    rows = []
    for node, family in run.result.families.items():
        first, *others = (node in columns and columns[node].levels) or ("",)
        levels = ", ".join([f"{first} (reference)", *others]) if others else ""
        per = f'per "{timed[node]}"' if node in timed else ""
        role = "Node, case or control" if node == chosen.case_control else "Node"
        rows.append(row(node, role, family, levels, per))
    for name in covariates(run):
        family = columns[name].family if name in columns else chosen.families.get(name, "")
        rows.append(row(name, "Adjusted for", family))
    clusters = f"{description.clusters:,} clusters" if description else ""
    rows += [row(run.group, "Cluster", "", clusters)] if run.group else []
    design = [("Weight", chosen.weights), ("Frequency", chosen.frequencies)]
    design += [("Stratum", chosen.strata), ("PSU", chosen.psu), ("Matched set", chosen.matched)]
    design += [("Person-time", name) for name in dict.fromkeys(timed.values())]
    design += [
        (f"{'Entry' if at < len(times) - 1 else 'Follow-up'} time of {node}", name)
        for node, times in chosen.follow_up.items()
        for at, name in enumerate(times)
        if node in run.result.families
    ]
    rows += [row(name, role) for role, name in design if name]
    table = pd.DataFrame(rows, columns=["Variable", "Label", "Role", "Family", "Coding"])
    return table.loc[:, (table != "").any()]


def covariates(run: Run) -> tuple[str, ...]:
    """The adjustment variables, without any that was set aside."""
    adjust, description = run.analysis.variables.adjust, run.description
    if description is None:
        return adjust
    return tuple(n for n in adjust if n in description.columns and description.columns[n].family)


def summaries(run: Run) -> pd.DataFrame | None:
    """The cells of Table 1, split by the exposure of the first question that has a split."""
    whole = run.description.summaries if run.description else None
    return next((total.summaries for total in run.totals if len(total.summaries)), whole)


def table_one(run: Run) -> pd.DataFrame | None:
    return None if (cells := summaries(run)) is None else laid_out(cells, UNDER_FEW)


def row_flow(flow: pd.DataFrame) -> pd.DataFrame:
    """A row-flow table in which a count that was masked says so."""
    steps = flow["column"].notna()
    counted = {"failing": steps | (flow["kind"] == "imputed"), "lost": steps, "won_back": steps}
    masked = {
        name: flow[name].astype(object).mask(rows & flow[name].isna(), UNDER_FEW)
        for name, rows in counted.items()
        if flow.loc[rows, name].hasnans
    }
    return flow.assign(**masked).drop(columns="kind")


def constraints(run: Run) -> pd.DataFrame:
    rules = run.constraints.among(run.result.network.nodes)
    suggested = " (suggested)" * bool(run.implied.tiers)
    rows = [
        *(
            (f"Tier {n}{suggested}", ", ".join(tier))
            for n, tier in enumerate(filter(None, rules.tiers), 1)
        ),
        ("No parents", ", ".join(rules.no_parents)),
        ("Forbidden arcs (blacklist)", "; ".join(map(" → ".join, rules.blacklist))),
        ("Required arcs (whitelist)", "; ".join(map(" → ".join, rules.whitelist))),
        ("Parent limit", wording.limit(rules)),
        *((f"Parent limit of {node}", str(limit)) for node, limit in rules.node_limits.items()),
        *(("Not kept", sentence) for sentence in run.broken_rules),
        *((f"Prior probability of {a} → {b}", f"{p:g}") for a, b, p in run.analysis.prior.arcs),
    ]
    return pd.DataFrame([row for row in rows if row[1]], columns=["Rule", "Setting"])


def readable_flow(result: Result) -> pd.DataFrame:
    flow = row_flow(result.row_flow)
    headings = {
        "failing": "Affected",
        "lost": "Lost",
        "left": "Left",
        "won_back": "Lost only to this",
    }
    counts = {title: _text(flow[name], "{:,.0f}") for name, title in headings.items()}
    table = pd.DataFrame({"Step": flow["step"], **counts})
    return table if len(table) > 2 else table[["Step", "Left"]].rename(columns={"Left": "Rows"})


def readable_arcs(result: Result) -> pd.DataFrame:
    """The arc that the score would miss most comes first."""
    arcs = result.arc_table.sort_values("on_removal", kind="stable")
    return pd.DataFrame(
        {
            "Arc": [f"{a} → {b}" for a, b in zip(arcs["parent"], arcs["child"], strict=True)],
            "Direction": [
                "required" if required else "undecided" if undecided else "as drawn"
                for required, undecided in zip(arcs["required"], arcs["undecided"], strict=True)
            ],
            "Score change if removed": _text(arcs["on_removal"], "{:+z,.2f}"),
            "If reversed": _text(arcs["on_reversal"], "{:+z,.2f}"),
        }
    )


def readable_support(run: Run) -> pd.DataFrame:
    """A row for each pair, pointing as in the network or else the way with more support."""
    assert run.support is not None
    own = set(run.result.network.arcs)
    pairs: dict[frozenset[str], tuple[str, str, float, float]] = {}
    table = run.support.arc_table.sort_values("support", ascending=False, kind="stable")
    for parent, child, share, either in table[
        ["parent", "child", "support", "either_direction"]
    ].to_numpy():
        pair = frozenset((parent, child))
        if (parent, child) in own or (either >= LEAST_SUPPORT and pair not in pairs):
            pairs[pair] = parent, child, share, either
    return pd.DataFrame(
        [
            (
                f"{a} → {b}",
                "yes" if (a, b) in own else "no",
                *(f"{one:z.0%}" for one in (either, share, either - share)),
            )
            for a, b, share, either in sorted(pairs.values(), key=lambda row: -row[3])
        ],
        columns=["Arc", "In the network", "Either direction", "This direction", "Reversed"],
    )


def _text(cells: "pd.Series[Any]", form: str) -> list[str]:
    return [
        one if isinstance(one, str) else "" if pd.isna(one) else form.format(one) for one in cells
    ]


OF_EFFECTS = *SHEETS, "Effects", "Curved effects", "Model checks", "Table 1"
# Each is None for a run that lacks it.
TABLES: dict[str, Callable[[Run], pd.DataFrame | None]] = {
    **SHEETS,
    "Effects": lambda run: run.effects,
    "Curved effects": lambda run: (
        run.curves if run.curves is not None and len(run.curves) else None
    ),
    "Stability": lambda run: run.support.arc_table if run.support else None,
    "Model checks": lambda run: run.diagnostics,
    "Table 1": table_one,
    "Row flow": lambda run: row_flow(run.result.row_flow),
    "Variables": variables,
    "Constraints": constraints,
    "Arcs": lambda run: run.result.arc_table,
    "Node scores": lambda run: score_table(run.result),
}
