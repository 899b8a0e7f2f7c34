"""The distributions that a node can have, one class each."""

from bnengine.families.base import Family
from bnengine.families.categorical import Binomial, Matched, Multinomial
from bnengine.families.continuous import Gaussian, Lognormal, TwoPart
from bnengine.families.counts import NegativeBinomial, Poisson
from bnengine.families.measures import MEASURES
from bnengine.families.ordinal import Ordinal
from bnengine.families.survival import TimeToEvent

__all__ = ["CLASSIC_FAMILIES", "FAMILIES", "MEASURES", "family_named"]

CLASSIC_FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (Gaussian(), Binomial(), Poisson(), Multinomial(), NegativeBinomial())
}
FAMILIES = CLASSIC_FAMILIES | {
    family.name: family for family in (Lognormal(), TwoPart(), Ordinal(), TimeToEvent())
}
"""Those that a user can choose."""

_BY_NAME = FAMILIES | {Matched.name: Matched()}


def family_named(name: str) -> Family:
    """One of `FAMILIES`, or one that the study design puts in its place."""
    return _BY_NAME[name]
