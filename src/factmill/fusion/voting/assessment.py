"""How likely each claim and value of a bucket is, before anything is decided."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from factmill.fusion.arrays import SUREST, Array, bests, logit, run_ids, sums
from factmill.fusion.bucket import Bucket
from factmill.fusion.item_rules import ItemRules
from factmill.fusion.model import Model
from factmill.fusion.ontology import AUTO, MANY, ONE
from factmill.fusion.voting.contested import Contested, originality
from factmill.fusion.voting.weighing import (
    Scores,
    VoteWeights,
    cardinalities,
    probabilities,
    weigh_votes,
    winners,
)


class Assessment(NamedTuple):
    bucket: Bucket
    rules: ItemRules
    contested: Contested
    weights: VoteWeights
    scores: Scores

    confidence: Array
    """By row: the chance that the claim is right, on its own."""
    trust: Array
    voting: Array
    """By row: it is a claim, or a fact of a knowledge base that only votes."""

    cardinality: Array
    """By item, and so is the next."""
    weighed: Array
    """Votes were weighed on it."""

    support: Array
    """By value, as the rest are: its chance if it had no rivals."""
    probability: Array
    score: Array
    elected: Array
    """The votes favour it, or there was nothing to vote on."""
    wild: Array

    @property
    def several(self) -> Array:
        return np.asarray(self.cardinality == MANY)

    @property
    def strictly_one(self) -> Array:
        return np.asarray(self.cardinality == ONE)


def assess_bucket(bucket: Bucket, rules: ItemRules, contested: Contested, model: Model) -> Assessment:
    confidence, trust, unproven = model.trust.apply(bucket, model.grouping)
    # Each vote becomes a group of its own, with exactly the confidence that its claim is shown with.
    contested = replace(contested, group=np.arange(len(contested.row)))
    weights = model.weights(bucket.names("predicate"), logit(confidence[contested.row]) - contested.untested)
    scores = weigh_votes(contested, weights)

    cardinality = np.where(
        rules.cardinality == AUTO, weights.cardinality[bucket.item_predicate], rules.cardinality
    )
    cardinality[contested.item] = cardinalities(contested, weights)
    cardinality[rules.keep_all] = MANY
    weighed = np.zeros(bucket.items, bool)
    weighed[contested.item] = True
    voting = bucket.claimed.copy()
    voting[contested.row] = True

    support = support_from(bucket, np.where(voting, confidence, 0), rules)
    probability, score = support.copy(), np.zeros(bucket.values)
    elected, wild = bucket.value_claimed.copy(), np.zeros(bucket.values, bool)
    listed = scores.several[contested.value_item]
    probability[contested.value] = np.round(
        probabilities(contested, weights, scores, unproven[contested.row]), 4
    )
    score[contested.value] = scores.score
    elected[contested.value] = listed & (scores.score >= 1)
    elected[contested.value[winners(contested, scores.score)]] = True
    wild[contested.value] = scores.wild.suspect & ~listed
    by_row, by_item = (confidence, trust, voting), (cardinality, weighed)
    by_value = (np.maximum(support, probability), probability, score, elected, wild)
    return Assessment(bucket, rules, contested, weights, scores, *by_row, *by_item, *by_value)


def support_from(bucket: Bucket, chance: Array, rules: ItemRules) -> Array:
    """For each value, the chance that at least one of its witnesses is right, by each source's best claim."""
    vote = run_ids(bucket.value, bucket.codes("source"))
    best = bests(vote, chance)
    doubt = np.log1p(-np.clip(chance[best], 0, 1 - 1e-12)) * originality(bucket, best)
    support = np.round(-np.expm1(sums(bucket.value[best], doubt, bucket.values)), 4)
    return np.minimum(support, np.where(rules.node[bucket.value_item], 1, SUREST))
