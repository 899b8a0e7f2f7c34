"""Lessons on what goes wrong when a node's regression does not suit its data."""

import math

import numpy as np
import pandas as pd

from bnengine.data.dataset import Dataset
from bnengine.graph.constraints import Constraints
from bnengine.inference.recovery import families_of
from bnengine.teaching.lesson import (
    Chart,
    Lesson,
    Scene,
    interval,
    model,
    null_ratios,
    two_models,
    world,
)

_GROUP = 10
_ILL_UNEXPOSED = 3


def _separation(ill: int, seed: int) -> Scene:
    counts = pd.DataFrame(
        {"Ill": [ill, _ILL_UNEXPOSED], "Well": [_GROUP - ill, _GROUP - _ILL_UNEXPOSED]},
        index=["Ate it", "Did not"],
    )
    cells = np.array([[1, 1], [1, 0], [0, 1], [0, 0]]).repeat(counts.to_numpy().ravel(), axis=0)
    data = Dataset(pd.DataFrame(cells, columns=["ate", "ill"]))
    plain, firth = (interval("", data, "ill", "ate", estimator=name) for name in ("ml", "firth"))
    usual = f"{plain['effect']:.3g}" if math.isfinite(plain["effect"]) else "infinite"
    # In a two-by-two table Firth's penalty comes to half a person more in each cell.
    curves = [_profile("Likelihood", counts), _profile("With Firth's penalty", counts + 0.5)]
    return Scene(
        f"The usual odds ratio is {usual}. Firth's is {firth['effect']:.3g} (95% interval "
        f"{firth['lower']:,.1f} to {firth['upper']:,.0f}).",
        chart=Chart(
            "curves", "Relative likelihood", pd.concat(curves), ratios=True, across="Odds ratio"
        ),
        table=counts,
    )


def _profile(label: str, counts: pd.DataFrame) -> pd.DataFrame:
    """The likelihood of each odds ratio, at the baseline odds that suit it best."""
    ratios = np.geomspace(0.1, 10_000, 120)
    baseline = np.linspace(-10, 3, 1000)[:, None]
    loglik = np.zeros((len(baseline), len(ratios)))
    for logit, (ill, well) in zip(
        (baseline + np.log(ratios), baseline), counts.to_numpy(), strict=True
    ):
        loglik += ill * logit - (ill + well) * np.logaddexp(0, logit)
    height = np.exp(loglik.max(axis=0) - loglik.max())
    return pd.DataFrame({"label": label, "x": ratios, "value": height})


SEPARATION = Lesson(
    f"An outbreak at a dinner: {_GROUP} guests ate the salad and {_GROUP} did not.",
    "Guests who ate it and fell ill",
    tuple(range(5, _GROUP + 1)),
    _GROUP,
    _separation,
    "With an empty cell the likelihood climbs for ever and has no peak. Firth's penalty gives it "
    "one.",
    "The Effects page switches to Firth's estimates when this happens, and says so.",
    random=False,
)


def _overdispersion(variance: int, seed: int) -> Scene:
    mean, bystanders = 3, ("age", "weight", "height", "income")
    theta = mean**2 / (variance - mean) if variance > mean else math.inf
    truth = world(
        {name: model("gaussian") for name in (*bystanders, "exposure")}
        | {"worms": model("negative_binomial", math.log(mean), {"exposure": 0.5}, theta)}
    )
    table, families = truth.simulate(500, seed), families_of(truth)
    datasets = {
        "Poisson": Dataset(table, families | {"worms": "poisson"}, curves="none"),
        "Negative binomial": Dataset(table, families, curves="none"),
    }
    rules = Constraints(no_parents=(*bystanders, "exposure"))
    rows = [interval(label, data, "worms", "age", "exposure") for label, data in datasets.items()]
    chart = null_ratios("Count ratio for age", rows)
    return two_models(datasets, rules, truth.network)._replace(chart=chart)


OVERDISPERSION = Lesson(
    "Worm counts in 500 made-up people depend on exposure alone. As in life, a few people carry "
    "most of the worms.",
    "Variance of the count where its mean is 3",
    (3, 6, 12, 25, 50, 100),
    50,
    _overdispersion,
    "A Poisson node expects the variance to equal the mean. It takes any excess for signal, so its "
    "intervals are too narrow and it collects false parents.",
    "The Variables page suggests the negative binomial family for such a count.",
)


def _clusters(share: str, seed: int) -> Scene:
    between = float(share.rstrip("%")) / 100
    spread = {"dispersion": math.sqrt(1 - between), "group_sd": math.sqrt(between)}
    slopes = {"feed": {}, "growth": {"feed": 0.5}, "dust": {}, "antibody": {}, "lameness": {}}
    truth = world(
        {node: model("gaussian", 0, own, **spread) for node, own in slopes.items()}, "farm"
    )
    table, families = truth.simulate(300, seed), families_of(truth)
    datasets = {
        "Farms ignored": Dataset(table, families, exclude=["farm"]),
        "Farm as cluster": Dataset(table, families, group="farm"),
    }
    return two_models(datasets, Constraints(no_parents=["feed"]), truth.network)


CLUSTERS = Lesson(
    "300 made-up pigs live on 15 farms. Feed affects growth; nothing else is related, but farms "
    "differ in everything.",
    "Share of the variation that lies between farms",
    ("0%", "10%", "20%", "40%", "60%", "80%"),
    "60%",
    _clusters,
    "When pigs of a farm are alike, 300 of them hold little more evidence than 15. Chance patterns "
    "among the farms then pass for arcs.",
    "Repeated rows of one person or animal are recognised. Farms, schools and hospitals are only "
    "offered as the cluster: accept that on the Variables page.",
)
