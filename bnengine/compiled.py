"""How kernels are compiled: without the GIL, and once, into a cache on disk."""

import hashlib
import inspect
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_fingerprints: dict[str, str] = {}


class _Cache(FunctionCache):  # type: ignore[misc]
    """A cache only saves time, so a damaged file or a full disk must not stop the work."""

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:  # Unpickling a damaged file can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            super().save_overload(*arguments)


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
    folder = user_cache_path("bnengine") / _fingerprint(function.__module__)
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    with suppress(RuntimeError):  # Raised where no folder is writable: compile on each start.
        compiled._cache = _Cache(function)  # As `enable_caching` does, with numba's own class.
    numba.config.CACHE_DIR = previous
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A thin kernel around a large one, which numba would otherwise optimise over again."""
    return kernel(function, inline="always")


def inner(function: Function) -> Function:
    """A kernel that makes no arrays, and so can slice them without counting references."""
    return kernel(function, allocates=False)


def _fingerprint(name: str) -> str:
    """Hash all that is compiled into a module's kernels; numba's check sees only the one file.

    That is its source, the numbers and named tuples it imports, and the kernels it imports.
    """
    if name not in _fingerprints:
        module = sys.modules[name]
        parts = [Path(inspect.getfile(module)).read_text(encoding="utf-8")]
        for value in vars(module).values():
            home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", "")
            number = value if isinstance(value, int | float) else None
            parts.append(f"{number}{getattr(value, '_fields', '')}{_fingerprints.get(home, '')}")
        _fingerprints[name] = hashlib.sha256("".join(parts).encode()).hexdigest()[:16]
    return _fingerprints[name]
