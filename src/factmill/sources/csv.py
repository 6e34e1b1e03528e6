"""CSV and TSV files, as spreadsheets and people save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import IO

from msgspec import Struct, msgpack

from factmill.model.context import Context
from factmill.model.document import Document, digest
from factmill.model.errors import Reject, Skip
from factmill.pages.tables.table import check_size
from factmill.sources.format import Format, Origin, Record, whole
from factmill.store.text import decode

PART_SIZE = 100_000
"""The positions, rows times columns, after which a file goes on in another document."""

# On a tie the comma loses: it also stands inside names and numbers.
_SEPARATORS = "\t;|,"
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n|\r|\n)', re.I)
_FENCE = re.compile(r"^```\w*", re.M)
_SAMPLE_ROWS = 200
_LEAST_ROWS = 50


class _Part(Struct):
    head: list[list[str]]
    """The file's title and headers, in every part but the first."""
    start: int
    rows: list[list[str]]


class CsvFormat(Format):
    name = "CSV"
    unit = ""

    def matches(self, name: str, head: bytes) -> bool:
        return name.endswith((".csv", ".tsv", ".tab"))

    def records(self, stream: IO[bytes], origin: Origin) -> Iterator[Record]:
        [file] = whole(stream)
        try:
            if file.error or file.data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
                raise Reject(file.error or "a spreadsheet under the name of a CSV file: save it as CSV")
            for part in _parts(iter_rows(decode(file.data))):
                yield Record(msgpack.encode(part))
        except Reject as error:
            yield Record(b"", error=str(error))

    def documents(self, record: Record, origin: Origin, context: Context) -> list[Document]:
        part = msgpack.decode(record.data, type=_Part)
        rows = part.head + part.rows
        if not any(map(any, rows)):
            raise Skip("empty")
        check_size(len(rows), max(map(len, rows)))
        _drop_overlong(rows, part.start - len(part.head), context)
        name = (
            f"{origin.name}#row={part.start + 1}-{part.start + len(part.rows)}" if part.start else origin.name
        )
        return [Document("table", name, rows, digest(record.data))]


def _parts(rows: Iterator[list[str]]) -> Iterator[_Part]:
    """A long file is read as several documents, so that memory stays small and all the workers have work."""
    part, width = _Part([], 0, []), 1
    for number, row in enumerate(rows):
        width = max(width, len(row))
        if len(part.rows) * width > PART_SIZE and len(part.rows) > _LEAST_ROWS:
            yield part
            part = _Part(part.head if part.start else _head(part.rows[:_LEAST_ROWS]), number, [])
        part.rows.append(row)
    yield part


def _head(rows: list[list[str]]) -> list[list[str]]:
    from factmill.pages.tables.reader import table_from_rows

    table = table_from_rows(rows)
    return rows[: table.rows[0].position] if table.rows and not table.turned else []


def iter_rows(text: str) -> Iterator[list[str]]:
    """Every row, empty ones too, so that row numbers are a spreadsheet's less one. Raises `Reject`."""
    text = text.replace("\0", "").rstrip("\x1a")
    text = _FENCE.sub("", text) if text.startswith("```") else text
    declared = _DECLARED.match(text)
    text = text[declared.end() :] if declared else text
    separator = declared[1] if declared else max(_SEPARATORS, key=lambda mark: _regularity(text, mark))
    return _rows(io.StringIO(text, newline="").readlines(), separator)


def _rows(lines: list[str], separator: str) -> Iterator[list[str]]:
    start = 0
    while start < len(lines):
        rest = (lines[number] for number in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        done = 0
        try:
            for row in reader:
                done = reader.line_num
                yield row
            return
        except csv.Error:
            start += done + 1
            yield _loose_row(lines[start - 1].rstrip("\r\n"), separator, start)


def _loose_row(line: str, separator: str, number: int) -> list[str]:
    """A line whose quotes are part of its text, as in `"Hunter" (remix)`."""
    if len(line) > csv.field_size_limit():
        raise Reject(f"line {number}: a value is longer than {csv.field_size_limit():,} characters")
    if separator == "\t":
        return line.split(separator)
    if line.count('"') % 2:
        raise Reject(
            f"line {number}: a quote is never closed: close it, or double it if it is part of the text"
        )
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _regularity(text: str, separator: str) -> int:
    """How many of the first rows this separator cuts into the same number of fields."""
    sample = io.StringIO(text[: csv.field_size_limit()], newline="")
    rows = islice(csv.reader(sample, delimiter=separator, skipinitialspace=True), _SAMPLE_ROWS)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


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
