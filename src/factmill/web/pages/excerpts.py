"""A run's excerpts, made ready to show. They are plain text, so no markup of a page is served."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from factmill.model.claim import locator_parts

NEARBY_ROWS = 3
_HEADER_ROWS = 4
_MARKED = {"subject": "subject", "char": "value"}

Excerpt = Mapping[str, Any]


class DrawnCell(NamedTuple):
    """A cell as it is drawn."""

    text: str = ""
    rowspan: int = 1
    colspan: int = 1
    header: bool = False
    marked: bool = False


class DrawnGrid(NamedTuple):
    width: int
    parts: list[list[tuple[int, list[DrawnCell]]]]
    """Runs of rows with a gap between them. Each row has its number."""


class PassagePiece(NamedTuple):
    """Of a passage."""

    text: str
    role: str = ""
    """`value`, `subject` or empty."""


def cell_of(locator: str) -> tuple[int, int] | None:
    parts = locator_parts(locator)
    row, col = parts.get("row", ""), parts.get("col", "")
    return (int(row), int(col)) if row.isdecimal() and col.isdecimal() else None


def passage(excerpt: Excerpt, locator: str) -> list[PassagePiece]:
    """A node among the text around it, or a sentence with the value and the subject marked."""
    if excerpt["kind"] == "node":
        return [
            PassagePiece(excerpt["before"]),
            PassagePiece(excerpt["text"], "value"),
            PassagePiece(excerpt["after"]),
        ]
    text, parts = excerpt["text"], locator_parts(locator)
    roles = [""] * len(text)
    # Where one lies within the other, the shorter shows on top.
    spans = [
        (role, _span(parts.get(name, ""), excerpt["start"], len(text))) for name, role in _MARKED.items()
    ]
    for role, span in sorted(spans, key=lambda pair: -len(pair[1])):
        roles[span.start : span.stop] = [role] * len(span)
    runs = groupby(zip(text, roles, strict=True), key=lambda pair: pair[1])
    return [PassagePiece("".join(letter for letter, _ in run), role) for role, run in runs]


def _span(offsets: str, origin: int, length: int) -> range:
    start, _, end = offsets.partition(",")
    if not (start.isdecimal() and end.isdecimal()):
        return range(0)
    return range(*(min(max(0, int(offset) - origin), length) for offset in (start, end)))


def whole_grid(excerpt: Excerpt, marked: tuple[int, int] | None = None) -> DrawnGrid:
    return _grid(excerpt["cells"], sorted({row for cell in excerpt["cells"] for row in _rows(cell)}), marked)


def grid_around(excerpt: Excerpt, locator: str, nearby: int = NEARBY_ROWS) -> DrawnGrid:
    """The headers, and the rows near the one that the locator names."""
    cells, named = excerpt["cells"], locator_parts(locator).get("row", "")
    rows = sorted({row for cell in cells for row in _rows(cell)})
    centre = int(named) if named.isdecimal() else min(rows, default=0)
    headers = [] if excerpt.get("turned") else sorted({cell["row"] for cell in cells if cell["header"]})
    kept = {*headers[:_HEADER_ROWS], *(row for row in rows if abs(row - centre) <= nearby)}
    return _grid(cells, sorted(kept), cell_of(locator))


def _rows(cell: Excerpt) -> range:
    return range(cell["row"], cell["row"] + cell["rowspan"])


def _grid(cells: Sequence[Excerpt], rows: list[int], marked: tuple[int, int] | None) -> DrawnGrid:
    wanted = set(rows)
    slots = {
        (row, col): cell
        for cell in cells
        for row in _rows(cell)
        if row in wanted
        for col in range(cell["col"], cell["col"] + cell["colspan"])
    }
    width = max((col + 1 for _, col in slots), default=0)
    parts: list[list[tuple[int, list[DrawnCell]]]] = []
    for row in rows:
        if row - 1 not in wanted:
            parts.append([])
        boxes = (_box(slots, row, col, marked) for col in range(width))
        parts[-1].append((row, [box for box in boxes if box]))
    return DrawnGrid(width, parts)


def _box(
    slots: Mapping[tuple[int, int], Excerpt], row: int, col: int, marked: tuple[int, int] | None
) -> DrawnCell | None:
    """None where a cell that began earlier covers the place. Spans end where the rows on show do."""
    cell = slots.get((row, col))
    if cell is None:
        return DrawnCell()
    if slots.get((row - 1, col)) is cell or slots.get((row, col - 1)) is cell:
        return None
    rowspan = sum(slots.get((other, col)) is cell for other in _rows(cell) if other >= row)
    colspan = sum(slots.get((row, other)) is cell for other in range(col, col + cell["colspan"]))
    is_marked = marked is not None and marked[0] in _rows(cell) and marked[1] == cell["col"]
    return DrawnCell(cell["text"], rowspan, colspan, cell["header"], is_marked)
