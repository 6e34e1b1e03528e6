"""What the members of a class are like, from a sample of them."""

from collections import Counter
from functools import cached_property, lru_cache
from itertools import islice

from factmill.kb.interface import KnowledgeBase
from factmill.kb.known import Known, known_facts
from factmill.kb.names import short_name
from factmill.kb.records import PropertyInfo
from factmill.model.values import name_words

GENERIC_FROM = 0.015
"""A word that this share of a class's names have says little of which member is meant."""
_SIBLINGS = 0.15
_SCANNED = 15_000
_NAMES_READ = 300
_FACTS_READ = 50


class ClassProfile:
    """The class "" is that of the entities with no type, of which nothing is known."""

    def __init__(self, kb: KnowledgeBase, iri: str) -> None:
        self.kb, self.iri = kb, iri
        self.label = kb.display_names([iri])[iri] if iri else ""
        self._varieties: dict[str, float] = {}

    @cached_property
    def _members(self) -> list[str]:
        members = list(islice(self.kb.members(self.iri), _SCANNED)) if self.iri else []
        return members[:: len(members) // _NAMES_READ + 1]

    @cached_property
    def size(self) -> int:
        return sum(info.size for info in self.kb.classes([self.iri]).values())

    @cached_property
    def names(self) -> list[str]:
        return [short_name(label) for label in self.kb.labels(self._members).values()]

    def usual_words(self, share: float) -> frozenset[str]:
        """Those that say what kind of thing a member is and not which: `lake`, `lac`, `reservoir`."""
        least = max(4, share * len(self.names))
        common = (word for word, count in self._word_counts.items() if count >= least)
        return frozenset(word for word in (*common, *name_words(self.label)) if not word.isdigit())

    @cached_property
    def has_siblings(self) -> bool:
        """Whether many members differ only in common words, as the oak and pine tables of a line do."""
        usual = self.usual_words(GENERIC_FROM)
        cores = Counter(frozenset(words) - usual for words in set(map(name_words, self.names)))
        return sum(count for count in cores.values() if count > 1) > _SIBLINGS * len(self.names)

    @cached_property
    def _word_counts(self) -> Counter[str]:
        return Counter(word for name in self.names for word in set(name_words(name)))

    @cached_property
    def _sample(self) -> list[str]:
        return self._members[:: len(self._members) // _FACTS_READ + 1]

    @cached_property
    def known(self) -> dict[str, list[Known]]:
        """By property, the values of each sampled member that has any."""
        by_property: dict[str, list[Known]] = {}
        for facts in known_facts(self.kb, self._sample).values():
            for iri, known in facts.items():
                by_property.setdefault(iri, []).append(known)
        return by_property

    @cached_property
    def _family(self) -> tuple[str, ...]:
        return self.kb.ancestors([self.iri])[self.iri]

    def usage(self, info: PropertyInfo) -> float:
        """About the share of the members that have a property."""
        if self.iri in info.subject_types:
            return min(info.subject_types[self.iri] / max(self.size, 1), 1.0)
        return len(self.known.get(info.iri, ())) / max(len(self._sample), 1)

    def variety(self, property: str) -> float:
        """About the share of the members' entities under a property that no other member has."""
        if property not in self._varieties:
            counts = Counter(iri for own in self.known.get(property, ()) for iri in own.entities)
            self._varieties[property] = (list(counts.values()).count(1) + 1) / (counts.total() + 1)
        return self._varieties[property]

    def has(self, info: PropertyInfo) -> bool:
        """Whether members have a property, or it is declared for them and still waits for its facts."""
        declared = not info.facts and any(iri in self._family for iri in info.domain)
        return declared or self.usage(info) > 0


@lru_cache(maxsize=512)
def class_profile(kb: KnowledgeBase, iri: str) -> ClassProfile:
    return ClassProfile(kb, iri)


def main_class(kb: KnowledgeBase, iri: str) -> str:
    """The largest of an entity's most specific classes, or "" if it has none."""
    types = [name for entity in kb.entities([iri]).values() for name in entity.types]
    above = {parent for own in kb.ancestors(types).values() for parent in own[1:]}
    sizes = {name: info.size for name, info in kb.classes(types).items()}
    return min(types, key=lambda name: (name in above, -sizes.get(name, 0), name), default="")
