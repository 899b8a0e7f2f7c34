"""What a document is made of, whether it becomes HTML, a Word file or part of a page.

All text is plain, and whoever writes it out keeps it so.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

Draw = Callable[[str], bytes]
"""From one of `charts.FORMATS` to the file."""


@dataclass(frozen=True)
class Text:
    text: str
    kind: Literal["plain", "finding", "warning", "prose", "aside"] = "plain"


@dataclass(frozen=True)
class Items:
    items: Sequence[str]
    numbered: bool = False


@dataclass(frozen=True)
class Facts:
    facts: Mapping[str, str]


@dataclass(frozen=True, eq=False)
class Table:
    """Attributes:
    cells: text throughout.
    words: how many columns hold words; the rest are numbers. None is all of them.
    headed: whether the first column names groups of rows, and so stands over each as a heading.
    totals: whether the last row is one.
    bars: a column of percentages that may be drawn as bars.
    """

    caption: str
    cells: pd.DataFrame
    words: int | None = None
    notes: Sequence[str] = ()
    headed: bool = False
    totals: bool = False
    bars: str = ""

    @property
    def headings(self) -> list[str]:
        return list(self.cells.columns[self.headed :])

    def is_number(self, column: int) -> bool:
        """Of the columns under `headings`."""
        return self.words is not None and column + self.headed >= self.words

    def rows(self) -> Iterator[list[str] | str]:
        """A row's cells, or the heading of a group."""
        group = None
        for row in self.cells.to_numpy().tolist():
            if self.headed and row[0] != group:
                yield (group := row[0])
            yield [
                cell.replace("-", "−") if self.is_number(column) else cell
                for column, cell in enumerate(row[self.headed :])
            ]


@dataclass(frozen=True)
class Figure:
    """`name` is for menus and files. A long one is printed in `parts`."""

    name: str
    caption: str
    draw: Draw
    parts: Sequence[Draw] = ()


@dataclass(frozen=True)
class Html:
    """Trusted markup that only the HTML report shows. It takes the place of any `still`."""

    markup: Callable[[], str]
    still: Figure | None = None
    hint: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence["Block"]


Block = Text | Items | Facts | Table | Figure | Html | Section


def section(title: str, blocks: Iterable[Block]) -> list[Section]:
    """None if it would be empty."""
    return [Section(title, own)] if (own := list(blocks)) else []


def figures_in(blocks: Iterable[Block]) -> Iterator[Figure]:
    for block in blocks:
        if isinstance(block, Section):
            yield from figures_in(block.blocks)
        elif isinstance(figure := block.still if isinstance(block, Html) else block, Figure):
            yield figure


def without_repeats(cells: pd.DataFrame) -> pd.DataFrame:
    """A name in the first column is not repeated in the rows below it."""
    first = cells.iloc[:, 0]
    return cells.assign(**{str(first.name): first.mask(first == first.shift(), "")})
