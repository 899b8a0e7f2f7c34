"""The description of a fitted network: plain data, true to the fit, and about nobody."""

import json

import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from bnengine.inference.prediction.description import as_data, from_data
from tests.inference.prediction.networks import CATEGORICAL, field_study, made_up, two_groups

NETWORKS = {
    "every family": lambda: made_up(effect=0.4)[1],
    "tables": lambda: made_up(CATEGORICAL, 8, score="bic-cg")[1],
    "groups": two_groups,
    "field": field_study,
}


def through_json(data):
    return from_data(json.loads(json.dumps(data, allow_nan=False)))


def numbers_in(data):
    if isinstance(data, dict | list):
        return [
            n
            for one in (data.values() if isinstance(data, dict) else data)
            for n in numbers_in(one)
        ]
    return [data] if isinstance(data, float) else []


@pytest.mark.parametrize("name", NETWORKS)
def test_it_answers_as_the_fit_does(name):
    fitted = NETWORKS[name]()
    given = dict(fitted.simulate(1).iloc[0][[fitted.network.order()[1]]])
    exact = fitted.what_if(given).table
    again = through_json(as_data(fitted.predictor())).what_if(given).table
    pd.testing.assert_frame_equal(again, exact, rtol=1e-5)
    shared = through_json(bn.describe_model(fitted)).what_if(given).table
    assert (
        (shared["estimate"] - exact["estimate"]).abs() <= (exact["upper"] - exact["lower"]) / 5
    ).all()


def test_it_holds_nobodys_value():
    rng = np.random.default_rng(0)
    age, crp = np.append(rng.uniform(20, 80, 100), 104.321), rng.lognormal(size=101)
    frame = pd.DataFrame({"age": age, "crp": crp, "t": rng.exponential(size=101)})
    frame = frame.assign(died=rng.integers(2, size=101), site=rng.choice(["Aby", "Bro"], 101))
    families = {"age": "gaussian", "crp": "lognormal"}
    data = bn.Dataset(
        frame, families, adjust=["site"], follow_up={"died": "t"}, curves=list(families)
    )
    fitted = bn.fit_network(data, bn.Network.from_modelstring("[age][crp][died|age:crp]"))
    description = bn.describe_model(fitted, masking=False)
    died = description["variables"][-1]
    splines = [term for term in died["terms"] if term["kind"] == "spline"]
    knots = [term["centre"] + term["scale"] * knot for term in splines for knot in term["knots"]]
    assert len(splines) == 2 and np.allclose(np.round(knots, 1), knots)
    own = np.concatenate([age, crp, np.log(crp), frame["t"]])
    assert np.abs(np.subtract.outer(numbers_in(description), own)).min() > 1e-7
    assert {name: high for name, _, high in died["ranges"]}["age"] <= 80
    assert "Aby" not in json.dumps(description)


def test_masking_leaves_no_trace_of_small_groups():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"dx": rng.choice(["flu", "cold"], 300), "y": rng.normal(size=300), "hiv": 0}
    )
    frame.loc[:1, ["dx", "hiv"]] = ["ebola", 1]
    network = bn.Network.from_modelstring("[dx][hiv][y|dx:hiv]")

    def described(frame, masking=True):
        data = bn.Dataset(frame, {"dx": "multinomial", "hiv": "binomial", "y": "gaussian"})
        return bn.describe_model(bn.fit_network(data, network), masking)

    masked = described(frame)
    assert "ebola" not in json.dumps(masked) and masked["nodes"] == ["dx", "y"]
    assert masked == described(frame.assign(y=frame["y"].mask(frame["hiv"] == 1, 9.0)))
    assert "ebola" in json.dumps(described(frame, masking=False))


def test_masked_tables_hide_small_cells():
    def described(few):
        frame = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "n": [100 - few, few, 50, 50]})
        network = bn.Network.from_modelstring("[a][b|a]")
        return bn.describe_model(
            bn.fit_network(bn.Dataset(frame, frequencies="n"), network, score="k2")
        )

    assert described(1) == described(2) != described(3) == described(4)
