"""Every file that can be made of a result, known by its suffix.

A writer is given the `shareable` record of the study, and never the study itself. It is imported
when it is used, since between them they load most of the libraries.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from bnengine.errors import InputError
from bnengine.share.charts import FORMATS as PICTURES
from bnengine.share.exchange.write import FORMATS, TABLE_FORMATS, write_network
from bnengine.share.report import tables
from bnengine.study import steps
from bnengine.study.record import Record
from bnengine.study.study import Study

if TYPE_CHECKING:
    from bnengine.inference.prediction.queries import Predictor


@dataclass(frozen=True)
class Output:
    """`make(record)` gives the file. The flags say what it shows, and which choices it takes.

    With `model`, `make` also gets a function that gives the network's shareable distributions.
    """

    title: str
    make: Callable[..., str | bytes]
    effects: bool = False
    stability: bool = False
    rows: bool = False
    greyscale: bool = False
    model: bool = False

    def render(self, study: Study, rows: bool = False, greyscale: bool = False) -> bytes:
        """The file for the run on show. Raises InputError if the study lacks what it needs."""
        from bnengine.study.privacy.masking import shareable

        own = study.copy()
        for run in own.runs if self.rows else filter(None, [own.run]):
            if run.description is None:  # Of an old format: only its rows can say what is rare.
                with suppress(InputError):
                    own.attach(run)
        if self.effects:
            own.complete()
        if self.rows and rows:
            if own.table is None:
                raise InputError("The rows cannot be saved, since they are not attached.")
            made = self.make(
                own.record(), own.table
            )  # Beside the rows, masking would hide nothing.
        else:
            more = [greyscale] * self.greyscale + [partial(_model, own)] * self.model
            made = self.make(shareable(own.record(), self.rows), *more)
        return made.encode() if isinstance(made, str) else made


def as_json(record: Record) -> str:
    run = record.shown()
    result = run.result
    facts = {
        "nodes": result.network.nodes,
        "families": result.families,
        "arcs": result.network.arcs,
        "score": float(result.score),
        "optimal": bool(result.optimal),
        "rows": int(result.n_rows),
    }
    if run.support:
        facts["support"] = run.support.arc_table.to_dict("records")
    checks = run.checks
    found = {
        "total_effects": run.totals and tables.table(record, "Total effects"),
        "second_method": checks.pattern and checks.pattern.edges,
        "independences": checks.independences and checks.independences.table,
        "missing_arcs": checks.independences and checks.independences.missing_arcs,
        "cross_validation": checks.validation and checks.validation.table.reset_index(),
    }
    for name, table in found.items():
        if isinstance(table, pd.DataFrame):  # By pandas, which writes NaN as null.
            facts[name] = json.loads(table.to_json(orient="records", double_precision=15))
    return json.dumps(facts)


def _model(study: Study) -> "Predictor":
    from bnengine.study.privacy.model import shareable_model

    run = study.attach(study.shown())
    return shareable_model(steps.fitted(run, run.analysis.effects.estimator), study.masking)


def _report(record: Record, model: Callable[[], "Predictor"]) -> str:
    from bnengine.share.report.html import report

    return report(record, model)


def _word(record: Record) -> bytes:
    from bnengine.share.document.word import word_document

    return word_document(record)


def _figures(record: Record) -> bytes:
    from bnengine.share.document.manuscript import figures_archive

    return figures_archive(record)


def _project(record: Record, table: pd.DataFrame | None = None) -> bytes:
    from bnengine.study.project.archive import write_project

    return write_project(record, table)


def _methods(record: Record) -> str:
    from bnengine.share.report.methods import methods_text

    return methods_text(record)


def _workbook(record: Record) -> bytes:
    from bnengine.share.report.workbook import workbook

    return workbook(record)


def _python_script(record: Record) -> str:
    from bnengine.share.scripts.python import python_script

    return python_script(record)


def _r_script(record: Record, package: str | None = None) -> str:
    from bnengine.share.scripts.r import r_script

    return r_script(record, package)


def _network_figure(format: str) -> Output:
    def make(record: Record, greyscale: bool) -> bytes:
        from bnengine.share.drawing import draw_result
        from bnengine.share.figures import figure

        drawing = draw_result(record.shown().result, record.layout, view=record.view)
        return figure(drawing, format, greyscale)

    return Output(f"Network figure, {format.upper()}", make, greyscale=True)


def _forest_plot(format: str) -> Output:
    def make(record: Record) -> bytes:
        from bnengine.share.forest import forest_plot

        return forest_plot(tables.table(record, "Effects"), format)

    return Output(f"Forest plot, {format.upper()}", make, effects=True)


def table_output(name: str) -> Output:
    """One of `tables.TABLES` as CSV."""
    make, title = partial(tables.table_csv, name=name), f"Table of {name.lower()}"
    return Output(title, make, effects=name in tables.OF_EFFECTS, stability=name == "Stability")


def _exchange(name: str) -> Output:
    def make(record: Record) -> str:
        text = write_network(record.shown().result.network, name)
        return text if text.endswith("\n") else f"{text}\n"

    return Output(FORMATS[name].title, make)


def _probability_tables(name: str) -> Output:
    def make(_: Record, model: Callable[[], "Predictor"]) -> str:
        return write_network(model(), name)

    return Output(TABLE_FORMATS[name], make, model=True)


OUTPUTS = {
    ".html": Output("Report", _report, effects=True, model=True),
    ".docx": Output("Word document", _word, effects=True),
    ".bnproject": Output("Project", _project, effects=True, rows=True),
    ".methods.txt": Output("Methods text", _methods, effects=True),
    **{f".{format}": _network_figure(format) for format in PICTURES},
    **{f".forest.{format}": _forest_plot(format) for format in PICTURES},
    ".figures.zip": Output("Every figure, as PDF and SVG", _figures, effects=True),
    ".xlsx": Output("Excel workbook of all tables", _workbook, effects=True),
    ".csv": table_output("Node scores"),
    ".effects.csv": table_output("Effects"),
    ".total.csv": table_output("Total effects"),
    ".stability.csv": table_output("Stability"),
    ".json": Output("What --json prints", as_json),
    **{format.suffix: _exchange(name) for name, format in FORMATS.items()},
    **{f".{name}": _probability_tables(name) for name in TABLE_FORMATS},
    ".py": Output("Python script", _python_script, effects=True),
    ".R": Output("R script of the kind that suits this run", _r_script),
    ".models.R": Output("R script that fits each regression", partial(_r_script, package="models")),
    ".abn.R": Output("R script for abn", partial(_r_script, package="abn")),
    ".bnlearn.R": Output("R script for bnlearn", partial(_r_script, package="bnlearn")),
}
