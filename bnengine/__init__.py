"""Learn additive Bayesian networks: each variable is a regression on its parents."""

from bnengine.data.dataset import Dataset
from bnengine.errors import InputError
from bnengine.graph.constraints import Constraints
from bnengine.graph.network import Network

__version__ = "0.1.0"

__all__ = [
    "Constraints",
    "Dataset",
    "InputError",
    "Network",
]
