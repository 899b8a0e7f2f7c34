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
_BEYOND_CHANCE = 3
_SMALL_COUNTS, _THEIR_HEAD_START = 30, 0.01
_BINS, _GROUPS, _STEPS = 80, 3, 12


def is_log_normal(found: Tally, margin: float = MARGIN) -> bool:
    """`found` has only values above zero."""
    scales, rows = np.array([found.values, np.log(found.values)]), found.rows
    shares = found.counts / rows
    means = np.einsum("ir,r->i", scales, shares)
    scales -= means[:, None]
    squares = scales * scales
    weighted = squares * shares
    variances = weighted.sum(axis=1)
    if not 1e-100 < variances.min() <= variances.max() < 1e100:
        return False
    gain = np.log(variances[0] / variances[1]) / 2 - means[1]
    if gain < max(margin, _BEYOND_CHANCE / rows):
        return False
    raw, logged = np.einsum("ir,ir->i", weighted, scales) / variances**1.5
    if gain < CLEAR and margin and logged > raw / 2:  # It is skewed for some other reason.
        return False
    kurtosis = np.einsum("r,r", weighted[1], squares[1]) / variances[1] ** 2 - 3
    if logged**2 / 6 + kurtosis**2 / 24 < 0.005 + 4 / rows:  # Jarque and Bera's statistic.
        return True
    # Groups with different means also lean, and their parent explains that in its own units.
    raw, logged = _gain_of_groups(scales / np.sqrt(variances)[:, None], shares)
    return bool(gain + max(logged, 0) > raw + (0.005 if gain < CLEAR and margin else -1 / rows))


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
    # Counts whose rate is log-normal fit either. It matters which only while they are small.
    head_start = _THEIR_HEAD_START * found.rows if mean < _SMALL_COUNTS else -2
    return bool(as_counts + head_start > as_amounts)


def _gain_of_groups(standard: Floats, shares: Floats) -> Floats:
    """On each scale, of a mixture of normals with one variance over a single normal, by EM."""
    span = standard - standard[:, :1]
    bins = (span / span[:, -1:] * _BINS).astype(np.intp).sum(axis=0)  # Narrow on both scales.
    starts = np.append(0, np.flatnonzero(np.diff(bins)) + 1)
    totals, shares = (np.add.reduceat(one, starts, -1) for one in (standard * shares, shares))
    points = (totals / shares)[:, None, :]
    ends = points[:, :, np.searchsorted(shares.cumsum(), [0.05, 0.98])]
    means = np.linspace(ends[..., 0], ends[..., 1], _GROUPS, axis=1)
    sizes, variance = np.full_like(means, 1 / _GROUPS), np.full((2, 1, 1), 0.25)
    for _ in range(_STEPS):
        joint = (
            sizes * np.exp(-((points - means) ** 2) / (2 * variance)) / np.sqrt(variance) + 1e-30
        )
        density = joint.sum(axis=1, keepdims=True)
        members = joint * (shares / density)
        sizes = members.sum(axis=2, keepdims=True)
        means = (members * points).sum(axis=2, keepdims=True) / sizes
        variance = np.maximum(1 - (sizes * means**2).sum(axis=1, keepdims=True), 1e-6)
    return np.asarray(np.log(density[:, 0]) @ shares + 0.5)
