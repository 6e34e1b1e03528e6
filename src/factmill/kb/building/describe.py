"""Reading an entity's label, names, types, place and popularity out of its facts."""

import math
import re
from collections.abc import Sequence

from msgspec import Struct

from factmill.kb import roles
from factmill.kb.backend import Shape, Standing, StoredFact
from factmill.kb.building.by_entity import EntityRows
from factmill.kb.names import shorter_names
from factmill.kb.records import Entity, NameKind
from factmill.model.iri import dbpedia_title, local_name

MAX_NAME = 300
"""Characters. Anything longer is prose in the wrong place."""
_MAX_DESCRIPTION = 500
_POINT = re.compile(r"(?i)point\s*\(\s*(\S+)\s+([^\s)]+)\s*\)|(\S+)[ ,]+(\S+)")
_WORDY = re.compile(r"[A-Z][^\d]+")


class Description(Struct, gc=False):
    entity: Entity
    names: dict[str, NameKind]
    """Empty for what no text refers to, such as a property or a table's row."""
    languages: list[str]
    superclasses: tuple[str, ...]
    is_class: bool
    is_property: bool
    counted: bool
    """It is one of the things that the KB is about, and not a node, a term or only a label to show."""


class Describer:
    def __init__(self, shapes: Sequence[Shape], lang: Sequence[str]) -> None:
        self._shapes = shapes
        self._predicates = {shape.predicate for shape in shapes}
        self._roles = [_role(shape) for shape in shapes]
        self._links = [not (s.datatype or s.redirect or s.predicate in roles.NOT_LINKS) for s in shapes]
        self._ranks = [_rank(shape, lang or ["en"]) for shape in shapes]

    def describe(self, said: EntityRows) -> Description:
        by_role = self._by_role(said)
        iri, types = said.iri, _objects(by_role.get("type", ()))
        superclasses = _objects(by_role.get("subclass", ()))
        declared_class = not roles.CLASS_TYPES.isdisjoint(types)
        is_class = declared_class or said.has_members or bool(superclasses)
        is_property = iri in self._predicates or roles.is_property(iri, types)
        counted = not (is_property or (declared_class and said.has_members) or self._is_scaffolding(said))
        label = self._best(by_role.get("label") or by_role.get("alias", ()))
        if not label and counted and not is_class:
            label = _name_in(iri)
        counted = counted and bool(label or not is_class)
        stated = _stated_count(by_role, said.population_of_parts)
        entity = Entity(
            iri,
            label,
            self._best(by_role.get("description", ()))[:_MAX_DESCRIPTION],
            float(len(said.facts) + said.in_links) if stated is None else stated,
            stated is not None,
            said.in_links,
            types,
            _objects([f for f in said.facts if self._links[f.shape] and f.object[:2] != "_:"]),
            _objects(by_role.get("parent", ())),
            _coordinates(by_role),
            tuple(said.aliases),
        )
        named = counted and "disambiguates" not in by_role and roles.WIKI_PAGE_TYPES.isdisjoint(types)
        spelled = [fact for role in ("label", "alias") for fact in by_role.get(role, ())] if named else []
        languages = [self._shapes[fact.shape].language for fact in spelled]
        names = self._names(label, by_role) if named else {}
        return Description(entity, names, languages, superclasses, is_class, is_property, counted)

    def _by_role(self, said: EntityRows) -> dict[str, list[StoredFact]]:
        by_role: dict[str, list[StoredFact]] = {}
        for fact in said.facts:
            by_role.setdefault(self._roles[fact.shape], []).append(fact)
        if "own label" in by_role:
            by_role.setdefault("label", by_role["own label"])
        # A title names a book but not a person, so it is the last resort.
        elif "own title" in by_role and not _name_in(said.iri):
            by_role.setdefault("label", by_role["own title"])
        return by_role

    def _is_scaffolding(self, said: EntityRows) -> bool:
        for fact in said.facts:
            shape = self._shapes[fact.shape]
            if not shape.node and shape.standing != Standing.CONTEXT:
                return said.iri.startswith("_:")
        return True

    def _best(self, facts: Sequence[StoredFact]) -> str:
        if len(facts) > 1:
            return min(facts, key=lambda fact: self._ranks[fact.shape]).object.strip()
        return facts[0].object.strip() if facts else ""

    def _names(self, label: str, by_role: dict[str, list[StoredFact]]) -> dict[str, NameKind]:
        """From the most trusted kind to the least, each name under its best."""
        labels, aliases = [label], [fact.object for fact in by_role.get("alias", ())]
        if len(labelled := by_role.get("label", ())) > 1:
            first = min(self._ranks[fact.shape][1] for fact in labelled)
            for fact in labelled:
                (labels if self._ranks[fact.shape][1] == first else aliases).append(fact.object)
        found = [(name, NameKind.LABEL) for name in labels]
        found += [(short, NameKind.SHORT) for name in labels for short in shorter_names(name)]
        if "redirect" in by_role or "redirect label" in by_role:
            found += [(name, NameKind.REDIRECT) for name in _redirect_names(by_role)]
        if aliases:
            found += [(name, NameKind.ALIAS) for name in aliases]
        names: dict[str, NameKind] = {}
        for name, kind in found:
            if 0 < len(name) <= MAX_NAME:
                names.setdefault(name.strip(), kind)
        return names


def _redirect_names(by_role: dict[str, list[StoredFact]]) -> list[str]:
    """DBpedia's redirects often come without labels, but their IRIs spell them."""
    labelled = by_role.get("redirect label", [])
    named = {fact.given[0] for fact in labelled if fact.given}
    unnamed = [
        fact.given[0] for fact in by_role.get("redirect", ()) if fact.given and fact.given[0] not in named
    ]
    return [fact.object for fact in labelled] + [_name_in(iri) for iri in unnamed]


_OF_TEXT = {
    **dict.fromkeys(roles.LABELS, "label"),
    **dict.fromkeys(roles.ALIASES, "alias"),
    **dict.fromkeys(roles.DESCRIPTIONS, "description"),
    **dict.fromkeys(roles.COUNTS, "count"),
    **dict.fromkeys(roles.LATITUDES, "latitude"),
    **dict.fromkeys(roles.LONGITUDES, "longitude"),
    **dict.fromkeys(roles.POINTS, "point"),
}
_OF_ENTITIES = {
    **dict.fromkeys(roles.TYPES, "type"),
    **dict.fromkeys(roles.SUBCLASSES, "subclass"),
    **dict.fromkeys(roles.PARENTS, "parent"),
    roles.DISAMBIGUATES: "disambiguates",
}


def _role(shape: Shape) -> str:
    if shape.redirect:
        if shape.predicate in roles.REDIRECTS:
            return "redirect"
        if shape.predicate in (roles.ABOUT, roles.SITELINKS):
            # In Wikidata's RDF, pages speak of the item, and one of them holds its count.
            return "sitelink" if shape.predicate == roles.ABOUT else "count"
        return "redirect label" if shape.datatype and shape.predicate in roles.LABELS else ""
    if shape.datatype and roles.is_population(shape.predicate):
        return "population"
    if shape.datatype:
        return _OF_TEXT.get(shape.predicate) or roles.own_role(shape.predicate)
    return _OF_ENTITIES.get(shape.predicate, "")


def _rank(shape: Shape, lang: Sequence[str]) -> tuple[tuple[int, int], int]:
    """How fit a text of this shape is to be shown: by standing and language, then by property."""
    order = [*lang, "mul", "", *(f"{tag}-" for tag in lang), "en"]
    tag = shape.language if shape.language in order else shape.language.partition("-")[0] + "-"
    properties = (*roles.LABELS, *roles.DESCRIPTIONS)
    return (
        (shape.standing == Standing.ADDED, order.index(tag) if tag in order else len(order)),
        properties.index(shape.predicate) if shape.predicate in properties else len(properties),
    )


def _objects(facts: Sequence[StoredFact]) -> tuple[str, ...]:
    return tuple({fact.object: None for fact in facts}) if facts else ()


def _name_in(iri: str) -> str:
    """The name that an IRI spells, as DBpedia's do, or nothing if it is a code."""
    if title := dbpedia_title(iri):
        return title
    name = local_name(iri)
    return name.replace("_", " ") if _WORDY.fullmatch(name) else ""


def _number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _stated_count(by_role: dict[str, list[StoredFact]], of_parts: float | None) -> float | None:
    if "sitelink" in by_role and "count" not in by_role:
        return float(len(by_role["sitelink"]))
    for role in ("count", "population"):
        if role not in by_role:
            continue
        dated = [(f.scope, n) for f in by_role[role] if (n := _number(f.object)) is not None]
        if dated and ((count := max(dated)[1]) > 0 or role == "count" or of_parts is None):
            return max(count, 0.0)
    return of_parts


def _coordinates(by_role: dict[str, list[StoredFact]]) -> tuple[float, float] | None:
    if "latitude" in by_role and "longitude" in by_role:
        texts = by_role["latitude"][0].object, by_role["longitude"][0].object
    elif "point" in by_role and (point := _POINT.fullmatch(by_role["point"][0].object)):
        # Well-known text has the longitude first; GeoRSS has it last.
        texts = (point[2], point[1]) if point[1] else (point[3], point[4])
    else:
        return None
    latitude, longitude = map(_number, texts)
    if latitude is None or longitude is None or abs(latitude) > 90 or abs(longitude) > 360:
        return None
    return latitude, longitude
