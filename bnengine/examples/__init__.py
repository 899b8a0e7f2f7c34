"""Three studies that come with the program, each with its analysis preset. See NOTICE.md."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

import pandas as pd

from bnengine.data.files.read import read_table
from bnengine.data.profiling.recode import Recode
from bnengine.data.variables import Variables
from bnengine.examples.herd import TRUTH, simulate_herd
from bnengine.graph.constraints import Constraints
from bnengine.graph.network import Network
from bnengine.study.analysis import Analysis


@dataclass(frozen=True)
class Example:
    """`truth` is the network that made the data, if they are simulated.

    >>> herd = EXAMPLES["herd"]
    >>> herd.analysis.variables.dataset(herd.table()).n_rows
    1000
    """

    title: str
    description: str
    credit: str
    source: Callable[[], pd.DataFrame]
    labels: Mapping[str, str]
    analysis: Analysis
    truth: Network | None = None

    def table(self) -> pd.DataFrame:
        table = self.source()
        table.attrs = {"labels": dict(self.labels)}
        return table


_NHEFS = Example(
    "Quitting smoking (NHEFS)",
    "1,629 American smokers, examined in 1971 and again in 1982. Who quit, and what followed for "
    "their weight, blood pressure and survival?",
    "NHANES I Epidemiologic Follow-up Study, US Centers for Disease Control and Prevention; from "
    "the extract in Hernán and Robins, Causal Inference: What If.",
    lambda: read_table(Path(__file__).with_name("nhefs.csv")),
    {
        "age": "Age in 1971 (years)",
        "education": "Education by 1971",
        "cigarettes": "Cigarettes a day in 1971",
        "years_smoked": "Years of smoking by 1971",
        "exercise": "Exercise in recreation, 1971",
        "weight": "Weight in 1971 (kg)",
        "quit_smoking": "Quit smoking between 1971 and 1982",
        "weight_change": "Weight change from 1971 to 1982 (kg)",
        "systolic_bp": "Systolic blood pressure in 1982 (mmHg)",
        "died": "Died by 1992",
    },
    Analysis(
        Variables(
            families={"cigarettes": "gaussian"},
            recodes={
                "race": Recode(reference="white"),
                "education": Recode(reference="high school"),
            },
        ),
        Constraints(
            tiers=[
                ["sex", "age", "race"],
                ["education"],
                ["cigarettes", "years_smoked", "exercise", "weight"],
                ["quit_smoking"],
                ["weight_change", "systolic_bp"],
                ["died"],
            ],
            no_parents=["sex", "age", "race"],
            max_parents=6,
        ),
    ),
)

_USE_OF_CARE = ["doctor_visits", "other_visits", "admissions"]
_RAND = Example(
    "Health insurance (RAND)",
    "5,638 people in the first year of a trial that assigned families to free care or to cost "
    "sharing. What drives visits and hospital admissions? Counts have person-time.",
    "RAND Health Insurance Experiment (public domain); from the file of Cameron and Trivedi, "
    "Microeconometrics, as distributed with statsmodels.",
    lambda: read_table(Path(__file__).with_name("rand.csv")),
    {
        "site": "Study site",
        "plan": "Assigned insurance plan",
        "age": "Age (years)",
        "income": "Annual income (dollars)",
        "chronic_disease": "Index of chronic diseases at baseline",
        "mental_health": "Mental health index at baseline",
        "doctor_visits": "Face-to-face visits to a doctor",
        "other_visits": "Face-to-face visits to other providers",
        "admissions": "Hospital admissions",
        "person_years": "Time eligible during the year",
    },
    Analysis(
        Variables(
            adjust=("site",),
            person_time=dict.fromkeys(_USE_OF_CARE, "person_years"),
        ),
        Constraints(
            tiers=[
                ["plan", "sex", "age"],
                ["income", "chronic_disease", "mental_health", "self_rated_health"],
                _USE_OF_CARE,
            ],
            # Counted over the same year, so none comes first. And as a parent on the log scale,
            # one large count would predict an absurd number for another.
            blacklist=permutations(_USE_OF_CARE, 2),
            no_parents=["plan", "sex", "age"],
            max_parents=7,
        ),
    ),
)

_HERD = Example(
    "Calf health (simulated)",
    "1,000 simulated calves on 40 farms, with every family of variable and animal-days at risk. "
    "The true network is known, so you can see how much of it is found.",
    "Simulated for this program. It describes no real animals.",
    simulate_herd,
    {
        "birth_weight": "Birth weight (kg)",
        "colostrum": "Had enough colostrum",
        "animal_days": "Days observed",
        "diarrhoea": "Episodes of diarrhoea",
        "worm_eggs": "Worm eggs counted in one sample",
        "daily_gain": "Weight gain (g a day)",
    },
    Analysis(
        Variables(
            families={"diarrhoea": "poisson", "worm_eggs": "negative_binomial"},
            group="farm",
            person_time={"diarrhoea": "animal_days"},
        ),
        Constraints(
            tiers=[
                ["breed", "sex"],
                ["birth_weight"],
                ["colostrum", "vaccinated"],
                ["diarrhoea", "pneumonia", "worm_eggs"],
                ["daily_gain"],
            ],
            no_parents=["breed", "sex"],
            max_parents=5,
        ),
    ),
    TRUTH,
)

EXAMPLES = {"nhefs": _NHEFS, "rand": _RAND, "herd": _HERD}
