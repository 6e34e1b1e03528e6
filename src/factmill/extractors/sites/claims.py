"""From a page's record to claims: its subject, its values, and where each was found."""

from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from factmill.extractors.base import Environment
from factmill.extractors.sites import terms
from factmill.extractors.sites.nodes import collapse
from factmill.extractors.sites.reading import DOUBTED, PageReading, PageValue, RuleReading
from factmill.extractors.sites.subjects import page_entity
from factmill.extractors.sites.wrapper import Rule
from factmill.linking.resolve import Query
from factmill.matching.new_entities import entity_claims
from factmill.matching.statements import RowSubject
from factmill.model.claim import Claim
from factmill.model.context import Context
from factmill.model.document import Document, digest
from factmill.model.iri import expand, mint
from factmill.model.vocab import FM, OWL, RDF, RDF_TYPE, RDFS_LABEL, XSD_STRING
from factmill.pages.markup import resolve
from factmill.pages.tables.table import Link
from factmill.store.provenance import claim_description

DATASETS = ("values", "types", "keys", "flagged", "provenance")

_AROUND = 160


class ClaimWriter:
    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._kb = environment.kb

    def claims(self, record: PageReading, document: Document, context: Context) -> Iterator[Claim]:
        site = record.site
        if not record.values or (subject := self._subject(record, document, context)) is None:
            return
        is_known = bool(self._kb and self._kb.entities([subject.iri]))
        context.count("sites.subjects linked" if is_known else "sites.subjects minted")
        if self._kb and subject.name:
            for claim in entity_claims(self._kb, subject, expand(site.class_), document.lang):
                claim.dataset = "values" if claim.predicate == RDFS_LABEL else "types"
                yield replace(claim, rule=f"{site.name} {site.subject}")
        elif site.class_ and not is_known:
            yield Claim(
                subject.iri, RDF_TYPE, expand(site.class_), dataset="types", rule=f"{site.name} class"
            )
        # A site's spelling of a known entity's name is no new fact.
        is_labelled = self._environment.for_fusion and (is_known or subject.name is not None)
        for reading in record.readings:
            rule = reading.rule
            for claim, flag in self._values(subject, reading, document, context):
                claim.rule = f"{site.name} {rule.attribute}"
                if claim.predicate != RDFS_LABEL or not is_labelled:
                    yield claim
                if rule.attribute == site.subject and claim.predicate != RDFS_LABEL and not is_labelled:
                    yield replace(claim, predicate=RDFS_LABEL)
                # A run keeps provenance beside each claim. A converted file has only triples for it.
                if not self._environment.for_fusion:
                    yield from self._provenance(claim, flag or reading.doubt, document)
            if rule.key and reading.values and not self._is_known_key(rule):
                yield Claim(
                    self._predicate(rule), RDF_TYPE, OWL + "InverseFunctionalProperty", dataset="keys"
                )

    def _predicate(self, rule: Rule) -> str:
        return expand(rule.property or mint(self._environment.base, "property", rule.attribute))

    def _is_known_key(self, rule: Rule) -> bool:
        known = self._kb.properties([self._predicate(rule)]).values() if self._kb else ()
        return self._environment.for_fusion and any(info.inverse_functional for info in known)

    def _subject(self, record: PageReading, document: Document, context: Context) -> RowSubject | None:
        """Where the KB does not settle it, a page stands for its entity, if the user said that it has one."""
        base, site = self._environment.base, record.site
        own = RowSubject(document.mint(base, "entity"))
        if self._kb is None:
            return own
        properties = {rule.attribute: self._predicate(rule) for rule in site.rules}
        found = page_entity(self._kb, record, properties, document, base)
        if not self._environment.for_fusion or site.needs == 1:
            return found if found and found.name is None else own
        if found is None:
            context.count("sites.pages whose entity is unclear")
        return found

    def _values(
        self, subject: RowSubject, reading: RuleReading, document: Document, context: Context
    ) -> Iterator[tuple[Claim, str]]:
        """Each claim, with the constraint that it breaks."""
        kb, rule, predicate = self._kb, reading.rule, self._predicate(reading.rule)
        info = kb.properties([predicate]).get(predicate) if kb else None
        for found in reading.values:
            name = Query(found.value, _link(found, document), neighbours=[subject.iri])
            term, flag, score = terms.typed(rule, name, document, kb, info)
            claim = Claim(
                subject.iri,
                predicate,
                **term._asdict(),
                found=found.text,
                scope=rule.time,
                confidence=round(reading.confidence * score * subject.probability, 4),
            )
            claim.locator, claim.excerpt = f"xpath={found.xpath}", _excerpt(found, context)
            if kb and info and info.functional:
                flag = flag or terms.second_value(kb, claim, len(reading.values))
            if flag:
                claim.dataset, claim.confidence = "flagged", claim.confidence * DOUBTED
                context.count("sites.claims that break a constraint")
                context.reject(found.xpath, f"{rule.attribute} = {found.value!r} is flagged: {flag}")
            yield claim, flag

    def _provenance(self, claim: Claim, flag: str, document: Document) -> Iterator[Claim]:
        name = digest(claim.predicate, claim.object, claim.locator)[:12]
        statement = document.mint(self._environment.base, "statement", document.version, name)
        stamped = replace(
            claim, graph=document.url or document.graph, source=document.source, extractor="sites"
        )
        said = (
            (RDF + "subject", claim.subject, "", ""),
            (RDF + "predicate", claim.predicate, "", ""),
            (RDF + "object", claim.object, claim.datatype, claim.language),
            (FM + "flagged", flag, XSD_STRING, ""),
            *(
                (predicate, str(value), datatype, "")
                for predicate, value, datatype in claim_description(stamped)
            ),
        )
        return (Claim(statement, *each, dataset="provenance", node=True) for each in said if each[1])


def _link(found: PageValue, document: Document) -> Link | None:
    anchor = found.element.closest("a[href]") if found.element and found.value == found.text else None
    address = resolve(anchor.attr("href") or "", document.url) if anchor and document.url else None
    return Link(found.value, address) if address else None


def _excerpt(found: PageValue, context: Context) -> str:
    before = after = ""
    for ancestor in islice((found.element, *found.element.ancestors), 4) if found.element else ():
        before, _, after = collapse(" ".join(islice(ancestor.stripped_strings, 200))).partition(found.text)
        if len(before) + len(after) > _AROUND // 4:
            break
    content = {"kind": "node", "before": before[-_AROUND:], "text": found.text, "after": after[:_AROUND]}
    return context.excerpt(f"sites/{found.xpath}", content)
