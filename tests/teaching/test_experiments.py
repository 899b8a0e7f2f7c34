"""The experiments count correctly, and their conclusions follow their tables."""

import pandas as pd
import pytest

import bnengine as bn
from bnengine.inference.recovery import SCORES, compare_estimators, compare_scores
from bnengine.inference.truth import random_truth
from bnengine.teaching.conclusions import on_estimators, on_scores


def test_likelihood_takes_every_arc_and_bic_finds_the_true_ones():
    truth = random_truth(5, 0.4, ["gaussian"])
    table = compare_scores(truth, sizes=[30, 5000], datasets=3)
    assert len(table) == len(SCORES) * 2 * 3
    assert set(table["true_positives"] + table["false_negatives"]) == {4}
    assert set(table.query("score == 'loglik'")["false_positives"]) == {6}
    assert set(table.query("score == 'bic' and rows == 5000")["shd"]) == {0}
    assert table.equals(compare_scores(truth, sizes=[30, 5000], datasets=3))


def test_both_estimators_err_alike_and_by_the_root_of_the_sample_size():
    table = compare_estimators(sizes=[100, 2500], networks=6, nodes=4, families=["gaussian"])
    errors = table.groupby(["estimator", "rows"])["error"].mean()
    assert errors["bayes"].to_numpy() == pytest.approx(errors["ml"].to_numpy(), rel=0.02)
    assert errors["ml", 100] / errors["ml", 2500] == pytest.approx(5, rel=0.35)


def test_estimators_are_compared_on_the_classic_families():
    with pytest.raises(bn.InputError, match="two_part"):
        compare_estimators(families=["two_part"])


def test_an_experiment_needs_a_repetition():
    with pytest.raises(bn.InputError):
        compare_scores(datasets=0)


def test_the_conclusion_on_scores_follows_the_table():
    table = pd.DataFrame(
        [
            *(("bic", 100, 1, 2), ("bic", 100, 0, 2), ("aic", 100, 2, 0), ("mdl", 100, 0, 4)),
            *(("bic", 1000, 0, 0), ("aic", 1000, 3, 0), ("mdl", 1000, 0, 0)),
        ],
        columns=["score", "rows", "false_positives", "false_negatives"],
    )
    small, large, lasting = on_scores(table)
    assert "by AIC (2 on average), and the most by MDL (4)" in small
    assert "by BIC and MDL (0 on average), and the most by AIC (3)" in large
    assert lasting.endswith("1,000 rows do not remove: AIC (3).")
    assert on_scores(table.query("score == 'bic' and rows == 1000")) == [
        "With 1,000 rows, every score makes 0 errors on average."
    ]


@pytest.mark.parametrize(
    ("ml", "words"),
    [
        (0.404, "equally good: their errors differ by 1.0% at most"),
        (0.6, "100 rows and 80% of pairs joined, where the maximum-likelihood error is 50% larger"),
        (0.2, "the Bayesian error is 100% larger"),
    ],
)
def test_the_conclusion_on_estimators_follows_the_table(ml, words):
    table = pd.DataFrame(
        [("bayes", 100, 0.4), ("ml", 100, ml), ("bayes", 400, 0.3), ("ml", 400, 0.3)],
        columns=["estimator", "rows", "error"],
    )
    verdict, trend = on_estimators(table.assign(density=0.8))
    assert words in verdict
    assert trend.endswith(
        f"to 0.3. By the square root of the sample size it would go to {(0.4 + ml) / 4:.2g}."
    )
