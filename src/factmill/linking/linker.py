"""The linker: from a text to its mentions, each with an entity or "not in this graph"."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any

from factmill.kb.open import GivenKb, open_kb
from factmill.linking.acceptance import is_a_mere_word
from factmill.linking.answers import Answerer
from factmill.linking.candidates import Candidates
from factmill.linking.coherence import add_coherence, add_lists
from factmill.linking.context_words import add_wording
from factmill.linking.coreference import corefer
from factmill.linking.inflections import base_names
from factmill.linking.language import language_of, languages_of
from factmill.linking.linked_text import Findings, LinkedText
from factmill.linking.mention import Mention, Span
from factmill.linking.profiles import Profiles
from factmill.linking.questions import Question, questions
from factmill.linking.recognisers import Recogniser
from factmill.linking.slang import with_slang
from factmill.linking.spotting import Spot, given_spot, spot
from factmill.linking.tokens import Tokens
from factmill.linking.weights import Weights, read_weights
from factmill.model.document import Document, digest
from factmill.model.stopwatch import shard_time

__all__ = ["Linker", "Span"]

_PASSAGE = 50_000
"""A longer text is linked a passage at a time, which bounds memory and keeps coherence meaningful."""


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
        self.answerer = Answerer(self.weights)
        self._chosen_threshold = threshold
        self.threshold = self.weights.threshold if threshold is None else threshold
        given = self.weights.given_threshold
        self.given_threshold = self.threshold if given is None or threshold is not None else given

    def __reduce__(self) -> tuple[Any, ...]:
        return Linker, (self.kb, self.weights, self.recogniser, self._chosen_threshold)

    @cached_property
    def _candidates(self) -> dict[bool, Candidates]:
        """By whether their options keep their features."""
        profiles = Profiles(self.kb)
        return {True: Candidates(profiles), False: Candidates(profiles, self.weights.rank)}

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
        return document.once(lambda _: self._read(document, explain), (self.fingerprint, explain))

    def _read(self, document: Document, explain: bool) -> LinkedText:
        from factmill.pages.prose import prose  # Only workers need the HTML parser.

        text, fresh = prose(document), None

        def find(_: Document) -> Findings:
            nonlocal fresh
            with shard_time.during("linking"):
                fresh = self._linked(text, document.spans, document.lang, 5, explain)
                if document.to_carry is not None:
                    fresh.find_sentences()
                return fresh.findings

        findings = document.carried(f"links {self.fingerprint} {explain}", Findings, find)
        return fresh or LinkedText(text, findings)

    def _linked(
        self, text: str, spans: Sequence[Span] | None, language: str, limit: int, explain: bool
    ) -> LinkedText:
        linked = LinkedText(text, Findings(self._language(text, language), sentences=[]))
        for offset, passage in _passages(text) if spans is None else [(0, text)]:
            tokens = Tokens(passage, linked.language)
            found = self._link_passage(tokens, spans, limit, explain)
            if len(passage) == len(text):
                return LinkedText(text, found, tokens)
            found.sentences = tokens.sentences()
            linked.findings.extend(found, offset)
        return linked

    def _language(self, text: str, stated: str) -> str:
        return language_of(text, stated, languages_of(self.kb.info))

    def tokens(self, text: str, language: str = "") -> Tokens:
        return Tokens(text, self._language(text, language))

    def ask(
        self, tokens: Tokens, spans: Sequence[Span] | None = None, *, explain: bool = True
    ) -> list[Question]:
        """The names of a text with their options and evidence. Without `explain`, only these weights fit."""
        candidates = self._candidates[explain]
        spots = self._spots(tokens, spans)
        by_spot = questions(tokens, spots, candidates)
        found = list(dict.fromkeys(by_spot))
        corefer(tokens, found)
        add_coherence([question for question in found if question.options], candidates.profiles)
        add_lists(tokens, spots, by_spot)
        if spans is None:
            asked = [q for q in found if " " in q.entry.key or q.given or not is_a_mere_word(tokens, q)]
        else:
            asked = [question for question in found if question.given]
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
    ) -> Findings:
        found, answer = Findings(tokens.lexicon.language), self.answerer.answer
        threshold = self.threshold if spans is None else self.given_threshold
        for question in self.ask(tokens, spans, explain=explain):
            is_lower_case = question.entry.name.islower()
            if question.given or (question.options and question.entry.ordinary < 0.5 and not is_lower_case):
                found.mentions += answer(tokens, question, threshold, limit, explain)
            elif question.options:
                for mention in answer(tokens, question, threshold, limit, explain):
                    if mention.iri:
                        found.mentions.append(mention)
                    elif not is_lower_case:
                        found.declined.append(mention)
            elif not is_lower_case:
                for one in question.spots:
                    found.unknown.append((one.start, one.end))
        if spans is None and not self.recogniser:
            found.mentions.sort(key=attrgetter("start"))
        else:
            answers = {(mention.start, mention.end): mention for mention in found.mentions}
            found.mentions = [answers[s, e] for s, e in (sorted(answers) if spans is None else spans)]
        if self.kb.info.counts.get("slang terms"):
            found.mentions = with_slang(tokens, found.mentions, self.kb, spot=spans is None)
        return found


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
