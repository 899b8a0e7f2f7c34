"""Long work: one bounded thread pool, progress reports and cancellation."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")

Progress = Callable[[float, str], None]
"""Told the share done and what is happening, about ten times a second. Raise in it to cancel."""

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

# numba's own `parallel=True` aborts on macOS when two threads call it, so kernels release the
# GIL and share this pool.
_POOL_NAME = "bnengine-worker"
_pool = ThreadPoolExecutor(CORES, thread_name_prefix=_POOL_NAME)
_own_thread = threading.local()


@contextmanager
def on_one_core() -> Iterator[None]:
    """Keep this thread's work out of the pool, which is then free for work that is waited for."""
    _own_thread.alone = True
    try:
        yield
    finally:
        _own_thread.alone = False


def silent(share: float, activity: str) -> None:
    """The progress callback that reports to nobody."""


def part(progress: Progress, start: float, stop: float) -> Progress:
    """The callback for a step that takes the whole from `start` to `stop`."""
    return lambda share, activity: progress(start + share * (stop - start), activity)


def in_parallel(
    task: Callable[[Item], Answer], items: Iterable[Item]
) -> Generator[Answer, None, None]:
    """Map over all cores, in order. Few tasks are queued ahead, so leaving the loop cancels."""
    in_pool = threading.current_thread().name.startswith(_POOL_NAME)
    if in_pool or getattr(_own_thread, "alone", False):
        yield from map(task, items)  # Waiting for the pool from inside it could deadlock.
        return
    queued: deque[Future[Answer]] = deque()
    try:
        for item in items:
            queued.append(_pool.submit(task, item))
            if len(queued) > 2 * CORES:
                yield queued.popleft().result()
        while queued:
            yield queued.popleft().result()
    finally:
        wait([future for future in queued if not future.cancel()])


def by_column(
    task: Callable[[Item], Answer], columns: Iterable[Item], n_rows: int
) -> Iterator[Answer]:
    """In parallel only if the columns are long: a small table should not queue behind a job."""
    return in_parallel(task, columns) if n_rows > 50_000 else map(task, columns)
