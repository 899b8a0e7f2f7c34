"""Every file that can be made of a result, known by its suffix.

A writer is imported when it is used, since between them they load most of the libraries.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from bnengine.share.exchange.write import FORMATS, write_network
from bnengine.share.report import tables
from bnengine.share.summary import as_json
from bnengine.study.study import Study

_PICTURES = "svg", "pdf", "png"


@dataclass(frozen=True)
class Output:
    """`make(study)` gives the file. The flags say what it shows, and which choices it takes."""

    title: str
    make: Callable[..., str | bytes]
    effects: bool = False
    stability: bool = False
    rows: bool = False
    greyscale: bool = False

    def render(self, study: Study, rows: bool = False, greyscale: bool = False) -> bytes:
        choices = {"rows": rows, "greyscale": greyscale}
        made = self.make(study, **{name: on for name, on in choices.items() if getattr(self, name)})
        return made.encode() if isinstance(made, str) else made


def _report(study: Study) -> str:
    from bnengine.share.report.html import report

    return report(study)


def _project(study: Study, rows: bool) -> bytes:
    from bnengine.study.project.archive import write_project

    return write_project(study, rows)


def _methods(study: Study) -> str:
    from bnengine.share.report.methods import as_text, methods

    return as_text(*methods(study, tables.effects(study)))


def _workbook(study: Study) -> bytes:
    from bnengine.share.report.workbook import workbook

    return workbook(study)


def _python_script(study: Study) -> str:
    from bnengine.share.scripts.python import python_script

    return python_script(study)


def _r_script(study: Study, package: str | None = None) -> str:
    from bnengine.share.scripts.r import r_script

    return r_script(study, package)


def _network_figure(format: str) -> Output:
    def make(study: Study, greyscale: bool) -> bytes:
        from bnengine.share.drawing import draw_result
        from bnengine.share.figures import figure

        return figure(draw_result(study.shown().result, study.layout), format, greyscale)

    return Output(f"Network figure, {format.upper()}", make, greyscale=True)


def _forest_plot(format: str) -> Output:
    def make(study: Study) -> bytes:
        from bnengine.share.forest import forest_plot

        return forest_plot(tables.TABLES["Effects"](study), format)

    return Output(f"Forest plot, {format.upper()}", make, effects=True)


def _table(name: str, title: str, **flags: bool) -> Output:
    return Output(f"Table of {title}", partial(tables.table_csv, name=name), **flags)


def _exchange(name: str) -> Output:
    def make(study: Study) -> str:
        text = write_network(study.shown().result.network, name)
        return text if text.endswith("\n") else f"{text}\n"

    return Output(FORMATS[name].title, make)


OUTPUTS = {
    ".html": Output("Report", _report, effects=True),
    ".bnproject": Output("Project", _project, effects=True, rows=True),
    ".methods.txt": Output("Methods text", _methods, effects=True),
    **{f".{format}": _network_figure(format) for format in _PICTURES},
    **{f".forest.{format}": _forest_plot(format) for format in _PICTURES},
    ".xlsx": Output("Excel workbook of all tables", _workbook, effects=True),
    ".csv": _table("Node scores", "node scores"),
    ".effects.csv": _table("Effects", "effects", effects=True),
    ".stability.csv": _table("Stability", "arc support", stability=True),
    ".json": Output("What --json prints", as_json),
    **{format.suffix: _exchange(name) for name, format in FORMATS.items()},
    ".py": Output("Python script", _python_script),
    ".R": Output("R script for the package that has this score", _r_script),
    ".abn.R": Output("R script for abn", partial(_r_script, package="abn")),
    ".bnlearn.R": Output("R script for bnlearn", partial(_r_script, package="bnlearn")),
}
