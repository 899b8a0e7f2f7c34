"""All the tables of a run in one Excel workbook, where text is never a formula or a link."""

import io
import math
from typing import Any

import pandas as pd
import xlsxwriter

from bnengine.share.exchange.spreadsheet import flat
from bnengine.share.report import tables, wording
from bnengine.share.report.methods import methods_text
from bnengine.study.record import Record

_WIDEST = 60


def workbook(record: Record) -> bytes:
    made = {name: make(record.shown()) for name, make in tables.TABLES.items()}
    sheets = {name: flat(table) for name, table in made.items() if table is not None}
    about = list(filter(None, [record.notes, *methods_text(record).splitlines()]))
    sheets["Methods"] = pd.DataFrame({wording.title(record): about})
    if warnings := wording.warnings(record):
        sheets = {"Read this first": pd.DataFrame({"Warning": warnings})} | sheets
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        heading = book.add_format({"bold": True, "bottom": 1})
        text = book.add_format({"text_wrap": True, "valign": "top"})
        for name, table in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            for column, (title, cells) in enumerate(table.items()):
                _write(sheet, 0, column, title, heading)
                for row, cell in enumerate(cells.tolist(), 1):
                    _write(sheet, row, column, cell, text)
                longest = max(len(cell) for cell in [title, *cells] if isinstance(cell, str))
                widest = 2 * _WIDEST if table.shape[1] == 1 else _WIDEST
                sheet.set_column(column, column, min(max(longest, 10) + 2, widest))
    return content.getvalue()


def _write(sheet: Any, row: int, column: int, cell: Any, style: Any) -> None:
    if pd.isna(cell) or cell == "":
        return
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell, style)
    elif not isinstance(cell, str) and math.isfinite(cell):
        sheet.write_number(row, column, cell, style)
    elif str(cell).startswith("<r>"):  # XlsxWriter would take this for XML of its own.
        sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:], style)
    else:
        sheet.write_string(row, column, str(cell), style)
