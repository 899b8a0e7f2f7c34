import random
from itertools import combinations, islice, permutations

import networkx as nx
import pytest

from bnengine import Constraints, Network
from bnengine.graph.equivalence import equivalent_networks, markov_blanket, undecided_arcs


def colliders(arcs):
    joined = set(map(frozenset, arcs))
    return {
        (a, b, child)
        for (a, child), (b, other) in permutations(arcs, 2)
        if child == other and {a, b} not in joined
    }


def keeps(arcs, nodes, rules):
    return (
        not any(map(rules.objection, arcs))
        and set(rules.whitelist) <= arcs
        and all(sum(child == node for _, child in arcs) <= rules.limit(node) for node in nodes)
    )


def brute_force_class(network, rules):
    """Every order of the nodes orients the skeleton; the colliders decide equivalence."""
    oriented = {
        frozenset(tuple(sorted(arc, key=order.index)) for arc in network.arcs)
        for order in permutations(network.nodes)
    }
    wanted = colliders(network.arcs)
    return [
        arcs for arcs in oriented if keeps(arcs, network.nodes, rules) and colliders(arcs) == wanted
    ]


def random_network(rng, size):
    """Parents are often a node with its own parents, which makes large equivalence classes."""
    order = rng.sample("ABCDEFG"[:size], size)
    parents = {order[0]: set()}
    for node in order[1:]:
        anchor = rng.choice(list(parents))
        pool = {anchor} | parents[anchor] if rng.random() < 0.75 else set(parents)
        parents[node] = {name for name in sorted(pool) if rng.random() < 0.85}
    return Network(sorted(order), [(p, node) for node in order for p in parents[node]]), order


def random_rules(rng, network, order):
    def some(items, chance):
        return [item for item in items if rng.random() < chance]

    tiered = some(order, 0.25)
    return Constraints(
        blacklist=some([a for a in permutations(order, 2) if a not in network.arcs], 0.08),
        whitelist=some(network.arcs, 0.08),
        tiers=[tiered[:1], tiered[1:]],
        no_parents=some([node for node in order if not network.parents(node)], 0.15),
        max_parents={n: len(network.parents(n)) + rng.randrange(2) for n in some(order, 0.6)},
        default_limit=9,
    )


@pytest.mark.parametrize(("size", "repeats"), [(3, 60), (4, 200), (5, 200), (6, 60)])
def test_class_and_undecided_arcs_equal_brute_force(size, repeats):
    rng = random.Random(size)
    for _ in range(repeats):
        network, order = random_network(rng, size)
        for rules in (None, random_rules(rng, network, order)):
            members = brute_force_class(network, rules or Constraints(max_parents=9))
            turned = [tuple(sorted(set(network.arcs) - arcs)) for arcs in members]
            assert undecided_arcs(network, rules) == set().union(*turned)
            assert sorted(equivalent_networks(network, rules)) == sorted(turned)


@pytest.mark.parametrize(
    ("model", "rules", "expected"),
    [
        ("[A][B|A][C|B]", {}, ["AB", "BC"]),
        ("[A][B][C|A:B][D|C]", {}, []),
        ("[A][B|A][C|B]", {"whitelist": ["AB"]}, []),
        ("[A][B|A][C|B]", {"blacklist": ["CB"]}, ["AB"]),
        ("[A][B|A][C|B]", {"tiers": [["B"], ["C"]]}, ["AB"]),
        ("[A][B|A][C|B]", {"max_parents": {"A": 0}}, []),
        ("[A][B|A][C|A:B]", {"max_parents": {"A": 1, "B": 1}}, ["AB"]),
    ],
)
def test_named_cases(model, rules, expected):
    for name in {"whitelist", "blacklist"} & set(rules):
        rules = {name: map(tuple, rules[name])}
    found = undecided_arcs(Network.from_modelstring(model), Constraints(**rules))
    assert found == set(map(tuple, expected))


def test_a_rule_that_the_network_breaks_does_not_make_other_arcs_look_decided():
    network = Network.from_modelstring("[A][B][C|A:B][X][Y|X]")
    assert undecided_arcs(network, Constraints(max_parents=1)) == {("X", "Y")}


def test_a_tree_of_200_nodes_has_one_network_for_each_root():
    names = [f"v{number}" for number in range(200)]
    tree = Network(names, [(names[(child - 1) // 3], names[child]) for child in range(1, 200)])
    assert undecided_arcs(tree, Constraints()) == set(tree.arcs)
    assert len(list(equivalent_networks(tree))) == 200


def test_a_huge_class_is_listed_lazily():
    complete = Network("ABCDEFGHIJKLMNO", combinations("ABCDEFGHIJKLMNO", 2))
    first = list(islice(equivalent_networks(complete), 100))
    assert first[0] == ()
    assert len(set(first)) == 100


def test_markov_blanket_is_what_cannot_be_separated_from_the_node():
    rng = random.Random(0)
    for _ in range(30):
        network, (*_, node, _, _) = random_network(rng, 7)
        graph = nx.DiGraph(network.arcs)
        graph.add_nodes_from(network.nodes)
        rest = set(network.nodes) - {node}
        needed = {
            other for other in rest if not nx.is_d_separator(graph, node, other, rest - {other})
        }
        assert set(markov_blanket(network, node)) == needed
