"""The format of `project.json`, which every later version must open. See docs/sharing.md.

These types are the format, and are kept apart from the engine's so that those can change. An older
version must never pass over a setting, so any new field means a new format number.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

FORMAT = 2

Name = Annotated[str, Meta(min_length=1)]
Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Seed = Annotated[int, Meta(ge=0)]
Arc = tuple[Name, Name]
Coordinate = Annotated[float, Meta(ge=-1e6, le=1e6)]
Fingerprint = Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]
Family = Literal["gaussian", "binomial", "poisson", "multinomial", "negative_binomial"]


class Header(Struct):
    """What all formats begin with."""

    format: Annotated[int, Meta(ge=1)]
    written_by: str


class _Strict(Struct, forbid_unknown_fields=True):
    pass


class Text(_Strict, tag="text"):
    values: list[str | None]


class Numbers(_Strict, tag="number"):
    values: list[float | Literal["inf", "-inf"] | None]


class Counts(_Strict, tag="count"):
    values: list[Count | None]


class Flags(_Strict, tag="flag"):
    values: list[bool]


class Names(_Strict, tag="names"):
    values: list[tuple[Name, ...]]


Column = Text | Numbers | Counts | Flags | Names
Table = dict[str, Column]


class Reading(_Strict):
    sheet: str | None
    encoding: str | None
    separator: str | None
    decimal: str | None
    header_row: Count | None
    missing: tuple[str, ...]
    as_text: tuple[str, ...]
    edition: Literal[1, 2] = 1


class Recode(_Strict):
    missing: tuple[str, ...]
    merge: dict[str, str]
    log: bool
    shift: float
    cuts: tuple[float, ...]
    reference: str | None
    blank: str | None = None


class Filter(_Strict):
    column: Name
    keep: tuple[str, ...]
    minimum: float | None
    maximum: float | None


class Derived(_Strict):
    kind: Literal["time", "choice", "recorded"]
    sources: tuple[Name, ...]
    unit: str
    option: str
    day_first: bool | None


class Variables(_Strict):
    families: dict[Name, Family]
    exclude: tuple[Name, ...]
    adjust: tuple[Name, ...]
    group: Name | None
    person_time: dict[Name, Name]
    weights: Name | None
    frequencies: Name | None
    recodes: dict[Name, Recode]
    filters: tuple[Filter, ...]
    reading: Reading
    derived: dict[Name, Derived] = {}
    natural_order: dict[Name, bool] = {}


class Constraints(_Strict):
    blacklist: tuple[Arc, ...]
    whitelist: tuple[Arc, ...]
    tiers: tuple[tuple[Name, ...], ...]
    no_parents: tuple[Name, ...]
    max_parents: Count | dict[Name, Count]
    default_limit: Count


class Prior(_Strict):
    kind: Literal["uniform", "koivisto"]
    arcs: tuple[tuple[Name, Name, float], ...]


class Network(_Strict):
    nodes: Annotated[tuple[Name, ...], Meta(min_length=1, max_length=500)]
    arcs: tuple[Arc, ...]
    unmeasured: tuple[Name, ...] = ()
    selected: tuple[Name, ...] = ()
    outer_arcs: tuple[Arc, ...] = ()


class Search(_Strict):
    method: Literal["auto", "exact", "hill-climbing", "tabu", "annealing"]
    seed: Seed
    start: Network | None
    restarts: Count
    time_limit: float | None


class Analysis(_Strict):
    variables: Variables
    constraints: Constraints
    score: Name
    score_options: dict[str, bool | int | float | str | None]
    prior: Prior
    search: Search


class Result(_Strict):
    network: Network
    score: float
    optimal: bool
    method: str
    n_rows: Count
    gap: float | None
    unscorable: Count
    notes: tuple[str, ...]
    node_table: Table
    arc_table: Table
    steps: Table
    row_flow: Table


class Support(_Strict):
    kind: Literal["rows", "bayesian", "parametric", "exact", "sampled"]
    nodes: tuple[Name, ...]
    samples: Count
    seed: Seed
    notes: tuple[str, ...]
    learned: tuple[Arc, ...]
    arc_table: Table
    converged: bool = True


class Threshold(_Strict):
    share: Annotated[float, Meta(ge=0, le=1)]
    by_direction: bool


class Run(_Strict):
    label: str
    versions: dict[str, str]
    fingerprint: Fingerprint
    analysis: Analysis
    result: Result
    support: Support | None
    effects: Table | None
    threshold: Threshold | None = None


class Factor(_Strict):
    levels: tuple[str, ...]
    ordered: bool


class Rows(_Strict):
    """What `rows.parquet` does not say of its columns, and how their file was read."""

    labels: dict[str, str]
    factors: dict[str, Factor]
    found: dict[str, str | int | None]


class Project(_Strict):
    format: int
    written_by: str
    title: str
    notes: str
    source: str
    fingerprint: Fingerprint
    analysis: Analysis
    runs: Annotated[list[Run], Meta(max_length=100)]
    shown: Count | None
    layout: dict[Name, tuple[Coordinate, Coordinate]]
    rows: Rows | None


def _columns(kind: type[Column], names: str) -> dict[str, type[Column]]:
    return dict.fromkeys(names.split(), kind)


# The columns of each table. One marked ? may be absent.
COLUMNS = {
    "node_table": _columns(Text, "node family")
    | _columns(Names, "parents")
    | _columns(Numbers, "loglik df aic bic mdl score"),
    "arc_table": _columns(Text, "parent child")
    | _columns(Flags, "required undecided")
    | _columns(Numbers, "on_removal on_reversal"),
    "steps": _columns(Counts, "step")
    | _columns(Text, "move parent child")
    | _columns(Numbers, "score"),
    "row_flow": _columns(Text, "step column kind?")
    | _columns(Counts, "failing lost left won_back"),
    "support": _columns(Text, "parent child") | _columns(Numbers, "support either_direction"),
    "effects": _columns(Text, "node outcome parent comparison measure method note estimator unit")
    | _columns(Text, "adjusted_for?")
    | _columns(Numbers, "effect lower upper step support? either_direction?")
    | _columns(Numbers, "unadjusted_effect? unadjusted_lower? unadjusted_upper?"),
}
