"""A wrong type given to a public name is refused in words, and does not end in a traceback."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import bnengine as bn

SLIPS = {
    "prior as in StructurePrior": lambda it: bn.learn(it.data, prior="koivisto"),
    "Constraints": lambda it: bn.learn(it.data, "bic"),
    "arcs as a list": lambda it: bn.Constraints(blacklist=3),
    "tiers as a list": lambda it: bn.Constraints(tiers=3),
    "each name as text": lambda it: bn.Constraints(no_parents=[["x"]]),
    "name as text": lambda it: bn.Constraints(max_parents={0: 1}),
    "nodes as a list": lambda it: bn.Network(3),
    "model string as text": lambda it: bn.Network.from_modelstring(None),
    "priors as a list": lambda it: bn.StructurePrior(arcs=3),
    "parents as a list": lambda it: bn.local_score(it.data, "y", 3),
    "a Network": lambda it: bn.fit_network(it.data, it.result),
    "result's .problem": lambda it: bn.assess(it.data, it.result.network),
    "fit_network": lambda it: bn.effects_table(it.result),
    "bootstrap": lambda it: bn.effects_table(it.fitted, support=3),
    "each step": lambda it: bn.effects_table(it.fitted, steps={"x": 10}),
    "an intervention": lambda it: it.fitted.simulate(5, do="x"),
    "whole number": lambda it: it.fitted.simulate(2.5),
}


@pytest.fixture(scope="module")
def study():
    x, noise = np.random.default_rng(0).normal(size=(2, 50))
    frame = pd.DataFrame({"x": x, "y": x + noise})
    result = bn.learn(frame)
    fitted = bn.fit_network(frame, result.network)
    return SimpleNamespace(data=bn.Dataset(frame), result=result, fitted=fitted)


@pytest.mark.parametrize("words", SLIPS)
def test_a_slip_is_refused(study, words):
    with pytest.raises(bn.InputError, match=words):
        SLIPS[words](study)


def test_none_is_no_rule():
    assert bn.Constraints(None, None, None, None) == bn.Constraints()


def test_a_result_knows_its_families(study):
    assert study.result.families == study.data.families
