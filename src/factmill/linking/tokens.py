"""A text as the words that the knowledge base's name keys are made of."""

import math
import re
from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import accumulate, pairwise

from factmill.kb.names import WORD, fold
from factmill.linking import lexicon

_SPLIT = re.compile(f"({WORD.pattern})")
_ASCII_SPLIT = re.compile("([A-Za-z0-9]+)")
_SENTENCE_BREAK = re.compile(r"[.!?:]\S{0,8}\s|[\n|•—]|--|\s[\"“‘(\[]?[-–*]\s|,\s[\"“]")
_SENTENCE_END = re.compile(r"[.!?…][\"”’»“)\]]*(\s+)|[。！？][”」』）]*(\s*)|(\s*\n\s*)")
_STEMS = (("ies", "y"), ("s", ""), ("er", ""))
_HEADLINE_WORDS = 5
_SMALL_IN_HEADLINES = frozenset(
    [
        "a",
        "an",
        "and",
        "as",
        "at",
        "by",
        "for",
        "from",
        "in",
        "of",
        "on",
        "or",
        "s",
        "t",
        "the",
        "to",
        "vs",
        "with",
    ]
)


class Tokens:
    """Parallel lists. `gaps[i]` is what stands before word i, and there is one more for the text's end."""

    def __init__(self, text: str) -> None:
        self.text = text
        parts = (_ASCII_SPLIT if text.isascii() else _SPLIT).split(text)
        self.gaps: list[str] = parts[::2]
        self.words: list[str] = parts[1::2]
        self.keys = list(map(fold, self.words))
        offsets = list(accumulate(map(len, parts)))
        self.starts = offsets[:-1:2]
        self.ends = offsets[1::2]
        # A script without capitals gives no sign either way, so any of its words may start a name.
        self.capital = [not word.islower() and not word[0].isdigit() for word in self.words]

    def __len__(self) -> int:
        return len(self.words)

    def key(self, index: int) -> str:
        """The folded word, or "" beyond either end."""
        return self.keys[index] if 0 <= index < len(self.keys) else ""

    def surface(self, first: int, stop: int) -> str:
        return self.text[self.starts[first] : self.ends[stop - 1]]

    def covering(self, start: int, end: int) -> tuple[int, int]:
        """The range of the words that overlap a span of characters."""
        return bisect_right(self.ends, start), bisect_left(self.starts, end)

    def follows_abbreviation(self, index: int) -> bool:
        before = self.key(index - 1)
        return self.gaps[index] in (". ", ".") and (
            before in lexicon.SHORTENED or (len(before) == 1 and self.capital[index - 1])
        )

    def starts_sentence(self, index: int) -> bool:
        gap = self.gaps[index]
        if gap == " ":
            return index == 0
        return index == 0 or (bool(_SENTENCE_BREAK.search(gap)) and not self.follows_abbreviation(index))

    def sentences(self) -> list[tuple[int, int]]:
        """Their spans in code points."""
        spans, start = [], len(self.text) - len(self.text.lstrip())
        for index, gap in enumerate(self.gaps[1:-1], 1):
            if gap != " " and (end := _SENTENCE_END.search(gap)) and self._ends_sentence(index, end):
                first, last = end.span(end.lastindex or 0)
                spans.append((start, self.ends[index - 1] + first))
                start = self.ends[index - 1] + last
        return [*spans, (start, len(self.text.rstrip()))] if self.words else []

    def _ends_sentence(self, index: int, end: re.Match[str]) -> bool:
        gap, word = self.gaps[index], self.words[index]
        if gap.count("\n") > 1:
            return True
        if word.islower():
            return False
        if end[3]:
            return not self.is_wrapped
        return not (self.follows_abbreviation(index) or (word.isdigit() and len(self.words[index - 1]) < 3))

    @cached_property
    def is_wrapped(self) -> bool:
        """Whether lines were broken to fit a width, so that a line's end means nothing."""
        inside = [index for index, gap in enumerate(self.gaps[1:-1], 1) if gap in ("\n", "\r\n", " \n")]
        return 4 * sum(self.words[index].islower() for index in inside) > len(inside)

    @cached_property
    def headlines(self) -> frozenset[int]:
        """The words of sentences in title case or capitals, where a capital tells nothing."""
        breaks = [i for i, gap in enumerate(self.gaps[:-1]) if gap != " " and self.starts_sentence(i)]
        return frozenset(
            index
            for first, stop in pairwise([0, *breaks, len(self)])
            if stop - first >= _HEADLINE_WORDS and all(map(self._fits_headline, range(first, stop)))
            for index in range(first, stop)
        )

    def _fits_headline(self, index: int) -> bool:
        key = self.keys[index]
        return self.capital[index] or key[0].isdigit() or key in _SMALL_IN_HEADLINES

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """Its words, and their stems: a text on `counties` and a `cricketer` has `county` and `cricket`."""
        found = frozenset(self.keys)
        inflected = [key for key in found if len(key) > 5 and key.endswith(("s", "er"))]
        return found.union(
            [
                key[: -len(ending)] + stem
                for ending, stem in _STEMS
                for key in inflected
                if key.endswith(ending)
            ]
        )

    @cached_property
    def rarity(self) -> float:
        """From 1 down to about 0.3 in a long text, where some words of any description occur by chance."""
        return 3 / math.log(20 + len(self.vocabulary))

    @cached_property
    def shortness(self) -> float:
        """About 1 for a headline, 0 for a paragraph, and less for a long text."""
        return 3 * (self.rarity - 0.6)

    @cached_property
    def sport(self) -> float:
        """From 0 to 1: how surely the text is about sport."""
        share = sum(map(lexicon.SPORT.__contains__, self.keys)) / (len(self) + 10)
        return min(1.0, max(0.0, share * 20 - 0.2))

    @cached_property
    def rivalry(self) -> float:
        """From 0 to 1: how often someone plays against a name."""
        count = sum(key in lexicon.RIVALRY and self.capital[n] for n, key in enumerate(self.keys[:-1], 1))
        return min(1.0, count * 100 / (len(self) + 100))

    @cached_property
    def lower_case(self) -> frozenset[str]:
        """The words that the text writes without a capital somewhere."""
        return frozenset(key for key, capital in zip(self.keys, self.capital, strict=True) if not capital)
