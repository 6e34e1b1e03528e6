"""All the values that were proposed for one subject and property: those kept, and those that lost."""

from collections.abc import Sequence
from typing import NamedTuple

from factmill.model.claim import KNOWN, Evidence, Fact
from factmill.model.period import is_scope, overlap
from factmill.web.index.reading import Index
from factmill.web.terms import is_overruled, probability, rival_values, value_key

_MOST_VALUES = 200


class Side(NamedTuple):
    """One value."""

    said: Fact | Evidence
    claims: Sequence[Evidence]
    probability: float | None
    """None for the knowledge base's value, which is taken as true and not weighed."""
    fact: Fact | None = None


class Dispute(NamedTuple):
    facts: list[Fact]
    kept: list[Side]
    lost: list[Side]


def dispute_of(index: Index, fact: Fact) -> Dispute:
    """The one that this fact is a part of."""
    own = index.first_facts(fact.subject, [fact.predicate], _MOST_VALUES)
    beside = [f for f in own if f.language == fact.language and _at_once(f.scope, fact.scope)]
    return gathered(beside if fact in beside else [fact, *beside])


def gathered(facts: list[Fact]) -> Dispute:
    """Several facts repeat the same rivals, and a conflict is both a fact and a rival. Each is there once."""
    kept: dict[str, Side] = {}
    lost: dict[str, Side] = {}
    for fact in sorted(facts, key=lambda fact: -fact.confidence):
        side = Side(fact, fact.supporters, None if fact.status == KNOWN else fact.confidence, fact)
        (lost if is_overruled(fact) else kept)[value_key(fact)] = side
    shown = {claim.locator + claim.graph + claim.object for side in lost.values() for claim in side.claims}
    for fact in facts:
        for value in fact.kb_values if is_overruled(fact) else ():
            if all(value.object != side.said.object for side in kept.values()):
                kept[value_key(value)] = Side(value, (), None)
        for claims in rival_values(fact):
            if claims[0].locator + claims[0].graph + claims[0].object not in shown:
                lost.setdefault(value_key(claims[0]), Side(claims[0], claims, max(map(probability, claims))))
    return Dispute(
        facts, list(kept.values()), sorted(lost.values(), key=lambda side: -(side.probability or 0))
    )


def _at_once(scope: str, other: str) -> bool:
    return overlap(scope, other) if is_scope(scope) and is_scope(other) else scope == other
