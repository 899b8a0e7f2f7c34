"""A simulated study of dairy calves, whose network is known."""

import numpy as np
import pandas as pd

from bnengine.arrays import Floats
from bnengine.families import FAMILIES
from bnengine.graph.network import Network

TRUTH = Network.from_modelstring(
    "[breed][sex][vaccinated][birth_weight|breed:sex][colostrum|birth_weight]"
    "[diarrhoea|colostrum][pneumonia|colostrum:vaccinated][worm_eggs|breed]"
    "[daily_gain|birth_weight:diarrhoea:pneumonia:worm_eggs]"
)


def simulate_herd(seed: int = 1, farms: int = 40, calves: int = 25) -> pd.DataFrame:
    """`calves` on each farm. Every variable but breed and sex has a random intercept for farm."""
    rng = np.random.default_rng(seed)
    farm = np.repeat(np.arange(farms), calves)

    def draw(name: str, predictor: Floats | float, farm_sd: float, spread: float = 0) -> Floats:
        family, varied = FAMILIES[name], predictor + rng.normal(0, farm_sd, farms)[farm]
        return family.draw(rng, varied[:, None], np.array([spread]))

    breed = rng.choice(["Holstein", "Jersey", "Simmental"], len(farm), p=[0.5, 0.25, 0.25])
    jersey, simmental = breed == "Jersey", breed == "Simmental"
    male = draw("binomial", 0, 0)
    days = rng.integers(60, 181, len(farm))
    vaccinated = draw("binomial", 0.2, 0.8)
    weight = draw("gaussian", 40 - 9 * jersey + 3 * simmental + 3 * male, 1.5, 4).round(1)
    colostrum = draw("binomial", 0.8 + 0.1 * (weight - 40), 0.6)
    diarrhoea = draw("poisson", np.log(0.012 * days) - 0.7 * colostrum, 0.3)
    pneumonia = draw("binomial", 0.1 - 1.0 * colostrum - 1.1 * vaccinated, 0.6)
    eggs = draw("negative_binomial", 1.6 + 0.6 * jersey - 0.5 * simmental, 0.4, 1.2)
    growth = 800 + 6 * (weight - 40) - 30 * diarrhoea - 80 * pneumonia - 4 * eggs
    return pd.DataFrame(
        {
            "farm": [f"F{number + 1:02}" for number in farm],
            "breed": breed,
            "sex": np.where(male, "male", "female"),
            "birth_weight": weight,
            "colostrum": np.where(colostrum, "yes", "no"),
            "vaccinated": np.where(vaccinated, "yes", "no"),
            "animal_days": days,
            "diarrhoea": diarrhoea.astype(int),
            "pneumonia": np.where(pneumonia, "yes", "no"),
            "worm_eggs": eggs.astype(int),
            "daily_gain": draw("gaussian", growth, 40, 90).round().astype(int),
        }
    )
