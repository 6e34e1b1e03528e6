"""From the scores of a page's candidates to the facts worth weighing, each with its evidence."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from factmill.extractors.prose.candidates import CandidateFacts, Saying
from factmill.extractors.prose.learned import LearnedProperty
from factmill.extractors.prose.things import Things
from factmill.model.linear import Features, sigmoid

LEAST_SCORE = -4.0
IN_KB = "in the KB"
"""The family of evidence that joins the two ends without the sentence. It may only speak against a fact."""

_HAS, _IS_VALUE = "has", "is a value of"
_NONE = {"": 0.0}

Scored = Mapping[tuple[int, str], Sequence[tuple[float, Saying]]]
"""By candidate and property, the places that score above `LEAST_SCORE`."""


class Proposal(NamedTuple):
    candidate: int
    property: str
    saying: Saying
    """The place that says it best."""
    evidence: Features
    """Weighed alike for all properties."""
    context: Features
    """Weighed for each property apart."""


def propose(
    page: CandidateFacts, scored: Scored, properties: Mapping[str, LearnedProperty], things: Things
) -> Iterator[Proposal]:
    if not scored:
        return
    rivals: dict[tuple[str, ...], _Rivals] = defaultdict(_Rivals)
    by_pair: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    found = []
    for (candidate, iri), places in scored.items():
        total, saying = places[0]
        if len(places) > 1:
            total = math.log(sum(math.exp(min(score, 30)) for score, _ in places))
            saying = max(places, key=lambda place: place[0])[1]
        subject, value, own = page.ends[saying.subject].thing, page.ends[saying.object].thing, sigmoid(total)
        values, subjects, uses = (
            rivals["values", subject, iri],
            rivals["subjects", value, iri],
            rivals[value,],
        )
        values.add(own, value)
        subjects.add(own, subject)
        uses.add(own, subject)
        by_pair[subject, value][iri] = own
        found.append((candidate, iri, saying, subject, value, total, own, values, subjects, uses))
    graph = _Graph(page, properties, things)
    for candidate, iri, saying, subject, value, total, own, values, subjects, uses in found:
        beside = {other: chance for other, chance in by_pair[subject, value].items() if other != iri}
        other_value, other_subject = values.besides(value), subjects.besides(subject)
        other_property = max(beside.values(), default=0.0)
        reverse = max(by_pair.get((value, subject), _NONE).values())
        evidence = {
            "always": 1.0,
            "score": total,
            "score above 0": max(total, 0.0),
            "another value": other_value,
            "another subject": other_subject,
            "another property": other_property,
            f"subject said by: {page.ends[saying.subject].way}": 1.0,
            f"object said by: {page.ends[saying.object].way}": 1.0,
        }
        for name, chance in (
            ("another value is likelier", other_value),
            (
                "another value is likelier, and one is usual",
                own + (other_value - own) * properties[iri].single,
            ),
            ("another subject is likelier", other_subject),
            ("another property is likelier", other_property),
            ("another use of the object is likelier", uses.besides(subject)),
            ("the reverse is likelier", reverse),
        ):
            if chance > own:
                evidence[name] = chance - own
        context = {f"beside: {properties[other].label}": chance for other, chance in beside.items()}
        context["always"], context["score"] = 1.0, total / 3
        graph.describe(subject, iri, value, evidence, context)
        yield Proposal(candidate, iri, saying, evidence, context)


class _Rivals:
    """The chances of the two likeliest of some things that compete."""

    first, second, leader = 0.0, 0.0, ""

    def add(self, chance: float, thing: str) -> None:
        if thing != self.leader:
            self.second = max(self.second, min(chance, self.first))
        if chance > self.first:
            self.first, self.leader = chance, thing

    def besides(self, thing: str) -> float:
        return self.second if thing == self.leader else self.first


class _Graph:
    """The known facts of a page's entities. What they tell of a fact is the same if it is known or not."""

    def __init__(
        self, page: CandidateFacts, properties: Mapping[str, LearnedProperty], things: Things
    ) -> None:
        self.properties = properties
        facts = things.facts({end.thing for end in page.ends.values() if end.is_entity})
        self.edges: dict[str, list[tuple[str, str, Set[str]]]] = defaultdict(list)
        """For each entity: whether it has a property or is its value, the property, and the other ends."""
        holders: dict[tuple[str, str], set[str]] = defaultdict(set)
        for subject, known in facts.items():
            for iri in (iri for iri in known if iri in properties):
                self.edges[subject].append((_HAS, iri, known[iri].entities))
                for value in facts.keys() & known[iri].entities:
                    holders[value, iri].add(subject)
        for (value, iri), subjects in sorted(holders.items()):
            self.edges[value].append((_IS_VALUE, iri, subjects))

    def describe(self, subject: str, own: str, value: str, evidence: Features, context: Features) -> None:
        for end, thing, other in (("subject", subject, value), ("object", value, subject)):
            for how, iri, others in self.edges.get(thing, ()):
                is_subject, label = thing is subject, self.properties[iri].label
                if is_subject and how is _HAS:
                    for way, second, holders in self.edges.get(value, ()):
                        if way is _IS_VALUE and not others.isdisjoint(holders):
                            context[f"{IN_KB}: {label}, then {self.properties[second].label}"] = 1.0
                    if iri == own:
                        continue
                if other in others:
                    if is_subject:
                        context[f"{IN_KB}: to the object, the subject {how} {label}"] = 1.0
                        evidence[f"{IN_KB}: the two are joined"] = 1.0
                    if len(others) == 1:
                        continue
                context[f"{end} {how}: {label}"] = 1.0
                if iri == own:
                    evidence[f"{end} {how} the property elsewhere"] = 1.0
