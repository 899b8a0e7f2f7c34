"""Simulated studies for the tests of what is shared."""

import numpy as np
import pandas as pd

import bnengine as bn
from bnengine.data.profiling.recode import Filter, Recode
from bnengine.data.variables import Variables
from bnengine.inference.stability.support import Threshold
from bnengine.study.analysis import Analysis
from bnengine.study.study import Study

FAMILIES = {"age": "gaussian", "smoker": "binomial", "visits": "poisson", "diet": "multinomial"}


def clinic_table(n=300):
    """age → smoker → visits ← age, and diet alone. Identifying values hold ZQ, 91827 or .7391."""
    rng = np.random.default_rng(0)
    age = rng.normal(50, 10, n).round(1)
    smoker = rng.random(n) < 1 / (1 + np.exp((50 - age) / 6))
    days = rng.integers(200, 400, n) + 0.7391
    table = pd.DataFrame(
        {
            "patient": [f"ZQ-{number:04}" for number in range(n)],
            "record no": 91827000 + np.arange(n),
            "clinic": rng.choice([f"ZQ clinic {letter}" for letter in "ABCDEFGHIJKL"], n),
            "visited": rng.choice(["ZQ North", "ZQ South", "ZQ East"], n),
            "comment": [f"ZQ rang about result {number} today" for number in range(n)],
            "age": age,
            "smoker": np.where(smoker, "yes", "no"),
            "visits": rng.poisson(days / 300 * np.exp(0.8 + 0.9 * smoker + 0.02 * (age - 50))),
            "diet": rng.choice(["meat", "fish", "vegan", "vegetarian"], n),
            "days": days,
        }
    )
    table.loc[3, "age"], table.loc[5, "age"], table.loc[8, "diet"] = np.nan, 999, None
    return table


def study_of(table, source="clinic.csv", **analysis):
    study = Study()
    study.load(table, source, Analysis(**analysis))
    study.learn()
    return study


def plain_study(**analysis):
    table = clinic_table()[list(FAMILIES)].drop(5).reset_index(drop=True)
    return study_of(table, **{"variables": Variables(FAMILIES)} | analysis)


def full_study(table=None):
    """Uses every kind of setting, and selects and recodes by identifiers and cluster names."""
    table = clinic_table() if table is None else table
    variables = Variables(
        families=FAMILIES,
        exclude=("visited",),
        group="clinic",
        person_time={"visits": "days"},
        recodes={
            "age": Recode(missing=[999]),
            "diet": Recode(merge={"vegan": "vegetarian"}, reference="meat"),
            "clinic": Recode(merge={"ZQ clinic L": "ZQ clinic K"}),
            "days": Recode(missing=[table["days"][20]]),
        },
        filters=(
            Filter("patient", keep=table["patient"][2:]),
            Filter("record no", maximum=91827290),
            Filter("visited", keep=["ZQ North", "ZQ South"]),
            Filter("age", minimum=25),
        ),
    )
    study = study_of(
        table,
        "C:\\Users\\ZQ\\clinic.csv",
        variables=variables,
        constraints=bn.Constraints(
            blacklist=[("diet", "smoker")],
            whitelist=[("age", "smoker")],
            tiers=[["age"], ["smoker", "diet"], ["visits"]],
            no_parents=["age"],
            max_parents={"diet": 1},
            default_limit=2,
        ),
        prior=bn.StructurePrior("koivisto", [("smoker", "visits", 0.8)]),
    )
    study.title, study.notes = "Smoking and visits", "Simulated.\nTwo lines."
    study.layout = {"age": (10.0, -20.5)}
    return study


def with_findings(study):
    """Adds a bootstrap, effects per ten years, and a second, edited run that is then on show."""
    from bnengine.inference.effects import Step, effects_table

    first = study.run
    first.support = bn.bootstrap(first.result, replicates=4, seed=3)
    network = first.result.network.changed(add=[("age", "diet")])
    run = study.keep(first.with_network(network, "Run 2 (consensus at 25%)"))
    run.support, run.threshold = first.support, Threshold(0.25, by_direction=True)
    fitted = bn.fit_network(run.result.problem.data, network)
    run.effects = effects_table(fitted, run.support, {"age": Step(10, "years")})
    return study
