"""A table twice over: the `Grid` that a browser draws, and the `Table` that a person reads in it."""

from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

from factmill.model.errors import Reject

Kind = Literal["relational", "transposed", "key-value", "layout", "navigation", "notice", "empty", "rejected"]
Role = Literal["title", "header", "body", "repeated header", "group", "total", "note", "divider"]

KINDS = ("html", "table")
"""The kinds of document that can hold tables."""
DATA_KINDS = ("relational", "transposed", "key-value")
MAX_SLOTS = 500_000
"""The most positions, rows times columns, that one table may have."""


def check_size(height: int, width: int) -> None:
    if height * width > MAX_SLOTS:
        raise Reject(f"the table has more than {MAX_SLOTS:,} positions (rows times columns): split it")


class Link(Struct, frozen=True, gc=False):
    """A link with displayed text. Red links and links within the page are not links."""

    text: str
    href: str
    title: str = ""
    """Of the wiki page it leads to, in the same edition. Empty for any other link."""
    lang: str = ""
    """The Wikipedia edition of `title`."""


class Cell(Struct, gc=False):
    """Positions count from 0 in the grid, headers included. Spans end at the table's edge."""

    row: int
    col: int
    text: str
    """As displayed, with `\\n` between lines."""
    value: str
    """The text to read values from: without raised footnote marks, or an icon's words if there is no text."""
    rowspan: int = 1
    colspan: int = 1
    header: bool = False
    """It is a `th` or stands in a `thead`. What it does in the table is in `Table.roles`."""
    bold: bool = False
    links: tuple[Link, ...] = ()


class Grid(Struct):
    index: int
    """Among all the `<table>` elements of its document, from 0."""
    cells: list[Cell]
    """In document order."""
    height: int
    width: int
    section: tuple[str, ...] = ()
    caption: str = ""
    marked: Kind | None = None
    """What the markup around it says it is, if anything."""
    nests: bool = False
    """It holds other tables."""

    def slots(self) -> list[list[Cell | None]]:
        """The cell that covers each position. Where cells overlap, the later one lies on top."""
        rows: list[list[Cell | None]] = [[None] * self.width for _ in range(self.height)]
        for cell in self.cells:
            if cell.rowspan == 1 == cell.colspan:
                rows[cell.row][cell.col] = cell
            else:
                for row in rows[cell.row : cell.row + cell.rowspan]:
                    row[cell.col : cell.col + cell.colspan] = [cell] * cell.colspan
        return rows


class Column(Struct, gc=False):
    """One attribute. In a transposed or key-value table it runs along a row of the grid."""

    position: int
    """Its column in the grid, or its row if `turned`. A header that changes half-way starts another."""
    path: tuple[str, ...]
    """Its headers from the outermost to its own, each on one line. Empty if it has none."""
    row_header: bool = False
    """Its cells are marked as the headers of their rows."""

    @property
    def header(self) -> str:
        return self.path[-1] if self.path else ""


class Row(Struct, gc=False):
    """One record. In a transposed or key-value table it runs down a column of the grid."""

    position: int
    """Its row in the grid, or its column if the table is `turned`."""
    cells: list[Cell | None]
    """One for each of `Table.columns`. A cell that spans rows is in each; one that spans columns, in one."""
    group: Cell | None = None
    """The full-width row that it stands under."""


@dataclass
class Table:
    grid: Grid
    kind: Kind
    columns: list[Column] = field(default_factory=list)
    """Without dividers and colour swatches."""
    rows: list[Row] = field(default_factory=list)
    """The body: no headers, groups, totals or notes."""
    roles: list[Role] = field(default_factory=list)
    """Of each row of the grid, or of each column if the table is `turned`."""
    title: str = ""
    """The caption, else a full-width row above the headers."""

    @property
    def index(self) -> int:
        return self.grid.index

    @property
    def is_data(self) -> bool:
        return self.kind in DATA_KINDS

    @property
    def turned(self) -> bool:
        """Its headers run down the left side."""
        return self.kind in ("transposed", "key-value")

    def values(self, column: int) -> list[str]:
        """The text of `columns[column]` in each of `rows`, with "" where there is no cell."""
        return [cell.value if (cell := row.cells[column]) else "" for row in self.rows]

    def locator(self, cell: Cell) -> str:
        """For `Claim.locator`."""
        return f"table={self.index};row={cell.row};col={cell.col}"
