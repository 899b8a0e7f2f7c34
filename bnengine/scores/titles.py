"""What a reader calls a score. Its name is for programs."""

_CRITERIA = {"bic": "BIC", "aic": "AIC", "mdl": "MDL", "loglik": "Log-likelihood"}
_MODELS = {
    "": "",
    "firth": " with Firth's estimates",
    "cg": " on probability tables",
    "mixed": " on mixed models",
    "mixed-reml": " on mixed models (REML)",
}
_OTHERS = {
    "auto": "BIC with a sparsity prior",
    "bayes": "Marginal likelihood",
    "bdeu": "BDeu",
    "bds": "BDs",
    "bdla": "BDla",
    "k2": "K2",
    "bge": "BGe",
    "formula": "Own formula",
}


def score_title(name: str) -> str:
    """A custom score keeps the name that its author gave it."""
    criterion, _, model = name.partition("-")
    if criterion in _CRITERIA and model in _MODELS:
        return _CRITERIA[criterion] + _MODELS[model]
    return _OTHERS.get(name, name)
