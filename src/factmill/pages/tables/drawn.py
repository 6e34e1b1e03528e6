"""A document's tables as they are drawn, before any cell is given a role."""

from collections.abc import Sequence
from itertools import islice

from factmill.model.context import Context
from factmill.model.document import Document
from factmill.model.errors import Reject
from factmill.pages.once import once_a_run
from factmill.pages.tables.grid import GridReader
from factmill.pages.tables.lines import is_figure, is_word, is_year
from factmill.pages.tables.table import Cell, Grid, check_size
from factmill.pages.text import tidy


def read_grids(document: Document, context: Context | None = None) -> list[Grid]:
    """Every displayed table. One past the limits is marked `rejected`, in `context` too."""
    for grid, refusal in _grids(document):
        if refusal and context is not None:
            context.reject(f"table {grid.index}", refusal)
    return [grid for grid, _ in _grids(document)]


@once_a_run
def _grids(document: Document) -> list[tuple[Grid, str]]:
    """Each with the reason why it was not read, if any."""
    if document.kind == "table":
        return [(grid_from_rows(document.content, ""), "")]
    if document.tree.find("table") is None:
        return []
    page, grids = GridReader(document), []
    for index, element, section in page.tables():
        try:
            grids.append((page.grid(index, element, section), ""))
        except Reject as error:
            grids.append((Grid(index, [], 0, 0, section, marked="rejected"), str(error)))
    return grids


def grid_from_rows(rows: Sequence[Sequence[str]], caption: str) -> Grid:
    width = max(map(len, rows), default=0)
    check_size(len(rows), width)
    cells = []
    for row, fields in enumerate(rows):
        for col, field in enumerate(fields):
            text = "\n".join(filter(None, map(tidy, field.splitlines())))
            cells.append(Cell(row, col, text, text))
    if len(rows) > 2:
        cells[: len(rows[0]) + len(rows[1])] = _with_merged_headers(cells, *map(len, rows[:3]))
    return Grid(0, cells, len(rows), width, caption=caption, marked="relational")


def _with_merged_headers(cells: list[Cell], *lengths: int) -> list[Cell]:
    """The first two rows. A spreadsheet saves a header over several columns in the first of them alone."""
    remaining = iter(cells)
    upper, lower, first = (list(islice(remaining, length)) for length in lengths)
    parents = [cell for cell in upper if cell.value]
    names = [(cell, below) for cell, below in zip(lower, first, strict=False) if cell.value]
    heads_figures = any(is_figure(below.value) and not is_year(below) for _, below in names)
    are_names = all(is_word(cell.value) or (is_year(cell) and not is_year(below)) for cell, below in names)
    is_sparse = len(parents) < len(lower) - 1 or (len(parents) < len(lower) and not lower[0].value)
    if not (len(parents) > 1 and is_sparse and heads_figures and are_names):
        return upper + lower
    for parent, end in zip(parents, [*(cell.col for cell in parents[1:]), len(lower)], strict=True):
        parent.colspan = max(end - parent.col, 1)
    for cell in (*parents, *lower):
        cell.header = True
    return [*upper[: parents[0].col], *parents, *lower]
