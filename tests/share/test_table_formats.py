"""BIF, NET and XDSL, against pyAgrum's readers and writers."""

from itertools import pairwise, product
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyagrum
import pytest

import bnengine as bn
from bnengine.share.exchange.write import TABLE_FORMATS
from tests.inference.prediction.networks import CATEGORICAL, made_up
from tests.share.test_exchange import AWKWARD

formats = pytest.mark.parametrize("format", TABLE_FORMATS)


def opened(fitted, format, folder):
    path = folder / f"network.{format}"
    path.write_text(bn.write_network(fitted, format), "utf-8")
    return pyagrum.loadBN(str(path))


def test_xdsl_has_the_last_parent_change_fastest():
    """As GeNIe and pgmpy have it. pyAgrum 3.3 takes the other order, and so cannot judge."""
    fitted = made_up(CATEGORICAL, 8, score="bic-cg")[1]
    node = max(fitted.network.nodes, key=lambda name: len(fitted.network.parents(name)))
    table = ElementTree.fromstring(bn.write_network(fitted, "xdsl")).find(f"*/cpt[@id='{node}']")
    parents = table.findtext("parents").split()
    expected = [
        fitted.query(node, do=dict(zip(parents, levels, strict=True))).table["estimate"]
        for levels in product(*(fitted.data.columns[name].levels for name in parents))
    ]
    written = list(map(float, table.findtext("probabilities").split()))
    assert len(parents) > 1 and written == pytest.approx(np.ravel(expected))


@pytest.mark.parametrize("format", ["bif", "net"])
@pytest.mark.parametrize("score", ["auto", "bic-cg"])
def test_pyagrum_answers_as_we_do(format, score, tmp_path):
    fitted = made_up(CATEGORICAL, 8, score=score)[1]
    engine, given = (
        pyagrum.LazyPropagation(opened(fitted, format, tmp_path)),
        {"x1": "yes", "x6": "b"},
    )
    engine.setEvidence(given)
    for node, own in fitted.what_if(given).table.groupby("node"):
        assert engine.posterior(node).tolist() == pytest.approx(list(own["estimate"]), abs=1e-6)


@formats
def test_what_pyagrum_writes_is_read(format, tmp_path):
    path = tmp_path / f"theirs.{format}"
    pyagrum.saveBN(pyagrum.fastBN("A->B[3]->C<-D{x|y|z};A->C;E"), str(path))
    expected = bn.Network.from_modelstring("[A][B|A][C|A:B:D][D][E]")
    assert bn.read_network(path.read_bytes()) == expected


@formats
def test_awkward_names_open_elsewhere_and_come_back_whole(format, tmp_path):
    names = [*AWKWARD, "IL_6", "table", "node", "50%", "a//b", "/* x"]
    names = [name for name in names if name.isprintable() or format != "xdsl"]
    rng, levels = np.random.default_rng(0), ["<5", ">5", "5", "-5", 'é "x"', "table"]
    frame = pd.DataFrame({name: pd.Categorical(rng.choice(levels, 400)) for name in names})
    network = bn.Network(names, pairwise(names))
    fitted = bn.fit_network(bn.Dataset(frame, dict.fromkeys(names, "multinomial")), network)
    theirs = opened(fitted, format, tmp_path)
    assert (theirs.size(), theirs.sizeArcs()) == (len(names), len(names) - 1)
    assert {theirs.variable(node).domainSize() for node in theirs.nodes()} == {6}
    assert bn.read_network(bn.write_network(fitted, format)) == network


@pytest.mark.parametrize(
    "text",
    [
        '/* JavaBayes */ network "n" { property "a { b"; } variable "A" { } variable "B" { }\n'
        'probability ( "A" ) { table .5 .5; } probability ( "B" "A" ) { table .1 .9 .2 .8; }',
        "% Hugin\nclass Mine\n{\n inputs = ();\n node_size = (80 40);\n"
        ' discrete node A\n{ label = "Age }"; }\n'
        "continuous node B { } potential (A) { data = (1); } "
        "potential (B | A) { data = ( normal(0, 1) ); } } % class",
        '<smile><nodes><cpt id="A"/><noisymax id="B"><parents>A</parents></noisymax></nodes>'
        '<extensions><genie><node id="A"><name>Age in years</name></node>'
        "</genie></extensions></smile>",
    ],
)
def test_dialects(text):
    assert bn.read_network(text) == bn.Network("AB", [("A", "B")])


@formats
def test_a_file_that_is_cut_short_is_refused(format):
    text = bn.write_network(made_up(CATEGORICAL, 8)[1], format)
    for share in 0.2, 0.5, 0.9:
        with pytest.raises(bn.InputError, match=r"ends before|damaged"):
            bn.read_network(text[: int(share * len(text))])


def test_refusals():
    mixed = made_up()[1]
    with pytest.raises(bn.InputError, match=r'none for .*"x1"'):
        bn.write_network(mixed, "bif")
    with pytest.raises(bn.InputError, match="fit_network"):
        bn.write_network(mixed.network, "net")
    with pytest.raises(bn.InputError, match='"D" is a decision'):
        bn.read_network("net { } node A { } decision D { } potential (A | D) { }")
    assert bn.write_network(mixed, "modelstring") == mixed.network.modelstring
