"""Undoing the codings of a stored HTTP body. Crawlers decode bodies and keep the headers, so bytes decide."""

import re
import zlib
from contextlib import suppress

from factmill.model.errors import CutOff, Reject
from factmill.sources.format import MAX_RECORD_BYTES, TOO_LARGE
from factmill.sources.streams import compression, decompress

_CHUNK_SIZE = re.compile(rb"(?:\r?\n)?([0-9A-Fa-f]{1,8})[ \t]*(?:;[^\r\n]*)?\r?\n")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_GZIP = b"\x1f\x8b\x08"
_MAX_LAYERS = 3


def decode_body(body: bytes, transfer_encoding: str, content_encoding: str) -> bytes:
    """The payload. A body that is cut short gives as much as it holds."""
    body = _dechunk(body, declared="chunked" in transfer_encoding.lower())
    for _ in range(_MAX_LAYERS):
        if body.startswith(_GZIP):
            decoded = _inflate(body, 31)
        elif compression(body) == "zst":
            decoded = _unzstd(body)
        elif content_encoding and not _is_plain(body):
            # Neither Brotli nor raw deflate has a signature, and each can read the other as garbage.
            first = _unbrotli(body) if "br" in content_encoding.lower() else b""
            decoded = _inflate(body, 15) or first or _inflate(body, -15) or _unbrotli(body)
        elif is_binary(body):
            decoded = _inflate(body, 15) or _unbrotli(body)
        else:
            break
        if len(decoded) > MAX_RECORD_BYTES:
            raise Reject(TOO_LARGE)
        if not decoded:
            break
        body, content_encoding = decoded, ""
    return body


def is_binary(body: bytes) -> bool:
    """Text has a stray control byte at most, unless it is UTF-16."""
    head = body[:1024]
    return len(_CONTROL.findall(head)) * 25 > len(head) and not head.startswith((b"\xff\xfe", b"\xfe\xff"))


def _is_plain(body: bytes) -> bool:
    return body[:1024].isascii() and not _CONTROL.search(body, 0, 1024)


def _dechunk(body: bytes, *, declared: bool) -> bytes:
    chunks: list[bytes] = []
    position = 0
    while size_line := _CHUNK_SIZE.match(body, position):
        size = int(size_line[1], 16)
        if size == 0:
            return b"".join(chunks) if chunks or declared else body
        position = size_line.end() + size
        chunks.append(body[size_line.end() : position])
    # Without a last chunk, only the header tells a cut body from a text that starts with a number.
    return b"".join(chunks) + body[position:] if declared else body


def _inflate(body: bytes, window: int) -> bytes:
    try:
        return zlib.decompressobj(window).decompress(body, MAX_RECORD_BYTES + 1)
    except zlib.error:
        return b""


def _unzstd(body: bytes) -> bytes:
    decoded = bytearray()
    with suppress(CutOff):
        for chunk in decompress([body], "zst"):
            decoded += chunk
            if len(decoded) > MAX_RECORD_BYTES:
                break
    return bytes(decoded)


def _unbrotli(body: bytes) -> bytes:
    import brotli

    try:
        return bytes(brotli.Decompressor().process(body, output_buffer_limit=MAX_RECORD_BYTES + 1))
    except brotli.error:
        return b""
