"""Members of a class that have a record's values under another name, so that the record is not new."""

import math
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import islice

from rapidfuzz import fuzz

from factmill.kb.interface import KnowledgeBase
from factmill.kb.known import NOT_JUDGED
from factmill.matching.evidence import Comparison
from factmill.matching.profiles import GENERIC_FROM, ClassProfile
from factmill.model import values
from factmill.model.linear import Features
from factmill.model.values import Date, Number, Resource, Text, Value, name_key, name_words

_FACTS_READ = 20_000
_MOST_SHARING = 60
"""A value that more entities have points to none of them."""
_MOST_FIELDS = 3


def _key(value: Value | None) -> str:
    match value:
        case Number(amount) if amount:
            return f"{amount:.3g}"
        case Date(year):
            return str(year)
        case Text(text):
            return name_key(text)
        case Resource(iri):
            return iri
    return ""


@lru_cache(maxsize=32)
def value_holders(kb: KnowledgeBase, property: str) -> dict[str, list[str]]:
    """The entities that have each of a property's rarer values. A text's key is its `name_key`."""
    found: dict[str, list[str]] = {}
    for fact in islice(kb.facts_with(property), _FACTS_READ):
        found.setdefault(_key(values.value_of(fact)), []).append(fact.subject)
    return {key: subjects for key, subjects in found.items() if key and len(subjects) <= _MOST_SHARING}


class Twins:
    """`taken` has the entities that other records are about."""

    def __init__(self, profile: ClassProfile, fields: Sequence[Comparison], taken: Collection[str]) -> None:
        usable = (one for one in fields if one.info.facts and one.info.iri not in NOT_JUDGED)
        by_field = {one.cells.index: one for one in reversed(list(usable)) if one.cells.distinct > 0.3}
        self._fields = sorted(by_field.values(), key=lambda one: -one.cells.distinct)[:_MOST_FIELDS]
        self._profile, self._taken, self._generic = profile, taken, profile.usual_words(GENERIC_FROM)

    def features(self, row: int, name: str) -> Features:
        kb, scores = self._profile.kb, dict[str, float]()
        filled = [one for one in self._fields if row in one.cells.texts]
        for comparison in filled:
            for iri, score in dict(self._sharing(comparison, row)).items():
                scores[iri] = scores.get(iri, 0.0) + score
        members = [iri for iri, own in kb.classes_of(scores).items() if self._profile.iri in own]
        core = self._core(name)
        alike = {
            iri: fuzz.partial_ratio(core, self._core(label)) / 100
            for iri, label in kb.labels(members).items()
        }
        return {
            "twin": min(max((scores[iri] for iri in members), default=0.0), 2.0),
            "named_twin": max((max(2 * likeness - 1, 0.0) ** 2 for likeness in alike.values()), default=0.0),
        }

    def _sharing(self, comparison: Comparison, row: int) -> Iterator[tuple[str, float]]:
        """With a score that is 1 for the only entity with the value."""
        holders = value_holders(self._profile.kb, comparison.info.iri)
        if comparison.typed:
            keys = [_key(comparison.typed.value(row))]
        else:
            naming = comparison.cells.naming(row)
            keys = [*naming.keys, *sorted(naming.entities)]
        for subjects in filter(None, map(holders.get, keys)):
            score = 1 - math.log(len(subjects)) / math.log(2 * _MOST_SHARING)
            yield from ((iri, score) for iri in subjects if iri not in self._taken)

    def _core(self, name: str) -> str:
        own = name_words(name)
        return " ".join([word for word in own if word not in self._generic] or own)
