"""A run's checks in words and in readable tables, for the app, the command and the report."""

import pandas as pd

from bnengine.errors import count, listing
from bnengine.independence.check import LEVEL
from bnengine.independence.pattern import AGREEMENTS, Pattern
from bnengine.inference.validation.accuracy import MEASURES
from bnengine.inference.validation.cross_validation import CrossValidation
from bnengine.share.drawing.questioning import FINDINGS
from bnengine.study.questioning.checks import Independences
from bnengine.study.run import Run

_TITLES = {
    "c_statistic": "C statistic",
    "brier": "Brier score",
    "log_loss": "Log loss",
    "r_squared": "R²",
    "rmse": "Root mean squared error",
    "calibration_slope": "Calibration slope",
    "observed_over_expected": "Observed over expected",
    "mean_error": "Mean error",
}
_MODELS = {"network": "Network", "regression": "Plain regression", "difference": "Difference"}


def method_name(pattern: Pattern) -> str:
    return "FCI" if pattern.hidden else "PC-stable"


def findings(run: Run, pattern: Pattern) -> pd.DataFrame:
    """`Pattern.compare`, with a `finding` and a `reading`, in the order of `FINDINGS`."""
    table = pattern.compare(run.result.network, run.constraints)
    readings = {
        frozenset((a, b)): one for a, b, one in pattern.readings[["a", "b", "reading"]].values
    }
    agreed = table["agreement"].isin(["same", "compatible"])
    sure = table["tests"].isin(["->", "<-"]).map({True: "causal", False: "open"})
    table["finding"] = table["agreement"].mask(agreed, sure if pattern.hidden else "both")
    table["reading"] = [
        readings.get(frozenset(pair), AGREEMENTS["network only"])
        for pair in table[["a", "b"]].values
    ]
    order = {kind: at for at, kind in enumerate(FINDINGS)}
    return table.sort_values("finding", key=lambda kinds: kinds.map(order), kind="stable")


def agreement(table: pd.DataFrame, pattern: Pattern) -> str:
    """Of the `findings`."""
    own, kinds = (table["network"] != "").sum(), table["finding"].value_counts()
    words = (
        f"{method_name(pattern)} finds {own - kinds.get('network only', 0)} of the network's "
        f"{count(own, 'link')}, and {count(kinds.get('tests only', 0), 'other')}."
    )
    if "opposite" in kinds:
        words += f" It gives {count(kinds['opposite'], 'link')} the other direction."
    if pattern.hidden:
        kind = pattern.edges["kind"]
        words += (
            f" Of its {count(len(kind), 'link')}, an unmeasured cause is suggested for "
            f"{(kind == '<->').sum()}, is possible for {kind.isin(['o->', 'o-o']).sum()} more, and "
            f"cannot alone explain {(kind == '->').sum()}."
        )
    return words


def readable_findings(table: pd.DataFrame) -> pd.DataFrame:
    signs = table["network"].map({"->": " → "}).fillna(" – ")
    return pd.DataFrame(
        {
            "Link": table["a"] + signs + table["b"],
            "Finding": [FINDINGS[kind][0] for kind in table["finding"]],
            "What the second method says": table["reading"],
        }
    )


def verdict(tests: Independences) -> str:
    if not tests.implied:
        return "The network implies no independence, so the data cannot contradict it."
    untested = tests.implied - tests.tested
    rest = f" The design or too few rows leave no test of {untested:,} more." * bool(untested)
    if not tests.tested:
        return "The design or too few rows leave no test of what the network implies."
    which = f"{count(tests.tested, 'independence')} that the network implies"
    if tests.failed:
        return f"The data contradict {tests.failed:,} of the {which}.{rest}"
    return f"The data contradict none of the {which}. That does not prove it right.{rest}"


def leniency(run: Run, tests: Independences) -> list[str]:
    """A caveat for a network that passed, unless it was given."""
    words = (
        "This network was learned from the same rows, so it passes more easily than a drawn one."
    )
    return [words] * (run.origin != "given" and tests.tested > 0 and not tests.failed)


def p_value(p: float) -> str:
    return "" if pd.isna(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


def readable_tests(tests: Independences) -> pd.DataFrame:
    table = tests.table
    return pd.DataFrame(
        {
            "Pair": table["a"] + " and " + table["b"],
            "Independent, given": [", ".join(names) or "nothing" for names in table["given"]],
            "p": list(map(p_value, table["p_value"])),
            "Adjusted p": list(map(p_value, table["p_adjusted"])),
            "Verdict": [
                "no test" if pd.isna(p) else "contradicted" if p < LEVEL else "not contradicted"
                for p in table["p_adjusted"]
            ],
        }
    )


def tested(run: Run, tests: Independences) -> list[str]:
    """The verdict, with the arcs that would mend a failure, or with what a pass is worth."""
    arcs = [f'{a}" → "{b}' for a, b in tests.missing_arcs[["parent", "child"]].values]
    if arcs:
        return [verdict(tests), f"They ask for {count(len(arcs), 'more arc')}: {listing(arcs)}."]
    return [verdict(tests), *leniency(run, tests)]


def readable_accuracy(found: CrossValidation) -> pd.DataFrame:
    def cells(model: str) -> list[str]:
        return [
            ""
            if pd.isna(value)
            else f"{value:z,.3f}"
            if pd.isna(low)
            else f"{value:z,.3f} ({low:z,.3f} to {high:z,.3f})"
            for value, low, high in found.table[[model, f"{model}_lower", f"{model}_upper"]].values
        ]

    columns = {title: cells(model) for model, title in _MODELS.items()}
    return pd.DataFrame({"Measure": found.table.index.map(_TITLES), **columns})


def glossary(found: CrossValidation) -> list[str]:
    return [f"{_TITLES[name]}: {MEASURES[name]}" for name in found.table.index]


def validated(found: CrossValidation) -> str:
    return (
        f'Predictions of "{found.node}" for held-out rows, over {count(found.folds, "fold")}, with '
        "95% intervals. The plain regression has all other variables as straight lines."
    )
