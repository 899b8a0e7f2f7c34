"""What imputation did: its values beside the observed ones, and its network beside the rows'."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bnengine.data.dataset import Dataset
from bnengine.errors import InputError
from bnengine.graph.network import Network
from bnengine.inference.direct.units import Scale
from bnengine.inference.stability.bootstrap import with_data
from bnengine.inference.stability.support import problem_of
from bnengine.models.missing.tables import STACKED, completed, with_gaps
from bnengine.search.learn import best_network
from bnengine.search.result import Result
from bnengine.work import Progress, silent

_QUARTILES = {"lower quartile": 0.25, "median": 0.5, "upper quartile": 0.75}
_FEWEST_ROWS = 10


def imputed_values(data: Dataset, *, progress: Progress = silent) -> pd.DataFrame:
    """Each incomplete variable's imputed values beside its observed ones, in summary.

    They need not agree: people with gaps often differ, and imputation allows for that.

    Args:
        data: with gaps to impute.
        progress: told the share done and what is happening. Raise in it to cancel.

    Returns:
        variable, missing (rows), level, statistic, observed and imputed. The statistics are a
        number's quartiles, or each level's share.
    """
    tables, base = list(completed(data, STACKED, progress)), with_gaps(data)

    def rows(name: str, missing: int) -> Iterator[tuple[Any, ...]]:
        column = base.columns[name]
        gaps = column.missing
        observed, weights = column.values[~gaps], base.row_weights[~gaps]
        imputed = np.concatenate([table.columns[name].values[gaps] for table in tables])
        pairs = (observed, weights), (imputed, np.tile(base.row_weights[gaps], len(tables)))
        for code, level in enumerate(column.levels):
            yield (
                name,
                missing,
                level,
                "share",
                *(np.average(v == code, weights=w) for v, w in pairs),
            )
        for statistic, share in () if column.levels else _QUARTILES.items():
            found = [np.quantile(v, share, weights=w, method="inverted_cdf") for v, w in pairs]
            yield name, missing, "", statistic, *Scale.of(data, name).to_user(np.array(found))

    found = [row for name, missing in data.gaps.items() for row in rows(name, missing)]
    return pd.DataFrame(
        found, columns=["variable", "missing", "level", "statistic", "observed", "imputed"]
    )


def complete_row_network(result: Result, *, progress: Progress = silent) -> Network:
    """The network that the same search finds in the complete rows alone, for `compare`.

    Args:
        result: of `learn`, with its data.
        progress: told the share done and what is happening. Raise in it to cancel.

    Returns:
        A network over the same nodes. One that is constant in those rows has no arcs.

    Raises:
        InputError: if those rows are too few to learn from.
    """
    problem = problem_of(result)
    data = problem.data
    rows = (
        data.resampled(np.flatnonzero(data.complete)) if data.n_complete >= _FEWEST_ROWS else None
    )
    if (
        rows is None
        or len(rows.nodes) < 2
        or (data.case_control or rows.nodes[0]) not in rows.nodes
    ):
        raise InputError(f"Only {data.n_complete:,} rows are complete, too few to learn from.")
    found = best_network(with_data(problem, rows), replace(result.search, start=None), progress)
    return Network(data.nodes, found.arcs)
