"""Small studies with a known truth, each with one thing to vary."""

from bnengine.teaching import chance, incomplete, regressions, shapes, structures

LESSONS = {
    "Confounder": structures.CONFOUNDER,
    "Collider": structures.COLLIDER,
    "Direction": structures.DIRECTION,
    "Hidden causes": structures.HIDDEN_CAUSES,
    "Overfitting": chance.OVERFITTING,
    "Winner's curse": chance.WINNERS_CURSE,
    "Curves": shapes.CURVES,
    "Skew": shapes.SKEW,
    "Overdispersion": regressions.OVERDISPERSION,
    "Separation": regressions.SEPARATION,
    "Clusters": regressions.CLUSTERS,
    "Censoring": incomplete.CENSORING,
    "Missing data": incomplete.MISSING_DATA,
}
