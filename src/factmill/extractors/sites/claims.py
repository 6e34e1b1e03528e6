"""From a page's record to claims: its subject, its values, and where each was found."""

from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from factmill.extractors.base import Environment
from factmill.extractors.sites import subjects, terms
from factmill.extractors.sites.nodes import collapse
from factmill.extractors.sites.reading import DOUBTED, Found, Reading, Record
from factmill.extractors.sites.wrapper import Rule
from factmill.kb.interface import KnowledgeBase
from factmill.linking.resolve import Query, resolver
from factmill.model.claim import Claim
from factmill.model.context import Context
from factmill.model.document import Document, digest
from factmill.model.iri import expand, mint
from factmill.model.vocab import FM, OWL, PROV, RDF, RDF_TYPE, RDFS_LABEL, XSD_DOUBLE, XSD_STRING
from factmill.pages.markup import resolve
from factmill.pages.tables.table import Link

DATASETS = ("values", "types", "keys", "flagged", "provenance")

_AROUND = 160


class ClaimWriter:
    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._kb = environment.kb

    def claims(self, record: Record, document: Document, context: Context) -> Iterator[Claim]:
        if not record.values:
            return
        site = record.site
        known = self._known_subject(self._kb, record) if self._kb else ""
        context.count("sites.subjects linked" if known else "sites.subjects minted")
        subject = known or document.mint(self._environment.base, "entity")
        if site.class_ and not known:
            yield Claim(subject, RDF_TYPE, expand(site.class_), dataset="types", rule=f"{site.name} class")
        for reading in record.readings:
            rule = reading.rule
            for claim, flag in self._values(subject, reading, document, context):
                claim.rule = f"{site.name} {rule.attribute}"
                yield claim
                if rule.attribute == site.subject and claim.predicate != RDFS_LABEL:
                    yield replace(claim, predicate=RDFS_LABEL)
                # A run keeps provenance beside each claim. A converted file has only triples for it.
                if not self._environment.for_fusion:
                    yield from self._provenance(claim, flag or reading.doubt, document)
            if rule.key and reading.values:
                yield Claim(
                    self._predicate(rule), RDF_TYPE, OWL + "InverseFunctionalProperty", dataset="keys"
                )

    def _predicate(self, rule: Rule) -> str:
        return expand(rule.property or mint(self._environment.base, "property", rule.attribute))

    def _known_subject(self, kb: KnowledgeBase, record: Record) -> str:
        readings = [reading for reading in record.readings if reading.values]
        shown = {self._predicate(r.rule): [found.value for found in r.values] for r in readings}
        for predicate in (self._predicate(reading.rule) for reading in readings if reading.rule.key):
            if holder := resolver(kb).use.holder(predicate, shown[predicate][0]):
                return holder
        name = record.values.get(record.site.subject)
        classes = list(kb.classes([expand(record.site.class_)] if record.site.class_ else []))
        return subjects.identify(kb, name[0].value, classes, shown) if name else ""

    def _values(
        self, subject: str, reading: Reading, document: Document, context: Context
    ) -> Iterator[tuple[Claim, str]]:
        """Each claim, with the constraint that it breaks."""
        kb, rule, predicate = self._kb, reading.rule, self._predicate(reading.rule)
        info = kb.properties([predicate]).get(predicate) if kb else None
        for found in reading.values:
            name = Query(found.value, _link(found, document), neighbours=[subject])
            term, flag, score = terms.typed(rule, name, document, kb, info)
            claim = Claim(
                subject,
                predicate,
                **term._asdict(),
                found=found.text,
                scope=rule.time,
                confidence=round(reading.confidence * score, 4),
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
        said = (
            (RDF + "subject", claim.subject, "", ""),
            (RDF + "predicate", claim.predicate, "", ""),
            (RDF + "object", claim.object, claim.datatype, claim.language),
            (PROV + "wasDerivedFrom", document.url or document.graph, "", ""),
            (FM + "locator", claim.locator, XSD_STRING, ""),
            (FM + "confidence", f"{claim.confidence:.2f}", XSD_DOUBLE, ""),
            (FM + "unit", claim.unit, "", ""),
            (FM + "flagged", flag, XSD_STRING, ""),
        )
        return (Claim(statement, *each, dataset="provenance", node=True) for each in said if each[1])


def _link(found: Found, document: Document) -> Link | None:
    anchor = found.element.closest("a[href]") if found.element and found.value == found.text else None
    address = resolve(anchor.attr("href") or "", document.url) if anchor and document.url else None
    return Link(found.value, address) if address else None


def _excerpt(found: Found, context: Context) -> str:
    before = after = ""
    for ancestor in islice((found.element, *found.element.ancestors), 4) if found.element else ():
        before, _, after = collapse(" ".join(islice(ancestor.stripped_strings, 200))).partition(found.text)
        if len(before) + len(after) > _AROUND // 4:
            break
    content = {"kind": "node", "before": before[-_AROUND:], "text": found.text, "after": after[:_AROUND]}
    return context.excerpt(f"sites/{found.xpath}", content)
