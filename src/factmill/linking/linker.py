"""The linker: from a text to its mentions, each with an entity or "not in this graph"."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from factmill.kb.open import GivenKb, open_kb
from factmill.linking.acceptance import is_a_mere_word, pair_evidence, spot_evidence, text_evidence
from factmill.linking.candidates import Candidates
from factmill.linking.coherence import add_coherence, add_lists
from factmill.linking.context_words import add_wording
from factmill.linking.coreference import corefer
from factmill.linking.inflections import base_names
from factmill.linking.language import language_of, languages_of
from factmill.linking.linked_text import LinkedText
from factmill.linking.mention import Choice, Mention, Span
from factmill.linking.questions import Question, questions
from factmill.linking.recognisers import Recogniser
from factmill.linking.slang import with_slang
from factmill.linking.spotting import Spot, given_spot, spot
from factmill.linking.tokens import Tokens
from factmill.linking.weights import Weights, read_weights
from factmill.model.document import Document, digest
from factmill.model.linear import log_odds, parts, sigmoid, softmax
from factmill.pages.prose import prose

__all__ = ["Linker", "Span", "probabilities"]

_PASSAGE = 50_000
"""A longer text is linked a passage at a time, which bounds memory and keeps coherence meaningful."""
_LEAST_RUNNER_UP = 0.001


class Linker:
    """Picklable and thread-safe. Keep one for many texts: it remembers the names it has seen."""

    def __init__(
        self,
        kb: GivenKb,
        weights: Weights | None = None,
        recogniser: Recogniser | None = None,
        threshold: float | None = None,
    ) -> None:
        self.kb = open_kb(kb)
        self.weights = weights or read_weights()
        self.recogniser = recogniser
        self._chosen_threshold = threshold
        self.threshold = self.weights.threshold if threshold is None else threshold
        given = self.weights.given_threshold
        self.given_threshold = self.threshold if given is None or threshold is not None else given

    def __reduce__(self) -> tuple[Any, ...]:
        return Linker, (self.kb, self.weights, self.recogniser, self._chosen_threshold)

    @cached_property
    def candidates(self) -> Candidates:
        return Candidates(self.kb)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that its answers depend on, besides the text."""
        recogniser = str(id(self.recogniser)) if self.recogniser else ""
        return digest(self.kb.fingerprint, self.weights.to_toml(), str(self._chosen_threshold), recogniser)

    def link(
        self,
        text: str,
        spans: Sequence[Span] | None = None,
        *,
        language: str = "",
        limit: int = 5,
        explain: bool = False,
    ) -> list[Mention]:
        """The mentions of a text in order or, given `spans`, one mention for each of them, in their order.

        Each has up to `limit` candidates, with the parts of their scores if `explain`.
        Without a `language`, it is detected.
        """
        return self._linked(text, spans, language, limit, explain).mentions

    def read(self, document: Document, *, explain: bool = False) -> LinkedText:
        """The document's running text with its names. Linkers with the same settings link it only once."""
        return document.once(
            lambda _: self._linked(prose(document), document.spans, document.lang, 5, explain),
            (self.fingerprint, explain),
        )

    def _linked(
        self, text: str, spans: Sequence[Span] | None, language: str, limit: int, explain: bool
    ) -> LinkedText:
        linked = LinkedText(self.tokens(text, language))
        for offset, passage in _passages(text) if spans is None else [(0, text)]:
            tokens = linked.tokens if len(passage) == len(text) else Tokens(passage, linked.language)
            mentions, others = self._link_passage(tokens, spans, limit, explain)
            for mention in (*mentions, *others) if offset else ():
                mention.start += offset
                mention.end += offset
            linked.mentions += mentions
            linked.others += others
        return linked

    def tokens(self, text: str, language: str = "") -> Tokens:
        return Tokens(text, language_of(text, language, languages_of(self.kb.info)))

    def ask(self, tokens: Tokens, spans: Sequence[Span] | None = None) -> list[Question]:
        """The names of a text with their options and all the evidence, but no weight applied yet."""
        spots = self._spots(tokens, spans)
        by_spot = questions(tokens, spots, self.candidates)
        found = list(dict.fromkeys(by_spot))
        corefer(tokens, found)
        add_coherence([question for question in found if question.options], self.candidates.profiles)
        add_lists(tokens, spots, by_spot)
        asked = [q for q in found if q.given or (spans is None and not is_a_mere_word(tokens, q))]
        for question in asked:
            if question.options:
                add_wording(tokens, question)
        return asked

    def _spots(self, tokens: Tokens, spans: Sequence[Span] | None) -> list[Spot]:
        if spans is not None:
            given = [given_spot(tokens, *span) for span in set(spans)]
        else:
            given = (
                [given_spot(tokens, *name) for name in self.recogniser(tokens.text)]
                if self.recogniser
                else []
            )
        spots = spot(tokens, self.kb)
        if given:
            # The other names are context even where only the given ones are wanted.
            taken = {index for one in given for index in range(one.first, one.stop)}
            spots = [one for one in spots if taken.isdisjoint(range(one.first, one.stop))]
            spots = sorted([*given, *spots], key=lambda one: (one.start, one.end))
        if tokens.lexicon.inflects_names:
            bases = base_names(tokens, {one.name for one in spots}, self.kb)
            for one in spots:
                one.name = bases.get(one.name, one.name)
        return spots

    def _link_passage(
        self, tokens: Tokens, spans: Sequence[Span] | None, limit: int, explain: bool
    ) -> tuple[list[Mention], list[Spot | Mention]]:
        answers: dict[Span, Mention] = {}
        others: list[Spot | Mention] = []
        threshold = self.threshold if spans is None else self.given_threshold
        for question in self.ask(tokens, spans):
            is_lower_case = question.entry.name.islower()
            if not question.options and not question.given:
                others += () if is_lower_case else question.spots
                continue
            is_a_name = question.given or (question.entry.ordinary < 0.5 and not is_lower_case)
            for mention in self.answer(tokens, question, threshold, limit, explain):
                if mention.iri or is_a_name:
                    answers[mention.start, mention.end] = mention
                elif not is_lower_case:
                    others.append(mention)
        mentions = [answers[start, end] for start, end in (sorted(answers) if spans is None else spans)]
        if self.kb.info.counts.get("slang terms"):
            mentions = with_slang(tokens, mentions, self.kb, spot=spans is None)
        return mentions, others

    def answer(
        self, tokens: Tokens, question: Question, threshold: float, limit: int = 5, explain: bool = False
    ) -> Iterator[Mention]:
        """A mention for each of the question's spots."""
        shares = probabilities(self.weights.rank, question)[:-1]
        order = sorted(range(len(shares)), key=shares.__getitem__, reverse=True)[: max(1, limit)]
        order[1:] = [n for n in order[1:] if shares[n] >= _LEAST_RUNNER_UP]
        best = shares[order[0]] if order else 0.0
        answers: dict[float, tuple[str | None, float, list[Choice]]] = {}
        for one, score in zip(question.spots, self._scores(tokens, question, order, best), strict=True):
            if score not in answers:
                # The runners-up share the doubt about the span, but never gain from its certainty.
                scale = score / best if score < best else (1 - score) / max(1 - best, 1e-9)
                scores = [score, *(shares[n] * scale for n in order[1:])][: len(order)]
                choices = [self._choice(question, n, s, explain) for n, s in zip(order, scores, strict=True)]
                is_linked = bool(order) and score >= threshold
                iri, sure = (choices[0].iri, score) if is_linked else (None, max(0.0, 1 - sum(scores)))
                answers[score] = iri, round(sure, 4), choices[:limit]
            yield Mention(one.start, one.end, one.text, *answers[score], type=one.type)

    def _scores(self, tokens: Tokens, question: Question, order: list[int], share: float) -> list[float]:
        """For each spot, the probability that the best option is right."""
        # Labelled corpora leave out names in lower case, so only the spotter and the ranking judge those.
        if question.given or not order or question.entry.name.islower():
            return [share] * len(question.spots)
        best, weights = question.options[order[0]], self.weights.accept
        if (pair := best.accepted) is None or pair[0] is not weights:
            pair = best.accepted = (weights, log_odds(weights, pair_evidence(question.entry, best)))
        common = pair[1] + log_odds(weights, text_evidence(tokens, question, best, share))
        return [
            sigmoid(common + log_odds(weights, spot_evidence(tokens, question, best, s)))
            for s in question.spots
        ]

    def _choice(self, question: Question, index: int, score: float, explain: bool) -> Choice:
        option = question.options[index]
        choice = Choice(option.profile.iri, option.profile.entity.label, round(score, 4))
        if explain:
            choice.parts = parts(self.weights.rank, option.features, question.evidence[index])
        return choice


def probabilities(weights: dict[str, float], question: Question) -> list[float]:
    """Of each option, and last of "not in this graph"."""
    scores = [
        option.log_odds(weights) + log_odds(weights, evidence)
        for option, evidence in zip(question.options, question.evidence, strict=True)
    ]
    return softmax([*scores, log_odds(weights, question.entry.absent) + log_odds(weights, question.absent)])


def _passages(text: str) -> Iterator[tuple[int, str]]:
    start = 0
    while len(text) - start > _PASSAGE:
        breaks = (
            text.rfind(mark, start + _PASSAGE // 2, start + _PASSAGE) for mark in ("\n\n", "\n", ". ", " ")
        )
        end = next((found + 1 for found in breaks if found > 0), start + _PASSAGE)
        yield start, text[start:end]
        start = end
    yield start, text[start:]
