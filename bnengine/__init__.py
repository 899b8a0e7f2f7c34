"""Learn additive Bayesian networks: each variable is a regression on its parents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bnengine.data.dataset import Dataset as Dataset
    from bnengine.data.designs.tiers import suggested_constraints as suggested_constraints
    from bnengine.data.files.read import read_table as read_table
    from bnengine.data.profiling.derived import Derived as Derived
    from bnengine.data.profiling.recode import Filter as Filter
    from bnengine.data.profiling.recode import Recode as Recode
    from bnengine.data.review.describe import table_one as table_one
    from bnengine.data.review.findings import review as review
    from bnengine.errors import InputError as InputError
    from bnengine.graph.causal import adjustment_sets as adjustment_sets
    from bnengine.graph.compare import compare as compare
    from bnengine.graph.constraints import Constraints as Constraints
    from bnengine.graph.network import Network as Network
    from bnengine.graph.rules import forbid_within_tiers as forbid_within_tiers
    from bnengine.graph.view import View as View
    from bnengine.independence.check import check_network as check_network
    from bnengine.independence.check import missing_arcs as missing_arcs
    from bnengine.independence.pattern import pc as pc
    from bnengine.inference.consensus import consensus as consensus
    from bnengine.inference.direct.curves import effect_curve as effect_curve
    from bnengine.inference.direct.misfits import check_models as check_models
    from bnengine.inference.effects import Step as Step
    from bnengine.inference.effects import effects_table as effects_table
    from bnengine.inference.fit import fit_network as fit_network
    from bnengine.inference.imputation import complete_row_network as complete_row_network
    from bnengine.inference.imputation import imputed_values as imputed_values
    from bnengine.inference.stability.bootstrap import bootstrap as bootstrap
    from bnengine.inference.stability.posterior import arc_probabilities as arc_probabilities
    from bnengine.inference.total_effect import total_effect as total_effect
    from bnengine.inference.validation.cross_validation import cross_validate as cross_validate
    from bnengine.scores.custom import CustomScore as CustomScore
    from bnengine.scores.node_table import local_score as local_score
    from bnengine.scores.node_table import score_network as score_network
    from bnengine.scores.priors import StructurePrior as StructurePrior
    from bnengine.scores.registry import get_score as get_score
    from bnengine.scores.registry import load_scores as load_scores
    from bnengine.search.learn import assess as assess
    from bnengine.search.learn import learn as learn
    from bnengine.share.exchange.read import read_network as read_network
    from bnengine.share.exchange.write import write_network as write_network
    from bnengine.share.saving import save as save
    from bnengine.study.analysis import Question as Question
    from bnengine.study.privacy.model import describe_model as describe_model
    from bnengine.study.project.archive import open_project as open_project

__version__ = "0.1.0"

# Imported on first use, so that a command does not wait for libraries it has no need of.
_HOMES = {
    "Constraints": "graph.constraints",
    "CustomScore": "scores.custom",
    "Dataset": "data.dataset",
    "Derived": "data.profiling.derived",
    "Filter": "data.profiling.recode",
    "InputError": "errors",
    "Network": "graph.network",
    "Question": "study.analysis",
    "Recode": "data.profiling.recode",
    "Step": "inference.effects",
    "StructurePrior": "scores.priors",
    "View": "graph.view",
    "adjustment_sets": "graph.causal",
    "arc_probabilities": "inference.stability.posterior",
    "assess": "search.learn",
    "bootstrap": "inference.stability.bootstrap",
    "check_models": "inference.direct.misfits",
    "check_network": "independence.check",
    "compare": "graph.compare",
    "complete_row_network": "inference.imputation",
    "consensus": "inference.consensus",
    "cross_validate": "inference.validation.cross_validation",
    "describe_model": "study.privacy.model",
    "effect_curve": "inference.direct.curves",
    "effects_table": "inference.effects",
    "fit_network": "inference.fit",
    "forbid_within_tiers": "graph.rules",
    "get_score": "scores.registry",
    "imputed_values": "inference.imputation",
    "learn": "search.learn",
    "load_scores": "scores.registry",
    "local_score": "scores.node_table",
    "missing_arcs": "independence.check",
    "open_project": "study.project.archive",
    "pc": "independence.pattern",
    "read_network": "share.exchange.read",
    "read_table": "data.files.read",
    "review": "data.review.findings",
    "save": "share.saving",
    "score_network": "scores.node_table",
    "suggested_constraints": "data.designs.tiers",
    "table_one": "data.review.describe",
    "total_effect": "inference.total_effect",
    "write_network": "share.exchange.write",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bnengine' has no attribute {name!r}")
    return getattr(import_module(f"bnengine.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
