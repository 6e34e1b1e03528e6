"""What became of each page, table and header."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from factmill.extractors.tables.mapping import CELLS, Misread, header_text
from factmill.extractors.tables.patterns import fold
from factmill.extractors.tables.typed import AMBIGUOUS
from factmill.model.claim import Claim
from factmill.model.context import Context
from factmill.model.values import is_blank
from factmill.pages.tables.table import Table

ANNOTATIONS = "annotations"
"""The dataset of the claims that needed no rule."""

_SUMS = ("rows", "cells", "cells mapped", "triples")
_EXAMPLE_LENGTH = 80


def example_values(table: Table, column: int) -> Iterable[str]:
    texts = (text.replace("\n", " / ")[:_EXAMPLE_LENGTH] for text in table.values(column))
    return (text for text in texts if not is_blank(text))


def table_outcome(
    table: Table, rule: str, claims: Sequence[Claim], errors: Sequence[Misread], unmapped: Iterable[int]
) -> dict[str, Any]:
    """`unmapped` are indexes in `table.columns`."""
    datasets = {claim.dataset for claim in claims}
    if table.kind == "rejected":
        outcome = "rejected: past the limits"
    elif not table.is_data:
        outcome = f"not data: {table.kind}"
    elif CELLS in datasets:
        outcome = f"mapped by {rule}" if rule else "mapped"
    elif claims:
        outcome = "annotated" if ANNOTATIONS in datasets else "kept under its headers"
    else:
        outcome = "no value could be read" if errors else "no rule fits"
    cells = {(c.row, c.col) for row in table.rows for c in row.cells if c and not is_blank(c.value)}
    columns = [(table.columns[n], next(iter(example_values(table, n)), "")) for n in unmapped]
    counts = Counter((error.kind, error.header) for error in errors)
    firsts = {(error.kind, error.header): error.cell.value for error in reversed(errors)}
    listed = [[*key, count, firsts[key][:_EXAMPLE_LENGTH]] for key, count in counts.items()]
    return {
        "table": table.index,
        "outcome": outcome,
        "rows": len(table.rows),
        "cells": len(cells),
        "cells mapped": len({claim.locator for claim in claims if claim.dataset in (CELLS, ANNOTATIONS)}),
        "triples": len({(c.subject, c.predicate, c.object, c.datatype, c.language) for c in claims}),
        "data": table.is_data,
        "errors": [["table past the limits", "", 1, ""]] if table.kind == "rejected" else listed,
        "unmapped": [
            [header_text(column), example] for column, example in columns if column.path and example
        ],
    }


def reject_ambiguous(table: Table, errors: Sequence[Misread], context: Context) -> None:
    """Unlike a stray word among numbers, these are real values unread, so each column's first is listed."""
    firsts = {error.header: error.cell for error in reversed(errors) if error.kind == AMBIGUOUS}
    for header, cell in reversed(firsts.items()):
        context.reject(
            f"table {table.index}, row {cell.row}, column {cell.col}",
            f"{cell.value!r} under {header!r} {AMBIGUOUS}: give the language, as in --lang en-GB",
        )


def note_page(title: str, tables: Sequence[Mapping[str, Any]], context: Context) -> None:
    context.note("tables", title=title, tables=list(tables))
    for name, count in _totals(tables).items():
        context.count(f"tables.{name}", count)
    context.count("tables.pages")


def _totals(tables: Sequence[Mapping[str, Any]]) -> dict[str, int]:
    return {
        "tables": len(tables),
        "data tables": sum(table["data"] for table in tables),
        **{name: sum(table[name] for table in tables) for name in _SUMS},
        "errors": sum(count for table in tables for _, _, count, _ in table["errors"]),
    }


def summarise(notes: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    totals: Counter[str] = Counter()
    pages, tables = [], []
    errors: dict[str, dict[str, Any]] = {}
    unmapped: dict[str, dict[str, Any]] = {}
    for note in notes:
        page, own = note["document"], _totals(note["tables"])
        totals.update({"pages": 1, **own})
        pages.append({"page": page, "title": note["title"], "outcome": _page_outcome(own), **own})
        for table in note["tables"]:
            place = {"page": page, "table": table["table"]}
            tables.append(place | {name: table[name] for name in ("outcome", *_SUMS)})
            for kind, header, count, example in table["errors"]:
                first = {"kind": kind, "count": 0, "example": example, "header": header, **place}
                errors.setdefault(kind, first)["count"] += count
            for header, example in table["unmapped"]:
                first = {"header": header, "count": 0, "example": example, **place}
                unmapped.setdefault(fold(header), first)["count"] += 1
    return {
        "totals": dict(totals),
        "errors": sorted(errors.values(), key=lambda error: (-error["count"], error["kind"])),
        "unmapped": sorted(unmapped.values(), key=lambda header: (-header["count"], header["header"])),
        "pages": pages,
        "tables": tables,
    }


def _page_outcome(totals: Mapping[str, int]) -> str:
    if totals["triples"]:
        return "mapped"
    return (
        "nothing mapped" if totals["data tables"] else "no data tables" if totals["tables"] else "no tables"
    )
