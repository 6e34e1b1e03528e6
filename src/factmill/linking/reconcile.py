"""Linking a name that comes with a type and property values instead of a text, as in a spreadsheet's row."""

import math
from collections.abc import Collection, Mapping, Sequence

from factmill.kb.interface import KnowledgeBase
from factmill.kb.names import name_key, short_name
from factmill.linking.linker import Linker
from factmill.linking.mention import Choice
from factmill.linking.resolve import resolver
from factmill.model import values
from factmill.model.claim import Claim
from factmill.model.linear import softmax

Properties = Mapping[str, Sequence[str]]
"""Values by property IRI. A value is an IRI, a name, or a number or date as typed."""

# In log odds. No labelled rows were at hand, so these are set and not learned.
_TYPE = 2.0
_AGREES = 4.0
_DISAGREES = -3.0
_SEARCHED = -4.0
_LEAST = 0.005
_MAX_HOLDERS = 200


def reconcile(
    linker: Linker,
    name: str,
    *,
    types: Collection[str] = (),
    properties: Properties | None = None,
    limit: int = 5,
) -> list[Choice]:
    """The best entities first. What their scores leave of 1 is the chance that the graph lacks the entity.

    With `types`, only entities of one of those classes or their subclasses.
    """
    kb, properties = linker.kb, properties or {}
    name = name.strip()
    found, absent = _by_name(kb, name, types) if name else (_by_values(kb, properties), 0.0)
    entities = kb.entities(found)
    if types:
        above = kb.classes_of(entities)
        entities = {iri: entity for iri, entity in entities.items() if not set(types).isdisjoint(above[iri])}
    facts = kb.facts(entities, added=True) if properties else {}
    for iri in entities:
        if types:
            found[iri]["type"] = _TYPE
        if properties:
            found[iri]["properties"] = _agreement(kb, facts.get(iri, []), properties)
    shares = softmax([*(sum(found[iri].values()) for iri in entities), absent])
    choices = [
        Choice(iri, entity.label, round(share, 4), found[iri])
        for (iri, entity), share in zip(entities.items(), shares, strict=False)
    ]
    return sorted(choices, key=lambda choice: -sum(choice.parts.values()))[:limit]


def _by_name(
    kb: KnowledgeBase, name: str, types: Collection[str]
) -> tuple[dict[str, dict[str, float]], float]:
    """The parts of each candidate's score, and the score of "not in this graph"."""
    (candidates,) = resolver(kb).candidates([name], classes=types, similar=True)
    found = {one.iri: {"name": round(math.log(max(one.score, _LEAST)), 3)} for one in candidates}
    absent = math.log(max(1 - sum(one.score for one in candidates), _LEAST))
    # A type or a value can single out an entity whose name is too unlike to be a candidate.
    for match in kb.fuzzy([name]).get(name, ()):
        if match.score < 1:
            found.setdefault(match.iri, {"search": round(absent + 3 * _SEARCHED * (1 - match.score), 3)})
    if not found:
        found = {match.iri: {"search": round(absent + _SEARCHED, 3)} for match in kb.search(name)}
    return found, absent


def _by_values(kb: KnowledgeBase, properties: Properties) -> dict[str, dict[str, float]]:
    found: dict[str, dict[str, float]] = {}
    for predicate, stated in properties.items():
        for fact in kb.facts_with(predicate, added=True):
            if _agrees(kb, fact, stated):
                found[fact.subject] = {}
                if len(found) >= _MAX_HOLDERS:
                    return found
    return found


def _agreement(kb: KnowledgeBase, facts: list[Claim], properties: Properties) -> float:
    total = 0.0
    for predicate, stated in properties.items():
        if stated and (known := [fact for fact in facts if fact.predicate == predicate]):
            total += _AGREES if any(_agrees(kb, fact, stated) for fact in known) else _DISAGREES
    return total


def _agrees(kb: KnowledgeBase, fact: Claim, stated: Sequence[str]) -> bool:
    if not fact.datatype:
        names = kb.names([fact.object]).get(fact.object, [])
        keys = {name_key(form) for name in names for form in (name, short_name(name))}
        return any(
            kb.resolve([text]).get(text, text) == fact.object or name_key(text) in keys for text in stated
        )
    known = values.value_of(fact)
    parsed = (values.parse(text, "en", kind=values.kind_of(fact.datatype)) for text in stated)
    return name_key(fact.object) in map(name_key, stated) or any(v and values.same(v, known) for v in parsed)
