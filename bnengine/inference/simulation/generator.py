"""Drawing data from a network whose parameters are known, with or without interventions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bnengine.arrays import Floats, Ints
from bnengine.data.column import Column
from bnengine.errors import InputError, listing, require_type, whole_number
from bnengine.families import family_named
from bnengine.graph.network import Network
from bnengine.models.estimation.node_model import NodeModel

MAX_CELLS = 100_000_000


class Setting(NamedTuple):
    """The rows to fill in, and what is fixed about them before any node is drawn."""

    size: int
    columns: Mapping[str, Column]
    offsets: Mapping[str, Floats]
    clusters: Ints | None


def shift_of(rng: np.random.Generator, node: str, model: NodeModel, setting: Setting) -> Floats:
    """The node's offset, plus newly drawn intercepts for the clusters."""
    shift = setting.offsets.get(node, np.zeros(setting.size))[:, None]
    if setting.clusters is None:
        return shift
    shape = setting.clusters.max() + 1, len(model.coefficients)
    return np.asarray(shift + (rng.standard_normal(shape) * model.group_sd)[setting.clusters])


def draw_nodes(
    rng: np.random.Generator, models: Mapping[str, NodeModel], setting: Setting
) -> dict[str, Column]:
    """Add to the setting's columns those of `models`, which are listed parents first."""
    columns = dict(setting.columns)
    for node, model in models.items():
        if node not in columns:
            column = model.draw(rng, columns, shift_of(rng, node, model, setting))
            if model.by_cluster and setting.clusters is not None:
                _, first, which = np.unique(
                    setting.clusters, return_index=True, return_inverse=True
                )
                column = column.take(first[which])
            columns[node] = column
    return columns


def intervene(
    setting: Setting, models: Mapping[str, NodeModel], do: Mapping[str, object]
) -> Setting:
    """The setting with these variables fixed for every row, whatever their parents are."""
    require_type(do, Mapping, 'an intervention as in {"vaccinated": "yes"}')
    if unknown := [name for name in do if name not in models]:
        raise InputError(f"Cannot set {listing(unknown)}: the variables are {listing(models)}.")
    columns = dict(setting.columns)
    for node, value in do.items():
        model = models[node]
        values = np.full(setting.size, model.encode(node, value))
        columns[node] = Column(model.family, values, model.levels)
    return setting._replace(columns=columns)


class PersonTime(NamedTuple):
    """A column of follow-up times, drawn from the gamma distribution of this mean and spread."""

    column: str
    mean: float
    sd: float

    def draw(self, rng: np.random.Generator, size: int) -> Floats:
        if self.sd <= 1e-9 * self.mean:
            return np.full(size, self.mean)
        shape = (self.mean / self.sd) ** 2
        return np.maximum(rng.gamma(shape, self.mean / shape, size), 1e-9 * self.mean)


@dataclass(frozen=True, eq=False)
class Generator:
    """A network with a model for each node. It holds parameters only, and no rows.

    Models of variables outside the network are covariates, drawn first and in the order given.
    With a `group`, rows come in numbered clusters of `cluster_size`. `follow_up` names the columns
    for the times of a time to event, whose own column is 1 for the event and 0 for censoring.

    >>> coin = NodeModel("binomial", ("no", "yes"), (), np.array([[0.0]]))
    >>> size = NodeModel("gaussian", (), ("A",), np.array([[10.0, 2.0]]), ancillary=0.0)
    >>> generator = Generator(Network.from_modelstring("[A][B|A]"), {"A": coin, "B": size})
    >>> generator.simulate(2, do={"A": "yes"})["B"].tolist()
    [12.0, 12.0]
    """

    network: Network
    models: Mapping[str, NodeModel]
    group: str | None = None
    cluster_size: float = 20
    person_time: Mapping[str, PersonTime] = field(default_factory=dict)
    follow_up: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def times_of(self, node: str) -> tuple[str, ...]:
        return self.follow_up.get(node, (f"{node}_time",))

    def simulate(
        self, n: int, seed: int = 0, do: Mapping[str, object] | None = None
    ) -> pd.DataFrame:
        """`n` new rows. `do` sets variables by intervention, which only their descendants feel."""
        whole_number("The number of rows", n, 1, MAX_CELLS // max(len(self.models), 1))
        rng = seeded(seed)
        times = {time.column: time.draw(rng, n) for time in self.person_time.values()}
        offsets = {node: np.log(times[time.column]) for node, time in self.person_time.items()}
        clusters = (np.arange(n) // self.cluster_size).astype(np.intp) if self.group else None
        setting = intervene(Setting(n, {}, offsets, clusters), self.models, do or {})

        covariates = [name for name in self.models if name not in self.network.nodes]
        in_order = {name: self.models[name] for name in (*covariates, *self.network.order())}
        columns = draw_nodes(rng, in_order, setting)
        table = {name: _as_read(columns[name]) for name in (*self.network.nodes, *covariates)}
        if self.group and clusters is not None:
            table[self.group] = clusters + 1
        for node, column in columns.items():
            if column.times is not None:
                times |= dict(zip(self.times_of(node)[::-1], column.times.T[::-1], strict=False))
        return pd.DataFrame(table | times)


def seeded(seed: int) -> np.random.Generator:
    return np.random.default_rng(whole_number("The seed", seed))


def _as_read(column: Column) -> Any:
    """The values in the type that a table would have them: counts and 0/1 columns as integers."""
    if family_named(column.family).count or column.times is not None or column.levels == ("0", "1"):
        return column.values.astype(np.int64)
    if column.levels == ("False", "True"):
        return column.values.astype(bool)
    return column.decoded()
