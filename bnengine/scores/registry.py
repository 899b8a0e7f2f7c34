"""Every score by name. The app's menu and the command line's choices come from here."""

import pkgutil
import runpy
from functools import cache
from importlib import import_module
from pathlib import Path

from bnengine.errors import InputError, listing, require_choice
from bnengine.scores import builtin
from bnengine.scores.base import Option, Score
from bnengine.scores.custom import CustomScore


@cache
def all_scores() -> dict[str, Score]:
    names = [module.name for module in pkgutil.iter_modules(builtin.__path__)]
    modules = [import_module(f"{builtin.__name__}.{name}") for name in names]
    return {score.name: score for module in modules for score in module.SCORES}


def get_score(score: str | Score, /, **options: Option) -> Score:
    """Look up a score and set its tuning parameters.

    >>> get_score("bdeu", iss=10).options
    {'iss': 10}

    Args:
        score: a name, or a Score.
        options: values for some of its `options`.

    Returns:
        The Score, to pass to `learn` or `score_network`.

    Raises:
        InputError: if the name or an option is unknown, or a value is out of range.
    """
    if not isinstance(score, Score):
        if callable(score):
            raise InputError("To score with a function, wrap it: CustomScore(function).")
        require_choice("score", score, all_scores())
        score = all_scores()[score]
    if unknown := [name for name in options if name not in score.options]:
        raise InputError(
            f"{score.name} has no option {listing(unknown)}. "
            f"It takes {listing(score.options) or 'none'}."
        )
    return score.with_options(options) if options else score


def load_scores(path: str | Path) -> None:
    """Run a Python file of the user's own, and register each CustomScore under its variable.

    Args:
        path: the file. It is executed, so it must be trusted.

    Raises:
        InputError: if it fails, defines no score, or takes the name of a built-in one.
    """
    try:
        defined = runpy.run_path(str(path))
    except Exception as error:
        raise InputError(f"The scores in {path} could not be loaded: {error!r}") from error
    scores = {name: score for name, score in defined.items() if isinstance(score, CustomScore)}
    if not scores:
        raise InputError(f"{path} defines no score. Add a line like: mine = bn.CustomScore(fun)")
    for name, score in scores.items():
        if not isinstance(all_scores().get(name, score), CustomScore):
            raise InputError(f'{path} defines "{name}", which is a built-in score. Rename it.')
        all_scores()[name] = CustomScore(score.fun, score.args, name)
