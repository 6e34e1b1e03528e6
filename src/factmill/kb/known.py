"""Whether a value agrees with what is already known of its subject, by the knowledge base or by gold."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache

from factmill.kb import roles
from factmill.kb.interface import KnowledgeBase
from factmill.kb.names import short_name
from factmill.model import values
from factmill.model.claim import Claim
from factmill.model.iri import local_name
from factmill.model.period import overlap, recency
from factmill.model.values import ROUGH, Number, Resource, Text, Tolerance, Value, name_key

NOT_JUDGED = frozenset((*roles.LABELS, *roles.DESCRIPTIONS, *roles.NOT_LINKS))
"""A thing has many true names, descriptions and types, so the KB's own refute no others."""


@lru_cache(maxsize=1 << 15)
def entity_names(iri: str, label: str) -> frozenset[str]:
    """The keys of an entity's label with and without its qualifier, which a readable IRI may show too."""
    names = {name_key(label), name_key(short_name(label))}
    title = local_name(iri).replace("_", " ")
    if not label or name_key(title) in names:
        names |= {name_key(title), name_key(short_name(title))}
    return frozenset(names)


class Known:
    """The true values of one subject and property. `labels` has those of the entities among them."""

    def __init__(self, facts: Sequence[Claim], labels: Mapping[str, str]) -> None:
        self.facts = facts
        self._labels = labels

    @cached_property
    def values(self) -> list[Value]:
        return [values.value_of(fact) for fact in self.facts]

    @cached_property
    def names(self) -> dict[str, Value]:
        """Its texts and entities under the keys of their names."""
        names: dict[str, Value] = {}
        for value in self.values:
            if isinstance(value, Resource):
                keys = entity_names(value.iri, self._labels.get(value.iri, ""))
                names |= dict.fromkeys(sorted(keys), value)
            elif isinstance(value, Text):
                names[name_key(value.text)] = value
        return names

    @cached_property
    def entities(self) -> frozenset[str]:
        return frozenset(fact.object for fact in self.facts if not fact.datatype)

    @property
    def units(self) -> set[str]:
        return {value.unit for value in self.values if isinstance(value, Number)}

    def in_language(self, language: str) -> "Known | None":
        """Those in this language or in none."""
        return self.only([f for f in self.facts if f.language == language or not (f.language and language)])

    def at(self, scope: str) -> "Known | None":
        """Those that hold at this time. What is undated, on either side, goes with the latest."""
        dated = [fact.scope for fact in self.facts if fact.scope]
        if not dated:
            return self
        latest = max(dated, key=recency)
        current = not scope or recency(scope) >= recency(latest)
        return self.only(
            [f for f in self.facts if (overlap(f.scope, scope or latest) if f.scope else current)]
        )

    def match(self, value: Value, tolerance: Tolerance = ROUGH) -> Value | None:
        """The true value that this one agrees with. Text agrees with an entity that it names."""
        if value in self.values:
            return value
        if isinstance(value, Text) and (named := self._named(value.text)):
            return named
        about = self.facts[0].predicate
        return next((known for known in self.values if values.agree(value, known, tolerance, about)), None)

    def _named(self, text: str) -> Value | None:
        found = self.names.get(name_key(text)) or self.names.get(name_key(values.without_suffix(text)))
        return None if isinstance(found, Text) and values.signs_differ(text, found.text) else found

    def only(self, facts: list[Claim]) -> "Known | None":
        return self if len(facts) == len(self.facts) else Known(facts, self._labels) if facts else None


def known_facts(kb: KnowledgeBase, iris: Iterable[str]) -> dict[str, dict[str, Known]]:
    """What each entity is known for, by property. Facts from `kb add` are not gold and are left out."""
    facts = {
        iri: [fact for fact in found if fact.predicate not in NOT_JUDGED]
        for iri, found in kb.facts(iris).items()
    }
    labels = kb.labels({fact.object for found in facts.values() for fact in found if not fact.datatype})
    known = {}
    for iri, found in facts.items():
        grouped: dict[str, list[Claim]] = {}
        for fact in found:
            grouped.setdefault(fact.predicate, []).append(fact)
        known[iri] = {predicate: Known(group, labels) for predicate, group in grouped.items()}
    return known
