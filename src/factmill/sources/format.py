"""What a reader of one file format is.

Reading has two steps, so that one large file can keep many workers busy. `records` only finds where the
records are, and may run in the main process. `documents` parses one record, always in a worker.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any, ClassVar

from msgspec import DecodeError, Raw, Struct, json

from factmill.model.context import Context
from factmill.model.document import Document
from factmill.model.errors import CutOff

MAX_RECORD_BYTES = 64 << 20
"""The largest document, line or record, after decompression."""
TOO_LARGE = f"larger than the limit of {MAX_RECORD_BYTES >> 20} MiB for one record"

_MID_LINE = "it ends in the middle of a line"
_ENDS_STATEMENT = re.compile(rb"\.[ \t]*(?:#|$)")
_ID = re.compile(rb'(?:"id"\s*:\s*"|<title>)([^"<]{1,200})')


class Origin(Struct, frozen=True):
    """The file that records come from."""

    name: str
    """Its path from the input argument on, with `/`. An archive's member is named by its own path."""
    path: str
    """The same for messages: it includes the archives that hold it."""
    digest: str
    """Of the outermost file's bytes and of the member's name."""
    base: str


class RawRecord(Struct, gc=False):
    """One document's bytes, or a batch of lines."""

    data: bytes
    size: int = 1
    """How many of the format's `unit` it spans. The engine numbers records by adding these up."""
    count: int = 1
    """How many inputs it stands for in the accounts: 0 for a blank line, more for a batch."""
    extra: Any = None
    """Anything small and picklable that `documents` needs too, such as HTTP headers."""
    error: str = ""
    """Why `records` could not read it. The engine rejects it and does not call `documents`."""


class Format:
    """Stateless. A small one needs only `name`, `endings` and `documents`; see `sources.formats`."""

    name: ClassVar[str]
    endings: ClassVar[tuple[str, ...]] = ()
    """Of its files' names, in lower case and with the dot."""
    kinds: ClassVar[tuple[str, ...]] = ()
    """All the kinds of document that it gives; a new kind must be listed. Jobs for others then skip it."""
    unit: ClassVar[str] = ""
    """What places are counted in, as in `line 12`. Empty if the file is one record."""
    delimiter: ClassVar[bytes | None] = None
    """If set, a file may be cut just after any occurrence, and `records` reads each piece by itself."""
    gzip_members: ClassVar[bytes | None] = None
    """If set, a file may be cut before any gzip member whose content starts with these bytes."""

    def matches(self, name: str, head: bytes) -> bool:
        """`name` is in lower case, less any compression ending; `head` is the first 64 KiB of content.

        Raise `FactmillError` for a file that is of this family but must be refused, and say why.
        """
        return name.endswith(self.endings)

    def records(self, stream: IO[bytes], origin: Origin) -> Iterator[RawRecord]:
        """Frame a buffered, decompressed stream, which cannot seek. Raise `CutOff` if it ends early.

        The stream itself raises `CutOff` when its compression is cut off or damaged.
        """
        return whole(stream)

    def documents(self, record: RawRecord, origin: Origin, context: Context) -> Iterable[Document]:
        """Parse one record. Raise `Skip` or `Reject`; any other exception is a reject too."""
        raise NotImplementedError

    def name_of(self, record: RawRecord, origin: Origin) -> str:
        """The id of a record that must not be parsed again, since it crashed a worker. "" if unknown."""
        if not self.unit:
            return origin.name
        found = _ID.search(record.data) if self.delimiter else None
        return found[1].decode(errors="replace") if found else ""


def whole(stream: IO[bytes]) -> Iterator[RawRecord]:
    """The stream as one record."""
    data = stream.read(MAX_RECORD_BYTES + 1)
    yield RawRecord(data) if len(data) <= MAX_RECORD_BYTES else RawRecord(b"", error=TOO_LARGE)


def json_lines(stream: IO[bytes], is_filler: Callable[[bytes], bool] = bytes.isspace) -> Iterator[RawRecord]:
    """One record for each line. Filler lines keep the numbering right but count for nothing."""
    while line := stream.readline(MAX_RECORD_BYTES + 1):
        if len(line) > MAX_RECORD_BYTES:
            while line and not line.endswith(b"\n"):
                line = stream.readline(1 << 20)
            yield RawRecord(b"", error=TOO_LARGE)
        elif not (line := line.removeprefix(b"\xef\xbb\xbf")) or is_filler(line):
            yield RawRecord(b"", count=0)
        else:
            yield RawRecord(line)
            if not line.endswith(b"\n") and _is_truncated(line):
                raise CutOff(_MID_LINE)


def _is_truncated(line: bytes) -> bool:
    try:
        json.decode(line, type=Raw)
    except (DecodeError, RecursionError) as error:
        return "truncated" in str(error)
    return False


def line_batches(stream: IO[bytes], size: int = 1 << 20) -> Iterator[RawRecord]:
    """Whole lines, about `size` bytes at a time, for N-Triples, whose lines are tiny."""
    pending = bytearray()
    overlong = False
    try:
        while chunk := stream.read1(size):  # type: ignore[attr-defined]
            if overlong:
                _, newline, chunk = chunk.partition(b"\n")
                overlong = not newline
            pending += chunk
            if len(pending) >= size and b"\n" in chunk:
                yield _take_lines(pending)
            elif len(pending) > MAX_RECORD_BYTES:
                yield _take_lines(pending)
                yield RawRecord(b"", error=TOO_LARGE)
                pending.clear()
                overlong = True
    except CutOff:
        yield _take_lines(pending)
        raise
    if pending:
        last = bytes(pending[pending.rfind(b"\n") + 1 :]).strip()
        yield _take_lines(pending if pending.endswith(b"\n") else pending + b"\n")
        if last.startswith((b"<", b"_:")) and not _ENDS_STATEMENT.search(last):
            raise CutOff(_MID_LINE)


def _take_lines(pending: bytearray) -> RawRecord:
    end = pending.rfind(b"\n") + 1
    data = bytes(pending[:end])
    del pending[:end]
    count = data.count(b"\n")
    return RawRecord(data.removeprefix(b"\xef\xbb\xbf"), size=count, count=count)
