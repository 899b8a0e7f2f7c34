"""R calls that fit each node's regression, for the models and designs that abn does not have."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bnengine.families import CLASSIC_FAMILIES, FAMILIES
from bnengine.study.run import Run

_RESERVED = {"if", "else", "repeat", "while", "function", "for", "next", "break", "in", "data"}
_RESERVED |= {"TRUE", "FALSE", "NULL", "Inf", "NaN", "NA"}


class Fit(NamedTuple):
    """`caveat` says where R's model is not ours."""

    node: str
    call: str
    caveat: str = ""


def needs_them(run: Run) -> bool:
    """Whether abn would fit another model than this run did."""
    variables, description = run.variables, run.description
    design = variables.case_control, variables.strata, variables.psu, variables.interactions
    weighted = variables.weights and variables.design_corrections
    families = set(run.result.families.values()) - {*CLASSIC_FAMILIES}
    by_cluster = description and description.cluster_level
    return any([*design, weighted, families, by_cluster, run.implied.forms])


def plain_names(names: Iterable[str]) -> dict[str, str]:
    """Formulas are code, so a name enters one only as letters, digits, dots and underscores."""
    plain: dict[str, str] = {}
    for name in names:
        own = re.sub(r"[^A-Za-z0-9.]+", "_", name).strip("_.")
        own = own if own[:1].isalpha() and own not in _RESERVED else f"x{own}"
        while own in plain.values():
            own += "_"
        plain[name] = own
    return plain


class Models:
    """For a run that has its description. `names` are the columns' names in R."""

    def __init__(self, run: Run, names: dict[str, str]) -> None:
        assert run.description is not None
        self._run, self._names, self._variables = run, names, run.variables
        self._columns, self._constant = run.description.columns, run.description.cluster_level

    @property
    def survey(self) -> bool:
        return any((self._variables.weights, self._variables.strata, self._variables.psu))

    def samples(self) -> list[str]:
        """For each variable that is curved somewhere, the values that place its knots."""
        curved = {name for own in self._run.implied.forms.values() for name in own}
        return [
            f"{x} = " + (f"log({x}[{x} > 0])" if family in ("lognormal", "two_part") else x)
            for name, x in self._names.items()
            if name in curved and not FAMILIES[family := self._columns[name].family].categorical
        ]

    def __iter__(self) -> Iterator[Fit]:
        for node in self._run.result.network.order():
            if self._parents(node):
                yield from self._fits(node)

    def _parents(self, node: str) -> list[str]:
        adjust = (name for name in self._variables.adjust if name in self._names)
        usable = (name for name in adjust if node not in self._constant or name in self._constant)
        return [*self._run.result.network.parents(node), *usable]

    def _fits(self, node: str) -> Iterator[Fit]:
        family, y, variables = self._columns[node].family, self._names[node], self._variables
        rows = []
        if variables.case_control not in (None, node):
            rows.append(f"as.integer({self._names[str(variables.case_control)]}) == 1")
        if node in self._constant:
            rows.append(f"!duplicated({self._names[str(self._run.group)]})")
        if family == "two_part":
            yield self._fit(node, "binomial", f"I({y} > 0)", rows)
            yield self._fit(node, "gaussian", f"log({y})", [*rows, f"{y} > 0"])
        elif family == "lognormal":
            yield self._fit(node, "gaussian", f"log({y})", rows)
        elif family == "time_to_event":
            times = ", ".join(self._names[time] for time in variables.follow_up[node])
            yield self._fit(node, family, f"Surv({times}, {y} == 1)", rows)
        elif variables.matched and node == variables.case_control:
            formula = f"as.integer({y}) - 1 ~ {self._terms(node)}"
            sets = f"strata({self._names[variables.matched]})"
            yield Fit(node, f"clogit({formula} + {sets}, data = data)")
        else:
            yield self._fit(node, family, y, rows)

    def _fit(self, node: str, family: str, response: str, rows: list[str]) -> Fit:
        formula, group = f"{response} ~ {self._terms(node)}", self._run.group
        clustered = group and node not in self._constant
        marginal = clustered and not FAMILIES[family].random_intercept
        surveyed = (self.survey or marginal) and family != "multinomial"
        table = "design" if surveyed else "data"
        for condition in rows:
            table = f"subset({table}, {condition})"
        if surveyed:
            function, more = _IN_A_SURVEY[family]
            differs = {
                "The clusters are sampling units here, with no random intercept.": clustered
                and not marginal,
                "It is quasi-Poisson here.": family == "negative_binomial",
            }
            caveat = " ".join(text for text, applies in differs.items() if applies)
            return Fit(node, f"survey::{function}({formula}, design = {table}{more})", caveat)
        if clustered and family in _MIXED:
            function, more = _MIXED[family]
            formula += f" + (1 | {self._names[str(group)]})"
            return Fit(node, f"lme4::{function}({formula}, data = {table}{more})")
        function, more = _PLAIN[family]
        if weights := self._variables.weights:
            more += f", weights = {self._names[weights]} / mean({self._names[weights]})"
        caveat = "Its standard errors ignore the design, and it has no random intercept."
        caveat *= bool(clustered or self.survey)
        return Fit(node, f"{function}({formula}, data = {table}{more})", caveat)

    def _terms(self, node: str) -> str:
        parents, wider = self._parents(node), self._run.implied.forms.get(node, {})
        terms = [self._term(parent, wider.get(parent)) for parent in parents]
        pairs = (pair for pair in self._variables.interactions if {*pair} <= {*parents})
        terms += [":".join(self._term(name, None) for name in pair) for pair in pairs]
        if time := self._variables.person_time.get(node):
            terms.append(f"offset(log({self._names[time]}))")
        return " + ".join(terms)

    def _term(self, name: str, width: int | None) -> str:
        """`width` is that of a form beyond the simplest."""
        x, coding = self._names[name], self._columns[name]
        if FAMILIES[coding.family].categorical:
            trend = FAMILIES[coding.family].ordered and not width
            return f"as.integer({x})" if trend else x
        if coding.family == "two_part":
            amount = f"ifelse({x} > 0, log({x}), 0)"
            if width:
                amount = f'bend({amount}, "{x}", {width - 1})'
            return f"(I({x} > 0) + {amount})"
        line = f"log({x})" if coding.family == "lognormal" else x
        return f'bend({line}, "{x}", {width})' if width else line


# By family: the function, and its further arguments.
_PLAIN = {
    "gaussian": ("lm", ""),
    "binomial": ("glm", ", family = binomial"),
    "poisson": ("glm", ", family = poisson"),
    "negative_binomial": ("MASS::glm.nb", ""),
    "multinomial": ("nnet::multinom", ", maxit = 1000, trace = FALSE"),
    "ordinal": ("MASS::polr", ", Hess = TRUE"),
    "time_to_event": ("coxph", ""),
}
_MIXED = {
    "gaussian": ("lmer", ", REML = FALSE"),
    "binomial": ("glmer", ", family = binomial"),
    "poisson": ("glmer", ", family = poisson"),
    "negative_binomial": ("glmer.nb", ""),
}
_IN_A_SURVEY = {
    "gaussian": ("svyglm", ""),
    "binomial": ("svyglm", ", family = quasibinomial"),
    "poisson": ("svyglm", ", family = quasipoisson"),
    "negative_binomial": ("svyglm", ", family = quasipoisson"),
    "ordinal": ("svyolr", ""),
    "time_to_event": ("svycoxph", ""),
}
