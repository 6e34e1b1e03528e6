"""From the scores of a passage's candidates to the facts worth weighing, each with its evidence.

The evidence is what else the passage and the knowledge base say of the two ends. What the KB tells of a
fact here is the same whether or not it has that fact.
"""

from collections import defaultdict
from collections.abc import Mapping
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from factmill.extractors.prose.candidates import CandidateFacts, Saying
from factmill.extractors.prose.graph import FAINT, PassageGraph
from factmill.extractors.prose.learned import LearnedProperty
from factmill.extractors.prose.sentence import BY_A_DEMONYM, BY_ANOTHER_NAME
from factmill.extractors.prose.things import Things

LEAST_SCORE = -4.0
IN_KB = "in the KB"
"""The family of evidence that joins the two ends without the sentence. It may only speak against a fact."""

_TRAITS = (
    *("an end is a pronoun", "an end goes unsaid", "the object has another name"),
    *("neither end is the topic", "neither end is the topic or opens the sentence"),
    *("a demonym describes something else", "both ends are in one enumeration"),
)
_LINKS = (
    "beside",
    "the reverse is read as",
    "subject is read to have",
    "subject is read as a value of",
    "object is read to have",
    "object is read as a value of",
    "subject has",
    "subject is a value of",
    "object has",
    "object is a value of",
    "joined through a third thing, first by",
    "joined through a third thing, last by",
    "a third thing has the subject for",
    f"{IN_KB}, joined by",
    f"{IN_KB}, joined in reverse by",
    f"{IN_KB}, joined through a third thing, first by",
    f"{IN_KB}, joined through a third thing, last by",
)
"""The ways in which a property may bear on a proposal."""
_RIVALS = (
    *("another value", "another subject", "another property"),
    *("another use of the object", "another use of the subject", "the reverse"),
)
_SUBJECT_HAS, _JOINED = _LINKS.index("subject has"), _LINKS.index(f"{IN_KB}, joined by")
EVIDENCE = (
    *("always", "score", "score above 0", "said more than once"),
    *_TRAITS,
    "another value is likelier, and one is usual",
    *(f"{rival} is likelier{how}" for how in (" by", "") for rival in _RIVALS),
    *(f"{link}: the same property" for link in _LINKS),
    *(f"{link}: any property" for link in _LINKS),
)
"""What is weighed alike for all properties."""
SCORE = EVIDENCE.index("score")


class Proposals(NamedTuple):
    """Arrays with an entry for each proposal."""

    candidates: Any
    properties: Any
    sayings: Any
    """The place that says it best."""
    evidence: Any
    """A column for each of `EVIDENCE`."""
    context: Any
    """A column for each of `Proposer.context`, which is weighed for each property apart."""


class Proposer:
    def __init__(self, properties: Mapping[str, LearnedProperty], things: Things) -> None:
        self._things = things
        self._numbers = {iri: n for n, iri in enumerate(properties)}
        self._single = np.array([learned.single for learned in properties.values()])
        labels = [learned.label for learned in properties.values()]
        self.context = ["always", "score", *(f"{link}: {label}" for link in _LINKS for label in labels)]

    def propose(self, page: CandidateFacts, scores: Any) -> Proposals | None:
        """`scores` has a row for each saying and a column for each property."""
        if not (scores > LEAST_SCORE).any():
            return None
        candidates, properties, sayings, best, total = _pooled(page, scores)
        said = [page.sayings[n] for n in sayings.tolist()]
        things: dict[str, int] = defaultdict(count().__next__)
        subjects, objects = np.array([(things[s.subject.thing], things[s.object.thing]) for s in said]).T
        entities = {end.thing for s in said for end in (s.subject, s.object) if end.is_entity}
        chances = expit(total)
        read = PassageGraph(len(things), len(self._numbers), subjects, objects, properties, chances)
        links = self._links(read, *self._known(things, entities), subjects, objects, properties)
        behind = _behind(read, subjects, objects, properties, chances)
        evidence = np.array(
            [
                *(np.ones(len(total)), total, np.maximum(total, 0), total - best),
                *np.array([_traits(saying, page.page.topic) for saying in said]).T,
                behind[0] * self._single[properties],
                *behind,
                *(behind > 0.01),
                *links[np.arange(len(total)), :, properties].T,
                *links.max(axis=2).T,
            ],
            np.float32,
        ).T
        context = np.concatenate(
            [evidence[:, :2] * np.array([1, 1 / 3], np.float32), links.reshape(len(total), -1)], axis=1
        )
        return Proposals(candidates, properties, sayings, evidence, context)

    def _known(self, things: Mapping[str, int], entities: set[str]) -> tuple[PassageGraph, Any]:
        """The KB's facts between these things, and how many values each has of each property."""
        counts, edges = np.zeros((len(things), len(self._numbers)), np.float32), []
        for subject, facts in self._things.facts(entities).items():
            for iri, known in facts.items():
                if (number := self._numbers.get(iri)) is not None:
                    counts[things[subject], number] = len(known.facts)
                    edges += [(things[subject], things[value], number) for value in known.entities & entities]
        subjects, objects, properties = np.array(sorted(edges), int).reshape(-1, 3).T
        return PassageGraph(
            *counts.shape, subjects, objects, properties, np.ones(len(edges), np.float32)
        ), counts

    def _links(
        self, read: PassageGraph, known: PassageGraph, counts: Any, subjects: Any, objects: Any, own: Any
    ) -> Any:
        """From 0 to 1, for each proposal, each of `_LINKS` and each property."""
        beside, reverse = read.between(subjects, objects), read.between(objects, subjects)
        joined, back = known.between(subjects, objects), known.between(objects, subjects)
        # The subject's known values of the proposal's own property would give away the KB's verdict.
        known_from, known_to = known.joins_from(subjects, without=own), known.joins.T[objects]
        read_from, read_to = read.joins[subjects], read.joins.T[objects]
        known_first = known.first_steps(subjects, read_to), known.first_steps(subjects, known_to)
        for steps in known_first:
            steps[np.arange(len(own)), own] = 0
        links = np.stack(
            [
                *(beside, reverse),
                *(read.leaving[subjects] - beside, read.arriving[subjects] - reverse),
                *(read.leaving[objects] - reverse, read.arriving[objects] - beside),
                *(counts[subjects] - joined, known.arriving[subjects] - back),
                *(counts[objects] - back, known.arriving[objects] - joined),
                read.first_steps(subjects, np.maximum(read_to, known_to)) + known_first[0],
                read.last_steps(np.maximum(read_from, known_from), objects)
                + known.last_steps(read_from, objects),
                read.last_steps(read_to, subjects),
                *(joined, back, known_first[1], known.last_steps(known_from, objects)),
            ],
            axis=1,
        )
        links[np.arange(len(own))[:, None], [0, _SUBJECT_HAS, _JOINED], own[:, None]] = 0
        links *= links >= FAINT
        return np.minimum(links, 1, out=links)


def _pooled(page: CandidateFacts, scores: Any) -> tuple[Any, ...]:
    """The candidate, property, best saying, its score and that of all sayings, for each proposal."""
    sayings, properties = np.nonzero(scores > LEAST_SCORE)
    found = np.minimum(scores[sayings, properties], 30)
    candidates = np.repeat(np.arange(len(page.sizes)), page.sizes)[sayings]
    keys = candidates * scores.shape[1] + properties
    order = np.lexsort((-found, keys))
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    best, total = order[firsts], np.log(np.add.reduceat(np.exp(found[order]), firsts))
    return candidates[best], properties[best], sayings[best], found[best], total


def _behind(read: PassageGraph, subjects: Any, objects: Any, properties: Any, chances: Any) -> Any:
    """For each of `_RIVALS`, the log of how much likelier it is than each proposal, or 0."""
    likeliest = (
        read.of_subject[subjects, properties],
        read.of_object[objects, properties],
        read.joins[subjects, objects],
        read.joins.max(axis=0)[objects],
        read.joins.max(axis=1)[subjects],
        np.maximum(read.joins[objects, subjects], chances),
    )
    return np.minimum(np.log(np.array(likeliest) / chances), 3)


def _traits(saying: Saying, topic: str) -> tuple[bool, ...]:
    """One for each of `_TRAITS`."""
    subject, value = saying.subject, saying.object
    is_aside = subject.thing != topic and value.thing != topic
    ends = saying.sentence.ends
    opener = ends[ends[0].place < 0]
    return (
        subject.way == "pronoun" or value.way == "pronoun",
        subject.place < 0 or value.place < 0,
        BY_ANOTHER_NAME in value.traits,
        is_aside,
        is_aside and subject is not opener and value is not opener,
        BY_A_DEMONYM in subject.traits or (is_aside and BY_A_DEMONYM in value.traits and not subject.person),
        saying.enumerated,
    )
