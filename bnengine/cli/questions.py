"""The total effects that were asked for on the command line."""

from argparse import Namespace

from bnengine.data.dataset import Dataset
from bnengine.errors import InputError, listing
from bnengine.study.analysis import Question


def questions_of(given: Namespace, data: Dataset) -> list[Question]:
    """A slip is refused here, and not after the search."""
    values = {name: (low, high) for name, low, high in given.compare}
    if not given.effect and (values or given.subgroups or given.cannot_adjust):
        raise InputError(
            "--compare, --subgroups and --cannot-adjust need --effect EXPOSURE OUTCOME."
        )
    named = [*(name for pair in given.effect for name in pair), *filter(None, [given.subgroups])]
    unknown = [name for name in named if name not in data.nodes]
    if unknown := unknown + [name for name in given.cannot_adjust if name not in data.columns]:
        raise InputError(
            f"An effect names {listing(unknown)}, but the nodes are {listing(data.nodes, 30)}."
        )
    if idle := values.keys() - {exposure for exposure, _ in given.effect}:
        raise InputError(f"--compare names {listing(sorted(idle))}, the exposure of no --effect.")
    questions = []
    for exposure, outcome in given.effect:
        if exposure == outcome:
            raise InputError(f'"{exposure}" cannot be both the exposure and the outcome.')
        low, high = (_value(data, exposure, text) for text in values.get(exposure, (None, None)))
        barred = tuple(given.cannot_adjust)
        questions.append(Question(exposure, outcome, low, high, barred, given.subgroups))
    return questions


def _value(data: Dataset, name: str, text: str | None) -> str | float | None:
    levels = data.columns[name].levels
    if text is None or text in levels:
        return text
    if levels:
        raise InputError(f'"{name}" has no level "{text}". It has {listing(levels)}.')
    try:
        return float(text)
    except ValueError:
        raise InputError(f'"{name}" is a number, and "{text}" is none.') from None
