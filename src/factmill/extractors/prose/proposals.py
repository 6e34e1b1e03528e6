"""From the scores of a page's candidates to the facts worth weighing, each with its evidence."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from factmill.extractors.prose.candidates import Candidates, Saying
from factmill.extractors.prose.learned import Property
from factmill.extractors.prose.things import Things
from factmill.model.linear import Features, sigmoid

LEAST_SCORE = -4.5
IN_KB = "in the KB"
"""The family of evidence that joins the two ends without the sentence. It may only speak against a fact."""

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
    page: Candidates, scored: Scored, properties: Mapping[str, Property], things: Things
) -> Iterator[Proposal]:
    totals = {key: math.log(sum(math.exp(min(s, 30)) for s, _ in places)) for key, places in scored.items()}
    pairs = {n: (page.things(n)[0].thing, page.things(n)[1].thing) for n, _ in scored}
    by_subject, by_object, by_pair = defaultdict(list), defaultdict(list), defaultdict(list)
    for (candidate, iri), total in totals.items():
        (subject, value), chance = pairs[candidate], sigmoid(total)
        by_subject[subject, iri].append((chance, value))
        by_object[value, iri].append((chance, subject))
        by_pair[subject, value].append((chance, iri))
    graph = _Graph(page, properties, things) if scored else None
    for (candidate, iri), total in totals.items():
        (subject, value), own, learned = pairs[candidate], sigmoid(total), properties[iri]
        saying = max(scored[candidate, iri], key=lambda place: place[0])[1]
        other_value = _best(by_subject[subject, iri], value)
        other_subject = _best(by_object[value, iri], subject)
        other_property = _best(by_pair[subject, value], iri)
        evidence = {
            "always": 1.0,
            "score": total,
            "score above 0": max(total, 0.0),
            "another value": other_value,
            "another value is likelier": max(0.0, other_value - own),
            "another value is likelier, and one is usual": max(0.0, other_value - own) * learned.single,
            "another subject": other_subject,
            "another subject is likelier": max(0.0, other_subject - own),
            "another property": other_property,
            "another property is likelier": max(0.0, other_property - own),
            "the reverse is likelier": max(0.0, _best(by_pair.get((value, subject), ()), "") - own),
            f"subject said by: {page.ends[saying.subject].way}": 1.0,
            f"object said by: {page.ends[saying.object].way}": 1.0,
        }
        context = {f"beside: {properties[p].label}": c for c, p in by_pair[subject, value] if p != iri}
        context |= {"always": 1.0, "score": total / 3}
        if graph:
            graph.describe(subject, iri, value, evidence, context)
        yield Proposal(candidate, iri, saying, evidence, context)


def _best(rivals: Sequence[tuple[float, str]], own: str) -> float:
    return max([chance for chance, name in rivals if name != own], default=0.0)


class _Graph:
    """The known facts of a page's entities. What they tell of a fact is the same if it is known or not."""

    def __init__(self, page: Candidates, properties: Mapping[str, Property], things: Things) -> None:
        self.labels = {iri: learned.label for iri, learned in properties.items()}
        self.facts = things.facts({end.thing for end in page.ends.values() if end.is_entity})
        self.outgoing: dict[str, dict[str, frozenset[str]]] = defaultdict(dict)
        self.incoming: dict[str, dict[str, set[str]]] = defaultdict(dict)
        for subject, facts in self.facts.items():
            for iri in sorted(facts.keys() & properties.keys()):
                values = self.outgoing[subject][iri] = facts[iri].entities
                for value in self.facts.keys() & values:
                    self.incoming[value].setdefault(iri, set()).add(subject)

    def describe(self, subject: str, own: str, value: str, evidence: Features, context: Features) -> None:
        for end, thing, other in (("subject", subject, value), ("object", value, subject)):
            for how, edges in (("has", self.outgoing[thing]), ("is a value of", self.incoming[thing])):
                for iri, others in edges.items():
                    if other in others and end == "subject" and (iri != own or how != "has"):
                        context[f"{IN_KB}: to the object, the subject {how} {self.labels[iri]}"] = 1.0
                        evidence[f"{IN_KB}: the two are joined"] = 1.0
                    if (len(others) == 1 and other in others) or (iri, end, how) == (own, "subject", "has"):
                        continue
                    context[f"{end} {how}: {self.labels[iri]}"] = 1.0
                    if iri == own:
                        evidence[f"{end} {how} the property elsewhere"] = 1.0
        for first, middles in self.outgoing[subject].items():
            for second, holders in self.incoming[value].items():
                if not middles.isdisjoint(holders):
                    context[f"{IN_KB}: {self.labels[first]}, then {self.labels[second]}"] = 1.0
