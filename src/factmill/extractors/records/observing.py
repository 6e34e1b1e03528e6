"""What learning keeps of each page, and the bounded sample of it that each site is learned from."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from factmill.extractors.records.file import LISTING, MARKUP
from factmill.extractors.records.page_records import named_blocks, page_records
from factmill.kb.interface import KnowledgeBase
from factmill.matching.group import Group
from factmill.matching.identifiers import keyed_rows
from factmill.matching.profiles import main_class
from factmill.matching.subject import name_of, subject_of
from factmill.matching.vocabulary import can_grow
from factmill.model.document import Document, digest
from factmill.model.values import variants
from factmill.pages.records import Record, Value

PAGES_KEPT = 300
"""For each site and class, and for each shape of a site's listings and markup."""
_RECORDS_KEPT = 200
_ITEMS_KEPT = 100
_LONGEST_TEXT = 1000


class Observation(Struct, array_like=True):
    site: str
    lang: str
    url: str
    kind: str
    """Empty for a page's own fields and lists; else that of a block."""
    shape: str
    """That of a block, or the class of the page's subject."""
    records: list[Record]
    """A block's. Of a page, its fields and then its lists, if it has any."""
    subject: str = ""
    is_promising: bool = True
    """The KB has the subject, or a name or an identifier of the block's."""


def observations(document: Document, kb: KnowledgeBase) -> Iterator[Observation]:
    where = document.source, document.lang, document.url
    # Markup is written in its own terms too, so it is worth joining to a KB that has nothing to fill.
    if can_grow(kb) and (found := page_records(document)).fields:
        yield from _of_page(found.fields, found.lists, document, kb)
    for kind in (LISTING, MARKUP) if can_grow(kb) else (MARKUP,):
        for block, _ in named_blocks(document, kind):
            records = block.records[:: len(block.records) // _RECORDS_KEPT + 1]
            slim, is_promising = [_slim(record) for record in records], _has_known(kb, records, document.lang)
            yield Observation(*where, block.kind, block.shape, slim, is_promising=is_promising)


def _of_page(
    fields: Record, lists: Record | None, document: Document, kb: KnowledgeBase
) -> Iterator[Observation]:
    if len(fields.fields) == 1 and not lists:
        return
    where = document.source, document.lang, document.url
    records = [_slim(record) for record in (fields, lists) if record]
    if subject := subject_of(document, kb):
        yield Observation(*where, "", main_class(kb, subject.iri), records, subject.iri)
    elif fields.link and not fields.fields[0].links:
        # A listing may link to it under another name. An article's address says all there is to say.
        yield Observation(*where, "", "", records, is_promising=False)


def _has_known(kb: KnowledgeBase, records: list[Record], lang: str) -> bool:
    names = kb.lookup(key for record in records for key in variants(name_of(record)[:_LONGEST_TEXT]))
    return any(name.candidates for name in names.values()) or bool(keyed_rows(Group(kb, records, lang)))


def _slim(record: Record) -> Record:
    fields = [
        replace(
            one,
            values=[
                Value(v.text[:_LONGEST_TEXT], "", v.links[:_ITEMS_KEPT]) for v in one.values[:_ITEMS_KEPT]
            ],
        )
        for one in record.fields
    ]
    return replace(record, fields=fields, locator="")


@dataclass
class SiteSample:
    """The same whatever the order of the pages: those with the smallest digests stay."""

    _kept: dict[tuple[str, str, bool], list[tuple[int, bytes]]] = field(default_factory=dict)

    def add(self, seen: Observation) -> None:
        packed = msgspec.msgpack.encode(seen)
        heap = self._kept.setdefault((seen.kind, seen.shape, bool(seen.subject)), [])
        entry = -int(digest(packed), 16), packed
        (heapq.heappush if len(heap) < PAGES_KEPT else heapq.heappushpop)(heap, entry)

    def _entries(self) -> list[tuple[int, bytes]]:
        return sorted({entry for heap in self._kept.values() for entry in heap})

    def mark(self) -> str:
        return digest(*(str(rank) for rank, _ in self._entries()))[:16]

    def pages(self) -> list[Observation]:
        return [msgspec.msgpack.decode(packed, type=Observation) for _, packed in self._entries()]


def promising_sites(items: Iterable[Any]) -> set[str]:
    """From observations as plain lists."""
    return {item[0] for item in items if item[-1]}


def site_samples(items: Iterable[Any], sites: set[str]) -> dict[str, SiteSample]:
    samples: dict[str, SiteSample] = {}
    for item in items:
        if item[0] in sites:
            samples.setdefault(item[0], SiteSample()).add(msgspec.convert(item, Observation))
    return samples
