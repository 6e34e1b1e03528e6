"""A run's provenance as RDF.

Each claim that was weighed is a graph of its own, holding the source's own value. One more graph describes
those graphs and the documents they come from, in PROV-O.
"""

from collections.abc import Iterable, Iterator

from factmill.model.claim import Claim, Evidence, Fact
from factmill.model.decision import Decision, decision_iri
from factmill.model.document import DocumentInfo, digest
from factmill.model.iri import mint
from factmill.model.vocab import (
    DCT,
    FM,
    PROV,
    RDF_TYPE,
    RDFS,
    XSD_DATE_TIME,
    XSD_DOUBLE,
    XSD_INTEGER,
    XSD_STRING,
)
from factmill.store.rdf_out import Quad

_Description = tuple[str, object, str]
"""A predicate, an object and its datatype. An empty object is left out."""


def provenance_graph(base: str) -> str:
    return mint(base, "provenance")


def fact_provenance(facts: Iterable[Fact], base: str) -> Iterator[Quad]:
    meta = provenance_graph(base)
    for fact in facts:
        for outcome, claims in (("supporter", fact.supporters), ("rival", fact.rivals)):
            for claim in claims:
                graph = _claim_graph(fact, claim, outcome, base)
                yield Quad(fact.subject, fact.predicate, claim.object, claim.datatype, claim.language, graph)
                yield from _quads(graph, _describe_claim(fact, claim, outcome), meta)


def _claim_graph(fact: Fact, claim: Evidence, outcome: str, base: str) -> str:
    what = (
        claim.subject,
        fact.predicate,
        claim.object,
        claim.datatype,
        claim.language,
        claim.unit,
        claim.scope or fact.scope,
    )
    where = (claim.source, claim.graph, claim.extractor, claim.rule, claim.locator)
    return mint(base, "claim", digest(*what, *where, outcome, fact.object if outcome == "supporter" else ""))


def claim_description(claim: Claim | Evidence) -> list[_Description]:
    """Where a claim was found and how sure it is, in the terms that every output uses."""
    return [
        (PROV + "wasDerivedFrom", claim.graph, ""),
        (FM + "source", claim.source, XSD_STRING),
        (FM + "extractor", claim.extractor, XSD_STRING),
        (FM + "rule", claim.rule, XSD_STRING),
        (FM + "locator", claim.locator, XSD_STRING),
        (FM + "found", claim.found, XSD_STRING),
        (FM + "confidence", round(claim.confidence, 4), XSD_DOUBLE),
        (FM + "unit", claim.unit, ""),
        (FM + "scope", claim.scope, XSD_STRING),
    ]


def _describe_claim(fact: Fact, claim: Evidence, outcome: str) -> list[_Description]:
    won = outcome == "supporter"
    return [
        *claim_description(claim),
        (FM + "scope", "" if claim.scope else fact.scope, XSD_STRING),
        (FM + "statedSubject", claim.subject if claim.subject != fact.subject else "", ""),
        (FM + "outcome", outcome, XSD_STRING),
        (FM + "decidedBy", fact.rule, XSD_STRING),
        (FM + "factConfidence", round(fact.confidence, 4) if won else "", XSD_DOUBLE),
    ]


def document_provenance(documents: Iterable[DocumentInfo], base: str) -> Iterator[Quad]:
    meta = provenance_graph(base)
    for document in documents:
        description: list[_Description] = [
            (RDF_TYPE, PROV + "Entity", ""),
            (PROV + "specializationOf", document.url if document.url != document.graph else "", ""),
            (PROV + "generatedAtTime", document.date, XSD_DATE_TIME),
            (DCT + "identifier", document.id, XSD_STRING),
            (DCT + "title", document.title, XSD_STRING),
            (FM + "revision", document.revision, XSD_INTEGER),
        ]
        yield from _quads(document.graph, description, meta)


def decision_provenance(decisions: Iterable[Decision], base: str) -> Iterator[Quad]:
    """What a decision is about is described, and never stated: it may have been rejected."""
    for d in decisions:
        description: list[_Description] = [
            (RDF_TYPE, FM + "Decision", ""),
            (FM + "decision", d.kind, XSD_STRING),
            (RDFS + "comment", d.note, XSD_STRING),
            (PROV + "generatedAtTime", d.made and d.made.isoformat(), XSD_DATE_TIME),
            (FM + "subject", d.subject, ""),
            (FM + "property", d.property, ""),
            (FM + "value", d.object, XSD_STRING if d.language else d.datatype),
            (FM + "unit", d.unit, ""),
            (FM + "scope", d.scope, XSD_STRING),
            (FM + "name", d.name, XSD_STRING),
            (FM + "entity", d.entity, ""),
            (FM + "field", d.field, XSD_STRING),
            (FM + "onlyIn", d.source, XSD_STRING),
        ]
        yield from _quads(decision_iri(d, base), description, provenance_graph(base))


def _quads(subject: str, description: Iterable[_Description], graph: str) -> Iterator[Quad]:
    for predicate, value, datatype in description:
        if value not in ("", None):
            yield Quad(subject, predicate, str(value), datatype, "", graph)
