"""Each family and design against R, on the bundled data. bundled.R made the answers."""

from pathlib import Path

import pandas as pd
import pytest
from scipy.stats import chi2

import bnengine as bn
from bnengine.examples import EXAMPLES
from bnengine.inference.direct import checks

ANSWERS = pd.read_csv(Path(__file__).with_name("bundled.csv"), index_col="case")
RAND = EXAMPLES["rand"].table()
NHEFS = EXAMPLES["nhefs"].table().dropna().reset_index(drop=True)
NHEFS = NHEFS.assign(
    w=1 + NHEFS.index % 5,
    stratum=NHEFS.index % 12,
    psu=NHEFS.index // 12 % 3,
    set=NHEFS.index // 8,
    entry=NHEFS["age"],
    exit=NHEFS.eval("age + 1 + systolic_bp % 10") + 9 * NHEFS.eval("sex == 'male' and age < 50"),
)
SETS = NHEFS[NHEFS.groupby("set")["died"].transform("nunique") == 2]

# The table, the node, its family, its parent beside sex, and the design.
CASES = {
    "gaussian": (NHEFS, "weight", "gaussian", "age", {}),
    "binomial": (NHEFS, "died", "binomial", "age", {}),
    "multinomial": (NHEFS, "exercise", "multinomial", "age", {}),
    "poisson": (
        RAND,
        "admissions",
        "poisson",
        "age",
        {"person_time": {"admissions": "person_years"}},
    ),
    "negative_binomial": (RAND, "doctor_visits", "negative_binomial", "age", {}),
    "lognormal": (NHEFS, "weight", "lognormal", "age", {}),
    "ordinal": (NHEFS, "exercise", "ordinal", "age", {}),
    "time_to_event": (
        NHEFS,
        "died",
        "time_to_event",
        "cigarettes",
        {"follow_up": {"died": ("entry", "exit")}},
    ),
    "curve": (NHEFS, "weight", "gaussian", "age", {"curves": ["age"]}),
    "interaction": (NHEFS, "died", "binomial", "age", {"interactions": [("age", "sex")]}),
    "clusters": (RAND, "mental_health", "gaussian", "age", {"group": "site"}),
    "matched": (SETS, "died", "binomial", "age", {"case_control": "died", "matched": "set"}),
    "survey": (
        NHEFS,
        "died",
        "binomial",
        "age",
        {"weights": "w", "strata": "stratum", "psu": "psu"},
    ),
}


def fitted(case):
    frame, node, family, parent, design = CASES[case]
    families = {node: family, parent: "gaussian", "sex": "binomial"}
    others = [name for name in frame if name not in families and f"'{name}'" not in str(design)]
    data = bn.Dataset(frame, families, others, **{"curves": "none"} | design)
    return node, bn.fit_network(data, bn.Network(data.nodes, [(parent, node), ("sex", node)]))


@pytest.mark.parametrize("case", ANSWERS.index)
def test_a_fit_is_rs(case):
    (node, fit), answer = fitted(case), ANSWERS.loc[case]
    if case != "survey":  # It has no likelihood.
        loglik = bn.score_network(fit.data, fit.network).loc[node, "loglik"]
        assert loglik == pytest.approx(answer["loglik"], abs=1e-6)
    row = fit.coefficients.query("node == @node and parent.str.endswith('sex')").iloc[-1]
    assert row["estimate"] == pytest.approx(answer["estimate"], rel=1e-6)
    assert row["std_error"] == pytest.approx(answer["std_error"], rel=1e-5)


def test_the_test_of_proportional_hazards_is_close_to_cox_zph():
    """R allows for the many ties by Efron's rule, and this test by Breslow's."""
    node, fit = fitted("time_to_event")
    found = {test[1:3]: test.p_value for test in checks.tests_of(fit.data, fit.fits[node])}
    statistic = chi2.isf(found[checks.PROPORTIONAL_HAZARDS, ("sex",)], 1)
    assert statistic == pytest.approx(ANSWERS.loc["time_to_event", "drift"], rel=0.05)
