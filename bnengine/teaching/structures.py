"""Lessons on what the shape of a network does to the data, and what data can say about it."""

import math

import pandas as pd

from bnengine.data.dataset import Dataset
from bnengine.graph.compare import compare
from bnengine.graph.constraints import Constraints
from bnengine.graph.network import Network
from bnengine.inference.recovery import recover, simulated_data
from bnengine.inference.truth import preset_truth
from bnengine.scores.node_table import score_network
from bnengine.teaching.lesson import Chart, Lesson, Panel, Scene, model, ratio, world


def _panel(caption: str, data: Dataset, rules: Constraints, truth: Network) -> Panel:
    """The network learned from data that may hold only some of the true network's nodes."""
    visible = Network(data.nodes, [arc for arc in truth.arcs if set(arc) <= set(data.nodes)])
    return Panel(caption, recover(data, "bic", rules.among(data.nodes)), data.families, visible)


def _confounder(odds_ratio: float, seed: int) -> Scene:
    slope = math.log(odds_ratio)
    truth = world(
        {
            "smoking": model("binomial", -0.5),
            "coffee": model("binomial", -0.8, {"smoking": slope}),
            "cancer": model("binomial", -2.0, {"smoking": math.log(8)}),
        }
    )
    table = truth.simulate(2000, seed)
    whole, blind = Dataset(table), Dataset(table, exclude=["smoking"])
    rules = Constraints(tiers=[["smoking"], ["coffee"], ["cancer"]])
    crude = ratio("Crude", whole, "cancer", "coffee")
    adjusted = ratio("Adjusted for smoking", whole, "cancer", "coffee", "smoking")
    return Scene(
        f"The crude odds ratio is {crude['effect']:.2f}. Adjusted for smoking it is "
        f"{adjusted['effect']:.2f}. The truth is 1.",
        (
            _panel("Smoking was not recorded", blind, rules, truth.network),
            _panel("Smoking was recorded", whole, rules, truth.network),
        ),
        Chart("ratios", "Odds ratio of cancer for coffee", pd.DataFrame([crude, adjusted])),
    )


CONFOUNDER = Lesson(
    "In these 2,000 made-up people, smoking causes cancer and coffee does nothing. "
    "But smokers drink more coffee.",
    "Odds ratio of drinking coffee for smokers",
    (1, 1.5, 2, 3, 5, 8, 12, 20),
    8,
    _confounder,
    "A common cause makes its effects go together. A network removes the false arc only if the "
    "common cause is among its variables.",
)


def _collider(odds_ratio: float, seed: int) -> Scene:
    slope = math.log(odds_ratio)
    truth = world(
        {
            "diabetes": model("binomial", -0.8),
            "gallstones": model("binomial", -0.8),
            "hospital": model("binomial", -2.0, {"diabetes": slope, "gallstones": slope}),
        }
    )
    table = truth.simulate(4000, seed)
    everyone = Dataset(table)
    patients = Dataset(table[table["hospital"] == "yes"], exclude=["hospital"])
    rules = Constraints(tiers=[["diabetes", "gallstones"], ["hospital"]])
    rows = [
        ratio("Everyone", everyone, "gallstones", "diabetes"),
        ratio("Adjusted for hospital", everyone, "gallstones", "diabetes", "hospital"),
        ratio("Patients only", patients, "gallstones", "diabetes"),
    ]
    return Scene(
        f"The odds ratio is {rows[0]['effect']:.2f} in everyone and {rows[2]['effect']:.2f} among "
        "the patients. The truth is 1.",
        (
            _panel("Hospital patients only", patients, rules, truth.network),
            _panel("Everyone", everyone, rules, truth.network),
        ),
        Chart("ratios", "Odds ratio of gallstones for diabetes", pd.DataFrame(rows)),
    )


COLLIDER = Lesson(
    "In these 4,000 made-up people, diabetes and gallstones are unrelated. "
    "Each can put you in hospital.",
    "Odds ratio of admission for each disease",
    (1, 2, 3, 5, 10, 20, 40),
    10,
    _collider,
    "Selecting on a common effect, or adjusting for it, links its causes: a patient without the "
    "one disease is probably there for the other.",
)

_SHAPES = {
    "A → B → C": "[A][B|A][C|B]",
    "A ← B ← C": "[C][B|C][A|B]",
    "A ← B → C": "[B][A|B][C|B]",
    "A → B ← C": "[A][C][B|A:C]",
}


def _direction(shape: str, seed: int) -> Scene:
    networks = {name: Network.from_modelstring(text) for name, text in _SHAPES.items()}
    parents = networks[shape].parents
    truth = world({node: model("gaussian", 0, dict.fromkeys(parents(node), 0.8)) for node in "ABC"})
    data = simulated_data(truth, 500, seed)
    scores = pd.Series(
        {name: score_network(data, network)["score"].sum() for name, network in networks.items()}
    )
    behind = (scores.max() - scores).round(6)
    best = list(behind.index[behind == 0])
    finding = f"{len(best)} networks tie for the best score." if best[1:] else f"{best[0]} wins."
    return Scene(
        finding,
        (
            Panel("The truth", truth.network, data.families, truth.network),
            Panel("Learned", recover(data, "bic", Constraints()), data.families),
        ),
        Chart(
            "bars", "Score behind the best", behind.rename_axis("label").reset_index(name="value")
        ),
    )


DIRECTION = Lesson(
    "Three measurements on 500 made-up people. Choose how they arose, and see whether the score "
    "can tell.",
    "The true network",
    tuple(_SHAPES),
    "A → B → C",
    _direction,
    "Chains and forks all say that A and C are unrelated once B is known, so no amount of data "
    "tells them apart. A collider says something else. Tiers and forbidden arcs settle the rest.",
)


def _overfitting(rows: int, seed: int) -> Scene:
    truth = preset_truth("Heart disease")
    data = simulated_data(truth, rows, seed)
    rules = Constraints(max_parents=len(data.nodes))
    titles = {"loglik": "Likelihood", "aic": "AIC", "bic": "BIC", "mdl": "MDL"}
    learned = {title: recover(data, score, rules) for score, title in titles.items()}
    false = {
        title: len(compare(network, truth.network).extra) for title, network in learned.items()
    }
    return Scene(
        f"False arcs: {false['Likelihood']} by likelihood and {false['BIC']} by BIC. "
        f"The true network has {len(truth.network.arcs)} arcs.",
        tuple(
            Panel(name, learned[name], data.families, truth.network)
            for name in ("Likelihood", "BIC")
        ),
        Chart("bars", "False arcs", pd.DataFrame(false.items(), columns=["label", "value"])),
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
)
