"""The distributions that a node can have, one class each."""

from bnengine.families.base import Family
from bnengine.families.categorical import Binomial, Multinomial
from bnengine.families.continuous import Gaussian
from bnengine.families.counts import NegativeBinomial, Poisson
from bnengine.families.measures import MEASURES

__all__ = ["FAMILIES", "MEASURES"]

FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (Gaussian(), Binomial(), Poisson(), Multinomial(), NegativeBinomial())
}
