"""Looking into the cache: what was evaluated, what came close, and what could not be scored."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from bnengine.arrays import Bools, Ints
from bnengine.errors import listing
from bnengine.graph.constraints import Space
from bnengine.models.base import (
    BOUNDED,
    FAILED,
    PERFECT,
    TOO_FEW_ROWS,
    UNSCORABLE,
    Fits,
    describe_flags,
    pack,
)
from bnengine.scores.cache.score_cache import ScoreCache
from bnengine.scores.cache.store import PENDING
from bnengine.work import Progress, silent

_REASONS = {
    PERFECT: "they determine it exactly, so one of these columns is derived from the others",
    TOO_FEW_ROWS: "the model has no fewer parameters than rows",
    FAILED: "the fit did not converge",
}


def evaluated_sets(cache: ScoreCache) -> pd.DataFrame:
    """Every parent set looked at so far, best first in each node. Skipped ones have no score."""
    children, parents, fits = _recorded(cache)
    scores = cache.finish(children, parents, fits)
    flags, which = np.unique(fits.flags, return_inverse=True)
    table = pd.DataFrame(
        {
            "node": np.array(cache.nodes, object)[children],
            "parents": [", ".join(cache.names(row)) for row in parents],
            "score": np.where(fits.flags & (BOUNDED | UNSCORABLE), np.nan, scores),
            "df": fits.df,
            "flags": np.array([describe_flags(flag) for flag in flags], object)[which],
        }
    )
    return table.sort_values(["node", "score"], ascending=[True, False], ignore_index=True)


def runners_up(
    cache: ScoreCache,
    space: Space,
    node: str,
    parents: Iterable[str],
    count: int = 5,
    progress: Progress = silent,
) -> pd.DataFrame:
    """The best other parent sets that add, drop or swap one parent: parents, score and change.

    They keep the constraints, but one may score higher and yet close a cycle in the network.
    """
    child = cache.nodes.index(node)
    own = frozenset(cache.nodes.index(name) for name in parents)
    optional = set(np.flatnonzero(space.allowed[child] & ~space.required[child]).tolist())
    smaller = [own - {parent} for parent in sorted(own & optional)]
    larger = [base | {added} for base in [own, *smaller] for added in sorted(optional - own)]
    others = smaller + [each for each in larger if len(each) <= space.limits[child]]
    sets = pack([list(each) for each in [own, *others]])
    scores = cache.score(np.full(len(sets), child), sets, progress)
    best = [s for s in 1 + np.argsort(-scores[1:], kind="stable")[:count] if scores[s] > -np.inf]
    return pd.DataFrame(
        {
            "parents": [cache.names(sets[s]) for s in best],
            "score": scores[best],
            "change": scores[best] - scores[0],
        }
    )


def unscorable_sets(cache: ScoreCache, space: Space) -> tuple[int, tuple[str, ...]]:
    """How many allowed sets were left out, with a sentence for each reason naming the smallest."""
    children, parents, fits = _recorded(cache, sum(_REASONS))
    inside = _inside(space, children, parents)
    sizes = (parents >= 0).sum(axis=1)
    notes = []
    for flag, reason in _REASONS.items():
        found = np.flatnonzero(inside & (fits.flags & flag > 0))
        found = found[np.lexsort((*parents[found].T[::-1], children[found], sizes[found]))]
        smallest: list[set[int]] = []
        for s in found[:2000]:
            involved = {children[s], *parents[s]} - {-1}
            if len(smallest) < (5 if flag == PERFECT else 1) and not any(
                earlier <= involved for earlier in smallest
            ):
                smallest.append(involved)
                notes.append(
                    f'"{cache.nodes[children[s]]}" cannot be scored with '
                    f"{listing(cache.names(parents[s])) or 'no parents'}: {reason}."
                )
    total = int(inside.sum())
    left_out = f"{total:,} parent sets were" if total > 1 else "One parent set was"
    return total, (f"{left_out} left out.", *notes) if total else ()


def _recorded(cache: ScoreCache, flags: int | None = None) -> tuple[Ints, Ints, Fits]:
    store = cache.store
    with store.lock:
        known = store.fits.flags[: store.index.size]
        numbers = np.flatnonzero(known != PENDING if flags is None else known & flags)
        return *store.index.pairs(numbers), store.take(numbers)


def _inside(space: Space, children: Ints, parents: Ints) -> Bools:
    present, cells = parents >= 0, (children[:, None], parents)
    return np.asarray(
        (space.allowed[cells] | ~present).all(axis=1)
        & ((space.required[cells] & present).sum(axis=1) == space.required.sum(axis=1)[children])
        & (present.sum(axis=1) <= space.limits[children])
    )
