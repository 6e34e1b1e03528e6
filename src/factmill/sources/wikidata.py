"""Wikidata's JSON: dumps, JSON lines of entities, and API replies."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any

import msgspec
from msgspec import Raw

from factmill.model.context import Context
from factmill.model.document import Document, digest
from factmill.model.errors import Reject, Skip
from factmill.sources.format import Format, Origin, RawRecord, json_lines, whole
from factmill.store.text import decode
from factmill.wikibase.entities import (
    Item,
    Lexeme,
    Property,
    Redirect,
    WikibaseEntity,
    decode_entity,
    decode_whole,
)
from factmill.wikibase.legacy import modernise

EntityDecoder = Callable[[bytes], WikibaseEntity]

_PAGE = "https://www.wikidata.org/wiki/"
_NAMESPACES = {"P": ("Property:", 120), "L": ("Lexeme:", 146)}
_KINDS = {Item: "item", Property: "property", Lexeme: "lexeme", Redirect: "redirect"}
_DATE = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", re.A)
_BOM = b"\xef\xbb\xbf"
_UTF16_BOMS = (b"\xff\xfe", b"\xfe\xff")
_SURE_SIGN = re.compile(
    rb'"mainsnak"\s*:|"entities"\s*:\s*\{\s*"(?:[QPL]\d+|-1)"\s*:\s*\{|"site"\s*:\s*"\w+wiki"\s*,\s*"title"'
    rb'|"(?:labels|descriptions|aliases|lemmas)"\s*:\s*\{\s*"[\w-]+"\s*:[\s\[]*\{\s*"(?:language|value)"'
)
_TYPE = re.compile(rb'"type"\s*:\s*"(?:item|property|lexeme)"')
_ID = re.compile(rb'"id"\s*:\s*"[QPL]\d+"')
_PAGE_KEY = re.compile(rb'"(?:html|text)"\s*:')
_LONGEST_INDENTED_LINE = 8192


class WikidataJsonFormat(Format):
    """One entity or API reply a line, with or without the brackets and commas of a dump."""

    name = "Wikidata JSON"
    unit = "line"
    delimiter = b"\n"

    def matches(self, name: str, head: bytes) -> bool:
        return _holds_entities(head) and _is_line_by_line(head)

    def records(self, stream: IO[bytes], origin: Origin) -> Iterator[RawRecord]:
        return json_lines(stream, _is_filler)

    def documents(self, record: RawRecord, origin: Origin, context: Context) -> Iterable[Document]:
        return _documents(_unwrapped(record.data))


class WholeEntitiesFormat(WikidataJsonFormat):
    """The same documents, sooner for a reader that leaves no term or statement unread."""

    def documents(self, record: RawRecord, origin: Origin, context: Context) -> Iterable[Document]:
        return _documents(_unwrapped(record.data), decode_whole)


class WikidataIndentedFormat(Format):
    """An entity, a list of entities or an API reply that spreads over many lines, or is in UTF-16."""

    name = "indented Wikidata JSON"
    unit = ""

    def matches(self, name: str, head: bytes) -> bool:
        if head.startswith(_UTF16_BOMS):
            return _holds_entities(decode(head).encode())
        return _holds_entities(head) and not _is_line_by_line(head)

    def records(self, stream: IO[bytes], origin: Origin) -> Iterator[RawRecord]:
        return whole(stream)

    def documents(self, record: RawRecord, origin: Origin, context: Context) -> Iterable[Document]:
        data = decode(record.data).encode().strip()
        if not _is_line_by_line(data[: 1 << 16]):
            return _documents(data)
        entities = (_unwrapped(line) for line in data.split(b"\n") if not _is_filler(line))
        return [document for entity in entities for document in _documents(entity)]


def _holds_entities(head: bytes) -> bool:
    if not head.removeprefix(_BOM).lstrip().startswith((b"[", b"{")):
        return False
    bare_entity = _TYPE.search(head) and _ID.search(head) and not _PAGE_KEY.search(head)
    return bool(bare_entity or _SURE_SIGN.search(head))


def _is_line_by_line(head: bytes) -> bool:
    filled = [line for line in head.removeprefix(_BOM).split(b"\n") if not _is_filler(line)]
    return len(filled) < 2 or len(filled[-1]) > _LONGEST_INDENTED_LINE or any(map(_is_whole, filled))


def _is_whole(line: bytes) -> bool:
    try:
        return bool(_documents(_unwrapped(line)))
    except (Reject, Skip):
        return False


def _is_filler(line: bytes) -> bool:
    return len(line) < 80 and not line.strip(b"[], \t\r\n")


def _unwrapped(line: bytes) -> bytes:
    """A line's JSON, without the punctuation of the array that the line is part of."""
    data = line.strip(b", \t\r\n")
    return data if data.startswith(b"[") and data.endswith(b"]") else data.strip(b"[]")


def _documents(data: bytes, decoder: EntityDecoder = decode_entity) -> list[Document]:
    entities = read_entities(data, decoder)
    if not entities:
        raise Skip("no entity in the reply")
    return [entity_document(entity, mark) for entity, mark in entities]


def read_entities(
    data: bytes, decoder: EntityDecoder = decode_entity
) -> list[tuple[WikibaseEntity | Redirect, str]]:
    """The entities in one JSON text of any known shape, each with the digest of its own text."""
    try:
        return list(_entities(data, decoder))
    except (msgspec.ValidationError, LookupError, TypeError, AttributeError) as error:
        raise Reject(f"not a Wikibase entity: {error}") from None
    except (ValueError, msgspec.DecodeError) as error:
        raise Reject(f"not valid JSON: {error}") from None


def _entities(
    data: bytes, decoder: EntityDecoder = decode_entity
) -> Iterator[tuple[WikibaseEntity | Redirect, str]]:
    try:
        entity = decoder(data)
    except msgspec.ValidationError as error:
        yield from _other_shapes(data, error)
        return
    yield entity, digest(data)
    if former := entity.redirects.get("from"):
        yield Redirect(former, entity.id), digest(former, entity.id)


def _other_shapes(
    data: bytes, error: msgspec.ValidationError
) -> Iterator[tuple[WikibaseEntity | Redirect, str]]:
    top: Any = msgspec.json.decode(data, type=dict[str, Raw] | list[Raw])
    if isinstance(top, list) or "entities" in top:
        members = top if isinstance(top, list) else _members(top["entities"])
        for member in members:
            yield from _entities(bytes(member))
    elif "redirect" in top:
        yield msgspec.json.decode(data, type=Redirect), digest(data)
    elif "entity" in top:
        yield decode_entity(msgspec.json.encode(modernise(msgspec.json.decode(data)))), digest(data)
    elif "missing" not in top:
        raise error


def _members(entities: Raw) -> Iterable[Raw]:
    members: dict[str, Raw] | list[Raw] = msgspec.json.decode(entities, type=dict[str, Raw] | list[Raw])
    return members.values() if isinstance(members, dict) else members


def entity_document(
    entity: WikibaseEntity | Redirect,
    mark: str,
    revision: int | None = None,
    date: str = "",
    ns: int | None = None,
) -> Document:
    """An entity as a document. XML dumps state the revision, date and namespace outside the entity."""
    if isinstance(entity, WikibaseEntity) and revision is None:
        revision, date, ns = entity.lastrevid, entity.modified, entity.ns
    prefix, usual_ns = _NAMESPACES.get(entity.id[0], ("", 0))
    url = _PAGE + prefix + entity.id
    return Document(
        _KINDS[type(entity)],
        entity.id,
        entity,
        mark,
        url=url,
        revision=revision,
        date=date if _DATE.fullmatch(date) else "",
        identity=entity.iri,
        graph="" if revision is None else f"{url}?oldid={revision}&ns={usual_ns if ns is None else ns}",
    )
