"""The entity that a page is about."""

from functools import partial
from typing import NamedTuple

from factmill.kb.interface import KnowledgeBase
from factmill.linking.resolve import Query, resolver
from factmill.matching.identifiers import holders
from factmill.model.document import Document
from factmill.model.iri import dbpedia_iri
from factmill.model.values import name_key, variants
from factmill.model.values.keys import WHOLE
from factmill.pages.blocks import find_blocks
from factmill.pages.records import Record
from factmill.pages.subject import Subject, page_subject
from factmill.pages.tables.table import Link

_NAMES_TRIED = 4
_BY_NAME = 0.95
"""The most that a name alone can give: a page may be about a namesake that the KB lacks."""


class PageEntity(NamedTuple):
    iri: str
    probability: float
    by_name: bool = False
    """Only a name leads to it, and no address or identifier."""


class _Found(NamedTuple):
    entity: PageEntity | None


def subject_of(document: Document, kb: KnowledgeBase) -> PageEntity | None:
    """None for a list, search results, a disambiguation page, or a subject that the KB lacks."""
    return document.carried(f"{__name__} {kb.fingerprint}", _Found, partial(_subject_of, kb)).entity


def is_index(document: Document) -> bool:
    """Whether the page has no one subject."""
    clues = page_subject(document)
    if clues.is_index or clues.wiki or document.kind != "html":
        return clues.is_index
    # A page on a lake may well consist of little but a list under the heading "Inflows".
    return any(block.main and not block.section for block in find_blocks(document, "listing"))


def _subject_of(kb: KnowledgeBase, document: Document) -> _Found:
    # Telling a list from a page on one thing costs most, so that comes last.
    found = None if page_subject(document).is_index else _named_entity(kb, document)
    return _Found(None if found is None or is_index(document) else found)


def _named_entity(kb: KnowledgeBase, document: Document) -> PageEntity | None:
    clues, item = page_subject(document), main_item(document)
    addresses = [*clues.addresses, *([dbpedia_iri(clues.wiki[1], clues.wiki[0])] if clues.wiki else ())]
    if known := kb.resolve(addresses):
        return PageEntity(next(iter(known.values())), 1.0)
    if found := _by_identifier(kb, addresses, item):
        return PageEntity(found, 1.0)
    return _by_name(kb, clues, item)


def main_item(document: Document) -> Record | None:
    """The markup item with the page's own address or name, or else its only named one."""
    clues = page_subject(document)
    items = [record for block in find_blocks(document, "markup") for record in block.records if record.name]
    keys = {name_key(name) for name in clues.names}
    own = (item for item in items if item.link in clues.addresses or name_key(name_of(item)) in keys)
    return next(own, items[0] if len(items) == 1 and not clues.wiki else None)


def name_of(record: Record) -> str:
    field = record.field(record.name)
    return field.values[0].text if field else ""


def _by_identifier(kb: KnowledgeBase, addresses: list[str], item: Record | None) -> str:
    """An item's other links lead to its author or its maker, so only `url` and `sameAs` count."""
    fields = [field for field in item.fields if len(field.path) == 1] if item else []
    links = [link.href for field in fields if field.label in ("url", "sameAs") for link in field.links]
    codes = [field.values[0].text for field in fields if not field.links]
    found = holders(kb, [*addresses, *links, *codes]) | set(kb.resolve(links).values())
    return found.pop() if len(found) == 1 else ""


def _by_name(kb: KnowledgeBase, clues: Subject, item: Record | None) -> PageEntity | None:
    link = Link(clues.wiki[1], "", clues.wiki[1], clues.wiki[0]) if clues.wiki else None
    names = [*clues.names[:_NAMES_TRIED], *([name_of(item)] if item else ())]
    # In a title, what follows a dash or a slash is seldom a qualifier: the page is about something else.
    whole = [
        name
        for name in names
        if name
        and (
            "," in name or "(" in name or kb.lookup(k for k, part in variants(name).items() if part == WHOLE)
        )
    ]
    found = next(filter(None, resolver(kb).resolve(Query(name, link) for name in whole)), None)
    return PageEntity(found.iri, _BY_NAME * found.score, by_name=True) if found else None
