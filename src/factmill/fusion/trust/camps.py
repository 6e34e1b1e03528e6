"""Two camps of sources that keep opposing each other, and which of them to believe.

Agreement alone cannot tell: each camp is right if its own values are taken for the truth. What tells them
apart is where their members go when they leave the camp's value.
"""

import numpy as np

from factmill.fusion.arrays import Array, bests, exact_sums, sums
from factmill.fusion.ontology import MANY
from factmill.fusion.voting.contested import Contested
from factmill.fusion.voting.weighing import VoteWeights, cardinalities, weigh_votes, winners

LEADING, OPPOSING, NEITHER = range(3)
"""A source's camp."""
COPIED = 3
SIDES = (LEADING, OPPOSING, NEITHER, COPIED)
"""A vote is for a camp's value, or it strays: on its own account, or together with its source's copies."""

_LEAST_VOTES = 10
"""A source belongs to a camp only after this many votes on split items."""
_CLEAR_CROSSING = 0.25
"""How much more often one camp's defectors must cross over, for it to be taken for copiers."""
_CLEARLY_LARGER = 2
_FAMILIES = 0.2
"""With this share of the stray votes made by copies, the camps are not made of independent sources."""
_FEW_COPIES = 0.05
_CLEARLY_UNITED = 0.8
"""The leading camp is then believed only if it strays less than the other by this factor."""


def sides_by_outcome(contested: Contested, weights: VoteWeights) -> Array:
    """Each group's votes on split items: for the winner, for the best loser, and for other values."""
    item = contested.value_item
    won = winners(contested, weigh_votes(contested, weights).score)
    voices = sums(contested.vote_value, contested.share, len(item))
    voices[won] = 0
    second = bests(item, voices)
    return _sides(contested, weights, won, second, voices[second] > 1.5)


def sides_by_camp(contested: Contested, weights: VoteWeights, camp: Array) -> Array:
    """Likewise for the value of the leading camp and that of the opposing one. `camp` is by group."""
    item = contested.value_item
    voices = [
        sums(contested.vote_value, contested.share * (camp[contested.group] == side), len(item))
        for side in (LEADING, OPPOSING)
    ]
    first, second = (bests(item, count) for count in voices)
    split = (first != second) & (voices[0][first] > 1.5) & (voices[1][second] > 1.5)
    return _sides(contested, weights, first, second, split)


def _sides(contested: Contested, weights: VoteWeights, first: Array, second: Array, split: Array) -> Array:
    side = np.full(len(contested.value), NEITHER)
    side[second], side[first] = OPPOSING, LEADING
    counted = contested.share * (split & (cardinalities(contested, weights) != MANY))[contested.vote_item]
    side = side[contested.vote_value]
    side[(side == NEITHER) & (contested.independence < 0.6)] = COPIED
    for_side = (counted * (side == one) for one in SIDES)
    return np.array([exact_sums(contested.group, votes, len(weights.shift)) for votes in for_side])


def camps_of(sides: Array) -> Array:
    """From each source's `sides_by_outcome`, its camp."""
    steady = sides.sum(axis=0) >= _LEAST_VOTES
    return np.where(steady, np.where(sides[OPPOSING] > sides[LEADING], OPPOSING, LEADING), NEITHER)


def right_camp(sides: Array, camp: Array) -> int:
    """NEITHER if there is no telling. The arrays are by source: `sides_by_camp`, and its camp."""
    leading, opposing = (sides[:, camp == one].sum(axis=1) for one in (LEADING, OPPOSING))
    if (leading + opposing)[COPIED] > _FAMILIES * _strays(leading + opposing):
        # There is one truth but many origins to copy, so a camp that splits into families is a coalition.
        united = _strays(leading) * opposing.sum() < _CLEARLY_UNITED * _strays(opposing) * leading.sum()
        return LEADING if united else NEITHER
    # A copier that leaves its camp has looked for itself, and so tends to cross over to the truth. A source
    # that leaves the truth has slipped, and lands anywhere.
    crossing = _crossing(leading, OPPOSING) - _crossing(opposing, LEADING)
    if crossing > _CLEAR_CROSSING:
        return OPPOSING if opposing[COPIED] <= _FEW_COPIES * _strays(opposing) else NEITHER
    if crossing < -_CLEAR_CROSSING:
        return LEADING
    return LEADING if leading[LEADING] >= _CLEARLY_LARGER * opposing[OPPOSING] else NEITHER


def _strays(votes: Array) -> float:
    return float(votes[NEITHER:].sum())


def _crossing(votes: Array, other: int) -> float:
    """The share of a camp's defectors that go over to the other. With none, as if a third did."""
    return float((votes[other] + 1) / (votes[other] + _strays(votes) + 3))
