"""From a document to the sentences that the learner and the reader see."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from factmill.extractors.prose.antecedents import follow
from factmill.extractors.prose.sentence import (
    BY_A_DEMONYM,
    BY_ANOTHER_NAME,
    UNKNOWN,
    End,
    PageOutline,
    Sentence,
)
from factmill.extractors.prose.things import Things, value_end
from factmill.extractors.prose.wording import stem, tokens_of, wording
from factmill.linking.lexicon import Lexicon, lexicon_for
from factmill.linking.linked_text import LinkedText
from factmill.linking.linker import Linker
from factmill.linking.mention import Mention
from factmill.matching.subject import subject_of
from factmill.model.document import Document
from factmill.model.values import find_values, name_key
from factmill.pages.prose import paragraphs

_LEAST_LINK = 0.2
"""A name whose best entity is less likely than this is taken for one that the KB lacks."""
_LONGEST = 1000
"""In characters. What is longer is a list or a table without its markup."""
_FULL_STOP = re.compile(r"[.!?。！？।؟]\W{0,3}$")
_LEAST_WORDS = 6
"""A table's cell or a list's item is a sentence if it has so many words that are not capitalised."""


class Outliner:
    def __init__(self, things: Things) -> None:
        self.things = things
        self.linker = Linker(things.kb)

    def outline(self, document: Document) -> PageOutline:
        """The sentences that could state a fact. There are none in a language that the KB lacks."""
        if not self.things.kb.has_language(document.lang):
            return PageOutline(document.key)
        return document.carried(f"prose {self.linker.fingerprint}", PageOutline, self._outline)

    def _outline(self, document: Document) -> PageOutline:
        linked = self.linker.read(document)
        if not self.things.kb.has_language(linked.language) or not any(
            name.candidates for name in linked.names
        ):
            return PageOutline(document.key)
        sentences = list(self._sentences(linked, list(_running(document, linked))))
        topic = self._topic(document, linked.text, sentences)
        page = PageOutline(document.key, linked.language, topic.thing if topic else "", sentences)
        follow(page, topic, wording(linked.language))
        page.sentences = [s for s in sentences if len(s.ends) > 1 and any(end.is_entity for end in s.ends)]
        return page

    def _topic(self, document: Document, text: str, sentences: list[Sentence]) -> End | None:
        """What a page is about, or else the name that a plain text starts with."""
        names = [end for sentence in sentences[:1] for end in sentence.ends if end.way == "name"]
        if document.kind != "html":
            return next(iter(names), None)
        subject = subject_of(document, self.things.kb)
        sort = subject and self.things.entities([subject.iri]).get(subject.iri)
        if not subject or not sort:
            return None
        topic = End(subject.iri, sort.kind, "name", 0, 0, -1, subject.probability, *sort[1:])
        # An article opens with its subject's name, but often a fuller one than the KB knows.
        for end in names[:1]:
            if not sort.words.isdisjoint(tokens_of(text[end.start : end.end])) and end.place <= 1:
                sentences[0].ends[sentences[0].ends.index(end)] = replace(
                    topic, start=end.start, end=end.end, place=end.place
                )
                sentences[0].tokens[end.place] = topic.token
        return topic

    def _sentences(self, linked: LinkedText, spans: list[tuple[int, int]]) -> Iterator[Sentence]:
        text, names, n = linked.text, self._names(linked.names, lexicon_for(linked.language)), 0
        kinds: set[str] = set()
        for number, (start, stop) in enumerate(spans):
            ends = [
                end
                for found in find_values(text[start:stop], linked.language)
                if (end := value_end(found.value, start + found.start, start + found.end))
            ]
            while n < len(names) and names[n].start < stop:
                ends.append(names[n])
                n += 1
            sentence, position = Sentence(start, stop, [], [], number), start
            for end in sorted(ends, key=lambda end: (end.start, -end.end)):
                if sentence.ends and _restates(sentence.ends[-1], end, text):
                    position = end.end + 1
                elif end.start >= position:
                    sentence.tokens += tokens_of(text[position : end.start])
                    end.place, position = len(sentence.tokens), end.end
                    sentence.tokens.append(end.token)
                    sentence.ends.append(end)
                    if end.kind not in kinds:
                        kinds.add(end.kind)
                        end.traits += ("first of its kind on the page",)
            sentence.tokens += tokens_of(text[position:stop])
            sentence.end = max(stop, position)
            yield sentence

    def _names(self, mentions: list[Mention], lexicon: Lexicon) -> list[End]:
        best = [
            m.candidates[0] if m.candidates and m.candidates[0].score >= _LEAST_LINK else None
            for m in mentions
        ]
        sorts = self.things.entities(choice.iri for choice in best if choice)
        ends = []
        for name, choice in zip(mentions, best, strict=True):
            if choice and (sort := sorts.get(choice.iri)):
                end = End(choice.iri, sort.kind, "name", name.start, name.end, -1, choice.score, *sort[1:])
                # The ending tells "Italian" from "Italy".
                if name.text not in choice.label:
                    end.traits += (BY_ANOTHER_NAME, f"by another name that ends: {name.text[-2:]}")
                    if not name.text.isupper() and lexicon.places_of(name_key(name.text)):
                        end.traits += (BY_A_DEMONYM,)
                ends.append(end)
            elif not name.slang and not _is_a_title(name.text, lexicon):
                ends.append(End(name.text, UNKNOWN, "name", name.start, name.end, person=None))
            else:
                continue
            if not ends[-1].person:
                ends[-1].head = stem(name.text.lower().partition(" of ")[0].rpartition(" ")[2])
        return ends


def _restates(first: End, second: End, text: str) -> bool:
    """As the bracket of "1,352 ft (412 m)" does, which would otherwise be read as a second value."""
    is_bracketed = text[first.end : second.start].strip() == "(" and text[second.end : second.end + 1] == ")"
    return is_bracketed and first.kind == second.kind and first.unit != second.unit


def _running(document: Document, linked: LinkedText) -> Iterator[tuple[int, int]]:
    """A page's headings, cells and labels are left to the readers of records."""
    blocks, n = paragraphs(document), 0
    for start, end in linked.sentences:
        while n + 1 < len(blocks) and blocks[n].end <= start:
            n += 1
        said, role = linked.text[start:end], blocks[n].role
        if len(said) > _LONGEST:
            continue
        is_whole = role != "heading" and _FULL_STOP.search(said[-4:])
        if document.kind != "html" or (is_whole and (role == "text" or _plain_words(said) >= _LEAST_WORDS)):
            yield start, end


def _plain_words(text: str) -> int:
    return sum(word.isalpha() and word == word.lower() for word in text.split())


def _is_a_title(name: str, lexicon: Lexicon) -> bool:
    """As "CEO" and "Managing Director" are. They say a relation, so they stay words."""
    return name_key(name).rpartition(" ")[2] in lexicon.titles
