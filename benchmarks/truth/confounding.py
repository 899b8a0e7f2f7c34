"""Bias and coverage of the total effect, with the network learned from the same rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import bnengine as bn
from benchmarks.harness import Row

SAMPLES = 500
KINDS = "weak", "many", "skewed", "curved"
OUTCOMES = {"mean": "mean difference", "risk": "risk difference", "survival": "risk difference"}


def confounded(kind, outcome, rows, seed, exposure="binary", do=None):
    """x raises y. The confounders' names begin with c."""
    rng = np.random.default_rng([seed, 1])
    z = rng.normal(size=(rows, {"weak": 7, "many": 20}.get(kind, 3)))
    strength = {"weak": 0.12, "many": 0.15}.get(kind, 0.45)
    shown = np.exp(z) if kind == "skewed" else z
    acting = np.minimum(z**2, 6) / 1.4 - 0.7 + z / 3 if kind == "curved" else z
    common = strength * acting.sum(axis=1)
    noise = rng.logistic(size=rows)
    x = 1.0 * (common + noise > 0.4) if exposure == "binary" else common + noise / 1.8
    x = x if do is None else np.full(rows, float(do))
    frame = pd.DataFrame(shown).add_prefix("c").assign(x=x)
    eta = common + 0.4 * x
    if outcome == "mean":
        return frame.assign(y=eta + rng.normal(size=rows))
    if outcome == "risk":
        return frame.assign(y=1.0 * (eta + rng.logistic(size=rows) > 0.8))
    event, lost = 8 * rng.exponential(size=rows) * np.exp(-eta), rng.uniform(0, 20, rows)
    lost = lost if do is None else np.inf
    return frame.assign(y=1.0 * (event < lost), time=np.minimum(event, lost))


def errors(kind, outcome, rows, samples, exposure="binary", gaps=False):
    """Each sample's error, and whether its interval covers the truth."""
    arms = [confounded(kind, outcome, 1_000_000, 10**6, exposure, do) for do in (0, 1)]
    found = []
    for seed in range(samples):
        frame = confounded(kind, outcome, rows, seed, exposure)
        if gaps:  # More often where the outcome is high.
            lost = (
                frame["y"].rank(pct=True).to_numpy() / 2
                > np.random.default_rng([seed, 2]).random((rows, 2)).T
            )
            frame = frame.assign(c0=frame["c0"].mask(lost[0]), x=frame["x"].mask(lost[1]))
        data = bn.Dataset(frame, follow_up={"y": "time"} if outcome == "survival" else None)
        rules = bn.Constraints(
            tiers=[[name for name in data.nodes if name[0] == "c"], ["x"], ["y"]]
        )
        fitted = bn.fit_network(data, bn.learn(data, rules).network)
        total = bn.total_effect(fitted, "x", "y", 0, 1, constraints=rules)
        low, high = (
            (arm["time"] <= total.horizon if "time" in arm else arm["y"]).mean() for arm in arms
        )
        row = total.table.set_index("measure").loc[OUTCOMES[outcome]]
        found.append((row["effect"] - (high - low), row["lower"] <= high - low <= row["upper"]))
    return np.array(found).T


def rows() -> Iterator[Row]:
    cases = [(kind, outcome, "binary", False) for outcome in ("mean", "risk") for kind in KINDS]
    cases += [("curved", "survival", "binary", False), ("skewed", "mean", "numeric", False)]
    cases += [("weak", outcome, "binary", True) for outcome in ("mean", "risk")]
    for kind, outcome, exposure, gaps in cases:
        error, covered = errors(kind, outcome, 1000, SAMPLES, exposure, gaps)
        yield Row(
            f"Total effect on a {outcome}: {kind} confounders, {exposure} exposure"
            + (", a quarter of two columns missing by the outcome" if gaps else ""),
            "bias under 0.2 SE; coverage 93% to 97%",
            f"{np.nanmean(error) / np.nanstd(error):+.2f} SE; {covered.mean():.1%}",
        )
