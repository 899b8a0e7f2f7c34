"""R code that reads a data file and prepares the rows and columns as a Dataset has them."""

import math
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from bnengine.data.dataset import Dataset
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.profiling.numbers import parse_levels
from bnengine.data.profiling.recode import Filter, Recode
from bnengine.data.variables import Variables
from bnengine.study.project.withheld import STAND_IN

_READERS = {
    "dta": "haven::as_factor(haven::read_dta(path))",
    "sav": "haven::as_factor(haven::read_sav(path))",
    "zsav": "haven::as_factor(haven::read_sav(path))",
    "sas7bdat": "haven::read_sas(path)",
    "xpt": "haven::read_xpt(path)",
    "rds": "readRDS(path)",
    "parquet": "arrow::read_parquet(path)",
    "pq": "arrow::read_parquet(path)",
}
_ENCODINGS = {"ascii": "UTF-8-BOM", "utf-8": "UTF-8-BOM", "utf-8-sig": "UTF-8-BOM"}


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


def read_call(name: str, found: Mapping[str, Any]) -> str:
    """`found` holds the reading choices, as they were detected or given."""
    suffix, header = name.lower().rpartition(".")[2], found.get("header_row")
    skip, named = max(int(header or 0) - 1, 0), literal(header != 0)
    sheet = literal(found.get("sheet") or 1)
    if suffix in ("rdata", "rda"):
        return f"local({{ load(path); get({sheet}) }})"
    if suffix in ("xlsx", "xlsm", "xls", "xlsb", "ods"):
        reader = "readODS::read_ods" if suffix == "ods" else "readxl::read_excel"
        return f"{reader}(path, sheet = {sheet}, skip = {skip}, col_names = {named})"
    encoding = str(found.get("encoding") or "utf-8").lower()
    return _READERS.get(suffix) or (
        f"read.csv(path, sep = {literal(found.get('separator') or ',')}, skip = {skip}, "
        f"header = {named}, fileEncoding = {literal(_ENCODINGS.get(encoding, encoding.upper()))},\n"
        '                colClasses = "character", na.strings = character(0), check.names = FALSE)'
    )


def preparation(data: Dataset, variables: Variables) -> Iterator[str]:
    """From the table `raw` to `data`. `variables` has its identifying values withheld."""
    catalogue = Catalogue(data.table)
    design = [data.group, variables.weights, variables.frequencies, *data.person_time.values()]
    used = [*data.columns, *filter(None, dict.fromkeys(design))]
    filtered = [rule.column for rule in variables.filters]
    numeric = {name: catalogue.column(name).kind == "number" for name in [*used, *filtered]}
    for reader, wanted in ("number", True), ("word", False):
        if names := [name for name in numeric if numeric[name] == wanted]:
            yield f"{reader}s <- {literal(names)}"
            yield f"raw[{reader}s] <- lapply(raw[{reader}s], {reader})"
    yield "data <- raw"
    for name in numeric:
        recode = variables.recode(name)
        yield from _recoding(name, recode, numeric[name])
        applied = data.recodes.get(name, Recode()).before_transform()
        numeric[name] = catalogue.column(name, applied).kind == "number"
    for rule in variables.filters:
        yield f"data <- data[which({_condition(rule, numeric[rule.column])}), ]"
    for name in used:
        if (code := _typed(data, name, variables.recode(name), numeric[name])) != _of_data(name):
            yield f"{_of_data(name)} <- {code}"
    yield f"used <- {literal(used)}"
    yield "data <- na.omit(as.data.frame(data)[used])"
    if variables.weights:
        yield f"data <- data[{_of_data(variables.weights)} > 0, ]"
    if variables.frequencies:
        yield f"data <- data[rep(seq_len(nrow(data)), {_of_data(variables.frequencies)}), ]"


def _recoding(name: str, recode: Recode, numeric: bool) -> Iterator[str]:
    column = _of_data(name)
    if recode.missing:
        yield f"{column}[{column} %in% {_values(name, recode.missing, numeric)}] <- NA"
    if recode.merge:
        all_numbers = numeric and not any(map(math.isnan, parse_levels(recode.merge.values())))
        old, new = (
            _values(name, recode.merge, numeric),
            _values(name, recode.merge.values(), all_numbers),
        )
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


def _typed(data: Dataset, name: str, recode: Recode, numeric: bool) -> str:
    code = _of_data(name)
    as_number = code if numeric else f"number({code})"
    column = data.columns.get(name)
    if recode.cuts:
        return f"cut({as_number}, {literal([-math.inf, *recode.cuts, math.inf])}, right = FALSE)"
    if recode.log:
        as_number = f"log({as_number}{f' + {literal(recode.shift)}' * bool(recode.shift)})"
    if name == data.group or (column and column.levels and (name in data.adjust or recode.log)):
        return f"factor({code})"  # These levels may name clusters.
    if column and column.levels:
        return f"levelled({code}, {_values(name, column.levels, numeric)})"
    return as_number


def _values(name: str, values: Iterable[str], numeric: bool) -> str:
    """A withheld value is looked up in the user's own file."""

    def one(value: str) -> str:
        if found := STAND_IN.fullmatch(value):
            return f"{_column(name)}[{found[2]}]"
        return literal(float(parse_levels([value])[0]) if numeric else value)

    return vector(map(one, values))


def _column(name: str) -> str:
    return f"raw[[{literal(name)}]]"


def _of_data(name: str) -> str:
    return f"data[[{literal(name)}]]"
