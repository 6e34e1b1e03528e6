"""WARC 0.18 to 1.1 and WET files: one document for each page or text that a crawler stored."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import IO
from urllib.parse import quote

from factmill.model.context import Context
from factmill.model.document import Document, digest
from factmill.model.errors import Reject, Skip
from factmill.model.iri import language_tag, page_url
from factmill.sources.format import TOO_LARGE, Format, Origin, RawRecord
from factmill.sources.html import html_document
from factmill.sources.http_body import decode_body, is_binary
from factmill.sources.warc_framing import RECORD_START, frames, parse_headers, split_head
from factmill.sources.warc_segments import is_incomplete, joined
from factmill.store.text import decode

_ABOUT_THE_CRAWL = frozenset({"warcinfo", "request", "metadata"})
_CRAWLERS_OWN = ("metadata:", "urn:text", "urn:pageinfo:")
"""Logs, and the copy of each page's text that Browsertrix stores beside the page."""
_PAGE_INDEX = re.compile(rb'\s*\{[^\n]*"format"\s*:\s*"json-pages-')
_WITH_CONTENT = frozenset({"response", "resource", "conversion"})
_HTML_TYPES = frozenset({"text/html", "application/xhtml+xml"})
_VAGUE_TYPES = frozenset({"", "application/octet-stream", "application/http", "unknown/unknown", "*/*"})
_STATUS = re.compile(rb"\s*HTTP/[\d.]+ +(\d{3})")
_LOOKS_LIKE_HTML = re.compile(
    rb"(?is)(?:\xef\xbb\xbf)?\s*(?:<[?!][^>]*>\s*)*<(?:!doctype html|html|head|body)"
)
_CHARSET = re.compile(r"""(?i)charset\s*=\s*["']?([\w\-:.]+)""")
_WINDOWS_1252 = re.compile(r"(?i)iso[-_]?8859-1|latin-?1|(?:us-)?ascii")
_INVALID_BYTE = re.compile("[\udc80-\udcff]")
# ClueWeb09 wrote the day of the year where the day of the month belongs.
_CLUEWEB_DATE = re.compile(r"(\d{4})-\d\d-(\d{3}|3[2-9]|[4-9]\d)(T.*)")


class WarcFormat(Format):
    name = "WARC"
    unit = "record"
    gzip_members = b"WARC/"

    def matches(self, name: str, head: bytes) -> bool:
        return RECORD_START.match(head) is not None or name.endswith((".warc", ".wet"))

    def records(self, stream: IO[bytes], origin: Origin) -> Iterator[RawRecord]:
        for headers, block, too_large in joined(frames(stream)):
            if headers.get("warc-type", "").lower() in _ABOUT_THE_CRAWL:
                yield RawRecord(b"", count=0)
            else:
                yield RawRecord(block, extra=(headers, too_large))

    def documents(self, record: RawRecord, origin: Origin, context: Context) -> Iterable[Document]:
        warc, too_large = record.extra
        http, body = _message(warc, record.data)
        content_type = (http or warc).get("content-type", "")
        media_type = _media_type(content_type, warc)
        if too_large:
            raise Reject(TOO_LARGE)
        body = decode_body(body, http.get("transfer-encoding", ""), http.get("content-encoding", ""))
        charset = match[1] if (match := _CHARSET.search(content_type)) else None
        if not body.strip():
            raise Skip("empty body")
        if is_binary(body) and not (charset or "").lower().startswith("utf-16"):
            raise Skip("not HTML or text: binary content")
        if "warc-truncated" in warc:
            context.count("warc.bodies cut short by the crawler")
        if is_incomplete(warc):
            context.reject("", "its later segments are missing: give all the files of the crawl, in order")
        document = _document(warc, body, media_type, charset)
        document.date = _date(warc.get("warc-date", ""), http.get("date", ""))
        document.lang = document.lang or language_tag(http.get("content-language", ""))
        return [document]


class PageIndexFormat(Format):
    """The list of pages in a WACZ. It repeats the text of what the WARC files beside it hold."""

    name = "WACZ page index"

    def matches(self, name: str, head: bytes) -> bool:
        return _PAGE_INDEX.match(head) is not None

    def records(self, stream: IO[bytes], origin: Origin) -> Iterator[RawRecord]:
        yield RawRecord(b"")

    def documents(self, record: RawRecord, origin: Origin, context: Context) -> Iterable[Document]:
        raise Skip("the page index of a web archive")


def _message(warc: dict[str, str], block: bytes) -> tuple[dict[str, str], bytes]:
    """The HTTP headers, if the record has any, and the body."""
    kind = warc.get("warc-type", "").lower()
    if kind not in _WITH_CONTENT:
        raise Skip(f"WARC {_printable(kind) or 'untyped'} record")
    if warc.get("warc-target-uri", "").lstrip("<").startswith(_CRAWLERS_OWN):
        raise Skip("the crawler's own log")
    status = _STATUS.match(block) if kind == "response" else None
    if not status:
        return {}, block
    if not status[1].startswith(b"2"):
        raise Skip(f"HTTP status {status[1].decode()}")
    head, body = split_head(block.lstrip())
    return {"content-type": "", **parse_headers(head)}, body


def _media_type(content_type: str, warc: dict[str, str]) -> str:
    """The type of a page or text, or "" where only its bytes can tell. Any other is skipped."""
    for stated in (content_type, warc.get("warc-identified-payload-type", "")):
        media_type = re.split(r"[;,\s]", stated.lower())[0]
        if media_type in _HTML_TYPES or media_type == "text/plain":
            return media_type
        if media_type not in _VAGUE_TYPES:
            raise Skip(f"not HTML or text: {_printable(media_type)[:60]}")
    return ""


def _document(warc: dict[str, str], body: bytes, media_type: str, charset: str | None) -> Document:
    name = _printable(warc.get("warc-trec-id") or warc.get("warc-record-id") or digest(body))
    url = page_url(_printable(warc.get("warc-target-uri", "").strip("<>")))
    if media_type in _HTML_TYPES or _LOOKS_LIKE_HTML.match(body[:2048]):
        return html_document(name, body, encoding=charset, url=url)
    if not media_type:
        raise Skip("not HTML or text: no content type")
    return Document("text", name, _text(body, charset), digest(body), url)


def _text(body: bytes, charset: str | None) -> str:
    if charset and _WINDOWS_1252.fullmatch(charset):
        charset = "windows-1252"
    try:
        return body.decode(charset).removeprefix("\ufeff") if charset else decode(body)
    except (LookupError, UnicodeError):
        return decode(body)


def _printable(header: str) -> str:
    return _INVALID_BYTE.sub(lambda match: quote(match[0], errors="surrogateescape"), header)


def _date(stated: str, served: str) -> str:
    """When the page was crawled, in UTC: the record's date, else the server's."""
    if re.fullmatch(r"\d{4}(-\d\d){0,2}", stated):
        return stated
    try:
        if clueweb := _CLUEWEB_DATE.fullmatch(stated):
            moment = datetime.strptime(clueweb.expand(r"\1-\2\3"), "%Y-%jT%H:%M:%S%z")
        else:
            moment = datetime.fromisoformat(stated)
    except ValueError:
        try:
            moment = parsedate_to_datetime(served)
        except (ValueError, OverflowError):
            return ""
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
