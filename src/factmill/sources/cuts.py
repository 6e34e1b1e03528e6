"""Cutting one large file into byte ranges that workers can read on their own."""

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import IO

from msgspec import Struct

from factmill.model.errors import CutOff
from factmill.sources import bzip2
from factmill.sources.format import Format
from factmill.sources.streams import Budget, chunks_of, decompress

RANGE_BYTES = {"": (1 << 20, 32 << 20), "gz": (256 << 10, 8 << 20), "bz2": (1 << 20, 4 << 20)}
"""The least and the most that a range holds, by compression. Between them a file gets 32 ranges."""

_GZIP = b"\x1f\x8b\x08"
_PROOF_BYTES = 160 << 10
"""A gzip file stored inside another is interrupted every 64 KiB, so only a true member decodes this far."""
_SEARCH_BYTES = 8 << 20


class ByteRange(Struct, frozen=True):
    format: Format
    codec: str
    start: int
    end: int


def plan_ranges(file: IO[bytes], size: int, format: Format, codec: str) -> list[ByteRange]:
    """Ranges that cover the file, or none if it can only be read from its start."""
    if codec not in RANGE_BYTES or not (format.delimiter or (codec == "gz" and format.gzip_members)):
        return []
    least, most = RANGE_BYTES[codec]
    cuts = [0]
    for target in range(step := min(most, max(least, size // 32)), size - step // 2, step):
        cut = _next_member(file, target, format.gzip_members or b"") if codec == "gz" else target
        if cut is None and (len(cuts) == 1 or size - target > _SEARCH_BYTES):
            return []
        if cut is None:
            break
        if cut > cuts[-1]:
            cuts.append(cut)
    return [ByteRange(format, codec, start, end) for start, end in pairwise([*cuts, size])]


def _next_member(file: IO[bytes], start: int, prefix: bytes) -> int | None:
    for position in range(start, start + _SEARCH_BYTES, _PROOF_BYTES):
        file.seek(position)
        data = file.read(2 * _PROOF_BYTES)
        if 0 <= (at := data.find(_GZIP)) < _PROOF_BYTES and _is_member(data[at:], prefix):
            return position + at
        if len(data) < _PROOF_BYTES:
            break
    return None


def _is_member(data: bytes, prefix: bytes) -> bool:
    head = b""
    try:
        for chunk in decompress([data], "gz"):
            head = head or chunk
    except CutOff as error:
        if "damaged" in str(error):
            return False
    # The later segment of a WARC record must stay with its first.
    return bool(head) and head.startswith(prefix) and b"warc-segment-origin-id" not in head[:4096].lower()


def read_range(file: IO[bytes], size: int, part: ByteRange) -> Iterator[bytes]:
    """The range's records, decompressed.

    Both neighbours of a cut look for the first delimiter after it: one reads up to there, one from there.
    """
    own = Budget(part.end - part.start).watch(_content(file, part.codec, part.start, part.end))
    delimiter = part.format.delimiter
    if not delimiter:
        return own
    following = Budget(size).watch(_content(file, part.codec, part.end, None))
    return _aligned(own, following, delimiter, skip_first=part.start > 0)


def _content(file: IO[bytes], codec: str, start: int, end: int | None) -> Iterator[bytes]:
    if codec == "bz2":
        return bzip2.blocks(file, start, end)
    chunks = chunks_of(file, start, end)
    return decompress(chunks, codec) if codec else chunks


def _aligned(
    own: Iterator[bytes], following: Iterator[bytes], delimiter: bytes, *, skip_first: bool
) -> Iterator[bytes]:
    if skip_first:
        tail = b""
        for chunk in own:
            before, found, after = (tail + chunk).partition(delimiter)
            if found:
                own = chain([after], own)
                break
            tail = _overlap(before, delimiter)
        else:
            # No record starts here, unless the first delimiter lies across the range's end.
            rest = b"".join(_through(following, delimiter)) if tail else b""
            yield (tail + rest).partition(delimiter)[2]
            return
    yield from own
    yield from _through(following, delimiter)


def _through(chunks: Iterator[bytes], delimiter: bytes) -> Iterator[bytes]:
    tail = b""
    for chunk in chunks:
        if (at := (window := tail + chunk).find(delimiter)) >= 0:
            yield window[len(tail) : at + len(delimiter)]
            return
        yield chunk
        tail = _overlap(window, delimiter)


def _overlap(data: bytes, delimiter: bytes) -> bytes:
    return data[max(0, len(data) - len(delimiter) + 1) :]
