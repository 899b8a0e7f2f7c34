import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bnengine as bn


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text("ab \\[]|:\nß", min_size=1), min_size=4, max_size=4, unique=True))
def test_any_names_survive_a_model_string(names):
    a, b, c, _ = names
    network = bn.Network(names, [(a, c), (b, c), (a, b)])
    assert bn.Network.from_modelstring(network.modelstring) == network


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "character 1"),
        ("[A][B|]", "character 4"),
        ("[A][A]", '"A" more than once'),
        ("[A|B]", '"B", not among the nodes'),
        ("[A|B][B|A]", '"A" → "B" → "A"'),
    ],
)
def test_a_broken_model_string_is_refused(text, message):
    with pytest.raises(bn.InputError, match=message):
        bn.Network.from_modelstring(text)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"blacklist": [("A", "B")], "whitelist": [("A", "B")]}, '"A" → "B" is required'),
        ({"whitelist": [("A", "B"), ("B", "C"), ("C", "A")]}, '"B" → "C" → "A" → "B"'),
        ({"whitelist": [("A", "A")]}, "cycle"),
        ({"whitelist": [("A", "C"), ("B", "C")], "max_parents": {"C": 1}}, '"A" and "B"'),
        ({"whitelist": [("A", "B")], "no_parents": ["B"]}, 'nothing causes "B"'),
        ({"whitelist": [("A", "B")], "tiers": [["B"], ["A"]]}, "earlier tier"),
        ({"tiers": [["A"], ["A", "B"]]}, "More than one tier"),
        ({"blacklist": ("AB", "CD")}, "pair"),
        ({"max_parents": -1}, "whole number"),
        ({"max_parents": 2.5}, "whole number"),
    ],
)
def test_contradictory_constraints_are_refused(rules, message):
    with pytest.raises(bn.InputError, match=message):
        bn.Constraints(**rules)


def test_the_space_follows_every_rule():
    rules = bn.Constraints([("A", "D")], [("B", "C")], [["A"], ["B", "C"]], ["E"], {"C": 1})
    allowed, required, limits, _ = rules.space("ABCDE")
    parents = ["".join(n for n, ok in zip("ABCDE", row, strict=True) if ok) for row in allowed]
    assert parents == ["DE", "ADE", "ABDE", "BCE", ""]
    assert required.nonzero() == (2, 1)
    assert limits.tolist() == [2, 3, 1, 3, 0]
    with pytest.raises(bn.InputError, match='name "E"'):
        rules.space("ABCD")
