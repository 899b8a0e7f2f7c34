"""The experiments count correctly, and each lesson shows what it says it does."""

import numpy as np
import pytest

import bnengine as bn
from bnengine.graph.compare import compare
from bnengine.inference.recovery import compare_estimators, compare_scores
from bnengine.inference.truth import random_truth
from bnengine.teaching import LESSONS


def test_likelihood_takes_every_arc_and_bic_finds_the_true_ones():
    truth = random_truth(5, 0.4, ["gaussian"])
    table = compare_scores(truth, sizes=[30, 5000], datasets=3)
    assert len(table) == 5 * 2 * 3
    assert set(table["true_positives"] + table["false_negatives"]) == {4}
    assert set(table.query("score == 'loglik'")["false_positives"]) == {6}
    assert set(table.query("score == 'bic' and rows == 5000")["shd"]) == {0}
    assert table.equals(compare_scores(truth, sizes=[30, 5000], datasets=3))


def test_both_estimators_err_alike_and_by_the_root_of_the_sample_size():
    table = compare_estimators(sizes=[100, 2500], networks=6, nodes=4, families=["gaussian"])
    errors = table.groupby(["estimator", "rows"])["error"].mean()
    assert errors["bayes"].to_numpy() == pytest.approx(errors["ml"].to_numpy(), rel=0.02)
    assert errors["ml", 100] / errors["ml", 2500] == pytest.approx(5, rel=0.35)


def test_an_experiment_needs_a_repetition():
    with pytest.raises(bn.InputError):
        compare_scores(datasets=0)


@pytest.mark.parametrize("name", LESSONS)
def test_every_setting_has_a_picture_and_a_finding(name):
    for setting in LESSONS[name].settings:
        scene = LESSONS[name].scene(setting, 0)
        assert scene.panels or scene.chart
        assert "nan" not in scene.finding


@pytest.mark.parametrize(
    "name", ["Confounder", "Collider", "Overfitting", "Overdispersion", "Clusters"]
)
def test_at_first_sight_the_mistake_has_false_arcs_and_the_remedy_none(name):
    mistake, remedy = LESSONS[name].scene(LESSONS[name].default, 0).panels
    assert compare(mistake.network, mistake.truth).extra
    found = compare(remedy.network, remedy.truth)
    assert not found.extra + found.missing


def test_chains_and_forks_tie_and_a_collider_does_not():
    lesson = LESSONS["Direction"]
    assert lesson.scene("A ← B → C", 0).finding == "3 networks tie for the best score."
    assert lesson.scene("A → B ← C", 0).finding == "A → B ← C wins."


def test_under_separation_only_the_penalised_curve_has_a_peak():
    scene = LESSONS["Separation"].scene(10, 0)
    assert "is infinite. Firth's is 45 " in scene.finding  # (10.5 * 7.5) / (0.5 * 3.5)
    plain, firth = (own for _, own in scene.chart.table.groupby("label"))
    assert np.diff(plain["value"]).min() > -1e-4
    assert firth["ratio"][firth["value"].idxmax()] == pytest.approx(45, rel=0.06)
