"""Learn additive Bayesian networks: each variable is a regression on its parents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bnengine.data.dataset import Dataset as Dataset
    from bnengine.errors import InputError as InputError
    from bnengine.graph.constraints import Constraints as Constraints
    from bnengine.graph.network import Network as Network

__version__ = "0.1.0"

# Imported on first use, so that a command does not wait for libraries it has no need of.
_HOMES = {
    "Constraints": "graph.constraints",
    "CustomScore": "scores.custom",
    "Dataset": "data.dataset",
    "InputError": "errors",
    "Network": "graph.network",
    "StructurePrior": "scores.priors",
    "arc_probabilities": "inference.posterior",
    "bootstrap": "inference.bootstrap",
    "fit_network": "inference.fit",
    "get_score": "scores.registry",
    "learn": "search.learn",
    "local_score": "scores.node_table",
    "read_table": "data.read",
    "score_network": "scores.node_table",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bnengine' has no attribute {name!r}")
    return getattr(import_module(f"bnengine.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
