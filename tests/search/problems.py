"""Small random problems, and their answers by brute force."""

import itertools
import zlib

import numpy as np
import pandas as pd

import bnengine as bn
from bnengine.inference.truth import random_truth
from bnengine.search.choices import Choices
from bnengine.search.result import SEARCHES
from tests import classic

ALL_SEARCHES = list(SEARCHES)
MIXED = ("gaussian", "binomial", "poisson", "multinomial")


def simulated(nodes, rows=300, families=MIXED, seed=0, arcs_per_node=1.5):
    """(frame, families, true network)"""
    density = min(2 * arcs_per_node / (nodes - 1), 1)
    truth = random_truth(nodes, density, families, seed=seed, max_parents=3)
    families = {node: model.family for node, model in truth.models.items()}
    return truth.simulate(rows, seed), families, truth.network


def dataset(nodes, **options):
    return classic.Dataset(*simulated(nodes, **options)[:2])


def noise(names, rows=200, seed=0):
    values = np.random.default_rng(seed).normal(size=(rows, len(names)))
    return pd.DataFrame(values, columns=list(names))


def arbitrary(node, parents, data, args):
    """A score with no structure for a search to lean on."""
    return zlib.crc32(repr((node, sorted(parents), args["seed"])).encode()) / 2**28


def random_constraints(nodes, rng):
    """Rules of every kind, which one hidden ordering satisfies."""
    order = rng.permutation(nodes).tolist()
    required = [arc for arc in itertools.combinations(order, 2) if rng.random() < 0.5 / len(nodes)]
    children = [child for _, child in required]
    others = [arc for arc in itertools.permutations(order, 2) if arc not in required]
    return bn.Constraints(
        blacklist=[arc for arc in others if rng.random() < 0.15],
        whitelist=required,
        tiers=[order[:2], order[-1:]] if rng.random() < 0.4 else [],
        no_parents=[node for node in order if node not in children and rng.random() < 0.1],
        max_parents={node: max(children.count(node), int(rng.integers(4))) for node in order[::2]},
        default_limit=max([3, *map(children.count, order)]),
    )


def keeps(arcs, rules):
    children = [child for _, child in arcs]
    return (
        set(rules.whitelist) <= set(arcs)
        and not any(rules.objection(arc) for arc in arcs)
        and all(
            rules.limit(node) is None or children.count(node) <= rules.limit(node)
            for node in children
        )
    )


def all_networks(nodes):
    pairs = list(itertools.combinations(nodes, 2))
    for ways in itertools.product((0, 1, -1), repeat=len(pairs)):
        try:
            yield bn.Network(
                nodes, [pair[::way] for pair, way in zip(pairs, ways, strict=True) if way]
            )
        except bn.InputError:
            continue


def random_choices(size, rng, sets=12):
    """Larger sets tend to score more, so that the best ones form many cycles."""
    children = np.repeat(np.arange(size, dtype=np.int32), sets)
    parents = np.full((len(children), 3), -1, np.int32)
    for row, child in enumerate(children):
        count = min(rng.integers(1, 4), size - 1) if row % sets else 0
        parents[row, :count] = np.sort(rng.choice(np.delete(np.arange(size), child), count, False))
    scores = (parents >= 0).sum(axis=1) ** 0.5 * rng.uniform(1, 10, len(children))
    return Choices.of(size, children, parents, scores)
