"""The weight, stratum and primary sampling unit of a survey, by their customary names."""

import re
from collections.abc import Collection

import numpy as np

from bnengine.data.designs.detect.evidence import Evidence, Scene
from bnengine.data.profiling import words
from bnengine.data.settings import Design

# Beside plain words, the names in NHANES, NHIS, BRFSS, MEPS, DHS, MICS, GSS and the ESS.
_WEIGHT = re.compile(
    r"(.* )?(sampl\w*|survey|svy|design|final|analysis|p) ?(weights?|wt|wgt|wght)( .*)?"
    r"|wt(mec|int|saf|dr[a-z]?|ss|fa)( ?(yr|prp|all|nr|ps|a|c|d|sa))*|llcpwt|perwt( f)?"
    r"|(an|d|psp)w(eigh|gh)t|(hh|wm|ch)weight"
)
_ANY_WEIGHT = re.compile(r"weights?|wt|wgt|pw")
_STRATUM = re.compile(r"(.* )?(strat(um|a))( (id|no|code|var))?|sdmvstra|ststr|varstr|[pv]strat")
_PSU = re.compile(r"(.* )?(psu|primary sampling unit)( (id|no|code))?|(sdmv|var|[pv])psu|secu")
_CLUSTER = re.compile(r"(.* )?(cluster|enumeration area)( (id|no|number|code))?|ea")
_DHS = re.compile(r"[hm]?v0(05|2[12])", re.IGNORECASE)
_DHS_PHRASES = {"05": "sample weight", "21": "psu", "22": "stratum"}
_COMPANION = re.compile(r"fpc|rep(licate)? ?(weights?|wt|wgt)( p)?|wt[a-z]?rep")
_BODY_WEIGHT_SPREAD = 0.35


def find_survey(scene: Scene, sets: Collection[str | None]) -> list[Evidence]:
    """The weight and the sampling units apart, as either can be used without the other."""
    phrases = {}
    for name, phrase in scene.phrases():
        dhs, label = _DHS.fullmatch(name), scene.columns[name].label
        if len(scene.columns[name].outline.values) > 1 and name not in sets:
            phrases[name] = [_DHS_PHRASES[dhs[1]] if dhs else phrase, words.phrase(label)]

    def named(form: re.Pattern[str]) -> list[str]:
        return sorted(name for name, both in phrases.items() if any(map(form.fullmatch, both)))

    strata, psus = ([n for n in named(form) if _labels(scene, n)] for form in (_STRATUM, _PSU))
    companions = named(_COMPANION)
    weights = [name for name in named(_WEIGHT) if name not in companions and _weighs(scene, name)]
    if not weights and (strata or psus or companions):
        candidates = [name for name in named(_ANY_WEIGHT) if _weighs(scene, name)]
        weights = [name for name in candidates if not _of_bodies(scene, name)]
    if not (weights or psus or scene.given.weights or scene.given.psu):
        return []  # A trial has strata too.
    psus = psus or [name for name in named(_CLUSTER) if _labels(scene, name)]
    found = []
    if weights:
        # NHANES's weight for the examination serves its interviews too, but not the reverse.
        weight = min(
            weights, key=lambda name: ("mec" not in name.casefold(), _lacking(scene, name))
        )
        aside = dict.fromkeys([*weights, *companions], "part of a survey's design")
        reason = f'"{weight}" looks like a sampling weight.'
        effect = "The estimates are weighted by it."
        plain = _lacking(scene, weight) < 0.5
        found.append(Evidence("weighted", Design(weights=weight), reason, effect, plain, aside))
    aside = dict.fromkeys([*strata, *psus], "part of a survey's design")
    stratum = None if scene.given.strata else next(iter(strata), None)
    psu = None if scene.given.psu else next(iter(psus), None)
    if stratum or psu:
        named_parts = (stratum, "stratum"), (psu, "primary sampling unit (PSU)")
        parts = [f'its {what} in "{name}"' for name, what in named_parts if name]
        reason = f"This looks like a survey, with {' and '.join(parts)}."
        effect = "The penalties and standard errors allow for that sampling."
        design = Design(strata=stratum, psu=psu)
        found.append(Evidence("survey", design, reason, effect, aside=aside))
    return found


def _labels(scene: Scene, name: str) -> bool:
    found = scene.columns[name].outline
    return found.whole and len(found.values) <= found.rows / 2 and _lacking(scene, name) < 1


def _weighs(scene: Scene, name: str) -> bool:
    column = scene.columns[name]
    return column.kind == "number" and column.outline.quantile(0.25) >= 0


def _lacking(scene: Scene, name: str) -> float:
    """The share of the rows that it would cost as the weight."""
    return float(np.mean(~(scene.values(name) > 0)))


def _of_bodies(scene: Scene, name: str) -> bool:
    """Bodies vary less than sampling weights do, and do not take just a few values."""
    found = scene.columns[name].tally
    mean, variance, _ = found.moments()
    grown = any(words.phrase(one) in ("height", "ht", "hgt", "bmi") for one in scene.columns)
    return len(found.values) > 12 and (grown or variance < (_BODY_WEIGHT_SPREAD * mean) ** 2)
