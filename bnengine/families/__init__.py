"""The distributions that a node can have. Their derivatives are in `models/rows.py`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bnengine.arrays import Floats


@dataclass(frozen=True)
class Family:
    """`mean` undoes the link on linear predictors shaped (rows, equations).

    A categorical family's mean has a probability for each level, the reference first; the others
    have one column. `draw(rng, mean, dispersion)` gives level codes or values, where the
    dispersion is a Gaussian's standard deviation or a negative binomial's θ.
    """

    title: str
    link: str
    measure: str
    mean: Callable[[Floats], Floats]
    draw: Callable[[np.random.Generator, Floats, float], Floats]
    categorical: bool = False
    count: bool = False


def _softmax(predictors: Floats) -> Floats:
    logits = np.zeros((predictors.shape[1] + 1, len(predictors)))  # numpy is slow on short rows.
    logits[1:] = predictors.T
    odds = np.exp(logits - logits.max(axis=0))
    return np.asarray(odds / odds.sum(axis=0)).T


def _draw_level(rng: np.random.Generator, mean: Floats, dispersion: float) -> Floats:
    left, codes = rng.random(len(mean)), np.zeros(len(mean))
    for share in mean.T[:-1]:
        left -= share
        codes += left > 0
    return codes


def _draw_normal(rng: np.random.Generator, mean: Floats, dispersion: float) -> Floats:
    return rng.normal(mean[:, 0], dispersion)


def _draw_poisson(rng: np.random.Generator, mean: Floats, dispersion: float) -> Floats:
    # Beyond 2^53 a float holds no exact count, and numpy soon refuses to draw.
    return rng.poisson(np.minimum(mean[:, 0], 2.0**53)).astype(float)


def _draw_negative_binomial(rng: np.random.Generator, mean: Floats, dispersion: float) -> Floats:
    if np.isfinite(dispersion):
        mean = rng.gamma(dispersion, mean / dispersion)
    return _draw_poisson(rng, mean, dispersion)


FAMILIES = {
    "gaussian": Family("Gaussian", "identity", "mean difference", np.asarray, _draw_normal),
    "binomial": Family("Binomial", "logit", "odds ratio", _softmax, _draw_level, categorical=True),
    "poisson": Family("Poisson", "log", "count ratio", np.exp, _draw_poisson, count=True),
    "multinomial": Family(
        "Multinomial", "softmax", "relative risk ratio", _softmax, _draw_level, categorical=True
    ),
    "negative_binomial": Family(
        "Negative binomial", "log", "count ratio", np.exp, _draw_negative_binomial, count=True
    ),
}
