"""JSON lines of documents: factmill's own, and Wikimedia Enterprise HTML dumps."""

import re
from collections.abc import Iterator
from typing import IO

import msgspec
from msgspec import Struct

from factmill.model.context import Context
from factmill.model.document import Document, digest
from factmill.model.errors import Reject, Skip
from factmill.model.iri import language_tag, page_url
from factmill.sources.format import Format, Origin, RawRecord, json_lines
from factmill.sources.html import html_document, utc_date

_HAS_CONTENT = re.compile(rb'\A(?:\xef\xbb\xbf)?\s*\{[^\n]*"(?:html|text|article_body)"\s*:')
# pandas writes 12.0 for 12 if any row of the column is empty.
_REVISION = re.compile(r"([0-9]{1,18})(?:\.0)?")


class _Line(Struct):
    id: str | int | None = None
    html: str | None = None
    text: str | None = None
    url: str | None = None
    title: str | int | None = None
    lang: str | None = None
    revision: int | float | str | None = None
    spans: list[tuple[int, int]] | None = None
    # Other tools use these names too, for anything, so their types are checked only where they are used.
    date: object = None
    indicators: object = None
    redirects: object = None
    article_body: object = None


class _Named(Struct):
    name: str = ""
    identifier: str = ""


class _Editor(Struct):
    edit_count: int | None = None


class _Version(Struct):
    identifier: int | None = None
    editor: _Editor | None = None


class _Body(Struct):
    html: str = ""


class _Article(Struct):
    article_body: _Body
    name: str = ""
    identifier: int | None = None
    url: str = ""
    date_modified: str = ""
    in_language: _Named | None = None
    version: _Version | None = None
    redirects: list[_Named] | None = None


_decode_line = msgspec.json.Decoder(_Line).decode


class JsonLinesFormat(Format):
    name = "JSON lines"
    unit = "line"
    delimiter = b"\n"

    def matches(self, name: str, head: bytes) -> bool:
        if name.endswith((".jsonl", ".ndjson")):
            return True
        return name.endswith(".json") and b'"@context"' not in head[:200] and bool(_HAS_CONTENT.match(head))

    def records(self, stream: IO[bytes], origin: Origin) -> Iterator[RawRecord]:
        return json_lines(stream)

    def documents(self, record: RawRecord, origin: Origin, context: Context) -> list[Document]:
        try:
            line = _decode_line(record.data)
            if line.article_body is not None:
                return [_article(msgspec.json.decode(record.data, type=_Article))]
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise Reject(f"not a document in UTF-8 JSON: {error}") from None
        return [_document(line, record.data)]


def _document(line: _Line, data: bytes) -> Document:
    id = str(line.id) if line.id is not None else page_url(line.url or "") or digest(data.strip())
    url, title, lang = line.url or "", str(line.title or ""), line.lang or ""
    number = _REVISION.fullmatch(str(line.revision or ""))
    revision = int(number[1]) if number else None
    date = utc_date(line.date) if isinstance(line.date, str) else ""
    if line.html and (line.spans is None or line.text is None):
        document = html_document(id, line.html, url=url, title=title, lang=lang, revision=revision, date=date)
    elif line.text is not None:
        document = Document(
            "text", id, line.text, digest(line.text), page_url(url), title, language_tag(lang)
        )
        document.revision, document.date, document.spans = revision, date, line.spans
        for start, end in line.spans or ():
            if not 0 <= start < min(end, len(line.text)):
                raise Reject(
                    f"the span [{start}, {end}] is not within the text's {len(line.text)} characters"
                )
    elif line.html is not None:
        raise Skip("empty document")
    else:
        raise Reject('it has neither "html" nor "text"')
    if isinstance(line.indicators, dict):
        document.indicators = {k: float(v) for k, v in line.indicators.items() if isinstance(v, int | float)}
    if isinstance(line.redirects, dict):
        document.redirects = {k: v for k, v in line.redirects.items() if isinstance(v, str)}
    return document


def _article(article: _Article) -> Document:
    if not article.article_body.html:
        raise Skip("article without HTML")
    version = article.version or _Version()
    document = html_document(
        str(article.identifier or article.name),
        article.article_body.html,
        url=article.url,
        title=article.name,
        lang=article.in_language.identifier if article.in_language else "",
        revision=version.identifier,
        date=article.date_modified,
    )
    if version.editor and version.editor.edit_count is not None:
        document.indicators["author_edits"] = version.editor.edit_count
    document.redirects = {redirect.name: article.name for redirect in article.redirects or ()}
    return document
