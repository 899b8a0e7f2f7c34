"""Each design from search to bootstrap, on samples from one known network."""

import numpy as np
import pytest

import bnengine as bn
from benchmarks.truth import designs
from bnengine.families import categorical
from bnengine.inference.stability.resampling import resample

each_design = pytest.mark.parametrize("design", designs.DESIGNS, ids=lambda one: one.__name__)


@each_design
def test_few_links_are_wrong(design):
    false, missed = designs.wrong_links(design, 8)
    assert (false <= 0.375, missed <= 1) == (True, True)


@each_design
def test_intervals_cover(design):
    assert designs.coverage(design, 20).mean() >= 0.88


@each_design
def test_the_bootstrap_supports_the_truth_with_gaps_too(design):
    rng = np.random.default_rng(0)
    frame, roles = design(rng, 1000)
    frame["e"] = frame["e"].mask(rng.random(len(frame)) < 0.15)
    result = bn.learn(bn.Dataset(frame, designs.FAMILIES, curves="none", **roles))
    support = bn.bootstrap(result, 8).arc_table.set_index(["parent", "child"])["either_direction"]
    assert (support["d", "e"], support["a", "b"], support["f", "g"] < 0.5) == (1, 1, True)


def test_unequal_weights_make_false_arcs_only_in_the_classic_model():
    def false_links(**choice):
        found = (designs.study(designs.weighted, seed, **choice) for seed in range(5))
        truth = designs.links(designs.TRUTH)
        return sum(len(designs.links(bn.learn(data).network) - truth) for data in found)

    assert false_links() <= 1 < 5 <= false_links(design_corrections=False)


def test_sets_with_one_case_fit_as_sets_with_any_number_do(monkeypatch):
    def fit():
        fitted = bn.fit_network(designs.study(designs.matched, 0, 600), designs.TRUTH)
        rows = fitted.coefficients.query("node == 'y'")
        return [bn.local_score(fitted.data, "y", ["a", "c"]), *rows["estimate"], *rows["std_error"]]

    quick = fit()
    monkeypatch.setattr(categorical, "_has_one_case_each", lambda y: False)
    assert quick == pytest.approx(fit(), rel=1e-9)


def test_a_replicate_keeps_what_the_study_fixed():
    rng = np.random.default_rng(0)
    unmatched, matched, survey = (
        resample(designs.study(design, 0, 400), rng)
        for design in (designs.case_control, designs.matched, designs.survey)
    )
    assert unmatched.frequencies @ unmatched.columns["y"].values == 200
    assert set(np.bincount(matched.sets, matched.columns["y"].values)) == {1}
    assert len(np.unique(survey.units.of_row)) == 15  # One of the two in each stratum.
