from bnengine.models.glm.design import own_terms
from bnengine.models.random_effects import estimates


def estimate_clustered(data, node, parents, bayes=False):
    return estimates.estimate_clustered(
        data, node, own_terms(data, [*data.adjust, *parents]), bayes
    )
