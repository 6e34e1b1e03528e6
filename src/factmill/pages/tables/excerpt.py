"""A table as the plain data that a run keeps for evidence, and back again."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from factmill.pages.tables.interpret import interpret
from factmill.pages.tables.table import Cell, Grid, Link, Table

_TOP = ("title", "header", "divider")

EXCERPT_ROWS = 500
"""A longer table is kept in several excerpts, each with the headers."""


def excerpt_key(table: Table, row: int = 0) -> str:
    """For `Claim.excerpt`: the key of the excerpt that holds this row of the grid."""
    start = row - row % EXCERPT_ROWS
    return f"table={table.index}" + (f";from={start}" if start else "")


def excerpts(table: Table, properties: Mapping[int, str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Keys and contents for `Context.excerpt`. `properties` are by `Column.position`."""
    grid = table.grid
    headers = {n for n, role in enumerate(table.roles) if role in ("header", "repeated header")}
    top = 0 if table.turned else next((n for n, r in enumerate(table.roles) if r not in _TOP), 0)
    common = {
        "kind": "table",
        "index": grid.index,
        "caption": grid.caption,
        "section": list(grid.section),
        "marked": grid.marked,
        "nests": grid.nests,
        "reading": table.kind,
        "turned": table.turned,
        "columns": [
            {"col": c.position, "header": list(c.path), "property": properties.get(c.position) or None}
            for c in table.columns
        ],
    }
    cells = (_cell(cell, (cell.col if table.turned else cell.row) in headers) for cell in grid.cells)
    head: list[dict[str, Any]] = []
    for key, chunk in groupby(cells, key=lambda cell: excerpt_key(table, cell["row"])):
        own = head + list(chunk)
        head = [cell for cell in own if cell["row"] < top]
        yield key, {**common, "cells": own}


def from_excerpt(excerpt: Mapping[str, Any]) -> Table:
    """The table that an excerpt was made from, or the rows of it that the excerpt holds."""
    cells = [
        Cell(
            cell["row"],
            cell["col"],
            cell["text"],
            cell.get("value", cell["text"]),
            cell["rowspan"],
            cell["colspan"],
            cell.get("th", False),
            cell.get("bold", False),
            tuple(Link(*link) for link in cell.get("links", ())),
        )
        for cell in excerpt["cells"]
    ]
    height = max((cell.row + cell.rowspan for cell in cells), default=0)
    width = max((cell.col + 1 for cell in cells), default=0)
    place = tuple(excerpt["section"]), excerpt["caption"]
    grid = Grid(excerpt["index"], cells, height, width, *place, excerpt["marked"], excerpt["nests"])
    return interpret(grid, excerpt.get("reading"))


def _cell(cell: Cell, heads: bool) -> dict[str, Any]:
    optional = {
        "th": cell.header,
        "bold": cell.bold,
        "links": [[link.text, link.href, link.title, link.lang] for link in cell.links],
    }
    return {
        "row": cell.row,
        "col": cell.col,
        "rowspan": cell.rowspan,
        "colspan": cell.colspan,
        "text": cell.text,
        "header": heads,
        **({} if cell.value == cell.text else {"value": cell.value}),
        **{name: value for name, value in optional.items() if value},
    }
