"""Lessons on what chance does to a search."""

import pandas as pd

from bnengine.data.dataset import Dataset
from bnengine.graph.constraints import Constraints
from bnengine.inference.fit import fit_network
from bnengine.inference.recovery import recover, simulated_data
from bnengine.inference.simulation.generator import Generator
from bnengine.inference.truth import preset_truth
from bnengine.scores.titles import score_title
from bnengine.teaching.lesson import Chart, Lesson, Panel, Scene, model, world


def _overfitting(rows: int, seed: int) -> Scene:
    truth = preset_truth("Heart disease")
    data = simulated_data(truth, rows, seed)
    rules = Constraints(max_parents=len(data.nodes))
    panels = {
        score: Panel(score_title(score), recover(data, score, rules), data.families, truth.network)
        for score in ("loglik", "aic", "bic", "auto")
    }
    false = pd.DataFrame(
        [{"label": one.caption, "value": len(one.errors.extra)} for one in panels.values()]
    )
    plain, default = panels["loglik"], panels["auto"]
    return Scene(
        f"False arcs: {len(plain.errors.extra)} by likelihood and {len(default.errors.extra)} by "
        f"the default score, which misses {len(default.errors.missing)} of the "
        f"{len(truth.network.arcs)} true arcs.",
        (plain, default),
        Chart("bars", "False arcs", false),
    )


OVERFITTING = Lesson(
    "One made-up study of seven variables is learned by plain likelihood, and by scores that "
    "charge for each parameter.",
    "Sample size",
    (50, 100, 200, 500, 1000, 2000, 5000),
    1000,
    _overfitting,
    "Another parent never lowers the likelihood, so it takes every arc on offer, however large the "
    "study. BIC's charge grows with the sample, and its false arcs die out.",
    "The default is BIC with a sparsity prior, which charges more where there are many parents "
    "to choose from.",
)

_MARKERS = tuple(f"marker {number}" for number in range(1, 41))
_RISE, _SPREAD = 2.0, 10.0


def _winners_curse(rows: int, seed: int) -> Scene:
    truth = world(
        {"diet": model("binomial")}
        | {name: model("gaussian", 100, {"diet": _RISE}, _SPREAD) for name in _MARKERS}
    )
    first, second = (simulated_data(truth, rows, 2 * seed + again) for again in (0, 1))
    among_markers = [(a, b) for a in _MARKERS for b in _MARKERS if a != b]
    network = recover(first, "auto", Constraints(among_markers, no_parents=["diet"]))
    kept = [marker for _, marker in network.arcs]
    estimates = _rises(truth, first)
    groups = {
        "All markers": estimates,
        "Those with an arc": estimates[kept],
        "The same, in a new study": _rises(truth, second)[kept],
    }
    everyone, winners, again = (one.mean() for one in groups.values())
    finding = f"The search kept none of the {len(_MARKERS)} arcs. Their mean is {everyone:.1f}."
    if kept:
        finding = (
            f"The search kept {len(kept)} of the {len(_MARKERS)} arcs, with a mean effect of "
            f"{winners:.1f}. In a new study the same arcs give {again:.1f}."
        )
    dots = pd.concat(groups, names=["label", "marker"]).reset_index(name="value")
    return Scene(
        f"{finding} The truth is {_RISE:g}.",
        chart=Chart("dots", "Estimated effect of the diet on each marker", dots, _RISE),
    )


def _rises(truth: Generator, data: Dataset) -> "pd.Series[float]":
    table = fit_network(data, truth.network).coefficients
    return table[table["parent"] == "diet"].set_index("node")["effect"]


WINNERS_CURSE = Lesson(
    f"A diet raises each of {len(_MARKERS)} made-up blood markers by exactly {_RISE:g} units. The "
    "search decides which of these effects get an arc.",
    "Sample size",
    (100, 200, 300, 500, 1000, 2000, 5000),
    500,
    _winners_curse,
    "A weak arc is kept only when chance has made it look strong, so the effects of the arcs that "
    "a search found are too large. The smaller the study, the worse it is.",
    "Choose your question before you see the network. A total effect is estimated whether or not "
    "its arc was kept, and the Stability page shows which arcs only just got in.",
)
