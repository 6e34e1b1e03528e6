"""Reading a page with a learned model."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from factmill.extractors.prose.candidates import CandidateFacts, Saying, find_candidates
from factmill.extractors.prose.features import WORDY
from factmill.extractors.prose.learned import ProseModel
from factmill.extractors.prose.proposals import IN_KB, LEAST_SCORE, Proposal, propose
from factmill.extractors.prose.quantities import is_known
from factmill.extractors.prose.sentence import End, PageOutline, Sentence
from factmill.extractors.prose.things import Things
from factmill.model.linear import log_odds, sigmoid

LEAST_PROBABILITY = 0.1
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
        self.iris = list(model.properties)
        size = len(self.iris)
        self.numbers: dict[str, int] = {}
        cells = []
        for n, learned in enumerate(model.properties.values()):
            # An end's row holds its weights as subject and then as object; a pair's, forward and backward.
            tables = (
                (learned.subject, learned.forward, learned.either),
                (learned.object, learned.backward, learned.either),
            )
            for side, some in enumerate(tables):
                for name, weight in (item for table in some for item in table.items()):
                    cells.append(
                        (self.numbers.setdefault(name, len(self.numbers) + 1), side * size + n, weight)
                    )
        self.weights = np.zeros((len(self.numbers) + 1, 2 * size), np.float32)
        for row, column, weight in cells:
            self.weights[row, column] += weight
        self.unfit: dict[tuple[str, str], np.ndarray] = defaultdict(
            lambda: np.full(size, -np.inf, np.float32)
        )
        for n, learned in enumerate(model.properties.values()):
            for kinds in product(learned.subjects, learned.objects):
                self.unfit[kinds][n] = 0

    def read(self, page: PageOutline) -> Iterator[ReadFact]:
        candidates = find_candidates(page, self.unfit)
        if not candidates.sayings:
            return
        for proposal in propose(candidates, self._scored(candidates), self.model.properties, self.things):
            saying = proposal.saying
            subject, value = candidates.ends[saying.subject], candidates.ends[saying.object]
            if (probability := self._probability(proposal, subject, value, page.topic)) >= LEAST_PROBABILITY:
                phrase = self._phrase(candidates, proposal)
                yield ReadFact(subject, proposal.property, value, saying.sentence, probability, phrase)

    def _phrase(self, page: CandidateFacts, proposal: Proposal) -> str:
        learned, saying = self.model.properties[proposal.property], proposal.saying
        directed = learned.backward if saying.backward else learned.forward
        weighed = [(learned.object.get(name, 0.0), name) for name in page.rows[saying.object]]
        weighed += [(directed.get(n, 0.0) + learned.either.get(n, 0.0), n) for n in page.rows[saying.pair]]
        weight, name = next((p for p in sorted(weighed, reverse=True) if p[1].startswith(WORDY)), (0.0, ""))
        return name.partition(": ")[2] if weight > 0 else ""

    def _probability(self, proposal: Proposal, subject: End, value: End, topic: str) -> float:
        learned = self.model.properties[proposal.property]
        weighed = ((self.model.calibration, proposal.evidence), (learned.context, proposal.context))
        total = sum(log_odds(model, features) for model, features in weighed)
        if sigmoid(total) < LEAST_PROBABILITY:
            return 0.0
        from_kb = sum(
            model.get(name, 0.0) for model, some in weighed for name in some if name.startswith(IN_KB)
        )
        chance = sigmoid(total - max(0.0, from_kb))
        facts = self.things.facts([subject.thing])[subject.thing]
        known = facts.get(proposal.property)
        if known is None or not is_known(value, known, learned):
            factor = learned.if_lacking if known is None else learned.if_differing
            factor *= 1.0 if facts or subject.thing == topic else self.model.if_untried
            chance = chance * factor / (chance * factor + 1 - chance + 1e-12)
        return chance * min(1.0, subject.link / _SURE_LINK) * min(1.0, value.link / _SURE_LINK)

    def _scored(self, page: CandidateFacts) -> dict[tuple[int, str], list[tuple[float, Saying]]]:
        number, firsts = self.numbers.get, []
        numbers: list[int] = []
        for features in page.rows:
            firsts.append(len(numbers))
            numbers += {0, *filter(None, map(number, features))}
        sums = np.add.reduceat(self.weights[numbers], firsts).reshape(2 * len(firsts), -1)
        places = [(n, saying) for n, group in enumerate(page.sayings) for saying in group]
        parts = np.array([(2 * s.subject, 2 * s.object + 1, 2 * s.pair + s.backward) for _, s in places])
        ends = page.ends
        scores = sums[parts].sum(1) + [
            self.unfit[ends[s.subject].kind, ends[s.object].kind] for _, s in places
        ]
        found = defaultdict(list)
        rows, columns = np.nonzero(scores > LEAST_SCORE)
        for row, column, score in zip(
            rows.tolist(), columns.tolist(), scores[rows, columns].tolist(), strict=True
        ):
            found[places[row][0], self.iris[column]].append((score, places[row][1]))
        return found
