"""One page's records as claims, under what was learned of its site."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from factmill.extractors.records.file import KEY_VALUE, LIST, LISTING, MARKUP, SiteLesson
from factmill.extractors.records.lists import list_claims
from factmill.extractors.records.page_records import NAME, named_blocks, page_records
from factmill.extractors.records.templates import likeliest_class
from factmill.kb.interface import KnowledgeBase
from factmill.kb.known import known_facts
from factmill.matching.claims import Said, group_claims
from factmill.matching.group import Group
from factmill.matching.mapping import GroupMapping
from factmill.matching.new_entities import identify
from factmill.matching.profiles import main_class
from factmill.matching.statements import RowSubject
from factmill.matching.subject import main_item, subject_of
from factmill.model.claim import Claim
from factmill.model.context import Context
from factmill.model.document import Document, digest
from factmill.pages.markup.claims import markup_claims
from factmill.pages.records import Block, Record
from factmill.pages.regions import reject_unread

RECORDS = "records"
_JOINED_FROM = 0.7
"""A markup item that is less surely an entity keeps an IRI of its own."""
_CLASS_FROM = 0.4
_EXCERPT_LENGTH = 500


class _About(NamedTuple):
    class_iri: str
    subject: RowSubject


class _Matched(NamedTuple):
    """A block whose records name their own subjects."""

    block: Block
    group: Group
    mapping: GroupMapping
    subjects: dict[int, RowSubject]


class PageReader:
    def __init__(
        self,
        kb: KnowledgeBase,
        base: str,
        adopted: Mapping[str, str],
        site: SiteLesson,
        document: Document,
        context: Context,
    ) -> None:
        self._kb, self._base, self._adopted, self._site = kb, base, adopted, site
        self._document, self._context = document, context
        self._joined: dict[str, str] = {}
        self._said: set[tuple[str, str]] = set()

    def claims(self) -> Iterator[Claim]:
        """Markup that has no counterpart in the KB follows in its own terms."""
        matched = list(self._matched_blocks())
        if self._site.groups or self._site.subjects or subject_of(self._document, self._kb):
            found = page_records(self._document)
            reject_unread(self._context, found.only_read)
            if found.fields and (about := self._about(group := self._group([found.fields]), matched)):
                yield from self._of_page(about, group, found.lists)
        for one in matched:
            yield from self._of_block(one)
        yield from markup_claims(self._document, self._context, self._base, self._joined, self._said)

    def _matched_blocks(self) -> Iterator[_Matched]:
        """Finding listings is slow, so a page is searched only for the kinds that its site is known for."""
        for kind in (LISTING, MARKUP):
            if any(one.kind == kind for one in self._site.groups):
                for block, only_read in named_blocks(self._document, kind):
                    reject_unread(self._context, only_read)
                    yield from filter(None, [self._match(block)])

    def _group(self, records: list[Record]) -> Group:
        return Group(self._kb, records, self._document.lang, url=self._document.url)

    def _mapping(self, kind: str, class_iri: str) -> GroupMapping | None:
        return next(
            (one for one in self._site.groups if (one.kind, one.class_iri) == (kind, class_iri)), None
        )

    def _match(self, block: Block) -> _Matched | None:
        mapping = next(
            (one for one in self._site.groups if (one.kind, one.shape) == (block.kind, block.shape)), None
        )
        if mapping is None:
            return None
        subjects = identify(group := self._group(block.records), mapping, self._base)
        if not block.main:
            subjects = {
                row: one
                for row, one in subjects.items()
                if not one.name or self._can_found(block, row, mapping)
            }
        least = _JOINED_FROM if block.kind == MARKUP else 0.0
        return _Matched(
            block, group, mapping, {row: one for row, one in subjects.items() if one.probability >= least}
        )

    def _can_found(self, block: Block, row: int, mapping: GroupMapping) -> bool:
        """Recommendations beside the content are of any kind, and show too little for a new entity."""
        record = block.records[row]
        says_more = any(record.field(one.field) for one in mapping.fields)
        return block.kind == MARKUP and (says_more or record is main_item(self._document))

    def _about(self, group: Group, matched: list[_Matched]) -> _About | None:
        """By its address or a listing's link to it, else by its main markup item, else by its name."""
        entity, record, item = (
            subject_of(self._document, self._kb),
            group.records[0],
            main_item(self._document),
        )
        places = [(one, row) for one in matched for row, own in enumerate(one.block.records) if own is item]
        linked = self._site.subjects.get(record.link)
        if iri := entity.iri if entity and not entity.by_name else linked and linked.entity:
            about = self._known(iri, 1.0)
            about = about._replace(class_iri=about.class_iri or (linked.class_iri if linked else ""))
            for one, row in places:
                one.subjects[row] = about.subject
            if item:
                self._joined[item.locator] = iri
                self._said.add((item.locator, item.name))
            return about
        for one, row in places:
            if subject := one.subjects.get(row):
                return _About(
                    main_class(self._kb, subject.iri) or one.mapping.class_iri, subject._replace(name=None)
                )
        if entity is None:
            return self._by_fields(group, *likeliest_class(record, self._site.templates))
        named = self._known(entity.iri, entity.probability)
        can_be_checked = named.class_iri and self._mapping(KEY_VALUE, named.class_iri)
        return self._by_fields(group, named.class_iri, 1.0) if can_be_checked else named

    def _known(self, iri: str, probability: float) -> _About:
        facts = known_facts(self._kb, [iri]).get(iri, {})
        return _About(main_class(self._kb, iri), RowSubject(iri, probability, facts))

    def _by_fields(self, group: Group, class_iri: str, likelihood: float) -> _About | None:
        """The entity of a class, known or new, whose name and values the page has."""
        mapping = self._mapping(KEY_VALUE, class_iri)
        if mapping is None or likelihood < _CLASS_FROM:
            return None
        subject = identify(group, replace(mapping, names=NAME, probability=likelihood), self._base).get(0)
        return subject and _About(
            class_iri, subject._replace(probability=min(subject.probability, likelihood))
        )

    def _of_page(self, about: _About, group: Group, lists: Record | None) -> Iterator[Claim]:
        class_iri, subject = about
        self._context.count(
            "records.pages on new entities" if subject.name else "records.pages with a subject"
        )
        mapping = self._mapping(KEY_VALUE, class_iri) or GroupMapping(class_iri=class_iri)
        said = group_claims(group, replace(mapping, names=NAME), {0: subject}, self._adopted, self._context)
        yield from (self._finished(KEY_VALUE, group, one) for one in said)
        if lists and (of_lists := self._mapping(LIST, class_iri)):
            said = list_claims(self._kb, lists, of_lists.fields, subject, class_iri, self._document.lang)
            yield from (self._finished(LIST, None, one) for one in said)

    def _of_block(self, matched: _Matched) -> Iterator[Claim]:
        block, group, mapping, subjects = matched
        self._context.count(f"records.{block.kind} records matched", len(subjects))
        if block.kind == MARKUP:
            self._joined |= {block.records[row].locator: one.iri for row, one in subjects.items()}
            self._said |= {(block.records[row].locator, mapping.names) for row in subjects}
        for said in group_claims(group, mapping, subjects, self._adopted, self._context):
            self._said.add((block.records[said.row].locator, said.column))
            yield self._finished(block.kind, group, said)

    def _finished(self, kind: str, group: Group | None, said: Said) -> Claim:
        claim = said.claim
        label = " / ".join(group.columns[said.column].path) if group else said.column
        text = claim.found[:_EXCERPT_LENGTH]
        content = {"kind": "node", "before": label and f"{label}: ", "text": text, "after": ""}
        claim.locator = f"xpath={claim.locator}" if claim.locator.startswith("/") else claim.locator
        claim.dataset, claim.rule = RECORDS, f"{kind} ({label or said.column})"
        claim.excerpt = self._context.excerpt(f"records/{digest(label, text)[:12]}", content)
        return claim
