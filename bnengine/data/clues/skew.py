"""Whether a measurement is better described on the scale of its logarithm."""

import numpy as np
from scipy.special import gammaln

from bnengine.arrays import Floats
from bnengine.data.profiling.tally import Tally

MARGIN = 0.05
"""Of log-likelihood for each row. A log-normal whose SD is 26% of its mean gains that much.

Below it the logarithm would change little but the units in which effects are read.
"""
CLEAR = 0.15
_COUNTS_HEAD_START = 0.01
_BEYOND_CHANCE = 3


def is_log_normal(found: Tally, margin: float = MARGIN) -> bool:
    """`found` has only values above zero."""
    scales = np.array([found.values, np.log(found.values)])
    shares = found.counts / found.rows
    means = np.einsum("ir,r->i", scales, shares)
    scales -= means[:, None]
    squares = scales * scales
    variances = np.einsum("ir,r->i", squares, shares)
    if not (np.isfinite(variances).all() and variances.min() > 0):
        return False
    gain = np.log(variances[0] / variances[1]) / 2 - means[1]
    if gain < max(margin, _BEYOND_CHANCE / found.rows):
        return False
    raw, logged = np.einsum("ir,ir,r->i", squares, scales, shares) / variances**1.5
    if gain < CLEAR and margin and logged > raw / 2:  # It is skewed for some other reason.
        return False
    # Two groups with different means also lean, and their parent explains that in its own units.
    raw, logged = _gain_of_two_groups(scales, shares, variances)
    return bool(gain + max(logged, 0) > raw)


def counts_fit_better(found: Tally) -> bool:
    """Whether whole numbers are more like a negative binomial than a log-normal, zeros apart."""
    values, counts = found
    mean, variance, _ = found.moments()
    sizes = mean**2 / max(variance - mean, 1e-3 * mean) * 2.0 ** np.arange(-2, 3.1, 0.5)[:, None]
    odds = mean / sizes
    terms = gammaln(values + sizes) - gammaln(sizes) - gammaln(values + 1)
    as_counts = ((terms + values * np.log(odds) - (values + sizes) * np.log1p(odds)) @ counts).max()
    positive = Tally(np.log(values[values > 0]), counts[values > 0])
    centre, spread, _ = positive.moments()
    as_amounts = -positive.rows * (centre + np.log(2 * np.pi * np.e * spread) / 2)
    parts = np.array([positive.rows, found.rows - positive.rows])
    as_amounts += parts @ np.log(np.maximum(parts, 1e-300) / found.rows)
    return bool(as_counts + _COUNTS_HEAD_START * found.rows > as_amounts)


def _gain_of_two_groups(centred: Floats, shares: Floats, variances: Floats) -> Floats:
    """On each scale, of two normals with one variance over one, split where they differ most."""
    below, totals = shares.cumsum()[:-1], (centred * shares).cumsum(axis=1)[:, :-1]
    between = totals * totals / np.maximum(below * (1 - below), 1e-300)
    cut, lines = between.argmax(axis=1), np.arange(2)
    share, total = below[cut, None], totals[lines, cut, None]
    within = np.maximum(variances - between[lines, cut], 1e-12 * variances)[:, None]
    low = np.log(share) - (centred - total / share) ** 2 / (2 * within)
    high = np.log1p(-share) - (centred + total / (1 - share)) ** 2 / (2 * within)
    mixed = np.maximum(low, high) + np.log1p(np.exp(-np.minimum(np.abs(low - high), 30)))
    return np.asarray(mixed @ shares + (1 + np.log(variances / within[:, 0])) / 2)
