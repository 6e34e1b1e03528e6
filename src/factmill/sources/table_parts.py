"""A table file as records. A long one is several, so that memory stays small and all workers have work."""

from collections.abc import Iterable, Iterator

from msgspec import Struct, msgpack

from factmill.model.document import Document, digest
from factmill.model.errors import Skip
from factmill.pages.tables.table import check_size
from factmill.sources.format import RawRecord

PART_SIZE = 100_000
"""The positions, rows times columns, after which a table goes on in another document."""
_LEAST_ROWS = 50


class TablePart(Struct):
    head: list[list[str]]
    """The table's title and headers, in every part but the first."""
    start: int
    rows: list[list[str]]


def part_records(rows: Iterable[list[str]], sheet: str = "") -> Iterator[RawRecord]:
    part, width = TablePart([], 0, []), 1
    for number, row in enumerate(rows):
        width = max(width, len(row))
        if len(part.rows) * width > PART_SIZE and len(part.rows) > _LEAST_ROWS:
            yield RawRecord(msgpack.encode(part), extra=sheet)
            part = TablePart(part.head if part.start else _head(part.rows[:_LEAST_ROWS]), number, [])
        part.rows.append(row)
    yield RawRecord(msgpack.encode(part), extra=sheet)


def part_document(record: RawRecord, name: str) -> tuple[Document, int]:
    """The document, and what to add to an index of its rows to get one of the whole table's."""
    part = msgpack.decode(record.data, type=TablePart)
    rows = part.head + part.rows
    if not any(map(any, rows)):
        raise Skip("empty")
    check_size(len(rows), max(map(len, rows)))
    within = [f"sheet={record.extra}"] if record.extra else []
    within += [f"row={part.start + 1}-{part.start + len(part.rows)}"] if part.start else []
    id = f"{name}#{'&'.join(within)}" if within else name
    return Document("table", id, rows, digest(record.data), title=record.extra), part.start - len(part.head)


def _head(rows: list[list[str]]) -> list[list[str]]:
    from factmill.pages.tables.reader import table_from_rows

    table = table_from_rows(rows)
    return rows[: table.rows[0].position] if table.rows and not table.turned else []
