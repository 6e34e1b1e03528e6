"""Which values of a bucket become facts, with what confidence, and why."""

import numpy as np

from factmill.fusion.arrays import Array, distinct, firsts, group_ids, order_by, run_ids, starts, sums
from factmill.fusion.bucket import CLAIMED, KB_GOLD, Bucket
from factmill.fusion.model import PRIOR
from factmill.fusion.policy.item_rules import AUTO, MANY, Ruling
from factmill.fusion.policy.model import Rule
from factmill.fusion.voting.by_function import Terms, poll
from factmill.fusion.voting.confidence import confidences, strengths
from factmill.fusion.voting.contested import Ballots, Unit
from factmill.fusion.voting.functions import KEEP_ALL, TRUTH, fusion_function
from factmill.fusion.voting.weighing import SUPPORT, believe
from factmill.model.values import Term

RIVAL, LEFT_OUT = -1, -2
KB_RULE = "KnowledgeBase"


class Outcome:
    """The decisions on one bucket."""

    def __init__(
        self, bucket: Bucket, ruling: Ruling, ballots: Ballots, units: list[Unit], terms: Terms
    ) -> None:
        self.bucket, self.ruling, self.ballots, self.terms = bucket, ruling, ballots, terms
        model, predicates = terms.model, bucket.names("predicate")
        trust = np.array([model.trust(unit, terms.policy) for unit in units], float)
        weights = model.weights(predicates, trust)
        self.beliefs = believe(ballots, weights)
        self.trust = self._row_trust(trust)
        inferred = weights.several[bucket.item_predicate]
        self.several: Array = np.where(ruling.cardinality == AUTO, inferred, ruling.cardinality == MANY)
        self.several |= ruling.keep_all
        self.weighed = np.zeros(bucket.items, bool)
        self.weighed[ballots.item] = True
        self.claimed: Array = sums(bucket.value, bucket.known == CLAIMED, bucket.values) > 0
        self.binding: Array = (bucket.value_known > 0) & ruling.kb_wins[bucket.value_item]
        judged = ~ruling.node[bucket.value_item] & (bucket.value_known == 0)
        self.weak: Array = judged & (strengths(bucket, bucket.array("confidence")) < terms.weak)
        self.confidence = confidences(bucket, ballots, self.beliefs, self.trust, ruling.node)
        # A fact that came by `kb add` is no surer for it, or its source would confirm itself.
        self.confidence[self.binding & ~self.claimed] = PRIOR
        self.confidence[self.binding & (bucket.value_known == KB_GOLD)] = 1.0
        self.kept: Array = ~self.weak & self.claimed
        self.rule = np.where(self.weighed, TRUTH, "PassItOn").astype(object)
        """For each item, the name of what decided it."""
        self.reasons: dict[int, str] = {}
        """For the items that a function decided."""
        self.computed: dict[int, Term] = {}
        """By the row that leads the fact."""
        self._elect()
        self.overruled = self._apply_kb()
        self._keep_companions()
        self.lead: Array = self._leads()
        """For each row: the row that stands for the fact it supports, or RIVAL, or LEFT_OUT."""
        self._apply_functions()
        self._join_near_values()
        self._leave_out()

    def _row_trust(self, unit_trust: Array) -> Array:
        """NaN where nothing is known of a source."""
        bucket, model = self.bucket, self.terms.model
        source, predicate = bucket.codes("source"), bucket.codes("predicate")
        group = group_ids(source, predicate)
        first = firsts(group)
        sources, predicates = bucket.names("source"), bucket.names("predicate")
        pairs = [(sources[s], predicates[p]) for s, p in zip(source[first], predicate[first], strict=True)]
        trust: Array = np.array([model.unopposed(*pair, self.terms.policy) for pair in pairs], float)[group]
        vote = run_ids(bucket.value, source)
        by_vote = trust[starts(vote)]
        by_vote[vote[self.ballots.row]] = unit_trust[self.ballots.unit]
        return by_vote[vote]

    def _elect(self) -> None:
        ballots, beliefs = self.ballots, self.beliefs
        voted = sums(ballots.vote_value, None, len(ballots.value)) > 0
        eligible = voted & ~self.weak[ballots.value]
        order = order_by([ballots.value_item, ~eligible, -np.round(beliefs.score, 9)])
        chosen = beliefs.several[ballots.value_item] & (beliefs.score >= 1)
        chosen[order[starts(ballots.value_item)]] = True
        self.kept[ballots.value] = chosen & eligible

    def _keep_companions(self) -> None:
        """Values that one document states together are not rivals, unless only one can be true."""
        bucket = self.bucket
        open_item = self.weighed & ~self.several & (self.ruling.cardinality == AUTO)
        rows = np.flatnonzero(open_item[bucket.item] & (bucket.known == CLAIMED))
        statement, value = bucket.statement[rows], bucket.value[rows]
        rows = rows[np.isin(statement, statement[self.kept[value]])]
        statement, value = bucket.statement[rows], bucket.value[rows]
        # Among many sources, one will always have slipped.
        backers = distinct(bucket.item[rows], statement, bucket.items)[bucket.value_item]
        along = distinct(value, statement, bucket.values)
        along[self.ballots.value[self.beliefs.wild]] = 0
        self.kept |= (along > 0) & (along >= SUPPORT * backers) & ~self.weak

    def _apply_kb(self) -> Array:
        """Returns the items on which the knowledge base's value beats all others."""
        bucket = self.bucket
        self.kept |= self.binding
        overruled: Array = (sums(bucket.value_item, self.binding, bucket.items) > 0) & ~self.several
        self.kept &= self.binding | ~overruled[bucket.value_item]
        self.rule[overruled] = KB_RULE
        return overruled

    def _leads(self) -> Array:
        bucket = self.bucket
        if self.terms.policy.by_graph:
            quad = group_ids(bucket.value, bucket.term, bucket.codes("graph"))
            leader = firsts(quad)[quad]
        else:
            leader = bucket.spokesman[bucket.value]
        return np.where(self.kept[bucket.value], leader, RIVAL)

    def _apply_functions(self) -> None:
        bucket, ruling = self.bucket, self.ruling
        named = ruling.each(lambda rule: rule.function not in (TRUTH, *KEEP_ALL))
        # A default cannot know each property, so it leaves alone what has several values or one source.
        fitting = ~ruling.is_default | (self.weighed & ~(self.several & ruling.each(_is_single)))
        if self.terms.policy.by_graph:
            contested = distinct(bucket.item, group_ids(bucket.term, bucket.codes("graph")), bucket.items) > 1
        else:
            contested = fitting & (bucket.item_values > 1)
        asked = named & contested & ~ruling.keep_all & ~self.overruled
        belief, wild = np.ones(bucket.values), np.zeros(bucket.values, bool)
        belief[self.ballots.value] = self.beliefs.chance
        wild[self.ballots.value] = self.beliefs.wild & (not self.terms.policy.by_graph)
        rows = np.flatnonzero(asked[bucket.item] & ~(wild | self.weak | self.binding)[bucket.value])
        for item, chosen, decision in poll(bucket, ruling, self.terms, rows, self.trust, belief):
            # Where a function has no answer, as Average on text, the likeliest value stays.
            if chosen or self.terms.policy.by_graph:
                self._adopt(item, chosen, decision.computed)
                self.rule[item] = ruling.rules[ruling.rule[item]].function
                self.reasons[item] = decision.reason

    def _adopt(self, item: int, chosen: list[int], computed: Term | None) -> None:
        bucket = self.bucket
        end = bucket.item_row[item + 1] if item + 1 < bucket.items else len(bucket.item)
        begin = int(bucket.item_row[item])
        values, terms = bucket.value[begin:end].tolist(), bucket.term[begin:end].tolist()
        by_value = {values[row - begin]: row for row in reversed(chosen)}
        if computed and chosen:
            self.computed[chosen[0]] = computed
            self.confidence[values[chosen[0] - begin]] = self.confidence[list(by_value)].max()
            by_value = dict.fromkeys(by_value, chosen[0])
        by_value |= {value: int(bucket.spokesman[value]) for value in values if self.binding[value]}
        self.lead[begin:end] = [by_value.get(value, RIVAL) for value in values]
        if self.terms.policy.by_graph and not computed:
            quads: dict[tuple[int, int], int] = {}
            for row in chosen:
                self.lead[row] = quads.setdefault((terms[row - begin], bucket.codes("graph")[row]), row)

    def _join_near_values(self) -> None:
        """Losers that are a winner rounded, or within the rule's tolerance of it, support it."""
        bucket, ballots = self.bucket, self.ballots
        value_lead = self.lead[bucket.value_row]
        winner, loser = ballots.value[ballots.near[:, ballots.nearness == 1]]
        joins = (value_lead[winner] >= 0) & (value_lead[loser] == RIVAL)
        joined = np.full(bucket.values, RIVAL)
        np.maximum.at(joined, loser[joins], value_lead[winner[joins]])
        self.lead = np.where(self.lead == RIVAL, joined[bucket.value], self.lead)

    def _leave_out(self) -> None:
        """Drop doubtful facts, and those of the knowledge base that no claim supports or disputes."""
        bucket = self.bucket
        # Where values do not compete, a weak one is nobody's rival, and nor is one that only the KB has.
        aside = (self.several | ~self.weighed)[bucket.value_item] & (self.weak | ~self.claimed)
        self.lead[aside[bucket.value]] = LEFT_OUT
        rivalled = sums(bucket.item, (self.lead == RIVAL) & self.claimed[bucket.value], bucket.items) > 0
        supported = np.isin(np.arange(len(self.lead)), self.lead[bucket.known == CLAIMED])
        doubtful = (self.confidence < self.terms.threshold) & (bucket.value_known == 0)
        void = doubtful[bucket.value] | ~(supported | rivalled[bucket.item])
        self.lead[(self.lead >= 0) & void[self.lead]] = LEFT_OUT


def _is_single(rule: Rule) -> bool:
    return fusion_function(rule.function).single
