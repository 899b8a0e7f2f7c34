import itertools
import math

import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from bnengine.models.base import BOUNDED, UNSCORABLE, pack
from bnengine.scores.cache.inspection import evaluated_sets, runners_up, unscorable_sets
from bnengine.scores.cache.score_cache import TIE, ScoreCache
from bnengine.scores.cache.set_index import SetIndex
from tests import classic
from tests.awkward import mixed

RULES = bn.Constraints(
    blacklist=[("g", "b")], whitelist=[("m", "p")], max_parents={"h": 1, "rare": 3}, default_limit=4
)


def listed(data, score, prune, prior=None):
    cache = ScoreCache(data, bn.get_score(score), prior or bn.StructurePrior())
    found = cache.enumerate(cache.space(RULES), prune=prune)
    return {
        (cache.nodes[child], frozenset(cache.names(parents))): value
        for child, parents, value in zip(*found, strict=True)
    }


def test_the_cache_holds_every_allowed_set_with_the_score_of_a_fit_from_scratch():
    found, data = listed(mixed(0), "bic", prune=False), mixed(0)
    expected = {
        (node, frozenset(parents)): bn.local_score(data, node, parents)
        for node in data.nodes
        for size in range(RULES.limit(node), -1, -1)
        for parents in itertools.combinations(set(data.nodes) - {node}, size)
        if not any((parent, node) in [("g", "b"), ("p", "m")] for parent in parents)
        and (node != "p" or "m" in parents)
    }
    assert found == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("score", ["bic", "aic", "mdl", "loglik", "bayes", "bic-firth"])
@pytest.mark.parametrize(("n", "strength"), [(14, 1), (60, 12), (300, 3), (3000, 0.3)])
def test_pruning_keeps_exactly_the_sets_that_beat_their_subsets(score, n, strength):
    prior = bn.StructurePrior("koivisto", [("nb", "m", 0.999)]) if n == 300 else None
    whole = listed(mixed(n, n, strength), score, False, prior)
    expected = {
        (node, parents): value
        for (node, parents), value in whole.items()
        if all(
            value > v + TIE for (c, others), v in whole.items() if c == node and others < parents
        )
    }
    assert listed(mixed(n, n, strength), score, True, prior) == pytest.approx(expected, abs=TIE)


def test_no_model_is_fitted_twice_across_criteria_and_constraints(monkeypatch):
    data, fitted = mixed(1), []
    model = ScoreCache(data, bn.get_score("bic")).store.model

    def spy(batch, fit=model.fit):
        fits = fit(batch)
        for child, parents, flags in zip(batch.children, batch.parents, fits.flags, strict=True):
            if not flags & BOUNDED:
                fitted.append((child, *parents[parents >= 0]))
        return fits

    monkeypatch.setattr(model, "fit", spy)
    for score, rules in [("bic", RULES), ("mdl", None), ("aic", RULES), ("loglik", None)]:
        bn.learn(data, rules, score)
    assert len(fitted) == len(set(fitted)) > 100


def test_a_cancelled_run_leaves_a_cache_that_is_still_right():
    def cancel(share, activity):
        if share > 0.3:
            raise KeyboardInterrupt

    data = mixed(2, 3000)
    cache = ScoreCache(data, bn.get_score("bic"))
    with pytest.raises(KeyboardInterrupt):
        cache.enumerate(cache.space(RULES), cancel)
    assert listed(data, "bic", True) == pytest.approx(listed(mixed(2, 3000), "bic", True), abs=TIE)


def test_a_repeated_set_is_fitted_for_its_lowest_floor():
    cache = ScoreCache(mixed(3), bn.get_score("bic"))
    scores = cache.score(np.array([0, 0]), pack([[1], [1]]), floor=np.array([0, -np.inf]))
    assert scores[1] == pytest.approx(bn.local_score(mixed(3), "b", ["g"]), abs=1e-7)


def test_the_index_tells_apart_sets_of_many_nodes():
    rng = np.random.default_rng(0)
    index, known = SetIndex(200), {}
    for _ in range(5):
        sets = [sorted(rng.choice(200, rng.integers(4), replace=False)) for _ in range(900)]
        children = rng.integers(3, size=900, dtype=np.int32)
        numbers = index.add(children, pack(sets))
        expected = [
            known.setdefault((c, *s), len(known)) for c, s in zip(children, sets, strict=True)
        ]
        assert numbers.tolist() == expected
        assert index.pairs(numbers)[1].tolist() == pack(sets).tolist()


def test_derived_columns_are_named_and_get_no_score():
    rng = np.random.default_rng(0)
    a, b, cm = rng.normal(170, 9, (3, 80))
    data = classic.Dataset(pd.DataFrame({"a": a, "b": b, "total": a + b, "cm": cm, "m": cm / 100}))
    cache = ScoreCache(data, bn.get_score("bic"))
    space = cache.space(bn.Constraints(max_parents=2))
    assert np.isfinite(cache.enumerate(space).scores).all()
    count, notes = unscorable_sets(cache, space)
    assert count == 2 * 4 + 3
    assert '"cm" cannot be scored with "m"' in notes[1]
    assert '"a" cannot be scored with "b" and "total"' in notes[2]
    with pytest.raises(bn.InputError, match=r'"m" with "cm" is not scorable: perfect fit'):
        bn.score_network(data, bn.Network(data.nodes, [("cm", "m")]))


def test_a_model_needs_fewer_parameters_than_rows():
    columns = {"y": "aaaabbbbcccd", "p": "abc" * 4, "q": "aabbcc" * 2, "r": "abcbcacabccc"}
    data = classic.Dataset(pd.DataFrame({name: list(text) for name, text in columns.items()}))
    cache = ScoreCache(data, bn.get_score("bic"))
    fits = cache.fits(np.array([3, 3]), pack([[0], [0, 1]]))
    assert fits.df.tolist() == [9, 15]
    assert (fits.flags & UNSCORABLE > 0).tolist() == [False, True]


def test_the_callback_and_the_table_see_each_set_once():
    seen = []
    cache = ScoreCache(mixed(4), bn.get_score("bic"), on_evaluation=seen.append)
    space = cache.space(bn.Constraints(max_parents=2))
    cache.enumerate(space)
    cache.enumerate(space)
    table = evaluated_sets(cache)
    assert len(seen) == len(table) == cache.estimate(space).sets == 7 * (1 + 6 + 15)
    assert table.score.isna().equals(table["flags"].str.contains("skipped"))


def test_runners_up_are_the_best_single_changes():
    data = mixed(5)
    cache = ScoreCache(data, bn.get_score("bic"))
    table = runners_up(cache, cache.space(RULES), "p", ["m", "g"], count=99)
    assert len(table) == 1 + 4 + 4
    assert table.score.is_monotonic_decreasing
    for parents, score in zip(table.parents, table.score, strict=True):
        assert "m" in parents
        assert score == pytest.approx(bn.local_score(mixed(5), "p", parents))


def test_structure_priors_add_their_log_probabilities():
    data = mixed(6)
    network = bn.Network(data.nodes, [("g", "b"), ("h", "b")])
    prior = bn.StructurePrior("koivisto", [("g", "b", 0.9), ("b", "m", 0.2)])
    change = (
        bn.score_network(data, network, prior=prior).score - bn.score_network(data, network).score
    )
    assert change["b"] == pytest.approx(math.log(1.8) - math.log(15))
    assert change["m"] == pytest.approx(math.log(1.6))
    with pytest.raises(bn.InputError, match="forbid or require"):
        bn.StructurePrior(arcs=[("g", "b", 1)])


def test_a_set_that_could_not_pay_even_with_a_perfect_fit_is_not_fitted_until_it_could():
    rng = np.random.default_rng(0)
    state = rng.integers(6, size=300)
    frame = pd.DataFrame({"state": state, "price": state * 1.5, "x": rng.normal(size=300)})
    data = classic.Dataset(frame, {"state": "multinomial", "price": "gaussian"})
    cache = ScoreCache(data, bn.get_score("bic"))
    cache.enumerate(cache.space(bn.Constraints()))
    flags = evaluated_sets(cache).set_index(["node", "parents"])["flags"]
    assert flags["state", "price, x"].startswith("skipped")
    assert bn.local_score(data, "state", ["price", "x"], "loglik") == pytest.approx(0, abs=1e-6)
