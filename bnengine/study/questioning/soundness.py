"""Whether the checks in a project file can be those of its network."""

from collections.abc import Collection

from bnengine.independence.pattern import HIDDEN_READINGS, READINGS
from bnengine.inference.validation.accuracy import MEASURES
from bnengine.study.questioning.checks import Checks


def are_sound(checks: Checks, nodes: Collection[str]) -> bool:
    names, known = set[object](), True
    if pattern := checks.pattern:
        names.update(pattern.edges["a"], pattern.edges["b"])
        known = set(pattern.edges["kind"]) <= set(HIDDEN_READINGS if pattern.hidden else READINGS)
    if tests := checks.independences:
        names.update(tests.table["a"], tests.table["b"], *tests.table["given"])
        names.update(tests.missing_arcs["parent"], tests.missing_arcs["child"])
    if validation := checks.validation:
        names.add(validation.node)
        known &= set(validation.table.index) <= MEASURES.keys()
    return known and names <= set(nodes)
