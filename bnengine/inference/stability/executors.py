"""Running numbered tasks on an executor of the user's, such as a Dask cluster's."""

import pkgutil
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import suppress
from typing import Any, cast

from bnengine import __version__
from bnengine.errors import InputError
from bnengine.work import Answer

_INSTALL = "Install the same version of bnengine on the scheduler and on every worker."


def connect(scheduler: str) -> Executor:
    """Raises InputError unless a Dask scheduler answers, with this version of bnengine on it."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A cluster needs Dask: pip install distributed.") from None
    try:
        client: Any = Client(scheduler, timeout=5)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f'No Dask scheduler answers at "{scheduler}": {error}') from None
    asking = pkgutil.resolve_name, "bnengine:__version__"
    try:
        versions = {client.run_on_scheduler(*asking), *client.run(*asking).values()}
    except ImportError:
        versions = {None}
    if versions != {__version__}:
        client.close()
        raise InputError(f'The cluster at "{scheduler}" lacks bnengine {__version__}. {_INSTALL}')
    return cast(Executor, client.get_executor(pure=False))


def on_executor(
    executor: Executor,
    task: Callable[[int], Answer],
    count: int,
    ahead: int,
    report: Callable[[], None],
) -> Generator[Answer, None, None]:
    """The answers in order, with at most `ahead` tasks queued. Leaving the loop cancels those."""
    queued: deque[Future[Answer]] = deque()
    try:
        for number in range(count):
            queued.append(executor.submit(task, number))
            while queued and (len(queued) >= ahead or number == count - 1):
                with suppress(TimeoutError):
                    queued[0].exception(timeout=0.1)
                if queued[0].done():
                    yield queued.popleft().result()
                report()
    except (BrokenExecutor, CancelledError) as error:
        raise InputError(
            "The cluster stopped before the work was done. Start it again, or run without it."
        ) from error
    except (ImportError, RuntimeError) as error:
        # A scheduler reports the task that it could not unpickle as a RuntimeError.
        if not isinstance(error.__cause__ or error, ImportError):
            raise
        raise InputError(f"The cluster cannot load the work. {_INSTALL}") from error
    finally:
        for future in queued:
            future.cancel()
