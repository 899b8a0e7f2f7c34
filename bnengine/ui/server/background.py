"""What the server does of its own accord: compile as it starts, and tidy up while it runs."""

import gc
import itertools
import threading
import time
from importlib import import_module

from numba.core import event

from bnengine.search.learn import warm_up
from bnengine.ui.server import hosting, jobs, visitor

_PAGES_NEED = "study.project.archive", "share.report.html", "ui.effects.total"


class _Compiler(event.Listener):  # type: ignore[misc]
    """Knows whether numba is compiling, in any thread. Loading from its cache does not count."""

    depth = 0

    def on_start(self, _: object) -> None:
        self.depth += 1

    def on_end(self, _: object) -> None:
        self.depth -= 1


_compiler = _Compiler()


def compiling() -> bool:
    return _compiler.depth > 0


def run(stopping: threading.Event) -> None:
    event.register("numba:compile", _compiler)
    # After a moment, since it competes for the interpreter with serving the first page.
    warming = threading.Timer(2, _warm_up)
    warming.daemon = True
    warming.start()
    for turn in itertools.count(1):
        if stopping.wait(2):
            break
        _tidy()
        if turn % 15 == 0:  # Reference cycles in the pages' scripts hold on to replaced data.
            gc.collect()
    for guest in visitor.registry.everyone():
        guest.cancel_jobs()


def _warm_up() -> None:
    """So that no first click waits for an import or a kernel."""
    result = warm_up()
    from bnengine.inference.effects import effects_table
    from bnengine.inference.fit import fit_network
    from bnengine.inference.stability.support import problem_of
    from bnengine.share.drawing import draw_result
    from bnengine.share.figures import figure

    figure(draw_result(result))
    effects_table(fit_network(problem_of(result).data, result.network))
    for module in _PAGES_NEED:
        import_module(f"bnengine.{module}")
    # Or each collection would walk all that the libraries have made, and hold up a click.
    if not any(
        guest.shelf.in_use() for guest in visitor.registry.everyone()
    ):  # Data must stay freeable.
        gc.collect()
        gc.freeze()


def _tidy() -> None:
    if hosting.memory_beyond(hosting.MEMORY_OUT):
        jobs.queue.stop_oldest(f"The server ran short of memory. {hosting.ADVICE}")
    elif hosting.hosted() and not compiling() and jobs.queue.is_held_up(time.monotonic()):
        jobs.queue.stop_oldest(f"It ran for over a minute while others waited. {hosting.ADVICE}")
    visitor.registry.tidy(time.time())
