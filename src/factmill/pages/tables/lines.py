"""A grid as a list of lines, which are its rows or, turned, its columns."""

import re
from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

from factmill.pages.tables.table import Cell

Slots = Sequence[Sequence[Cell | None]]

_FIGURE = re.compile(r"[\W_]{0,3}(?:[A-Z]{0,3}[$€£¥] ?)?\d[\d\W]*(?:[^\W\d]{1,4}\b[\d\W]*){0,2}")
_YEAR = re.compile(r"(?:1[5-9]|20)\d\d(?:[–/-]\d{2,4})?")
_BLANK = re.compile(r"[\W_]*|n/?a|n\.[ad]\.?|tb[acd]|null|none|unknown", re.I)


@lru_cache(maxsize=16384)
def is_figure(text: str) -> bool:
    """Whether it has the look of a number, a date or a score. Only its shape matters here, not its value."""
    return len(text) < 40 and _FIGURE.fullmatch(text) is not None


@lru_cache(maxsize=16384)
def is_word(text: str) -> bool:
    """Whether it is neither a figure nor a way of leaving a cell blank."""
    return not is_figure(text) and _BLANK.fullmatch(text) is None


def is_year(cell: Cell) -> bool:
    return _YEAR.fullmatch(cell.value) is not None


def is_marked(cell: Cell) -> bool:
    return cell.header or cell.bold


class CellRun(Struct, gc=False):
    """The part of a line that one cell covers."""

    cell: Cell
    start: int
    size: int
    own: bool
    """It begins in this line, and does not reach in from the one before."""


class Line(Struct, gc=False):
    slots: Sequence[Cell | None]
    filled: list[CellRun]
    """The cells that have a value."""
    own: list[CellRun]

    @property
    def all_headers(self) -> bool:
        return bool(self.own) and self.own[-1].cell.header and all(run.cell.header for run in self.own)

    @property
    def marked(self) -> bool:
        """Nearly all its cells are headers or in bold."""
        return sum(is_marked(run.cell) for run in self.own) > 0.75 * len(self.own)

    @property
    def alternates(self) -> bool:
        """Header, value, header, value."""
        flags = [run.cell.header for run in self.own]
        return len(flags) == len(self.filled) > 0 and flags == [True, False] * (len(flags) // 2)

    @property
    def banner(self) -> Cell | None:
        """Its one cell, if that runs across the table, give or take a swatch or a margin."""
        if len(self.own) != 1:
            return None
        size, width = self.own[0].size, len(self.slots)
        return self.own[0].cell if size > 1 and size > 0.6 * width and len(self.filled) < size else None


def read_lines(slots: Slots, *, turned: bool = False) -> list[Line]:
    lines = []
    for number, line in enumerate(list(zip(*slots, strict=True)) if turned else slots):
        filled = []
        previous = None
        for start, cell in enumerate(line):
            if cell is not previous and cell is not None and cell.value:
                if turned:
                    filled.append(CellRun(cell, start, cell.rowspan - start + cell.row, cell.col == number))
                else:
                    filled.append(CellRun(cell, start, cell.colspan - start + cell.col, cell.row == number))
            previous = cell
        lines.append(Line(line, filled, [run for run in filled if run.own]))
    return lines
