"""Each misfit is found where it is, with a remedy that ends it, and not where it is not."""

import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from tests.inference.known import fit_star

ROWS = 1500


def misfits(columns, family, **design):
    frame = pd.DataFrame(columns)
    families = {"x": "gaussian", "z": "gaussian", "y": family}
    follow_up = {"y": "time"} if "time" in frame else None
    data = bn.Dataset(frame, families, follow_up=follow_up, **design)
    return [one.kind for one in bn.check_models(fit_star(data, "y", ["x", "z"]))]


def well_specified(family, seed):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, ROWS))
    eta = 0.5 * x - 0.4 * z
    event, lost = rng.exponential(size=ROWS) / np.exp(eta), rng.uniform(0, 3, ROWS)
    return {"x": x, "z": z} | {
        "gaussian": {"y": eta + rng.normal(size=ROWS)},
        "lognormal": {"y": np.exp(eta + rng.normal(size=ROWS))},
        "negative_binomial": {"y": rng.negative_binomial(1, 1 / (1 + np.exp(1 + eta)))},
        "ordinal": {"y": np.digitize(eta + rng.logistic(size=ROWS), [-1, 0, 1])},
        "time_to_event": {"y": event < lost, "time": np.minimum(event, lost)},
    }[family]


@pytest.mark.parametrize(
    "family", ["gaussian", "lognormal", "negative_binomial", "ordinal", "time_to_event"]
)
def test_a_true_model_is_seldom_faulted(family):
    assert sum(bool(misfits(well_specified(family, seed), family)) for seed in range(12)) <= 2


def test_curvature_is_found_until_curves_are_allowed():
    columns = well_specified("gaussian", 0)
    columns["y"] += 0.3 * columns["x"] ** 2
    assert misfits(columns, "gaussian", curves="none") == ["curvature"]
    assert misfits(columns, "gaussian") == []


def test_an_interaction_is_found_until_it_is_declared():
    columns = well_specified("gaussian", 0)
    columns["y"] += 0.3 * columns["x"] * columns["z"]
    assert misfits(columns, "gaussian") == ["interaction"]
    assert misfits(columns, "gaussian", interactions=[("x", "z")]) == []


def test_odds_that_are_not_proportional_are_found():
    columns = well_specified("ordinal", 0)
    columns["y"] = np.where((columns["y"] == 1) & (columns["x"] > 0), 2, columns["y"])
    assert "proportional odds" in misfits(columns, "ordinal")


def test_hazards_that_cross_are_found():
    columns = well_specified("time_to_event", 0)
    columns["time"] = columns["time"] ** np.where(columns["x"] > 0, 0.4, 1.5)
    assert "proportional hazards" in misfits(columns, "time_to_event")


@pytest.mark.parametrize(
    ("truth", "taken", "kind"),
    [("lognormal", "gaussian", "skew"), ("negative_binomial", "poisson", "overdispersion")],
)
def test_a_wrong_family_is_found(truth, taken, kind):
    assert kind in misfits(well_specified(truth, 0), taken)
