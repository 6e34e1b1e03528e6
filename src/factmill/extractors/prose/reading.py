"""Reading a page with a learned model."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.special import expit

from factmill.extractors.prose.candidates import CandidateFacts, Saying, find_candidates
from factmill.extractors.prose.features import WORDY
from factmill.extractors.prose.learned import LearnedProperty, ProseModel, WordingWeights
from factmill.extractors.prose.misreadings import Misreadings
from factmill.extractors.prose.proposals import EVIDENCE, IN_KB, Proposals, Proposer
from factmill.extractors.prose.quantities import distance
from factmill.extractors.prose.scoring import SIDES, Kinds, feature_matrix, saying_scores
from factmill.extractors.prose.sentence import DATE, LEAD, End, PageOutline, Sentence
from factmill.extractors.prose.things import Things
from factmill.extractors.prose.wording import Wording, stem, wording

LEAST_PROBABILITY = 0.1
_IF_UNUSUAL = 0.03
"""Multiplies the odds of a fact that the subject's class never has, as a league has no ground."""
_SETTLED, _MOSTLY_ONE = 0.7, 0.3
_SURE_LINK = 0.5
"""The calibration allows for the usual share of wrong links. One less sure than this costs extra."""


class ReadFact(NamedTuple):
    subject: End
    property: str
    object: End
    sentence: Sentence
    probability: float
    phrase: str
    """The words that counted most for it."""


class SentenceReader:
    def __init__(self, model: ProseModel, things: Things) -> None:
        self.model, self.things = model, things
        self._iris = list(model.properties)
        learned = model.properties.values()
        self._kinds, self._proposer = Kinds(learned), Proposer(model.properties, things)
        self._columns, self._table = _table([*learned, model.any_property])
        self._table = self._table[:, :, :-1] + self._table[:, :, -1:]
        self._cues = {iri: frozenset(one.cues) for iri, one in model.properties.items()}
        self._once = {iri for iri, one in model.properties.items() if one.single >= _MOSTLY_ONE}
        self._cued: dict[str, set[str]] = defaultdict(set)
        """For each cue, the kinds of object that it may speak of."""
        for one in learned:
            for cue in one.cues:
                self._cued[cue].update(one.objects)
        context = self._proposer.context
        self._shared = np.array([model.calibration.get(name, 0) for name in EVIDENCE], np.float32)
        self._caution = np.array([model.caution.get(name, 0) for name in EVIDENCE], np.float32)
        self._own = np.array([[one.context.get(name, 0) for name in context] for one in learned], np.float32)
        self._shared_in_kb = self._shared * [name.startswith(IN_KB) for name in EVIDENCE]
        self._own_in_kb = np.array([name.startswith(IN_KB) for name in context], np.float32)
        self._wordy = [_wordy(one) for one in learned]
        self._misreadings = {
            iri: Misreadings(things.kb, info, model.properties[iri])
            for iri, info in things.kb.properties(self._iris).items()
        }

    def read(self, page: PageOutline) -> Iterator[ReadFact]:
        words = wording(page.language)
        page = replace(
            page, sentences=[s for s in page.sentences if s.number < LEAD or self._is_cued(s, words.content)]
        )
        for passage in find_candidates(page, self._kinds.pairs):
            matrix = feature_matrix(passage.rows, self._numbered, len(self._table))
            scores = saying_scores(matrix, self._table, passage.parts) + self._kinds.unfit(passage)
            if proposals := self._proposer.propose(passage, scores):
                facts = [f for f in self._facts(passage, proposals) if not self._is_misread(f, page, words)]
                yield from self._without_strays(facts, words)

    def _is_misread(self, fact: ReadFact, page: PageOutline, words: Wording) -> bool:
        own = self._misreadings.get(fact.property)
        return own is not None and own.rule_out(fact.subject, fact.object, fact.sentence, page.topic, words)

    def _numbered(self, features: Iterable[str]) -> Iterable[int]:
        """A feature with no weight has column 0."""
        return map(self._columns.get, features, repeat(0))

    def _is_cued(self, sentence: Sentence, content: Callable[[str], str]) -> bool:
        cues = self._cued.keys() & map(content, sentence.tokens)
        return any(end.kind in self._cued[cue] for cue in cues for end in sentence.ends)

    def _without_strays(self, facts: list[ReadFact], words: Wording) -> Iterator[ReadFact]:
        """A fact needs its property's cue after the lead, or once a cued sentence gave a person's value.

        Otherwise each town of a biography would be one more birthplace.
        """
        settled: dict[tuple[str, str], int] = {}
        for fact in sorted(facts, key=lambda fact: fact.sentence.number):
            item, number = (fact.subject.thing, fact.property), fact.sentence.number
            if self._cues[fact.property].isdisjoint(map(words.content, fact.sentence.tokens)):
                if number >= LEAD or number > settled.get(item, number) or _bounds_a_period(fact, words):
                    continue
            elif fact.probability >= _SETTLED and fact.subject.person and fact.property in self._once:
                settled.setdefault(item, number)
            yield fact

    def _facts(self, passage: CandidateFacts, proposals: Proposals) -> Iterator[ReadFact]:
        chances = self._chances(proposals)
        kept = np.flatnonzero(chances >= LEAST_PROBABILITY)
        cautions = np.exp(proposals.evidence @ self._caution)
        found = (
            array[kept].tolist() for array in (proposals.sayings, proposals.properties, chances, cautions)
        )
        for place, number, chance, caution in zip(*found, strict=True):
            saying, iri = passage.sayings[place], self._iris[number]
            probability = self._probability(chance, caution, saying, iri, passage.page.topic)
            if probability >= LEAST_PROBABILITY:
                phrase = _phrase(self._wordy[number], passage, saying)
                yield ReadFact(saying.subject, iri, saying.object, saying.sentence, probability, phrase)

    def _chances(self, proposals: Proposals) -> Any:
        own = self._own[proposals.properties] * proposals.context
        from_kb = proposals.evidence @ self._shared_in_kb + own @ self._own_in_kb
        return expit(proposals.evidence @ self._shared + own.sum(axis=1) - np.maximum(from_kb, 0))

    def _probability(self, chance: float, caution: float, saying: Saying, iri: str, topic: str) -> float:
        """With what the KB has for the subject."""
        subject, value, learned = saying.subject, saying.object, self.model.properties[iri]
        facts = self.things.facts_of(subject.thing)
        known = facts.get(iri)
        if known is None or distance(value, known, learned) == math.inf:
            factor = caution * (learned.if_lacking if known is None else learned.if_differing)
            factor *= 1.0 if facts or subject.thing == topic else self.model.if_untried
            factor *= 1.0 if self.things.is_usual(subject.thing, iri) else _IF_UNUSUAL
            chance = chance * factor / (chance * factor + 1 - chance + 1e-12)
        return (
            chance
            * learned.reliability
            * min(1.0, subject.link / _SURE_LINK)
            * min(1.0, value.link / _SURE_LINK)
        )


def _bounds_a_period(fact: ReadFact, words: Wording) -> bool:
    """A date after "since" or "until" says when something else held, unless a cue says otherwise."""
    before = fact.sentence.tokens[: fact.object.place]
    return fact.object.kind == DATE and bool(words.since.closing(before) or words.until.closing(before))


def _table(tables: list[WordingWeights]) -> tuple[dict[str, int], Any]:
    """For `saying_scores`, with the row of each feature."""
    names = dict.fromkeys(name for one in tables for role in SIDES for name in getattr(one, role))
    columns = dict(zip(names, range(1, len(names) + 1), strict=True))
    table = np.zeros((len(names) + 1, 2, len(tables)), np.float32)
    for n, one in enumerate(tables):
        for role, sides in SIDES.items():
            weights = getattr(one, role)
            for side in sides:
                table[[columns[name] for name in weights], side, n] += list(weights.values())
    return columns, table


def _wordy(learned: LearnedProperty) -> list[dict[str, float]]:
    """The positive weights of features that quote the sentence: with the subject first, and last."""
    tables = []
    for directed in (learned.forward, learned.backward):
        table = learned.object | directed | {n: w + directed.get(n, 0) for n, w in learned.either.items()}
        tables.append(
            {name: weight for name, weight in table.items() if weight > 0 and name.startswith(WORDY)}
        )
    return tables


def _phrase(wordy: list[dict[str, float]], passage: CandidateFacts, saying: Saying) -> str:
    weights = wordy[saying.backward]
    names = filter(weights.__contains__, passage.rows[saying.rows[1]] + passage.rows[saying.rows[2]])
    quoted = max(names, key=weights.__getitem__, default="").partition(": ")[2]
    stemmed = (token for token in saying.sentence.tokens if token.isalpha() and stem(token) == quoted)
    return next(stemmed, quoted)
