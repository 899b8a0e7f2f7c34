"""Each lesson's moral holds in sample after sample, and its trouble goes with its cause."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from bnengine.teaching import LESSONS
from bnengine.teaching.shapes import skewed

SEEDS = range(5)
HARMLESS = {
    "Confounder": 1,
    "Collider": 1,
    "Curves": 2,
    "Skew": 1.5,
    "Overdispersion": 3,
    "Clusters": "0%",
    "Censoring": 10,
    "Missing data": "Salt, by chance",
}


@cache
def scenes(name, setting=None):
    lesson = LESSONS[name]
    return [lesson.scene(lesson.default if setting is None else setting, seed) for seed in SEEDS]


def mean_effects(name, setting=None):
    tables = pd.concat(scene.chart.table for scene in scenes(name, setting))
    return tables.groupby("label", sort=False)["effect"].mean().tolist()


@pytest.mark.parametrize("name", LESSONS)
def test_every_setting_has_a_picture_and_a_finding(name):
    for setting in LESSONS[name].settings:
        scene = LESSONS[name].scene(setting, 0)
        assert scene.panels or scene.chart
        assert "nan" not in scene.finding.split()


@pytest.mark.parametrize("name", [*HARMLESS, "Overfitting"])
def test_the_mistake_has_false_arcs_and_the_remedy_seldom_errs(name):
    mistakes, remedies = zip(*(scene.panels for scene in scenes(name)), strict=True)
    assert all(panel.errors.extra for panel in mistakes)
    errors = [len(panel.errors.extra + panel.errors.missing) for panel in remedies]
    assert errors[0] == 0
    assert sum(errors) <= 1


@pytest.mark.parametrize(("name", "setting"), HARMLESS.items())
def test_without_its_cause_the_mistake_does_little_harm(name, setting):
    assert sum(len(scene.panels[0].errors.extra) for scene in scenes(name, setting)) <= 1


def test_only_the_right_analysis_finds_no_effect():
    crude, adjusted = mean_effects("Confounder")
    everyone, *selected = mean_effects("Collider")
    odds, hazard = mean_effects("Censoring")
    assert [adjusted, everyone, hazard] == pytest.approx([1, 1, 1], abs=0.15)
    assert max(1 / crude, *selected, odds) < 0.5


@pytest.mark.parametrize(
    ("gaps", "unbiased"),
    [
        ("Salt, by chance", [True, True, True]),
        ("Salt, where pressure is high", [True, False, True]),
        ("Pressure, where it is high", [True, False, False]),
    ],
)
def test_imputation_repairs_the_gaps_that_the_data_explain(gaps, unbiased):
    assert [abs(effect - 3) < 0.2 for effect in mean_effects("Missing data", gaps)] == unbiased


def test_the_curve_follows_the_truth_and_the_line_is_flat():
    for scene in scenes("Curves"):
        curves = scene.chart.table.pivot(index="x", columns="label", values="value")
        assert curves["The truth"].max() > 15
        assert curves["Straight lines"].abs().max() < 3
        assert (curves["Curves allowed"] - curves["The truth"]).abs().max() < 4


def test_the_logarithm_follows_the_truth():
    for scene in scenes("Skew"):
        curves = scene.chart.table.pivot(index="x", columns="label", values="value")
        assert (curves["CRP as Log-normal"] - curves["The truth"]).abs().max() < 0.25


def test_a_skewed_marker_is_suggested_as_log_normal():
    for seed in SEEDS:
        table = skewed(LESSONS["Skew"].default).simulate(500, seed)
        assert bn.Dataset(table).families["CRP"] == "lognormal"


def test_the_winners_are_overrated_until_the_study_is_large():
    def means(rows):
        dots = pd.concat(scene.chart.table for scene in scenes("Winner's curse", rows))
        return dots.groupby("label", sort=False)["value"].mean()

    everyone, winners, again = means(None)
    assert winners > 1.5 * 2
    assert [everyone, again] == pytest.approx([2, 2], abs=0.3)
    large = LESSONS["Winner's curse"].scene(5000, 0).chart.table
    assert large.groupby("label")["value"].mean().tolist() == pytest.approx([2, 2, 2], abs=0.15)


@pytest.mark.parametrize(
    ("cause", "reading"),
    [("Stress raises both", "unmeasured cause of both"), ("Coffee raises it", "a cause of")],
)
def test_only_the_tests_tell_a_hidden_cause_from_an_effect(cause, reading):
    for scene in scenes("Hidden causes", cause):
        assert {"coffee", "pressure"} in map(set, scene.panels[1].network.arcs)
        assert reading in scene.finding


def test_chains_and_forks_tie_and_a_collider_does_not():
    for shape in LESSONS["Direction"].settings:
        expected = (
            f"{shape} wins." if shape == "A → B ← C" else "3 networks tie for the best score."
        )
        assert {scene.finding for scene in scenes("Direction", shape)} == {expected}


def test_under_separation_only_the_penalised_curve_has_a_peak():
    scene = LESSONS["Separation"].scene(10, 0)
    assert "is infinite. Firth's is 45 " in scene.finding  # (10.5 * 7.5) / (0.5 * 3.5)
    plain, firth = (own for _, own in scene.chart.table.groupby("label"))
    assert np.diff(plain["value"]).min() > -1e-4
    assert firth["x"][firth["value"].idxmax()] == pytest.approx(45, rel=0.06)
