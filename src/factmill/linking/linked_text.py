"""A document's text with its words, sentences and names, as every extractor shares them."""

from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property

from factmill.linking.mention import Mention, Span
from factmill.linking.tokens import Tokens


@dataclass
class LinkedText:
    """Extractors share it, so none may change it."""

    tokens: Tokens
    language: str
    """The text's primary language tag."""
    mentions: list[Mention] = field(default_factory=list)
    """What `factmill link` writes: the links, and the names that were considered and left unlinked."""
    others: list[Mention] = field(default_factory=list)
    """The other spans that look like names. None is linked, and most have no candidate."""

    @property
    def text(self) -> str:
        return self.tokens.text

    @cached_property
    def names(self) -> list[Mention]:
        """`mentions` and `others` in the order of the text."""
        return sorted([*self.mentions, *self.others], key=lambda mention: (mention.start, mention.end))

    @cached_property
    def sentences(self) -> list[Span]:
        """In code points and in order. A heading or a list item is a sentence too."""
        return self.tokens.sentences()

    def sentence_of(self, mention: Mention) -> Span:
        """The sentence in which a mention starts, widened to hold all of it."""
        index = bisect_right(self.sentences, mention.start, key=lambda span: span[0]) - 1
        start, end = self.sentences[index] if index >= 0 else (mention.start, mention.end)
        return start, max(end, mention.end)
