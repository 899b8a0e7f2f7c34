"""The arguments of `Dataset`, as plain data that can be compared and saved."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import chain
from typing import Any, Self

from bnengine.data.profiling.derived import Derived
from bnengine.data.profiling.numbers import spell
from bnengine.data.profiling.recode import Filter, Recode
from bnengine.errors import InputError, require_choice, require_type
from bnengine.families import FAMILIES

MISSING = {
    "impute": "Uses every row, and imputes its gaps from the other variables.",
    "complete": "Leaves out the rows that have a gap in any column in use.",
}
HELD_BY_ONE = {
    "cluster": "group",
    "weight": "weights",
    "frequency": "frequencies",
    "matched set": "matched",
    "stratum": "strata",
    "PSU": "psu",
}
"""The roles that only one column can have, each with its setting."""

_BY_COLUMN = {
    "families": '{"worms": "poisson"}',
    "person_time": '{"worms": "days"}',
    "recodes": '{"age": Recode(missing=[999])}',
    "derived": '{"age": Derived.time("born", "seen")}',
    "natural_order": '{"pain": True}',
    "follow_up": '{"died": "years"} or {"died": ("entry_age", "exit_age")}',
    "events": '{"died": 2}',
}


@dataclass(frozen=True, kw_only=True)
class Design:
    """The settings that a table's own design can fill in. `derived` may hold the cluster."""

    group: str | None = None
    weights: str | None = None
    strata: str | None = None
    psu: str | None = None
    case_control: str | None = None
    matched: str | None = None
    follow_up: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    events: Mapping[str, str] = field(default_factory=dict)
    derived: Mapping[str, Derived] = field(default_factory=dict)

    @property
    def design(self) -> "Design":
        """These settings without any others."""
        return Design(**{one.name: getattr(self, one.name) for one in fields(Design)})

    def filled_in(self, other: "Design") -> Self:
        """With what `other` says wherever these settings say nothing."""
        merged: dict[str, Any] = {}
        for name, offered in vars(other.design).items():
            own = getattr(self, name)
            merged[name] = {**own, **offered, **own} if isinstance(own, Mapping) else own or offered
        return replace(self, **merged)


@dataclass(frozen=True)
class Settings(Design):
    """`Dataset` documents each."""

    families: Mapping[str, str] = field(default_factory=dict)
    exclude: tuple[str, ...] = ()
    adjust: tuple[str, ...] = ()
    person_time: Mapping[str, str] = field(default_factory=dict)
    frequencies: str | None = None
    recodes: Mapping[str, Recode] = field(default_factory=dict)
    filters: tuple[Filter, ...] = ()
    natural_order: Mapping[str, bool] = field(default_factory=dict)
    curves: str | tuple[str, ...] = "auto"
    interactions: tuple[tuple[str, str], ...] = ()
    missing: str = "impute"
    design_corrections: bool = True
    suggest_design: bool = True

    def arguments(self) -> dict[str, Any]:
        """Those of `Dataset`."""
        return {one.name: getattr(self, one.name) for one in fields(Settings)}

    def by_role(self) -> dict[str, Iterable[str | None]]:
        """The columns that are named for each role but that of a node."""
        return {
            "ignore": self.exclude,
            "adjust for": self.adjust,
            **{role: [getattr(self, name)] for role, name in HELD_BY_ONE.items()},
            "person-time": self.person_time.values(),
            "follow-up": chain(*self.follow_up.values()),
        }

    @property
    def shaped(self) -> set[str]:
        """The columns that are listed for a curve or an interaction."""
        return {*(() if isinstance(self.curves, str) else self.curves), *chain(*self.interactions)}


def checked(**given: Any) -> Settings:
    """From arguments as a caller spells them. Raises InputError for one of the wrong kind."""
    for name, example in _BY_COLUMN.items():
        if given[name] is not None and not isinstance(given[name], Mapping):
            raise InputError(f"Give {name} by column, as in {example}.")
        given[name] = dict(given[name] or {})
    for name in "exclude", "adjust":
        given[name] = _names(given[name], name)
    if not isinstance(given["curves"], str):
        require_type(given["curves"], Iterable, 'curves as "auto", "none" or a list of columns')
        given["curves"] = _names(given["curves"], "curves")
    if given["case_control"] is not None:
        require_type(given["case_control"], str, "case_control as one column's name")
    for name in "design_corrections", "suggest_design":
        if given[name] not in (True, False):
            raise InputError(f"Give {name} as True or False.")
        given[name] = bool(given[name])
    require_type(given["filters"], Iterable, "filters as a list of Filters")
    given["filters"] = tuple(given["filters"])
    given["follow_up"] = {node: _times(one) for node, one in given["follow_up"].items()}
    given["events"] = {node: _event(node, one) for node, one in given["events"].items()}
    given["interactions"] = _pairs(given["interactions"])
    settings = Settings(**given)
    typed = (settings.recodes.values(), Recode), (settings.filters, Filter)
    for values, kind in (*typed, (settings.derived.values(), Derived)):
        if not all(isinstance(one, kind) for one in values):
            raise InputError(f"Give each {kind.__name__.lower()} as a {kind.__name__}.")
    require_choice("way to treat missing values", settings.missing, MISSING)
    for family in settings.families.values():
        require_choice("family", family, FAMILIES)
    return settings


def _names(names: Any, argument: str) -> tuple[str, ...]:
    if names is None or isinstance(names, str):
        return () if names is None else (names,)
    listed = [*names] if isinstance(names, Iterable) else [names]
    if not all(isinstance(name, str) for name in listed):
        raise InputError(f"In {argument}, give each column by its name, as text.")
    return tuple(dict.fromkeys(listed))


def _times(given: object) -> tuple[str, ...]:
    times = _names(given, "follow_up")
    if len(times) not in (1, 2) or (isinstance(given, list | tuple) and len(given) > len(times)):
        raise InputError(
            f"Give follow_up one time or two for each status, as in {_BY_COLUMN['follow_up']}."
        )
    return times


def _event(node: str, given: object) -> str:
    if given is None or (isinstance(given, Iterable) and not isinstance(given, str)):
        raise InputError(
            f'Give one value as the event of "{node}". To count several as the event, merge them.'
        )
    return spell(given)


def _pairs(given: Iterable[Sequence[str]] | None) -> tuple[tuple[str, str], ...]:
    pairs: dict[frozenset[str], tuple[str, str]] = {}
    for pair in given if isinstance(given, Iterable) else filter(None, [given]):
        match _names(pair, "interactions"):
            case (first, second):
                pairs.setdefault(frozenset([first, second]), (first, second))
            case _:
                raise InputError('Give interactions as pairs of two columns, as in [("a", "b")].')
    return tuple(pairs.values())
