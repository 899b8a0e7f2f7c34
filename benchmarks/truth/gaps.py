"""False arcs, bias, coverage and time when missing values are imputed."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import expit

import bnengine as bn
from benchmarks.harness import Row, seconds

SAMPLES = 500
SLOPE = 0.5


def independent(seed, rows=500, share=0.0):
    """Nine unrelated columns of three kinds, with that share of their cells missing."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(rows, 9))
    frame = pd.DataFrame(np.hstack([z[:, :4], np.exp(z[:, 4:6]), z[:, 6:] > 0.3])).add_prefix("v")
    return frame.mask(rng.random(frame.shape) < share)


def false_arcs(share, samples):
    found = (bn.learn(bn.Dataset(independent(seed, share=share))) for seed in range(samples))
    return np.mean([len(result.network.arcs) for result in found])


def by_outcome(seed, outcome, rows=500):
    """x and c cause y, and are more often missing where y is high."""
    rng = np.random.default_rng(seed)
    c = rng.normal(size=rows)
    x = 0.5 * c + rng.normal(size=rows)
    eta = SLOPE * (x + c)
    y = eta + rng.normal(size=rows) if outcome == "gaussian" else rng.random(rows) < expit(eta)
    lost = rng.random((2, rows)) < expit(1.2 * (y - y.mean()) / y.std() - 1.3)
    return pd.DataFrame(
        {"c": np.where(lost[0], np.nan, c), "x": np.where(lost[1], np.nan, x), "y": y}
    )


def errors(outcome, samples, missing="impute"):
    """Each sample's error in the slope of x, and whether its interval covers the truth."""
    network, found = bn.Network.from_modelstring("[c][x|c][y|c:x]"), []
    truth = SLOPE if outcome == "gaussian" else np.exp(SLOPE)
    for seed in range(samples):
        families = {"c": "gaussian", "x": "gaussian", "y": outcome}
        data = bn.Dataset(by_outcome(seed, outcome), families, curves="none", missing=missing)
        row = bn.fit_network(data, network).coefficients.iloc[-1]
        found.append((row["estimate"] - SLOPE, row["lower"] <= truth <= row["upper"]))
    return np.array(found).T


def rows() -> Iterator[Row]:
    yield Row(
        "False arcs among 9 unrelated columns of 500 rows: a quarter of the cells missing; none",
        "no more",
        "; ".join(f"{false_arcs(share, SAMPLES):.3f}" for share in (0.25, 0)),
    )
    for outcome in "gaussian", "binomial":
        for missing in "impute", "complete":
            error, covered = errors(outcome, SAMPLES, missing)
            yield Row(
                f'A slope on a {outcome} outcome on which gaps depend, missing="{missing}"',
                "no bias; coverage 93% or more" if missing == "impute" else "",
                f"{error.mean() / error.std():+.2f} SE; {covered.mean():.1%}",
            )
    for size in 2000, 20_000:
        frames = [independent(0, size, share) for share in (0.1, 0)]
        times = [seconds(lambda frame=frame: bn.learn(bn.Dataset(frame))) for frame in frames]
        yield Row(
            f"A tenth of the cells missing in {size:,} rows: time against the complete table",
            "at most 6×",
            f"{times[0] / times[1]:.1f}×",
        )
