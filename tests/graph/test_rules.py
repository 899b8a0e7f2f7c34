import pytest

import bnengine as bn
from bnengine.graph import rules

TIERS = bn.Constraints(blacklist=[("a", "d")], tiers=[["a", "b"], ["c", "d"]])


def test_arcs_within_tiers_are_forbidden_and_allowed_again():
    shut = bn.forbid_within_tiers(TIERS)
    assert [shut.objection(arc) for arc in (("b", "a"), ("c", "d"), ("a", "c"))] == [
        "forbidden"
    ] * 2 + [None]
    half = bn.forbid_within_tiers(shut, [0], forbidden=False)
    assert [rules.forbidden_within(half, position) for position in (0, 1)] == [False, True]
    assert bn.forbid_within_tiers(shut, forbidden=False) == TIERS


def test_the_rule_follows_a_tiers_members():
    changed = rules.with_tier(bn.forbid_within_tiers(TIERS, [1]), "abcde", 1, ["c", "e"])
    assert changed.blacklist == (("a", "d"), ("c", "e"), ("e", "c"))


def test_refusals():
    with pytest.raises(bn.InputError, match="required, but also forbidden"):
        bn.forbid_within_tiers(rules.with_arcs(TIERS, "whitelist", [("a", "b")]))
    with pytest.raises(bn.InputError, match="no tier at position 2"):
        bn.forbid_within_tiers(TIERS, [2])


def test_no_limit_is_never_broken():
    assert rules.broken_rules(bn.Constraints(), bn.Network("ab", [("a", "b")])) == []
