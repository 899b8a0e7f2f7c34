"""The one error that users are meant to see, and help in wording it."""

from collections.abc import Collection, Iterable
from numbers import Integral


class InputError(ValueError):
    """A refusal. Its message says what was found, where, and what to do."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Quote names for a message: `"a", "b" and 3 more`."""
    quoted = [f'"{name}"' for name in names]
    if len(quoted) > most:
        quoted[most - 1 :] = [f"{len(quoted) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))


def count(number: float, noun: str) -> str:
    """`1 arc`, `1,200 arcs`."""
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def require_choice(what: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f'There is no {what} "{value}". Choose from {", ".join(choices)}.')


def whole_number(what: str, value: object, least: int = 0, most: int | None = None) -> int:
    if not isinstance(value, Integral) or int(value) < least or (most and int(value) > most):
        span = f"from {least}" + (f" to {most:,}" if most else "")
        raise InputError(f"{what} is a whole number {span}, but got {value!r}.")
    return int(value)


def require_type(value: object, kind: type, wanted: str) -> None:
    """`wanted` follows the word "Give"."""
    if not isinstance(value, kind):
        raise InputError(f"Give {wanted}, not a value of type {type(value).__name__}.")
