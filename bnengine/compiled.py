"""How kernels are compiled: without the GIL, and once, into a cache on disk."""

import hashlib
import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_NUMERICAL_IMPORT = re.compile(
    r"^from bnengine\.(models|scores|search|inference)\.(\w+) import", re.M
)


def kernel(function: Function, inline: str = "never", allocates: bool = True) -> Function:
    """Compile a function. Sums may be reordered, so that they vectorise; inf and NaN work."""
    compiled = numba.njit(
        function,
        nogil=True,
        error_model="numpy",
        fastmath={"contract", "reassoc", "nsz"},
        inline=inline,
        no_cfunc_wrapper=True,
        _nrt=allocates,
    )
    folder = user_cache_path("bnengine") / _fingerprint(Path(inspect.getfile(function)))
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    with suppress(RuntimeError):  # Raised where no folder is writable: compile on each start.
        compiled.enable_caching()
    numba.config.CACHE_DIR = previous
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A thin kernel around a large one, which numba would otherwise optimise over again."""
    return kernel(function, inline="always")


def inner(function: Function) -> Function:
    """A kernel that makes no arrays, and so can slice them without counting references."""
    return kernel(function, allocates=False)


@cache
def _fingerprint(source: Path) -> str:
    """Hash a module and the numerical ones it imports; numba's check sees only the one file."""
    text = source.read_text(encoding="utf-8")
    for folder, name in _NUMERICAL_IMPORT.findall(text):
        text += _fingerprint(Path(__file__).parent / folder / f"{name}.py")
    return hashlib.sha256(text.encode()).hexdigest()[:16]
