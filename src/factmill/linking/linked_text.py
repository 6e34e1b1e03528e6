"""A document's text with its sentences and names, as every extractor shares them."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

from msgspec import Struct

from factmill.linking.mention import Mention, Span
from factmill.linking.tokens import Tokens


class Findings(Struct, array_like=True, gc=False):
    """All that linking a text found. A run carries it from one pass over the documents to the next."""

    language: str
    mentions: list[Mention] = []
    declined: list[Mention] = []
    """Ordinary words with a capital that have candidates and were left unlinked."""
    unknown: list[Span] = []
    """Spans that look like names and have no candidate."""
    sentences: list[Span] | None = None

    def extend(self, passage: "Findings", offset: int) -> None:
        """Take over what was found in the passage that starts at this offset."""
        for mention in (*passage.mentions, *passage.declined):
            mention.start += offset
            mention.end += offset
        self.mentions += passage.mentions
        self.declined += passage.declined
        self.unknown += [(start + offset, end + offset) for start, end in passage.unknown]
        if self.sentences is not None and passage.sentences:
            self.sentences += [(start + offset, end + offset) for start, end in passage.sentences]


@dataclass
class LinkedText:
    """Extractors share it, so none may change it."""

    text: str
    findings: Findings
    tokens: Tokens | None = None
    """Of the whole text, if they are at hand."""

    @property
    def language(self) -> str:
        """Its primary tag, as stated or else as detected."""
        return self.findings.language

    @property
    def mentions(self) -> list[Mention]:
        """What `factmill link` writes: the links, and the names that were considered and left unlinked."""
        return self.findings.mentions

    @cached_property
    def names(self) -> list[Mention]:
        """`mentions` and, as unlinked mentions, all else that looks like a name, in the order of the text."""
        text = self.text
        found = {
            start: Mention(start, end, text[start:end], None, 1.0, []) for start, end in self.findings.unknown
        }
        found |= {mention.start: mention for mention in self.findings.declined}
        for mention in self.mentions:
            found.pop(mention.start, None)
        return sorted([*self.mentions, *found.values()], key=attrgetter("start", "end"))

    @property
    def sentences(self) -> list[Span]:
        """In code points and in order. A heading or a list item is a sentence too."""
        return self.find_sentences()

    def find_sentences(self) -> list[Span]:
        if self.findings.sentences is None:
            self.findings.sentences = (self.tokens or Tokens(self.text, self.language)).sentences()
        return self.findings.sentences

    @cached_property
    def _sentence_starts(self) -> list[int]:
        return [start for start, _ in self.sentences]

    def sentence_of(self, mention: Mention) -> Span:
        """The sentence in which a mention starts, widened to hold all of it."""
        index = bisect_right(self._sentence_starts, mention.start) - 1
        start, end = self.sentences[index] if index >= 0 else (mention.start, mention.end)
        return start, max(end, mention.end)
