"""CSV and TSV files, as spreadsheets and people save them."""

from collections import Counter
from collections.abc import Iterator
from typing import IO

from factmill.model.context import Context
from factmill.model.document import Document
from factmill.model.errors import Reject
from factmill.sources.format import Format, Origin, RawRecord, whole
from factmill.sources.separated import iter_rows
from factmill.sources.table_parts import part_document, part_records
from factmill.store.text import decode


class CsvFormat(Format):
    name = "CSV"
    endings = (".csv", ".tsv", ".tab")

    def records(self, stream: IO[bytes], origin: Origin) -> Iterator[RawRecord]:
        [file] = whole(stream)
        try:
            if file.error:
                raise Reject(file.error)
            yield from part_records(iter_rows(decode(file.data)))
        except Reject as error:
            yield RawRecord(b"", error=str(error))

    def documents(self, record: RawRecord, origin: Origin, context: Context) -> list[Document]:
        document, offset = part_document(record, origin.name)
        _drop_overlong(document.content, offset, context)
        return [document]


def _drop_overlong(rows: list[list[str]], offset: int, context: Context) -> None:
    """A separator inside a value shifts all the values after it into the wrong columns."""
    widths = Counter(len(row) for row in rows if any(row))
    width, count = widths.most_common(1)[0]
    if count < 0.6 * widths.total() or width == 1:
        return
    first = next(number for number, row in enumerate(rows) if len(row) >= width and any(row))
    width = max(width, len(rows[first]))
    for number in range(first, len(rows)):
        if any(field.strip() for field in rows[number][width:]):
            reason = (
                f"{len(rows[number])} fields, not {width}: put quotes around a value with a separator in it"
            )
            context.reject(f"row {offset + number + 1}", reason)
            rows[number] = []
