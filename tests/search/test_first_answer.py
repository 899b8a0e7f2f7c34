"""The default search on tables too wide to prove."""

from dataclasses import replace

import numpy as np
import pytest

import bnengine as bn
from bnengine.scores.cache.score_cache import TIE
from bnengine.search import planning
from bnengine.work import on_one_core
from tests.search import problems


def links(network):
    return set(map(frozenset, network.arcs))


@pytest.fixture(scope="module")
def wide():
    return problems.simulated(40, rows=1000, seed=3)


def test_it_finds_only_true_links_and_no_one_change_gains(wide):
    frame, families, truth = wide
    result = bn.learn(bn.Dataset(frame, families))
    assert result.method == "search over orderings"
    assert result.score >= bn.assess(result.problem, truth).score - TIE
    assert links(result.network) <= links(truth)
    assert not (result.arc_table[["on_removal", "on_reversal"]] > 0.01).any(axis=None)


def test_rows_columns_cores_and_earlier_fits_change_nothing(wide):
    frame, families, _ = wide
    arcs = set(bn.learn(bn.Dataset(frame, families)).network.arcs)
    shuffled = bn.Dataset(frame.sample(frac=1, random_state=0).iloc[:, ::-1], families)
    bn.learn(shuffled, search="hill-climbing")
    with on_one_core():
        assert set(bn.learn(shuffled).network.arcs) == arcs


@pytest.mark.parametrize("limit", [None, 3])
@pytest.mark.parametrize("seed", range(4))
def test_it_keeps_every_constraint(wide, seed, limit, monkeypatch):
    monkeypatch.setattr(planning, "_IMPATIENT_SECONDS", 0)
    frame, families, _ = wide
    rules = problems.random_constraints(list(frame), np.random.default_rng(seed))
    rules = replace(rules, default_limit=limit and rules.default_limit)
    result = bn.learn(bn.Dataset(frame, families), rules, restarts=seed % 2)
    assert len(result.network.arcs) > 30
    assert problems.keeps(result.network.arcs, rules)


def test_it_never_ends_below_its_start(wide):
    data = bn.Dataset(*wide[:2])
    best = bn.learn(data, restarts=3)
    assert bn.learn(data, start=best.network, seed=1).score >= best.score - TIE


def test_copies_and_sums_of_columns_get_no_perfect_fit():
    frame = problems.noise([f"x{i}" for i in range(30)])
    frame["copy"], frame["sum"] = frame["x0"], frame["x1"] + frame["x2"]
    result = bn.learn(bn.Dataset(frame, dict.fromkeys(frame, "gaussian")))
    assert np.isfinite(result.score)
    assert {"copy", "x0"} not in links(result.network)
    assert any("sum" in link for link in links(result.network))


def test_more_columns_than_rows_give_few_false_arcs():
    result = bn.learn(problems.noise([f"x{i}" for i in range(80)], rows=40))
    assert len(result.network.arcs) <= 16


def test_a_time_limit_gives_the_best_so_far(wide):
    result = bn.learn(bn.Dataset(*wide[:2]), time_limit=1e-9)
    assert not result.optimal
    assert "time limit" in result.notes[0]
