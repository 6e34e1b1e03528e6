"""The estimate of trust. Agreement says what to expect of each group, and verdicts correct that."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from factmill.fusion.arrays import SCALE, Array, logit, sigmoid, sums
from factmill.fusion.policy.model import Policy
from factmill.fusion.trust.file import Trust, TrustEntry
from factmill.fusion.trust.tree import Tree, TreeFit, shift_of
from factmill.fusion.trust.verdicts import GroupCounts, Verdicts


class Trials(NamedTuple):
    """Judged claims, with the confidence that each would have had without its own verdict."""

    confidence: Array
    right: Array
    claims: Array


class Estimate:
    """All the groups of a job. The arrays are by group."""

    def __init__(self, buckets: Sequence[GroupCounts], policy: Policy, fixed: Trust | None = None) -> None:
        """With `fixed`, nothing is learned: only the policy can change it."""
        self.tree = tree = Tree(
            {g for counts in buckets for g, n in zip(counts.groups, counts.claims, strict=True) if n}
        )
        self.positions = [np.array([tree.index.get(g, 0) for g in counts.groups]) for counts in buckets]
        """For each bucket, of its groups in the tree. A group with no claims to trust never votes."""
        self.claims, chances = np.zeros((2, tree.size))
        verdicts = [Verdicts.none()]
        for counts, positions in zip(buckets if tree.size else (), self.positions, strict=False):
            self.claims += sums(positions, counts.claims, tree.size)
            chances += sums(positions, counts.chances, tree.size)
            verdicts.append(counts.verdicts._replace(group=positions[counts.verdicts.group]))
        self.verdicts = Verdicts(*map(np.concatenate, zip(*verdicts, strict=True))).counted()
        self.untested = logit(tree.totals(chances / SCALE) / tree.totals(self.claims))
        """The mean chance of its claims before anything is learned, in log-odds."""
        self.votes = np.zeros((3, tree.size))
        """The tally of agreement."""
        self.taught = np.zeros((3, tree.size))
        """By a person's decisions: the shift, and how many facts were accepted and rejected."""
        self.fixed = fixed
        self._fixed = np.array([fixed.shift(group) for group in tree.groups]) if fixed else None
        self._given = self._given_by(policy)

    def _given_by(self, policy: Policy) -> Array:
        """The shifts that make a source's trust what the policy says, and otherwise NaN."""
        trust = [policy.trust_in(g.source, g.property) if g.property else None for g in self.tree.groups]
        shift = logit(np.array(trust, float)) - self.untested
        rules = self.tree.levels[-1]
        shift[rules] = shift[self.tree.parent[rules]]
        return shift

    @property
    def is_given(self) -> Array:
        return np.asarray(~np.isnan(self._given) | (self.fixed is not None))

    def shifts(self, votes: Array, verdicts: Verdicts | None = None) -> Array:
        """How far each group's log-odds move, by this tally of agreement and these verdicts."""
        if self._fixed is not None:
            shift = self._fixed
        else:
            shift = self.tree.fit(votes).shift
            if verdicts and len(verdicts.group):
                shift = shift + self._correction(shift, verdicts)[0].shift
        return np.where(np.isnan(self._given), shift, self._given)

    def _correction(self, agreement: Array, verdicts: Verdicts) -> tuple[TreeFit, Array]:
        """Also the chance that agreement alone gives to the claims of each entry of the verdicts."""
        expected = sigmoid(logit(verdicts.percent / 100) + agreement[verdicts.group])
        rows = (
            sums(verdicts.group, verdicts.claims * part, self.tree.size)
            for part in (1, verdicts.right, expected)
        )
        return self.tree.fit(np.array(list(rows))), expected

    def trials(self) -> Trials:
        verdicts = self.verdicts
        fit, expected = self._correction(self.tree.fit(self.votes).shift, verdicts)
        others = fit.tally[:, verdicts.group] - [np.ones(len(expected)), verdicts.right, expected]
        confidence = sigmoid(logit(expected) + shift_of(others, fit.prior[verdicts.group]))
        return Trials(confidence, verdicts.right, verdicts.claims)

    def trust(self, votes: Array, verdicts: Verdicts) -> Trust:
        """An entry for each extractor, and for every group of each source of which anything is known."""
        if self.fixed and np.isnan(self._given).all():
            return self.fixed
        tree = self.tree
        judged, right = (sums(verdicts.group, verdicts.claims * n, tree.size) for n in (1, verdicts.right))
        taught, decided = self.taught[0] * (self.fixed is None), self.taught[1:]
        chance = sigmoid(self.untested + self.shifts(votes, verdicts) + taught)
        trust = self._with_means(chance, judged + votes[0] + decided.sum(axis=0))
        above = np.r_[logit(trust) - self.untested, 0][tree.parent]
        given = tree.totals(~np.isnan(self._given)) > 0
        counts = np.array([tree.totals(row) for row in (right, judged, votes[0], *decided)])
        listed = (tree.parent < 0) | (counts.sum(axis=0) > 0) | given | (self.fixed is not None)
        listed |= tree.totals(taught != 0) > 0
        for level in tree.levels[1:]:
            listed[level] = listed[tree.parent[level]]
        figures = np.round([trust, sigmoid(self.untested + above)], 3).T.tolist()
        entries = []
        for n, (right_claims, judged_claims, voted, accepted, rejected) in zip(
            np.flatnonzero(listed).tolist(), np.rint(counts.T[listed]).astype(int).tolist(), strict=True
        ):
            entries.append(
                TrustEntry(
                    **tree.groups[n]._asdict(),
                    trust=figures[n][0],
                    expected=figures[n][1],
                    right=right_claims,
                    judged=judged_claims,
                    votes=voted,
                    accepted=accepted,
                    rejected=rejected,
                    given=bool(given[n]),
                )
            )
        return Trust(trust=entries, calibration=self.fixed.calibration if self.fixed else {})

    def _with_means(self, trust: Array, evidence: Array) -> Array:
        """A source or property that only holds other groups is trusted as they are, on average."""
        tree = self.tree
        weight = evidence + 1e-9 * self.claims
        mean = tree.totals(weight * trust) / np.maximum(tree.totals(weight), 1e-12)
        return np.where((self.claims == 0) & (tree.parent >= 0) & np.isnan(self._given), mean, trust)
