"""Running numbered tasks on an executor of the user's, such as a Dask cluster's."""

from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import suppress
from typing import cast

from bnengine.errors import InputError
from bnengine.work import Answer


def connect(scheduler: str) -> Executor:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A cluster needs Dask: pip install distributed.") from None
    try:
        return cast(Executor, Client(scheduler, timeout=5).get_executor(pure=False))  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f'No Dask scheduler answers at "{scheduler}": {error}') from None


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
    finally:
        for future in queued:
            future.cancel()
