"""Every score with every family and study design: each either counts or is refused."""

import re
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import bnengine as bn
from bnengine.scores import builtin
from bnengine.scores.registry import all_scores
from tests import classic

FAMILIES = ["gaussian", "binomial", "poisson", "multinomial", "negative_binomial"]
COUNTS = ["poisson", "negative_binomial"]
PARTS = {
    "weights": {"weights": "weight"},
    "frequencies": {"frequencies": "frequency"},
    "adjust for a category": {"adjust": ["season"]},
    "adjust for a number": {"adjust": ["age"]},
    "cluster": {"group": "farm"},
    "person-time": {"person_time": {"a": "days", "b": "days"}},
}
SCORES = {
    name: score
    for name, score in all_scores().items()
    if type(score).__module__.startswith(builtin.__name__)
} | {"custom": bn.CustomScore(lambda node, parents, data, _: bn.local_score(data, node, parents))}
NETWORK = bn.Network.from_modelstring("[a][b|a]")


@cache
def table(first, second):
    rng, n = np.random.default_rng(0), 200
    frame = pd.DataFrame(
        {
            "weight": rng.uniform(0.2, 3, n),
            "frequency": rng.integers(0, 4, n),
            "season": rng.choice(["dry", "wet"], n),
            "age": rng.normal(size=n),
            "farm": rng.integers(8, size=n),
            "days": rng.uniform(1, 3, n),
        }
    )
    eta = 0.4 * frame["age"] + 1.2 * (frame["season"] == "wet") + (frame["farm"] - 3.5) / 3
    for node, family in ("a", first), ("b", second):
        latent, levels = eta + rng.normal(size=n), {"binomial": 2, "multinomial": 3}.get(family)
        frame[node] = rng.poisson(np.exp(latent)) if family in COUNTS else latent
        if levels:
            frame[node] = pd.qcut(latent, levels, labels=[*"xyz"[:levels]]).astype(str)
    return frame


def build(frame, families, parts):
    design = {}
    for part in parts:
        for name, value in PARTS[part].items():
            design[name] = design.get(name, []) + value if name == "adjust" else value
    used = {"a", "b", *design.get("adjust", []), *design.get("person_time", {}).values()}
    used |= {value for value in design.values() if isinstance(value, str)}
    return classic.Dataset(frame[sorted(used)], dict(zip("ab", families, strict=True)), **design)


@cache
def dataset(families, parts):
    return build(table(*families), families, parts)


def scores(data, name):
    return bn.score_network(data, NETWORK, SCORES[name])["score"].to_numpy()


def designs(families, most):
    parts = [part for part in PARTS if part != "person-time" or families[0] in COUNTS]
    return [chosen for size in range(most + 1) for chosen in combinations(parts, size)]


def promised(name, families, parts):
    """The combinations that must work."""
    if name in ("loglik", "aic", "bic", "mdl", "formula"):
        return True
    if name == "bayes":
        return "cluster" not in parts or set(families) <= {"gaussian", "binomial", "poisson"}
    if name.endswith("firth"):
        return "cluster" not in parts
    if name == "custom":
        return set(parts) <= {"frequencies"}
    covered = {"bge": ["gaussian"]}.get(name, ["binomial", "multinomial"])
    covered += ["gaussian"] * ("-" in name)
    return set(families) <= set(covered) and set(parts) <= {"weights", "frequencies"}


KINDS = [*((family, family) for family in FAMILIES), ("multinomial", "gaussian")]


@pytest.mark.parametrize("name", SCORES)
@pytest.mark.parametrize("families", KINDS, ids="-".join)
def test_no_part_of_a_design_is_ignored(name, families):
    # The criteria of one local model share their fits, so pairs of parts are tried under one.
    for parts in designs(families, 1 if name.startswith(("loglik", "aic", "mdl")) else 2):
        data = dataset(families, parts)
        if refusal := SCORES[name].refusal(data):
            assert not promised(name, families, parts)
            assert re.fullmatch(r"[^.\n]+\.", refusal)
            with pytest.raises(bn.InputError, match=re.escape(refusal)):
                bn.learn(data, score=SCORES[name])
            continue
        found = scores(data, name)
        assert np.isfinite(found).all()
        for part in parts:
            without = dataset(families, tuple(other for other in parts if other != part))
            root, child = abs(found - scores(without, name)) > 1e-5
            # bayes standardises a Gaussian node, so without parents no weights can move it.
            exempt = (name, families[0], part) == ("bayes", "gaussian", "weights")
            assert child and (root or exempt), (parts, part)


@cache
def equivalents(families, others):
    """Pairs of Datasets that must score alike."""
    frame = table(*families)
    repeated = frame.loc[frame.index.repeat(frame["frequency"])]
    counted, weighted = ({*others, part} for part in ("frequencies", "weights"))
    pairs = [(build(frame, families, counted), build(repeated, families, others))]
    if "weights" not in others:
        rescaled = build(frame.assign(weight=frame["weight"] * 1234.5), families, weighted)
        pairs.append((rescaled, build(frame, families, weighted)))
        # Weights of ½ and 1½ on doubled rows are frequencies of 1 and 3 by another name.
        odd = frame.assign(frequency=1 + 2 * (frame.index % 2), weight=1 + 2 * (frame.index % 2))
        doubled = build(pd.concat([odd, odd]), families, weighted)
        pairs.append((doubled, build(odd, families, counted)))
    return pairs


ACCEPTED = [
    pytest.param(name, families, id="-".join([name, *families]))
    for name in SCORES
    for families in KINDS
    if not name.startswith(("log", "aic")) and not SCORES[name].refusal(dataset(families, ()))
]


@pytest.mark.parametrize(("name", "families"), ACCEPTED)
def test_frequencies_repeat_rows_and_the_scale_of_weights_is_immaterial(name, families):
    parts = [others for others in designs(families, 1) if others != ("frequencies",)]
    pairs = [pair for others in parts for pair in equivalents(families, others)]
    accepted = [(one, other) for one, other in pairs if not SCORES[name].refusal(one)]
    assert accepted
    for one, other in accepted:
        np.testing.assert_allclose(scores(one, name), scores(other, name), 0, 1e-5)
