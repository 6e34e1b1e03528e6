"""Sources that copy each other, found by how exactly they repeat each other where others differ."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from factmill.engine.core import Engine
from factmill.fusion.arrays import (
    SCALE,
    Array,
    firsts,
    group_ids,
    maxima,
    ranges,
    run_ids,
    scaled,
    starts,
    sums,
)
from factmill.fusion.model import Model
from factmill.fusion.trust.camps import Pairs
from factmill.fusion.voting.contested import Contested
from factmill.fusion.voting.weighing import START, weigh_votes

_MOST_SOURCES = 400
"""Only the busiest sources are compared in pairs."""
_DOUBT = 2
"""Added to what a pair could have shared, so that a handful of coincidences proves nothing."""
_COPY_WORTH = 0.05
"""A copy still counts for a little, so that a tie goes to the larger party."""
_TELLING_ERRORS = 0.08
"""Sources that are never outvoted may be alike because both are right. This share of errors settles it."""
_UNSUSPECTED, _CERTAIN = 0.86, 0.97
"""The likenesses between which a pair goes from independent to verbatim copies."""
_ERROR_DOUBT = 5
_BY_CHANCE = 0.1
"""Independent sources share up to this much of their errors."""
_BATCH_PAIRS = 500_000
_STEPS = 1 << 14


class Voting(NamedTuple):
    """One bucket's contested items, and the names that they refer to by position."""

    file: Path
    sources: list[str]
    predicates: list[str]
    votes: Array
    """For each source."""


Buckets = Sequence[Voting]
Copying = Mapping[tuple[str, str], float]


class SourcePairs:
    """The busiest sources, compared in pairs. How far they agree is noted in the model."""

    def __init__(self, buckets: Buckets, model: Model, engine: Engine) -> None:
        self.buckets, self.model, self.engine = buckets, model, engine
        self.votes = votes = _by_source(buckets, (bucket.votes for bucket in buckets))
        self.names = names = sorted(sorted(+votes, key=lambda name: (-votes[name], name))[:_MOST_SOURCES])
        counts = np.zeros((4, len(names), len(names)), np.int64)
        for found in engine.map(partial(_count_pairs, names=names), self.buckets, label="Comparing sources"):
            counts += found
        both, agreed, shared, rare = ((matrix + matrix.T) / SCALE for matrix in counts)
        met = np.nonzero(np.triu(both, 1))
        figures = zip((both[met] / 2).tolist(), (agreed[met] / both[met]).tolist(), strict=True)
        model.agreement.update(zip(_named(names, met), figures, strict=True))
        self.likeness = shared / 2 / (rare - shared / 2 + _DOUBT)
        """1 for a pair that repeats each other's rare values without exception."""
        np.fill_diagonal(self.likeness, 0)

        self.pairs = Pairs(agreed / np.maximum(both, 1e-9), both / 2 * ~np.eye(len(names), dtype=bool))
        self._verbatim = np.zeros_like(both)

    def discount_verbatim(self) -> None:
        """Note in the model which sources copy, and in the files what each vote is then worth."""
        alike = np.clip((self.likeness - _UNSUSPECTED) / (_CERTAIN - _UNSUSPECTED), 0, 1)
        if not alike.any():
            return
        # Two copies of one origin are less like each other than either is like the origin.
        alike = np.maximum(alike, [np.minimum(row[:, None], alike).max(axis=0) for row in alike])
        np.fill_diagonal(alike, 0)
        suspected = replace(self.model, copying=_by_pair(self.names, alike))
        losses = self.engine.map(
            partial(_count_losses, model=suspected), self.buckets, label="Finding copies"
        )
        lost = _by_source(self.buckets, losses)
        errors = np.array([lost[name] / self.votes[name] for name in self.names])
        telling = np.minimum(np.minimum.outer(errors, errors) / _TELLING_ERRORS, 1)
        self._verbatim = alike * telling
        self._apply(self._verbatim)

    def discount_shared_errors(self, errors: Array, statements: Array) -> None:
        """Sources that agree more than their rates of error allow must make the same errors.

        One that gives several rival values in its `statements` has as many chances to agree.
        """
        votes = np.array([self.votes[name] for name in self.names])
        tries = np.where(statements > 0, np.maximum(votes / np.maximum(statements, 1e-9), 1), 1)
        either, product = np.add.outer(errors, errors), np.multiply.outer(errors, errors)
        shared = (2 * self.pairs.agreement / np.add.outer(tries, tries) - 1 + either - product) / 2
        likeness = shared * self.pairs.items / (np.sqrt(product) * self.pairs.items + _ERROR_DOUBT)
        likeness = np.clip(likeness, 0, 1) * (likeness > _BY_CHANCE)
        np.fill_diagonal(likeness, 0)
        self._apply(np.maximum(likeness, self._verbatim))

    def _apply(self, strength: Array) -> None:
        copying = _by_pair(self.names, strength)
        if copying != self.model.copying:
            self.model.copying = copying
            list(self.engine.map(partial(_discount, copying=copying), self.buckets, label="Discounting"))


def _by_source(buckets: Buckets, counts: Iterable[Array]) -> Counter[str]:
    total: Counter[str] = Counter()
    for found, bucket in zip(counts, buckets, strict=True):
        total.update(dict(zip(bucket.sources, found.tolist(), strict=True)))
    return total


def _by_pair(names: Sequence[str], strength: Array) -> dict[tuple[str, str], float]:
    cells = np.nonzero(strength)
    return dict(zip(_named(names, cells), strength[cells].tolist(), strict=True))


def _named(names: Sequence[str], cells: tuple[Array, ...]) -> list[tuple[str, str]]:
    return [(names[a], names[b]) for a, b in np.transpose(cells).tolist()]


def _positions(sources: Sequence[str], names: Sequence[str]) -> Array:
    """Where each source is among the names, or -1."""
    position = {name: n for n, name in enumerate(names)}
    return np.array([position.get(source, -1) for source in sources])


def _count_pairs(task: Voting, names: Sequence[str]) -> Array:
    """Four square matrices over the named sources, in units of 1/SCALE.

    They hold the items that both speak of, how far they agree on them, the rarity of the values that they
    share, and the rarity of all the first one's values on those items. A value is as rare as the share of
    the item's sources that do not state it.
    """
    contested, position, size = Contested.load(task.file), _positions(task.sources, names), len(names)
    backers = sums(contested.vote_value, None, len(contested.value))
    speakers = np.maximum(np.rint(sums(contested.vote_item, contested.share, len(contested.item))), 1)
    rarity = 1 - backers / speakers[contested.value_item]
    taken = position[contested.source] >= 0
    source, value = position[contested.source][taken], contested.vote_value[taken]
    amounts = scaled(np.array([contested.share[taken], contested.share[taken] * rarity[value]]))
    speaker = group_ids(contested.value_item[value], source)
    first = firsts(speaker)
    totals = np.array([sums(speaker, amount, len(first)) for amount in amounts])
    both, rare = _together(contested.value_item[value][first], source[first], totals, size)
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


def _count_losses(task: Voting, model: Model) -> Array:
    """How many of each source's votes lose, when all are trusted alike and copies count once."""
    contested = discounted(Contested.load(task.file), task.sources, model.copying)
    scores = weigh_votes(contested, model.weights(task.predicates, np.full(contested.group.max() + 1, START)))
    best = maxima(contested.value_item, scores.score, len(contested.item))
    lost = scores.score < np.where(scores.several, 1, best - 1e-3)[contested.value_item]
    return np.bincount(contested.source[lost[contested.vote_value]], minlength=len(task.sources))


def _discount(task: Voting, copying: Copying) -> None:
    discounted(Contested.load(task.file), task.sources, copying).save(task.file)


def discounted(contested: Contested, sources: Sequence[str], copying: Copying) -> Contested:
    """With each vote worth so much that a value's copies together count about once."""
    names = sorted({name for name, _ in copying})
    position = {name: n for n, name in enumerate(names)}
    # Whole numbers, so that the order in which a matrix product adds them cannot change it.
    strength = np.zeros((len(names), len(names)), np.float32)
    for (a, b), share in copying.items():
        strength[position[a], position[b]] = round(share * _STEPS)
    source = _positions(sources, names)[contested.source]
    votes = np.flatnonzero(source >= 0)
    votes = votes[np.bincount(contested.vote_value[votes])[contested.vote_value[votes]] > 1]
    copies, value = np.zeros(len(source)), run_ids(contested.vote_value[votes])
    for batch in np.split(np.arange(len(votes)), starts(value * len(names) // _BATCH_PAIRS))[1:]:
        cells = value[batch] - value[batch[0]], source[votes[batch]]
        stated = np.zeros((cells[0][-1] + 1, len(names)), np.float32)
        stated[cells] = 1
        copies[votes[batch]] = (stated @ strength)[cells] / _STEPS
    return replace(
        contested, independence=np.minimum(1 / (1 + (1 - _COPY_WORTH) * copies), contested.original)
    )
