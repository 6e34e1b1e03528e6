"""The knowledge base as its users see it, whether it lies in a file or on a server.

Look-ups take a batch and return a dictionary without the keys that are unknown. Ask once for a whole
document or table: a batch costs little more than one key. Results are cached.
"""

import zlib
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import chain, groupby, islice
from typing import Any, cast

from msgspec import msgpack

from factmill.kb import fuzzy, relevance, roles
from factmill.kb.backend import Backend, CachedTable, Postings, Shape, Standing, StoredFact
from factmill.kb.key_filter import KeyFilter
from factmill.kb.names import name_key, words
from factmill.kb.records import ADDED, Candidate, ClassInfo, Entity, Info, Match, Name, PropertyInfo, Sense
from factmill.kb.sheets import stored as sheets
from factmill.model.claim import Claim
from factmill.model.iri import local_name, normalise

SOURCE = "knowledge base"
"""The `source` of a gold fact."""


class KnowledgeBase:
    """Read-only, picklable and thread-safe. Get one from `kb.open.open_kb`."""

    def __init__(self, backend: Backend, info: Info) -> None:
        self.backend = backend
        self.info = info
        self._entities: CachedTable[Entity | str] = CachedTable(backend, "entity", Entity | str, 80_000)
        self._facts: CachedTable[list[StoredFact]] = CachedTable(backend, "fact", list[StoredFact], 10_000)
        self._backlinks: CachedTable[tuple[str, ...]] = CachedTable(
            backend, "backlink", tuple[str, ...], 5_000
        )
        self._names: CachedTable[Name] = CachedTable(backend, "name", Name, 250_000)
        self._name_filter = KeyFilter(backend, info)
        self._words: CachedTable[Postings] = CachedTable(backend, "word", Postings, 10_000)
        self._spellings: CachedTable[str] = CachedTable(backend, "spelling", str, 10_000)
        self._classes: CachedTable[ClassInfo] = CachedTable(backend, "class", ClassInfo, 50_000)
        self._properties: CachedTable[PropertyInfo] = CachedTable(backend, "property", PropertyInfo, 20_000)
        self._ancestors: dict[str, tuple[str, ...]] = {}
        self._slang: CachedTable[tuple[Sense, ...]] = CachedTable(backend, "slang", tuple[Sense, ...], 20_000)

    def __reduce__(self) -> tuple[Any, ...]:
        return KnowledgeBase, (self.backend, self.info)

    @property
    def fingerprint(self) -> str:
        """A digest of the content: the same for the same facts, wherever and whenever they were built."""
        return self.info.fingerprint

    def has_language(self, tag: str) -> bool:
        """Whether it has names for text in this language. Names with no language serve them all."""
        known = {language.partition("-")[0] for language in (*self.info.languages, *self.info.lang)}
        tagged = known - {""}
        mostly_untagged = not self.info.lang and next(iter(self.info.languages), "") == ""
        return not tag or not tagged or mostly_untagged or tag.lower().partition("-")[0] in tagged

    # Names

    def lookup(self, keys: Iterable[str]) -> dict[str, Name]:
        """For spotting: the entry of each `name_key` that is a name or the first words of one."""
        return self._names.get(self._name_filter.likely(keys))

    def all_names(self) -> Iterator[Name]:
        return (name for _, name in self._names.scan())

    def candidates(self, names: Iterable[str], *, exact: bool = False) -> dict[str, tuple[Candidate, ...]]:
        """The entities that bear each name, whatever its case, accents and punctuation unless `exact`."""
        keys = {name: name_key(name) for name in names}
        entries = self.lookup(keys.values())
        found = {name: entries[key].candidates for name, key in keys.items() if key in entries}
        if exact:
            found = {name: tuple(c for c in found[name] if name in c.spellings) for name in found}
        return {name: candidates for name, candidates in found.items() if candidates}

    def fuzzy(self, names: Iterable[str], *, limit: int = 20, cutoff: float = 0.6) -> dict[str, list[Match]]:
        """Entities with a name like each, best first: typos, and words missing, added or in another order.

        An equal `name_key` scores 1, and all its entities are returned even beyond `limit`.
        """
        keys = {name: name_key(name) for name in names}
        similar = fuzzy.similar_keys(set(keys.values()), self._words, self._spellings, limit, cutoff)
        entries = self.lookup(key for scored in similar.values() for key, _ in scored)
        found = {name: fuzzy.matches(similar[key], entries, limit) for name, key in keys.items()}
        return {name: matches for name, matches in found.items() if matches}

    def containing(self, folded_words: Iterable[str], *, limit: int = 100) -> dict[str, list[str]]:
        """The keys of the names that hold each word, such as a surname, most popular first."""
        found = self._words.get(folded_words)
        return {word: postings.keys.split("\n", limit)[:limit] for word, postings in found.items()}

    def word_counts(self, folded_words: Iterable[str]) -> dict[str, int]:
        """How many names hold each word."""
        return {word: postings.count for word, postings in self._words.get(folded_words).items()}

    def search(self, query: str, *, limit: int = 10) -> list[Match]:
        """BM25 over names and descriptions. For a person's query: too slow for every mention.

        Entities with all the words come first.
        """
        terms = list(dict.fromkeys(words(query)))[:32]
        pool = max(limit, relevance.POOL)
        scores = self.backend.search(terms, pool, every=True) if terms else {}
        named = [candidate.iri for candidate in self.candidates([query]).get(query, ())[:pool]]
        # In a large graph, the famous bearer of a common name can fall outside the pool.
        scores = dict.fromkeys(named, min(scores.values(), default=1.0)) | scores
        found = relevance.ranked(scores, self.entities(scores), terms, named)
        if len(found) < limit and len(terms) > 1:
            partial = self.backend.search(terms, pool, every=False)
            found += relevance.ranked(partial, self.entities(i for i in partial if i not in scores), terms)
        return found[:limit]

    def suggest(self, prefix: str, *, limit: int = 10) -> list[Match]:
        """Popular entities with a name that starts so; those with just that name come first."""
        key = name_key(prefix)
        entries = dict(islice(self._names.scan(key), 2000)) if key else {}
        found = fuzzy.matches([(k, len(key) / len(k)) for k in entries], entries, None)
        return sorted(found, key=lambda match: (match.score < 1, -match.popularity))[:limit]

    # Entities

    def entities(self, iris: Iterable[str]) -> dict[str, Entity]:
        """Under the IRIs asked for. For a redirect or a joined IRI, `Entity.iri` is the one to write."""
        wanted = list(iris)
        found = self._entities.get(wanted)
        if len(found) == len(set(wanted)) and str not in map(type, found.values()):
            return cast(dict[str, Entity], found)
        moved = {iri: to for iri in wanted if isinstance(to := found.get(iri) or normalise(iri), str)}
        moved = {iri: to for iri, to in moved.items() if to != iri}
        if moved:
            targets = self.entities(moved.values())
            found.update({iri: targets[to] for iri, to in moved.items() if to in targets})
        return {iri: entity for iri in wanted if isinstance(entity := found.get(iri), Entity)}

    def resolve(self, iris: Iterable[str]) -> dict[str, str]:
        """The IRI to write for each known one, following redirects and owl:sameAs."""
        return {iri: entity.iri for iri, entity in self.entities(iris).items()}

    def labels(self, iris: Iterable[str]) -> dict[str, str]:
        return {iri: entity.label for iri, entity in self.entities(iris).items() if entity.label}

    def names(self, iris: Iterable[str]) -> dict[str, list[str]]:
        """Each entity's labels and aliases in every language."""
        return {
            iri: list(dict.fromkeys(f.object for f in facts if f.datatype and f.predicate in roles.NAMES))
            for iri, facts in self.facts(iris, added=True).items()
        }

    def backlinks(self, iris: Iterable[str]) -> dict[str, tuple[str, ...]]:
        """Up to 1,000 of the entities that point to each, by the IRIs that the KB writes."""
        return self._backlinks.get(iris)

    # Facts

    def facts(self, iris: Iterable[str], *, added: bool = False) -> dict[str, list[Claim]]:
        """Each entity's gold facts, labels and types included, with the IRIs that the KB writes.

        With `added`, also those from `kb add`, once for each of their sources, with `dataset == ADDED`.
        They tell what the KB already has, and must never be used to judge a source.
        """
        subjects = self.resolve(iris)
        stored = self._facts.get(subjects.values())
        found = {iri: list(self._claims(s, stored.get(s, ()), added)) for iri, s in subjects.items()}
        return {iri: claims for iri, claims in found.items() if claims}

    def facts_with(self, predicate: str, *, added: bool = False) -> Iterator[Claim]:
        """Every fact of one property, by subject. Read it once to index a key such as an ISBN."""
        for subjects in self._chunks("holder", predicate):
            for subject, stored in self._facts.get(subjects).items():
                wanted = (fact for fact in stored if self.shapes[fact.shape].predicate == predicate)
                yield from self._claims(subject, wanted, added)

    def all_facts(self) -> Iterator[Claim]:
        """Every fact with the IRIs it was given with, added ones included."""
        return (claim for _, claims in self.stored_facts() for claim in claims)

    def stored_facts(self) -> Iterator[tuple[Standing, Iterator[Claim]]]:
        """As `all_facts`, in runs of one standing."""
        for subject, stored in self._facts.scan():
            for standing, facts in groupby(stored, lambda fact: self.shapes[fact.shape].standing):
                yield standing, self._claims(subject, list(facts), added=True, as_given=True)

    @cached_property
    def shapes(self) -> list[Shape]:
        return msgpack.decode(self.backend.get("meta", ["shapes"])["shapes"], type=list[Shape])

    def _claims(
        self, subject: str, stored: Iterable[StoredFact], added: bool, as_given: bool = False
    ) -> Iterator[Claim]:
        shapes = self.shapes
        for fact in stored:
            shape = shapes[fact.shape]
            is_added = shape.standing == Standing.ADDED
            if (is_added and not added) or (shape.redirect and not as_given):
                continue
            about, value = fact.given if as_given and fact.given else (subject, fact.object)
            for source, graph in fact.sources or ((SOURCE, ""),):
                yield Claim(
                    about,
                    shape.predicate,
                    value,
                    shape.datatype,
                    shape.language,
                    ADDED if is_added else "kb",
                    shape.node,
                    shape.unit,
                    None if shape.precision < 0 else shape.precision,
                    fact.scope,
                    graph=graph,
                    source=source,
                )

    # Classes and properties

    def classes(self, iris: Iterable[str] | None = None) -> dict[str, ClassInfo]:
        """These classes, or all."""
        return dict(self._classes.scan()) if iris is None else self._classes.get(iris)

    def ancestors(self, classes: Iterable[str]) -> dict[str, tuple[str, ...]]:
        """Each class and then all above it, nearest first. An unknown class has only itself."""
        wanted = list(classes)
        parents: dict[str, tuple[str, ...]] = {}
        missing = [iri for iri in wanted if iri not in self._ancestors]
        level: Collection[str] = missing
        while level:
            parents |= dict.fromkeys(level, ()) | {i: c.parents for i, c in self.classes(level).items()}
            level = {parent for iri in level for parent in parents[iri] if parent not in parents}
        self._ancestors.update({iri: roles.reachable([iri], parents) for iri in missing})
        return {iri: self._ancestors[iri] for iri in wanted}

    def classes_of(self, iris: Iterable[str]) -> dict[str, tuple[str, ...]]:
        """Each entity's stated classes and then all above them."""
        entities = self.entities(iris)
        above = self.ancestors({name for entity in entities.values() for name in entity.types})
        return {
            iri: tuple(dict.fromkeys(chain(entity.types, *(above[name] for name in entity.types))))
            for iri, entity in entities.items()
        }

    def members(self, iri: str) -> Iterator[str]:
        """The entities of a class and of its subclasses, each once."""
        seen: set[str] = set()
        for subclass in roles.reachable([self.resolve([iri]).get(iri, iri)], self._subclasses):
            for chunk in self._chunks("member", subclass):
                yield from (member for member in chunk if member not in seen)
                seen.update(chunk)

    @cached_property
    def _subclasses(self) -> dict[str, list[str]]:
        children: dict[str, list[str]] = {}
        for info in self.classes().values():
            for parent in info.parents:
                children.setdefault(parent, []).append(info.iri)
        return children

    def properties(self, iris: Iterable[str] | None = None) -> dict[str, PropertyInfo]:
        """These properties, or all that gold facts use or the ontology describes."""
        return dict(self._properties.scan()) if iris is None else self._properties.get(iris)

    def display_names(self, iris: Iterable[str]) -> dict[str, str]:
        """Something to show for every IRI, known or not: its label, else the last part of the IRI."""
        wanted = list(iris)
        terms = {i: t.label for found in (self.classes, self.properties) for i, t in found(wanted).items()}
        labels = terms | self.labels(wanted)
        return {iri: labels.get(iri) or local_name(iri).replace("_", " ") for iri in wanted}

    def _chunks(self, table: str, owner: str) -> Iterator[list[str]]:
        for _, chunk in self.backend.scan(table, owner + " "):
            yield zlib.decompress(chunk).decode().split("\n")

    def workbooks(self) -> list[sheets.StoredWorkbook]:
        """The spreadsheets that it was built from."""
        return sheets.unpack(self.backend.scan("meta", sheets.PREFIX))

    # Slang

    def slang(self, keys: Iterable[str]) -> dict[str, tuple[Sense, ...]]:
        """The senses of each `name_key`, best voted first. Slang is in none of the other look-ups.

        A key that is only the first words of a longer term is present, with no senses.
        """
        return self._slang.get(keys) if self.info.counts.get("slang terms") else {}

    def all_slang(self) -> Iterator[tuple[str, tuple[Sense, ...]]]:
        return ((key, senses) for key, senses in self._slang.scan() if senses)
