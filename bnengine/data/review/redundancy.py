"""Columns that repeat others, or are worked out from them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from bnengine.arrays import Bools, Floats, Ints
from bnengine.data.clues.computed import UNEXPLAINED, whole_powers
from bnengine.data.column import Column
from bnengine.data.profiling import words
from bnengine.data.profiling.numbers import parse_levels

# Enough to tell; what shows among them is then confirmed on all the rows.
_ROWS = 5000
_MOST_SEARCHES = 12
_FEWEST_ROWS = 10
_MOST_TERMS = 600


class Redundancy(NamedTuple):
    column: str
    sources: tuple[str, ...]


def redundant_columns(
    columns: Mapping[str, Column], position: Mapping[str, int], codes: Mapping[str, tuple[str, ...]]
) -> list[Redundancy]:
    """Sums and copies, products and ratios, and rescalings or groupings that keep the order.

    `position` is each column's place in the table, and `codes` are values that may stand for
    missing: two columns that lack the same rows do not follow from one another.
    """
    plain = {name: _plain(one) for name, one in sorted(columns.items()) if one.times is None}
    found: dict[frozenset[str], Redundancy] = {}
    for together in islice(_known_together(plain), _MOST_SEARCHES):
        some = _known(together, {}, _ROWS)
        for search in (_sums, _products, _rounded_products, _rankings) if len(some) > 1 else ():
            for suspect in search(some):
                names = frozenset([suspect.column, *suspect.sources])
                if any(known <= names for known in found):
                    continue
                whole = _known({name: plain[name] for name in sorted(names)}, codes)
                same = len(whole) > 1 and _size(whole) == _size(some) and not names & codes.keys()
                if same or (len(whole) > 1 and any(search(whole))):
                    ordered = sorted(names, key=position.__getitem__)
                    made = _worked_out({name: some[name] for name in ordered})
                    found[names] = Redundancy(made, tuple(one for one in ordered if one != made))
    return list({one.column: one for one in reversed(found.values())}.values())[::-1]


def _plain(column: Column) -> Column:
    """Arithmetic is done on the values themselves, whatever a model makes of them."""
    return replace(column, family="multinomial" if column.levels else "gaussian")


def _size(columns: Mapping[str, Column]) -> int:
    return len(next(iter(columns.values())).values)


def _known_together(columns: Mapping[str, Column]) -> Iterator[dict[str, Column]]:
    """Groups of columns that share enough rows: all of them, if the gaps allow.

    What was worked out is known only where its sources are, so they are in its own group.
    """
    gaps = {name: column.missing for name, column in columns.items() if column.n_missing}
    complete = np.count_nonzero(~np.any([*gaps.values()], axis=0))
    if not gaps or complete >= min(_size(columns) / 2, max(200, 5 * len(columns))):
        yield dict(columns)
        return
    searched: list[set[str]] = []
    for name in sorted(gaps, key=lambda one: (not words.names_computed(one), -gaps[one].sum())):
        known = ~gaps[name]
        apart = {other for other, rows in gaps.items() if rows[known].mean() > 0.01}
        if not any(earlier <= apart for earlier in searched):
            searched.append(apart)
            yield {other: column for other, column in columns.items() if other not in apart}


def _known(
    columns: Mapping[str, Column], codes: Mapping[str, tuple[str, ...]], most: int | None = None
) -> dict[str, Column]:
    """At `most` so many of the rows without a gap or a code, for the columns that vary there."""

    def lacking(name: str, column: Column) -> Bools:
        if not (own := codes.get(name)):
            return column.missing
        levels = [at for at, level in enumerate(column.levels) if level in own]
        return column.missing | np.isin(
            column.values, levels if column.levels else parse_levels(own)
        )

    if not columns:
        return {}
    rows = np.flatnonzero(~np.any([lacking(*pair) for pair in columns.items()], axis=0))
    if len(rows) < min(_FEWEST_ROWS, _size(columns)):
        return {}
    rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), most or len(rows))).astype(np.intp)]
    kept = {name: column.take(rows).without_unused_levels() for name, column in columns.items()}
    return {name: column for name, column in kept.items() if not column.constant}


def _worked_out(columns: Mapping[str, Column]) -> str:
    """Of columns that determine one another, in the table's order, the one that was computed.

    A grouping has fewer values than what it groups. Otherwise a computed column is named like
    one, or has more decimals than any instrument gives, or at least comes last.
    """
    distinct = {name: len(np.unique(column.values)) for name, column in columns.items()}
    coarsest = min(reversed(distinct), key=distinct.__getitem__)
    if len(columns) == 2 and distinct[coarsest] < 0.9 * max(distinct.values()):
        return coarsest

    def signs(name: str) -> tuple[bool, bool]:
        values = columns[name].values
        return words.names_computed(name), not np.allclose(values, values.round(3), 0, 1e-5)

    return max(reversed(list(columns)), key=signs)


def _sums(columns: Mapping[str, Column]) -> Iterator[Redundancy]:
    terms = sum(column.width for column in columns.values())
    designs = {
        name: column.design()
        for name, column in columns.items()
        if terms <= _MOST_TERMS or len(column.levels) <= 2
    }
    return _dependent(designs)


def _products(columns: Mapping[str, Column]) -> Iterator[Redundancy]:
    positive = {name: one for name, one in columns.items() if one.values.min() > 0}
    return _dependent({name: np.log(one.design()) for name, one in positive.items()})


def _rounded_products(columns: Mapping[str, Column]) -> Iterator[Redundancy]:
    logs = {name: np.log(one.values) for name, one in columns.items() if one.values.min() > 0}
    for name in filter(words.names_computed, logs if len(logs) <= 50 else ()):
        others = [other for other in logs if other != name]
        if len(others) < 2 or len(logs[name]) < 10 * len(logs):
            continue
        if (
            powers := whole_powers(logs[name], np.array([logs[one] for one in others]))
        ) is not None:
            yield Redundancy(name, tuple(np.array(others, object)[powers != 0]))


def _dependent(designs: Mapping[str, Floats]) -> Iterator[Redundancy]:
    """The columns with a term that the terms before it all but determine."""
    owners = np.array([name for name, design in designs.items() for _ in design.T], object)
    if len(designs) < 2:
        return
    terms = np.hstack(list(designs.values()))
    varies = np.ptp(terms, axis=0) > 1e-100
    if varies.sum() < 2:
        return
    owners, centred = owners[varies], (terms - terms.mean(axis=0)).T[varies]
    unit = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    # einsum, because the threads that BLAS would wake spin on and hold up the other checks.
    # Gaussian elimination in order: each row ends as the term's regression on those before it.
    residual, recipe = np.einsum("ir,jr->ij", unit, unit), np.eye(len(owners))
    for term, owner in enumerate(owners):
        if residual[term, term] > UNEXPLAINED:
            slopes = residual[term + 1 :, term] / residual[term, term]
            residual[term + 1 :, term:] -= np.outer(slopes, residual[term, term:])
            recipe[term + 1 :, : term + 1] -= np.outer(slopes, recipe[term, : term + 1])
            continue
        used = np.abs(recipe[term]) > 0.01
        sources = tuple(name for name in dict.fromkeys(owners[used]) if name != owner)
        # With few rows to a term, some combination fits by chance.
        telling, among = sources and len(terms) >= 3 * used.sum(), (owner, *sources)
        if telling and any(_is_determined(designs, name, among) for name in among):
            yield Redundancy(owner, sources)


def _is_determined(designs: Mapping[str, Floats], name: str, among: Sequence[str]) -> bool:
    """In all of its terms. Dose and duration share the level "never", and neither is a copy."""
    if all(designs[one].shape[1] == 1 for one in among):
        return True
    others = np.hstack([designs[other] for other in among if other != name])
    own, others = (part - part.mean(axis=0) for part in (designs[name], others))
    left = own - others @ np.linalg.lstsq(others, own)[0]
    return bool(((left**2).sum(axis=0) <= 2 * UNEXPLAINED * (own**2).sum(axis=0)).all())


def _rankings(columns: Mapping[str, Column]) -> Iterator[Redundancy]:
    """A column that never falls, or never rises, along another; or its levels are runs of it."""
    names = [name for name, column in columns.items() if not column.constant]
    values = np.array([columns[name].values for name in names])
    sizes = np.array([len(columns[name].levels) for name in names])
    for position, source in enumerate(names):
        if sizes[position]:
            continue
        order = np.argsort(values[position])
        for other in _in_step(values, position, order, sizes):
            yield Redundancy(names[other], (source,))


def _in_step(values: Floats, source: int, order: Ints, sizes: Ints) -> list[int]:
    suspects = np.delete(np.arange(len(values)), source)
    for rows in order[:: len(order) // 50 + 1], order:
        steps = np.diff(values[np.ix_(suspects, rows)])
        tied = np.diff(values[source, rows]) == 0
        monotone = (steps >= 0).all(axis=1) | (steps <= 0).all(axis=1)
        in_runs = np.count_nonzero(steps, axis=1) < sizes[suspects]
        suspects = suspects[(monotone | in_runs) & ~steps[:, tied].any(axis=1)]
    # A handful of events can fall at one end by chance.
    commonest = [np.unique(values[other], return_counts=True)[1].max() for other in suspects]
    return [
        int(one) for one, most in zip(suspects, commonest, strict=True) if len(order) - most > 5
    ]
