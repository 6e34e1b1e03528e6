"""The tables of a document, whether it is a page or a CSV file."""

from collections.abc import Iterator, Sequence

from factmill.model.context import Context
from factmill.model.document import Document
from factmill.pages.once import once_a_document
from factmill.pages.tables.drawn import grid_from_rows, read_grids
from factmill.pages.tables.interpret import interpret
from factmill.pages.tables.table import Table


def read_tables(document: Document, context: Context | None = None) -> Iterator[Table]:
    """Every displayed table, of data or not. One past the limits is `rejected`, in `context` too."""
    read_grids(document, context)
    return iter(_tables(document))


@once_a_document
def _tables(document: Document) -> list[Table]:
    return list(map(interpret, read_grids(document)))


def table_from_rows(rows: Sequence[Sequence[str]], caption: str = "") -> Table:
    """Plain rows of text as a table. They count as data whatever they look like."""
    return interpret(grid_from_rows(rows, caption))
