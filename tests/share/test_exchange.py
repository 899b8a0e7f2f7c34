import random
from itertools import pairwise

import networkx as nx
import pygraphviz
import pytest

from bnengine import InputError, Network
from bnengine.share.exchange.read import AmbiguousMatrixError, read_network
from bnengine.share.exchange.write import FORMATS, write_network

AWKWARD = [
    *["blood pressure", "A&E visits", "IL-6", "Größe", "a:b", "x|y", "n" * 60, "=1+1", "'=2"],
    *['say "no"', "back\\", "[x]", "a,b;c", "a -> b", "</script>", "{}", "0", "1", "-1", "dag"],
    *["parent", "child", "two\nlines", " padded ", "体重", "@home", "tab\tbed", "NA"],
]
IMPORTABLE = [name for name in FORMATS if name != "dot"]
FORK = Network("ABC", [("A", "B"), ("A", "C")])


def random_network(rng):
    nodes = rng.sample(AWKWARD, rng.randint(1, 7))
    pairs = [(a, b) for i, a in enumerate(nodes) for b in nodes[i + 1 :]]
    return Network(rng.sample(nodes, len(nodes)), [arc for arc in pairs if rng.random() < 0.3])


@pytest.mark.parametrize("format", IMPORTABLE)
def test_awkward_names_and_lone_nodes_survive_a_round_trip(format):
    rng = random.Random(0)
    for _ in range(300):
        network = random_network(rng)
        text = write_network(network, format)
        assert read_network(text) == network
        assert read_network(text.encode()) == network


def test_other_programs_read_what_is_written():
    network = Network(AWKWARD[:10], pairwise(AWKWARD[:9]))
    for graph in (
        nx.parse_graphml(write_network(network, "graphml")),
        pygraphviz.AGraph(string=write_network(network, "dot")),
    ):
        assert Network(map(str, graph.nodes()), [map(str, e) for e in graph.edges()]) == network


def test_matrices_say_which_axis_is_the_parent():
    network = Network("AB", [("A", "B")])
    assert write_network(network, "matrix") == '"parent \\ child","A","B"\n"A",0,1\n"B",0,0\n'
    assert write_network(network, "abn") == '"child \\ parent","A","B"\n"A",0,0\n"B",1,0\n'


@pytest.mark.parametrize(
    "text",
    [
        'dag {\nbb="0,0,1,1"\nA [exposure,pos="0.1,0.2"]\nB [outcome]\nA -> B [pos="1,1"]\nA->C\n}',
        "g <- dagitty('dag{ B <- A -> C }')",
        "dag { A -> {B C} }",
        '[1] "[A][B|A][C|A]"',
        "A -> B\r\nA → C\r\n",
        "A -> B; A -> C",
        "A,B\nA, C\n",
        '"","from","to"\n"1","A","B"\n"2","A","C"\n',
        '     from to \n[1,] "A"  "B"\n[2,] "A"  "C"\n',
        "Child;Parent;support\nB;A;0,9\nC;A;0,7\n\n",
        "parent\tchild\nA\tB\nA\tC\n".encode("utf-16"),
        "\ufeffparent,child\nA,B\nA,C\n".encode(),
        "\n".join(nx.generate_graphml(nx.DiGraph(FORK.arcs))),
        '<graphml><key id="k" attr.name="name"/><graph edgedefault="directed">'
        + "".join(f'<node id="n{i}"><data key="k">{n}</data></node>' for i, n in enumerate("ABC"))
        + '<edge source="n0" target="n1"/><edge source="n0" target="n2"/></graph></graphml>',
    ],
)
def test_networks_as_people_save_them(text):
    assert read_network(text) == FORK


@pytest.mark.parametrize(
    "text",
    ['"","C","A","B"\n"B",0,0,0\n"A",1,0,1\n"C",0,0,0\n', "  A B C\nA 0 1 1\nB 0 0 0\nC 0 0 0"],
)
def test_a_bare_matrix_is_matched_by_name_and_never_guessed(text):
    with pytest.raises(AmbiguousMatrixError, match="rows are parents"):
        read_network(text, "dag.csv")
    assert read_network(text, matrix_rows="parents") == FORK
    assert read_network(text, matrix_rows="children").arcs == (("B", "A"), ("C", "A"))


def test_names_are_matched_to_the_nodes():
    assert read_network("A ,B", nodes="CBA").nodes == ("C", "B", "A")
    with pytest.raises(InputError, match='has "X" and "Y", but'):
        read_network("A -> X -> Y", nodes="ABC")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "empty"),
        ("A -> B -> A", "cycle"),
        ("dag { A <-> B }", "no single direction"),
        ("pdag { A -- B }", "no single direction"),
        ("dag { A -> B", "closing"),
        ("dag " + "{" * 5000, "where a name should be"),
        ("digraph { A -> B }", "DOT"),
        ("[A][B|Z]", '"Z"'),
        (",A,B\nA,0,1\nZ,0,0", '"B" and "Z" on one axis'),
        (",A,B\nA,0,0.4\nB,0,0", 'row "A"'),
        ("age,sex,weight\n31,f,60", "No network was recognised"),
        ('<!DOCTYPE g [<!ENTITY a "b">]><graphml/>', "entities"),
        ("<graphml><graph>", "damaged"),
        ("\n".join(nx.generate_graphml(nx.Graph(FORK.arcs))), "without a direction"),
        (bytes(range(256)) * 4, "not a text file"),
        ("x" * 5_000_001, "too large"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        read_network(text)


@pytest.mark.parametrize("format", IMPORTABLE)
def test_damaged_text_is_read_or_refused(format):
    rng = random.Random(1)
    refused = 0
    for _ in range(1000):
        text = write_network(random_network(rng), format)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(text) + 1)
            scrap = rng.choice(["", "", *'"\\{}[]|:,;<>=-\n\r\0 01', "->", text[:at]])
            text = text[:at] + scrap + text[at + rng.choice([0, 1, 5, 500]) :]
        try:
            network = read_network(text, matrix_rows="parents")
        except InputError:
            refused += 1
        else:
            assert read_network(write_network(network, "dagitty")) == network
    assert 0 < refused < 1000


@pytest.mark.parametrize(
    "text",
    [
        "dag G { A -> B; C }",
        "Graph Nodes:\nA;B;C\n\nGraph Edges:\n1. A --> B\n\nGraph Attributes:\nScore: -1.5\n",
        "A --> B\nC",
        "A,B,C\n0,1,0\n0,0,0\n0,0,0\n",
    ],
)
def test_named_graphs_tetrad_and_a_matrix_without_row_names(text):
    assert read_network(text, matrix_rows="parents") == Network("ABC", [("A", "B")])


@pytest.mark.parametrize(
    "text", ["Graph Nodes:\nA;B\n\nGraph Edges:\n1. A o-> B\n", "A <-> B", "graf { A -> B }"]
)
def test_an_edge_that_is_not_understood_makes_no_node(text):
    with pytest.raises(InputError, match=r"no single direction|cannot be read"):
        read_network(text)


def test_unmeasured_and_selection_nodes_need_no_column_and_are_written_back():
    text = 'dag { U [latent,pos="1,2"] M [latent] S [selected] U -> X -> M -> Y <- U  X -> S }'
    network = read_network(text, nodes=["X", "Y"])
    assert (network.nodes, network.arcs) == (("X", "Y"), (("X", "Y"),))
    assert (network.unmeasured, network.selected) == (("M", "U"), ("S",))
    assert read_network(write_network(network, "dagitty"), nodes=["X", "Y"]) == network
    assert read_network(write_network(read_network(text), "dagitty")) == read_network(text)
    assert network.changed(remove=network.arcs).outer_arcs == network.outer_arcs
