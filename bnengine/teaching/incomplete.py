"""Lessons on what a study did not get to see."""

import math

import numpy as np
import pandas as pd
from scipy.special import expit

from bnengine.data.dataset import Dataset
from bnengine.graph.constraints import Constraints
from bnengine.graph.network import Network
from bnengine.inference.recovery import families_of
from bnengine.inference.simulation.generator import seeded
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

_STUDY_YEARS = 10


def _censoring(on_sale: int, seed: int) -> Scene:
    rng, rows = seeded(seed), 1500
    new, advanced = rng.random((2, rows)) < 0.5
    followed = rng.uniform(0, np.where(new, on_sale, _STUDY_YEARS))
    lived = rng.exponential(np.where(advanced, 4, 10))
    answers = {"new drug": new, "advanced": advanced, "died": lived < followed}
    table = pd.DataFrame({name: np.where(is_so, "yes", "no") for name, is_so in answers.items()})
    timed = table.assign(years=np.minimum(lived, followed))
    datasets = {
        "Died, yes or no": Dataset(table),
        "Time to death": Dataset(timed, follow_up={"died": "years"}),
    }
    truth = Network(answers, [("advanced", "died")])
    scene = two_models(datasets, Constraints(no_parents=["new drug", "advanced"]), truth)
    odds, hazard = (
        interval(label, data, "died", "new drug", "advanced") for label, data in datasets.items()
    )
    return scene._replace(
        finding=f"Counting deaths gives the new drug an odds ratio of {odds['effect']:.2f}. With "
        f"the times, its hazard ratio is {hazard['effect']:.2f}. The truth is 1.",
        chart=null_ratios("Odds or hazard ratio for the new drug", [odds, hazard]),
    )


CENSORING = Lesson(
    f"1,500 made-up patients joined a study over {_STUDY_YEARS} years. A new drug is no better "
    "than the old one, but those who got it joined late, and were not followed for long.",
    "Years for which the new drug has been on sale",
    (1, 2, 3, 4, 6, 8, _STUDY_YEARS),
    3,
    _censoring,
    "Alive when the study ended is not the same as cured. Whatever goes with shorter follow-up "
    "looks protective, unless each person counts only for the time that they were watched.",
    "A follow-up time and its status become one time-to-event node, with hazard ratios. Check the "
    "pair on the Variables page.",
)

_PER_GRAM = 3.0
_GAPS = {
    "Salt, by chance": ("salt", 0),
    "Salt, where pressure is high": ("salt", 3),
    "Pressure, where it is high": ("pressure", 3),
}


def _missing_data(gaps: str, seed: int) -> Scene:
    truth = world(
        {
            "salt": model("gaussian", 9, dispersion=2),
            "weight": model("gaussian", 80, dispersion=10),
            "pressure": model("gaussian", 55, {"salt": _PER_GRAM, "weight": 0.6}, 8),
        }
    )
    whole, families = truth.simulate(1500, seed), families_of(truth)
    column, steepness = _GAPS[gaps]
    high = (whole["pressure"] - whole["pressure"].mean()) / whole["pressure"].std()
    lost = seeded(seed + 1).random(len(whole)) < expit(steepness * high + math.log(2 / 3))
    table = whole.assign(**{column: whole[column].mask(lost)})
    datasets = {
        "Complete rows": Dataset(table, families, curves="none", missing="complete"),
        "Imputed": Dataset(table, families, curves="none"),
    }
    compared = {"Had nothing been lost": Dataset(whole, families, curves="none")} | datasets
    rows = [interval(label, data, "pressure", "salt", "weight") for label, data in compared.items()]
    scene = two_models(
        datasets, Constraints(tiers=[["salt", "weight"], ["pressure"]]), truth.network
    )
    return scene._replace(
        finding=f"{lost.mean():.0%} of the rows have a gap. The complete rows give "
        f"{rows[1]['effect']:.1f} mmHg for a gram of salt, and imputation gives "
        f"{rows[2]['effect']:.1f}. The truth is {_PER_GRAM:g}.",
        chart=Chart("intervals", "mmHg for a gram of salt", pd.DataFrame(rows), _PER_GRAM),
    )


MISSING_DATA = Lesson(
    "In 1,500 made-up people, salt and weight each raise blood pressure, and are unrelated to each "
    "other. Some measurements are missing.",
    "What is missing",
    tuple(_GAPS),
    "Salt, where pressure is high",
    _missing_data,
    "Leaving out incomplete rows selects people, here by their outcome. Imputation repairs that if "
    "what was recorded explains the gaps. If the outcome is missing because it is high, neither "
    "works, and the data cannot show it.",
    "Every row is used, and its gaps are imputed many times. A total effect also shows what the "
    "complete rows alone would give.",
)
