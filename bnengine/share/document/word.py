"""The manuscript as a Word document, with real styles, tables and numbered captions."""

import io
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Emu, Mm, Pt, RGBColor

from bnengine.share.blocks import Block, Facts, Figure, Html, Items, Section, Table, Text
from bnengine.share.document import background
from bnengine.share.document.manuscript import manuscript
from bnengine.share.drawing.shapes import text_width
from bnengine.share.legible import one_line, with_lines
from bnengine.share.report import wording
from bnengine.study.record import Record

_PAGE, _MARGIN = (Mm(210), Mm(297)), Mm(22)
_WIDTH, _TALLEST = _PAGE[0] - 2 * _MARGIN, Mm(215)
_SCALE = 0.7
"""Charts are lettered for a screen."""
_CELL, _SMALL_CELL, _NOTE = "Table Text", "Table Text Small", "Table Note"
# Size, bold, and the space before and after, in points.
_STYLES = {
    "Normal": (10.5, False, 0, 7),
    "Title": (20, True, 0, 4),
    "Heading 1": (15, True, 18, 6),
    "Heading 2": (12.5, True, 14, 4),
    "Heading 3": (11, True, 10, 3),
    "Caption": (9.5, False, 8, 5),
    _CELL: (9, False, 1.5, 1.5),
    _SMALL_CELL: (7.5, False, 1.5, 1.5),
    _NOTE: (8.5, False, 4, 10),
}
_CELL_PADDING, _SHORT_TABLE = 3.5, 20


def word_document(record: Record) -> bytes:
    writer, (paper, supplement) = _Writer(wording.title(record)), manuscript(record)
    writer.write([Text(background.dateline(record), "aside"), *paper], 1)
    writer.supplement = True
    writer.write([supplement], 1)
    content = io.BytesIO()
    writer.document.save(content)
    return content.getvalue()


class _Writer:
    def __init__(self, title: str) -> None:
        self.document: Any = docx.Document()
        self.supplement = False
        self._counts: Counter[str] = Counter()
        self._styles = {name: self._styled(name, *look) for name, look in _STYLES.items()}
        facts, page = self.document.core_properties, self.document.sections[0]
        facts.title, facts.author, facts.comments = one_line(title)[:255], "", ""
        facts.created = facts.modified = datetime.now(UTC)
        page.page_width, page.page_height = _PAGE
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = _MARGIN
        page.footer.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.CENTER
        _field(page.footer.paragraphs[0], "PAGE", "1")
        self._paragraph(title, "Title")

    def write(self, blocks: Iterable[Block], level: int) -> None:
        for block in blocks:
            match block:
                case Section(title, inner):
                    heading = self._paragraph(title, f"Heading {level}")
                    heading.paragraph_format.page_break_before = self.supplement and level == 1
                    self.write(inner, level + 1)
                case Text(text, kind):
                    for run in self._paragraph(text, _NOTE if kind == "aside" else "Normal").runs:
                        run.bold = kind == "warning" or None
                case Items(items, numbered):
                    for item in items:
                        self._paragraph(item, "List Number" if numbered else "List Bullet")
                case Facts(facts):
                    for name, fact in facts.items():
                        self._paragraph(f"{name}: {fact}", _CELL)
                case Table():
                    self._table(block)
                case Figure():
                    self._figure(block)
                case Html(still=Figure() as still):
                    self._figure(still)

    def _styled(self, name: str, size: float, bold: bool, before: float, after: float) -> Any:
        styles = self.document.styles
        style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        for themed in style.element.xpath("w:rPr/w:rFonts | w:pPr/w:pBdr"):
            themed.getparent().remove(themed)
        style.font.name, style.font.size, style.font.bold = "Arial", Pt(size), bold
        style.font.color.rgb = RGBColor(0, 0, 0)
        look = style.paragraph_format
        look.space_before, look.space_after = Pt(before), Pt(after)
        look.line_spacing = 1.15 if name == "Normal" else 1
        return style

    def _paragraph(self, text: str, style: str) -> Any:
        return self.document.add_paragraph(with_lines(text), self._styles.get(style, style))

    def _caption(self, kind: str, text: str) -> Any:
        """Its number is a field, so that Word can renumber when a co-author moves it."""
        prefix, paragraph = "S" * self.supplement, self._paragraph("", "Caption")
        self._counts[sequence := prefix + kind] += 1
        paragraph.add_run(f"{kind} {prefix}")
        _field(paragraph, f"SEQ {sequence} \\* ARABIC", str(self._counts[sequence]))
        paragraph.add_run(". ")
        for run in paragraph.runs:
            run.bold = True
        paragraph.add_run(one_line(text))
        return paragraph

    def _figure(self, figure: Figure) -> None:
        for draw in figure.parts or [figure.draw]:
            paragraph = self._paragraph("", "Normal")
            paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
            picture = paragraph.add_run().add_picture(io.BytesIO(draw("png")))
            width, height = picture.width, picture.height
            tallest = _TALLEST if figure.parts else 0.75 * _TALLEST
            scale = min(_SCALE, _WIDTH / width, tallest / height)
            picture.width, picture.height = Emu(int(scale * width)), Emu(int(scale * height))
            paragraph._p.xpath(".//wp:docPr")[0].set("descr", one_line(figure.name))
        paragraph.paragraph_format.keep_with_next = True
        self._caption("Figure", figure.caption)

    def _table(self, block: Table) -> None:
        self._caption("Table", block.caption).paragraph_format.keep_with_next = True
        rows = [block.headings, *block.rows()]
        style, widths = _layout([row for row in rows if isinstance(row, list)])
        table = self.document.add_table(0, len(widths))
        table.autofit = False
        _add(_add(table._tbl.tblPr, "tblCellMar", before="tblLook"), "left", w=70, type="dxa")
        _add(table._tbl.tblPr.find(qn("w:tblCellMar")), "right", w=70, type="dxa")
        for column, width in zip(table.columns, widths, strict=True):
            column.width = Pt(width)
        for number, texts in enumerate(rows):
            row, last = table.add_row(), number == len(rows) - 1
            cells, settings = row.cells, row._tr.get_or_add_trPr()
            _add(settings, "cantSplit")
            if number == 0:
                _add(settings, "tblHeader")
            if is_group := isinstance(texts, str):
                cells = [cells[0].merge(cells[-1])]
            edges = ["top", "bottom"] if number == 0 else ["bottom"] * last
            for column, (cell, text) in enumerate(
                zip(cells, [texts] if isinstance(texts, str) else texts, strict=True)
            ):
                paragraph = cell.paragraphs[0]
                paragraph._p.style = self._styles[style].style_id  # By name it is looked up anew.
                bold = number == 0 or is_group or (last and block.totals)
                paragraph.add_run(one_line(text)).bold = bold or None
                if block.is_number(column) and not is_group:
                    paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
                if bold or len(rows) <= _SHORT_TABLE:
                    paragraph.paragraph_format.keep_with_next = True
                if edges:
                    borders = _add(cell._tc.get_or_add_tcPr(), "tcBorders")
                    for edge in edges:
                        _add(borders, edge, val="single", sz=6, color="000000")
        self._paragraph(" ".join(block.notes), _NOTE)


def _layout(rows: list[list[str]]) -> tuple[str, list[float]]:
    """The style of a table's text, and its columns' widths. The longest texts are wrapped first."""
    room = Emu(_WIDTH).pt
    for style in _CELL, _SMALL_CELL:
        size = _STYLES[style][0]
        needs = [
            max(text_width(text, size) * 1.08 for text in [*heading.split(), *cells, "0"])
            + 2 * _CELL_PADDING
            for heading, *cells in zip(*rows, strict=True)
        ]
        widest = max(needs)
        while sum(min(need, widest) for need in needs) > room:
            widest *= 0.98
        if widest >= min(max(needs), 13 * size):
            break
    widths = [min(need, widest) for need in needs]
    return style, [width + (room - sum(widths)) / len(widths) for width in widths]


def _field(paragraph: Any, instruction: str, shown: str) -> None:
    _add(paragraph.add_run()._r, "fldChar", fldCharType="begin")
    _add(paragraph.add_run()._r, "instrText").text = instruction
    _add(paragraph.add_run()._r, "fldChar", fldCharType="separate")
    paragraph.add_run(shown)
    _add(paragraph.add_run()._r, "fldChar", fldCharType="end")


def _add(parent: Any, tag: str, before: str = "", **attributes: object) -> Any:
    """An element for which python-docx has no method."""
    element = OxmlElement(f"w:{tag}", {qn(f"w:{name}"): str(v) for name, v in attributes.items()})
    later = parent.find(qn(f"w:{before}")) if before else None
    parent.append(element) if later is None else later.addprevious(element)
    return element
