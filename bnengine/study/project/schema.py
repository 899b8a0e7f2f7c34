"""The format of `project.json`, which every later version must open. See docs/sharing.md.

These types are the format, and are kept apart from the engine's so that those can change. Each
has the name and the fields of its counterpart, by which `packing` converts between the two. A field
that is added needs a default, for the files that lack it: what held before the field existed. So
those files open as classic. An older version refuses a field that it does not know, and so never
passes over a setting.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

FORMAT = 3

Name = Annotated[str, Meta(min_length=1)]
Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Seed = Annotated[int, Meta(ge=0)]
Arc = tuple[Name, Name]
Times = Annotated[tuple[Name, ...], Meta(min_length=1, max_length=2)]
Coordinate = Annotated[float, Meta(ge=-1e6, le=1e6)]
Fingerprint = Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]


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


class Table(_Strict, omit_defaults=True):
    """A DataFrame, with a field for each column. One that is None is absent."""


class Reading(_Strict):
    sheet: str | None
    encoding: str | None
    separator: str | None
    decimal: str | None
    header_row: Count | None
    missing: tuple[str, ...]
    as_text: tuple[str, ...]
    edition: Literal[1, 2]


class Recode(_Strict):
    missing: tuple[str, ...]
    merge: dict[str, str]
    log: bool
    shift: float
    cuts: tuple[float, ...]
    reference: str | None
    blank: str | None = None
    order: tuple[str, ...] = ()


class Filter(_Strict):
    column: Name
    keep: tuple[str, ...]
    minimum: float | None
    maximum: float | None


class Derived(_Strict):
    kind: Literal["time", "choice", "recorded", "combination"]
    sources: tuple[Name, ...]
    unit: str
    option: str
    day_first: bool | None


class Design(_Strict):
    group: Name | None = None
    weights: Name | None = None
    strata: Name | None = None
    psu: Name | None = None
    case_control: Name | None = None
    matched: Name | None = None
    follow_up: dict[Name, Times] = {}
    events: dict[Name, str] = {}
    derived: dict[Name, Derived] = {}


class Variables(_Strict):
    families: dict[Name, Name]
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
    strata: Name | None = None
    psu: Name | None = None
    case_control: Name | None = None
    matched: Name | None = None
    follow_up: dict[Name, Times] = {}
    events: dict[Name, str] = {}
    curves: Literal["auto", "none"] | tuple[Name, ...] = "none"
    interactions: tuple[tuple[Name, Name], ...] = ()
    missing: Literal["impute", "complete"] = "complete"
    design_corrections: bool = False
    suggest_design: bool = True


class Constraints(_Strict):
    blacklist: tuple[Arc, ...]
    whitelist: tuple[Arc, ...]
    tiers: tuple[tuple[Name, ...], ...]
    no_parents: tuple[Name, ...]
    max_parents: Count | dict[Name, Count] | None
    default_limit: Count | None


class StructurePrior(_Strict):
    kind: Literal["uniform", "koivisto"]
    arcs: tuple[tuple[Name, Name, float], ...]


class Network(_Strict):
    nodes: Annotated[tuple[Name, ...], Meta(min_length=1, max_length=500)]
    arcs: tuple[Arc, ...]
    unmeasured: tuple[Name, ...] = ()
    selected: tuple[Name, ...] = ()
    outer_arcs: tuple[Arc, ...] = ()


class Diagram(_Strict):
    arcs: tuple[Arc, ...] = ()
    unmeasured: tuple[Name, ...] = ()
    selected: tuple[Name, ...] = ()


class Search(_Strict):
    method: Literal["auto", "exact", "hill-climbing", "tabu", "annealing"]
    seed: Seed
    start: Network | None
    restarts: Count
    time_limit: float | None


class Stability(_Strict):
    method: Literal["rows", "bayesian", "parametric", "posterior"] = "rows"
    replicates: Count = 200
    seed: Seed = 0


class Threshold(_Strict):
    share: Annotated[float, Meta(ge=0, le=1)] = 0.5
    by_direction: bool = False


class Step(_Strict):
    size: float
    unit: str


class Effects(_Strict):
    estimator: Literal["auto", "ml", "firth", "bayes"] = "auto"
    steps: dict[Name, Step] = {}


class Question(_Strict):
    exposure: Name
    outcome: Name
    baseline: str | float | None
    value: str | float | None
    unavailable: tuple[Name, ...]
    by: Name | None = None


class Analysis(_Strict):
    variables: Variables
    constraints: Constraints
    score: Name
    score_options: dict[str, bool | int | float | str | None]
    prior: StructurePrior
    search: Search
    suggest_tiers: bool = True
    diagram: Diagram = field(default_factory=Diagram)
    stability: Stability = field(default_factory=Stability)
    threshold: Threshold = field(default_factory=Threshold)
    effects: Effects = field(default_factory=Effects)
    questions: tuple[Question, ...] = ()


class NodeTable(Table):
    node: Text
    family: Text
    parents: Names
    loglik: Numbers
    df: Numbers
    aic: Numbers
    bic: Numbers
    mdl: Numbers
    score: Numbers


class ArcTable(Table):
    parent: Text
    child: Text
    required: Flags
    undecided: Flags
    on_removal: Numbers
    on_reversal: Numbers


class Moves(Table):
    step: Counts
    move: Text
    parent: Text
    child: Text
    score: Numbers


class RowFlow(Table):
    step: Text
    column: Text
    failing: Counts
    lost: Counts
    left: Counts
    won_back: Counts
    kind: Text


class Result(_Strict):
    network: Network
    score: float
    optimal: bool
    method: str
    n_rows: Count
    gap: float | None
    unscorable: Count
    notes: tuple[str, ...]
    node_table: NodeTable
    arc_table: ArcTable
    steps: Moves
    row_flow: RowFlow
    proved_limit: Count | None = None


class SupportTable(Table):
    parent: Text
    child: Text
    support: Numbers
    either_direction: Numbers


class ArcSupport(_Strict):
    kind: Literal["rows", "bayesian", "parametric", "exact", "sampled"]
    nodes: tuple[Name, ...]
    samples: Count
    seed: Seed
    notes: tuple[str, ...]
    learned: tuple[Arc, ...]
    arc_table: SupportTable
    converged: bool = True
    networks: tuple[tuple[Arc, ...], ...] = ()


class Adoption(_Strict):
    threshold: Threshold
    support: ArcSupport


class EffectsTable(Table):
    node: Text
    outcome: Text
    parent: Text
    comparison: Text
    measure: Text
    effect: Numbers
    lower: Numbers
    upper: Numbers
    method: Text
    note: Text
    estimator: Text
    step: Numbers
    unit: Text
    crude_effect: Numbers | None = None
    crude_lower: Numbers | None = None
    crude_upper: Numbers | None = None
    unadjusted_effect: Numbers | None = None
    unadjusted_lower: Numbers | None = None
    unadjusted_upper: Numbers | None = None
    complete_effect: Numbers | None = None
    complete_lower: Numbers | None = None
    complete_upper: Numbers | None = None
    missing_information: Numbers | None = None
    by: Text | None = None
    group: Text | None = None
    adjusted_for: Text | None = None
    support: Numbers | None = None
    either_direction: Numbers | None = None


class Curves(Table):
    node: Text
    outcome: Text
    parent: Text
    x: Numbers
    reference: Numbers
    measure: Text
    effect: Numbers
    lower: Numbers
    upper: Numbers


class Diagnostics(Table):
    node: Text
    family: Text
    method: Text
    remarks: Text


class Coding(_Strict):
    label: str
    family: str
    levels: tuple[str, ...]
    numbers: bool
    recoded_numbers: bool
    censored: dict[str, float] = {}


class Summaries(Table):
    variable: Text
    title: Text
    level: Text
    statistic: Text
    by: Text
    group: Text
    people: Counts
    summary: Text
    missing: Counts


class Description(_Strict):
    source: str
    found: dict[str, str | int | None]
    columns: dict[Name, Coding]
    group: Name | None
    clusters: Count
    summaries: Summaries
    cautions: tuple[str, ...]
    suggested: Design = field(default_factory=Design)
    cluster_level: tuple[Name, ...] = ()
    imputations: Count = 0


class TotalTable(Table, kw_only=True):
    """Being keyword-only, these columns come after those that a subclass adds."""

    level: Text
    measure: Text
    at_baseline: Numbers
    at_value: Numbers
    effect: Numbers
    lower: Numbers
    upper: Numbers


class ByModel(TotalTable):
    model: Text


class ByNetwork(TotalTable):
    source: Text
    share: Numbers
    add: Text
    drop: Text


class ByDose(TotalTable):
    x: Numbers


class ByPath(TotalTable):
    path: Text


class _Grouped(TotalTable):
    group: Text


class ByGroup(_Grouped, kw_only=True):
    by: Text
    people: Counts


class Reasons(Table):
    variable: Text
    adjusted: Flags
    reason: Text


class Overlap(Table):
    group: Text
    chance_from: Numbers
    chance_to: Numbers
    people: Counts
    by: Text


class Balance(Table):
    variable: Text
    level: Text
    before: Numbers
    after: Numbers


class Survival(Table):
    by: Text
    group: Text
    time: Numbers
    survival: Numbers
    lower: Numbers
    upper: Numbers


class TotalEffect(_Strict):
    exposure: Name
    outcome: Name
    baseline: str | float
    value: str | float
    table: TotalTable
    has_path: bool
    notes: tuple[str, ...]
    adjusted_for: tuple[Name, ...] = ()
    reasons: Reasons | None = None
    comparison: ByModel | None = None
    alternatives: ByNetwork | None = None
    unmatched: float | None = None
    overlap: Overlap | None = None
    balance: Balance | None = None
    e_value: float | None = None
    e_value_limit: float | None = None
    horizon: float | None = None
    clock: str = ""
    survival: Survival | None = None
    dose_response: ByDose | None = None
    mediators: tuple[Name, ...] = ()
    paths: ByPath | None = None
    subgroups: ByGroup | None = None
    heterogeneity: float | None = None
    summaries: Summaries | None = None
    masked: bool = False


class Private(_Strict):
    identifying: dict[Name, dict[str, Count]] = {}
    rare: dict[Name, dict[str, Count]] = {}


class Implied(_Strict):
    tiers: tuple[tuple[Name, ...], ...] = ()
    limit: Count | None = None
    settled: dict[str, tuple[Arc, ...]] = {}
    forms: dict[Name, dict[Name, Count]] = {}


class Edges(Table):
    a: Text
    b: Text
    kind: Text


class Pattern(_Strict):
    nodes: tuple[Name, ...]
    edges: Edges
    alpha: Annotated[float, Meta(gt=0, lt=1)]
    hidden: bool
    notes: tuple[str, ...]


class TestTable(Table):
    a: Text
    b: Text
    given: Names
    p_value: Numbers
    p_adjusted: Numbers


class MissingArcs(Table):
    parent: Text
    child: Text
    p_adjusted: Numbers
    either_way: Flags


class Independences(_Strict):
    implied: Count
    tested: Count
    failed: Count
    table: TestTable
    missing_arcs: MissingArcs


class AccuracyTable(Table):
    measure: Text
    network: Numbers
    regression: Numbers
    difference: Numbers
    network_lower: Numbers
    network_upper: Numbers
    regression_lower: Numbers
    regression_upper: Numbers
    difference_lower: Numbers
    difference_upper: Numbers


class CalibrationTable(Table):
    model: Text
    level: Text
    rows: Counts
    predicted: Numbers
    observed: Numbers


class CrossValidation(_Strict):
    node: Name
    folds: Count
    seed: Seed
    table: AccuracyTable
    calibration: CalibrationTable
    notes: tuple[str, ...]
    at: float | None


class Checks(_Strict):
    pattern: Pattern | None = None
    independences: Independences | None = None
    validation: CrossValidation | None = None


class Run(_Strict):
    number: Annotated[int, Meta(ge=1)]
    label: str
    origin: Literal["learned", "edited", "consensus", "given"]
    versions: dict[str, str]
    fingerprint: Fingerprint
    analysis: Analysis
    result: Result
    description: Description | None = None
    private: Private = field(default_factory=Private)
    adoption: Adoption | None = None
    support: ArcSupport | None = None
    effects: EffectsTable | None = None
    curves: Curves | None = None
    diagnostics: Diagnostics | None = None
    totals: tuple[TotalEffect, ...] = ()
    masked: bool = False
    checks: Checks = field(default_factory=Checks)
    implied: Implied = field(default_factory=Implied)
    complete_rows: Network | None = None


class View(_Strict):
    focus: tuple[Name, ...] = ()
    steps: Count = 1
    strongest: Count | None = None
    layout: dict[Name, tuple[Coordinate, Coordinate]] = {}


class Record(_Strict):
    title: str
    notes: str
    source: str
    fingerprint: Fingerprint
    analysis: Analysis
    runs: Annotated[tuple[Run, ...], Meta(max_length=500)]
    on_show: Count | None
    last_number: Count
    layout: dict[Name, tuple[Coordinate, Coordinate]]
    columns: tuple[Name, ...] = ()
    n_rows: Count = 0
    private: Private = field(default_factory=Private)
    masking: bool = True
    view: View = field(default_factory=View)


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
    study: Record
    rows: Rows | None
