"""Trust from agreement: rounds in which every bucket counts, and the counts are summed here."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from factmill.engine.core import Engine
from factmill.fusion.arrays import SCALE, Array, sigmoid, sums
from factmill.fusion.model import Model
from factmill.fusion.trust.camps import NEITHER, Camps, camps_of, count_sides, is_disputed
from factmill.fusion.trust.copying import SourcePairs, Voting
from factmill.fusion.trust.estimate import Estimate
from factmill.fusion.voting.contested import Contested
from factmill.fusion.voting.weighing import START, RoundCounts, VoteWeights, tally

_SOURCE_ROUNDS = 3
"""Trust is first learned for whole sources. Learned by property from the start, it would only confirm
whichever camp is larger on each property; this way, being right elsewhere counts."""
_FINE_ROUNDS = 4
_SETTLED = 0.05
"""In log-odds, as the next is."""
_HEAD_START = 1.0
"""For the members of the camp that is believed."""


class Agreement:
    """Fills in the estimate's `votes`, and the model's copying and spread."""

    def __init__(self, buckets: Sequence[Voting], estimate: Estimate, model: Model, engine: Engine) -> None:
        self.estimate, self.model, self.engine = estimate, model, engine
        voting = [n for n, bucket in enumerate(buckets) if bucket.votes.any()]
        self.buckets = [buckets[n] for n in voting]
        self.positions = [estimate.positions[n] for n in voting]
        self.learns = np.array(
            [g.extractor not in model.grouping.calibrated for g in estimate.tree.groups], bool
        )
        self._undecided = np.full(estimate.tree.size, -1)
        """For each group, a number for its property if plain voting decides that."""
        self._members = np.zeros(estimate.tree.size, bool)

    def learn_unaided(self) -> None:
        """Without a look at the verdicts, which can then test what was learned."""
        if not self.buckets:
            return
        estimate = self.estimate
        self._comparison = SourcePairs(self.buckets, self.model, self.engine)
        self._comparison.discount_verbatim()
        self._count(self._start())
        # Trust that is given has already said which camp is right.
        given = estimate.votes[0][estimate.is_given].sum() > estimate.votes[0].sum() / 2
        if not given:
            self._settle_camps()
        # Shared errors are discounted from the start, or copies would first confirm each other as flawless.
        for _ in range(2):
            self._discount(self._by_source())
            self._iterate(self._by_source, _SOURCE_ROUNDS)
        self._iterate(lambda: estimate.shifts(estimate.votes), _FINE_ROUNDS)

    def learn_from_verdicts(self) -> None:
        """Sources that agree with confirmed ones gain, and those that agree with refuted ones lose."""
        estimate = self.estimate

        def shifts() -> Array:
            return estimate.shifts(estimate.votes, estimate.verdicts)

        if self.buckets and len(estimate.verdicts.group):
            self._leave_undecided([])
            self._discount(shifts())
            self._iterate(shifts, _FINE_ROUNDS)

    def _by_source(self) -> Array:
        return self.estimate.shifts(self.estimate.tree.by_source(self.estimate.votes))

    def _start(self) -> Array:
        unlearned = self.estimate.shifts(np.zeros_like(self.estimate.votes))
        return np.where(self.estimate.is_given | ~self.learns, unlearned, START)

    def _settle_camps(self) -> None:
        """Where it is not clear which camp to believe, more rounds would only pick one by chance."""
        pairs = self._comparison.pairs
        of_source = camps_of(pairs)
        if (of_source == NEITHER).all():
            return
        camp = np.r_[of_source, NEITHER][self._source_positions]
        sides = self._count_sides(camp)
        camps = Camps(np.sum(list(sides.values()), axis=0), pairs, of_source)
        if not camps.are_apart():
            return
        believed, lead = camps.believed(), np.zeros(len(camp))
        if believed == NEITHER:
            self._leave_undecided([name for name, counts in sides.items() if is_disputed(counts)])
            self._members = camp != NEITHER
        else:
            lead = np.select([camp == believed, camp != NEITHER], [_HEAD_START, -_HEAD_START])
        self._count(self._start() + lead * (self.learns & ~self.estimate.is_given))

    def _leave_undecided(self, properties: Sequence[str]) -> None:
        number = {name: n for n, name in enumerate(properties)}
        self._undecided = np.array([number.get(g.property, -1) for g in self.estimate.tree.groups])
        for name, profile in self.model.profiles.items():
            self.model.profiles[name] = profile._replace(undecided=name in number)

    def _even_out(self, judged: Array, right: Array) -> None:
        """On an undecided property all get the same trust, but for outsiders that seldom win."""
        groups = np.flatnonzero(self._undecided >= 0)
        name, members = self._undecided[groups], self._members[groups]
        won, voted = (sums(name, row[groups] * members, len(groups)) for row in (right, judged))
        even = judged[groups] * (won / np.maximum(voted, 1e-9))[name]
        right[groups] = np.where(members | (right[groups] > even / 2), even, right[groups])

    def _count_sides(self, camp: Array) -> dict[str, Array]:
        """By property."""
        shift, pairs = self._start(), zip(self.buckets, self.positions, strict=True)
        tasks = [(b.file, self.model.weights(b.predicates, shift[at]), camp[at]) for b, at in pairs]
        sides: dict[str, Array] = {}
        for found, bucket in zip(
            self.engine.map(_sides, tasks, label="Finding camps"), self.buckets, strict=True
        ):
            for name, counts in zip(bucket.predicates, found / SCALE, strict=True):
                sides[name] = sides.get(name, 0) + counts
        return sides

    @cached_property
    def _source_positions(self) -> Array:
        """For each group, its source among those that were compared, or else one past them."""
        source = {name: n for n, name in enumerate(self._comparison.names)}
        return np.array([source.get(group.source, len(source)) for group in self.estimate.tree.groups])

    def _discount(self, shift: Array) -> None:
        estimate = self.estimate
        votes, errors = (
            sums(self._source_positions, estimate.votes[0] * part, len(self._comparison.names) + 1)[:-1]
            for part in (1, sigmoid(-estimate.untested - shift))
        )
        self._comparison.discount_shared_errors(errors / np.maximum(votes, 1e-9), votes)

    def _iterate(self, shifts: Callable[[], Array], rounds: int) -> None:
        shift = shifts()
        for _ in range(rounds):
            self._count(shift)
            before, shift = shift, shifts()
            if np.abs(shift - before).max() < _SETTLED:
                return

    def _count(self, shift: Array) -> None:
        """One round."""
        pairs = list(zip(self.buckets, self.positions, strict=True))
        tasks = ((b.file, self.model.weights(b.predicates, shift[positions])) for b, positions in pairs)
        votes = np.zeros_like(self.estimate.votes)
        errors: dict[str, Array] = {}
        tallies = self.engine.map(_count_votes, tasks, label="Weighing sources", total=len(pairs))
        for found, (bucket, positions) in zip(tallies, pairs, strict=True):
            votes += [sums(positions, row, len(shift)) for row in found.groups]
            for name, counts in zip(bucket.predicates, found.errors.T, strict=True):
                errors[name] = errors.get(name, 0) + counts
        self.estimate.votes = votes / SCALE * self.learns
        self._even_out(*self.estimate.votes[:2])
        for name, (wrong, agreeing) in errors.items():
            # As if two more pairs had agreed out of eight, for a property with few errors.
            spread = (wrong / SCALE + 8) / (agreeing / SCALE + 2)
            self.model.profiles[name] = self.model.profiles[name]._replace(spread=min(max(spread, 1), 100))


def _count_votes(task: tuple[Path, VoteWeights]) -> RoundCounts:
    return tally(Contested.load(task[0]), task[1])


def _sides(task: tuple[Path, VoteWeights, Array]) -> Array:
    return count_sides(Contested.load(task[0]), *task[1:])
