"""The marginal likelihood of a Gaussian node under a normal-Wishart prior.

The formula is that of Geiger and Heckerman, as corrected by Kuipers, Moffa and Heckerman (2014).
"""

import math

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import kernel
from bnengine.data.dataset import Dataset
from bnengine.models.base import COLLINEAR, PERFECT, Batch, Fits, Model, flag_if
from bnengine.models.linalg import cholesky, dot, independent_columns, log_determinant
from bnengine.models.tables.numerics import Numerics


class BgeModel(Model):
    """`iss_mu` and `iss_w` are the imaginary sample sizes of the means and the covariances."""

    def __init__(self, data: Dataset, iss_mu: float, iss_w: float) -> None:
        numerics = Numerics.of([data.columns[n] for n in sorted(data.nodes)], data.row_weights)
        self._root = numerics.root * numerics.scales[:, None]
        self._sizes = float(data.n_rows), float(iss_mu), float(iss_w)

    def fit(self, batch: Batch) -> Fits:
        fits = Fits.zeros(len(batch.children))
        _fit_all(self._root, *self._sizes, batch.children, batch.parents, fits)
        return fits

    def cost(self, children: Ints, parents: Ints) -> Floats:
        return np.asarray(4e-7 + 3e-8 * (1 + (parents >= 0).sum(axis=1)) ** 2)


@kernel
def _fit_all(
    root: Floats, n: float, iss_mu: float, iss_w: float, children: Ints, parents: Ints, fits: Fits
) -> None:
    prior_scatter = iss_mu * (iss_w - len(root) - 1) / (iss_mu + 1)
    constant = (math.log(iss_mu / (iss_mu + n)) - n * math.log(math.pi)) / 2
    family = np.empty(parents.shape[1] + 1, np.int32)
    for index, child in enumerate(children):
        size = 0
        for parent in parents[index]:
            if parent >= 0:
                family[size] = parent
                size += 1
        family[size] = child
        # The prior mean is the sample mean, so the posterior scatter has no term for their gap.
        scatter = np.empty((size + 1, size + 1))
        for i in range(size + 1):
            for j in range(i + 1):
                scatter[i, j] = dot(root[family[i]], root[family[j]])
            scatter[i, i] += prior_scatter
        cholesky(scatter)
        degrees = iss_w - len(root) + size + 1
        value = constant + math.lgamma((n + degrees) / 2) - math.lgamma(degrees / 2)
        value += (degrees + size) / 2 * math.log(prior_scatter) - log_determinant(scatter) / 2
        fits.value[index] = value - (n + degrees - 1) * math.log(scatter[size, size])
        kept, squares = independent_columns(root, family[:size], np.int64(child))
        fits.df[index] = len(kept) + 2
        fits.flags[index] = flag_if(COLLINEAR, len(kept) < size) | flag_if(PERFECT, squares == 0)
