"""A document's text with its words, sentences and names, as every extractor shares them."""

from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property

from factmill.linking.mention import Mention, Span
from factmill.linking.spotting import Spot
from factmill.linking.tokens import Tokens


@dataclass
class LinkedText:
    """Extractors share it, so none may change it."""

    tokens: Tokens
    mentions: list[Mention] = field(default_factory=list)
    """What `factmill link` writes: the links, and the names that were considered and left unlinked."""
    others: list[Spot | Mention] = field(default_factory=list)
    """The other spans that look like names: spots with no candidate, and ordinary words left unlinked."""

    @property
    def text(self) -> str:
        return self.tokens.text

    @property
    def language(self) -> str:
        """Its primary tag, as stated or else as detected."""
        return self.tokens.lexicon.language

    @cached_property
    def names(self) -> list[Mention]:
        """`mentions` and, as unlinked mentions, the `others`, in the order of the text."""
        found = {
            other.start: Mention(other.start, other.end, other.text, None, 1.0, [])
            if isinstance(other, Spot)
            else other
            for other in self.others
        }
        for mention in self.mentions:
            found.pop(mention.start, None)
        return sorted([*self.mentions, *found.values()], key=lambda mention: (mention.start, mention.end))

    @cached_property
    def sentences(self) -> list[Span]:
        """In code points and in order. A heading or a list item is a sentence too."""
        return self.tokens.sentences()

    def sentence_of(self, mention: Mention) -> Span:
        """The sentence in which a mention starts, widened to hold all of it."""
        index = bisect_right(self.sentences, mention.start, key=lambda span: span[0]) - 1
        start, end = self.sentences[index] if index >= 0 else (mention.start, mention.end)
        return start, max(end, mention.end)
