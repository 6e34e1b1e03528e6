"""What a knowledge base's facts tell about the entities that a property takes."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

from factmill.kb.interface import KnowledgeBase
from factmill.model.values import identifier_key, name_key
from factmill.model.vocab import OWL

_CACHED = 50_000
_BACKLINKS_READ = 12
_FACTS_READ = 400


class PropertyUse:
    """Each answer reads a small sample, when it is first asked for."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb
        self._uses: dict[str, dict[str, float]] = {}
        self._endings: dict[str, frozenset[str]] = {}
        self._holders: dict[str, dict[str, str]] = {}

    def classes(self, property: str) -> frozenset[str]:
        """Its declared range, and the classes of its usual values."""
        info = self._kb.properties([property]).get(property) if property else None
        return frozenset((*info.range, *info.object_types) if info else ()) - {OWL + "Thing"}

    def times_taken(self, property: str, iris: Iterable[str]) -> dict[str, float]:
        """About how many subjects have each of these entities as this property's value."""
        if len(self._uses) > _CACHED:
            self._uses = {}
        uses, wanted = self._uses, list(iris)
        missing = [iri for iri in wanted if iri not in uses]
        backlinks = self._kb.backlinks(missing)
        for iri in missing:
            subjects = backlinks.get(iri, ())
            sample = subjects[:: len(subjects) // _BACKLINKS_READ + 1]
            facts = self._kb.facts(sample).values()
            seen = Counter(fact.predicate for some in facts for fact in some if fact.object == iri)
            uses[iri] = {predicate: n * len(subjects) / len(sample) for predicate, n in seen.items()}
        return {iri: uses[iri].get(property, 0.0) for iri in wanted}

    def usual_endings(self, property: str) -> frozenset[str]:
        """The words that many of its values end in, as `Hindi language` does. People leave those out."""
        if property not in self._endings:
            facts = islice(self._kb.facts_with(property), _FACTS_READ)
            keys = [name_key(n) for n in self._kb.labels(f.object for f in facts if not f.datatype).values()]
            counts = Counter(key.rpartition(" ")[2] for key in keys if " " in key)
            least = max(5, 0.1 * len(keys))
            self._endings[property] = frozenset(word for word, count in counts.items() if count >= least)
        return self._endings[property]

    def holder(self, property: str, value: str) -> str:
        """The one entity that has this value of a key such as an ISBN, or "". Reads the whole property."""
        if property not in self._holders:
            holders: dict[str, str] = {}
            for fact in self._kb.facts_with(property, added=True):
                if key := identifier_key(fact.object):
                    holders[key] = fact.subject if holders.get(key, fact.subject) == fact.subject else ""
            self._holders[property] = holders
        return self._holders[property].get(identifier_key(value) or "", "")
