"""From the grid that a browser draws to the table that a person reads in it."""

from collections.abc import Collection, Sequence

from factmill.pages.tables.headers import find_headers, header_path
from factmill.pages.tables.kinds import MOST_TURNED_ROWS, has_header_row, not_data, orientation
from factmill.pages.tables.lines import Line, read_lines
from factmill.pages.tables.roles import line_roles
from factmill.pages.tables.table import DATA_KINDS, Cell, Column, Grid, Kind, Role, Row, Table

_DECORATIONS = frozenset(("■", "█", "▌", "▉", "◼", "|", "│", "¦", "·"))
_MOST_COLUMNS = 200
"""Past this, headers that keep changing half-way down leave their columns unnamed."""


def interpret(grid: Grid, kind: Kind | None = None, *, headed: bool = False) -> Table:
    """Where the caller knows, `kind` says which way the records run, and `headed` that there is a header."""
    if grid.marked and grid.marked not in DATA_KINDS and not has_header_row(grid):
        return Table(grid, grid.marked)
    if not any(cell.value for cell in grid.cells):
        return Table(grid, "empty")
    slots = grid.slots()
    lines = read_lines(slots)
    kind = kind or orientation(grid, lines)
    table = Table(grid, kind, title=grid.caption.replace("\n", " "))
    if kind == "key-value":
        _read_pairs(table, lines)
    elif kind == "transposed":
        # Full-width rows would show up in every record, so they are taken out before turning.
        blank = [None] * grid.width
        table.title = table.title or _text(lines[0].banner)
        turned = read_lines([blank if line.banner else line.slots for line in lines], turned=True)
        first = next((number for number, line in enumerate(turned) if line.own), 0)
        _read_records(table, turned, range(first, first + 1))
        _align_stacks(table)
    else:
        _read_records(table, lines, find_headers(lines, presumed=grid.marked == "relational", known=headed))
    other = not_data(table)
    return Table(grid, other) if other else table


def other_way(table: Table) -> Table | None:
    """The table read across instead of down, or the reverse. A grid of figures looks the same both ways."""
    if table.turned:
        return interpret(table.grid, "relational")
    if len(table.rows) > MOST_TURNED_ROWS:
        return None
    return interpret(table.grid, "key-value" if len(table.columns) == 2 else "transposed")


def _text(cell: Cell | None) -> str:
    return cell.value.replace("\n", " ") if cell else ""


def _read_pairs(table: Table, lines: Sequence[Line]) -> None:
    """One record, whose columns are the labels. A full-width row is the parent of the labels under it."""
    cells: list[Cell | None] = []
    parent: tuple[str, ...] = ()
    for number, line in enumerate(lines):
        if (len(line.filled) == 2 and line.filled[1].own and not line.all_headers) or line.alternates:
            for label, value in zip(line.filled[::2], line.filled[1::2], strict=True):
                table.columns.append(Column(number, (*parent, _text(label.cell).strip("•: "))))
                cells.append(value.cell)
        elif line.banner and not table.title and not cells:
            table.title = _text(line.banner)
        elif line.banner and (line.marked or len(line.banner.value) <= 40):
            parent = (_text(line.banner),)
    if cells and cells[0]:
        table.rows.append(Row(cells[0].col, cells))
        table.roles = ["header" if n < cells[0].col else "body" for n in range(table.grid.width)]


def _read_records(table: Table, lines: Sequence[Line], headers: range) -> None:
    table.roles = roles = line_roles(lines, headers)
    above = [line.own[0].cell for line in lines[: headers.start] if line.own]
    # With no header between them, the last full-width row on top names the first of several groups.
    group = above.pop() if above and not headers and "group" in roles else None
    table.title = table.title or " ".join(map(_text, above))
    body = [line for line, role in zip(lines, roles, strict=True) if role == "body"]
    homes = _content_columns(body)
    table.columns = [
        _column(position, homes, lines[headers.start : headers.stop], body) for position in homes
    ]
    place = {position: index for index, position in enumerate(homes)}
    for number in range(headers.stop, len(lines)):
        line, role = lines[number], roles[number]
        if role == "body":
            table.rows.append(Row(number, _cells(line, place, len(table.columns)), group))
        elif role == "group":
            group = line.own[0].cell
        elif role == "repeated header" and _has_records(roles, number) and len(headers) == 1:
            _rename(table, line, place)
    for row in table.rows:
        row.cells += [None] * (len(table.columns) - len(row.cells))


def _align_stacks(table: Table) -> None:
    """Where labels start over, more records are stacked below. Give each stack the same columns in turn."""
    stacks: list[dict[tuple[str, ...], int]] = [{}]
    for index, column in enumerate(table.columns):
        if column.path and column.path in stacks[-1]:
            stacks.append({})
        stacks[-1].setdefault(column.path, index)
    firsts = {path: index for stack in reversed(stacks) for path, index in stack.items()}
    paths = sorted(firsts, key=firsts.__getitem__)
    if len(stacks) > 1 and len(stacks) * len(paths) <= _MOST_COLUMNS:
        for row in table.rows:
            row.cells = [row.cells[stack[p]] if p in stack else None for stack in stacks for p in paths]
        table.columns = [table.columns[stack.get(p, firsts[p])] for stack in stacks for p in paths]


def _content_columns(body: Sequence[Line]) -> list[int]:
    """The positions that hold values. Swatches, dividers and the slack under wide cells do not."""
    spans = {
        (run.start, run.size) for line in body for run in line.filled if run.cell.value not in _DECORATIONS
    }
    found: set[int] = set()
    for start, size in sorted(spans, key=lambda span: span[::-1]):
        if found.isdisjoint(range(start, start + size)):
            found.add(start)
    return sorted(found)


def _column(position: int, homes: Collection[int], headers: Sequence[Line], body: Sequence[Line]) -> Column:
    path = header_path(headers, position)
    if not path and position and position - 1 not in homes:
        path = header_path(headers, position - 1)  # The header stands over the swatch beside the name.
    cells = [line.slots[position] for line in body[:20]]
    return Column(position, path, all(cell.header for cell in cells if cell))


def _cells(line: Line, place: dict[int, int], count: int) -> list[Cell | None]:
    cells: list[Cell | None] = [None] * count
    for run in line.filled:
        for position in range(run.start, run.start + run.size):
            if position in place:
                cells[place[position]] = run.cell
                break
    return cells


def _has_records(roles: Sequence[Role], number: int) -> bool:
    return "body" in roles[number + 1 : number + 3]


def _rename(table: Table, line: Line, place: dict[int, int]) -> None:
    """Where a header half-way down says something new, the rows under it fill another column."""
    for run in line.own:
        position, path = run.start, (_text(run.cell),)
        if position in place and table.columns[place[position]].header.casefold() != path[0].casefold():
            column = Column(position, path if len(table.columns) < _MOST_COLUMNS else ())
            if column not in table.columns:
                table.columns.append(column)
            place[position] = table.columns.index(column)
