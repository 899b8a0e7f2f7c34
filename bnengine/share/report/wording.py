"""Phrases that the report, the methods text and the command line share."""

import re
from collections.abc import Iterable

from bnengine.data.profiling.recode import Filter, Recode
from bnengine.search.result import Result
from bnengine.study.project.withheld import is_withheld
from bnengine.study.study import Run, Study


def title(study: Study) -> str:
    return study.title.strip() or "Bayesian network analysis"


def data_file(study: Study, run: Run) -> str:
    """What a script should look for. An example or a DataFrame has no file of its own."""
    name = study.file_name if run.fingerprint == study.fingerprint else ""
    return name if re.search(r"\.\w{2,8}$", name) else "data.csv"


def proof(result: Result) -> str:
    """One sentence on how far the network is known to be the best."""
    if not result.method:
        return "This network was given, not searched for."
    if result.optimal:
        return f"Proved best under the constraints, by {result.method}."
    if result.gap is not None:
        return f"Found by {result.method}; the best score is at most {result.gap:,.2f} higher."
    return f"Found by {result.method}; a better network may exist."


def recode(change: Recode) -> str:
    return "recoded (values withheld)" if is_withheld(change) else change.describe()


def condition(rule: Filter) -> str:
    return f'"{rule.column}" is among the chosen values' if is_withheld(rule) else rule.describe()


def series(words: Iterable[str]) -> str:
    """`a, b and c`."""
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last
