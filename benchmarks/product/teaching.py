"""The two experiments of the Teach page, at their default sizes."""

from collections.abc import Iterator

from benchmarks.harness import Row, duration, seconds
from bnengine.inference.recovery import compare_estimators, compare_scores


def rows() -> Iterator[Row]:
    yield Row(
        "Score comparison: 10 mixed nodes, 5 sizes to 10,000, 20 data sets, 6 scores",
        "about a minute",
        duration(seconds(compare_scores)),
    )
    yield Row(
        "Estimator comparison: 10 mixed nodes, 5 sizes to 10,000, 2 × 50 networks",
        "",
        duration(seconds(compare_estimators)),
    )
