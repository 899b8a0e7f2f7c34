"""A `Predictor` as plain data for JSON, and back. The report's what-if panel reads the same."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from bnengine import terms
from bnengine.inference.prediction.local import Local, Odds, Risk
from bnengine.inference.prediction.queries import Predictor
from bnengine.models.estimation.node_model import NodeModel
from bnengine.models.tables.fitted import GroupedModel

Data = dict[str, Any]

_KINDS = {"regression": Local, "risk": Risk, "odds": Odds}
_TERMS = {
    "line": terms.Linear,
    "count": terms.LinearCount,
    "trend": terms.Trend,
    "logarithm": terms.Logarithm,
    "zero and logarithm": terms.ZeroAndLogarithm,
    "indicators": terms.Indicators,
    "spline": terms.Spline,
    "product": terms.Product,
}
_DIGITS = 12
_LARGEST = 1e12
"""Stands for a θ without bound, since JSON has no infinity."""


def as_data(predictor: Predictor) -> Data:
    """Exactly as it is. What leaves the program goes through `shareable_model` first."""
    return {
        "people": predictor.people,
        "reach": predictor.reach,
        "notes": list(predictor.notes),
        "nodes": list(predictor.nodes),
        "variables": [_variable(name, local) for name, local in predictor.locals.items()],
    }


def from_data(data: Mapping[str, Any]) -> Predictor:
    """From what `as_data` gave."""
    levels = {one["name"]: tuple(one["levels"]) for one in data["variables"]}
    locals = {}
    for one in data["variables"]:
        first = slice(None) if one["grouped"] else 0
        model = NodeModel(
            one["family"],
            levels[one["name"]],
            tuple(one["parents"]),
            np.array(one["coefficients"], float)[first],
            np.array(one["ancillary"], float)[first],
            np.array(one["group_sd"], float),
            tuple(_read_term(term, levels) for term in one["terms"]),
            {name: (low, high) for name, low, high in one["ranges"]},
            math.inf if one["ceiling"] is None else one["ceiling"],
        )
        if one["grouped"]:
            factors = {name: len(levels[name]) for name in one["factors"]}
            model = GroupedModel(**vars(model), factors=factors)
        covariance = np.array(one["covariance"], float)
        locals[one["name"]] = _KINDS[one["kind"]](model, covariance, one["offset"], one["meaning"])
    return Predictor(
        locals, tuple(data["nodes"]), data["people"], data["reach"], tuple(data["notes"])
    )


def _variable(name: str, local: Local) -> Data:
    model, count = local.model, len(local.covariance)
    factors = list(model.factors) if isinstance(model, GroupedModel) else None
    coefficients = model.coefficients.reshape(count, *model.coefficients.shape[-2:])
    return {
        "name": name,
        "kind": next(kind for kind, one in _KINDS.items() if type(local) is one),
        "family": local.law.name,
        "levels": list(model.levels),
        "meaning": local.meaning,
        "parents": list(model.parents),
        "grouped": factors is not None,
        "factors": factors or [],
        "terms": list(map(_term, model.terms)),
        "ranges": [[parent, *limits] for parent, limits in model.ranges.items()],
        "ceiling": model.ceiling if math.isfinite(model.ceiling) else None,
        "offset": local.offset,
        "coefficients": _numbers(coefficients),
        "ancillary": _numbers(np.minimum(model.others, _LARGEST).reshape(count, -1)),
        "group_sd": _numbers(np.broadcast_to(model.group_sd, coefficients.shape[1])),
        "covariance": _numbers(local.covariance),
    }


def _term(term: terms.Term) -> Data:
    data: Data = {"kind": next(kind for kind, one in _TERMS.items() if type(term) is one)}
    for name, value in vars(term).items():
        if isinstance(value, terms.Term):
            data[name] = _term(value)
        elif name != "levels":  # They stand once, with their variable.
            data[name] = value if isinstance(value, str) else _numbers(value)
    return data


def _read_term(data: Mapping[str, Any], levels: Mapping[str, tuple[str, ...]]) -> terms.Term:
    kind, fields = _TERMS[data["kind"]], {name: data[name] for name in data.keys() - {"kind"}}
    for name, value in fields.items():
        if isinstance(value, dict | list):
            fields[name] = _read_term(value, levels) if isinstance(value, dict) else np.array(value)
    if kind is terms.Indicators:
        fields["levels"] = levels[data["name"]]
    term: terms.Term = kind(**fields)
    return term


def _numbers(values: Any) -> Any:
    array = np.asarray(values, float)
    short = [float(f"{one:.{_DIGITS}g}") for one in array.ravel().tolist()]
    return np.reshape(short, array.shape).tolist()
