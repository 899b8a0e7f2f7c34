"""The copy of a study that may leave the program: no rows, no identifiers, no small groups.

Every output is written from `shareable(record)`, and so cannot show what that has taken out.
`Mask` goes through whatever a run holds. In any table or result it knows levels and counts of
people by the names of their columns, here and in `counts`, so a new result that uses these names
needs nothing more.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from bnengine.data.dataset import Dataset
from bnengine.data.designs.detect.evidence import HINDERED
from bnengine.data.variables import Variables
from bnengine.graph.network import Network
from bnengine.inference.effects import MASKED, versus
from bnengine.inference.total.answer import TotalEffect
from bnengine.study.analysis import Analysis
from bnengine.study.description import Description
from bnengine.study.keeper import Keeper
from bnengine.study.privacy import answers
from bnengine.study.privacy.counts import without_counts, without_small_counts
from bnengine.study.privacy.private import Private, Rows, find_private
from bnengine.study.privacy.stand_ins import in_merged_name, withhold
from bnengine.study.record import Record
from bnengine.study.run import Run

Shared = TypeVar("Shared")

MASKED_LEVEL = re.compile(r"‹rare level \d+›")

# Where levels stand, and where their variable is named: in the same row, or by the result itself.
_LEVEL_OF = {
    "level": ("parent", "variable", "outcome"),
    "comparison": ("parent",),
    "outcome": ("node",),
    "group": ("by",),
    "baseline": ("exposure",),
    "value": ("exposure",),
}
# Numbers that are no estimates, and stay beside a masked level.
_NOT_ESTIMATES = ["step", "support", "either_direction"]


def shareable(record: Record, every_run: bool = True) -> Record:
    """The record without rows or identifying values and, if `record.masking`, masked.

    Without `every_run` it has only the one on show.
    """

    def withheld(analysis: Analysis, fingerprint: str) -> Analysis:
        """Alike for all settings on one table, so that those that were equal stay so."""
        private = record.private if fingerprint == record.fingerprint else Private()
        for run in record.runs:
            private |= run.private if run.fingerprint == fingerprint else Private()
        return withhold(analysis, private if record.masking else Private(private.identifying))

    def known(private: Private, covariates: tuple[str, ...] = ()) -> Private:
        """With masking off, a recipient who turns it on has to be told what is rare."""
        rare = {
            name: {v: row for v, row in own.items() if v not in private.identifying.get(name, ())}
            for name, own in private.rare.items()
            if name not in covariates
        }
        return Private() if record.masking else Private(rare=rare)

    def shared(run: Run) -> Run:
        run = _without_refusals(run.without_rows())
        covariates = run.analysis.variables.adjust
        totals = tuple(answers.without_covariate_levels(one, covariates) for one in run.totals)
        run = replace(run, description=_without_covariate_levels(run), totals=totals)
        hidden = Mask.of(run).run(run) if record.masking else run
        analysis = withheld(run.analysis, run.fingerprint)
        if (description := hidden.description) and description.suggested.events:
            whole = withheld(replace(run.analysis, variables=run.variables), run.fingerprint)
            events = {name: whole.variables.events[name] for name in description.suggested.events}
            suggested = replace(description.suggested, events=events)
            hidden = replace(hidden, description=replace(description, suggested=suggested))
        private = known(run.private, covariates)
        return replace(hidden, analysis=analysis, private=private)

    return replace(
        record,
        analysis=withheld(record.analysis, record.fingerprint),
        private=known(record.private),
        runs=tuple(shared(run) for run in record.runs if every_run or run is record.run),
    )


@dataclass(frozen=True)
class Mask:
    """Hides small counts, and the `rare` values of variables whose columns have these `levels`."""

    rare: Rows
    variables: Variables
    levels: Mapping[str, tuple[str, ...]]
    counts: bool = True

    @classmethod
    def for_download(cls, study: Keeper, data: Dataset | None = None) -> "Mask":
        """For a table of the run on show, or of the `data` that the settings now give."""
        if not study.masking or not (data or study.run):
            return cls({}, Variables(), {}, study.masking)
        if data is None:
            return cls.of(study.shown())
        levels = {name: column.levels for name, column in data.columns.items()}
        rare = find_private(study.analysis, study.catalogue(), data).rare
        return cls(rare, study.analysis.variables, levels)

    @classmethod
    def of(cls, run: Run) -> "Mask":
        columns = run.description.columns if run.description else {}
        levels = {name: coding.levels for name, coding in columns.items()}
        return cls(run.private.rare, run.analysis.variables, levels)

    def run(self, run: Run) -> Run:
        hidden = self(replace(run, checks=run.checks.without_groups(), totals=()))
        hidden = replace(hidden, totals=tuple(map(self.answer, run.totals)))
        result = replace(hidden.result, notes=tuple(map(without_counts, hidden.result.notes)))
        if description := hidden.description:
            columns = {
                name: replace(one, levels=tuple(self.name(name, level) for level in one.levels))
                for name, one in description.columns.items()
            }
            cautions = tuple(map(without_counts, description.cautions))
            description = replace(description, columns=columns, cautions=cautions)
        masked = run.masked or any(self._phrases.values())
        masked |= any(map(answers.differ, run.totals, hidden.totals))
        return replace(hidden, result=result, description=description, masked=masked)

    def answer(self, total: TotalEffect) -> TotalEffect:
        total = answers.coarsened(total) if self.counts else total
        return answers.settled(total, self(total))

    def __call__(self, part: Shared, about: Mapping[str, Any] | None = None) -> Shared:
        """A table, a sentence, or a result that holds such. `about` are the fields around it."""
        masked: Any = part
        if isinstance(part, pd.DataFrame):
            masked = self._table(part, about or {})
        elif isinstance(part, str) and '"' in part:
            masked = self._quoted.sub(lambda found: self._in_quotes[found[0]], part)
        elif isinstance(part, tuple) and not hasattr(part, "_fields"):
            masked = tuple(self(one, about) for one in part)
        elif isinstance(part, dict):
            masked = {key: self(one, about) for key, one in part.items()}
        elif is_dataclass(part) and not isinstance(part, type | Analysis | Network):
            own = {one.name: getattr(part, one.name) for one in fields(part)}
            new = {name: self(value, own) for name, value in own.items()}
            for name in _LEVEL_OF.keys() & own.keys():
                if isinstance(own[name], str):  # A total effect's `comparison` is a table.
                    new[name] = self._phrase(_variable(name, own), own[name])[0]
            masked = replace(part, **new)
        return cast(Shared, masked)

    def _table(self, table: pd.DataFrame, about: Mapping[str, Any]) -> pd.DataFrame:
        if table.empty:
            return table
        masked = without_small_counts(table) if self.counts else table.copy()
        if not any(self.rare.values()):
            return masked
        few = any(self._phrase(_variable(name, about), about.get(name))[1] for name in _LEVEL_OF)
        hidden = np.full(len(table), few)
        for name in _LEVEL_OF.keys() & set(table):
            owner = next((one for one in _LEVEL_OF[name] if one in table), None)
            variables = table[owner] if owner else [_variable(name, about)] * len(table)
            cells = list(map(self._phrase, variables, table[name]))
            masked[name] = pd.Series([text for text, _ in cells], table.index, table[name].dtype)
            hidden |= np.array([rare for _, rare in cells], bool)
        if "estimate" in table:  # A model's coefficients all lean on its reference levels.
            rare = [
                name for name, own in self.levels.items() if own and self._phrase(name, own[0])[1]
            ]
            leaning = table.loc[table["node"].isin(rare) | table["parent"].isin(rare), "node"]
            hidden |= table["node"].isin(leaning).to_numpy()
        for name in masked.select_dtypes("str"):
            if masked[name].str.contains('"', regex=False).any():
                masked[name] = masked[name].map(self, na_action="ignore")
        if hidden.any():  # An estimate for so few people would give their values away.
            estimates = masked.select_dtypes("float").columns.difference(_NOT_ESTIMATES)
            masked.loc[hidden, estimates] = np.nan
            if "note" in masked:
                masked.loc[hidden, "note"] = MASKED
        return masked

    def rows(self, table: pd.DataFrame) -> pd.DataFrame:
        """Simulated rows, whose columns are the variables."""
        names = {name: own for name, own in self._names.items() if name in table}
        return table.astype(dict.fromkeys(names, object)).replace(names)

    def name(self, variable: str, level: str) -> str:
        """What stands for a level. The name of a merged one may mention a rare one."""
        return self._names.get(variable, {}).get(level, level)

    def _phrase(self, variable: Any, text: Any) -> tuple[Any, bool]:
        """What stands for a level or a comparison of two, and whether few people are behind it."""
        if not isinstance(text, str):
            return text, False
        if pair := self._products.get(variable):
            return self._in_product(pair, text)
        return self._phrases.get(variable, {}).get(text, (text, False))

    def _in_product(self, pair: tuple[str, str], text: str) -> tuple[str, bool]:
        """An interaction's comparison is two joined, and a level may hold the sign itself."""
        for sign in re.finditer(" × ", text):
            halves = list(map(self._phrase, pair, (text[: sign.start()], text[sign.end() :])))
            if (joined := " × ".join(words for words, _ in halves)) != text:
                return joined, any(few for _, few in halves)
        return text, False

    @cached_property
    def _products(self) -> dict[str, tuple[str, str]]:
        pairs = (one for a, b in self.variables.interactions for one in ((a, b), (b, a)))
        return {" × ".join(pair): pair for pair in pairs}

    @cached_property
    def _names(self) -> dict[str, dict[str, str]]:
        names = {}
        for name, values in self.rare.items():
            in_use = [level for level in self.levels.get(name, ()) if level in values]
            ordered = dict.fromkeys([*in_use, *values])
            own = {value: f"‹rare level {number}›" for number, value in enumerate(ordered, 1)}
            merge = self.variables.recode(name).merge
            names[name] = {new: in_merged_name(new, merge, own) for new in merge.values()} | own
        return names

    @cached_property
    def _phrases(self) -> dict[str, dict[str, tuple[str, bool]]]:
        phrases: dict[str, dict[str, tuple[str, bool]]] = {}
        for name, rare in self.rare.items():
            levels, own = self.levels.get(name, ()), phrases.setdefault(name, {})
            if any(self.name(name, level) != level for level in levels):
                for level in levels:
                    own[level] = self.name(name, level), level in rare
                for level in levels[1:]:
                    (new, few), (reference, few_too) = own[level], own[levels[0]]
                    own[versus(level, levels[0])] = versus(new, reference), few or few_too
        return phrases

    @cached_property
    def _in_quotes(self) -> dict[str, str]:
        pairs = (pair for own in self._names.values() for pair in own.items())
        return {f'"{old}"': f'"{new}"' for old, new in pairs if old not in self.levels}

    @cached_property
    def _quoted(self) -> re.Pattern[str]:
        return re.compile("|".join(map(re.escape, self._in_quotes)) or "(?!)")


def _variable(name: str, fields: Mapping[str, Any]) -> Any:
    return next((fields[one] for one in _LEVEL_OF[name] if one in fields), None)


def _without_refusals(run: Run) -> Run:
    """A note on a flawed design stays, but for the cell or the stratum that is at fault."""

    def cut(notes: tuple[str, ...]) -> tuple[str, ...]:
        return tuple("".join(note.partition(HINDERED)[:2]) for note in notes)

    described = run.description and replace(run.description, cautions=cut(run.description.cautions))
    result = replace(run.result, notes=cut(run.result.notes))
    return replace(run, result=result, description=described)


def _without_covariate_levels(run: Run) -> Description | None:
    """The levels of an adjustment variable may be the names of clusters."""
    if (description := run.description) is None:
        return None
    adjust, cells = run.analysis.variables.adjust, description.summaries
    columns = {
        name: replace(coding, levels=()) if name in adjust else coding
        for name, coding in description.columns.items()
    }
    return replace(description, columns=columns, summaries=answers.without_levels(cells, adjust))
