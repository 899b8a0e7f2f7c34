"""Warm starts: a fit leaves its parameters in the batch, and its supersets begin from them."""

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import kernel
from bnengine.models.base import Batch
from bnengine.models.glm.design import Design
from bnengine.models.linalg import assign


@kernel
def load_start(design: Design, batch: Batch, s: int, columns: Ints, slopes: int, x: Floats) -> bool:
    """Copy the best subset's parameters into `x`, if it left any, and skip the added parent's.

    The first `slopes` of them are coefficients of the `columns`, equation after equation.
    """
    source, added, p = batch.start[s], batch.added[s], len(columns)
    if source < 0 or np.isnan(batch.states[source]):
        return False
    for u in range(len(x)):
        if u >= slopes or not design.first[added] <= columns[u % p] < design.first[added + 1]:
            x[u] = batch.states[source]
            source += 1
    return True


@kernel
def save_start(states: Floats, place: int, x: Floats, whole: bool) -> None:
    """A fit that dropped a column is not `whole`: its layout differs from its supersets'."""
    assign(states[place : place + len(x)], x)
    if not whole:
        states[place] = np.nan
