"""A drawn diagram and the checks of a run: what they change, and that they are saved."""

import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from bnengine.graph.diagram import Diagram
from bnengine.study import steps
from bnengine.study.study import Study
from tests.share.studies import reopened
from tests.study.test_project import assert_same

CONFOUNDED = Diagram((("u", "x"), ("u", "y")), unmeasured=("u",))


@pytest.fixture
def study():
    c, x, y = np.random.default_rng(0).normal(size=(3, 500))
    return Study.of(pd.DataFrame({"c": c, "x": c + x, "y": 2 * c + x + y}), "made-up.csv")


def effect(run):
    return bn.total_effect(steps.fitted(run, "auto"), "x", "y")


def test_a_learned_network_takes_over_an_unmeasured_cause(study):
    study.edit(constraints=bn.Constraints(tiers=[["c"], ["x"], ["y"]]))
    assert effect(first := study.learn()).adjusted_for == ("c",)
    study.edit(diagram=Diagram((("c", "y"),)))
    assert study.is_current(first)
    study.edit(diagram=CONFOUNDED)
    assert study.changes(first) == ["diagram"]
    for run in study.learn(), study.edit_network(study.run, "remove", ("c", "y")):
        assert effect(run).table["effect"].isna().all()
        assert 'Without "u"' in effect(run).notes[0]
        assert '"u" [latent]' in bn.write_network(run.result.network, "dagitty")


def test_a_column_that_is_marked_or_left_out_is_not_adjusted_for(study):
    arcs = ("c", "x"), ("c", "y"), ("x", "y")
    marked = study.add(Diagram(arcs, unmeasured=("c",)).over("cxy"))
    assert effect(marked).table["effect"].isna().all()
    assert Diagram(arcs).over("xy").unmeasured == ("c",)


def test_a_drawn_arc_gives_way_to_a_cycle():
    mediated = Diagram((("u", "y"), ("x", "u")), unmeasured=("u",))
    assert mediated.over("xy").arcs == (("x", "y"),)
    network, cyclic = mediated.around(bn.Network("xy", [("y", "x")]))
    assert (network.outer_arcs, cyclic) == ((("u", "y"),), [("x", "u")])
    with pytest.raises(bn.InputError, match="cycle"):
        mediated.changed(add=[("y", "x")])


def test_checks_are_saved_and_repeated_and_end_with_their_network(study):
    study.edit(diagram=CONFOUNDED)
    run = study.add(bn.Network("cxy", [("c", "x")]))
    study.second_method(run, 0.05, hidden=True)
    study.test_network(run)
    checks = study.cross_validate(run, "y", folds=3).checks
    assert checks.independences.missing_arcs[["parent", "child"]].to_numpy().tolist() == [
        ["c", "y"]
    ]

    assert reopened(study).run.checks.validation.calibration.empty
    study.set_masking(False)
    assert_same(reopened(study).run.checks, checks)
    assert reopened(study).analysis.diagram == CONFOUNDED
    assert_same(study.repeat(study.run, None).checks, checks)

    after = study.edit_network(study.run, "add", ("c", "y")).checks
    assert after.pattern and not after.independences and not after.validation
