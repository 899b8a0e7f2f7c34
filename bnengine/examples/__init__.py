"""The studies that come with the program, each with its analysis preset. See NOTICE.md."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

import pandas as pd

from bnengine.data.files.read import read_table
from bnengine.data.profiling.recode import Recode
from bnengine.data.variables import Variables
from bnengine.examples import cohort, herd
from bnengine.graph.constraints import Constraints
from bnengine.graph.network import Network
from bnengine.study.analysis import Analysis, Question


@dataclass(frozen=True)
class Example:
    """`truth` is the network that made the data, if they are simulated.

    >>> calves = EXAMPLES["herd"]
    >>> calves.analysis.variables.dataset(calves.table()).n_rows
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


SCHOOLING = ("8th grade or less", "some high school", "high school", "some college", "college")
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
            families={"cigarettes": "gaussian", "education": "ordinal"},
            recodes={
                "race": Recode(reference="white"),
                "education": Recode(order=SCHOOLING),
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
        ),
        questions=(Question("quit_smoking", "weight_change", "no", "yes"),),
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
            families={"chronic_disease": "gaussian"},  # Next to no child has a zero.
            adjust=("site",),
            person_time=dict.fromkeys(_USE_OF_CARE, "person_years"),
        ),
        Constraints(
            tiers=[
                ["sex", "age"],
                ["income", "chronic_disease", "mental_health", "self_rated_health"],
                ["plan"],
                _USE_OF_CARE,
            ],
            # Counted over the same year, so none comes first. And as a parent on the log scale,
            # one large count would predict an absurd number for another.
            blacklist=permutations(_USE_OF_CARE, 2),
            no_parents=["plan", "sex", "age"],
        ),
        questions=(Question("plan", "doctor_visits", "cost sharing", "free care"),),
    ),
)

_HERD = Example(
    "Calf health (simulated)",
    "1,000 simulated calves on 40 farms, with counts of disease and animal-days at risk. "
    "The true network is known, so you can see how much of it is found.",
    "Simulated for this program. It describes no real animals.",
    herd.simulate_herd,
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
        ),
        questions=(Question("colostrum", "daily_gain", "no", "yes"),),
    ),
    herd.TRUTH,
)

_COHORT = Example(
    "Cancer survival (simulated)",
    "2,000 simulated patients, followed for up to 10 years. Chemotherapy truly has a hazard ratio "
    f"of {cohort.HAZARD_RATIO}, but goes to the sickest. With a curve and missing values.",
    "Simulated for this program. It describes no real patients and no real treatment.",
    cohort.simulate_cohort,
    {
        "age": "Age at diagnosis (years)",
        "bmi": "Body mass index (kg/m²)",
        "pack_years": "Pack-years of smoking",
        "stage": "Stage of the tumour",
        "cea": "Tumour marker CEA (µg/L)",
        "chemotherapy": "Chemotherapy, decided at diagnosis",
        "years": "Years from diagnosis to death or the end of follow-up",
    },
    Analysis(
        Variables(follow_up={"died": ("years",)}),
        Constraints(
            tiers=[
                ["age", "sex"],
                ["bmi", "pack_years"],
                ["stage"],
                ["cea"],
                ["chemotherapy"],
                ["died"],
            ],
            no_parents=["age", "sex"],
        ),
        questions=(Question("chemotherapy", "died", "no", "yes"),),
    ),
    cohort.TRUTH,
)

EXAMPLES = {"nhefs": _NHEFS, "rand": _RAND, "cohort": _COHORT, "herd": _HERD}
