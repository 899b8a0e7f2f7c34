import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from bnengine.data.profiling.recode import Recode
from bnengine.inference.diagnostics import MAX_POINTS, calibration, diagnostics, residuals
from bnengine.inference.effects import (
    LIMITS,
    UNADJUSTED,
    Step,
    effects_table,
    footnotes,
    format_interval,
    paper_table,
    sd_steps,
)
from bnengine.inference.stability.support import ArcSupport
from bnengine.study.analysis import Effects
from tests.inference import known
from tests.inference.known import TRUTH, fit_known, fit_star

FRAME = TRUTH.simulate(300)


def test_levels_are_spelled_out():
    table = paper_table(effects_table(fit_known(FRAME))).iloc[:, :4].to_numpy().tolist()
    assert ["smoker (yes vs no)", "age", "per 10 units", "odds ratio"] in table
    assert ["diet (vegan vs fish)", "smoker", "yes vs no", "relative risk ratio"] in table
    assert ["days", "diet", "meat vs fish", "count ratio"] in table
    assert len(table) == 10


def test_a_step_equals_a_fit_in_those_units():
    fitted, sd = fit_known(FRAME), FRAME["age"].std()
    for step, size, words in [
        (Step(10, "years"), 10, "per 10 years"),
        (sd_steps(fitted)["age"], sd, f"per SD ({sd:.3g})"),
    ]:
        stepped = effects_table(fitted, steps={"age": step})
        refitted = effects_table(fit_known(FRAME.assign(age=FRAME["age"] / size)))
        pd.testing.assert_frame_equal(stepped[LIMITS], refitted[LIMITS])
        assert set(stepped.query("parent == 'age'")["comparison"]) == {words}
        assert Effects.of(stepped) == Effects("auto", {"age": step, "visits": Step()})


def test_a_logged_parent_is_reported_per_doubling():
    effects = effects_table(fit_known(FRAME, recodes={"age": Recode(log=True)}))
    in_doublings = effects_table(
        fit_known(FRAME.assign(age=np.log2(FRAME["age"]))), steps={"age": Step()}
    )
    pd.testing.assert_frame_equal(effects[LIMITS], in_doublings[LIMITS])
    assert set(effects.query("parent == 'age'")["comparison"]) == {"per doubling"}


@pytest.mark.parametrize("steps", [{"age": Step(0)}, {"age": Step(np.nan)}, {"Age": Step(2)}])
def test_a_bad_step_is_refused(steps):
    with pytest.raises(bn.InputError, match="ge"):
        effects_table(fit_known(FRAME), steps=steps)


def test_support_stands_beside_each_arc():
    arcs = pd.DataFrame(
        [("age", "smoker", 0.6, 0.9), ("smoker", "age", 0.3, 0.9)],
        columns=["parent", "child", "support", "either_direction"],
    )
    effects = effects_table(fit_known(FRAME), ArcSupport("rows", known.NETWORK.nodes, arcs))
    assert paper_table(effects)["Support (either way)"][:2].tolist() == ["60% (90%)", "0% (0%)"]


def test_with_a_cluster_the_unadjusted_effects_stand_beside_and_no_name_leaks():
    frame = FRAME.assign(farm=[f"SECRET {row // 10}" for row in range(300)])
    effects = effects_table(fit_known(frame, group="farm"))
    plain = effects_table(fit_known(FRAME))
    assert effects[UNADJUSTED].to_numpy() == pytest.approx(plain[LIMITS].to_numpy())
    assert "Ignoring clusters" in paper_table(effects)
    assert "SECRET" not in effects.to_csv()


def test_footnotes_say_what_applies():
    x = np.repeat([0, 1], 5)
    separated = effects_table(fit_star(bn.Dataset(pd.DataFrame({"x": x, "y": x})), "y", ["x"]))
    assert paper_table(separated)["Note"].tolist() == ["Firth; separation"]
    assert "penalised profile" in " ".join(footnotes(separated))
    ordinary = " ".join(footnotes(effects_table(fit_known(FRAME))))
    assert "ignore its selection" in ordinary
    assert "Firth" not in ordinary


def test_a_network_without_arcs_has_an_empty_table():
    result = bn.learn(bn.Dataset(FRAME), bn.Constraints(max_parents=0))
    assert paper_table(effects_table(bn.fit_network(result.problem.data, result.network))).empty


@pytest.mark.parametrize(
    ("numbers", "ratio", "text"),
    [
        ((1.234, 1.011, 1.506), True, "1.23 (1.01 to 1.51)"),
        ((0.99663, 0.99476, 0.9985), True, "0.9966 (0.9948 to 0.9985)"),
        ((121, 4.213, 29_640.2), True, "121 (4.21 to 29,640)"),
        ((0.0321, 0.00025, 0.236), True, "0.032 (0.00025 to 0.24)"),
        ((-2.05, -9.72, 5.62), False, "−2.0 (−9.7 to 5.6)"),
        ((2e-9, 1e-9, 3e-9), False, "2.00e−09 (1.00e−09 to 3.00e−09)"),
        ((np.nan,) * 3, True, "not estimable"),
    ],
)
def test_rounding(numbers, ratio, text):
    assert format_interval(*numbers, ratio) == text


def test_overdispersion_is_named_and_the_negative_binomial_cures_it():
    frame = TRUTH.simulate(3000)
    right = diagnostics(fit_known(frame))
    assert right.loc[["visits", "days"], "dispersion"].tolist() == pytest.approx([1, 1], abs=0.1)
    assert set(right["remarks"]) == {""}
    data = bn.Dataset(frame, known.FAMILIES | {"days": "poisson"})
    wrong = diagnostics(bn.fit_network(data, known.NETWORK))
    assert "negative binomial" in wrong.loc["days", "remarks"]


def test_a_right_model_is_calibrated_and_has_standard_residuals():
    fitted = fit_known(TRUTH.simulate(5000))
    groups = calibration(fitted, "smoker")
    assert groups["rows"].tolist() == [500] * 10
    assert groups["predicted"].between(groups["lower"], groups["upper"]).sum() >= 8
    saturated = calibration(fitted, "diet")
    assert saturated["observed"].tolist() == pytest.approx(saturated["predicted"].tolist())
    points = residuals(fitted, "pressure")
    assert len(points) <= MAX_POINTS
    assert points["residual"].std() == pytest.approx(1, abs=0.08)
