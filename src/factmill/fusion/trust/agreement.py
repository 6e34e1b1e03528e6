"""Trust from agreement: rounds in which every bucket counts, and the counts are summed here."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from factmill.engine.core import Engine
from factmill.fusion.arrays import SCALE, Array, sigmoid, sums
from factmill.fusion.model import Model
from factmill.fusion.trust.camps import (
    LEADING,
    NEITHER,
    OPPOSING,
    SIDES,
    camps_of,
    right_camp,
    sides_by_camp,
    sides_by_outcome,
)
from factmill.fusion.trust.copying import SourcePairs, Voting
from factmill.fusion.trust.estimate import Estimate
from factmill.fusion.voting.contested import Contested
from factmill.fusion.voting.weighing import START, RoundCounts, VoteWeights, tally

_SOURCE_ROUNDS = 6
"""Trust is first learned for whole sources. Learned by property from the start, it would only confirm
whichever camp is larger on each property; this way, being right elsewhere counts."""
_FINE_ROUNDS = 4
_SETTLED = 0.05
"""In log-odds."""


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

    def learn_unaided(self) -> None:
        """Without a look at the verdicts, which can then test what was learned."""
        if not self.buckets:
            return
        estimate = self.estimate
        self._comparison = SourcePairs(self.buckets, self.model, self.engine)
        self._comparison.discount_verbatim()
        self._count(self._start())
        self._iterate(self._by_source, _SOURCE_ROUNDS - 1)
        # Trust that is given has already said which camp is right.
        given = estimate.votes[0][estimate.is_given].sum() > estimate.votes[0].sum() / 2
        if not given and not self._settle_camps():
            return
        self._discount(self._by_source())
        self._iterate(self._by_source, 2)
        self._iterate(lambda: estimate.shifts(estimate.votes), _FINE_ROUNDS)

    def learn_from_verdicts(self) -> None:
        """Sources that agree with confirmed ones gain, and those that agree with refuted ones lose."""
        estimate = self.estimate

        def shifts() -> Array:
            return estimate.shifts(estimate.votes, estimate.verdicts)

        if self.buckets and len(estimate.verdicts.group):
            self._discount(shifts())
            self._iterate(shifts, _FINE_ROUNDS)

    def _by_source(self) -> Array:
        return self.estimate.shifts(self.estimate.tree.by_source(self.estimate.votes))

    def _start(self) -> Array:
        unlearned = self.estimate.shifts(np.zeros_like(self.estimate.votes))
        return np.where(self.estimate.is_given | ~self.learns, unlearned, START)

    def _settle_camps(self) -> bool:
        """Whether it is clear which camp to believe. If not, more rounds would only pick one by chance."""
        tree, shift = self.estimate.tree, self._by_source()
        camp = camps_of(tree.by_source(self._count_sides(shift, None)))
        if (camp == OPPOSING).sum() < 2 or not (camp == LEADING).any():
            return True
        sides = self._count_sides(shift, tree.inherited(camp))
        believed = right_camp(tree.by_source(sides), camp)
        judged, right, _ = self.estimate.votes
        if believed == OPPOSING:
            right[:] = np.clip(right + sides[OPPOSING] - sides[LEADING], 0, judged)
        elif believed == NEITHER:
            self._vote_plainly(tree.inherited(camp) != NEITHER)
        return believed != NEITHER

    def _vote_plainly(self, members: Array) -> None:
        """The members of both camps get the same trust, and a whole vote each."""
        self.model.undecided = True
        self._comparison.discount_nothing()
        self._count(self._start())
        judged, right, _ = self.estimate.votes
        right[members] = judged[members] * right[members].sum() / judged[members].sum()

    def _count_sides(self, shift: Array, camp: Array | None) -> Array:
        pairs = list(zip(self.buckets, self.positions, strict=True))
        tasks = [
            (b.file, self.model.weights(b.predicates, shift[at]), None if camp is None else camp[at])
            for b, at in pairs
        ]
        sides = np.zeros((len(SIDES), len(shift)))
        for found, at in zip(
            self.engine.map(_sides, tasks, label="Finding camps"), self.positions, strict=True
        ):
            sides += [sums(at, row, len(shift)) for row in found]
        return np.asarray(sides / SCALE * self.learns)

    def _discount(self, shift: Array) -> None:
        estimate = self.estimate
        source = {name: n for n, name in enumerate(self._comparison.names)}
        position = np.array([source.get(group.source, len(source)) for group in estimate.tree.groups])
        votes, errors = (
            sums(position, estimate.votes[0] * part, len(source) + 1)[:-1]
            for part in (1, sigmoid(-estimate.untested - shift))
        )
        self._comparison.discount_shared_errors(errors / np.maximum(votes, 1e-9))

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
        for name, (wrong, agreeing) in errors.items():
            # As if two more pairs had agreed out of eight, for a property with few errors.
            spread = (wrong / SCALE + 8) / (agreeing / SCALE + 2)
            self.model.profiles[name] = self.model.profiles[name]._replace(spread=min(max(spread, 1), 100))


def _count_votes(task: tuple[Path, VoteWeights]) -> RoundCounts:
    return tally(Contested.load(task[0]), task[1])


def _sides(task: tuple[Path, VoteWeights, Array | None]) -> Array:
    contested, weights, camp = Contested.load(task[0]), task[1], task[2]
    return sides_by_outcome(contested, weights) if camp is None else sides_by_camp(contested, weights, camp)
