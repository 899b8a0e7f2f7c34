"""R code that reads a data file and prepares the rows and columns as a Dataset has them."""

import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from bnengine.data.profiling.derived import UNITS, Derived
from bnengine.data.profiling.numbers import parse_levels
from bnengine.data.profiling.recode import Filter, Recode
from bnengine.data.settings import HELD_BY_ONE
from bnengine.data.variables import Variables
from bnengine.families import FAMILIES
from bnengine.study.description import Coding
from bnengine.study.privacy.masking import MASKED_LEVEL
from bnengine.study.privacy.stand_ins import STAND_IN, pieces
from bnengine.study.run import Run

# Value labels are applied column by column, since a number may have a few and stay a number.
_READERS = {
    "dta": "haven::read_dta(path)",
    "sav": "haven::read_sav(path)",
    "zsav": "haven::read_sav(path)",
    "por": "haven::read_por(path)",
    "sas7bdat": "haven::read_sas(path)",
    "xpt": "haven::read_xpt(path)",
    "rds": "readRDS(path)",
    "parquet": "arrow::read_parquet(path)",
    "pq": "arrow::read_parquet(path)",
}
_ICONV_NAMES = {"ascii": "UTF-8", "utf-8-sig": "UTF-8", "mac-roman": "MACINTOSH"}
_EXCEL_ROWS = 1_048_576


def literal(value: Any) -> str:
    """A value as R code. Text comes quoted and on one line, so it is safe in comments too."""
    if isinstance(value, str):
        escaped = value.replace("\\", "\\\\").replace('"', '\\"').replace("\t", "\\t")
        return '"' + "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in escaped) + '"'
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, Iterable):
        return vector(map(literal, value))
    return str(value).replace("inf", "Inf").replace("nan", "NA").removesuffix(".0")


def vector(items: Iterable[str]) -> str:
    lines = [""]
    for item in items:
        if lines[-1] and len(lines[-1]) + len(item) > 70:
            lines.append("")
        lines[-1] += f"{item}, "
    return "c(" + "\n    ".join(map(str.rstrip, lines)).removesuffix(",") + ")"


def comment(text: str, first: str = "# ") -> str:
    return textwrap.fill(text, 96, initial_indent=first, subsequent_indent="#".ljust(len(first)))


def read_call(name: str, found: Mapping[str, Any]) -> str | None:
    """None for a text file. `found` holds the reading choices, as they were detected or given."""
    suffix, sheet = name.lower().rpartition(".")[2], literal(found.get("sheet") or 1)
    skip, named = header(found)
    if suffix in ("rdata", "rda"):
        return f"local({{ load(path); get({sheet}) }})"
    if suffix == "ods":
        return f"readODS::read_ods(path, sheet = {sheet}, skip = {skip}, col_names = {named})"
    if suffix in ("xlsx", "xlsm", "xls", "xlsb"):
        # It would take a column that is empty in the first 1,000 rows for truth values.
        return (
            f"readxl::read_excel(path, sheet = {sheet}, skip = {skip}, col_names = {named}, "
            f"guess_max = {_EXCEL_ROWS})"
        )
    return _READERS.get(suffix)


def header(found: Mapping[str, Any]) -> tuple[int, str]:
    """The lines to skip, and whether names follow."""
    row = found.get("header_row")
    return max(int(row or 0) - 1, 0), literal(row != 0)


def iconv_name(encoding: str) -> str:
    """Python's "utf-16-le" is R's "UTF-16LE"."""
    name = encoding.lower().replace("_", "-")
    return _ICONV_NAMES.get(name) or re.sub("-(?=[lb]e$)", "", name).upper()


def preparation(run: Run, columns: Mapping[str, Coding]) -> Iterator[str]:
    """From the table `raw` to `data`."""
    variables, used = run.variables, used_columns(run, columns)
    for name, made in variables.derived.items():
        if name in columns:
            yield f"{_column(name)} <- {_derived(made, variables)}"
    for reader, wanted in ("number", True), ("word", False):
        if names := [name for name, coding in columns.items() if coding.numbers == wanted]:
            yield f"{reader}s <- {literal(names)}"
            yield f"raw[{reader}s] <- lapply(raw[{reader}s], {reader})"
    yield "data <- raw"
    for name, coding in columns.items():
        yield from _recoding(name, variables.recode(name), coding)
    for rule in variables.filters:
        yield f"data <- data[which({_condition(rule, columns[rule.column].recoded_numbers)}), ]"
    for name in used:
        if (code := _typed(name, columns[name], run)) != _of_data(name):
            yield f"{_of_data(name)} <- {code}"
    yield f"used <- {literal(used)}"
    yield "data <- na.omit(data[used])"
    for times in (times for node, times in variables.follow_up.items() if node in used):
        if len(times) == 2:
            yield f"data <- data[{_of_data(times[0])} < {_of_data(times[1])}, ]"
    if variables.weights:
        yield f"data <- data[{_of_data(variables.weights)} > 0, ]"
    if variables.frequencies:
        yield f"data <- data[rep(seq_len(nrow(data)), {_of_data(variables.frequencies)}), ]"


def used_columns(run: Run, columns: Mapping[str, Coding]) -> list[str]:
    """Without those that only filter the rows."""
    variables = run.variables
    design = {run.group, *(getattr(variables, name) for name in HELD_BY_ONE.values())}
    design |= {*person_time(run).values(), *chain(*variables.follow_up.values())}
    return [name for name, coding in columns.items() if coding.family or name in design]


def complete_rows(run: Run) -> int | None:
    """None where that is masked, or is not known for rows that stand for several."""
    flow = run.result.row_flow
    imputed = flow.loc[flow["kind"] == "imputed", "failing"]
    if imputed.hasnans or (len(imputed) and run.variables.frequencies):
        return None
    return run.result.n_rows - int(imputed.sum())


def person_time(run: Run) -> dict[str, str]:
    given = run.analysis.variables.person_time
    return {node: time for node, time in given.items() if node in run.result.network.nodes}


def _derived(rule: Derived, variables: Variables) -> str:
    def source(name: str) -> str:
        codes, cells = variables.recode(name).missing, f"word({_column(name)})"
        return (
            f"replace({cells}, {cells} %in% {_values(name, codes, False)}, NA)" if codes else cells
        )

    sources = list(map(source, rule.sources))
    if rule.kind == "combination":
        return f"as.integer(interaction({', '.join(sources)}, drop = TRUE))"
    if rule.kind == "time":
        order = "NA" if rule.day_first is None else literal(rule.day_first)
        return (
            f"days_between(list({', '.join(sources)}), day_first = {order}) / {UNITS[rule.unit]!r}"
        )
    test = (
        f"lists({sources[0]}, {literal(rule.option)})" if rule.option else f"!is.na({sources[0]})"
    )
    return f'ifelse({test}, "yes", "no")'


def _recoding(name: str, recode: Recode, coding: Coding) -> Iterator[str]:
    column = _of_data(name)
    if (blank := recode.before_transform().blank) is not None:
        yield f"{column}[is.na({column})] <- {_values(name, [blank], coding.recoded_numbers)}"
    if recode.missing:
        yield f"{column}[{column} %in% {_values(name, recode.missing, coding.numbers)}] <- NA"
    if recode.merge:
        old = _values(name, recode.merge, coding.numbers)
        new = _values(name, recode.merge.values(), coding.recoded_numbers)
        yield f"{column} <- recode({column}, {old}, {new})"


def _condition(rule: Filter, numeric: bool) -> str:
    column, tests = _of_data(rule.column), []
    bounds = {"minimum": rule.minimum, "maximum": rule.maximum}
    limits = {bound: literal(value) for bound, value in bounds.items() if value is not None}
    kept = []
    for value in rule.keep:
        if (found := STAND_IN.fullmatch(value)) and found[1] in bounds:
            limits[found[1]] = f"number({_column(rule.column)}[{found[2]}])"
        else:
            kept.append(value)
    if kept:
        tests.append(f"{column} %in% {_values(rule.column, kept, numeric)}")
    for bound, limit in limits.items():
        tests.append(f"number({column}) {'>=' if bound == 'minimum' else '<='} {limit}")
    return " & ".join(tests)


def _typed(name: str, coding: Coding, run: Run) -> str:
    code, recode = _of_data(name), run.analysis.variables.recode(name)
    as_number = code if coding.recoded_numbers else f"number({code})"
    categorical = coding.family in FAMILIES and FAMILIES[coding.family].categorical
    if worded := {text: n for text, n in coding.censored.items() if not re.search(r"\d", text)}:
        standing_in = f"{literal(worded.values())}[match({code}, {literal(worded)})]"
        as_number = f"ifelse({code} %in% {literal(worded)}, {standing_in}, {as_number})"
    if coding.family in FAMILIES and FAMILIES[coding.family].followed_up:
        given = run.variables.events.get(name)
        event = (
            _values(name, [given], coding.recoded_numbers)
            if given
            else f"max({code}, na.rm = TRUE)"
        )
        return f"factor(as.integer({code} == {event}))"
    if name in (run.variables.matched, run.variables.strata, run.variables.psu):
        return code
    if recode.cuts:
        groups = f"cut({as_number}, {literal([-math.inf, *recode.cuts, math.inf])}, right = FALSE)"
        if recode.blank == recode.before_transform().blank:
            return groups
        blanks = f"is.na(raw[rownames(data), {literal(name)}])"
        return f"with_level({groups}, {blanks}, {literal(recode.blank)})"
    if recode.log:
        as_number = f"log({as_number}{f' + {literal(recode.shift)}' * bool(recode.shift)})"
    if name == run.group or (categorical and (recode.log or not coding.levels)):
        return f"factor({code})"  # These levels may name clusters.
    if categorical:
        named = [level for level in coding.levels if not MASKED_LEVEL.search(level)]
        rare = [at for at, level in enumerate(coding.levels) if level not in named]
        if rare and FAMILIES[coding.family].ordered and coding.recoded_numbers and not recode.order:
            return f"factor({code})"
        others = f", rare_after = {rare[0]}" if rare else ""
        return f"levelled({code}, {_values(name, named, coding.recoded_numbers)}{others})"
    return as_number


def _values(name: str, values: Iterable[str], numeric: bool) -> str:
    """A withheld value is looked up in the user's own file."""

    def one(value: str) -> str:
        if not STAND_IN.search(value):
            return literal(float(parse_levels([value])[0]) if numeric else value)
        cells = [
            literal(piece) if isinstance(piece, str) else f"{_column(name)}[{piece}]"
            for piece in pieces(value)
        ]
        return cells[0] if len(cells) == 1 else f"paste0({', '.join(cells)})"

    return vector(map(one, values))


def _column(name: str) -> str:
    return f"raw[[{literal(name)}]]"


def _of_data(name: str) -> str:
    return f"data[[{literal(name)}]]"
