"""Proofs with every family, form and design, and the limit that they hold under."""

import itertools

import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from bnengine.scores.cache.score_cache import ScoreCache
from bnengine.search import unlimited
from bnengine.search.learn import plan, prove
from bnengine.search.result import Problem, Search
from tests.search import problems

ROWS = 400
FREE = bn.Constraints()
CORE = {"a": "gaussian", "b": "binomial", "c": "gaussian", "d": "poisson"}


def table():
    rng = np.random.default_rng(0)
    farm = np.arange(ROWS) // 10
    a = rng.normal(size=ROWS) + rng.normal(size=40)[farm] / 2
    b = a + rng.logistic(size=ROWS) > 0
    c = a**2 / 2 + b + a * b + rng.normal(size=ROWS)
    eta = 0.5 * a + 0.3 * c - 0.5 * b
    death, lost = rng.exponential(np.exp(-eta)), rng.uniform(0.2, 3, ROWS)
    risk = (eta + rng.gumbel(size=ROWS)).reshape(-1, 4)
    columns = {
        "a": a,
        "b": b * 1,
        "c": c,
        "d": rng.poisson(np.exp(0.4 * b + 0.3 * a)),
        "lognormal": np.exp(eta + rng.normal(size=ROWS)),
        "two_part": np.exp(eta + rng.normal(size=ROWS)) * (eta + rng.logistic(size=ROWS) > 0),
        "ordinal": np.digitize(eta + rng.logistic(size=ROWS), [-1, 0, 2]),
        "negative_binomial": rng.poisson(np.exp(eta / 2) * rng.gamma(2, 0.5, ROWS)),
        "died": (death < lost) * 1,
        "years": np.minimum(death, lost),
        "case": (risk == risk.max(axis=1, keepdims=True)).ravel() * 1,
        "set": np.arange(ROWS) // 4,
        "farm": farm,
        "region": farm // 10,
        "weight": rng.gamma(3, size=ROWS),
    }
    return pd.DataFrame(columns)


def study(fifth, family, gaps=False, **design):
    frame = table()
    if gaps:
        rng = np.random.default_rng(1)
        for name in ("b", "c", "d"):
            frame[name] = frame[name].mask(rng.random(ROWS) < 0.15)
    roles = [one for one in design.values() if isinstance(one, str) and one != fifth]
    roles += [*design.get("follow_up", {}).values(), *design.get("adjust", ())]
    return bn.Dataset(frame[[*CORE, fifth, *roles]], CORE | {fifth: family}, **design)


def brute_force(data, score):
    """The best total over all orderings, with every set fitted in full and by itself."""
    cache = ScoreCache(data, bn.get_score(score))
    allowed, size, local = cache.space(FREE).allowed, len(data.nodes), {}
    for child in range(size):
        possible = np.flatnonzero(allowed[child]).tolist()
        for count in range(len(possible), -1, -1):
            for parents in itertools.combinations(possible, count):
                found = cache.score(np.array([child]), np.array([parents], int).reshape(1, count))
                local[child, frozenset(parents)] = found[0]

    def best(child, earlier):
        return max(one for (node, own), one in local.items() if node == child and own <= earlier)

    return max(
        sum(best(child, set(order[:place])) for place, child in enumerate(order))
        for order in itertools.permutations(range(size))
    )


SURVIVAL = {"fifth": "died", "family": "time_to_event", "follow_up": {"died": "years"}}
SKEWED = {"fifth": "lognormal", "family": "lognormal"}
CASES = {"fifth": "case", "family": "binomial", "case_control": "case"}
STUDIES = {
    **{
        family: {"fifth": family, "family": family}
        for family in ("lognormal", "two_part", "ordinal", "negative_binomial")
    },
    "time to event": SURVIVAL,
    "listed curves": SKEWED | {"curves": ["a", "c"]},
    "interaction": SKEWED | {"interactions": [("a", "b")]},
    "adjusted": SKEWED | {"adjust": ["weight"]},
    "imputed": SKEWED | {"gaps": True},
    "imputed time to event": SURVIVAL | {"gaps": True},
    "clusters": SKEWED | {"group": "farm"},
    "survey": SKEWED | {"weights": "weight", "psu": "farm", "strata": "region"},
    "case-control": CASES,
    "matched and imputed": CASES | {"matched": "set", "gaps": True},
}


@pytest.mark.parametrize("score", ["auto", "aic"])
@pytest.mark.parametrize("name", STUDIES)
def test_exact_search_equals_brute_force(name, score):
    result = bn.learn(study(**STUDIES[name]), FREE, score, "exact")
    assert (result.optimal, result.proved_limit) == (True, None)
    assert len(result.network.arcs) >= 4
    assert result.score == pytest.approx(brute_force(study(**STUDIES[name]), score), abs=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_a_proof_holds_under_the_limit_that_it_names(seed):
    frame, families, _ = problems.simulated(13, seed=seed, arcs_per_node=1)
    result = bn.learn(bn.Dataset(frame, families))
    limit = result.proved_limit
    exact = bn.learn(bn.Dataset(frame, families), bn.Constraints(max_parents=limit), search="exact")
    assert result.optimal
    assert f"at most {limit} parents" in " ".join(result.notes)
    assert result.score == pytest.approx(exact.score, abs=1e-5)


def test_a_node_with_more_parents_than_a_proof_can_afford_keeps_them_unproved():
    frame = problems.noise("ABCDEFGHIJKLMNO", rows=500)
    frame["Y"] = frame[list("ABCDEFGH")].sum(axis=1) + problems.noise("Y", 500, seed=1)["Y"]
    result = bn.learn(bn.Dataset(frame, curves="none"))
    assert set(result.network.parents("Y")) == set("ABCDEFGH")
    assert (result.optimal, result.proved_limit) == (False, None)
    later = prove(result)
    assert (later.network, later.optimal, later.proved_limit) == (result.network, True, None)


def test_a_later_proof_finds_what_the_first_answer_missed(monkeypatch):
    data = problems.dataset(10, arcs_per_node=2)
    climbed = bn.learn(data, search="hill-climbing")
    exact, later = bn.learn(data, search="exact"), prove(climbed)
    assert climbed.score < exact.score - 1
    assert (later.network, later.optimal) == (exact.network, True)

    monkeypatch.setattr(unlimited, "affordable_limit", lambda *_, **__: None)
    first = bn.learn(data)
    assert not first.optimal
    assert climbed.score < first.score <= exact.score
    assert prove(first).score == pytest.approx(exact.score)


def test_a_proof_that_is_out_of_reach_is_not_begun():
    result = bn.learn(problems.dataset(90, rows=200, arcs_per_node=2))
    assert prove(result) is result


def test_a_plan_imputes_and_fits_nothing(monkeypatch):
    data = study(**STUDIES["imputed"])
    monkeypatch.setattr("bnengine.models.missing.tables.Chain", None)
    monkeypatch.setattr("bnengine.models.glm.model.make_design", None)
    assert plan(Problem(data, FREE, bn.get_score("auto")), Search()).seconds > 0
