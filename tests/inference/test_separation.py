import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import bnengine as bn
from bnengine.data.column import Column
from bnengine.models.estimation.basis import Basis
from bnengine.models.estimation.separation import diverging
from tests.inference.known import fit_star


def verdict(y, *columns, levels=2):
    family = {0: "poisson", 2: "binomial"}.get(levels, "multinomial")
    response = Column(family, np.array(y, float), tuple("abcd"[:levels]))
    return diverging(response, Basis.of(np.column_stack([np.ones(len(y)), *columns]))).tolist()


def by_whole_programmes(y, design, levels):
    """Push each coefficient both ways, under the constraints of every row at once."""
    if levels:
        logits = np.eye(levels)[:, 1:]
        margins = [
            np.kron(logits[k] - c, x) for k, x in zip(y, design, strict=True) for c in logits
        ]
    else:
        margins = [*-design, *design[y > 0]]
    units = np.eye(len(margins[0]))
    reach = [
        [
            linprog(sign * unit, -np.array(margins), np.zeros(len(margins)), bounds=(-1, 1)).fun
            for unit in units
        ]
        for sign in (1, -1)
    ]
    return (np.min(reach, axis=0) < -1e-7).reshape(-1, design.shape[1]).tolist()


@pytest.mark.parametrize("levels", [0, 2, 3])
def test_agrees_with_a_programme_for_each_coefficient(levels):
    rng = np.random.default_rng(levels)
    found = []
    while len(found) < 25:
        n = rng.choice([8, 15, 150])
        columns = [rng.integers(4, size=n), np.arange(n) < 3]
        y = rng.integers(levels, size=n) if levels else rng.poisson(0.4, n)
        design = np.column_stack([np.ones(n), *columns])
        if len(set(y)) >= max(levels, 2) and np.linalg.matrix_rank(design) == 3:
            found.append(verdict(y, *columns, levels=levels))
            assert found[-1] == by_whole_programmes(y, design, levels)
    assert 3 < sum(map(np.any, found)) < 23


def test_one_row_of_overlap_among_many_is_not_separation():
    x = np.linspace(-1, 1, 20_000)
    y = x > 0
    assert verdict(y, x) == [[True, True]]
    y[[9_999, 10_000]] = True, False
    assert verdict(y, x) == [[False, False]]


def test_one_rare_level_among_many_rows_is_found():
    rng = np.random.default_rng(0)
    y, x, rare = rng.integers(2, size=20_000), rng.normal(size=20_000), np.arange(20_000) == 7
    assert verdict(y, x, rare) == [[False, False, True]]


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_units_do_not_matter(scale):
    x = (2000 + np.arange(8.0)) * scale
    assert verdict([0, 0, 0, 1, 0, 1, 1, 1], x) == [[False, False]]
    assert verdict([0, 0, 0, 0, 1, 1, 1, 1], x) == [[True, True]]


def test_a_group_without_events_has_a_finite_hazard_ratio_below_one():
    x = np.arange(60) % 2
    frame = pd.DataFrame({"x": x, "time": np.arange(1, 61), "y": np.arange(60) % 4 == 0})
    fitted = fit_star(bn.Dataset(frame, follow_up={"y": "time"}), "y", ["x"])
    row = fitted.coefficients.iloc[-1]
    assert (row["method"], 0 < row["effect"] < row["upper"] < 1) == ("Firth", True)
