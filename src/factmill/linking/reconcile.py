"""Linking a name that comes with a type and property values instead of a text, as in a spreadsheet's row."""

from collections.abc import Collection, Mapping, Sequence

from factmill.kb.interface import KnowledgeBase
from factmill.kb.names import name_key, short_name
from factmill.linking.linker import Linker
from factmill.linking.mention import Choice
from factmill.linking.tokens import Tokens
from factmill.model import values
from factmill.model.claim import Claim
from factmill.model.linear import log_odds, parts, softmax

Properties = Mapping[str, Sequence[str]]
"""Values by property IRI. A value is an IRI, a name, or a number or date as typed."""

# In log odds. No labelled rows were at hand, so these are set and not learned.
_TYPE = 2.0
_AGREES = 4.0
_DISAGREES = -3.0
_SEARCHED = -4.0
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
    found, absent = _by_name(linker, name) if name else (_by_values(kb, properties), 0.0)
    entities = kb.entities(found)
    if types:
        above = kb.ancestors({iri for entity in entities.values() for iri in entity.types})
        wanted = set(types)
        entities = {i: e for i, e in entities.items() if any(wanted.intersection(above[t]) for t in e.types)}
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


def _by_name(linker: Linker, name: str) -> tuple[dict[str, dict[str, float]], float]:
    """The parts of each candidate's score, and the score of "not in this graph"."""
    weights = linker.weights.rank
    question = linker.ask(Tokens(name), [(0, len(name))])[0]
    absent = log_odds(weights, question.entry.absent) + log_odds(weights, question.absent)
    found = {
        option.profile.iri: parts(weights, option.features, evidence)
        for option, evidence in zip(question.options, question.evidence, strict=True)
    }
    # A type or a value can single out a namesake that is too obscure to be ranked in a text.
    least = min([absent, *(sum(scores.values()) for scores in found.values())])
    for match in linker.kb.fuzzy([name]).get(name, ()):
        found.setdefault(match.iri, {"search": round(least + 2 * _SEARCHED * (1 - match.score), 3)})
    if not found:
        found = {match.iri: {"search": round(least + _SEARCHED, 3)} for match in linker.kb.search(name)}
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
