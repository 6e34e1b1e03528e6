"""A text as the words that the knowledge base's name keys are made of."""

import math
import re
import unicodedata
from bisect import bisect_left, bisect_right
from functools import cached_property, lru_cache
from itertools import accumulate, compress, count, pairwise, repeat
from operator import and_, le, ne, not_

from factmill.kb.names import WORD, fold, words
from factmill.linking.lexicon import lexicon_for

_INVISIBLE = "\u00ad\u200d\u2060\ufeff"
_HYPHENATION = re.compile(f"[{_INVISIBLE}]+(?:\r?\n)?")
_ONE_SPACE = re.compile(r"[^\S\r\n]{1,3}")
_ONE_LINE_BREAK = re.compile(r"[^\S\r\n]*\r?\n[^\S\r\n]*")
_MARKED_OR_UNSPACED = re.compile("[^\x00-\u02ff\u0370-\u058f\u1e00-\u3040]")
_ANY_WORD = rf"[A-Za-z0-9]++(?![^\0-\x7f])|{WORD.pattern}"
_ASCII_SPLIT = re.compile("([A-Za-z0-9][A-Za-z0-9]*+)")
_SENTENCE_BREAK = re.compile(r"[.!?:]\S{0,8}\s|[\n|•—]|--|\s[\"“‘(\[]?[-–*]\s|,\s[\"“]")
_SENTENCE_END = re.compile(r"[.!?…][\"”’»“)\]]*(\s+)|[。！？][”」』）]*(\s*)|(\s*\n\s*)")
_HEADLINE_WORDS = 5
_WIDEST_WRAP = 100
_SMALL_IN_HEADLINES = frozenset(words("a an and as at by for from in of on or s t the to vs with"))


def spelling(name: str) -> str:
    """A name as a knowledge base would spell it: on one line, with composed accents and no soft hyphens."""
    if name.isascii():
        return " ".join(name.split())
    return unicodedata.normalize("NFC", " ".join(_HYPHENATION.sub("", name).split()))


def _splitter(text: str, is_hyphenated: bool) -> re.Pattern[str]:
    """The simplest pattern that finds the words of `WORD` in this text, since that one is slow."""
    if text.isascii():
        return _ASCII_SPLIT
    letter = r"[^\W_]" if "_" in text else r"[a-z\w]"  # Naming the commonest makes it faster.
    word = _ANY_WORD if _MARKED_OR_UNSPACED.search(text) else f"{letter}{letter}*+"
    return re.compile(f"((?:{word})(?:{_HYPHENATION.pattern}(?:{word}))*)" if is_hyphenated else f"({word})")


@lru_cache(maxsize=4096)
def _tidied(gap: str) -> str:
    return _ONE_SPACE.sub(" ", gap)


class Tokens:
    """Parallel lists. `gaps[i]` is what stands before word i, and there is one more for the text's end.

    Only `text` and the offsets are as given. Words have no soft hyphens, and any blank is a space.
    """

    def __init__(self, text: str, language: str = "en") -> None:
        self.text = text
        self.lexicon = lexicon_for(language)
        is_hyphenated = any(map(text.__contains__, _INVISIBLE))
        parts = _splitter(text, is_hyphenated).split(text)
        offsets = list(accumulate(map(len, parts)))
        self.starts = offsets[:-1:2]
        self.ends = offsets[1::2]
        self.words: list[str] = parts[1::2]
        if is_hyphenated:
            self.words = [_HYPHENATION.sub("", word) for word in self.words]
        self.keys = list(map(str.lower, self.words))
        self.cased = list(map(ne, self.keys, self.words))
        """Whether each word has a capital letter."""
        self.capital = list(map(and_, self.cased, map(le, repeat("A"), self.words)))
        """Whether each may be a name by its case: it has a capital, and does not start with a digit."""
        self.capitalised = self.capital.copy()
        """Whether each is both. In a script without capitals, none is."""
        if not text.isascii():
            self._read_other_scripts()
        self.gaps: list[str] = parts[::2]
        self.distinct_gaps = set(self.gaps)
        self._tidy_gaps()

    def _read_other_scripts(self) -> None:
        for index in compress(count(), map(not_, map(str.isascii, self.words))):
            word = self.words[index]
            self.keys[index] = fold(word)
            # A script without capitals gives no sign either way, so any of its words may start a name.
            self.capital[index] = not word.islower() and not word[0].isdigit()
            self.capitalised[index] = self.capital[index] and self.cased[index]

    def _tidy_gaps(self) -> None:
        gaps, distinct = self.gaps, self.distinct_gaps
        tidy = {gap: plain for gap in distinct if (plain := _tidied(gap)) != gap}
        if breaks := set(filter(_ONE_LINE_BREAK.fullmatch, distinct)):
            before = list(compress(range(1, len(self)), map(breaks.__contains__, gaps[1:])))
            if self._is_wrapped(before):
                tidy |= {gap: _ONE_LINE_BREAK.sub(" ", gap) for gap in distinct if gap.count("\n") == 1}
        if tidy:
            self.gaps = list(map(tidy.get, gaps, gaps))
            self.distinct_gaps = set(map(tidy.get, distinct, distinct))

    def _is_wrapped(self, line_starts: list[int]) -> bool:
        """Whether lines were broken to fit a width, so that the end of one means nothing.

        Headings and the items of a list start with a capital, are few words, and end in no function word.
        """
        function, words = self.lexicon.function, self.words
        is_narrow = max(map(len, self.text.split("\n"))) <= _WIDEST_WRAP
        midway = sum(
            words[start].islower()
            or self.keys[start - 1] in function
            or (is_narrow and start - previous > 3 and sum(map(str.islower, words[previous:start][-6:])) > 1)
            for previous, start in pairwise([0, *line_starts])
        )
        return 4 * midway > len(line_starts)

    def __len__(self) -> int:
        return len(self.words)

    def key(self, index: int) -> str:
        """The folded word, or "" beyond either end."""
        return self.keys[index] if 0 <= index < len(self.keys) else ""

    def surface(self, first: int, stop: int) -> str:
        text = self.text[self.starts[first] : self.ends[stop - 1]]
        return text if stop - first == 1 and text.isascii() else spelling(text)

    def covering(self, start: int, end: int) -> tuple[int, int]:
        """The range of the words that overlap a span of characters."""
        return bisect_right(self.ends, start), bisect_left(self.starts, end)

    def follows_abbreviation(self, index: int) -> bool:
        if self.gaps[index] not in (". ", ".") or not index:
            return False
        before = self.keys[index - 1]
        return (
            before in self.lexicon.shortened
            or (len(before) == 1 and self.capital[index - 1])
            or (self.lexicon.capitalises_nouns and len(before) < 3 and before.isdigit())
        )

    def starts_sentence(self, index: int) -> bool:
        """Or a clause, a quotation or a line: wherever any word may have a capital."""
        return index in self.openers

    @cached_property
    def openers(self) -> frozenset[int]:
        gaps, breaks = self.gaps, set(filter(_SENTENCE_BREAK.search, self.distinct_gaps))
        found = compress(range(len(self)), map(breaks.__contains__, gaps))
        return frozenset([0, *[n for n in found if gaps[n] != ". " or not self.follows_abbreviation(n)]])

    def sentences(self) -> list[tuple[int, int]]:
        """Their spans in code points."""
        text, starts, ends, gaps = self.text, self.starts, self.ends, self.gaps
        spans, start = [], len(text) - len(text.lstrip())
        breaks = set(filter(_SENTENCE_END.search, self.distinct_gaps))
        for index in compress(range(1, len(self)), map(breaks.__contains__, gaps[1:])):
            if gaps[index] == "\n\n":
                spans.append((start, ends[index - 1]))
                start = starts[index]
                continue
            end = _SENTENCE_END.search(text, ends[index - 1], starts[index])
            if end and self._ends_sentence(index, end):
                spans.append((start, end.start(end.lastindex or 0)))
                start = end.end(end.lastindex or 0)
        return [*spans, (start, len(text.rstrip()))] if self.words else []

    def _ends_sentence(self, index: int, end: re.Match[str]) -> bool:
        gap, word = self.gaps[index], self.words[index]
        if gap.count("\n") > 1:
            return True
        if word.islower():
            return False
        if end[3]:
            return "\n" in gap
        return not (self.follows_abbreviation(index) or (word.isdigit() and len(self.words[index - 1]) < 3))

    @cached_property
    def headlines(self) -> frozenset[int]:
        """The words of sentences in title case or capitals, where a capital tells nothing."""
        found: list[int] = []
        keys, capital = self.keys, self.capital
        for first, stop in pairwise([*sorted(self.openers), len(self)]):
            if stop - first >= _HEADLINE_WORDS:
                for n in range(first, stop):
                    if not (capital[n] or keys[n] in _SMALL_IN_HEADLINES or keys[n][0].isdigit()):
                        break
                else:
                    found += range(first, stop)
        return frozenset(found)

    @cached_property
    def vocabulary(self) -> set[str]:
        """Its words, and their stems: a text on `counties` and a `cricketer` has `county` and `cricket`."""
        found = set(self.keys)
        inflected = [key for key in found if key[-1] in "sr" and len(key) > 5]
        found.update(
            [key[:-1] for key in inflected if key[-1] == "s"],
            [key[:-3] + "y" for key in inflected if key[-3:] == "ies"],
            [key[:-2] for key in inflected if key[-2:] == "er"],
        )
        return found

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
        share = sum(map(self.lexicon.sport.__contains__, self.keys)) / (len(self) + 10)
        return min(1.0, max(0.0, share * 20 - 0.2))

    @cached_property
    def rivalry(self) -> float:
        """From 0 to 1: how often someone plays against a name."""
        after = compress(self.capital[1:], map(self.lexicon.rivalry.__contains__, self.keys))
        return min(1.0, sum(after) * 100 / (len(self) + 100))

    @cached_property
    def is_careless(self) -> bool:
        """Whether its writer does without capitals, so that a name may have none."""
        openers = self.openers if self.words else ()
        return (
            2 * sum(self.words[index].islower() for index in openers) > len(openers) > sum(self.capital) / 3
        )

    @cached_property
    def lower_case(self) -> frozenset[str]:
        """The words that the text writes without a capital somewhere."""
        return frozenset(compress(self.keys, map(not_, self.capital)))
