"""Adding the design that a table plainly shows to the settings that were given."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce

from bnengine.data.designs import roles
from bnengine.data.designs.detect.evidence import Evidence, Scene
from bnengine.data.designs.detect.matching import find_cases
from bnengine.data.designs.detect.repeats import find_clusters
from bnengine.data.designs.detect.survey import find_survey
from bnengine.data.designs.detect.survival import find_follow_up
from bnengine.data.preparing.preparation import Preparation
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.settings import Settings
from bnengine.errors import InputError


def prepare(catalogue: Catalogue, given: Settings) -> Preparation:
    """What was given always stands, and nothing is added to it that would be refused."""
    plain = Preparation(catalogue, given)
    evidence = []
    with suppress(InputError):  # A faulty filter or weight is refused when the data are encoded.
        evidence = _evidence(plain) if given.design_corrections else []
    if not evidence:
        return plain
    tried = _with_all_that_fit(plain, evidence)
    if given.suggest_design and not _spells_out_classic(plain):
        return tried
    return _with(plain, [replace(one, applied=False) for one in tried.evidence])


def design_notes(prepared: Preparation) -> Iterator[str]:
    """What was applied unasked, and what was seen and is not allowed for."""
    for one in prepared.evidence:
        if one.applied:
            yield f"{one.reason} {one.effect}"
        elif one.is_notable(prepared.settings, prepared.roles):
            yield one.warning


def _evidence(table: Preparation) -> list[Evidence]:
    """In the order in which the designs take precedence."""
    suggestions = table.overall.suggestions
    columns = {name: table.column(name) for name in suggestions}
    scene = Scene(columns, suggestions, table.eligible, table.settings, table.roles)
    tallied = table.settings.frequencies is not None  # Its lines are no people.
    record = table.catalogue.table.attrs.get("found", {}).get("record")
    clusters = [] if tallied else find_clusters(scene, record)
    follow_up = find_follow_up(scene, clusters)
    if tallied:
        return follow_up
    cases = find_cases(scene, {name for one in follow_up for name in one.design.follow_up})
    sets = {one.design.matched for one in cases}
    survey = find_survey(scene, sets)
    taken = sets | {name for one in survey for name in one.columns}
    return [*follow_up, *cases, *survey, *(c for c in clusters if taken.isdisjoint(c.columns))]


def _with_all_that_fit(plain: Preparation, evidence: Sequence[Evidence]) -> Preparation:
    found = _decided(plain.settings, evidence)
    whole = _with(plain, found)
    if not any(one.applied for one in found) or not whole.refusal:
        return whole
    # One design at a time then, to tell which of them the values do not allow.
    hindered = list(evidence)
    for at, one in enumerate(evidence):
        if found[at].applied and (refusal := _with(plain, found[: at + 1]).refusal):
            hindered[at] = one.hindered(refusal)
            found = _decided(plain.settings, hindered)
    rest = _with(plain, found)
    return whole if rest.refusal else rest  # Then the design is not what is at fault.


def _decided(settings: Settings, evidence: Sequence[Evidence]) -> list[Evidence]:
    """Each marked as applied if it is plain, free, and goes with all before it."""
    decided = []
    for one in evidence:
        applied = one.plain and not one.obstacle and one.is_free(settings)
        if applied:
            joined = settings.filled_in(one.design)
            held = {role for role, names in joined.by_role().items() if any(names)}
            if applied := not roles.conflicts(held):
                settings = joined
        decided.append(replace(one, applied=applied))
    return decided


def _spells_out_classic(plain: Preparation) -> bool:
    """Straight lines, complete rows and a family for every node ask for abn's results."""
    given = plain.settings
    if (given.curves, given.missing) != ("none", "complete"):
        return False
    unnamed = plain.overall.suggestions.keys() - {*given.families, *given.follow_up, *plain.roles}
    return all(plain.overall.suggestions[name].aside for name in unnamed)


def _with(plain: Preparation, evidence: Sequence[Evidence]) -> Preparation:
    designs = (one.design for one in evidence if one.applied)
    settings = reduce(Settings.filled_in, designs, plain.settings)
    return Preparation(plain.catalogue, settings, evidence)
