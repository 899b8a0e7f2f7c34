"""Which software made a result. One opened from a project is not credited to today's."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from platform import python_version

from bnengine import __version__
from bnengine.search.result import Result

_LIBRARIES = "numpy", "scipy", "pandas", "numba", "statsmodels"


@dataclass(frozen=True, eq=False)
class SavedResult(Result):
    versions: Mapping[str, str] = field(default_factory=dict, repr=False)


def versions(result: Result) -> dict[str, str]:
    if isinstance(result, SavedResult):
        return dict(result.versions)
    libraries = {name: version(name) for name in _LIBRARIES}
    return {"bnengine": __version__, "Python": python_version(), **libraries}
