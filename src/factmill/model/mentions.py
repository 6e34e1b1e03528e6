"""A mention is stored as one claim, and spelled out in the NLP Interchange Format 2.0 when it is written."""

from collections.abc import Iterable, Iterator

from msgspec import structs

from factmill.model.claim import Claim, literal, locator_parts
from factmill.model.vocab import FM, ITSRDF, NIF, RDF_TYPE, XSD, XSD_DOUBLE

MENTIONS = FM + "mentions"
"""From a text to an entity that it names. The claim's `rule` is the class that a recogniser gave."""
TEXT = NIF + "isString"

_OFFSET = XSD + "nonNegativeInteger"


def string_iri(document: str, start: int, end: int) -> str:
    """An IRI has one fragment at most, so under a base that ends in `#` the offsets are a further segment."""
    return f"{document}{'/' if '#' in document else '#'}char={start},{end}"


def mention_claim(text: str, span: tuple[int, int], found: str, entity: str, score: float) -> Claim:
    """`text` is the `string_iri` of the whole text. `entity` is empty for a name that is not linked."""
    locator = f"char={span[0]},{span[1]}"
    return Claim(text, MENTIONS, entity, node=True, locator=locator, found=found, confidence=score)


def mention_iri(mention: Claim) -> str:
    return mention.subject.rpartition("char=")[0] + mention.locator


def is_about_text(claim: Claim) -> bool:
    return claim.subject.rpartition("char=")[0].endswith(("#", "/"))


def as_nif(claims: Iterable[Claim]) -> Iterator[Claim]:
    """Mentions and their texts become several claims each. Other claims stay as they are."""
    for claim in claims:
        if claim.predicate == MENTIONS:
            spelled = phrase_claims(mention_iri(claim), claim)
        elif claim.predicate == TEXT:
            spelled = context_claims(claim.subject, claim.object)
        else:
            yield claim
            continue
        for part in spelled:
            said = {name: getattr(part, name) for name in ("subject", "predicate", "object", "datatype")}
            yield structs.replace(claim, **said, confidence=part.confidence, rule="")


def context_claims(iri: str, text: str) -> list[Claim]:
    """The text that offsets count into."""
    return [*_string(iri, "Context", "0", str(len(text))), literal(iri, TEXT, text)]


def phrase_claims(iri: str, mention: Claim) -> list[Claim]:
    claims = [
        *_string(iri, "Phrase", *locator_parts(mention.locator)["char"].split(",")),
        Claim(iri, NIF + "referenceContext", mention.subject),
        literal(iri, NIF + "anchorOf", mention.found),
    ]
    if mention.object:
        claims.append(Claim(iri, ITSRDF + "taIdentRef", mention.object, confidence=mention.confidence))
        claims.append(Claim(iri, ITSRDF + "taConfidence", str(mention.confidence), XSD_DOUBLE))
    if mention.rule:
        claims.append(Claim(iri, ITSRDF + "taClassRef", mention.rule))
    return claims


def _string(iri: str, kind: str, start: str, end: str) -> list[Claim]:
    return [
        *(Claim(iri, RDF_TYPE, NIF + name) for name in (kind, "String", "RFC5147String")),
        Claim(iri, NIF + "beginIndex", start, _OFFSET),
        Claim(iri, NIF + "endIndex", end, _OFFSET),
    ]
