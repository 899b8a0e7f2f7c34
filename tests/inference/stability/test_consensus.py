import numpy as np
import pytest

from bnengine.errors import InputError
from bnengine.inference.consensus import consensus, consensus_table
from bnengine.inference.stability.support import ArcSupport, arc_table
from bnengine.share.drawing.support import draw_consensus


def support(learned=(), **shares):
    """`AB=0.7` is the support of A → B."""
    matrix = np.zeros((4, 4))
    for (parent, child), share in shares.items():
        matrix["ABCD".index(child), "ABCD".index(parent)] = share
    return ArcSupport("rows", tuple("ABCD"), arc_table("ABCD", matrix), learned=learned)


def test_the_weakest_arc_of_a_cycle_goes_and_picture_and_table_agree():
    cyclic = support(AB=0.70, BC=0.65, CA=0.60, AD=0.2)
    agreed = consensus(cyclic, 0.5)
    assert agreed.network.modelstring == "[A][D][B|A][C|B]"
    assert agreed.dropped == (("C", "A"),)
    table = consensus_table(cyclic, agreed)
    assert list(table["parent"] + table["child"]) == ["AB", "BC", "CA", "AD"]
    assert list(table["consensus"].str[:4]) == ["kept", "kept", "drop", "belo"]
    drawn = {arc.arc: arc.style.label for arc in draw_consensus(cyclic, agreed, {}).arcs}
    assert drawn == {("A", "B"): "70%", ("B", "C"): "65%"}


def test_a_sure_link_survives_an_unsure_direction_unless_directions_count_separately():
    split = support(AB=0.35, BA=0.55)
    assert consensus(split, 0.8).network.arcs == (("B", "A"),)
    assert consensus(split, 0.8, by_direction=True).network.arcs == ()
    assert consensus(split, 0.1, by_direction=True) == (consensus(split, 0.8).network, ())


def test_a_draw_follows_the_learned_network_and_invents_no_collider():
    chain = (("A", "C"), ("C", "B"))
    drawn = support(chain, AC=0.5, CA=0.5, CB=0.48, BC=0.52)
    assert consensus(drawn).network.arcs == chain
    assert consensus(support(chain, AC=0.2, CA=0.8)).network.arcs == (("C", "A"),)


def test_the_threshold_is_inclusive_and_never_admits_an_arc_without_support():
    assert consensus(support(AB=0.7, BA=0.1), 0.8).network.arcs == (("A", "B"),)
    assert consensus(support(AB=0.1), 0).network.arcs == (("A", "B"),)
    with pytest.raises(InputError, match="from 0 to 1"):
        consensus(support(), 50)
