"""What a lesson is, and the steps that lessons share."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from bnengine.data.dataset import Dataset
from bnengine.graph.network import Network
from bnengine.inference.fit import fit_network
from bnengine.inference.simulation.generator import Generator
from bnengine.models.estimation.node_model import NodeModel


class Chart(NamedTuple):
    """Each row of `table` has a `label`.

    "ratios" have effect, lower and upper; "bars" have a value; "curves" have a ratio and a value.
    """

    kind: Literal["ratios", "bars", "curves"]
    title: str
    table: pd.DataFrame


class Panel(NamedTuple):
    """A learned network, to be drawn over the true one if there is one to compare it with."""

    caption: str
    network: Network
    families: Mapping[str, str]
    truth: Network | None = None


class Scene(NamedTuple):
    """What one setting of a lesson shows. `finding` puts its numbers into a sentence."""

    finding: str
    panels: tuple[Panel, ...] = ()
    chart: Chart | None = None
    table: pd.DataFrame | None = None


class Lesson(NamedTuple):
    """`scene(setting, seed)` runs the study with `control` at one of `settings`."""

    story: str
    control: str
    settings: tuple[Any, ...]
    default: Any
    scene: Callable[[Any, int], Scene]
    moral: str
    random: bool = True


def model(
    family: str,
    intercept: float = 0.0,
    slopes: Mapping[str, float] | None = None,
    dispersion: float = 1.0,
    group_sd: float = 0.0,
) -> NodeModel:
    slopes = slopes or {}
    levels = ("no", "yes") if family == "binomial" else ()
    coefficients = np.array([[intercept, *slopes.values()]])
    return NodeModel(family, levels, tuple(slopes), coefficients, dispersion, group_sd)


def world(models: Mapping[str, NodeModel], group: str | None = None) -> Generator:
    arcs = [(parent, node) for node, own in models.items() for parent in own.parents]
    return Generator(Network(models, arcs), models, group)


def ratio(
    label: str, data: Dataset, outcome: str, *terms: str, estimator: str = "auto"
) -> dict[str, Any]:
    """A row of a "ratios" chart: the effect of the first term, adjusted for the others."""
    network = Network(data.nodes, [(term, outcome) for term in terms])
    table = fit_network(data, network, estimator).coefficients
    row = table[(table["node"] == outcome) & (table["parent"] == terms[0])].iloc[0]
    return {"label": label} | {name: row[name] for name in ("effect", "lower", "upper")}
