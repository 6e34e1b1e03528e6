"""A snak's value as the object of a triple, the way Wikibase writes it."""

import re
from functools import lru_cache
from urllib.parse import quote

from factmill.extractors.wikidata.hashes import padded_time, php_float
from factmill.extractors.wikidata.wikis import encode_file_name, encode_title, term_tag
from factmill.model.errors import Reject
from factmill.model.iri import from_url, is_iri
from factmill.model.vocab import (
    GEO,
    RDF_LANG_STRING,
    WD,
    XSD,
    XSD_DATE,
    XSD_DATE_TIME,
    XSD_DECIMAL,
    XSD_STRING,
    XSD_YEAR,
    XSD_YEAR_MONTH,
)
from factmill.wikibase.values import (
    DAY,
    EARTH,
    MONTH,
    Coordinate,
    EntityId,
    MonolingualText,
    Quantity,
    Time,
    Value,
)

Object = tuple[str, str, str]
"""A claim's `object`, `datatype` and `language`."""

LINK_DATATYPES = frozenset({"url", "commonsMedia", "geo-shape", "tabular-data"})
"""The datatypes whose strings are written as IRIs."""
DATATYPES = LINK_DATATYPES | {
    "entity-schema",
    "external-id",
    "globe-coordinate",
    "math",
    "monolingualtext",
    "musical-notation",
    "quantity",
    "string",
    "time",
    *(f"wikibase-{kind}" for kind in ("item", "property", "lexeme", "form", "sense")),
}

_ENTITY_ID = re.compile(r"[A-Z][0-9]+(?:-[A-Z][0-9]+)?")
_DECIMAL = re.compile(r"[+-]?[0-9]+(?:\.[0-9]+)?")
_URL_ESCAPES = {ord(character): quote(character) for character in ' "<>\\`^{}|'}


def rdf_object(value: Value, datatype: str) -> Object:
    if isinstance(value, EntityId):
        return entity_iri(value.id), "", ""
    if isinstance(value, str):
        return _link(value, datatype) if datatype in LINK_DATATYPES else (value, XSD_STRING, "")
    if isinstance(value, Time):
        day = value.gregorian()
        if day is None:
            return padded_time(value), XSD_STRING, ""
        return day.iso() + value.time[-10:], XSD_DATE_TIME, ""
    if isinstance(value, Quantity):
        return decimal(value.amount)
    if isinstance(value, MonolingualText):
        return value.text, RDF_LANG_STRING, term_tag(value.language)
    return point(value)


def decimal(amount: str) -> Object:
    if not _DECIMAL.fullmatch(amount):
        raise Reject(f"the amount {amount[:40]!r} is not a decimal number")
    return amount, XSD_DECIMAL, ""


def point(value: Coordinate) -> Object:
    globe = "" if value.globe == EARTH else f"<{item_iri(value.globe)}> "
    return f"{globe}Point({php_float(value.longitude)} {php_float(value.latitude)})", GEO + "wktLiteral", ""


def date_datatype(precision: int) -> str:
    return XSD_DATE if precision >= DAY else XSD_YEAR_MONTH if precision == MONTH else XSD_YEAR


def url(text: str) -> Object:
    """An IRI. Editors get away with some that no strict parser takes: those are mended, or else are text."""
    escaped = text.strip().translate(_URL_ESCAPES)
    iri = escaped if is_iri(escaped) else from_url(escaped)
    return (iri, "", "") if iri else (text, XSD + "anyURI", "")


def _link(name: str, datatype: str) -> Object:
    if datatype == "url":
        return url(name)
    if datatype == "commonsMedia":
        return "http://commons.wikimedia.org/wiki/Special:FilePath/" + encode_file_name(name), "", ""
    page = "+".join(map(encode_title, name.split(" ")))
    return "http://commons.wikimedia.org/data/main/" + page, "", ""


@lru_cache(maxsize=1 << 16)
def entity_iri(entity_id: str) -> str:
    if not _ENTITY_ID.fullmatch(entity_id):
        raise Reject(f"{entity_id[:40]!r} is not an entity id")
    return WD + entity_id


@lru_cache(maxsize=4096)
def item_iri(iri: str) -> str:
    """A unit, globe or calendar, checked."""
    if not is_iri(iri):
        raise Reject(f"{iri[:80]!r} is not the IRI of a unit, globe or calendar")
    return iri


def unit_iri(value: Quantity) -> str:
    """Empty for a bare number."""
    return "" if value.unit in ("1", WD + "Q199") else item_iri(value.unit)
