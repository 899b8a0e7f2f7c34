"""Lessons on what the shape of a network does to the data, and what data can say about it."""

import math

import pandas as pd

from bnengine.data.dataset import Dataset
from bnengine.graph.constraints import Constraints
from bnengine.graph.network import Network
from bnengine.independence.pattern import pc
from bnengine.inference.recovery import families_of, recover, simulated_data
from bnengine.scores.node_table import score_network
from bnengine.teaching.lesson import (
    Chart,
    Lesson,
    Panel,
    Scene,
    interval,
    learned,
    model,
    null_ratios,
    world,
)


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
    crude = interval("Crude", whole, "cancer", "coffee")
    adjusted = interval("Adjusted for smoking", whole, "cancer", "coffee", "smoking")
    return Scene(
        f"The crude odds ratio is {crude['effect']:.2f}. Adjusted for smoking it is "
        f"{adjusted['effect']:.2f}. The truth is 1.",
        (
            learned("Smoking was not recorded", blind, rules, truth.network),
            learned("Smoking was recorded", whole, rules, truth.network),
        ),
        null_ratios("Odds ratio of cancer for coffee", [crude, adjusted]),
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
    "A total effect is adjusted for every variable that may come before the exposure.",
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
        interval("Everyone", everyone, "gallstones", "diabetes"),
        interval("Adjusted for hospital", everyone, "gallstones", "diabetes", "hospital"),
        interval("Patients only", patients, "gallstones", "diabetes"),
    ]
    return Scene(
        f"The odds ratio is {rows[0]['effect']:.2f} in everyone and {rows[2]['effect']:.2f} among "
        "the patients. The truth is 1.",
        (
            learned("Hospital patients only", patients, rules, truth.network),
            learned("Everyone", everyone, rules, truth.network),
        ),
        null_ratios("Odds ratio of gallstones for diabetes", rows),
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
    "A total effect is not adjusted for what follows the exposure. Who got into the study is for "
    "you to judge.",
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
            Panel("Learned", recover(data, "auto", Constraints()), data.families),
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
    "tells them apart. A collider says something else.",
    "Arcs that could point either way are dashed. Tiers on the Constraints page settle them.",
)


_CAUSES = {
    "Coffee raises it": {"coffee": 0.6},
    "Stress raises both": {"stress": 1.0},
}


def _hidden_causes(cause: str, seed: int) -> Scene:
    stress = {"stress": 1.0} if "stress" in _CAUSES[cause] else {}
    truth = world(
        {
            "stress": model("gaussian"),
            "pressure": model("gaussian", 0, {"age": 1.0} | _CAUSES[cause]),
            "age": model("gaussian"),
            "gene": model("gaussian"),
            "coffee": model("gaussian", 0, {"gene": 1.0} | stress),
        }
    )
    data = Dataset(truth.simulate(2000, seed), families_of(truth), exclude=["stress"])
    rules = Constraints(no_parents=["gene", "age"])
    network = learned("Learned", data, rules, truth.network)
    pair = {"coffee", "pressure"}
    arcs = [" → ".join(arc) for arc in network.network.arcs if set(arc) == pair]
    links = pc(data, rules, hidden=True).readings
    readings = links["reading"][links["a"].isin(pair) & links["b"].isin(pair)]
    return Scene(
        f"The learned network has {next(iter(arcs), 'no arc between coffee and pressure')}. The "
        f"tests for hidden causes say: {next(iter(readings), 'the two are not linked.')}",
        (Panel("The truth", truth.network, families_of(truth), unmeasured=("stress",)), network),
    )


HIDDEN_CAUSES = Lesson(
    "Among 2,000 made-up people, coffee drinkers have higher blood pressure. A gene affects the "
    "taste for coffee, and age affects pressure. Nobody measured stress.",
    "Why pressure goes with coffee",
    tuple(_CAUSES),
    "Stress raises both",
    _hidden_causes,
    "A network has to explain every association by arcs, so a hidden cause turns into false ones. "
    "Here the gene gives it away: if coffee raised pressure, the gene would raise it too. Without "
    "such a variable, these tests could not tell either.",
    "On the Stability page, choose “A second method” and allow for unmeasured causes.",
)
