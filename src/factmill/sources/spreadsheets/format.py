"""Workbooks as inputs: each sheet is a table."""

from collections.abc import Iterator
from typing import IO

from factmill.model.context import Context
from factmill.model.document import Document
from factmill.model.errors import Reject, Skip
from factmill.sources.format import Format, Origin, RawRecord, whole
from factmill.sources.spreadsheets.read import WORKBOOK_ENDINGS, is_workbook, parse_workbook
from factmill.sources.spreadsheets.sheet import Sheet
from factmill.sources.table_parts import part_document, part_records


class WorkbookFormat(Format):
    name = "workbook"
    endings = WORKBOOK_ENDINGS
    kinds = ("table",)

    def matches(self, name: str, head: bytes) -> bool:
        return is_workbook(name, head) or name.endswith(self.endings)

    def records(self, stream: IO[bytes], origin: Origin) -> Iterator[RawRecord]:
        [file] = whole(stream)
        try:
            if file.error:
                raise Reject(file.error)
            for sheet in parse_workbook(file.data):
                yield from [RawRecord(b"")] if sheet.hidden else part_records(_rows(sheet), sheet.name)
        except Reject as error:
            yield RawRecord(b"", error=str(error))

    def documents(self, record: RawRecord, origin: Origin, context: Context) -> list[Document]:
        if not record.data:
            raise Skip("a hidden sheet")
        return [part_document(record, origin.name)[0]]


def _rows(sheet: Sheet) -> list[list[str]]:
    """A merged cell fills its whole area, unless it stands alone in its row, as a title does."""
    width = max(map(len, sheet.rows), default=0)
    rows = [[cell.exact for cell in row] + [""] * (width - len(row)) if row else [] for row in sheet.rows]
    for down, across in sheet.merged:
        first = rows[down.start] if down.start < len(rows) else []
        if sum(map(bool, first)) > 1 and across.start < width:
            for row in rows[down.start : down.stop]:
                covered = slice(across.start, across.stop)
                row[covered] = [first[across.start]] * len(row[covered])
    return rows
