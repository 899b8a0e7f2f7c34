"""Seven small studies with a known truth, each with one thing to vary."""

from bnengine.teaching import regressions, structures

LESSONS = {
    "Confounder": structures.CONFOUNDER,
    "Collider": structures.COLLIDER,
    "Direction": structures.DIRECTION,
    "Overfitting": structures.OVERFITTING,
    "Separation": regressions.SEPARATION,
    "Overdispersion": regressions.OVERDISPERSION,
    "Clusters": regressions.CLUSTERS,
}
