"""From a file to its records, through any compression and archives."""

from collections.abc import Generator, Iterator
from fnmatch import fnmatchcase
from itertools import chain
from typing import IO

from msgspec import Struct

from factmill.model.document import digest
from factmill.model.errors import CutOff, FactmillError
from factmill.sources.archives import Member, archive_members
from factmill.sources.cuts import ByteRange, plan_ranges, read_range
from factmill.sources.files import InputFile, is_hidden, is_unreadable
from factmill.sources.format import Format, Origin, RawRecord
from factmill.sources.formats import detect_format
from factmill.sources.sequels import rest_of_last_record
from factmill.sources.spreadsheets.read import is_workbook
from factmill.sources.streams import Budget, as_stream, chunks_of, compression, decompress, peek, plain_name

MAX_NESTING = 6
"""Layers of compression and archives around one file."""


class Framed(Struct, gc=False):
    origin: Origin
    source: str
    format: Format
    record: RawRecord
    number: int
    """Of its first line or record, from 1. Within a range it counts from the range's start."""


class Mishap(Struct):
    """A file that was passed over or, if `damaged`, that could not be read to its end."""

    file: str
    reason: str
    damaged: bool


Event = Framed | Mishap


class Framer:
    """Reads one input file."""

    def __init__(self, file: InputFile, content_digest: str, base: str) -> None:
        self._file = file
        self._digest = content_digest
        self._base = base
        self._budget = Budget(file.size)
        self._matched = not file.members
        self.position = 0
        """How far into the file reading has got."""

    def events(self, part: ByteRange | None = None) -> Iterator[Event]:
        """The records of the whole file, or of one of its `ranges`."""
        file = self._file
        try:
            with file.open() as stream:
                if part:
                    rest = rest_of_last_record(file) if part.end == file.size else ()
                    yield from self._records(
                        part.format, chain(read_range(stream, file.size, part), rest), ""
                    )
                    return
                for event in self._unpack(chunks_of(stream), "", file.name, file.members, 0, stream):
                    self.position = stream.tell()
                    yield event
        except OSError as error:
            if not is_unreadable(error):
                raise
            yield Mishap(file.name, f"unreadable: {error.strerror or 'no such file'}", damaged=True)
        if not self._matched:
            raise FactmillError(f"{file.name}: it has no member {'/'.join(file.members)}; check the path")

    def ranges(self) -> list[ByteRange]:
        """Parts that can be read side by side, or none."""
        try:
            with self._file.open() as stream:
                head, chunks = peek(chunks_of(stream))
                if codec := compression(head):
                    head, chunks = peek(decompress(chunks, codec))
                name = plain_name(self._file.name)
                if compression(head) or self._members(name, head, chunks, None) or self._file.members:
                    return []
                format = self._detect(name, head, self._file.name)
                return plan_ranges(stream, self._file.size, format, codec) if format else []
        except (CutOff, OSError):
            return []

    def _unpack(
        self,
        chunks: Iterator[bytes],
        inner: str,
        name: str,
        pattern: tuple[str, ...],
        depth: int,
        seekable: IO[bytes] | None = None,
    ) -> Iterator[Event]:
        """`inner` is the path inside the input file, and `name` the innermost member's own path."""
        try:
            head, chunks = peek(chunks)
            if depth > MAX_NESTING:
                raise CutOff(f"it is packed deeper than the limit of {MAX_NESTING} layers")
            if codec := compression(head):
                unpacked = self._budget.watch(decompress(chunks, codec))
                yield from self._unpack(unpacked, inner, name, pattern, depth + 1)
            elif members := self._members(plain_name(name), head, chunks, seekable):
                for member, content in members:
                    yield from self._member(member, content, inner, pattern, depth + 1)
            elif not pattern:
                yield from self._plain(head, chunks, inner, name)
        except CutOff as error:
            self._matched = True
            yield Mishap(self._file.name + inner, f"cut off or unreadable: {error}", damaged=True)

    def _member(
        self, member: str, content: Iterator[bytes], inner: str, pattern: tuple[str, ...], depth: int
    ) -> Iterator[Event]:
        steps = [step for step in member.replace("\\", "/").split("/") if step not in ("", ".", "..")]
        wanted = all(
            step == want or fnmatchcase(step, want) for step, want in zip(steps, pattern, strict=False)
        )
        if wanted and not any(map(is_hidden, steps)):
            name, rest = "/".join(steps), pattern[len(steps) :]
            self._matched = self._matched or not rest
            yield from self._unpack(self._budget.watch(content), f"{inner}/{name}", name, rest, depth)

    def _plain(self, head: bytes, chunks: Iterator[bytes], inner: str, name: str) -> Iterator[Event]:
        path = self._file.name + inner
        format = self._detect(plain_name(name), head, path)
        if format:
            yield from self._records(format, chain(chunks, rest_of_last_record(self._file)), inner, name)
        elif head:
            yield Mishap(path, "not a format that factmill reads", damaged=self._file.named and not inner)
        else:
            yield Mishap(path, "empty file", damaged=False)

    def _records(
        self, format: Format, chunks: Iterator[bytes], inner: str, name: str = ""
    ) -> Generator[Event, None, None]:
        file = self._file
        origin = Origin(name or file.name, file.name + inner, digest(self._digest, inner), self._base)
        number = 1
        try:
            for record in format.records(as_stream(chunks), origin):
                yield Framed(origin, file.source, format, record, number)
                number += record.size
        except CutOff as error:
            yield Mishap(origin.path, f"cut off or unreadable: {error}", damaged=True)
        except FactmillError as error:
            raise _naming(origin.path, error) from None

    def _members(
        self, name: str, head: bytes, chunks: Iterator[bytes], seekable: IO[bytes] | None
    ) -> Iterator[Member] | None:
        """A workbook is a zip file, as a plug-in's format may be, and yet no archive."""
        if is_workbook(name, head) or any(name.endswith(format.endings) for format in self._file.formats):
            return None
        return archive_members(name, head, chunks, seekable)

    def _detect(self, name: str, head: bytes, path: str) -> Format | None:
        try:
            return detect_format(name, head, self._file.formats)
        except FactmillError as error:
            raise _naming(path, error) from None


def _naming(path: str, error: FactmillError) -> FactmillError:
    named = path.rpartition("/")[2].lower() in str(error).lower()
    return error if named else FactmillError(f"{path}: {error}")
