"""What a knowledge base keeps of a spreadsheet, so that it can be given back with its blanks filled."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct, msgpack

PREFIX = "workbooks "
"""Of their keys in the table `meta`."""
_PIECE = 4 << 20

STATUS = "status"
KNOWN_ROW, FILLED_ROW, NEW_ROW = ROW_STATUSES = ("known", "filled", "new")
CHANGES_SHEET = "factmill changes"


class SheetColumn(Struct):
    position: int
    header: str
    property: str
    """Empty for a column that is only given back: one with no header, or a part of the name."""
    links_by: Literal["", "name", "id"] = ""
    """How its cells name the rows of another sheet, if they do."""
    unit: str = ""
    """As a row under the header gives it."""


class SheetClass(Struct):
    """Positions count from 0."""

    name: str
    iri: str
    lang: str
    """Whose notation its numbers and dates were read in."""
    header_rows: tuple[int, int]
    """The first, and the one after the last."""
    columns: list[SheetColumn]
    entities: dict[int, str]
    """By row."""
    id_position: int | None = None


class StoredWorkbook(Struct):
    file_name: str
    data: bytes
    """The file as it was given, uncompressed."""
    classes: list[SheetClass]


def pack(workbooks: Sequence[StoredWorkbook]) -> Iterator[tuple[str, bytes]]:
    """In pieces, since a search server limits the size of a record."""
    data = msgpack.encode(sorted(workbooks, key=lambda book: book.file_name)) if workbooks else b""
    for start in range(0, len(data), _PIECE):
        yield f"{PREFIX}{start // _PIECE:06}", data[start : start + _PIECE]


def unpack(pieces: Iterable[tuple[str, bytes]]) -> list[StoredWorkbook]:
    data = b"".join(piece for _, piece in pieces)
    return msgpack.decode(data, type=list[StoredWorkbook]) if data else []
