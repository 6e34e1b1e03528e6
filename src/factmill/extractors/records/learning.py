"""What the fields of each site's records mean, from the pages on entities that the KB has."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from factmill.extractors.records import lists
from factmill.extractors.records.file import KEY_VALUE, LIST, LISTING, MARKUP, LinkedPage, SiteLesson
from factmill.extractors.records.keeping import says_the_same
from factmill.extractors.records.observing import Observation, SiteSample
from factmill.extractors.records.page_records import NAME
from factmill.extractors.records.templates import page_template
from factmill.kb.interface import KnowledgeBase
from factmill.kb.known import known_facts
from factmill.kb.names import readable
from factmill.linking.resolve import resolver
from factmill.matching.choice import chosen
from factmill.matching.group import Group
from factmill.matching.identifiers import keyed_rows
from factmill.matching.interpretation import interpret
from factmill.matching.labels import stems
from factmill.matching.mapping import FieldMapping, GroupMapping
from factmill.matching.meaning import FieldEvidence, field_evidence
from factmill.matching.new_entities import identify, namesakes_among, row_keys
from factmill.matching.pooling import pooled, share_units
from factmill.matching.profiles import class_profile, main_class
from factmill.matching.rivalry import Meaning
from factmill.matching.statements import RowSubject, field_mapping
from factmill.model.iri import local_name
from factmill.pages.records import Record

T = TypeVar("T")

_MOST_RECORDS = 3000
_SURE = 0.7


class _Pending(NamedTuple):
    """A group whose fields have been compared, and which waits for the evidence of the others."""

    mapping: GroupMapping
    evidence: FieldEvidence
    field: Callable[[Meaning], FieldMapping | None]
    pool: str
    """Groups lend each other evidence within one of these."""


def learn_sites(
    kb: KnowledgeBase, base: str, samples: Mapping[str, SiteSample], earlier: Sequence[SiteLesson]
) -> list[SiteLesson]:
    """A site keeps its `earlier` lesson for as long as that holds, so that its pages are not read again."""
    kept = {site.name: site for site in earlier}
    sites, pending, learned = [], list[_Pending](), []
    for name, sample in sorted(samples.items()):
        if name in kept and kept[name].learned_from == sample.mark():
            sites.append(kept[name])
            continue
        site = SiteLesson(name, sample.mark())
        pending += _learn_site(kb, base, site, sample.pages())
        sites.append(site)
        learned.append(site)
    for waiting in _by(pending, lambda one: one.pool).values():
        share_units([one.evidence for one in waiting])
        pool = pooled(one.evidence for one in waiting)
        for one in waiting:
            one.mapping.fields += filter(None, map(one.field, chosen(one.evidence.meanings(pool))))
    for site in learned:
        site.groups = [group for group in site.groups if group.fields or group.names not in ("", NAME)]
    steady = (
        replace(old, learned_from=site.learned_from)
        if (old := kept.get(site.name)) and says_the_same(old, site)
        else site
        for site in sites
    )
    return [site for site in steady if site.groups or site.subjects]


def _by(items: Iterable[T], key: Callable[[T], str]) -> dict[str, list[T]]:
    found: dict[str, list[T]] = {}
    for item in items:
        found.setdefault(key(item), []).append(item)
    return dict(sorted(found.items()))


def _language(pages: Sequence[Observation]) -> str:
    return Counter(page.lang for page in pages).most_common(1)[0][0]


def _learn_site(
    kb: KnowledgeBase, base: str, site: SiteLesson, seen: list[Observation]
) -> Iterator[_Pending]:
    pages = [one for one in seen if not one.kind]
    for blocks in _by((one for one in seen if one.kind), lambda one: one.shape).values():
        if any(block.is_promising for block in blocks) and (found := _named_records(kb, blocks)):
            group, mapping = found
            site.groups.append(mapping)
            if mapping.kind == LISTING:
                _follow_links(site, group, mapping, pages, base)
    for class_iri, own in _by((page for page in pages if page.subject), lambda page: page.shape).items():
        if with_fields := [page for page in own if len(page.records[0].fields) > 1]:
            yield _key_values(kb, site, class_iri, with_fields)
        if with_lists := [page for page in own if len(page.records) > 1]:
            yield from _lists(kb, site, class_iri, with_lists)


def _named_records(kb: KnowledgeBase, blocks: list[Observation]) -> tuple[Group, GroupMapping] | None:
    """The listings or the markup items of one shape, matched like the rows of one table."""
    # A card that every page shows counts once.
    records = {
        (record.link, *(field.text for field in record.fields)): record
        for block in blocks
        for record in block.records
    }
    kind, shape = blocks[0].kind, blocks[0].shape
    title = readable(shape.partition(":")[2]) if kind == MARKUP else ""
    group = Group(kb, list(records.values())[:_MOST_RECORDS], _language(blocks), title, blocks[0].url)
    found = interpret(group)
    mapping = found.mapping() if found else _by_sure_items(group) if kind == MARKUP else None
    if mapping is None:
        return None
    mapping.kind, mapping.shape = kind, shape
    profile = class_profile(kb, mapping.class_iri)
    mapping.namesakes = tuple(
        namesakes_among(group.columns[mapping.names], row_keys(group, mapping), profile)
    )
    return group, mapping


def _by_sure_items(group: Group) -> GroupMapping | None:
    """Too few items are known to tell by their number, but an identifier, or a name and a type, is enough."""
    kb, names = group.kb, group.columns.get(group.name_column)
    if names is None:
        return None
    rows = list(names.texts)
    named = zip(rows, resolver(kb).resolve(names.texts[row] for row in rows), strict=True)
    sure = {row: one.iri for row, one in named if one and _has_type(kb, one.iri, group.records[row])}
    sure |= keyed_rows(group)
    if not sure:
        return None
    evidence = field_evidence(kb, [cells for cells in group.fields() if cells is not names], sure)
    subjects, share = _subjects(kb, sure), round(len(sure) / len(group.records), 2)
    fields = [field_mapping(group, one, evidence.profile, subjects) for one in chosen(evidence.meanings())]
    return GroupMapping(
        class_iri=evidence.profile.iri, names=names.column, probability=share, known=share, fields=fields
    )


def _has_type(kb: KnowledgeBase, iri: str, record: Record) -> bool:
    ours = {stems(label) for label in kb.display_names(kb.classes_of([iri])[iri]).values()}
    return any(stems(local_name(stated)) in ours - {stems("Thing")} for stated in record.types)


def _subjects(kb: KnowledgeBase, iris: Mapping[int, str]) -> dict[int, RowSubject]:
    facts = known_facts(kb, set(iris.values()))
    return {row: RowSubject(iri, 1.0, facts.get(iri, {})) for row, iri in iris.items()}


def _follow_links(
    site: SiteLesson, group: Group, mapping: GroupMapping, pages: list[Observation], base: str
) -> None:
    """A page that a card links to is about the card's entity, whatever it calls that."""
    open_pages = {page.records[0].link: page for page in pages if not page.subject}
    links = Counter(record.link for record in group.records)
    if open_pages.keys().isdisjoint(links):
        return
    leads: dict[str, set[str]] = {}
    subjects = {row: one for row, one in identify(group, mapping, base).items() if one.probability >= _SURE}
    for row, subject in subjects.items():
        leads.setdefault(group.records[row].link, set()).add(subject.iri)
    for link, page in sorted(open_pages.items()):
        if len(leads.get(link, ())) == 1:
            (iri,) = leads[link]
            page.shape, page.subject = main_class(group.kb, iri) or mapping.class_iri, iri
            site.subjects[link] = LinkedPage(iri, page.shape)


def _key_values(kb: KnowledgeBase, site: SiteLesson, class_iri: str, pages: list[Observation]) -> _Pending:
    group = Group(kb, [page.records[0] for page in pages], _language(pages), url=pages[0].url)
    iris = {row: page.subject for row, page in enumerate(pages)}
    evidence = field_evidence(
        kb, [cells for cells in group.fields() if cells.column != NAME], iris, class_iri
    )
    site.groups.append(mapping := GroupMapping(kind=KEY_VALUE, class_iri=class_iri, names=NAME))
    site.templates += filter(None, [page_template(class_iri, group.records)])
    subjects = _subjects(kb, iris)
    return _Pending(
        mapping,
        evidence,
        lambda meaning: field_mapping(group, meaning, evidence.profile, subjects),
        KEY_VALUE,
    )


def _lists(
    kb: KnowledgeBase, site: SiteLesson, class_iri: str, pages: list[Observation]
) -> Iterator[_Pending]:
    lang, profile = _language(pages), class_profile(kb, class_iri)
    headed = _by(
        ((page.subject, field) for page in pages for field in page.records[1].fields),
        lambda one: one[1].column,
    )
    site.groups.append(mapping := GroupMapping(kind=LIST, class_iri=class_iri))

    def forward(meaning: Meaning) -> FieldMapping | None:
        return lists.forward_mapping(
            lists.as_values(kb, headed[meaning.cells.column], lang), meaning, profile
        )

    own_lists = [(page.subject, page.records[1]) for page in pages]
    yield _Pending(mapping, lists.forward_evidence(kb, own_lists, profile, lang), forward, LIST)
    for own in headed.values():
        if found := lists.inverse_evidence(kb, own, lang):
            items, evidence = found
            yield _Pending(
                mapping, evidence, partial(lists.inverse_mapping, items, profile=evidence.profile), "inverse"
            )
