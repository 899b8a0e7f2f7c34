import pytest

from bnengine import Constraints, InputError, Network
from bnengine.graph.edits import edited, nodes_at_limit, ruled

AB, BA = ("A", "B"), ("B", "A")
TRIANGLE = Network.from_modelstring("[A][B|A][C|A:B][D]")


@pytest.mark.parametrize(
    ("move", "arc", "expected"),
    [
        ("add", ("C", "D"), "[A][B|A][C|A:B][D|C]"),
        ("remove", AB, "[A][B][C|A:B][D]"),
        ("reverse", AB, "[B][A|B][C|A:B][D]"),
    ],
)
def test_moves(move, arc, expected):
    assert edited(TRIANGLE, move, arc) == Network.from_modelstring(expected)


@pytest.mark.parametrize(
    ("move", "arc", "message"),
    [
        ("reverse", ("A", "C"), 'cycle: "A" → "B" → "C" → "A"'),
        ("add", BA, "cycle"),
        ("add", AB, "already"),
        ("add", ("D", "D"), "two different"),
        ("remove", BA, "no arc"),
    ],
)
def test_impossible_moves_are_refused(move, arc, message):
    with pytest.raises(InputError, match=message):
        edited(TRIANGLE, move, arc)


@pytest.mark.parametrize(
    ("rule", "blacklist", "whitelist"),
    [
        ("forbid", [AB], []),
        ("forbid both ways", [AB, BA], []),
        ("require", [], [AB]),
        ("release", [], []),
        ("reverse", [], [BA]),
    ],
)
def test_a_rule_replaces_the_requirement_of_its_arc_and_nothing_else(rule, blacklist, whitelist):
    def rules(blacklist, whitelist):
        return Constraints(
            [("C", "A"), *blacklist], [("C", "D"), *whitelist], (), ["C"], {"B": 2}, default_limit=3
        )

    assert ruled(rules([], [AB]), rule, AB) == rules(blacklist, whitelist)


def test_a_reversal_does_not_override_other_rules():
    with pytest.raises(InputError, match="earlier tier"):
        ruled(Constraints(tiers=[["A"], ["B"]]), "reverse", AB)


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ({"max_parents": 2}, ["C"]),
        ({"max_parents": {"A": 0, "B": 1, "dormant": 1}}, ["B"]),
        ({"max_parents": 2, "blacklist": [("D", "C")]}, []),
        ({}, []),
    ],
)
def test_a_node_is_at_the_limit_only_if_the_limit_is_what_stops_it(rules, expected):
    assert nodes_at_limit(TRIANGLE, Constraints(**rules)) == expected
