"""Trust from agreement: rounds in which every bucket counts, and the counts are summed here."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from factmill.engine.core import Engine
from factmill.fusion.arrays import SCALE, Array, group_ids, sums
from factmill.fusion.cardinality import Census, Profile
from factmill.fusion.model import PRIOR, Model
from factmill.fusion.policy.model import Policy
from factmill.fusion.trust.copying import PARTIAL, VERBATIM, Comparison
from factmill.fusion.voting.contested import Ballots
from factmill.fusion.voting.weighing import Tally, Weights, tally

_SHRINK = 3
"""A trust is pulled towards the one above it as if by this many votes."""
_SOURCE_ROUNDS = 6
"""Trust is first learned for whole sources. Learned by property from the start, it would only confirm
whichever camp is larger on each property; this way, being right elsewhere counts."""
_FINE_ROUNDS = 4
_MISLED = 0.75
"""Trust may overturn majorities, but not so many that the winners keep under this share of the backing."""
_SETTLED = 0.001


def estimate_trust(
    buckets: Sequence[tuple[Path, Census]], profiles: dict[str, Profile], policy: Policy, engine: Engine
) -> Model:
    """`buckets` pairs each file of ballots with its census."""
    model = Model(profiles)
    voting = [(path, census) for path, census in buckets if census.units]
    if voting:
        _Estimator(voting, model, policy, engine).run()
    return model


def shrunk(right: Array, judged: Array, prior: Array | float) -> Array:
    return np.asarray((right + _SHRINK * prior) / (judged + _SHRINK))


def _numbers(keys: Iterable[Hashable]) -> Array:
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(key, len(seen)) for key in keys], np.int64)


def _count_votes(task: tuple[Path, Weights]) -> Tally:
    return tally(Ballots.load(task[0]), task[1])


class _Levels(NamedTuple):
    """Each unit's trust by its source, by source and property, and by itself."""

    source: Array
    property: Array
    unit: Array


class _Estimator:
    def __init__(
        self, buckets: list[tuple[Path, Census]], model: Model, policy: Policy, engine: Engine
    ) -> None:
        self.buckets, self.model, self.engine = buckets, model, engine
        self.units = sorted({unit for _, census in buckets for unit in census.units})
        index = {unit: n for n, unit in enumerate(self.units)}
        self.unit_ids = [np.array([index[unit] for unit in census.units]) for _, census in buckets]
        self.extractor = _numbers(unit.extractor for unit in self.units)
        self.source = _numbers(unit.source for unit in self.units)
        self.property = _numbers((unit.source, unit.predicate) for unit in self.units)
        self.given = np.array([policy.trust_in(unit.source, unit.predicate) for unit in self.units], float)
        self.right = self.judged = np.zeros(len(self.units))

    def run(self) -> None:
        comparison = Comparison(self.buckets, self.model, self.engine)
        comparison.discount(VERBATIM)
        self.model.verbatim = self.model.copying
        self._learn_sources()
        # Trust that is given cannot have been earned by copying, so mere likeness is not held against it.
        given = self.judged[~np.isnan(self.given)].sum() > self.judged.sum() / 2
        if not given and comparison.discount(PARTIAL) and self._misled():
            self.right = self.judged = np.zeros(len(self.units))
            self._learn_sources()
        self._iterate(lambda: self._levels().unit, _FINE_ROUNDS, learn_spread=True)
        by_source, by_property, by_unit = self._levels()
        judged = sums(self.property, self.judged, len(self.units))[self.property]
        for n, unit in enumerate(self.units):
            self.model.units[unit] = float(by_unit[n])
            self.model.sources[unit.source] = float(by_source[n])
            self.model.properties[unit.source, unit.predicate] = float(by_property[n])
            self.model.judged[unit.source, unit.predicate] = float(judged[n])

    def _learn_sources(self) -> None:
        self._iterate(lambda: self._levels().source, _SOURCE_ROUNDS, learn_spread=False)

    def _misled(self) -> bool:
        """Whether the trust so far goes far against the independent votes: then copies earned it."""
        earned = self._levels().source
        unweighted = self._count(np.full(len(self.units), PRIOR), learn_spread=False)
        return self._count(earned, learn_spread=False) < _MISLED * unweighted

    def _iterate(self, estimate: Callable[[], Array], rounds: int, *, learn_spread: bool) -> None:
        for number in range(rounds):
            trust = estimate()
            self._count(trust, learn_spread)
            if number and np.abs(estimate() - trust).max() < _SETTLED:
                return

    def _levels(self) -> _Levels:
        by_source = self._shrunk(self.source, self._source_priors())
        by_property = self._shrunk(self.property, by_source)
        return _Levels(by_source, by_property, self._shrunk(np.arange(len(self.units)), by_property))

    def _source_priors(self) -> Array:
        """How sources of about the same size do, read by the same extractor: occasional ones err more."""
        votes = sums(self.source, self.judged, len(self.source))[self.source]
        peers = group_ids(self.extractor, np.frexp(np.rint(votes))[1])
        return self._shrunk(peers, PRIOR)

    def _shrunk(self, group: Array, prior: Array | float) -> Array:
        right, judged = (sums(group, counts, len(group))[group] for counts in (self.right, self.judged))
        return shrunk(right, judged, prior)

    def _count(self, trust: Array, learn_spread: bool) -> int:
        """One round. Returns how much independent support the winners have."""
        trust = np.where(np.isnan(self.given), trust, self.given)
        tasks = (
            (path, self.model.weights(census.predicates, trust[ids]))
            for (path, census), ids in zip(self.buckets, self.unit_ids, strict=True)
        )
        counts = np.zeros((2, len(self.units)), np.int64)
        backing = 0
        wrong: Counter[str] = Counter()
        agreeing: Counter[str] = Counter()
        tallies = self.engine.map(_count_votes, tasks, label="Weighing sources", total=len(self.buckets))
        for found, (_, census), ids in zip(tallies, self.buckets, self.unit_ids, strict=True):
            counts[:, ids] += (found.right, found.judged)
            backing += found.backing
            wrong.update(dict(zip(census.predicates, found.wrong_pairs.tolist(), strict=True)))
            agreeing.update(dict(zip(census.predicates, found.agreeing_pairs.tolist(), strict=True)))
        self.right, self.judged = counts / SCALE
        for name in wrong if learn_spread else ():
            # As if two more pairs had agreed out of eight, for a property with few errors.
            spread = (wrong[name] / SCALE + 8) / (agreeing[name] / SCALE + 2)
            self.model.profiles[name] = self.model.profiles[name]._replace(spread=min(max(spread, 1), 100))
        return backing
