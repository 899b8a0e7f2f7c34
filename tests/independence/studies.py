"""Simulated studies of each design, in which the network a → b → c ← d, b → e is true."""

import numpy as np
import pandas as pd

import bnengine as bn

NETWORK = bn.Network.from_modelstring("[a][d][b|a][c|b:d][e|b]")
FAMILIES = {"a": "gaussian", "b": "gaussian", "c": "binomial", "d": "ordinal", "e": "poisson"}


def people(rng, rows, shared=lambda: 0.0, leak=0.0):
    """`shared` draws what a group's rows have in common, and `leak` is an arc from a to c."""
    a = rng.normal(size=rows) + shared()
    b = 0.7 * a + rng.normal(size=rows) + shared()
    d = np.digitize(rng.logistic(size=rows) + shared(), [-1, 0, 1])
    c = 0.6 * b + 0.5 * d - 1.5 + leak * a + shared() + rng.logistic(size=rows) > 0
    e = rng.poisson(np.exp(0.5 + 0.3 * b + shared() / 2))
    return pd.DataFrame({"a": a, "b": b, "c": 1 * c, "d": d, "e": e})


def _dataset(frame, families=(), **design):
    return bn.Dataset(frame, FAMILIES | dict(families), suggest_design=False, **design)


def _grouped(rng, rows, groups, leak):
    group = np.arange(rows) % groups
    return people(rng, rows, lambda: 0.5 * rng.normal(size=groups)[group], leak).assign(g=group)


def simple(rng, rows, leak=0.0):
    return _dataset(people(rng, rows, leak=leak))


def weighted(rng, rows, leak=0.0):
    frame = people(rng, rows, leak=leak)
    return _dataset(frame.assign(w=rng.lognormal(0.3 * frame["a"], 0.7)), weights="w")


def survey(rng, rows, leak=0.0):
    frame = _grouped(rng, rows, 32, leak)
    frame = frame.assign(w=rng.lognormal(0, 0.5, rows), s=frame["g"] // 2)
    return _dataset(frame, weights="w", psu="g", strata="s")


def clustered(rng, rows, leak=0.0):
    return _dataset(_grouped(rng, rows, 30, leak), group="g")


def cluster_level(rng, rows, leak=0.0):
    """d is a property of each of 15 clusters."""
    frame = _grouped(rng, rows, 15, leak)
    frame["d"] = rng.normal(size=15)[frame["g"]]
    eta = 0.6 * frame["b"] + frame["d"] + leak * frame["a"] + rng.normal(0, 0.5, 15)[frame["g"]]
    frame["c"] = 1 * (eta + rng.logistic(size=rows) > 0)
    return _dataset(frame, {"d": "gaussian"}, group="g")


def gaps(rng, rows, leak=0.0):
    """A third of b and of d is missing, more often where a is high."""
    frame = people(rng, rows, leak=leak)
    for name in "bd":
        frame[name] = frame[name].mask(rng.random(rows) < 2 / 3 * frame["a"].rank(pct=True))
    return _dataset(frame)


def survival(rng, rows, leak=0.0):
    frame = people(rng, rows)
    event = rng.exponential(np.exp(-0.5 * frame["b"] - 0.3 * frame["d"] - leak * frame["a"]))
    lost = rng.uniform(0, 1, rows)
    frame = frame.assign(c=1 * (event < lost), t=np.minimum(event, lost))
    return _dataset(frame, {"c": "time_to_event"}, follow_up={"c": "t"})


def case_control(rng, rows, leak=0.0, matched=False):
    """One case to three controls, of a disease that 1 in 100 has."""
    frame = people(rng, 40 * rows)
    eta = 0.6 * frame["b"] + 0.5 * frame["d"] + leak * frame["a"] - 5.7
    frame["c"] = 1 * (eta + rng.logistic(size=len(frame)) > 0)
    cases = frame[frame["c"] == 1].head(rows // 4)
    frame = pd.concat([cases, frame[frame["c"] == 0].head(3 * len(cases))], ignore_index=True)
    if not matched:
        return _dataset(frame, case_control="c")
    return _dataset(frame.assign(s=frame.index % len(cases)), case_control="c", matched="s")


def matched(rng, rows, leak=0.0):
    return case_control(rng, rows, leak, matched=True)


def tables(rng, rows, leak=0.0):
    """Categorical, with an interaction and with rare levels."""
    a, d = rng.choice(3, rows, p=[0.6, 0.37, 0.03]), rng.choice(4, rows, p=[0.5, 0.3, 0.18, 0.02])
    b = np.where(rng.random(rows) < 0.5, a, rng.choice(3, rows, p=[0.6, 0.37, 0.03]))
    c = 2.0 * ((b + d) % 2) - 2 + 1.5 * leak * a + rng.logistic(size=rows) > 0
    e = rng.random(rows) < np.array([0.02, 0.1, 0.5])[b]
    frame = pd.DataFrame({"a": a, "b": b, "c": 1 * c, "d": d, "e": 1 * e})
    return _dataset(frame, dict.fromkeys("abd", "multinomial") | {"e": "binomial"})


def tables_with_gaps(rng, rows, leak=0.0):
    whole = tables(rng, rows, leak)
    frame = whole.table.mask(rng.random(whole.table.shape) < 0.1)
    return bn.Dataset(frame, whole.families)


DESIGNS = {
    one.__name__: one
    for one in (
        *(simple, weighted, survey, clustered, cluster_level, gaps),
        *(survival, case_control, matched, tables, tables_with_gaps),
    )
}
