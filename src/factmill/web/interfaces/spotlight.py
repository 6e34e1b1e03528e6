"""`/rest/annotate`, `/rest/spot` and `/rest/candidates`, with the fields and replies of DBpedia Spotlight."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, NamedTuple
from xml.etree import ElementTree

import msgspec
from fastapi import APIRouter, Depends, HTTPException, Request
from starlette.responses import JSONResponse, Response

from factmill.kb.interface import KnowledgeBase
from factmill.linking.linker import Linker
from factmill.linking.mention import Choice, Mention
from factmill.model.iri import local_name
from factmill.model.vocab import DBO, DBR, SCHEMA, WD
from factmill.web.interfaces.describing import EXAMPLE_NAME, FormField, form_route
from factmill.web.interfaces.nif import TURTLE, nif_document
from factmill.web.linking.pool import WithLinker
from factmill.web.requests import Current, Fields, linkable, negotiate
from factmill.web.sparql.messages import Rows, SparqlQuestion
from factmill.web.sparql.pool import ask

router = APIRouter(prefix="/rest", tags=["DBpedia Spotlight"])

_FORMATS = ("application/json", "text/xml", "application/xml")
_TYPE_PREFIXES = {DBO: "DBpedia", SCHEMA: "Schema", WD: "Wikidata"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_MOST_LISTED = 200_000
_TEXT = FormField("text", "The text. `url` is refused, since the server fetches nothing.", EXAMPLE_NAME, True)
_FIELDS = [
    _TEXT,
    FormField("confidence", "The least probability of a link. Default: 0.5."),
    FormField("support", "The least popularity of an entity. Default: 0."),
    FormField("types", "Classes with commas between, as in `DBpedia:Place,Wikidata:Q5`, or as IRIs."),
    FormField("sparql", "A SELECT query that lists entities."),
    FormField("policy", "`whitelist` keeps only what `types` and `sparql` name, and `blacklist` drops it."),
]


class SpotlightResource(NamedTuple):
    choice: Choice
    support: int
    types: dict[str, str]
    """Spotlight's name for each class, by IRI."""


@dataclass
class Wish:
    text: str
    confidence: float
    support: int
    types: str
    sparql: str
    policy: str
    listed: set[str] | None = None
    """The entities that `sparql` gives."""

    def admits(self, resource: SpotlightResource) -> bool:
        wanted = {name.strip().lower() for name in self.types.split(",") if name.strip()}
        names = {name.lower() for pair in resource.types.items() for name in (*pair, local_name(pair[0]))}
        named = [not wanted.isdisjoint(names)] if wanted else []
        named += [] if self.listed is None else [resource.choice.iri in self.listed]
        return resource.support >= self.support and (
            all(named) if self.policy == "whitelist" else not any(named)
        )


async def _wish(request: Request, fields: Fields) -> Wish:
    if "text" not in fields or fields.get("url"):
        raise HTTPException(400, "give the text itself in the field `text`: this server fetches no `url`")
    if fields.get("spotter") == "SpotXmlParser":
        raise HTTPException(400, "SpotXmlParser is not supported: send given spans to /nif")
    if (policy := fields.get("policy") or "whitelist") not in ("whitelist", "blacklist"):
        raise HTTPException(400, "`policy` is whitelist or blacklist")
    try:
        confidence, support = float(fields.get("confidence") or 0.5), int(fields.get("support") or 0)
    except ValueError:
        raise HTTPException(
            400, "`confidence` is a number from 0 to 1, and `support` a whole number"
        ) from None
    text, types, sparql = linkable(fields["text"]), fields.get("types", ""), fields.get("sparql", "")
    wish = Wish(text, confidence, support, types, sparql, policy)
    if sparql:
        _, answer = await ask(request, SparqlQuestion(sparql, rows=_MOST_LISTED + 1), with_kb=True)
        rows = msgspec.json.decode(answer, type=Rows).rows
        if len(rows) > _MOST_LISTED:
            raise HTTPException(400, f"`sparql` lists over {_MOST_LISTED:,} entities: use `types`")
        wish.listed = {term.object for row in rows for term in row if term}
    return wish


Wished = Annotated[Wish, Depends(_wish)]


@form_route(router, "/annotate", _FIELDS, (*_FORMATS, *TURTLE))
def annotate(request: Request, graph: Current, wish: Wished, timed: WithLinker) -> Response:
    """The entity that each name in a text stands for. Offsets count UTF-16 units, as Java's do."""
    found = [(m, own) for m, own in timed(_resolved, wish) if wish.admits(own[0])]
    if negotiate(request, (*_FORMATS, *TURTLE)) in TURTLE:
        return nif_document(wish.text, [mention for mention, _ in found], graph.base)
    offsets = _java_offsets(wish.text, [mention for mention, _ in found])
    resources = [
        {
            "@URI": own[0].choice.iri,
            **_standing(own, 0),
            "@surfaceForm": mention.text,
            "@offset": offset,
            "@similarityScore": str(own[0].choice.score),
        }
        for (mention, own), offset in zip(found, offsets, strict=True)
    ]
    echoed = ("text", "confidence", "support", "types", "sparql", "policy")
    reply: dict[str, Any] = {f"@{name}": str(getattr(wish, name)) for name in echoed}
    if negotiate(request, _FORMATS) != _FORMATS[0]:
        return _xml("Annotation", reply | ({"Resources": {"Resource": resources}} if resources else {}))
    return JSONResponse(reply | ({"Resources": resources} if resources else {}))


@form_route(router, "/candidates", _FIELDS, _FORMATS)
def candidates(request: Request, wish: Wished, timed: WithLinker) -> Response:
    """As /rest/annotate, with the runners-up for each name."""
    found = [
        (mention, admitted)
        for mention, own in timed(_resolved, wish)
        if (admitted := list(filter(wish.admits, own)))
    ]
    forms = _surface_forms(wish.text, [mention for mention, _ in found])
    for form, (_, own) in zip(forms, found, strict=True):
        form["resource"] = _bare([_candidate(own, rank) for rank in range(len(own))])
    return _annotation(request, wish.text, forms)


@form_route(router, "/spot", [_TEXT], _FORMATS)
def spot(request: Request, wish: Wished, timed: WithLinker) -> Response:
    """The names in a text, without their entities."""
    mentions = [mention for mention in timed(Linker.link, wish.text) if not mention.slang]
    return _annotation(request, wish.text, _surface_forms(wish.text, mentions))


@lru_cache(maxsize=1)
def _eager_linker(kb: KnowledgeBase) -> Linker:
    """It links whatever it can, so that each request can set its own threshold."""
    return Linker(kb, threshold=0.0)


def _resolved(linker: Linker, wish: Wish) -> list[tuple[Mention, list[SpotlightResource]]]:
    kb = linker.kb
    linked = _eager_linker(kb).link(wish.text)
    mentions = [m for m in linked if m.iri and not m.slang and m.score >= wish.confidence]
    entities = kb.entities({choice.iri for mention in mentions for choice in mention.candidates})
    above = kb.ancestors({iri for entity in entities.values() for iri in entity.types})

    def resource(choice: Choice) -> SpotlightResource:
        entity = entities[choice.iri]
        types = {iri: _type_name(iri) for stated in entity.types for iri in above[stated]}
        return SpotlightResource(choice, round(entity.popularity), types)

    return [(mention, list(map(resource, mention.candidates))) for mention in mentions]


def _type_name(iri: str) -> str:
    return next(
        (f"{name}:{iri[len(ns) :]}" for ns, name in _TYPE_PREFIXES.items() if iri.startswith(ns)), iri
    )


def _standing(resources: list[SpotlightResource], rank: int) -> dict[str, str]:
    own, following = resources[rank], resources[rank + 1 : rank + 2]
    second = following[0].choice.score / own.choice.score if following and own.choice.score else 0.0
    return {
        "@support": str(own.support),
        "@types": ",".join(own.types.values()),
        "@percentageOfSecondRank": str(round(second, 4)),
    }


def _candidate(resources: list[SpotlightResource], rank: int) -> dict[str, str]:
    choice, support, _ = resources[rank]
    return {
        "@label": choice.label,
        "@uri": choice.iri.removeprefix(DBR) if choice.iri.startswith(DBR) else local_name(choice.iri),
        "@iri": choice.iri,
        "@contextualScore": str(choice.score),
        "@priorScore": str(round(support / max(1, sum(other.support for other in resources)), 4)),
        "@finalScore": str(choice.score),
        **_standing(resources, rank),
    }


def _java_offsets(text: str, mentions: list[Mention]) -> Iterator[str]:
    previous = extra = 0
    for mention in mentions:
        extra += len(_ASTRAL.findall(text, previous, mention.start))
        previous = mention.start
        yield str(mention.start + extra)


def _surface_forms(text: str, mentions: list[Mention]) -> list[dict[str, Any]]:
    offsets = _java_offsets(text, mentions)
    return [{"@name": m.text, "@offset": offset} for m, offset in zip(mentions, offsets, strict=True)]


def _bare(items: list[dict[str, Any]]) -> Any:
    """Spotlight writes a list of one as its only item, and its clients expect that."""
    return items[0] if len(items) == 1 else items


def _annotation(request: Request, text: str, forms: list[dict[str, Any]]) -> Response:
    annotation = {"@text": text, **({"surfaceForm": _bare(forms)} if forms else {})}
    is_json = negotiate(request, _FORMATS) == _FORMATS[0]
    return JSONResponse({"annotation": annotation}) if is_json else _xml("annotation", annotation)


def _xml(name: str, content: dict[str, Any]) -> Response:
    document = ElementTree.tostring(_element(name, content), encoding="utf-8", xml_declaration=True)
    return Response(document, media_type="text/xml")


def _element(name: str, content: dict[str, Any]) -> ElementTree.Element:
    element = ElementTree.Element(name)
    for key, value in content.items():
        if key.startswith("@"):
            element.set(key[1:], _NOT_XML.sub(" ", value))
        else:
            element.extend([_element(key, item) for item in (value if isinstance(value, list) else [value])])
    return element
