"""Fitted networks, and their answers by plain enumeration and by the Gaussian closed form."""

from functools import cache

import numpy as np
import pandas as pd

import bnengine as bn
from bnengine.data.column import Column
from bnengine.families import FAMILIES
from bnengine.inference.truth import random_truth

CATEGORICAL = "binomial", "multinomial", "binomial", "ordinal"


@cache
def made_up(families=tuple(FAMILIES), nodes=9, rows=1500, seed=0, score="auto", effect=0.7):
    """The truth, and its network fitted to a sample."""
    truth = random_truth(nodes, min(3.5 / nodes, 1), families, effect, seed, max_parents=3)
    return truth, bn.fit_network(dataset(truth, rows, seed), truth.network, score=score)


def dataset(truth, rows, seed, **options):
    return as_declared(truth, truth.simulate(rows, seed), **options)


def as_declared(truth, frame, **options):
    families = {node: model.family for node, model in truth.models.items()}
    timed = {n: truth.times_of(n) for n, family in families.items() if FAMILIES[family].followed_up}
    return bn.Dataset(frame, families, follow_up=timed, **{"curves": "none"} | options)


def enumerated(models, node, given=(), do=()):
    """Each level's probability, from the whole joint table."""
    grid = np.indices([len(one.levels) for one in models.values()]).reshape(len(models), -1)
    columns = {
        name: Column(one.family, 1.0 * codes, one.levels)
        for (name, one), codes in zip(models.items(), grid, strict=True)
    }
    joint, rows = np.ones(grid.shape[1]), np.arange(grid.shape[1])
    for name, model in models.items():
        if name not in do:
            joint *= model.mean(columns, np.zeros((len(rows), 1)))[rows, columns[name].codes]
    for name, level in (dict(given) | dict(do)).items():
        joint *= columns[name].codes == models[name].levels.index(level)
    return np.bincount(columns[node].codes, joint) / joint.sum()


def closed_form(models, node, given=(), do=()):
    """The mean and standard deviation in a linear Gaussian network."""
    names, given = list(models), dict(given)
    slopes, (levels, noise) = np.zeros((len(names),) * 2), np.zeros((2, len(names)))
    for at, (name, model) in enumerate(models.items()):
        if name in do:
            levels[at] = do[name]
        else:
            levels[at], noise[at] = model.coefficients[0, 0], model.dispersion
            slopes[at, list(map(names.index, model.parents))] = model.coefficients[0, 1:]
    total = np.linalg.inv(np.eye(len(names)) - slopes)
    mean, covariance = total @ levels, total * noise**2 @ total.T
    seen, at = list(map(names.index, given)), names.index(node)
    gain = np.linalg.solve(covariance[np.ix_(seen, seen)], covariance[seen, at])
    variance = covariance[at, at] - gain @ covariance[seen, at]
    return mean[at] + gain @ (list(given.values()) - mean[seen]), np.sqrt(variance)


@cache
def field_study(rows=1200):
    """Fitted, with curves, an interaction, clusters, person-time and an adjustment variable."""
    rng = np.random.default_rng(1)
    farm, age, days = np.arange(rows) % 40, rng.uniform(20, 80, rows), rng.uniform(5, 15, rows)
    site, smoker = rng.choice(["Aby", "Bro", "Cal"], rows), rng.random(rows) < 0.4
    crp = rng.lognormal(((age - 50) / 25) ** 2 + 0.4 * smoker + 0.2 * (site == "Bro"), 0.5)
    eta = np.tanh(np.log(crp)) + smoker * (age - 50) / 20 + rng.normal(size=40)[farm] - 1
    ill = eta + rng.logistic(size=rows) > 0
    visits = rng.poisson(days * np.exp(ill - 2 + rng.normal(0, 0.4, 40)[farm]))
    columns = {"farm": farm, "days": days, "site": site, "age": age, "crp": crp, "visits": visits}
    columns |= {"smoker": np.where(smoker, "yes", "no"), "ill": np.where(ill, "yes", "no")}
    frame = pd.DataFrame(columns).assign(cost=rng.normal(10 * np.sqrt(visits), 3))
    data = bn.Dataset(
        frame,
        {"age": "gaussian", "crp": "lognormal", "visits": "poisson", "cost": "gaussian"},
        adjust=["site"],
        group="farm",
        person_time={"visits": "days"},
        interactions=[("smoker", "age")],
    )
    network = "[age][smoker][crp|age:smoker][ill|age:crp:smoker][visits|ill][cost|visits]"
    return bn.fit_network(data, bn.Network.from_modelstring(network))


@cache
def two_groups():
    """A conditional Gaussian network, in which the slope and the spread differ by group."""
    rng = np.random.default_rng(2)
    group, x = rng.random(3000) < 0.4, rng.normal(size=3000)
    y = np.where(group, 2 - x + 2 * rng.normal(size=3000), x + rng.normal(size=3000) / 2)
    frame = pd.DataFrame({"group": np.where(group, "b", "a"), "x": x, "y": y})
    data = bn.Dataset(frame, {"group": "binomial", "x": "gaussian", "y": "gaussian"})
    return bn.fit_network(
        data, bn.Network.from_modelstring("[group][x][y|group:x]"), score="bic-cg"
    )
