"""Weighing one bucket's votes, given the trust in each voter. Pure functions of arrays."""

from typing import NamedTuple

import numpy as np

from factmill.fusion.arrays import SUREST, Array, bests, exact_sums, maxima, sigmoid, starts, sums
from factmill.fusion.ontology import AUTO, MANY, ONE
from factmill.fusion.voting.contested import Contested
from factmill.fusion.voting.outliers import Wild, find_wild

START = -1.85
"""The shift with which learning begins: it makes a trust of 0.95 one of 0.75."""
_SUPPORT = 0.28
"""Of several true values, each needs this share of the weight behind the best supported."""
_SUPPORT_EVIDENCE = 10
"""With only this many overlapping items, little is known of what sources omit, and the share is halved."""
_LEAST_WEIGHT = 0.05
"""Even the worst source breaks a tie, and never counts against its own value."""
_MOST_ODDS = 4.6
_CAUTION = 1.5
"""What the votes say of a conflict is divided by this, since sources err on the same hard items."""
_UNPROVEN_CAUTION = 3.5
"""And by this much more between sources of which nothing is known."""
_UNDECIDED = 0.2
"""How unproven every source is on a property that two camps dispute."""
_AMPLY = 100.0
_CREDIBLE = 1e5
"""More than any votes add up to."""


class VoteWeights(NamedTuple):
    """What a bucket needs to know of the whole. `shift` is by group, and the rest by predicate."""

    shift: Array
    cardinality: Array
    overlaps: Array
    sizes: Array
    spread: Array
    undecided: Array


class Scores(NamedTuple):
    several: Array
    """For each item: its values do not compete. The rest are by value."""
    score: Array
    """The highest wins; of several true values, each from 1 up is kept."""
    log_odds: Array
    """If it had no rivals."""
    wild: Wild


def cardinalities(contested: Contested, weights: VoteWeights) -> Array:
    """For each item. What only one source says passes whole, unless something shows that it cannot."""
    known = np.where(
        contested.cardinality == AUTO, weights.cardinality[contested.predicate], contested.cardinality
    )
    return np.where((known == AUTO) & contested.lone, np.where(contested.revised, ONE, MANY), known)


def weigh_votes(contested: Contested, weights: VoteWeights) -> Scores:
    items, item, size = len(contested.item), contested.value_item, len(contested.value)
    several = cardinalities(contested, weights) == MANY
    lone, first_vote = contested.lone[item], starts(contested.vote_value)
    log_odds = contested.untested + weights.shift[contested.group]
    scatter = np.log(weights.spread)[contested.predicate][contested.vote_item]
    weight = np.maximum(np.minimum(log_odds, _MOST_ODDS) + scatter, _LEAST_WEIGHT * sigmoid(log_odds))
    own = sums(contested.vote_value, weight * _worth(contested, weights, several), size)
    pooled = contested.pooled(own)
    surest = np.maximum.reduceat(log_odds, first_vote)
    # The first vote for a value has no other to agree with, so it is worth just its own odds.
    odds = pooled + surest - np.maximum.reduceat(weight, first_vote)
    if lone.any():
        odds = np.where(lone, np.where(several[item], surest, _lone_odds(contested, surest)), odds)

    wild = find_wild(contested, weights.sizes, own)
    untypical = np.nan_to_num(np.abs(contested.size - weights.sizes[contested.predicate, 1][item])).astype(
        int
    )
    score = odds - 1e-6 * untypical + _CREDIBLE * ~wild.barred
    if contested.nearness.any():
        stated = sums(contested.vote_value, weight * contested.share, size)
        score = _most_stated_first(contested, score, np.where(lone, odds, stated) - _CREDIBLE * wild.barred)
    if several.any():
        backing = pooled / np.maximum(maxima(item, pooled, items) * _needed(contested, weights), 1e-9)[item]
        score = np.where(several[item], np.where(lone, _AMPLY, backing), score)
    return Scores(several, score, np.where(wild.barred & ~several[item], -30, odds), wild)


def _most_stated_first(contested: Contested, score: Array, alone: Array) -> Array:
    """The best value and those that back it win together, and of them the one that would score best alone."""
    item = contested.value_item
    best = winners(contested, score)
    circle = np.zeros(len(item), bool)
    circle[best] = True
    circle |= contested.backing(circle) > 0
    alone = np.where(circle, alone + 1e-3 * (score - score[best][item]), -np.inf)
    return np.where(circle, score[best][item] + 0.1 * (alone - alone[bests(item, alone)][item]), score)


def probabilities(contested: Contested, weights: VoteWeights, scores: Scores, unproven: Array) -> Array:
    """For each value. `unproven` is by vote: 1 where nothing is known of its source, near 0 where much is."""
    one_of_several = sigmoid(scores.log_odds) * _backed(scores.score)
    only_one = _exclusive(contested, scores.log_odds, weights, unproven)
    return np.minimum(np.where(scores.several[contested.value_item], one_of_several, only_one), SUREST)


def _backed(score: Array) -> Array:
    """Of one of several values: a half with just the support that it needs, and soon nearly 1."""
    power = np.square(np.square(score))
    return np.asarray(power / (1 + power))


def _worth(contested: Contested, weights: VoteWeights, several: Array) -> Array:
    """How much of a vote each is. On items with several true values, a source has one for each.

    Otherwise its trust already suffers for contradicting itself, so its vote is divided only in part.
    """
    part = np.where(contested.outdated, contested.share, np.sqrt(contested.share))
    return np.asarray(_independence(contested, weights) * np.where(several[contested.vote_item], 1, part))


def _independence(contested: Contested, weights: VoteWeights) -> Array:
    """In plain voting, a source that may have copied has a whole vote."""
    plain = weights.undecided[contested.predicate][contested.vote_item]
    return np.where(plain, contested.original, contested.independence)


def _lone_odds(contested: Contested, surest: Array) -> Array:
    """One source's values are as sure as its best claims, less those that it states less or earlier."""
    item, items = contested.value_item, len(contested.item)
    share = sums(contested.vote_value, contested.share, len(item))
    stated = np.log(share) - sums(contested.vote_value, contested.untested, len(item))
    return np.asarray(surest + stated - (maxima(item, stated + 100, items) - 100)[item])


def _exclusive(contested: Contested, log_odds: Array, weights: VoteWeights, unproven: Array) -> Array:
    """The probability of each value, where at most one is true. Values near it do not count against it."""
    item, items = contested.value_item, len(contested.item)
    top = maxima(item, log_odds, items)[item]
    # What a source says doubtfully in one place takes nothing from what it says surely in another.
    heard = ~(contested.lone[item] & (log_odds < 0) & (top > 0))
    # The more values are stated, the fewer are left for a truth that nobody states.
    read = np.maximum.reduceat(contested.untested, starts(contested.vote_value))
    others = sums(item, sigmoid(read), items) - maxima(item, sigmoid(read), items)
    left = np.maximum(1 - others / weights.spread[contested.predicate], 0.1)
    odds = np.exp(log_odds - top)
    stated = odds + _against(contested, odds * heard)
    any_true = stated / (stated + np.where(contested.lone, 1, left)[item] * np.exp(-top))
    # A trust that was learned from a few votes, this one among them, settles less than it seems to.
    doubt = np.maximum(
        maxima(contested.vote_item, unproven, items), _UNDECIDED * weights.undecided[contested.predicate]
    )
    caution = np.where(contested.lone, 1, _CAUTION + _UNPROVEN_CAUTION * doubt)[item]
    log_odds = read + (log_odds - read) / caution
    odds = np.exp(log_odds - maxima(item, log_odds, items)[item])
    return np.asarray(any_true * odds / np.maximum(odds + _against(contested, odds * heard), 1e-300))


def _against(contested: Contested, odds: Array) -> Array:
    """For each value, the sum over its rivals that are not near it."""
    others = sums(contested.value_item, odds, len(contested.item))[contested.value_item] - odds
    return np.asarray(np.maximum(others - contested.around(odds), 0))


def _needed(contested: Contested, weights: VoteWeights) -> Array:
    usual = _SUPPORT * weights.overlaps / (weights.overlaps + _SUPPORT_EVIDENCE)
    return np.where(np.isnan(contested.support), usual[contested.predicate], contested.support)


def winners(contested: Contested, score: Array) -> Array:
    """Each item's best value. Ties go to the first."""
    return bests(contested.value_item, np.round(score, 9))


class RoundCounts(NamedTuple):
    """One round's counts, in units of 1/SCALE."""

    groups: Array
    """For each group: its votes, those votes weighed by the chance that they are true, and as expected."""
    errors: Array
    """For each predicate: pairs of independent wrong votes on one item, and those that agree."""


def tally(contested: Contested, weights: VoteWeights) -> RoundCounts:
    scores = weigh_votes(contested, weights)
    items, groups, predicates = len(contested.item), len(weights.shift), len(weights.spread)
    item, vote_value = contested.value_item, contested.vote_value
    listed = scores.several[item]
    # Trust divides the chance that some value is true, but must not lower it, or doubt would feed on itself.
    odds = np.exp(scores.score - maxima(item, scores.score, items)[item])
    rivals = np.maximum(sums(item, odds, items)[item] - odds - contested.backing(odds), 0)
    chance = np.where(listed, _backed(scores.score), odds / np.maximum(odds + rivals, 1e-300))
    doubt = sums(vote_value, np.log(sigmoid(-contested.untested)) * contested.original, len(item))
    chance *= -np.expm1(np.where(listed, doubt, sums(item, doubt, items)[item]))
    current = contested.share * ~contested.outdated
    # A source with no other beside it must not confirm itself.
    witnessed = sums(contested.vote_item, contested.share * contested.original, items) > 1.4
    judged = witnessed[contested.vote_item] * np.where(listed[vote_value], 1, current)
    parts = (1, chance[vote_value], sigmoid(contested.untested))

    voices = sums(vote_value, _independence(contested, weights) * current, len(item)) * ~listed
    right = voices * chance
    others, others_right = (sums(item, n, items)[item] - n - contested.backing(n) for n in (voices, right))
    agreeing = (voices - right) * np.maximum(voices + contested.backing(voices) - 1, 0)
    pairs = (agreeing + np.maximum((voices - right) * others - voices * others_right, 0), agreeing)
    return RoundCounts(
        np.array([exact_sums(contested.group, judged * part, groups) for part in parts]),
        np.array([exact_sums(contested.predicate[item], counts, predicates) for counts in pairs]),
    )
