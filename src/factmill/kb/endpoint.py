"""The claims about some classes' entities, read from a SPARQL endpoint."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from factmill.kb import roles
from factmill.model.claim import Claim
from factmill.model.document import Document
from factmill.model.iri import is_iri, language_tag
from factmill.model.values import well_formed
from factmill.model.vocab import (
    RDF_LANG_STRING,
    RDF_TYPE,
    RDFS_LABEL,
    RDFS_SUBCLASS_OF,
    WD,
    WDT,
    XSD,
    XSD_DOUBLE,
    XSD_STRING,
)
from factmill.sources.sparql import Row, SparqlClient, in_languages, is_unknown
from factmill.sources.wikidata_service import entity_documents, has_statements, parts_of_service

EntityReader = Callable[[Document], Iterable[Claim]]
"""Makes the same claims of a Wikibase entity as are made of a dump's."""

_NO_STATEMENT_NODES = 'FILTER(!STRSTARTS(STR(?p), "http://www.wikidata.org/prop/P"))'
# Virtuoso rounds a number to six digits in its reply, but not the number's text.
_DIGITS = 'BIND(IF(isNumeric(?o), STR(?o), "") AS ?digits)'
_SHORT_YEAR = re.compile(r"^-(\d{1,3})\b")
_DATES = (XSD + "date", XSD + "dateTime", XSD + "gYear", XSD + "gYearMonth")


def endpoint_claims(
    sparql: SparqlClient, classes: Sequence[str], lang: Sequence[str], read_entity: EntityReader
) -> Iterator[Claim]:
    """The subclasses, the members' facts and redirects, and the labels of what they point to."""
    parts = parts_of_service(sparql)
    members: list[set[str]] = [set() for _ in parts]
    subclasses: set[str] = set()
    for root in classes:
        typed, below = (WDT + "P31", WDT + "P279") if root.startswith(WD) else (RDF_TYPE, RDFS_SUBCLASS_OF)
        hierarchy = list(_hierarchy(sparql, root, below))
        yield from hierarchy
        own = {root, *(claim.subject for claim in hierarchy)}
        subclasses |= own
        for part, found in zip(parts, members, strict=True):
            rows = part.select_for("c", own, ["s"], f"?s <{typed}> ?c FILTER(isIRI(?s))")
            found.update(term.value for (term,) in rows if term and is_iri(term.value))
    reader = read_entity if any(map(has_statements, parts, members)) else None
    described = set().union(*members)
    mentioned = set(subclasses)
    for part, found in zip(parts, members, strict=True):
        for claim in _described(part, found, lang, reader):
            yield claim
            if not claim.datatype and claim.predicate not in roles.IDENTITY:
                mentioned.add(claim.object)
            if claim.predicate.startswith(WDT):
                mentioned.add(claim.predicate.replace(WDT, WD))
    # A dump gives its classes and properties whole.
    schema = {iri for iri in mentioned if iri in subclasses or iri.startswith(WD + "P")} - described
    if reader:
        yield from _described(sparql, schema, lang, reader)
        described |= schema
    for part in parts:
        yield from _about(part, "s", mentioned - described, f"{_with(RDFS_LABEL)} {in_languages(lang)}")


def _described(
    sparql: SparqlClient, iris: set[str], lang: Sequence[str], read_entity: EntityReader | None
) -> Iterator[Claim]:
    if read_entity:
        for document in entity_documents(sparql, iris, lang):
            yield from read_entity(document)
    else:
        yield from _about(sparql, "s", iris, f"?s ?p ?o {_NO_STATEMENT_NODES} {in_languages(lang)}")
        yield from _about(sparql, "o", iris, _with(roles.REDIRECTS[0]))


def _hierarchy(sparql: SparqlClient, root: str, below: str) -> Iterator[Claim]:
    """A level at a time, since a property path over a large hierarchy times out."""
    seen, level = {root}, {root}
    while level:
        edges = list(_about(sparql, "o", level, _with(below)))
        yield from edges
        level = {edge.subject for edge in edges} - seen
        seen |= level


def _with(predicate: str) -> str:
    return f"?s <{predicate}> ?o BIND(<{predicate}> AS ?p)"


def _about(sparql: SparqlClient, variable: str, iris: Iterable[str], pattern: str) -> Iterator[Claim]:
    # A blank node's label holds for one reply only, so it could not be followed.
    pattern = f"{pattern} FILTER(!isBlank(?o)) {_DIGITS}"
    return filter(None, map(_claim, sparql.select_for(variable, iris, ["s", "p", "o", "digits"], pattern)))


def _claim(row: Row) -> Claim | None:
    """None for an unknown value, and for what could not be written as RDF again."""
    subject, predicate, value, digits = row
    if not (subject and predicate and value and is_iri(subject.value) and is_iri(predicate.value)):
        return None
    if value.type == "uri":
        is_sound = is_iri(value.value) and not is_unknown(value)
        return Claim(subject.value, predicate.value, value.value) if is_sound else None
    if language := language_tag(value.language):
        return Claim(subject.value, predicate.value, value.value, RDF_LANG_STRING, language)
    is_typed = value.datatype != RDF_LANG_STRING and is_iri(value.datatype)
    text, datatype = value.value, value.datatype if is_typed else XSD_STRING
    if digits and digits.value not in ("", text):
        text = _shortest(digits.value, datatype)
    if datatype in _DATES:
        text = _SHORT_YEAR.sub(lambda year: f"-{year[1]:0>4}", text)  # Virtuoso writes 44 BCE as -044.
    return Claim(subject.value, predicate.value, *well_formed(text, datatype))


def _shortest(digits: str, datatype: str) -> str:
    """Virtuoso prints a float with 16 digits, of which the last are the noise of a binary fraction."""
    if datatype not in (XSD_DOUBLE, XSD + "float") or not digits[-1].isdigit():
        return digits
    if datatype != XSD_DOUBLE:
        return str(np.float32(digits))
    short = f"{float(digits):.15g}"
    return short if float(f"{float(short):.16g}") == float(digits) else digits
