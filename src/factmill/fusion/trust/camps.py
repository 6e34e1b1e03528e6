"""Two camps of sources that keep opposing each other, and which of them to believe.

Agreement alone cannot tell: each camp is right if its own values are taken for the truth, and learning would
simply pick the tighter one. So a camp overrules plain voting only where something else speaks for it.
"""

import math
from typing import NamedTuple

import numpy as np

from factmill.fusion.arrays import Array, bests, exact_sums, maxima, sums
from factmill.fusion.ontology import MANY
from factmill.fusion.voting.contested import Contested
from factmill.fusion.voting.weighing import VoteWeights, cardinalities

FIRST, SECOND, NEITHER = range(3)
"""A source's camp."""

_OVERLAP = 20
"""What a pair of sources shows counts half if they have this many items in common."""
_MEMBERSHIP = 0.15
"""A member leans towards its camp at least this much, beside the camp's firmest."""
_BEYOND_NOISE = 1.7
"""In units of the root of the number of members, as the best split of pure noise grows."""
_LEAST_APART = 0.03
"""Camps that differ on fewer items than this can do little harm."""
_HARMLESS = 0.05
"""Nor can overruling a camp that wins the plain vote on fewer items than this."""
_CLEAR_CROSSING = 0.1
"""How much more often than by chance a camp's defectors must cross over, for it to be taken for copiers."""
_VERBATIM = 0.07
"""A camp whose members differ on fewer items than this may be one voice."""
_FAMILIES = 0.2
"""With this share of the stray votes made by copies, the camps are not made of independent sources."""
_UNITED, _LEAST_STRAYS, _LEAST_DEFECTORS = 0.8, 30, 0.025
_MOST_OVERRULED = 1 / 3
"""Being united is weak evidence, so it cannot overrule a camp that wins more of the plain votes."""


class Pairs(NamedTuple):
    """Square matrices over sources."""

    agreement: Array
    """The share of their common items on which two agree."""
    items: Array
    """How many those are, and 0 for a source with itself."""

    def between(self, one: Array, other: Array) -> "Pairs":
        return Pairs(*(matrix[np.ix_(one, other)] for matrix in self))

    def mean(self) -> float:
        return float((self.items * self.agreement).sum() / max(self.items.sum(), 1e-9))


def camps_of(pairs: Pairs) -> Array:
    """Each source's camp. All are in NEITHER, unless there are two of two members or more.

    Independent sources agree as the product of their accuracies. The camps are the split that best explains
    what is left over.
    """
    weight, accuracy = pairs.items / (pairs.items + _OVERLAP), np.full(len(pairs.items), 0.8)
    for _ in range(30):
        fitted = (weight * pairs.agreement) @ accuracy / np.maximum(weight @ accuracy**2, 1e-9)
        accuracy = (accuracy + fitted) / 2
    expected = np.clip(np.outer(accuracy, accuracy), 0.02, 0.98)
    # Rounded, so that the last digits of a linear algebra library do not decide.
    leaning = np.linalg.eigh(np.round(weight * (pairs.agreement - expected), 6))[1][:, -1].round(6)
    leaning *= np.sign(leaning[np.argmax(np.abs(leaning))])
    firm = [leaning > _MEMBERSHIP * leaning.max(), leaning < _MEMBERSHIP * min(leaning.min(), 0)]
    sign = firm[FIRST].astype(float) - firm[SECOND]
    surprise = (pairs.agreement - expected) * np.sqrt(pairs.items / (expected * (1 - expected)))
    real = min(map(np.sum, firm)) >= 2 and sign @ surprise @ sign > _BEYOND_NOISE * np.abs(sign).sum() ** 1.5
    return np.select([side & real for side in firm], [FIRST, SECOND], NEITHER)


class Side(NamedTuple):
    """What one camp's members did. The first six are votes on split items, where each camp has a value."""

    own: float
    crossed: float
    """For the other camp's value."""
    stray: float
    """For neither."""
    copied: float
    """The stray ones that were cast together with their source's copies."""
    pairs: float
    """For each stray vote the other stray votes on its item, and next those that agree with it."""
    agreeing: float
    met: float
    """The items that both camps speak of, and next those on which plain voting sides with this one."""
    won: float

    @property
    def straying(self) -> float:
        return (self.stray + 1) / (self.own + self.crossed + self.stray + 2)

    @property
    def crossing(self) -> tuple[float, float]:
        """The least and the most that the share of its defectors who go over to the other camp may be."""
        count = self.crossed + self.stray + 2
        share = (self.crossed + 1) / count
        error = math.sqrt(share * (1 - share) / count)
        return share - error, share + error


def count_sides(contested: Contested, weights: VoteWeights, camp: Array) -> Array:
    """For each predicate, a `Side` for each camp, in units of 1/SCALE. `camp` is by group."""
    item, items, vote_item = contested.value_item, len(contested.item), contested.vote_item
    member = camp[contested.group]
    share = contested.share * (cardinalities(contested, weights) != MANY)[vote_item] * (member != NEITHER)
    voices = [sums(contested.vote_value, share * (member == side), len(item)) for side in (FIRST, SECOND)]
    values = np.array([bests(item, own - 1e-6 * other) for own, other in (voices, voices[::-1])])
    met = (sums(item, voices[0], items) > 0) & (sums(item, voices[1], items) > 0)
    differing = met & (values[0] != values[1])
    near_item = item[contested.near[0]]
    differing[near_item[(contested.near == values[:, near_item]).all(axis=0)]] = False
    split = differing.copy()
    for own, value in zip(voices, values, strict=True):
        split &= (own[value] > 1.01) & (sums(item, own >= own[value][item] - 1e-6, items) == 1)

    counted, side = share * split[vote_item], member % 2
    own, crossed = (counted * (contested.vote_value == values[n, vote_item]) for n in (side, 1 - side))
    stray = counted - own - crossed
    pairs = (stray * (sums(ids, stray, len(item))[ids] - stray) for ids in (vote_item, contested.vote_value))
    by_vote = (own, crossed, stray, stray * (contested.independence < 0.6), *pairs)
    votes = sums(contested.vote_value, contested.share, len(item))
    top = votes >= maxima(item, votes, items)[item] - 1e-6
    wins = top / sums(item, top, items)[item]
    by_item = (np.tile(met, 2), (differing * wins[values]).ravel())
    cell, cells = 2 * contested.predicate, 2 * len(weights.spread)
    rows = [exact_sums(cell[vote_item] + side, row, cells) for row in by_vote]
    rows += [exact_sums(np.r_[cell, cell + 1], row, cells) for row in by_item]
    return np.array(rows).T.reshape(-1, 2, len(rows))


def is_disputed(sides: Array) -> bool:
    """Whether the camps differ on enough of one property's items to matter."""
    first, second = (Side(*row) for row in sides)
    return bool(first.won + second.won > _LEAST_APART * first.met)


class Camps:
    def __init__(self, sides: Array, pairs: Pairs, camp: Array) -> None:
        """`sides` is the sum of `count_sides`, and the others are by source."""
        self._sides, self._both = [Side(*row) for row in sides.tolist()], Side(*sides.sum(axis=0).tolist())
        self._within = [pairs.between(camp == one, camp == one) for one in (FIRST, SECOND)]
        self._across = pairs.between(camp == FIRST, camp == SECOND)
        alike = (self._both.agreeing + 0.5) / (self._both.pairs + 2)
        self._chance = alike / (1 + alike)
        """That a slip lands on one given false value."""

    def are_apart(self) -> bool:
        """Whether they agree less with each other than their members' slips explain."""
        by_chance = self._chance / (1 + self._chance)
        first, second = (max(pairs.mean() - by_chance, pairs.mean() / 2, 1e-3) for pairs in self._within)
        apart = 1 - (self._across.mean() - by_chance) / math.sqrt(first * second)
        return apart >= _LEAST_APART and self._both.won >= _LEAST_APART * max(self._sides[0].met, 100)

    def believed(self) -> int:
        """NEITHER if there is no telling."""
        in_families = self._both.copied > _FAMILIES * self._both.stray
        tests = [self._is_united] if in_families else [self._is_crossed_to, self._faces_one_voice]
        for test in (*tests, self._wins_anyway):
            if test(FIRST) != test(SECOND):
                return FIRST if test(FIRST) else SECOND
        return NEITHER

    def _is_united(self, camp: int) -> bool:
        """There is one truth but many origins to copy, so a camp that splits into families is a coalition.

        One that never splits is itself a single family.
        """
        side, other = self._sides[camp], self._sides[1 - camp]
        return (
            self._both.stray > _LEAST_STRAYS
            and side.straying < _UNITED * other.straying
            and side.crossed + side.stray > _LEAST_DEFECTORS * side.own
            and other.won < _MOST_OVERRULED * other.met
        )

    def _is_crossed_to(self, camp: int) -> bool:
        """A copier that leaves its camp has looked for itself, and so tends to cross over to the truth.

        A source that leaves the truth has slipped, and lands anywhere.
        """
        usual = max(self._chance, self._sides[camp].crossing[1])
        return self._sides[1 - camp].crossing[0] > usual + _CLEAR_CROSSING

    def _faces_one_voice(self, camp: int) -> bool:
        """The other camp's members hardly ever differ, while even the closest two of this one often do."""
        within = self._within[camp]
        closest = (within.agreement * (within.items >= _OVERLAP / 2)).max()
        return bool(1 - self._within[1 - camp].mean() < min(_VERBATIM, (1 - closest - _LEAST_APART) / 2))

    def _wins_anyway(self, camp: int) -> bool:
        side, other = self._sides[camp], self._sides[1 - camp]
        return other.won < min(side.won / 2, _HARMLESS * other.met)
