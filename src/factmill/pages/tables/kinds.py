"""Whether a grid holds data, and which way its records run. Its class is not needed for either."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

from factmill.pages.tables.lines import Line, is_figure, is_marked, is_word
from factmill.pages.tables.table import DATA_KINDS, Cell, Grid, Kind, Table

MOST_TURNED_ROWS = 40
_SAMPLE = 40
_TURNS_PAGE = re.compile(
    r"[←→«»◄►]|^(?:preceded by|succeeded by|followed by|predecessore|successore|vorgänger|nachfolger)\b"
    r"|^(?:previous|next)\b",
    re.I,
)
_KEYS = frozenset(("attribute", "characteristic", "field", "key", "parameter", "property", "specification"))


def has_header_row(grid: Grid) -> bool:
    """Three headers side by side near the top: reason to look for data in what is marked as a mere box."""
    rows = Counter(cell.row for cell in grid.cells[:60] if cell.header and cell.value and cell.row < 3)
    return any(count > 2 for count in rows.values())


def orientation(grid: Grid, lines: Sequence[Line]) -> Kind:
    """`relational` unless the headers run down the left side."""
    records = [line for line in lines[:_SAMPLE] if len(line.filled) > 1]
    if grid.marked == "key-value" and not (records and records[0].all_headers):
        return "key-value"
    if len(records) < 2 or (records[0].all_headers and records[1].all_headers):
        return "relational"
    if all(line.alternates for line in records) and len(records[0].own) > 2:
        return "key-value"
    labels = [line.filled[0].cell for line in records]
    if not all(is_word(cell.value) and len(cell.value) <= 80 for cell in labels[1:]):
        return "relational"
    headed = records[0].marked
    labelled = sum(is_marked(cell) or cell.value.endswith(":") for cell in labels) > 0.8 * len(labels)
    if all(len(line.filled) == 2 for line in records):
        return "key-value" if _are_pairs(records, headed, labelled) else "relational"
    texts = [cell.value for cell in labels]
    stacked = labelled and all(a != b for a, b in pairwise(texts))
    if (len(set(texts)) < len(texts) and not stacked) or len(lines) > MOST_TURNED_ROWS:
        return "relational"
    across = _purity([run.cell for run in line.own[1:] if run.size == 1] for line in records[1:])
    if across < 0.9:
        return "relational"
    down = _purity(_columns(records[1:]))
    if labelled and not headed and records[0].filled[0].start == 0 and across >= down:
        return "transposed"
    return "transposed" if across >= 0.97 and down <= 0.8 else "relational"


def _are_pairs(records: Sequence[Line], headed: bool, labelled: bool) -> bool:
    key, value = (run.cell.value.casefold() for run in records[0].filled)
    if key in _KEYS and value == "value":
        return True
    if headed or labelled:
        return not headed
    # Unmarked pairs show themselves by values of different types under labels that are not links.
    values = [line.filled[1].cell for line in records[1:]]
    unlinked = not any(line.filled[0].cell.links for line in records)
    return 3 <= len(values) <= 20 and unlinked and _purity([values]) <= 0.7


def _columns(lines: Sequence[Line]) -> Iterable[list[Cell]]:
    columns: dict[int, list[Cell]] = {}
    for line in lines:
        for run in line.own[1:]:
            if run.size == 1:
                columns.setdefault(run.start, []).append(run.cell)
    return columns.values()


def _purity(groups: Iterable[list[Cell]]) -> float:
    """The share of cells that are of their group's commoner type, figure or word."""
    agreeing = total = 0
    for cells in groups:
        figures = sum(is_figure(cell.value) for cell in cells)
        words = sum(is_word(cell.value) for cell in cells)
        agreeing += max(figures, words)
        total += figures + words
    return agreeing / total if total else 1.0


def not_data(table: Table) -> Kind | None:
    """What a table is if it only looks like data: it lays a page out or leads to other pages."""
    grid = table.grid
    cells = [cell for row in table.rows[:_SAMPLE] for cell in row.cells if cell and cell.value]
    if not cells:
        return "navigation" if _turns_pages(grid) else "layout"
    if grid.marked in DATA_KINDS:
        return None
    if grid.marked:
        return None if table.kind == "relational" and _linked_share(cells) < 0.7 else grid.marked
    if len(table.rows) <= 3 and _turns_pages(grid):
        return "navigation"
    header_lines = {n for n, role in enumerate(table.roles) if role == "header"}
    headers = [c for c in grid.cells[:500] if c.value and (c.col if table.turned else c.row) in header_lines]
    marked = bool(headers) and (is_marked(headers[-1]) or headers[-1].value.endswith(":"))
    if (table.turned or not marked) and _are_menus(cells, bool(headers)):
        return "navigation"
    if _is_chart(table, cells):
        return "layout"
    if len(table.columns) == 1:
        is_list = bool(headers) and len(table.rows) > 1 and not grid.nests and not _are_blocks(cells)
        return None if is_list and (marked or len(table.rows) > 3) else "layout"
    if marked:
        return "layout" if grid.nests and len(table.rows) < 2 and _are_blocks(cells) else None
    few = len(table.rows) < (1 if headers else 2)
    return "layout" if few or _are_blocks(cells) or (grid.nests and len(table.rows) < 4) else None


def _turns_pages(grid: Grid) -> bool:
    """Previous and next, with or without the present page between them."""
    cells = [cell for cell in grid.cells if cell.value]
    turning = sum(_TURNS_PAGE.search(cell.value) is not None for cell in cells)
    return turning >= max(1, len(cells) / 4) and any(cell.links for cell in cells)


def _are_menus(cells: Sequence[Cell], headed: bool) -> bool:
    """Nothing but links: lists of them in each cell or, where no header names them, one in each."""
    if headed:
        return sum(len(cell.links) for cell in cells) >= 3 * len(cells) and _linked_share(cells) >= 0.8
    return not any(is_figure(cell.value) and not cell.links for cell in cells) and _linked_share(cells) >= 0.8


def _linked_share(cells: Sequence[Cell]) -> float:
    """Of the text. In a list of links, the separators count with them."""
    linked = sum(len(link.text) + 2 * (len(cell.links) > 2) for cell in cells for link in cell.links)
    return linked / max(1, sum(len(cell.text) for cell in cells))


def _are_blocks(cells: Sequence[Cell]) -> bool:
    """Most of the text is in paragraphs or long lists, and few cells hold a plain value."""
    blocks = [cell for cell in cells if len(cell.value) > 250 or cell.value.count("\n") > 4]
    in_blocks = sum(len(cell.value) for cell in blocks)
    return len(blocks) >= len(cells) / 3 and in_blocks > 0.7 * sum(len(cell.value) for cell in cells)


def _is_chart(table: Table, cells: Sequence[Cell]) -> bool:
    """A bracket or a family tree: mostly empty cells whose borders draw the lines."""
    grid = table.grid
    if len(grid.cells) > 5000 or table.turned:
        return False
    spacers = sum(not cell.value and (cell.rowspan > 1 or cell.colspan > 1) for cell in grid.cells)
    empty = sum(not cell.value for cell in grid.cells)
    ragged = table.roles.count("divider") > 1 or not any(column.path for column in table.columns)
    return (
        ragged
        and spacers >= 4
        and empty > len(grid.cells) / 3
        and len(cells) < 0.6 * grid.height * grid.width
    )
