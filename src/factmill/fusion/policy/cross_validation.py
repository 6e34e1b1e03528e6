"""Trying rules on the claims that gold can judge, each time with trust learned from other subjects."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from msgspec import structs

from factmill.fusion.arrays import Array, distinct, firsts, group_ids, maxima, order_by, run_ids, starts, sums
from factmill.fusion.bucket import Bucket
from factmill.fusion.gold import gold_terms, subject_hash
from factmill.fusion.gold_agreement import (
    SEVERAL_GOLD,
    Answer,
    is_correct,
    is_gold,
    several_share,
    typed_gold,
)
from factmill.fusion.ontology import Ontology
from factmill.fusion.policy.candidates import Candidate
from factmill.fusion.policy.item_rules import Ruling
from factmill.fusion.policy.model import Policy
from factmill.fusion.trust.agreement import shrunk
from factmill.fusion.trust.copying import discounted
from factmill.fusion.voting.by_function import Terms
from factmill.fusion.voting.contested import Unit, cast_ballots
from factmill.fusion.voting.decide import Outcome
from factmill.model import values

FOLDS = 4

Trust = dict[str, dict[str, float]]
"""By property and source."""


class Marks(NamedTuple):
    """How a rule did on each item."""

    correct: Array
    error: Array
    """For a number, relative to the gold and at most 1; otherwise NaN."""


class Trial:
    def __init__(self, sample: Bucket, terms: Terms, ontology: Ontology, tolerance: values.Tolerance) -> None:
        self.sample, self.terms, self.ontology, self.tolerance = sample, terms, ontology, tolerance
        self.stated = sample.parsed(sample.spokesman)
        self.items: dict[str, Array] = {}
        """By property, and so is the next."""
        self.several_share: dict[str, float] = {}
        self.gold: dict[int, Answer] = {}
        self.several = np.zeros(sample.items, bool)
        gold = [[values.read(*term) for term in found] for found in gold_terms(sample)]
        for code, name in enumerate(sample.names("predicate")):
            items = self.items[name] = np.flatnonzero(sample.item_predicate == code)
            answers = typed_gold([gold[item] for item in items], tolerance)
            self.gold.update(zip(items.tolist(), answers, strict=True))
            self.several_share[name] = several_share(answers)
            self.several[items] = self.several_share[name] > SEVERAL_GOLD
        folds = np.array([subject_hash(subject) % FOLDS for subject in sample.names("subject")])
        self.fold: Array = folds[sample.codes("subject")[sample.item_row]]
        self.true = np.array(
            [
                is_gold(value, self.gold[item], tolerance)
                for value, item in zip(self.stated, sample.value_item, strict=True)
            ]
        )
        self._held_out_trust = [self.trust(self.fold != fold) for fold in range(FOLDS)]

    def trust(self, training: Array) -> Trust:
        """Each source's accuracy on these items, shrunk towards its record elsewhere."""
        sample, model = self.sample, self.terms.model
        rows = starts(run_ids(sample.value, sample.codes("source")))
        rows = rows[training[sample.item[rows]]]
        source, predicate = sample.codes("source")[rows], sample.codes("predicate")[rows]
        pair = group_ids(predicate, source)
        first = firsts(pair)
        sources, predicates = sample.names("source"), sample.names("predicate")
        names = [(sources[s], predicates[p]) for s, p in zip(source[first], predicate[first], strict=True)]
        expected = np.array([model.trust(Unit(s, "", p), self.terms.policy) for s, p in names])
        judged, right = sums(pair, None, len(first)), sums(pair, self.true[sample.value[rows]], len(first))
        surplus, owner = right - judged * expected, source[first]
        elsewhere = [sums(owner, counts, len(sources))[owner] - counts for counts in (surplus, judged)]
        prior = np.clip(expected + shrunk(elsewhere[0], elsewhere[1], 0), 0.05, 0.95)
        trust: Trust = {}
        for (name, of), share in zip(names, shrunk(right, judged, prior), strict=True):
            trust.setdefault(of, {})[name] = round(float(share), 3)
        return trust

    def run(self, candidate: Candidate, properties: list[str]) -> Marks:
        """Marks for all the sample's items, of which only those of these properties mean anything."""
        marks = Marks(np.zeros(self.sample.items, bool), np.full(self.sample.items, np.nan))
        wanted = np.zeros(self.sample.items, bool)
        wanted[np.concatenate([self.items[name] for name in properties])] = True
        parts: list[tuple[Array, Trust]] = [(wanted, {})]
        if candidate.trusts_gold:
            parts = [(wanted & (self.fold == fold), trust) for fold, trust in enumerate(self._held_out_trust)]
        for items, trust in parts:
            if items.any():
                rules = [
                    structs.replace(candidate.rule, property=p, trust=trust.get(p, {})) for p in properties
                ]
                self._mark(self._answers(items, structs.replace(self.terms.policy, rules=rules)), marks)
        return marks

    def _answers(self, items: Array, policy: Policy) -> dict[int, list[values.Value]]:
        rows = np.flatnonzero(items[self.sample.item])
        bucket = Bucket(self.sample.table.take(rows))
        ruling = Ruling(bucket, policy, self.ontology)
        ballots, units = cast_ballots(bucket, ruling)
        model = self.terms.model
        copying = model.verbatim if any(rule.trust for rule in policy.rules) else model.copying
        ballots = discounted(ballots, bucket.names("source"), copying)
        outcome = Outcome(bucket, ruling, ballots, units, self.terms._replace(policy=policy))
        answers: dict[int, list[values.Value]] = {}
        for lead in np.flatnonzero(outcome.lead == np.arange(len(rows))).tolist():
            computed = outcome.computed.get(lead)
            value = values.read(*computed) if computed else self.stated[self.sample.value[rows[lead]]]
            answers.setdefault(self.sample.item[rows[lead]], []).append(value)
        return answers

    def _mark(self, answers: Mapping[int, list[values.Value]], marks: Marks) -> None:
        for item, answer in answers.items():
            marks.correct[item] = is_correct(
                answer, self.gold[item], self.tolerance, several=self.several[item]
            )
            if isinstance(answer[0], values.Number) and isinstance(self.gold[item][0], values.Number):
                given, wanted = values.magnitude(answer[0]), values.magnitude(self.gold[item][0])
                if given is not None and wanted:
                    marks.error[item] = min(abs(given / wanted - 1), 1)

    def plain_voting(self) -> Marks:
        """The value with the most sources; of several true values, each that half of the sources state."""
        sample, item = self.sample, self.sample.value_item
        votes = distinct(sample.value, sample.codes("source"), sample.values)
        needed = np.minimum(sample.item_sources / 2, maxima(item, votes, sample.items))
        kept = self.several[item] & (votes >= needed[item])
        kept[order_by([item, -votes])[starts(item)]] = True
        answers: dict[int, list[values.Value]] = {}
        for value in np.flatnonzero(kept):
            answers.setdefault(item[value], []).append(self.stated[value])
        marks = Marks(np.zeros(sample.items, bool), np.full(sample.items, np.nan))
        self._mark(answers, marks)
        return marks
