"""The probability that two records are one entity, learned from the records alone.

This is Fellegi and Sunter's model, fitted by expectation-maximisation, with two additions that follow from
a source listing each entity once. Candidates for one record compete. And look-alikes within a source are
known to be different, so they show how much agreement, in however many related fields, comes about by chance.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from factmill.identity.similarity import EQUAL, NEAR

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

LEVELS = EQUAL + 1
_ROUNDS = 12
_MATCH_LEVELS = np.array([0.04, 0.03, 0.04, 0.06, 0.09, 0.09, 0.65])
_CHANCE_LEVELS = np.array([0.75, 0.16, 0.05, 0.02, 0.01, 0.005, 0.005])
"""How a field's levels fall for matches and for other pairs, until the data shows better."""
_PRIOR_PAIRS = 15
"""How many observed pairs those guesses are worth."""
_GRID = np.arange(-10.0, 61.0)
_BANDWIDTH = 2.0
_DECOY_WORTH = 0.7
"""Records of one source share its habits of writing, so they resemble each other more than strangers do."""


class Comparisons(NamedTuple):
    """One entry for each field that both records of a pair have."""

    pair: Ints
    field: Ints
    level: Floats
    chance: Floats


@dataclass(frozen=True)
class CandidatePairs:
    left: NDArray[np.uint64]
    right: NDArray[np.uint64]
    """The ids of records. A pair of one owner is a decoy: a look-alike that is known not to match."""
    comparisons: Comparisons
    twin: NDArray[np.bool_]
    """Alike in every field. Such a decoy is probably one entity that its source lists twice."""
    pattern: Ints
    """Which of the identifying fields are equal, as bits."""
    owners: tuple[Ints, Ints]
    sizes: tuple[Floats, Floats]
    """Of each pair's two owners, in records."""
    share: Floats
    """Of all the candidates between each pair's two owners, the share that is among these."""
    random_levels: Floats
    """For each field, how the levels fall among pairs that are no candidates."""
    field_pairs: Floats
    """For each field, the number of pairs of records of different owners that have it."""
    decoy_trials: int
    """The number of pairs among which decoys were looked for."""


class MatchEstimate(NamedTuple):
    probability: Floats
    unrivalled: Floats
    """The probability if neither record had another candidate."""
    weights: Floats
    """Each comparison's log likelihood ratio."""
    offered: Floats
    """The odds that the right record is matched by any of its candidates from the left one's owner."""


def level_counts(index: Ints, level: Floats, weight: Floats, size: int) -> Floats:
    """A histogram of levels for each index. A level between two whole ones is shared between them."""
    low = level.astype(np.int64)
    above = level - low
    cells = index * (LEVELS + 1) + low
    length = size * (LEVELS + 1)
    counts = np.bincount(cells, weight * (1 - above), length) + np.bincount(cells + 1, weight * above, length)
    return counts.reshape(size, LEVELS + 1)[:, :LEVELS].astype(np.float64)


def estimate(candidates: CandidatePairs) -> MatchEstimate:
    model = _Model(candidates)
    result = model.expect(np.zeros(len(candidates.left)), first=True)
    for _ in range(_ROUNDS):
        result = model.expect(result.probability)
    return result


class _Model:
    def __init__(self, candidates: CandidatePairs) -> None:
        self.data = candidates
        owners = candidates.owners
        self.decoy = owners[0] == owners[1]
        count = max(owners[0].max(), owners[1].max()) + 1
        # A group is a pair of owners: each has its own overlap and its own ways of disagreeing.
        _, first, self.group = np.unique(owners[0] * count + owners[1], True, True)
        self.sizes = candidates.sizes[0][first], candidates.sizes[1][first]
        self.share = candidates.share[first]
        self.fields = len(candidates.field_pairs)
        pair, field = candidates.comparisons[:2]
        slots, self.slot = np.unique(self.group[pair] * self.fields + field, return_inverse=True)
        self.slot_field = slots % self.fields
        self.contests = [
            _ranks(_ranks(record) * count + other)
            for record, other in ((candidates.left, owners[1]), (candidates.right, owners[0]))
        ]

    def expect(self, probability: Floats, *, first: bool = False) -> MatchEstimate:
        weights = self._weights(probability, first)
        total = np.bincount(self.data.comparisons.pair, weights, len(probability)).astype(np.float64)
        prior = np.where(self.decoy, 0.0, self._prior_odds(probability, first)[self.group])
        odds = prior * np.exp(np.clip(total, -30, 300))
        believed = odds if first else prior * np.exp(np.clip(self._calibrated(total, probability), -30, 30))
        # Decoys say how far to believe a weight, but the full weights still rank the rivals.
        won, offered = self._compete(odds)
        share = won * (1 + odds) / np.maximum(odds, 1e-300)
        unrivalled = believed / (1 + believed)
        return MatchEstimate(unrivalled * np.minimum(share, 1.0), unrivalled, weights, offered)

    def _weights(self, probability: Floats, first: bool) -> Floats:
        pair, field, level, chance = self.data.comparisons
        matched = probability[pair]
        pooled = _shrunk(level_counts(field, level, matched, self.fields), _MATCH_LEVELS)
        if_match = _shrunk(
            level_counts(self.slot, level, matched, len(self.slot_field)), pooled[self.slot_field]
        )
        if_not = self._chance_levels((1 - matched) * ~self.decoy[pair] * (0.5 if first else 1.0))
        # More alike must never count for less.
        table = np.maximum.accumulate(np.log(if_match / if_not[self.slot_field])[:, :EQUAL], axis=1)
        low = np.minimum(level, NEAR - 1).astype(np.int64)
        graded = table[self.slot, low] + (level - low) * (table[self.slot, low + 1] - table[self.slot, low])
        equal = np.log(if_match[self.slot, NEAR:].sum(axis=1) / np.maximum(chance, 1e-12))
        return np.asarray(np.where(level == EQUAL, np.maximum(equal, 0.0), graded))

    def _chance_levels(self, unmatched: Floats) -> Floats:
        """Counted among the candidates, where the high levels are, and sampled among all other pairs."""
        pair, field, level, _ = self.data.comparisons
        compared = np.bincount(field, ~self.decoy[pair], self.fields)
        others = np.maximum(self.data.field_pairs - compared, 0)[:, None] * self.data.random_levels
        counts = level_counts(field, level, unmatched, self.fields) + others
        # No level is rarer than one above it, equal values aside.
        counts[:, :EQUAL] = np.maximum.accumulate(counts[:, NEAR::-1], axis=1)[:, ::-1]
        return _shrunk(counts + 0.5, _CHANCE_LEVELS)

    def _prior_odds(self, probability: Floats, first: bool) -> Floats:
        """Of one pair, if each record has at most one match in the other source."""
        smaller = np.minimum(*self.sizes)
        found = np.bincount(self.group, probability, len(smaller)) / self.share
        matches = np.minimum(smaller * 0.3 if first else found + 0.5, smaller * 0.9)
        odds: Floats = matches / ((self.sizes[0] - matches + 1) * (self.sizes[1] - matches + 1))
        return odds

    def _calibrated(self, total: Floats, probability: Floats) -> Floats:
        """Weights less the part that decoys reach too. Fields such as address and phone agree together."""
        believed = np.zeros(len(total))
        misleading = self.decoy & ~self.data.twin
        for pattern in np.unique(self.data.pattern):
            alike = self.data.pattern == pattern
            decoys = _density(total[alike], misleading[alike]) / (self.data.decoy_trials + 100)
            matches = (_density(total[alike], probability[alike]) + 1 / len(_GRID)) / (probability.sum() + 1)
            ratio = -np.log(np.exp(-_GRID) + _DECOY_WORTH * decoys / matches)
            believed[alike] = np.interp(total[alike], _GRID, np.maximum.accumulate(ratio))
        return np.minimum(total, believed)

    def _compete(self, odds: Floats) -> tuple[Floats, Floats]:
        """Belief propagation over the constraint that a record has one match at most in each other source."""
        rows, columns = self.contests
        free = np.ones(len(odds))
        for _ in range(20):
            offer = odds / (1 + _of_rivals(odds * free, rows))
            free = 1 / (1 + _of_rivals(offer, columns))
        claim = odds * free
        won = claim / (1 + claim + _of_rivals(claim, rows))
        return won, np.bincount(columns, offer)[columns].astype(np.float64)


def _ranks(ids: NDArray[np.integer]) -> Ints:
    return np.unique(ids, return_inverse=True)[1]


def _of_rivals(amounts: Floats, contest: Ints) -> Floats:
    """The sum of the others in each one's contest. Taking the largest from the total would lose the rest."""
    largest = np.zeros(len(amounts))
    np.maximum.at(largest, contest, amounts)
    leads = amounts == largest[contest]
    rest = np.bincount(contest, amounts * ~leads)[contest]
    leaders = np.bincount(contest, leads)[contest]
    return np.where(leads, rest + (leaders - 1) * amounts, rest + leaders * largest[contest] - amounts)


def _shrunk(counts: Floats, prior: Floats) -> Floats:
    return np.asarray((counts + _PRIOR_PAIRS * prior) / (counts.sum(axis=1, keepdims=True) + _PRIOR_PAIRS))


def _density(total: Floats, weight: Floats | NDArray[np.bool_]) -> Floats:
    cells = np.clip(np.round(total - _GRID[0]), 0, len(_GRID) - 1).astype(np.int64)
    kernel = np.exp(-0.5 * (np.arange(-6, 7) / _BANDWIDTH) ** 2)
    return np.convolve(np.bincount(cells, weight, len(_GRID)), kernel / kernel.sum(), "same")
