"""A snak's value as DBpedia writes it, but with its unit, globe or language kept."""

from decimal import Decimal

from factmill.extractors.wikidata import objects
from factmill.extractors.wikidata.dbpedia.datasets import RESOURCE
from factmill.extractors.wikidata.objects import Object
from factmill.model.vocab import XSD, XSD_STRING
from factmill.wikibase.values import (
    DAY,
    EARTH,
    JULIAN,
    MONTH,
    YEAR,
    Coordinate,
    EntityId,
    Quantity,
    Time,
    Value,
    from_julian,
)

XSD_FLOAT = XSD + "float"


def dbpedia_object(value: Value, datatype: str) -> Object:
    if isinstance(value, EntityId):
        iri = objects.entity_iri(value.id)
        return RESOURCE + value.id if value.id.startswith("Q") else iri, "", ""
    if isinstance(value, str):
        is_link = datatype == "url" or (value.startswith(("http://", "https://")) and " " not in value)
        return objects.url(value) if is_link else (value, XSD_STRING, "")
    if isinstance(value, Time):
        return date(value, value.precision)
    if isinstance(value, Quantity):
        # As elsewhere in DBpedia, a unit is the literal's datatype.
        return amount(value), objects.unit_iri(value) or XSD_FLOAT, ""
    if isinstance(value, Coordinate) and value.globe == EARTH:
        return latitude_longitude(value), XSD_STRING, ""
    return objects.rdf_object(value, datatype)


def amount(value: Quantity) -> str:
    return objects.decimal(value.amount)[0].removeprefix("+")


def degrees(number: float) -> str:
    return f"{Decimal(repr(number)):f}"


def latitude_longitude(value: Coordinate) -> str:
    return f"{degrees(value.latitude)} {degrees(value.longitude)}"


def date(value: Time, precision: int) -> Object:
    """Gregorian, at the given precision. Unlike Wikibase, DBpedia has no year 0: -0001 is 1 BCE."""
    day = value.gregorian()
    if day is None:
        return value.time, XSD_STRING, ""
    if value.calendarmodel == JULIAN and value.precision == MONTH:
        day = from_julian(*day)
    year = day.year - 1 if day.year <= 0 and value.precision >= YEAR else day.year
    step = 10 ** (YEAR - min(max(precision, 0), YEAR))
    truncated = abs(year) // step * step * (1 if year > 0 else -1)
    return day._replace(year=truncated or year).iso(min(precision, DAY)), objects.date_datatype(precision), ""
