"""Scores and coefficients of every classic family, design and estimator, on the RAND data.

`held.json` has them as release 0.1.0 gave them. No redesign may change them.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import bnengine as bn
from tests import classic

FAMILIES = {
    "age": "gaussian",
    "sex": "binomial",
    "self_rated_health": "multinomial",
    "doctor_visits": "poisson",
    "other_visits": "negative_binomial",
    "mental_health": "gaussian",
    "admitted": "binomial",
}
NETWORK = bn.Network.from_modelstring(
    "[age][sex][self_rated_health|age][doctor_visits|age:self_rated_health:sex]"
    "[other_visits|doctor_visits:sex][mental_health|doctor_visits:self_rated_health]"
    "[admitted|doctor_visits:self_rated_health]"
)
DESIGNS = {
    "plain": {},
    "adjusted": {"adjust": ["plan", "income"]},
    "weights": {"weights": "weight"},
    "frequencies": {"frequencies": "times"},
    "person-time": {"person_time": {"doctor_visits": "years", "other_visits": "years"}},
    "clusters": {"group": "household"},
    "weighted clusters": {"group": "household", "weights": "weight"},
}
SCORES = "bic", "bic-firth", "bayes"
ESTIMATORS = "auto", "ml", "firth", "bayes"


def dataset(design):
    """Nobody in poor health is admitted, so that one node is separated."""
    rand = pd.read_csv(Path(bn.__file__).with_name("examples") / "rand.csv").dropna().iloc[:600]
    row = np.arange(len(rand))
    frame = rand.assign(
        admitted=(rand["admissions"] > 0) & (rand["self_rated_health"] != "poor"),
        weight=1 + row % 7 / 3,
        times=1 + row % 3,
        years=0.5 + row % 5 / 4,
        household=row // 15,
    )
    chosen = DESIGNS[design]
    extra = [name for name in frame if name not in FAMILIES and f"'{name}'" in repr(chosen)]
    covariates = {"plan": "binomial", "income": "gaussian"} if "adjust" in chosen else {}
    return classic.Dataset(frame[[*FAMILIES, *extra]], FAMILIES | covariates, **chosen)


def scores(data, score):
    """None where the score refuses the design."""
    try:
        return bn.score_network(data, NETWORK, score)[["loglik", "df", "score"]].to_numpy()
    except bn.InputError:
        return None


def coefficients(data, estimator):
    table = bn.fit_network(data, NETWORK, estimator).coefficients
    return table[["estimate", "std_error", "lower", "upper"]].to_numpy()
