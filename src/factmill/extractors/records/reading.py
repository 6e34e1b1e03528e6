"""One page's records as claims, under what was learned of its site."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from factmill.extractors.records.file import KEY_VALUE, LIST, MARKUP, SiteLesson
from factmill.extractors.records.lists import list_claims
from factmill.extractors.records.page_records import NAME, page_records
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

RECORDS = "records"
_JOINED_FROM = 0.7
"""A markup item that is less surely an entity keeps an IRI of its own."""
_CLASS_FROM = 0.4
_EXCERPT_LENGTH = 500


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
        self._subject: RowSubject | None = None
        self._joined: dict[str, str] = {}
        self._said: set[tuple[str, str]] = set()

    def claims(self) -> Iterator[Claim]:
        """Markup that has no counterpart in the KB follows in its own terms."""
        found = page_records(self._document)
        if found.left_out:
            self._context.count("records.left out of huge pages", found.left_out)
        if found.fields:
            yield from self._about_page(found.fields, found.lists)
        for block in found.blocks:
            yield from self._named_records(block)
        yield from markup_claims(self._document, self._context, self._base, self._joined, self._said)

    def _mapping(self, kind: str, *, class_iri: str | None = None, shape: str = "") -> GroupMapping | None:
        groups = [group for group in self._site.groups if group.kind == kind and group.shape == shape]
        exact = (group for group in groups if class_iri is None or group.class_iri == class_iri)
        return next(exact, None)

    def _group(self, records: list[Record]) -> Group:
        return Group(self._kb, records, self._document.lang, url=self._document.url)

    def _about_page(self, fields: Record, lists: Record | None) -> Iterator[Claim]:
        group = self._group([fields])
        class_iri, self._subject = self._page_subject(group)
        if self._subject is None:
            return
        self._context.count(
            "records.pages on new entities" if self._subject.name else "records.pages on known entities"
        )
        mapping = self._mapping(KEY_VALUE, class_iri=class_iri) or GroupMapping(class_iri=class_iri)
        said = group_claims(
            group, replace(mapping, names=NAME), {0: self._subject}, self._adopted, self._context
        )
        yield from (self._finished(KEY_VALUE, group, one) for one in said)
        if lists and (mapping_of_lists := self._mapping(LIST, class_iri=class_iri)):
            said = list_claims(
                self._kb, lists, mapping_of_lists.fields, self._subject, class_iri, self._document.lang
            )
            yield from (self._finished(LIST, None, one) for one in said)

    def _page_subject(self, group: Group) -> tuple[str, RowSubject | None]:
        """Its class and itself. A name must stand up to the page's fields, which may show a new entity."""
        kb, record = self._kb, group.records[0]
        entity = subject_of(self._document, kb)
        iri = entity.iri if entity else self._site.subjects.get(record.link, "")
        class_iri, likelihood = likeliest_class(record, self._site.templates)
        class_iri, likelihood = (
            (own, 1.0) if iri and (own := main_class(kb, iri)) else (class_iri * (not entity), likelihood)
        )
        mapping = self._mapping(KEY_VALUE, class_iri=class_iri)
        if iri and not (entity and entity.by_name and mapping and class_iri):
            return class_iri, RowSubject(
                iri, entity.probability if entity else 1.0, known_facts(kb, [iri]).get(iri, {})
            )
        if mapping is None or likelihood < _CLASS_FROM:
            return "", None
        subject = identify(group, replace(mapping, names=NAME, probability=likelihood), self._base).get(0)
        return class_iri, subject and subject._replace(probability=min(subject.probability, likelihood))

    def _named_records(self, block: Block) -> Iterator[Claim]:
        mapping = self._mapping(block.kind, shape=block.shape)
        group = self._group(block.records) if mapping else None
        subjects = identify(group, mapping, self._base) if group and mapping else {}
        if block.kind == MARKUP:
            subjects = self._join(block, subjects)
        if group is None or mapping is None:
            return
        self._context.count(f"records.{block.kind} records matched", len(subjects))
        for said in group_claims(group, mapping, subjects, self._adopted, self._context):
            if block.kind == MARKUP:
                self._said.add((block.records[said.row].locator, said.column))
            yield self._finished(block.kind, group, said)

    def _join(self, block: Block, subjects: Mapping[int, RowSubject]) -> dict[int, RowSubject]:
        """The page's main item is the page's subject, however that was found."""
        sure = {row: one for row, one in subjects.items() if one.probability >= _JOINED_FROM}
        item, own = main_item(self._document), self._subject
        for row, record in enumerate(block.records):
            if (
                record is item
                and own
                and own.probability >= _JOINED_FROM
                and (row in sure and sure[row].name)
            ):
                sure[row] = own
            if row in sure:
                self._joined[record.locator] = sure[row].iri
                self._said.add((record.locator, record.name))
        return sure

    def _finished(self, kind: str, group: Group | None, said: Said) -> Claim:
        claim = said.claim
        label = " / ".join(group.columns[said.column].path) if group else said.column
        content = {
            "kind": "node",
            "before": label and f"{label}: ",
            "text": claim.found[:_EXCERPT_LENGTH],
            "after": "",
        }
        claim.dataset, claim.rule = RECORDS, f"{kind} ({label or said.column})"
        claim.excerpt = self._context.excerpt(f"records/{digest(label, claim.found)[:12]}", content)
        return claim
