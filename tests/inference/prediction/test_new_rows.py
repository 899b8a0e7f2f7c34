import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from tests.independence import studies
from tests.inference.prediction.networks import (
    CATEGORICAL,
    closed_form,
    enumerated,
    field_study,
    made_up,
)


def with_gaps(fitted, rows, share):
    frame = fitted.simulate(rows, seed=9)
    return frame.mask(np.random.default_rng(0).random(frame.shape) < share)


def known(row, node):
    return dict(row.drop(node).dropna())


@pytest.mark.parametrize("score", ["auto", "bdeu"])
def test_incomplete_categorical_rows_match_enumeration(score):
    fitted = made_up(CATEGORICAL, 6, score=score)[1]
    rows = with_gaps(fitted, 12, 0.3)
    for node in "x1", "x2", "x4":
        expected = [
            enumerated(fitted.generator.models, node, known(row, node))
            for _, row in rows.iterrows()
        ]
        assert fitted.predict(rows, node).to_numpy() == pytest.approx(np.array(expected), abs=1e-12)


def test_incomplete_gaussian_rows_match_the_closed_form():
    fitted = made_up(("gaussian",), 10, effect=1.5)[1]
    rows = with_gaps(fitted, 30, 0.4)
    for node in fitted.data.nodes[:4]:
        expected = [
            closed_form(fitted.models, node, known(row, node))[0] for _, row in rows.iterrows()
        ]
        assert list(fitted.predict(rows, node)["mean"]) == pytest.approx(expected, abs=1e-8)


def test_every_family_matches_its_query():
    fitted = made_up(effect=0.4)[1]
    rows = with_gaps(fitted, 4, 0.3).drop(columns=["x9", "x9_time"])
    for node in fitted.data.nodes:
        predicted = fitted.predict(rows, node)
        for at, row in rows.iterrows():
            answer = fitted.query(node, dict(row.drop(node, errors="ignore").dropna()))
            spread = np.ptp(answer.quantiles["value"]) if len(answer.quantiles) else 1
            assert list(predicted) == list(answer.table["level"])
            assert list(predicted.loc[at]) == pytest.approx(
                list(answer.table["estimate"]), abs=0.015 * spread
            )


def test_a_follow_up_tells_of_its_causes():
    rng = np.random.default_rng(0)
    fitted = bn.fit_network(studies.survival(rng, 3000), studies.NETWORK)
    new = studies.survival(rng, 3000).table
    with_it, without = (
        fitted.predict(new[names], "b")["mean"] for names in (["c", "t", "d"], ["d"])
    )
    assert np.polyfit(with_it, new["b"], 1)[0] == pytest.approx(1, abs=0.1)
    assert (with_it - new["b"]).var() < 0.9 * (without - new["b"]).var()
    assert (fitted.predict(new, "c", at=0.2) < fitted.predict(new, "c", at=0.6)).all(axis=None)
    with pytest.raises(bn.InputError, match='"dead" in row 1'):
        fitted.predict(new.assign(c="dead"), "b")


def test_a_count_is_predicted_for_the_rows_person_time():
    rows = pd.DataFrame({"ill": "yes", "site": "Aby", "days": [5, 10]}, index=["p", "q"])
    found = field_study().predict(rows, "visits")
    assert found.at["q", "mean"] == pytest.approx(2 * found.at["p", "mean"])
    assert '"age"' in found.attrs["notes"][-1]


@pytest.fixture(scope="module")
def recoded():
    rng = np.random.default_rng(0)
    born = pd.Timestamp("1950-01-01") + pd.to_timedelta(rng.integers(15000, size=600), "D")
    lead = rng.lognormal(2, 0.7, 600).round(1)
    frame = pd.DataFrame(
        {
            "born": born.strftime("%d/%m/%Y"),
            "seen": "25/06/2020",
            "lead": np.where(lead < 4, "<4", lead.astype(str)),
            "smoking": rng.choice(["never", "former", "current", "9"], 600),
            "weight": rng.normal(75, 12, 600).round(),
            "pets": rng.choice(["cat;dog", "cat", "dog;fish", "fish"], 600),
            "y": np.log(lead) + (born.year - 1970) ** 2 / 100 + rng.normal(size=600),
        }
    )
    data = bn.Dataset(
        frame,
        {"lead": "lognormal", "y": "gaussian", "age": "gaussian"},
        ["born", "seen", "pets"],
        recodes={
            "smoking": bn.Recode(missing=[9], merge={"former": "ever", "current": "ever"}),
            "weight": bn.Recode(cuts=[70, 85]),
        },
        derived={"age": bn.Derived.time("born", "seen"), "dog": bn.Derived.choice("pets", "dog")},
    )
    return bn.fit_network(data, bn.Network(data.nodes, [(n, "y") for n in data.nodes if n != "y"]))


def test_single_rows_are_read_as_they_were_in_the_study(recoded):
    data, rows = recoded.data, np.flatnonzero(recoded.data.complete)[:25]
    expected = recoded.fits["y"].predict(data.take(rows))[:, 0]
    found = [recoded.predict(data.table.iloc[[row]], "y")["mean"].item() for row in rows]
    assert found == pytest.approx(expected)


def test_empty_tables_and_empty_columns(recoded):
    table = recoded.data.table
    assert recoded.predict(table[:0], "y").shape == (0, 1)
    empty = pd.DataFrame({name: [None] for name in table})
    baseline = recoded.query("y").table["estimate"].item()
    assert recoded.predict(empty, "y")["mean"].item() == pytest.approx(baseline, abs=0.05)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda t: t.assign(smoking=["never", "pipe"]), '"smoking" is "pipe" in row 2.*"ever"'),
        (lambda t: t.assign(lead=[3, 0]), "above zero, but row 2 is 0"),
        (lambda t: t.assign(weight=["70", "heavy"]), 'row 2 is "heavy"'),
        (
            lambda t: t.rename(columns={"weight": "Weight "}),
            'no column "weight", but they have "Weight "',
        ),
        (lambda t: t[["y"]], "none of the columns"),
        (lambda t: t.to_dict(), "DataFrame"),
    ],
)
def test_faulty_rows_are_refused(recoded, change, words):
    with pytest.raises(bn.InputError, match=words):
        recoded.predict(change(recoded.data.table[:2]), "y")
