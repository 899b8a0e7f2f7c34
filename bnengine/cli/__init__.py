"""The command line. Each command imports only what it needs, since imports are most of its time."""

import atexit
import codecs
import gc
import io
import os
import signal
import sys
from argparse import Namespace
from pathlib import Path

from bnengine.cli.arguments import parse
from bnengine.errors import InputError

_INTERRUPTED = 130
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
    if arguments is None:  # The program itself, and no caller's.
        signal.signal(signal.SIGINT, _stop)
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
        return _INTERRUPTED
    return 0


def _stop(*_: object) -> None:
    """Leave at once. Raised in an import or in the compiler, KeyboardInterrupt ends in a traceback.

    Nothing is left half done, since every file appears whole or not at all.
    """
    if os.isatty(2):
        os.write(2, b"\n")  # Off the line of the progress bar.
    os._exit(_INTERRUPTED)


def _analyse(given: Namespace) -> None:
    from bnengine.cli import checks, commands, summary
    from bnengine.cli.progress import progress_bar
    from bnengine.share import saving
    from bnengine.share.exchange.spreadsheet import to_csv
    from bnengine.share.outputs import as_json

    names = "file", "project", "data", "scores", "start", "network", "dag"
    inputs = [path for name in names if (path := vars(given).get(name))]
    inputs += map(Path, (given.predict or [])[1:])
    saving.check_paths(given.out, inputs, given.force)
    with progress_bar() as progress:
        study, remarks = (commands.learn if given.command == "learn" else commands.run)(
            given, progress
        )
        checks.check(study, given, progress)
        answer = list(checks.query(study, given))
        predicted = checks.predictions(study, given, progress) if given.predict else None
        finished = study.copy()  # What is printed does not depend on the files that are asked for.
        if any(saving.kind_of(path).effects for path in given.out):
            finished.complete(progress)
    remarks = [*summary.remarks(study), *remarks]
    for_a_program = given.json or predicted is not None
    if for_a_program:
        remarks += () if predicted is None else predicted.attrs["notes"]
        _show(
            as_json(study) if predicted is None else to_csv(predicted).decode("utf-8-sig").rstrip()
        )
        print(*remarks, sep="\n", end="\n" * bool(remarks), file=sys.stderr)
    else:
        _show(summary.as_text(study, remarks, answer))
    choices = {"rows": given.with_rows, "greyscale": given.greyscale, "force": given.force}
    for path in given.out:
        saving.save(finished, path, **choices)
        if not for_a_program:
            _show(f"Wrote {path}")


def _show(text: str) -> None:
    """A reader that stops early, such as `head`, must not keep the files from being written."""
    try:
        print(text, flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"The result cannot be printed: {error.strerror}.") from None


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    """For characters that the terminal's encoding lacks."""
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    return "".join(_STAND_INS.get(one) or ascii(one)[1:-1] for one in lacking), error.end
