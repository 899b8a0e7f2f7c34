"""Analyses and runs, between the engine's types and those of the project file."""

import re
from dataclasses import replace
from itertools import permutations
from typing import Any

import msgspec
import pandas as pd
from msgspec.structs import asdict

from bnengine.data.variables import Variables
from bnengine.families import FAMILIES
from bnengine.graph.constraints import Constraints
from bnengine.graph.network import Arc, Network
from bnengine.inference.consensus import consensus
from bnengine.inference.stability.support import ArcSupport, Threshold
from bnengine.scores.priors import StructurePrior
from bnengine.search.result import Search
from bnengine.study.analysis import Analysis
from bnengine.study.project import schema as stored
from bnengine.study.project.tables import pack, unpack
from bnengine.study.project.versions import SavedResult, versions
from bnengine.study.project.withheld import shareable
from bnengine.study.study import Run, Study

_RESULT_TABLES = "node_table", "arc_table", "steps", "row_flow"


def pack_run(study: Study, run: Run) -> stored.Run:
    """The engine's dataclasses that have the format's fields are left for msgspec to encode."""
    result = vars(run.result) | {"node_table": run.result.node_table.reset_index()}
    result |= {name: pack(result[name], name) for name in _RESULT_TABLES}
    support: Any = None
    if run.support:
        support = vars(run.support) | {"arc_table": pack(run.support.arc_table, "support")}
    analysis: Any = shareable(study, run.analysis, run.fingerprint)
    fields: dict[str, Any] = {name: result[name] for name in stored.Result.__struct_fields__}
    return stored.Run(
        run.label,
        versions(run.result),
        run.fingerprint,
        analysis,
        stored.Result(**fields),
        support,
        None if run.effects is None else pack(run.effects, "effects"),
        stored.Threshold(**vars(run.threshold)) if run.threshold else None,
    )


def unpack_analysis(saved: stored.Analysis) -> Analysis:
    search = asdict(saved.search)
    search["start"] = saved.search.start and Network(**asdict(saved.search.start))
    return Analysis(
        msgspec.convert(msgspec.to_builtins(saved.variables), Variables),
        Constraints(**asdict(saved.constraints)),
        saved.score,
        saved.score_options,
        StructurePrior(**asdict(saved.prior)),
        Search(**search),
    )


def unpack_run(saved: stored.Run) -> Run:
    """Raises ValueError if its parts contradict each other."""
    analysis, fields = unpack_analysis(saved.analysis), asdict(saved.result)
    fields |= {name: unpack(fields[name], name) for name in _RESULT_TABLES}
    fields["network"] = Network(**asdict(saved.result.network))
    flow = fields["row_flow"]
    nodes = fields["node_table"] = fields["node_table"].set_index("node")
    if nodes["df"].between(0, 2**53).all():
        nodes["df"] = nodes["df"].astype("int64")
    if "kind" not in flow:  # Formats 1 and 2 had only the wording.
        flow["kind"] = flow["step"].str.extract("(read|used|Filter|Zero|Missing)")[0].str.lower()
    result = SavedResult(**fields, search=analysis.search, versions=saved.versions)
    run = Run(saved.label, analysis, saved.fingerprint, result)
    if saved.support:
        support = asdict(saved.support)
        support["arc_table"] = unpack(saved.support.arc_table, "support")
        run.support = ArcSupport(**support)
    run.effects = None if saved.effects is None else unpack(saved.effects, "effects")
    run.threshold = Threshold(**asdict(saved.threshold)) if saved.threshold else None
    if unfit := [name for name, fits in _agreements(run).items() if not fits]:
        raise ValueError(f"the {unfit[0]} of a run do not fit its network")
    return run


def from_format_1(run: Run) -> None:
    """It held a consensus's threshold in the label, and a failure to converge in a note."""
    if run.support is None:
        return
    if any(note.startswith("Not converged") for note in run.support.notes):
        run.support = replace(run.support, converged=False)
    if found := re.search(r"\(consensus at (\d\d?|100)%\)$", run.label):
        share, network = int(found[1]) / 100, run.result.network
        either, own = (consensus(run.support, share, way).network for way in (False, True))
        run.threshold = Threshold(share, by_direction=own == network != either)


def _agreements(run: Run) -> dict[str, bool]:
    """What no schema can say: that the tables describe the same network."""
    result, support, effects = run.result, run.support, run.effects
    nodes, arcs, flow = sorted(result.network.nodes), set(result.network.arcs), result.row_flow
    agreements = {
        "versions": "bnengine" in versions(result),
        "nodes": sorted(result.node_table.index.fillna("")) == nodes,
        "families": set(result.node_table["family"]) <= FAMILIES.keys(),
        "arcs": _arcs(result.arc_table) == arcs,
        "rows": len(flow) > 1 and bool(flow[["step", "left"]].notna().all(axis=None)),
    }
    if support:
        shares = support.arc_table[["support", "either_direction"]]
        agreements["supports"] = (
            sorted(support.nodes) == nodes
            and _arcs(support.arc_table) == set(permutations(nodes, 2)) >= set(support.learned)
            and bool(((shares - 0.5).abs() < 0.5 + 1e-9).all(axis=None))
        )
    if effects is not None:
        complete = bool(effects.select_dtypes("str").notna().all(axis=None))
        agreements["effects"] = complete and _arcs(effects, "node") <= arcs
    return agreements


def _arcs(table: pd.DataFrame, child: str = "child") -> set[Arc]:
    return set(zip(table["parent"], table[child], strict=True))
