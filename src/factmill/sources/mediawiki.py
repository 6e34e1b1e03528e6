"""MediaWiki XML dumps of a Wikibase, in which the text of a page is an entity's JSON."""

import re
from collections.abc import Iterable, Iterator
from typing import IO

from factmill.model.context import Context
from factmill.model.document import Document
from factmill.model.errors import CutOff, FactmillError, Reject, Skip
from factmill.sources.format import MAX_RECORD_BYTES, TOO_LARGE, Format, Origin, RawRecord
from factmill.sources.wikidata import entity_document, read_entities

_MODELS = ("wikibase-item", "wikibase-property", "wikibase-lexeme")
_PROLOGUE = rb"(?:\xef\xbb\xbf)?(?:\s|<\?[^>]*>|<!--(?>.*?-->))*+"
_ROOT = re.compile(_PROLOGUE + rb"<mediawiki[\s>]", re.S)
_DOCTYPE = re.compile(_PROLOGUE + rb"<!DOCTYPE\s+(?:mediawiki|.*?\]\s*>\s*<mediawiki)", re.S)
# A dump of Wikidata starts with wikitext pages, so its list of namespaces has to be enough.
_WIKIBASE = re.compile(rb"<model>wikibase-(?:item|property|lexeme)<|>(?:Property|Lexeme)</namespace>")
_END = re.compile(rb"</(revision|page)>")
_REVISION_ID = re.compile(rb"<id>\s*(\d{1,18})\s*</id>")
_CHUNK = 1 << 20


class MediaWikiXmlFormat(Format):
    name = "MediaWiki XML"
    unit = "page"
    delimiter = b"</page>"

    def matches(self, name: str, head: bytes) -> bool:
        root = _ROOT.match(head)
        if _DOCTYPE.match(head):
            raise FactmillError(
                "XML with a DOCTYPE or entity declarations is refused: MediaWiki writes none, so remove them"
            )
        if root and not _WIKIBASE.search(head):
            raise FactmillError(
                "this dump holds wikitext, and rendered HTML is needed: get the pages with `factmill fetch`, "
                "or use a Wikimedia Enterprise HTML dump"
            )
        return root is not None

    def records(self, stream: IO[bytes], origin: Origin) -> Iterator[RawRecord]:
        """Each page with its newest revision only, so that a history of any length fits in memory."""
        page = _Page()
        for closed, data in _pieces(stream):
            if closed == b"revision":
                page.add(data)
            elif closed == b"page":
                yield page.record()
                page = _Page()
            elif closed == b"":
                page.too_large = True
            elif page.header or (data and b"</mediawiki>" not in data):
                raise CutOff("the XML ends before </mediawiki>")

    def documents(self, record: RawRecord, origin: Origin, context: Context) -> Iterable[Document]:
        from xml.etree.ElementTree import ParseError, fromstring

        # A record starts at <page>, where XML allows no declarations, so no entity can be expanded.
        try:
            page = fromstring(record.data)
        except ParseError as error:
            raise Reject(f"not well-formed XML: {str(error).partition(':')[0]}") from None
        model = page.findtext("revision/model")
        if model not in _MODELS:
            raise Skip(f"{model or 'empty'} page, not an entity")
        text = page.findtext("revision/text")
        if not text:
            raise Skip("the revision's text is deleted or left out")
        revision, ns = _number(page.findtext("revision/id")), _number(page.findtext("ns"))
        date = page.findtext("revision/timestamp", "")
        return [entity_document(e, mark, revision, date, ns) for e, mark in read_entities(text.encode())]


class _Page:
    """The page that is being framed."""

    def __init__(self) -> None:
        self.header = b""
        self.revision = b""
        self.newest = -1
        self.too_large = False

    def add(self, data: bytes) -> None:
        before, tag, rest = data.partition(b"<revision>")
        self.header = self.header or before[max(before.rfind(b"<page>"), 0) :]
        found = _REVISION_ID.search(rest)
        number = int(found[1]) if found else 0
        if number >= self.newest:
            self.newest, self.revision = number, tag + rest

    def record(self) -> RawRecord:
        if self.too_large:
            return RawRecord(b"", error=TOO_LARGE)
        # The parser handles each reference by itself, and JSON is mostly quotes.
        return RawRecord((self.header or b"<page>") + self.revision.replace(b"&quot;", b'"') + b"</page>")


def _pieces(stream: IO[bytes]) -> Iterator[tuple[bytes | None, bytes]]:
    """The stream cut after each revision and page, with the name of the element that ends there.

    The name is empty where too long a piece was dropped, and None for what follows the last cut.
    """
    pending = bytearray()
    while chunk := stream.read1(_CHUNK):  # type: ignore[attr-defined]
        searched = max(len(pending) - len(b"</revision>"), 0)
        pending += chunk
        ends = [(bytes(end[1]), end.end()) for end in _END.finditer(pending, searched)]
        start = 0
        for name, end in ends:
            yield name, bytes(pending[start:end])
            start = end
        del pending[:start]
        if len(pending) > MAX_RECORD_BYTES:
            del pending[: -len(b"</revision>")]
            yield b"", b""
    yield None, bytes(pending)


def _number(text: str | None) -> int | None:
    return int(text) if text and text.strip().isdecimal() else None
