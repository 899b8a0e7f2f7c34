import pytest

from bnengine import Network
from bnengine.graph.compare import compare

model = Network.from_modelstring


def test_each_arc_falls_in_one_group():
    found = compare(model("[A][C][B|A:C][D|A]"), model("[A][B|A][C|B][D|C]"))
    assert found.shared == (("A", "B"),)
    assert found.reversed == (("C", "B"),)
    assert found.extra == (("A", "D"),)
    assert found.missing == (("C", "D"),)
    assert found.edits == 3


@pytest.mark.parametrize(
    ("first", "second", "edits", "shd"),
    [
        ("[A][B|A][C|B]", "[C][B|C][A|B]", 2, 0),
        ("[A][B|A][C|B]", "[A][C][B|A:C]", 1, 2),
        ("[A][B][C|A:B][D|C]", "[A][B][C|A][D|C]", 1, 3),
        ("[A][B][C]", "[A][B|A][C|A:B]", 3, 3),
        ("[A][B|A]", "[B][A|B][C|A]", 2, 1),
    ],
)
def test_distance_is_between_equivalence_classes(first, second, edits, shd):
    for pair in ((first, second), (second, first)):
        found = compare(*map(model, pair))
        assert (found.edits, found.shd) == (edits, shd)
