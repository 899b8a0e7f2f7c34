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
_LIMITS = {"effect": "effect", "lower": "lower 95% limit", "upper": "upper 95% limit"}
_FITS = {"crude": "Unadjusted", "unadjusted": "Ignoring clusters", "complete": "Complete rows"}
_HEADINGS = {
    **{name: words.capitalize() for name, words in _LIMITS.items()},
    **{f"{fit}_{n}": f"{title}: {w}" for fit, title in _FITS.items() for n, w in _LIMITS.items()},
    "add": "Also adjusts for",
    "after": "Standardised difference after weighting",
    "at_baseline": "Risk, rate or mean at the baseline",
    "at_value": "Risk, rate or mean at the value",
    "before": "Standardised difference before weighting",
    "by": "Grouped by",
    "drop": "Leaves out",
    "e_value": "E-value",
    "e_value_limit": "E-value of the nearer limit",
    "either_direction": "Support in either direction",
    "failing": "Rows affected",
    "horizon": "Risks by time",
    "left": "Rows left",
    "lost": "Rows lost",
    "on_removal": "Score change if removed",
    "on_reversal": "Score change if reversed",
    "people": "Observations",
    "reference": "Compared with",
    "share": "Share of the bootstrap's networks",
    "undecided": "Direction undecided",
    "won_back": "Rows lost only to this",
    "x": "At",
}


def workbook(record: Record) -> bytes:
    made = {name: make(record.shown()) for name, make in tables.TABLES.items()}
    sheets = {
        name: flat(table).rename(columns=_in_words)
        for name, table in made.items()
        if table is not None
    }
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


def _in_words(column: str) -> str:
    """A heading that is words already, and may hold a user's name, stays as it is."""
    is_code = column.isidentifier() and column.islower()
    return _HEADINGS.get(column, column.replace("_", " ").capitalize() if is_code else column)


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
