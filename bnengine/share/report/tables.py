"""The tables of a run: with exact numbers for files, and as text for readers. None holds a row."""

import pandas as pd

from bnengine.data.review.describe import table_one
from bnengine.errors import InputError
from bnengine.families import FAMILIES
from bnengine.inference.stability.support import problem_of
from bnengine.search.result import Result
from bnengine.share.exchange.spreadsheet import to_csv
from bnengine.share.report import wording
from bnengine.share.report.score_table import score_table
from bnengine.study.project.withheld import shareable
from bnengine.study.study import Run, Study

# Below this, an arc that is not in the network is left out of what people read.
LEAST_SUPPORT = 0.1


def _effects(study: Study) -> pd.DataFrame:
    if (table := effects(study)) is None:
        raise InputError("Estimating effects needs the data. Attach them to the project first.")
    return table


def _stability(study: Study) -> pd.DataFrame:
    if (support := study.shown().support) is None:
        raise InputError("Stability has not been measured. Run a bootstrap first.")
    return support.arc_table


def table_names(study: Study) -> list[str]:
    """Those of `TABLES` that this run has."""
    run = study.shown()
    rows = run.result.problem
    has = {"Effects": run.effects is not None or rows, "Stability": run.support, "Table 1": rows}
    return [name for name in TABLES if has.get(name, True)]


def table_csv(study: Study, name: str) -> bytes:
    return to_csv(TABLES[name](study))


def effects(study: Study) -> pd.DataFrame | None:
    """As the user last chose them, or else by default; None if that would need absent data."""
    from bnengine.inference.effects import default_effects, with_support

    run = study.shown()
    if run.effects is None and run.result.problem:
        return default_effects(run.result, run.support)
    return None if run.effects is None else with_support(run.effects, run.support)


def variables(study: Study) -> pd.DataFrame:
    """Only nodes have their levels named: those of an adjustment variable may be clusters."""
    run = study.shown()
    chosen = shareable(study, run.analysis, run.fingerprint).variables
    data = run.result.problem.data if run.result.problem else None
    timed = {
        node: time
        for node, time in chosen.person_time.items()
        if node in run.result.node_table.index
    }

    def row(name: str, role: str, family: str = "", *details: str) -> list[str]:
        recode = wording.recode(chosen.recode(name)) if name in chosen.recodes else ""
        label = data.table.attrs.get("labels", {}).get(name, "") if data else ""
        title = FAMILIES[family].title if family in FAMILIES else ""
        return [name, label, role, title, "; ".join(filter(None, [*details, recode]))]

    rows = []
    for node, family in run.result.families.items():
        first, *others = (data and data.columns[node].levels) or ("",)
        levels = ", ".join([f"{first} (reference)", *others]) if others else ""
        rows.append(
            row(node, "Node", family, levels, f'per "{timed[node]}"' if node in timed else "")
        )
    for name in data.adjust if data else chosen.adjust:
        family = data.columns[name].family if data else chosen.families.get(name, "")
        rows.append(row(name, "Adjusted for", family))
    clusters = f"{data.clusters.max() + 1:,} clusters" if data and data.clusters is not None else ""
    rows += [row(chosen.group, "Cluster", "", clusters)] if chosen.group else []
    design = [("Weight", chosen.weights), ("Frequency", chosen.frequencies)]
    design += [("Person-time", name) for name in dict.fromkeys(timed.values())]
    rows += [row(name, role) for role, name in design if name]
    table = pd.DataFrame(rows, columns=["Variable", "Label", "Role", "Family", "Coding"])
    return table.loc[:, (table != "").any()]


def description(study: Study) -> pd.DataFrame:
    """The usual first table, without the levels of adjustment variables, which may be clusters."""
    data = problem_of(study.shown().result).data
    table = table_one(data)
    return table[~table["Variable"].isin(data.adjust) | (table["Level"] == "")]


def constraints(study: Study) -> pd.DataFrame:
    run = study.shown()
    rules = run.analysis.constraints.among(run.result.network.nodes)
    rows = [
        *((f"Tier {n}", ", ".join(tier)) for n, tier in enumerate(filter(None, rules.tiers), 1)),
        ("No parents", ", ".join(rules.no_parents)),
        ("Forbidden arcs (blacklist)", "; ".join(map(" → ".join, rules.blacklist))),
        ("Required arcs (whitelist)", "; ".join(map(" → ".join, rules.whitelist))),
        ("Parent limit", str(rules.default_limit)),
        *((f"Parent limit of {node}", str(limit)) for node, limit in rules.node_limits.items()),
        *((f"Prior probability of {a} → {b}", f"{p:g}") for a, b, p in run.analysis.prior.arcs),
    ]
    return pd.DataFrame([row for row in rows if row[1]], columns=["Rule", "Setting"])


def readable_flow(result: Result) -> pd.DataFrame:
    flow = result.row_flow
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


def _text(numbers: "pd.Series[float]", form: str) -> list[str]:
    return ["" if pd.isna(number) else form.format(number) for number in numbers]


TABLES = {
    "Node scores": lambda study: score_table(study.shown().result),
    "Arcs": lambda study: study.shown().result.arc_table,
    "Effects": _effects,
    "Stability": _stability,
    "Row flow": lambda study: study.shown().result.row_flow,
    "Variables": variables,
    "Table 1": description,
    "Constraints": constraints,
}
