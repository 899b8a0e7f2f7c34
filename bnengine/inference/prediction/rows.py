"""One variable's prediction for many rows, from all that each row says."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from bnengine.arrays import Floats, Ints
from bnengine.blas import one_thread
from bnengine.data.dataset import Dataset
from bnengine.errors import listing
from bnengine.inference.prediction.encoding import Rows, encode_rows
from bnengine.inference.prediction.local import Local, Risk
from bnengine.inference.prediction.particles import Evidence, in_order, weigh
from bnengine.inference.prediction.queries import Predictor
from bnengine.inference.prediction.summaries import outcomes
from bnengine.work import Progress, silent

_PARTICLES = 256, 2048, 16384
"""For each row. It gets the next number while they are worth under `_ENOUGH` independent draws."""
_ENOUGH = 100
_AT_A_TIME = 1 << 17


class _Plan(NamedTuple):
    """The variables whose models bear on the prediction, and the known ones that these need."""

    order: tuple[str, ...]
    known: tuple[str, ...]


def predict_table(
    predictor: Predictor, data: Dataset, frame: pd.DataFrame, node: str, progress: Progress
) -> pd.DataFrame:
    """`data` are the study's, which tell how to read the new rows in `frame`."""
    predictor.require([node])
    rows, notes = encode_rows(data, frame, [node]), predictor.remarks([node])
    if rows.absent:
        notes.append(f"The new rows lack {listing(rows.absent)}, which counted as unknown.")
    found = predict_rows(predictor.locals, rows, node, progress)
    table = pd.DataFrame(found, frame.index, list(predictor.locals[node].labels))
    table.attrs["notes"] = tuple(notes)
    return table


@one_thread()
def predict_rows(
    locals: Mapping[str, Local], rows: Rows, node: str, progress: Progress = silent
) -> Floats:
    """[row, label]: the node's mean, or each level's probability. Its own values play no part."""
    values = {name: column.values for name, column in rows.columns.items() if name != node}
    offsets = {n: np.where(np.isnan(one), locals[n].offset, one) for n, one in rows.offsets.items()}
    locals = dict(locals)
    for name in values:
        local, times = locals[name], rows.columns[name].times
        if isinstance(local, Risk) and local.baseline and times is not None:
            hazard = np.diff(local.baseline.until(np.nan_to_num(times)))[:, 0]
            locals[name], offsets[name] = local.as_count(), np.log(np.maximum(hazard, 1e-12))

    present = np.array([np.ones(rows.size, bool), *(~np.isnan(one) for one in values.values())])
    _, first, which = np.unique(np.packbits(present, 0), True, True, axis=1)
    by_pattern = np.split(np.argsort(which, kind="stable"), np.bincount(which).cumsum()[:-1])
    plans: dict[_Plan, list[Ints]] = defaultdict(list)
    for row, own in zip(first, by_pattern, strict=False):
        known = {name for name, there in zip(values, present[1:, row], strict=True) if there}
        plans[_plan(locals, node, known)].append(own)

    found, done = np.zeros((rows.size, len(locals[node].labels))), 0
    for plan, parts in plans.items():
        left = np.concatenate(parts)
        for size in _PARTICLES:
            rough, step = [], max(_AT_A_TIME // (size * found.shape[1]), 1)
            for some in np.split(left, range(step, len(left), step)):
                progress(done / rows.size, f'Predicting "{node}"')
                evidence = Evidence(
                    len(some),
                    {name: values[name][some] for name in plan.known},
                    set(plan.known).intersection(plan.order),
                    {name: one[some] for name, one in offsets.items()},
                )
                found[some], effective = _predict(locals, node, list(plan.order), evidence, size)
                rough.append(some[effective < _ENOUGH])
                done += len(some) - len(rough[-1])
            if not len(left := np.concatenate(rough)):
                break
    return found


def _plan(locals: Mapping[str, Local], node: str, known: Collection[str]) -> _Plan:
    """Only the models that unknown variables tie to the node matter. The rest are constants."""
    relevant = in_order(locals, sorted({node, *known}), known)
    unknown = {n: {n, *locals[n].model.parents}.difference(known) for n in relevant}
    tied, used = {node}, set[str]()
    while new := [name for name in relevant if name not in used and unknown[name] & tied]:
        used.update(new)
        tied.update(*(unknown[name] for name in new))
    order = in_order(locals, [*sorted(used.intersection(known)), node], known)
    needed = {one for name in order for one in (name, *locals[name].model.parents)}
    return _Plan(tuple(order), tuple(sorted(needed.intersection(known))))


def _predict(
    locals: Mapping[str, Local], node: str, order: list[str], evidence: Evidence, size: int
) -> tuple[Floats, Floats]:
    """The predictions, and how many independent draws each is worth."""
    rows, levels = evidence.size, len(locals[node].model.levels)
    is_parent = any(node in locals[name].model.parents for name in order)
    if is_parent and levels:  # By Bayes's rule, so that a rare level needs no luck to be drawn.
        each = Evidence(
            rows * levels,
            {name: one.repeat(levels) for name, one in evidence.values.items()}
            | {node: np.tile(np.arange(levels, dtype=float), rows)},
            {*evidence.seen, node},
            {name: one.repeat(levels) for name, one in evidence.offsets.items()},
        )
        particles = weigh(locals, order, each, size)
        weights, log_likelihood = particles.weights()
        chances = softmax(log_likelihood.reshape(rows, levels), axis=1)
        noise = (chances / particles.effective(weights).reshape(rows, levels)).sum(axis=1)
        return chances, 1 / np.maximum(noise, 1e-300)
    particles = weigh(locals, order, evidence, size, [] if is_parent else [node])
    weights = particles.weights()[0]
    lines = outcomes(particles, node, is_parent).T
    means = np.array([np.bincount(particles.row, weights * line) for line in lines], float).T
    return means, particles.effective(weights)
