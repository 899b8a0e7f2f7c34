"""What the network expects of its variables, when some are seen or set."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from bnengine.blas import one_thread
from bnengine.errors import InputError, listing, require_type
from bnengine.inference.prediction.local import Local
from bnengine.inference.prediction.particles import Evidence, in_order, weigh
from bnengine.inference.prediction.plausibility import cautions, too_unlikely
from bnengine.inference.prediction.summaries import SHARES, Summary, summarise

_PARTICLES = 1 << 14, 1 << 17
"""The second number is tried if the first is worth under `_ENOUGH` independent draws."""
_ENOUGH, _FEWEST = 1000, 100
_MOST_CELLS = 20_000_000
_LIMITS = ["estimate", "lower", "upper"]

Values = Mapping[str, object] | None


@dataclass(frozen=True, eq=False)
class Answer:
    """It is plain data, and holds no rows.

    Attributes:
        table: level, estimate, lower, upper. A categorical node has each level's probability, and
            any other one row, "mean". The limits are those of a 95% interval.
        quantiles: share and value, which show how a number varies between people.
        notes: sentences on what the estimates mean, and on reasons for caution.

    In the answer of `what_if`, both tables begin with `node` and end with the baseline's columns.
    """

    table: pd.DataFrame
    quantiles: pd.DataFrame = field(repr=False)
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Predictor:
    """A network's distributions. It holds parameters only.

    Attributes:
        locals: by variable, parents first. Those that are no `nodes` are adjustment variables.
        people: the size of the study.
        reach: how many standard errors an interval reaches to each side.
        notes: what holds for every answer.
    """

    locals: Mapping[str, Local] = field(repr=False)
    nodes: tuple[str, ...]
    people: int
    reach: float
    notes: tuple[str, ...] = ()

    def query(self, node: str, given: Values = None, do: Values = None) -> Answer:
        """As `FittedNetwork.query`."""
        self.require([node])
        found, notes = self._solve([node], *self._encoded(given, do))
        table, spread = (one.drop(columns="node") for one in self._tables(found))
        return Answer(table, spread, (*notes, *self.remarks([node])))

    def what_if(self, given: Values = None, do: Values = None) -> Answer:
        """As `FittedNetwork.what_if`."""
        seen, fixed = self._encoded(given, do)
        # The others keep their baseline to the last digit, so that no noise looks like a change.
        touched = {*in_order(self.locals, seen, fixed), *fixed}
        for name, local in self.locals.items():
            if touched.intersection(local.model.parents):
                touched.add(name)
        found, notes = self._solve([node for node in self.nodes if node in touched], seen, fixed)
        table, spread = self._tables(self._baseline | found)
        usual, usual_spread = self._tables(self._baseline)
        table[["baseline", "baseline_lower", "baseline_upper"]] = usual[_LIMITS]
        spread["baseline"] = usual_spread["value"]
        return Answer(table, spread, (*notes, *self.remarks(self.nodes)))

    def among(self, nodes: Collection[str]) -> "Predictor":
        """These nodes alone, which include each one's parents."""
        others = set(self.nodes).difference(nodes)
        locals = {name: one for name, one in self.locals.items() if name not in others}
        return replace(self, locals=locals, nodes=tuple(n for n in self.nodes if n in nodes))

    def require(self, names: Sequence[object]) -> None:
        if unknown := [one for one in names if not isinstance(one, str) or one not in self.locals]:
            raise InputError(
                f"The network has no {listing(unknown)}: it has {listing(self.locals)}."
            )

    def remarks(self, nodes: Sequence[str]) -> list[str]:
        own = [node for node in nodes if self.locals[node].meaning]
        return [*(f'The estimate for "{n}" is {self.locals[n].meaning}.' for n in own), *self.notes]

    @cached_property
    def _baseline(self) -> dict[str, Summary]:
        found = self._solve(self.nodes, {}, {})[0]
        return {node: found[node] for node in self.nodes}

    def _encoded(self, given: Values, do: Values) -> tuple[dict[str, float], dict[str, float]]:
        found = []
        for values in given, do:
            values = {} if values is None else values
            require_type(values, Mapping, 'values by variable, as in {"smoker": "yes"}')
            self.require(list(values))
            found.append({n: self.locals[n].model.encode(n, values[n]) for n in sorted(values)})
        seen, fixed = found
        if both := sorted(seen.keys() & fixed.keys()):
            raise InputError(f"{listing(both)} cannot be both given and set. Choose one.")
        if final := [name for name in fixed if self.locals[name].final]:
            raise InputError(
                f"{listing(final)} is never a parent, so setting it would change nothing. Give it "
                "as seen, or set its causes."
            )
        return seen, fixed

    @one_thread()
    def _solve(
        self, targets: Sequence[str], seen: Mapping[str, float], fixed: Mapping[str, float]
    ) -> tuple[dict[str, Summary], list[str]]:
        locals, known = self.locals, {**seen, **fixed}
        found = {name: self._certain(name, known[name]) for name in targets if name in known}
        targets = [name for name in targets if name not in known]
        # Evidence comes early, while few configurations have had to go.
        behind = in_order(
            locals, sorted(seen, key=lambda n: len(in_order(locals, [n], fixed))), fixed
        )
        rest = sorted(targets, key=lambda name: (not locals[name].model.levels, name))
        order = in_order(locals, [*behind, *rest], fixed)
        parents = {parent for name in order for parent in locals[name].model.parents}
        undrawn = [name for name in targets if locals[name].model.levels and name not in parents]
        evidence = Evidence(1, {name: np.array([one]) for name, one in known.items()}, seen, {})
        for size in _PARTICLES:
            particles = weigh(locals, order, evidence, size, undrawn)
            weights, log_likelihood = particles.weights()
            effective = particles.effective(weights)[0]
            if effective >= _ENOUGH or _PARTICLES[-1] * len(order) > _MOST_CELLS:
                break
        notes = list(cautions(locals, self.people, seen, fixed, float(log_likelihood[0])))
        if effective < _FEWEST:
            raise too_unlikely(listing(seen))
        if targets:
            found |= summarise(particles, order, targets, behind, self.reach)
        if not all(np.isfinite(found[name].limits[:, 0]).all() for name in targets):
            raise too_unlikely(listing(known))
        return found, notes

    def _certain(self, name: str, value: float) -> Summary:
        local = self.locals[name]
        if not local.model.levels:
            return Summary(np.full((1, 3), value), np.full(len(SHARES), value))
        means = [value] if local.final else np.arange(len(local.labels)) == value
        return Summary(np.outer(means, np.ones(3)) * (1 if local.bounds[1] == 1 else np.nan), None)

    def _tables(self, found: Mapping[str, Summary]) -> tuple[pd.DataFrame, pd.DataFrame]:
        limits = [
            (node, label, *row)
            for node, one in found.items()
            for label, row in zip(self.locals[node].labels, one.limits.tolist(), strict=True)
        ]
        spreads = [
            (node, *pair)
            for node, one in found.items()
            if one.quantiles is not None
            for pair in zip(SHARES, one.quantiles.tolist(), strict=True)
        ]
        types = {"node": "str", "share": "float", "value": "float"}
        return (
            pd.DataFrame(limits, columns=["node", "level", *_LIMITS]),
            pd.DataFrame(spreads, columns=list(types)).astype(types),
        )
