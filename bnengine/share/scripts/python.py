"""A Python script that repeats a run from the data file. Every name in it is a quoted literal."""

from collections.abc import Iterator, Mapping
from dataclasses import MISSING, fields
from keyword import iskeyword
from typing import Any

from bnengine.data.profiling.derived import Derived
from bnengine.data.profiling.recode import Filter, Recode
from bnengine.graph.network import Network
from bnengine.inference.effects import Step
from bnengine.scores.custom import CustomScore
from bnengine.scores.registry import all_scores
from bnengine.share.report import wording
from bnengine.share.report.tables import covariates
from bnengine.study.analysis import Question
from bnengine.study.privacy.stand_ins import STAND_IN, pieces
from bnengine.study.record import Record
from bnengine.study.run import Run

_WIDTH = 96
_PLAIN = "nodes", "arcs"


class _Code(str):
    """Text that is to stand as it is."""


def python_script(record: Record) -> str:
    run = record.shown()
    custom = isinstance(all_scores().get(run.analysis.score), CustomScore | None)
    lines = [
        '"""Repeats an analysis made with bnengine.',
        "",
        f"Run it with: python THIS_FILE.py [DATA_FILE{' [SCORES.py]' * custom}]",
        '"""',
        "",
        *["import dataclasses"]
        * bool(run.result.network.unmeasured or run.result.network.selected),
        "import sys",
        "",
        "import bnengine as bn",
        "",
        'if hasattr(sys.stdout, "reconfigure"):  # The terminal may lack some letters.',
        '    sys.stdout.reconfigure(errors="backslashreplace")',
        f"path = sys.argv[1] if len(sys.argv) > 1 else {_literal(wording.data_file(record, run))}",
        *_data(run),
        "",
        *_search(run, custom),
        *_findings(run),
        *_checks(run),
        "",
        "print(result.node_table.to_string())",
        f'print(f"Score: {{result.score:.4f}} (it was {run.result.score:.4f})")',
    ]
    return "\n".join(lines) + "\n"


def _data(run: Run) -> Iterator[str]:
    variables = run.variables
    yield _call("frame = bn.read_table", _Code("path"), **variables.reading.choices())
    # Spelled out, so that the script does not depend on what a later version would suggest.
    families = run.result.families
    if run.description:
        families |= {
            name: one.family for name, one in run.description.columns.items() if one.family
        }
    pinned = variables.pinned(families, ())
    arguments = variables.arguments() | {
        "suggest_design": variables.suggest_design and not variables.design_corrections,
        "curves": variables.curves or "none",
        "events": {name: _looked_up(value, name) for name, value in variables.events.items()},
        "families": pinned.families,
        "natural_order": pinned.natural_order,
        "recodes": {name: _change(one, name) for name, one in variables.recodes.items()},
        "filters": [_change(one, one.column) for one in variables.filters],
    }
    yield _call("data = bn.Dataset", _Code("frame"), **_unusual(arguments))


def _unusual(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Without those that are empty, or switches that are on."""
    return {
        name: one for name, one in arguments.items() if one is False or (one and one is not True)
    }


def _search(run: Run, custom: bool) -> Iterator[str]:
    analysis, search = run.analysis, run.analysis.search
    rules = run.constraints.among(run.result.network.nodes)
    given = {name: value for name, value in vars(rules).items() if value not in ((), None)}
    if not rules.node_limits:
        given.pop("default_limit", None)
    yield _call("rules = bn.Constraints", **given)
    if custom:
        yield 'bn.load_scores(sys.argv[2] if len(sys.argv) > 2 else "scores.py")'
    yield _call("score = bn.get_score", analysis.score, **_options(analysis.score_options))
    settings: dict[str, Any] = {"search": search.method, "seed": search.seed}
    if not analysis.prior.flat:
        settings["prior"] = _Code(
            _call("bn.StructurePrior", analysis.prior.kind, analysis.prior.arcs)
        )
    optional = {"start": search.start, "restarts": search.restarts, "time_limit": search.time_limit}
    settings |= {name: value for name, value in optional.items() if value}
    yield _call("result = bn.learn", *map(_Code, ("data", "rules", "score")), **settings)


def _findings(run: Run) -> Iterator[str]:
    def scored(network: Network) -> str:
        return _call("bn.assess", _Code("result.problem"), network, _Code("result.search"))

    network, support, stability = run.result.network, run.support, run.analysis.stability
    if run.origin == "learned" and (network.unmeasured or network.selected):
        marks = {name: one for name, one in vars(network).items() if one and name not in _PLAIN}
        found = map(_Code, ("result.network.nodes", "result.network.arcs"))
        yield _call("diagram = bn.Network", *found, **marks)
        yield "result = dataclasses.replace(result, network=diagram)"
    if run.origin != "learned":
        yield ""
        yield "# This network was edited, given or adopted, and takes the place of the one found."
        yield f"result = {scored(network)}"
    if support:
        yield ""
        subject = _Code("result")
        if support.learned != network.arcs:
            yield f"before = {scored(Network(support.nodes, support.learned))}"
            subject = _Code("before")
        if support.posterior:
            yield _call("support = bn.arc_probabilities", subject, seed=stability.seed)
        else:
            settings = {"replicates": stability.replicates, "kind": stability.method}
            yield _call("support = bn.bootstrap", subject, **settings, seed=stability.seed)
        yield 'print(support.arc_table.query("support >= 0.1").to_string(index=False))'
    effects = run.analysis.effects
    steps = effects.steps_among(network.nodes)
    yield ""
    yield _call(
        "fitted = bn.fit_network",
        _Code("data, result.network"),
        estimator=effects.estimator,
        score=_Code("score"),
    )
    yield _call(
        "effects = bn.effects_table", _Code("fitted"), **({"steps": steps} if steps else {})
    )
    yield "print(effects.to_string(index=False))"
    for question in run.analysis.questions:
        yield from _total_effect(run, question)


def _total_effect(run: Run, question: Question) -> Iterator[str]:
    ends = question.exposure, question.outcome
    usable = *run.result.network.nodes, *covariates(run)
    settings = {
        "baseline": _looked_up(question.baseline, question.exposure),
        "value": _looked_up(question.value, question.exposure),
        "constraints": _Code("rules"),
        "unavailable": [name for name in question.unavailable if name in usable] or None,
        "by": question.by,
        "support": _Code("support") if run.support else None,
        "direct": False if run.constraints.objection(ends) else None,
    }
    given = {name: value for name, value in settings.items() if value is not None}
    yield ""
    yield _call("total = bn.total_effect", _Code("fitted"), *ends, **given)
    yield 'print(total.sentence, *total.notes, total.comparison.to_string(index=False), sep="\\n")'
    if question.by:
        yield "print(total.subgroups.to_string(index=False))"


def _checks(run: Run) -> Iterator[str]:
    if pattern := run.checks.pattern:
        settings = {"alpha": pattern.alpha, "hidden": pattern.hidden}
        yield _call("pattern = bn.pc", _Code("data, rules"), **settings)
        yield "print(pattern.compare(result.network, rules).to_string(index=False))"
    if run.checks.independences:
        yield "print(bn.check_network(data, result.network).head(20).to_string(index=False))"
    if found := run.checks.validation:
        arguments = _Code("result"), found.node, found.folds, found.seed
        yield _call("validation = bn.cross_validate", *arguments, at=found.at)
        yield "print(validation.table.to_string())"


def _looked_up(value: Any, column: str) -> Any:
    """A withheld value is looked up in the user's own file."""
    if isinstance(value, Mapping):
        return {_looked_up(old, column): _looked_up(new, column) for old, new in value.items()}
    if isinstance(value, tuple):
        return [_looked_up(one, column) for one in value]
    if not isinstance(value, str) or not STAND_IN.search(value):
        return value
    cells = [
        _literal(piece)
        if isinstance(piece, str)
        else f"frame[{_literal(column)}].iloc[{piece - 1}]"
        for piece in pieces(value)
    ]
    return _Code(cells[0] if len(cells) == 1 else f'"".join(map(str, [{", ".join(cells)}]))')


def _change(change: Recode | Filter, column: str) -> _Code:
    given = {
        one.name: value
        for one in fields(change)
        if (value := getattr(change, one.name)) != one.default and (value or one.default != MISSING)
    }
    for found in filter(None, map(STAND_IN.fullmatch, given.get("keep", ()))):
        if found[1] != "value":
            given[found[1]] = _Code(f"float({_looked_up(found[0], column)})")
            given["keep"] = tuple(value for value in given["keep"] if value != found[0])
    shown = {name: _looked_up(value, column) for name, value in given.items() if value != ()}
    return _Code(_call(f"bn.{type(change).__name__}", **shown))


def _options(options: Mapping[str, Any]) -> dict[str, Any]:
    """An option's name comes from a project file, so only a plain one is written bare."""
    plain = all(name.isidentifier() and not iskeyword(name) for name in options)
    return dict(options) if plain else {"**": dict(options)}


def _call(function: str, /, *arguments: Any, **keywords: Any) -> str:
    named = [f"{name}{'=' * (name != '**')}{_literal(value)}" for name, value in keywords.items()]
    return _joined(f"{function}(", [*map(_literal, arguments), *named], ")")


def _literal(value: Any) -> str:
    match value:
        case _Code():
            return value
        case str():
            text = repr(str(value))
            return text if '"' in text else f'"{text[1:-1]}"'
        case Network():
            marks = {name: one for name, one in vars(value).items() if one and name not in _PLAIN}
            return _call("bn.Network", value.nodes, value.arcs, **marks)
        case Derived(kind="time"):
            start, *ends = value.sources
            order = {} if value.day_first is None else {"day_first": value.day_first}
            return _call("bn.Derived.time", start, ends, value.unit, **order)
        case Derived():
            return _call(f"bn.Derived.{value.kind}", *value.sources, *filter(None, [value.option]))
        case Step():
            return _call("bn.Step", float(value.size), value.unit)
        case Mapping():
            return _joined("{", [f"{_literal(k)}: {_literal(v)}" for k, v in value.items()], "}")
        case tuple() | list():
            return _joined("[", list(map(_literal, value)), "]")
    return 'float("inf")' if value == float("inf") else str(value)


def _joined(opening: str, items: list[str], closing: str) -> str:
    line = opening + ", ".join(items) + closing
    if len(line) <= _WIDTH - 20 and "\n" not in line:
        return line
    return "\n".join(
        [opening, *(f"    {item},".replace("\n", "\n    ") for item in items), closing]
    )
