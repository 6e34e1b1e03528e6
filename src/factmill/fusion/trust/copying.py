"""Sources that copy each other, found by how exactly they repeat each other where others differ."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from factmill.engine.core import Engine
from factmill.fusion.arrays import SCALE, Array, firsts, group_ids, maxima, ranges, scaled, starts, sums
from factmill.fusion.cardinality import Census
from factmill.fusion.model import PRIOR, Model
from factmill.fusion.voting.contested import Ballots
from factmill.fusion.voting.weighing import believe

_MOST_SOURCES = 400
"""Only the busiest sources are compared in pairs."""
_DOUBT = 2
"""Added to what a pair could have shared, so that a handful of coincidences proves nothing."""
_COPY_WORTH = 0.05
"""A copy still counts for a little, so that a tie goes to the larger party."""
_TELLING_ERRORS = 0.08
"""Sources that are never outvoted may be alike because both are right. This share of errors settles it."""
_BATCH_PAIRS = 500_000


Buckets = Sequence[tuple[Path, Census]]
Copying = Mapping[tuple[str, str], float]


class Ramp(NamedTuple):
    """The likenesses between which a pair goes from independent to copies."""

    unsuspected: float
    certain: float


VERBATIM = Ramp(0.86, 0.97)
PARTIAL = Ramp(0.6, 0.78)
"""Good sources can be this alike on their own, so it is applied only once they have earned their trust."""


class Comparison:
    """The busiest sources, compared in pairs. How far they agree is noted in the model."""

    def __init__(self, buckets: Buckets, model: Model, engine: Engine) -> None:
        self.buckets, self.model, self.engine = buckets, model, engine
        self.tasks = [_Task(path, census.sources, census.predicates) for path, census in buckets]
        self.votes = votes = _by_source(buckets, (census.votes for _, census in buckets))
        self.names = names = sorted(sorted(+votes, key=lambda name: (-votes[name], name))[:_MOST_SOURCES])
        counts = np.zeros((4, len(names), len(names)), np.int64)
        for found in engine.map(partial(_count_pairs, names=names), self.tasks, label="Comparing sources"):
            counts += found
        both, agreed, shared, rare = ((matrix + matrix.T) / SCALE for matrix in counts)
        for a, b in np.argwhere(np.triu(both, 1)).tolist():
            model.agreement[names[a], names[b]] = (float(both[a, b] / 2), float(agreed[a, b] / both[a, b]))
        self.likeness = shared / 2 / (rare - shared / 2 + _DOUBT)
        """1 for a pair that repeats each other's rare values without exception."""
        np.fill_diagonal(self.likeness, 0)

    def discount(self, copying: Ramp) -> bool:
        """Note in the model which sources copy, and in the ballots what each vote is then worth.

        Returns whether any are suspected.
        """
        alike = np.clip((self.likeness - copying.unsuspected) / (copying.certain - copying.unsuspected), 0, 1)
        if not alike.any():
            return False
        # Two copies of one origin are less like each other than either is like the origin.
        alike = np.maximum(alike, [np.minimum(row[:, None], alike).max(axis=0) for row in alike])
        np.fill_diagonal(alike, 0)
        suspected = Model(self.model.profiles, copying=_by_pair(self.names, alike))
        losses = self.engine.map(partial(_count_losses, model=suspected), self.tasks, label="Finding copies")
        lost = _by_source(self.buckets, losses)
        errors = np.array([lost[name] / self.votes[name] for name in self.names])
        telling = np.minimum(np.minimum.outer(errors, errors) / _TELLING_ERRORS, 1)
        self.model.copying = _by_pair(self.names, alike * telling)
        list(self.engine.map(partial(_discount, copying=self.model.copying), self.tasks, label="Discounting"))
        return True


class _Task(NamedTuple):
    ballots: Path
    sources: list[str]
    predicates: list[str]


def _by_source(buckets: Buckets, counts: Iterable[Array]) -> Counter[str]:
    total: Counter[str] = Counter()
    for found, (_, census) in zip(counts, buckets, strict=True):
        total.update(dict(zip(census.sources, found.tolist(), strict=True)))
    return total


def _by_pair(names: Sequence[str], strength: Array) -> dict[tuple[str, str], float]:
    return {(names[a], names[b]): float(strength[a, b]) for a, b in np.argwhere(strength)}


def _positions(sources: Sequence[str], names: Sequence[str]) -> Array:
    """Where each source is among the names, or -1."""
    position = {name: n for n, name in enumerate(names)}
    return np.array([position.get(source, -1) for source in sources])


def _count_pairs(task: _Task, names: Sequence[str]) -> Array:
    """Four square matrices over the named sources, in units of 1/SCALE.

    They hold the items that both speak of, how far they agree on them, the rarity of the values that they
    share, and the rarity of all the first one's values on those items. A value is as rare as the share of
    the item's sources that do not state it.
    """
    ballots, position, size = Ballots.load(task.ballots), _positions(task.sources, names), len(names)
    backers = sums(ballots.vote_value, None, len(ballots.value))
    speakers = np.maximum(np.rint(sums(ballots.vote_item, ballots.share, len(ballots.item))), 1)
    rarity = 1 - backers / speakers[ballots.value_item]
    taken = position[ballots.source] >= 0
    source, value = position[ballots.source][taken], ballots.vote_value[taken]
    amounts = scaled(np.array([ballots.share[taken], ballots.share[taken] * rarity[value]]))
    speaker = group_ids(ballots.value_item[value], source)
    first = firsts(speaker)
    totals = np.array([sums(speaker, amount, len(first)) for amount in amounts])
    both, rare = _together(ballots.value_item[value][first], source[first], totals, size)
    agreed, shared = _together(value, source, amounts, size)
    return np.array([both, agreed, shared, rare])


def _together(group: Array, source: Array, amounts: Array, size: int) -> Array:
    """For each row of amounts and pair of sources: the first's amounts, summed over groups with both."""
    found = np.zeros((len(amounts), size * size))
    for one, other in _pairs(group):
        cell = source[one] * size + source[other]
        found += [sums(cell, amount[one], size * size) for amount in amounts]
    return found.astype(np.int64).reshape(-1, size, size)


def _pairs(group: Array) -> Iterator[tuple[Array, Array]]:
    """The positions of every two members of each sorted group, each with itself too, a batch at a time."""
    begin = np.searchsorted(group, group)
    count = np.searchsorted(group, group, side="right") - begin
    for batch in np.split(np.arange(len(group)), starts(np.cumsum(count) // _BATCH_PAIRS))[1:]:
        yield np.repeat(batch, count[batch]), ranges(begin[batch], count[batch])


def _count_losses(task: _Task, model: Model) -> Array:
    """How many of each source's votes lose, when all are trusted alike and copies count once."""
    ballots = discounted(Ballots.load(task.ballots), task.sources, model.copying)
    beliefs = believe(ballots, model.weights(task.predicates, np.full(ballots.unit.max() + 1, PRIOR)))
    best = maxima(ballots.value_item, beliefs.score, len(ballots.item))
    lost = beliefs.score < np.where(beliefs.several, 1, best - 1e-3)[ballots.value_item]
    return np.bincount(ballots.source[lost[ballots.vote_value]], minlength=len(task.sources))


def _discount(task: _Task, copying: Copying) -> None:
    discounted(Ballots.load(task.ballots), task.sources, copying).save(task.ballots)


def discounted(ballots: Ballots, sources: Sequence[str], copying: Copying) -> Ballots:
    """With each vote worth so much that a value's copies together count about once."""
    names = sorted({name for name, _ in copying})
    strength = np.array([[copying.get((a, b), 0.0) for b in names] for a in names])
    source = _positions(sources, names)[ballots.source]
    votes = np.flatnonzero(source >= 0)
    copies = np.zeros(len(source))
    for one, other in _pairs(ballots.vote_value[votes]):
        copies += sums(votes[one], strength[source[votes[one]], source[votes[other]]], len(copies))
    return replace(ballots, independence=1 / (1 + (1 - _COPY_WORTH) * copies))
