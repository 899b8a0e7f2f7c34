"""A network of all five families whose parameters are known, and ways to fit small models."""

import numpy as np

import bnengine as bn
from bnengine.inference.simulation.generator import Generator, PersonTime
from bnengine.models.estimation.node_model import NodeModel
from tests import classic

MODELS = {
    "age": NodeModel("gaussian", (), (), np.array([[50.0]]), 10.0),
    "smoker": NodeModel("binomial", ("no", "yes"), ("age",), np.array([[-2.0, 0.04]])),
    "diet": NodeModel(
        "multinomial", ("fish", "meat", "vegan"), ("smoker",), np.array([[0, 0.7], [0.2, -0.5]])
    ),
    "visits": NodeModel("poisson", (), ("age", "smoker"), np.array([[-0.5, 0.02, 0.4]])),
    "days": NodeModel("negative_binomial", (), ("diet",), np.array([[1.0, 0.5, -0.3]]), 2.0),
    "pressure": NodeModel(
        "gaussian", (), ("age", "smoker", "visits"), np.array([[100.0, 0.5, 4.0, 2.0]]), 8.0
    ),
}
FAMILIES = {node: model.family for node, model in MODELS.items()}
NETWORK = bn.Network(MODELS, [(p, node) for node, model in MODELS.items() for p in model.parents])
TRUTH = Generator(NETWORK, MODELS)
WITH_TIME = Generator(NETWORK, MODELS, person_time={"visits": PersonTime("years", 2.0, 1.0)})
COEFFICIENTS = np.concatenate([model.coefficients.ravel() for model in MODELS.values()])


def fit_known(frame, estimator="auto", **design):
    return bn.fit_network(classic.Dataset(frame, families=FAMILIES, **design), NETWORK, estimator)


def fit_star(data, node, parents, estimator="auto"):
    return bn.fit_network(data, bn.Network(data.nodes, [(p, node) for p in parents]), estimator)


def rows_of(fitted, node):
    return fitted.coefficients[fitted.coefficients["node"] == node].reset_index(drop=True)


def total(frame, baseline=None, value=None, by=None, **design):
    """Of x on y, with everything else in a first tier."""
    data = bn.Dataset(frame, **design)
    rules = bn.Constraints(
        tiers=[[one for one in data.nodes if one not in ("x", "y")], ["x"], ["y"]]
    )
    fitted = fit_star(data, "y", ["x"])
    return bn.total_effect(fitted, "x", "y", baseline, value, constraints=rules, by=by)


def measure(answer, name):
    return answer.table.set_index("measure").loc[name]
