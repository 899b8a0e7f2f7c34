"""Make the two bundled extracts from their sources: `python -m bnengine.examples.extracts NHEFS`.

NHEFS is the path of `nhefs.dta` in the PyPI package causaldata. The RAND file is in statsmodels.
"""

import sys
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from bnengine.data.files.read import read_table
from bnengine.examples import SCHOOLING

_YES_NO = {0: "no", 1: "yes"}


def nhefs(source: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "sex": source["sex"].map({"0": "male", "1": "female"}),
            "age": source["age"],
            "race": source["race"].map({"0": "white", "1": "black or other"}),
            "education": source["education"].map(dict(zip("12345", SCHOOLING, strict=True))),
            "cigarettes": source["smokeintensity"],
            "years_smoked": source["smokeyrs"],
            "exercise": source["exercise"].map({"0": "much", "1": "moderate", "2": "little"}),
            "weight": source["wt71"],
            "quit_smoking": source["qsmk"].map(_YES_NO),
            "weight_change": source["wt82_71"].round(2),
            "systolic_bp": source["sbp"].astype("Int64"),
            "died": source["death"].map(_YES_NO),
        }
    )


def rand(source: pd.DataFrame) -> pd.DataFrame:
    year = source[source["year"] == 1]
    rated = [year[name] == 1 for name in ("hlthg", "hlthf", "hlthp")]
    return pd.DataFrame(
        {
            "site": year["site"],
            "plan": np.where(year["coins"] == 0, "free care", "cost sharing"),
            "sex": year["female"].map({0: "male", 1: "female"}),
            "age": year["xage"].round(1),
            "income": year["income"].round().astype(int),
            "chronic_disease": year["disea"].round(1),
            "mental_health": year["mhi"].round(1),
            "self_rated_health": np.select(rated, ["good", "fair", "poor"], "excellent"),
            "doctor_visits": year["mdvis"],
            "other_visits": year["notmdvis"],
            "admissions": year["totadm"],
            "person_years": year["time"].round(3),
        }
    )


if __name__ == "__main__":
    rand_file = str(files("statsmodels") / "datasets/randhie/src/randhie.csv")
    for extract, path in (nhefs, sys.argv[1]), (rand, rand_file):
        target = Path(__file__).with_name(f"{extract.__name__}.csv")
        extract(read_table(path)).to_csv(target, index=False, lineterminator="\n")
