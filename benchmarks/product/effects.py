"""Effects on simulated data of all five families, each fit from data that remember none."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.harness import Row, duration, seconds
from bnengine.inference.total_effect import total_effect
from tests.inference.known import TRUTH, fit_known


def rows() -> Iterator[Row]:
    for n in (300, 100_000):
        frame = TRUTH.simulate(n)
        fitted = fit_known(frame)
        farms = frame.assign(farm=np.arange(n) // 20)
        cases = {
            "Effects by maximum likelihood": partial(fit_known, frame),
            "Effects by Firth, with profile intervals": partial(fit_known, frame, "firth"),
            "Effects with clusters of 20": partial(fit_known, farms, group="farm"),
            "Total effect with its interval": partial(total_effect, fitted, "age", "pressure"),
            "Simulating one replicate": partial(fitted.replicate, np.random.default_rng(0)),
        }
        for case, work in cases.items():
            yield Row(f"{case}, 6 nodes, {n:,} rows", "", duration(seconds(work)))
