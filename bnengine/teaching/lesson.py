"""What a lesson is, and the steps that lessons share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from bnengine.data.dataset import Dataset
from bnengine.errors import count
from bnengine.graph.compare import Comparison, compare
from bnengine.graph.constraints import Constraints
from bnengine.graph.network import Network
from bnengine.inference.fit import FittedNetwork, fit_network
from bnengine.inference.recovery import recover
from bnengine.inference.simulation.generator import Generator
from bnengine.models.estimation.node_model import NodeModel


class Chart(NamedTuple):
    """Each row of `table` has a `label`.

    "intervals" have effect, lower and upper; "bars" and "dots" have a value; "curves" have a value
    at each x, which is `across`. `truth` is marked on intervals and dots. With `ratios`, the
    horizontal axis is logarithmic.
    """

    kind: Literal["intervals", "bars", "dots", "curves"]
    title: str
    table: pd.DataFrame
    truth: float | None = None
    ratios: bool = False
    across: str = ""


class Panel(NamedTuple):
    """A learned network, to be drawn over the true one if there is one to compare it with."""

    caption: str
    network: Network
    families: Mapping[str, str]
    truth: Network | None = None
    unmeasured: tuple[str, ...] = ()

    @property
    def errors(self) -> Comparison:
        return compare(self.network, self.truth or self.network)


class Scene(NamedTuple):
    """What one setting of a lesson shows. `finding` puts its numbers into a sentence."""

    finding: str
    panels: tuple[Panel, ...] = ()
    chart: Chart | None = None
    table: pd.DataFrame | None = None


class Lesson(NamedTuple):
    """`scene(setting, seed)` runs the study with `control` at one of `settings`.

    `moral` holds for any program, and `practice` says what this one does about it.
    """

    story: str
    control: str
    settings: tuple[Any, ...]
    default: Any
    scene: Callable[[Any, int], Scene]
    moral: str
    practice: str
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


def learned(caption: str, data: Dataset, rules: Constraints, truth: Network) -> Panel:
    """By the default score, from data that may hold only some of the true network's nodes."""
    visible = Network(data.nodes, [arc for arc in truth.arcs if set(arc) <= set(data.nodes)])
    return Panel(caption, recover(data, "auto", rules.among(data.nodes)), data.families, visible)


def two_models(datasets: Mapping[str, Dataset], rules: Constraints, truth: Network) -> Scene:
    """The networks that two treatments of one table lead to, with the errors of each."""
    panels = tuple(learned(caption, data, rules, truth) for caption, data in datasets.items())
    return Scene(" ".join(map(_errors_in_words, panels)), panels)


def _errors_in_words(panel: Panel) -> str:
    kinds = {"false arc": panel.errors.extra, "missed arc": panel.errors.missing}
    errors = " and ".join(count(len(arcs), kind) for kind, arcs in kinds.items() if arcs)
    return f"{panel.caption}: {errors or 'no false or missed arc'}."


def regression(data: Dataset, outcome: str, *terms: str, estimator: str = "auto") -> FittedNetwork:
    return fit_network(data, Network(data.nodes, [(term, outcome) for term in terms]), estimator)


def interval(
    label: str, data: Dataset, outcome: str, *terms: str, estimator: str = "auto"
) -> dict[str, Any]:
    """A row of an "intervals" chart: the effect of the first term, adjusted for the others."""
    table = regression(data, outcome, *terms, estimator=estimator).coefficients
    row = table[(table["node"] == outcome) & (table["parent"] == terms[0])].iloc[0]
    return {"label": label} | {name: row[name] for name in ("effect", "lower", "upper")}


def null_ratios(title: str, rows: Sequence[Mapping[str, Any]]) -> Chart:
    """Estimates of a ratio that is 1 in truth."""
    return Chart("intervals", title, pd.DataFrame(rows), truth=1, ratios=True)
