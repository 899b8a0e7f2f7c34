"""The Bayesian score and random intercepts, against BIC and the baseline."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import bnengine as bn
from benchmarks.harness import Row, baseline_seconds, duration, seconds
from tests import classic, reference


def _learning(frame: pd.DataFrame, max_parents: int, score: str, **design: Any) -> float:
    def learn() -> None:
        bn.learn(
            classic.Dataset(frame, **design),
            bn.Constraints(max_parents=max_parents),
            score,
            "exact",
        )

    learn()  # Compiles what this score needs.
    return seconds(learn)


def _clinics(n_rows: int, n_clinics: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    clinic = rng.integers(n_clinics, size=n_rows)
    effects = rng.normal(0, 0.5, (4, n_clinics))[:, clinic]
    age = effects[0] + rng.normal(size=n_rows)
    smokes = effects[1] + 0.5 * age + rng.logistic(size=n_rows) > 0
    visits = rng.poisson(np.exp(effects[2] + 0.3 * smokes))
    ill = effects[3] + 0.2 * visits - age + rng.logistic(size=n_rows) > 1
    return pd.DataFrame(
        {"age": age, "smokes": smokes, "visits": visits, "ill": ill, "clinic": clinic}
    )


def rows() -> Iterator[Row]:
    if reference.FOLDER:
        entries = reference.cases("datasets")
        bic, bayes = (
            _learning(reference.frame("ex1"), 4, score, families=entries["ex1"]["families"])
            for score in ("bic", "bayes")
        )
        measured = f"{bayes / bic:.2f} times `bic` ({duration(bayes)})"
        yield Row("ex1, 4 parents, `bayes`", "at most twice `bic`", measured)

        design = {"families": entries["adg"]["families"], "group": "farm"}
        farms = _learning(reference.frame("adg"), 2, "bic", **design)
        baseline = baseline_seconds(reference.dataset("adg"), 4)
        yield Row(
            "adg, 2 parents, random intercept for farm",
            "at most 0.25 of the baseline for plain adg",
            f"{farms / baseline:.3f} ({duration(farms)})",
        )

    design = {"families": {"visits": "poisson"}, "group": "clinic"}
    small, large = (_learning(_clinics(n, n // 50), 3, "bic", **design) for n in (10_000, 100_000))
    yield Row(
        "4 variables, 100,000 rows in 2,000 clusters",
        "about 10 times a tenth of the rows",
        f"{large / small:.1f} times ({duration(large)})",
    )
