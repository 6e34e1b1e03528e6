"""Fitting the weights to labelled documents."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from factmill.linking.acceptance import (
    NOUN_AFTER_AN_ARTICLE,
    pair_evidence,
    setting_evidence,
    settings,
    text_evidence,
)
from factmill.linking.answers import probabilities
from factmill.linking.gold import GoldDocument
from factmill.linking.linker import Linker
from factmill.linking.questions import OUTSIDER, Question
from factmill.linking.tokens import Tokens
from factmill.linking.weights import Weights
from factmill.model.linear import Example, fit

GIVEN_THRESHOLD = 0.22
"""Whoever marks a span wants its best entity, unless that is much less likely than none."""
_RANK_PENALTY = 0.5
_ACCEPT_PENALTY = 2.0
_TYPE_PENALTY = 5.0
"""There is a weight for each kind of thing with each cue, and most of them have few examples."""
_SET_ACCEPT = {NOUN_AFTER_AN_ARTICLE: -8.0}
"""Not learned, for want of examples: `das Essen` is food, even where the graph has little but the town."""
_SET = {OUTSIDER: -5.0}
"""Not learned: in the corpora other evidence mostly agrees, but `Paris, Texas` must hold without it."""
_REPEATS = 0.6
"""A name that a document repeats n times weighs n to this power: repeats are no new evidence."""


@dataclass
class Lesson:
    """A labelled document as the linker sees it. It does not depend on the weights."""

    document: GoldDocument
    tokens: Tokens
    right: dict[tuple[int, int], set[str]]
    given: list[Question]
    spotted: list[Question]
    weight: float = 1.0
    choices: list[Example] = field(default_factory=list)


def lesson(linker: Linker, document: GoldDocument, weight: float = 1.0) -> Lesson:
    tokens = linker.tokens(document.text)
    mentions = [m for m in document.mentions if m.iri or not m.also]
    known = linker.kb.resolve(iri for mention in mentions for iri in mention.right)
    right = {(m.start, m.end): {known[iri] for iri in m.right if iri in known} for m in mentions}
    given = linker.ask(tokens, list(right))
    spotted = [question for question in linker.ask(tokens) if question.options] if document.complete else []
    made = Lesson(document, tokens, right, given, spotted, weight)
    made.choices = [example for question in given for example in _choices(made, question)]
    return made


def _choices(made: Lesson, question: Question) -> Iterable[Example]:
    if not question.options:
        return
    rows = [o.features | evidence for o, evidence in zip(question.options, question.evidence, strict=True)]
    rows.append(question.entry.absent() | question.absent)
    answers = Counter(frozenset(made.right[spot.start, spot.end]) for spot in question.spots)
    for iris, count in answers.items():
        right = [n for n, option in enumerate(question.options) if option.profile.iri in iris]
        # Where the right entity is no option, the best answer left is none.
        yield Example(rows, right or [len(rows) - 1], made.weight * count**_REPEATS)


def _verdicts(made: Lesson, rank: dict[str, float]) -> Iterable[Example]:
    for question in made.spotted:
        shares = probabilities(rank, question)
        best = question.options[shares.index(max(shares))]
        common = pair_evidence(question.entry, best) | text_evidence(made.tokens, question, best, max(shares))
        weight = made.weight * len(question.spots) ** (_REPEATS - 1)
        for spot, setting in zip(question.spots, settings(made.tokens, question, best), strict=True):
            span = (spot.start, spot.end)
            if not spot.text.islower() and (span in made.right or not made.document.ignores(*span)):
                features = common | setting_evidence(setting)
                yield Example.yes_no(features, best.profile.iri in made.right.get(span, ()), weight)


def train(lessons: Sequence[Lesson], start: Weights | None = None) -> Weights:
    """The most likely weights. With `start`, they stay near it wherever the lessons say little."""
    start = start or Weights(given_threshold=GIVEN_THRESHOLD, rank={}, accept={})
    choices = [example for made in lessons for example in made.choices]
    rank = fit(choices, start=start.rank, penalty=_rank_penalty) | _SET
    verdicts = [example for made in lessons for example in _verdicts(made, rank)]
    accept = fit(verdicts, start=start.accept, penalty=_ACCEPT_PENALTY, fixed=_SET_ACCEPT)
    return replace(start, rank=rank, accept=accept)


def _rank_penalty(feature: str) -> float:
    return _TYPE_PENALTY if feature.startswith("type:") else _RANK_PENALTY
