"""Seeded networks to draw."""

import random

from bnengine import Network
from bnengine.families import FAMILIES

AWKWARD = [
    "blood pressure",
    "A&E visits",
    "IL-6",
    "Größe",
    "a:b",
    "x|y",
    "Number of cigarettes smoked per day in the year before entry",
    "</script><img src=x onerror=alert(1)>",
    "<b>href</b>",
    '&amp; \\N "q"',
    "![x](y.png) *a*",
    "{{ 7 * 7 }}",
    "<!--<script>",
]


def random_network(names, seed=0):
    """A network and its families. `names` may be a number of nodes."""
    rng = random.Random(seed)
    if isinstance(names, int):
        names = [f"v{number}" + " name" * rng.choice([0, 0, 1, 2, 9]) for number in range(names)]
    arcs = [
        (parent, child)
        for at, child in enumerate(names)
        for parent in rng.sample(names[:at], min(at, rng.choice([0, 1, 1, 2, 3, 4])))
    ]
    return Network(names, arcs), {name: rng.choice(list(FAMILIES)) for name in names}
