"""Between the engine's dataclasses and the format's types, field by field and by name.

A field that the engine has and the format lacks makes saving fail, so none is ever left behind.
"""

import dataclasses
from functools import cache
from itertools import permutations
from typing import Any, get_args, get_type_hints

import msgspec
import numpy as np
import pandas as pd
from msgspec.structs import asdict

from bnengine.data.variables import Variables
from bnengine.families import FAMILIES, MEASURES
from bnengine.graph.network import Arc
from bnengine.independence.pattern import Pattern
from bnengine.inference.effects import Step
from bnengine.inference.stability.support import ArcSupport
from bnengine.inference.total_effect import TotalEffect
from bnengine.inference.validation.cross_validation import CrossValidation
from bnengine.search.result import Result
from bnengine.study.project import schema as stored
from bnengine.study.questioning.soundness import are_sound
from bnengine.study.record import Record
from bnengine.study.run import Run

# A result's rows are attached anew, and its search is that of its run's analysis.
_UNSAVED = {(Result, "problem"), (Result, "search")}
_DTYPES: dict[type, Any] = {
    stored.Text: "str",
    stored.Numbers: float,
    stored.Counts: "Int64",
    stored.Flags: bool,
    stored.Names: object,
}


def pack(value: Any) -> Any:
    """Plain lists and dictionaries, for `msgspec.convert` to check against the format."""
    if isinstance(value, pd.DataFrame):
        table = value.reset_index() if value.index.name else value
        return {name: {"values": _cells(column)} for name, column in table.items()} or None
    if dataclasses.is_dataclass(value):
        names = (one.name for one in dataclasses.fields(value))
        return {n: pack(getattr(value, n)) for n in names if (type(value), n) not in _UNSAVED}
    if hasattr(value, "_asdict"):
        return pack(value._asdict())
    if isinstance(value, tuple | list):
        return list(map(pack, value))
    if hasattr(value, "items"):
        return {key: pack(one) for key, one in value.items()}
    return value.item() if isinstance(value, np.generic) else value


def unpack(saved: Any) -> Any:
    """The engine's counterpart of a part of the format. Raises ValueError if it is unsound."""
    if isinstance(saved, stored.Table):
        return _frame(saved)
    if isinstance(saved, msgspec.Struct):
        parts = {name: unpack(part) for name, part in asdict(saved).items()}
        if isinstance(saved, stored.Run):
            parts["result"] = dataclasses.replace(parts["result"], search=parts["analysis"].search)
        if isinstance(saved, stored.TotalEffect):  # What does not apply is NaN, or an empty table.
            parts = {name: part for name, part in parts.items() if part is not None}
        return saved_types()[type(saved).__name__](**parts)
    if isinstance(saved, tuple):
        return tuple(map(unpack, saved))
    return {key: unpack(one) for key, one in saved.items()} if isinstance(saved, dict) else saved


@cache
def saved_types() -> dict[str, type]:
    """By name, every class that a Record can hold, as the annotations of its fields give them."""
    found: dict[str, type] = {}
    lazily_imported = {"Step": Step, "TotalEffect": TotalEffect}

    lazily_imported |= {"Pattern": Pattern, "CrossValidation": CrossValidation}

    def visit(kind: Any) -> None:
        for part in get_args(kind):
            visit(part)
        has_fields = dataclasses.is_dataclass(kind) or hasattr(kind, "_fields")
        if has_fields and kind.__name__ not in found:
            found[kind.__name__] = kind
            for name, part in get_type_hints(kind, localns=lazily_imported).items():
                if (kind, name) not in _UNSAVED:
                    visit(part)

    visit(Record)
    return found


def check(record: Record) -> None:
    """Raise ValueError for what no schema can say: that the parts describe the same thing."""
    numbers = [run.number for run in record.runs]
    if len(set(numbers)) < len(numbers) or max(numbers, default=0) > record.last_number:
        raise ValueError("its runs are wrongly numbered")
    if record.run is None and (numbers or record.on_show is not None):
        raise ValueError("the run on show is not among its runs")
    for analysis in record.analysis, *(run.analysis for run in record.runs):
        if not set(analysis.variables.families.values()) <= FAMILIES.keys():
            raise ValueError("it names a family that is not known")
    for run in record.runs:
        check_run(run)


def check_run(run: Run) -> None:
    result, effects, description = run.result, run.effects, run.description
    nodes, arcs, flow = sorted(result.network.nodes), set(result.network.arcs), result.row_flow
    supports = filter(None, [run.support, run.adoption.support if run.adoption else None])
    products = {(" × ".join(pair), n) for pair in run.variables.interactions for n in nodes}
    agreements = {
        "versions": "bnengine" in run.versions,
        "nodes": sorted(result.node_table.index.fillna("")) == nodes,
        "families": set(result.node_table["family"]) <= FAMILIES.keys(),
        "arcs": _arcs(result.arc_table) == arcs,
        "rows": len(flow) > 1
        and _complete(flow[["step"]])
        and flow["left"].iloc[[0, -1]].count() == 2,
        "supports": all(_is_over(support, nodes) for support in supports),
        "effects": effects is None
        or (_is_known(effects) and _arcs(effects, "node") <= arcs | products),
        "total effects": len(run.totals) == len(run.analysis.questions)
        and all(map(_is_whole, run.totals)),
        "curves": run.curves is None or _is_known(run.curves),
        "diagnostics": run.diagnostics is None or _complete(run.diagnostics),
        "checks": are_sound(run.checks, nodes),
        "variables": description is None
        or (_complete(description.summaries) and _names_in_use(run) <= description.columns.keys()),
    }
    if unfit := [name for name, fits in agreements.items() if not fits]:
        raise ValueError(f"the {unfit[0]} of a run do not fit its network")


def _names_in_use(run: Run) -> set[str]:
    variables: Variables = run.analysis.variables
    design = variables.group, variables.weights, variables.frequencies
    return {
        *run.result.network.nodes,
        *filter(None, design),
        *(f.column for f in variables.filters),
    }


def _is_over(support: ArcSupport, nodes: list[str]) -> bool:
    shares = support.arc_table[["support", "either_direction"]]
    return (
        sorted(support.nodes) == nodes
        and _arcs(support.arc_table) == set(permutations(nodes, 2)) >= set(support.learned)
        and bool(((shares - 0.5).abs() < 0.5 + 1e-9).all(axis=None))
    )


def _is_known(effects: pd.DataFrame) -> bool:
    return _complete(effects) and set(effects["measure"]) <= MEASURES.keys()


def _is_whole(total: TotalEffect) -> bool:
    others = total.alternatives.dropna(subset="effect") if len(total.alternatives) else None
    estimates = total.table, total.comparison, total.dose_response, total.paths, total.subgroups
    return (
        len(total.table) > 0
        and all(_is_known(one) for one in (*estimates, others) if one is not None and len(one))
        and all(map(_complete, (total.reasons, total.overlap, total.balance, total.survival)))
        and _complete(total.summaries)
    )


def _complete(table: pd.DataFrame) -> bool:
    return bool(table.select_dtypes("str").notna().all(axis=None))


def _arcs(table: pd.DataFrame, child: str = "child") -> set[Arc]:
    return set(zip(table["parent"].tolist(), table[child].tolist(), strict=True))


def _cells(column: "pd.Series[Any]") -> list[Any]:
    """JSON has no infinity and no NaN."""
    cells = column.to_numpy(object, copy=True)
    if column.dtype.kind == "f":
        infinite = np.isinf(column.to_numpy())
        cells[infinite] = list(map(str, cells[infinite]))
    cells[column.isna().to_numpy()] = None
    return list(cells.tolist())


def _frame(table: stored.Table) -> pd.DataFrame:
    saved = {name: column for name, column in asdict(table).items() if column is not None}
    if len({len(column.values) for column in saved.values()}) > 1:
        raise ValueError("the columns of a table differ in length")
    columns = {}
    for name, column in saved.items():
        values = pd.Series(column.values, dtype=object).astype(_DTYPES[type(column)])
        whole = isinstance(column, stored.Counts) and not values.hasnans
        columns[name] = values.astype("int64") if whole else values
    frame = pd.DataFrame(columns)
    if isinstance(table, stored.NodeTable):
        countable = frame["df"].between(0, 2**53).all()
        return frame.astype({"df": "int64" if countable else float}).set_index("node")
    return frame.set_index("measure") if isinstance(table, stored.AccuracyTable) else frame
