import pickle
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from bnengine.inference.recovery import simulated_data
from bnengine.inference.stability import resampling
from bnengine.inference.stability.bootstrap import KINDS
from bnengine.inference.stability.ties import tied_arcs
from bnengine.inference.truth import preset_truth
from tests import classic


@pytest.fixture(scope="module")
def result():
    return bn.learn(
        simulated_data(preset_truth("Calf pneumonia"), 150), bn.Constraints(max_parents=2)
    )


def shares(support, column="support"):
    return support.arc_table.set_index(["parent", "child"])[column]


def pair(rows=200, slope=1.0, **columns):
    rng = np.random.default_rng(0)
    x = rng.normal(size=rows)
    return pd.DataFrame({"x": x, "y": slope * x + rng.normal(size=rows)} | columns)


@pytest.mark.parametrize("kind", KINDS)
def test_a_seed_gives_the_same_supports_on_any_number_of_workers(result, kind):
    ours = bn.bootstrap(result, 12, kind, seed=1).arc_table
    for workers in (1, 3):
        with ThreadPoolExecutor(workers) as pool:
            assert bn.bootstrap(result, 12, kind, 1, pool).arc_table.equals(ours)
    assert not bn.bootstrap(result, 12, kind, seed=2).arc_table.equals(ours)


@pytest.mark.parametrize("kind", KINDS)
def test_support_of_a_borderline_arc_matches_a_bootstrap_done_by_hand(kind):
    table, rng = pair(slope=0.28), np.random.default_rng(5)
    x, y = table.to_numpy().T

    def correlation():
        if kind == "parametric":
            slope, intercept = np.polyfit(x, y, 1)
            spread = (y - slope * x - intercept).std()
            new = rng.normal(0, x.std(), 200)
            slope = rng.normal(slope, spread / x.std() / np.sqrt(200))
            return np.corrcoef(new, rng.normal(slope * new, spread))[0, 1]
        flat = np.ones(200)
        weights = rng.multinomial(200, flat / 200) if kind == "rows" else rng.dirichlet(flat)
        covariance = np.cov(x, y, aweights=weights)
        return covariance[0, 1] / np.sqrt(np.diag(covariance).prod())

    expected = np.mean([-200 * np.log(1 - correlation() ** 2) > np.log(200) for _ in range(3000)])
    result = bn.learn(classic.Dataset(table), bn.Constraints(no_parents=["x"]))
    assert result.network.arcs
    assert 0.3 < expected < 0.9
    assert shares(bn.bootstrap(result, 400, kind))["x", "y"] == pytest.approx(expected, abs=0.07)


def test_a_direction_that_only_the_names_decide_is_shared():
    data = classic.Dataset(pair())
    assert shares(bn.bootstrap(bn.learn(data), 5)).to_dict() == {("x", "y"): 0.5, ("y", "x"): 0.5}
    ruled = bn.learn(data, bn.Constraints(blacklist=[("x", "y")]))
    assert shares(bn.bootstrap(ruled, 5)).to_dict() == {("x", "y"): 0, ("y", "x"): 1}


def test_ties_run_along_chains_and_stop_at_colliders():
    truth = preset_truth("A chain and a collider")
    problem = bn.learn(simulated_data(truth, 100)).problem
    assert tied_arcs(problem, truth.network) == {("A", "B"), ("B", "C")}


def test_a_column_that_turns_constant_is_named_and_the_replicate_completes():
    table = pair(60, rare=[1] + [0] * 59)
    start = bn.Network(table.columns, [("x", "rare")])
    result = bn.learn(
        classic.Dataset(table),
        bn.Constraints(whitelist=[("x", "rare")]),
        search="tabu",
        start=start,
        prior=bn.StructurePrior(arcs=(("y", "rare", 0.6),)),
    )
    support = bn.bootstrap(result, 20)
    assert support.samples == 20
    assert '"rare" was constant in' in support.notes[0]
    assert shares(support, "either_direction")["x", "y"] == shares(support)["x", "rare"] == 1


def test_frequencies_are_resampled_as_the_people_behind_them():
    data = classic.Dataset(pair(4, n=[1000, 10, 10, 980]), {"x": "gaussian"}, frequencies="n")
    rng = np.random.default_rng(0)
    for draw in (resampling.resample, resampling.reweight_rows):
        replicates = [draw(data, rng) for _ in range(500)]
        assert {replicate.n_rows for replicate in replicates} == {2000}
        first = [replicate.row_weights[0] for replicate in replicates]
        assert np.mean(first) == pytest.approx(1000, abs=4)
        assert np.std(first) == pytest.approx(np.sqrt(2000 / 4), rel=0.1)


def test_weights_travel_with_their_rows():
    data = classic.Dataset(pair(50).assign(w=lambda table: np.exp(table["x"])), weights="w")
    replicate = resampling.resample(data, np.random.default_rng(0))
    assert np.ptp(np.log(replicate.relative_weights) - replicate.columns["x"].values) < 1e-12
    assert replicate.row_weights.sum() == pytest.approx(50)


def test_clusters_are_drawn_whole_and_a_repeat_is_a_new_cluster():
    farm = np.random.default_rng(0).permutation(np.arange(12).repeat(np.arange(2, 14)))
    data = classic.Dataset(pair(len(farm), farm=farm, area=farm + 0.5), group="farm")
    replicate = resampling.resample(data, np.random.default_rng(0))
    areas = pd.Series(replicate.columns["area"].values).groupby(replicate.clusters)
    assert list(areas.size()) == list(areas.first() + 1.5)
    assert areas.ngroups == 12 > areas.first().nunique()


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_works_under_a_full_study_design(kind):
    rng = np.random.default_rng(0)
    table = pair(120, farm=np.arange(120) // 8, days=rng.uniform(1, 3, 120), z=rng.normal(size=120))
    table["cases"] = rng.poisson(table["days"] * np.exp(0.7 * table["y"]))
    data = classic.Dataset(
        table, {"cases": "poisson"}, adjust=["z"], group="farm", person_time={"cases": "days"}
    )
    either = shares(bn.bootstrap(bn.learn(data), 6, kind), "either_direction")
    assert either["x", "y"] == either["y", "cases"] == 1


@pytest.mark.parametrize("kind", ["rows", "bayesian"])
def test_an_arc_that_rests_on_a_few_clusters_is_not_sure(kind):
    rng, farm = np.random.default_rng(0), np.arange(600) // 50
    size, luck = np.linalg.qr(np.c_[np.ones(12), rng.normal(size=(12, 2))])[0].T[1:] * np.sqrt(12)
    columns = {"x": size[farm], "y": (size + luck)[farm] + rng.normal(0, 0.1, 600), "farm": farm}
    columns["x"] += rng.normal(0, 1e-3, 600)
    result = bn.learn(
        classic.Dataset(pd.DataFrame(columns), group="farm"), bn.Constraints(no_parents="x")
    )
    assert result.network.arcs
    assert 0.4 < shares(bn.bootstrap(result, 60, kind))["x", "y"] < 0.85


def test_a_custom_score_sees_every_drawn_row():
    sizes = set()

    def score(node, parents, data, args):
        sizes.add(len(data))
        return -float(len(parents))

    result = bn.learn(classic.Dataset(pair()), score=bn.CustomScore(score))
    bn.bootstrap(result, 3)
    assert sizes == {200}
    with pytest.raises(bn.InputError, match="Resample the rows instead"):
        bn.bootstrap(result, 3, "bayesian")


@pytest.mark.parametrize("workers", [0, 2])
def test_cancelling_stops_the_work(result, workers):
    reports = []

    def cancel(share, activity):
        reports.append(share)
        if share > 0:
            raise InterruptedError

    with ThreadPoolExecutor(2) as pool, pytest.raises(InterruptedError):
        bn.bootstrap(result, 100_000, executor=pool if workers else None, progress=cancel)
    assert max(reports) < 0.001


def test_fits_do_not_travel_with_the_data(result):
    assert result.problem.data.memo
    assert not pickle.loads(pickle.dumps(result.problem.data)).memo


@pytest.mark.parametrize(
    "wrong", [{"replicates": 0}, {"replicates": 2.5}, {"kind": "x"}, {"seed": -1}, {"executor": 2}]
)
def test_bad_arguments_are_refused(result, wrong):
    with pytest.raises(bn.InputError):
        bn.bootstrap(result, **wrong)


def test_a_result_without_rows_asks_for_them(result):
    with pytest.raises(bn.InputError, match="Attach the data"):
        bn.bootstrap(replace(result, problem=None))


def test_a_count_of_a_count_does_not_run_away_in_simulation():
    rng = np.random.default_rng(0)
    visits = np.minimum(rng.geometric(0.25, 500) - 1, 8)
    frame = pd.DataFrame({"visits": visits, "drugs": rng.poisson(np.exp(0.5 * visits - 1))})
    data = classic.Dataset(frame, {"visits": "negative_binomial", "drugs": "poisson"})
    result = bn.learn(data, bn.Constraints(whitelist=[("visits", "drugs")]))
    simulated = bn.fit_network(data, result.network).simulate(200_000)
    assert simulated["visits"].max() > 20
    assert simulated["drugs"].max() < 2 * frame["drugs"].max()
    beyond, at_the_most = (simulated.query(f"visits {test} 8")["drugs"] for test in (">", "=="))
    assert beyond.mean() == pytest.approx(at_the_most.mean(), rel=0.02)


def test_a_cluster_that_stops_is_a_refusal(result):
    class Stopped(Executor):
        def submit(self, *_):
            future = Future()
            future.cancel()
            return future

    with pytest.raises(bn.InputError, match="The cluster stopped"):
        bn.bootstrap(result, 3, executor=Stopped())
