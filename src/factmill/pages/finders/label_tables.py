"""The fields of an infobox or a table of specifications."""

import re
from collections.abc import Callable, Collection, Sequence
from itertools import pairwise

from factmill.pages.finders.labels import COLONS, clean_label, is_indented, is_label, labelled
from factmill.pages.finders.table_rows import cell_value
from factmill.pages.records import Field, Value
from factmill.pages.tables.lines import Line, is_marked, read_lines
from factmill.pages.tables.table import Cell, Grid

_LABELLED_LINE = re.compile(rf"([^{COLONS}\d.,;]{{2,30}})(?::\s|:$|：)\s*(.*)")
_MOST_ROWS = 2000
_PICTURE_ROWS = 4
"""An inner table of pictures and their captions has no more rows than this."""
SUBTITLE = "(subtitle)"
"""The column of a linked line under the title, such as "Album by Björk". It heads no labels."""

Nested = Callable[[Grid], Sequence[Grid]]
"""The tables that lie directly in a table."""


class LabelTable:
    """Reads a table from top to bottom, keeping track of the heading that each label stands under.

    `captions` are the texts of the cells that hold a picture.
    """

    def __init__(self, grid: Grid, nested: Nested, captions: Collection[str]) -> None:
        self._captions = captions
        self.title = grid.caption.replace("\n", " ")
        self.fields: list[Field] = []
        self._nested = nested
        self._has_labels = False
        self._heading = ""
        self._awaits_value = False
        """The line before was a heading, so a full-width cell is its value."""
        self._indents = False
        """The heading's labels are indented, so the first that is not ends its section."""
        self._last_label = ""
        self._headers: dict[int, str] = {}
        """Of a small table within the box, such as a player's clubs, by column."""
        self._read(grid)

    def _read(self, grid: Grid) -> None:
        inner = list(self._nested(grid))
        is_under_pictures = False
        for line in read_lines(grid.slots()[:_MOST_ROWS]):
            awaited, self._awaits_value = self._awaits_value, False
            cells = [cell for cell in line.slots if cell]
            are_captions = is_under_pictures and len(line.own) > 1 and not any(cell.header for cell in cells)
            is_under_pictures = len({id(cell) for cell in cells}) > 1 and not any(cell.text for cell in cells)
            if self._is_pictures(line) or (are_captions and grid.height <= _PICTURE_ROWS):
                continue
            # A flag beside a heading is no value of it.
            line.own = [run for run in line.own if run.cell.text or not run.cell.header]
            line.filled = [run for run in line.filled if run.cell.text or not run.cell.header]
            if len(line.filled) > 1 and line.own:
                self._read_row(grid, line)
            elif line.own and (held := _held(line.own[0].cell, inner)):
                for table in held:
                    inner.remove(table)
                    self._awaits_value = awaited
                    self._read(table)
            elif line.own:
                self._read_lone(grid, line, awaited=awaited)

    def _is_pictures(self, line: Line) -> bool:
        return all(not run.cell.text or run.cell.text in self._captions for run in line.filled)

    def _read_lone(self, grid: Grid, line: Line, *, awaited: bool) -> None:
        run = line.own[0]
        cell, value = run.cell, cell_value(grid.index, run.cell)
        is_full_width = line.banner is not None or grid.width == 1
        heads = cell.header or (cell.bold and not (awaited and cell.links) and "\n" not in cell.value)
        if heads and is_full_width and not self.title and not self.fields:
            self.title = cell.value.partition("\n")[0]
        elif heads and cell.links and not self._has_labels:
            self.fields.append(Field(SUBTITLE, (), [value]))
            self._start_section("")
        elif is_label(cell.value) and (heads or (not is_full_width and run.start == 0)):
            # A label with a colon and an empty cell beside it heads nothing.
            if not is_indented(cell.value) and (is_full_width or cell.value[-1] not in COLONS):
                self._start_section(clean_label(cell.value))
                self._awaits_value = True
        elif is_full_width and (own := _labelled_line(value)):
            self.fields.append(own)
        elif awaited:
            self.fields.append(labelled((self._heading,), value))
        elif not is_full_width and run.start and self.fields:
            self.fields[-1].values.append(value)

    def _start_section(self, heading: str) -> None:
        self._heading, self._indents, self._last_label, self._headers = heading, False, "", {}

    def _read_row(self, grid: Grid, line: Line) -> None:
        cells = [run.cell for run in line.filled]
        each = [_labelled_line(cell_value(grid.index, cell)) for cell in cells]
        if all(each):
            self.fields += filter(None, each)
        elif line.alternates or _ends_labels_with_colons(cells):
            for label, cell in zip(cells[::2], cells[1::2], strict=True):
                self._add(label, cell_value(grid.index, cell))
        elif all(map(is_marked, cells)) and all(is_label(cell.value) for cell in cells) and _is_header(cells):
            self._headers = {run.start: clean_label(run.cell.value) for run in line.filled}
        elif self._headers and len(cells) > 2 and all(run.start in self._headers for run in line.filled):
            self._add_under_headers(grid, line)
        elif len(cells) == 3 and (cells[0].rowspan > 1 or is_marked(cells[1])) and is_marked(cells[0]):
            if line.filled[0].own:
                self._start_section(clean_label(cells[0].value))
            self._add(cells[1], cell_value(grid.index, cells[2]))
            if cells[2].row == cells[0].row + cells[0].rowspan - 1:
                self._start_section("")
        elif self._headers and not is_label(cells[0].value):
            self._add_under_headers(grid, line)
        elif len(cells) == 2 or is_marked(cells[0]):
            values = [cell_value(grid.index, run.cell) for run in line.filled[1:] if run.own]
            self._add(cells[0], *(value for value in values if value.text not in COLONS))

    def _add_under_headers(self, grid: Grid, line: Line) -> None:
        for run in line.own:
            if header := self._headers.get(run.start):
                self.fields.append(labelled((self._heading, header), cell_value(grid.index, run.cell)))

    def _add(self, cell: Cell, *values: Value) -> None:
        label = clean_label(cell.value)
        if not values or not label or len(label) > 120 or ": " in label:
            return
        self._has_labels = True
        if is_indented(cell.value):
            self._indents = self._indents or not self._last_label
            path = (self._heading, self._last_label, label)
        else:
            if self._indents:
                self._start_section("")
            self._last_label, path = label, (self._heading, "", label)
        self.fields.append(labelled(path, *values))


def _is_header(cells: Sequence[Cell]) -> bool:
    """A label beside a value in bold is not a row of headers."""
    return len(cells) > 2 or all(cell.header for cell in cells)


def _ends_labels_with_colons(cells: Sequence[Cell]) -> bool:
    ends = [cell.value[-1] in COLONS for cell in cells]
    return len(cells) % 2 == 0 and ends[0] and all(one != other for one, other in pairwise(ends))


def _held(cell: Cell, inner: Sequence[Grid]) -> list[Grid]:
    """The inner tables whose text a cell repeats."""
    firsts = (next((own.text for own in grid.cells if own.text), None) for grid in inner)
    return [grid for grid, first in zip(inner, firsts, strict=True) if first and first in cell.text]


def _labelled_line(value: Value) -> Field | None:
    """A cell that begins with its own label, as in "Motto: Progress"."""
    first, _, rest = value.text.partition("\n")
    if (match := _LABELLED_LINE.fullmatch(first)) and (text := f"{match[2]}\n{rest}".strip()):
        links = tuple(link for link in value.links if link.text in text)
        return labelled((clean_label(match[1]),), Value(text, value.locator, links))
    return None
