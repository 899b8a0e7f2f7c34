"""The progress bar that a terminal gets."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event

from bnengine.work import Progress, silent

COMPILING = "Compiling for this computer, once only"


class _OnCompiling(event.Listener):  # type: ignore[misc]
    """Told of each kernel that numba compiles, in any thread, and of none that it loads."""

    def __init__(self, show: Callable[[str], object]) -> None:
        self.show = show

    def on_start(self, _: object) -> None:
        self.show(COMPILING)

    def on_end(self, _: object) -> None:
        self.show(COMPILING)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield silent
        return
    from tqdm import tqdm

    layout = "{percentage:3.0f}%|{bar:24}| {elapsed} {desc}"
    columns, lines = shutil.get_terminal_size()  # tqdm draws nothing where the size reads as 0.
    with tqdm(
        desc="Reading",
        total=1,
        leave=False,
        ncols=columns - 1,
        nrows=lines,
        miniters=0,
        bar_format=layout,
    ) as bar:

        def show(share: float, activity: str) -> None:
            bar.set_description_str(activity, refresh=False)
            bar.update(min(max(share, 0), 0.999) - bar.n)

        with event.install_listener("numba:compile", _OnCompiling(bar.set_description_str)):
            yield show
