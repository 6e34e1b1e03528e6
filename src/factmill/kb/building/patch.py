"""Adding a few facts to a knowledge base by changing only the records that they touch."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from msgspec import structs

from factmill.kb import roles
from factmill.kb.backend import CachedTable, Shape, Standing, StoredFact, Writer
from factmill.kb.building.by_entity import MAX_BACKLINKS, EntityRows
from factmill.kb.building.describe import Describer, Description
from factmill.kb.building.output import Output
from factmill.kb.building.patch_names import NamePatch
from factmill.kb.building.schema import chunks
from factmill.kb.interface import KnowledgeBase
from factmill.kb.names import readable
from factmill.kb.records import ClassInfo, Entity
from factmill.model.claim import Claim
from factmill.model.iri import local_name, normalise
from factmill.model.vocab import OWL_SAME_AS

_RESHAPING = frozenset((*roles.SUBCLASSES, *roles.REDIRECTS, roles.ABOUT, roles.DIFFERENT_FROM))


def can_patch(kb: KnowledgeBase, claims: Sequence[Claim]) -> bool:
    """Not if they join entities or speak of classes or properties, since that changes other records too."""
    subjects = {claim.subject for claim in claims}
    links = [c for c in claims if c.predicate == OWL_SAME_AS and not c.datatype and not c.node]
    written = kb.resolve({*subjects, *(link.object for link in links)})
    if len({link.object for link in links}) < len({(link.subject, link.object) for link in links}):
        return False
    described = {*written, *(claim.subject for claim in claims if claim.predicate != OWL_SAME_AS)}
    pointed_to = {c.object for c in claims if not c.datatype and c.predicate != OWL_SAME_AS}
    for link in links:
        is_new_name = link.subject in described and not any(
            link.object in own for own in (written, subjects, pointed_to)
        )
        if not is_new_name and written.get(link.subject, link.subject) != written.get(link.object):
            return False
    types = {claim.object for claim in claims if claim.predicate in roles.TYPES}
    return not (
        any(claim.predicate in _RESHAPING for claim in claims)
        or any(normalise(iri) != iri for iri in subjects - written.keys())
        or roles.is_property("", types)
        or types & {*roles.CLASS_TYPES, *subjects}
        or kb.classes(subjects)
        or kb.properties(subjects)
    )


class Patch:
    """An entity that the knowledge base had keeps its popularity, which is filed under each of its names."""

    def __init__(self, kb: KnowledgeBase, writer: Writer) -> None:
        self._kb, self._output = kb, Output(writer)
        self._shapes = list(kb.shapes)
        self._numbers = {shape: number for number, shape in enumerate(self._shapes)}
        self._counts = Counter(kb.info.counts)
        self._changed = False
        self._rows: dict[str, EntityRows] = {}
        self._pointing: defaultdict[str, set[str]] = defaultdict(set)
        self._holders: defaultdict[str, list[str]] = defaultdict(list)

    def apply(self, claims: Sequence[Claim]) -> None:
        kb, output = self._kb, self._output
        written = kb.resolve({iri for c in claims for iri in (c.subject, *[c.object] * (not c.datatype))})
        subjects = sorted({written.get(claim.subject, claim.subject) for claim in claims})
        before = kb.entities(subjects)
        stored = CachedTable[list[StoredFact]](kb.backend, "fact", list[StoredFact], 0).get(subjects)
        for iri in subjects:
            self._rows[iri] = EntityRows(
                iri, stored.get(iri, []), list(before[iri].same_as) if iri in before else []
            )
        for claim in claims:
            self._add(claim, written)
        entities = self._link()
        describer = Describer(self._shapes, kb.info.lang)
        names, members, languages = NamePatch(kb), defaultdict(list), Counter(kb.info.languages)
        sizes: Counter[str] = Counter()
        for iri, rows in self._rows.items():
            rows.facts.sort(key=lambda fact: (structs.astuple(self._shapes[fact.shape]), fact.object))
            description, old = describer.describe(rows), before.get(iri)
            entities[iri] = entity = _keeping_popularity(description, old)
            if description.counted:
                names.add(entity, description.names)
                old_types = old.types if old else ()
                for name in set(entity.types).difference(old_types):
                    members[name].append(iri)
                sizes.update(self._above(entity.types) - self._above(old_types))
                self._counts["entities"] += old is None
                self._counts["descriptions"] += bool(entity.description) and not (old and old.description)
                languages.update(
                    () if old else ("" if tag == "mul" else tag for tag in description.languages)
                )
        output.put("entity", entities.items())
        output.put("entity", ((alias, iri) for iri, rows in self._rows.items() for alias in rows.aliases))
        output.put("fact", ((iri, rows.facts) for iri, rows in self._rows.items()))
        output.put_encoded("member", list(chunks(members)))
        output.put_encoded("holder", list(chunks(self._holders)))
        self._grow_classes(sizes)
        self._counts["names"] += names.write(output)
        output.put("meta", [("shapes", self._shapes)])
        info = structs.replace(
            kb.info,
            fingerprint=output.fingerprint(kb.fingerprint) if self._changed else kb.fingerprint,
            counts={name: n for name, n in self._counts.items() if n or name in kb.info.counts},
            languages=dict(languages.most_common()),
        )
        output.put("meta", [("info", info)])

    def _add(self, claim: Claim, written: dict[str, str]) -> None:
        rows = self._rows[written.get(claim.subject, claim.subject)]
        is_link = claim.predicate == OWL_SAME_AS and not claim.datatype
        value = claim.object if claim.datatype or is_link else written.get(claim.object, claim.object)
        said = (claim.predicate, claim.datatype, claim.language)
        same = [f for f in rows.facts if (f.object, f.scope) == (value, claim.scope)]
        shapes = [self._shapes[fact.shape] for fact in same]
        if any((s.predicate, s.datatype, s.language) == said and s.standing == Standing.GOLD for s in shapes):
            return
        precision = -1 if claim.precision is None else claim.precision
        shape = Shape(*said, claim.unit, precision, claim.node, Standing.ADDED, False)
        if (number := self._numbers.setdefault(shape, len(self._shapes))) == len(self._shapes):
            self._shapes.append(shape)
        fact = next((fact for fact in same if fact.shape == number), None)
        if fact is None:
            if all(self._shapes[other.shape].predicate != claim.predicate for other in rows.facts):
                self._holders[claim.predicate].append(rows.iri)
            given = claim.subject, claim.object
            fact = StoredFact(number, value, claim.scope, None if given == (rows.iri, value) else given)
            rows.facts.append(fact)
            self._counts["added facts"] += 1
            if is_link and not claim.node and value not in (rows.iri, *rows.aliases):
                rows.aliases = sorted([*rows.aliases, value])
                self._counts["joined IRIs"] += 1
            elif not claim.datatype and claim.predicate not in roles.NOT_LINKS and value != rows.iri:
                self._pointing[value].add(rows.iri)
        sources = {*fact.sources, (claim.source, claim.graph)}
        self._changed |= len(sources) > len(fact.sources)
        fact.sources = tuple(sorted(sources, key=lambda pair: pair[::-1]))

    def _link(self) -> dict[str, Entity]:
        """Write the backlinks and count the in-links. Returns the entities that only gained in-links."""
        touched = {*self._pointing, *self._rows}
        known, earlier = self._kb.entities(touched), self._kb.backlinks(touched)
        changed, backlinks = {}, {}
        for iri in sorted(touched & {*known, *self._rows}):
            more = self._pointing.get(iri, set()).difference(earlier.get(iri, ()))
            in_links = len(more) + (known[iri].in_links if iri in known else 0)
            if more:
                backlinks[iri] = sorted([*earlier.get(iri, ()), *more])[:MAX_BACKLINKS]
            if iri in self._rows:
                self._rows[iri].in_links = in_links
            else:
                changed[iri] = structs.replace(known[iri], in_links=in_links)
        self._output.put("backlink", backlinks.items())
        return changed

    def _above(self, types: Iterable[str]) -> set[str]:
        return {name for above in self._kb.ancestors(types).values() for name in above}

    def _grow_classes(self, sizes: Counter[str]) -> None:
        known = self._kb.classes(sizes)
        self._counts["classes"] += len(sizes) - len(known)
        for iri, more in sorted(sizes.items()):
            info = known.get(iri) or ClassInfo(
                iri, self._kb.labels([iri]).get(iri) or readable(local_name(iri)), (), 0
            )
            self._output.put("class", [(iri, structs.replace(info, size=info.size + more))])


def _keeping_popularity(description: Description, old: Entity | None) -> Entity:
    if old is None:
        return description.entity
    return structs.replace(description.entity, popularity=old.popularity, stated=old.stated)
