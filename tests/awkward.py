"""Seeded mixed data of the kinds that break solvers."""

import numpy as np
import pandas as pd

from tests import classic

FAMILIES = {
    "g": "gaussian",
    "h": "gaussian",
    "b": "binomial",
    "rare": "binomial",
    "m": "multinomial",
    "p": "poisson",
    "nb": "negative_binomial",
}


def mixed_frame(seed, n=300, strength=1.0):
    rng = np.random.default_rng(seed)
    g = rng.normal(size=n)
    b = rng.logistic(size=n) < strength * g
    m = (rng.gumbel(size=(n, 3)) + strength * np.column_stack([0 * g, g, b - g])).argmax(axis=1)
    m[:3], b[:2] = [0, 1, 2], [False, True]
    rare = rng.logistic(size=n) < strength * (b + g) - 4
    rare[:2] = True, False
    p = rng.poisson(np.exp(np.clip(strength * (0.5 * g + 0.5 * (m == 1)), -5, 5)))
    nb = rng.poisson(rng.gamma(1.5, np.exp(0.5 + 0.5 * b)))
    h = 1e6 + 1e3 * (g + b + rng.standard_t(3, size=n))
    columns = {"g": 1e-4 * g, "h": h, "b": 1 * b, "rare": 1 * rare, "m": m, "p": p, "nb": nb}
    return pd.DataFrame(columns)


def mixed(seed, n=300, strength=1.0, **design):
    return classic.Dataset(mixed_frame(seed, n, strength), families=FAMILIES, **design)


def standard_design(data, parents):
    """An intercept and the standardised terms, on which other solvers converge."""
    terms = np.hstack([np.zeros((data.n_stored, 0))] + [data.columns[p].design() for p in parents])
    return np.column_stack([np.ones(len(terms)), (terms - terms.mean(0)) / terms.std(0)])
