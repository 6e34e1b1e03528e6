"""What the properties of common vocabularies mean to a knowledge base."""

from collections.abc import Collection, Iterable, Mapping

from factmill.kb.records import NameKind
from factmill.model.iri import expand, local_name
from factmill.model.vocab import (
    FM,
    OWL,
    OWL_SAME_AS,
    RDF_LANG_STRING,
    SCHEMA,
    WD,
    WDT,
    WIKIBASE,
    XSD,
    XSD_STRING,
)

_MORE_PREFIXES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "georss": "http://www.georss.org/georss/",
    "skosxl": "http://www.w3.org/2008/05/skos-xl#",
    "obo": "http://purl.obolibrary.org/obo/",
    "oio": "http://www.geneontology.org/formats/oboInOwl#",
}


def _terms(names: str) -> tuple[str, ...]:
    """In the order given. schema.org is written with both schemes."""
    iris = [expand(name, _MORE_PREFIXES) for name in names.split()]
    secure = [iri.replace("http:", "https:") for iri in iris if iri.startswith(SCHEMA)]
    return (*iris, *secure)


LABELS = _terms("rdfs:label skos:prefLabel schema:name gn:name foaf:name dct:title dc:title")
"""The first that an entity has gives its labels; the others then give aliases."""
ALIASES = _terms(
    "skos:altLabel skos:hiddenLabel schema:alternateName schema:legalName gn:alternateName gn:officialName "
    "gn:shortName foaf:nick dbo:alias dbo:abbreviation dbo:birthName dbo:demonym dct:alternative "
    "oio:hasExactSynonym wdt:P1448 wdt:P1477 wdt:P1549 wdt:P1813"
)
NAMES = dict.fromkeys(ALIASES, NameKind.ALIAS) | dict.fromkeys(LABELS, NameKind.LABEL)
*LABEL_NODES, LITERAL_FORM = _terms("skosxl:prefLabel skosxl:altLabel skosxl:hiddenLabel skosxl:literalForm")
"""A thesaurus in SKOS-XL keeps each name in a node of its own."""
DESCRIPTIONS = _terms(
    "schema:description rdfs:comment dbo:description skos:definition dct:description dc:description "
    "dbo:abstract obo:IAO_0000115"
)
TYPES = _terms("rdf:type wdt:P31")
SUBCLASSES = _terms("rdfs:subClassOf wdt:P279")
REDIRECTS = _terms("dbo:wikiPageRedirects")
IDENTITY = (OWL_SAME_AS, *REDIRECTS)
DIFFERENT_FROM = OWL + "differentFrom"
PARENTS = _terms(
    "gn:parentFeature gn:parentADM2 gn:parentADM1 gn:parentCountry wdt:P131 wdt:P17 wdt:P361 dbo:isPartOf "
    "dbo:country dbo:state dbo:region schema:containedInPlace schema:isPartOf dct:isPartOf skos:broader"
)
COUNTS = _terms("fm:popularity wikibase:sitelinks dbo:wikiPageInLinkCount")
LATITUDES = _terms("wgs84:lat schema:latitude")
LONGITUDES = _terms("wgs84:long schema:longitude")
POINTS = _terms("wdt:P625 geo:asWKT wgs84:geometry georss:point")
DOMAIN, RANGE, DISAMBIGUATES = _terms("rdfs:domain rdfs:range dbo:wikiPageDisambiguates")
UNIT = FM + "unit"
"""Of a property: the unit that its numbers are in."""
ABOUT, SITELINKS = SCHEMA + "about", WIKIBASE + "sitelinks"
NOT_LINKS = (*TYPES, *SUBCLASSES, *IDENTITY, DOMAIN, RANGE, UNIT, DISAMBIGUATES, *_terms("itsrdf:taIdentRef"))
"""The last is the linker's own output. Counted as in-links after `kb add`, it would confirm itself."""

CLASS_TYPES = frozenset(_terms("owl:Class rdfs:Class"))
WIKI_PAGE_TYPES = frozenset(_terms("wd:Q4167410 wd:Q4167836 wd:Q11266439"))
"""Disambiguation pages, categories and templates, which no text refers to."""
_PROPERTY_TYPES = frozenset(
    _terms(
        "rdf:Property owl:ObjectProperty owl:DatatypeProperty owl:AnnotationProperty owl:FunctionalProperty "
        "owl:InverseFunctionalProperty wikibase:Property"
    )
)
_OWN_ROLES = {
    **dict.fromkeys(("name", "label", "fullname", "displayname", "preferredname", "fn"), "own label"),
    **dict.fromkeys(("alias", "synonym", "altname", "alternatename", "acronym", "abbreviation"), "alias"),
    "title": "own title",
    "description": "description",
}


def own_role(predicate: str) -> str:
    """What a text property of someone's own vocabulary is for, going by its name, such as `ex:hasName`."""
    # DBpedia's infobox properties mean whatever each template meant by them.
    if "dbpedia.org/" in predicate:
        return ""
    return _OWN_ROLES.get(local_name(predicate).lower().replace("_", "").removeprefix("has"), "")


def is_property(iri: str, types: Iterable[str]) -> bool:
    return iri.startswith(WD + "P") or not _PROPERTY_TYPES.isdisjoint(types)


def is_population(predicate: str) -> bool:
    return predicate == WDT + "P1082" or local_name(predicate) in ("population", "populationTotal")


def declared_datatype(types: Collection[str], ranges: Iterable[str]) -> str:
    """Of a property that only the ontology speaks of; empty if it takes entities."""
    literal = [iri for iri in ranges if iri.startswith(XSD) or iri == RDF_LANG_STRING]
    return literal[0] if literal else XSD_STRING if OWL + "DatatypeProperty" in types else ""


def reachable(starts: Iterable[str], edges: Mapping[str, Iterable[str]]) -> tuple[str, ...]:
    """The starts and all that they lead to, nearest first. Real hierarchies have cycles."""
    order = list(dict.fromkeys(starts))
    seen = set(order)
    for node in order:
        for neighbour in edges.get(node, ()):
            if neighbour not in seen:
                seen.add(neighbour)
                order.append(neighbour)
    return tuple(order)
