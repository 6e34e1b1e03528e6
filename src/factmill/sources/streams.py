"""Byte streams as iterators of chunks: decompressing them, and reading them as files again."""

import io
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Any, cast

from factmill.model.errors import CutOff

HEAD_BYTES = 64 << 10
MAX_EXPANSION = 1000
"""Past `EXPANSION_GRACE` bytes, a file may not decompress to more than this many times its size."""
EXPANSION_GRACE = 512 << 20

ZSTD_FRAME = b"\x28\xb5\x2f\xfd"
_ZSTD_DICTIONARY = b"\x5d\x2a\x4d\x18"
"""The skippable frame in which a .warc.zst file carries the dictionary for all its other frames."""
_MAX_DICTIONARY_BYTES = 64 << 20
_MAGIC = re.compile(
    rb"(?P<gz>\x1f\x8b\x08)|(?P<bz2>BZh[1-9])|(?P<xz>\xfd7zXZ\x00)"
    rb"|(?P<zst>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
)
_ENDING = re.compile(r"\.(?:gz|bz2|xz|zst)$")
_CHUNK = 256 << 10


class _ChunkReader(io.RawIOBase):
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = iter(chunks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._rest:
            chunk = next(self._chunks, None)
            if chunk is None:
                return 0
            self._rest = memoryview(chunk)
        size = min(len(buffer), len(self._rest))
        buffer[:size] = self._rest[:size]
        self._rest = self._rest[size:]
        return size


def as_stream(chunks: Iterable[bytes]) -> IO[bytes]:
    return cast(IO[bytes], io.BufferedReader(_ChunkReader(chunks), _CHUNK))


def chunks_of(stream: IO[bytes], start: int | None = None, end: int | None = None) -> Iterator[bytes]:
    """A stream's bytes, or those of a seekable one from `start` to `end`."""
    if start is not None:
        stream.seek(start)
    left = float("inf") if end is None else end - (start or 0)
    while left > 0 and (chunk := stream.read(int(min(_CHUNK, left)))):
        left -= len(chunk)
        yield chunk


def peek(chunks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """The first `HEAD_BYTES`, and all the chunks again. A `CutOff` is raised where it belongs, not here."""
    head = b""
    try:
        while len(head) < HEAD_BYTES and (chunk := next(chunks, None)) is not None:
            head += chunk
    except CutOff as error:
        if not head:
            raise
        chunks = _raising(error)
    return head[:HEAD_BYTES], chain([head], chunks)


def _raising(error: Exception) -> Iterator[bytes]:
    yield b""
    raise error


def compression(head: bytes) -> str:
    """`gz`, `bz2`, `xz`, `zst` or "". Names lie: browsers unpack a download and keep its ending."""
    match = _MAGIC.match(head)
    return (match.lastgroup or "") if match else ""


def plain_name(name: str) -> str:
    return _ENDING.sub("", name.lower())


def decompress(chunks: Iterable[bytes], codec: str) -> Iterator[bytes]:
    """Every member or stream in turn. All that can be read comes out before a `CutOff` does."""
    data, dictionary = b"", None
    source = iter(chunks)
    while data := data.lstrip(b"\0") or next(filter(None, (c.lstrip(b"\0") for c in source)), b""):
        if codec == "zst":
            data = _at_least(data, source, 8)
            if data.startswith(_ZSTD_DICTIONARY):
                dictionary, data = _take_dictionary(data, source)
                continue
        decoder = _decoder(codec, dictionary)
        while not decoder.eof:
            if decoder.needs_input and not data and not (data := next(filter(None, source), b"")):
                raise CutOff("the compressed data ends early")
            try:
                chunk = decoder.decompress(data, _CHUNK)
            except Exception as error:  # Each library has an exception class of its own.
                raise CutOff(f"the compressed data is damaged ({error})") from None
            data = b""
            yield chunk
        data = decoder.unused_data


def _at_least(data: bytes, source: Iterator[bytes], size: int) -> bytes:
    pieces, have = [data], len(data)
    while have < size and (chunk := next(source, None)) is not None:
        pieces.append(chunk)
        have += len(chunk)
    return b"".join(pieces)


def _take_dictionary(data: bytes, source: Iterator[bytes]) -> tuple[Any, bytes]:
    """The dictionary, which may itself be compressed, and the data after it."""
    end = 8 + int.from_bytes(data[4:8], "little")
    data = _at_least(data, source, min(end, _MAX_DICTIONARY_BYTES))
    content = data[8:end]
    if content.startswith(ZSTD_FRAME):
        content = as_stream(decompress([content], "zst")).read(_MAX_DICTIONARY_BYTES)
    try:
        if len(data) < end:
            raise ValueError("it is cut off or too large")
        return _zstd().ZstdDict(content), data[end:]
    except ValueError as error:
        raise CutOff(f"the zstd dictionary is damaged ({error})") from None


def _decoder(codec: str, dictionary: Any) -> Any:
    # File objects from these libraries drop their last buffer when the data is cut off; decoders do not.
    if codec == "gz":
        from isal import igzip_lib

        return igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP)
    if codec == "bz2":
        import bz2

        return bz2.BZ2Decompressor()
    if codec == "xz":
        import lzma

        return lzma.LZMADecompressor()
    zstd = _zstd()
    try:
        return zstd.ZstdDecompressor(dictionary, {zstd.DecompressionParameter.window_log_max: 31})
    except zstd.ZstdError as error:
        raise CutOff(f"the zstd dictionary is damaged ({error})") from None


def _zstd() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


class Budget:
    """Stops a decompression bomb. One budget covers a file and all that is packed in it."""

    def __init__(self, size: int) -> None:
        self._left = max(EXPANSION_GRACE, size * MAX_EXPANSION)

    def watch(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self._left -= len(chunk)
            if self._left < 0:
                raise CutOff(f"it unpacks to more than the limit of {MAX_EXPANSION} times its size")
            yield chunk
