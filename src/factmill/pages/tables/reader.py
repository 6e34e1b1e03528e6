"""The tables of a document, whether it is a page or a CSV file."""

from collections.abc import Iterator, Sequence

from factmill.model.context import Context
from factmill.model.document import Document
from factmill.model.errors import Reject
from factmill.pages.once import once_a_document
from factmill.pages.tables.grid import Page
from factmill.pages.tables.interpret import interpret
from factmill.pages.tables.table import Cell, Grid, Table, check_size
from factmill.pages.text import tidy

KINDS = ("html", "table")
"""The kinds of document that can hold tables."""


def read_tables(document: Document, context: Context | None = None) -> Iterator[Table]:
    """Every displayed table, of data or not. One past the limits is `rejected`, in `context` too."""
    _report(document, context)
    return iter(_tables(document))


def read_grids(document: Document, context: Context | None = None) -> Iterator[Grid]:
    """The same tables as they are drawn, before any cell is given a role."""
    _report(document, context)
    return (grid for grid, _ in _grids(document))


def _report(document: Document, context: Context | None) -> None:
    for grid, refusal in _grids(document):
        if refusal and context is not None:
            context.reject(f"table {grid.index}", refusal)


@once_a_document
def _tables(document: Document) -> list[Table]:
    return [interpret(grid) for grid, _ in _grids(document)]


@once_a_document
def _grids(document: Document) -> list[tuple[Grid, str]]:
    """Each with the reason why it was not read, if any."""
    if document.kind == "table":
        return [(_grid_of(document.content, ""), "")]
    if document.tree.find("table") is None:
        return []
    page, grids = Page(document), []
    for index, element, section in page.tables():
        try:
            grids.append((page.grid(index, element, section), ""))
        except Reject as error:
            grids.append((Grid(index, [], 0, 0, section, marked="rejected"), str(error)))
    return grids


def table_from_rows(rows: Sequence[Sequence[str]], caption: str = "") -> Table:
    """Plain rows of text as a table. They count as data whatever they look like."""
    return interpret(_grid_of(rows, caption))


def _grid_of(rows: Sequence[Sequence[str]], caption: str) -> Grid:
    width = max(map(len, rows), default=0)
    check_size(len(rows), width)
    cells = []
    for row, fields in enumerate(rows):
        for col, field in enumerate(fields):
            text = "\n".join(filter(None, map(tidy, field.splitlines())))
            cells.append(Cell(row, col, text, text))
    return Grid(0, cells, len(rows), width, caption=caption, marked="relational")
