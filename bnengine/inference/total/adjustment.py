"""Which variables a total effect adjusts for, and why.

A search drops weak confounders, and their biases add up. So every variable that may precede the
exposure is adjusted for, and the network only says which ones follow it.
"""

from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import networkx as nx

from bnengine.data.dataset import Dataset
from bnengine.data.designs.tiers import uncaused
from bnengine.graph.causal import adjustment_sets, as_networkx
from bnengine.graph.constraints import Constraints
from bnengine.graph.network import Network

_MOST_NETWORKS = 200

REASONS = {
    "covariate": "is an adjustment variable of every model",
    "placed before": "comes before the exposure in the constraints",
    "not an effect": "is no effect of the exposure or the outcome in the network",
    "placed after": "comes after the exposure in the constraints",
    "mediator": "lies on a path from the exposure to the outcome",
    "effect": "is an effect of the exposure or the outcome in the network",
    "unavailable": "cannot be adjusted for",
    "opens a path": "would open a path through a variable that is not adjusted for",
    "later": "is an outcome of the study",
    "within clusters": "varies within clusters, unlike the outcome",
    "too many": "is among the least related, and there are too few rows for all",
}
ADJUSTED = "covariate", "placed before", "not an effect"


@dataclass(frozen=True)
class Query:
    """An exposure and an outcome, with what the user knows beside the network.

    Given constraints, those are the user's knowledge, and the other directions were only learned.
    Without any, the network may be the user's own diagram, and it `trusts_directions`.
    """

    data: Dataset
    exposure: str
    outcome: str
    constraints: Constraints
    unavailable: Collection[str]
    trusts_directions: bool

    @cached_property
    def placed(self) -> dict[str, str]:
        """The variables that the constraints put before or after the exposure."""
        rules, exposure = self.constraints, self.exposure
        tier = {name: number for number, names in enumerate(rules.tiers) for name in names}
        required = nx.DiGraph([*rules.whitelist, (exposure, exposure)])
        before = {*rules.no_parents, *nx.ancestors(required, exposure)}
        after = nx.descendants(required, exposure)
        if exposure in tier:
            before |= {name for name, own in tier.items() if own < tier[exposure]}
            after |= {name for name, own in tier.items() if own > tier[exposure]}
        return dict.fromkeys(after, "placed after") | dict.fromkeys(before, "placed before")

    @cached_property
    def fixed(self) -> set[str]:
        """Age, sex and the like. None of them causes another, whichever way an arc points."""
        names = {name for name in uncaused(self.data) if self.placed.get(name) != "placed after"}
        return names - {self.exposure, self.outcome} if self.exposure in names else set()

    def is_backwards(self, network: Network) -> bool:
        """Whether the outcome comes first, in this network or by the constraints."""
        return self.is_ruled_out or self.exposure in nx.descendants(
            as_networkx(network.whole()), self.outcome
        )

    @cached_property
    def is_ruled_out(self) -> bool:
        """Whether the design or the constraints put the outcome first."""
        ends = self.exposure, self.outcome
        if self.exposure in self.data.follow_up or self.exposure == self.data.case_control:
            return True
        rules = self.constraints
        earlier = self.placed.get(self.outcome) == "placed before" and rules.objection(ends)
        return bool(earlier)

    def with_outcome_after(self, network: Network) -> Network:
        """The outcome moved behind the exposure, by reversing its arcs on the paths to it."""
        return _behind(network, self.outcome, {self.exposure})

    def with_fixed_first(self, network: Network) -> Network:
        """Unless the network gives them other causes, and so is no ordinary study's."""
        causes = {parent for name in self.fixed for parent in network.parents(name)}
        ordinary = causes <= {*self.fixed, self.exposure}
        return _behind(network, self.exposure, self.fixed) if ordinary else network

    def roles(self, network: Network) -> dict[str, str] | None:
        """Each other variable's key in `REASONS`; None if no set closes every back-door path.

        The exposure is taken to affect the outcome, whether or not the search kept such an arc.
        """
        data, exposure, outcome = self.data, self.exposure, self.outcome
        network = network.changed(add=[(exposure, outcome)])
        graph = as_networkx(network.whole())
        effects, causes = nx.descendants(graph, exposure), nx.ancestors(graph, outcome)
        roles = dict.fromkeys(data.adjust, "covariate")
        for name in data.nodes:
            if name in effects:
                roles[name] = "mediator" if name in causes else "effect"
            elif name in data.follow_up or name == data.case_control:
                roles[name] = "later"
            else:
                roles[name] = self.placed.get(name, "not an effect")
            if roles[name] == "placed after" and name in nx.ancestors(graph, exposure):
                roles[name] = "not an effect"  # A network that breaks the constraints is believed.
        del roles[exposure], roles[outcome]
        for name in [name for name, role in roles.items() if role in ADJUSTED]:
            if name in self.unavailable:
                roles[name] = "unavailable"
            elif outcome in data.cluster_level and name not in data.cluster_level:
                roles[name] = "within clusters"
        return self._made_valid(network, graph, roles)

    def minimal(self, network: Network) -> tuple[str, ...] | None:
        """What the network alone asks for: its smallest valid set, and the covariates."""
        network = network.changed(add=[(self.exposure, self.outcome)])
        barred = [name for name in self.unavailable if name in network.nodes]
        sets = adjustment_sets(network, self.exposure, self.outcome, barred)
        covariates = (name for name in self.data.adjust if name not in self.unavailable)
        return (*covariates, *sets[0]) if sets else None

    def turned(self, network: Network) -> Iterator[Network]:
        """Other networks with the same independences, the nearest first.

        They are reached by reversing arcs whose ends share their other parents. Only arcs that such
        reversals link to the exposure or the outcome can change what follows either.
        """
        seen, waiting = {network}, deque([(network, frozenset({self.exposure, self.outcome}))])
        while waiting and len(seen) < _MOST_NETWORKS:
            current, touched = waiting.popleft()
            parents = {node: set(current.parents(node)) for node in current.nodes}
            near = touched.union(*(parents[node] for node in touched))
            for tail, head in current.arcs:
                covered = parents[head] == parents[tail] | {tail} and near & {tail, head}
                if covered and self._may_reverse(tail, head):
                    other = current.changed(add=[(head, tail)], remove=[(tail, head)])
                    if other not in seen:
                        seen.add(other)
                        waiting.append((other, touched | {tail, head}))
                        yield other

    def _may_reverse(self, tail: str, head: str) -> bool:
        data, rules = self.data, self.constraints
        is_last = head in data.follow_up or head == data.case_control
        across_levels = tail in data.cluster_level and head not in data.cluster_level
        ruled = rules.objection((head, tail)) or (tail, head) in rules.whitelist
        from_fixed = tail in self.fixed and head == self.exposure
        return not (is_last or across_levels or ruled or from_fixed)

    def _made_valid(
        self, network: Network, graph: "nx.DiGraph[str]", roles: dict[str, str]
    ) -> dict[str, str] | None:
        """With a cause missing, adjusting for all the rest can leave a path open, or open one."""
        graph.remove_edges_from(list(graph.out_edges(self.exposure)))
        selected = set(network.selected) - {self.exposure}
        wanted = [name for name in network.nodes if roles.get(name) in ADJUSTED]

        def closes(names: Collection[str]) -> bool:
            given = {*names, *selected} - {self.outcome}
            return bool(nx.is_d_separator(graph, {self.exposure}, {self.outcome}, given))

        if closes(wanted) and not selected:
            return roles
        others = [name for name in network.nodes if name in roles and name not in wanted]
        if not (sets := adjustment_sets(network, self.exposure, self.outcome, others)):
            return None
        kept = list(sets[0])
        for name in sorted(set(wanted) - set(kept)):
            if closes([*kept, name]):
                kept.append(name)
            else:
                roles[name] = "opens a path"
        return roles


def _behind(network: Network, node: str, others: set[str]) -> Network:
    graph = as_networkx(network.whole())
    earlier = others.union(*(nx.ancestors(graph, name) for name in others))
    turned = [(node, child) for child in network.children(node) if child in earlier]
    return network.changed(add=[arc[::-1] for arc in turned], remove=turned)
