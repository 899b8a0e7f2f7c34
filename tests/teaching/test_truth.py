import numpy as np
import pytest

from bnengine.errors import InputError
from bnengine.families import FAMILIES
from bnengine.inference.truth import PRESETS, preset_truth, random_truth


def test_density_limit_and_seed_are_kept():
    assert len(random_truth(10, 0.8).network.arcs) == 36
    limited = random_truth(30, 0.5, max_parents=2).network
    assert max(len(limited.parents(node)) for node in limited.nodes) == 2
    assert random_truth(seed=3).simulate(5).equals(random_truth(seed=3).simulate(5))
    assert random_truth(seed=3).network != random_truth(seed=4).network


def test_names_do_not_give_the_order_away():
    arcs = random_truth(40, 0.3).network.arcs
    assert 0.3 < np.mean([parent < child for parent, child in arcs]) < 0.7


def test_counts_stay_tame_and_levels_common_under_strong_effects():
    truth = random_truth(80, 0.06, list(FAMILIES), effect=1.5, max_parents=4)
    table = truth.simulate(20_000)
    counts = [node for node, model in truth.models.items() if FAMILIES[model.family].count]
    assert table[counts].max().max() < 500
    assert np.isfinite(table.select_dtypes("number")).all(axis=None)
    for node, model in truth.models.items():
        if model.family == "multinomial":
            assert 3 <= len(model.levels) <= 5
            assert table[node].value_counts(normalize=True).min() > 0.02


@pytest.mark.parametrize("name", PRESETS)
def test_presets_have_the_signs_they_state(name):
    models = preset_truth(name).models
    for parent, child in PRESETS[name].protective:
        assert models[child].coefficients[0, 1:].min() < 0
        assert parent in models[child].parents


@pytest.mark.parametrize(
    "wrong", [{"nodes": 1}, {"density": 20}, {"families": []}, {"families": ["x"]}, {"effect": 0}]
)
def test_bad_settings_are_refused(wrong):
    with pytest.raises(InputError):
        random_truth(**wrong)
