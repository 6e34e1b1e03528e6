"""WARC files whose last record goes on at the start of the next file."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from msgspec.structs import replace

from factmill.model.errors import CutOff
from factmill.sources.files import InputFile
from factmill.sources.streams import Budget, as_stream, chunks_of, compression, decompress, peek, plain_name
from factmill.sources.warc_framing import Frame, frames
from factmill.sources.warc_segments import ORIGIN, TOTAL


def with_sequels(files: Sequence[InputFile]) -> list[InputFile]:
    """The same files, each knowing those that hold the rest of its last record."""
    linked = list(files)
    sequels: tuple[InputFile, ...] = ()
    for index in range(len(files) - 1, 0, -1):
        pair = files[index - 1 : index + 1]
        last = None
        if all(plain_name(file.name).endswith(".warc") for file in pair):
            last = next(reversed([frame.headers for frame in _leading_segments(files[index])]), None)
        sequels = () if last is None else (files[index], *(() if TOTAL in last else sequels))
        linked[index - 1] = replace(files[index - 1], sequels=sequels)
    return linked


def rest_of_last_record(file: InputFile) -> Iterator[bytes]:
    """As WARC records, to be read after the file's own."""
    for sequel in file.sequels:
        for headers, block, too_large in _leading_segments(sequel):
            if not too_large:
                fields = headers | {"content-length": str(len(block))}
                head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
                yield b"WARC/1.1\r\n%b\r\n%b\r\n\r\n" % (head.encode(errors="surrogateescape"), block)


def _leading_segments(file: InputFile) -> Iterator[Frame]:
    # A damaged file is reported when it is itself read.
    with suppress(OSError, CutOff), file.open() as stream:
        head, chunks = peek(chunks_of(stream))
        if codec := compression(head):
            chunks = Budget(file.size).watch(decompress(chunks, codec))
        for frame in frames(as_stream(chunks)):
            if ORIGIN in frame.headers:
                yield frame
            elif frame.headers.get("warc-type", "").lower() != "warcinfo":
                return
