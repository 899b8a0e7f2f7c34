import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import chi2_contingency, random_table

import bnengine as bn
from bnengine.independence import discovery
from bnengine.independence.statistics import Tables
from tests.independence import studies
from tests.independence.studies import DESIGNS, NETWORK

EDGES = [("a", "b", "--"), ("b", "c", "->"), ("b", "e", "--"), ("d", "c", "->")]


def rng(seed=0):
    return np.random.default_rng(seed)


def edges(pattern):
    return list(pattern.edges.itertuples(index=False, name=None))


def rejected(table):
    return {frozenset(pair) for pair in table[table["p_adjusted"] < 0.05][["a", "b"]].to_numpy()}


def test_a_linear_test_is_the_t_test():
    frame = studies.people(rng(), 30, leak=0)[["a", "b"]].assign(c=rng(1).normal(size=30))
    data = bn.Dataset(frame, dict.fromkeys("abc", "gaussian"), curves="none")
    table = bn.check_network(data, bn.Network.from_modelstring("[a][b|a][c|b]"))
    expected = sm.OLS(frame["c"], sm.add_constant(frame[["a", "b"]])).fit().pvalues["a"]
    assert list(table.iloc[0]) == ["a", "c", ("b",), *[pytest.approx(expected, rel=0.002)] * 2]


def test_a_table_has_g_squared_and_at_least_its_mean_as_degrees_of_freedom():
    counts = np.array([[4, 1, 2], [1, 3, 2], [2, 2, 3]])
    a, b = np.indices(counts.shape).reshape(2, -1).repeat(counts.ravel(), axis=1)
    data = bn.Dataset(pd.DataFrame({"a": a, "b": b}), dict.fromkeys("ab", "multinomial"))
    deviance, df = Tables(data).ratios(np.array([0]), np.array([1]), np.zeros((1, 0), int))
    assert deviance[0, 1] == pytest.approx(chi2_contingency(counts, lambda_=0).statistic)
    drawn = random_table(counts.sum(axis=1), counts.sum(axis=0), seed=0).rvs(50_000)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    by_chance = 2 * (drawn * np.log(np.maximum(drawn, 1) / expected)).sum(axis=(1, 2)).mean()
    assert df[0, 1] == pytest.approx(by_chance, rel=0.01)


@pytest.mark.parametrize("design", DESIGNS)
def test_every_design_keeps_its_size_and_finds_a_missing_arc(design):
    tables = [bn.check_network(DESIGNS[design](rng(seed), 400), NETWORK) for seed in range(12)]
    assert (pd.concat(tables)["p_value"] < 0.05).mean() < 0.13
    data = DESIGNS[design](rng(), 3000, leak=0.7)
    assert frozenset("ac") in rejected(bn.check_network(data, NETWORK))
    assert tuple(bn.missing_arcs(data, NETWORK).iloc[0, :2]) == ("a", "c")
    assert {"".join(sorted(edge[:2])) for edge in edges(bn.pc(data))} >= {"ac", "bc", "cd"}


def test_pc_in_any_column_order():
    frame = studies.people(rng(), 3000)
    for order in "abcde", "edcba":
        assert edges(bn.pc(bn.Dataset(frame[list(order)], studies.FAMILIES))) == EDGES


def test_curves_neither_hide_a_link_nor_make_one():
    x, first, second = rng().normal(size=(3, 2000))
    frame = pd.DataFrame({"x": x, "u": x**2 + first, "v": x**2 + second})
    families = dict.fromkeys(frame, "gaussian")
    assert [edge[:2] for edge in edges(bn.pc(bn.Dataset(frame, families)))] == [
        ("u", "x"),
        ("v", "x"),
    ]
    assert edges(bn.pc(bn.Dataset(frame, families, curves="none"))) == [("u", "v", "--")]


def test_a_declared_interaction_is_tested_and_adjusted_for():
    x, z, first, second = rng().normal(size=(4, 1000))
    frame = pd.DataFrame({"x": x, "z": z, "u": x * z + first, "v": x * z + second})
    data = bn.Dataset(frame, dict.fromkeys(frame, "gaussian"), interactions=[("x", "z")])
    network = bn.Network.from_modelstring("[x][z][u|x:z][v|x:z]")
    assert not rejected(bn.check_network(data, network))
    assert frozenset("zv") in rejected(bn.check_network(data, network.changed(remove=[("z", "v")])))


def test_constraints_are_kept():
    data = studies.simple(rng(), 3000)
    rules = bn.Constraints([("b", "e"), ("e", "b")], [("d", "a")], tiers=[["a"], ["b"]])
    found = edges(bn.pc(data, rules))
    assert {("d", "a", "->"), ("a", "b", "->")} <= set(found)
    assert not any(set(edge[:2]) == set("be") for edge in found)
    with pytest.raises(bn.InputError, match="never a parent"):
        bn.pc(studies.survival(rng(), 200), bn.Constraints(whitelist=[("c", "a")]))
    with pytest.raises(bn.InputError, match="between 0 and 1"):
        bn.pc(data, alpha=5)


def confounded(rows=3000):
    a, d, u, first, second = rng().normal(size=(5, rows))
    return pd.DataFrame({"a": a, "b": a + u + first, "c": d + u + second, "d": d})


def test_fci_names_an_unmeasured_cause():
    pattern = bn.pc(confounded(), hidden=True)
    assert edges(pattern) == [("a", "b", "o->"), ("b", "c", "<->"), ("d", "c", "o->")]
    assert "unmeasured cause of both" in pattern.readings["reading"][1]
    table = pattern.compare(bn.Network.from_modelstring("[c][b|c][a|b:d][d]"))
    assert list(table["tests"]) == ["<-o", "<->", "", "o->"]
    assert list(table["agreement"]) == ["opposite", "confounded", "network only", "tests only"]


def test_agreement_with_the_true_network():
    pattern = bn.pc(studies.simple(rng(), 3000))
    assert set(pattern.compare(NETWORK)["agreement"]) == {"same"}
    assert "compatible" in set(
        pattern.compare(NETWORK, bn.Constraints(no_parents=["a"]))["agreement"]
    )


@pytest.mark.parametrize("matched", [None, list("abcd")])
def test_an_unmeasured_node_changes_what_is_implied(matched):
    network = bn.read_network("dag { u [latent]; a -> b <- u -> c <- d }", nodes=matched)
    table = bn.check_network(confounded(), network)
    assert sorted(table["a"] + table["b"]) == ["ac", "ad", "bd"] and not rejected(table)
    assert not {"b", "c"}.intersection(table["given"].sum())  # Each is a collider.
    assert rejected(bn.check_network(confounded(), bn.read_network("a -> b; d -> c")))


@pytest.mark.parametrize("measured", [False, True])
def test_selection_changes_what_is_implied(measured):
    a, b, c, noise = rng().normal(size=(4, 4000))
    frame = pd.DataFrame({"a": a, "b": b, "c": c, "s": a + b + noise}).query("s > 0")
    frame = frame if measured else frame.drop(columns="s")
    table = bn.check_network(frame, bn.read_network("dag { s [selected]; a -> s <- b; c }"))
    assert len(table) == 2 + measured and not rejected(table)
    assert rejected(bn.check_network(frame, bn.Network("abc"))) == {frozenset("ab")}


def test_one_missing_arc_is_named_without_its_echoes():
    data, network = studies.simple(rng(), 3000), NETWORK.changed(remove=[("a", "b")])
    assert set(bn.missing_arcs(data, network).iloc[:, :2].stack()) == set("ab")
    rules = bn.Constraints(no_parents=["a"])
    assert bn.missing_arcs(data, network, rules).iloc[:, [0, 1, 3]].to_numpy().tolist() == [
        ["a", "b", False]
    ]
    assert bn.missing_arcs(data, NETWORK).empty
    mended = bn.Network("abcde", bn.missing_arcs(data, bn.Network("abcde")).iloc[:, :2].to_numpy())
    assert len(mended.arcs) <= 6


def test_two_times_to_event_cannot_be_tested():
    frame = studies.survival(rng(), 300).table.assign(f=rng(1).integers(2, size=300))
    data = bn.Dataset(frame, follow_up={"c": "t", "f": "t"})
    assert '"c" and "f", could not be tested' in bn.pc(data, hidden=True).notes[0]
    table = bn.check_network(data, bn.Network("cf"))
    assert table["p_value"].isna().all() and len(table) == 1


def test_odd_networks():
    data = studies.simple(rng(), 100)
    assert bn.check_network(data, bn.Network("ab", [("a", "b")])).shape == (0, 5)
    assert bn.pc(data.table[["a"]]).readings.empty
    with pytest.raises(bn.InputError, match='has "z", but'):
        bn.check_network(data, bn.Network("az"))


def test_too_many_sets_end_the_search_with_a_note(monkeypatch):
    monkeypatch.setattr(discovery, "_SKELETON_SECONDS", 0.0)
    assert "too many to try" in bn.pc(studies.simple(rng(), 3000)).notes[0]
