"""From counts of confirmed and refuted claims to trust, and to a curve for each extractor."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from factmill.fusion.trust.file import Curve, Entry, ReadingEntry, Trust, believable, logit, sigmoid
from factmill.fusion.trust.groups import Group, Reading, Verdicts

_SHRINK = 4
"""A group's trust is pulled towards what is expected of it as if by this many claims."""
_MOST_VOICE = 3
"""However large a group is, it tells its siblings no more than this many claims would."""
_CURVE_PRIOR = 10
_SLOPES = (0.5, 1.5)


class _Tally(NamedTuple):
    judged: float = 0.0
    right: float = 0.0
    stated: float = 0.0
    """The sum of the confidences that the claims came with."""

    def plus(self, other: "_Tally", weight: float = 1.0) -> "_Tally":
        return _Tally(*(mine + weight * theirs for mine, theirs in zip(self, other, strict=True)))

    def voice(self) -> "_Tally":
        return _Tally().plus(self, _MOST_VOICE / (self.judged + _MOST_VOICE))

    def shift(self, prior: float) -> float:
        """How far its claims' log-odds should move, given that those of similar claims move by `prior`."""
        if self.judged < 1e-6:
            return prior
        stated = logit(self.stated / self.judged)
        return logit((self.right + _SHRINK * sigmoid(stated + prior)) / (self.judged + _SHRINK)) - stated


class Trial(NamedTuple):
    """Claims whose confidence was worked out without their own verdict, as a new claim's must be."""

    extractor: str
    log_odds: float
    right: bool
    claims: int


class _Tree:
    def __init__(self, verdicts: Verdicts) -> None:
        self.tallies: dict[Group, _Tally] = {}
        for (group, percent, right), count in sorted(verdicts.items()):
            self._add(group, _Tally(count, count * right, count * believable(percent / 100)))
        groups = sorted({wider for group in self.tallies for wider in group.lineage()})
        for group in reversed(groups):
            for parent in group.lineage()[-2:-1]:
                self._add(parent, self.tallies[group].voice())
        self.priors: dict[Group, float] = {}
        """What the rest of the tree says of each group, so that no claim is counted twice."""
        for group in groups:
            self.priors[group] = 0.0
            for parent in group.lineage()[-2:-1]:
                siblings = self.tallies[parent].plus(self.tallies[group].voice(), -1)
                self.priors[group] = siblings.shift(self.priors[parent])

    def _add(self, group: Group, tally: _Tally) -> None:
        self.tallies[group] = self.tallies.get(group, _Tally()).plus(tally)

    def shift(self, group: Group) -> float:
        return self.tallies[group].shift(self.priors[group])


def learn_trust(verdicts: Verdicts, readings: Mapping[Group, Reading]) -> tuple[Trust, list[Trial]]:
    tree = _Tree(verdicts)
    trials = []
    for (group, percent, right), count in sorted(verdicts.items()):
        stated = believable(percent / 100)
        others = tree.tallies[group].plus(_Tally(1, right, stated), -1)
        trials.append(Trial(group.extractor, logit(stated) + others.shift(tree.priors[group]), right, count))
    extractors = sorted({trial.extractor for trial in trials})
    trust = Trust(
        calibration={
            name: _fit([trial for trial in trials if trial.extractor == name]) for name in extractors
        },
        trust=_entries(tree, verdicts),
        reading=[
            ReadingEntry(**group._asdict(), **reading._asdict())
            for group, reading in sorted(readings.items())
        ],
    )
    return trust, trials


def _entries(tree: _Tree, verdicts: Verdicts) -> list[Entry]:
    counts = Counter[tuple[Group, bool]]()
    for (group, _, right), count in verdicts.items():
        counts.update({(wider, right): count for wider in group.lineage()})
    entries = []
    for group, tally in sorted(tree.tallies.items()):
        stated = logit(tally.stated / tally.judged)
        above = sum(map(tree.shift, group.lineage()[-2:-1]))
        entries.append(
            Entry(
                **group._asdict(),
                trust=round(sigmoid(stated + tree.shift(group)), 3),
                expected=round(sigmoid(stated + above), 3),
                right=counts[group, True],
                judged=counts[group, True] + counts[group, False],
            )
        )
    return entries


def _fit(trials: list[Trial]) -> Curve:
    """Platt scaling, held near the line that changes nothing for as long as claims are few."""
    import numpy as np
    from scipy.optimize import minimize

    log_odds, right, claims = np.array([trial[1:] for trial in trials], float).T

    def loss(line: np.ndarray) -> float:
        scaled = line[0] * log_odds + line[1]
        misfit = (claims * (np.logaddexp(0, scaled) - right * scaled)).sum()
        return float(misfit + _CURVE_PRIOR * ((line[0] - 1) ** 2 + line[1] ** 2))

    slope, offset = minimize(loss, [1.0, 0.0], bounds=[_SLOPES, (None, None)]).x
    return Curve(round(float(slope), 2), round(float(offset), 2))
