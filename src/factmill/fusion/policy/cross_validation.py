"""Trying rules on the claims that gold can judge, each time with trust learned from other subjects."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import structs

from factmill.fusion.arrays import Array, distinct, maxima, order_by, starts
from factmill.fusion.bucket import UNJUDGED, Bucket
from factmill.fusion.core import decide_bucket
from factmill.fusion.gold_agreement import SEVERAL_GOLD, Answer, is_correct, several_share, typed_gold
from factmill.fusion.ontology import Ontology
from factmill.fusion.policy.model import PolicyRule
from factmill.fusion.policy.sample import gold_terms, subject_hash
from factmill.fusion.trust.estimate import Estimate
from factmill.fusion.trust.file import Trust
from factmill.fusion.trust.verdicts import verdicts_of
from factmill.fusion.voting.by_function import Grounds
from factmill.fusion.voting.functions import TRUST_METRIC, TRUTH
from factmill.model import values

FOLDS = 4


class Marks(NamedTuple):
    """How a rule did on each item."""

    correct: Array
    error: Array
    """For a number, relative to the gold and at most 1; otherwise NaN."""


class CrossValidation:
    def __init__(
        self, sample: Bucket, grounds: Grounds, ontology: Ontology, tolerance: values.Tolerance
    ) -> None:
        self.sample, self.grounds, self.ontology, self.tolerance = sample, grounds, ontology, tolerance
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

    def held_out_trust(self, estimate: Estimate, unaided: Array) -> list[Trust]:
        """For each fold, the trust that agreement and the verdicts on the other folds give."""
        sample, grouping, index = self.sample, self.grounds.model.grouping, estimate.tree.index
        group, groups = grouping.groups(sample, self.grounds.model.trust.names_graphs(sample))
        nearest = np.array([next(index[g] for g in reversed(one.lineage()) if g in index) for one in groups])
        verdicts = (
            np.where(self.fold[sample.item] == n, UNJUDGED, sample.array("verdict")) for n in range(FOLDS)
        )
        return [
            estimate.trust(unaided, verdicts_of(sample, nearest[group], one, grouping)) for one in verdicts
        ]

    def run(self, rule: PolicyRule, properties: list[str], trust: Sequence[Trust]) -> Marks:
        """Marks for all the sample's items, of which only those of these properties mean anything."""
        marks = Marks(np.zeros(self.sample.items, bool), np.full(self.sample.items, np.nan))
        wanted = np.zeros(self.sample.items, bool)
        wanted[np.concatenate([self.items[name] for name in properties])] = True
        policy = structs.replace(
            self.grounds.policy, rules=[structs.replace(rule, property=p) for p in properties]
        )
        parts = [(wanted & (self.fold == fold), one) for fold, one in enumerate(trust)]
        if rule.function != TRUTH and rule.metric != TRUST_METRIC:
            # Here trust only breaks ties, for which what agreement shows will do.
            parts = [(wanted, self.grounds.model.trust)]
        for items, one in parts:
            if items.any():
                model = replace(self.grounds.model, trust=one)
                self._mark(self._answers(items, self.grounds._replace(policy=policy, model=model)), marks)
        return marks

    def _answers(self, items: Array, grounds: Grounds) -> dict[int, list[values.Value]]:
        rows = np.flatnonzero(items[self.sample.item])
        outcome = decide_bucket(Bucket(self.sample.table.take(rows)), self.ontology, grounds)
        computed = {choice.rows[0]: choice.computed for choice in outcome.choices.values() if choice.computed}
        answers: dict[int, list[values.Value]] = {}
        for lead in np.flatnonzero(outcome.lead == np.arange(len(rows))).tolist():
            value = (
                values.read(*computed[lead])
                if lead in computed
                else self.stated[self.sample.value[rows[lead]]]
            )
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
