"""Entities from Wikidata's query service, put together again as a dump has them.

Its `wdt:` triples lack the unit, the precision and the qualifiers of a value, so the statements are read.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from typing import Any

import msgspec

from factmill.model.document import Document
from factmill.model.iri import host
from factmill.model.vocab import RDFS_LABEL, SCHEMA, SKOS, WD, WIKIBASE, XSD_STRING
from factmill.sources.sparql import IRIS_A_QUERY, BoundTerm, SparqlClient, in_languages, iri_term, is_unknown
from factmill.sources.wikidata import entity_document, read_entities
from factmill.store.sorting import batched
from factmill.wikibase.values import EARTH, YEAR

_SCHOLARLY = "https://query-scholarly.wikidata.org/sparql"
OTHER_PARTS = {"query.wikidata.org": _SCHOLARLY, "query-main.wikidata.org": _SCHOLARLY}
"""By an endpoint's host, the endpoint that has the rest of its graph."""

Json = dict[str, Any]

_PROP = "http://www.wikidata.org/prop/"
_SIMPLE, _FULL, _QUALIFIER = (_PROP + role for role in ("statement/", "statement/value/", "qualifier/value/"))
_END = "P582"
_BEST = f"?s ?p ?statement . ?statement a <{WIKIBASE}BestRank> ; ?role"
_TERMS = {RDFS_LABEL: "labels", SCHEMA + "description": "descriptions", SKOS + "altLabel": "aliases"}
_FIELDS = [
    "timeValue",
    "timePrecision",
    "quantityAmount",
    "quantityUnit",
    "geoLatitude",
    "geoLongitude",
    "geoGlobe",
]
_ENTITY = re.compile(re.escape(WD) + r"([A-Z]\d+(?:-[A-Z]\d+)?)")
_WIKIPEDIA = re.compile(r"https://([a-z\-]+)\.wikipedia\.org/")
_MOMENT = re.compile(r"([+-]?\d+)(-\d\d-\d\dT\d\d:\d\d:\d\d)")


def parts_of_service(sparql: SparqlClient) -> list[SparqlClient]:
    """Wikidata serves scholarly works from an endpoint of their own."""
    other = OTHER_PARTS.get(host(sparql.name))
    return [sparql, sparql.at(other)] if other else [sparql]


def has_statements(sparql: SparqlClient, iris: Collection[str]) -> bool:
    """False for other graphs, and for a copy of only the truthy triples."""
    some = " ".join(map(iri_term, sorted(filter(_ENTITY.fullmatch, iris))[:IRIS_A_QUERY]))
    return bool(some) and sparql.has_any(f"VALUES ?s {{ {some} }} {_BEST} ?o")


def entity_documents(sparql: SparqlClient, iris: Collection[str], lang: Sequence[str]) -> Iterator[Document]:
    """Items and properties with their terms, sitelinks and best statements, and the ids merged into them."""
    for batch in batched(sorted(iri for iri in iris if iri.startswith((WD + "Q", WD + "P"))), IRIS_A_QUERY):
        entities = {iri: _blank_entity(iri.removeprefix(WD)) for iri in batch}
        _add_terms(sparql, entities, lang)
        _add_statements(sparql, entities, lang)
        _add_sitelinks(sparql, entities)
        _add_dates(sparql, entities)
        former = _rows(sparql, batch, "s old", "?old owl:sameAs ?s")
        merged = [
            {"entity": match[1], "redirect": entities[s.value]["id"]}
            for s, old in former
            if (match := _ENTITY.fullmatch(old.value))
        ]
        for entity, mark in read_entities(msgspec.json.encode([*entities.values(), *merged])):
            yield entity_document(entity, mark)


def _blank_entity(id: str) -> Json:
    parts: Json = {name: {} for name in (*_TERMS.values(), "claims", "sitelinks")}
    return {"type": "item" if id.startswith("Q") else "property", "id": id, **parts}


def _rows(sparql: SparqlClient, iris: Collection[str], variables: str, pattern: str) -> list[list[BoundTerm]]:
    rows = sparql.select_for("s", iris, variables.split(), pattern)
    return [list(filter(None, row)) for row in rows if all(row)]


def _add_terms(sparql: SparqlClient, entities: dict[str, Json], lang: Sequence[str]) -> None:
    pattern = f"VALUES ?p {{ {' '.join(map(iri_term, _TERMS))} }} ?s ?p ?o {in_languages(lang)}"
    for subject, predicate, text in _rows(sparql, entities, "s p o", pattern):
        part, language = _TERMS[predicate.value], text.language.lower()
        term, terms = {"language": language, "value": text.value}, entities[subject.value][part]
        terms[language] = [*terms.get(language, ()), term] if part == "aliases" else term


def _add_sitelinks(sparql: SparqlClient, entities: dict[str, Json]) -> None:
    """Those of other projects than Wikipedia are only counted, so their address serves as their id."""
    pattern = f"?page <{SCHEMA}about> ?s ; <{SCHEMA}isPartOf> ?site ; <{SCHEMA}name> ?title"
    for subject, site, title in _rows(sparql, entities, "s site title", pattern):
        edition = _WIKIPEDIA.fullmatch(site.value)
        id = f"{edition[1].replace('-', '_')}wiki" if edition else site.value
        entities[subject.value]["sitelinks"][id] = {"title": title.value}


def _add_dates(sparql: SparqlClient, entities: dict[str, Json]) -> None:
    for subject, date in _rows(sparql, entities, "s date", f"?s <{SCHEMA}dateModified> ?date"):
        entities[subject.value]["modified"] = date.value


def _add_statements(sparql: SparqlClient, entities: dict[str, Json], lang: Sequence[str]) -> None:
    nodes = _value_nodes(sparql, entities)
    ends = f"?s ?p ?statement . ?statement <{_PROP}qualifier/{_END}> ?o FILTER(!isLiteral(?o))"
    for (ended,) in _rows(sparql, entities, "statement", ends):
        nodes[ended.value].setdefault(_QUALIFIER + _END, []).append({"snaktype": "somevalue"})
    pattern = f'{_BEST} ?o FILTER(STRSTARTS(STR(?role), "{_SIMPLE}P") && !isBlank(?o)) {in_languages(lang)}'
    for subject, statement, role, term in _rows(sparql, entities, "s statement role o", pattern):
        key, values = role.value.removeprefix(_SIMPLE), nodes.get(statement.value, {})
        if not (snak := next(iter(values.get(_FULL + key, ())), None) or _simple_snak(term)):
            continue
        times = {r.removeprefix(_QUALIFIER): snaks for r, snaks in values.items() if r.startswith(_QUALIFIER)}
        id = statement.value.rpartition("/")[2].replace("-", "$", 1)
        claims = entities[subject.value]["claims"].setdefault(key, [])
        claims.append({"id": id, "mainsnak": snak, "qualifiers": times})


def _value_nodes(sparql: SparqlClient, iris: Collection[str]) -> dict[str, dict[str, list[Json]]]:
    """The times, quantities and places as snaks, by statement and by their role in it."""
    pattern = (
        f"{_BEST} ?node . VALUES ?field {{ {' '.join(iri_term(WIKIBASE + name) for name in _FIELDS)} }} "
        f'?node ?field ?o FILTER(STRSTARTS(STR(?role), "{_FULL}P") || STRSTARTS(STR(?role), "{_QUALIFIER}P"))'
        " BIND(STR(?o) AS ?text)"
    )
    fields: dict[tuple[str, str, str], dict[str, str]] = defaultdict(dict)
    for statement, role, node, field, text in _rows(sparql, iris, "statement role node field text", pattern):
        fields[statement.value, role.value, node.value][field.value.removeprefix(WIKIBASE)] = text.value
    snaks: dict[str, dict[str, list[Json]]] = defaultdict(dict)
    for (statement_iri, role_iri, _), node_fields in fields.items():
        if snak := _full_snak(node_fields):
            snaks[statement_iri].setdefault(role_iri, []).append(snak)
    return snaks


def _full_snak(fields: dict[str, str]) -> Json | None:
    if moment := _MOMENT.match(fields.get("timeValue", "")):
        # The service has made the date Gregorian, and counts a year 0, which a dump does not.
        year, precision = int(moment[1]), int(fields["timePrecision"])
        year -= year <= 0 and precision >= YEAR
        return _snak("time", {"time": f"{year:+05}{moment[2]}Z", "precision": precision})
    if "quantityAmount" in fields:
        amount = f"{Decimal(fields['quantityAmount']):+f}"
        return _snak("quantity", {"amount": amount, "unit": fields.get("quantityUnit", "1")})
    if "geoLatitude" in fields:
        place = {"latitude": float(fields["geoLatitude"]), "longitude": float(fields["geoLongitude"])}
        return _snak("globecoordinate", place | {"globe": fields.get("geoGlobe", EARTH)}, "globe-coordinate")
    return None


def _simple_snak(term: BoundTerm) -> Json | None:
    """None for an unknown value, and for one that only its full form can give, or none can, as a formula."""
    if is_unknown(term):
        return None
    if term.type == "uri":
        entity = _ENTITY.fullmatch(term.value)
        return (
            _snak("wikibase-entityid", {"id": entity[1]}, "wikibase-item")
            if entity
            else _snak("string", term.value, "url")
        )
    if term.language:
        return _snak("monolingualtext", {"text": term.value, "language": term.language.lower()})
    return _snak("string", term.value) if term.datatype in ("", XSD_STRING) else None


def _snak(kind: str, value: object, datatype: str = "") -> Json:
    return {"snaktype": "value", "datatype": datatype or kind, "datavalue": {"type": kind, "value": value}}
