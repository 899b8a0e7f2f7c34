"""False arcs, coverage and time under each study design, from one known network."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import expit

import bnengine as bn
from benchmarks.harness import Row, seconds

SEARCHES, FITS = 500, 2000
TRUTH = bn.Network.from_modelstring("[a][b|a][c|b][d][e|d][f][g][h][y|a:c]")
FAMILIES = dict.fromkeys("abdefg", "gaussian") | dict.fromkeys("chy", "binomial")
SLOPES = {("b", "a"): 0.5, ("c", "b"): 0.8, ("e", "d"): 0.4, ("y", "a"): 0.5, ("y", "c"): 0.7}


def people(rng, rows, intercept=-0.5, shared=None):
    """`shared` gives, for some variables, a part of the noise that rows have in common."""
    frame = {}
    for node in "abcdefghy":
        eta = sum(slope * frame[tail] for (head, tail), slope in SLOPES.items() if head == node)
        eta = eta + np.zeros(rows) + (shared or {}).get(node, 0) + intercept * (node == "y")
        is_number = FAMILIES[node] == "gaussian"
        frame[node] = (
            eta + rng.normal(size=rows) if is_number else 1 * (rng.random(rows) < expit(eta))
        )
    return pd.DataFrame(frame)


def simple(rng, rows):
    return people(rng, rows), {}


def weighted(rng, rows):
    """A design effect of about 2.5."""
    return people(rng, rows).assign(w=rng.lognormal(size=rows, sigma=0.96)), {"weights": "w"}


def survey(rng, rows):
    """15 strata of 2 PSUs that differ, where high values of y and f are sampled more often."""
    psu = rng.integers(0, 30, 6 * rows)
    shared = {node: 0.25 * rng.normal(size=30)[psu] for node in "abdefg"}
    frame = people(rng, len(psu), shared=shared).assign(stratum=psu // 2, psu=psu % 2)
    chance = (1 + 2 * frame["y"]) * (1 + 2 * (frame["f"] > 0)) * (1 + frame["stratum"] % 3)
    chance = chance / chance.sum() * rows
    taken = frame.assign(w=1 / chance)[rng.random(len(frame)) < chance]
    return taken, {"weights": "w", "strata": "stratum", "psu": "psu"}


def case_control(rng, rows):
    frame = people(rng, 60 * rows, intercept=-5)
    return frame.groupby("y").head(rows // 2), {"case_control": "y"}


def matched(rng, rows):
    """One case and three controls from each neighbourhood, which is a cause of both a and y."""
    place = np.arange(300 * rows // 4) // 300
    common = 0.5 * rng.normal(size=rows // 4)[place]
    frame = people(rng, len(place), -4.5, {"a": common, "y": common}).assign(set=place)
    frame = frame[frame.groupby(["set", "y"]).cumcount() < np.where(frame["y"], 1, 3)]
    return frame[frame.groupby("set")["y"].transform("any")], {
        "case_control": "y",
        "matched": "set",
    }


def repeated(rng, rows):
    """Five visits for each patient, over which a, b, c and f do not change."""
    patient = np.arange(rows) // 5
    own = people(rng, rows // 5).iloc[patient].reset_index(drop=True)
    shared = {node: 0.8 * rng.normal(size=rows // 5)[patient] for node in "deghy"}
    frame = people(rng, rows, shared=shared).assign(**own[list("abcf")], patient=patient)
    eta = SLOPES["y", "a"] * own["a"] + SLOPES["y", "c"] * own["c"] + shared["y"] - 0.5
    return frame.assign(y=1 * (rng.random(rows) < expit(eta))), {"group": "patient"}


DESIGNS = simple, weighted, survey, case_control, matched, repeated


def study(design, seed, rows=1000, **choices):
    frame, roles = design(np.random.default_rng(seed), rows)
    return bn.Dataset(frame, FAMILIES, **roles, **choices)


def links(network):
    return {frozenset(arc) for arc in network.arcs}


def wrong_links(design, samples):
    """The mean numbers of false and of missed links."""
    found = (links(bn.learn(study(design, seed)).network) for seed in range(samples))
    return np.mean([(len(one - links(TRUTH)), len(links(TRUTH) - one)) for one in found], axis=0)


def coverage(design, samples):
    """Of each slope's interval."""
    effects = pd.Series({arc: np.exp(v) if arc[0] in "cy" else v for arc, v in SLOPES.items()})
    covered = 0
    for seed in range(samples):
        table = bn.fit_network(study(design, seed, curves="none"), TRUTH).coefficients
        table = table.set_index(["node", "parent"]).loc[effects.index]
        covered += effects.between(table["lower"], table["upper"])
    return covered / samples


def rows() -> Iterator[Row]:
    plain = None
    for design in DESIGNS:
        (false, missed), covered = wrong_links(design, SEARCHES), coverage(design, FITS)
        plain = plain or false
        yield Row(
            f"Design {design.__name__}, 9 nodes, 1,000 rows: false and missed links; coverage",
            "false at most 1.5× simple; coverage 93% or more",
            f"{false:.2f} ({false / plain:.1f}×) and {missed:.2f}; "
            f"{covered.min():.1%} to {covered.max():.1%}",
        )
    for size in 2000, 20_000:
        for design in survey, matched:
            frame, roles = design(np.random.default_rng(0), size)
            times = [
                seconds(lambda own=own, frame=frame: bn.learn(bn.Dataset(frame, FAMILIES, **own)))
                for own in (roles, {"exclude": set(frame) - set(FAMILIES)})
            ]
            yield Row(
                f"Design {design.__name__}, {size:,} rows: time against no design",
                "at most 3×",
                f"{times[0] / times[1]:.1f}×",
            )
