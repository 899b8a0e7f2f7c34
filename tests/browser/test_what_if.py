"""The panel of the offline report, and that its script answers as Python does."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import bnengine as bn
from bnengine.inference.prediction.description import from_data
from bnengine.share.questioning.what_if import panel_page
from tests.independence import studies
from tests.inference.prediction.networks import CATEGORICAL, field_study, made_up, two_groups

_ASK = """([given, set]) => {
    try {
        const { predictor } = document.querySelector(".bn-what-if").whatIf;
        const { found, cautions } = predictor.whatIf(Object.entries(given), Object.entries(set));
        const own = predictor.nodes.map((node) => found.get(node));
        const limits = own.flatMap((one) => one.limits);
        return [limits, own.flatMap((one) => one.quantiles ?? []), cautions];
    } catch (error) {
        return error.message;
    }
}"""


def case_control():
    return bn.fit_network(studies.case_control(np.random.default_rng(0), 800), studies.NETWORK)


# How to make the network, its questions as (given, do), and whether its estimates are exact.
CASES = {
    "regressions": (
        lambda: made_up(CATEGORICAL, 8)[1],
        [({"x1": "yes", "x6": "b"}, {}), ({"x4": "a"}, {"x3": "no"})],
        True,
    ),
    "tables": (
        lambda: made_up(CATEGORICAL, 8, score="bdeu")[1],
        [({"x6": "b"}, {"x3": "no"})],
        True,
    ),
    "many tables": (
        lambda: made_up(CATEGORICAL, 24, score="bic-cg")[1],
        [({"x06": "b", "x11": "no", "x20": "a"}, {"x03": "no"})],
        False,
    ),
    "linear": (
        lambda: made_up(("gaussian",), 10)[1],
        [({"x01": 2, "x05": -1.5, "x08": 1}, {"x02": 1}), ({"x01": 50}, {}), ({}, {"x03": 9})],
        True,
    ),
    "every family": (
        lambda: made_up(effect=0.4)[1],
        [
            ({"x9": "yes", "x3": 5, "x7": 0}, {"x2": "no"}),
            ({"x5": 7, "x6": 2, "x7": 1.5}, {"x8": "b"}),
        ],
        False,
    ),
    "field": (
        field_study,
        [({"cost": 20, "crp": 3}, {"smoker": "no"}), ({"ill": "yes"}, {"age": 70})],
        False,
    ),
    "groups": (two_groups, [({"y": 2.5}, {}), ({}, {"group": "b", "x": 1})], False),
    "case-control": (case_control, [({"c": "1"}, {}), ({"e": 4}, {"d": "3"})], False),
}


@pytest.fixture
def show(visit, tmp_path):
    faults = []

    def show(description):
        file = tmp_path / "what-if.html"
        file.write_text(panel_page(description), "utf-8")
        page = visit("about:blank", offline=True)
        page.on("request", lambda request: request.url == file.as_uri() or faults.append(request))
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(file.as_uri())
        return page

    yield show
    assert not faults


@pytest.mark.parametrize("name", CASES)
def test_the_browser_agrees_with_python(name, show):
    make, questions, exact = CASES[name]
    description = bn.describe_model(make())
    page, predictor = show(description), from_data(description)
    for given, do in [({}, {}), *questions]:
        theirs = page.evaluate(_ASK, [given, do])
        try:
            ours = predictor.what_if(given, do)
        except bn.InputError as refusal:
            assert theirs == str(refusal)
            continue
        limits, quantiles, cautions = theirs
        expected = ours.table[["estimate", "lower", "upper"]].to_numpy()
        widths = expected[:, [2]] - expected[:, [1]]
        errors = np.nan_to_num(np.abs(np.array(limits) - expected) / np.maximum(widths, 1e-6))
        assert errors.max() < 0.25  # Of the width of the interval.
        assert not exact or errors[:, 0].max() < 1e-6
        assert cautions == list(ours.notes[: -len(predictor.remarks(predictor.nodes)) or None])
        found, wanted = (
            np.reshape(quantiles, (-1, 5)),
            ours.quantiles["value"].to_numpy().reshape(-1, 5),
        )
        whole = (wanted % 1 == 0).all(axis=1)
        allowed = np.maximum(0.1 * (wanted[:, 4] - wanted[:, 0]), whole)
        assert (np.abs(found - wanted) <= allowed[:, None]).all()


def test_a_reader_sets_values_and_is_told_of_absurd_ones(show):
    fitted = two_groups()
    page = show(bn.describe_model(fitted))
    status, group = page.get_by_role("status"), page.locator("section").first
    page.get_by_label("Value of y").fill("2.5")
    page.keyboard.press("Enter")
    expect(status).to_have_text("y = 2.5 (seen).")
    expect(group).to_contain_text("was 60.")
    page.get_by_label("Whether y is seen or set").select_option("set")
    expect(group).not_to_contain_text("was")
    page.get_by_label("Whether y is seen or set").select_option("seen")
    page.get_by_label("Value of y").fill("900")
    page.keyboard.press("Enter")
    expect(status).to_contain_text("extremely unlikely")
    expect(group.locator(".rows")).to_be_hidden()
    page.get_by_role("button", name="Clear all").click()
    expect(status).to_contain_text("This is the baseline")
    expect(group.locator(".rows")).to_be_visible()


def test_names_stay_text(show):
    names = ["</script><img src=x>", "__proto__", "constructor"]
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.choice(["<b>x</b>", "<!--"], 200) for name in names})
    data = bn.Dataset(frame, dict.fromkeys(names, "binomial"))
    page = show(bn.describe_model(bn.fit_network(data, bn.Network(names, [names[:2], names[1:]]))))
    assert page.locator("h3").all_text_contents() == names
    page.get_by_label("Value of __proto__").select_option(label="<b>x</b>")
    expect(page.get_by_role("status")).to_have_text("__proto__ = <b>x</b> (seen).")
