"""What decisions teach about the claims that were read in the same way.

A column, rule or phrase may be as good as its confidence says, or much better, or broken. Each decision
makes some of those states likelier. The same holds, more weakly, for the wider groups that it belongs to.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from factmill.fusion.trust.groups import ClaimGroup

Key = tuple[str, ...]
"""A level, and what the groups of that level have in common."""

OWN, WORDING = "own", "wording"
_UNEVEN = {OWN: 0.3, WORDING: 0.25, "property of a source": 0.01, "property": 0.01, "source": 0.01}
"""The chance that a group of each level is far better or far worse than its confidence says."""
_ALL_OR_NOTHING = 0.85
"""The same where even its surest claim is doubted: then the doubt is about what the column means."""
_DOUBTED = (0.05, 0.9)
"""Confidences are taken to lie in this range, so that a person can overturn the surest."""
_NOTICED = 0.8
"""The share of a group's wrong facts that a person who looks for them may find."""
_IN_TURN = 0.1
"""The chance that decisions which no queue asked for were made on one fact after another, right or wrong."""
_CLEAR = (0.4, 0.6)
"""How likely it has to be that a group is worse, or better, before that counts at all, and in full."""
_BROKEN_FROM = 0.6
_WIDEST_SHIFTS = (-1.5, 0.3)
"""In log-odds: how far decisions on other groups can move a claim. Good columns vouch little for the next."""

_LABELLED = re.compile(r".*?(?:, column \d+| )\((.*)\)", re.S)


def field_label(rule: str) -> str:
    """The header, label or phrase in the brackets that end a claim's rule, or else the whole rule."""
    match = _LABELLED.fullmatch(rule.rpartition(", table ")[2])
    return match[1] if match else rule


class Judged(NamedTuple):
    """One decision's verdict on one group's claim."""

    group: ClaimGroup
    confidence: float
    """Before any decision was heard."""
    right: bool
    asked: bool


class Extent(NamedTuple):
    """Of a group's claims that the knowledge base does not confirm."""

    claims: int = 0
    surest: float = 0.0
    """The highest confidence among them."""

    def plus(self, other: "Extent") -> "Extent":
        return Extent(self.claims + other.claims, max(self.surest, other.surest))


class Answers(NamedTuple):
    """The decisions on a group. Those that the queue asked for are a fair sample of it."""

    asked_right: float = 0.0
    asked_wrong: float = 0.0
    right: float = 0.0
    wrong: float = 0.0
    confidences: float = 0.0
    """Their sum."""

    def plus(self, other: "Answers", weight: float = 1.0) -> "Answers":
        return Answers(*(a + weight * b for a, b in zip(self, other, strict=True)))

    def total(self) -> float:
        return sum(self[:4])

    @classmethod
    def one(cls, confidence: float, *, right: bool, asked: bool) -> "Answers":
        return cls(
            asked and right, asked and not right, right and not asked, not (asked or right), confidence
        )


class Correction(NamedTuple):
    shift: float = 0.0
    """Of the claims' log-odds."""
    broken: bool = False
    """Its claims are left out, whatever the threshold."""


def keys_of(group: ClaimGroup) -> Iterator[Key]:
    """From the group itself outwards. A group with empty fields at its end has only the wider ones."""
    extractor, _, source, name, rule = group
    if name:
        yield OWN, extractor, source, name, rule
        if rule:
            yield WORDING, extractor, name, field_label(rule).casefold()
        yield "property of a source", extractor, source, name
        yield "property", extractor, name
    if source:
        yield "source", extractor, source


class Teaching:
    def __init__(self, judged: Iterable[Judged], extents: Mapping[ClaimGroup, Extent]) -> None:
        self.extents: dict[Key, Extent] = defaultdict(Extent)
        for group, extent in extents.items():
            for key in keys_of(group):
                self.extents[key] = self.extents[key].plus(extent)
        self._own: dict[Key, Answers] = defaultdict(Answers)
        self._members: dict[Key, set[Key]] = defaultdict(set)
        self._lessons: dict[Key, Correction] = {}
        for one in sorted(judged):
            self.hear(one)

    def hear(self, judged: Judged) -> None:
        own, *_ = keys = list(keys_of(judged.group))
        answer = Answers.one(judged.confidence, right=judged.right, asked=judged.asked)
        self._own[own] = self._own[own].plus(answer)
        for key in keys:
            self._members[key].add(own)
            self._lessons.pop(key, None)

    def answers(self, key: Key) -> Answers:
        """However much is decided of one column, it tells a wider group only as much as one decision."""
        members = [self._own[member] for member in sorted(self._members.get(key, ()))]
        pooled = Answers()
        for own in members if key[0] == OWN or len(members) > 1 else ():
            pooled = pooled.plus(own, 1 if key[0] == OWN else 1 / own.total())
        return pooled

    def of_key(self, key: Key) -> Correction:
        if key not in self._members:
            return Correction()
        if key not in self._lessons:
            self._lessons[key] = lesson(key[0], self.answers(key), self.extents[key])
        return self._lessons[key]

    def of_group(self, group: ClaimGroup) -> Correction:
        keys = list(keys_of(group))
        own = self.of_key(keys[0]) if group.property else Correction()
        wider = [self.of_key(key) for key in keys if key[0] != OWN]
        # The wider groups overlap and have heard much the same, so only the strongest each way counts.
        shifts = [0.0, *(one.shift for one in wider)]
        shift = max(shifts) + min(shifts)
        defended = self.counts(group)[0] > 0
        return Correction(
            own.shift + shift, own.broken or (not defended and any(one.broken for one in wider))
        )

    def counts(self, group: ClaimGroup) -> tuple[int, int]:
        """How many of the group's own facts were accepted, and how many rejected."""
        own = self._own.get((OWN, group.extractor, *group[2:]), Answers())
        return round(own.asked_right + own.right), round(own.asked_wrong + own.wrong)


def lesson(level: str, answers: Answers, extent: Extent) -> Correction:
    if not answers.total():
        return Correction()
    confidence = min(max(answers.confidences / answers.total(), _DOUBTED[0]), _DOUBTED[1])
    shared_doubt = min((1 - extent.surest) / (1 - confidence), 1) if level == OWN else 0
    uneven = max(_UNEVEN[level], _ALL_OR_NOTHING * shared_doubt)
    shares, weights = _shares_right(confidence), _state_weights(confidence, uneven)
    heard = [
        math.log(weight) + _asked(share, answers, level) + _unasked(share, sound, answers, extent.claims)
        for weight, share, sound in zip(weights, shares, _shares_right(_DOUBTED[1]), strict=True)
    ]
    after = [math.exp(one - max(heard)) for one in heard]
    worse, better = sum(after[:2]) / sum(after), sum(after[3:]) / sum(after)
    repeated = level in (OWN, WORDING) and answers.asked_wrong + answers.wrong > 1
    shift = _log_odds(shares, after) - _log_odds(shares, weights)
    # The least shift moves facts across the threshold, and the next decision would move them back.
    shift *= min(max((max(worse, better) - _CLEAR[0]) / (_CLEAR[1] - _CLEAR[0]), 0), 1)
    if level != OWN:
        shift = min(max(shift, _WIDEST_SHIFTS[0]), _WIDEST_SHIFTS[1])
    return Correction(round(shift, 6), repeated and worse > _BROKEN_FROM)


def _shares_right(confidence: float) -> list[float]:
    """In each state, from broken to nearly flawless."""
    doubt = 1 - confidence
    return [0.05 * confidence, 0.5 * confidence, confidence, 1 - 0.5 * doubt, 1 - 0.1 * doubt]


def _state_weights(confidence: float, uneven: float) -> list[float]:
    """On average, the group is as good as its confidence says."""
    worse, better = uneven * (1 - confidence), uneven * confidence
    return [0.6 * worse, 0.4 * worse, 1 - uneven, 0.4 * better, 0.6 * better]


def _log_odds(shares: list[float], weights: list[float]) -> float:
    mean = sum(share * weight for share, weight in zip(shares, weights, strict=True)) / sum(weights)
    return math.log(mean / (1 - mean))


def _in_turn(share: float, right: float, wrong: float) -> float:
    return right * math.log(share) + wrong * math.log1p(-share)


def _asked(share: float, answers: Answers, level: str) -> float:
    """Any column has a slip or a lucky hit, so its first answer counts half."""
    asked = answers.asked_right + answers.asked_wrong
    weight = 1 - 0.5 / asked if asked and level == OWN else 1
    return weight * _in_turn(share, answers.asked_right, answers.asked_wrong)


def _unasked(share: float, share_if_trusted: float, answers: Answers, size: int) -> float:
    """Most people reject the errors that they notice, and pass over what is right.

    Then the rejections only show that the group has at least so many errors, and the first shows nothing.
    Eight say much of a column of 30, and little of one of 3,000.
    """
    wrong = max(answers.wrong - 1, 0)
    found = _at_least(round(wrong), max(size, round(answers.total())), _NOTICED * (1 - share_if_trusted))
    picked = math.log(1 - _IN_TURN) + found + answers.right * math.log(_IN_TURN)
    in_turn = math.log(_IN_TURN) + _in_turn(share, answers.right, wrong)
    return max(picked, in_turn) + math.log1p(math.exp(-abs(picked - in_turn)))


@lru_cache(maxsize=4096)
def _at_least(count: int, trials: int, chance: float) -> float:
    """The logarithm of a binomial distribution's upper tail."""
    if not count:
        return 0.0
    from scipy.special import bdtrc

    return math.log(max(float(bdtrc(count - 1, trials, chance)), 1e-300))
