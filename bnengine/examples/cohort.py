"""A simulated cohort of patients with colon cancer, whose network is known."""

import numpy as np
import pandas as pd
from scipy.special import expit

from bnengine.graph.network import Network

TRUTH = Network.from_modelstring(
    "[age][sex][bmi|sex][pack_years|sex][stage][cea|pack_years:stage][chemotherapy|age:stage]"
    "[died|age:bmi:cea:chemotherapy:stage]"
)
HAZARD_RATIO = 0.6
"""Of chemotherapy, which goes to the sicker patients and so looks useless or worse."""


def simulate_cohort(seed: int = 1, patients: int = 2000) -> pd.DataFrame:
    """Followed for 2 to 10 years. The risk is U-shaped in BMI, and the old often lack a CEA."""
    rng = np.random.default_rng(seed)
    age = rng.normal(66, 9, patients).clip(30, 95).round()
    male = rng.random(patients) < 0.52
    bmi = rng.normal(26 + 1.5 * male, 3.5).round(1)
    smoked = rng.random(patients) < expit(-0.4 + 0.8 * male)
    pack_years = smoked * np.maximum(rng.lognormal(2.5 + 0.4 * male, 0.8).round(1), 0.1)
    stage = rng.choice(3, patients, p=[0.25, 0.4, 0.35])
    cea = rng.lognormal(0.8 + 0.6 * stage + 0.4 * smoked, 0.9).round(2)
    treated = rng.random(patients) < expit(-1.8 + 1.5 * stage - 0.04 * (age - 66))
    log_hazard = -4.3 + 0.04 * (age - 66) + 0.8 * stage + 0.35 * np.log(cea)
    log_hazard += 0.02 * (bmi - 27) ** 2 + np.log(HAZARD_RATIO) * treated
    lived, followed = rng.exponential(np.exp(-log_hazard)), rng.uniform(2, 10, patients)
    untested = rng.random(patients) < expit(-2 + 0.06 * (age - 66))
    return pd.DataFrame(
        {
            "age": age.astype(int),
            "sex": np.where(male, "male", "female"),
            "bmi": bmi,
            "pack_years": pack_years,
            "stage": np.array(["I", "II", "III"])[stage],
            "cea": np.where(untested, np.nan, cea),
            "chemotherapy": np.where(treated, "yes", "no"),
            "years": np.ceil(100 * np.minimum(lived, followed)) / 100,
            "died": np.where(lived < followed, "yes", "no"),
        }
    )
