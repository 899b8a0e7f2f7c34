"""Changes to a column and choices of rows, as plain data that can be saved and replayed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

import numpy as np

from bnengine.arrays import Bools
from bnengine.data.profiling.numbers import parse_levels, spell
from bnengine.data.profiling.profile import Profile
from bnengine.errors import InputError, listing


@dataclass(frozen=True)
class Recode:
    """What is done to one column, in this order. Values may be given as numbers or as text.

    Attributes:
        blank: what an empty cell is read as, such as "no", "missing" or 0.
        missing: values that stand for a missing one.
        merge: {old value: new value}; levels that get the same name become one.
        log, shift: take the natural logarithm of the value plus `shift`.
        cuts: cut into groups; each cut is the lowest value of its group.
        reference: the level that the others are compared with. Of two, the other is the event.
        order: the levels from the lowest to the highest, which makes them a scale.
    """

    missing: tuple[str, ...] = ()
    merge: Mapping[str, str] = field(default_factory=dict)
    log: bool = False
    shift: float = 0.0
    cuts: tuple[float, ...] = ()
    reference: str | None = None
    blank: str | None = None
    order: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        vars(self).update(
            missing=_spelled(self.missing),
            merge={spell(old): spell(new) for old, new in self.merge.items()},
            cuts=tuple(sorted({float(cut) for cut in self.cuts})),
            reference=None if self.reference is None else spell(self.reference),
            blank=None if self.blank in (None, "") else spell(self.blank),
            order=_spelled(self.order),
        )
        if len(set(self.order)) < len(self.order):
            raise InputError(f"The order {listing(self.order)} names a level twice. Keep one.")
        if self.order and (self.log or self.cuts):
            raise InputError("Levels that are put in order cannot be logged or cut. Choose one.")
        if self.log and self.cuts:
            raise InputError("A column is either logged or cut into groups. Choose one.")
        if self.shift and not self.log:
            raise InputError("A shift is added before taking the logarithm, so it needs log=True.")
        if not np.isfinite([self.shift, *self.cuts]).all():
            raise InputError("Cut points and shifts have to be finite numbers.")

    def apply(self, column: Profile) -> Profile:
        """Raises InputError for a value that the column lacks, or for text where numbers go."""
        blanks = column.missing
        if self.blank is not None and not self._blank_is_a_group:
            column = _filled(column, blanks, self.blank)
        if absent := [old for old in self.merge if not column.holds((old,)).any()]:
            raise InputError(
                f'"{column.name}" has no value {listing(absent)} to recode. '
                "Correct or undo the recode."
            )
        if self.missing:
            values = np.where(column.holds(self.missing), np.nan, column.values)
            column = replace(column, values=values)
        if self.merge:
            column = _merged(column, self.merge)
        if self.order:
            column = _ordered(column.as_levels, self.order, self.blank)
        if self.log:
            # What has no logarithm becomes -inf, and is refused only if its row is used.
            column = column.as_numbers
            with np.errstate(divide="ignore"):
                column = replace(column, values=np.log(np.maximum(column.values + self.shift, 0)))
        if self.cuts:
            column = _cut(column.as_numbers, self.cuts)
        return _filled(column, blanks, self.blank or "") if self._blank_is_a_group else column

    @property
    def _blank_is_a_group(self) -> bool:
        """A word cannot be cut, so it joins the groups afterwards."""
        return bool(self.cuts and self.blank and np.isnan(parse_levels([self.blank])[0]))

    def before_transform(self) -> "Recode":
        """The part that filters see."""
        return Recode(
            self.missing, self.merge, blank=None if self._blank_is_a_group else self.blank
        )

    def describe(self) -> str:
        """In words, to follow the column's name."""
        steps = [] if self.blank is None else [f'blanks read as "{self.blank}"']
        steps += [f"{listing(self.missing)} taken as missing"] if self.missing else []
        for new in dict.fromkeys(self.merge.values()):
            olds = [old for old, target in self.merge.items() if target == new]
            steps.append(f'{listing(olds, most=len(olds))} recoded as "{new}"')
        if self.log:
            steps.append(
                "log-transformed" + f" after adding {spell(self.shift)}" * bool(self.shift)
            )
        if self.cuts:
            steps.append(f"cut into groups at {', '.join(map(spell, self.cuts))}")
        if self.order:
            steps.append(f"levels in the order {listing(self.order, most=len(self.order))}")
        if self.reference is not None:
            steps.append(f'reference level "{self.reference}"')
        return "; ".join(steps)


@dataclass(frozen=True)
class Filter:
    """Keep the rows whose value is among `keep` and within the bounds, which are inclusive.

    It sees a column after missing codes and merging, but before a logarithm or cuts.
    A row with no value is not kept.
    """

    column: str
    keep: tuple[str, ...] = ()
    minimum: float | None = None
    maximum: float | None = None

    def __post_init__(self) -> None:
        vars(self).update(keep=_spelled(self.keep))
        if not self.keep and self.minimum is None and self.maximum is None:
            raise InputError(f'The filter on "{self.column}" needs values to keep, or a bound.')

    def passes(self, column: Profile) -> Bools:
        if absent := [name for name in self.keep if not column.holds((name,)).any()]:
            raise InputError(
                f'The filter on "{self.column}" keeps {listing(absent)}, which no row has. '
                "Correct the filter or remove it."
            )
        kept = column.holds(self.keep) if self.keep else ~column.missing
        if self.minimum is not None:
            kept &= column.as_numbers.values >= self.minimum
        if self.maximum is not None:
            kept &= column.as_numbers.values <= self.maximum
        return kept

    def describe(self) -> str:
        rules = [" or ".join(f'"{name}"' for name in self.keep)] if self.keep else []
        for words, bound in ("at least", self.minimum), ("at most", self.maximum):
            if bound is not None:
                rules.append(f"{words} {spell(bound)}")
        return f'"{self.column}" is {" and ".join(rules)}'


def _spelled(values: object) -> tuple[str, ...]:
    if isinstance(values, Iterable) and not isinstance(values, str):
        return tuple(map(spell, values))
    return (spell(values),)


def _filled(column: Profile, rows: Bools, level: str) -> Profile:
    number = parse_levels([level])[0]
    if not rows.any():
        return column
    if column.kind == "number" and not np.isnan(number):
        return replace(column, values=np.where(rows, number, column.values))
    column = column.as_levels
    if level not in column.levels:
        arranged = column.arranged and len(column.tally.values) > 1  # One level has no order.
        levels = *column.levels, level
        column = replace(column, levels=levels, arranged=arranged, declared_ordered=False)
    return replace(column, values=np.where(rows, column.levels.index(level), column.values))


def _merged(column: Profile, merge: Mapping[str, str]) -> Profile:
    numbers = parse_levels(merge.values())
    if column.kind == "number" and not np.isnan(numbers).any():
        values = column.values.copy()
        for old, new in zip(merge, numbers, strict=True):
            values[column.holds((old,))] = new
        return replace(column, values=values)
    column = column.as_levels
    names = [merge.get(level, level) for level in column.levels]
    codes = {name: code for code, name in enumerate(dict.fromkeys(names))}
    values = column.mapped(np.array([codes[name] for name in names], float))
    # Neighbours on a scale that become one level leave it a scale.
    scale = column.declared_ordered and len(list(groupby(names))) == len(codes)
    return replace(
        column, values=values, levels=tuple(codes), arranged=False, declared_ordered=scale
    )


def _ordered(column: Profile, order: tuple[str, ...], blank: str | None) -> Profile:
    """Blanks that are a level of their own, and have no place, come last and undo the scale."""
    unplaced = [level for level in column.spelled(column.tally.values) if level not in order]
    if wrong := [level for level in unplaced if level != blank]:
        raise InputError(
            f'The order of "{column.name}" lacks {listing(wrong)}, first found in row '
            f"{column.holds(tuple(wrong)).argmax() + 1}. Add each, or declare it missing."
        )
    levels = *order, *unplaced
    codes = np.array([levels.index(one) if one in levels else np.nan for one in column.levels])
    placed = replace(column, kind="factor", values=column.mapped(codes), levels=levels)
    return replace(placed, arranged=True, declared_ordered=not unplaced)


def _cut(column: Profile, cuts: tuple[float, ...]) -> Profile:
    bounds = [spell(cut) for cut in cuts]
    between = [f"{low} to under {high}" for low, high in pairwise(bounds)]
    levels = f"under {bounds[0]}", *between, f"{bounds[-1]} or more"
    codes = np.where(column.missing, np.nan, np.digitize(column.values, cuts))
    return replace(
        column, kind="factor", values=codes, levels=levels, arranged=True, declared_ordered=True
    )


UNCHANGED = Recode()
