"""The new families, designs and imputation against R, on the reference studies."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from tests import reference

CASES = reference.cases("study_fits")
DESIGN = "weights", "strata", "psu", "group", "matched"


@cache
def table(name):
    (file,) = Path(reference.FOLDER, "data").glob(f"{name}.csv*")
    frame = pd.read_csv(file, keep_default_na=False, na_values=[""])
    if name == "flchain":
        frame["exit_age"] = frame["age"] + (frame["futime"] + 1) / 365.25
    return frame


def dataset(case):
    node, kind, frame = case["node"], case["kind"], table(case["dataset"])
    design = {part: case[part] for part in DESIGN if part in case}
    variables = case.get("columns", [node, *case["parents"]])
    frame = frame[[*variables, *design.values(), *case.get("follow_up", ())]]
    families = {
        name: "gaussian" if frame[name].dtype.kind in "if" else "multinomial" for name in variables
    }
    families |= {name: "binomial" for name in variables if frame[name].nunique() == 2}
    if kind in ("ordinal", "lognormal", "two_part", "time_to_event") or "family" in case:
        families[node] = case.get("family", kind)
    if kind == "ordinal":
        frame = frame.assign(**{node: pd.Categorical(frame[node], case["levels"], ordered=True)})
    if kind == "time_to_event":
        design |= {"follow_up": {node: case["follow_up"]}, "events": {node: case["event"]}}
    return bn.Dataset(
        frame,
        families,
        curves=case.get("curves", "none"),
        interactions=[case["parents"]] if kind == "interaction" else [],
        missing="impute" if kind == "imputed" else "complete",
        case_control=node if kind == "matched" else None,
        **design,
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['kind']}-{case['node']}")
def test_reference_study(case):
    data, node = dataset(case), case["node"]
    network = bn.Network(data.nodes, [(parent, node) for parent in case["parents"]])
    assert data.n_rows == case["rows"] or case["kind"] == "cluster_level"
    if "loglik" in case:
        row = bn.score_network(data, network).loc[node]
        assert row["loglik"] == pytest.approx(case["loglik"], abs=1e-5)
        assert row["df"] == case.get("df", len(case.get("terms", ())))
        n = case.get("events", 83 if case["kind"] == "matched" else case["rows"])
        assert row["bic"] == pytest.approx(-2 * row["loglik"] + row["df"] * np.log(n))
    if "terms" not in case:
        return
    rows = bn.fit_network(data, network).coefficients.query(
        "node == @node and parent != '(Intercept)'"
    )
    levels = rows["level"].fillna("")  # R takes a number with two values for a number.
    names = rows["parent"].str.replace(" × ", ":") + levels.mask(levels.str.isdigit(), "")
    rows = rows.set_index(names).loc[case["terms"]]
    estimates, errors = np.array(case["estimate"]), np.array(case["std_error"])
    if case["kind"] == "imputed":
        assert np.abs((rows["estimate"] - estimates) / errors).max() < 0.3
        assert rows["std_error"].to_numpy() == pytest.approx(errors, rel=0.15)
    else:  # R's polr takes its information by differences.
        within = 5e-4 if case["kind"] == "ordinal" else 1e-5
        assert rows["estimate"].to_numpy() == pytest.approx(estimates, rel=within)
        assert rows["std_error"].to_numpy() == pytest.approx(errors, rel=within)
