"""What the mapping needs to know of DBpedia's ontology."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from factmill.kb.roles import reachable
from factmill.model.errors import FactmillError
from factmill.model.vocab import OWL, RDF_TYPE, RDFS, RDFS_LABEL, RDFS_SUBCLASS_OF

_WIKIDATA = re.compile(
    r"https?://(?:www\.)?wikidata\.org/(?:entity|wiki|prop/direct)/(?:Property:)?([QP]\d+)"
)
_UNIT_IN_LABEL = re.compile(r"\((.+)\)$")


@dataclass
class DbpediaOntology:
    classes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For a Wikidata item's id, the classes that are equivalent to it."""
    properties: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The same for a Wikidata property's id."""
    related: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For a class, its superclasses, with its and their equivalents."""
    object_properties: set[str] = field(default_factory=set)
    ranges: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    """DBpedia states a property's unit only in its label, as in `weight (g)`."""


def read_ontology(path: Path) -> DbpediaOntology:
    from factmill.sources.rdf import read_rdf

    ontology = DbpediaOntology()
    above: dict[str, list[str]] = {}
    for claim in read_rdf([str(path)]):
        subject, predicate, target = claim.subject, claim.predicate, claim.object
        if predicate in (OWL + "equivalentClass", OWL + "equivalentProperty"):
            _add_equivalent(ontology, subject, target)
            _add_equivalent(ontology, target, subject)
        if predicate in (OWL + "equivalentClass", RDFS_SUBCLASS_OF):
            if not claim.datatype and not target.startswith("_:"):
                above.setdefault(subject, []).append(target)
        elif predicate == RDF_TYPE and target == OWL + "ObjectProperty":
            ontology.object_properties.add(subject)
        elif predicate == RDFS + "range":
            ontology.ranges[subject] = target
        elif predicate == RDFS_LABEL and claim.language in ("", "en") and (unit := _unit(target)):
            ontology.units[subject] = unit
    if not ontology.classes and not ontology.properties:
        raise FactmillError(f"{path}: nothing in it is equivalent to a Wikidata id; give DBpedia's ontology")
    for name in sorted({name for names in ontology.classes.values() for name in names}):
        ontology.related[name] = tuple(sorted({*reachable([name], above), OWL + "Thing"} - {name}))
    return ontology


def _add_equivalent(ontology: DbpediaOntology, term: str, other: str) -> None:
    match = _WIKIDATA.fullmatch(other)
    if match and "://" in term and not _WIKIDATA.fullmatch(term):
        table = ontology.classes if match[1].startswith("Q") else ontology.properties
        table[match[1]] = tuple(sorted({*table.get(match[1], ()), term}))


def _unit(label: str) -> str:
    from factmill.model.values import find_unit

    match = _UNIT_IN_LABEL.search(label)
    # The ontology's label for metres is a Greek letter.
    return find_unit(match[1].replace("μ", "m")) if match else ""
