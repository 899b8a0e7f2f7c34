"""Simulated studies for the tests of what is shared."""

import base64
import io
import re
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd

import bnengine as bn
from bnengine.data.profiling.recode import Filter, Recode
from bnengine.data.variables import Variables
from bnengine.inference.stability.support import Threshold
from bnengine.share.interactive import script
from bnengine.share.outputs import OUTPUTS
from bnengine.study.analysis import Analysis, Effects, Question, Stability
from bnengine.study.project.archive import open_project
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
    study = Study.of(table, source, Analysis(**analysis))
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
    study.describe("Smoking and visits", "Simulated.\nTwo lines.")
    study.arrange({"age": (10.0, -20.5)})
    return study


def with_findings(study):
    """Adds a bootstrap, its consensus with an arc added by hand, effects and a total effect."""
    study.edit(
        stability=Stability("rows", 4, 3),
        threshold=Threshold(0.25, by_direction=True),
        effects=Effects(steps={"age": bn.Step(10, "years")}),
    )
    study.measure_stability(study.run)
    run = study.adopt_consensus(study.run)
    move = "remove" if ("age", "diet") in run.result.network.arcs else "add"
    run = study.edit_network(run, move, ("age", "diet"))
    study.ask(run, Question("smoker", "visits", "no", "yes"))
    return study


def altered(study, **fields):
    """A study without rows, with fields of the run on show as no method of it would set them."""
    return Study(replace(study.record(), runs=(replace(study.run, **fields),)))


def project(study, rows=False):
    return OUTPUTS[".bnproject"].render(study, rows)


def reopened(study, rows=False):
    return open_project(io.BytesIO(project(study, rows)))


def text_of(study, suffix):
    """An output, with archives unpacked and embedded pictures decoded."""
    content = OUTPUTS[suffix].render(study)
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            texts = (n for n in archive.namelist() if not n.endswith((".pdf", ".png", ".jpeg")))
            return "".join(archive.read(name).decode() for name in texts)
    text = content.decode().replace(script(), "")
    return re.sub(r"base64,([\w+/=]+)", lambda found: base64.b64decode(found[1]).decode(), text)


def without_what_if(report):
    """That panel alone needs the rows, since a project holds no coefficients."""
    parts = r'<a href="#what-if">.*?</a>|<section id="what-if">.*?</script>\s*</div>\s*</section>'
    return re.sub(rf"(?:{parts})\s*", "", report, flags=re.DOTALL)


TABLES = ".bif", ".net", ".xdsl"  # Only for categorical networks.
# The pictures are drawn from the same text as the SVG, which can be searched.
SEARCHABLE = [suffix for suffix in OUTPUTS if not suffix.endswith((".pdf", ".png", *TABLES))]
