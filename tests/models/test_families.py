"""Each compiled kernel against its family's plain numpy, and that against finite differences."""

import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from bnengine.families import FAMILIES
from bnengine.models.base import BOUNDED, Batch, pack
from bnengine.models.estimation.basis import design_matrix
from bnengine.models.glm.design import Layout, make_design, own_terms
from bnengine.models.glm.estimates import Scaling
from bnengine.models.glm.model import AdditiveModel
from bnengine.models.glm.regression import cold_start, count_parameters, evaluate

LEVELS = {"binomial": 2, "multinomial": 4, "ordinal": 5}
BY_ROWS = [name for name, family in FAMILIES.items() if not family.followed_up]
WITH_KERNELS = [*LEVELS, "poisson", "negative_binomial"]


def dataset(family, rows=700):
    rng = np.random.default_rng(0)
    x, kind = rng.normal(size=rows), rng.choice(list("abcdef"), rows)
    y = rng.negative_binomial(3, 3 / (3 + np.exp(1 + x / 2)))
    y = np.minimum(y, LEVELS[family] - 1) if family in LEVELS else y
    if family in ("lognormal", "two_part"):
        y = np.exp(x / 3 + rng.normal(0, 0.5, rows)) * (y > 0 if family == "two_part" else 1)
    frame = pd.DataFrame({"y": y, "x": x, "kind": kind, "w": rng.uniform(1, 3, rows)})
    return bn.Dataset(frame, {"y": family}, weights="w", curves="none")


def differences(function, point, step=1e-5):
    moves = step * np.eye(len(point))
    return np.array(
        [(function(point + move) - function(point - move)) / (2 * step) for move in moves]
    )


@pytest.mark.parametrize("family", WITH_KERNELS)
def test_a_kernel_gives_the_likelihood_of_its_family_and_two_derivatives(family):
    data = dataset(family)
    terms = own_terms(data, ["kind", "x"])
    scaling = Scaling(make_design(data, Layout.of_node("y", terms)), keep_all=True)
    model, size = scaling.regression(), count_parameters(scaling.traits, len(scaling.columns))
    point = np.zeros(size)
    cold_start(model, point)
    point += np.random.default_rng(1).normal(0, 0.1, size)

    def compiled(parameters):
        gradient, information = np.zeros(size), np.zeros((size, size))
        value = evaluate(model, parameters, gradient, information) + scaling.design.constant[0]
        return value, gradient, information

    def plain(parameters):
        eta = design_matrix(data, terms) @ scaling.in_units(parameters, np.eye(size))[0].T
        ancillary = FAMILIES[family].natural(parameters[size - scaling.traits.n_ancillary :])
        return data.row_weights @ FAMILIES[family].logpdf(data.response("y"), eta, ancillary)

    value, gradient, information = compiled(point)
    assert value == pytest.approx(plain(point), rel=1e-12)
    assert gradient == pytest.approx(differences(plain, point), abs=1e-6)
    second = differences(lambda parameters: compiled(parameters)[1], point)
    assert np.tril(information) == pytest.approx(-np.tril(second), abs=1e-6)


@pytest.mark.parametrize("family", BY_ROWS)
def test_a_family_has_the_gradient_of_its_density_and_draws_around_its_mean(family):
    data, own = dataset(family), FAMILIES[family]
    fit = bn.fit_network(data, bn.Network(data.nodes, [("x", "y")])).fits["y"]
    y, eta, ancillary = fit.response(data), fit.predictors(data), fit.model.others
    expected = differences(
        lambda move: own.logpdf(y, eta + move, ancillary), np.zeros(eta.shape[1])
    )
    assert own.gradient(y, eta, ancillary)[:, : eta.shape[1]] == pytest.approx(expected.T, abs=1e-7)
    plain = data.replace(relative_weights=None)
    unweighted = bn.fit_network(plain, bn.Network(data.nodes, [("x", "y")])).fits["y"]
    # A reported SD has the unbiased variance, and a score the likeliest.
    within = 0.005 if own.ancillary_name == "residual_sd" else 1e-6
    loglik = bn.local_score(plain, "y", ["x"], "loglik")
    assert unweighted.logpdf(plain).sum() == pytest.approx(loglik, abs=within)

    many = data.resampled(np.arange(data.n_stored).repeat(200))
    drawn = fit.draw(np.random.default_rng(0), many)
    found = np.bincount(drawn.codes) / many.n_stored if y.levels else [drawn.values.mean()]
    assert found == pytest.approx(fit.predict(data).mean(axis=0), rel=0.02)


def test_a_family_that_has_no_kernel_raises():
    model = Scaling(
        make_design(dataset("poisson"), Layout.of_node("y")), keep_all=True
    ).regression()
    unknown = model._replace(traits=model.traits._replace(kernel=99))
    with pytest.raises(ValueError, match="no such kernel"):
        evaluate(unknown, np.zeros(1), np.zeros(1), np.zeros((1, 1)))


@pytest.mark.parametrize("most", [0.0, np.inf])
def test_only_a_family_whose_likelihood_is_bounded_is_skipped_unfitted(most, monkeypatch):
    poisson = type(FAMILIES["poisson"])
    traits = poisson.traits
    monkeypatch.setattr(
        poisson, "traits", lambda *y: traits(*y)._replace(max_loglik=most, dual_bound=False)
    )
    none, child = np.array([-1]), np.array([2], np.int32)
    batch = Batch(
        child, pack([[1]]), np.ones(1), np.ones(1), np.zeros(2), none, none, np.array([0])
    )
    flags = (
        AdditiveModel(dataset("poisson"), "ml", Layout(["kind", "x", "y"], ["y"]))
        .fit(batch)
        .flags[0]
    )
    assert flags == (BOUNDED if most == 0 else 0)
