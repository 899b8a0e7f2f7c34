"""Made-up networks with known parameters, to see how well a method finds them again."""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from bnengine.arrays import Floats
from bnengine.data.column import Column
from bnengine.errors import InputError, require_choice, whole_number
from bnengine.families import FAMILIES
from bnengine.families.categorical import Binomial
from bnengine.graph.network import Arc, Network
from bnengine.inference.simulation.generator import Generator, Setting, draw_nodes, seeded
from bnengine.models.estimation.node_model import NodeModel

MAX_NODES = 1000
_PILOT_ROWS = 10_000
_WIDEST_LOG_COUNT = 2.0


class Preset(NamedTuple):
    """The `protective` arcs have negative effects, and the others positive ones."""

    families: Mapping[str, str]
    harmful: tuple[Arc, ...]
    protective: tuple[Arc, ...] = ()


PRESETS = {
    "Heart disease": Preset(
        {"age": "gaussian", "smoking": "binomial", "exercise": "binomial", "weight": "gaussian"}
        | {"pressure": "gaussian", "infarction": "binomial", "admissions": "poisson"},
        harmful=(
            *(("age", "pressure"), ("weight", "pressure"), ("pressure", "infarction")),
            *(("smoking", "infarction"), ("infarction", "admissions"), ("age", "admissions")),
        ),
        protective=(("age", "exercise"), ("exercise", "weight")),
    ),
    "Calf pneumonia": Preset(
        {"housing": "multinomial", "colostrum": "gaussian", "vaccinated": "binomial"}
        | {"diarrhoea": "binomial", "pneumonia": "binomial", "treatments": "poisson"}
        | {"growth": "gaussian"},
        harmful=(("housing", "pneumonia"), ("pneumonia", "treatments")),
        protective=(
            *(("colostrum", "diarrhoea"), ("colostrum", "pneumonia"), ("vaccinated", "pneumonia")),
            *(("pneumonia", "growth"), ("diarrhoea", "growth")),
        ),
    ),
    "Liver disease": Preset(
        {"age": "gaussian", "alcohol": "two_part", "weight": "gaussian", "coffee": "binomial"}
        | {"enzyme": "lognormal", "fibrosis": "ordinal", "died": "time_to_event"},
        harmful=(
            *(("alcohol", "enzyme"), ("weight", "enzyme"), ("enzyme", "fibrosis")),
            *(("fibrosis", "died"), ("age", "died")),
        ),
        protective=(("age", "alcohol"), ("coffee", "fibrosis")),
    ),
    "A chain and a collider": Preset(
        dict.fromkeys("ABCDE", "gaussian"), (("A", "B"), ("B", "C"), ("C", "E"), ("D", "E"))
    ),
}


def preset_truth(name: str, effect: float = 0.5) -> Generator:
    """One of `PRESETS`. The names are for teaching; the numbers come from no study."""
    require_choice("preset", name, PRESETS)
    families, harmful, protective = PRESETS[name]
    network = Network(families, harmful + protective)
    return _with_parameters(network, families, protective, effect, seeded(0))


def random_truth(
    nodes: int = 10,
    density: float = 0.2,
    families: Sequence[str] = ("gaussian", "binomial", "poisson"),
    effect: float = 0.5,
    seed: int = 0,
    max_parents: int | None = None,
) -> Generator:
    """A random network in which neither the names nor the columns betray the causal order.

    `density` is the share of the pairs of nodes that are joined, as far as `max_parents` allows.
    `families` are dealt out in turn. An arc changes its child's linear predictor by ½ to 1½ times
    `effect` for one standard deviation of the parent; less where a count would run away. A time to
    event has no children, and pairs that would give it one do not count.

    >>> len(random_truth(nodes=10, density=0.2).network.arcs)
    9
    """
    whole_number("The number of nodes", nodes, 2, MAX_NODES)
    if not 0 <= density <= 1:
        raise InputError(f"The density is a share from 0 to 1, not {density!r}.")
    if not families:
        raise InputError(f"Choose at least one family from {', '.join(FAMILIES)}.")
    for family in families:
        require_choice("family", family, FAMILIES)

    rng = seeded(seed)
    names = [f"x{number:0{len(str(nodes))}}" for number in range(1, nodes + 1)]
    pairs = list(combinations((names[position] for position in rng.permutation(nodes)), 2))
    dealt = {name: families[position % len(families)] for position, name in enumerate(names)}
    pairs = [pair for pair in pairs if not FAMILIES[dealt[pair[0]]].followed_up]
    room = dict.fromkeys(names, nodes if max_parents is None else max_parents)
    arcs: list[Arc] = []
    for position in rng.permutation(len(pairs)):
        parent, child = pairs[position]
        if room[child] > 0 and len(arcs) < round(density * len(pairs)):
            arcs.append((parent, child))
            room[child] -= 1
    # A count that raised another count's logarithm would have to be weak not to run away.
    counts = {name for name in names if FAMILIES[dealt[name]].count}
    protective = {arc for arc in arcs if rng.random() < 0.5 or counts.issuperset(arc)}
    return _with_parameters(Network(names, arcs), dealt, protective, effect, rng)


def _with_parameters(
    network: Network,
    families: Mapping[str, str],
    protective: Collection[Arc],
    effect: float,
    rng: np.random.Generator,
) -> Generator:
    """Scale each node to a pilot sample of its parents, so that nothing grows along a path."""
    if not 0 < effect <= 5:
        raise InputError(f"The effect size is above 0 and at most 5, not {effect!r}.")
    models: dict[str, NodeModel] = {}
    pilot: dict[str, Column] = {}
    for node in network.order():
        family, parents = families[node], network.parents(node)
        levels = _levels(family, rng)
        equations = len(FAMILIES[family].predictor_labels(levels))
        terms, slopes = np.empty((_PILOT_ROWS, 0)), np.empty((equations, 0))
        for parent in parents:
            design = pilot[parent].design()
            size = rng.uniform(0.5, 1.5) * (-effect if (parent, node) in protective else effect)
            terms = np.hstack([terms, design])
            slopes = np.hstack([slopes, size * _pattern(design, equations, rng)])
        if FAMILIES[family].count:
            highest = ((terms - terms.mean(axis=0)) @ slopes.T).max()
            slopes *= _WIDEST_LOG_COUNT / max(highest, _WIDEST_LOG_COUNT)
        centre, ancillary = FAMILIES[family].example(levels)
        coefficients = np.column_stack([centre - slopes @ terms.mean(axis=0), slopes])
        models[node] = NodeModel(family, levels, parents, coefficients, ancillary)
        pilot = draw_nodes(rng, {node: models[node]}, Setting(_PILOT_ROWS, pilot, {}, None))
        if FAMILIES[family].count:  # Stands in for the extremes of a much larger sample.
            pilot[node].values[rng.integers(_PILOT_ROWS)] = 3 * pilot[node].values.max()
    return Generator(network, models)


def _levels(family: str, rng: np.random.Generator) -> tuple[str, ...]:
    if not FAMILIES[family].categorical:
        return ()
    return ("no", "yes") if family == Binomial.name else tuple("abcde"[: rng.integers(3, 6)])


def _pattern(design: Floats, equations: int, rng: np.random.Generator) -> Floats:
    """Slopes that set levels apart, and give the strongest equation a standard deviation of 1."""
    by_equation = (rng.permutation(equations) + 1) / equations
    by_term = rng.permutation(design.shape[1]) + 1.0
    return np.outer(by_equation, by_term / ((design @ by_term).std() or 1.0))
