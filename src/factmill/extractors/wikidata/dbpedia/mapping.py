"""From a Wikidata property and value to DBpedia's ontology, by the mapping file or by equivalence."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from factmill.extractors.wikidata import objects
from factmill.extractors.wikidata.dbpedia import values
from factmill.extractors.wikidata.dbpedia.ontology import DbpediaOntology, read_ontology
from factmill.extractors.wikidata.objects import Object
from factmill.model.document import digest
from factmill.model.errors import FactmillError
from factmill.model.iri import dbpedia_iri, expand
from factmill.model.vocab import (
    DBO,
    DBR,
    FOAF,
    GEO,
    OWL_SAME_AS,
    RDF_TYPE,
    RDFS,
    RDFS_SUBCLASS_OF,
    WGS84,
    XSD,
    XSD_STRING,
    XSD_YEAR,
    XSD_YEAR_MONTH,
)
from factmill.store.text import read_text
from factmill.wikibase.values import EARTH, MONTH, YEAR, Coordinate, EntityId, Quantity, Time, Value

ERRORS = "wikidata_r2r_mapping_errors"
LITERALS = "mappingbased_literals"
OBJECTS = "mappingbased_objects_uncleaned"

_GEORSS = "http://www.georss.org/georss/"
_CLASS = "$getDBpediaClass"
_PRECISIONS = {XSD_YEAR: YEAR, XSD_YEAR_MONTH: MONTH}
_DATASETS = {
    RDF_TYPE: "instance_types",
    RDFS_SUBCLASS_OF: "ontology_subclassof",
    OWL_SAME_AS: "sameas_external",
    RDFS + "seeAlso": OBJECTS,
    FOAF + "depiction": "images",
    DBO + "thumbnail": "images",
}


class MappingRule(NamedTuple):
    predicate: str
    template: str | None
    """None passes the value on as it is."""


class MappedTriple(NamedTuple):
    predicate: str
    object: Object
    dataset: str


class PropertyMapping:
    def __init__(self, ontology: DbpediaOntology, rules: dict[str, list[MappingRule]]) -> None:
        self.classes = ontology.classes
        """The ontology's classes by Wikidata id. The first pass extends this to subclasses."""
        self.ontology = ontology
        self._rules = {
            **{
                key: [MappingRule(name, None) for name in names] for key, names in ontology.properties.items()
            },
            "P31": [MappingRule(RDF_TYPE, _CLASS)],
            "P279": [MappingRule(RDFS_SUBCLASS_OF, _CLASS)],
            **rules,
        }

    @classmethod
    def read(cls, ontology: Path | None, mapping: Path | None) -> "PropertyMapping":
        return cls(
            read_ontology(ontology) if ontology else DbpediaOntology(),
            _read_rules(mapping) if mapping else {},
        )

    def fingerprint(self) -> str:
        known = self.ontology
        tables = (self.classes, self._rules, known.related, known.ranges, known.units)
        return digest(*(repr(sorted(t.items())) for t in tables), *sorted(known.object_properties))

    def apply(self, property_id: str, value: Value, datatype: str) -> Iterator[MappedTriple]:
        rules = self._rules.get(property_id, ())
        if isinstance(value, Coordinate) and value.globe != EARTH:
            # WGS84 is a system for the Earth alone.
            if rules:
                yield MappedTriple(GEO + "asWKT", objects.point(value), "geo_coordinates")
            return
        for predicate, template in rules:
            if template == _CLASS:
                for name in self.classes.get(value.id, ()) if isinstance(value, EntityId) else ():
                    yield MappedTriple(predicate, (name, "", ""), _DATASETS.get(predicate, OBJECTS))
            elif template is None:
                yield self._filed(predicate, self._in_range(predicate, value, datatype))
            elif filled := _fill(template, value):
                on_map = isinstance(value, Coordinate)
                yield (
                    MappedTriple(predicate, filled, "geo_coordinates")
                    if on_map
                    else self._filed(predicate, filled)
                )

    def _filed(self, predicate: str, term: Object) -> MappedTriple:
        """With its dataset. A link that the ontology has no place for is kept as text, among the errors."""
        dataset = self._dataset(predicate, term)
        return MappedTriple(
            predicate, (term[0], XSD_STRING, "") if dataset == ERRORS and not term[1] else term, dataset
        )

    def _in_range(self, predicate: str, value: Value, datatype: str) -> Object:
        expected = self.ontology.ranges.get(predicate, "")
        if isinstance(value, Time):
            return values.date(value, min(value.precision, _PRECISIONS.get(expected, value.precision)))
        if isinstance(value, Quantity) and (number := self._number(predicate, value, expected)):
            return number
        if isinstance(value, str) and predicate not in self.ontology.object_properties:
            return value, XSD + "anyURI" if expected == XSD + "anyURI" else XSD_STRING, ""
        return values.dbpedia_object(value, datatype)

    def _number(self, predicate: str, value: Quantity, expected: str) -> Object | None:
        """A quantity in the unit and datatype that the ontology prescribes, if it can be put that way."""
        from factmill.model.values import Number, write

        number = Number(Decimal(values.amount(value)), objects.unit_iri(value))
        unit = self.ontology.units.get(predicate, "")
        if not expected or expected == XSD_STRING or (number.unit and not unit and expected.startswith(XSD)):
            return None
        term = write(number, expected, unit)
        return (term.object, term.datatype, "") if term else None

    def _dataset(self, predicate: str, term: Object) -> str:
        text, datatype, _ = term
        known = self.ontology
        wants_link = predicate in _DATASETS or predicate in known.object_properties
        if datatype:
            is_address = datatype == XSD_STRING and text.startswith(("http:", "https:"))
            return ERRORS if wants_link or is_address else LITERALS
        if not wants_link and predicate in known.ranges:
            return ERRORS
        if predicate == OWL_SAME_AS and text.startswith("http://commons.dbpedia.org/"):
            return "sameas_wikidata"
        return _DATASETS.get(predicate, OBJECTS)


def _fill(template: str, value: Value) -> Object | None:
    if template.startswith("$get"):
        return _coordinate_part(template, value) if isinstance(value, Coordinate) else None
    text = value.id if isinstance(value, EntityId) else values.dbpedia_object(value, "")[0]
    if "$2" in template:
        filled = template.replace("$2", dbpedia_iri(text).removeprefix(DBR))
    else:
        filled = template.replace("$1", text.replace(" ", "_"))
    term = objects.url(filled)
    return term if not term[1] else (filled, XSD_STRING, "")


def _coordinate_part(template: str, value: Coordinate) -> Object | None:
    return {
        "$getLatitude": (values.degrees(value.latitude), values.XSD_FLOAT, ""),
        "$getLongitude": (values.degrees(value.longitude), values.XSD_FLOAT, ""),
        "$getGeoRss": (values.latitude_longitude(value), XSD_STRING, ""),
    }.get(template)


def _read_rules(path: Path) -> dict[str, list[MappingRule]]:
    """DBpedia's own file repeats some keys, so objects are read as tuples of pairs."""
    rules: dict[str, list[MappingRule]] = {}
    try:
        entries = json.loads(read_text(path), object_pairs_hook=tuple)
    except json.JSONDecodeError as error:
        raise FactmillError(f"{path}, line {error.lineno}: {error.msg}; check the JSON there") from None
    if not isinstance(entries, tuple):
        raise FactmillError(f"{path}: a mapping is a JSON object whose keys are property ids")
    for key, listed in entries:
        try:
            rules[key] = list(dict.fromkeys([*rules.get(key, ()), *_rules_of(key, listed)]))
        except ValueError as error:
            raise FactmillError(f"{path}: in {key}: {error}") from None
    return rules


def _rules_of(key: str, listed: Any) -> Iterator[MappingRule]:
    shape = 'write entries such as "P214": [{"owl:sameAs": "http://viaf.org/viaf/$1"}]'
    members = listed if isinstance(listed, list) else [listed]
    if not re.fullmatch("P[0-9]+", key) or not all(isinstance(member, tuple) for member in members):
        raise ValueError(shape)
    for name, template in (pair for member in members for pair in member):
        if not isinstance(template, str):
            raise ValueError(shape)
        predicate = expand(name if ":" in name else f"dbo:{name}", {"geo": WGS84, "georss": _GEORSS})
        yield MappingRule(predicate, None if template in ("", "$1") else template)
