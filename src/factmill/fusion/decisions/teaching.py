"""What decisions teach about the claims that were read in the same way.

A column, rule or phrase may be as good as its confidence says, or much better, or broken. Each decision
makes some of those states likelier. The same holds, more weakly, for the wider groups that it belongs to.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from factmill.fusion.trust.groups import Group

Key = tuple[str, ...]
"""A level, and what the groups of that level have in common."""

OWN, WORDING = "own", "wording"
_UNEVEN = {OWN: 0.35, WORDING: 0.3, "property of a source": 0.15, "property": 0.15, "source": 0.1}
"""The chance that a group of each level is far better or far worse than its confidence says."""
_DOUBTED = (0.05, 0.9)
"""Confidences are taken to lie in this range, so that a person can overturn the surest."""
_NOTICED = 0.8
"""The share of a group's wrong facts that a person who looks for them may find."""
_IN_TURN = 0.1
"""The chance that decisions which no queue asked for were made on one fact after another, right or wrong."""
_BROKEN_FROM = 0.6
_WIDEST_SHIFT = 2.0
"""In log-odds: the most that decisions on other groups can move a claim."""

_LABELLED = re.compile(r".*?(?:, column \d+| )\((.*)\)", re.S)


def field_label(rule: str) -> str:
    """The header, label or phrase in the brackets that end a claim's rule, or else the whole rule."""
    match = _LABELLED.fullmatch(rule.rpartition(", table ")[2])
    return match[1] if match else rule


class Judged(NamedTuple):
    """One decision's verdict on one group's claim."""

    group: Group
    confidence: float
    """Before any decision was heard."""
    right: bool
    asked: bool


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


def keys_of(group: Group) -> Iterator[Key]:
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
    def __init__(self, judged: Iterable[Judged], sizes: Mapping[Group, int]) -> None:
        """`sizes` counts each group's claims that the knowledge base does not confirm."""
        self.sizes: Counter[Key] = Counter()
        for group, size in sizes.items():
            self.sizes.update(dict.fromkeys(keys_of(group), size))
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
            self._lessons[key] = lesson(key[0], self.answers(key), self.sizes[key])
        return self._lessons[key]

    def of_group(self, group: Group) -> Correction:
        keys = list(keys_of(group))
        own = self.of_key(keys[0]) if group.property else Correction()
        wider = [self.of_key(key) for key in keys if key[0] != OWN]
        # The wider groups overlap and have heard much the same, so only the strongest each way counts.
        shifts = [0.0, *(one.shift for one in wider)]
        shift = max(-_WIDEST_SHIFT, min(_WIDEST_SHIFT, max(shifts) + min(shifts)))
        defended = any(self.counts(group)[:1])
        return Correction(
            own.shift + shift, own.broken or (not defended and any(one.broken for one in wider))
        )

    def counts(self, group: Group) -> tuple[int, int]:
        """How many of the group's own facts were accepted, and how many rejected."""
        own = self._own.get((OWN, group.extractor, *group[2:]), Answers())
        return round(own.asked_right + own.right), round(own.asked_wrong + own.wrong)


def lesson(level: str, answers: Answers, size: int) -> Correction:
    if not answers.total():
        return Correction()
    confidence = min(max(answers.confidences / answers.total(), _DOUBTED[0]), _DOUBTED[1])
    shares, weights = _shares_right(confidence), _state_weights(confidence, _UNEVEN[level])
    heard = [
        math.log(weight) + _asked(share, answers) + _unasked(share, sound, answers, size)
        for weight, share, sound in zip(weights, shares, _shares_right(_DOUBTED[1]), strict=True)
    ]
    after = [math.exp(one - max(heard)) for one in heard]
    broken = level in (OWN, WORDING) and sum(after[:2]) > _BROKEN_FROM * sum(after)
    return Correction(round(_log_odds(shares, after) - _log_odds(shares, weights), 6), broken)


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


def _asked(share: float, answers: Answers) -> float:
    """Any column has a slip, so the first counts half."""
    return _in_turn(share, answers.asked_right, max(answers.asked_wrong - 0.5, answers.asked_wrong / 2))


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
