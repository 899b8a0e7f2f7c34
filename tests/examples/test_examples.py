import pytest

import bnengine as bn
from bnengine.data.review.findings import review
from bnengine.examples import EXAMPLES
from bnengine.examples.cohort import HAZARD_RATIO
from bnengine.examples.herd import simulate_herd
from bnengine.inference.fit import fit_network
from bnengine.search.learn import solve


def prepared(name):
    example = EXAMPLES[name]
    return example.analysis.variables.dataset(example.table())


@pytest.mark.parametrize(
    ("name", "rows"), [("nhefs", 1629), ("rand", 5638), ("cohort", 2000), ("herd", 1000)]
)
def test_each_example_is_ready_to_learn_from(name, rows):
    data = prepared(name)
    assert (data.n_rows, data.set_aside) == (rows, {})
    assert EXAMPLES[name].analysis.constraints.names() == set(data.nodes)
    # The calves' diarrhoea is Poisson given its parents and the farm, but not on its own.
    assert [finding.columns for finding in review(data)] == [("diarrhoea",)] * (name == "herd")


@pytest.mark.parametrize("name", ["cohort", "herd"])
def test_a_simulated_study_says_so_and_gives_back_its_network(name):
    example = EXAMPLES[name]
    assert "simulated" in example.title
    assert bn.learn(prepared(name), example.analysis.constraints).network == example.truth


def test_chemotherapy_looks_useless_until_it_is_adjusted():
    cohort = EXAMPLES["cohort"]
    fitted, (question,) = fit_network(prepared("cohort"), cohort.truth), cohort.analysis.questions
    answer = bn.total_effect(
        fitted, question.exposure, question.outcome, constraints=cohort.analysis.constraints
    )
    ratios = answer.comparison.query("measure == 'hazard ratio'").set_index("model")
    assert ratios["lower"]["adjusted"] < HAZARD_RATIO < ratios["upper"]["adjusted"] < 1
    assert ratios["effect"]["crude"] > 1


def test_simulated_use_of_care_stays_near_the_real():
    rand, data = EXAMPLES["rand"], prepared("rand")
    result = solve(rand.analysis.problem(data), rand.analysis.search)
    simulated = fit_network(data, result.network).simulate(50_000)
    for node in "doctor_visits", "other_visits", "admissions":
        assert simulated[node].mean() == pytest.approx(data.table[node].mean(), rel=0.15)


def test_the_herd_depends_on_its_seed_alone():
    assert simulate_herd(5).equals(simulate_herd(5))
    assert not simulate_herd(5).equals(simulate_herd(6))
