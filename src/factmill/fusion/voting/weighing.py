"""Weighing one bucket's votes, given the trust in each voter. Pure functions of arrays."""

from typing import NamedTuple

import numpy as np

from factmill.fusion.arrays import Array, exact_sums, maxima, scaled, sums
from factmill.fusion.bucket import KB_GOLD
from factmill.fusion.policy.item_rules import AUTO, MANY
from factmill.fusion.voting.contested import Ballots
from factmill.fusion.voting.outliers import find_wild

SUPPORT = 0.22
"""Of several true values, each needs this share of the weight behind the best supported."""
_SUPPORT_EVIDENCE = 10
"""With only this many overlapping items, little is known of what sources omit, and the share is halved."""
_LEAST_WEIGHT = 0.05
"""Even the worst source breaks a tie, and never counts against its own value."""
_CREDIBLE = 1e5
"""More than any votes add up to."""


class Weights(NamedTuple):
    """What a bucket needs to know of the whole. `trust` is by unit, and the rest by predicate."""

    trust: Array
    several: Array
    overlaps: Array
    sizes: Array
    spread: Array


class Beliefs(NamedTuple):
    several: Array
    """For each item."""
    score: Array
    """For each value. The highest wins; of several true values, each from 1 up is kept."""
    chance: Array
    wild: Array


def believe(ballots: Ballots, weights: Weights) -> Beliefs:
    items, item = len(ballots.item), ballots.value_item
    inferred = weights.several[ballots.predicate]
    several = np.where(ballots.cardinality == AUTO, inferred, ballots.cardinality == MANY)
    listed = several[item]
    own = sums(ballots.vote_value, _log_odds(ballots, weights) * ballots.worth(several), len(item))
    pooled = ballots.pooled(own)

    wild = find_wild(ballots, weights.sizes, own)
    untypical = np.nan_to_num(np.abs(ballots.size - weights.sizes[ballots.predicate[item], 1])).astype(int)
    # Among values that back each other the one stated most wins, and in a dead heat the likelier size.
    single = pooled + 0.1 * (own - pooled) - 1e-6 * untypical + _CREDIBLE * ~wild.barred
    likelihood = np.exp(single - maxima(item, single, items)[item])
    likeliest = likelihood / np.maximum(sums(item, likelihood, items), 1e-300)[item]

    backing = pooled / np.maximum(maxima(item, pooled, items) * _needed(ballots, weights), 1e-9)[item]
    chance = np.where(listed, backing**4 / (1 + backing**4), likeliest)
    return Beliefs(several, np.where(listed, backing, single), chance, wild.suspect & ~listed)


def _log_odds(ballots: Ballots, weights: Weights) -> Array:
    """How much likelier each vote's source is to state its value if it is true than if it is false."""
    trust = weights.trust[ballots.unit]
    right = np.clip(np.where(ballots.confidence < 1, np.sqrt(trust * ballots.confidence), trust), 0.02, 0.98)
    odds = weights.spread[ballots.predicate][ballots.vote_item] * right / (1 - right)
    return np.asarray(np.maximum(np.log(odds), _LEAST_WEIGHT * right))


def _needed(ballots: Ballots, weights: Weights) -> Array:
    usual = SUPPORT * weights.overlaps / (weights.overlaps + _SUPPORT_EVIDENCE)
    return np.where(np.isnan(ballots.support), usual[ballots.predicate], ballots.support)


class Tally(NamedTuple):
    """One round's counts, in units of 1/SCALE."""

    right: Array
    """For each unit: its votes, weighed by the chance that they are true."""
    judged: Array
    wrong_pairs: Array
    """For each predicate: pairs of independent wrong votes on one item."""
    agreeing_pairs: Array
    """Those that agree with each other."""
    backing: int
    """The independent votes that are for their item's winner."""


def tally(ballots: Ballots, weights: Weights) -> Tally:
    beliefs = believe(ballots, weights)
    items, units, predicates = len(ballots.item), len(weights.trust), len(weights.spread)
    item, vote_item = ballots.value_item, ballots.vote_item
    listed = beliefs.several[item]
    gold = (ballots.known == KB_GOLD) & ballots.kb_wins[item]
    settled = (sums(item, gold, items) > 0)[item] & ~listed
    chance = np.where(gold | settled, gold, beliefs.chance)
    # A source with no other beside it, and no gold to be judged by, must not confirm itself.
    witnessed = (sums(vote_item, ballots.share, items) > 1.5)[item] | gold | settled
    judged = witnessed[ballots.vote_value] * np.where(listed[ballots.vote_value], 1, ballots.share)
    right = np.minimum(ballots.pooled(chance), 1)

    voices = sums(ballots.vote_value, ballots.independence * ballots.share, len(item)) * ~listed
    others = sums(item, voices, items)[item] - voices
    won = beliefs.score == maxima(item, beliefs.score, items)[item]
    winners = voices * won / np.maximum(sums(item, won, items), 1)[item]
    return Tally(
        exact_sums(ballots.unit, judged * right[ballots.vote_value], units),
        exact_sums(ballots.unit, judged, units),
        exact_sums(
            ballots.predicate[item], chance * np.maximum(others * (others - 1), 0) * ~listed, predicates
        ),
        exact_sums(ballots.predicate[item], (1 - chance) * np.maximum(voices * (voices - 1), 0), predicates),
        int(scaled(winners).sum()),
    )
