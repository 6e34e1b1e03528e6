"""Groups nest, and each leans on what its siblings show."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from factmill.fusion.arrays import Array, logit, sigmoid, sums
from factmill.fusion.trust.groups import ClaimGroup

_SHRINK = 4
"""A group's trust is pulled towards what is expected of it as if by this many claims."""
_MOST_VOICE = 3
"""However large a group is, it tells its siblings no more than this many claims would."""


class TreeFit(NamedTuple):
    """For each group. Shifts are in log-odds."""

    shift: Array
    prior: Array
    """The shift that the rest of the tree suggests, so that no claim is counted twice."""
    tally: Array
    """Its own tally, with the voices of the groups under it."""


class Tree:
    """A tally has three rows, by group: claims judged, those that were right, and those expected to be."""

    def __init__(self, groups: Iterable[ClaimGroup]) -> None:
        lineages = {wider: path[:n] for g in groups for path in [g.lineage()] for n, wider in enumerate(path)}
        self.groups = sorted(lineages)
        self.index = {group: n for n, group in enumerate(self.groups)}
        self.size = len(self.groups)
        above = [lineages[group] for group in self.groups]
        self.parent = np.array([self.index[path[-1]] if path else -1 for path in above], np.int64)
        depth = np.array([len(path) for path in above], np.int64)
        self.levels = [np.flatnonzero(depth == level) for level in (1, 2, 3)]
        """The sources, the properties and the rules."""

    def positions(self, groups: Iterable[ClaimGroup]) -> Array:
        return np.array([self.index[group] for group in groups], np.int64)

    def totals(self, amounts: Array) -> Array:
        """Each group's amount together with those of all the groups under it."""
        total = amounts.astype(float)
        for level in reversed(self.levels):
            total += sums(self.parent[level], total[level], self.size)
        return total

    def by_source(self, tally: Array) -> Array:
        """The same counts, as if each source were one group."""
        pooled = np.zeros_like(tally)
        pooled[:, self.levels[0]] = np.array([self.totals(row) for row in tally])[:, self.levels[0]]
        return pooled

    def fit(self, own: Array) -> TreeFit:
        tally = own.astype(float)
        for level in reversed(self.levels):
            tally += [sums(self.parent[level], row, self.size) for row in _voice(tally[:, level])]
        prior = np.zeros(self.size)
        for level in self.levels:
            parent = self.parent[level]
            prior[level] = shift_of(tally[:, parent] - _voice(tally[:, level]), prior[parent])
        return TreeFit(shift_of(tally, prior), prior, tally)


def _voice(tally: Array) -> Array:
    return np.asarray(tally * _MOST_VOICE / (tally[0] + _MOST_VOICE))


def shift_of(tally: Array, prior: Array) -> Array:
    """How far claims' log-odds should move, given that those of similar claims move by `prior`."""
    judged, right, expected = tally
    before = logit(expected / np.maximum(judged, 1e-6))
    after = logit((right + _SHRINK * sigmoid(before + prior)) / (judged + _SHRINK))
    return np.where(judged < 1e-6, prior, after - before)
