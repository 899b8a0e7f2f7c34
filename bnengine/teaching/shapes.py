"""Lessons on measurements that are neither straight in their effects nor bell-shaped."""

import math
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from bnengine.arrays import Floats
from bnengine.data.dataset import Dataset
from bnengine.families import FAMILIES
from bnengine.graph.constraints import Constraints
from bnengine.graph.network import Network
from bnengine.inference.direct.curves import effect_curve
from bnengine.inference.recovery import families_of
from bnengine.inference.simulation.generator import Generator, seeded
from bnengine.teaching.lesson import Chart, Lesson, Scene, model, regression, two_models, world

_BEST_SLEEP = 7


def _fitted_curves(
    datasets: Mapping[str, Dataset], parent: str, node: str, truth: Callable[[Floats], Floats]
) -> pd.DataFrame:
    """The parent's effect against its median, as each model has it and as it is."""
    curves = {
        label: effect_curve(regression(data, node, parent), parent, node)
        for label, data in datasets.items()
    }
    *_, last = curves.values()
    at_each, at_median = (truth(last[name].to_numpy()) for name in ("x", "reference"))
    curves["The truth"] = last.assign(effect=at_each - at_median)
    return pd.concat(
        pd.DataFrame({"label": label, "x": one["x"], "value": one["effect"]})
        for label, one in curves.items()
    )


def _curves(rise: int, seed: int) -> Scene:
    rng, rows = seeded(seed), 1000
    sleep = rng.uniform(_BEST_SLEEP - 3, _BEST_SLEEP + 3, rows)
    strain = np.polynomial.Polynomial.fromroots([_BEST_SLEEP] * 2) * rise / 3**2
    table = pd.DataFrame(
        {
            "sleep": sleep,
            "fatigue": rng.normal(50 + strain(sleep), 10),
            "pressure": rng.normal(120 + strain(sleep), 10),
        }
    )
    families = dict.fromkeys(table.columns, "gaussian")
    datasets = {
        "Straight lines": Dataset(table, families, curves="none"),
        "Curves allowed": Dataset(table, families),
    }
    curves = _fitted_curves(datasets, "sleep", "pressure", strain)
    truth = Network.from_modelstring("[sleep][fatigue|sleep][pressure|sleep]")
    return two_models(datasets, Constraints(no_parents=["sleep"]), truth)._replace(
        chart=Chart("curves", "Change in pressure (mmHg)", curves, across="Hours of sleep")
    )


CURVES = Lesson(
    "In 1,000 made-up people, both short and long sleep raise fatigue and blood pressure. Fatigue "
    "and pressure do not affect each other.",
    "Rise in pressure at 4 or 10 hours of sleep (mmHg)",
    (2, 5, 10, 15, 20, 30),
    20,
    _curves,
    "The best straight line through a U is flat. The real cause then seems to do nothing, and "
    "adjusting for it leaves its confounding in place.",
    "Each numeric parent gets a curve where the data call for one. The classic model has straight "
    "lines only.",
)


def skewed(fold: float) -> Generator:
    """Only the scale of log CRP depends on `fold`, so that the arcs are always as strong."""
    scale = math.log(fold) / 2 / math.sqrt(1 + 1 / 4 + 0.6**2)
    return world(
        {
            "smoking": model("binomial"),
            "obesity": model("gaussian"),
            "CRP": model("lognormal", 0, {"smoking": scale, "obesity": 0.6 * scale}, scale),
            "fibrinogen": model("gaussian", 0, {"CRP": 1 / scale}),
        }
    )


def _skew(fold: float, seed: int) -> Scene:
    truth = skewed(fold)
    table, families = truth.simulate(500, seed), families_of(truth)
    datasets = {
        f"CRP as {FAMILIES[family].title}": Dataset(
            table, families | {"CRP": family}, curves="none"
        )
        for family in ("gaussian", "lognormal")
    }
    rules = Constraints(tiers=[["smoking", "obesity"], ["CRP"], ["fibrinogen"]])
    scene = two_models(datasets, rules, truth.network)
    squares = ((table["CRP"] - table["CRP"].mean()) ** 2).sort_values()
    slope = truth.models["fibrinogen"].coefficients[0, 1]
    curves = _fitted_curves(datasets, "CRP", "fibrinogen", lambda crp: slope * np.log(crp))
    return scene._replace(
        chart=Chart("curves", "Change in fibrinogen", curves, across="CRP"),
        finding=f"{scene.finding} The five highest values make up "
        f"{squares.tail(5).sum() / squares.sum():.0%} of the variance of CRP.",
    )


SKEW = Lesson(
    "In 500 made-up people, smoking and obesity multiply the inflammation marker CRP, and each "
    "doubling of CRP adds to fibrinogen. Nothing else affects fibrinogen.",
    "A high CRP (1 person in 40) is this many times the median",
    (1.5, 2, 3, 5, 10, 20, 50),
    20,
    _skew,
    "On its raw scale a skewed variable is ruled by a few large values. It then stands in badly "
    "for itself, and its causes get false arcs to its effects.",
    "The Variables page suggests the log-normal family for such a column, and the two-part family "
    "if it also has zeros.",
)
