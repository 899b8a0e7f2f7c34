"""The score of each node as readers see it: under plain headings, and with totals."""

import pandas as pd

from bnengine.families import FAMILIES
from bnengine.search.result import Result

MEASURES = {
    "loglik": "Log-likelihood",
    "df": "Parameters",
    "aic": "AIC",
    "bic": "BIC",
    "mdl": "MDL",
    "score": "Score",
}
FORMS = dict.fromkeys(MEASURES.values(), "{:,.2f}") | {MEASURES["df"]: "{:,.0f}"}


def score_table(result: Result) -> pd.DataFrame:
    """A row for each node, then the totals. A total is missing if any of its terms is."""
    nodes = result.node_table
    table = pd.DataFrame(
        {
            "Node": [*nodes.index, "Total"],
            "Family": [*(FAMILIES[family].title for family in nodes["family"]), ""],
            "Parents": [*(", ".join(result.network.parents(node)) for node in nodes.index), ""],
        }
    )
    for column, heading in MEASURES.items():
        values = nodes[column].to_numpy(float)
        table[heading] = [*values, values.sum()]
    return table


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """A score table with its numbers rounded for reading."""
    text = table.astype(object)
    for heading, form in FORMS.items():
        text[heading] = table[heading].map(form.format).where(table[heading].notna(), "")
    return text
