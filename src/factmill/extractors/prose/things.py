"""What the knowledge base says of the things that a sentence names: their kinds and their traits."""

import math
from collections.abc import Iterable
from functools import cache, cached_property
from typing import NamedTuple

from factmill.extractors.prose.sentence import DATE, NUMBER, UNTYPED, End
from factmill.extractors.prose.wording import stem, tokens_of
from factmill.kb import roles
from factmill.kb.interface import KnowledgeBase
from factmill.kb.known import NOT_JUDGED, Known
from factmill.matching.profiles import class_profile, main_class
from factmill.model import values
from factmill.model.claim import Claim
from factmill.model.iri import expand, local_name
from factmill.model.values import Date, Number, Value

_PEOPLE = frozenset(("q5", "q215627", "person", "human", "people", "mensch", "personne", "persona", "pessoa"))
_TOO_BROAD = frozenset(("thing", "agent", "resource", "entity", "namedindividual"))
"""The roots of common ontologies, which tell nothing."""
_ABOUT_THE_GRAPH = frozenset(
    (
        *(*NOT_JUDGED, *roles.NAMES, *roles.COUNTS, *roles.LATITUDES, *roles.LONGITUDES, *roles.POINTS),
        *map(expand, ("dbo:wikiPageWikiLink", "rdfs:seeAlso", "rdfs:subPropertyOf", "owl:differentFrom")),
    )
)
_MOST_CLASSES = 4
_SIZEABLE = 20
_CACHED = 50_000


class Sort(NamedTuple):
    kind: str
    """The broadest class that tells something."""
    person: bool | None
    traits: tuple[str, ...]
    words: frozenset[str] = frozenset()


class Things:
    def __init__(self, kb: KnowledgeBase) -> None:
        self.kb = kb
        self._sorts: dict[tuple[str, ...], Sort] = {}
        self._entities: dict[str, Sort] = {}
        self._usual: dict[tuple[tuple[str, ...], str], bool] = {}
        self._facts: dict[str, dict[str, Known]] = {}

    @cached_property
    def _has_people(self) -> bool:
        types = {
            name
            for info in self.kb.properties().values()
            for name in (*info.subject_types, *info.object_types)
        }
        return any(map(_is_people, (name for above in self.kb.ancestors(types).values() for name in above)))

    def sort_of(self, types: tuple[str, ...]) -> Sort:
        """Of an entity with these stated classes."""
        if types not in self._sorts:
            above = self.kb.ancestors(types).values()
            lines = [
                [c for c in line if local_name(c).lower() not in _TOO_BROAD] or [line[0]] for line in above
            ]
            classes = list(dict.fromkeys(name for line in lines for name in line))
            people = [name for name in classes if _is_people(name)]
            broadest = people[0] if people else max(lines, key=len)[-1] if lines else ""
            shown = self.kb.display_names(classes)
            person = bool(people) if classes and self._has_people else None
            traits = tuple(f"class: {shown[name]}" for name in classes[:_MOST_CLASSES] if name != broadest)
            self._sorts[types] = Sort(shown.get(broadest, UNTYPED), person, traits)
        return self._sorts[types]

    def entities(self, iris: Iterable[str]) -> dict[str, Sort]:
        """Each with the words of its label among its traits."""
        if len(self._entities) > _CACHED:
            self._entities = {}
        wanted = set(iris)
        for iri, entity in self.kb.entities(wanted - self._entities.keys()).items():
            sort = self.sort_of(entity.types)
            words = [word for word in tokens_of(entity.label) if word.isalnum()]
            named = [f"name has: {stem(word)}" for word in words[:6]]
            named += [f"name ends: {word}" for word in words[-1:]] + [f"words in name: {min(len(words), 4)}"]
            self._entities[iri] = sort._replace(
                traits=(*sort.traits, *named), words=frozenset(w for w in words if len(w) > 3)
            )
        return {iri: self._entities[iri] for iri in wanted if iri in self._entities}

    def facts(self, iris: Iterable[str]) -> dict[str, dict[str, Known]]:
        """Each entity's known values by property, as far as a sentence could state them."""
        if len(self._facts) > _CACHED:
            self._facts = {}
        wanted = sorted(iris)
        missing = [iri for iri in wanted if iri not in self._facts]
        stored = self.kb.facts(missing) if missing else {}
        for iri in missing:
            grouped: dict[str, list[Claim]] = {}
            for fact in stored.get(iri, ()):
                if is_statable(fact.predicate):
                    grouped.setdefault(fact.predicate, []).append(fact)
            self._facts[iri] = {predicate: Known(facts, {}) for predicate, facts in grouped.items()}
        return {iri: self._facts[iri] for iri in wanted}

    def is_usual(self, iri: str, predicate: str) -> bool:
        """False if the entity is of a sizeable class whose members do not have the property."""
        entity = self.kb.entities([iri]).get(iri)
        key = (entity.types if entity else (), predicate)
        if key not in self._usual:
            info = self.kb.properties([predicate]).get(predicate)
            profile = class_profile(self.kb, main_class(self.kb, iri))
            self._usual[key] = info is None or profile.size < _SIZEABLE or profile.has(info)
        return self._usual[key]

    def facts_of(self, iri: str) -> dict[str, Known]:
        return self._facts[iri] if iri in self._facts else self.facts([iri])[iri]


@cache
def is_statable(predicate: str) -> bool:
    """Names, classes, coordinates and links between pages are left to other readers."""
    return predicate not in _ABOUT_THE_GRAPH and not roles.own_role(predicate)


def _is_people(iri: str) -> bool:
    return local_name(iri).lower() in _PEOPLE


def value_kind(unit: str) -> str:
    """The kind of a number in this unit: its dimension. All currencies are one kind."""
    if not unit:
        return NUMBER
    return "money" if values.is_currency(unit) else values.dimension_of(unit) or local_name(unit)


def value_end(value: Value, start: int, end: int) -> End | None:
    term = values.write(value)
    if term is None or not isinstance(value, Date | Number):
        return None
    if isinstance(value, Date):
        kind, trait = DATE, f"date: {('a year', 'a month', 'a day')[min(value.precision, 11) - 9]}"
    else:
        size = abs(float(values.in_base_unit(value)[0]))
        kind, trait = (
            value_kind(value.unit),
            f"size: 1e{math.floor(math.log10(size)) if 0 < size < math.inf else 0}",
        )
    return End(
        term.object, kind, "value", start, end, traits=(trait,), datatype=term.datatype, unit=term.unit
    )
