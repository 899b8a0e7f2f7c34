"""What can be typed after `bnengine`. The engine checks the values, and is not imported here."""

import argparse
import re
import shutil
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn

from bnengine import __version__
from bnengine.errors import InputError


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise InputError(f'{message[0].upper()}{message[1:]}. See "{self.prog} --help".')

    def format_help(self) -> str:
        return super().format_help() + (_menus() if self.prog.endswith(" learn") else "")


def as_text(typed: str) -> str:
    """Bytes that the locale could not decode are taken for UTF-8."""
    return typed.encode(errors="surrogateescape").decode(errors="replace")


def parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = _Parser(prog="bnengine", description="Learn, teach and share Bayesian networks.")
    parser.add_argument("--version", action="version", version=f"bnengine {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, usage: str, summary: str) -> argparse.ArgumentParser:
        own = commands.add_parser(name, usage=f"%(prog)s {usage}", help=summary)
        own.register("type", None, as_text)  # Paths have a type, and keep their bytes.
        return own

    app = command("app", "[options]", "start the app in the browser")
    app.add_argument("--port", type=_port, metavar="N", help="default: the first free from 8501")
    app.add_argument("--host", metavar="ADDRESS", help="let other computers in, as for a class")

    learn = command("learn", "FILE [options]", "learn a network from a data file")
    learn.add_argument(
        "file", type=Path, metavar="FILE", help="text, Excel, Stata, SPSS, SAS, R..."
    )
    about_data = _reading, _variables, _derived, _design, _model
    for add in *about_data, _constraints, _score, _search, _inference, _effects, _checks, _output:
        add(learn.add_argument_group(add.__name__[1:]))

    run = command("run", "PROJECT --data FILE [options]", "repeat a saved project's analysis")
    run.add_argument("project", type=Path, metavar="PROJECT", help="a .bnproject file")
    run.add_argument("--data", type=Path, metavar="FILE", help="unless the project holds its rows")
    run.add_argument("--other-data", action="store_true", help="accept data other than its own")
    _effects(run.add_argument_group("effects"))
    _checks(run.add_argument_group("checks"))
    _output(run.add_argument_group("output"))

    for each in app, learn, run:
        each.add_argument("--scores", type=Path, metavar="FILE.py", help="offer its custom scores")
        each.add_argument("--scheduler", metavar="ADDRESS", help="bootstrap on this Dask cluster")
    return parser.parse_args(arguments)


def _reading(group: Any) -> None:
    group.add_argument("--sheet", metavar="NAME", help="of a workbook, or an RData file's object")
    group.add_argument("--encoding", metavar="NAME", help="such as cp1252")
    group.add_argument("--separator", type=_separator, metavar="MARK", help="such as ; or tab")
    group.add_argument("--decimal", metavar="MARK", help="a point or a comma")
    group.add_argument("--header-row", type=int, metavar="N", help="from 1; 0 if there is none")
    _repeat(group, "--missing", "VALUE", "means missing, in every column")
    _repeat(group, "--as-text", "NAME", "keep this column as it is written")


def _variables(group: Any) -> None:
    _repeat(group, "--family", "NAME=FAMILY", "default: the suggested one", type=_pair)
    _repeat(group, "--exclude", "NAME", "leave this column out")
    _repeat(group, "--adjust", "NAME", "a covariate in every model, and no node")
    _repeat(group, "--reference", "NAME=LEVEL", "the level to compare with", type=_pair)
    _repeat(group, "--order", ("NAME", "LEVEL"), "a scale's levels, the lowest first", nargs="+")
    _repeat(group, "--missing-code", "NAME=VALUE", "means missing in this column", type=_pair)
    _repeat(group, "--blank", "NAME=LEVEL", "read its empty cells as this", type=_pair)
    _repeat(group, "--merge", ("NAME", "OLD", "NEW"), "rename a level, or join it to another")
    _repeat(group, "--log", "NAME", "take the natural logarithm")
    _repeat(group, "--cut", "NAME=N", "start a new group at this value", type=_number_pair)
    _repeat(group, "--keep", "NAME=VALUE", "use only rows with a value so named", type=_pair)
    _repeat(group, "--at-least", "NAME=N", "use only rows from this value", type=_number_pair)
    _repeat(group, "--at-most", "NAME=N", "use only rows up to this value", type=_number_pair)


def _derived(group: Any) -> None:
    group.add_argument(
        "--time-between",
        action="append",
        default=[],
        nargs="+",
        metavar=("NAME UNIT START END", "END"),
        help="from two dates, as in: age years born seen",
    )
    group.add_argument("--dates", choices=["day-first", "month-first"], help="if no date tells")
    _repeat(group, "--recorded", "NAME=COLUMN", "yes if that column has a value", type=_pair)
    _repeat(group, "--indicators", "COLUMN", "a column for each option of a multiple choice")


def _design(group: Any) -> None:
    _repeat(group, "--follow-up", "STATUS=TIME", "makes the status a time to event", type=_pair)
    _repeat(group, "--entry", "STATUS=TIME", "when its follow-up began, if late", type=_pair)
    _repeat(group, "--event", "STATUS=VALUE", "the event, or what marks a case", type=_pair)
    _repeat(group, "--person-time", "NODE=NAME", "the time at risk of a count", type=_pair)
    group.add_argument("--group", metavar="NAME", help="the cluster, or the patient measured often")
    group.add_argument("--case-control", metavar="NAME", help="tells cases from controls")
    group.add_argument("--matched", metavar="NAME", help="the matched set of each")
    group.add_argument("--weights", metavar="NAME", help="sampling weights")
    group.add_argument("--strata", metavar="NAME", help="a survey's stratum")
    group.add_argument("--psu", metavar="NAME", help="a survey's primary sampling unit")
    group.add_argument("--frequencies", metavar="NAME", help="how often each row counts")
    group.add_argument("--no-suggested-design", action="store_true", help="only what is given")


def _model(group: Any) -> None:
    which = group.add_mutually_exclusive_group()
    which.add_argument("--curves", metavar="C", help="auto (default), or none for straight lines")
    _repeat(which, "--curve", "NAME", "always curved, while the others never are")
    _repeat(group, "--interaction", ("NAME", "NAME"), "in every model that has both")
    group.add_argument("--gaps", metavar="G", help="impute (default), or complete for such rows")
    group.add_argument(
        "--classic",
        action="store_true",
        help="abn's model: five families, straight lines, complete rows, BIC and four parents",
    )


def _constraints(group: Any) -> None:
    _repeat(group, "--forbid", ("PARENT", "CHILD"), "a forbidden arc (blacklist)")
    _repeat(group, "--require", ("PARENT", "CHILD"), "a required arc (whitelist)")
    _repeat(group, "--tier", "NAME", "earliest first; no arc enters an earlier tier", nargs="+")
    _repeat(group, "--no-parents", "NAME", "nothing causes this")
    _repeat(group, "--no-arcs-within", "TIER", "between the members of this tier", type=int)
    group.add_argument(
        "--dag", type=Path, metavar="FILE", help="take over its unmeasured and selection nodes"
    )
    group.add_argument("--no-suggested-tiers", action="store_true", help="not even age comes first")
    group.add_argument("--max-parents", type=int, metavar="N", help="default: no limit")
    _repeat(group, "--limit", "NAME=N", "the parent limit of one node", type=_number_pair)


def _score(group: Any) -> None:
    which = group.add_mutually_exclusive_group()
    which.add_argument("--score", default="auto", metavar="S", help="default: auto")
    which.add_argument("--formula", metavar="TEXT", help="a score of your own, typed")
    _repeat(group, "--option", "NAME=VALUE", "a tuning parameter of the score", type=_option)
    group.add_argument("--prior", default="uniform", metavar="P", help="uniform or koivisto")
    _repeat(group, "--arc-prior", ("PARENT", "CHILD", "P"), "the prior probability of an arc")


def _search(group: Any) -> None:
    group.add_argument("--search", default="auto", metavar="S", help="default: auto")
    group.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    group.add_argument("--restarts", type=int, default=0, metavar="N", help="of a heuristic")
    group.add_argument("--time-limit", type=float, metavar="SECONDS", help="then take the best yet")
    which = group.add_mutually_exclusive_group()
    which.add_argument("--start", type=Path, metavar="FILE", help="a network to start from")
    which.add_argument("--network", type=Path, metavar="FILE", help="score this one; do not search")


def _inference(group: Any) -> None:
    which = group.add_mutually_exclusive_group()
    which.add_argument(
        "--bootstrap", type=_replicates, metavar="N", help="arc support from N replicates"
    )
    which.add_argument("--arc-probabilities", action="store_true", help="posterior, of each arc")
    group.add_argument("--bootstrap-kind", metavar="K", help="rows (default), bayesian, parametric")
    group.add_argument("--estimator", metavar="E", help="of effects: auto, ml, firth or bayes")


def _effects(group: Any) -> None:
    _repeat(group, "--effect", ("EXPOSURE", "OUTCOME"), "estimate this total effect")
    _repeat(group, "--compare", ("EXPOSURE", "FROM", "TO"), "default: two levels, or the quartiles")
    group.add_argument("--subgroups", metavar="NAME", help="estimate each effect in its groups too")
    _repeat(group, "--cannot-adjust", "NAME", "keep it out of the adjustment")


def _checks(group: Any) -> None:
    which = group.add_mutually_exclusive_group()
    which.add_argument("--pc", action="store_true", help="compare with PC-stable")
    which.add_argument("--fci", action="store_true", help="the same, with unmeasured causes")
    group.add_argument("--alpha", type=float, metavar="P", help="the level of their tests (0.01)")
    group.add_argument("--check", action="store_true", help="test the implied independences")
    group.add_argument("--cross-validate", metavar="NODE", help="how well it is predicted")
    group.add_argument("--folds", type=int, metavar="N", help="default: 10")
    which = group.add_mutually_exclusive_group()
    which.add_argument("--query", metavar="NODE", help="print its distribution")
    which.add_argument(
        "--predict", nargs=2, metavar=("NODE", "FILE"), help="print its rows with predictions"
    )
    _repeat(group, "--given", "NAME=VALUE", "seen, in a query", type=_pair)
    _repeat(group, "--do", "NAME=VALUE", "set by intervention, in a query", type=_pair)
    group.add_argument("--at", type=float, metavar="TIME", help="by which a risk is wanted")


def _output(group: Any) -> None:
    group.add_argument("--json", action="store_true", help="print JSON in place of text")
    _repeat(group, "--out", "FILE", "write a file, in the format of its suffix", type=Path)
    group.add_argument("--title", metavar="TEXT", help="of the report")
    group.add_argument("--notes", metavar="TEXT", help="for the report")
    group.add_argument("--with-rows", action="store_true", help="put the data in a project file")
    group.add_argument("--greyscale", action="store_true", help="draw figures without colour")
    _repeat(group, "--focus", "NODE", "draw its neighbourhood or, given twice, the paths between")
    group.add_argument("--focus-steps", type=int, metavar="N", help="of the neighbourhood (1)")
    group.add_argument("--strongest", type=int, metavar="N", help="draw only the N strongest arcs")
    group.add_argument(
        "--no-masking", action="store_true", help="show levels and counts of under 5 people"
    )
    group.add_argument("--force", action="store_true", help="replace a file that is no output")


def _repeat(group: Any, flag: str, shape: str | tuple[str, ...], text: str, **more: Any) -> None:
    """An option that may be given many times."""
    more = more if isinstance(shape, str) else {"nargs": len(shape)} | more
    group.add_argument(flag, action="append", default=[], metavar=shape, help=text, **more)


def _pair(text: str) -> tuple[str, str]:
    """A name may hold =, and a level may begin as <=5 does."""
    found = re.fullmatch("(.+?)=([<>]=[^=]*|[^=]+)", as_text(text))
    if not found:
        raise argparse.ArgumentTypeError(f'expected NAME=VALUE, but got "{text}"')
    return found[1], found[2]


def _number_pair(text: str) -> tuple[str, float]:
    name, value = _pair(text)
    try:
        return name, int(value) if value.isdecimal() else float(value)
    except ValueError:
        raise argparse.ArgumentTypeError(f'"{value}" in "{text}" is not a number') from None


def _option(text: str) -> tuple[str, object]:
    name, value = _pair(text)
    if value.lower() in ("true", "false"):
        return name, value.lower() == "true"
    try:
        return name, int(value) if value.lstrip("-").isdecimal() else float(value)
    except ValueError:
        return name, value


def _separator(text: str) -> str:
    return {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)


def _replicates(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f'the replicates are a whole number from 1, not "{text}"')
    return int(text)


def _port(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 65536:
        raise argparse.ArgumentTypeError(f'a port is a number from 1 to 65535, not "{text}"')
    return int(text)


def _menus() -> str:
    from bnengine.families import FAMILIES
    from bnengine.scores.registry import all_scores
    from bnengine.search.result import SEARCHES
    from bnengine.share.outputs import OUTPUTS

    def menu(title: str, entries: Mapping[str, str]) -> str:
        width, indent = max(shutil.get_terminal_size().columns - 2, 60), " " * 24
        lines = [f"  {name:<21} {text}" for name, text in entries.items()]
        wrapped = (textwrap.fill(line, width, subsequent_indent=indent) for line in lines)
        return "\n".join(["", f"{title}:", *wrapped, ""])

    return (
        menu("families", {name: f"{family.link} link" for name, family in FAMILIES.items()})
        + menu("scores", {name: score.summary for name, score in all_scores().items()})
        + menu("searches", SEARCHES)
        + menu("suffixes for --out", {suffix: kind.title for suffix, kind in OUTPUTS.items()})
    )
