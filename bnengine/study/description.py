"""What a report and a script say of the rows behind a run, kept so that neither needs them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from bnengine.data.dataset import Dataset
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.profiling.recode import Recode
from bnengine.data.review.describe import summaries
from bnengine.data.review.findings import Finding, review
from bnengine.data.settings import Design
from bnengine.models.missing.tables import pooled_count


@dataclass(frozen=True)
class Coding:
    """One column in use. Only a node or an adjustment variable has a `family` and `levels`.

    `numbers` says whether it holds numbers as it was read, and `recoded_numbers` whether it still
    does once its levels are merged. `censored` has the numbers that stand for results such as "<5".
    """

    label: str
    family: str
    levels: tuple[str, ...]
    numbers: bool
    recoded_numbers: bool
    censored: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Description:
    """`source` names the file, and `found` holds the choices with which it was read.

    `group` is the cluster, which a file may bring with it.
    `summaries` are the cells of Table 1, and `cautions` the findings of the review.
    `suggested` has the parts of the design that the user did not give, and `imputations` is the
    number of completed tables that an effect is pooled over; 0 if nothing is imputed.
    """

    source: str
    found: Mapping[str, str | int | None]
    columns: Mapping[str, Coding]
    group: str | None
    clusters: int
    summaries: pd.DataFrame
    cautions: tuple[str, ...]
    suggested: Design = field(default_factory=Design)
    cluster_level: tuple[str, ...] = ()
    imputations: int = 0


def findings(data: Dataset, catalogue: Catalogue) -> list[Finding]:
    if review not in data.memo:
        data.memo[review] = review(data, catalogue)
    return list(data.memo[review])


def describe(data: Dataset, catalogue: Catalogue, source: str) -> Description:
    def coding(name: str) -> Coding:
        read, column = derived.column(name), data.columns.get(name)
        recoded = data.recodes.get(name, Recode()).before_transform().apply(read)
        family, levels = (column.family, column.levels) if column else ("", ())
        numbers = read.kind == "number", recoded.kind == "number"
        return Coding(read.label, family, levels, *numbers, data.censored.get(name, {}))

    derived = catalogue.with_derived(data.design.derived, data.arguments["recodes"])
    if summaries not in data.memo:
        data.memo[summaries] = summaries(data)
    design = [data.group, data.weights, data.arguments["frequencies"], data.matched, data.strata]
    design += [data.psu, *(time for times in data.follow_up.values() for time in times)]
    used = [*data.columns, *design, *data.person_time.values(), *(f.column for f in data.filters)]
    return Description(
        source,
        dict(data.table.attrs.get("found", {})),
        {name: coding(name) for name in used if name is not None},
        data.group,
        0 if data.clusters is None else int(data.clusters.max()) + 1,
        data.memo[summaries],
        tuple(
            finding.message
            for finding in findings(data, catalogue)
            # A finding on another column than a node could quote the name of a cluster.
            if finding.kind == "design" or set(finding.columns) <= set(data.nodes)
        ),
        _suggested(data),
        tuple(name for name in data.columns if name in data.cluster_level),
        pooled_count(data),
    )


def _suggested(data: Dataset) -> Design:
    """What the user gave is among the settings, where its values are masked."""
    parts: dict[str, Any] = {}
    for name, whole in vars(data.design).items():
        given = data.arguments[name]
        if isinstance(whole, Mapping):
            parts[name] = {column: one for column, one in whole.items() if column not in given}
        elif not given:
            parts[name] = whole
    return Design(**parts)
