"""Print the tables of docs/validation.md: `python -m benchmarks.validation [section ...]`."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

import bnengine as bn
from bnengine.families import FAMILIES
from bnengine.inference.recovery import SIZES, compare_estimators, compare_scores
from bnengine.inference.stability.ties import tied_arcs
from bnengine.search.learn import best_network
from tests import reference

Table = Iterable[Sequence[object]]

# Kratzer et al. (2023), Journal of Statistical Software 105(8), and the authors' tutorials.
PUBLISHED_SUPPORT = {
    ("age", "pneumS"): 0.39,
    ("eggs", "livdam"): 0.54,
    ("female", "age"): 0.56,
    ("adg", "wormCount"): 0.61,
    ("AR", "wormCount"): 0.71,
    ("adg", "eggs"): 0.75,
    ("age", "adg"): 0.75,
    ("age", "AR"): 0.76,
    ("eggs", "wormCount"): 1.0,
    ("age", "wormCount"): 1.0,
}
REPLICATES = 5000


def _node_row(data: bn.Dataset, case: dict, score: str) -> pd.Series:
    star = bn.Network(data.nodes, [(parent, case["node"]) for parent in case["parents"]])
    return bn.score_network(data, star, score).loc[case["node"]]


def _differences() -> Iterator[tuple[str, float]]:
    """What is compared, and how far we are from each reference answer."""
    dataset = cache(reference.dataset)
    for case in reference.cases("local_fits"):
        row = _node_row(dataset(case["dataset"]), case, "bic")
        yield "`local_fits`: log-likelihood", row["loglik"] - case["loglik"]
        yield "`local_fits`: parameters", row["df"] - case["df"]
    for case in reference.cases("special_fits"):
        kind, node = case["kind"], case["node"]
        design = {
            "negative_binomial": {"families": {node: kind}},
            "offset": {"person_time": {node: case.get("person_time")}},
            "group": {"group": case.get("group")},
        }.get(kind, {})
        data = reference.dataset(case["dataset"], **design)
        row = _node_row(data, case, "bic" if design else f"bic-{kind}")
        yield f"`special_fits`: log-likelihood, `{kind}`", row["loglik"] - case["loglik"]
    for case in reference.cases("bayes_fits"):
        ours = bn.local_score(dataset(case["dataset"]), case["node"], case["parents"], "bayes")
        yield "`bayes_fits`: log marginal likelihood", ours - case["score"]
    for case in reference.cases("network_scores"):
        network = bn.Network.from_modelstring(case["network"])
        table = bn.score_network(dataset(case["dataset"]), network, case["score"])
        for node, score in case["by_node"].items():
            plugged_in = table["family"][node] == "gaussian" and case["score"] != "bge"
            which = "Gaussian nodes by likelihood" if plugged_in else "other nodes and `bge`"
            yield f"`network_scores`: {which}", table["score"][node] - score
    for case in reference.cases("coefficients"):
        data = dataset(case["dataset"])
        star = bn.Network(data.nodes, [(parent, case["node"]) for parent in case["parents"]])
        rows = bn.fit_network(data, star, case["estimator"]).coefficients
        rows = rows[rows["node"] == case["node"]]
        terms = (rows["outcome"] + ":").fillna("") + rows["parent"] + rows["level"].fillna("")
        for column in ("estimate", "std_error"):
            for gap in rows[column].set_axis(terms)[case["terms"]] - case[column]:
                yield f"`coefficients`: `{column}`", gap


def fits() -> Table:
    gaps = defaultdict(list)
    for what, gap in _differences():
        gaps[what].append(gap)
    yield "File and quantity", "Values", "Largest difference"
    for what, found in gaps.items():
        yield what, len(found), f"{np.abs(found).max():.1g}"


def optima() -> Table:
    yield "Data", "Score", "Parents", "Reference is", "Reference", "Ours", "Proved"
    for case in reference.cases("optima"):
        rules = bn.Constraints(
            no_parents=case.get("no_parents", ()), max_parents=case["max_parents"]
        )
        result = bn.learn(reference.dataset(case["dataset"]), rules, case["score"])
        kind = "published" if case.get("published") else case["kind"].replace("_", " ")
        setting = case["dataset"], f"`{case['score']}`", case["max_parents"], kind
        yield (
            *setting,
            f"{case['value']:.2f}",
            f"{result.score:.2f}",
            "yes" if result.optimal else "no",
        )


def adg() -> Table:
    data, rules = reference.dataset("adg"), bn.Constraints(no_parents=["female"])
    result = bn.learn(data, rules, "bayes")
    ours = bn.bootstrap(result, REPLICATES, "parametric").arc_table.set_index(["parent", "child"])
    theirs = _drawn_for_each_row(result)
    yield "Arc", "Published", "Ours", "Ours, drawn their way", "Ours, either direction"
    for arc, published in PUBLISHED_SUPPORT.items():
        shares = published, ours["support"][arc], theirs[arc], ours["either_direction"][arc]
        yield " → ".join(arc), *(f"{share:.0%}" for share in shares)


def _drawn_for_each_row(result) -> Counter:
    """Supports when every row has coefficients of its own, each drawn from its marginal."""
    frame = reference.frame("adg").drop(columns="farm")
    frame[["age", "adg"]] = frame[["age", "adg"]].apply(lambda x: (x - x.mean()) / x.std())
    data = bn.Dataset(frame, result.problem.data.families)
    fitted = bn.fit_network(data, result.network, "bayes")
    rng, votes = np.random.default_rng(0), Counter()
    for _ in range(REPLICATES):
        values = {}
        for node, fit in fitted.fits.items():
            model, family = fit.model, FAMILIES[fit.model.family]
            design = np.column_stack([np.ones(len(frame)), *map(values.get, model.parents)])
            drawn = rng.normal(model.coefficients, np.sqrt(np.diag(fit.covariance)), design.shape)
            eta = (design * drawn).sum(axis=1, keepdims=True)
            values[node] = family.draw(rng, eta, model.others)
        problem = replace(result.problem, data=data.resampled(np.arange(len(frame)), values=values))
        network = best_network(problem, result.search)
        tied = tied_arcs(problem, network)
        for arc in [*network.arcs, *(arc[::-1] if arc in tied else arc for arc in network.arcs)]:
            votes[arc] += 0.5 / REPLICATES
    return votes


def scores() -> Table:
    table = compare_scores(max_parents=9)
    counts = ["true_positives", "false_positives", "false_negatives"]
    groups = table.groupby(["score", "rows"])
    cells = groups[counts].mean().map("{:.1f}".format).agg(" / ".join, axis=1).unstack()
    yield "Score", *(f"{rows:,} rows" for rows in cells), "SD of false arcs"
    for score in table["score"].unique():
        spread = groups["false_positives"].var()[score].mean() ** 0.5
        yield f"`{score}`", *cells.loc[score], f"{spread:.1f}"


def estimators() -> Table:
    yield "Nodes", "Density", *(f"{rows:,} rows" for rows in SIZES)
    for name, families in {"Gaussian": {"families": ["gaussian"]}, "mixed": {}}.items():
        for density, table in compare_estimators(**families).groupby("density"):
            medians = table.groupby(["rows", "estimator"])["error"].median().map("{:.3f}".format)
            yield name, f"{density:.0%}", *medians.groupby("rows").agg(" / ".join)


if __name__ == "__main__":
    sections = {section.__name__: section for section in (fits, optima, adg, scores, estimators)}
    for chosen in sys.argv[1:] or sections:
        for number, cells in enumerate(sections[chosen]()):
            print("|", " | ".join(map(str, cells)), "|", flush=True)
            if number == 0:
                print("|" + "---|" * len(cells))
        print()
