import json
from pathlib import Path

import numpy as np
import pytest

from tests.answers import held

HELD = json.loads(Path(__file__).with_name("held.json").read_text("utf-8"))


@pytest.fixture(scope="module", params=held.DESIGNS)
def case(request):
    return held.dataset(request.param), HELD[request.param]


@pytest.mark.parametrize("score", held.SCORES)
def test_scores_are_as_released(case, score):
    found, expected = held.scores(case[0], score), case[1]["scores"][score]
    assert (
        found is None if expected is None else found == pytest.approx(np.array(expected), abs=1e-7)
    )


@pytest.mark.parametrize("estimator", held.ESTIMATORS)
def test_coefficients_are_as_released(case, estimator):
    expected = np.array(case[1]["coefficients"][estimator], float)
    found = held.coefficients(case[0], estimator)
    # The released errors of a negative binomial were 1e-4 short of convergence.
    assert found == pytest.approx(expected, rel=2e-4, abs=1e-6, nan_ok=True)
