"""The command line. Each command imports only what it needs, since imports are most of its time."""

import atexit
import codecs
import gc
import io
import os
import sys
from argparse import Namespace

from bnengine.cli.arguments import parse
from bnengine.errors import InputError

_STAND_INS = {"→": "->", "←": "<-", "−": "-", "∞": "inf", "…": "...", "θ": "theta", "½": "1/2"}


def main(arguments: list[str] | None = None) -> int:
    # What the imports create stays in use. Searching it for garbage as it comes, and again at
    # exit, is a good part of a short run, and of the wait for the app's first page.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    codecs.register_error("bnengine", _stand_in)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="bnengine")
    try:
        given = parse(arguments)
        if given.command == "app":
            from bnengine.ui.server.launch import serve

            serve(given.port, given.host, given.scores, given.scheduler)
        else:
            _analyse(given)
    except InputError as refusal:
        print(refusal, file=sys.stderr)
        return 2
    except MemoryError:
        print("Memory ran out. Use fewer columns or a lower --max-parents.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def _analyse(given: Namespace) -> None:
    from bnengine.cli import commands
    from bnengine.cli.progress import progress_bar
    from bnengine.share import saving, summary

    inputs = ("file", "project", "data", "scores", "start", "network")
    saving.check_paths(given.out, [path for name in inputs if (path := vars(given).get(name))])
    with progress_bar() as progress:
        study, remarks = (commands.learn if given.command == "learn" else commands.run)(
            given, progress
        )
    remarks = [*summary.remarks(study), *remarks]
    if given.json:
        _show(summary.as_json(study))
        print(*remarks, sep="\n", end="\n" * bool(remarks), file=sys.stderr)
    else:
        _show(summary.as_text(study, remarks))
    for path in given.out:
        saving.save(study, path, rows=given.with_rows, greyscale=given.greyscale)
        if not given.json:
            _show(f"Wrote {path}")


def _show(text: str) -> None:
    """A reader that stops early, such as `head`, must not keep the files from being written."""
    try:
        print(text, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    """For characters that the terminal's encoding lacks."""
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    return "".join(_STAND_INS.get(one) or ascii(one)[1:-1] for one in lacking), error.end
