"""The `records` command: the records of pages, with no knowledge base, rules or examples."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from turbohtml import Element

from factmill.engine.core import Engine
from factmill.engine.summary import Summary
from factmill.model.context import Context
from factmill.model.document import Document
from factmill.pages.blocks import find_blocks
from factmill.pages.records import Block, Value
from factmill.pages.regions import page_regions, reject_unread
from factmill.pages.styles import page_styles
from factmill.pages.tables.reader import read_tables
from factmill.pipeline.streaming import write_records
from factmill.project.command import OWN_ENGINE, command
from factmill.sources.files import Inputs, find_files
from factmill.store.files import Location, locate, scratch_folder, write_bytes
from factmill.store.output import check_not_input, open_output, output_format
from factmill.store.records_out import RECORD_FORMATS, records_layout, serialise_records

_CELL = re.compile(r"table=(\d+);row=(\d+);col=(\d+)")
_OWN_COLUMNS = ("document", "group", "link")
_GROUP_ORDER = {"thead": 0, "tbody": 1, "tfoot": 2}


@command
def find_records(inputs: Inputs, output: Location | None = None, engine: Engine = OWN_ENGINE) -> Summary:
    """Write every record as a JSON line or, to a CSV or TSV file, those of the pages' main lists as rows."""
    format = output_format(output, RECORD_FORMATS)
    if format == "jsonl" or output is None:
        return write_records(inputs, page_records, output, engine, kinds=["html"], key="records")
    check_not_input(output, (file.location for file in find_files(inputs)))
    # The header needs the columns of every page, so the rows wait in a file.
    with scratch_folder() as folder:
        waiting = folder / "records.jsonl"
        summary = write_records(
            inputs, partial(page_records, only_main=True), waiting, engine, kinds=["html"]
        )
        columns = list(dict.fromkeys([*_OWN_COLUMNS, *(name for row in _rows(waiting) for name in row)]))
        with open_output(locate(output), records_layout(format, columns)) as write:
            rows = _rows(waiting)
            while batch := list(islice(rows, 1000)):
                write(serialise_records(batch, format, columns))
        if summary.rejects_file:
            rejects = Path(summary.rejects_file).read_bytes()
            summary.rejects_file = f"{output}.rejects.jsonl"
            write_bytes(locate(summary.rejects_file), rejects)
    return summary


def _rows(path: Path) -> Iterator[dict[str, str]]:
    with path.open("rb") as lines:
        for record in map(msgspec.json.decode, lines):
            row = {name: record[name] for name in _OWN_COLUMNS}
            for name, values in record["values"].items():
                heading = f"{name} (field)" if name in _OWN_COLUMNS else name
                row[heading] = " | ".join(value["value"] for value in values)
            yield row


def page_records(
    document: Document, context: Context, *, only_main: bool = False
) -> Iterator[dict[str, Any]]:
    reject_unread(context, page_regions(document).only_read)
    blocks = find_blocks(document, "listing", "table") if only_main else find_blocks(document)
    # A listing that is set as a table has the same rows, with their cells taken apart.
    listed = {block.table.index for block in blocks if block.kind == "listing" and block.table}
    paths = _XPaths(document, context)
    context.count("records.pages with a main list", any(block.main for block in blocks))
    for block in sorted(blocks, key=lambda block: not block.main):
        is_copy = block.kind != "listing" and block.table is not None and block.table.index in listed
        if not is_copy and (block.main or not only_main):
            context.count("records.main" if block.main else "records.other", len(block.records))
            yield from _lines(document, block, paths)


def _lines(document: Document, block: Block, paths: "_XPaths") -> Iterator[dict[str, Any]]:
    for record in block.records:
        values: dict[str, list[dict[str, str]]] = {}
        for field in record.fields:
            shown = ({"value": value.text or value.shown, "xpath": paths.of(value)} for value in field.values)
            values.setdefault(field.column, []).extend(shown)
        own = {"document": document.id, "group": block.shape, "main": block.main}
        yield {**own, "kind": block.kind, "link": record.link, "values": values}


class _XPaths:
    """A cell's locator gives its place in the grid, which has to be traced back to its element."""

    def __init__(self, document: Document, context: Context) -> None:
        self._document = document
        self._grids = {table.index: table.grid for table in read_tables(document, context)}
        self._tables = document.tree.select("table")
        self._cells: dict[int, dict[tuple[int, int], Element]] = {}

    def of(self, value: Value) -> str:
        if not (match := _CELL.fullmatch(value.locator)):
            return value.locator.removeprefix("xpath=")
        index, row, col = map(int, match.groups())
        if index not in self._cells:
            places = [(cell.row, cell.col) for cell in self._grids[index].cells]
            self._cells[index] = dict(zip(places, self._displayed_cells(self._tables[index]), strict=False))
        return page_regions(self._document).xpath(self._cells[index].get((row, col), self._tables[index]))

    def _displayed_cells(self, table: Element) -> list[Element]:
        displays = page_styles(self._document).displays

        def inner(parent: Element, *tags: str) -> list[Element]:
            return [
                node for node in parent if isinstance(node, Element) and node.tag in tags and displays(node)
            ]

        groups = sorted(inner(table, *_GROUP_ORDER), key=lambda group: _GROUP_ORDER[group.tag])
        return [cell for group in groups for row in inner(group, "tr") for cell in inner(row, "td", "th")]
