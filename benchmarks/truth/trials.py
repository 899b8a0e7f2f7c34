"""Wrong links with default settings, in simulated studies as awkward as real ones."""

from collections.abc import Iterator

import numpy as np

from benchmarks.cases import TRIALS, by_default, trial
from benchmarks.harness import Row

_ROWS = (500, 2000, 10_000)
_MOST_WRONG = {
    "textbook": (2.3, 0.8, 0.5),
    "curved": (2.3, 0.8, 0.5),
    "skewed": (2.3, 0.8, 0.5),
    "survival": (2.3, 0.8, 0.5),
    "ordinal": (3.3, 1.2, 0.7),
    "missing": (3.3, 1.0, 0.7),
    "all": (3.8, 1.2, 1.0),
}
_SEEDS = range(10)


def rows() -> Iterator[Row]:
    if not TRIALS:
        return
    for kind, most in _MOST_WRONG.items():
        yield Row(
            f"Wrong links, {kind}, 500 / 2,000 / 10,000 rows",
            " / ".join(map(str, most)),
            " / ".join(_wrong_links(kind, size) for size in _ROWS),
        )
    yield Row("Wrong links, 60 variables, 1,000 rows", "4", _wrong_links("textbook", 1000, 60))


def _wrong_links(kind: str, size: int, nodes: int = 12) -> str:
    studies = (trial(kind, size, seed, nodes) for seed in _SEEDS)
    return f"{np.mean([sum(one.errors(by_default(one).network.arcs)) for one in studies]):.1f}"
