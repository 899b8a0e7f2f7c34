"""Phrases that the report, the methods text and the command line share."""

import re
from collections.abc import Iterable

from bnengine.data.designs.tiers import describe_tiers
from bnengine.data.profiling.recode import Filter, Recode
from bnengine.errors import count, listing
from bnengine.graph.constraints import Constraints
from bnengine.scores.base import Description, Score
from bnengine.scores.custom import CustomScore
from bnengine.scores.registry import all_scores
from bnengine.search.result import Result
from bnengine.study.privacy.stand_ins import STAND_IN
from bnengine.study.record import Record
from bnengine.study.run import Run

NO_LIMIT = "As many as the data support"
_ARCS_NAMED = 12
_WITHHELD = "‹withheld›"


def title(record: Record) -> str:
    return record.title.strip() or "Bayesian network analysis"


def source(record: Record, run: Run) -> str:
    """The name of the file that a run was made from, if that is known."""
    if run.fingerprint == record.fingerprint:
        return record.source
    return run.description.source if run.description else ""


def data_file(record: Record, run: Run) -> str:
    """What a script should look for. An example or a DataFrame has no file of its own."""
    name = source(record, run)
    return name if re.search(r"\.\w{2,8}$", name) else "data.csv"


def changed_since(record: Record, run: Run) -> str:
    """Such as "the score, the prior"; empty if the run is up to date."""
    changes = record.changes(run)
    names = ["data"] if "data" in changes else changes
    names = ["constraints" if name == "suggest_tiers" else name for name in names]
    return ", ".join(dict.fromkeys(f"the {name.replace('_', ' ')}" for name in names))


def out_of_date(record: Record) -> list[str]:
    """A warning if the run on show is, a remark if it is an earlier one, and otherwise none."""
    run = record.shown()
    changed = changed_since(record, run)
    if changed and run.number < record.last_number:  # A record for sharing has no other run.
        return [
            f"This describes {run.label}, an earlier run. "
            f"It differs from the present settings in {changed}."
        ]
    return [
        f"This result is out of date. It describes {run.label} as that was made. "
        f"Changed since: {changed}."
    ] * bool(changed)


def warnings(record: Record) -> list[str]:
    """What must stand at the head of anything that describes the run on show."""
    broken = record.shown().broken_rules
    unkept = " ".join(["This network does not keep its constraints.", *broken])
    return out_of_date(record) + [unkept] * bool(broken)


def scorer(run: Run) -> Score:
    """A custom score need not be loaded to be described, or to have its results shared."""
    name = run.analysis.score
    return all_scores().get(name) or CustomScore(lambda *_: 0.0, name=name)


def score(run: Run) -> Description:
    return scorer(run).describe(list(run.result.families.values()))


def origin(run: Run) -> str:
    """How a network came about, in a few words."""
    if run.origin == "consensus" and run.adoption:
        return f"Consensus at {run.adoption.threshold.share:.0%}"
    if run.origin == "learned":
        return "Learned, proved best" if run.result.optimal else "Learned"
    return {"edited": "Edited by hand", "consensus": "Consensus"}.get(run.origin, "Given")


def constraints(rules: Constraints) -> str:
    """How many rules there are of each kind."""
    kinds = {
        count(len(rules.tiers), "tier"): rules.tiers,
        f"{len(rules.blacklist)} forbidden": rules.blacklist,
        f"{len(rules.whitelist)} required": rules.whitelist,
        f"{len(rules.no_parents)} with no cause": rules.no_parents,
        count(len(rules.node_limits), "own limit"): rules.node_limits,
    }
    return ", ".join(kind for kind, given in kinds.items() if given) or "No constraints"


def limit(rules: Constraints) -> str:
    return NO_LIMIT if rules.default_limit is None else str(rules.default_limit)


def proved_among(result: Result) -> str:
    """The networks that a proof, or a bound on the best score, covers."""
    if result.proved_limit is None:
        return "under the constraints"
    return f"under the constraints with at most {count(result.proved_limit, 'parent')} a variable"


def proof(result: Result) -> str:
    """One sentence on how far the network is known to be the best."""
    if not result.method:
        return "This network was given, not searched for."
    if result.optimal:
        return f"Proved best {proved_among(result)}, by {result.method}."
    if result.gap is not None:
        bound = f"the best score {proved_among(result)} is at most {result.gap:,.2f} higher"
        return f"Found by {result.method}; {bound}."
    return f"Found by {result.method}; a better network may exist."


def first_tier(run: Run) -> list[str]:
    """The line on the suggested tiers, if any were applied."""
    return [*filter(None, [describe_tiers(Constraints(tiers=run.implied.tiers))])]


def models_with(run: Run, pair: tuple[str, str]) -> list[str]:
    """The nodes in whose model this interaction is."""
    network, adjust = run.result.network, run.analysis.variables.adjust
    return [node for node in network.nodes if {*pair} <= {*network.parents(node), *adjust}]


def idle_interactions(run: Run) -> list[str]:
    """A remark on each that was declared, and has no estimate."""
    return [
        f"No variable has both {names(pair)} as parents, so their interaction is in no model. "
        "To estimate it, require both arcs into the outcome."
        for pair in run.analysis.variables.interactions
        if not models_with(run, pair)
    ]


def against_complete_rows(run: Run) -> list[str]:
    """Where gaps were imputed, a remark on the arcs that the complete rows alone would change."""
    if (theirs := run.complete_rows) is None:
        return []
    ours, arcs = run.result.network, run.result.arc_table
    decided = arcs.loc[~arcs["undecided"], ["parent", "child"]].itertuples(index=False, name=None)
    changes = {
        "lacks": [arc for arc in ours.arcs if {arc, arc[::-1]}.isdisjoint(theirs.arcs)],
        "adds": [arc for arc in theirs.arcs if {arc, arc[::-1]}.isdisjoint(ours.arcs)],
        "reverses": [arc for arc in decided if arc[::-1] in theirs.arcs],
    }
    found = [
        f"{verb} {listing((' → '.join(arc) for arc in some), _ARCS_NAMED)}"
        for verb, some in changes.items()
        if some
    ]
    differences = "; it ".join(found) or "has the same arcs"
    return [f"Gaps were imputed. From the complete rows alone, the network {differences}."]


def value(text: str) -> str:
    return STAND_IN.sub(_WITHHELD, text)


def recode(change: Recode) -> str:
    return value(change.describe())


def condition(rule: Filter) -> str:
    withheld = any(map(STAND_IN.search, rule.keep))
    return f'"{rule.column}" is among the chosen values' if withheld else rule.describe()


def names(columns: Iterable[str]) -> str:
    return series(f'"{name}"' for name in columns)


def series(words: Iterable[str]) -> str:
    """`a, b and c`."""
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last
