"""Lists under headings: which relation joins the items to the page's subject, in either direction."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from factmill.kb.interface import KnowledgeBase
from factmill.kb.known import Known, known_facts
from factmill.linking.resolve import Query, resolver
from factmill.matching.claims import Said
from factmill.matching.field_values import read_values
from factmill.matching.group import Group
from factmill.matching.mapping import FieldMapping
from factmill.matching.meaning import FieldEvidence, field_evidence
from factmill.matching.profiles import ClassProfile, class_profile
from factmill.matching.rivalry import Meaning
from factmill.matching.statements import RowSubject, field_mapping, statements
from factmill.pages.records import Field, Record, Value
from factmill.pages.tables.table import Link

_LEAST_MEMBERS = 2
"""One item that the KB joins to the subject may be there for any reason."""
_DOUBT_IF_NAMED, _DOUBT_IF_FULLER = 0.1, 0.25
"""How much an item that the KB lacks counts against a list whose heading names the property, or that has
all the KB's values. Otherwise it counts in full."""
_WITNESSES = 6
_SEVERAL = 0.8
_UNTYPED = 0.8

PageList = tuple[str, Field]
"""A page's subject, and one of its lists."""


class Items(NamedTuple):
    """A group with a record for each item."""

    group: Group
    subjects: dict[int, RowSubject]
    sources: list[Value]


def as_values(kb: KnowledgeBase, lists: Sequence[PageList], lang: str) -> Items:
    """Each item is a value of its page's subject."""
    items = [(iri, field, value) for iri, field in lists for value in field.values]
    facts = known_facts(kb, {iri for iri, _ in lists})
    records = [Record([Field(field.column, field.path, [value])], value.locator) for _, field, value in items]
    subjects = {row: RowSubject(iri, 1.0, facts.get(iri, {})) for row, (iri, _, _) in enumerate(items)}
    return Items(Group(kb, records, lang), subjects, [value for _, _, value in items])


def as_subjects(kb: KnowledgeBase, lists: Sequence[PageList], lang: str) -> Items:
    """Each item is an entity that has its page's subject as a value."""
    items = [(iri, field, value) for iri, field in lists for value in field.values]
    labels = kb.display_names({iri for iri, _ in lists})
    found = resolver(kb).resolve(
        Query(value.text, next(iter(value.links), None), (), [iri]) for iri, _, value in items
    )
    facts = known_facts(kb, {one.iri for one in found if one})
    records = [
        Record(
            [
                Field(
                    field.column,
                    field.path,
                    [Value(labels[iri], value.locator, (Link(labels[iri], iri),), value.shown)],
                )
            ],
            value.locator,
        )
        for iri, field, value in items
    ]
    subjects = {
        row: RowSubject(one.iri, one.score, facts.get(one.iri, {}))
        for row, one in enumerate(found)
        if one and one.iri != items[row][0]
    }
    return Items(Group(kb, records, lang), subjects, [value for _, _, value in items])


def forward_evidence(
    kb: KnowledgeBase, pages: Sequence[tuple[str, Record]], profile: ClassProfile, lang: str
) -> FieldEvidence:
    """Each known value of a page's subject is a row, since each that a list has is a witness of its own."""
    facts, entities = known_facts(kb, {iri for iri, _ in pages}), kb.entities(iri for iri, _ in pages)
    records, subjects, rows = list[Record](), {}, {}
    for iri, record in pages:
        own = facts.get(iri, {})
        labels = kb.labels(value for known in own.values() for value in known.entities)
        for number in range(min(max([1, *(len(known.facts) for known in own.values())]), _WITNESSES)):
            if iri in entities:
                subjects[len(records)] = entities[iri]
                rows[len(records)] = {
                    p: Known([k.facts[number]], labels) for p, k in own.items() if number < len(k.facts)
                }
            records.append(record)
    return FieldEvidence(Group(kb, records, lang).fields(), subjects, rows, profile).compare_all()


def inverse_evidence(
    kb: KnowledgeBase, lists: Sequence[PageList], lang: str
) -> tuple[Items, FieldEvidence] | None:
    """For the lists under one heading. None if the KB knows no item to point to its page's subject."""
    pointing = kb.backlinks({iri for iri, _ in lists})
    if not pointing:
        return None
    items, owners = as_subjects(kb, lists, lang), [iri for iri, field in lists for _ in field.values]
    entities = kb.entities(subject.iri for subject in items.subjects.values())
    if not any(owners[row] in entities[subject.iri].links for row, subject in items.subjects.items()):
        return None
    return items, field_evidence(
        kb, items.group.fields(), {row: one.iri for row, one in items.subjects.items()}
    )


def inverse_mapping(items: Items, meaning: Meaning, profile: ClassProfile) -> FieldMapping | None:
    if not meaning.info.takes_entities or meaning.tally.exact < _LEAST_MEMBERS:
        return None
    return replace(field_mapping(items.group, meaning, profile, items.subjects), inverse=True, short_forms={})


def _may_be_listed(meaning: Meaning) -> bool:
    """Headings are vaguer than labels, so with no known member the items must be like the usual values."""
    info = meaning.info
    if not info.facts:
        return True
    if meaning.tally.exact:
        return info.single_share < 1 or meaning.label.score == 1
    return (
        bool(info.object_types) and info.single_share < _SEVERAL and meaning.features.get("unlike", 1) < 0.5
    )


def forward_mapping(items: Items, meaning: Meaning, profile: ClassProfile) -> FieldMapping | None:
    """A list is often fuller than the KB, so the items that it lacks count only partly against it."""
    cells, iri = items.group.columns.get(meaning.cells.column), meaning.info.iri
    if cells is None or meaning.comparison.typed or not _may_be_listed(meaning):
        return None
    mapping = FieldMapping(cells.column, iri, round(meaning.probability, 3))
    known = {row: one.facts[iri] for row, one in items.subjects.items() if iri in one.facts}
    listed = {
        (items.subjects[read.row].iri, read.term.object)
        for read in read_values(
            cells, mapping, profile, {row: items.subjects[row].iri for row in known}, items.group.records
        )
        if not (read.name and read.term.datatype)
    }
    stated = {(fact.subject, fact.object) for own in known.values() for fact in own.facts}
    confirmed = len(listed & stated)
    is_fuller = confirmed >= max(_LEAST_MEMBERS, 0.8 * len(stated))
    doubt = _DOUBT_IF_NAMED if meaning.label.of_name == 1 else _DOUBT_IF_FULLER if is_fuller else 1.0
    return replace(mapping, first=(confirmed, confirmed + round(doubt * len(listed - stated))))


def list_claims(
    kb: KnowledgeBase,
    lists: Record,
    mappings: Sequence[FieldMapping],
    subject: RowSubject,
    class_iri: str,
    lang: str,
) -> Iterator[Said]:
    for mapping in mappings:
        if (field := lists.field(mapping.field)) is None:
            continue
        field = _without_inner_lists(field, lists, [m for m in mappings if m.property != mapping.property])
        items = (as_subjects if mapping.inverse else as_values)(kb, [(subject.iri, field)], lang)
        subjects = _having(kb, items.subjects, mapping.property) if mapping.inverse else items.subjects
        doubted = {
            row: one._replace(probability=one.probability * subject.probability)
            for row, one in subjects.items()
        }
        for stated in statements(
            items.group, [mapping], class_profile(kb, class_iri), doubted, one_by_one=True
        ):
            yield Said(stated.read.row, mapping.field, stated.claim())


def _without_inner_lists(field: Field, lists: Record, others: Sequence[FieldMapping]) -> Field:
    """An item under "Members / Former members" counts only for the latter, if that means something else."""
    read = (lists.field(mapping.field) for mapping in others)
    inner = {v.locator for one in read if one and len(one.values) < len(field.values) for v in one.values}
    return Field(
        field.column, field.path, [v for v in field.values if v.locator not in inner] or field.values
    )


def _having(kb: KnowledgeBase, subjects: Mapping[int, RowSubject], property: str) -> dict[int, RowSubject]:
    """The items of a class that has the property: a list of albums may name a film too."""
    info, entities = (
        kb.properties([property]).get(property),
        kb.entities(one.iri for one in subjects.values()),
    )
    kept = {}
    for row, one in subjects.items():
        if not (types := entities[one.iri].types):
            kept[row] = one._replace(probability=one.probability * _UNTYPED)
        elif info is None or any(class_profile(kb, iri).has(info) for iri in types):
            kept[row] = one
    return kept
