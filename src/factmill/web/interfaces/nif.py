"""`/nif`: a NIF 2.0 document in, and the same with links out, as GERBIL calls an annotator."""

from collections import Counter
from collections.abc import Iterator

import pyoxigraph as ox
from fastapi import APIRouter, HTTPException
from starlette.responses import Response

from factmill.extractors.text.extractor import stored_mention
from factmill.linking.linker import Linker, Span
from factmill.linking.mention import Mention
from factmill.model.claim import Claim
from factmill.model.mentions import context_claims, phrase_claims, string_iri
from factmill.model.vocab import ITSRDF, NIF, RDF, RDF_TYPE, XSD
from factmill.store.rdf_out import ntriples
from factmill.web.interfaces.describing import EXAMPLE_NAME, replies, text_body
from factmill.web.linking.pool import WithLinker
from factmill.web.requests import Body, Current, linkable

router = APIRouter(tags=["NIF"])

TURTLE = ("text/turtle", "application/x-turtle")
_PREFIXES = {"nif": NIF, "itsrdf": ITSRDF, "rdf": RDF, "xsd": XSD}
_NOT_MENTIONS = {NIF + name for name in ("Context", "Sentence", "Paragraph", "Section", "Title")}
_EXAMPLE = f"""@prefix nif: <{NIF}> .
<http://example.org/doc#text> a nif:Context ;
    nif:isString "We read about {EXAMPLE_NAME}." ."""

Descriptions = dict[str, dict[str, list[str]]]
"""Values by subject and property."""


@router.post(
    "/nif",
    response_class=Response,
    responses=replies(*TURTLE),
    openapi_extra={"requestBody": {"content": dict.fromkeys(TURTLE, text_body(_EXAMPLE))}},
)
def annotate_nif(graph: Current, body: Body, timed: WithLinker) -> Response:
    """Finds and links the mentions of each context (A2KB), or links the spans that it comes with (D2KB)."""
    try:
        given = [quad.triple for quad in ox.parse(body, ox.RdfFormat.TURTLE, base_iri=graph.base)]
    except SyntaxError as error:
        raise HTTPException(400, f"the request is not Turtle: {error.msg}") from None
    described = _describe(given)
    contexts = [iri for iri, values in described.items() if NIF + "isString" in values]
    if not contexts:
        raise HTTPException(400, "the request has no text: give a nif:Context an IRI and a nif:isString")
    linkable("".join(described[context][NIF + "isString"][0] for context in contexts))
    return _turtle([*given, *_triples(timed(_all_links, contexts, described))])


def _all_links(linker: Linker, contexts: list[str], described: Descriptions) -> list[Claim]:
    stems = _stems(contexts).items()
    return [claim for context, stem in stems for claim in _links(linker, context, stem, described)]


def nif_document(text: str, mentions: list[Mention], base: str) -> Response:
    context = string_iri(base, 0, len(text))
    return _turtle(_triples([*context_claims(context, text), *_found(context, _document(context), mentions)]))


def _describe(triples: list[ox.Triple]) -> Descriptions:
    described: Descriptions = {}
    for subject, predicate, value in triples:
        if isinstance(subject, ox.NamedNode) and not isinstance(value, ox.Triple):
            described.setdefault(subject.value, {}).setdefault(predicate.value, []).append(value.value)
    return described


def _document(context: str) -> str:
    return context.partition("#")[0]


def _stems(contexts: list[str]) -> dict[str, str]:
    """What each one's mentions are named after. Where a document has several, equal offsets would clash."""
    shared = Counter(map(_document, contexts))
    return {
        context: context if shared[_document(context)] > 1 else _document(context) for context in contexts
    }


def _links(linker: Linker, context: str, stem: str, described: Descriptions) -> Iterator[Claim]:
    text = described[context][NIF + "isString"][0]
    spans = dict(_spans(context, len(text), described))
    if not spans:
        yield from _found(context, stem, linker.link(text))
        return
    for iri, mention in zip(spans, linker.link(text, list(spans.values())), strict=True):
        if not mention.slang:
            yield from (
                c
                for c in phrase_claims(iri, stored_mention(context, mention))
                if c.predicate.startswith(ITSRDF)
            )


def _found(context: str, stem: str, mentions: list[Mention]) -> Iterator[Claim]:
    for mention in mentions:
        if mention.iri and not mention.slang:
            yield from phrase_claims(
                string_iri(stem, mention.start, mention.end), stored_mention(context, mention)
            )


def _spans(context: str, length: int, described: Descriptions) -> Iterator[tuple[str, Span]]:
    for iri, values in described.items():
        types = values.get(RDF_TYPE, ())
        # A phrase that fills its sentence or its text has the same IRI, and so both types.
        is_mention = NIF + "Phrase" in types or (iri != context and _NOT_MENTIONS.isdisjoint(types))
        if is_mention and context in values.get(NIF + "referenceContext", ()):
            try:
                start, end = (int(values[NIF + name][0]) for name in ("beginIndex", "endIndex"))
            except (KeyError, ValueError):
                raise HTTPException(400, f"<{iri}> needs a nif:beginIndex and a nif:endIndex") from None
            if not 0 <= start < end <= length:
                raise HTTPException(400, f"<{iri}> does not lie within its text of {length} characters")
            yield iri, (start, end)


def _triples(claims: list[Claim]) -> list[ox.Triple]:
    return [quad.triple for quad in ox.parse(ntriples(claims), ox.RdfFormat.N_TRIPLES, lenient=True)]


def _turtle(triples: list[ox.Triple]) -> Response:
    ordered = sorted(dict.fromkeys(triples), key=lambda triple: str(triple.subject))
    return Response(
        ox.serialize(ordered, format=ox.RdfFormat.TURTLE, prefixes=_PREFIXES), media_type=TURTLE[0]
    )
