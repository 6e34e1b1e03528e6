"""The tables of classes and properties, counted from the entities."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from factmill.kb import roles
from factmill.kb.backend import Shape, Standing
from factmill.kb.building.by_entity import EntityRows
from factmill.kb.building.describe import Description
from factmill.kb.names import readable
from factmill.kb.records import ClassInfo, PropertyInfo
from factmill.model.iri import local_name
from factmill.model.vocab import OWL, WD, WDT

_COMMON_TYPES = 20
_CHUNK = 2000


@dataclass(slots=True)
class _Usage:
    subjects: int = 0
    single: int = 0
    subject_types: Counter[str] = field(default_factory=Counter)
    object_types: Counter[str] = field(default_factory=Counter)


def chunks(lists: Mapping[str, list[str]]) -> Iterator[tuple[str, bytes]]:
    for owner, iris in lists.items():
        for start in range(0, len(iris), _CHUNK):
            yield f"{owner} {iris[start]}", zlib.compress("\n".join(iris[start : start + _CHUNK]).encode(), 1)


@dataclass
class SchemaCounts:
    labels: dict[str, str] = field(default_factory=dict)
    parents: dict[str, tuple[str, ...]] = field(default_factory=dict)
    declared: dict[str, dict[str, tuple[str, ...]]] = field(default_factory=dict)
    """For each property that is a subject: its types, domain and range."""
    type_sets: Counter[tuple[str, ...]] = field(default_factory=Counter)
    by_shape: Counter[int] = field(default_factory=Counter)
    usage: defaultdict[str, _Usage] = field(default_factory=lambda: defaultdict(_Usage))
    lists: dict[str, list[tuple[str, bytes]]] = field(default_factory=dict)
    """The records of the tables `member` and `holder`. They are written at once, and not added up."""

    @classmethod
    def of(cls, described: Sequence[tuple[EntityRows, Description]], shapes: Sequence[Shape]) -> Self:
        schema = cls()
        members: defaultdict[str, list[str]] = defaultdict(list)
        for said, description in described:
            entity = description.entity
            if description.is_class or description.is_property:
                schema._note_term(said, description, shapes)
            if entity.types and description.counted:
                schema.type_sets[entity.types] += 1
                for iri in entity.types:
                    members[iri].append(entity.iri)
                    for predicate, count in said.object_of.items():
                        schema.usage[predicate].object_types[iri] += count
        holders = schema._count_properties(described, shapes)
        schema.lists = {"member": list(chunks(members)), "holder": list(chunks(holders))}
        return schema

    def _note_term(self, said: EntityRows, description: Description, shapes: Sequence[Shape]) -> None:
        entity = description.entity
        self.labels[entity.iri] = entity.label
        if description.is_class:
            self.parents[entity.iri] = description.superclasses
        if description.is_property:
            self.declared[entity.iri] = {"types": entity.types} | {
                predicate: tuple(f.object for f in said.facts if shapes[f.shape].predicate == predicate)
                for predicate in (roles.DOMAIN, roles.RANGE, roles.UNIT)
            }

    def _count_properties(
        self, described: Iterable[tuple[EntityRows, Description]], shapes: Sequence[Shape]
    ) -> dict[str, list[str]]:
        """Returns the subjects of each property. Most entities are alike, so each pattern is studied once."""
        alike: dict[tuple[tuple[str, ...], tuple[tuple[int, str], ...]], list[str]] = {}
        for said, description in described:
            pattern = tuple([(fact.shape, fact.scope) for fact in said.facts])
            alike.setdefault((description.entity.types, pattern), []).append(said.iri)
        holders: defaultdict[str, list[str]] = defaultdict(list)
        for (types, pattern), iris in alike.items():
            slots: dict[str, list[tuple[str, str]]] = {}
            for number, scope in pattern:
                shape = shapes[number]
                filled = slots.setdefault(shape.predicate, [])
                if shape.standing != Standing.ADDED and not shape.redirect:
                    self.by_shape[number] += len(iris)
                    filled.append((shape.language, scope))
            for predicate, filled in slots.items():
                holders[predicate] += iris
                if filled:
                    usage = self.usage[predicate]
                    usage.subjects += len(iris)
                    usage.single += len(iris) * (len(set(filled)) == len(filled))
                    for iri in types:
                        usage.subject_types[iri] += len(iris)
        return {predicate: sorted(iris) for predicate, iris in holders.items()}

    def add(self, other: "SchemaCounts") -> None:
        self.labels |= other.labels
        self.parents |= other.parents
        self.declared |= other.declared
        self.type_sets.update(other.type_sets)
        self.by_shape.update(other.by_shape)
        for predicate, more in other.usage.items():
            usage = self.usage[predicate]
            usage.subjects += more.subjects
            usage.single += more.single
            usage.subject_types.update(more.subject_types)
            usage.object_types.update(more.object_types)

    def _label(self, iri: str) -> str:
        # Wikidata labels the property's entity, not the predicate that its statements use.
        label = self.labels.get(iri) or self.labels.get(iri.replace(WDT, WD))
        name = local_name(iri)
        return label or (name if iri.startswith((WD, WDT)) else readable(name))

    def classes(self) -> list[ClassInfo]:
        sizes: Counter[str] = Counter()
        for types, count in self.type_sets.items():
            for iri in roles.reachable(types, self.parents):
                sizes[iri] += count
        above = {parent for parents in self.parents.values() for parent in parents}
        known = sorted({*self.parents, *above, *sizes})
        return [ClassInfo(iri, self._label(iri), self.parents.get(iri, ()), sizes[iri]) for iri in known]

    def properties(self, shapes: Sequence[Shape]) -> list[PropertyInfo]:
        forms: defaultdict[str, list[tuple[Shape, int]]] = defaultdict(list)
        for number, count in sorted(self.by_shape.items()):
            forms[shapes[number].predicate].append((shapes[number], count))
        declared = {iri for iri in self.declared if iri not in forms and not iri.startswith(WD)}
        described = {iri for iri in declared if self.labels[iri] or any(self.declared[iri].values())}
        return [self._property(iri, forms[iri]) for iri in sorted({*forms, *described})]

    def _property(self, iri: str, forms: list[tuple[Shape, int]]) -> PropertyInfo:
        usage, declared = self.usage[iri], self.declared.get(iri, {})
        types, ranges = declared.get("types", ()), declared.get(roles.RANGE, ())
        facts = sum(count for _, count in forms)
        datatype = _usual(forms, "datatype") if forms else roles.declared_datatype(types, ranges)
        usual = [(shape, count) for shape, count in forms if shape.datatype == datatype]
        return PropertyInfo(
            iri,
            self._label(iri),
            facts,
            usage.subjects,
            datatype,
            _usual(forms, "unit") or next(iter(declared.get(roles.UNIT, ())), ""),
            _usual(usual, "language"),
            sum(count for shape, count in forms if not shape.datatype) / max(facts, 1),
            usage.single / max(usage.subjects, 1),
            OWL + "FunctionalProperty" in types,
            OWL + "InverseFunctionalProperty" in types,
            declared.get(roles.DOMAIN, ()),
            ranges,
            dict(usage.subject_types.most_common(_COMMON_TYPES)),
            dict(usage.object_types.most_common(_COMMON_TYPES)),
        )


def _usual(forms: list[tuple[Shape, int]], attribute: str) -> str:
    counts: Counter[str] = Counter()
    for shape, count in forms:
        counts[getattr(shape, attribute)] += count
    return counts.most_common(1)[0][0] if counts else ""
